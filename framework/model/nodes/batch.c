#include "model/nodes/batch.h"

#include "base/hash.h"
#include "base/sort.h"

#include <sinew/elementary.h>

enum { LONGEST_PART = 32 }; // a longer wire fills its lanes by itself

typedef struct batch {
    const sinew_node **parts;
    size_t part_count, count;
} batch;

static bool may_join(const sinew_node *node) {
    return node->kind == SINEW_WIRE_NODE && node->variable && !node->once && node->count <= LONGEST_PART;
}

// All of a term but its numbers and its cells. The time is known by its cell, so that counts.
static uint64_t form_of(const sinew_term *term) {
    if (sinew_is_constant(term)) return 0;
    if (term->kind == SINEW_LOAD) return term->uniform && sinew_is_time(*term->cells) ? 1 + *term->cells : 1;
    return 8 + 2 * (uint64_t)term->opcode + term->live;
}

static uint32_t operand_of(const sinew_term *term, size_t k) {
    return term->operands[k] ? term->operands[k]->position : 0;
}

static uint64_t hash_of(const sinew_node *wire) {
    uint64_t hash = sinew_mix(wire->variable->cell, wire->width);
    for (size_t k = 0; k < wire->terms.count; k++)
        hash = sinew_mix(sinew_mix(hash, form_of(wire->terms.items[k])), operand_of(wire->terms.items[k], 0));
    return hash;
}

static bool are_alike(const sinew_node *a, const sinew_node *b) {
    bool alike = a->variable == b->variable && a->width == b->width && a->terms.count == b->terms.count;
    for (size_t k = 0; alike && k < a->terms.count; k++) {
        alike = form_of(a->terms.items[k]) == form_of(b->terms.items[k]);
        for (size_t j = 0; j < 3; j++) alike &= operand_of(a->terms.items[k], j) == operand_of(b->terms.items[k], j);
    }
    for (size_t k = 0; alike && k < a->width; k++) alike = a->results[k]->position == b->results[k]->position;
    return alike;
}

static bool is_common(const batch *all, size_t index) {
    const sinew_term *first = all->parts[0]->terms.items[index];
    for (size_t k = 0; k < all->part_count; k++) {
        const sinew_term *term = all->parts[k]->terms.items[index];
        if (!term->uniform || (term->kind == SINEW_LOAD ? *term->cells != *first->cells
                                                        : sinew_bits_of(term->number) != sinew_bits_of(first->number)))
            return false;
    }
    return true;
}

static sinew_term *join_terms(sinew_arena *arena, const batch *all, const sinew_node *wire, size_t index) {
    sinew_term *term = sinew_duplicate(arena, all->parts[0]->terms.items[index], 1, sizeof *term);
    term->uniform = term->kind == SINEW_OPERATION || is_common(all, index);
    for (size_t k = 0; k < 3 && term->operands[k]; k++) {
        term->operands[k] = wire->terms.items[term->operands[k]->position - 1];
        term->uniform &= term->operands[k]->uniform;
    }
    if (term->kind == SINEW_OPERATION || term->uniform) return term;
    double *data = sinew_is_constant(term) ? SINEW_NEW(arena, double, all->count) : NULL;
    uint32_t *cells = data ? NULL : SINEW_NEW(arena, uint32_t, all->count);
    for (size_t k = 0, next = 0; k < all->part_count; k++)
        for (uint32_t element = 0; element < all->parts[k]->count; element++) {
            const sinew_term *own = all->parts[k]->terms.items[index];
            if (data)
                data[next++] = sinew_constant_at(own, element);
            else
                cells[next++] = sinew_cell_loaded(own, element);
        }
    term->kind = data ? SINEW_DATA : SINEW_LOAD;
    term->data = data, term->cells = cells;
    return term;
}

static sinew_node *join(sinew_arena *arena, const batch *all) {
    sinew_node *wire = sinew_duplicate(arena, all->parts[0], 1, sizeof *wire);
    const sinew_node **parts = SINEW_NEW(arena, const sinew_node *, all->count);
    uint32_t *elements = SINEW_NEW(arena, uint32_t, all->count), *targets = SINEW_NEW(arena, uint32_t, all->count);
    for (size_t k = 0, next = 0; k < all->part_count; k++)
        for (size_t element = 0; element < all->parts[k]->count; element++, next++) {
            parts[next] = all->parts[k];
            elements[next] = all->parts[k]->elements[element];
            targets[next] = all->parts[k]->targets[element];
        }
    wire->count = all->count, wire->parts = parts, wire->elements = elements, wire->targets = targets;
    wire->terms.items = SINEW_NEW(arena, sinew_term *, wire->terms.capacity = wire->terms.count);
    for (size_t k = 0; k < wire->terms.count; k++) wire->terms.items[k] = join_terms(arena, all, wire, k);
    wire->results = SINEW_NEW(arena, sinew_term *, wire->width);
    for (size_t k = 0; k < wire->width; k++)
        wire->results[k] = wire->terms.items[all->parts[0]->results[k]->position - 1];
    return wire;
}

void sinew_batch_wires(sinew_model *model) {
    sinew_nodes *nodes = &model->graph->nodes;
    const sinew_arena mark = model->scratch;
    sinew_keyed *order = SINEW_NEW(&model->scratch, sinew_keyed, nodes->count);
    uint32_t *places = SINEW_NEW(&model->scratch, uint32_t, nodes->count);
    batch all = {.parts = SINEW_NEW(&model->scratch, const sinew_node *, nodes->count)};
    size_t count = 0, kept = 0;
    for (uint32_t k = 0; k < nodes->count && !model->cases; k++)
        if (may_join(nodes->items[k])) order[count++] = (sinew_keyed){hash_of(nodes->items[k]), k};
    sinew_sort(&model->scratch, order, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (all.part_count = all.count = 0; end < count && order[end].key == order[first].key; end++) {
            const sinew_node *wire = nodes->items[order[end].value];
            if (end > first && !are_alike(all.parts[0], wire)) continue;
            places[all.part_count] = order[end].value;
            all.parts[all.part_count++] = wire;
            all.count += wire->count;
        }
        if (all.part_count < SINEW_LANES) continue;
        nodes->items[places[0]] = join(&model->build, &all);
        for (size_t k = 1; k < all.part_count; k++) nodes->items[places[k]] = NULL;
    }
    for (size_t k = 0; k < nodes->count; k++)
        if (nodes->items[k]) nodes->items[kept++] = nodes->items[k];
    nodes->count = kept;
    sinew_rewind(&model->scratch, mark);
}
