// Fixed-step explicit Runge-Kutta methods in which each stage builds on the one before it alone. Such a stage can
// overwrite the states tile by tile, and needs only two vectors besides them.
#include "solve/hermite.h"
#include "solve/stage.h"
#include "solve/tableau.h"

typedef struct stepper {
    sinew_stage stages[SINEW_MOST_CHAINED];
    sinew_sink *sinks[SINEW_MOST_CHAINED];
    sinew_burst burst; // its length is the one that the stages are scaled for
    sinew_hermite hermite;
} stepper;

static void create(sinew_solver *solver) {
    const sinew_tableau *table = solver->integrator->table;
    stepper *own = solver->data = SINEW_NEW(&solver->plan->model->build, stepper, 1);
    sinew_advance common = {
        .states = solver->states, .before = sinew_new_vector(solver), .change = sinew_new_vector(solver)};
    solver->plan->companions[0] = common.before;
    solver->plan->companions[1] = common.change;
    own->burst = (sinew_burst){.nodes = table->nodes, .states = solver->states, .before = common.before};
    sinew_fuse_stages(solver->plan, (uint32_t)table->stages);
    for (int k = 0; k < table->stages; k++) {
        common.first = k == 0, common.last = k + 1 == table->stages;
        own->stages[k] = (sinew_stage){sinew_stage_sink(solver->plan->isa), common, false};
        own->sinks[k] = &own->stages[k].sink;
    }
}

// Takes the step again, slowly, to find the first number that went wrong.
_Noreturn static void report_blow_up(sinew_solver *solver, const sinew_tableau *table) {
    const int stages = table->stages;
    stepper *own = solver->data;
    double *slopes = sinew_new_vector(solver);
    size_t found = solver->count;
    bool in_derivative = false;
    sinew_set_states(solver, own->burst.before);
    for (int k = 0; k < stages && found == solver->count; k++) {
        sinew_find_slopes(solver, sinew_time_of_node(&solver->stride, table->nodes[k]), slopes);
        found = sinew_first_not_finite(solver, slopes);
        in_derivative = found < solver->count;
        sinew_derive(solver->plan, &own->stages[k].sink);
        if (!in_derivative) found = sinew_first_not_finite(solver, solver->states);
    }
    own->stages[stages - 1].blown_up = false;
    sinew_set_states(solver, own->burst.before);
    sinew_blame_not_finite(solver, in_derivative ? "the derivative of " : "", found < solver->count ? found : 0);
}

static void take_stages_at_once(sinew_solver *solver, const sinew_tableau *table) {
    double times[SINEW_MOST_CHAINED];
    for (int k = 0; k < table->stages; k++) times[k] = sinew_time_of_node(&solver->stride, table->nodes[k]);
    sinew_set_plan_time(solver->plan, solver->stride.from, solver->stride.held_time);
    sinew_derive_stages(solver->plan, times, ((stepper *)solver->data)->sinks);
}

static inline void begin_step(sinew_solver *solver, const sinew_tableau *table) {
    stepper *own = solver->data;
    const double length = solver->stride.length;
    own->hermite.ready = false;
    if (length == own->burst.length) return;
    for (int k = 0; k < table->stages; k++) {
        sinew_advance *stage = &own->stages[k].advance;
        own->burst.weights[k] = stage->weight = length * table->rows[table->stages][k];
        own->burst.advances[k] = stage->advance = k + 1 < table->stages ? length * table->rows[k + 1][k] : 0;
    }
    own->burst.length = length;
}

static size_t take_compiled_steps(sinew_solver *solver, const sinew_burst *burst, int stages) {
    sinew_plan *plan = solver->plan;
    if (!plan->stepper->take(plan->stepper, burst)) return 0;
    // The count is that of the ordinary steps, which begin with an evaluation at hand.
    plan->evaluations +=
        burst->steps * (size_t)stages - (plan->evaluated && *burst->first_times == solver->stride.from);
    plan->evaluated = false;
    sinew_set_plan_time(plan, burst->first_times[stages - 1], burst->first_held_time);
    return burst->steps;
}

// A step that blows up is taken back, for an ordinary one to report it.
static size_t take_plain_steps(sinew_solver *solver, const sinew_burst *burst, int stages) {
    stepper *own = solver->data;
    sinew_plan *plan = solver->plan;
    double *cells = plan->model->cells;
    for (size_t step = 0; step < burst->steps; step++) {
        double times[SINEW_MOST_CHAINED];
        for (int k = 0; k < SINEW_MOST_CHAINED; k++) times[k] = sinew_time_in_burst(burst, step, k, false);
        cells[SINEW_HELD_TIME_CELL] = sinew_time_in_burst(burst, step, 0, true);
        for (int k = 0; k < stages; k++) {
            cells[SINEW_TIME_CELL] = times[k];
            sinew_derive_plainly(plan, own->sinks[k]);
        }
        if (!own->stages[stages - 1].blown_up) continue;
        own->stages[stages - 1].blown_up = false;
        sinew_set_states(solver, burst->before);
        plan->evaluations -= (size_t)stages;
        return step;
    }
    return burst->steps;
}

static size_t take_burst(sinew_solver *solver, size_t steps, sinew_grid grid, double tick) {
    const sinew_tableau *table = solver->integrator->table;
    const sinew_plan *plan = solver->plan;
    sinew_burst *burst = &((stepper *)solver->data)->burst;
    const bool compiled = plan->stepper && steps >= plan->stepper->fewest && !plan->restraint;
    const bool plain = plan->slab_count == 1 && !plan->grouped && sinew_derives_plainly(plan);
    if (steps == 0 || !(compiled || plain)) return 0;
    begin_step(solver, table);
    burst->steps = steps, burst->grid = grid, burst->tick = tick;
    burst->first_held_time = solver->stride.held_time;
    for (int k = 0; k < table->stages; k++)
        burst->first_times[k] = sinew_time_within(plan->model, sinew_time_of_node(&solver->stride, table->nodes[k]),
                                                  burst->first_held_time);
    return compiled ? take_compiled_steps(solver, burst, table->stages)
                    : take_plain_steps(solver, burst, table->stages);
}

static void step(sinew_solver *solver) {
    const sinew_tableau *table = solver->integrator->table;
    stepper *own = solver->data;
    if (solver->plan->stepper && take_burst(solver, 1, (sinew_grid){0}, 0)) return;
    begin_step(solver, table);
    if (sinew_can_derive_stages(solver->plan))
        take_stages_at_once(solver, table);
    else
        sinew_take_stages(solver, table, own->sinks, 0, table->stages);
    if (own->stages[table->stages - 1].blown_up) report_blow_up(solver, table);
}

static void interpolate(sinew_solver *solver, double time) {
    stepper *own = solver->data;
    sinew_interpolate_hermite(solver, &own->hermite, own->burst.before, time);
}

#define METHOD(name_)                                                                                                  \
    const sinew_integrator sinew_##name_ = {.name = #name_,                                                            \
                                            .table = &sinew_##name_##_table,                                           \
                                            .create = create,                                                          \
                                            .step = step,                                                              \
                                            .take_burst = take_burst,                                                  \
                                            .interpolate = interpolate}

METHOD(euler);
METHOD(heun);
METHOD(midpoint);
METHOD(rk3);
METHOD(rk4);
