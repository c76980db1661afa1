#include "model/bind/bind.h"
#include "model/bind/path.h"
#include "model/declare/value.h"
#include "model/table.h"

#include <math.h>

static bool is_negative_literal(const sinew_syntax *syntax) {
    return syntax->kind == SINEW_SYNTAX_OPERATION && syntax->opcode == SINEW_OP_NEGATE &&
           syntax->items[0]->kind == SINEW_SYNTAX_NUMBER && syntax->items[0]->number > 0;
}

static sinew_subscript bind_subscript(const sinew_binder *binder, const sinew_syntax *step, bool may_run) {
    sinew_subscript subscript = {.step = step, .uniform = true};
    sinew_binder plain = *binder;
    plain.spread = NULL;
    if (!may_run) plain.ticks = NULL;
    for (size_t k = 0; k < (step->kind == SINEW_SYNTAX_SLICE ? 2U : 1U); k++) {
        const sinew_syntax *syntax = step->items[k + 1];
        if (!syntax) continue;
        sinew_terms bound = sinew_bind(&plain, syntax);
        if (bound.unknown && binder->unsettled) {
            subscript.unknown = true;
            continue;
        }
        if (bound.width != 1) sinew_refuse_at(binder->model, syntax, "an index must be one number");
        sinew_clash clash = {0};
        sinew_meet(sinew_pure_dimension, bound.at[0]->unit, &clash);
        if (clash.found)
            sinew_refuse_at(binder->model, syntax, "an index must be a pure number, but this is %s",
                            sinew_describe_dimension(&binder->model->scratch, clash.given));
        if (!sinew_all_constant(bound) && !may_run)
            sinew_refuse_at(
                binder->model, syntax,
                "an index of modules, or of a slice, must be constant: it cannot depend on t or a variable");
        if (!sinew_all_constant(bound)) subscript.running = bound.at[0];
        subscript.bounds[k] = bound.at[0];
        subscript.from_end[k] = is_negative_literal(syntax);
        subscript.uniform &= bound.at[0]->uniform;
    }
    return subscript;
}

sinew_subscript sinew_bind_subscript(const sinew_binder *binder, const sinew_syntax *step) {
    return bind_subscript(binder, step, false);
}

sinew_subscript sinew_bind_list_subscript(const sinew_binder *binder, const sinew_syntax *step) {
    return bind_subscript(binder, step, step->kind == SINEW_SYNTAX_INDEX);
}

_Noreturn static void refuse_index(const sinew_binder *binder, const sinew_subscript *subscript, size_t index,
                                   double number, uint32_t size) {
    sinew_arena *scratch = &binder->model->scratch;
    const sinew_syntax *step = subscript->step;
    const char *whose = "", *name = step->items[0]->name ? step->items[0]->name : "the list";
    if (!subscript->uniform)
        whose = sinew_print(scratch, " (for %s)", sinew_instance_path(scratch, binder->array, binder->elements[index]));
    if (number != floor(number))
        sinew_refuse_at(binder->model, step, "the index %g%s is not a whole number", number, whose);
    sinew_refuse_at(binder->model, step, "the index %.15g%s is out of range: %s has %u element%s, numbered from 0%s",
                    number, whose, name, size, size == 1 ? "" : "s",
                    number < 0 && !subscript->from_end[0] ? ", and only a literal such as -1 counts from the end" : "");
}

sinew_range sinew_pick(const sinew_binder *binder, const sinew_subscript *subscript, size_t index, uint32_t size,
                       bool strict) {
    bool slice = subscript->step->kind == SINEW_SYNTAX_SLICE;
    double bounds[2] = {0, size};
    for (size_t k = 0; k < 2; k++) {
        if (!subscript->bounds[k]) continue;
        double given = sinew_constant_at(subscript->bounds[k], index);
        double place = subscript->from_end[k] ? given + size : given;
        // As in Python, a slice is cut to fit.
        if (slice && place > size) place = size;
        if (slice && subscript->from_end[k] && place < 0) place = 0;
        if (!(place >= 0 && place < (double)size + slice && place == (uint32_t)place)) {
            if (strict) refuse_index(binder, subscript, index, given, size);
            return (sinew_range){0, 0};
        }
        bounds[k] = place;
    }
    uint32_t first = (uint32_t)bounds[0], end = slice ? (uint32_t)bounds[1] : first + 1;
    return (sinew_range){first, end < first ? first : end};
}
