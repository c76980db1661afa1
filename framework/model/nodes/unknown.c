#include "model/nodes/unknown.h"

#include "model/expand/definition.h"

static const sinew_definition *given_to(sinew_model *model, sinew_array *array, const char *name, uint32_t element) {
    return sinew_definition_at(model, array, array->values[sinew_variable_named(array->table, name)->index], name,
                               element);
}

static bool is_unknown(sinew_model *model, sinew_array *array, const sinew_field *field, uint32_t element) {
    if (sinew_takes_guess(field)) return true;
    const sinew_definition *own = given_to(model, array, field->name, element);
    if (!field->only_with) return !own;
    if (!given_to(model, array, field->only_with, element)) return false;
    if (own)
        sinew_refuse(&model->fault, &own->value->key_place,
                     "with '%s' given, '%s' is whatever that takes; leave out one of the two", field->only_with,
                     field->name);
    return true;
}

static void mark_unknown(sinew_model *model, sinew_variable *unknown) {
    const sinew_table *table = unknown->table;
    sinew_variable *residual = sinew_residual_variable(unknown);
    unknown->solved = SINEW_NEW(&model->build, bool, table->rows);
    // What a module that is switched off would add is dropped, so it can hold nothing.
    for (size_t k = 0; k < table->arrays.count && !(table->off && table->links.count > 0); k++) {
        sinew_array *array = table->arrays.items[k];
        for (uint32_t element = 0; element < array->count; element++) {
            const uint32_t row = sinew_row_of(array, element);
            unknown->wired |= unknown->solved[row] = is_unknown(model, array, &unknown->field, element);
            for (uint32_t component = 0; unknown->solved[row] && component < unknown->width; component++)
                model->graph->origins[sinew_cell_of(unknown, component, row)] = SINEW_WIRED;
        }
    }
    residual->read |= residual->field.role == SINEW_INPUT || residual->field.from;
}

void sinew_mark_unknowns(sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            if (variable->field.zero) mark_unknown(model, variable);
}
