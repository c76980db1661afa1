#include "model/nodes/give.h"

#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/expand/definition.h"
#include "model/nodes/trigger.h"
#include "model/nodes/unknown.h"
#include "model/table.h"

#include <math.h>

typedef struct giving {
    sinew_variable *variable;
    int component;     // or -1 for all
    bool sampled;      // a wire then gives only the initial value, and ticks give the rest
    bool off_diagonal; // the definitions are those of a tensor's diagonal
} giving;

const char *sinew_objection_to(const sinew_variable *variable, double number) {
    if (isnan(number)) return "must be a number";
    if (isinf(number) && variable->field.role == SINEW_STATE) return "must be finite";
    if (variable->field.bound == SINEW_NOT_NEGATIVE && number < 0) return "must not be negative";
    if (variable->field.bound == SINEW_POSITIVE && number <= 0) return "must be positive";
    if (!sinew_is_whole(variable->field.shape)) return NULL;
    if (variable->field.shape == SINEW_INT)
        return number == floor(number) && fabs(number) <= INT32_MAX ? NULL : "must be a whole number within 2^31";
    if (number != floor(number) || number < 0 || number >= sinew_count_choices(&variable->field))
        return variable->field.choices ? "must be one of its choices, by name or by number from 0"
                                       : "must be true or false";
    return NULL;
}

static void check_cell(sinew_model *model, const sinew_variable *variable, uint32_t cell, const sinew_value *value,
                       sinew_status status) {
    double number = model->state.cells[cell];
    const char *objection = sinew_objection_to(variable, number);
    if (!objection) return;
    const char *when = status == SINEW_FAILED
                           ? sinew_print(&model->scratch, " at t = %.15g", model->state.cells[SINEW_TIME_CELL])
                           : "";
    sinew_raise(&model->fault, status, &value->place, "%s %s, but it is %g%s", sinew_cell_name(model, cell, NULL),
                objection, isnan(number) ? NAN : number, when);
}

void sinew_check_wire(sinew_model *model, const sinew_node *wire, sinew_status status) {
    for (uint32_t component = 0; component < wire->width; component++)
        for (size_t k = 0; k < wire->count; k++)
            check_cell(model, wire->variable, sinew_result_cell(wire, k, component), sinew_part_of(wire, k)->value,
                       status);
}

static uint32_t target_of(const giving *work, const sinew_binder *binder, size_t k) {
    return sinew_cell_of(work->variable, work->component < 0 ? 0 : (uint32_t)work->component,
                         sinew_row_of(binder->array, binder->elements[k]));
}

static sinew_terms bind_piece(const giving *work, const sinew_definition *definition, const sinew_binder *binder) {
    // In YAML a lone "- g" below its key is a list, and would lose its sign.
    if (definition->value->kind == SINEW_LIST && !work->variable->value &&
        (work->variable->field.shape == SINEW_REAL || sinew_is_whole(work->variable->field.shape)))
        sinew_refuse(&binder->model->fault, &definition->value->place, "'%s' takes a number, not a list",
                     definition->key);
    if (definition->value->dashed && definition->value->count == 1 && work->variable->field.role != SINEW_PARAM)
        sinew_refuse(&binder->model->fault, &definition->value->place,
                     "YAML reads this '-' as the dash of a list, and not as a minus; put the value in quotes, or write "
                     "a list of one as [x]");
    sinew_terms terms = sinew_bind_value(binder, definition->value);
    if (definition->component < 0 && (work->off_diagonal || work->variable->field.off_diagonal))
        terms = sinew_part_of_tensor(binder, terms, !work->off_diagonal, definition->value);
    if (sinew_fills_array(work->variable, definition, terms))
        terms = sinew_repeat(binder, terms.at[0], work->variable->width), terms.columns = work->variable->columns;
    // A row or a column will do for a list, and a list for a matrix that is one.
    const uint32_t columns = definition->component < 0 ? work->variable->columns : 0;
    const bool wants_table = columns > 1 && columns < work->variable->width && !sinew_is_zero(terms) && !terms.unknown;
    if ((wants_table || (terms.columns > 1 && sinew_row_count(terms) > 1)) && terms.columns != columns)
        sinew_refuse(&binder->model->fault, &definition->value->place, "'%s' needs %s, but this gives %s", binder->key,
                     sinew_describe_shape(binder->model, work->variable->width, work->variable->columns),
                     sinew_describe_shape(binder->model, terms.width, terms.columns));
    terms = sinew_fit_width(binder, terms, definition->component < 0 ? work->variable->width : 1, definition->value);
    sinew_check_given_units(binder, work->variable, definition->component < 0 ? 0 : (uint32_t)definition->component,
                            terms, definition->value);
    if (work->component >= 0 && definition->component < 0) terms = sinew_scalar(binder, terms.at[work->component]);
    return terms;
}

static void store_constants(const giving *work, const sinew_binder *binder, sinew_terms terms,
                            const sinew_value *value) {
    sinew_model *model = binder->model;
    for (uint32_t component = 0; component < terms.width; component++)
        for (size_t k = 0; k < binder->count; k++) {
            uint32_t cell = target_of(work, binder, k) + component * work->variable->table->stride;
            model->state.cells[cell] = sinew_constant_at(terms.at[component], k);
            model->graph->origins[cell] = SINEW_CONSTANT;
            check_cell(model, work->variable, cell, value, SINEW_INVALID);
        }
}

static bool is_live(sinew_terms terms) {
    for (size_t k = 0; k < terms.width; k++)
        if (terms.at[k]->live) return true;
    return false;
}

static void add_sample(const giving *work, const sinew_definition *definition, sinew_binder binder) {
    sinew_nodes nodes = {0};
    binder.mode = SINEW_FOR_WIRE;
    binder.once = true;
    binder.nodes = &nodes;
    sinew_terms terms = bind_piece(work, definition, &binder);
    uint32_t *cells = SINEW_NEW(&binder.model->scratch, uint32_t, binder.count);
    for (size_t k = 0; k < binder.count; k++) cells[k] = target_of(work, &binder, k);
    if (is_live(terms)) sinew_add_sample(&binder, terms, cells, definition->value);
}

static void add_wire(const giving *work, const sinew_definition *definition, sinew_binder binder) {
    sinew_model *model = binder.model;
    binder.mode = SINEW_FOR_WIRE;
    binder.once =
        work->variable->field.role == SINEW_STATE || work->sampled || sinew_takes_guess(&work->variable->field);
    sinew_terms terms = bind_piece(work, definition, &binder);
    binder.once |= !is_live(terms);
    work->variable->wired |= !binder.once;
    work->variable->started |= binder.once;

    uint32_t *targets = SINEW_NEW(&model->scratch, uint32_t, binder.count), stride = work->variable->table->stride;
    for (size_t k = 0; k < binder.count; k++) {
        targets[k] = target_of(work, &binder, k);
        for (uint32_t component = 0; component < terms.width; component++)
            model->graph->origins[targets[k] + component * stride] = binder.once ? SINEW_FROM_START : SINEW_WIRED;
    }
    sinew_add_wire(&binder, terms, targets, stride, definition->value)->variable = work->variable;
}

// Values carried over from the run stand, unless they were set since.
static void leave_out_carried(const giving *work, sinew_binder *binder) {
    uint32_t *elements = SINEW_NEW(&binder->model->scratch, uint32_t, binder->count);
    size_t count = 0;
    for (size_t k = 0; k < binder->count; k++)
        if (binder->model->graph->origins[target_of(work, binder, k)] == SINEW_UNGIVEN)
            elements[count++] = binder->elements[k];
    binder->elements = elements;
    binder->count = count;
}

static void give_piece(void *context, const sinew_definition *definition, sinew_binder *binder) {
    const giving *work = context;
    sinew_arena *scratch = &binder->model->scratch;
    if (work->sampled) add_sample(work, definition, *binder);
    if (binder->array->saved && !definition->fresh) leave_out_carried(work, binder);
    for (size_t first = 0; first < binder->count; first += SINEW_CHUNK) {
        sinew_arena mark = *scratch;
        sinew_binder chunk = sinew_chunk_of(binder, first, SINEW_CHUNK);
        sinew_terms terms = bind_piece(work, definition, &chunk);
        if (first == 0 && binder->count == binder->array->count) sinew_note_given_unit(binder, work->variable, terms);
        if (!sinew_all_constant(terms)) {
            add_wire(work, definition, sinew_chunk_of(binder, first, SIZE_MAX));
            return;
        }
        store_constants(work, &chunk, terms, definition->value);
        sinew_rewind(scratch, mark);
    }
}

static bool sets_single_components(sinew_model *model, const sinew_variable *variable, const sinew_definition *list) {
    bool found = false;
    for (; list; list = list->older) {
        if (list->component >= (int)variable->width)
            sinew_refuse(&model->fault, &list->value->key_place, "'%s' has only %u number%s", list->key,
                         variable->width, variable->width == 1 ? "" : "s");
        found |= list->component >= 0;
    }
    return found;
}

static void give_off_diagonal(void *context, const sinew_definition *definition, sinew_binder *binder) {
    const giving *work = context;
    const sinew_definition *own = binder->array->values[work->variable->index];
    const sinew_binder first = sinew_chunk_of(binder, 0, 1);
    if (!sinew_bind_value(&first, definition->value).columns) return;
    if (own)
        sinew_refuse(&binder->model->fault, &own->value->key_place,
                     "the matrix '%s' already gives '%s'; leave out one of the two", definition->key, own->key);
    give_piece(context, definition, binder);
}

static void store_tuned(sinew_model *model, const sinew_array *array, const sinew_variable *param) {
    for (uint32_t component = 0; component < param->width; component++)
        for (uint32_t element = 0; element < array->count; element++) {
            const uint32_t cell = sinew_cell_of(param, component, sinew_row_of(array, element));
            model->state.cells[cell] = param->constant[component * array->count + element];
            model->graph->origins[cell] = SINEW_CONSTANT;
        }
}

static void give_variable(sinew_model *model, sinew_array *array, sinew_variable *variable) {
    const sinew_definition *list = array->values[variable->index];
    if (variable->field.role == SINEW_OUTPUT && !variable->value && !sinew_has_law(array->table->type))
        sinew_refuse(&model->fault, sinew_place_of(array),
                     "%s.%s is an output, but the type has no SINEW_UPDATE, and its SINEW_DECLARE gives it no formula",
                     array->table->name, variable->field.name);
    if (!list && variable->field.required) sinew_refuse_missing(model, array, &variable->field);
    sinew_place_entries(model, variable, array->values[variable->index]);
    if (variable->tuned && variable->constant) store_tuned(model, array, variable);
    bool singly = sets_single_components(model, variable, list);
    if (!list || (variable->constant && !array->parent)) return; // the model's params are always folded
    bool sampled = variable->value && variable->field.role == SINEW_INPUT && !variable->is_derivative &&
                   !variable->field.zero && strncmp(variable->field.name, "zero.", 5) != 0 && sinew_is_sampled(array);
    for (int component = singly ? 0 : -1; component < (singly ? (int)variable->width : 0); component++) {
        sinew_arena mark = model->scratch;
        const bool *given = sinew_each_piece(model, array, list, variable->field.name, component, give_piece,
                                             &(giving){variable, component, sampled, false});
        if (variable->field.required && memchr(given, false, array->count))
            sinew_refuse_missing(model, array, &variable->field);
        sinew_rewind(&model->scratch, mark);
    }
    if (!variable->field.off_diagonal) return;
    sinew_arena mark = model->scratch;
    sinew_each_piece(model, array, list, variable->field.name, -1, give_off_diagonal,
                     &(giving){sinew_variable_named(array->table, variable->field.off_diagonal), -1, false, true});
    sinew_rewind(&model->scratch, mark);
}

void sinew_give_array(sinew_model *model, sinew_array *array) {
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names) give_variable(model, array, variable);
}

void sinew_give_values(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (!array->members) sinew_give_array(model, array);
    }
}
