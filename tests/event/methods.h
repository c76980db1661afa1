// The same model under several integrators.
#ifndef SINEW_TESTS_EVENT_METHODS_H
#define SINEW_TESTS_EVENT_METHODS_H

#include "../support.h"

#include <math.h>

// Entries for `run`. All are accurate to about 1e-7 on the smooth models of these tests.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define EACH_METHOD(method)                                                                                            \
    for (const char *const *method =                                                                                   \
             (const char *const[]){"dt: 0.01", "integrator: dopri5", "integrator: dop853", "integrator: auto",         \
                                   "integrator: abm4, dt: 0.002", "integrator: bdf, rtol: 1e-11, atol: 1e-12", NULL};  \
         *method; method++)
// NOLINTEND(bugprone-macro-parentheses)

#define CLOSE(sim, expression, expected, tolerance, method)                                                            \
    cr_assert(fabs(get(sim, expression) - (expected)) <= (tolerance), "%s: %s is %.17g, not %.17g", method,            \
              expression, get(sim, expression), (double)(expected))

static inline sinew_sim *load_with(const char *method, double end, const char *model) {
    return load(format("run: {%s, end: %.17g}\n%s", method, end, model));
}

static inline sinew_sim *run_with(const char *method, double end, const char *model) {
    sinew_sim *sim = load_with(method, end, model);
    cr_assert(sinew_run(sim) == SINEW_OK, "%s: %s", method, sinew_error(sim));
    return sim;
}

static inline const char *failure_with(const char *method, double end, const char *model) {
    sinew_sim *sim = load_with(method, end, model);
    cr_assert(sinew_run(sim) == SINEW_FAILED, "%s: %s", method, sinew_error(sim));
    return sinew_error(sim);
}

#endif
