#include "model/bind/bind.h"

#include "model/bind/snap.h"
#include "model/bind/units.h"
#include "model/cases.h"
#include "model/declare/value.h"
#include "model/table.h"

#include <float.h>
#include <math.h>

static bool is_time(const sinew_term *term) {
    return term->kind == SINEW_LOAD && term->uniform && term->cells && *term->cells == SINEW_TIME_CELL;
}

// Rounding does not decide a comparison with `t`. The exact instant rides along as a third operand, for steps to land
// on.
static sinew_term *compare_time(const sinew_binder *binder, sinew_opcode opcode, sinew_term *instant) {
    if (opcode == SINEW_OP_EQUAL)
        return sinew_operate(binder, SINEW_OP_AND, compare_time(binder, SINEW_OP_GREATER_EQUAL, instant),
                             compare_time(binder, SINEW_OP_LESS_EQUAL, instant), NULL);
    if (opcode == SINEW_OP_NOT_EQUAL)
        return sinew_operate(binder, SINEW_OP_NOT, compare_time(binder, SINEW_OP_EQUAL, instant), NULL, NULL);
    sinew_term *time = sinew_time_term(binder, sinew_is_constant(instant) ? SINEW_HELD_TIME_CELL : SINEW_TIME_CELL);
    sinew_term *size = sinew_operate(binder, SINEW_OP_ABS, instant, NULL, NULL);
    if (binder->model->run.start != 0)
        size =
            sinew_operate(binder, SINEW_OP_ADD, size, sinew_number_term(binder, fabs(binder->model->run.start)), NULL);
    size = sinew_operate(binder, SINEW_OP_MIN, size, sinew_number_term(binder, DBL_MAX), NULL);
    sinew_term *slack = sinew_operate(binder, SINEW_OP_MULTIPLY, size, sinew_number_term(binder, SINEW_ROUNDING), NULL);
    bool earlier = opcode == SINEW_OP_LESS || opcode == SINEW_OP_GREATER_EQUAL;
    sinew_term *edge = sinew_operate(binder, earlier ? SINEW_OP_SUBTRACT : SINEW_OP_ADD, instant, slack, NULL);
    return sinew_operate(binder, opcode, time, edge, instant);
}

static sinew_opcode mirrored(sinew_opcode opcode) {
    if (opcode == SINEW_OP_LESS || opcode == SINEW_OP_LESS_EQUAL) return opcode + (SINEW_OP_GREATER - SINEW_OP_LESS);
    return opcode >= SINEW_OP_EQUAL ? opcode : opcode - (SINEW_OP_GREATER - SINEW_OP_LESS);
}

static sinew_term *combine(const sinew_binder *binder, sinew_opcode opcode, sinew_term *const at[3]) {
    if (sinew_is_comparison(opcode) && is_time(at[0])) return compare_time(binder, opcode, at[1]);
    if (sinew_is_comparison(opcode) && is_time(at[1])) return compare_time(binder, mirrored(opcode), at[0]);
    if (opcode == SINEW_OP_IF && at[0]->kind == SINEW_NUMBER && !isnan(at[0]->number))
        return at[0]->number != 0 ? at[1] : at[2];
    if (opcode == SINEW_OP_POWER && at[1]->kind == SINEW_NUMBER && (at[1]->number == 2 || at[1]->number == 3)) {
        sinew_term *square = sinew_operate(binder, SINEW_OP_MULTIPLY, at[0], at[0], NULL);
        return at[1]->number == 2 ? square : sinew_operate(binder, SINEW_OP_MULTIPLY, square, at[0], NULL);
    }
    if (opcode == SINEW_OP_POWER && at[1]->kind == SINEW_NUMBER && at[1]->number == 1.5) // as in inverse-square laws
        return sinew_operate(binder, SINEW_OP_MULTIPLY, at[0], sinew_operate(binder, SINEW_OP_SQRT, at[0], NULL, NULL),
                             NULL);
    // Alone, a case might get one of the short cuts above, which round differently.
    for (size_t k = 0;
         opcode == SINEW_OP_POWER && binder->model->cases && at[1]->kind == SINEW_DATA && k < binder->count; k++)
        if (at[1]->data[k] == 2 || at[1]->data[k] == 3 || at[1]->data[k] == 1.5) sinew_refuse_lanes(binder->model);
    int arity = sinew_operations[opcode].arity;
    if (arity == 3) return sinew_operate(binder, opcode, at[0], at[1], at[2]);
    return sinew_operate_snapped(binder, opcode, at[0], arity > 1 ? at[1] : NULL);
}

static void check_operand(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode, int position,
                          sinew_terms operand, uint32_t width) {
    const char *name = sinew_operations[opcode].name;
    bool condition = (opcode >= SINEW_OP_LESS && opcode <= SINEW_OP_NOT) || (opcode == SINEW_OP_IF && position == 0);
    if (condition && operand.width != 1)
        sinew_refuse_at(binder->model, syntax,
                        "'%s' needs a number, not a vector; use a component such as .x, or norm()", name);
    // Adding a number to a vector is more often a slip than a wish.
    bool strict = !condition && (opcode == SINEW_OP_ADD || opcode == SINEW_OP_SUBTRACT || opcode == SINEW_OP_IF);
    if (operand.width != width && (operand.width != 1 || (strict && !sinew_is_zero(operand))))
        sinew_refuse_at(binder->model, syntax, "'%s' cannot combine %u number%s with %u", name, operand.width,
                        operand.width == 1 ? "" : "s", width);
}

// Its unit may be known before its width is.
static sinew_terms guess_result(const sinew_binder *binder, sinew_opcode opcode, const sinew_terms *operands,
                                uint32_t width) {
    sinew_dimension units[3] = {0};
    for (int k = 0; k < sinew_operations[opcode].arity; k++)
        if (operands[k].width == 1 || operands[k].at[0] == operands[k].at[operands[k].width - 1])
            units[k] = operands[k].at[0]->unit;
    const bool raised = sinew_operations[opcode].arity > 1 && operands[1].at[0]->kind == SINEW_NUMBER;
    const sinew_terms result = sinew_placeholder(binder, width, true);
    result.at[0]->unit =
        sinew_dimension_of_result(opcode, units, raised ? operands[1].at[0]->number : NAN, &(sinew_clash){0});
    return result;
}

sinew_terms sinew_bind_operation(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode,
                                 const sinew_terms *operands) {
    int arity = sinew_operations[opcode].arity;
    uint32_t width = operands[0].width;
    bool unknown = false;
    for (int k = 0; k < arity; k++) {
        if (operands[k].width > width) width = operands[k].width;
        unknown |= operands[k].unknown;
    }
    if (unknown) return guess_result(binder, opcode, operands, width);
    const uint32_t columns = sinew_shared_columns(binder, syntax, opcode, operands);
    for (int k = 0; k < arity; k++) check_operand(binder, syntax, opcode, k, operands[k], width);

    sinew_terms result = sinew_new_terms(binder, width);
    result.columns = columns;
    for (uint32_t component = 0; component < width; component++) {
        sinew_term *first = operands[0].at[operands[0].width == 1 ? 0 : component], *at[3] = {first, first, first};
        for (int k = 1; k < arity; k++) at[k] = operands[k].at[operands[k].width == 1 ? 0 : component];
        result.at[component] = sinew_check_operation(binder, syntax, opcode, at, combine(binder, opcode, at));
    }
    return result;
}

sinew_terms sinew_bind(const sinew_binder *binder, const sinew_syntax *syntax) {
    const sinew_terms *apart = binder->pairing ? sinew_stand_ins_for(binder->pairing, syntax) : NULL;
    if (apart) return *apart;
    if (syntax->kind == SINEW_SYNTAX_NUMBER) return sinew_bind_number(binder, syntax);
    if (sinew_is_conversion(syntax)) return sinew_bind_conversion(binder, syntax);
    if (syntax->kind == SINEW_SYNTAX_LIST) return sinew_bind_list(binder, syntax);
    if (syntax->kind == SINEW_SYNTAX_CALL) return sinew_bind_call(binder, syntax);
    if (syntax->kind == SINEW_SYNTAX_OPERATION) {
        sinew_terms operands[3];
        operands[0] = sinew_bind(binder, syntax->items[0]);
        sinew_binder second = *binder;
        if (operands[0].choices) second.choices = operands[0].choices; // as in tyre.road == wet
        operands[1] = operands[2] = syntax->count > 1 ? sinew_bind(&second, syntax->items[1]) : operands[0];
        return sinew_bind_operation(binder, syntax, syntax->opcode, operands);
    }
    const sinew_syntax **steps = NULL;
    size_t count = sinew_path_steps(&binder->model->scratch, syntax, &steps);
    if (count > 0) return sinew_bind_path(binder, steps, count);
    return sinew_bind_postfix(binder, sinew_bind(binder, syntax->items[0]), syntax);
}

sinew_terms sinew_bind_value(const sinew_binder *binder, const sinew_value *value) {
    return sinew_bind(binder, sinew_parse(&binder->model->scratch, value));
}

sinew_terms sinew_repeat(const sinew_binder *binder, sinew_term *term, uint32_t width) {
    sinew_terms wide = sinew_new_terms(binder, width);
    for (size_t k = 0; k < width; k++) wide.at[k] = term;
    return wide;
}

sinew_terms sinew_fit_width(const sinew_binder *binder, sinew_terms terms, uint32_t width, const sinew_value *value) {
    if (terms.width == width) return terms;
    if (!sinew_is_zero(terms) && !terms.unknown)
        sinew_refuse(&binder->model->fault, &value->place, "'%s' needs %u number%s, but this gives %u%s", binder->key,
                     width, width == 1 ? "" : "s", terms.width,
                     width == (uint32_t)binder->model->dimensions && terms.width <= SINEW_MAX_DIMENSIONS
                         ? sinew_print(&binder->model->scratch, " (the model has 'dimensions: %u')", width)
                         : "");
    return sinew_repeat(binder, terms.at[0], width);
}

sinew_terms sinew_bind_constant(const sinew_binder *binder, const sinew_value *value, uint32_t width,
                                const char *unit) {
    sinew_terms terms = sinew_bind_value(binder, value);
    sinew_check_units(binder, unit, terms, value);
    if (!sinew_all_constant(terms))
        sinew_refuse(&binder->model->fault, &value->place,
                     "'%s' must be constant: it cannot depend on t or on a module's variable", binder->key);
    return sinew_fit_width(binder, terms, width, value);
}

sinew_binder sinew_binder_for(sinew_model *model, sinew_array *array, const char *key) {
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, array->count);
    for (uint32_t k = 0; k < array->count; k++) elements[k] = k;
    return (sinew_binder){.model = model, .array = array, .elements = elements, .count = array->count, .key = key};
}

sinew_binder sinew_binder_at(sinew_model *model, sinew_array *array, uint32_t element, const char *key) {
    const uint32_t *elements = sinew_duplicate(&model->scratch, &element, 1, sizeof element);
    return (sinew_binder){.model = model, .array = array, .elements = elements, .count = 1, .key = key};
}

double sinew_model_number(sinew_model *model, const sinew_value *value, const char *unit) {
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, value->key);
    double number = sinew_constant_at(sinew_bind_constant(&binder, value, 1, unit).at[0], 0);
    if (isnan(number)) sinew_refuse(&model->fault, &value->place, "'%s' is not a number", value->key);
    return number;
}
