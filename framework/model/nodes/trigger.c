#include "model/nodes/trigger.h"

#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/build.h"
#include "model/cells.h"
#include "model/expand/definition.h"
#include "model/expand/template.h"
#include "model/hooks/instants.h"
#include "model/nodes/update.h"
#include "model/nodes/watch.h"
#include "model/table.h"

#include <math.h>

sinew_triggers *sinew_triggers_of(sinew_model *model) {
    if (!model->graph->triggers) model->graph->triggers = SINEW_NEW(&model->build, sinew_triggers, 1);
    return model->graph->triggers;
}

sinew_formula *sinew_add_formula(const sinew_binder *binder, sinew_terms terms, const sinew_value *value) {
    sinew_model *model = binder->model;
    uint32_t first = sinew_add_cells(model, terms.width * binder->count, NULL);
    sinew_formula *formula = SINEW_NEW(&model->build, sinew_formula, 1);
    formula->wire =
        sinew_add_wire(binder, terms, sinew_cell_run(model, first, binder->count), (uint32_t)binder->count, value);
    formula->nodes = *binder->nodes;
    for (size_t k = 0; k < formula->nodes.count; k++) formula->nodes.items[k]->in_formula = true;
    sinew_triggers *triggers = sinew_triggers_of(model);
    SINEW_APPEND(&model->build, triggers->formulas, formula);
    return formula;
}

static bool is_given(const sinew_array *array, const sinew_field *field) {
    return field->fallback || sinew_first_with_key(array->definitions, field->name);
}

bool sinew_is_sampled(const sinew_array *array) {
    const sinew_type *type = array->table->type;
    for (size_t k = 0; type && k < type->field_count; k++)
        if (type->fields[k].timing == SINEW_EVERY && is_given(array, &type->fields[k])) return true;
    return false;
}

void sinew_note_tick_write(sinew_model *model, sinew_variable *variable, uint32_t cell, sinew_tick_write write) {
    if (!model->graph->tick_writes)
        model->graph->tick_writes = SINEW_NEW(&model->build, uint8_t, model->graph->variables_end);
    model->graph->tick_writes[cell] = (uint8_t)write;
    variable->assigned = true;
}

void sinew_add_sample(const sinew_binder *binder, sinew_terms terms, const uint32_t *cells, const sinew_value *value) {
    sinew_arena *build = &binder->model->build;
    sinew_triggers *triggers = sinew_triggers_of(binder->model);
    sinew_variable *variable = binder->array->table->variables.items[binder->defining->index];
    sinew_formula *formula = sinew_add_formula(binder, terms, value);
    sinew_act *acts = SINEW_NEW(build, sinew_act, binder->count);
    for (uint32_t k = 0; k < binder->count; k++) {
        sinew_target *targets = SINEW_NEW(build, sinew_target, terms.width);
        for (uint32_t component = 0; component < terms.width; component++) {
            uint32_t cell = cells[k] + component * variable->table->stride;
            targets[component] = (sinew_target){cell, k, component, variable, formula};
            sinew_note_tick_write(binder->model, variable, cell, SINEW_SAMPLE);
        }
        acts[k] = (sinew_act){.array = binder->array,
                              .targets = targets,
                              .element = binder->elements[k],
                              .target_count = terms.width,
                              .is_sample = true};
        SINEW_APPEND(build, triggers->samples, &acts[k]);
    }
}

// ---- The fields of one array ----

typedef struct binding {
    sinew_model *model;
    sinew_array *array, *store;
    sinew_act *acts;
    const sinew_field *field;
    const sinew_variable *memory;
    sinew_cue *clocks; // by element, for the samples to copy
} binding;

static uint32_t memory_cell(const binding *work, uint32_t element) {
    return sinew_cell_of(work->memory, 0, sinew_row_of(work->store, element));
}

static uint32_t field_number(const binding *work) {
    return (uint32_t)(work->field - work->store->table->type->fields);
}

static sinew_cue new_cue(const binding *work, uint32_t element, double time) {
    uint32_t memory = memory_cell(work, element);
    if (work->model->graph->origins[memory] == SINEW_UNGIVEN) work->model->state.cells[memory] = NAN;
    return (sinew_cue){.act = &work->acts[element], .time = time, .memory = memory, .field = field_number(work)};
}

static void bind_periods(binding *work, const sinew_binder *binder, const sinew_value *value) {
    sinew_model *model = work->model;
    const sinew_ref *sources = sinew_bind_instants(binder, value);
    const sinew_term *period = sources ? NULL : sinew_bind_constant(binder, value, 1, "s").at[0];
    for (size_t k = 0; k < binder->count; k++) {
        sinew_cue cue = new_cue(work, binder->elements[k], sources ? 0 : sinew_constant_at(period, k));
        if (sources)
            cue.source = sources[k], cue.naming = value;
        else
            sinew_check_period(model, cue.time, value);
        work->clocks[binder->elements[k]] = cue;
        if (cue.act->hook || cue.act->is_event) SINEW_APPEND(&model->build, model->graph->triggers->ticks, cue);
    }
}

static void bind_times(binding *work, const sinew_binder *binder, const sinew_value *value) {
    sinew_model *model = work->model;
    if (value->kind == SINEW_LIST && value->count == 0) return;
    sinew_terms times = sinew_bind_value(binder, value);
    sinew_check_units(binder, "s", times, value);
    if (!sinew_all_constant(times))
        sinew_refuse(&model->fault, &value->place,
                     "'%s' must be constant; for a time that changes, use a condition such as t >= other.time + 2",
                     binder->key);
    sinew_check_size(model, (double)times.width * (double)binder->count, &value->place);
    for (uint32_t item = 0; item < times.width; item++)
        for (size_t k = 0; k < binder->count; k++) {
            double time = sinew_constant_at(times.at[item], k);
            if (isnan(time)) sinew_refuse(&model->fault, &value->place, "'%s' is not a number", binder->key);
            if (isfinite(time))
                SINEW_APPEND(&model->build, model->graph->triggers->alarms, new_cue(work, binder->elements[k], time));
        }
}

static void bind_conditions(binding *work, const sinew_binder *binder, const sinew_value *value) {
    sinew_model *model = work->model;
    uint32_t *memory = SINEW_NEW(&model->build, uint32_t, binder->count);
    for (size_t k = 0; k < binder->count; k++) memory[k] = memory_cell(work, binder->elements[k]);
    sinew_condition condition = {.count = binder->count,
                                 .acts = work->acts,
                                 .memory = memory,
                                 .memory_stride = work->store->table->stride,
                                 .field = field_number(work)};
    sinew_bind_condition(*binder, value, condition);
}

static void bind_assignments(const binding *work, sinew_binder binder, const sinew_value *value) {
    binder.ticks = work->memory;
    sinew_bind_assignments(binder, value, work->acts);
    for (size_t k = 0; k < binder.count; k++)
        work->acts[binder.elements[k]].tally = memory_cell(work, binder.elements[k]);
}

static void bind_piece(void *context, const sinew_definition *definition, sinew_binder *binder) {
    binding *work = context;
    sinew_timing timing = work->field->timing;
    if (timing == SINEW_EVERY) bind_periods(work, binder, definition->value);
    if (timing == SINEW_AT) bind_times(work, binder, definition->value);
    if (timing == SINEW_WHEN) bind_conditions(work, binder, definition->value);
    if (timing == SINEW_ASSIGNS) bind_assignments(work, *binder, definition->value);
}

// The field's definitions, ending with its DEFAULT, which sees the module's own names.
static const sinew_definition *definitions_of(const binding *work) {
    sinew_model *model = work->model;
    const char *key = work->field->name;
    if (work->array->members) sinew_shared_setting(model, work->array, key);
    sinew_definition *list = NULL, **end = &list;
    for (const sinew_definition *given = work->array->definitions; (given = sinew_first_with_key(given, key));
         given = given->older) {
        *end = sinew_duplicate(&model->scratch, given, 1, sizeof *given);
        end = &(*end)->older;
        *end = NULL;
    }
    if (!work->field->fallback) return list;
    *end = SINEW_NEW(&model->scratch, sinew_definition, 1);
    **end = (sinew_definition){.key = key,
                               .value = sinew_implied_value(&model->build, work->array, key, work->field->fallback),
                               .component = -1,
                               .inside = true};
    return list;
}

static void make_acts(binding *work) {
    sinew_model *model = work->model;
    sinew_table *table = work->store->table;
    bool is_event = false;
    for (size_t k = 0; k < table->type->field_count; k++) is_event |= table->type->fields[k].timing > SINEW_EVERY;
    if (!table->tick && sinew_hook_of(table->type, SINEW_ON_TICK))
        table->tick = sinew_table_node(model, table, SINEW_HOOK_NODE, NULL);
    sinew_triggers_of(model);
    work->clocks = SINEW_NEW(&model->scratch, sinew_cue, work->store->count);
    work->acts = SINEW_NEW(&model->build, sinew_act, work->store->count);
    for (uint32_t k = 0; k < work->store->count; k++)
        work->acts[k] = (sinew_act){.array = work->store, .hook = table->tick, .element = k, .is_event = is_event};
}

// Returns the elements' clocks, or NULL.
static const sinew_cue *bind_array(sinew_model *model, sinew_array *array) {
    binding work = {.model = model, .array = array, .store = sinew_store_of(array)};
    const sinew_table *table = work.store->table;
    for (size_t k = 0; table->type && k < table->type->field_count; k++) {
        const sinew_field *field = work.field = &table->type->fields[k];
        if (field->timing == SINEW_UNTIMED || field->timing == SINEW_STEP_SIZE) continue;
        if (!is_given(array, field) && field->required) sinew_refuse_missing(model, array, field);
        if (!is_given(array, field)) continue;
        if (!work.acts) make_acts(&work);
        work.memory = sinew_variable_named(table, sinew_memory_name(&model->scratch, field));
        const bool *given =
            sinew_each_piece(model, work.store, definitions_of(&work), field->name, -1, bind_piece, &work);
        if (field->required && memchr(given, false, work.store->count)) sinew_refuse_missing(model, array, field);
    }
    return work.clocks;
}

// ---- The whole model ----

static void clock_samples(sinew_model *model, const sinew_cue *const *clocks) {
    for (size_t k = 0; k < model->graph->triggers->samples.count; k++) {
        sinew_act *act = model->graph->triggers->samples.items[k];
        sinew_cue cue = clocks[act->array->id][act->element];
        if (!cue.act)
            sinew_refuse(&model->fault, sinew_place_of(act->array),
                         "some elements of %s sample and hold, so %s needs a period too", act->array->name,
                         sinew_instance_path(&model->scratch, act->array, act->element));
        cue.act = act;
        SINEW_APPEND(&model->build, model->graph->triggers->ticks, cue);
    }
}

static void find_step_settings(sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names) {
            if (variable->field.timing != SINEW_STEP_SIZE) continue;
            sinew_triggers *triggers = sinew_triggers_of(model);
            variable->read = true;
            SINEW_APPEND(&model->build, triggers->step_settings, variable);
        }
}

bool sinew_is_writable(const sinew_model *model, const sinew_variable *variable, uint32_t cell) {
    return variable->field.role == SINEW_STATE ||
           (variable->field.role == SINEW_INPUT && model->graph->origins[cell] != SINEW_WIRED &&
            sinew_tick_write_of(model, cell) != SINEW_SAMPLE);
}

bool sinew_program_may_write(const sinew_model *model, const sinew_variable *variable, uint32_t cell) {
    return variable->field.role == SINEW_HELD ? !variable->hidden && !variable->field.fixed
                                              : sinew_is_writable(model, variable, cell);
}

void sinew_add_triggers(sinew_model *model) {
    sinew_arena mark = model->scratch;
    find_step_settings(model);
    const sinew_cue **clocks = SINEW_NEW(&model->scratch, const sinew_cue *, model->graph->arrays.count);
    for (size_t id = 1; id < model->graph->arrays.count; id++)
        if (!model->graph->arrays.items[id]->is_members) clocks[id] = bind_array(model, model->graph->arrays.items[id]);
    if (model->graph->triggers) clock_samples(model, clocks);
    for (size_t k = 0; model->graph->triggers && k < model->graph->triggers->formulas.count; k++) {
        sinew_formula *formula = model->graph->triggers->formulas.items[k];
        formula->needs_evaluation = sinew_reads_computed(model, &formula->nodes);
    }
    sinew_rewind(&model->scratch, mark);
}
