// Solvers advance a flat vector of states, and know the model only as a sinew_problem.
#ifndef SINEW_SOLVE_SOLVER_H
#define SINEW_SOLVE_SOLVER_H

#include "solve/problem.h"
#include <sinew/sinew.h>
#include <string.h>

typedef struct sinew_tolerance sinew_tolerance;

// A method. Any function but `step` and `interpolate` may be NULL.
typedef struct sinew_integrator {
    const char *name;
    bool controlled; // it chooses its steps to meet the tolerances
    const void *table;
    void (*create)(sinew_solver *solver);
    // Frees what did not come from the problem's arena. It may follow a `create` that failed part of the way.
    void (*release)(sinew_solver *solver);
    // Forgets the past, because the states, an input or a comparison with `t` jumped.
    void (*restart)(sinew_solver *solver);
    // Advances the states over `solver->stride`. A controlled method takes one step, never past `to` (which may be
    // infinite), and shortens the stride to it. A failure is raised with the states back at `from`.
    void (*step)(sinew_solver *solver);
    // Sets the states to a time within the latest stride; at its two ends, exactly as they were. It must
    // not change any later step. The caller ends with a call at `to`, or else restarts.
    void (*interpolate)(sinew_solver *solver, double time);
    // Takes `solver->stride`, which ends at `tick`, and then more whole steps of the grid, with nothing in between. It
    // raises nothing, but returns how many of the `steps` it took, which may be none.
    size_t (*take_burst)(sinew_solver *solver, size_t steps, sinew_grid grid, double tick);
} sinew_integrator;

// What moves along with the dense output: the guesses from which the model solves its equations.
typedef struct sinew_guide {
    void (*move)(struct sinew_guide *guide, double time);
    bool stale; // the solver has restarted
} sinew_guide;

struct sinew_solver {
    const sinew_integrator *integrator;
    sinew_problem problem;
    struct sinew_plan *plan; // for the callbacks and the caller; no method looks into it
    double *states;          // with some padding, which stays zero and has no derivative
    size_t count, vector_count;
    double rtol, atol, longest_step; // `atol` is 0 unless the run gives one
    double *nudge[2];                // the states and their slopes, while a limit on the step looks at rates; or NULL
    double *spares[2];               // vectors that the method does not need once a step is finished, or NULL
    sinew_tolerance *tolerance;      // under error control; else NULL
    sinew_guide *guide;              // or NULL
    sinew_stride stride;
    double fastest; // the largest eigenvalue in size, when an implicit method last looked
    sinew_statistics *statistics;
    void *data;
    // Everything that a fixed-step method remembers from one step to the next, for checkpoints.
    double *memory;
    size_t memory_size; // in doubles
};

// Gives a method to a solver that has its problem, states and tolerances.
void sinew_start_solver(sinew_solver *solver, const sinew_integrator *integrator);
// For a method that takes some of the steps of `whole`.
void sinew_create_inner_solver(sinew_solver *solver, const sinew_integrator *integrator, const sinew_solver *whole);
void sinew_release_solver(sinew_solver *solver);
void sinew_restart_solver(sinew_solver *solver);
// As the integrator's `interpolate`, with the guide.
void sinew_interpolate(sinew_solver *solver, double time);
// Puts the states back to where the latest step began, for another to be taken.
void sinew_undo_step(sinew_solver *solver, double from);
// The error that the latest step allowed a state, counted from the first, at about its present value.
double sinew_tolerance_of(const sinew_solver *solver, size_t state);

// Shakes the states that an island follows by about a `share` of their tolerances. A share of 0 puts them back, and
// ends any jitter.
void sinew_shake_followed(sinew_solver *solver, double share, size_t draw);

// ---- For the methods ----

enum {
    SINEW_SHARE = 4096,    // states that make a task for a thread
    SINEW_FEW_STATES = 32, // dense matrices suit these
};

// From -0.5 to 0.5, and as good as random from one index to the next.
static inline double sinew_scatter(size_t index) {
    return (uint32_t)((index + 1) * (index + 7) * 2654435761U) * 0x1p-32 - 0.5;
}

static inline void sinew_note_move(const sinew_solver *solver) {
    *solver->problem.evaluated = false;
}

// A zeroed vector like the states, from the problem's arena.
double *sinew_new_vector(sinew_solver *solver);
// Makes the solver's memory: SINEW_LANES numbers for the method's own use, then some vectors. All start at zero.
void sinew_make_memory(sinew_solver *solver, size_t vectors);
double *sinew_remembered_vector(const sinew_solver *solver, size_t index);
void sinew_set_states(sinew_solver *solver, const double *values);
// To base + distance*direction.
void sinew_move_states(sinew_solver *solver, const double *base, double distance, const double *direction);
// The derivative at the present states and `time`. It may skip the padding, which must hold zeros.
void sinew_find_slopes(sinew_solver *solver, double time, double *slopes);
// The same, given to a sink.
void sinew_derive_into(sinew_solver *solver, double time, sinew_sink *sink);
// Gives `sink` stored rates as the model would, on its threads but with no evaluation.
void sinew_feed_sink(sinew_solver *solver, sinew_sink *sink, const double *rates);
// The index of the first, or `count`.
size_t sinew_first_not_finite(const sinew_solver *solver, const double *values);
// Ends the run with "<before><the state's path> <the rest>".
_Noreturn __attribute__((format(printf, 4, 5))) void sinew_blame_state(sinew_solver *solver, const char *before,
                                                                       size_t state, const char *format, ...);

// These end the run at the stride's start, saying what to try.
_Noreturn void sinew_blame_not_finite(sinew_solver *solver, const char *before, size_t state);
// This one looks through a step's slopes in order, and then the states, which it puts back to `before`.
_Noreturn void sinew_blame_blow_up(sinew_solver *solver, const double *before, double *const *slopes, int count);
_Noreturn void sinew_blame_underflow(sinew_solver *solver, size_t state);
// A controlled step from the stride's start underflows if it must be shorter than this.
double sinew_shortest_step(const sinew_solver *solver);

extern const sinew_integrator sinew_euler, sinew_heun, sinew_midpoint, sinew_rk3, sinew_rk4;
extern const sinew_integrator sinew_dopri5, sinew_dop853, sinew_semi_implicit, sinew_verlet, sinew_abm4;
extern const sinew_integrator sinew_bdf, sinew_auto;

#endif
