// The records behind files.h. files.c keeps them, and output.c opens the files that they describe.
#ifndef SINEW_BASE_LEDGER_H
#define SINEW_BASE_LEDGER_H

#include "base/files.h"

#include <sys/stat.h>

// Outputs and the records below are reused, so rebuilding a model again and again costs little memory.
struct sinew_output {
    sinew_name entry;
    const char *name, *path, *owner;
    sinew_place place;
    sinew_output *next_in_group;
    struct sinew_disk_file *file; // what the name led to, when last checked or opened
    struct sinew_disk_file *kept; // one that was examined, and is to be continued
    size_t index;                 // among the claimed
    sinew_lock lock;
    int descriptor;
    int loss; // the errno that told of a lost write, or 0
    bool claimed, written;
    bool is_draft;    // what was written has not yet taken the name
    bool unconfirmed; // opened for writing since sinew_files_confirm()
};

// A file that exists, whatever its names.
typedef struct sinew_disk_file {
    sinew_name entry;
    dev_t device;
    ino_t number;
    sinew_output *output;
    bool is_input;
} sinew_disk_file;

struct sinew_files {
    sinew_arena *arena;
    const char *folder;    // empty, or ending in a slash
    const char *subfolder; // or NULL
    int folder_descriptor; // held, so that the program may change its current folder during a run
    sinew_name *outputs, *groups, *disk_files, *inputs;
    SINEW_LIST_OF(sinew_output *) claimed;
    sinew_lock_folders lock_folders;
    size_t drafts;
    bool locked; // all that are claimed
    bool muted, has_no_folder, sealed;
    bool has_discarded; // for want of a folder, so a file would lack its beginning
};

static inline bool sinew_files_go_nowhere(const sinew_files *files) {
    return files->muted || files->has_no_folder;
}

sinew_disk_file *sinew_disk_file_of(sinew_files *files, const struct stat *status);
// Raises `status` if the file that an output's name leads to has another use.
void sinew_check_use(sinew_files *files, const sinew_output *output, const sinew_disk_file *file, sinew_status status);
// Also ties the output to that file.
void sinew_attach_output(sinew_files *files, sinew_output *output, sinew_disk_file *file, sinew_status status);
// Closes it, discards its draft and drops its lock.
void sinew_close_output(sinew_files *files, sinew_output *output);
void sinew_close_descriptor(int *descriptor);

#endif
