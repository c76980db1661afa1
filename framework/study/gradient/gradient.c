// A gradient from end to end: the request, one run and gradient.csv.
#include "study/findings.h"
#include "study/gradient/sensitivity.h"
#include "study/gradient/values.h"
#include "study/workers.h"

#include <sinew/fit.h>

typedef struct study {
    sinew_work_item item; // first, so that the worker can get back from it
    sinew_sim *sim;
    const sinew_gradient_request *request;
    sinew_derivatives *result;
    sinew_experiment experiment;
    sinew_replica replica;
    sinew_sensitivity_request run;
    sinew_status status;
    _Atomic double progress;
    sinew_workers *workers;
    sinew_findings file;
} study;

static void define(study *job) {
    sinew_experiment *experiment = &job->experiment;
    const sinew_gradient_request *request = job->request;
    sinew_fault *fault = &job->sim->model.fault;
    sinew_begin_experiment(experiment, job->sim, (const char *[]){NULL});
    if (!request->by || !*request->by) sinew_refuse(fault, NULL, "there is nothing to differentiate by; add --by PATH");
    if (!request->measure || !request->measure->text)
        sinew_refuse(fault, NULL, "there is nothing to differentiate; add --measure NAME=EXPR");
    if (isinf(job->sim->model.run.end) && !job->sim->model.graph->triggers)
        sinew_refuse(fault, NULL, "the run never ends, so there is nothing to measure; give a finite run.end");
    sinew_tuned_values values = {0};
    sinew_open_replica(&job->replica, experiment, 0, 0);
    for (const char *const *path = request->by; *path; path++)
        sinew_add_tuned_inputs(experiment, &job->replica, "--by", (sinew_named_text){*path, ""}, &values);
    sinew_close_replica(&job->replica);
    sinew_free_names(experiment, (const char *[]){"name", NULL}); // the inputs are rows here, and not columns
    for (const sinew_named_text *given = request->measure; given->text; given++)
        sinew_add_measure(experiment, "--measure", *given);
    sinew_dry_run_experiment(experiment, values.items, 1);

    const size_t measures = experiment->columns.count - values.count;
    sinew_open_replica(&job->replica, experiment, values.count, 0);
    job->run = (sinew_sensitivity_request){.replica = &job->replica,
                                           .inputs = values.items,
                                           .lanes = values.count,
                                           .apart = true,
                                           .values = SINEW_NEW(experiment->arena, double, measures),
                                           .slopes = SINEW_NEW(experiment->arena, double, measures *values.count),
                                           .progress = &job->progress};
}

static void perform(sinew_work_item *item, sinew_runner *runner) {
    study *job = (study *)item;
    job->run.cancelled = runner->cancelled;
    job->status = sinew_find_sensitivities(&job->run);
}

static void report(void *context) {
    study *job = context;
    if (job->request->on_progress) job->request->on_progress(job->request->context, job->progress);
}

static sinew_derivatives gather(study *job) {
    const sinew_experiment *experiment = &job->experiment;
    const size_t lanes = job->run.lanes, measures = experiment->columns.count - lanes;
    double *derivatives = SINEW_NEW(experiment->arena, double, lanes *measures);
    for (size_t k = 0; k < lanes * measures; k++) derivatives[k] = job->run.slopes[k % measures * lanes + k / measures];
    return (sinew_derivatives){.path = job->file.path,
                               .by = experiment->columns.items,
                               .measures = experiment->columns.items + lanes,
                               .by_count = lanes,
                               .measure_count = measures,
                               .values = job->run.values,
                               .derivatives = derivatives,
                               .left_fixed_steps = job->run.left_fixed_steps};
}

static void write_file(sinew_findings *file, const sinew_derivatives *found) {
    const size_t count = found->measure_count;
    sinew_end_with_labels(file, "name", found->measures, count);
    for (size_t k = 0; k < found->by_count; k++)
        sinew_end_with_numbers(file, found->by[k], found->derivatives + k * count, count);
    sinew_write_findings(file);
}

static void run(void *context) {
    study *job = context;
    define(job);
    sinew_open_findings(&job->file, &job->experiment, "gradient.csv");
    job->workers = sinew_start_workers(&job->experiment, 1);
    sinew_give_work_item(job->workers, &job->item);
    if (!sinew_await_work_items(job->workers, 1, report, job))
        sinew_raise(&job->sim->model.fault, SINEW_FAILED, NULL, "the run was stopped before its end");
    if (job->status != SINEW_OK) sinew_raise_from_replica(&job->replica, job->status);
    const sinew_derivatives found = gather(job);
    write_file(&job->file, &found);
    *job->result = found;
}

sinew_status sinew_gradient(sinew_sim *sim, const sinew_gradient_request *request, sinew_derivatives *result) {
    study job = {.item.perform = perform, .sim = sim, .request = request, .result = result};
    *result = (sinew_derivatives){0};
    const sinew_status status = sinew_guard(sim, run, &job);
    sinew_end_workers(job.workers);
    sinew_close_replica(&job.replica);
    sinew_drop_lock(&job.file.lock);
    return status;
}
