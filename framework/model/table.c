#include "model/table.h"

#include "base/suggest.h"
#include "model/declare/type.h"
#include "model/declare/value.h"
#include "model/nodes/trigger.h"
#include "model/prototype.h"

sinew_variable *sinew_variable_named(const sinew_table *table, const char *name) {
    return sinew_names_find(table->variable_names, name);
}

sinew_link_slot *sinew_link_named(const sinew_table *table, const char *name) {
    for (size_t k = 0; k < table->links.count; k++)
        if (sinew_same_text(table->links.items[k].field.name, name)) return &table->links.items[k];
    return NULL;
}

sinew_link_slot *sinew_member_link(const sinew_table *table) {
    for (size_t k = 0; k < table->links.count; k++)
        if (table->links.items[k].field.reach != SINEW_ONE) return &table->links.items[k];
    return NULL;
}

sinew_array *sinew_child_named(sinew_model *model, const sinew_array *parent, const char *name) {
    if (parent != &model->graph->root) return sinew_names_find(parent->children, name);
    sinew_declaration *declaration = sinew_names_find(model->spec->declarations, name);
    return declaration && declaration->written ? &declaration->array : NULL;
}

sinew_variable *const *sinew_fit_ports(sinew_link_slot *link, const sinew_table *target) {
    if (link->fitted_table == target) return link->fitted;
    link->fitted_table = NULL;
    bool fits = true;
    for (size_t k = 0; k < link->port_count; k++) {
        sinew_variable *variable = sinew_variable_named(target, link->ports[k].name);
        if (variable && link->ports[k].role == SINEW_ADD && variable->field.role != SINEW_SUM) variable = NULL;
        if (!variable && link->ports[k].optional) variable = link->stand_in;
        link->fitted[k] = variable;
        fits &= variable != NULL;
    }
    if (fits) link->fitted_table = target;
    return fits ? link->fitted : NULL;
}

static sinew_variable *add_variable(sinew_model *model, sinew_table *table, sinew_field field) {
    sinew_variable *variable = SINEW_NEW(&model->build, sinew_variable, 1);
    *variable = (sinew_variable){.field = field, .table = table, .index = (uint32_t)table->variables.count};
    sinew_names_add(&model->build, &table->variable_names, &variable->entry, field.name);
    SINEW_APPEND(&model->build, table->variables, variable);
    return variable;
}

static void add_link(sinew_model *model, sinew_table *table, const sinew_field *field, const sinew_field *end) {
    sinew_link_slot link = {.field = *field, .ports = field + 1};
    for (const sinew_field *port = field + 1; port < end && port->role > SINEW_LINK; port++) link.port_count++;
    link.fitted = SINEW_NEW(&model->build, sinew_variable *, link.port_count);
    link.stand_in = SINEW_NEW(&model->build, sinew_variable, 1);
    *link.stand_in = (sinew_variable){.table = SINEW_NEW(&model->build, sinew_table, 1), .absent = true};
    SINEW_APPEND(&model->build, table->links, link);
}

const char *sinew_memory_name(sinew_arena *arena, const sinew_field *trigger) {
    return trigger->timing == SINEW_ASSIGNS ? "(assignments)" : sinew_print(arena, "(memory of '%s')", trigger->name);
}

// As a held variable, what the run remembers of a trigger outlives a new build and goes into checkpoints. For
// ASSIGNS, that is how often it has assigned.
static void add_memory(sinew_model *model, sinew_table *table, const sinew_field *trigger) {
    const char *name = sinew_memory_name(&model->build, trigger);
    if (sinew_variable_named(table, name)) return;
    sinew_variable *memory = add_variable(
        model, table, (sinew_field){.name = name, .unit = "", .role = SINEW_HELD, .timing = trigger->timing});
    memory->width = trigger->timing == SINEW_WHEN ? SINEW_MOST_ALTERNATIVES * SINEW_MEMORY_SLOTS : 1;
    memory->settling = SINEW_SETTLED;
    memory->hidden = true;
}

static void add_guess(sinew_model *model, sinew_variable *unknown) {
    const char *name = sinew_print(&model->build, "(guess of '%s')", unknown->field.name);
    sinew_variable *guess =
        add_variable(model, unknown->table, (sinew_field){.name = name, .unit = "", .role = SINEW_HELD});
    guess->width = unknown->width;
    guess->settling = SINEW_SETTLED;
    guess->hidden = guess->is_guess = true;
    unknown->guess = guess->index;
}

// Their width waits for the number of members.
static void add_pair_slots(sinew_model *model, sinew_table *table) {
    sinew_variable *states =
        add_variable(model, table, (sinew_field){.name = SINEW_PAIR_SLOTS, .unit = "", .role = SINEW_STATE});
    sinew_variable *rates = states->derivative =
        add_variable(model, table, (sinew_field){.name = "(rates of pairs)", .unit = "", .role = SINEW_OUTPUT});
    states->settling = rates->settling = SINEW_SETTLED;
    states->hidden = rates->hidden = rates->is_derivative = true;
}

static void add_fields(sinew_model *model, sinew_table *table, const sinew_type *type) {
    const sinew_field *end = type->fields + type->field_count;
    for (const sinew_field *field = type->fields; field < end; field++) {
        if (field->role == SINEW_LINK) add_link(model, table, field, end);
        if (field->role >= SINEW_SETTING) continue;
        sinew_variable *variable = add_variable(model, table, *field);
        variable->width = sinew_width_of(field, model->dimensions);
        variable->columns = field->shape == SINEW_MATRIX ? field->columns : 0;
        variable->settling = field->sizes[0] ? SINEW_UNSETTLED : SINEW_SETTLED;
        if (sinew_is_whole(field->shape) && field->bound == SINEW_ANY) variable->field.bound = SINEW_WHOLE;
        variable->hidden = field->role == SINEW_PRIVATE;
        if (variable->hidden) table->data_slot = field->slot;
    }
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        if (variable->field.role != SINEW_STATE) continue;
        variable->derivative = sinew_variable_named(table, variable->field.derivative);
        variable->derivative->is_derivative = true;
    }
    for (const sinew_field *field = type->fields; field < end; field++) {
        if (sinew_is_trigger(field) || field->timing == SINEW_ASSIGNS) add_memory(model, table, field);
        if (field->zero) add_guess(model, sinew_variable_named(table, field->name));
    }
    if (model->controlled && sinew_remembers_pairs(type)) add_pair_slots(model, table);
}

static void check_new_name(sinew_model *model, const sinew_array *array, const char *name, const sinew_place *place) {
    sinew_check_name(&model->fault, name, place);
    if (sinew_variable_named(array->table, name) || sinew_link_named(array->table, name))
        sinew_refuse(&model->fault, place, "the name '%s' is used twice in %s", name, array->table->name);
    if (array->counted && sinew_same_text(name, "i"))
        sinew_refuse(&model->fault, place, "the name 'i' would hide the index of %s; choose another", array->name);
    if (sinew_is_reserved_key(name) && array->type && array->type->component)
        sinew_refuse(&model->fault, place, "every module already has a key '%s'; choose another name", name);
}

sinew_variable *sinew_add_named_variable(sinew_model *model, sinew_array *array, sinew_role role,
                                         const sinew_value *entry) {
    check_new_name(model, array, entry->key, &entry->key_place);
    sinew_variable *variable =
        add_variable(model, array->table, (sinew_field){.name = entry->key, .unit = "", .role = role});
    variable->value = entry;
    return variable;
}

static void add_derivative(sinew_model *model, sinew_table *table, const sinew_value *entry) {
    sinew_variable *state = sinew_variable_named(table, entry->key);
    if (!state || state->field.role != SINEW_STATE) {
        sinew_suggestion suggestion = {.wanted = entry->key};
        SINEW_EACH_NAMED(sinew_variable, other, table->variable_names)
            if (other->field.role == SINEW_STATE) sinew_consider(&suggestion, other->field.name);
        sinew_refuse(&model->fault, &entry->key_place,
                     "'%s' is not among the states, and each key of 'der' is the bare name of one%s", entry->key,
                     sinew_advice(&suggestion));
    }
    if (state->derivative) sinew_refuse(&model->fault, &entry->key_place, "'%s' already has a derivative", entry->key);
    const char *name = sinew_print(&model->build, "der.%s", entry->key);
    state->derivative = add_variable(model, table, (sinew_field){.name = name, .unit = "", .role = SINEW_INPUT});
    state->derivative->value = entry;
    state->derivative->is_derivative = true;
}

// In a type with no update, it may be the law of an output.
static void add_formula(sinew_model *model, sinew_array *array, const sinew_value *entry) {
    sinew_variable *output = sinew_variable_named(array->table, entry->key);
    if (output && output->field.role == SINEW_OUTPUT && !sinew_has_update(array->table->type))
        output->value = entry;
    else
        sinew_add_named_variable(model, array, SINEW_INPUT, entry);
}

void sinew_add_equations(sinew_model *model, sinew_array *array, const sinew_value *states,
                         const sinew_value *derivatives, const sinew_value *variables) {
    sinew_expect_map(&model->fault, states, "{x: 1}");
    sinew_expect_map(&model->fault, derivatives, "{x: -x}");
    sinew_expect_map(&model->fault, variables, "{y: 2*x}");
    for (size_t k = 0; states && k < states->count; k++)
        sinew_add_named_variable(model, array, SINEW_STATE, &states->items[k]);
    for (size_t k = 0; variables && k < variables->count; k++) add_formula(model, array, &variables->items[k]);
    for (size_t k = 0; derivatives && k < derivatives->count; k++)
        add_derivative(model, array->table, &derivatives->items[k]);
    SINEW_EACH_NAMED(sinew_variable, state, array->table->variable_names)
        if (state->field.role == SINEW_STATE && !state->derivative)
            sinew_refuse(&model->fault, &state->value->key_place,
                         "the state '%s' has no derivative; give one under 'der'", state->field.name);
}

static void add_residual(sinew_model *model, sinew_table *table, const sinew_value *unknowns,
                         const sinew_value *entry) {
    if (!sinew_entry_of(unknowns, entry->key)) {
        sinew_suggestion suggestion = {.wanted = entry->key};
        for (size_t k = 0; unknowns && k < unknowns->count; k++) sinew_consider(&suggestion, unknowns->items[k].key);
        sinew_refuse(&model->fault, &entry->key_place,
                     "there is one equation too many: '%s' is not among the unknowns%s", entry->key,
                     sinew_advice(&suggestion));
    }
    sinew_variable *unknown = sinew_variable_named(table, entry->key);
    if (unknown->field.zero) sinew_refuse(&model->fault, &entry->key_place, "'%s' already has an equation", entry->key);
    unknown->field.zero = sinew_print(&model->build, "zero.%s", entry->key);
    add_variable(model, table, (sinew_field){.name = unknown->field.zero, .unit = "", .role = SINEW_INPUT})->value =
        entry;
    add_guess(model, unknown);
}

void sinew_add_unknowns(sinew_model *model, sinew_array *array, const sinew_value *unknowns, const sinew_value *zeros) {
    sinew_expect_map(&model->fault, unknowns, "{y: 1}");
    sinew_expect_map(&model->fault, zeros, "{y: y^2 - 2}");
    for (size_t k = 0; unknowns && k < unknowns->count; k++)
        sinew_add_named_variable(model, array, SINEW_INPUT, &unknowns->items[k]);
    for (size_t k = 0; zeros && k < zeros->count; k++) add_residual(model, array->table, unknowns, &zeros->items[k]);
    for (size_t k = 0; unknowns && k < unknowns->count; k++)
        if (!sinew_entry_of(zeros, unknowns->items[k].key))
            sinew_refuse(&model->fault, &unknowns->items[k].key_place,
                         "there is one equation too few: the unknown '%s' has none; give one under 'zero'",
                         unknowns->items[k].key);
}

static void add_component_fields(sinew_model *model, sinew_array *array, const sinew_value *component) {
    const sinew_value *params = sinew_entry_of(component, "params"), *links = sinew_entry_of(component, "links");
    for (size_t k = 0; params && k < params->count; k++)
        sinew_add_named_variable(model, array, SINEW_PARAM, &params->items[k]);
    links = links ? sinew_as_list(&model->build, links) : NULL;
    for (size_t k = 0; links && k < links->count; k++) {
        const char *name = sinew_expect_text(&model->fault, &links->items[k]);
        check_new_name(model, array, name, &links->items[k].place);
        if (sinew_entry_of(sinew_entry_of(component, "modules"), name))
            sinew_refuse(&model->fault, &links->items[k].place, "'%s' is both a link and a module of %s", name,
                         component->key);
        SINEW_APPEND(&model->build, array->table->links,
                     (sinew_link_slot){.field = {.name = name, .role = SINEW_LINK, .required = true},
                                       .fitted = SINEW_NEW(&model->build, sinew_variable *, 1)});
    }
    sinew_add_equations(model, array, sinew_entry_of(component, "states"), sinew_entry_of(component, "der"),
                        sinew_entry_of(component, "vars"));
    sinew_add_unknowns(model, array, sinew_entry_of(component, "unknowns"), sinew_entry_of(component, "zero"));
}

void sinew_assign_table(sinew_model *model, sinew_array *array) {
    sinew_named_type *named = array->type;
    array->table = named && !array->off ? named->table : NULL;
    if (array->table) return;

    sinew_table *table = array->table = SINEW_NEW(&model->build, sinew_table, 1);
    table->id = (uint32_t)model->graph->tables.count;
    table->name = named ? named->name : "the model";
    table->type = named ? named->type : NULL;
    table->named = named;
    table->off = array->off;
    SINEW_APPEND(&model->build, model->graph->tables, table);
    if (table->type) add_fields(model, table, table->type);
    if (named && named->component) add_component_fields(model, array, named->component);
    if (table->type && !table->off && !sinew_hook_of(table->type, SINEW_ON_DECLARE) && !sinew_has_sizes(table->type))
        named->table = table;
}

void sinew_add_rows(sinew_model *model, sinew_array *array) {
    array->first = array->table->rows;
    array->table->rows += array->count;
    SINEW_APPEND(&model->build, array->table->arrays, array);
}

size_t sinew_place_in_table(const sinew_table *table, uint32_t instance) {
    size_t low = 0, high = table->arrays.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(table->arrays.items[middle]->first <= instance ? &low : &high) = middle;
    }
    return low;
}

sinew_ref sinew_ref_at(const sinew_table *table, uint32_t row) {
    const uint32_t instance = table->instance_of ? table->instance_of[row] : row;
    const sinew_array *array = table->arrays.items[sinew_place_in_table(table, instance)];
    return (sinew_ref){array->id, instance - array->first};
}

sinew_ref sinew_target_of(const sinew_model *model, const sinew_array *array, const sinew_link_slot *link,
                          uint32_t element) {
    const ptrdiff_t index = link - array->table->links.items;
    if (array->targets[index]) return array->targets[index][element];
    if (!link->targets) { // it shares the links, and has yet to share the rows
        array = sinew_counterpart_of(model, array);
        link = &array->table->links.items[index];
        model = model->prototype;
    }
    const sinew_row_ref target = link->targets[sinew_row_of(array, element)];
    return sinew_ref_at(model->graph->tables.items[target.table], target.row);
}

const char *sinew_instance_path(sinew_arena *arena, const sinew_array *array, uint32_t element) {
    if (array->whole) element = array->originals[element];
    array = sinew_known_as(array);
    if (!array->parent) return "";
    const char *outer = sinew_instance_path(arena, array->parent, sinew_parent_element(array, element));
    if (array->is_members) return outer;
    if (!array->counted) return sinew_print(arena, "%s%s%s", outer, *outer ? "." : "", array->name);
    return sinew_print(arena, "%s%s%s[%u]", outer, *outer ? "." : "", array->name, sinew_index_of(array, element));
}

const char *sinew_ref_path(sinew_model *model, sinew_ref ref) {
    return sinew_instance_path(&model->scratch, model->graph->arrays.items[ref.array], ref.element);
}

const char *sinew_member_path(sinew_model *model, const sinew_table *table, uint32_t row) {
    const sinew_row_ref target = sinew_member_link(table)->targets[row];
    return sinew_ref_path(model, sinew_ref_at(model->graph->tables.items[target.table], target.row));
}

const char *sinew_array_path(sinew_arena *arena, const sinew_array *array) {
    array = sinew_known_as(array->is_members ? array->parent : array);
    if (!array->parent || !array->parent->parent) return array->name;
    return sinew_print(arena, "%s.%s", sinew_array_path(arena, array->parent), array->name);
}

const char *sinew_variable_path(sinew_arena *arena, const sinew_array *array, uint32_t element, const char *name) {
    return array->parent ? sinew_print(arena, "%s.%s", sinew_instance_path(arena, array, element), name) : name;
}

const char *sinew_component_suffix(sinew_model *model, sinew_terms shape, uint32_t component) {
    static const char *const axes[] = {".w", ".x", ".y", ".z"};
    if (shape.width == 1) return "";
    if (shape.quaternion) return axes[component];
    if (shape.columns)
        return sinew_print(&model->scratch, "[%u][%u]", component / shape.columns, component % shape.columns);
    if (shape.width == (uint32_t)model->dimensions && !shape.listed) return axes[component + 1];
    return sinew_print(&model->scratch, "[%u]", component);
}

int sinew_axis_named(const char *name, bool quaternion) {
    const char first = quaternion ? 'w' : 'x';
    return name[0] >= first && name[0] <= 'z' && !name[1] ? name[0] - first : -1;
}
