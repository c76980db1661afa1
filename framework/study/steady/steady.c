#include "model/nodes/give.h"
#include "model/table.h"
#include "study/frozen.h"
#include "study/steady/trim.h"

#include "model/nodes/purity.h"

#include <math.h>
#include <sinew/linear.h>
#include <stdio.h>

// A condition that has turned true on the way would have fired, and a run would have gone elsewhere.
static void check_conditions(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    if (!sim->timeline.events) return;
    double *guards = SINEW_NEW(&model->scratch, double, model->graph->triggers->guard_count);
    sinew_read_guards(sim->timeline.events, guards);
    for (size_t k = 0; k < model->graph->triggers->conditions.count; k++) {
        const sinew_condition *condition = &model->graph->triggers->conditions.items[k];
        for (uint32_t element = 0; element < condition->count; element++) {
            const sinew_instance instance = {condition, element};
            if (*sinew_memory_of(model, instance, SINEW_PHASE) != SINEW_FALSE ||
                !sinew_may_hold(instance, guards, NULL))
                continue;
            const sinew_node *wire = condition->formula->wire;
            sinew_raise(&model->fault, SINEW_FAILED, &wire->value->place,
                        "found no equilibrium: %s would fire on the way to it, and steady does not follow events",
                        sinew_instance_path(&model->scratch, wire->array, wire->elements[element]));
        }
    }
}

static bool has_events(const sinew_triggers *triggers) {
    return triggers && (triggers->conditions.count > 0 || triggers->alarms.count > 0);
}

typedef struct job {
    sinew_frozen *frozen;
    sinew_goal goal;
} job;

static void search(void *context) {
    const job *asked = context;
    sinew_search_equilibrium(asked->frozen, asked->goal);
}

static void search_and_check(void *context) {
    const sinew_frozen *frozen = ((const job *)context)->frozen;
    sinew_sim *sim = frozen->sim;
    sinew_fault *fault = &sim->model.fault;
    if (sinew_try(fault, search, context) != SINEW_OK) {
        const size_t length = strlen(fault->message);
        if (!sim->stopped && has_events(sim->model.graph->triggers))
            snprintf(fault->message + length, sizeof fault->message - length,
                     "\nsteady ignores Events after the start; if they bring this model to rest, run it instead");
        sinew_raise_again(fault);
    }
    sinew_evaluate(&sim->plan);
    for (size_t k = 0; k < sim->timeline.bounded_wires.count; k++)
        sinew_check_wire(&sim->model, sim->timeline.bounded_wires.items[k], SINEW_FAILED);
    check_conditions(sim);
}

void sinew_move_to_equilibrium(sinew_frozen *frozen, sinew_goal goal) {
    sinew_sim *sim = frozen->sim;
    const double *start = sinew_duplicate(&sim->model.scratch, frozen->solver.states, frozen->count, sizeof(double));
    const sinew_status status = sinew_try(&sim->model.fault, search_and_check, &(job){frozen, goal});
    if (status != SINEW_OK) sinew_set_states(&frozen->solver, start);
    sinew_note_write(sim);
    if (status != SINEW_OK) sinew_raise_again(&sim->model.fault);
}

typedef struct call {
    sinew_sim *sim;
    const sinew_steady_request *request;
} call;

// A delay decides only whether an equilibrium is stable.
static void find_and_observe(void *context) {
    const call *asked = context;
    sinew_sim *sim = asked->sim;
    const sinew_goal goal = sinew_goal_of(asked->request);
    sinew_make_ready(sim);
    sinew_bypass_delays(sim, goal != SINEW_STABLE);
    sinew_trim(sim, asked->request);
    sinew_frozen frozen = sinew_freeze(sim, "steady");
    sinew_begin_writing(sim);
    sinew_move_to_equilibrium(&frozen, goal);
    sinew_check_statics(&sim->model);
    for (size_t k = 0; k < sim->timeline.observers.count; k++) sim->timeline.observers.items[k].observer->latest = NAN;
    sinew_observe(sim, sim->time, true);
}

sinew_status sinew_find_equilibrium(sinew_sim *sim, const sinew_steady_request *request) {
    const sinew_steady_request plain = {0};
    const sinew_status status =
        sinew_end_writing(sim, sinew_guard_updates(sim, find_and_observe, &(call){sim, request ? request : &plain}));
    sinew_bypass_delays(sim, false);
    return status;
}

sinew_status sinew_steady(sinew_sim *sim) {
    return sinew_find_equilibrium(sim, NULL);
}
