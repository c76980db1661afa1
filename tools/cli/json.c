#include "json.h"

#include <math.h>
#include <sinew/services.h>
#include <stdio.h>
#include <string.h>

static char *extend(json *out, size_t size) {
    if (!out->bytes || out->size + size > out->capacity) {
        out->capacity = 2 * (out->size + size);
        out->bytes = resized(out->bytes, out->capacity);
    }
    out->size += size;
    return out->bytes + out->size - size;
}

static void put(json *out, const char *bytes, size_t size) {
    memcpy(extend(out, size), bytes, size);
}

void json_raw(json *out, const char *text) {
    put(out, text, strlen(text));
}

static void quote(json *out, const char *text) {
    json_raw(out, "\"");
    for (; *text; text++) {
        char escape[8];
        if ((unsigned char)*text < ' ' || strchr("\"\\<>&", *text))
            put(out, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)*text));
        else
            put(out, text, 1);
    }
    json_raw(out, "\"");
}

// A document begins at the start, or after a tag.
static void begin_value(json *out, const char *key) {
    if (out->size > 0 && !strchr("[{>", out->bytes[out->size - 1])) json_raw(out, ",");
    if (!key) return;
    quote(out, key);
    json_raw(out, ":");
}

void json_open(json *out, const char *key, char bracket) {
    begin_value(out, key);
    put(out, &bracket, 1);
}

void json_close(json *out, char bracket) {
    put(out, &bracket, 1);
}

void json_text(json *out, const char *key, const char *text) {
    begin_value(out, key);
    (text ? quote : json_raw)(out, text ? text : "null");
}

void json_texts(json *out, const char *key, const char *const *texts, size_t count) {
    json_open(out, key, '[');
    for (size_t k = 0; k < count; k++) json_text(out, NULL, texts[k]);
    json_close(out, ']');
}

void json_number(json *out, const char *key, double number) {
    char text[SINEW_NUMBER_SIZE + 1] = "null";
    if (isfinite(number)) *sinew_print_number(text, number) = '\0';
    begin_value(out, key);
    json_raw(out, text);
}

void json_count(json *out, const char *key, size_t count) {
    json_number(out, key, count == SIZE_MAX ? -1 : (double)count);
}

void json_flag(json *out, const char *key, bool flag) {
    begin_value(out, key);
    json_raw(out, flag ? "true" : "false");
}

static void encode_three(char *restrict text, const unsigned char *restrict bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    unsigned bits = (unsigned)bytes[0] << 16 | (unsigned)bytes[1] << 8 | bytes[2];
    for (int k = 0; k < 4; k++) text[k] = digits[bits >> (18 - 6 * k) & 63];
}

void json_bytes(json *out, const char *key, const void *bytes, size_t size) {
    begin_value(out, key);
    json_raw(out, "\"");
    char *text = extend(out, (size + 2) / 3 * 4);
    const unsigned char *next = bytes;
    for (; size >= 3; size -= 3, next += 3, text += 4) encode_three(text, next);
    if (size > 0) {
        encode_three(text, (unsigned char[]){next[0], size > 1 ? next[1] : 0, 0});
        memset(text + size + 1, '=', 3 - size);
    }
    json_raw(out, "\"");
}
