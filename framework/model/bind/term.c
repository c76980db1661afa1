#include "model/bind/term.h"

bool sinew_any_active(const sinew_binder *binder) {
    for (size_t k = 0; k < binder->count; k++)
        if (sinew_is_active(binder, k)) return true;
    return false;
}

sinew_binder sinew_branch_of(const sinew_binder *binder, sinew_terms condition, bool when) {
    sinew_binder taken = *binder;
    if (!sinew_is_constant(condition.at[0]) && !condition.unknown) return taken;
    bool *active = SINEW_NEW(&binder->model->scratch, bool, binder->count), all = true;
    for (size_t k = 0; k < binder->count; k++) {
        active[k] =
            !condition.unknown && sinew_is_active(binder, k) && (sinew_constant_at(condition.at[0], k) != 0) == when;
        all &= active[k];
    }
    taken.active = all ? NULL : active;
    return taken;
}

bool sinew_all_constant(sinew_terms terms) {
    for (size_t k = 0; k < terms.width; k++)
        if (!sinew_is_constant(terms.at[k])) return false;
    return true;
}

bool sinew_is_zero(sinew_terms terms) {
    return terms.width == 1 && terms.at[0]->kind == SINEW_NUMBER && terms.at[0]->number == 0;
}

static sinew_term *new_term(const sinew_binder *binder, sinew_term term) {
    return sinew_duplicate(&binder->model->scratch, &term, 1, sizeof term);
}

sinew_term *sinew_number_term(const sinew_binder *binder, double number) {
    return new_term(binder, (sinew_term){.kind = SINEW_NUMBER, .uniform = true, .number = number});
}

sinew_term *sinew_data_term(const sinew_binder *binder, const double *data) {
    return new_term(binder, (sinew_term){.kind = SINEW_DATA, .data = data});
}

static sinew_term *present_values(const sinew_binder *binder, const uint32_t *cells, bool uniform) {
    const double *values = binder->model->state.cells;
    if (uniform) return sinew_number_term(binder, values[*cells]);
    double *data = SINEW_NEW(&binder->model->scratch, double, binder->count);
    for (size_t k = 0; k < binder->count; k++) data[k] = values[cells[k]];
    return sinew_data_term(binder, data);
}

sinew_term *sinew_load_term(const sinew_binder *binder, const uint32_t *cells, bool uniform) {
    if (binder->mode == SINEW_FOR_NOW) {
        sinew_term *term = present_values(binder, cells, uniform);
        term->cells = cells;
        return term;
    }
    if (binder->active) {
        uint32_t *masked = SINEW_NEW(&binder->model->scratch, uint32_t, binder->count);
        for (size_t k = 0; k < binder->count; k++)
            masked[k] = binder->active[k] ? cells[uniform ? 0 : k] : SINEW_ZERO_CELL;
        cells = masked;
        uniform = false;
    }
    return new_term(binder, (sinew_term){.kind = SINEW_LOAD, .uniform = uniform, .live = true, .cells = cells});
}

sinew_term *sinew_time_term(const sinew_binder *binder, uint32_t cell) {
    const uint32_t *cells = sinew_duplicate(&binder->model->scratch, &cell, 1, sizeof cell);
    sinew_binder everywhere = *binder;
    if (sinew_any_active(binder)) everywhere.active = NULL;
    return sinew_load_term(&everywhere, cells, true);
}

static const double *column_of(const sinew_binder *binder, const sinew_term *term) {
    if (term->kind == SINEW_DATA) return term->data;
    double *column = SINEW_NEW(&binder->model->scratch, double, binder->count);
    for (size_t k = 0; k < binder->count; k++) column[k] = term->number;
    return column;
}

static sinew_term *fold(const sinew_binder *binder, const sinew_operation *operation, const sinew_term *a,
                        const sinew_term *b, const sinew_term *c) {
    if (a->uniform && b->uniform && c->uniform)
        return sinew_number_term(binder, operation->scalar(a->number, b->number, c->number));
    double *result = SINEW_NEW(&binder->model->scratch, double, binder->count);
    sinew_arena mark = binder->model->scratch;
    const double *first = column_of(binder, a);
    operation->columns[SINEW_BASELINE](binder->count, result, first, b != a ? column_of(binder, b) : first,
                                       c != a ? column_of(binder, c) : first);
    sinew_rewind(&binder->model->scratch, mark);
    return sinew_data_term(binder, result);
}

sinew_term *sinew_operate(const sinew_binder *binder, sinew_opcode opcode, sinew_term *a, sinew_term *b,
                          sinew_term *c) {
    sinew_term *second = b ? b : a, *third = c ? c : a;
    if (!sinew_is_constant(a) || !sinew_is_constant(second) || !sinew_is_constant(third))
        return new_term(binder, (sinew_term){.kind = SINEW_OPERATION,
                                             .opcode = opcode,
                                             .uniform = a->uniform && second->uniform && third->uniform,
                                             .live = a->live || second->live || third->live,
                                             .operands = {a, b, c}});
    sinew_term *result = fold(binder, &sinew_operations[opcode], a, second, third);
    if (binder->mode == SINEW_FOR_NOW) {
        result->opcode = opcode;
        memcpy(result->operands, (sinew_term *[]){a, b, c}, sizeof result->operands);
    }
    return result;
}

sinew_terms sinew_new_terms(const sinew_binder *binder, uint32_t width) {
    return (sinew_terms){.at = SINEW_NEW(&binder->model->scratch, sinew_term *, width), .width = width};
}

sinew_terms sinew_scalar(const sinew_binder *binder, sinew_term *term) {
    sinew_terms terms = sinew_new_terms(binder, 1);
    terms.at[0] = term;
    return terms;
}

sinew_terms sinew_placeholder(const sinew_binder *binder, uint32_t width, bool unknown) {
    sinew_terms terms = sinew_new_terms(binder, width);
    sinew_term *term = new_term(binder, (sinew_term){.kind = SINEW_LOAD, .uniform = true, .live = true});
    for (size_t k = 0; k < width; k++) terms.at[k] = term;
    terms.unknown = unknown;
    return terms;
}

sinew_terms sinew_unreachable_value(const sinew_binder *binder, uint32_t width) {
    if (binder->mode == SINEW_FOR_SHAPE) return sinew_placeholder(binder, width, true);
    return sinew_scalar(binder, sinew_number_term(binder, 0));
}
