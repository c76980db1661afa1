// The input is a model file.
#include "harness.h"

#include <stdlib.h>
#include <string.h>

void set_up(void) {}

void try_input(char *input, size_t size) {
    sinew_sim *sim = new_simulation();
    const char *description = NULL;
    offer_file("model.yaml", input, size);
    if (accepted(sim, sinew_load_file(sim, "model.yaml")) && accepted(sim, sinew_describe(sim, &description)))
        accepted(sim, sinew_step(sim, 2));
    sinew_destroy(sim);
}

// ---- Mutations that keep the YAML whole. Few of libFuzzer's own get past the loader. ----

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static const char *const values[] = {
    "0",         "-1",   "1",      "2",          "9",     "0.5",      "1e-9",     "1e-300",        "1e300",
    "inf",       "-inf", "0/0",    "t",          "i",     "last",     "[]",       "[1]",           "[0, 0]",
    "[1, t, 3]", "{}",   "sin(t)", "initial(t)", "t > 0", "t % 1e-3", "floor(t)", "uniform(0, 1)", "true",
};
static const char *const entries[] = {
    "count: 0, ",  "count: 1, ",        "count: 9, ",           "every: 1e-3, ",      "radius: 1, ",
    "along: 1, ",  "integrator: bdf, ", "integrator: verlet, ", "integrator: abm4, ", "integrator: dopri5, ",
    "start: -1, ", "start: 1e9, ",      "stop: true, ",
};
#define ONE_OF(list, seed) (list)[below(sizeof(list) / sizeof *(list), seed)]

static size_t below(size_t count, unsigned *seed) {
    return (size_t)rand_r(seed) % count;
}

typedef struct span {
    size_t start, end;
} span;

// A random stretch of the text that holds none of the `bounds`.
static span pick(const char *text, size_t size, const char *bounds, unsigned *seed) {
    span found = {below(size, seed), 0};
    while (found.start > 0 && !strchr(bounds, text[found.start - 1])) found.start--;
    for (found.end = found.start; found.end < size && !strchr(bounds, text[found.end]);) found.end++;
    return found;
}

static size_t splice(char *text, size_t size, size_t most, span old, const char *new, size_t length) {
    char copy[256];
    if (length > sizeof copy || size + length > most) return size;
    memcpy(copy, new, length);
    memmove(text + old.start + length, text + old.end, size - old.end);
    memcpy(text + old.start, copy, length);
    return size + length - (old.end - old.start);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    static const char *const bounds[] = {" \n{}[](),:.+-*/\"", " \n{}(),:+*/\"", "\n{},", "\n"};
    char *text = (char *)data;
    const char *colon = NULL, *bound = ONE_OF(bounds, &seed), *new = ONE_OF(values, &seed);
    const int kind = (int)below(8, &seed);
    if (size == 0 || kind < 2) return LLVMFuzzerMutate(data, size, most);
    if (kind < 5) { // a word, a path, an entry or a line takes the place of another
        span old = pick(text, size, bound, &seed), other = pick(text, size, bound, &seed);
        return splice(text, size, most, old, text + other.start, other.end - other.start);
    }
    span old = pick(text, size, "\n{},", &seed);
    if (kind == 5 && old.start > 0 && text[old.start - 1] != '\n')
        old.end = old.start, new = ONE_OF(entries, &seed);
    else if ((colon = memmem(text + old.start, old.end - old.start, ": ", 2)))
        old.start = (size_t)(colon - text) + 2;
    return splice(text, size, most, old, new, strlen(new));
}
