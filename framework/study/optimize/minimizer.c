#include "study/optimize/minimizer.h"

#include "base/library.h"

#include <limits.h>
#include <math.h>
#include <nlopt.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(X) \
    X(nlopt_create) X(nlopt_destroy) X(nlopt_set_min_objective) X(nlopt_set_lower_bounds1) \
    X(nlopt_set_upper_bounds1) X(nlopt_set_xtol_abs1) X(nlopt_set_initial_step1) X(nlopt_set_maxeval) \
    X(nlopt_force_stop) X(nlopt_optimize)
// clang-format on
#define POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define SYMBOL(name) {#name, offsetof(sinew_nlopt, name)},

struct sinew_nlopt {
    FUNCTIONS(POINTER)
};

const sinew_nlopt *sinew_load_nlopt(sinew_arena *arena) {
    static const sinew_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    sinew_nlopt *nlopt = SINEW_NEW(arena, sinew_nlopt, 1);
    sinew_load_library(arena->fault, "optimize needs NLopt", SINEW_NLOPT_LIBRARY, symbols, nlopt);
    return nlopt;
}

typedef struct attempt {
    const sinew_nlopt *nlopt;
    nlopt_opt optimiser;
    sinew_minimizer *minimizer;
} attempt;

static double evaluate(unsigned count, const double *at, double *gradient, void *context) {
    const attempt *search = context;
    sinew_minimizer *minimizer = search->minimizer;
    const double cost = minimizer->cost_at(minimizer->context, at);
    if (isnan(cost)) search->nlopt->nlopt_force_stop(search->optimiser);
    if (gradient && minimizer->gradient_at) minimizer->gradient_at(minimizer->context, gradient);
    if (cost < minimizer->cost) {
        minimizer->cost = cost;
        memcpy(minimizer->point, at, count * sizeof *at);
    }
    return isnan(cost) ? 0 : cost;
}

static nlopt_result optimise(attempt *search, double *at) {
    const sinew_nlopt *nlopt = search->nlopt;
    const sinew_minimizer *minimizer = search->minimizer;
    nlopt_opt optimiser = search->optimiser;
    double cost = 0;
    nlopt->nlopt_set_min_objective(optimiser, evaluate, search);
    nlopt->nlopt_set_lower_bounds1(optimiser, 0);
    nlopt->nlopt_set_upper_bounds1(optimiser, 1);
    nlopt->nlopt_set_maxeval(optimiser, minimizer->most_runs < INT_MAX ? (int)minimizer->most_runs : INT_MAX);
    if (!minimizer->global && (nlopt->nlopt_set_xtol_abs1(optimiser, minimizer->tolerance) < 0 ||
                               nlopt->nlopt_set_initial_step1(optimiser, minimizer->step) < 0))
        return NLOPT_FAILURE;
    return nlopt->nlopt_optimize(optimiser, memcpy(at, minimizer->point, minimizer->count * sizeof *at), &cost);
}

bool sinew_minimize(const sinew_nlopt *nlopt, sinew_minimizer *minimizer) {
    const nlopt_algorithm method = minimizer->global        ? NLOPT_GN_DIRECT_L
                                   : minimizer->gradient_at ? NLOPT_LD_SLSQP
                                                            : NLOPT_LN_NELDERMEAD;
    attempt search = {nlopt, nlopt->nlopt_create(method, (unsigned)minimizer->count), minimizer};
    double *at = calloc(minimizer->count, sizeof *at);
    const nlopt_result result = at && search.optimiser ? optimise(&search, at) : NLOPT_OUT_OF_MEMORY;
    if (result == NLOPT_OUT_OF_MEMORY) minimizer->fault->exhausted = true;
    free(at);
    nlopt->nlopt_destroy(search.optimiser);
    return result == NLOPT_XTOL_REACHED || result == NLOPT_FTOL_REACHED || result == NLOPT_SUCCESS;
}
