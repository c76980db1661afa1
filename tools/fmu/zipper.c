#include "zipper.h"

#include <stdio.h>
#include <stdlib.h>
#include <zip.h>

enum { LEVEL = 1 }; // zlib's usual 6 takes three times as long to save a tenth

static bool add_file(zip_t *archive, const sinew_source *file) {
    zip_source_t *contents = zip_source_buffer(archive, file->text, file->size, 0);
    const zip_int64_t index = contents ? zip_file_add(archive, file->name, contents, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) zip_source_free(contents);
    return index >= 0 && zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_DEFLATE, LEVEL) == 0;
}

static void note_error(sinew_zipped *result, zip_error_t *error) {
    snprintf(result->error, sizeof result->error, "%s", zip_error_strerror(error));
}

static void copy_out(zip_source_t *memory, sinew_zipped *result) {
    zip_stat_t about;
    if (zip_source_stat(memory, &about) != 0 || zip_source_open(memory) != 0) {
        note_error(result, zip_source_error(memory));
        return;
    }
    result->size = about.size;
    result->bytes = malloc(about.size);
    if (result->bytes && zip_source_read(memory, result->bytes, about.size) != (zip_int64_t)about.size) {
        note_error(result, zip_source_error(memory));
        free(result->bytes);
        result->bytes = NULL;
    }
    zip_source_close(memory);
}

void sinew_zip(const sinew_source *files, size_t count, sinew_zipped *result) {
    *result = (sinew_zipped){.error = "out of memory"};
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *archive = memory ? zip_open_from_source(memory, ZIP_TRUNCATE, NULL) : NULL;
    if (archive) {
        zip_source_keep(memory); // closing the archive would free it
        size_t added = 0;
        while (added < count && add_file(archive, &files[added])) added++;
        if (added == count && zip_close(archive) == 0) {
            copy_out(memory, result);
        } else {
            note_error(result, zip_get_error(archive));
            zip_discard(archive);
        }
    }
    zip_source_free(memory);
}
