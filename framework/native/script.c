#include "native/script.h"

#include "base/hash.h"
#include "native/sources.h"

extern const sinew_type *const sinew_builtin_types[];

// An operation weighs one, and an update one more for each slot of its struct.
enum { WEIGHT_OF_UPDATE = 10, WEIGHT_OF_FLOW = 8 };

// ---- Sources ----

static const char *carried_source(const sinew_type *type) {
    const sinew_type *const *builtin = sinew_builtin_types;
    while (*builtin && *builtin != type) builtin++;
    for (const sinew_carried_source *source = sinew_sources; *builtin && source->name; source++) {
        const char *found = strstr(type->file, source->name);
        if (found && sinew_same_text(found, source->name)) return source->name;
    }
    return NULL;
}

static const sinew_loaded_plugin *plugin_source(const sinew_plugins *plugins, const sinew_type *type) {
    for (size_t k = 0; plugins && k < plugins->count; k++) {
        const sinew_loaded_plugin *plugin = &plugins->items[k];
        for (size_t j = 0; plugin->source && plugin->types->first + j < plugin->types->end; j++)
            if (plugin->types->first[j] == type) return plugin;
    }
    return NULL;
}

sinew_scribe sinew_make_scribe(sinew_plan *plan, const sinew_plugins *plugins) {
    sinew_model *model = plan->model;
    sinew_type_source *sources = SINEW_NEW(&model->scratch, sinew_type_source, model->tables.count);
    const sinew_loaded_plugin *chosen = NULL;
    for (size_t k = 0; k < model->tables.count; k++) {
        const sinew_type *type = model->tables.items[k]->type;
        if (!sinew_has_update(type)) continue;
        const sinew_loaded_plugin *plugin = plugin_source(plugins, type);
        if (!chosen) chosen = plugin;
        sources[k] = (sinew_type_source){type, carried_source(type), plugin == chosen ? plugin : NULL};
    }
    return (sinew_scribe){plan, sources};
}

// ---- Slots ----

static uint32_t *place_in_lookup(const sinew_script *script, const double *home) {
    for (uint64_t hash = sinew_mix(0, (uintptr_t)home);; hash++) {
        uint32_t *place = &script->lookup[hash & (script->lookup_size - 1)];
        if (*place == 0 || script->slots.items[*place - 1].home == home) return place;
    }
}

static uint32_t use_slot(const sinew_scribe *scribe, sinew_script *script, const double *home, bool reads,
                         bool writes) {
    sinew_model *model = scribe->plan->model;
    if (2 * script->slots.count >= script->lookup_size) {
        script->lookup_size = script->lookup_size ? 4 * script->lookup_size : 64;
        script->lookup = SINEW_NEW(&model->scratch, uint32_t, script->lookup_size);
        for (uint32_t k = 0; k < script->slots.count; k++)
            *place_in_lookup(script, script->slots.items[k].home) = k + 1;
    }
    uint32_t *place = place_in_lookup(script, home);
    if (*place == 0) {
        SINEW_APPEND(&model->scratch, script->slots,
                     (sinew_slot){(double *)home, sinew_is_cell(model, home), reads, false});
        *place = (uint32_t)script->slots.count;
    }
    script->slots.items[*place - 1].written |= writes;
    return *place - 1;
}

// ---- Actions ----

// Its `source` is NULL unless the call runs single rows.
static sinew_action update_in(const sinew_scribe *scribe, sinew_call call) {
    const sinew_model *model = scribe->plan->model;
    for (size_t k = 0; k < model->tables.count; k++)
        for (int full = 0; scribe->sources[k].type && full < 2; full++)
            if (scribe->sources[k].type->update->one[model->dimensions - 1][full] == call.run)
                return (sinew_action){.source = &scribe->sources[k], .full = full};
    return (sinew_action){0};
}

size_t sinew_weight_of(const sinew_scribe *scribe, sinew_call call) {
    if (call.run == sinew_run_scalar_program) return ((const sinew_scalar_program *)call.data)->count;
    const sinew_type_source *source = update_in(scribe, call).source;
    if (!source || !sinew_is_inlined(source)) return 0;
    return ((const sinew_batch *)call.data)->count * (WEIGHT_OF_UPDATE + source->type->slot_count);
}

static bool is_rate(const sinew_type *type, const sinew_field *output) {
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (field->role == SINEW_STATE && sinew_same_text(field->derivative, output->name)) return true;
    return false;
}

static void add_update(const sinew_scribe *scribe, sinew_script *script, sinew_action action, const double *time,
                       double *const *columns) {
    sinew_model *model = scribe->plan->model;
    const sinew_type *type = action.source->type;
    uint32_t *slots = SINEW_NEW(&model->scratch, uint32_t, type->slot_count);
    memset(slots, 0xff, type->slot_count * sizeof *slots);
    slots[0] = use_slot(scribe, script, time, true, false);
    for (int outputs = 0; outputs < 2; outputs++) // all is read before anything is written
        for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++) {
            if (field->slot == 0 || (field->role == SINEW_OUTPUT) != outputs) continue;
            if (outputs && !action.full && !is_rate(type, field)) continue;
            for (uint32_t k = field->slot; k < field->slot + sinew_width_of(field->shape, model->dimensions); k++)
                slots[k] = use_slot(scribe, script, columns[k], !outputs, outputs || field->role == SINEW_ADD);
        }
    action.slots = slots;
    SINEW_APPEND(&model->scratch, script->actions, action);
}

static void add_operation(const sinew_scribe *scribe, sinew_script *script, const sinew_instruction *instruction) {
    sinew_arena *scratch = &scribe->plan->model->scratch;
    uint32_t *slots = SINEW_NEW(scratch, uint32_t, 4);
    slots[1] = use_slot(scribe, script, instruction->a, true, false);
    slots[2] = use_slot(scribe, script, instruction->b, true, false);
    slots[3] = use_slot(scribe, script, instruction->c, true, false);
    slots[0] = use_slot(scribe, script, instruction->out, false, true);
    SINEW_APPEND(scratch, script->actions, (sinew_action){.opcode = instruction->opcode, .slots = slots});
}

void sinew_add_to_script(const sinew_scribe *scribe, sinew_script *script, sinew_call call) {
    const sinew_action update = update_in(scribe, call);
    const sinew_scalar_program *program = call.data;
    const sinew_batch *batch = call.data;
    script->weight += sinew_weight_of(scribe, call);
    for (size_t k = 0; !update.source && k < program->count; k++)
        add_operation(scribe, script, &program->instructions[k]);
    for (size_t k = 0; update.source && k < batch->count; k++)
        add_update(scribe, script, update, batch->time, batch->columns + k * update.source->type->slot_count);
}

// ---- All the rates ----

// A whole block is quicker in a vector, and adds to its sums in another order. A case among others has no blocks.
static bool is_scriptable(const sinew_scribe *scribe, const sinew_pass *pass, uint32_t cases) {
    const sinew_node *node = pass->node;
    if (node->kind == SINEW_ORDER_NODE) return true;
    if (cases == 1 && pass->count >= SINEW_LANES) return false;
    if (node->kind != SINEW_UPDATE_NODE) return node->kind == SINEW_WIRE_NODE;
    return cases == 1 || sinew_is_inlined(&scribe->sources[node->table->id]);
}

static size_t weight_of_pass(const sinew_scribe *scribe, const sinew_pass *pass) {
    const sinew_node *node = pass->node;
    size_t each = 0;
    if (node->table && sinew_is_inlined(&scribe->sources[node->table->id]))
        each = WEIGHT_OF_UPDATE + node->table->type->slot_count;
    for (size_t k = 0; k < node->terms.count; k++) each += node->terms.items[k]->kind == SINEW_OPERATION;
    return pass->count * (each ? each : 1);
}

static void add_pass(const sinew_scribe *scribe, sinew_script *scripts, uint32_t cases, const sinew_pass *pass,
                     sinew_emitter *emitter) {
    const sinew_node *node = pass->node;
    for (size_t k = 0; node->kind != SINEW_ORDER_NODE && k < pass->count; k++) {
        const uint32_t element = sinew_pass_element(pass, k);
        sinew_call calls[2];
        if (node->table) {
            sinew_emit_rows(emitter, node, &(sinew_block){element, 0}, 1, calls);
            sinew_add_to_script(scribe, &scripts[element % cases], calls[pass->full || node->table->roused]);
        } else {
            const uint32_t own = cases > 1 ? node->elements[element] / (node->array->count / cases) : 0;
            sinew_add_to_script(scribe, &scripts[own], sinew_emit_expression(emitter, node, &element, 1));
        }
    }
}

static void add_flows(const sinew_scribe *scribe, sinew_script *scripts, uint32_t cases, const sinew_variable *state) {
    sinew_model *model = scribe->plan->model;
    for (uint32_t component = 0; component < state->width; component++)
        for (uint32_t row = 0; row < state->table->rows; row++) {
            sinew_script *script = &scripts[row % cases];
            const double *rate = &model->cells[sinew_cell_of(state->derivative, component, row)];
            sinew_state_slots flow = {.rate = use_slot(scribe, script, rate, true, false)};
            flow.state = use_slot(scribe, script, &model->cells[sinew_cell_of(state, component, row)], true, true);
            SINEW_APPEND(&model->scratch, script->flows, flow);
        }
}

static bool are_alike(const sinew_script *a, const sinew_script *b) {
    if (a->actions.count != b->actions.count || a->slots.count != b->slots.count || a->flows.count != b->flows.count)
        return false;
    for (size_t k = 0; k < a->actions.count; k++) {
        const sinew_action *one = &a->actions.items[k], *other = &b->actions.items[k];
        if (one->source != other->source || one->full != other->full || one->opcode != other->opcode ||
            memcmp(one->slots, other->slots, sinew_slot_count_of(one) * sizeof *one->slots) != 0)
            return false;
    }
    return memcmp(a->flows.items, b->flows.items, a->flows.count * sizeof *a->flows.items) == 0;
}

sinew_script *sinew_script_rates(const sinew_scribe *scribe, size_t most_weight) {
    sinew_plan *plan = scribe->plan;
    sinew_model *model = plan->model;
    const uint32_t cases = model->cases ? model->cases : 1;
    const sinew_pass *first = plan->passes.items, *end = first + plan->passes.count;
    size_t weight = 0, states = 0;
    for (const sinew_pass *pass = first; pass < end; pass++) {
        if (pass->needed && !is_scriptable(scribe, pass, cases)) return NULL;
        if (pass->needed) weight += weight_of_pass(scribe, pass);
    }
    for (size_t k = 0; k < model->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->tables.items[k]->variable_names)
            if (variable->field.role == SINEW_STATE) states += (size_t)variable->width * variable->table->rows;
    weight = (weight + WEIGHT_OF_FLOW * states) / cases;
    if (model->tile_count > 1 || weight > most_weight || states == 0) return NULL;

    sinew_script *scripts = SINEW_NEW(&model->scratch, sinew_script, cases);
    sinew_emitter emitter = {.model = model, .arena = &plan->arena, .isa = plan->isa};
    for (const sinew_pass *pass = first; pass < end; pass++)
        if (pass->needed) add_pass(scribe, scripts, cases, pass, &emitter);
    for (size_t k = 0; k < model->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->tables.items[k]->variable_names)
            if (variable->field.role == SINEW_STATE) add_flows(scribe, scripts, cases, variable);
    scripts->weight = weight;
    for (uint32_t k = 1; k < cases; k++)
        if (!are_alike(scripts, &scripts[k])) return NULL;
    return scripts;
}
