// Sliding, after Filippov. Each surface's effect on the derivatives is what turning it from its lower to its upper side
// adds to them. The shares of those effects that keep every switching function still solve one linear system.
#include "step/hold.h"

#include "model/cells.h"

typedef struct coupling {
    uint32_t surface, next; // of the same cell, from 1
    double effect;
} coupling;

typedef struct sinew_sliding {
    sinew_rules rules;
    const uint32_t *rates;        // by the cell of a state
    sinew_linearized *linearized; // for a function that reads computed cells; made when first needed
    bool weighed;                 // in this evaluation
    uint32_t *first_coupling;     // by cell, from 1
    SINEW_LIST_OF(coupling) couplings;
} sliding;

static sinew_model *model_of(const sinew_holds *holds) {
    return holds->functions->plan->model;
}

static sliding *make_sliding(sinew_model *model) {
    const sliding made = {.rules = sinew_make_rules(&model->build),
                          .rates = sinew_find_rate_cells(model, &model->build),
                          .first_coupling = SINEW_NEW(&model->build, uint32_t, model->graph->cell_count)};
    return sinew_duplicate(&model->build, &made, 1, sizeof made);
}

// ---- The rates of the switching functions ----

static void mark_inputs(const sinew_model *model, const sinew_kept_source *kept, bool *needed) {
    for (size_t k = 0; k < kept->source.input_count * kept->source.count; k++)
        if (kept->addresses[k] && sinew_is_cell(model, kept->addresses[k]))
            needed[kept->addresses[k] - model->state.cells] = true;
}

// Of the passes that the switching functions read.
static sinew_linearized *linearize(const sinew_functions *functions) {
    sinew_plan *plan = functions->plan;
    sinew_model *model = plan->model;
    const sinew_arena mark = model->scratch;
    bool *cells = SINEW_NEW(&model->scratch, bool, model->graph->cell_count);
    for (size_t k = 0; k < functions->sources.count; k++) mark_inputs(model, functions->sources.items[k], cells);
    const bool *passes = sinew_mark_upstream(plan, cells);
    sinew_linearized *graph = sinew_begin_linearizing(plan, 0, SIZE_MAX, false, &model->build);
    sinew_mark_independent(graph, SINEW_TIME_CELL);
    for (uint32_t cell = SINEW_FIRST_STATE; cell < model->graph->states_end; cell++)
        sinew_mark_independent(graph, cell);
    for (size_t k = 0; k < plan->passes.count; k++)
        if (passes[k]) sinew_linearize_pass(graph, &plan->passes.items[k]);
    sinew_rewind(&model->scratch, mark);
    return graph;
}

static void differentiate(sinew_holds *holds, sinew_kept_source *kept) {
    sinew_arena *build = &model_of(holds)->build;
    sinew_graph *graph = &kept->source.pieces.graph;
    uint32_t *functions = SINEW_NEW(build, uint32_t, kept->column_count);
    bool *move = memset(SINEW_NEW(build, bool, kept->source.input_count), true, kept->source.input_count);
    for (size_t k = 0; k < kept->column_count; k++) {
        const sinew_graph_switch *own = &holds->functions->columns.items[kept->first_column + k].own;
        functions[k] = own->kind == SINEW_JUMP ? own->function : SINEW_GRAPH_ZERO;
    }
    kept->partials = sinew_differentiate(&holds->sliding->rules, graph, functions, kept->column_count, move);
    kept->first_partials = SINEW_NEW(build, size_t, kept->column_count + 1);
    for (size_t k = 0; k < kept->partials.count; k++) kept->first_partials[kept->partials.items[k].result + 1]++;
    for (size_t k = 0; k < kept->column_count; k++) kept->first_partials[k + 1] += kept->first_partials[k];
    kept->values = SINEW_NEW(build, double, graph->nodes.count);
}

// The time's own cell stands for its rate.
static void add_term(sinew_holds *holds, uint32_t cell, double weight) {
    sinew_model *model = model_of(holds);
    if (weight == 0 || !(cell == SINEW_TIME_CELL || sinew_is_state(model, cell))) return;
    const uint32_t rate = cell == SINEW_TIME_CELL ? cell : holds->sliding->rates[cell];
    SINEW_APPEND(&model->build, holds->terms, (sinew_weighted_cell){rate, weight});
}

static void add_terms_through(sinew_holds *holds, uint32_t cell, double weight) {
    sliding *own = holds->sliding;
    if (!own->linearized) own->linearized = linearize(holds->functions);
    sinew_linearized *graph = own->linearized;
    if (!own->weighed) sinew_find_weights_of_edges(graph, 1e-6);
    own->weighed = true;
    sinew_walk_back(graph, cell, SIZE_MAX);
    for (size_t k = 0; k < graph->reached.count; k++)
        add_term(holds, graph->reached.items[k], weight * graph->adjoints[graph->reached.items[k]]);
}

static void add_terms(sinew_holds *holds, size_t index) {
    const sinew_model *model = model_of(holds);
    const sinew_switch_column *column = sinew_column_of(holds->functions, index);
    sinew_kept_source *kept = column->kept;
    if (!kept->first_partials) differentiate(holds, kept);
    sinew_evaluate_around(holds, index);
    const size_t *first = &kept->first_partials[holds->functions->column_of[index] - kept->first_column];
    for (size_t k = first[0]; k < first[1]; k++) {
        const sinew_partial *partial = &kept->partials.items[k];
        const double *address = sinew_kept_input(kept, partial->input, index - column->first);
        if (!sinew_is_cell(model, address)) continue;
        const uint32_t cell = (uint32_t)(address - model->state.cells);
        const bool computed = cell >= model->graph->variables_end ||
                              (cell >= model->graph->states_end && !sinew_holds_still(model, cell));
        (computed ? add_terms_through : add_term)(holds, cell, kept->values[partial->node]);
    }
}

void sinew_find_gradient(sinew_holds *holds, size_t index, bool first) {
    if (!holds->sliding) holds->sliding = make_sliding(model_of(holds));
    holds->sliding->weighed &= !first;
    holds->terms.count = 0;
    add_terms(holds, index);
}

// Zero if it is only rounding.
static double rate_of(const sinew_holds *holds, const sinew_surface *surface) {
    double rate = 0, size = 0;
    for (size_t k = surface->first_term; k < surface[1].first_term; k++) {
        const sinew_weighted_cell term = holds->terms.items[k];
        const double part = term.weight * (term.cell == SINEW_TIME_CELL ? 1 : model_of(holds)->state.cells[term.cell]);
        rate += part, size += fabs(part);
    }
    return fabs(rate) <= SINEW_SUM_NOISE * size ? 0 : rate;
}

// ---- The shares ----

static void find_terms_and_effects(sinew_holds *holds) {
    sinew_surface *surfaces = holds->surfaces.items;
    holds->terms.count = holds->effects.count = 0;
    holds->sliding->weighed = false;
    for (uint32_t k = 0; k < holds->surface_count; k++) {
        if (!sinew_hold_of(holds, surfaces[k].leader)->lapsed) {
            add_terms(holds, surfaces[k].leader);
            sinew_find_effects(holds, k);
        }
        surfaces[k + 1].first_term = holds->terms.count, surfaces[k + 1].first_effect = holds->effects.count;
    }
}

static void fill_matrix(sinew_holds *holds) {
    sliding *own = holds->sliding;
    const sinew_surface *surfaces = holds->surfaces.items;
    own->couplings.count = 0;
    for (uint32_t k = 0; k < holds->surface_count; k++)
        for (size_t j = surfaces[k].first_effect; j < surfaces[k + 1].first_effect; j++) {
            const sinew_weighted_cell effect = holds->effects.items[j];
            SINEW_APPEND(&model_of(holds)->build, own->couplings,
                         (coupling){k, own->first_coupling[effect.cell], effect.weight});
            own->first_coupling[effect.cell] = (uint32_t)own->couplings.count;
        }
    sinew_begin_skyline(&holds->matrix, holds->surface_count);
    for (uint32_t k = 0; k < holds->surface_count; k++)
        for (size_t j = surfaces[k].first_term; j < surfaces[k + 1].first_term; j++) {
            const sinew_weighted_cell term = holds->terms.items[j];
            for (uint32_t next = own->first_coupling[term.cell]; next; next = own->couplings.items[next - 1].next)
                sinew_add_to_skyline(&holds->matrix, k, own->couplings.items[next - 1].surface,
                                     term.weight * own->couplings.items[next - 1].effect);
        }
    for (size_t k = 0; k < holds->effects.count; k++) own->first_coupling[holds->effects.items[k].cell] = 0;
}

// What cancels but for rounding is zero, or error control would chase that in a state that is stuck at zero.
static void add_effects(sinew_holds *holds, const sinew_surface *surface, double share) {
    for (size_t k = surface->first_effect; k < surface[1].first_effect; k++) {
        const sinew_weighted_cell effect = holds->effects.items[k];
        double *cell = &model_of(holds)->state.cells[effect.cell];
        *cell += share * effect.weight;
        if (fabs(*cell) <= SINEW_SUM_NOISE * fabs(effect.weight)) *cell = 0;
    }
}

// A surface that adds nothing to the others stays halfway between its sides, and slides while they hold it too.
void sinew_mix_sides(sinew_holds *holds) {
    sinew_skyline *matrix = &holds->matrix;
    sinew_surface *const first = holds->surfaces.items, *const end = first + holds->surface_count;
    find_terms_and_effects(holds);
    fill_matrix(holds);
    sinew_skyline_row *rows = matrix->rows.items;
    for (sinew_surface *surface = first; surface < end; surface++) add_effects(holds, surface, 0.5);
    for (size_t k = 0; k < holds->surface_count; k++)
        first[k].response = rows[k].pivot, rows[k].value = -rate_of(holds, &first[k]);
    sinew_factor_skyline(matrix);
    sinew_solve_skyline(matrix);
    for (size_t k = 0; k < holds->surface_count; k++) add_effects(holds, &first[k], rows[k].value);
    for (size_t k = 0; k < holds->surface_count; k++) {
        const double left = isinf(rows[k].pivot) ? rate_of(holds, &first[k]) : 0;
        first[k].share = left != 0 ? 0.5 + copysign(1, left) : 0.5 + rows[k].value;
        first[k].margin = first[k].share * (1 - first[k].share);
    }
}
