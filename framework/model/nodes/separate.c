#include "model/nodes/separate.h"

#include "model/cells.h"
#include "model/nodes/convert.h"

// The marks on a wire's terms go by position.
static bool has_marked_operand(const sinew_term *term, const bool *marks) {
    for (size_t k = 0; k < 3 && term->operands[k]; k++)
        if (marks[term->operands[k]->position]) return true;
    return false;
}

// A jump in the time alone is a breakpoint, and needs no holding.
static bool may_load_state(const sinew_model *model, const sinew_node *wire, const sinew_term *term) {
    for (size_t k = 0; term->live && k < sinew_load_count(wire, term); k++)
        if (term->cells[k] >= model->graph->variables_end || !sinew_holds_still(model, term->cells[k])) return true;
    return false;
}

static const bool *mark_switching(sinew_model *model, const sinew_node *wire) {
    bool *moves = SINEW_NEW(&model->scratch, bool, wire->terms.count + 1);
    bool *switching = SINEW_NEW(&model->scratch, bool, wire->terms.count + 1);
    for (size_t k = 1; k <= wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k - 1];
        moves[k] = has_marked_operand(term, moves) || may_load_state(model, wire, term);
        switching[k] = has_marked_operand(term, switching) || (moves[k] && sinew_jump_of(term->opcode));
    }
    return switching;
}

// Marks the largest parts of one element that switch and are not late, so that sign(d)*sqrt(abs(d)) stays one function.
static void mark_parts(const sinew_node *wire, uint32_t element, const bool *late_cells, const bool *switching,
                       bool *late, bool *parts) {
    bool any_late = false;
    for (size_t k = 1; k <= wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k - 1];
        late[k] =
            term->kind == SINEW_LOAD ? late_cells[sinew_cell_loaded(term, element)] : has_marked_operand(term, late);
        any_late |= late[k];
        for (size_t j = 0; late[k] && j < 3 && term->operands[j]; j++) {
            const uint32_t operand = term->operands[j]->position;
            parts[operand] |= switching[operand] && !late[operand];
        }
    }
    for (size_t k = 0; any_late && k < wire->width; k++) {
        const uint32_t result = wire->results[k]->position;
        parts[result] |= switching[result] && !late[result];
    }
}

typedef struct separation {
    sinew_model *model;
    const sinew_node *wire;
    bool *parts;
} separation;

static sinew_term *separate_part(void *context, sinew_term *term, uint32_t position) {
    const separation *work = context;
    if (!work->parts[position]) return term;
    const sinew_binder binder = sinew_binder_like(work->model, work->wire);
    sinew_term *load = sinew_load_from_own_wire(&binder, term, work->wire->value);
    binder.nodes->items[binder.nodes->count - 1]->parts = work->wire->parts;
    return load;
}

static void separate(sinew_model *model, sinew_node *wire, const bool *late_cells) {
    const sinew_arena mark = model->scratch;
    const size_t size = wire->terms.count + 1;
    const bool *switching = mark_switching(model, wire);
    bool *late = SINEW_NEW(&model->scratch, bool, size), *parts = SINEW_NEW(&model->scratch, bool, size);
    for (uint32_t element = 0; element < wire->count; element++)
        mark_parts(wire, element, late_cells, switching, late, parts);
    if (memchr(parts, true, size)) sinew_rewrite_wire(model, wire, separate_part, &(separation){model, wire, parts});
    sinew_rewind(&model->scratch, mark);
}

bool sinew_separate_switches(sinew_model *model, const bool *late) {
    const size_t count = model->graph->nodes.count;
    for (size_t k = 0; k < count; k++) {
        sinew_node *node = model->graph->nodes.items[k];
        if (node->kind == SINEW_WIRE_NODE && !node->once && !node->in_formula && sinew_may_jump(node))
            separate(model, node, late);
    }
    return model->graph->nodes.count > count;
}
