#include "step/problem.h"

#include "derive/sparsity.h"
#include "model/cells.h"
#include "model/nodes/origin.h"
#include "model/nodes/pairs.h"
#include "model/nodes/undecided.h"
#include "plan/attitudes.h"
#include "plan/cone.h"
#include "plan/constrain.h"
#include "plan/peers.h"
#include "plan/velocities.h"
#include "solve/tolerance.h"
#include "unknowns/unknowns.h"

#include <float.h>
#include <math.h>

// ---- Derivatives ----

static void derive(sinew_solver *solver, double time, sinew_sink *sink) {
    sinew_plan *plan = solver->plan;
    sinew_set_plan_time(plan, time, solver->stride.held_time);
    if (sinew_derives_plainly(plan))
        sinew_derive_plainly(plan, sink);
    else
        sinew_derive(plan, sink);
}

static sinew_cone find_cone(sinew_solver *solver, size_t state, int evaluations) {
    return sinew_find_cone(solver->plan, SINEW_FIRST_STATE + (uint32_t)state, evaluations);
}

static void derive_cone(sinew_solver *solver, double time, const sinew_cone *cone, sinew_sink *sink) {
    sinew_set_plan_time(solver->plan, time, solver->stride.held_time);
    sinew_derive_cone(solver->plan, cone, sink);
}

static sinew_sparsity find_sparsity(sinew_solver *solver, size_t widest) {
    return sinew_find_sparsity(solver->plan, widest, solver->problem.arena);
}

// The pushes that hold a contact at rest or a state on a switch are not in the graph.
static bool find_jacobian(sinew_solver *solver, double time, const sinew_sparsity *pattern, double least) {
    sinew_plan *plan = solver->plan;
    if (plan->restraint || sinew_slides(plan)) return false;
    sinew_set_plan_time(plan, time, solver->stride.held_time);
    sinew_evaluate(plan);
    sinew_fill_sparsity(pattern, least);
    plan->evaluated = false;
    return true;
}

// ---- Structure ----

static const uint32_t *find_parts(sinew_solver *solver, size_t *count) {
    return sinew_find_state_parts(solver->plan->model, count);
}

static const uint32_t *find_peers(sinew_solver *solver) {
    return sinew_find_peers(solver->plan->model);
}

static const bool *find_linear_states(sinew_solver *solver) {
    return sinew_find_linear_states(solver->plan->model);
}

static const sinew_position *find_positions(sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    const sinew_velocity *velocities = sinew_find_velocities(model);
    sinew_position *positions = SINEW_NEW(&model->scratch, sinew_position, solver->count);
    for (size_t k = 0; k < solver->count; k++)
        if (velocities[k].cell)
            positions[k] =
                (sinew_position){true, false, velocities[k].direct ? &model->state.cells[velocities[k].cell] : NULL};
    for (size_t k = 0; k < solver->plan->quaternions.count; k++) {
        const sinew_variable *attitude = solver->plan->quaternions.items[k];
        if (!sinew_turns_by_itself(solver->plan, attitude)) continue;
        sinew_position *own = &positions[attitude->cell - SINEW_FIRST_STATE];
        for (uint32_t cell = 0; cell < attitude->width * attitude->table->stride; cell++)
            if (own[cell].is_position)
                own[cell] = (sinew_position){true, true, &model->state.cells[attitude->derivative->cell + cell]};
    }
    return positions;
}

static void find_attitude_rates(sinew_solver *solver) {
    sinew_find_attitude_rates(solver->plan);
}

// One evaluation, with the arithmetic on vectors that goes with it in either kind of method.
static double count_work(const sinew_solver *solver) {
    const sinew_passes *passes = &solver->plan->passes;
    double work = 20 + (double)solver->count;
    for (size_t index = 0; index < passes->count; index++) {
        const sinew_pass *pass = &passes->items[index];
        const sinew_node *node = pass->node;
        const double count = (double)pass->count;
        if (!pass->needed) continue;
        if (node->member) work += count * node->array->count / (double)node->count * (double)node->member->uses.count;
        if (node->solving) work += sinew_count_work_of_unknowns(solver->plan);
        if (node->pairs) work += count * node->pairs->column_length * (double)node->pairs->graph.nodes.count / 8;
        if (node->starts) work += node->starts[node->count] * count / (double)node->count / 2;
        work += count * (double)(node->uses.count + node->terms.count) * (pass->count < SINEW_LANES ? 1 : 0.125);
    }
    return work;
}

// ---- Chained stages ----

static void prepare_chain(sinew_solver *solver, const sinew_chain *chain) {
    sinew_plan *plan = solver->plan;
    plan->companions[0] = chain ? chain->burst.before : NULL;
    plan->companions[1] = chain ? chain->change : NULL;
    if (chain)
        sinew_fuse_stages(plan, (uint32_t)chain->stages);
    else
        plan->fused_stages = 0, plan->stepper = NULL;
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
static size_t take_plain_steps(sinew_solver *solver, const sinew_chain *chain) {
    const sinew_burst *burst = &chain->burst;
    const int stages = chain->stages;
    sinew_plan *plan = solver->plan;
    double *cells = plan->model->state.cells;
    for (size_t step = 0; step < burst->steps; step++) {
        double times[SINEW_MOST_CHAINED];
        for (int k = 0; k < SINEW_MOST_CHAINED; k++) times[k] = sinew_time_in_burst(burst, step, k, false);
        cells[SINEW_HELD_TIME_CELL] = sinew_time_in_burst(burst, step, 0, true);
        for (int k = 0; k < stages; k++) {
            cells[SINEW_TIME_CELL] = times[k];
            sinew_derive_plainly(plan, chain->sinks[k]);
        }
        if (!*chain->blown_up) continue;
        *chain->blown_up = false;
        sinew_set_states(solver, burst->before);
        plan->evaluations -= (size_t)stages;
        return step;
    }
    return burst->steps;
}

static size_t take_burst(sinew_solver *solver, sinew_chain *chain) {
    const sinew_plan *plan = solver->plan;
    sinew_burst *burst = &chain->burst;
    const bool compiled = plan->stepper && burst->steps >= plan->stepper->fewest && !plan->restraint;
    const bool plain = plan->subdomain_count == 1 && !plan->grouped && sinew_derives_plainly(plan);
    if (!compiled && !plain) return 0;
    burst->first_held_time = solver->stride.held_time;
    for (int k = 0; k < chain->stages; k++)
        burst->first_times[k] = sinew_time_within(plan->model, sinew_time_of_node(&solver->stride, burst->nodes[k]),
                                                  burst->first_held_time);
    return compiled ? take_compiled_steps(solver, burst, chain->stages) : take_plain_steps(solver, chain);
}

static void take_chain(sinew_solver *solver, sinew_chain *chain) {
    sinew_plan *plan = solver->plan;
    const sinew_stride *stride = &solver->stride;
    if (plan->stepper) {
        chain->burst.steps = 1, chain->burst.grid = (sinew_grid){0}, chain->burst.tick = 0;
        if (take_burst(solver, chain)) return;
    }
    if (!sinew_can_derive_stages(plan)) {
        for (int k = 0; k < chain->stages; k++)
            derive(solver, sinew_time_of_node(stride, chain->burst.nodes[k]), chain->sinks[k]);
        return;
    }
    double times[SINEW_MOST_CHAINED];
    for (int k = 0; k < chain->stages; k++) times[k] = sinew_time_of_node(stride, chain->burst.nodes[k]);
    sinew_set_plan_time(plan, stride->from, stride->held_time);
    sinew_derive_stages(plan, times, chain->sinks);
}

// ---- Failures ----

static const char *name_state(sinew_solver *solver, size_t state, const sinew_place **place) {
    return sinew_cell_name(solver->plan->model, SINEW_FIRST_STATE + (uint32_t)state, place);
}

static void check_decided(void *model) {
    sinew_check_decided(model, &((sinew_model *)model)->graph->nodes);
}

// The step's later stages are NaN throughout. So this goes straight ahead from its start, to where the first appears.
static const char *explain_not_finite(sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    sinew_explain_unknowns(solver->plan);
    const size_t count = solver->count;
    const double *here = sinew_duplicate(&model->scratch, solver->states, count, sizeof(double));
    double *slopes = SINEW_NEW(&model->scratch, double, count), *ahead = SINEW_NEW(&model->scratch, double, count);
    const double from = solver->stride.from, reach = fmin(solver->stride.to, model->run.end) - from;
    solver->plan->evaluated = false;
    sinew_find_slopes(solver, from, slopes);
    size_t found = sinew_first_not_finite(solver, slopes);
    for (int power = -DBL_MANT_DIG; found == count && power <= 1; power++) {
        sinew_move_states(solver, here, ldexp(reach, power), slopes);
        sinew_find_slopes(solver, from + ldexp(reach, power), ahead);
        found = sinew_first_not_finite(solver, ahead);
    }
    sinew_evaluate(solver->plan);
    const sinew_status status = found < count ? sinew_try(&model->fault, check_decided, model) : SINEW_OK;
    const char *origin = "";
    if (found < count && status == SINEW_OK)
        origin = sinew_find_origin(model, sinew_find_rate_cells(model, &model->scratch)[SINEW_FIRST_STATE + found]);
    sinew_set_states(solver, here);
    if (status != SINEW_OK) sinew_raise_again(&model->fault);
    return origin;
}

static void explain_underflow(sinew_solver *solver, size_t state) {
    sinew_explain_unknowns(solver->plan);
    sinew_explain_locking(solver->plan, SINEW_FIRST_STATE + (uint32_t)state, solver->stride.from);
}

// ---- Solvers ----

sinew_solver sinew_pose_problem(sinew_plan *plan, sinew_statistics *statistics) {
    static const sinew_callbacks calls = {.derive = derive,
                                          .find_cone = find_cone,
                                          .derive_cone = derive_cone,
                                          .find_sparsity = find_sparsity,
                                          .find_jacobian = find_jacobian,
                                          .find_parts = find_parts,
                                          .find_peers = find_peers,
                                          .find_linear_states = find_linear_states,
                                          .find_positions = find_positions,
                                          .find_attitude_rates = find_attitude_rates,
                                          .count_work = count_work,
                                          .prepare_chain = prepare_chain,
                                          .take_chain = take_chain,
                                          .take_burst = take_burst,
                                          .name_state = name_state,
                                          .explain_not_finite = explain_not_finite,
                                          .explain_underflow = explain_underflow};
    sinew_model *model = plan->model;
    return (sinew_solver){
        .problem = {.calls = &calls,
                    .start = model->run.start,
                    .end = model->run.end,
                    .isa = plan->isa,
                    .arena = &model->build,
                    .scratch = &model->scratch,
                    .fault = &model->fault,
                    .pool = &plan->pool,
                    .evaluated = &plan->evaluated,
                    .evaluations = &plan->evaluations,
                    .jitter = plan->projector ? &plan->projector->jitter : NULL,
                    .iterates = sinew_has_roots(plan),
                    .followed = {model->graph->border.count, model->state.cells + model->graph->border.offsets,
                                 model->state.cells + model->graph->border.errors}},
        .plan = plan,
        .states = model->state.cells + SINEW_FIRST_STATE,
        .count = model->graph->states_end - SINEW_FIRST_STATE,
        .rtol = model->run.rtol,
        .atol = model->spec->run_values[SINEW_RUN_ATOL] ? model->run.atol : 0,
        .longest_step = model->run.dt > 0 ? model->run.dt : INFINITY,
        .statistics = statistics};
}

void sinew_create_solver(sinew_solver *solver, const sinew_integrator *integrator, sinew_plan *plan,
                         sinew_statistics *statistics) {
    *solver = sinew_pose_problem(plan, statistics);
    sinew_start_solver(solver, integrator);
    size_t place = 0;
    for (uint32_t cell; solver->tolerance && (cell = sinew_next_projected_state(plan, &place));)
        sinew_declare_projected(solver, cell - SINEW_FIRST_STATE);
}

void sinew_move_within(sinew_solver *solver, double time) {
    sinew_interpolate(solver, time);
    if (solver->plan->quaternions.count > 0) sinew_normalise_quaternions(solver->plan);
    sinew_set_plan_time(solver->plan, time, solver->stride.held_time);
    sinew_note_move(solver);
}
