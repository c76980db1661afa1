#include "native/trial.h"

#include "base/hash.h"
#include "solve/burst.h"
#include "solve/stage.h"
#include "unknowns/compile.h"

#include <sinew/elementary.h>

// At rest, or in a regular layout, a number from the wrong place may well be the right one.
static void disturb_states(sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, state, model->graph->tables.items[k]->variable_names)
            for (uint32_t at = 0; state->field.role == SINEW_STATE && at < state->width * state->table->rows; at++) {
                const uint32_t cell = sinew_cell_of(state, at / state->table->rows, at % state->table->rows);
                const double share = 1e-6 * sinew_uniform_from(sinew_mix(0, cell)), number = model->state.cells[cell];
                model->state.cells[cell] = number == 0 ? share : number * (1 + share);
            }
}

// Padding may differ, and so may the bits of a NaN. Returns 0 if a state is not finite.
static uint64_t hash_of_variables(const sinew_model *model, bool states_only) {
    uint64_t hash = 0;
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names) {
            const bool is_state = variable->field.role == SINEW_STATE;
            for (uint32_t j = 0; (states_only ? is_state : sinew_is_computed(variable)) && j < variable->width; j++) {
                const double *column = &model->state.cells[sinew_cell_of(variable, j, 0)];
                for (size_t row = 0; row < variable->table->rows; row++) {
                    if (is_state && !isfinite(column[row])) return 0;
                    hash = sinew_mix(hash, isnan(column[row]) ? 1 : sinew_bits_of(column[row]));
                }
            }
        }
    return hash;
}

// By no method in particular, and with the time standing still. Returns false if the stepper met a blow-up.
static bool take_step(sinew_plan *plan, sinew_stepper *stepper) {
    sinew_model *model = plan->model;
    double *before = SINEW_NEW(&model->scratch, double, model->graph->states_end),
           *change = SINEW_NEW(&model->scratch, double, model->graph->states_end);
    const uint32_t count = plan->fused_stages ? plan->fused_stages : 1;
    const double length = model->run.dt > 0 ? model->run.dt : 1e-3;
    sinew_burst burst = {.steps = 1,
                         .first_held_time = model->state.cells[SINEW_HELD_TIME_CELL],
                         .states = model->state.cells + SINEW_FIRST_STATE,
                         .before = before};
    sinew_stage stages[SINEW_MOST_CHAINED];
    sinew_sink *sinks[SINEW_MOST_CHAINED];
    for (uint32_t k = 0; k < count; k++) {
        burst.first_times[k] = model->state.cells[SINEW_TIME_CELL];
        burst.weights[k] = length / (count + k), burst.advances[k] = length / (2 + k);
        const sinew_advance advance = {burst.states,      before, change,        burst.weights[k],
                                       burst.advances[k], k == 0, k + 1 == count};
        stages[k] = (sinew_stage){.sink = sinew_stage_sink(plan->isa), .advance = advance};
        sinks[k] = &stages[k].sink;
    }
    plan->evaluated = false;
    if (stepper) return stepper->take(stepper, &burst);
    if (sinew_can_derive_stages(plan))
        sinew_derive_stages(plan, burst.first_times, sinks);
    else
        for (uint32_t k = 0; k < count; k++) sinew_derive(plan, sinks[k]);
    return true;
}

uint64_t sinew_try_plan(sinew_plan *plan, sinew_stepper *stepper) {
    sinew_model *model = plan->model;
    const sinew_plan was = *plan;
    const sinew_arena mark = model->scratch;
    const size_t count = model->graph->states_end - SINEW_FIRST_STATE;
    double *states = model->state.cells + SINEW_FIRST_STATE;
    const double *kept = sinew_duplicate(&model->scratch, states, count, sizeof *states);
    plan->restraint = NULL, plan->amendment = NULL, plan->evaluated = false;
    disturb_states(model);
    sinew_evaluate(plan);
    const uint64_t evaluated =
        sinew_mix(hash_of_variables(model, false), plan->projector ? sinew_hash_projection(plan) : 0);
    const uint64_t stepped = take_step(plan, stepper) ? hash_of_variables(model, true) : 0;

    memcpy(states, kept, count * sizeof *states);
    plan->restraint = was.restraint, plan->amendment = was.amendment, plan->stepper = was.stepper,
    plan->evaluated = false;
    (was.evaluated && was.shown ? sinew_evaluate_shown : sinew_evaluate)(plan);
    plan->evaluated = was.evaluated, plan->evaluations = was.evaluations;
    sinew_rewind(&model->scratch, mark);
    return sinew_mix(evaluated, stepped);
}
