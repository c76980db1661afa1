// Binding a sum over pairs without spelling them out. Whatever does not suit is left to be spelled out, with the same
// bits.
#include "model/nodes/pairs.h"
#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/nodes/convert.h"

enum { FEWEST_ON_A_SIDE = 16, FEWEST_PAIRS = 1 << 14 };

// A largest part of the formula that has no selection in it, or else a selection.
typedef struct leaf {
    const sinew_syntax *syntax;
    bool selects;
    sinew_terms terms; // as bound for the elements, or for the selected
    sinew_terms stand_ins;
} leaf;

typedef struct input {
    sinew_term *term;
    bool is_column;
    sinew_term *stand_in;
} input;

typedef struct sinew_pairing {
    const sinew_binder *outer;
    const sinew_spread *spread;
    sinew_binder columns; // has an element for each of the selected
    SINEW_LIST_OF(leaf) leaves;
    SINEW_LIST_OF(input) inputs;
    double *firsts, *ends; // by element
    bool chooses;          // the formula has an `if`
} pairing;

// ---- The leaves ----

static bool is_call(const sinew_syntax *syntax, const char *name) {
    return syntax->kind == SINEW_SYNTAX_CALL && sinew_same_text(syntax->name, name);
}

static bool is_selection(const pairing *work, const sinew_syntax *syntax) {
    for (size_t k = 0; k < work->spread->selections.count; k++)
        if (work->spread->selections.items[k] == syntax) return true;
    return false;
}

// Each pair draws a number of its own; and initial() keeps its values by the elements that it is bound for.
static bool is_for_each_pair(const pairing *work, const sinew_syntax *syntax) {
    (void)work;
    return is_call(syntax, "uniform") || is_call(syntax, "normal") || is_call(syntax, "initial");
}

static bool has(const pairing *work, const sinew_syntax *syntax, bool test(const pairing *, const sinew_syntax *)) {
    bool found = syntax && test(work, syntax);
    for (size_t k = 0; syntax && !found && k < syntax->count; k++) found = has(work, syntax->items[k], test);
    return found;
}

// A condition with no selection may be constant, and then keeps elements out of a branch.
static bool list_leaves(pairing *work, const sinew_syntax *syntax) {
    const bool selects = is_selection(work, syntax);
    if (selects || !has(work, syntax, is_selection)) {
        SINEW_APPEND(&work->outer->model->scratch, work->leaves, (leaf){.syntax = syntax, .selects = selects});
        return true;
    }
    bool suits = syntax->kind != SINEW_SYNTAX_INDEX && syntax->kind != SINEW_SYNTAX_SLICE &&
                 (!is_call(syntax, "if") || has(work, syntax->items[0], is_selection));
    work->chooses |= is_call(syntax, "if");
    for (size_t k = 0; suits && k < syntax->count; k++) suits = list_leaves(work, syntax->items[k]);
    return suits;
}

// The path with its one slice made whole, if that differs between the elements. NULL if there is no such.
static const sinew_syntax *unsliced(const pairing *work, const sinew_syntax *path, sinew_subscript *slice) {
    sinew_arena *scratch = &work->outer->model->scratch;
    const sinew_syntax **steps = NULL;
    const size_t count = sinew_path_steps(scratch, path, &steps);
    size_t slices = 0, place = 0;
    for (size_t k = 0; k < count; k++)
        if (steps[k]->kind == SINEW_SYNTAX_SLICE) slices++, place = k;
    if (slices != 1) return NULL;
    *slice = sinew_bind_subscript(work->outer, steps[place]);
    if (slice->uniform || slice->unknown) return NULL;
    const sinew_syntax *whole = steps[place - 1];
    for (size_t k = place; k < count; k++) {
        sinew_syntax *step = sinew_duplicate(scratch, steps[k], 1, sizeof *step);
        step->items = sinew_duplicate(scratch, step->items, step->count, sizeof(sinew_syntax *));
        step->items[0] = whole;
        if (k == place) step->items[1] = step->items[2] = NULL;
        whole = step;
    }
    return whole;
}

// A slice picks from the selected only where those are just the elements of one array.
static bool selects_whole_array(const pairing *work, const sinew_syntax *path, size_t count) {
    const sinew_syntax **steps = NULL;
    const size_t step_count = sinew_path_steps(&work->outer->model->scratch, path, &steps);
    const sinew_array *array = sinew_walk_to_variable(work->outer, steps, step_count).array;
    return array->count == count && !array->is_members && array->parent->count == 1;
}

// Every element must select the same, or a range of it; and every selection as many.
static bool bind_selection(pairing *work, leaf *own) {
    const sinew_binder *outer = work->outer;
    sinew_subscript slice = {0};
    const sinew_syntax *whole = unsliced(work, own->syntax, &slice), *path = whole ? whole : own->syntax;
    if (sinew_varies(outer, path)) return false;
    const sinew_selected selected = sinew_bind_selected(outer, path);
    if (selected.terms.unknown || !selected.starts) return false;
    const uint32_t count = selected.starts[1];
    const bool first = !work->firsts;
    if (first) {
        work->columns = *selected.inner;
        work->columns.spread = NULL;
        work->firsts = SINEW_NEW(&outer->model->scratch, double, 2 * outer->count);
        work->ends = work->firsts + outer->count;
    }
    bool suits = count == work->columns.count && (!whole || selects_whole_array(work, path, count));
    for (size_t k = 0; suits && k < outer->count; k++) {
        const sinew_range range = whole ? sinew_pick(outer, &slice, k, count, true) : (sinew_range){0, count};
        suits = first || (work->firsts[k] == range.first && work->ends[k] == range.end);
        work->firsts[k] = range.first, work->ends[k] = range.end;
    }
    own->terms = selected.terms;
    return suits && !(work->chooses && sinew_all_constant(own->terms));
}

// Returns whether they suit, and some of them move.
static bool bind_leaves(pairing *work) {
    leaf *const first = work->leaves.items, *const end = first + work->leaves.count;
    for (leaf *own = first; own < end; own++)
        if (own->selects && !bind_selection(work, own)) return false;
    const size_t pairs = work->columns.count * work->outer->count;
    if (work->columns.count < FEWEST_ON_A_SIDE || pairs < FEWEST_PAIRS || pairs > SINEW_MOST_INSTANCES) return false;
    bool moves = false;
    for (leaf *own = first; own < end; own++) {
        if (!own->selects) own->terms = sinew_bind(work->outer, own->syntax);
        moves |= !sinew_all_constant(own->terms);
    }
    return moves;
}

// ---- The formula ----

static bool load_alike(const sinew_term *a, const sinew_term *b, size_t count) {
    return a->kind == SINEW_LOAD && b->kind == SINEW_LOAD && a->uniform == b->uniform &&
           memcmp(a->cells, b->cells, (a->uniform ? 1 : count) * sizeof *a->cells) == 0;
}

// It loads a cell that no model has, which tells the input. The time stands for itself, since comparisons know it.
static sinew_term *stand_in_for(pairing *work, sinew_term *term, bool is_column) {
    sinew_arena *scratch = &work->outer->model->scratch;
    if (term->kind == SINEW_NUMBER || (term->kind == SINEW_LOAD && term->uniform && *term->cells == SINEW_TIME_CELL))
        return term;
    for (size_t k = 0; k < work->inputs.count; k++) {
        const input *known = &work->inputs.items[k];
        if (known->is_column == is_column &&
            load_alike(known->term, term, is_column ? work->columns.count : work->outer->count))
            return known->stand_in;
    }
    const uint32_t mark = UINT32_MAX - (uint32_t)work->inputs.count;
    sinew_term *stand_in = sinew_load_term(work->outer, sinew_duplicate(scratch, &mark, 1, sizeof mark), true);
    SINEW_APPEND(scratch, work->inputs, (input){term, is_column, stand_in});
    return stand_in;
}

const sinew_terms *sinew_stand_ins_for(const pairing *work, const sinew_syntax *syntax) {
    for (size_t k = 0; k < work->leaves.count; k++)
        if (work->leaves.items[k].syntax == syntax) return &work->leaves.items[k].stand_ins;
    return NULL;
}

// As a wire of one element, which no plan runs.
static sinew_wire_graph bind_formula(pairing *work, const sinew_syntax *syntax, uint32_t *width) {
    for (leaf *own = work->leaves.items; own < work->leaves.items + work->leaves.count; own++) {
        own->stand_ins = sinew_new_terms(work->outer, own->terms.width);
        own->stand_ins.quaternion = own->terms.quaternion;
        for (uint32_t k = 0; k < own->terms.width; k++)
            own->stand_ins.at[k] = stand_in_for(work, own->terms.at[k], own->selects);
    }
    sinew_nodes unplanned = {0};
    sinew_binder one = *work->outer;
    one.count = 1, one.nodes = &unplanned, one.pairing = work;
    const sinew_terms terms = sinew_bind(&one, syntax);
    *width = terms.width;
    return sinew_graph_of_wire(sinew_add_wire(&one, terms, one.elements, 0, syntax->value), &one.model->build);
}

static input input_of(const pairing *work, sinew_term *stand_in) {
    const uint32_t index = UINT32_MAX - *stand_in->cells;
    return index < work->inputs.count ? work->inputs.items[index] : (input){.term = stand_in};
}

static bool loads_states(const pairing *work, input own) {
    const size_t count = own.term->uniform ? 1 : own.is_column ? work->columns.count : work->outer->count;
    bool all = own.term->kind == SINEW_LOAD;
    for (size_t k = 0; all && k < count; k++) all = sinew_is_state(work->outer->model, own.term->cells[k]);
    return all;
}

// Even fixed steps land on a jump in the time, which only a wire can show them.
static bool may_jump_with_time(const pairing *work, const sinew_wire_graph *formula) {
    const sinew_graph *graph = &formula->graph;
    sinew_arena *scratch = &work->outer->model->scratch;
    bool *states = SINEW_NEW(scratch, bool, formula->inputs.count);
    for (size_t k = 0; k < formula->inputs.count; k++)
        states[k] = loads_states(work, input_of(work, formula->inputs.items[k]));
    const bool *of_states = sinew_find_readers(graph, graph->nodes.count, states, true, scratch);
    for (size_t k = 0; k < graph->nodes.count; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        if (sinew_jump_of(node->opcode) && !of_states[node->opcode == SINEW_OP_IF ? *node->operands : k]) return true;
    }
    return false;
}

// Quotients, waves and low powers are broad.
static bool has_switches(const sinew_graph *graph) {
    for (const sinew_graph_node *node = graph->nodes.items; node < graph->nodes.items + graph->nodes.count; node++) {
        const sinew_operation *operation = &sinew_operations[node->opcode];
        const sinew_graph_node *exponent = &graph->nodes.items[node->operands[1]];
        const bool low = exponent->kind == SINEW_GRAPH_NUMBER && !sinew_is_high_power(node->opcode, exponent->number);
        const bool broad = operation->pulse == SINEW_PULSE_OF_QUOTIENT || operation->pulse == SINEW_PULSE_OF_WAVE ||
                           (operation->pulse == SINEW_PULSE_OF_POWER && low);
        if (node->kind == SINEW_GRAPH_OPERATION && (operation->boundary || (operation->pulse && !broad))) return true;
    }
    return false;
}

// ---- The nodes ----

static sinew_term *load_of(const sinew_binder *binder, uint32_t cell) {
    return sinew_load_term(binder, sinew_cell_run(binder->model, cell, 1), true);
}

// A formula becomes a wire, where its switches are seen.
static sinew_term *as_row_input(const sinew_binder *outer, sinew_term *term, const sinew_value *value) {
    return term->kind == SINEW_OPERATION ? sinew_load_from_own_wire(outer, term, value) : term;
}

static uint32_t add_nodes(const pairing *work, const sinew_wire_graph *formula, uint32_t width,
                          const sinew_value *value) {
    const sinew_binder *outer = work->outer;
    sinew_model *model = outer->model;
    const uint32_t count = (uint32_t)formula->inputs.count, length = (uint32_t)work->columns.count;
    bool *is_column = SINEW_NEW(&model->build, bool, count);
    sinew_terms reads = sinew_new_terms(outer, count + 3), columns = sinew_new_terms(outer, count);
    columns.width = 0;
    for (uint32_t k = 0; k < count; k++) {
        const input own = input_of(work, formula->inputs.items[k]);
        if ((is_column[k] = own.is_column))
            columns.at[columns.width++] = own.term;
        else // a copy, since terms that are one would be listed once
            reads.at[k] = sinew_duplicate(&model->scratch, as_row_input(outer, own.term, value), 1, sizeof *own.term);
    }
    const uint32_t size = columns.width * length, copies = sinew_add_cells(model, size, NULL);
    if (size > 0) sinew_add_wire(&work->columns, columns, sinew_cell_run(model, copies, length), length, value);
    for (uint32_t k = 0, column = 0; k < count; k++)
        if (is_column[k]) reads.at[k] = load_of(outer, copies + column++ * length);
    reads.at[count] = sinew_data_term(outer, work->firsts);
    reads.at[count + 1] = sinew_data_term(outer, work->ends);
    reads.at[count + 2] = load_of(outer, sinew_add_reduction(outer, SINEW_OP_ADD, sinew_cell_run(model, copies, size),
                                                             (uint32_t[]){0, size}, 1, value));

    const uint32_t first = sinew_add_cells(model, width * outer->count, NULL);
    sinew_node *node =
        sinew_add_wire(outer, reads, sinew_cell_run(model, first, outer->count), (uint32_t)outer->count, value);
    const sinew_pairs pairs = {formula->graph, formula->results, is_column,
                               count,          length,           has_switches(&formula->graph)};
    node->kind = SINEW_PAIRS_NODE, node->width = width, node->results = NULL;
    node->pairs = sinew_duplicate(&model->build, &pairs, 1, sizeof pairs);
    model->hides_switches |= pairs.switches && !outer->once;
    return first;
}

static bool may_pair(const sinew_binder *outer) {
    const sinew_model *model = outer->model;
    if (outer->count < FEWEST_ON_A_SIDE || outer->active || model->snapping) return false;
    return outer->mode == SINEW_FOR_SHAPE ||
           (outer->mode == SINEW_FOR_WIRE && outer->nodes == &model->graph->nodes && !outer->spare_cells);
}

bool sinew_bind_pairs(const sinew_spread *spread, const sinew_syntax *syntax, uint32_t width, sinew_selected *sums) {
    const sinew_binder *outer = spread->outer;
    sinew_model *model = outer->model;
    pairing work = {.outer = outer, .spread = spread};
    if (!may_pair(outer) || has(&work, syntax, is_for_each_pair) || !list_leaves(&work, syntax)) return false;
    bool suits = bind_leaves(&work);
    if (suits && outer->mode == SINEW_FOR_SHAPE) {
        sums->terms = sinew_placeholder(outer, width, false);
    } else if (suits) {
        const sinew_wire_graph formula = bind_formula(&work, syntax, &width);
        suits = outer->once ||
                !(may_jump_with_time(&work, &formula) || (model->controlled && has_switches(&formula.graph)));
        const uint32_t first = suits ? add_nodes(&work, &formula, width, syntax->value) : 0;
        sums->terms = sinew_new_terms(outer, width);
        for (uint32_t k = 0; suits && k < width; k++)
            sums->terms.at[k] =
                sinew_load_term(outer, sinew_cell_run(model, first + k * (uint32_t)outer->count, outer->count), false);
    }
    uint32_t *starts = SINEW_NEW(&model->scratch, uint32_t, outer->count + 1);
    for (size_t k = 0; suits && k < outer->count; k++)
        starts[k + 1] = starts[k] + (uint32_t)(work.ends[k] - work.firsts[k]);
    sums->starts = starts;
    return suits;
}
