// A model's text as messages show it.
#ifndef SINEW_LOAD_SOURCE_H
#define SINEW_LOAD_SOURCE_H

#include "base/arena.h"
#include <sinew/services.h>
#include <yaml.h>

// The first `size` bytes of a file as UTF-8, up to the first that `encoding` does not allow.
const sinew_source *sinew_decode_source(sinew_arena *arena, const sinew_source *file, size_t size,
                                        yaml_encoding_t encoding);

// Refuses characters that pass for YAML's blanks and punctuation, and line breaks that editors do not show.
void sinew_refuse_lookalikes(sinew_fault *fault, const sinew_source *source);

// It reads the text from its start, so it is for errors only.
const char *sinew_text_at(const sinew_source *source, yaml_mark_t mark);

static inline sinew_place sinew_place_at(const sinew_source *source, yaml_mark_t mark) {
    return (sinew_place){source, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

#endif
