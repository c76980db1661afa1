// A sweep from end to end.
#include "base/hash.h"
#include "study/dispatch.h"
#include "study/sweep/axes.h"
#include "study/sweep/ledger.h"
#include "study/sweep/summary.h"

#include <inttypes.h>

enum { DRY_RUN_CASES = 64 };

typedef struct sweeper {
    sinew_sim *sim;
    const sinew_sweep_request *request;
    sinew_sweep_result *result;
    sinew_experiment experiment;
    sinew_axes axes;
    sinew_cluster cluster;
    sinew_workers *workers;
    sinew_ledger ledger;
    sinew_summary summary;
    const char *failed_case, *failure; // the first, and its error; NULL if only resumed cases failed
} sweeper;

// The first case and the last, and then others from anywhere.
static void try_samples(sweeper *sweep) {
    sinew_experiment *experiment = &sweep->experiment;
    const uint64_t cases = sweep->axes.cases;
    const size_t inputs = experiment->inputs.count, count = cases < DRY_RUN_CASES ? cases : DRY_RUN_CASES;
    double *samples = SINEW_NEW(experiment->arena, double, count *inputs);
    for (size_t k = 0; k < count; k++) {
        const uint64_t index = k == 0 ? 0 : k == 1 || count == cases ? cases - k : sinew_mix(0, k) % cases;
        sinew_case_inputs(&sweep->axes, index, samples + k * inputs);
    }
    sinew_dry_run_experiment(experiment, samples, count);
}

static void define(sweeper *sweep) {
    sinew_experiment *experiment = &sweep->experiment;
    const sinew_sweep_request *request = sweep->request;
    sinew_begin_experiment(experiment, sweep->sim, (const char *[]){"case", "status", NULL});
    experiment->track = request->track;
    if (request->track && !sinew_files_have_folder(sweep->sim->spec.files))
        sinew_refuse(experiment->arena->fault, NULL, "tracking each case needs an output folder");
    sinew_open_axes(&sweep->axes, experiment, request);
    for (const sinew_named_text *given = request->measure; given && given->text; given++)
        sinew_add_measure(experiment, "--measure", *given);
    try_samples(sweep);
}

// With more threads than cases, each case gets several.
static void start_workers(sweeper *sweep) {
    sinew_cluster *cluster = &sweep->cluster;
    const uint64_t cases = sweep->axes.cases, allowed = (uint64_t)cluster->threads[cluster->rank];
    if (allowed > cases) sweep->experiment.threads_for_case = (int)(allowed / cases);
    for (int rank = 0; rank < cluster->ranks; rank++) {
        if ((uint64_t)cluster->threads[rank] > cases) cluster->threads[rank] = (int)cases;
        sweep->result->threads += cluster->threads[rank];
    }
    sweep->experiment.cases = cases;
    sweep->experiment.threads = sweep->result->threads;
    sweep->workers = sinew_start_workers(&sweep->experiment, cluster->threads[cluster->rank]);
}

// ---- Rows ----

static void fill(void *context, uint64_t index, double *row) {
    sinew_case_inputs(&((sweeper *)context)->axes, index, row);
}

static void note_case(sweeper *sweep, const double *row) {
    const bool ok = sinew_case_ok(&sweep->experiment, row);
    if (ok) sinew_summarise_row(&sweep->summary, sweep->result->done, row);
    if (sweep->request->on_case) sweep->request->on_case(sweep->request->context, sweep->result->done, row, ok);
    sweep->result->failed += !ok;
    sweep->result->done++;
}

static void deliver(void *context, const sinew_case_chunk *chunk) {
    sweeper *sweep = context;
    const sinew_experiment *experiment = &sweep->experiment;
    sinew_check_memory(experiment->arena->fault); // a case that ran out has not failed for good
    if (sweep->ledger.path) sinew_write_rows(&sweep->ledger, chunk->first, chunk->rows, chunk->count);
    for (size_t k = 0; k < chunk->count; k++) {
        const double *row = chunk->rows + k * sinew_row_length(experiment);
        if (!sweep->failure && !sinew_case_ok(experiment, row)) {
            sweep->failed_case = sinew_print(experiment->arena, "case %" PRIu64 " (%s)", chunk->first + k,
                                             sinew_describe_case(experiment, row));
            sweep->failure = sinew_print(experiment->arena, "%s", chunk->error);
        }
        note_case(sweep, row);
    }
}

static void report(void *context) {
    const sweeper *sweep = context;
    const sinew_sweep_result *result = sweep->result;
    if (sweep->request->on_progress)
        sweep->request->on_progress(sweep->request->context, (double)(result->done - result->resumed) /
                                                                 (double)(result->cases - result->resumed));
}

static void recall(sweeper *sweep) {
    sinew_sweep_result *result = sweep->result;
    double *row = SINEW_NEW(sweep->experiment.arena, double, sinew_row_length(&sweep->experiment));
    while (result->done < result->cases) {
        fill(sweep, result->done, row);
        if (!sinew_recall_row(&sweep->ledger, result->done, row)) break;
        note_case(sweep, row);
    }
    sinew_end_recall(&sweep->ledger);
    result->resumed = result->done;
}

// ---- The whole ----

static void conclude(const sweeper *sweep) {
    const sinew_sweep_result *result = sweep->result;
    sinew_arena *arena = sweep->experiment.arena;
    const char *path = sweep->ledger.path;
    const char *kept = result->path || !path ? "" : sinew_print(arena, " ('%s' is left as it was)", path);
    if (result->done < result->cases)
        sinew_raise(arena->fault, SINEW_FAILED, NULL, "the sweep stopped after %" PRIu64 " of %" PRIu64 " cases%s%s",
                    result->done, result->cases, kept, path ? "; run it again to go on" : "");
    if (result->failed == 0) return;
    const char *count =
        sinew_print(arena, "%" PRIu64 " of %" PRIu64 " cases failed%s", result->failed, result->cases, kept);
    if (!sweep->failure) sinew_raise(arena->fault, SINEW_FAILED, NULL, "%s, before the sweep was resumed", count);
    sinew_quote_error(
        &sweep->experiment,
        sinew_print(arena, "%s, %s %s", count, result->failed > 1 ? "among them" : "namely", sweep->failed_case),
        sweep->failure);
}

static void lead(sweeper *sweep, sinew_dispatch *dispatch) {
    sinew_experiment *experiment = &sweep->experiment;
    sinew_plan_ledger(&sweep->ledger, experiment);
    sinew_begin_summary(&sweep->summary, experiment, sweep->axes.cases);
    if (sweep->ledger.path) {
        sinew_open_ledger(&sweep->ledger);
        recall(sweep);
    }
    dispatch->first = sweep->result->done;
    sinew_dispatch_cases(dispatch);
    // Before the note goes, which alone says that rows may be missing.
    if (sweep->ledger.path) sinew_sync_ledger(&sweep->ledger);
    sinew_end_summary(&sweep->summary, experiment->arena, sweep->result);
    sweep->result->path = sweep->ledger.is_draft ? NULL : sweep->ledger.path;
    conclude(sweep);
}

static void run(void *context) {
    sweeper *sweep = context;
    sinew_experiment *experiment = &sweep->experiment;
    define(sweep);
    sweep->cluster = sinew_lone_cluster(experiment);
    if (sweep->request->mpi) sinew_join_cluster(&sweep->cluster, experiment);
    *sweep->result = (sinew_sweep_result){.cases = sweep->axes.cases,
                                          .ranks = sweep->cluster.ranks,
                                          .lanes = experiment->lanes ? (int)experiment->lanes : 1,
                                          .input_count = experiment->inputs.count,
                                          .column_count = experiment->columns.count};
    start_workers(sweep);
    sinew_dispatch dispatch = {experiment, sweep->workers, &sweep->cluster, 0,     sweep->axes.cases,
                               sweep,      fill,           deliver,         report};
    if (sweep->cluster.rank == 0)
        lead(sweep, &dispatch);
    else
        sinew_serve_cases(&dispatch);
}

static void leave(void *cluster) {
    sinew_leave_cluster(cluster);
}

sinew_status sinew_run_sweep(sinew_sim *sim, const sinew_sweep_request *request, sinew_sweep_result *result) {
    sweeper sweep = {.sim = sim, .request = request, .result = result};
    *result = (sinew_sweep_result){0};
    const sinew_status status = sinew_guard_updates(sim, run, &sweep);
    sinew_end_workers(sweep.workers);
    sinew_close_ledger(&sweep.ledger, result->path && result->done == result->cases);
    sinew_close_axes(&sweep.axes);
    sinew_try(&sim->model.fault, leave, &sweep.cluster);
    return status;
}
