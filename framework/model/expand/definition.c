#include "model/expand/definition.h"

#include "base/suggest.h"
#include "model/declare/type.h"
#include "model/expand/form.h"
#include "model/expand/override.h"
#include "model/expand/template.h"
#include "model/hooks/hook.h"
#include "model/table.h"

bool sinew_is_setting(const sinew_array *array, const char *key) {
    const sinew_field *field = sinew_field_named(array->table->type, key);
    return field && field->role == SINEW_SETTING;
}

static void consider_keys(const sinew_array *array, sinew_suggestion *suggestion) {
    const sinew_table *table = array->table;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (sinew_is_settable(variable) && !strchr(variable->field.name, '.'))
            sinew_consider_described(suggestion, variable->field.name, variable->field.doc);
    for (size_t k = 0; k < table->links.count; k++) sinew_consider(suggestion, table->links.items[k].field.name);
    for (size_t k = 0; table->type && k < table->type->field_count; k++)
        if (table->type->fields[k].role == SINEW_SETTING)
            sinew_consider_described(suggestion, table->type->fields[k].name, table->type->fields[k].doc);
    SINEW_EACH_NAMED(sinew_array, child, array->children)
        if (!child->template) sinew_consider(suggestion, child->name);
    sinew_consider(suggestion, "count");
    sinew_consider(suggestion, "run_before");
}

void sinew_refuse_key(sinew_model *model, const sinew_array *array, const char *key, const sinew_place *place) {
    sinew_refuse_key_of_other_form(model, array, key, place);
    sinew_suggestion suggestion = {.wanted = key, .topic = SINEW_AS_KEY};
    consider_keys(array, &suggestion);
    sinew_consider_form_keys(model, array, &suggestion);
    sinew_refuse(&model->fault, place, "%s has no '%s'%s", array->table->name, key, sinew_advice(&suggestion));
}

void sinew_refuse_missing(sinew_model *model, const sinew_array *array, const sinew_field *field) {
    // Settings are read before the other keys are known to be wrong.
    for (size_t k = 0; array->written && k < array->written->count; k++) {
        const sinew_value *item = &array->written->items[k];
        if (sinew_is_reserved_key(item->key) || sinew_variable_named(array->table, item->key) ||
            sinew_link_named(array->table, item->key) || sinew_is_setting(array, item->key))
            continue;
        sinew_refuse_key(model, array, item->key, &item->key_place);
    }
    sinew_refuse(&model->fault, sinew_place_of(array), "%s, of type %s, needs '%s': %s",
                 sinew_array_path(&model->scratch, array), array->table->name, field->name,
                 field->doc ? field->doc : "the module to link to");
}

static const char *advice_on_computed(sinew_model *model, const sinew_array *array, const sinew_variable *variable) {
    if (variable->field.role == SINEW_SUM) return "; add to it with another module, such as Force or Torque";
    sinew_suggestion suggestion = {.wanted = variable->field.name, .topic = SINEW_AS_KEY};
    consider_keys(array, &suggestion);
    return suggestion.entry ? sinew_print(&model->scratch, "%s", sinew_advice(&suggestion)) : "";
}

// Finding the place of a path's step reads the file up to it, so only a refusal may do that.
static const sinew_place *blame(sinew_model *model, const sinew_place *place, const sinew_syntax *step) {
    if (place) return place;
    sinew_place found = sinew_place_within(step->value, step->offset);
    return sinew_duplicate(&model->scratch, &found, 1, sizeof found);
}

void sinew_add_definition(sinew_model *model, sinew_array *array, sinew_definition definition, const sinew_place *place,
                          const sinew_syntax *step) {
    const char *key = definition.key;
    const sinew_variable *variable = sinew_variable_named(array->table, key);
    sinew_role role = variable ? variable->field.role : SINEW_SETTING;
    if (variable && !sinew_is_settable(variable))
        sinew_refuse(&model->fault, blame(model, place, step), "%s computes '%s', so it cannot be given a value%s",
                     array->table->name, key, advice_on_computed(model, array, variable));
    bool wiring = !variable && (sinew_link_named(array->table, key) || sinew_same_text(key, "run_before"));
    if (!variable && !wiring && !sinew_is_setting(array, key))
        sinew_refuse_key(model, array, key, blame(model, place, step));
    if (definition.fresh && !wiring && (role == SINEW_SETTING || role == SINEW_PARAM))
        sinew_refuse(&model->fault, blame(model, place, step), "'%s' cannot change once the run has begun", key);

    sinew_definition **list = variable ? &array->values[variable->index] : &array->definitions;
    definition.older = *list;
    *list = sinew_duplicate(&model->build, &definition, 1, sizeof definition);
}

void sinew_place_entries(sinew_model *model, const sinew_variable *variable, sinew_definition *list) {
    const uint32_t columns = variable->columns;
    for (; list; list = list->older) {
        if (list->component < 0 || (!columns && !list->entry)) continue;
        if (!columns) sinew_refuse(&model->fault, &list->value->key_place, "'%s' is not a matrix", list->key);
        if (!list->entry || list->entry[0] >= variable->width / columns || list->entry[1] >= columns)
            sinew_refuse(&model->fault, &list->value->key_place,
                         "'%s' is a matrix: set all of it, or one entry from %s[0][0] to %s[%u][%u]", list->key,
                         list->key, list->key, variable->width / columns - 1, columns - 1);
        list->component = (int)(list->entry[0] * columns + list->entry[1]);
    }
}

// ---- All of an array's definitions, oldest first ----

static void define_written(sinew_model *model, sinew_array *array, bool settings) {
    for (size_t k = 0; array->written && k < array->written->count; k++) {
        const sinew_value *item = &array->written->items[k];
        if (sinew_same_text(item->key, "type") || sinew_same_text(item->key, "count") ||
            sinew_is_setting(array, item->key) != settings)
            continue;
        sinew_add_definition(model, array, (sinew_definition){.key = item->key, .value = item, .component = -1},
                             &item->key_place, NULL);
    }
}

static void define_defaults(sinew_model *model, sinew_array *array) {
    array->values = SINEW_NEW(&model->build, sinew_definition *, array->table->variables.count);
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names) {
        if (!variable->value && !variable->field.fallback) continue;
        sinew_definition *definition = array->values[variable->index] = SINEW_NEW(&model->build, sinew_definition, 1);
        *definition =
            (sinew_definition){.key = variable->field.name, .value = variable->value, .component = -1, .inside = true};
        if (!variable->value)
            definition->value =
                sinew_implied_value(&model->build, array, variable->field.name, variable->field.fallback);
    }
}

void sinew_define(sinew_model *model, sinew_array *array) {
    define_written(model, array, true);
    sinew_override_settings(model, array);
    const size_t tuned_reads = model->tuned_reads;
    sinew_call_hook(model, array, 0, SINEW_ON_DECLARE, NULL);
    SINEW_EACH_NAMED(sinew_variable, declared, array->table->variable_names)
        declared->tuned |= declared->constant && model->tuned_reads > tuned_reads;

    define_defaults(model, array);
    sinew_define_template_defaults(model, array);
    define_written(model, array, false);
    // A path with no index, such as rope.body.m, adds to the template. Pinning overrules it, and elements overrule
    // that.
    sinew_override_variables(model, array, false);
    sinew_define_overruled(model, array);
    sinew_override_variables(model, array, true);
}
