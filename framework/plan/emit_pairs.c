// The call for a sum over pairs. Each element runs the formula over its partners, a chunk at a time.
#include "model/nodes/pairs.h"
#include "plan/program.h"

typedef struct pair_sums {
    const sinew_node *node;
    const uint32_t *elements;
    size_t count;
    double *cells, *chunks; // one for each node of the graph
    const double **values;  // by node
    const double *time;
    sinew_isa isa;
} pair_sums;

static double *chunk_of(const pair_sums *work, size_t node) {
    return work->chunks + node * SINEW_WIRE_CHUNK;
}

static double number_of(const pair_sums *work, const sinew_graph_node *node, uint32_t element) {
    if (node->kind == SINEW_GRAPH_NUMBER) return node->number;
    const sinew_term *term = work->node->terms.items[node->input];
    if (term->kind == SINEW_DATA) return term->data[element];
    const uint32_t cell = sinew_cell_loaded(term, element);
    return cell == SINEW_TIME_CELL ? *work->time : work->cells[cell];
}

// Spreads the numbers, or else the element's own inputs, over their chunks.
static void fill(const pair_sums *work, sinew_graph_kind kind, uint32_t element) {
    const sinew_pairs *pairs = work->node->pairs;
    for (size_t k = 0; k < pairs->graph.nodes.count; k++) {
        const sinew_graph_node *node = &pairs->graph.nodes.items[k];
        if (node->kind != kind || (kind == SINEW_GRAPH_INPUT && pairs->is_column[node->input])) continue;
        double *chunk = chunk_of(work, k);
        const double number = number_of(work, node, element);
        for (size_t j = 0; j < SINEW_WIRE_CHUNK; j++) chunk[j] = number;
    }
}

static void run_formula(const pair_sums *work, size_t first, size_t count) {
    const sinew_pairs *pairs = work->node->pairs;
    const double **values = work->values;
    for (size_t k = 0; k < pairs->graph.nodes.count; k++) {
        const sinew_graph_node *node = &pairs->graph.nodes.items[k];
        const uint32_t *of = node->operands;
        const bool is_column = node->kind == SINEW_GRAPH_INPUT && pairs->is_column[node->input];
        values[k] = is_column ? &work->cells[*work->node->terms.items[node->input]->cells + first] : chunk_of(work, k);
        if (node->kind == SINEW_GRAPH_OPERATION)
            sinew_operations[node->opcode].columns[work->isa](count, chunk_of(work, k), values[of[0]], values[of[1]],
                                                              values[of[2]]);
    }
}

// In four parts, as a reduction adds.
static void add_chunk(double *total, const double *numbers, size_t count) {
    double parts[4];
    memcpy(parts, total, sizeof parts);
    size_t k = 0;
    for (; k + 4 <= count; k += 4)
        for (size_t j = 0; j < 4; j++) parts[j] += numbers[k + j];
    for (; k < count; k++) parts[0] += numbers[k];
    memcpy(total, parts, sizeof parts);
}

static void sum_element(const pair_sums *work, uint32_t element) {
    const sinew_node *node = work->node;
    double *parts = memset(chunk_of(work, node->pairs->graph.nodes.count), 0, 4 * sizeof(double) * node->width);
    fill(work, SINEW_GRAPH_INPUT, element);
    for (size_t first = sinew_first_partner(node, element), end = sinew_end_of_partners(node, element); first < end;
         first += SINEW_WIRE_CHUNK) {
        const size_t count = end - first < SINEW_WIRE_CHUNK ? end - first : SINEW_WIRE_CHUNK;
        run_formula(work, first, count);
        for (size_t k = 0; k < node->width; k++) add_chunk(parts + 4 * k, work->values[node->pairs->results[k]], count);
    }
    for (size_t k = 0; k < node->width; k++, parts += 4)
        work->cells[node->targets[element] + k * node->stride] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

static void sum_pairs(const void *data) {
    const pair_sums *work = data;
    fill(work, SINEW_GRAPH_NUMBER, 0);
    for (size_t k = 0; k < work->count; k++) sum_element(work, work->elements[k]);
}

sinew_call sinew_emit_pairs(sinew_emitter *emitter, const sinew_node *node, const uint32_t *elements, size_t count) {
    const size_t nodes = node->pairs->graph.nodes.count;
    const pair_sums work = {.node = node,
                            .elements = sinew_duplicate(emitter->arena, elements, count, sizeof *elements),
                            .count = count,
                            .cells = emitter->model->state.cells,
                            .chunks = sinew_workspace(emitter, nodes * SINEW_WIRE_CHUNK + 4 * (size_t)node->width),
                            .values = SINEW_NEW(emitter->arena, const double *, nodes),
                            .time = sinew_address_to_read(emitter, SINEW_TIME_CELL),
                            .isa = emitter->isa};
    return (sinew_call){sum_pairs, sinew_duplicate(emitter->arena, &work, 1, sizeof work)};
}
