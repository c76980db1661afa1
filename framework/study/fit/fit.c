// A fit from end to end: the request, a descent from each start, the errors of the best, and the files.
#include "study/findings.h"
#include "study/fit/records.h"
#include "study/fit/student.h"
#include "study/range.h"
#include "study/workers.h"

#include "model/nodes/purity.h"

#include <stdio.h>

enum { MOST_STARTS = 100000 };
enum { FIT_FILE, RESIDUALS_FILE, CORRELATIONS_FILE, FILE_COUNT };

typedef struct study study;

// What comes of one start. The best is then taken up again, for its errors.
typedef struct descent {
    sinew_work_item item;
    study *job;
    double *values, cost;
    sinew_convergence convergence;
    bool is_last;
} descent;

struct study {
    sinew_sim *sim;
    const sinew_fit_request *request;
    sinew_experiment experiment;
    sinew_replica plain;
    sinew_tuned_values start;
    sinew_fit_data data;
    sinew_squares problem; // what all descents share
    sinew_workers *workers;
    sinew_findings files[FILE_COUNT];
    descent *descents;
    size_t start_count;
    atomic_uint_fast64_t runs, failed_runs, finished;

    // From the last descent, or for the first, the first's failure.
    char failure[2048];
    double *covariance, *curves;
    bool *undetermined, left_fixed_steps;
    sinew_fit_result *result;
};

// ---- The request ----

static void add_fitted(study *job) {
    sinew_experiment *experiment = &job->experiment;
    sinew_fault *fault = experiment->arena->fault;
    for (const sinew_named_text *given = job->request->fit; given && given->text; given++) {
        if (!given->name) sinew_refuse(fault, NULL, "'%s' needs a path to fit", given->text);
        sinew_add_tuned_inputs(experiment, &job->plain, "--fit", *given, &job->start);
    }
    if (job->start.count == 0)
        sinew_refuse(fault, NULL, "there is nothing to fit; add --fit NAME or --fit NAME=LOW:HIGH");
    sinew_fitted *ranges = SINEW_NEW(experiment->arena, sinew_fitted, job->start.count);
    for (size_t k = 0; k < job->start.count; k++) {
        const sinew_value *given = &experiment->inputs.items[k].given;
        const sinew_fitted range = ranges[k] = sinew_read_range(&job->sim->model, &experiment->inputs.items[k], true);
        if (job->start.items[k] < range.low || job->start.items[k] > range.high)
            sinew_refuse(fault, &given->place,
                         "%s starts at %.15g, outside its bounds %.15g:%.15g; change its start with --set", range.name,
                         job->start.items[k], range.low, range.high);
        if (job->start_count > 1 && !isfinite(range.high - range.low))
            sinew_refuse(fault, &given->place, "several starts are spread over the bounds, so '%s' needs both",
                         range.name);
    }
    job->problem.ranges = ranges;
}

static void define(study *job) {
    sinew_experiment *experiment = &job->experiment;
    sinew_begin_experiment(experiment, job->sim, (const char *[]){NULL});
    if (job->request->starts > MOST_STARTS)
        sinew_refuse(experiment->arena->fault, NULL, "a fit takes at most %d starts", MOST_STARTS);
    job->start_count = job->request->starts ? job->request->starts : 1;
    sinew_open_replica(&job->plain, experiment, 0, 0);
    add_fitted(job);
    job->data = sinew_read_fit_data(experiment, &job->plain, job->request, job->start.items);
    sinew_close_replica(&job->plain);

    const size_t count = job->problem.count = job->start.count;
    double square = 0;
    for (size_t k = 0; k < job->data.residuals.count; k++)
        square += pow(job->data.residuals.items[k].measured / job->data.residuals.items[k].sigma, 2);
    job->problem.minpack = sinew_load_minpack(experiment->arena);
    job->problem.residual_count = job->data.residuals.count;
    job->problem.rtol = job->data.rtol;
    job->problem.noise = fmax(job->data.rtol, 1e-13) * sqrt(square);
    job->problem.evaluate = sinew_evaluate_misfit;
    job->covariance = SINEW_NEW(experiment->arena, double, count *count);
    job->undetermined = SINEW_NEW(experiment->arena, bool, count);
    job->curves = sinew_take(experiment->arena, job->request->curve_points,
                             job->data.records.count * (job->data.column_count + 1) * sizeof(double));
}

// ---- Descents, on the workers ----

typedef struct workspace {
    descent *own;
    sinew_arena arena;
    sinew_misfit misfit;
} workspace;

static void draw_curves(study *job, workspace *work) {
    const size_t points = job->request->curve_points, columns = job->data.column_count;
    double *times = SINEW_NEW(&work->arena, double, points),
           *measures = SINEW_NEW(&work->arena, double, points *columns);
    double *row = job->curves;
    for (size_t index = 0; points > 0 && index < job->data.records.count; index++) {
        const sinew_data_record *record = &job->data.records.items[index];
        const double first = work->misfit.replicas[index].sim->model.run.start,
                     last = record->times[record->time_count - 1];
        for (size_t k = 0; k < points; k++)
            times[k] = k + 1 < points ? first + (last - first) * (double)k / (double)(points - 1) : last;
        const bool drawn = sinew_sample_record(&work->misfit, index, work->own->values, times, points, measures);
        for (size_t k = 0; k < points; k++) {
            *row++ = times[k];
            for (size_t j = 0; j < columns; j++) *row++ = drawn ? measures[k * columns + j] : NAN;
        }
    }
}

static void conclude(study *job, workspace *work, const sinew_squares *problem) {
    double *sizes = SINEW_NEW(&work->arena, double, problem->count);
    double largest = 1; // a start at zero tells no size, which may be that of the data
    for (size_t k = 0; k < problem->residual_count; k++)
        largest = fmax(largest, fabs(job->data.residuals.items[k].measured));
    for (size_t k = 0; k < problem->count; k++) {
        sizes[k] = fmax(fabs(problem->values[k]), fabs(job->start.items[k]));
        if (job->start.items[k] == 0) sizes[k] = fmax(sizes[k], largest);
    }
    sinew_find_covariance(problem, sizes, job->covariance, job->undetermined, &work->arena);
    for (size_t k = 0; k < problem->residual_count; k++) {
        sinew_residual *residual = &job->data.residuals.items[k];
        residual->model = residual->measured + residual->sigma * problem->residuals[k];
    }
    draw_curves(job, work);
    job->left_fixed_steps = work->misfit.left_fixed_steps;
}

static void descend(void *context) {
    workspace *work = context;
    descent *own = work->own;
    study *job = own->job;
    sinew_squares problem = job->problem;
    problem.context = &work->misfit, problem.values = own->values;
    sinew_open_misfit(&work->misfit, &work->arena);
    own->convergence = sinew_solve_squares(&problem, &work->arena);
    own->cost = problem.cost;
    if ((own == job->descents || own->is_last) && work->misfit.failed != SIZE_MAX)
        snprintf(job->failure, sizeof job->failure, "%.2000s",
                 sinew_error(work->misfit.replicas[work->misfit.failed].sim));
    if (own->is_last && own->convergence != SINEW_NO_START) conclude(job, work, &problem);
}

static void perform(sinew_work_item *item, sinew_runner *runner) {
    descent *own = (descent *)item;
    study *job = own->job;
    sinew_fault fault = {.whole = job->experiment.arena->fault};
    workspace work = {
        own, {.fault = &fault}, {&job->data, runner->cancelled, &job->runs, .failed_runs = &job->failed_runs}};
    if (sinew_try(&fault, descend, &work) != SINEW_OK) own->convergence = SINEW_NO_START;
    sinew_close_misfit(&work.misfit);
    sinew_clear(&work.arena);
    job->finished++;
}

// Nothing tells how long a descent will take, so the part that is done only creeps up on the end of it.
static void report(void *context) {
    study *job = context;
    const double runs = (double)job->runs / (double)job->data.records.count, count = (double)job->start_count;
    const double part = count > 1 ? (double)job->finished / (count + 1) : runs / (runs + 20);
    if (job->request->on_progress) job->request->on_progress(job->request->context, fmin(part, 0.99));
}

static void take_descents(study *job, descent *descents, size_t count) {
    for (size_t k = 0; k < count; k++) sinew_give_work_item(job->workers, &descents[k].item);
    if (!sinew_await_work_items(job->workers, count, report, job))
        sinew_raise(job->experiment.arena->fault, SINEW_FAILED, NULL, "the fit was stopped before it converged");
}

// Of equals, the earliest.
static descent *find_best(study *job) {
    const size_t count = job->problem.count;
    const int threads = sinew_threads_allowed(&job->experiment, sinew_machine_cpus());
    descent *best = job->descents = SINEW_NEW(job->experiment.arena, descent, job->start_count);
    for (size_t index = 0; index < job->start_count; index++) {
        double *values = sinew_duplicate(job->experiment.arena, job->start.items, count, sizeof *values);
        if (index > 0) sinew_spread_point(index - 1, count, values);
        for (size_t k = 0; index > 0 && k < count; k++)
            values[k] = sinew_value_in_range(&job->problem.ranges[k], values[k]);
        job->descents[index] = (descent){{.perform = perform}, job, values, INFINITY, .is_last = job->start_count == 1};
    }
    job->workers =
        sinew_start_workers(&job->experiment, (size_t)threads < job->start_count ? threads : (int)job->start_count);
    take_descents(job, job->descents, job->start_count);
    for (descent *each = best; each < job->descents + job->start_count; each++)
        if (sqrt(each->cost) < sqrt(best->cost) - job->problem.noise) best = each;
    if (best->is_last || isinf(best->cost)) return best;
    best->is_last = true;
    *job->failure = '\0';
    take_descents(job, best, 1);
    return best;
}

// ---- The outcome ----

static void check_outcome(const study *job, const descent *best) {
    const sinew_experiment *experiment = &job->experiment;
    sinew_arena *arena = experiment->arena;
    const char *values = sinew_describe_case(experiment, best->values), *names = "";
    if (best->convergence == SINEW_NO_START && *job->failure)
        sinew_quote_error(experiment, sinew_print(arena, "the fit cannot start from %s", values), job->failure);
    if (best->convergence == SINEW_NO_START)
        sinew_raise(arena->fault, SINEW_FAILED, NULL, "the fit cannot start from %s, where the misfit is not finite",
                    values);
    size_t count = 0, named = 0;
    for (size_t k = 0; k < job->problem.count; k++) count += job->undetermined[k];
    for (size_t k = 0; k < job->problem.count; k++)
        if (job->undetermined[k] && named++ < 20)
            names = sinew_print(arena, "%s%s%s", names,
                                named == 1       ? ""
                                : named == count ? " and "
                                                 : ", ",
                                job->problem.ranges[k].name);
    if (count > 0)
        sinew_raise(arena->fault, SINEW_FAILED, NULL,
                    count == 1
                        ? "the data do not determine %s: near %s it makes no difference. Leave it out, measure "
                          "more, or start from another value"
                        : "the data cannot tell %s apart: near %s they can change together and fit as well. Leave "
                          "one out, measure more, or start from other values",
                    names, values);
    if (best->convergence == SINEW_CONVERGED) return;
    const char *finding =
        sinew_print(arena, "the fit did not converge; it got as far as %s. Give it bounds or a better start", values);
    if (*job->failure)
        sinew_quote_error(experiment, sinew_print(arena, "%s. The next step failed", finding), job->failure);
    sinew_raise(arena->fault, SINEW_FAILED, NULL, "%s", finding);
}

static sinew_fit_result summarise(const study *job, const descent *best) {
    sinew_arena *arena = job->experiment.arena;
    const size_t count = job->problem.count, freedom = job->problem.residual_count - count;
    const double variance = job->data.all_weighted ? 1 : freedom > 0 ? best->cost / (double)freedom : NAN;
    const double factor = sinew_interval_factor(freedom), *covariance = job->covariance;
    sinew_estimate *estimates = SINEW_NEW(arena, sinew_estimate, count);
    double *correlations = SINEW_NEW(arena, double, count *count);
    for (size_t k = 0; k < count; k++) {
        const sinew_fitted *range = &job->problem.ranges[k];
        const double value = best->values[k], spread = sqrt(covariance[k * count + k]), error = sqrt(variance) * spread;
        estimates[k] = (sinew_estimate){range->name,
                                        value,
                                        error,
                                        value - factor * error,
                                        value + factor * error,
                                        value == range->low || value == range->high};
        for (size_t j = 0; j < count; j++)
            correlations[k * count + j] =
                j == k ? 1 : covariance[k * count + j] / (spread * sqrt(covariance[j * count + j]));
    }
    sinew_fit_result found = {.path = job->files[FIT_FILE].path,
                              .residuals_path = job->files[RESIDUALS_FILE].path,
                              .correlations_path = job->files[CORRELATIONS_FILE].path,
                              .estimates = estimates,
                              .count = count,
                              .correlations = correlations,
                              .residuals = job->data.residuals.items,
                              .residual_count = job->data.residuals.count,
                              .sum_of_squares = best->cost,
                              .curves = job->curves,
                              .runs = job->runs,
                              .failed_runs = job->failed_runs,
                              .starts = job->start_count,
                              .left_fixed_steps = job->left_fixed_steps};
    for (size_t k = 0; k < job->start_count; k++)
        found.starts_agreeing +=
            sqrt(job->descents[k].cost) <= (1 + 1e-6) * sqrt(best->cost) + 100 * job->problem.noise;
    return found;
}

// ---- The files ----

static void put_estimates(sinew_findings *file, const sinew_fit_result *found) {
    sinew_end_with_labels(file, "name", (const char *[]){"value", "std_error", "low", "high"}, 4);
    for (const sinew_estimate *each = found->estimates; each < found->estimates + found->count; each++)
        sinew_end_with_numbers(file, each->name, (double[]){each->value, each->std_error, each->low, each->high}, 4);
}

static void put_residuals(sinew_findings *file, const sinew_fit_result *found, const sinew_fit_request *request) {
    sinew_end_with_labels(file, "record", (const char *[]){"t", "column", "measured", "model", "residual", "weighted"},
                          6);
    for (const sinew_residual *each = found->residuals; each < found->residuals + found->residual_count; each++) {
        const double gap = each->measured - each->model;
        sinew_put_number(file, (double)each->record);
        sinew_put_number(file, each->time);
        sinew_end_with_numbers(file, request->match[each->column].name,
                               (double[]){each->measured, each->model, gap, gap / each->sigma}, 4);
    }
}

static void put_correlations(sinew_findings *file, const sinew_fit_result *found, const char *const *names) {
    sinew_end_with_labels(file, "name", names, found->count);
    for (size_t k = 0; k < found->count; k++)
        sinew_end_with_numbers(file, names[k], found->correlations + k * found->count, found->count);
}

static void run(void *context) {
    static const char *const names[FILE_COUNT] = {"fit.csv", "residuals.csv", "correlations.csv"};
    study *job = context;
    define(job);
    for (size_t k = 0; k < FILE_COUNT; k++) sinew_open_findings(&job->files[k], &job->experiment, names[k]);
    const descent *best = find_best(job);
    sinew_check_statics(&job->sim->model);
    check_outcome(job, best);
    const sinew_fit_result found = summarise(job, best);
    put_estimates(&job->files[FIT_FILE], &found);
    if (found.path) put_residuals(&job->files[RESIDUALS_FILE], &found, job->request);
    put_correlations(&job->files[CORRELATIONS_FILE], &found, job->experiment.columns.items);
    for (size_t k = FILE_COUNT; k-- > 0;) sinew_write_findings(&job->files[k]);
    *job->result = found;
}

sinew_status sinew_fit(sinew_sim *sim, const sinew_fit_request *request, sinew_fit_result *result) {
    study job = {.sim = sim, .request = request, .result = result};
    *result = (sinew_fit_result){0};
    const sinew_status status = sinew_guard_updates(sim, run, &job);
    sinew_end_workers(job.workers);
    sinew_close_replica(&job.plain);
    for (size_t k = 0; k < FILE_COUNT; k++) sinew_drop_lock(&job.files[k].lock);
    return status;
}
