// What a solver sees of a model: a vector of states, and callbacks. step/problem.c supplies them.
#ifndef SINEW_SOLVE_PROBLEM_H
#define SINEW_SOLVE_PROBLEM_H

#include "base/arena.h"
#include "base/pool.h"
#include "solve/burst.h"
#include <sinew/descriptor.h>

typedef struct sinew_solver sinew_solver;

// Consecutive states, whose derivatives are final and which nothing else in this evaluation will read.
typedef struct sinew_segment {
    double *states;
    const double *rates;
    size_t count;
} sinew_segment;

// Takes the derivatives while they are still in the cache, on any thread. It may overwrite the states, segment by
// segment in the order given: a rate can be a state of a later segment.
typedef struct sinew_sink sinew_sink;
struct sinew_sink {
    void (*take)(sinew_sink *sink, const sinew_segment *segments, size_t count);
};

// Some of the states, and the work that gives their rates.
typedef struct sinew_cone {
    const sinew_segment *segments;
    size_t count;
    const bool *jobs; // the model's own business
} sinew_cone;

// The derivatives of the rates by the states, by column.
typedef struct sinew_sparsity {
    size_t count;
    const size_t *starts;      // by column, and one more
    const uint32_t *rows;      // ascending within a column
    double *values;            // like the rows
    bool complete;             // nothing was left out for being too wide
    bool *is_cut;              // by row: it keeps only the states of its own module
    struct sinew_walks *walks; // that find the values
} sinew_sparsity;

// A Runge-Kutta method in which each stage builds on the one before it alone. The model runs its stages, since it can
// do so in one sweep of memory or in compiled code.
typedef struct sinew_chain {
    int stages;
    sinew_sink *sinks[SINEW_MOST_CHAINED];
    sinew_burst burst; // its length is the one that the sinks are scaled for
    double *change;    // the sinks touch this vector, and the burst's `before`
    bool *blown_up;    // the last sink sets it if a state is not finite
} sinew_chain;

// What a position's derivative is.
typedef struct sinew_position {
    bool is_position;
    bool is_attitude;       // its velocity is up to date only after `find_attitude_rates`
    const double *velocity; // the state that it copies; or NULL if it is some function of one, as p/m is
} sinew_position;

// Lists are by state, and from the problem's arena unless they say otherwise.
typedef struct sinew_callbacks {
    // Gives `sink` the derivatives at the present states, in the solver's stride.
    void (*derive)(sinew_solver *solver, double time, sinew_sink *sink);
    // At least the states whose rates read this one, and all that can reach it within some evaluations: its domain of
    // dependence. The cone is in scratch memory. Deriving it gives `sink` those states alone.
    sinew_cone (*find_cone)(sinew_solver *solver, size_t state, int evaluations);
    void (*derive_cone)(sinew_solver *solver, double time, const sinew_cone *cone, sinew_sink *sink);

    // Rows that read over `widest` states may be cut short.
    sinew_sparsity (*find_sparsity)(sinew_solver *solver, size_t widest);
    // Fills in the values at the present states, unless it cannot know them. Differences move a number in proportion to
    // at least `least`.
    bool (*find_jacobian)(sinew_solver *solver, double time, const sinew_sparsity *pattern, double least);

    // As in plan/peers.h.
    const uint32_t *(*find_parts)(sinew_solver *solver, size_t *count);
    const uint32_t *(*find_peers)(sinew_solver *solver);
    const bool *(*find_linear_states)(sinew_solver *solver);
    const sinew_position *(*find_positions)(sinew_solver *solver); // in scratch memory
    void (*find_attitude_rates)(sinew_solver *solver);
    double (*count_work)(const sinew_solver *solver); // of an evaluation, as in solve/stiff/implicit.h

    void (*prepare_chain)(sinew_solver *solver, const sinew_chain *chain); // NULL undoes it
    void (*take_chain)(sinew_solver *solver, sinew_chain *chain);          // over the solver's stride
    size_t (*take_burst)(sinew_solver *solver, sinew_chain *chain);        // as an integrator's

    const char *(*name_state)(sinew_solver *solver, size_t state, const sinew_place **place);
    // May raise a better reason why something stops being finite just after the stride's start. Otherwise it
    // returns what to add to the message.
    const char *(*explain_not_finite)(sinew_solver *solver);
    void (*explain_underflow)(sinew_solver *solver, size_t state); // may raise why that state needs ever shorter steps
} sinew_callbacks;

typedef struct sinew_problem {
    const sinew_callbacks *calls;
    double start, end; // of the run
    sinew_isa isa;
    sinew_arena *arena, *scratch; // the first outlasts the solver
    sinew_fault *fault;
    sinew_pool *const *pool; // points to NULL for one thread
    bool *evaluated;         // the model may reuse an evaluation until this is cleared
    const uint64_t *evaluations;
    const double *floors; // by state, or NULL: added to `atol`. Whoever changes them marks the tolerance as stale.
    size_t *jitter;       // or NULL; unless it is 0, the last digits of what the model solves are drawn from it
    bool iterates;        // it solves nonlinear equations, whose noise may carry any state across zero
    // States that are solved elsewhere: a number that is added to each, and its tolerance.
    struct {
        size_t count;
        double *offsets;
        const double *errors;
    } followed;
} sinew_problem;

#endif
