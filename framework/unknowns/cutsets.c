// Cutset equations. In a network, nodes that linear parts join may hang from the rest by nonlinear ones alone, as a
// resistor does between a diode and a coil. Once the diode blocks, its conductance is lost in the rounding of the
// resistor's. But in the sum of those nodes' equations the resistor cancels exactly, so that sum replaces one of them.
#include "base/sets.h"
#include "base/sort.h"
#include "unknowns/system.h"

typedef struct term {
    uint32_t quantity, row;
    bool negated, is_unknown, is_linear, cancels;
} term;

typedef SINEW_LIST_OF(term) terms;

static bool is_linear(const sinew_unknowns *system, uint32_t quantity) {
    const sinew_quantity *own = sinew_quantity_at(system, quantity);
    if (own->kind != SINEW_RESULT_QUANTITY) return true;
    bool *marks = &system->wanted_edges[system->starts.items[quantity]];
    SINEW_EACH_EDGE(edge, system, quantity)
    system->wanted_edges[edge] = sinew_quantity_at(system, system->inputs.items[edge])->active;
    const bool linear = sinew_is_linear(own->variant, own->result, marks);
    memset(marks, 0, own->result->count * sizeof *marks);
    return linear;
}

// Fills in what the term is. Returns a key that it shares with its opposite.
static uint64_t identify(const sinew_unknowns *system, term *its) {
    const sinew_quantity *own = sinew_quantity_at(system, its->quantity);
    uint32_t source = its->quantity;
    its->is_linear = is_linear(system, source);
    if (own->result && !own->variant->opaque) {
        const sinew_graph_node *nodes = own->variant->graph.nodes.items, *top = &nodes[own->result->node];
        its->negated = top->kind == SINEW_GRAPH_OPERATION && top->opcode == SINEW_OP_NEGATE;
        const uint32_t node = its->negated ? top->operands[0] : own->result->node;
        if (nodes[node].kind != SINEW_GRAPH_INPUT) return (uint64_t)own->item << 32 | node;
        source = system->inputs.items[system->starts.items[source]];
    }
    its->is_unknown = sinew_quantity_at(system, source)->kind == SINEW_UNKNOWN_QUANTITY;
    return source;
}

// Of the equations that are plain sums. In `order`, opposites are neighbours.
static terms list_terms(const sinew_unknowns *system, sinew_keyed **order) {
    sinew_arena *scratch = &system->model->scratch;
    terms found = {0};
    for (uint32_t row = 0; row < system->rows.count; row++) {
        const sinew_equation_row *own = &system->rows.items[row];
        const sinew_quantity *sum = sinew_quantity_at(system, own->residual);
        if (own->order > 0 || sum->kind != SINEW_SUM_QUANTITY || sum->subtracts) continue;
        SINEW_EACH_EDGE(edge, system, own->residual)
        SINEW_APPEND(scratch, found, (term){.quantity = system->inputs.items[edge], .row = row});
    }
    *order = SINEW_NEW(scratch, sinew_keyed, found.count);
    for (uint32_t k = 0; k < found.count; k++) (*order)[k] = (sinew_keyed){identify(system, &found.items[k]), k};
    sinew_sort(scratch, *order, found.count);
    return found;
}

// Returns the sets of rows that linear terms join, and marks the terms that cancel within one.
static uint32_t *join_rows(const sinew_unknowns *system, terms all, const sinew_keyed *order) {
    uint32_t *sets = sinew_new_sets(&system->model->scratch, system->rows.count);
    for (int pass = 0; pass < 2; pass++)
        for (size_t k = 1; k < all.count; k++) {
            term *a = &all.items[order[k - 1].value], *b = &all.items[order[k].value];
            if (order[k - 1].key != order[k].key || a->negated == b->negated || a->cancels) continue;
            if (pass == 0 && a->is_linear && sinew_quantity_at(system, a->quantity)->active)
                sinew_join_sets(sets, a->row, b->row);
            if (pass == 1) a->cancels = b->cancels = sinew_set_of(sets, a->row) == sinew_set_of(sets, b->row);
        }
    return sets;
}

static uint32_t add_sum(sinew_unknowns *system, sinew_quantities inputs, uint8_t form) {
    SINEW_APPEND(system->arena, system->quantities, (sinew_quantity){.kind = SINEW_SUM_QUANTITY, .form = form});
    for (size_t k = 0; k < inputs.count; k++) SINEW_APPEND(system->arena, system->inputs, inputs.items[k]);
    SINEW_APPEND(system->arena, system->starts, (uint32_t)system->inputs.count);
    return (uint32_t)system->quantities.count - 1;
}

typedef struct cutset {
    sinew_quantities terms;
    uint32_t row;            // from 1: one that has a nonlinear term
    bool shrinks, is_pinned; // the second: by an unknown, such as the current of a capacitor to earth
} cutset;

void sinew_use_cutsets(sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch, mark = *scratch;
    sinew_keyed *order = NULL;
    const terms all = list_terms(system, &order);
    uint32_t *sets = join_rows(system, all, order);
    cutset *cutsets = SINEW_NEW(scratch, cutset, system->rows.count);
    for (size_t k = 0; k < all.count; k++) {
        const term *each = &all.items[k];
        cutset *own = &cutsets[sinew_set_of(sets, each->row)];
        own->shrinks |= each->cancels;
        if (each->cancels) continue;
        SINEW_APPEND(scratch, own->terms, each->quantity);
        own->is_pinned |= each->is_unknown;
        if (!each->is_linear) own->row = each->row + 1;
    }
    const size_t known = system->quantities.count;
    for (const cutset *own = cutsets; own < cutsets + system->rows.count; own++) {
        if (!own->row || !own->shrinks || own->is_pinned) continue;
        system->rows.items[own->row - 1].residual = add_sum(system, own->terms, 0);
        system->rows.items[own->row - 1].size = add_sum(system, own->terms, SINEW_ORDERS);
    }
    sinew_rewind(scratch, mark);
    if (system->quantities.count > known) sinew_complete_quantities(system);
}
