#include "load/stream.h"

sinew_place sinew_stream_place(const sinew_stream *stream) {
    return sinew_place_at(stream->source, stream->event.start_mark);
}

bool sinew_is_plain(const yaml_event_t *event) {
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

bool sinew_is_empty(const yaml_event_t *event) {
    return sinew_is_plain(event) && event->data.scalar.length == 0 && !event->data.scalar.tag;
}

void sinew_stream_next(sinew_stream *stream) {
    yaml_event_delete(&stream->previous);
    stream->previous = stream->event;
    if (!yaml_parser_parse(&stream->parser, &stream->event)) sinew_explain(stream);
    stream->arena->fault->working_on = sinew_stream_place(stream);
}

// From the event before a document, moves to the first event of the next one that holds anything.
static bool find_document(sinew_stream *stream) {
    for (;;) {
        sinew_stream_next(stream);
        if (stream->event.type == YAML_STREAM_END_EVENT) return false;
        sinew_stream_next(stream);
        if (!sinew_is_empty(&stream->event)) return true;
        sinew_stream_next(stream);
    }
}

void sinew_stream_open(sinew_stream *stream, sinew_arena *arena, const sinew_source *file) {
    *stream = (sinew_stream){.arena = arena, .file = file, .source = file};
    if (!yaml_parser_initialize(&stream->parser)) sinew_out_of_memory(arena->fault);
    yaml_parser_set_input_string(&stream->parser, (const unsigned char *)file->text, file->size);
    sinew_stream_next(stream);
    yaml_encoding_t encoding = stream->event.data.stream_start.encoding;
    if (encoding != YAML_UTF8_ENCODING) stream->source = sinew_decode_source(arena, file, file->size, encoding);
    sinew_refuse_lookalikes(arena->fault, stream->source);
    if (!find_document(stream))
        sinew_refuse(arena->fault, &((sinew_place){stream->source, 1, 1}),
                     "the file is empty; a model needs the sections 'run:' and 'modules:'");
}

void sinew_stream_finish(sinew_stream *stream) {
    if (!find_document(stream)) return;
    sinew_place place = sinew_place_at(stream->source, stream->previous.start_mark);
    sinew_refuse(stream->arena->fault, &place, "'---' starts a second YAML document; a file holds one model");
}

void sinew_stream_close(sinew_stream *stream) {
    yaml_event_delete(&stream->previous);
    yaml_event_delete(&stream->event);
    yaml_parser_delete(&stream->parser);
}
