// Keeping states where they belong: quaternions at unit length, and the rest where CONSTRAIN hooks put them.
#ifndef SINEW_PLAN_CONSTRAIN_H
#define SINEW_PLAN_CONSTRAIN_H

#include "plan/plan.h"

enum { SINEW_WIDEST_SHAPE = 4 };

typedef enum sinew_occasion {
    SINEW_AT_START,     // states that are far from their constraint are refused; the rest move onto it
    SINEW_AFTER_CHANGE, // all move onto it
    SINEW_AFTER_KINK,   // likewise, but they were on it at the instant itself, so a position that is far fails the run
    SINEW_AFTER_STEP,   // those that are far from it fail the run; none moves, so the solver need not restart
    SINEW_IN_STUDY,     // as after a change, but to rounding and not to the tolerance
} sinew_occasion;

typedef enum sinew_correction {
    SINEW_STAYED,
    SINEW_DRIFTED, // the states moved within the tolerance, so the solver need not restart
    SINEW_JUMPED,
} sinew_correction;

// Moves the states onto the invariants that unknowns hold, and fails if an unknown cannot be found.
typedef struct sinew_projector sinew_projector;
struct sinew_projector {
    sinew_correction (*project)(sinew_projector *projector, sinew_occasion occasion);
    // Before a jump, so that what the jump opens can be told from what rounding has.
    void (*note_gaps)(sinew_projector *projector, double time, double held_time);
    double step;   // the length of the latest
    size_t jitter; // as in sinew_problem
};

// Whether a move is too large to overlook in a state of this size. A direction typed to three figures is near enough.
static inline bool sinew_is_far(double move, double size) {
    return move > 0.01 * size + 1e-9;
}

// Finds what there is to constrain, once it is known which inputs are dormant.
void sinew_find_constraints(sinew_plan *plan);
// Normalises the quaternions, runs the hooks and projects. Returns whether the solver must restart.
bool sinew_constrain(sinew_plan *plan, sinew_occasion occasion);
// The solver need not restart for this, since the length of a quaternion moves nothing else. Twice is as once.
void sinew_normalise_quaternions(sinew_plan *plan);
// Whether a hook constrains the state at `cell`. If so, gives the cells of all its components, and how many they are.
uint32_t sinew_constrained_cells(const sinew_plan *plan, uint32_t cell, uint32_t cells[SINEW_WIDEST_SHAPE]);
// Replaces a push on all those components by the part of it that the constraint lets through.
void sinew_constrain_push(sinew_plan *plan, uint32_t cell, double *push);

#endif
