// Which values depend on the time alone, so that their switches can be found ahead.
#include "step/switches.h"

#include "model/cells.h"

#include <float.h>

// Operations between a value and the time. It bounds the stack, and the work for a long chain of wires.
enum { DEEPEST = 3000 };

static const sinew_ancestry moving = {.dependence = SINEW_ON_STATES};

static sinew_ancestry joined(sinew_ancestry a, sinew_ancestry b) {
    return (sinew_ancestry){a.dependence > b.dependence ? a.dependence : b.dependence, a.steep || b.steep,
                            a.square || b.square, a.depth > b.depth ? a.depth : b.depth};
}

static sinew_ancestry after(sinew_opcode opcode, sinew_ancestry operands) {
    const sinew_operation *operation = &sinew_operations[opcode];
    const bool bounded = operation->enclosure || operation->pieces || opcode == SINEW_OP_COPY ||
                         (operation->jump && operation->jump != SINEW_OTHER_JUMP) ||
                         (opcode >= SINEW_OP_AND && opcode <= SINEW_OP_IF);
    if (operands.dependence == SINEW_ON_STATES) return operands;
    if (operands.depth++ >= DEEPEST || (operands.dependence == SINEW_ON_TIME && !bounded))
        operands.dependence = SINEW_ON_STATES;
    return operands;
}

// A square with a constant added is a well, whose inverse is a bump of any width, as in 1/(1e-6 + x^2). A number that
// is all but zero only guards a division. `number` is the second operand, or infinity if that is no number.
static void note_shape(sinew_ancestry *own, sinew_opcode opcode, sinew_ancestry a, sinew_ancestry b, bool same,
                       double number) {
    const bool has_constant =
        (a.dependence == SINEW_ON_CONSTANTS) != (b.dependence == SINEW_ON_CONSTANTS) && number > sqrt(DBL_MIN);
    const bool is_power = sinew_operations[opcode].pulse == SINEW_PULSE_OF_POWER;
    own->steep |= sinew_is_high_power(opcode, number) || (opcode == SINEW_OP_ADD && has_constant && own->square);
    own->square &= opcode <= SINEW_OP_DIVIDE; // arithmetic
    own->square |=
        own->dependence != SINEW_ON_CONSTANTS && (is_power ? number >= 2 : opcode == SINEW_OP_MULTIPLY && same);
}

static void trace_wire(sinew_ancestry *cells, const sinew_node *wire, uint32_t element, sinew_ancestry *terms) {
    for (size_t k = 0; k < wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k];
        terms[k] = term->kind == SINEW_LOAD ? cells[sinew_cell_loaded(term, element)] : (sinew_ancestry){0};
        if (term->kind != SINEW_OPERATION) continue;
        for (int j = 0; j < sinew_operations[term->opcode].arity; j++)
            terms[k] = joined(terms[k], terms[sinew_exact_operand(term, j)->position - 1]);
        terms[k] = after(term->opcode, terms[k]);
        const sinew_term *a = term->operands[0], *b = term->operands[1] ? term->operands[1] : a;
        note_shape(&terms[k], term->opcode, terms[a->position - 1], terms[b->position - 1], a == b,
                   b->kind == SINEW_NUMBER ? b->number : INFINITY);
    }
    for (uint32_t k = 0; k < wire->width; k++)
        cells[wire->targets[element] + k * wire->stride] = terms[wire->results[k]->position - 1];
}

static void trace_reduction(sinew_ancestry *cells, const sinew_node *node, uint32_t element) {
    sinew_ancestry found = {0};
    for (size_t k = node->starts[element]; k < node->starts[element + 1]; k++)
        found = joined(found, cells[node->sources[k]]);
    cells[node->targets[element]] = after(node->opcode, found);
}

void sinew_trace_ancestry(sinew_switches *all) {
    sinew_model *model = all->plan->model;
    sinew_ancestry *cells = all->ancestry = SINEW_NEW(&model->scratch, sinew_ancestry, model->graph->cell_count);
    cells[SINEW_TIME_CELL] = cells[SINEW_HELD_TIME_CELL] = (sinew_ancestry){.dependence = SINEW_ON_TIME};
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names) {
            const sinew_role role = variable->field.role;
            if (role != SINEW_STATE && role != SINEW_SUM && role != SINEW_OUTPUT) continue;
            for (uint32_t cell = 0; cell < variable->width * variable->table->stride; cell++)
                cells[variable->cell + cell] = moving;
        }
    const sinew_passes *passes = &all->plan->passes;
    for (const sinew_pass *pass = passes->items; pass < passes->items + passes->count; pass++) {
        const sinew_node *node = pass->node;
        const sinew_arena mark = model->scratch;
        sinew_ancestry *terms = SINEW_NEW(&model->scratch, sinew_ancestry, node->terms.count);
        for (size_t k = 0; node->kind == SINEW_WIRE_NODE && k < pass->count; k++)
            trace_wire(cells, node, sinew_pass_element(pass, k), terms);
        for (size_t k = 0; node->kind == SINEW_REDUCE_NODE && k < pass->count; k++)
            trace_reduction(cells, node, sinew_pass_element(pass, k));
        for (size_t k = 0; (node->pairs || node->gives_states) && k < node->count * node->width; k++)
            cells[node->targets[k % node->count] + k / node->count * node->stride] = moving;
        for (uint32_t k = 0; node->solving && k < node->solving->starts[node->count]; k++)
            if (node->solving->accesses[k].kind == SINEW_WRITES) cells[node->solving->accesses[k].cell] = moving;
        sinew_rewind(&model->scratch, mark);
    }
}

sinew_ancestry *sinew_find_ancestry(const sinew_switches *all, const sinew_switched *source, size_t first,
                                    size_t count) {
    sinew_model *model = all->plan->model;
    const sinew_graph *graph = &source->pieces.graph;
    sinew_ancestry *nodes = SINEW_NEW(&model->scratch, sinew_ancestry, graph->nodes.count);
    for (uint32_t k = 0; k < graph->nodes.count; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        const uint32_t *of = node->operands;
        for (size_t element = first; node->kind == SINEW_GRAPH_INPUT && element < first + count; element++)
            nodes[k] = joined(nodes[k], all->ancestry[sinew_input_cell(model, source, node->input, element)]);
        if (node->kind != SINEW_GRAPH_OPERATION) continue;
        nodes[k] = after(node->opcode, joined(nodes[of[0]], joined(nodes[of[1]], nodes[of[2]])));
        note_shape(&nodes[k], node->opcode, nodes[of[0]], nodes[of[1]], of[0] == of[1], sinew_exponent_of(graph, k));
    }
    return nodes;
}
