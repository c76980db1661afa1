// What a model is made of, for a program that packs it up; and how to run it elsewhere from the copies.
#ifndef SINEW_PACK_H
#define SINEW_PACK_H

#include <sinew/sinew.h>

typedef struct sinew_settings {
    double start, end, dt, rtol;
    bool controlled; // the integrator chooses its steps to meet `rtol`
    int threads;     // as given to sinew_set_threads()
} sinew_settings;

// The `run` section, with its defaults.
SINEW_API sinew_status sinew_get_settings(sinew_sim *sim, sinew_settings *settings);

// The names of the files read so far, in order, then NULL: plugins, models, and the tables and meshes of a prepared
// one.
SINEW_API const char *sinew_input_at(const sinew_sim *sim, size_t index);

typedef struct sinew_plugin_info {
    const sinew_source *object; // the shared object, which for a .c file is what the compiler made of it
    void *library;              // from dlopen()
} sinew_plugin_info;

// The plugins in the order of loading, then one whose `object` is NULL.
SINEW_API sinew_plugin_info sinew_plugin_at(const sinew_sim *sim, size_t index);

// Has the file at the absolute `path` read in place of the input `name`. From then on no other file may be read.
SINEW_API sinew_status sinew_substitute_file(sinew_sim *sim, const char *name, const char *path);

typedef enum sinew_muting {
    SINEW_DISCARD_ROWS, // modules work as ever, and what they write goes nowhere
    SINEW_SKIP_WRITERS, // besides, those that only write files are neither checked nor run
} sinew_muting;

// Keeps the model from touching any output file. Call it before the model is first prepared.
SINEW_API sinew_status sinew_mute(sinew_sim *sim, sinew_muting muting);

#endif
