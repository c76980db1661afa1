// What one thread needs to run cases. However they are grouped, each gives the bits of a lone run.
#ifndef SINEW_STUDY_RUNNER_H
#define SINEW_STUDY_RUNNER_H

#include "base/machine.h"
#include "study/replica.h"

#include <stdatomic.h>

typedef struct sinew_runner {
    const sinew_experiment *experiment;
    const atomic_bool *cancelled; // once it is set, the rows are no longer to be trusted
    sinew_replica alone, together;
    bool has_failed;
    double began, cases_to_come; // on this thread, for judging whether to compile
} sinew_runner;

// Consecutive cases, in one block of memory that can be sent to another process.
typedef struct sinew_case_chunk {
    uint64_t first;
    uint64_t count;
    double seconds;   // that they took
    char error[2048]; // of the first that failed, or empty
    double rows[];
} sinew_case_chunk;

static inline size_t sinew_chunk_size(const sinew_experiment *experiment, size_t count) {
    return sizeof(sinew_case_chunk) + count * sinew_row_length(experiment) * sizeof(double);
}

// Completes the rows, whose inputs are filled in. It raises nothing.
void sinew_run_chunk(sinew_runner *runner, sinew_case_chunk *chunk);
void sinew_close_runner(sinew_runner *runner);

#endif
