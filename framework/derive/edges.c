// Which edges there are.
#include "derive/local.h"
#include "model/nodes/convert.h"
#include "model/nodes/pairs.h"
#include "plan/group.h"

sinew_linearized *sinew_begin_linearizing(sinew_plan *plan, size_t spare_cells, size_t widest, bool closely,
                                          sinew_arena *arena) {
    spare_cells += sinew_count_implicit_cells(plan);
    const size_t count = plan->model->graph->cell_count + spare_cells;
    sinew_linearized *graph = SINEW_NEW(arena, sinew_linearized, 1);
    *graph = (sinew_linearized){.plan = plan,
                                .arena = arena,
                                .cell_count = count,
                                .spare_cells = SINEW_NEW(arena, double, spare_cells),
                                .traits = SINEW_NEW(arena, uint8_t, count),
                                .closely = closely,
                                .widest = widest,
                                .complete = true,
                                .rules = sinew_make_rules(arena),
                                .first_edges = SINEW_NEW(arena, uint32_t, count),
                                .adjoints = SINEW_NEW(arena, double, count),
                                .is_reached = SINEW_NEW(arena, bool, count)};
    SINEW_APPEND(arena, graph->edges, (sinew_edges){0});
    return graph;
}

static bool is_dependent(const sinew_linearized *graph, uint32_t cell) {
    return graph->traits[cell] & SINEW_DEPENDENT;
}

bool sinew_add_edges(sinew_linearized *graph, uint32_t target, const uint32_t *sources, const double *weights,
                     size_t count) {
    size_t first = 0;
    while (first < count && !is_dependent(graph, sources[first])) first++;
    if (first == count || target == SINEW_ZERO_CELL) return false;
    if (!weights) return true;
    SINEW_APPEND(graph->arena, graph->edges,
                 (sinew_edges){sources, weights, (uint32_t)count, graph->first_edges[target]});
    graph->first_edges[target] = (uint32_t)graph->edges.count - 1;
    graph->traits[target] |= SINEW_DEPENDENT | (graph->for_steps ? SINEW_MOVING : 0);
    return true;
}

// ---- What each kind of node reads and writes ----

static sinew_local_function *new_local(sinew_linearized *graph, const sinew_pass *pass, size_t count, size_t inputs,
                                       size_t results) {
    sinew_arena *arena = graph->arena;
    sinew_local_function *local = SINEW_NEW(arena, sinew_local_function, 1);
    *local = (sinew_local_function){.pass = pass,
                                    .count = count,
                                    .input_count = inputs,
                                    .result_count = results,
                                    .cells = SINEW_NEW(arena, uint32_t, count * inputs),
                                    .targets = SINEW_NEW(arena, uint32_t, count * results),
                                    .dependent = SINEW_NEW(arena, bool, inputs),
                                    .results = SINEW_NEW(arena, uint32_t, results)};
    return local;
}

static void set_input(const sinew_linearized *graph, sinew_local_function *local, size_t element, size_t input,
                      uint32_t cell) {
    local->cells[element * local->input_count + input] = cell;
    local->dependent[input] |= is_dependent(graph, cell);
}

static sinew_local_function *local_of_wire(sinew_linearized *graph, const sinew_pass *pass) {
    const sinew_node *node = pass->node;
    const sinew_wire_graph wire = sinew_graph_of_wire(node, graph->arena);
    sinew_local_function *local = new_local(graph, pass, pass->count, wire.inputs.count, node->width);
    local->graph = wire.graph;
    local->results = wire.results;
    local->data = SINEW_NEW(graph->arena, const double *, wire.inputs.count);
    for (size_t input = 0; input < wire.inputs.count; input++) local->data[input] = wire.inputs.items[input]->data;
    for (size_t k = 0; k < pass->count; k++) {
        const uint32_t element = sinew_pass_element(pass, k);
        for (size_t input = 0; input < wire.inputs.count; input++) {
            const sinew_term *term = wire.inputs.items[input];
            if (term->kind == SINEW_LOAD) set_input(graph, local, k, input, sinew_cell_loaded(term, element));
        }
        for (uint32_t j = 0; j < node->width; j++)
            local->targets[k * node->width + j] = sinew_result_cell(node, element, j);
    }
    return local;
}

static bool is_wanted(const sinew_linearized *graph, const sinew_use *use) {
    if (use->kind != SINEW_WRITES) return use->kind == SINEW_ADDS;
    return (graph->closely && !graph->for_steps) || use->variable->read || use->variable->is_derivative;
}

static void list_row(const sinew_linearized *graph, sinew_local_function *local, size_t element) {
    const sinew_node *node = local->pass->node;
    uint32_t *target = &local->targets[element * local->result_count];
    set_input(graph, local, element, 0, SINEW_TIME_CELL);
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        uint32_t row = sinew_pass_element(local->pass, element);
        const sinew_variable *variable = sinew_reach_of(graph->plan->model, use, &row);
        // What the run does not wait for may come later in the order, so it reads as zero.
        const bool ignored = use->kind == SINEW_HIDDEN || (!use->link && sinew_is_spared(node, variable, row, false));
        for (uint32_t k = 0; k < use->width; k++) {
            const uint32_t cell = sinew_cell_of(variable, k, row);
            if (is_wanted(graph, use))
                *target++ = cell;
            else if (ignored ? !sinew_is_computed(variable) : use->kind == SINEW_READS)
                set_input(graph, local, element, use->slot + k, cell);
        }
    }
}

static sinew_local_function *local_of_update(sinew_linearized *graph, const sinew_pass *pass) {
    const sinew_node *node = pass->node;
    const sinew_law *law = node->table->law;
    const bool exact = !law->opaque && !law->may_iterate;
    sinew_cells results = {0};
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++)
        for (uint32_t slot = use->slot; is_wanted(graph, use) && slot < use->slot + use->width; slot++)
            SINEW_APPEND(graph->arena, results, exact ? law->results[slot] : slot);
    sinew_local_function *local = new_local(graph, pass, pass->count, law->type->slot_count, results.count);
    local->results = results.items;
    if (exact) local->graph = sinew_extract_graph(&law->graph, results.items, results.count, graph->arena);
    for (size_t k = 0; k < pass->count; k++) list_row(graph, local, k);
    return local;
}

// Each cell once, since the group is differenced in place.
static sinew_cells cells_of_group(sinew_linearized *graph, const sinew_node *node, uint32_t instance, bool reads) {
    const sinew_node *member = node->member;
    sinew_cells cells = {0};
    for (uint32_t k = node->array->starts[instance]; k < node->array->starts[instance + 1]; k++)
        for (const sinew_use *use = member->uses.items; use < member->uses.items + member->uses.count; use++) {
            uint32_t row = sinew_row_of(node->array, k);
            const sinew_variable *variable = sinew_reach_of(graph->plan->model, use, &row);
            if (variable->absent || use->kind == SINEW_DISCARDED || (use->kind == SINEW_READS) != reads) continue;
            for (uint32_t component = 0; component < use->width; component++) {
                const uint32_t cell = sinew_cell_of(variable, component, row);
                if (graph->is_reached[cell] || (reads && !is_dependent(graph, cell))) continue;
                graph->is_reached[cell] = true;
                SINEW_APPEND(graph->arena, cells, cell);
            }
        }
    for (size_t k = 0; k < cells.count; k++) graph->is_reached[cells.items[k]] = false;
    return cells;
}

// ---- From a local to its edges ----

static void schedule(sinew_linearized *graph, sinew_local_function *local) {
    const size_t count = local->graph.nodes.count;
    bool *needed = SINEW_NEW(graph->arena, bool, count);
    needed[local->boundary] = true;
    for (size_t k = 0; k < local->partials.count; k++) {
        needed[local->partials.items[k].node] = true;
        needed[local->partials.items[k].condition] |= graph->closely && !graph->for_steps;
    }
    for (size_t k = 0; graph->closely && !graph->for_steps && k < local->result_count; k++)
        needed[local->results[k]] = true;
    sinew_mark_operands(&local->graph, needed);
    local->columns = SINEW_NEW(graph->arena, uint32_t, count);
    for (uint32_t k = 0; k < count; k++) {
        local->columns[k] = (uint32_t)local->schedule.count;
        if (needed[k]) SINEW_APPEND(graph->arena, local->schedule, k);
    }
    const size_t size = local->schedule.count * (local->count < SINEW_LOCAL_CHUNK ? local->count : SINEW_LOCAL_CHUNK);
    if (size <= graph->workspace_size) return;
    graph->workspace_size = 2 * size;
    graph->workspace = sinew_take_aligned(graph->arena, graph->workspace_size, sizeof(double));
}

static void write_program(sinew_linearized *graph, sinew_local_function *local) {
    double *values = SINEW_NEW(graph->arena, double, local->schedule.count);
    const double **places = SINEW_NEW(graph->arena, const double *, local->graph.nodes.count);
    sinew_instruction *code = SINEW_NEW(graph->arena, sinew_instruction, local->schedule.count + local->partials.count);
    size_t count = 0;
    for (size_t k = 0; k < local->schedule.count; k++) {
        const sinew_graph_node *node = &local->graph.nodes.items[local->schedule.items[k]];
        const uint32_t *of = node->operands;
        if (node->kind == SINEW_GRAPH_NUMBER) values[k] = node->number;
        if (node->kind == SINEW_GRAPH_OPERATION)
            code[count++] = (sinew_instruction){node->opcode, &values[k], places[of[0]], places[of[1]], places[of[2]]};
        places[local->schedule.items[k]] =
            node->kind == SINEW_GRAPH_INPUT ? sinew_input_of(graph, local, 0, node->input) : &values[k];
    }
    for (size_t k = 0; k < local->partials.count; k++) {
        const double *slope = places[local->partials.items[k].node];
        code[count++] = (sinew_instruction){SINEW_OP_COPY, sinew_weight_at(local, 0, k), slope, slope, slope};
    }
    local->program = (sinew_scalar_program){code, count};
}

static void find_partials(sinew_linearized *graph, sinew_local_function *local) {
    local->own_nodes = local->graph.nodes.count;
    if (local->own_nodes == 0) {
        for (uint32_t result = 0; result < local->result_count; result++)
            for (uint32_t input = 0; input < local->input_count; input++)
                if (local->dependent[input])
                    SINEW_APPEND(graph->arena, local->partials, (sinew_partial){.result = result, .input = input});
        return;
    }
    local->partials =
        sinew_differentiate(&graph->rules, &local->graph, local->results, local->result_count, local->dependent);
    if (graph->closely)
        local->boundary = sinew_on_boundary(&graph->rules, &local->graph, local->own_nodes, local->dependent);
    schedule(graph, local);
}

// Most results of a law have the same inputs, and so share their list of sources.
static const uint32_t *list_sources(sinew_linearized *graph, const sinew_local_function *local,
                                    const sinew_partial *first, size_t count, const uint32_t *previous,
                                    size_t previous_count) {
    size_t same = 0;
    while (count == previous_count && same < count && first[same].input == (first - count)[same].input) same++;
    if (same == count) return previous;
    uint32_t *sources = SINEW_NEW(graph->arena, uint32_t, local->count * count);
    for (size_t element = 0; element < local->count; element++)
        for (size_t k = 0; k < count; k++)
            sources[element * count + k] = local->cells[element * local->input_count + first[k].input];
    return sources;
}

static void add_local(sinew_linearized *graph, sinew_local_function *local) {
    const bool outside =
        local->count * local->result_count > 0 && *local->targets >= graph->plan->model->graph->cell_count;
    if (!outside && !memchr(local->dependent, true, local->input_count)) return;
    find_partials(graph, local);
    const sinew_partial *partials = local->partials.items;
    const uint32_t *sources = NULL;
    local->weights = SINEW_NEW(graph->arena, sinew_weight_column, local->partials.count);
    for (size_t first = 0, end = 0, count = 0; first < local->partials.count; count = end - first, first = end) {
        while (end < local->partials.count && partials[end].result == partials[first].result) end++;
        const size_t each = end - first;
        double *weights = SINEW_NEW(graph->arena, double, local->count *each);
        sources = list_sources(graph, local, &partials[first], each, sources, count);
        for (size_t k = 0; k < each; k++) local->weights[first + k] = (sinew_weight_column){weights + k, each};
        for (size_t element = 0; element < local->count; element++)
            sinew_add_edges(graph, local->targets[element * local->result_count + partials[first].result],
                            sources + element * each, weights + element * each, each);
    }
    const bool smooth = local->own_nodes > 0 && local->boundary == SINEW_GRAPH_ZERO;
    graph->has_corners |= !smooth;
    if (local->count == 1 && smooth && (!graph->closely || graph->for_steps)) write_program(graph, local);
    SINEW_APPEND(graph->arena, graph->locals, local);
}

static void add_group(sinew_linearized *graph, const sinew_pass *pass, uint32_t instance) {
    const sinew_cells reads = cells_of_group(graph, pass->node, instance, true);
    const bool wide = sinew_group_width(pass->node, instance) > graph->widest;
    graph->complete &= !wide || reads.count == 0;
    if (wide || reads.count == 0) return;
    const sinew_cells targets = cells_of_group(graph, pass->node, instance, false);
    sinew_local_function *local = new_local(graph, pass, 1, reads.count, targets.count);
    sinew_emitter emitter = {.model = graph->plan->model, .arena = graph->arena, .isa = graph->plan->isa};
    local->group = sinew_emit_group(&emitter, NULL, pass->node, instance);
    local->targets = targets.items;
    if (!graph->changes && sinew_tangent_of(pass->node->member->table->type))
        graph->changes = SINEW_NEW(graph->arena, double, graph->cell_count);
    for (size_t k = 0; k < reads.count; k++) set_input(graph, local, 0, k, reads.items[k]);
    add_local(graph, local);
}

static void add_reduction(sinew_linearized *graph, const sinew_pass *pass) {
    const sinew_node *node = pass->node;
    sinew_local_function *local = new_local(graph, pass, pass->count, 0, 0);
    size_t total = 0;
    for (size_t k = 0; k < pass->count; k++) {
        const uint32_t *start = &node->starts[sinew_pass_element(pass, k)];
        total += start[1] - start[0] > graph->widest ? 0 : start[1] - start[0];
    }
    double *weights = SINEW_NEW(graph->arena, double, total);
    local->weights = sinew_duplicate(graph->arena, &(sinew_weight_column){weights, 0}, 1, sizeof *local->weights);
    for (size_t k = 0; k < pass->count; k++) {
        const uint32_t element = sinew_pass_element(pass, k), count = node->starts[element + 1] - node->starts[element];
        const bool wide = count > graph->widest;
        const uint32_t *sources = node->sources + node->starts[element];
        if (sinew_add_edges(graph, node->targets[element], sources, wide ? NULL : weights, count) && wide)
            graph->complete = false;
        weights += wide ? 0 : count;
    }
    SINEW_APPEND(graph->arena, graph->locals, local);
}

// Each pair is an element of its own here, which adds to the sum.
static void add_pairs(sinew_linearized *graph, const sinew_pass *pass) {
    const sinew_node *node = pass->node;
    const sinew_pairs *pairs = node->pairs;
    graph->complete &= pairs->column_length <= graph->widest;
    if (pairs->column_length > graph->widest) return;
    sinew_pass each = {.node = pass->node};
    for (size_t k = 0; k < pass->count; k++)
        each.count += sinew_end_of_partners(node, sinew_pass_element(pass, k)) -
                      sinew_first_partner(node, sinew_pass_element(pass, k));
    uint32_t *elements = SINEW_NEW(graph->arena, uint32_t, each.count);
    each.elements = elements;
    sinew_local_function *local = new_local(graph, sinew_duplicate(graph->arena, &each, 1, sizeof each), each.count,
                                            pairs->input_count, node->width);
    sinew_graph formula = pairs->graph;
    formula.arena = graph->arena;
    memcpy(local->results, pairs->results, node->width * sizeof *local->results);
    local->graph = sinew_extract_graph(&formula, local->results, node->width, graph->arena);
    local->data = SINEW_NEW(graph->arena, const double *, pairs->input_count);
    for (size_t input = 0; input < pairs->input_count; input++) local->data[input] = node->terms.items[input]->data;
    for (size_t k = 0, pair = 0; k < pass->count; k++) {
        const uint32_t element = sinew_pass_element(pass, k);
        for (uint32_t partner = sinew_first_partner(node, element); partner < sinew_end_of_partners(node, element);
             partner++, pair++) {
            elements[pair] = element;
            for (size_t input = 0; input < pairs->input_count; input++)
                if (!local->data[input])
                    set_input(graph, local, pair, input,
                              sinew_cell_loaded(node->terms.items[input], element) + partner * pairs->is_column[input]);
            for (uint32_t j = 0; j < node->width; j++)
                local->targets[pair * node->width + j] = sinew_result_cell(node, element, j);
        }
    }
    add_local(graph, local);
}

static void add_unknowns(sinew_linearized *graph, const sinew_pass *pass) {
    sinew_local_function *local = new_local(graph, pass, 0, 0, 0);
    local->implicit = sinew_add_implicit_function(graph, pass->node);
    SINEW_APPEND(graph->arena, graph->locals, local);
}

void sinew_linearize_pass(sinew_linearized *graph, const sinew_pass *pass) {
    const sinew_node_kind kind = pass->node->kind;
    if (kind == SINEW_WIRE_NODE) add_local(graph, local_of_wire(graph, pass));
    if (kind == SINEW_UPDATE_NODE) add_local(graph, local_of_update(graph, pass));
    if (kind == SINEW_REDUCE_NODE) add_reduction(graph, pass);
    if (kind == SINEW_PAIRS_NODE) add_pairs(graph, pass);
    if (kind == SINEW_SOLVE_NODE) add_unknowns(graph, pass);
    for (size_t k = 0; kind == SINEW_GROUP_NODE && k < pass->count; k++)
        add_group(graph, pass, sinew_pass_element(pass, k));
}

void sinew_linearize_nodes(sinew_linearized *graph, const sinew_nodes *nodes) {
    for (size_t k = 0; k < nodes->count; k++) {
        const sinew_pass pass = {.node = nodes->items[k], .count = nodes->items[k]->count};
        sinew_linearize_pass(graph, sinew_duplicate(graph->arena, &pass, 1, sizeof pass));
    }
}
