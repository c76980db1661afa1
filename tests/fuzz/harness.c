#include "harness.h"

#include "api/host.h"
#include "base/hash.h"
#include "base/text.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>

// The seconds are the processor's, under the sanitizers; libFuzzer's own timeout would count a busy machine's too.
enum { MOST_SECONDS = 10, MEMORY = 64 << 20, MOST_ROWS_AND_STEPS = 200 };

static sinew_source offered;
static int rows_and_steps;

void report_fault(const char *complaint) {
    fprintf(stderr, "FAULT: %s\n", complaint);
    abort();
}

static void give_up(int signal) {
    (void)signal;
    abort();
}

int LLVMFuzzerInitialize(int *count, char ***arguments) { // NOLINT(readability-non-const-parameter): libFuzzer's type
    (void)count, (void)arguments;
    signal(SIGPROF, give_up);
    set_up();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *input = calloc(size + 1, 1);
    insist(input != NULL, "out of memory");
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_SECONDS}, NULL);
    rows_and_steps = 0;
    try_input(memcpy(input, data, size), size);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    offered = (sinew_source){0};
    free(input);
    return 0;
}

void plant_seed(const void *bytes, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "corpus/seed-%" PRIx64, sinew_mix_bytes(0, bytes, size));
    FILE *file = fopen(path, "wb");
    if (!file) return; // one input is being replayed, elsewhere
    fwrite(bytes, 1, size, file);
    fclose(file);
}

// ---- The machine that the library sees. The linker's --wrap puts these in the place of its own. ----

typedef const sinew_source *file_reader(sinew_arena *arena, const char *path, const sinew_place *named_at, size_t limit,
                                        struct stat *status);
file_reader read_real_file __asm__("__real_sinew_read_whole"), read_safe_file __asm__("__wrap_sinew_read_whole");
size_t little_memory(void) __asm__("__wrap_sinew_machine_memory");

void offer_file(const char *name, const char *bytes, size_t size) {
    offered = (sinew_source){name, bytes, size};
}

const sinew_source *read_safe_file(sinew_arena *arena, const char *path, const sinew_place *named_at, size_t limit,
                                   struct stat *status) {
    if (offered.name && strcmp(path, offered.name) == 0) {
        *status = (struct stat){0};
        return sinew_duplicate(arena, &offered, 1, sizeof offered);
    }
    if (strstr(path, "..")) sinew_refuse(arena->fault, named_at, "the fuzzer reads only under models/");
    return read_real_file(arena, sinew_print(arena, "%s/%s", SINEW_MODELS, path), named_at, limit, status);
}

size_t little_memory(void) {
    return MEMORY;
}

// ---- Simulations ----

// A model may rightly ask for a billion rows within one step.
static double ration(void *sim, double time) {
    if (++rows_and_steps > MOST_ROWS_AND_STEPS)
        sinew_raise(sinew_sim_arena(sim)->fault, SINEW_FAILED, NULL, "the fuzzer has seen enough");
    return time;
}

void confine(sinew_sim *sim) {
    sinew_files_mute(sinew_sim_files(sim));
    sinew_set_threads(sim, 1);
    sinew_set_pacer(sim, ration, sim);
}

sinew_sim *new_simulation(void) {
    sinew_sim *sim = sinew_create();
    insist(sim != NULL, "out of memory");
    confine(sim);
    return sim;
}

sinew_sim *simulation_of(const char *yaml) {
    sinew_sim *sim = new_simulation();
    insist(sinew_load_text(sim, "harness.yaml", yaml) == SINEW_OK, sinew_error(sim));
    return sim;
}

bool accepted(const sinew_sim *sim, sinew_status status) {
    if (status == SINEW_OK) return true;
    const char *message = sinew_error(sim);
    insist(strstr(message, "error: ") && strcmp(message, "error: out of memory") != 0, message);
    // A terminal would obey control characters, and a caller may decode the text.
    for (const char *at = message; *at;) {
        sinew_character character = sinew_decode(at);
        insist(character.size > 0 && (character.code >= ' ' || *at == '\n' || *at == '\t'), message);
        at += character.size;
    }
    return false;
}
