// Sliding, after Filippov. Each surface's effect on the derivatives is what turning it from its lower to its upper side
// adds to them. The shares of those effects that keep every switching function still solve one linear system.
#include "step/hold.h"

#include "base/sort.h"
#include "model/cells.h"

#include <float.h>

static const double NOISE = 16 * DBL_EPSILON; // of a sum, against its terms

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
    sinew_skyline matrix;
} sliding;

static sinew_model *model_of(const sinew_holds *holds) {
    return holds->functions->plan->model;
}

// ---- The rates of the switching functions ----

static void mark_inputs(const sinew_model *model, const sinew_kept_source *kept, bool *needed) {
    for (size_t k = 0; k < kept->source.input_count * kept->source.count; k++)
        if (kept->addresses[k] && sinew_is_cell(model, kept->addresses[k]))
            needed[kept->addresses[k] - model->cells] = true;
}

// Of the passes that the switching functions read.
static sinew_linearized *linearize(const sinew_functions *functions) {
    sinew_plan *plan = functions->plan;
    sinew_model *model = plan->model;
    const sinew_arena mark = model->scratch;
    bool *cells = SINEW_NEW(&model->scratch, bool, model->cell_count);
    for (size_t k = 0; k < functions->sources.count; k++) mark_inputs(model, functions->sources.items[k], cells);
    const bool *passes = sinew_mark_upstream(plan, cells);
    sinew_linearized *graph = sinew_begin_linearizing(plan, 0, SIZE_MAX, false, &model->build);
    sinew_mark_independent(graph, SINEW_TIME_CELL);
    for (uint32_t cell = SINEW_FIRST_STATE; cell < model->states_end; cell++) sinew_mark_independent(graph, cell);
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
        const uint32_t cell = (uint32_t)(address - model->cells);
        const bool computed =
            cell >= model->variables_end || (cell >= model->states_end && !sinew_holds_still(model, cell));
        (computed ? add_terms_through : add_term)(holds, cell, kept->values[partial->node]);
    }
}

// Zero if it is only rounding.
static double rate_of(const sinew_holds *holds, const sinew_surface *surface) {
    double rate = 0, size = 0;
    for (size_t k = surface->first_term; k < surface[1].first_term; k++) {
        const sinew_weighted_cell term = holds->terms.items[k];
        const double part = term.weight * (term.cell == SINEW_TIME_CELL ? 1 : model_of(holds)->cells[term.cell]);
        rate += part, size += fabs(part);
    }
    return fabs(rate) <= NOISE * size ? 0 : rate;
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
    sinew_begin_skyline(&own->matrix, holds->surface_count);
    for (uint32_t k = 0; k < holds->surface_count; k++)
        for (size_t j = surfaces[k].first_term; j < surfaces[k + 1].first_term; j++) {
            const sinew_weighted_cell term = holds->terms.items[j];
            for (uint32_t next = own->first_coupling[term.cell]; next; next = own->couplings.items[next - 1].next)
                sinew_add_to_skyline(&own->matrix, k, own->couplings.items[next - 1].surface,
                                     term.weight * own->couplings.items[next - 1].effect);
        }
    for (size_t k = 0; k < holds->effects.count; k++) own->first_coupling[holds->effects.items[k].cell] = 0;
}

// What cancels but for rounding is zero, or error control would chase that in a state that is stuck at zero.
static void add_effects(sinew_holds *holds, const sinew_surface *surface, double share) {
    for (size_t k = surface->first_effect; k < surface[1].first_effect; k++) {
        const sinew_weighted_cell effect = holds->effects.items[k];
        double *cell = &model_of(holds)->cells[effect.cell];
        *cell += share * effect.weight;
        if (fabs(*cell) <= NOISE * fabs(effect.weight)) *cell = 0;
    }
}

// A surface that adds nothing to the others stays halfway between its sides, and slides while they hold it too.
void sinew_mix_sides(sinew_holds *holds) {
    sinew_skyline *matrix = &holds->sliding->matrix;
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

// ---- Finding the surfaces ----

typedef struct candidate {
    uint32_t index;
    double level;
    double tilt; // the same for functions whose gradients are parallel
    bool reversed;
    bool slid;
} candidate;

typedef SINEW_LIST_OF(candidate) candidates;

static double side_beside(const sinew_switch_column *column, double level, bool above) {
    return sinew_side_of_value(column, level + (above ? 0.25 : -0.25));
}

static candidates find_candidates(const sinew_holds *holds, const double *values, const double *bands) {
    const sinew_functions *functions = holds->functions;
    candidates found = {0};
    for (const sinew_switch_column *column = functions->columns.items;
         column < functions->columns.items + functions->columns.count; column++)
        for (size_t k = 0; column->own.kind == SINEW_JUMP && column->own.holdable && k < column->kept->source.count;
             k++) {
            const size_t index = column->first + k;
            const sinew_hold *hold = sinew_hold_of(holds, index);
            const double level = sinew_level_near(column, values[index]);
            const bool slid = hold && hold->surface && !hold->lapsed,
                       carried = hold && !hold->lapsed && hold->offset != 0;
            if (!(slid || carried || fabs(values[index] - level) <= bands[index]) ||
                (column->first_taken && values[column->first_taken + k] == 0) ||
                side_beside(column, level, false) == side_beside(column, level, true) ||
                (column->stairs && bands[index] > 0.01))
                continue;
            SINEW_APPEND(&model_of(holds)->scratch, found,
                         (candidate){.index = (uint32_t)index, .level = level, .slid = slid});
        }
    return found;
}

// From two sums over the gradient, with weights that are as good as random.
static void find_tilt(sinew_holds *holds, candidate *own) {
    double sums[2] = {0};
    holds->terms.count = 0;
    add_terms(holds, own->index);
    for (size_t k = 0; k < holds->terms.count; k++) {
        const sinew_weighted_cell term = holds->terms.items[k];
        sums[0] += term.weight * cos(term.cell), sums[1] += term.weight * sin(M_SQRT2 * term.cell);
    }
    own->tilt = sums[1] / sums[0];
    own->reversed = sums[0] < 0;
}

// Switches on one surface, as `v > 0` and `v < 0` are, turn together. Returns the leader of each, by candidate.
static const uint32_t *find_leaders(sinew_holds *holds, candidates *found) {
    sinew_arena *scratch = &model_of(holds)->scratch;
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, found->count);
    uint32_t *leaders = SINEW_NEW(scratch, uint32_t, found->count);
    holds->sliding->weighed = false;
    for (uint32_t k = 0; k < found->count; k++) {
        find_tilt(holds, &found->items[k]);
        order[k] = (sinew_keyed){sinew_key_of_number(found->items[k].tilt), k};
    }
    sinew_sort(scratch, order, found->count);
    for (size_t first = 0, end = 0; first < found->count; first = end) {
        const double tilt = found->items[order[first].value].tilt;
        uint32_t leader = order[end++].value;
        for (; end < found->count && fabs(found->items[order[end].value].tilt - tilt) <= 1e-11 * fabs(tilt); end++)
            if (order[end].value < leader) leader = order[end].value;
        for (size_t k = first; k < end; k++) leaders[order[k].value] = leader;
    }
    return leaders;
}

static void add_surface(sinew_holds *holds, uint32_t leader) {
    holds->surfaces.count = holds->surface_count++;
    SINEW_APPEND(&model_of(holds)->build, holds->surfaces, (sinew_surface){.leader = leader});
    SINEW_APPEND(&model_of(holds)->build, holds->surfaces, (sinew_surface){0});
}

// One that is only near a level, and does not slide, is not held at all: its `offset` says so meanwhile.
static void make_surfaces(sinew_holds *holds, candidates *found, const double *values, const double *bands) {
    const uint32_t *leaders = find_leaders(holds, found);
    for (uint32_t k = 0; k < found->count; k++) {
        const candidate *own = &found->items[k], *leader = &found->items[leaders[k]];
        const sinew_switch_column *column = sinew_column_of(holds->functions, own->index);
        const sinew_hold *former = sinew_hold_of(holds, own->index);
        const bool needs_side =
            own->slid || values[own->index] == own->level || (former && !former->lapsed && former->offset != 0);
        if (own == leader) add_surface(holds, own->index);
        sinew_hold *hold = sinew_hold_switch(holds, own->index, values[own->index]);
        hold->surface = own == leader ? (uint32_t)holds->surface_count : sinew_hold_of(holds, leader->index)->surface;
        hold->band = bands[own->index], hold->offset = needs_side;
        for (int upper = 0; upper < 2; upper++)
            hold->sides[upper] = side_beside(column, own->level, upper != (own->reversed != leader->reversed));
    }
}

// How far it is from sliding. One that neither side leads onto goes first.
static double excess_of(const sinew_surface *surface) {
    return !(surface->response < 0) || isnan(surface->share) ? INFINITY : fabs(surface->share - 0.5) - (0.5 - NOISE);
}

static void let_go(sinew_holds *holds, const sinew_surface *surface) {
    const bool unsure = !(surface->response <= 0 && islessgreater(surface->share, 0.5));
    const bool rests = fabs(surface->margin) <= NOISE; // on one side, where it may as well be already
    for (size_t k = surface->first_member; k < surface[1].first_member; k++) {
        sinew_hold *hold = &holds->list.items[holds->members.items[k]];
        const sinew_switch_column *column = sinew_column_of(holds->functions, hold->index);
        const double level = sinew_level_near(column, hold->value), side = hold->sides[surface->share > 0.5];
        const double target = level + copysign(fmax(hold->band, 4 * DBL_EPSILON * fabs(level)) + 1e-300,
                                               side == side_beside(column, level, true) ? 1 : -1);
        hold->lapsed = (hold->offset == 0 && !rests) || unsure;
        hold->sides[0] = hold->sides[1] = side;
        hold->offset = target - hold->value;
    }
}

// Letting one go changes the loads on its neighbours, so they wait for the next round.
static bool is_worst_nearby(const sinew_holds *holds, size_t index, const double *excesses) {
    const sinew_skyline *matrix = &holds->sliding->matrix;
    bool worst = true;
    for (size_t k = matrix->rows.items[index].first; k < index; k++) worst &= excesses[k] < excesses[index];
    for (size_t k = index + 1; k < holds->surface_count && matrix->rows.items[k].first <= index; k++)
        worst &= excesses[k] <= excesses[index];
    return worst || isinf(excesses[index]);
}

// Returns whether any was let go.
static bool let_go_of_worst(sinew_holds *holds) {
    sinew_model *model = model_of(holds);
    sinew_surface *surfaces = holds->surfaces.items;
    const size_t count = holds->surface_count;
    double *excesses = SINEW_NEW(&model->scratch, double, count);
    uint32_t *numbers = SINEW_NEW(&model->scratch, uint32_t, count + 1), kept = 0;
    bool repels = false;
    for (size_t k = 0; k < count; k++) repels |= isinf(excesses[k] = excess_of(&surfaces[k])) != 0;
    for (size_t k = 0; k < count; k++)
        if (repels ? isinf(excesses[k]) : excesses[k] > 0 && is_worst_nearby(holds, k, excesses))
            let_go(holds, &surfaces[k]);
        else
            numbers[k + 1] = ++kept;
    for (size_t k = 0; k < count; k++)
        if (numbers[k + 1]) surfaces[numbers[k + 1] - 1].leader = surfaces[k].leader;
    for (size_t k = 0; k < holds->list.count; k++) holds->list.items[k].surface = numbers[holds->list.items[k].surface];
    holds->surface_count = kept;
    return kept < count;
}

static sliding *make_sliding(sinew_model *model) {
    const sliding made = {.rules = sinew_make_rules(&model->build),
                          .rates = sinew_find_rate_cells(model, &model->build),
                          .first_coupling = SINEW_NEW(&model->build, uint32_t, model->cell_count),
                          .matrix = {.arena = &model->build}};
    return sinew_duplicate(&model->build, &made, 1, sizeof made);
}

bool sinew_find_surfaces(sinew_holds *holds, const double *values, const double *bands) {
    sinew_plan *plan = holds->functions->plan;
    const sinew_arena mark = plan->model->scratch;
    candidates found = find_candidates(holds, values, bands);
    const size_t former_count = holds->surface_count;
    if (found.count > 0) sinew_evaluate(plan);
    if (found.count > 0 && !holds->sliding) holds->sliding = make_sliding(plan->model);
    holds->surface_count = 0;
    for (size_t k = 0; k < holds->list.count; k++) holds->list.items[k].lapsed |= holds->list.items[k].surface != 0;
    if (found.count > 0) make_surfaces(holds, &found, values, bands);
    do {
        sinew_renew_holds(holds);
        if (holds->surface_count > 0) sinew_evaluate(plan);
    } while (holds->surface_count > 0 && let_go_of_worst(holds));
    bool changed = holds->surface_count != former_count;
    for (size_t k = 0; k < found.count; k++) {
        sinew_hold *hold = sinew_hold_of(holds, found.items[k].index);
        if (hold && hold->surface) hold->offset = 0;
        changed |= hold ? !hold->surface || !found.items[k].slid : found.items[k].slid;
    }
    sinew_rewind(&plan->model->scratch, mark);
    return changed;
}
