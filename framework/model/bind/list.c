// Binding lists and matrices, and picking from them.
#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/table.h"

sinew_terms sinew_bind_list(const sinew_binder *binder, const sinew_syntax *list) {
    sinew_model *model = binder->model;
    if (list->count == 0) sinew_refuse_at(model, list, "the list is empty");
    sinew_terms *items = SINEW_NEW(&model->scratch, sinew_terms, list->count);
    uint32_t columns = 1;
    bool unknown = false, rows = false;
    for (size_t k = 0; k < list->count; k++) {
        items[k] = sinew_bind(binder, list->items[k]);
        unknown |= items[k].unknown;
        rows |= items[k].width > 1 || list->items[k]->kind == SINEW_SYNTAX_LIST;
        if (columns == 1) columns = items[k].width;
    }
    sinew_check_size(model, (double)list->count * columns, &list->value->place);
    sinew_terms result = sinew_new_terms(binder, list->count * columns);
    result.columns = rows ? columns : 0;
    result.unknown = unknown;
    for (size_t k = 0; k < list->count; k++) {
        if (items[k].columns && items[k].width > 1)
            sinew_refuse_at(model, list->items[k], "an item of a list is a number or a row of numbers, not a matrix");
        if (items[k].width != columns && !unknown)
            sinew_refuse_at(model, list->items[k],
                            "this item is %s, but another is %u; a list holds single numbers, or rows of one length",
                            sinew_describe_shape(model, items[k].width, 0), columns);
        for (size_t j = 0; j < columns; j++) result.at[k * columns + j] = items[k].at[j % items[k].width];
    }
    return result;
}

static sinew_dimension unit_of_column(const sinew_binder *binder, sinew_terms list, uint32_t column) {
    sinew_terms items = sinew_new_terms(binder, sinew_row_count(list));
    for (size_t k = 0; k < items.width; k++) items.at[k] = list.at[k * (list.width / items.width) + column];
    return sinew_common_dimension(items);
}

// Each element picks its own item, or its own row's entry in `column`.
static sinew_term *pick_by_element(const sinew_binder *binder, sinew_terms list, uint32_t column,
                                   const sinew_subscript *subscript) {
    double *picked = SINEW_NEW(&binder->model->scratch, double, binder->count);
    const bool constant = sinew_all_constant(list);
    const size_t count = sinew_row_count(list), stride = list.width / count;
    sinew_term *const *items = list.at + column;
    for (size_t k = 0; k < binder->count; k++) {
        uint32_t item = sinew_pick(binder, subscript, k, (uint32_t)count, sinew_is_active(binder, k)).first;
        picked[k] = constant ? sinew_constant_at(items[item * stride], k) : item;
    }
    sinew_term *choice = sinew_data_term(binder, picked), *result = items[0];
    for (uint32_t item = 1; !constant && item < count; item++) {
        sinew_term *chosen = sinew_operate(binder, SINEW_OP_EQUAL, choice, sinew_number_term(binder, item), NULL);
        result = sinew_operate(binder, SINEW_OP_IF, chosen, items[item * stride], result);
    }
    result = constant ? choice : result;
    result->unit = unit_of_column(binder, list, column);
    return result;
}

// ---- An index that changes ----

static sinew_term *with_number(const sinew_binder *binder, sinew_opcode opcode, sinew_term *term, double number) {
    return sinew_operate(binder, opcode, term, sinew_number_term(binder, number), NULL);
}

// Every test turns over far from a whole number, so that rounding never decides one.
static sinew_term *is_in_range(const sinew_binder *binder, sinew_term *index, uint32_t count) {
    sinew_term *nearest = sinew_operate(binder, sinew_function_named("rint"), index, NULL, NULL);
    sinew_term *miss = sinew_operate(binder, SINEW_OP_SUBTRACT, index, nearest, NULL);
    sinew_term *whole =
        with_number(binder, SINEW_OP_LESS, sinew_operate(binder, SINEW_OP_MULTIPLY, miss, miss, NULL), 1e-18);
    sinew_term *within = sinew_operate(binder, SINEW_OP_AND, with_number(binder, SINEW_OP_GREATER, index, -0.5),
                                       with_number(binder, SINEW_OP_LESS, index, count - 0.5), NULL);
    return sinew_operate(binder, SINEW_OP_AND, within, whole, NULL);
}

// A tree of choices, with a level for each bit of the index. So steps have only that many conditions to watch.
sinew_terms sinew_pick_as_it_runs(const sinew_binder *binder, sinew_terms list, const sinew_subscript *subscript) {
    const uint32_t size = sinew_row_count(list), stride = list.width / size;
    const sinew_opcode round_down = sinew_function_named("floor");
    sinew_term *index = subscript->running, *middle = with_number(binder, SINEW_OP_ADD, index, 0.5);
    sinew_term **level =
        sinew_duplicate(&binder->model->scratch, (const void *)list.at, list.width, sizeof(sinew_term *));
    sinew_term *place = sinew_operate(binder, round_down, middle, NULL, NULL);
    for (size_t count = size; count > 1; count = (count + 1) / 2) {
        middle = with_number(binder, SINEW_OP_MULTIPLY, middle, 0.5);
        sinew_term *pair = sinew_operate(binder, round_down, middle, NULL, NULL);
        sinew_term *bit =
            sinew_operate(binder, SINEW_OP_SUBTRACT, place, with_number(binder, SINEW_OP_MULTIPLY, pair, 2), NULL);
        sinew_term *odd = with_number(binder, SINEW_OP_GREATER, bit, 0.5);
        for (size_t row = 0; row < count; row += 2)
            for (size_t k = 0; k < stride; k++) {
                sinew_term *even = level[row * stride + k];
                level[row / 2 * stride + k] =
                    row + 1 < count ? sinew_operate(binder, SINEW_OP_IF, odd, level[(row + 1) * stride + k], even)
                                    : even;
            }
        place = pair;
    }
    sinew_term *valid = is_in_range(binder, index, size),
               *none = with_number(binder, sinew_function_named("(no item)"), index, size);
    sinew_terms row = sinew_new_terms(binder, stride);
    for (uint32_t k = 0; k < stride; k++) {
        row.at[k] = sinew_operate(binder, SINEW_OP_IF, valid, level[k], none);
        row.at[k]->unit = unit_of_column(binder, list, k);
    }
    return row;
}

// ---- Picking ----

static sinew_terms pick_axis(const sinew_binder *binder, sinew_terms terms, const sinew_syntax *step) {
    if (terms.unknown) return sinew_placeholder(binder, 1, true);
    if (terms.columns > 1)
        sinew_refuse_at(binder->model, step, "a matrix has no component '%s'; pick an entry, as in [0][1]", step->name);
    uint32_t axis = (uint32_t)sinew_axis_named(step->name, terms.quaternion);
    if (axis >= terms.width || (terms.width > SINEW_MAX_DIMENSIONS && !terms.quaternion))
        sinew_refuse_at(binder->model, step, "a value of %u number%s has no component '%s'%s", terms.width,
                        terms.width == 1 ? "" : "s", step->name,
                        axis < SINEW_MAX_DIMENSIONS && terms.width == (uint32_t)binder->model->dimensions
                            ? sinew_print(&binder->model->scratch, " (the model has 'dimensions: %u')", terms.width)
                            : "");
    return sinew_scalar(binder, terms.at[axis]);
}

sinew_terms sinew_bind_postfix(const sinew_binder *binder, sinew_terms terms, const sinew_syntax *step) {
    if (step->kind == SINEW_SYNTAX_FIELD) return pick_axis(binder, terms, step);
    const uint32_t count = sinew_row_count(terms), stride = terms.width / count;
    sinew_subscript subscript = sinew_bind_list_subscript(binder, step);
    if (terms.unknown || subscript.unknown) return sinew_placeholder(binder, stride, true);
    if (subscript.running) return sinew_pick_as_it_runs(binder, terms, &subscript);
    if (step->kind == SINEW_SYNTAX_INDEX && !subscript.uniform) {
        sinew_terms row = sinew_new_terms(binder, stride);
        for (uint32_t k = 0; k < stride; k++) row.at[k] = pick_by_element(binder, terms, k, &subscript);
        return row;
    }
    if (!subscript.uniform)
        sinew_refuse_at(binder->model, step, "a slice of a list must be the same for every element");
    sinew_range range = sinew_pick(binder, &subscript, 0, count, sinew_any_active(binder));
    if (range.first < range.end)
        return (sinew_terms){.at = terms.at + (size_t)range.first * stride,
                             .width = (range.end - range.first) * stride,
                             .columns = step->kind == SINEW_SYNTAX_SLICE ? terms.columns : 0};
    if (sinew_any_active(binder)) sinew_refuse_at(binder->model, step, "the slice is empty");
    return sinew_scalar(binder, sinew_number_term(binder, 0));
}
