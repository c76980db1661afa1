// The way down to an equilibrium. The model first follows its own motion, as far as that is affordable. A large one
// then relaxes by cheap explicit steps. Next come implicit Euler steps that grow without bound (pseudo-transient
// continuation): they damp every motion, keep linear invariants exactly, and cope with a singular Jacobian. KINSOL
// closes the last gap, and what grows from there gets a push.
#ifndef SINEW_STUDY_STEADY_DESCENT_H
#define SINEW_STUDY_STEADY_DESCENT_H

#include "solve/stiff/krylov.h"
#include "study/frozen.h"

enum { SINEW_LARGE_DESCENT = 400 }; // moving states

typedef struct sinew_descent {
    sinew_frozen *frozen;
    size_t count, moving;
    double *states, *slopes;
    double *scales;  // by state: the largest that its variable has been
    double *weights; // make a change of the states relative
    double *move, *trial, *correction, *mode;
    double reach;     // of the positions at the start, and at least 1
    double rate;      // of the fastest mode, in 1/s
    double past_rate; // the highest on the path that was followed, or 0
    double step;
    bool has_bodies;    // or other pairs of position and velocity, to which damping can be added
    bool coasts;        // only the model and the steps slow the motion; otherwise it is stopped at each peak
    bool stopped;       // by sinew_stop()
    bool trusts_pivots; // a negative one has always meant a mode that grows
    sinew_jacobian jacobian;
    sinew_linear linear;
    sinew_krylov krylov; // if the factors are not exact
} sinew_descent;

// In the model's build, from the plan's states.
void sinew_make_descent(sinew_descent *descent, sinew_frozen *frozen);
// Begins again from these states.
void sinew_start_descent(sinew_descent *descent, const double *states);
// Raises the scales to cover `states`.
void sinew_widen_scales(sinew_descent *descent, const double *states);
// Finds the slopes and the rate at the states.
void sinew_find_rate(sinew_descent *descent);
// And the Jacobian.
void sinew_examine_descent(sinew_descent *descent);
// Factors I - step J. Fails if that is singular.
bool sinew_factor_step(sinew_descent *descent, double step);
// Solves with those factors, in place.
bool sinew_solve_step(sinew_descent *descent, double *vector);
double sinew_relative_size(const sinew_descent *descent, const double *change);

// Adds `factor` times `change` to the states.
void sinew_move_descent(sinew_descent *descent, const double *change, double factor);

typedef enum sinew_outcome { SINEW_NOT_FOLLOWED, SINEW_STILL_MOVING, SINEW_DIED_DOWN } sinew_outcome;

// Follows the model's own motion within a budget of work.
sinew_outcome sinew_follow_motion(sinew_descent *descent);
// If so, it has one equilibrium for each value of what it conserves, and any path leads there.
bool sinew_is_linear(sinew_descent *descent);
// Raises a failure if the equilibrium at the states, reached from `from` by long steps, depends on the path.
void sinew_check_shortcut(sinew_descent *descent, const double *from);

// Relaxes a large model, and returns whether it has all but come to rest.
bool sinew_relax(sinew_descent *descent);
// Brings the states nearer to the equilibrium with the factors at hand, or leaves them. Returns whether it got there.
bool sinew_polish(sinew_descent *descent);

// Whether the factors hint at a mode that grows faster than 1/step.
bool sinew_pivots_warn(const sinew_descent *descent);
// Shortens the step until they do not. Returns whether a mode does grow; it is then in `mode`, of relative size 1.
bool sinew_find_growing_mode(sinew_descent *descent);
// Makes `mode` a little of everything.
void sinew_scatter_mode(sinew_descent *descent);
// Replaces it by (I - step J)^-1 of it plus `part` of itself, and returns by how much that grew.
double sinew_iterate_mode(sinew_descent *descent, double part);
// Raises a failure if an oscillation about the states grows.
void sinew_check_oscillations(sinew_descent *descent);

#endif
