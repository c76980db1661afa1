// Optimising from end to end: the request, the search and optimum.csv.
#include "study/findings.h"
#include "study/optimize/search.h"
#include "study/range.h"

#include "model/nodes/purity.h"

enum { DRY_RUN_CASES = 64, MOST_FITTED = 100, MOST_SAMPLES = 10000000 };

typedef struct optimiser {
    sinew_sim *sim;
    sinew_optimization search;
    sinew_optimum *optimum;
    sinew_findings file;
} optimiser;

static void define(sinew_optimization *search, sinew_sim *sim) {
    sinew_experiment *experiment = &search->experiment;
    const sinew_optimize_request *request = search->request;
    sinew_fault *fault = &sim->model.fault;
    sinew_begin_experiment(experiment, sim, (const char *[]){NULL});
    for (const sinew_named_text *given = request->fit; given && given->text; given++)
        sinew_add_input(experiment, "--fit", *given);
    const size_t count = experiment->inputs.count;
    if (count == 0) sinew_refuse(fault, NULL, "there is nothing to fit; add --fit NAME=LOW:HIGH");
    if (count > MOST_FITTED) sinew_refuse(fault, NULL, "at most %d values can be fitted at once", MOST_FITTED);
    if (!request->objective) sinew_refuse(fault, NULL, "there is no objective; add --minimize EXPR or --maximize EXPR");
    if (request->samples > MOST_SAMPLES)
        sinew_refuse(fault, NULL, "the first sampling takes at most %d samples", MOST_SAMPLES);
    search->fitted = SINEW_NEW(experiment->arena, sinew_fitted, count);
    for (size_t k = 0; k < count; k++)
        search->fitted[k] = sinew_read_range(&sim->model, &experiment->inputs.items[k], false);
    sinew_add_measure(experiment, request->maximize ? "--maximize" : "--minimize",
                      (sinew_named_text){"objective", request->objective});

    double *samples = SINEW_NEW(experiment->arena, double, DRY_RUN_CASES *count);
    for (size_t k = 0; k < DRY_RUN_CASES; k++) sinew_spread_inputs(search, k, samples + k * count);
    sinew_dry_run_experiment(experiment, samples, DRY_RUN_CASES);
    if (experiment->columns.count != count + 1)
        sinew_refuse(fault, &experiment->measures.items->place, "the objective must be one number, but '%s' gives %zu",
                     request->objective, experiment->columns.count - count);
    experiment->columns.items[count] = "objective"; // even if it is a selection of one
}

static void write_optimum(sinew_findings *file, const sinew_experiment *experiment, const sinew_optimum *optimum) {
    sinew_end_with_labels(file, NULL, experiment->columns.items, optimum->count + 1);
    for (size_t k = 0; k < optimum->count; k++) sinew_put_number(file, optimum->fitted[k].value);
    sinew_end_with_numbers(file, NULL, &optimum->objective, 1);
    sinew_write_findings(file);
}

static void run(void *context) {
    optimiser *job = context;
    sinew_optimization *search = &job->search;
    sinew_experiment *experiment = &search->experiment;
    define(search, job->sim);
    search->nlopt = sinew_load_nlopt(experiment->arena);
    sinew_open_findings(&job->file, experiment, "optimum.csv");
    sinew_optimum found = {.path = job->file.path, .fitted = search->fitted, .count = experiment->inputs.count};

    search->cluster = sinew_lone_cluster(experiment);
    search->workers = sinew_start_workers(experiment, *search->cluster.threads);
    found.objective = sinew_find_optimum(search);
    found.runs = search->runs;
    found.failed_runs = search->failed_runs;
    sinew_check_memory(experiment->arena->fault); // a run that lacked it has misled the search
    sinew_check_statics(&job->sim->model);
    write_optimum(&job->file, experiment, &found);
    *job->optimum = found;
}

sinew_status sinew_optimize(sinew_sim *sim, const sinew_optimize_request *request, sinew_optimum *optimum) {
    optimiser job = {.sim = sim, .search = {.request = request}, .optimum = optimum};
    *optimum = (sinew_optimum){0};
    const sinew_status status = sinew_guard_updates(sim, run, &job);
    sinew_end_workers(job.search.workers);
    sinew_drop_lock(&job.file.lock);
    return status;
}
