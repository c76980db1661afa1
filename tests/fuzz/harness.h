// What the libFuzzer harnesses share. `tools/dev fuzz` builds and runs them.
//
// A simulation made here writes no file, and reads only the offered one and those under models/. Beyond what the
// sanitizers catch, an input is a fault if it takes too long, or is refused without a message that a person can read.
#ifndef SINEW_FUZZ_HARNESS_H
#define SINEW_FUZZ_HARNESS_H

#include <sinew/sinew.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Each harness defines these. The first runs once; the input of the second has a NUL after it.
void set_up(void);
void try_input(char *input, size_t size);

// Adds an input to the corpus.
void plant_seed(const void *bytes, size_t size);
// Makes these bytes the contents of the file `name`, for the present input.
void offer_file(const char *name, const char *bytes, size_t size);

sinew_sim *new_simulation(void);
// Makes `sim`, which must be empty, as harmless as those of the function above.
void confine(sinew_sim *sim);
// `yaml` must load.
sinew_sim *simulation_of(const char *yaml);
// Returns whether `status` is SINEW_OK, and otherwise checks the message.
bool accepted(const sinew_sim *sim, sinew_status status);
// Stops the fuzzer, which keeps the input.
_Noreturn void report_fault(const char *complaint);

static inline void insist(bool truth, const char *complaint) {
    if (!truth) report_fault(complaint);
}

#endif
