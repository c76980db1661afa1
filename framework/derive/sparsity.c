// The walks that find the pattern are recorded, so that finding the values again takes only their arithmetic.
#include "derive/sparsity.h"

#include "model/cells.h"

enum { EDGES_FOR_STATE = 16 }; // in a walk, before it gives up on a row

// Places among the values. While the walks are recorded those of entries count by row, and the rest have this mark.
#define SPARE 0x80000000U
enum { ONE, DISCARDED, FIRST_ADJOINT };

// Adds the value at `from`, times each weight, to the next `count` destinations.
typedef struct accumulation {
    const double *weights;
    uint32_t count, from;
} accumulation;

typedef struct sinew_recorded_row {
    accumulation *accumulations;
    uint32_t *destinations;
    uint32_t count, destination_count;
} recorded_row;

typedef struct sinew_walks {
    sinew_linearized *graph;
    recorded_row *rows;
    size_t spare_count; // of values that follow the entries
} walks;

typedef struct recording {
    sinew_sparsity *pattern;
    sinew_model *model;
    uint32_t *places;    // by cell, for the present row
    sinew_cells columns; // of the entries, row after row
    size_t *row_starts;
} recording;

// ---- Recording ----

static void add_entry(recording *work, uint32_t state) {
    work->places[state] = (uint32_t)work->columns.count;
    SINEW_APPEND(&work->model->scratch, work->columns, state - SINEW_FIRST_STATE);
}

static void add_own_states(recording *work, uint32_t state, size_t most) {
    const sinew_variable *own = sinew_variable_at(work->model, state);
    SINEW_EACH_NAMED(sinew_variable, variable, own->table->variable_names)
        for (uint32_t k = 0; variable->derivative && k < variable->width && most > 0; k++, most--)
            add_entry(work, sinew_cell_of(variable, k, sinew_row_of_cell(own, state)));
}

static void record(const recording *work, recorded_row *row, uint32_t from, sinew_edges edges) {
    const bool *is_reached = work->pattern->walks->graph->is_reached;
    row->accumulations[row->count++] = (accumulation){edges.weights, edges.count, from};
    for (const uint32_t *source = edges.sources; source < edges.sources + edges.count; source++)
        row->destinations[row->destination_count++] = is_reached[*source] ? work->places[*source] : SPARE | DISCARDED;
}

static recorded_row record_walk(const recording *work, uint32_t rate) {
    static const double one = 1;
    const sinew_linearized *graph = work->pattern->walks->graph;
    const sinew_visit *first = graph->visits.items;
    size_t edge_count = 1;
    for (size_t k = 0; k < graph->visits.count; k++) edge_count += graph->edges.items[first[k].edges].count;
    recorded_row row = {.accumulations = SINEW_NEW(graph->arena, accumulation, graph->visits.count + 1),
                        .destinations = SINEW_NEW(graph->arena, uint32_t, edge_count)};
    record(work, &row, SPARE | ONE, (sinew_edges){&rate, &one, 1, 0});
    for (size_t k = 0; k < graph->visits.count; k++)
        record(work, &row, work->places[first[k].cell], graph->edges.items[first[k].edges]);
    return row;
}

static void add_row(recording *work, uint32_t state, uint32_t rate) {
    sinew_sparsity *pattern = work->pattern;
    sinew_linearized *graph = pattern->walks->graph;
    const size_t widest = graph->widest, first = work->columns.count;
    bool whole = sinew_walk_back(graph, rate, widest == SIZE_MAX ? SIZE_MAX : EDGES_FOR_STATE * widest);
    for (const uint32_t *cell = graph->reached.items; cell < graph->reached.items + graph->reached.count; cell++)
        if (graph->traits[*cell] & SINEW_INDEPENDENT)
            add_entry(work, *cell);
        else
            work->places[*cell] = SPARE | (uint32_t)pattern->walks->spare_count++;
    if (!whole || work->columns.count - first > widest) {
        pattern->complete = false;
        pattern->is_cut[state - SINEW_FIRST_STATE] = true;
        while (work->columns.count > first)
            work->places[work->columns.items[--work->columns.count] + SINEW_FIRST_STATE] = SPARE | DISCARDED;
        add_own_states(work, state, widest);
    }
    if (work->columns.count + pattern->walks->spare_count >= SPARE) sinew_out_of_memory(&work->model->fault);
    pattern->walks->rows[state - SINEW_FIRST_STATE] = record_walk(work, rate);
}

// Returns where each entry went.
static const uint32_t *transpose(const recording *work, sinew_arena *arena) {
    sinew_sparsity *pattern = work->pattern;
    const sinew_cells columns = work->columns;
    size_t *starts = SINEW_NEW(arena, size_t, pattern->count + 2);
    uint32_t *rows = SINEW_NEW(arena, uint32_t, columns.count);
    for (size_t k = 0; k < columns.count; k++) starts[columns.items[k] + 2]++;
    for (size_t k = 0; k < pattern->count; k++) starts[k + 2] += starts[k + 1];
    for (uint32_t row = 0; row < pattern->count; row++)
        for (size_t k = work->row_starts[row]; k < work->row_starts[row + 1]; k++)
            rows[columns.items[k] = (uint32_t)starts[columns.items[k] + 1]++] = row;
    pattern->starts = starts;
    pattern->rows = rows;
    return columns.items;
}

static uint32_t final_place(const recording *work, const uint32_t *moved, uint32_t place) {
    return place & SPARE ? (uint32_t)work->columns.count + (place - SPARE) : moved[place];
}

static void keep(const recording *work, sinew_arena *arena) {
    sinew_sparsity *pattern = work->pattern;
    const uint32_t *moved = transpose(work, arena);
    for (const recorded_row *row = pattern->walks->rows; row < pattern->walks->rows + pattern->count; row++) {
        for (size_t k = 0; k < row->count; k++)
            row->accumulations[k].from = final_place(work, moved, row->accumulations[k].from);
        for (size_t k = 0; k < row->destination_count; k++)
            row->destinations[k] = final_place(work, moved, row->destinations[k]);
    }
    pattern->values = SINEW_NEW(arena, double, work->columns.count + pattern->walks->spare_count);
}

// By state: the cell of its derivative, or the zero cell for padding.
static const uint32_t *mark_states(sinew_linearized *graph, size_t count) {
    sinew_model *model = graph->plan->model;
    uint32_t *rates = SINEW_NEW(&model->scratch, uint32_t, count);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, state, model->graph->tables.items[k]->variable_names)
            for (uint32_t component = 0; state->derivative && component < state->width; component++)
                for (uint32_t row = 0; row < state->table->rows; row++) {
                    const uint32_t cell = sinew_cell_of(state, component, row);
                    sinew_mark_independent(graph, cell);
                    rates[cell - SINEW_FIRST_STATE] = sinew_cell_of(state->derivative, component, row);
                }
    return rates;
}

sinew_sparsity sinew_find_sparsity(sinew_plan *plan, size_t widest, sinew_arena *arena) {
    sinew_model *model = plan->model;
    const sinew_arena mark = model->scratch;
    const size_t count = model->graph->states_end - SINEW_FIRST_STATE;
    sinew_linearized *graph = sinew_begin_linearizing(plan, 0, count <= widest ? SIZE_MAX : widest, false, arena);
    const uint32_t *rates = mark_states(graph, count);
    for (size_t k = 0; k < plan->passes.count; k++)
        if (plan->passes.items[k].needed) sinew_linearize_pass(graph, &plan->passes.items[k]);
    sinew_sparsity pattern = {.count = count,
                              .complete = graph->complete,
                              .is_cut = SINEW_NEW(arena, bool, count),
                              .walks = SINEW_NEW(arena, walks, 1)};
    *pattern.walks = (walks){graph, SINEW_NEW(arena, recorded_row, count), FIRST_ADJOINT};
    recording work = {.pattern = &pattern,
                      .model = model,
                      .places = SINEW_NEW(&model->scratch, uint32_t, graph->cell_count),
                      .row_starts = SINEW_NEW(&model->scratch, size_t, count + 1)};
    for (uint32_t row = 0; row < count; row++) {
        if (rates[row] != SINEW_ZERO_CELL) add_row(&work, row + SINEW_FIRST_STATE, rates[row]);
        work.row_starts[row + 1] = work.columns.count;
    }
    keep(&work, arena);
    sinew_rewind(&model->scratch, mark);
    return pattern;
}

// ---- Values ----

void sinew_fill_sparsity(const sinew_sparsity *pattern, double least) {
    const size_t count = pattern->starts[pattern->count];
    double *values = memset(pattern->values, 0, (count + pattern->walks->spare_count) * sizeof *values);
    values[count + ONE] = 1;
    sinew_find_weights_of_edges(pattern->walks->graph, least);
    for (const recorded_row *row = pattern->walks->rows; row < pattern->walks->rows + pattern->count; row++) {
        const uint32_t *destination = row->destinations;
        for (size_t k = 0; k < row->count; k++) {
            const accumulation next = row->accumulations[k];
            const double adjoint = values[next.from];
            for (uint32_t j = 0; j < next.count; j++) values[*destination++] += adjoint * next.weights[j];
        }
    }
    for (size_t k = 0; k < count; k++) values[k] = isfinite(values[k]) ? values[k] : 0;
}
