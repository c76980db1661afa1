#include "base/archive.h"

#include "base/hash.h"
#include <inttypes.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints hold numbers as a little-endian machine does");

enum { VERSION = 1, WORD = sizeof(uint64_t), SIZE_OFFSET = 2 * WORD, HEADER_SIZE = 3 * WORD };
static const char magic[WORD] = {'s', 'i', 'n', 'e', 'w', 'c', 'k', '\n'};

typedef struct record {
    sinew_name entry;
    const char *title;
    size_t start, end;
    bool opened;
} record;

void sinew_refuse_as_damaged(sinew_archive *archive) {
    sinew_refuse(archive->arena.fault, NULL, "%s is damaged", archive->name);
}

static void append(sinew_archive *archive, const void *bytes, size_t size) {
    if (size > archive->capacity - archive->position) {
        size_t capacity = archive->position + size + archive->capacity + 4096;
        unsigned char *grown = size < SIZE_MAX / 4 ? realloc(archive->written, capacity) : NULL;
        if (!grown) sinew_out_of_memory(archive->arena.fault);
        archive->written = grown;
        archive->capacity = capacity;
    }
    if (size > 0) memcpy(archive->written + archive->position, bytes, size);
    archive->position += size;
}

static const unsigned char *skip(sinew_archive *archive, size_t size) {
    if (size > archive->end - archive->position) sinew_refuse_as_damaged(archive);
    archive->position += size;
    return archive->bytes + archive->position - size;
}

void sinew_transfer(sinew_archive *archive, void *bytes, size_t size) {
    if (!archive->restoring)
        append(archive, bytes, size);
    else if (size > 0)
        memcpy(bytes, skip(archive, size), size);
    const size_t padding = archive->aligned ? -size % WORD : 0;
    if (archive->restoring)
        skip(archive, padding);
    else
        append(archive, (char[WORD]){0}, padding);
}

uint64_t sinew_transfer_whole(sinew_archive *archive, uint64_t number) {
    sinew_transfer(archive, &number, sizeof number);
    return number;
}

// ---- Saving ----

static void patch(sinew_archive *archive, size_t offset, uint64_t number) {
    memcpy(archive->written + offset, &number, sizeof number);
}

static void close_record(sinew_archive *archive) {
    if (archive->record_start) patch(archive, archive->record_start - WORD, archive->position - archive->record_start);
}

static void start_record(sinew_archive *archive, const char *title) {
    close_record(archive);
    append(archive, title, strlen(title) + 1);
    sinew_transfer_whole(archive, 0);
    archive->record_start = archive->position;
}

void sinew_begin_saving(sinew_archive *archive) {
    append(archive, magic, sizeof magic);
    sinew_transfer_whole(archive, VERSION);
    sinew_transfer_whole(archive, 0);
}

void sinew_finish_saving(sinew_archive *archive) {
    close_record(archive);
    patch(archive, SIZE_OFFSET, archive->position + WORD);
    sinew_transfer_whole(archive, sinew_mix_bytes(0, archive->written, archive->position));
}

// ---- Restoring ----

static void check_whole(sinew_archive *archive, size_t size) {
    sinew_fault *fault = archive->arena.fault;
    if (size == 0 || memcmp(archive->bytes, magic, size < WORD ? size : WORD) != 0)
        sinew_refuse(fault, NULL, "%s is %s", archive->name, size ? "not a sinew checkpoint" : "empty");
    if (size < HEADER_SIZE + WORD) sinew_refuse(fault, NULL, "%s is truncated: it has %zu bytes", archive->name, size);
    skip(archive, WORD);
    uint64_t version = sinew_transfer_whole(archive, 0), whole = sinew_transfer_whole(archive, 0), checksum = 0;
    if (version != VERSION)
        sinew_refuse(fault, NULL, "%s is in checkpoint format %" PRIu64 ", and this sinew reads only version %d",
                     archive->name, version, VERSION);
    if (size < whole)
        sinew_refuse(fault, NULL, "%s is truncated: it has %zu of %" PRIu64 " bytes", archive->name, size, whole);
    archive->end = size - WORD;
    memcpy(&checksum, archive->bytes + archive->end, sizeof checksum);
    if (size != whole || checksum != sinew_mix_bytes(0, archive->bytes, archive->end))
        sinew_refuse(fault, NULL, "%s is damaged: its checksum is wrong", archive->name);
}

void sinew_begin_restoring(sinew_archive *archive, const char *name, const void *bytes, size_t size) {
    *archive = (sinew_archive){.arena = archive->arena, .restoring = true, .name = name, .bytes = bytes, .end = size};
    check_whole(archive, size);
    while (archive->position < archive->end) {
        record *found = SINEW_NEW(&archive->arena, record, 1);
        found->title = (const char *)archive->bytes + archive->position;
        skip(archive, strnlen(found->title, archive->end - archive->position) + 1);
        size_t length = sinew_transfer_whole(archive, 0);
        found->start = archive->position;
        skip(archive, length);
        found->end = archive->position;
        if (!sinew_names_find(archive->records, found->title))
            sinew_names_add(&archive->arena, &archive->records, &found->entry, found->title);
    }
}

void sinew_free_archive(sinew_archive *archive) {
    free(archive->written);
    sinew_clear(&archive->arena);
}

// ---- Records ----

bool sinew_open_record(sinew_archive *archive, const char *kind, const char *name) {
    char *title = sinew_take(&archive->arena, strlen(kind) + strlen(name) + 2, 1);
    stpcpy(stpcpy(stpcpy(title, kind), " "), name);
    if (!archive->restoring) {
        start_record(archive, title);
        return true;
    }
    record *found = sinew_names_find(archive->records, title);
    if (!found) return false;
    found->opened = true;
    archive->position = found->start;
    archive->end = found->end;
    return true;
}

void sinew_expect_record(sinew_archive *archive, const char *kind, const char *name) {
    if (!sinew_open_record(archive, kind, name))
        sinew_refuse(archive->arena.fault, NULL, "%s is of another model: it has no %s for %s", archive->name, kind,
                     name);
}

const char *sinew_unopened_record(const sinew_archive *archive, const char *kind) {
    size_t length = strlen(kind);
    SINEW_EACH_NAMED(const record, each, archive->records)
        if (!each->opened && strncmp(each->title, kind, length) == 0 && each->title[length] == ' ')
            return each->title + length + 1;
    return NULL;
}
