// The search for an equilibrium. Each connected part has its own scales, steps and verdicts, so nothing beside it
// changes where it ends. The parts take their steps side by side only because an evaluation covers them all.
//
//     follow.c        the part's own motion chooses the basin, and the place along any neutral mode
//     leapfrog.c      cheap explicit steps go on with that motion where it is stiff, and damp bodies that still move
//     continuation.c  implicit Euler steps grow without bound, and go down any mode that grows
//     newton.c        a part that runs away may have a steady speed; nearest.c uses it for any equilibrium
//     stability.c     no oscillation may grow; passive.c spares it the parts that have no source of energy
//     equilibrium.c   does these in turn, and again where a short cut may have changed the end
//
// What a part gets is decided by its motion and counted in steps, so that it is the same at any size.
// Steps are given in units of 1/rate, and sizes are relative to the scales.
#ifndef SINEW_STUDY_STEADY_SEARCH_H
#define SINEW_STUDY_STEADY_SEARCH_H

#include "solve/stiff/krylov.h"
#include "study/frozen.h"
#include "study/pivoted.h"

#include <math.h>

enum {
    SINEW_WIDEST_STEADY_ROW = 600,
    SINEW_PROJECTIONS = 4, // long steps, after which only the neutral modes of a vector are left
};

static const double SINEW_LONG_STEP = 1e6;
#define SINEW_LEAP 1.5                      // the step of leapfrog, which is stable up to 2
static const double SINEW_BALANCED = 2e-14; // of a slope, over the size of its terms

static const double SINEW_FADED = 0.03;         // of the whole motion: what is left when the basin counts as chosen
static const double SINEW_STEPS_TO_FADE = 4000; // by 1/e, at most, in a motion that is followed

// Of following a part's own motion.
typedef enum sinew_outcome {
    SINEW_NOT_FOLLOWED,
    SINEW_STILL_MOVING,
    SINEW_FOR_LEAPFROG, // to go on with
    SINEW_HAS_FADED,    // under leapfrog
    SINEW_DIED_DOWN
} sinew_outcome;

typedef struct sinew_subsystem {
    uint32_t *states; // those that move, ascending
    size_t count;
    bool has_bodies;      // or other pairs of position and velocity
    bool has_first_order; // states
    bool turns;           // an attitude follows a rate of turn
    bool is_constrained;  // by the equations of unknowns
    bool is_solid;        // it has bodies in space, which may touch
    bool slips;           // a contact has states, and so may hold it in many places
    bool collides;        // or some other group joins its bodies
    bool has_own_laws;    // a wire or a plugin reads its states
    bool is_fed;          // a built-in law may give it energy
    bool is_wide;         // the Jacobian leaves out a sum or a group that is too wide for it
    bool is_opaque;       // and that is more than built-in contacts, or a law of its own reads what those do
    bool is_partial;      // for that reason or to save work, the factors are only a preconditioner
    bool is_laid_out;

    bool is_aside;       // no stage takes it, whether it is active or not
    const char *failure; // why it was set aside, or NULL
    const sinew_place *culprit;

    bool active;                 // in the present stage
    double rate;                 // of the fastest mode, in 1/s
    double first_rate, top_rate; // at the start, and the highest so far
    bool keeps_rate;             // at that: where a Jacobian vanishes, the scales would grow without bound
    double progress;             // of its search, from 0 to 1, as far as that can be told
    double reach;                // of the positions at the start, and at least 1
    double step;
    bool needs_pivots; // the latest factors are too inexact without
    bool warned;       // the latest factors have a pivot that is not positive

    bool is_pending; // in the present attempt
    bool needs_path; // neither leapfrog nor added damping can stand in for its motion
    bool is_exact;   // its path is followed closely and to the end, and not only to tell the basin
    bool is_damped;  // by the model, as far as has been seen
    bool rings;      // its motion has been seen to become a linear vibration
    sinew_outcome outcome;
    double most_energy; // of a motion that leapfrog has followed, for the relaxation that ends it
    bool coasts;        // only the model and the steps slow the motion; otherwise it is stopped at each peak
    bool relaxed;       // all but to rest
    bool returns;       // to the relaxation, once the implicit steps of the others are done
    int pushes;         // off an unstable equilibrium
    int setbacks;       // implicit steps that were too long for the bend of its path
    const char *stall;  // why its implicit steps stopped short, where a switch may hold it; or NULL
    bool may_creep;     // along a mode that is too slow to show beside the terms of its slopes
    bool is_isolated;   // its equilibrium has no neutral mode
    bool is_lost;       // where it ends depends on a path that could not be followed
    bool is_solved;     // by the latest use of Newton's method
} sinew_subsystem;

typedef struct sinew_search {
    sinew_frozen *frozen;
    sinew_goal goal;
    size_t count, part_count;
    sinew_subsystem *parts;
    sinew_subsystem **part_of; // by state; NULL if it does not move
    bool *is_attitude;         // by state: it is part of a quaternion
    uint32_t *variables;       // by state: a number for its variable
    double *start, *states, *slopes;
    double *reached; // the velocities and the like to which the motion was followed, beside the positions of the start
    double *scales;  // by state: the largest that its variable has been in its part
    double *weights; // make a change of the states relative
    double *terms;   // by state: the sum of the sizes of the terms in its slope
    double *fastest; // the mode, as far as it is known
    double *move, *trial, *correction;
    bool may_stall, begins_again; // on a switch; and because a part slides there
    sinew_jacobian jacobian;
    sinew_jacobian matrix; // its entries within the parts that were laid out, times their steps
    size_t *sources;       // by entry of the matrix: that of the Jacobian
    sinew_linear linear;
    bool is_whole; // the factors leave out nothing that fits in the memory
    sinew_krylov krylov;
    sinew_pivoted pivoted; // for the parts that need it; or zeroed
    sinew_arena pivoting;  // its memory
    double complex *pivoted_vector;
} sinew_search;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared
#define EACH_PART(search, part)                                                                                        \
    for (sinew_subsystem *part = (search)->parts; part < (search)->parts + (search)->part_count; part++)
#define EACH_ACTIVE(search, part)                                                                                      \
    for (sinew_subsystem *part = sinew_next_active(search, (search)->parts); part;                                     \
         part = sinew_next_active(search, part + 1))
#define EACH_STATE(part, k)                                                                                            \
    for (size_t k##_at = 0, k##_end = (part)->count, k; k##_at < k##_end && (k = (part)->states[k##_at], true);        \
         k##_at++)
// NOLINTEND(bugprone-macro-parentheses)

static inline sinew_subsystem *sinew_next_active(const sinew_search *search, sinew_subsystem *part) {
    while (part < search->parts + search->part_count && (!part->active || part->is_aside)) part++;
    return part < search->parts + search->part_count ? part : NULL;
}

// Leapfrog covers neither an attitude nor a constraint.
static inline bool sinew_can_leap(const sinew_subsystem *part) {
    return part->has_bodies && !part->turns && !part->is_constrained;
}

// Raises a failure if the search has been asked to stop.
bool sinew_search_goes_on(const sinew_search *search);

// In the model's build, from the plan's states. It must be released.
void sinew_make_search(sinew_search *search, sinew_frozen *frozen, sinew_goal goal);
void sinew_release_search(sinew_search *search);
void sinew_find_subsystems(sinew_search *search);

// The largest, or NaN if one is.
double sinew_relative_size(const sinew_search *search, const sinew_subsystem *part, const double *change);
// Likewise in the states of one kind, but for NaN.
double sinew_size_of_kind(const sinew_search *search, const sinew_subsystem *part, const double *change,
                          sinew_state_kind kind);
// The relative size of the way there from its states. It overwrites the part's `move`.
double sinew_distance_to(sinew_search *search, const sinew_subsystem *part, const double *states);
// Puts the part at `states`, and widens its scales to cover them.
void sinew_place_part(sinew_search *search, sinew_subsystem *part, const double *states);
// The same, but it forgets where it has been.
void sinew_restart_part(sinew_search *search, sinew_subsystem *part, const double *states);
// A transient may leave scales so wide that the states seem at rest beside them. Returns whether any was narrowed.
bool sinew_narrow_scales(sinew_search *search, sinew_subsystem *part);
// For a part that finds no rest. If it has bodies it is set aside, since it may have a steady speed.
void sinew_give_up(sinew_search *search, sinew_subsystem *part, const sinew_place *culprit, const char *failure);
// With a floor, where the Jacobian does not show them.
static inline double sinew_size_of_terms(const sinew_search *search, const sinew_subsystem *part, size_t state) {
    return fmax(search->terms[state], (part->is_partial ? 1 : 1e-8) * part->top_rate / search->weights[state]);
}
void sinew_stop_part(sinew_search *search, const sinew_subsystem *part);
// A little of everything, of this size.
void sinew_scatter_part(const sinew_search *search, const sinew_subsystem *part, double size, double *vector);

// The rest are for the active parts. This finds the slopes and the rates at the states, and the Jacobian if asked.
void sinew_examine(sinew_search *search, bool jacobian);
// The whole Jacobian there times a vector, by a difference.
void sinew_multiply_search(sinew_search *search, const double *vector, double *product);
// Likewise, by a central difference, and not in place.
void sinew_multiply_centrally(sinew_search *search, const double *vector, double *product);
// With the slopes at these states evaluated last.
void sinew_renew_jacobian(sinew_search *search, const double *states);
// Prepares the factors. From then on no other part may be factored. Long steps are beyond GMRES in a large solid, and
// need them `whole`.
void sinew_lay_out_search(sinew_search *search, bool whole);
// Factors I - step J.
void sinew_factor_search(sinew_search *search);
// Then tries the factors, and has the parts that they fail factored again with pivoting.
void sinew_ensure_factors(sinew_search *search);
// Solves with the whole Jacobian, in place. A part for which that fails gets NaN.
void sinew_solve_unconstrained(sinew_search *search, double *vector);
// Likewise, for a change that keeps to the constraints at the present states.
void sinew_solve_search(sinew_search *search, double *vector);

// With the factors of a long step: leaves `may_creep` set only where it is so.
void sinew_find_creep(sinew_search *search);

// Such as the shear of friction.
bool sinew_is_contact_state(const sinew_frozen *frozen, size_t state);
// Whether what a row of a built-in law is given lets it feed an oscillation.
bool sinew_may_feed(sinew_model *model, const sinew_node *update, uint32_t row);
// Whether some masses make its stiffness and its damping symmetric.
bool sinew_is_symmetric(const sinew_search *search, const sinew_subsystem *part);
// Leaves the parts warned whose damping may be negative in any way. It overwrites the factors.
void sinew_find_negative_damping(sinew_search *search);

// The stages. Each leaves no part active.
void sinew_follow_parts(sinew_search *search);
void sinew_follow_by_leapfrog(sinew_search *search);
void sinew_relax_parts(sinew_search *search);
void sinew_continue_parts(sinew_search *search);
void sinew_check_oscillations(sinew_search *search);
// It leaves the parts that it does not solve where they were.
void sinew_solve_by_newton(sinew_search *search);
// For all parts, from the start. Those that it solves are set aside.
void sinew_find_nearest(sinew_search *search);

#endif
