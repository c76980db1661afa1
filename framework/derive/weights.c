// The weights of the edges, at the present values of the cells.
#include "derive/local.h"

static bool is_moving(const sinew_linearized *graph, uint32_t cell) {
    return graph->traits[cell] & SINEW_MOVING;
}

// ---- From a graph ----

typedef struct chunk {
    const sinew_local_function *local;
    double *columns;
    size_t first, count;
} chunk;

static double *column_of(const chunk *work, uint32_t node) {
    return work->columns + work->local->columns[node] * work->count;
}

static void compute_columns(const sinew_linearized *graph, const chunk *work) {
    const sinew_isa isa = graph->plan->isa;
    const sinew_local_function *local = work->local;
    for (size_t k = 0; k < local->schedule.count; k++) {
        const sinew_graph_node *node = &local->graph.nodes.items[local->schedule.items[k]];
        const uint32_t *of = node->operands;
        double *out = work->columns + k * work->count;
        if (node->kind == SINEW_GRAPH_OPERATION)
            sinew_operations[node->opcode].columns[isa](work->count, out, column_of(work, of[0]),
                                                        column_of(work, of[1]), column_of(work, of[2]));
        else if (node->kind == SINEW_GRAPH_INPUT)
            for (size_t j = 0; j < work->count; j++)
                out[j] = *sinew_input_of(graph, local, work->first + j, node->input);
        else
            for (size_t j = 0; j < work->count; j++) out[j] = node->number;
    }
}

// While no local has a corner, all that is dependent may as well count as moving.
static bool tracks_motion(const sinew_linearized *graph) {
    return graph->closely && (!graph->for_steps || graph->has_corners);
}

// A cell that is flat here, such as a comparison, does not put its readers on a jump. `work` is NULL without a graph.
static void note_motion(sinew_linearized *graph, const sinew_local_function *local, size_t element, const chunk *work) {
    const uint32_t *targets = &local->targets[element * local->result_count];
    for (size_t k = 0; k < local->partials.count; k++) {
        const sinew_partial *partial = &local->partials.items[k];
        const bool taken = work && column_of(work, partial->condition)[element - work->first] != 0;
        if ((taken || *sinew_weight_at(local, element, k) != 0) &&
            is_moving(graph, local->cells[element * local->input_count + partial->input]) &&
            targets[partial->result] != SINEW_ZERO_CELL)
            graph->traits[targets[partial->result]] |= SINEW_MOVING;
    }
    for (size_t k = 0; work && k < local->result_count; k++)
        if (targets[k] >= graph->plan->model->graph->cell_count)
            *sinew_address_of(graph, targets[k]) = column_of(work, local->results[k])[element - work->first];
}

static bool have_same_inputs(const sinew_linearized *graph, const sinew_local_function *local, size_t a, size_t b) {
    const uint32_t *first = local->cells + a * local->input_count, *second = local->cells + b * local->input_count;
    for (size_t k = 0; k < local->input_count; k++)
        if (graph->traits[first[k]] != graph->traits[second[k]] ||
            *sinew_input_of(graph, local, a, k) != *sinew_input_of(graph, local, b, k))
            return false;
    return true;
}

// Differences cost as much as hundreds of exact weights, and many elements may sit on the same corner for good, as
// bodies at rest do under a drag. So the `latest` that was differenced, if any, serves for those that are like it.
static void weigh_corner(sinew_linearized *graph, const sinew_local_function *local, size_t element, size_t *latest,
                         double least) {
    if (*latest < element && have_same_inputs(graph, local, *latest, element)) {
        for (size_t k = 0; k < local->partials.count; k++)
            *sinew_weight_at(local, element, k) = *sinew_weight_at(local, *latest, k);
        return;
    }
    sinew_difference_element(graph, local, element, least);
    *latest = element;
}

static void weigh_chunk(sinew_linearized *graph, const chunk *work, size_t *latest_corner, double least) {
    const sinew_local_function *local = work->local;
    double nan_checks[SINEW_LOCAL_CHUNK]; // zero, unless the chain rule fails
    compute_columns(graph, work);
    memcpy(nan_checks, column_of(work, local->boundary), work->count * sizeof *nan_checks);
    for (size_t k = 0; k < local->partials.count; k++) {
        const double *column = column_of(work, local->partials.items[k].node);
        double *weights = sinew_weight_at(local, work->first, k);
        const size_t stride = local->weights[k].stride;
        for (size_t j = 0; j < work->count; j++) nan_checks[j] += 0 * (weights[j * stride] = column[j]);
    }
    for (size_t j = 0; j < work->count; j++) {
        if (nan_checks[j] != 0) weigh_corner(graph, local, work->first + j, latest_corner, least);
        if (tracks_motion(graph)) note_motion(graph, local, work->first + j, graph->for_steps ? NULL : work);
    }
}

static void weigh_single(sinew_linearized *graph, const sinew_local_function *local, double least) {
    double nan_check = 0;
    sinew_run_scalar_program(&local->program);
    for (size_t k = 0; k < local->partials.count; k++) nan_check += 0 * *local->weights[k].first;
    if (nan_check != 0) sinew_difference_element(graph, local, 0, least);
    if (tracks_motion(graph)) note_motion(graph, local, 0, NULL);
}

// ---- Of a reduction ----

// The items that tie for an extreme share its slope.
static double *weigh_reduced(sinew_linearized *graph, const sinew_node *node, uint32_t element, double *weights) {
    const uint32_t *sources = node->sources + node->starts[element], target = node->targets[element];
    const size_t count = node->starts[element + 1] - node->starts[element];
    double *result = sinew_address_of(graph, target), ties = 0;
    for (size_t k = 0; target >= graph->plan->model->graph->cell_count && k < count; k++) {
        const double item = *sinew_address_of(graph, sources[k]);
        *result = k == 0 ? item : sinew_operations[node->opcode].scalar(*result, item, 0);
    }
    if (count > graph->widest) return weights;
    for (size_t k = 0; k < count; k++)
        ties += weights[k] = node->opcode == SINEW_OP_ADD || *sinew_address_of(graph, sources[k]) == *result;
    for (size_t k = 0; k < count; k++) {
        if (node->opcode != SINEW_OP_ADD && ties > 1) weights[k] /= ties;
        if (weights[k] != 0 && is_moving(graph, sources[k])) graph->traits[target] |= SINEW_MOVING;
    }
    return weights + count;
}

static void weigh(sinew_linearized *graph, const sinew_local_function *local, double least) {
    const sinew_node *node = local->pass->node;
    if (local->implicit) sinew_weigh_implicit_function(graph, local->implicit);
    double *weights = node->kind == SINEW_REDUCE_NODE ? local->weights->first : NULL;
    for (size_t k = 0, latest_corner = SIZE_MAX; k < local->count;) {
        const size_t left = local->count - k, count = left < SINEW_LOCAL_CHUNK ? left : SINEW_LOCAL_CHUNK;
        if (local->own_nodes > 0) {
            weigh_chunk(graph, &(chunk){local, graph->workspace, k, count}, &latest_corner, least);
            k += count;
        } else if (node->kind == SINEW_REDUCE_NODE) {
            weights = weigh_reduced(graph, node, sinew_pass_element(local->pass, k++), weights);
        } else {
            sinew_difference_element(graph, local, k, least);
            if (graph->closely) note_motion(graph, local, k, NULL);
            k++;
        }
    }
}

void sinew_find_weights_of_edges(sinew_linearized *graph, double least) {
    graph->slopeless = NULL;
    for (size_t cell = 0; tracks_motion(graph) && cell < graph->cell_count; cell++)
        if (!(graph->traits[cell] & SINEW_INDEPENDENT)) graph->traits[cell] &= ~SINEW_MOVING;
    for (size_t k = 0; k < graph->locals.count; k++)
        (graph->locals.items[k]->program.instructions ? weigh_single : weigh)(graph, graph->locals.items[k], least);
}
