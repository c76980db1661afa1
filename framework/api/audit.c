#include "api/audit.h"

#include "api/rates.h"
#include "solve/stability.h"

enum { LONGEST_GAP = 127 }; // between checks of the rates; prime, lest it keep step with a period
// There may be an instant in every step. So after the first few, one is checked for so many steps.
enum { FREE_INSTANTS = 8, INSTANT_GAP = 256 };

struct sinew_audit {
    sinew_solver *solver;
    sinew_rates *rates; // or NULL
    sinew_stability stability;
    uint32_t gap;
    uint64_t steps, rates_due, stability_due; // the first counts up to the next audit
    uint64_t instants;                        // that were checked
};

static uint32_t schedule(sinew_audit *audit) {
    const uint64_t due = audit->rates_due < audit->stability_due ? audit->rates_due : audit->stability_due;
    const uint32_t steps = due - audit->steps < UINT32_MAX ? (uint32_t)(due - audit->steps) : UINT32_MAX;
    audit->steps += steps;
    return steps;
}

sinew_audit *sinew_make_audit(sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    sinew_audit *audit = SINEW_NEW(&model->build, sinew_audit, 1);
    *audit = (sinew_audit){.solver = solver, .rates = sinew_find_claimed_rates(solver), .stability_due = UINT64_MAX};
    audit->rates_due = audit->rates ? 1 : UINT64_MAX;
    if (!solver->integrator->controlled) {
        audit->stability = sinew_make_stability(solver, &model->build, &model->scratch);
        audit->stability_due = 1;
    }
    schedule(audit);
    return audit;
}

uint32_t sinew_steps_to_first_audit(const sinew_audit *audit) {
    return (uint32_t)audit->steps;
}

static void check_stability(sinew_audit *audit, double time, sinew_check_timing timing) {
    const uint64_t evaluations = audit->solver->plan->evaluations; // the count is the method's own
    audit->stability_due = audit->steps + sinew_check_stability(&audit->stability, time, timing);
    audit->solver->plan->evaluations = evaluations;
}

uint32_t sinew_audit_instant(sinew_audit *audit, double time, uint32_t steps_to_audit) {
    const uint64_t steps = audit->steps - steps_to_audit;
    if (!audit->stability.solver || audit->instants >= FREE_INSTANTS + steps / INSTANT_GAP) return steps_to_audit;
    audit->instants++;
    audit->steps = steps;
    check_stability(audit, time, SINEW_CHECK_AT_INSTANT);
    return schedule(audit);
}

// Often at first, and then ever more seldom.
uint32_t sinew_audit_step(sinew_audit *audit, double time) {
    const bool last = time >= audit->solver->plan->model->run.end;
    if (audit->rates && (last || audit->steps == audit->rates_due)) {
        sinew_check_rates(audit->rates, time);
        audit->gap += 1 + audit->gap / 2;
        if (audit->gap > LONGEST_GAP) audit->gap = LONGEST_GAP;
        audit->rates_due = audit->steps + audit->gap;
    }
    if (audit->stability.solver && (last || audit->steps == audit->stability_due))
        check_stability(audit, time, last ? SINEW_CHECK_AT_END : SINEW_CHECK_ON_THE_WAY);
    return schedule(audit);
}
