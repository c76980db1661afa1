#include "api/audit.h"

#include "api/rates.h"
#include "solve/stability.h"

enum { LONGEST_GAP = 127, LONG_RUN = 1 << 18, LONGEST_GAP_IN_LONG_RUN = 1021 };
enum { MANY_STATES = 20000, FIRST_GAP_OF_MANY = 61 }; // an audit of these takes as long as a few steps

struct sinew_audit {
    sinew_solver *solver;
    sinew_rates *rates;         // or NULL
    sinew_stability *stability; // or NULL
    uint32_t gap;
};

sinew_audit *sinew_make_audit(sinew_solver *solver) {
    sinew_arena *build = &solver->plan->model->build;
    sinew_audit *audit = SINEW_NEW(build, sinew_audit, 1);
    *audit = (sinew_audit){.solver = solver, .rates = sinew_find_claimed_rates(solver)};
    if (!solver->integrator->controlled) audit->stability = sinew_make_stability(solver, build);
    if (solver->count > MANY_STATES && !audit->rates) audit->gap = FIRST_GAP_OF_MANY;
    return audit;
}

uint32_t sinew_steps_to_first_audit(const sinew_audit *audit) {
    return audit->gap > 0 ? audit->gap : 1;
}

// Often at first, and then ever more seldom. The longest gaps are prime, lest they keep step with a period.
uint32_t sinew_audit_step(sinew_audit *audit, double time) {
    if (audit->rates) sinew_check_rates(audit->rates, time);
    const bool last = time >= audit->solver->plan->model->run.end;
    const uint32_t most = audit->stability ? sinew_check_stability(audit->stability, time, last) : UINT32_MAX;
    audit->gap += 1 + audit->gap / 2;
    const bool is_long = audit->solver->statistics->steps > LONG_RUN && !audit->rates;
    const uint32_t longest = is_long ? LONGEST_GAP_IN_LONG_RUN : LONGEST_GAP;
    if (audit->gap > longest) audit->gap = longest;
    if (audit->gap > most) audit->gap = most;
    return audit->gap;
}
