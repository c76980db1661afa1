// The files of a live model: whether one has been saved, and how they all were when the model last loaded.
#ifndef SINEW_VIEWER_SOURCES_H
#define SINEW_VIEWER_SOURCES_H

#include <sinew/sinew.h>
#include <sys/stat.h>

typedef struct watched_file {
    char *path;
    struct stat status;
} watched_file;

typedef struct copied_file {
    char *name;
    int descriptor; // of a file in memory
} copied_file;

typedef struct sources {
    watched_file *watched;
    copied_file *copies;
    void **plugins; // from dlopen()
    size_t watched_count, copy_count, plugin_count;
} sources;

// Forgets the others. Call it before a loading, so that a save in the middle of that is noticed.
void watch_model(sources *files, const char *path);
// Adds all that the loading read, whether or not it succeeded.
void watch_inputs(sources *files, const sinew_sim *sim);
bool was_any_saved(const sources *files);

void keep_copies(sources *files, const sinew_sim *sim);
// Gives an empty simulation the plugins' types, and the copies to read in place of the files.
sinew_status offer_copies(const sources *files, sinew_sim *sim);
void release_sources(sources *files);

#endif
