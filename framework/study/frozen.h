// A model with its time held still, as steady and linearize see it.
#ifndef SINEW_STUDY_FROZEN_H
#define SINEW_STUDY_FROZEN_H

#include "api/sim.h"
#include <sinew/linear.h>

typedef enum sinew_state_kind {
    SINEW_PADDING,
    SINEW_TALLY, // it sums up the run so far, and a study leaves it alone
    SINEW_FIXED, // a position or velocity of a body that forces do not move
    SINEW_POSITION,
    SINEW_VELOCITY, // or a rate of turn, which may have no partner
    SINEW_FIRST_ORDER,
} sinew_state_kind;

typedef struct sinew_frozen {
    sinew_sim *sim;
    sinew_model *model;
    sinew_solver solver; // with no method
    size_t count;
    uint8_t *kinds;     // by state
    uint32_t *partners; // by state: the velocity of a position, and the other way round; else the state itself

    const char *study;
    double done, share; // of the whole study: before the present stage, and in it
    double fraction;    // that is done, which never falls
} sinew_frozen;

// Has each pure delay pass its input straight through, or delay it again, from the next build on.
void sinew_bypass_delays(sinew_sim *sim, bool bypassed);

// Runs the events of the present instant. Refuses sampled blocks and delays that are not bypassed, whose memory is
// not among the states. The result is in scratch memory.
sinew_frozen sinew_freeze(sinew_sim *sim, const char *study);
// Begins the stage that takes this share of the work that is left.
void sinew_begin_stage(sinew_frozen *frozen, double share);
// Reports that this fraction of the stage is done, and raises a failure if the study has been asked to stop.
void sinew_note_progress(sinew_frozen *frozen, double fraction);

typedef SINEW_LIST_OF(uint32_t) sinew_state_list;

// All of them, in the order of the model's modules, element by element. The list is in scratch memory.
sinew_state_list sinew_list_states(sinew_model *model);
const sinew_variable *sinew_variable_of_state(const sinew_model *model, size_t state);
// The derivatives at `states`, with none for tallies.
void sinew_frozen_slopes(sinew_frozen *frozen, const double *states, double *slopes);

// Whether a rate jumps with the states at a switch that a run would find, and so may slide there.
bool sinew_may_slide(const sinew_frozen *frozen);
// Decides anew which switches slide, at the present states. Returns whether any does.
bool sinew_choose_sliding(sinew_frozen *frozen);
// While they are kept, those that slid in the latest evaluation go on doing so, wherever a difference takes the states.
void sinew_keep_sliding(sinew_frozen *frozen, bool kept);

static inline bool sinew_is_moving(const sinew_frozen *frozen, size_t state) {
    return frozen->kinds[state] >= SINEW_POSITION;
}

// Or an attitude.
bool sinew_is_position(const sinew_frozen *frozen, size_t state);

// Whether sinew_constrain() may move any state.
bool sinew_is_constrained(const sinew_frozen *frozen);
// Puts the present states back at unit quaternions, and on the constraints of unknowns.
void sinew_restore_invariants(sinew_frozen *frozen);
// Replaces a small change of the present states by what the constraints let through. All that the studies know of
// constraints comes from here.
void sinew_project_change(sinew_frozen *frozen, double *change);

typedef enum sinew_goal {
    SINEW_STABLE,
    SINEW_NEAREST, // or where Newton's method finds none, the one that damping leads to
    SINEW_ROOT,    // by Newton's method alone
} sinew_goal;

static inline sinew_goal sinew_goal_of(const sinew_steady_request *request) {
    return request->nearest || (request->trim && *request->trim) ? SINEW_NEAREST : SINEW_STABLE;
}

// Moves the states to an equilibrium, or raises a failure and leaves them as they were.
void sinew_move_to_equilibrium(sinew_frozen *frozen, sinew_goal goal);
// The search alone, which a failure leaves anywhere.
void sinew_search_equilibrium(sinew_frozen *frozen, sinew_goal goal);

_Noreturn void sinew_refuse_without_sundials(sinew_fault *fault, const char *what);

#endif
