// Fixed-step explicit Runge-Kutta methods in which each stage builds on the one before it alone. Such a stage can
// overwrite the states tile by tile, and needs only two vectors besides them.
#include "solve/hermite.h"
#include "solve/stage.h"
#include "solve/tableau.h"

typedef struct stepper {
    sinew_stage stages[SINEW_MOST_CHAINED];
    sinew_chain chain;
    sinew_hermite hermite;
} stepper;

static void create(sinew_solver *solver) {
    const sinew_tableau *table = solver->integrator->table;
    stepper *own = solver->data = SINEW_NEW(solver->problem.arena, stepper, 1);
    sinew_advance common = {
        .states = solver->states, .before = sinew_new_vector(solver), .change = sinew_new_vector(solver)};
    solver->spares[0] = common.change, solver->spares[1] = common.before;
    own->chain = (sinew_chain){.stages = table->stages,
                               .burst = {.nodes = table->nodes, .states = solver->states, .before = common.before},
                               .change = common.change,
                               .blown_up = &own->stages[table->stages - 1].blown_up};
    for (int k = 0; k < table->stages; k++) {
        common.first = k == 0, common.last = k + 1 == table->stages;
        own->stages[k] = (sinew_stage){sinew_stage_sink(solver->problem.isa), common, false};
        own->chain.sinks[k] = &own->stages[k].sink;
    }
    solver->problem.calls->prepare_chain(solver, &own->chain);
}

static void release(sinew_solver *solver) {
    solver->problem.calls->prepare_chain(solver, NULL);
}

// Takes the step again, slowly, to find the first number that went wrong.
_Noreturn static void report_blow_up(sinew_solver *solver, const sinew_tableau *table) {
    const int stages = table->stages;
    stepper *own = solver->data;
    double *slopes = sinew_new_vector(solver);
    size_t found = solver->count;
    bool in_derivative = false;
    sinew_set_states(solver, own->chain.burst.before);
    for (int k = 0; k < stages && found == solver->count; k++) {
        sinew_find_slopes(solver, sinew_time_of_node(&solver->stride, table->nodes[k]), slopes);
        found = sinew_first_not_finite(solver, slopes);
        in_derivative = found < solver->count;
        sinew_take_stages(solver, table, own->chain.sinks, k, k + 1);
        if (!in_derivative) found = sinew_first_not_finite(solver, solver->states);
    }
    own->stages[stages - 1].blown_up = false;
    sinew_set_states(solver, own->chain.burst.before);
    sinew_blame_not_finite(solver, in_derivative ? "the derivative of " : "", found < solver->count ? found : 0);
}

static inline void begin_step(sinew_solver *solver, const sinew_tableau *table) {
    stepper *own = solver->data;
    const double length = solver->stride.length;
    own->hermite.ready = false;
    if (length == own->chain.burst.length) return;
    for (int k = 0; k < table->stages; k++) {
        sinew_advance *stage = &own->stages[k].advance;
        own->chain.burst.weights[k] = stage->weight = length * table->rows[table->stages][k];
        own->chain.burst.advances[k] = stage->advance = k + 1 < table->stages ? length * table->rows[k + 1][k] : 0;
    }
    own->chain.burst.length = length;
}

static size_t take_burst(sinew_solver *solver, size_t steps, sinew_grid grid, double tick) {
    sinew_chain *chain = &((stepper *)solver->data)->chain;
    if (steps == 0) return 0;
    begin_step(solver, solver->integrator->table);
    chain->burst.steps = steps, chain->burst.grid = grid, chain->burst.tick = tick;
    return solver->problem.calls->take_burst(solver, chain);
}

static void step(sinew_solver *solver) {
    const sinew_tableau *table = solver->integrator->table;
    stepper *own = solver->data;
    begin_step(solver, table);
    solver->problem.calls->take_chain(solver, &own->chain);
    if (*own->chain.blown_up) report_blow_up(solver, table);
}

static void interpolate(sinew_solver *solver, double time) {
    stepper *own = solver->data;
    sinew_interpolate_hermite(solver, &own->hermite, own->chain.burst.before, time);
}

#define METHOD(name_)                                                                                                  \
    const sinew_integrator sinew_##name_ = {.name = #name_,                                                            \
                                            .table = &sinew_##name_##_table,                                           \
                                            .create = create,                                                          \
                                            .release = release,                                                        \
                                            .step = step,                                                              \
                                            .take_burst = take_burst,                                                  \
                                            .interpolate = interpolate}

METHOD(euler);
METHOD(heun);
METHOD(midpoint);
METHOD(rk3);
METHOD(rk4);
