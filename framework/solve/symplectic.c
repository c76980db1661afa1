// semi_implicit and verlet. Positions drift at their velocities; every other state is kicked by its derivative.
#include "solve/hermite.h"

#include <sinew/machinery.h>

// Consecutive states that are treated alike.
typedef struct stretch {
    size_t first, count;
    const double *rates;
} stretch;

typedef SINEW_LIST_OF(stretch) stretches;

typedef struct stepper {
    stretches positions, others;
    bool indirect;           // some positions' rates must be evaluated
    bool turning;            // some are attitudes, whose rates cost less
    double *before, *slopes; // at the start of the step; verlet keeps its slopes in the solver's memory
    double *fresh;           // slopes later in the step
    sinew_hermite hermite;
    bool blown_up;
} stepper;

// ---- Moving the states ----

typedef enum law {
    SET_OUT, // saves the states in `before`, and adds length*rate
    GO_ON,   // adds length*rate
    CORRECT, // adds length*(rate + fresh slope) to `before`
} law;

typedef struct move {
    stepper *own;
    double *states;
    const stretches *stretches;
    size_t tasks;
    law law;
    double length;
} move;

SINEW_INLINE bool move_stretch(const move *work, stretch part, law kind) {
    double *states = work->states + part.first, *before = work->own->before + part.first;
    const double *fresh = work->own->fresh + part.first, length = work->length;
    int64_t blown_up = 0;
    SINEW_EACH_LANE
    for (size_t k = 0; k < part.count; k++) {
        if (kind == SET_OUT) before[k] = states[k];
        states[k] =
            kind == CORRECT ? before[k] + length * (part.rates[k] + fresh[k]) : states[k] + length * part.rates[k];
        blown_up |= 0 * states[k] != 0;
    }
    if (kind == CORRECT && !blown_up) memcpy(work->own->slopes + part.first, fresh, part.count * sizeof *fresh);
    return blown_up;
}

SINEW_INLINE void move_share(const move *work, size_t task) {
    const size_t count = work->stretches->count, end = work->tasks == 1 ? count : (task + 1) * count / work->tasks;
    for (size_t k = task == 0 ? 0 : task * count / work->tasks; k < end; k++) {
        const stretch part = work->stretches->items[k];
        if (work->law == SET_OUT ? move_stretch(work, part, SET_OUT)
            : work->law == GO_ON ? move_stretch(work, part, GO_ON)
                                 : move_stretch(work, part, CORRECT))
            __atomic_store_n(&work->own->blown_up, true, __ATOMIC_RELAXED);
    }
}

#define TASK(name, isa, attributes)                                                                                    \
    attributes static void name##_##isa(void *work, size_t task) {                                                     \
        name(work, task);                                                                                              \
    }
SINEW_FOR_EACH_ISA(TASK, move_share)
static sinew_task *const movers[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, move_share);

static void move_states(sinew_solver *solver, const stretches *which, law kind, double length) {
    move work = {solver->data, solver->states, which, 1 + solver->count / (2 * (size_t)SINEW_SHARE), kind, length};
    sinew_note_move(solver);
    if (work.tasks == 1)
        movers[solver->problem.isa](&work, 0);
    else
        sinew_pool_run(*solver->problem.pool, work.tasks, movers[solver->problem.isa], &work);
}

// ---- Setting up ----

static void add_state(sinew_arena *arena, stretches *list, size_t state, const double *rate) {
    stretch *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
    if (last && last->first + last->count == state && last->rates + last->count == rate && last->count < SINEW_SHARE)
        last->count++;
    else
        SINEW_APPEND(arena, *list, (stretch){state, 1, rate});
}

static void create_with(sinew_solver *solver, double *slopes) {
    stepper *own = solver->data = SINEW_NEW(solver->problem.arena, stepper, 1);
    own->slopes = slopes;
    own->before = sinew_new_vector(solver);
    own->fresh = sinew_new_vector(solver);
    sinew_arena mark = *solver->problem.scratch;
    const sinew_position *positions = solver->problem.calls->find_positions(solver);
    for (size_t k = 0; k < solver->count; k++) {
        const double *velocity = positions[k].velocity;
        own->indirect |= positions[k].is_position && !velocity;
        own->turning |= positions[k].is_attitude;
        if (positions[k].is_position)
            add_state(solver->problem.arena, &own->positions, k, velocity ? velocity : &own->fresh[k]);
        else
            add_state(solver->problem.arena, &own->others, k, &slopes[k]);
    }
    sinew_rewind(solver->problem.scratch, mark);
}

static void create_semi_implicit(sinew_solver *solver) {
    create_with(solver, sinew_new_vector(solver));
}

enum { SLOPES_ARE_KNOWN }; // in the solver's memory

static void create_verlet(sinew_solver *solver) {
    sinew_make_memory(solver, 1);
    create_with(solver, sinew_remembered_vector(solver, 0));
}

static void restart_verlet(sinew_solver *solver) {
    solver->memory[SLOPES_ARE_KNOWN] = false;
}

// ---- Stepping ----

static void kick_and_drift(sinew_solver *solver, stepper *own, double kick) {
    own->hermite.ready = false;
    move_states(solver, &own->others, SET_OUT, kick);
    if (own->indirect) sinew_find_slopes(solver, solver->stride.from + kick, own->fresh);
    if (own->turning) solver->problem.calls->find_attitude_rates(solver);
    move_states(solver, &own->positions, SET_OUT, solver->stride.length);
}

_Noreturn static void report_blow_up(sinew_solver *solver, stepper *own) {
    own->blown_up = false;
    sinew_restart_solver(solver);
    sinew_blame_blow_up(solver, own->before, (double *[]){own->slopes, own->fresh}, 2);
}

static void step_semi_implicit(sinew_solver *solver) {
    stepper *own = solver->data;
    sinew_find_slopes(solver, solver->stride.from, own->slopes);
    kick_and_drift(solver, own, solver->stride.length);
    if (own->blown_up) report_blow_up(solver, own);
}

// Velocity Verlet, at one evaluation a step. The forces at the step's end see the other states after an Euler step,
// which is near enough for second order, and makes no difference to forces that depend on the positions alone.
static void step_verlet(sinew_solver *solver) {
    stepper *own = solver->data;
    const double half = solver->stride.length / 2;
    if (solver->memory[SLOPES_ARE_KNOWN] == 0) sinew_find_slopes(solver, solver->stride.from, own->slopes);
    solver->memory[SLOPES_ARE_KNOWN] = true;
    kick_and_drift(solver, own, half);
    move_states(solver, &own->others, GO_ON, half);
    sinew_find_slopes(solver, solver->stride.to, own->fresh);
    move_states(solver, &own->others, CORRECT, half);
    if (own->blown_up) report_blow_up(solver, own);
}

static void interpolate(sinew_solver *solver, double time) {
    stepper *own = solver->data;
    sinew_interpolate_hermite(solver, &own->hermite, own->before, time);
}

const sinew_integrator sinew_semi_implicit = {
    .name = "semi_implicit", .create = create_semi_implicit, .step = step_semi_implicit, .interpolate = interpolate};
const sinew_integrator sinew_verlet = {.name = "verlet",
                                       .create = create_verlet,
                                       .restart = restart_verlet,
                                       .step = step_verlet,
                                       .interpolate = interpolate};
