// Audits: looks at the run now and then, for two faults that would give finite nonsense. One is a fixed step that is
// unstable. The other is an input that should be the rate of another, and is not.
//
// They decide only whether the run fails, so they change no result and need not outlive a build.
#ifndef SINEW_SOLVE_AUDIT_H
#define SINEW_SOLVE_AUDIT_H

#include "solve/solver.h"

typedef struct sinew_audit sinew_audit;

// From the model's build.
sinew_audit *sinew_make_audit(sinew_solver *solver);
// With the states at `time`, in the latest stride. Returns how many steps may pass until the next.
uint32_t sinew_audit_step(sinew_audit *audit, double time);

#endif
