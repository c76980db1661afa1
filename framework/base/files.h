// The files of one simulation: those it read, and those it will write.
//
// An output is claimed when the model is built, and locked against other runs when its own begins. It is written as a
// draft until it is published, which replaces the old file.
#ifndef SINEW_BASE_FILES_H
#define SINEW_BASE_FILES_H

#include "base/lock.h"
#include "base/names.h"
#include <sinew/services.h>

typedef struct sinew_files sinew_files;

// The result lives in `arena`; sinew_files_destroy() frees the rest and closes what is open.
sinew_files *sinew_files_create(sinew_arena *arena);
void sinew_files_destroy(sinew_files *files);

// Reads a whole file into `arena`, and remembers it as an input. A relative `path` starts from the folder of the file
// that holds `named_at`, which may be NULL. A file over `limit` bytes is refused.
const sinew_source *sinew_files_read(sinew_files *files, sinew_arena *arena, const char *path,
                                     const sinew_place *named_at, size_t limit);
// A table whose keys are the names of the sources read so far.
const sinew_name *sinew_files_inputs(const sinew_files *files);
// Has the file at the absolute `path` read in place of the source `name`. From then on nothing else may be read.
void sinew_files_substitute(sinew_files *files, const char *name, const char *path);
// That path, or NULL.
const char *sinew_files_stand_in(const sinew_files *files, const char *name);

// With NULL what is written goes nowhere, until there is a folder again.
void sinew_files_set_folder(sinew_files *files, const char *folder);
bool sinew_files_have_folder(const sinew_files *files);
// Closes the outputs. What is written next replaces them, and the folder may change again.
void sinew_files_start_afresh(sinew_files *files);
// Puts the outputs that are claimed from now on in a folder inside that one, which therefore may not be a link.
void sinew_files_set_subfolder(sinew_files *files, const char *name);
// Empty, or ending in a slash.
const char *sinew_files_folder(const sinew_files *files);
// From now on what is written goes nowhere.
void sinew_files_mute(sinew_files *files);
// Reserves `name` in the output folder for the module `owner`, and touches nothing. `group` is a tag for release.
sinew_output *sinew_files_claim(sinew_files *files, const char *name, const sinew_place *place, const char *owner,
                                const void *group);
// Refuses an output that is also an input. Call it when all are known.
void sinew_files_check(sinew_files *files);
// These three refuse a file that another run is writing. The first locks all that are claimed.
void sinew_files_lock(sinew_files *files);
void sinew_files_lock_output(sinew_files *files, sinew_output *output);
// For a file that is not claimed. The lock lasts until it is dropped, or the files are destroyed.
void sinew_files_lock_path(sinew_files *files, const char *path, sinew_lock *lock);
void sinew_files_unlock(sinew_files *files);
int sinew_files_open(sinew_files *files, sinew_output *output);
bool sinew_files_have_drafts(const sinew_files *files);
// Publishes the drafts; unless `replacing`, only those that would destroy nothing.
void sinew_files_publish(sinew_files *files, bool replacing);
void sinew_files_publish_output(sinew_files *files, sinew_output *output, bool replacing);
// Opens the file for reading and changes nothing; sinew_files_open() then keeps its contents. -1 if there are none.
int sinew_files_examine(sinew_files *files, sinew_output *output);
// Raises an error if a write was lost. A network's file system tells of that only when a descriptor is closed.
void sinew_files_confirm(sinew_files *files);
// Returns once all that was written is on the disk.
void sinew_files_sync(sinew_files *files);
bool sinew_files_is_input(sinew_files *files, const char *path);
// Says why a resolved path is not free for another file, or returns NULL.
const char *sinew_files_use_of(sinew_files *files, sinew_arena *arena, const char *path);
// Closes a group's outputs, and discards their drafts. The name of one that was published stays taken, so that its
// rows are never overwritten.
void sinew_files_release(sinew_files *files, const void *group);
const char *sinew_files_output_at(const sinew_files *files, size_t index);
// Whether that file holds what this simulation wrote, or is to continue.
bool sinew_files_own_at(const sinew_files *files, size_t index);

#endif
