// Running the acts that are due: first all of them read, then all of them write.
#include "event/events.h"
#include "model/cells.h"
#include "model/declare/type.h"
#include "model/hooks/hook.h"
#include "model/nodes/give.h"
#include "model/table.h"
#include "plan/constrain.h"

#include <sinew/services.h>

enum { COLUMN_GAIN = 16 }; // about how much quicker an element is in a column than alone

static uint64_t cause_bit(uint32_t field) {
    return UINT64_C(1) << field % 64;
}

void sinew_make_due(sinew_events *events, sinew_act *act, uint32_t field) {
    if (!act->causes) SINEW_APPEND(&events->model->build, events->due, act);
    act->causes |= cause_bit(field);
}

static double value_for(sinew_events *events, const sinew_act *act, const sinew_target *target) {
    sinew_formula *formula = target->formula;
    const sinew_node *wire = formula->wire;
    if (formula->batch != events->batches) {
        if (formula->needs_evaluation) sinew_evaluate_for_model(events->plan);
        if (formula->nodes.count == 1 && wire->count > COLUMN_GAIN * events->due.count * act->target_count)
            return sinew_evaluate_element(events->model, wire, target->element, target->component);
        sinew_run_calls(formula->program->items, formula->program->count);
        formula->batch = events->batches;
    }
    return events->model->state.cells[wire->targets[target->element] + target->component * wire->stride];
}

static void queue_change(sinew_events *events, sinew_change change) {
    SINEW_APPEND(&events->model->build, events->changes, change);
}

static bool reads_computed(sinew_model *model, const sinew_node *hook, uint32_t own_row) {
    for (const sinew_use *use = hook->uses.items; use < hook->uses.items + hook->uses.count; use++) {
        uint32_t row = own_row;
        const sinew_variable *variable = use->kind == SINEW_READS ? sinew_reach_of(model, use, &row) : NULL;
        if (variable && sinew_is_computed(variable)) return true;
    }
    return false;
}

// What all the ticks of one table share.
typedef struct sinew_ticking {
    sinew_frame frame;
    const sinew_variable **written; // by the frame's own slots
    bool reads_computed;            // unless it has links, whose targets may differ
} ticking;

static const ticking *ticking_of(sinew_events *events, const sinew_node *hook) {
    sinew_model *model = events->model;
    if (events->tickings[hook->table->id]) return events->tickings[hook->table->id];
    ticking made = {.frame = sinew_lasting_frame(model, hook, &model->build),
                    .reads_computed = reads_computed(model, hook, 0)};
    made.written = SINEW_NEW(&model->build, const sinew_variable *, made.frame.written_count);
    for (size_t k = 0; k < made.frame.written_count; k++)
        made.written[k] = sinew_variable_at(model, made.frame.own[k].cell);
    return events->tickings[hook->table->id] = sinew_duplicate(&model->build, &made, 1, sizeof made);
}

static void run_hook(sinew_events *events, const sinew_act *act) {
    sinew_model *model = events->model;
    const ticking *shared = ticking_of(events, act->hook);
    const sinew_frame *frame = &shared->frame;
    const uint32_t row = sinew_row_of(act->array, act->element);
    // Those that tick with it must read what the old private data gave.
    if ((events->due.count > 1 && sinew_law_reads_data(act->hook->table)) ||
        (frame->all_own ? shared->reads_computed : reads_computed(model, act->hook, row)))
        sinew_evaluate_for_model(events->plan);
    sinew_load_frame(frame, row);
    events->acting = act;
    sinew_call_frame_hook(frame, act->array, act->element, SINEW_ON_TICK);
    for (size_t k = 0; k < frame->written_count; k++) {
        const uint32_t cell = frame->own[k].cell + row;
        const double number = frame->slots[frame->own[k].slot];
        if (number != model->state.cells[cell])
            queue_change(events, (sinew_change){cell, number, shared->written[k], act, NULL});
    }
}

// ---- Writing ----

static const char *name_of(sinew_model *model, const sinew_act *act) {
    return sinew_instance_path(&model->scratch, act->array, act->element);
}

static const sinew_place *place_of(const sinew_change *change) {
    return change->value ? &change->value->place : sinew_place_of(change->act->array);
}

static void check_change(sinew_events *events, const sinew_change *change) {
    sinew_model *model = events->model;
    double time = model->state.cells[SINEW_TIME_CELL], number = change->number;
    if (change->variable->field.role == SINEW_HELD) return;
    const char *objection = sinew_objection_to(change->variable, number);
    if (objection)
        sinew_raise(&model->fault, SINEW_FAILED, place_of(change), "%s %s, but %s sets it to %g at t = %.15g",
                    sinew_cell_name(model, change->cell, NULL), objection, name_of(model, change->act),
                    isnan(number) ? NAN : number, time);
    if (!events->change_of[change->cell]) return;
    const sinew_change *other = &events->changes.items[events->change_of[change->cell] - 1];
    if (other->number != number && !(fabs(other->number - number) < 4 * SINEW_ROUNDING * fabs(number)))
        sinew_raise(&model->fault, SINEW_FAILED, place_of(change),
                    "at t = %.15g, %s sets %s to %.15g and %s sets it to %.15g; make their conditions exclude each "
                    "other, or let a single event decide the value",
                    time, name_of(model, other->act), sinew_cell_name(model, change->cell, NULL), other->number,
                    name_of(model, change->act), number);
}

// A count that only Trackers read need not restart the solver.
static bool affects_run(const sinew_variable *variable) {
    return variable->field.role == SINEW_STATE || variable->read || variable->is_derivative ||
           sinew_has_law(variable->table->type);
}

void sinew_note_change(sinew_events *events) {
    events->changed = true;
    events->plan->evaluated = events->contacts.aimed = false;
}

// A bounce that sets one component of a velocity on a sloping rail would be undone, and the body would fall through.
static void check_kept(sinew_events *events, const sinew_change *change) {
    sinew_model *model = events->model;
    if (change->variable->field.role != SINEW_STATE || change->variable->field.shape == SINEW_QUAT ||
        !sinew_is_far(fabs(model->state.cells[change->cell] - change->number), fabs(change->number)))
        return;
    uint32_t cells[SINEW_WIDEST_SHAPE];
    for (uint32_t left = sinew_constrained_cells(events->plan, change->cell, cells); left > 0; left--)
        if (!events->change_of[cells[left - 1]] && model->state.cells[cells[left - 1]] != 0)
            sinew_raise(&model->fault, SINEW_FAILED, place_of(change),
                        "at t = %.15g, %s sets %s alone, but a constraint ties it to the other components; set the "
                        "whole of '%s'",
                        model->state.cells[SINEW_TIME_CELL], name_of(model, change->act),
                        sinew_cell_name(model, change->cell, NULL), change->variable->field.name);
}

static void make_changes(sinew_events *events) {
    const sinew_change *changes = events->changes.items;
    const size_t first = events->changes_made;
    bool replan = false;
    for (size_t k = first; k < events->changes.count; k++) {
        check_change(events, &changes[k]);
        events->change_of[changes[k].cell] = (uint32_t)k + 1;
    }
    for (; events->changes_made < events->changes.count; events->changes_made++) {
        const sinew_change *change = &changes[events->changes_made];
        double *cell = &events->model->state.cells[change->cell];
        if (*cell != change->number && affects_run(change->variable)) {
            bool aimed = events->contacts.aimed && change->variable->field.role == SINEW_STATE;
            sinew_note_change(events);
            events->contacts.aimed = aimed;
            replan |= change->variable->uniform || change->variable->dormant;
        }
        *cell = change->number;
    }
    if (replan) sinew_compile_plan(events->plan);
    if (!events->changed || !sinew_constrain(events->plan, SINEW_AFTER_CHANGE)) return;
    for (size_t k = first; k < events->changes.count; k++) check_kept(events, &changes[k]);
}

void sinew_run_due(sinew_events *events) {
    bool law_changed = false;
    if (events->before_acts && events->due.count > 0) events->before_acts(events->acts_context);
    events->batches++;
    for (size_t k = 0; k < events->due.count; k++) {
        sinew_act *act = events->due.items[k];
        for (size_t j = 0; j < act->target_count; j++) {
            const sinew_target *target = &act->targets[j];
            queue_change(events, (sinew_change){target->cell, value_for(events, act, target), target->variable, act,
                                                target->formula->wire->value});
        }
        if (act->tally) events->model->state.cells[act->tally]++;
        if (act->hook) run_hook(events, act);
        law_changed |= act->hook && sinew_law_reads_data(act->hook->table);
        events->solver->statistics->events += act->is_event && !act->is_ghost;
        act->causes = 0;
    }
    events->due.count = 0;
    if (law_changed) sinew_note_change(events); // no one can tell what a hook did to private data
    make_changes(events);
}

void sinew_end_round(sinew_events *events) {
    for (size_t k = 0; k < events->changes.count; k++) events->change_of[events->changes.items[k].cell] = 0;
    events->changes.count = events->changes_made = 0;
}

// ---- For the hook ----

bool sinew_is_cause(const sinew_events *events, sinew_module *module, const char *name) {
    const sinew_type *type = events->acting->hook->table->type;
    const sinew_field *field = sinew_field_named(type, name);
    if (!field || !sinew_is_trigger(field))
        sinew_fail(module, NULL, "%s has no EVERY, AT or WHEN '%s'", type->name, name);
    return events->acting->causes & cause_bit((uint32_t)(field - type->fields));
}

static const sinew_use *linked_use(const sinew_node *hook, const char *path) {
    size_t length = strcspn(path, ".");
    for (const sinew_use *use = hook->uses.items; path[length] && use < hook->uses.items + hook->uses.count; use++)
        if (use->link && use->kind == SINEW_READS && strncmp(use->link->field.name, path, length) == 0 &&
            !use->link->field.name[length] && sinew_same_text(use->link->ports[use->port].name, path + length + 1))
            return use;
    return NULL;
}

void sinew_queue_linked(sinew_events *events, sinew_module *module, const char *path, const double *numbers) {
    sinew_model *model = events->model;
    const sinew_act *act = events->acting;
    const sinew_use *use = linked_use(act->hook, path);
    if (!use) sinew_fail(module, NULL, "no link of %s READs '%s'", act->hook->table->name, path);
    uint32_t row = sinew_row_of(act->array, act->element);
    sinew_variable *variable = (sinew_variable *)sinew_reach_of(model, use, &row);
    for (uint32_t component = 0; component < use->width; component++) {
        uint32_t cell = sinew_cell_of(variable, component, row);
        if (!sinew_is_writable(model, variable, cell))
            sinew_fail(module, NULL, "%s cannot be written: it is neither a state nor a constant input",
                       sinew_cell_name(model, cell, NULL));
        sinew_note_tick_write(model, variable, cell, SINEW_ASSIGNED);
        queue_change(events, (sinew_change){cell, numbers[component], variable, act, NULL});
    }
}
