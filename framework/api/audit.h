// Now and then, a run is checked for faults that give finite nonsense: false rates, and unstable fixed steps. That
// decides only whether it fails, so it changes no result and need not outlive a build.
#ifndef SINEW_API_AUDIT_H
#define SINEW_API_AUDIT_H

#include "step/problem.h"

typedef struct sinew_audit sinew_audit;

sinew_audit *sinew_make_audit(sinew_solver *solver);
uint32_t sinew_steps_to_first_audit(const sinew_audit *audit);
// With the states at `time`, in the latest stride. Returns how many steps may pass until the next.
uint32_t sinew_audit_step(sinew_audit *audit, double time);
// Likewise before the first step from an instant, at which anything may have jumped.
uint32_t sinew_audit_instant(sinew_audit *audit, double time, uint32_t steps_to_audit);

#endif
