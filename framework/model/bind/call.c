// Binding calls of functions.
#include "base/suggest.h"
#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/keep/carry.h"
#include "model/nodes/node.h"
#include "model/random.h"
#include "model/table.h"

#include <math.h>

static sinew_term *operate(const sinew_binder *binder, sinew_opcode opcode, sinew_term *a, sinew_term *b) {
    return sinew_operate(binder, opcode, a, b, NULL);
}

static sinew_terms bind_if(const sinew_binder *binder, const sinew_syntax *call) {
    sinew_terms operands[3];
    operands[0] = sinew_bind(binder, call->items[0]);
    for (int branch = 1; branch <= 2; branch++) {
        sinew_binder taken = sinew_branch_of(binder, operands[0], branch == 1);
        operands[branch] = sinew_bind(&taken, call->items[branch]);
    }
    return sinew_bind_operation(binder, call, SINEW_OP_IF, operands);
}

static sinew_terms bind_norm(const sinew_binder *binder, const sinew_syntax *call) {
    sinew_terms a = sinew_bind(binder, call->items[0]);
    if (a.unknown) return sinew_placeholder(binder, 1, true);
    if (a.width == 1) return sinew_scalar(binder, sinew_operate_checked(binder, call, SINEW_OP_ABS, a.at[0], NULL));
    a.columns = 0;
    return sinew_scalar(binder, sinew_operate_checked(binder, call, SINEW_OP_SQRT,
                                                      sinew_multiply_matrices(binder, call, a, a).at[0], NULL));
}

// Returns false if their lengths are not known yet.
static bool bind_pair(const sinew_binder *binder, const sinew_syntax *call, bool matrices, sinew_terms *a,
                      sinew_terms *b) {
    *a = sinew_bind(binder, call->items[0]);
    *b = sinew_bind(binder, call->items[1]);
    if (a->unknown || b->unknown) return false;
    if (sinew_is_zero(*a)) *a = sinew_fit_width(binder, *a, sinew_row_count(*b), call->value);
    if (sinew_is_zero(*b)) *b = sinew_fit_width(binder, *b, a->columns ? a->columns : a->width, call->value);
    if (a->width != b->width && (!matrices || (!a->columns && !b->columns)))
        sinew_refuse_at(binder->model, call, "%s() needs two lists of one length, not %u and %u", call->name, a->width,
                        b->width);
    return true;
}

static sinew_terms bind_dot(const sinew_binder *binder, const sinew_syntax *call) {
    sinew_terms a, b;
    if (bind_pair(binder, call, true, &a, &b)) return sinew_multiply_matrices(binder, call, a, b);
    return sinew_placeholder(binder, a.columns ? sinew_row_count(a) : 1, true);
}

// In the plane it is the one component that is not zero.
static sinew_terms bind_cross(const sinew_binder *binder, const sinew_syntax *call) {
    sinew_terms a, b;
    if (!bind_pair(binder, call, false, &a, &b))
        return sinew_placeholder(binder, a.width == 3 || b.width == 3 ? 3 : 1, true);
    if (a.width != 2 && a.width != 3) sinew_refuse_at(binder->model, call, "cross() needs vectors of 2 or 3 numbers");
    sinew_terms result = sinew_new_terms(binder, a.width == 2 ? 1 : 3);
    for (size_t k = 0; k < result.width; k++) {
        size_t p = a.width == 2 ? 0 : (k + 1) % 3, q = (p + 1) % 3;
        result.at[k] = sinew_operate_checked(binder, call, SINEW_OP_SUBTRACT,
                                             sinew_operate_checked(binder, call, SINEW_OP_MULTIPLY, a.at[p], b.at[q]),
                                             sinew_operate_checked(binder, call, SINEW_OP_MULTIPLY, a.at[q], b.at[p]));
    }
    return result;
}

static sinew_terms bind_extreme(const sinew_binder *binder, const sinew_syntax *call) {
    if (call->count == 0)
        sinew_refuse_at(binder->model, call, "%s() needs a selection, a list or several values", call->name);
    if (call->count == 1) return sinew_bind_reduction(binder, call);
    sinew_terms operands[3] = {sinew_bind(binder, call->items[0])};
    for (size_t k = 1; k < call->count; k++) {
        operands[1] = sinew_bind(binder, call->items[k]);
        operands[0] = sinew_bind_operation(binder, call,
                                           sinew_same_text(call->name, "min") ? SINEW_OP_MIN : SINEW_OP_MAX, operands);
    }
    return operands[0];
}

static sinew_terms bind_initial(const sinew_binder *binder, const sinew_syntax *call) {
    sinew_model *model = binder->model;
    if (binder->mode == SINEW_FOR_NOW && model->running)
        sinew_refuse_at(model, call, "the start has passed, so initial() works only in the model's own values");
    sinew_binder at_start = *binder;
    if (binder->spare_cells) at_start.mode = SINEW_FOR_NOW;
    at_start.once = true;
    at_start.ticks = NULL;
    at_start.nodes = &model->graph->nodes;
    sinew_terms terms = sinew_bind(&at_start, call->items[0]);
    if (binder->mode != SINEW_FOR_WIRE || terms.unknown || sinew_all_constant(terms)) return terms;

    uint32_t first = sinew_add_cells(model, terms.width * binder->count, NULL);
    sinew_node *node = sinew_add_wire(&at_start, terms, sinew_cell_run(model, first, binder->count),
                                      (uint32_t)binder->count, call->value);
    node->stops_time = true;
    sinew_keep_initial(binder, call, node);
    sinew_terms kept = sinew_new_terms(binder, terms.width);
    kept.columns = terms.columns;
    for (uint32_t k = 0; k < terms.width; k++) {
        kept.at[k] =
            sinew_load_term(binder, sinew_cell_run(model, first + k * (uint32_t)binder->count, binder->count), false);
        kept.at[k]->live = false;
        kept.at[k]->unit = terms.at[k]->unit;
    }
    return kept;
}

// ---- Random draws ----

// A draw depends on the seed and the value's path alone, so other modules and their order cannot change it.
static uint64_t draw_for(const sinew_binder *binder, uint64_t hash, uint32_t element) {
    const sinew_array *array = binder->array;
    hash = sinew_mix_path(hash, array, element);
    for (size_t k = 0; array->is_members && k < array->table->links.count; k++) {
        if (array->table->links.items[k].field.reach == SINEW_ONE) continue;
        sinew_ref member = array->targets[k][element];
        hash = sinew_mix_path(hash, binder->model->graph->arrays.items[member.array], member.element);
    }
    return hash;
}

// Makes a draw for each tick from a uniform one. A normal one takes two, by Box and Muller's transform.
static sinew_term *draw_at_each_tick(const sinew_binder *binder, sinew_term *key, bool normal) {
    uint32_t *cells = SINEW_NEW(&binder->model->scratch, uint32_t, binder->count);
    for (size_t k = 0; k < binder->count; k++)
        cells[k] = sinew_cell_of(binder->ticks, 0, sinew_row_of(binder->array, binder->elements[k]));
    const sinew_opcode opcode = sinew_function_named("(draw)");
    sinew_term *tick = sinew_load_term(binder, cells, false), *first = operate(binder, opcode, key, tick);
    if (!normal) return first;
    sinew_term *logarithm = operate(binder, sinew_function_named("log"), first, NULL);
    sinew_term *square = operate(binder, SINEW_OP_MULTIPLY, sinew_number_term(binder, -2), logarithm);
    sinew_term *angle =
        operate(binder, SINEW_OP_MULTIPLY, sinew_number_term(binder, 2 * M_PI), operate(binder, opcode, first, tick));
    return operate(binder, SINEW_OP_MULTIPLY, operate(binder, SINEW_OP_SQRT, square, NULL),
                   operate(binder, sinew_function_named("cos"), angle, NULL));
}

static sinew_term *draw(const sinew_binder *binder, const sinew_syntax *call, uint32_t component, bool normal) {
    uint64_t salt = sinew_mix_text(sinew_mix_text(sinew_mix(0, sinew_seed_of(binder->model)), binder->key), call->name);
    salt = sinew_mix(sinew_mix(salt, call->ordinal), component);
    double *data = SINEW_NEW(&binder->model->scratch, double, binder->count);
    for (size_t k = 0, repeat = 0; k < binder->count; k++) {
        repeat = k > 0 && binder->elements[k] == binder->elements[k - 1] ? repeat + 1 : 0; // inside sum()
        uint64_t hash = sinew_mix(draw_for(binder, salt, binder->elements[k]), repeat);
        data[k] = normal && !binder->ticks ? sinew_normal_from(hash) : sinew_uniform_from(hash);
    }
    sinew_term *term = sinew_data_term(binder, data);
    return binder->ticks ? draw_at_each_tick(binder, term, normal) : term;
}

static sinew_terms bind_random(const sinew_binder *binder, const sinew_syntax *call) {
    bool normal = sinew_same_text(call->name, "normal");
    sinew_terms base = sinew_bind(binder, call->items[0]), scale = sinew_bind(binder, call->items[1]);
    uint32_t width = base.width > scale.width ? base.width : scale.width;
    if (base.unknown || scale.unknown) return sinew_placeholder(binder, width, true);
    if ((base.width != width && base.width != 1) || (scale.width != width && scale.width != 1))
        sinew_refuse_at(binder->model, call, "%s() cannot combine %u numbers with %u", call->name, base.width,
                        scale.width);
    sinew_note_varied(binder);
    sinew_terms result = sinew_new_terms(binder, width);
    for (uint32_t k = 0; k < width; k++) {
        sinew_term *low = base.at[base.width == 1 ? 0 : k], *size = scale.at[scale.width == 1 ? 0 : k];
        const sinew_dimension unit = sinew_operate_checked(binder, call, SINEW_OP_SUBTRACT, low, size)->unit;
        if (!normal) size = operate(binder, SINEW_OP_SUBTRACT, size, low);
        // Computed ones may come in either order, which gives the same distribution.
        if (sinew_is_plain_number(call->items[1]) && (normal || sinew_is_plain_number(call->items[0])) &&
            size->kind == SINEW_NUMBER && size->number < 0)
            sinew_refuse_at(binder->model, call, "%s",
                            normal ? "normal(mean, sigma) needs a sigma that is not negative"
                                   : "uniform(low, high) takes the two bounds, the lower one first");
        result.at[k] =
            operate(binder, SINEW_OP_ADD, low, operate(binder, SINEW_OP_MULTIPLY, size, draw(binder, call, k, normal)));
        result.at[k]->unit = unit;
    }
    return result;
}

// ---- Finding the function ----

static const struct special {
    const char *name;
    int arity; // or -1 for any
    sinew_terms (*bind)(const sinew_binder *, const sinew_syntax *);
} specials[] = {
    {"if", 3, bind_if},
    {"norm", 1, bind_norm},
    {"dot", 2, bind_dot},
    {"cross", 2, bind_cross},
    {"transpose", 1, sinew_bind_transpose},
    {"min", -1, bind_extreme},
    {"max", -1, bind_extreme},
    {"sum", 1, sinew_bind_reduction},
    {"mean", 1, sinew_bind_reduction},
    {"initial", 1, bind_initial},
    {"uniform", 2, bind_random},
    {"normal", 2, bind_random},
};
enum { SPECIAL_COUNT = sizeof specials / sizeof *specials };

static void check_arity(const sinew_binder *binder, const sinew_syntax *call, int arity) {
    if (arity >= 0 && call->count != (uint32_t)arity)
        sinew_refuse_at(binder->model, call, "%s() takes %d argument%s, not %u", call->name, arity,
                        arity == 1 ? "" : "s", call->count);
}

_Noreturn static void refuse_unknown_function(const sinew_binder *binder, const sinew_syntax *call) {
    if (sinew_child_named(binder->model, &binder->model->graph->root, call->name) ||
        sinew_names_find(binder->model->spec->params, call->name) ||
        (binder->inside && sinew_variable_named(binder->array->table, call->name)))
        sinew_refuse_at(binder->model, call,
                        "'%s' is no function; index it as %s[0], counting from 0, or write '*' to multiply", call->name,
                        call->name);
    sinew_suggestion suggestion = {.wanted = call->name, .topic = SINEW_AS_FUNCTION};
    for (size_t k = 0; k < SPECIAL_COUNT; k++) sinew_consider(&suggestion, specials[k].name);
    for (size_t k = SINEW_OP_SQRT; k < sinew_operation_count; k++)
        if (sinew_is_name(sinew_operations[k].name)) sinew_consider(&suggestion, sinew_operations[k].name);
    sinew_refuse_at(binder->model, call, "unknown function '%s'%s", call->name, sinew_advice(&suggestion));
}

sinew_terms sinew_bind_call(const sinew_binder *binder, const sinew_syntax *call) {
    for (size_t k = 0; k < SPECIAL_COUNT; k++) {
        if (!sinew_same_text(call->name, specials[k].name)) continue;
        check_arity(binder, call, specials[k].arity);
        return specials[k].bind(binder, call);
    }
    const size_t opcode = sinew_find_operation(call->name, 0);
    if (opcode < SINEW_OP_SQRT || opcode == sinew_operation_count) refuse_unknown_function(binder, call);
    check_arity(binder, call, sinew_operations[opcode].arity);
    sinew_terms operands[3] = {sinew_bind(binder, call->items[0])};
    for (size_t k = 1; k < call->count; k++) operands[k] = sinew_bind(binder, call->items[k]);
    return sinew_bind_operation(binder, call, (sinew_opcode)opcode, operands);
}
