// Binding sum(), mean(), min() and max() of an expression over a selection.
#include "base/hash.h"
#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/nodes/node.h"

#include <inttypes.h>

// Binds for one element, in no branch, just to learn the selections and whether the elements differ.
static sinew_terms discover(const sinew_binder *binder, const sinew_syntax *syntax, sinew_spread *spread,
                            bool *varied) {
    static const bool inactive[1] = {false};
    sinew_binder sample = *binder;
    sample.mode = SINEW_FOR_SHAPE;
    sample.count = binder->count > 0;
    sample.active = inactive;
    sample.spread = spread;
    sample.varied = varied;
    return sinew_bind(&sample, syntax);
}

// Gives the inner binder an element for each instance that the first selection has.
static void spread_elements(sinew_binder *inner, sinew_spread *spread) {
    const sinew_binder *outer = spread->outer;
    sinew_arena *scratch = &outer->model->scratch;
    const sinew_syntax **steps = NULL;
    size_t step_count = sinew_path_steps(scratch, spread->selections.items[0], &steps);
    sinew_path_walk walk = sinew_walk_to_variable(outer, steps, step_count);
    if (walk.uniform)
        sinew_check_size(outer->model, (double)walk.ref_count * (double)outer->count, &steps[0]->value->place);

    uint32_t *starts = SINEW_NEW(scratch, uint32_t, outer->count + 1);
    for (size_t k = 0; k < outer->count; k++) {
        size_t group = walk.uniform ? 0 : k;
        starts[k + 1] = starts[k];
        if (sinew_is_active(outer, k) && !walk.unknown)
            starts[k + 1] += (uint32_t)(sinew_group_start(&walk, group + 1) - sinew_group_start(&walk, group));
    }
    uint32_t *elements = SINEW_NEW(scratch, uint32_t, starts[outer->count]);
    for (size_t k = 0; k < outer->count; k++)
        for (size_t j = starts[k]; j < starts[k + 1]; j++) elements[j] = outer->elements[k];
    spread->starts = starts;
    inner->elements = elements;
    inner->count = starts[outer->count];
    inner->active = NULL;
    inner->spread = spread;
}

bool sinew_varies(const sinew_binder *binder, const sinew_syntax *syntax) {
    bool varied = false;
    discover(binder, syntax, &(sinew_spread){.outer = binder, .discovering = true}, &varied);
    return varied;
}

// With `adding`, the terms may come back already added up, for the outer elements. There is then no inner binder.
static sinew_selected bind_over(const sinew_binder *binder, const sinew_syntax *syntax, bool adding) {
    sinew_arena *scratch = &binder->model->scratch;
    sinew_binder *outer = sinew_duplicate(scratch, binder, 1, sizeof *binder);
    sinew_spread *spread = SINEW_NEW(scratch, sinew_spread, 1);
    *spread = (sinew_spread){.outer = outer, .discovering = true};
    outer->spread = NULL;
    bool varied = false;
    sinew_terms shape = discover(binder, syntax, spread, &varied);
    spread->discovering = false;
    if (varied) sinew_note_varied(binder);

    static const uint32_t empty[2] = {0, 0};
    bool selects = spread->selections.count > 0;
    if (shape.unknown || (binder->spread && binder->spread->discovering))
        return (sinew_selected){shape, outer, selects ? empty : NULL, true};
    if (!selects) return (sinew_selected){.terms = sinew_bind(outer, syntax), .inner = outer};

    sinew_selected sums = {0};
    if (adding && varied && sinew_bind_pairs(spread, syntax, shape.width, &sums)) {
        for (size_t k = 0; k < shape.width; k++) sums.terms.at[k]->unit = shape.at[k]->unit;
        return sums;
    }

    // What is the same for every element is computed once, or an array that reads its own mean would cost its square.
    if (!varied && binder->count > 0) {
        bool any_active = sinew_any_active(binder);
        outer->count = 1;
        outer->active = sinew_duplicate(scratch, &any_active, 1, sizeof any_active);
    }
    sinew_binder *inner = sinew_duplicate(scratch, outer, 1, sizeof *outer);
    spread_elements(inner, spread);
    return (sinew_selected){sinew_bind(inner, syntax), inner, spread->starts, outer->count == 1 && !varied};
}

sinew_selected sinew_bind_selected(const sinew_binder *binder, const sinew_syntax *syntax) {
    return bind_over(binder, syntax, false);
}

static sinew_term *fold_constants(const sinew_binder *binder, const sinew_selected *selected, const sinew_term *term,
                                  sinew_opcode opcode) {
    size_t groups = selected->uniform ? 1 : binder->count;
    double *results = SINEW_NEW(&binder->model->scratch, double, groups);
    for (size_t group = 0; group < groups; group++)
        for (size_t first = selected->starts[group], k = first; k < selected->starts[group + 1]; k++) {
            double number = sinew_constant_at(term, k);
            results[group] = k == first ? number : sinew_operations[opcode].scalar(results[group], number, 0);
        }
    return selected->uniform ? sinew_number_term(binder, *results) : sinew_data_term(binder, results);
}

// ---- Sharing ----

// Modules written one by one may each ask for the same sum over all of them, which would cost the square of their
// number in every evaluation. So a wide reduction is spelled out in words, by which later ones find it.
typedef SINEW_LIST_OF(uint64_t) spelling;

typedef struct shared_reduction {
    sinew_name entry;
    spelling words;
    uint32_t cell;
} shared_reduction;

enum { SHARED_FROM = 32, MOST_SPELLED_TERMS = 64 };

static void spell_bytes(sinew_arena *arena, spelling *words, const void *bytes, size_t size) {
    const size_t count = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    while (words->count + count > words->capacity)
        words->items = sinew_make_room(arena, words->items, words->capacity, &words->capacity, sizeof(uint64_t));
    memcpy(words->items + words->count, bytes, size);
    words->count += count;
}

// Returns false if it has too many terms.
static bool spell(sinew_arena *arena, spelling *words, const sinew_term *term, size_t count, int *terms_left) {
    if (--*terms_left < 0) return false;
    SINEW_APPEND(arena, *words,
                 (uint64_t)term->opcode << 16 | (uint64_t)term->kind << 8 | (term->operands[2] ? 2U : 0U) |
                     term->uniform);
    if (term->kind == SINEW_NUMBER) spell_bytes(arena, words, &term->number, sizeof term->number);
    if (term->kind == SINEW_DATA) spell_bytes(arena, words, term->data, count * sizeof *term->data);
    if (term->kind == SINEW_LOAD)
        spell_bytes(arena, words, term->cells, (term->uniform ? 1 : count) * sizeof *term->cells);
    for (size_t k = 0; term->kind == SINEW_OPERATION && k < 3 && term->operands[k]; k++)
        if (!spell(arena, words, term->operands[k], count, terms_left)) return false;
    return true;
}

// Its cell is 0 if this is the first of its kind. NULL if it cannot be shared.
static shared_reduction *find_shared(const sinew_binder *binder, const sinew_selected *selected, const sinew_term *term,
                                     sinew_opcode opcode) {
    sinew_model *model = binder->model;
    const size_t count = selected->inner->count;
    if (!selected->uniform || count < SHARED_FROM || binder->once || binder->nodes != &model->graph->nodes) return NULL;
    spelling words = {0};
    SINEW_APPEND(&model->scratch, words, count << 16 | opcode);
    if (!spell(&model->scratch, &words, term, count, &(int){MOST_SPELLED_TERMS})) return NULL;
    const size_t size = words.count * sizeof *words.items;
    const char *hash = sinew_print(&model->scratch, "%" PRIx64, sinew_mix_bytes(0, words.items, size));
    shared_reduction *found = sinew_names_find(model->reductions, hash);
    if (found)
        return found->words.count == words.count && memcmp(found->words.items, words.items, size) == 0 ? found : NULL;
    found = sinew_names_make(&model->build, &model->reductions, hash, sizeof *found);
    found->words = (spelling){sinew_duplicate(&model->build, words.items, 1, size), words.count, words.count};
    return found;
}

// ---- Reducing ----

static sinew_term *reduce(const sinew_binder *binder, const sinew_selected *selected, sinew_term *term,
                          sinew_opcode opcode, const sinew_syntax *call) {
    if (sinew_is_constant(term)) return fold_constants(binder, selected, term, opcode);
    if (binder->mode == SINEW_FOR_SHAPE) return sinew_placeholder(binder, 1, false).at[0];
    size_t groups = selected->uniform ? 1 : binder->count;
    shared_reduction *shared = find_shared(binder, selected, term, opcode);
    uint32_t first = shared ? shared->cell : 0;
    if (!first)
        first = sinew_add_reduction(binder, opcode, sinew_cells_holding(selected->inner, term, call->value),
                                    selected->starts, groups, call->value);
    if (shared) shared->cell = first;
    return sinew_load_term(binder, sinew_cell_run(binder->model, first, groups), selected->uniform);
}

static sinew_term *group_sizes(const sinew_binder *binder, const sinew_selected *selected, const sinew_syntax *call) {
    double *sizes = SINEW_NEW(&binder->model->scratch, double, binder->count);
    for (size_t k = 0; k < binder->count; k++) {
        size_t group = selected->uniform ? 0 : k;
        sizes[k] = selected->starts[group + 1] - selected->starts[group];
        if (sizes[k] == 0 && sinew_is_active(binder, k))
            sinew_refuse_at(binder->model, call, "%s() of an empty selection has no value", call->name);
    }
    return selected->uniform && binder->count > 0 ? sinew_number_term(binder, *sizes) : sinew_data_term(binder, sizes);
}

sinew_terms sinew_bind_reduction(const sinew_binder *binder, const sinew_syntax *call) {
    bool mean = sinew_same_text(call->name, "mean"), sum = sinew_same_text(call->name, "sum");
    sinew_opcode opcode = sinew_same_text(call->name, "min") ? SINEW_OP_MIN : SINEW_OP_MAX;
    if (sum || mean) opcode = SINEW_OP_ADD;
    sinew_selected selected = bind_over(binder, call->items[0], opcode == SINEW_OP_ADD);
    sinew_terms terms = selected.terms;
    if (terms.unknown) return sinew_unreachable_value(binder, selected.starts ? terms.width : 1);

    if (!selected.starts) { // over the items of a list
        sinew_term *total = terms.at[0];
        for (size_t k = 1; k < terms.width; k++)
            total = sinew_operate_checked(binder, call, opcode, total, terms.at[k]);
        sinew_term *count = sinew_number_term(binder, terms.width);
        count->unit = sinew_pure_dimension;
        return sinew_scalar(binder, mean ? sinew_operate_checked(binder, call, SINEW_OP_DIVIDE, total, count) : total);
    }
    sinew_term *sizes = sum ? NULL : group_sizes(binder, &selected, call);
    sinew_terms result = sinew_new_terms(binder, terms.width);
    result.columns = terms.columns;
    for (size_t k = 0; k < terms.width; k++) {
        result.at[k] = selected.inner ? reduce(binder, &selected, terms.at[k], opcode, call) : terms.at[k];
        if (mean) result.at[k] = sinew_operate(binder, SINEW_OP_DIVIDE, result.at[k], sizes, NULL);
        result.at[k]->unit = terms.at[k]->unit;
    }
    return result;
}
