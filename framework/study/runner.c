#include "study/runner.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    STEPS_BETWEEN_LOOKS = 64,
    COMPILED_STEPS_BETWEEN_LOOKS = 4096,
    FEWEST_IN_LANES = 3,
    CASES_OF_A_SEARCH = 100, // still to come, at a guess
};

static sinew_status run_staged(sinew_runner *runner, sinew_replica *replica, double *rows, size_t count) {
    sinew_status status = sinew_stage_cases(replica, rows, count, sinew_row_length(runner->experiment));
    sinew_native *native = &replica->sim->native;
    if (!runner->began) runner->began = sinew_seconds();
    native->began = runner->began;
    native->may_fail = runner->has_failed;
    native->runs_to_come = runner->cases_to_come / (double)count;
    for (bool over = false; status == SINEW_OK && !over;) {
        const bool compiled = replica->sim->plan.stepper;
        status = *runner->cancelled
                     ? SINEW_FAILED
                     : sinew_step(replica->sim, compiled ? COMPILED_STEPS_BETWEEN_LOOKS : STEPS_BETWEEN_LOOKS);
        const sinew_progress at = sinew_get_progress(replica->sim);
        over = at.finished || at.stopped;
    }
    runner->has_failed |= status != SINEW_OK;
    return status == SINEW_OK ? sinew_read_measures(replica, rows, count) : status;
}

static void run_alone(sinew_runner *runner, sinew_case_chunk *chunk, size_t index) {
    const sinew_experiment *experiment = runner->experiment;
    sinew_replica *replica = &runner->alone;
    double *row = chunk->rows + index * sinew_row_length(experiment);
    char folder[32];
    if (experiment->track) snprintf(folder, sizeof folder, "case_%" PRIu64, chunk->first + index);
    const bool made = replica->sim || sinew_make_replica(replica, experiment, experiment->inputs.count, 0,
                                                         experiment->track ? folder : NULL) == SINEW_OK;
    if (!made || run_staged(runner, replica, row, 1) != SINEW_OK) {
        if (!*chunk->error)
            snprintf(chunk->error, sizeof chunk->error, "%.2000s",
                     replica->sim ? sinew_error(replica->sim) : "out of memory");
        for (size_t k = experiment->inputs.count; k < experiment->columns.count; k++) row[k] = NAN;
        row[experiment->columns.count] = false;
    }
    if (!made || experiment->track) sinew_close_replica(replica);
}

static bool run_together(sinew_runner *runner, double *rows, size_t count) {
    const sinew_experiment *experiment = runner->experiment;
    sinew_replica *replica = &runner->together;
    if (replica->sim ||
        sinew_make_replica(replica, experiment, experiment->inputs.count, experiment->lanes, NULL) == SINEW_OK)
        return run_staged(runner, replica, rows, count) == SINEW_OK;
    sinew_close_replica(replica);
    return false;
}

// One case that fails ends the run of all its lanes, so they are halved until it stands alone.
static void run_some(sinew_runner *runner, sinew_case_chunk *chunk, size_t first, size_t count) {
    const sinew_experiment *experiment = runner->experiment;
    if (*runner->cancelled) return;
    if (experiment->lanes == 0 || count < FEWEST_IN_LANES) {
        for (size_t k = 0; k < count && !*runner->cancelled; k++) run_alone(runner, chunk, first + k);
        return;
    }
    if (count <= experiment->lanes && run_together(runner, chunk->rows + first * sinew_row_length(experiment), count))
        return;
    const size_t part = count > experiment->lanes ? experiment->lanes : count / 2;
    run_some(runner, chunk, first, part);
    run_some(runner, chunk, first + part, count - part);
}

void sinew_run_chunk(sinew_runner *runner, sinew_case_chunk *chunk) {
    const double started = sinew_seconds();
    const sinew_experiment *experiment = runner->experiment;
    runner->cases_to_come =
        experiment->cases ? (double)(experiment->cases - chunk->first - 1) / experiment->threads : CASES_OF_A_SEARCH;
    *chunk->error = '\0';
    run_some(runner, chunk, 0, chunk->count);
    chunk->seconds = sinew_seconds() - started;
}

void sinew_close_runner(sinew_runner *runner) {
    sinew_close_replica(&runner->alone);
    sinew_close_replica(&runner->together);
}
