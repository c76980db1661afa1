#include "model/expand/size.h"

#include "expr/letter.h"
#include "model/bind/bind.h"
#include "model/declare/type.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/expand/settle.h"
#include "model/expand/template.h"
#include "model/table.h"

#include <math.h>
#include <stdlib.h>

static sinew_array *owner_of(const sinew_table *table) {
    sinew_array *array = table->arrays.items[0];
    return array->is_members ? array->parent : array;
}

static uint32_t evaluate_size(sinew_model *model, sinew_array *array, const char *name, const sinew_value *value) {
    const sinew_binder binder = sinew_binder_for(model, array, name);
    const sinew_term *term = sinew_bind_constant(&binder, value, 1, "1").at[0];
    const double size = term->uniform || array->count > 0 ? sinew_constant_at(term, 0) : 1;
    if (!(size >= 1 && size <= SINEW_MOST_SLOTS && size == floor(size)))
        sinew_refuse(&model->fault, &value->place, "'%s' must be a whole number from 1 to %d, not %.15g", name,
                     SINEW_MOST_SLOTS, size);
    for (size_t k = 1; !term->uniform && k < array->count; k++)
        if (sinew_constant_at(term, k) != size)
            sinew_refuse(&model->fault, &value->place, "'%s' must be the same for every element of %s", name,
                         array->name);
    return (uint32_t)size;
}

// What the variable's value says of a size, or 0. A plain list says nothing of a matrix.
static uint32_t size_in_value(sinew_model *model, sinew_variable *variable, const char *name, sinew_variables *needs,
                              bool *guessed) {
    const sinew_field *field = &variable->field;
    if (!field->sizes[0] || (!sinew_same_text(field->sizes[0], name) && !sinew_same_text(field->sizes[1], name)))
        return 0;
    const sinew_terms value = sinew_shape_written(model, variable, needs);
    const sinew_definition *given = variable->table->arrays.items[0]->values[variable->index];
    if (given && !value.unknown && sinew_fills_array(variable, given, value)) return 0;
    *guessed |= value.unknown;
    if (field->shape == SINEW_ARRAY || value.width <= 1) return value.width;
    if (!value.columns) return 0;
    return sinew_same_text(field->sizes[0], name) ? sinew_row_count(value) : value.columns;
}

// The model's own word comes first, then the first value that shows it, and then the default.
static uint32_t find_size(sinew_model *model, const sinew_table *table, const char *name, sinew_variables *needs,
                          bool *guessed) {
    if (sinew_is_digit(*name)) return (uint32_t)strtoul(name, NULL, 10);
    sinew_array *array = owner_of(table);
    const sinew_value *given = sinew_shared_setting(model, array, name);
    if (given) return evaluate_size(model, array, name, given);
    uint32_t guess = 0;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        bool unsure = false;
        const uint32_t size = size_in_value(model, variable, name, needs, &unsure);
        if (size > 0 && !unsure) return size;
        if (unsure && !guess) guess = size ? size : 1;
        if (needs->count > 0) return 1;
    }
    *guessed |= guess > 0;
    if (guess) return guess;
    const sinew_field *field = sinew_field_named(table->type, name);
    if (!field->fallback) sinew_refuse_missing(model, array, field);
    return evaluate_size(model, array, name, sinew_implied_value(&model->scratch, array, name, field->fallback));
}

static void check_room(sinew_model *model, const sinew_table *table, double numbers) {
    if (numbers > SINEW_MOST_SLOTS)
        sinew_refuse(&model->fault, sinew_place_of(owner_of(table)),
                     "%s is too large: a %s would hold %.15g numbers or more, and the limit is %d",
                     sinew_array_path(&model->scratch, owner_of(table)), table->name, numbers, SINEW_MOST_SLOTS);
}

bool sinew_find_sizes(sinew_model *model, sinew_variable *variable, sinew_variables *needs) {
    sinew_field *field = &variable->field;
    bool guessed = false;
    field->rows = find_size(model, variable->table, field->sizes[0], needs, &guessed);
    field->columns = find_size(model, variable->table, field->sizes[1], needs, &guessed);
    check_room(model, variable->table, (double)field->rows * field->columns);
    variable->columns = field->shape == SINEW_MATRIX ? field->columns : 0;
    return guessed;
}

// ---- The copy of a type ----

static bool same_sizes(const sinew_type *type, const sinew_field *fields) {
    for (size_t k = 0; k < type->field_count; k++)
        if (type->fields[k].rows != fields[k].rows || type->fields[k].columns != fields[k].columns) return false;
    return true;
}

// It lasts as long as the simulation, and so its law is traced once.
static sinew_named_type *copy_for_sizes(sinew_model *model, sinew_named_type *named, const sinew_table *table) {
    sinew_type type = *named->type;
    sinew_field *fields = sinew_duplicate(&model->scratch, type.fields, type.field_count, sizeof *fields);
    for (sinew_field *field = fields; field < fields + type.field_count; field++) {
        if (field->shape == SINEW_SIZE)
            field->rows = find_size(model, table, field->name, &(sinew_variables){0}, &(bool){false});
        if (!field->sizes[0]) continue;
        const sinew_field *settled = &sinew_variable_named(table, field->name)->field;
        field->rows = settled->rows;
        field->columns = settled->columns;
        field->slot = type.slot_count;
        type.slot_count += field->rows * (field->columns + (field->shape == SINEW_MATRIX));
    }
    check_room(model, table, type.slot_count);
    for (sinew_named_type *known = named->next_size; known; known = known->next_size)
        if (same_sizes(known->type, fields)) return known;
    type.fields = sinew_duplicate(&model->arena, fields, type.field_count, sizeof *fields);
    const sinew_named_type copy = {.name = named->name,
                                   .type = sinew_duplicate(&model->arena, &type, 1, sizeof type),
                                   .next_size = named->next_size,
                                   .untraced = named->untraced};
    return named->next_size = sinew_duplicate(&model->arena, &copy, 1, sizeof copy);
}

void sinew_size_types(sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        sinew_table *table = model->graph->tables.items[k];
        if (!sinew_has_sizes(table->type)) continue;
        const sinew_arena mark = model->scratch;
        table->named = copy_for_sizes(model, table->named, table);
        table->type = table->named->type;
        SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
            if (variable->field.sizes[0])
                variable->field.slot = sinew_field_named(table->type, variable->field.name)->slot;
        sinew_rewind(&model->scratch, mark);
    }
}
