// The algebra of matrices, spelled out in terms.
#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/declare/value.h"

#include <math.h>

const char *sinew_describe_shape(sinew_model *model, uint32_t width, uint32_t columns) {
    if (columns) return sinew_print(&model->scratch, "a %u by %u matrix", width / columns, columns);
    return sinew_print(&model->scratch, "%u number%s", width, width == 1 ? "" : "s");
}

static const char *shape_of(const sinew_binder *binder, sinew_terms terms) {
    return sinew_describe_shape(binder->model, terms.width, terms.columns);
}

uint32_t sinew_shared_columns(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode,
                              const sinew_terms *operands) {
    const sinew_terms *first = NULL;
    for (const sinew_terms *each = operands; each < operands + sinew_operations[opcode].arity; each++) {
        if (each->columns && each->width > 1 && each == operands && opcode == SINEW_OP_POWER)
            sinew_refuse_at(binder->model, syntax, "a matrix takes no power; write dot(A, A) for its square");
        if (each->width == 1) continue;
        if (!first) first = each;
        if (first == each || (!first->columns && !each->columns)) continue;
        // Some languages mean the matrix product by it, and others go entry by entry.
        if (opcode == SINEW_OP_MULTIPLY || opcode == SINEW_OP_DIVIDE)
            sinew_refuse_at(binder->model, syntax, "'%s' only scales a matrix; write dot(A, x) for a matrix product",
                            sinew_operations[opcode].name);
        if (first->columns != each->columns || first->width != each->width)
            sinew_refuse_at(binder->model, syntax, "'%s' cannot combine %s with %s", sinew_operations[opcode].name,
                            shape_of(binder, *first), shape_of(binder, *each));
    }
    return first ? first->columns : 0;
}

static bool is_nought(const sinew_term *term) {
    return term->kind == SINEW_NUMBER && term->number == 0;
}

sinew_terms sinew_multiply_matrices(const sinew_binder *binder, const sinew_syntax *call, sinew_terms a,
                                    sinew_terms b) {
    const size_t inner = a.columns ? a.columns : a.width, rows = a.width / inner, columns = b.columns ? b.columns : 1;
    if (inner != sinew_row_count(b))
        sinew_refuse_at(binder->model, call, "%s() cannot multiply %s by %s", call->name, shape_of(binder, a),
                        shape_of(binder, b));
    if (a.columns || b.columns) sinew_check_size(binder->model, (double)a.width * (double)columns, &call->value->place);
    sinew_terms result = sinew_new_terms(binder, (uint32_t)(rows * columns));
    result.columns = a.columns ? b.columns : 0;
    for (size_t entry = 0; entry < result.width; entry++) {
        sinew_term *sum = NULL;
        for (size_t k = 0; k < inner; k++) {
            sinew_term *left = a.at[entry / columns * inner + k], *right = b.at[k * columns + entry % columns];
            // The zeros of a matrix cost nothing, and make nothing depend on what they multiply.
            if ((a.columns && is_nought(left)) || (b.columns && is_nought(right))) continue;
            sinew_term *product = sinew_operate_checked(binder, call, SINEW_OP_MULTIPLY, left, right);
            sum = sum ? sinew_operate_checked(binder, call, SINEW_OP_ADD, sum, product) : product;
        }
        result.at[entry] = sum ? sum : sinew_number_term(binder, 0);
    }
    return result;
}

sinew_terms sinew_bind_transpose(const sinew_binder *binder, const sinew_syntax *call) {
    const sinew_terms a = sinew_bind(binder, call->items[0]);
    const size_t columns = a.columns ? a.columns : a.width, rows = a.width / columns;
    sinew_terms result = sinew_new_terms(binder, a.width);
    result.columns = (uint32_t)rows;
    result.unknown = a.unknown;
    for (size_t k = 0; k < a.width; k++) result.at[k] = a.at[k % rows * columns + k / rows];
    return result;
}

static void check_symmetry(const sinew_binder *binder, sinew_terms matrix, size_t row, size_t column,
                           const sinew_value *value) {
    const sinew_term *upper = matrix.at[3 * row + column], *lower = matrix.at[3 * column + row];
    for (size_t k = 0; sinew_all_constant(matrix) && k < binder->count; k++) {
        const double a = sinew_constant_at(upper, k), b = sinew_constant_at(lower, k);
        const double size =
            fabs(sinew_constant_at(matrix.at[4 * row], k)) + fabs(sinew_constant_at(matrix.at[4 * column], k));
        if (fabs(a - b) > 1e-9 * size)
            sinew_refuse(&binder->model->fault, &value->place,
                         "'%s' must be symmetric, but [%zu][%zu] is %.15g and [%zu][%zu] is %.15g", binder->key, row,
                         column, a, column, row, b);
    }
}

sinew_terms sinew_part_of_tensor(const sinew_binder *binder, sinew_terms terms, bool diagonal,
                                 const sinew_value *value) {
    if (!terms.unknown && !terms.columns && terms.width == 1) return sinew_repeat(binder, terms.at[0], 3);
    if (terms.unknown || (!terms.columns && terms.width <= 3)) return terms;
    if (terms.columns != 3 || terms.width != 9)
        sinew_refuse(&binder->model->fault, &value->place, "'%s' needs 3 numbers or a 3 by 3 matrix, but this gives %s",
                     binder->key, shape_of(binder, terms));
    sinew_terms part = sinew_new_terms(binder, 3);
    for (size_t k = 0; k < 3; k++) {
        const size_t row = k == 0, column = k == 2 ? 1 : 2;
        check_symmetry(binder, terms, row, column, value);
        sinew_term *both =
            sinew_operate(binder, SINEW_OP_ADD, terms.at[3 * row + column], terms.at[3 * column + row], NULL);
        part.at[k] = diagonal ? terms.at[4 * k]
                              : sinew_operate(binder, SINEW_OP_MULTIPLY, both, sinew_number_term(binder, 0.5), NULL);
        if (!diagonal) part.at[k]->unit = terms.at[3 * row + column]->unit;
    }
    return part;
}
