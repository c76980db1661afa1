#include "study/optimize/search.h"

#include "base/sort.h"
#include "study/optimize/slopes.h"
#include "study/range.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// Runs are for each fitted value.
enum {
    FEWEST_SAMPLED = 64,
    MOST_SAMPLED = 2048,
    GLOBAL_RUNS = 40,
    ROUGH_RUNS = 40,
    POLISH_RUNS = 2000,
    USUAL_POLISH = 120
};
enum { VALLEYS = 5, MOST_CANDIDATES = 512, APPROACHES = 6 };
static const double sampling_work = 1e9; // cells times evaluations: about a second
static const double rough_tolerance = 1e-3, fine_tolerance = 1e-7;

typedef struct sampling {
    sinew_optimization *search;
    size_t count;
    double *costs;
    double best, worst; // of the finite costs
    const char *failure;
} sampling;

typedef struct subsearch {
    sinew_work_item item;
    sinew_optimization *search;
    sinew_minimizer minimizer;
    sinew_runner *runner;
    double ceiling; // the cost of a run that fails
    uint64_t runs;
    bool converged;
    sinew_slope_descent *slopes;
    double *spare_point;
    const sinew_fitted *pole; // along which the best point is one, or NULL
} subsearch;

// ---- The cube ----

static void sampling_point(const sinew_optimization *search, uint64_t index, double *point) {
    sinew_spread_point(index, search->experiment.inputs.count, point);
}

static void to_inputs(const sinew_optimization *search, const double *point, double *row) {
    for (size_t k = 0; k < search->experiment.inputs.count; k++)
        row[k] = sinew_value_in_range(&search->fitted[k], point[k]);
}

void sinew_spread_inputs(const sinew_optimization *search, uint64_t index, double *row) {
    sampling_point(search, index, row);
    to_inputs(search, row, row);
}

// Infinite if the case gave no finite objective.
static double count_run(sinew_optimization *search, const double *row) {
    const double objective = row[search->experiment.inputs.count];
    search->runs++;
    search->failed_runs += !isfinite(objective);
    return !isfinite(objective) ? INFINITY : search->request->maximize ? -objective : objective;
}

static void report(void *context) {
    const sinew_optimization *search = context;
    if (search->request->on_progress)
        search->request->on_progress(search->request->context,
                                     fmin(0.99, (double)search->runs / search->expected_runs));
}

_Noreturn static void fail_for_stop(const sinew_optimization *search) {
    sinew_raise(search->experiment.arena->fault, SINEW_FAILED, NULL, "the search was stopped before it converged");
}

// ---- Subsearches, each on one thread ----

static double cost_at(void *context, const double *at) {
    subsearch *own = context;
    sinew_case_chunk *chunk = own->item.chunk;
    chunk->count = 1;
    to_inputs(own->search, at, chunk->rows);
    sinew_run_chunk(own->runner, chunk);
    if (*own->runner->cancelled) return NAN;
    own->runs++;
    const double cost = count_run(own->search, chunk->rows);
    return isinf(cost) ? own->ceiling : cost;
}

static subsearch new_subsearch(sinew_optimization *search, void (*perform)(sinew_work_item *, sinew_runner *),
                               double ceiling) {
    sinew_arena *arena = search->experiment.arena;
    const size_t count = search->experiment.inputs.count;
    return (subsearch){
        .item = {.perform = perform, .chunk = sinew_take(arena, 1, sinew_chunk_size(&search->experiment, 1))},
        .search = search,
        .ceiling = ceiling,
        .minimizer = {.count = count, .point = SINEW_NEW(arena, double, count), .cost = INFINITY, .cost_at = cost_at}};
}

static subsearch *begin_subsearch(sinew_work_item *item, sinew_runner *runner) {
    subsearch *own = (subsearch *)item;
    own->minimizer.fault = own->search->experiment.arena->fault;
    own->runner = runner;
    own->minimizer.context = own;
    return own;
}

static void run_subsearches(sinew_optimization *search, subsearch *subsearches, size_t count) {
    for (size_t k = 0; k < count; k++) sinew_give_work_item(search->workers, &subsearches[k].item);
    if (!sinew_await_work_items(search->workers, count, report, search)) fail_for_stop(search);
}

static void descend(sinew_work_item *item, sinew_runner *runner) {
    subsearch *own = begin_subsearch(item, runner);
    own->converged = sinew_minimize(own->search->nlopt, &own->minimizer);
}

// A plain run has the last word, so that the objective is what a user's own run gives.
static bool follow_slopes(subsearch *own) {
    sinew_minimizer *minimizer = &own->minimizer;
    const size_t size = minimizer->count * sizeof(double);
    double *point = memcpy(own->spare_point, minimizer->point, size);
    const bool level =
        sinew_descend_slopes(own->slopes, own->runner->cancelled, minimizer->most_runs, point, &own->runs);
    const double cost = memcmp(point, minimizer->point, size) != 0 ? cost_at(own, point) : NAN;
    if (!(cost <= minimizer->cost)) return false;
    minimizer->cost = cost;
    memcpy(minimizer->point, point, size);
    return level;
}

// A simplex can collapse short of the minimum, as against a bound, so only a fresh one that finds little more is
// believed.
static void polish(sinew_work_item *item, sinew_runner *runner) {
    subsearch *own = begin_subsearch(item, runner);
    sinew_minimizer *minimizer = &own->minimizer;
    const uint64_t most = minimizer->most_runs;
    own->converged = follow_slopes(own);
    for (bool moving = !own->converged, first = true; moving; first = false) {
        const double before = minimizer->cost;
        minimizer->most_runs = most - own->runs;
        own->converged = own->runs < most && sinew_minimize(own->search->nlopt, minimizer);
        moving = own->converged && (first || before - minimizer->cost > 1e-4 * fabs(minimizer->cost));
        minimizer->step = 10 * rough_tolerance;
    }
}

// Finds which values make no difference at the optimum.
static void try_ends(sinew_work_item *item, sinew_runner *runner) {
    subsearch *own = begin_subsearch(item, runner);
    double *point = own->minimizer.point;
    for (size_t k = 0; k < own->minimizer.count; k++) {
        const double best = point[k];
        bool idle = true;
        for (int end = 0; idle && end < 2; end++) {
            point[k] = end;
            idle = cost_at(own, point) == own->minimizer.cost;
        }
        own->search->fitted[k].idle = idle;
        point[k] = best;
    }
}

// Near a true optimum, even a cusp, each approach by some ratio gains less than the one before. Near a pole none does.
static bool falls_without_bound(subsearch *own, size_t axis, double side) {
    double *place = &own->minimizer.point[axis];
    const double best = *place;
    double before = own->minimizer.cost, gain = INFINITY;
    int count = 0;
    for (; count < APPROACHES; count++) {
        *place = best + side * 10 * fine_tolerance * pow(4, count);
        const double cost = *place >= 0 && *place <= 1 ? cost_at(own, own->minimizer.point) : NAN;
        if (!(cost > before && cost < own->ceiling && cost - before < 1.1 * gain)) break;
        if (count > 0) gain = cost - before;
        before = cost;
    }
    *place = best;
    return count == APPROACHES;
}

static void look_for_pole(sinew_work_item *item, sinew_runner *runner) {
    subsearch *own = begin_subsearch(item, runner);
    for (size_t k = 0; k < own->minimizer.count && !own->pole; k++)
        if (falls_without_bound(own, k, 1) || falls_without_bound(own, k, -1)) own->pole = &own->search->fitted[k];
}

// ---- The sampling ----

// Notes the work of the first run that succeeds, in place of a cost. Unlike its time, that is the same on any machine.
static void measure_work(sinew_work_item *item, sinew_runner *runner) {
    subsearch *own = begin_subsearch(item, runner);
    for (uint64_t k = 0; k < SINEW_LANES && isinf(own->minimizer.cost); k++) {
        sampling_point(own->search, k, own->minimizer.point);
        if (!isfinite(cost_at(own, own->minimizer.point))) continue;
        const sinew_sim *sim = runner->alone.sim;
        own->minimizer.cost = (double)sim->plan.evaluations * (double)(sim->model.graph->cell_count + 100);
    }
}

static size_t sampling_size(sinew_optimization *search) {
    if (search->request->samples) return search->request->samples;
    const double count = (double)search->experiment.inputs.count;
    subsearch *first = SINEW_NEW(search->experiment.arena, subsearch, 1);
    *first = new_subsearch(search, measure_work, INFINITY);
    run_subsearches(search, first, 1);
    return (size_t)fmax(FEWEST_SAMPLED * count, fmin(MOST_SAMPLED * count, sampling_work / first->minimizer.cost));
}

static void fill(void *context, uint64_t index, double *row) {
    sinew_spread_inputs(((sampling *)context)->search, index, row);
}

static void deliver(void *context, const sinew_case_chunk *chunk) {
    sampling *map = context;
    const sinew_experiment *experiment = &map->search->experiment;
    if (!map->failure && *chunk->error) map->failure = sinew_print(experiment->arena, "%s", chunk->error);
    for (size_t k = 0; k < chunk->count; k++) {
        const double cost = map->costs[chunk->first + k] =
            count_run(map->search, chunk->rows + k * sinew_row_length(experiment));
        map->best = fmin(map->best, cost);
        if (isfinite(cost)) map->worst = fmax(map->worst, cost);
    }
}

static void report_sampling(void *context) {
    report(((sampling *)context)->search);
}

static sampling take_sampling(sinew_optimization *search) {
    const sinew_experiment *experiment = &search->experiment;
    sampling map = {.search = search, .count = sampling_size(search), .best = INFINITY, .worst = -INFINITY};
    map.costs = SINEW_NEW(experiment->arena, double, map.count);
    search->expected_runs =
        (double)(map.count + experiment->inputs.count * (GLOBAL_RUNS + VALLEYS * ROUGH_RUNS + USUAL_POLISH));
    const sinew_dispatch dispatch = {experiment, search->workers, &search->cluster, 0, map.count, &map,
                                     fill,       deliver,         report_sampling};
    if (!sinew_dispatch_cases(&dispatch)) fail_for_stop(search);
    if (isfinite(map.best)) return map;
    const char *finding =
        sinew_print(experiment->arena, "none of %zu runs over the ranges gave a finite objective", map.count);
    if (map.failure) sinew_quote_error(experiment, finding, map.failure);
    sinew_raise(experiment->arena->fault, SINEW_FAILED, NULL, "%s", finding);
}

// ---- Valleys ----

static sinew_keyed *rank_sampling(const sampling *map) {
    sinew_arena *arena = map->search->experiment.arena;
    sinew_keyed *ranked = SINEW_NEW(arena, sinew_keyed, map->count);
    for (uint32_t k = 0; k < map->count; k++) ranked[k] = (sinew_keyed){sinew_key_of_number(map->costs[k]), k};
    sinew_sort(arena, ranked, map->count);
    return ranked;
}

static bool is_near(const double *a, const double *b, size_t count, double reach) {
    double square = 0;
    for (size_t k = 0; k < count; k++) square += (a[k] - b[k]) * (a[k] - b[k]);
    return square < reach * reach;
}

// Starts a subsearch at each of the best points that have no better one near them. Returns how many.
static size_t find_valleys(const sampling *map, subsearch *subsearches, double ceiling) {
    sinew_optimization *search = map->search;
    const size_t count = search->experiment.inputs.count,
                 candidates = map->count < MOST_CANDIDATES ? map->count : MOST_CANDIDATES;
    const double spacing = fmin(0.25, pow((double)map->count, -1 / (double)count));
    const sinew_keyed *ranked = rank_sampling(map);
    double *points = SINEW_NEW(search->experiment.arena, double, candidates *count);
    size_t found = 0;
    for (size_t k = 0; k < candidates && found < VALLEYS && isfinite(map->costs[ranked[k].value]); k++) {
        double *point = points + k * count;
        sampling_point(search, ranked[k].value, point);
        size_t better = 0;
        while (better < k && !is_near(point, points + better * count, count, 2 * spacing)) better++;
        if (better < k) continue;
        subsearches[found] = new_subsearch(search, descend, ceiling);
        sinew_minimizer *minimizer = &subsearches[found++].minimizer;
        minimizer->point = point;
        minimizer->cost = map->costs[ranked[k].value];
        minimizer->step = spacing / 2;
        minimizer->tolerance = spacing * rough_tolerance;
        minimizer->most_runs = ROUGH_RUNS * count;
    }
    return found;
}

// ---- The whole ----

static subsearch *explore(const sampling *map) {
    sinew_optimization *search = map->search;
    subsearch *subsearches = SINEW_NEW(search->experiment.arena, subsearch, VALLEYS + 1), *best = subsearches;
    size_t count = find_valleys(map, subsearches, DBL_MAX);
    // DIRECT weighs the sizes of costs, so a failure must not dwarf them.
    subsearches[count] = new_subsearch(
        search, descend, fmin(DBL_MAX, map->worst + fmax(map->worst - map->best, fmax(fabs(map->worst), 1))));
    subsearches[count].minimizer.global = true;
    subsearches[count++].minimizer.most_runs = GLOBAL_RUNS * search->experiment.inputs.count;
    run_subsearches(search, subsearches, count);
    for (size_t k = 1; k < count; k++)
        if (subsearches[k].minimizer.cost < best->minimizer.cost) best = &subsearches[k];
    best->minimizer.step = subsearches->minimizer.step / 4;
    return best;
}

static void refuse_pole(sinew_optimization *search, subsearch *best) {
    best->item.perform = look_for_pole;
    run_subsearches(search, best, 1);
    if (best->pole)
        sinew_raise(search->experiment.arena->fault, SINEW_FAILED, NULL,
                    "there is no optimum: the objective %s without bound as %s nears %.6g, or peaks too sharply to "
                    "resolve. Choose a range that leaves that value out, or a narrow one around it",
                    search->request->maximize ? "rises" : "falls", best->pole->name, best->pole->value);
}

double sinew_find_optimum(sinew_optimization *search) {
    sinew_fault *fault = search->experiment.arena->fault;
    const size_t count = search->experiment.inputs.count;
    const double sign = search->request->maximize ? -1 : 1;
    search->expected_runs = INFINITY;
    const sampling map = take_sampling(search);
    subsearch *best = explore(&map);
    if (best->minimizer.cost == map.worst && map.count > 1)
        sinew_raise(fault, SINEW_FAILED, NULL,
                    "the objective is %g in every run that gives one, so there is no optimum", sign * map.worst);

    const uint64_t most = search->request->most_runs ? search->request->most_runs : POLISH_RUNS * count;
    best->item.perform = polish;
    best->slopes = sinew_plan_slope_descent(search);
    best->spare_point = SINEW_NEW(search->experiment.arena, double, count);
    best->ceiling = DBL_MAX;
    best->runs = 0;
    best->minimizer.global = false;
    best->minimizer.tolerance = fine_tolerance;
    best->minimizer.most_runs = most;
    run_subsearches(search, best, 1);
    for (size_t k = 0; k < count; k++)
        search->fitted[k].value = sinew_value_in_range(&search->fitted[k], best->minimizer.point[k]);
    refuse_pole(search, best);
    if (!best->converged)
        sinew_raise(fault, SINEW_FAILED, NULL,
                    "the search did not converge in %" PRIu64 " runs; narrow the ranges, or raise --max-runs", most);
    best->item.perform = try_ends;
    run_subsearches(search, best, 1);
    return sign * best->minimizer.cost;
}
