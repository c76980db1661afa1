// The derivatives of switching functions, by the states and in the time.
#include "step/sliding.h"

#include "model/cells.h"
#include "model/hooks/following.h"

static sinew_graph_element element_of(const sinew_holds *holds, size_t index, const uint32_t *equals) {
    const sinew_switch_column *column = sinew_column_of(holds->functions, index);
    const sinew_kept_source *kept = column->kept;
    return (sinew_graph_element){&kept->source.pieces.graph, &kept->addresses[index - column->first],
                                 kept->source.count, kept->source.pieces.results, equals};
}

// Series must take the same things to be equal as the held evaluation does.
static sinew_graph_element replace_held(void *holds, const sinew_node *node, uint32_t element) {
    const int64_t index = sinew_mark_of(sinew_propagation_of(holds), node, element);
    const uint32_t *equals = index == SINEW_UNMARKED ? NULL : sinew_find_equal_nodes(holds, (size_t)index);
    return equals ? element_of(holds, (size_t)index, equals) : (sinew_graph_element){0};
}

static bool *find_recorded(sinew_model *model) {
    bool *recorded = NULL;
    for (size_t k = 0; k < model->graph->followings.count; k++) {
        const sinew_following *one = model->graph->followings.items[k];
        if (one->delayed) continue;
        if (!recorded) recorded = SINEW_NEW(&model->build, bool, model->graph->cell_count);
        for (size_t input = 0; input < one->count; input++) recorded[sinew_cell_followed_by(one, input)] = true;
    }
    return recorded;
}

sinew_sliding *sinew_sliding_of(sinew_holds *holds) {
    sinew_model *model = holds->functions->plan->model;
    if (holds->sliding) return holds->sliding;
    sinew_sliding made = {.holds = holds,
                          .model = model,
                          .flow = sinew_make_flow(model, true),
                          .speeds = SINEW_NEW(&model->build, double, holds->functions->count),
                          .recorded = find_recorded(model)};
    made.flow.replace = replace_held, made.flow.context = holds;
    return holds->sliding = sinew_duplicate(&model->build, &made, 1, sizeof made);
}

void sinew_forget_gradients(sinew_sliding *own) {
    own->linearized[0].weighed = own->linearized[1].weighed = false;
}

static void mark_inputs(const sinew_model *model, const sinew_kept_source *kept, bool *needed) {
    for (size_t k = 0; k < kept->source.input_count * kept->source.count; k++)
        if (kept->addresses[k] && sinew_is_cell(model, kept->addresses[k]))
            needed[kept->addresses[k] - model->state.cells] = true;
}

// Of the passes that the switching functions read, or else their rates.
static sinew_linearized *linearize(const sinew_sliding *own, bool of_rates) {
    const sinew_functions *functions = own->holds->functions;
    sinew_plan *plan = functions->plan;
    sinew_model *model = own->model;
    const uint32_t states_end = model->graph->states_end;
    const sinew_arena mark = model->scratch;
    bool *cells = SINEW_NEW(&model->scratch, bool, model->graph->cell_count);
    for (size_t k = 0; k < functions->sources.count; k++) mark_inputs(model, functions->sources.items[k], cells);
    const bool *passes = sinew_mark_upstream(plan, cells);
    for (uint32_t cell = SINEW_FIRST_STATE; of_rates && cell < states_end; cell++)
        if (own->flow.rates[cell] >= states_end) cells[own->flow.rates[cell]] |= cells[cell];
    if (of_rates) passes = sinew_mark_upstream(plan, cells);
    sinew_linearized *graph = sinew_begin_linearizing(plan, 0, SIZE_MAX, false, &model->build);
    sinew_mark_independent(graph, SINEW_TIME_CELL);
    for (uint32_t cell = SINEW_FIRST_STATE; cell < states_end; cell++) sinew_mark_independent(graph, cell);
    for (size_t k = 0; k < plan->passes.count; k++)
        if (passes[k]) sinew_linearize_pass(graph, &plan->passes.items[k]);
    sinew_rewind(&model->scratch, mark);
    return graph;
}

static void add_term(sinew_sliding *own, uint32_t cell, double weight) {
    if (weight != 0 && isfinite(weight) && (cell == SINEW_TIME_CELL || sinew_is_state(own->model, cell)))
        SINEW_APPEND(&own->model->build, own->terms, (sinew_weighted_cell){cell, weight});
}

static void add_gradient_of_cell(sinew_sliding *own, uint32_t cell, double weight, bool is_rate) {
    const sinew_model *model = own->model;
    if (cell < model->graph->states_end || (cell < model->graph->variables_end && sinew_holds_still(model, cell))) {
        add_term(own, cell, weight);
        return;
    }
    if (!own->linearized[is_rate].graph) own->linearized[is_rate].graph = linearize(own, is_rate);
    sinew_linearized *graph = own->linearized[is_rate].graph;
    if (!own->linearized[is_rate].weighed) sinew_find_weights_of_edges(graph, 1e-6);
    own->linearized[is_rate].weighed = true;
    sinew_walk_back(graph, cell, SIZE_MAX);
    for (size_t k = 0; k < graph->reached.count; k++)
        add_term(own, graph->reached.items[k], weight * graph->adjoints[graph->reached.items[k]]);
}

static void differentiate(sinew_sliding *own, sinew_kept_source *kept) {
    sinew_arena *build = &own->model->build;
    sinew_graph *graph = &kept->source.pieces.graph;
    uint32_t *functions = SINEW_NEW(build, uint32_t, kept->column_count);
    bool *move = memset(SINEW_NEW(build, bool, kept->source.input_count), true, kept->source.input_count);
    for (size_t k = 0; k < kept->column_count; k++) {
        const sinew_graph_switch *each = &own->holds->functions->columns.items[kept->first_column + k].own;
        functions[k] = each->kind <= SINEW_KINK ? each->function : SINEW_GRAPH_ZERO;
    }
    const size_t known = graph->nodes.count;
    kept->partials = sinew_differentiate(&own->flow.rules, graph, functions, kept->column_count, move);
    kept->first_partials = SINEW_NEW(build, size_t, kept->column_count + 1);
    for (size_t k = 0; k < kept->partials.count; k++) kept->first_partials[kept->partials.items[k].result + 1]++;
    for (size_t k = 0; k < kept->column_count; k++) kept->first_partials[k + 1] += kept->first_partials[k];
    kept->values = memcpy(SINEW_NEW(build, double, graph->nodes.count), kept->values, known * sizeof(double));
}

static void add_gradient_of_function(sinew_sliding *own, size_t index) {
    const sinew_functions *functions = own->holds->functions;
    const sinew_switch_column *column = sinew_column_of(functions, index);
    sinew_kept_source *kept = column->kept;
    if (!kept->first_partials) differentiate(own, kept);
    sinew_evaluate_around(own->holds, index);
    const size_t *first = &kept->first_partials[functions->column_of[index] - kept->first_column];
    for (size_t k = first[0]; k < first[1]; k++) {
        const sinew_partial *partial = &kept->partials.items[k];
        const double *address = sinew_kept_input(kept, partial->input, index - column->first);
        if (sinew_is_cell(own->model, address))
            add_gradient_of_cell(own, (uint32_t)(address - own->model->state.cells), kept->values[partial->node],
                                 false);
    }
}

// The time's own cell stands for its rate.
static void turn_to_rates(sinew_sliding *own, size_t first) {
    for (size_t k = first; k < own->terms.count; k++)
        if (own->terms.items[k].cell != SINEW_TIME_CELL)
            own->terms.items[k].cell = own->flow.rates[own->terms.items[k].cell];
}

void sinew_find_gradient(sinew_sliding *own, size_t index, int order) {
    const size_t first = own->terms.count;
    add_gradient_of_function(own, index);
    if (order > 0) turn_to_rates(own, first);
    if (order < 2) return;
    const size_t end = own->terms.count;
    for (size_t k = first; k < end; k++) {
        const sinew_weighted_cell term = own->terms.items[k];
        own->terms.items[k].weight = 0;
        if (term.cell != SINEW_TIME_CELL) add_gradient_of_cell(own, term.cell, term.weight, true);
    }
    turn_to_rates(own, end);
}

sinew_series sinew_series_of_function(sinew_sliding *own, size_t index) {
    const sinew_graph_element element = element_of(own->holds, index, NULL);
    return sinew_series_of_node(&own->flow, &element, sinew_column_of(own->holds->functions, index)->own.function);
}
