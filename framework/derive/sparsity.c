#include "derive/sparsity.h"

#include "model/cells.h"

enum { EDGES_FOR_STATE = 16 }; // in a walk, before it gives up on a row

static size_t budget_of(const sinew_linearized *graph) {
    return graph->widest == SIZE_MAX ? SIZE_MAX : EDGES_FOR_STATE * graph->widest;
}

// Appends the columns of a row, and returns whether those are all.
static bool add_row(const sinew_sparsity *pattern, uint32_t row, sinew_cells *columns) {
    sinew_linearized *graph = pattern->graph;
    sinew_model *model = graph->plan->model;
    const size_t first = columns->count;
    const bool followed = sinew_walk_back(graph, pattern->rates[row], budget_of(graph));
    for (size_t k = 0; k < graph->reached.count; k++)
        if (graph->traits[graph->reached.items[k]] & SINEW_INDEPENDENT)
            SINEW_APPEND(&model->scratch, *columns, graph->reached.items[k] - SINEW_FIRST_STATE);
    if (followed && columns->count - first <= graph->widest) return true;

    const sinew_variable *state = sinew_variable_at(model, row + SINEW_FIRST_STATE);
    const uint32_t instance = sinew_row_of_cell(state, row + SINEW_FIRST_STATE);
    columns->count = first;
    SINEW_EACH_NAMED(sinew_variable, variable, state->table->variable_names)
        for (uint32_t k = 0; variable->derivative && k < variable->width && columns->count - first < graph->widest; k++)
            SINEW_APPEND(&model->scratch, *columns, sinew_cell_of(variable, k, instance) - SINEW_FIRST_STATE);
    return false;
}

static void mark_states(sinew_sparsity *pattern, const sinew_variable *state) {
    for (uint32_t component = 0; component < state->width; component++)
        for (uint32_t row = 0; row < state->table->rows; row++) {
            const uint32_t cell = sinew_cell_of(state, component, row);
            sinew_mark_independent(pattern->graph, cell);
            pattern->rates[cell - SINEW_FIRST_STATE] = sinew_cell_of(state->derivative, component, row);
        }
}

static void transpose(sinew_sparsity *pattern, const size_t *row_starts, sinew_cells columns, sinew_arena *arena) {
    size_t *starts = SINEW_NEW(arena, size_t, pattern->count + 2);
    uint32_t *rows = SINEW_NEW(arena, uint32_t, columns.count);
    for (size_t k = 0; k < columns.count; k++) starts[columns.items[k] + 2]++;
    for (size_t k = 0; k < pattern->count; k++) starts[k + 2] += starts[k + 1];
    for (uint32_t row = 0; row < pattern->count; row++)
        for (size_t k = row_starts[row]; k < row_starts[row + 1]; k++) rows[starts[columns.items[k] + 1]++] = row;
    pattern->starts = starts;
    pattern->rows = rows;
}

sinew_sparsity sinew_find_sparsity(sinew_plan *plan, size_t widest, sinew_arena *arena) {
    sinew_model *model = plan->model;
    const sinew_arena mark = model->scratch;
    const size_t count = model->states_end - SINEW_FIRST_STATE;
    sinew_sparsity pattern = {.count = count,
                              .graph = sinew_begin_linearizing(plan, 0, count <= widest ? SIZE_MAX : widest, false, arena),
                              .rates = SINEW_NEW(arena, uint32_t, count),
                              .cursors = SINEW_NEW(arena, size_t, count)};
    for (size_t k = 0; k < model->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->tables.items[k]->variable_names)
            if (variable->derivative) mark_states(&pattern, variable);
    for (size_t k = 0; k < plan->passes.count; k++)
        if (plan->passes.items[k].needed) sinew_linearize_pass(pattern.graph, &plan->passes.items[k]);

    size_t *row_starts = SINEW_NEW(&model->scratch, size_t, count + 1);
    sinew_cells columns = {0};
    pattern.complete = pattern.graph->complete;
    for (uint32_t row = 0; row < count; row++) {
        pattern.complete &= add_row(&pattern, row, &columns);
        row_starts[row + 1] = columns.count;
    }
    transpose(&pattern, row_starts, columns, arena);
    sinew_rewind(&model->scratch, mark);
    return pattern;
}

void sinew_fill_sparsity(const sinew_sparsity *pattern, double least, double *values) {
    sinew_linearized *graph = pattern->graph;
    sinew_find_weights_of_edges(graph, least);
    memcpy(pattern->cursors, pattern->starts, pattern->count * sizeof *pattern->cursors);
    for (uint32_t row = 0; row < pattern->count; row++) {
        sinew_walk_back(graph, pattern->rates[row], budget_of(graph));
        for (size_t k = 0; k < graph->reached.count; k++) {
            const uint32_t cell = graph->reached.items[k];
            if (!(graph->traits[cell] & SINEW_INDEPENDENT)) continue;
            // A row that was cut short lacks some columns that the walk reaches, and may have others.
            const size_t end = pattern->starts[cell - SINEW_FIRST_STATE + 1];
            size_t *entry = &pattern->cursors[cell - SINEW_FIRST_STATE];
            while (*entry < end && pattern->rows[*entry] < row) ++*entry;
            if (*entry < end && pattern->rows[*entry] == row)
                values[*entry] = isfinite(graph->adjoints[cell]) ? graph->adjoints[cell] : 0;
        }
    }
}
