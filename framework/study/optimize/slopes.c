#include "study/optimize/slopes.h"

#include "study/gradient/sensitivity.h"
#include "study/range.h"

#include <math.h>
#include <string.h>

static const double FIRST_STEP = 1e-3, TOLERANCE = 1e-9, SAME = 1e-14; // in the cube
static const double VANISHED = 1e-2;                                   // against the first gradient

struct sinew_slope_descent {
    sinew_optimization *search;
    sinew_experiment experiment; // the search's, with its inputs tuned
    sinew_replica replica;
    sinew_sensitivity_request run;
    sinew_minimizer minimizer;
    double *inputs, objective;
    double first_objective, first_norm, best_norm;
    double *latest, latest_cost; // the point of the latest run
    uint64_t runs, trials;
};

// Without the parts that press on a bound.
static double free_norm(const double *gradient, const double *at, size_t count) {
    double norm = 0;
    for (size_t k = 0; k < count; k++)
        if (gradient[k] > 0 ? at[k] > TOLERANCE : at[k] < 1 - TOLERANCE) norm = hypot(norm, gradient[k]);
    return norm;
}

// The method asks again for the gradient at a point that it accepts, and ends by trying the last one many times.
static bool repeats_latest(const sinew_slope_descent *own, const double *at) {
    for (size_t k = 0; k < own->run.lanes; k++)
        if (!(fabs(at[k] - own->latest[k]) < SAME)) return false;
    return own->runs > 0;
}

// The cost is shifted and scaled, so that the method's first step, which is the gradient, is a short one.
static double cost_at(void *context, const double *at) {
    sinew_slope_descent *own = context;
    const sinew_fitted *ranges = own->search->fitted;
    const size_t count = own->run.lanes;
    double *gradient = own->run.slopes;
    own->trials++;
    if (repeats_latest(own, at)) return own->latest_cost;
    memcpy(own->latest, at, count * sizeof *at);
    own->latest_cost = NAN;
    for (size_t k = 0; k < count; k++) own->inputs[k] = sinew_value_in_range(&ranges[k], at[k]);
    if (sinew_find_sensitivities(&own->run) != SINEW_OK || !isfinite(own->objective)) return NAN;
    own->search->runs++;
    const double sign = own->search->request->maximize ? -1 : 1;
    for (size_t k = 0; k < count; k++) gradient[k] *= sign * sinew_slope_in_range(&ranges[k], at[k]);
    const double norm = free_norm(gradient, at, count);
    if (own->runs++ == 0) own->first_objective = own->objective, own->first_norm = norm;
    const double scale = FIRST_STEP / own->first_norm, cost = sign * scale * (own->objective - own->first_objective);
    for (size_t k = 0; k < count; k++) gradient[k] *= scale;
    if (cost < own->minimizer.cost) own->best_norm = norm;
    return own->latest_cost = isfinite(cost) ? cost : NAN;
}

static void gradient_at(void *context, double *gradient) {
    const sinew_slope_descent *own = context;
    for (size_t k = 0; k < own->run.lanes; k++) gradient[k] = isfinite(own->run.slopes[k]) ? own->run.slopes[k] : 0;
}

sinew_slope_descent *sinew_plan_slope_descent(sinew_optimization *search) {
    sinew_arena *arena = search->experiment.arena;
    const size_t count = search->experiment.inputs.count;
    sinew_slope_descent *own = SINEW_NEW(arena, sinew_slope_descent, 1);
    *own = (sinew_slope_descent){search, search->experiment, .inputs = SINEW_NEW(arena, double, count),
                                 .best_norm = INFINITY, .latest = SINEW_NEW(arena, double, count)};
    own->experiment.inputs.items = sinew_duplicate(arena, search->experiment.inputs.items, count, sizeof(sinew_input));
    for (size_t k = 0; k < count; k++) own->experiment.inputs.items[k].tuned = true;
    own->run = (sinew_sensitivity_request){.replica = &own->replica,
                                           .inputs = own->inputs,
                                           .lanes = count,
                                           .keeps_method = true,
                                           .values = &own->objective,
                                           .slopes = SINEW_NEW(arena, double, count)};
    own->minimizer = (sinew_minimizer){.step = FIRST_STEP,
                                       .tolerance = TOLERANCE,
                                       .count = count,
                                       .cost = INFINITY,
                                       .cost_at = cost_at,
                                       .gradient_at = gradient_at,
                                       .context = own,
                                       .fault = arena->fault};
    return own;
}

bool sinew_descend_slopes(sinew_slope_descent *own, const atomic_bool *cancelled, uint64_t most_runs, double *point,
                          uint64_t *runs) {
    const uint64_t ample = 30 + 5 * own->run.lanes;
    own->run.cancelled = cancelled;
    own->minimizer.point = point;
    own->minimizer.most_runs = most_runs < ample ? most_runs : ample;
    if (sinew_make_replica(&own->replica, &own->experiment, own->run.lanes, 0, NULL) == SINEW_OK)
        sinew_minimize(own->search->nlopt, &own->minimizer);
    sinew_close_replica(&own->replica);
    *runs += own->runs;
    return own->trials < own->minimizer.most_runs && own->best_norm < VANISHED * own->first_norm;
}
