// The container of a checkpoint: named records between a header and a checksum, as docs/checkpoints.md describes.
// The same calls save and restore, so that the two cannot drift apart.
#ifndef SINEW_BASE_ARCHIVE_H
#define SINEW_BASE_ARCHIVE_H

#include "base/names.h"

// Start one as `(sinew_archive){.arena = {.fault = fault}}`.
typedef struct sinew_archive {
    sinew_arena arena;
    bool restoring;
    bool aligned;         // each transfer is padded to whole doubles, which no checkpoint is
    size_t position, end; // when restoring, of what is left of the open record

    unsigned char *written; // from malloc; it holds `position` bytes
    size_t capacity, record_start;

    const char *name; // for messages
    const unsigned char *bytes;
    sinew_name *records;
} sinew_archive;

void sinew_begin_saving(sinew_archive *archive);
void sinew_finish_saving(sinew_archive *archive);
// Refuses anything but a whole checkpoint of a known version. The bytes must outlive the archive.
void sinew_begin_restoring(sinew_archive *archive, const char *name, const void *bytes, size_t size);
void sinew_free_archive(sinew_archive *archive);

// Starts the record "<kind> <name>", or finds it. Returns false if there is none to restore.
bool sinew_open_record(sinew_archive *archive, const char *kind, const char *name);
// The same, for one that must be there.
void sinew_expect_record(sinew_archive *archive, const char *kind, const char *name);
// The name of a record of this kind that has not been opened, or NULL.
const char *sinew_unopened_record(const sinew_archive *archive, const char *kind);

// Copies bytes into or out of the open record.
void sinew_transfer(sinew_archive *archive, void *bytes, size_t size);
// Saves `number` and returns it, or returns the number that was saved.
uint64_t sinew_transfer_whole(sinew_archive *archive, uint64_t number);
_Noreturn void sinew_refuse_as_damaged(sinew_archive *archive);

#endif
