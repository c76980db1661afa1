// The shares that keep the sliding functions still. Contacts at rest are solved with them, since each may hold what the
// other pushes; but their pushes are left for them to add.
#include "step/sliding.h"

#include "model/cells.h"

enum { MOST_ROUNDS = 30 };

// Of the derivative that its share acts on, with what the rows of the system from `first` on add. Zero if it is only
// rounding.
static double residual_of(sinew_sliding *own, const sinew_surface *surface, size_t first) {
    double sum = 0, pushed = 0, size = 0;
    for (size_t k = surface->first_term; k < surface[1].first_term; k++) {
        const sinew_weighted_cell term = own->terms.items[k];
        const double part = term.weight * (term.cell == SINEW_TIME_CELL ? 1 : own->model->state.cells[term.cell]);
        sum += part, size += fabs(part);
        if (first < own->system.matrix.rows.count)
            pushed += term.weight * sinew_effect_on(&own->system, term.cell, first);
    }
    if (surface->order == 2 && surface->first_term < surface[1].first_term)
        sum = sinew_series_of_function(own, surface->leader).curve;
    return fabs(sum + pushed) <= SINEW_SUM_NOISE * size ? 0 : sum + pushed;
}

// Of the shares of its surfaces, but for one place among them.
static double share_of(const sinew_sliding *own, const sinew_monomial *product, uint32_t left_out) {
    double share = 1;
    for (uint32_t k = 0; k < product->count; k++)
        if (k != left_out) share *= own->holds->surfaces.items[product->surfaces[k]].share;
    return share;
}

// A step is cut where a share leaves its range, and is smooth well beyond. But a level that all but jumps must not drag
// the states along in no time.
static void mix(sinew_sliding *own) {
    static const double MOST_SHARE = 1e4;
    for (sinew_monomial *each = own->products.items; each < own->products.items + own->products.count; each++) {
        const double share = share_of(own, each, SINEW_MOST_FACTORS);
        const double bounded = fabs(share) > MOST_SHARE ? copysign(MOST_SHARE, share) : share;
        sinew_add_effects(own, each, bounded - each->added);
        each->added = bounded;
    }
}

// Linearised about the present shares.
static void pose_system(sinew_sliding *own) {
    sinew_multipliers *system = &own->system;
    sinew_surface *surfaces = own->holds->surfaces.items;
    const size_t count = own->holds->surface_count;
    sinew_restraint *restraint = own->holds->functions->plan->restraint;
    sinew_begin_multipliers(system, own->model, count);
    for (const sinew_monomial *each = own->products.items; each < own->products.items + own->products.count; each++)
        for (uint32_t factor = 0; factor < each->count; factor++)
            for (size_t k = each->first_effect; k < each->end_effect && !surfaces[each->surfaces[factor]].bound; k++)
                sinew_add_effect(system, each->surfaces[factor], own->effects.items[k].cell,
                                 share_of(own, each, factor) * own->effects.items[k].weight);
    for (size_t row = 0; row < count; row++) {
        if (surfaces[row].bound) continue;
        for (size_t k = surfaces[row].first_term; k < surfaces[row + 1].first_term; k++)
            sinew_add_term(system, row, own->terms.items[k].cell, own->terms.items[k].weight);
        system->matrix.rows.items[row].value = -residual_of(own, &surfaces[row], SIZE_MAX);
    }
    if (restraint) restraint->join(restraint, system);
    sinew_couple_multipliers(system);
    for (size_t row = 0; row < count; row++)
        if (!surfaces[row].bound) surfaces[row].response = system->matrix.rows.items[row].pivot;
    sinew_factor_skyline(&system->matrix);
}

// A step of Newton's method. Returns the largest change.
static double improve_shares(sinew_sliding *own) {
    double largest = 0;
    pose_system(own);
    sinew_solve_skyline(&own->system.matrix);
    for (size_t k = 0; k < own->holds->surface_count; k++) {
        own->holds->surfaces.items[k].share += own->system.matrix.rows.items[k].value;
        largest = fmax(largest, fabs(own->system.matrix.rows.items[k].value));
    }
    mix(own);
    return largest;
}

// Moves the cells of the latest terms, from `first` on, the shortest way that takes `gap` from their weighted sum.
static void close_gap(sinew_sliding *own, size_t first, double gap) {
    const sinew_weighted_cell *const terms = own->terms.items + first, *const end = own->terms.items + own->terms.count;
    double square = 0;
    for (const sinew_weighted_cell *term = terms; term < end; term++)
        if (term->cell != SINEW_TIME_CELL) square += term->weight * term->weight;
    for (const sinew_weighted_cell *term = terms; term < end; term++)
        if (term->cell != SINEW_TIME_CELL) own->model->state.cells[term->cell] -= gap * (term->weight / square);
    own->terms.count = first;
}

// On a surface of second order, a function's rate is only the error of other states. Where that rate is computed it is
// taken out, or error control would chase it in a state that is stuck at zero.
static void cancel_rate(sinew_sliding *own, uint32_t index) {
    const sinew_model *model = own->model;
    const size_t first = own->terms.count;
    size_t kept = first;
    double rate = 0;
    sinew_find_gradient(own, index, 1);
    for (size_t k = first; k < own->terms.count; k++) {
        const sinew_weighted_cell term = own->terms.items[k];
        rate += term.weight * (term.cell == SINEW_TIME_CELL ? 1 : model->state.cells[term.cell]);
        if (term.cell >= model->graph->states_end && !sinew_holds_still(model, term.cell))
            own->terms.items[kept++] = term;
    }
    own->terms.count = kept;
    close_gap(own, first, rate);
}

// A surface that adds nothing to the others stays halfway between its sides, and slides while they hold it too.
static void mix_sides(sinew_sliding *own) {
    const sinew_holds *holds = own->holds;
    sinew_surface *const surfaces = holds->surfaces.items;
    const size_t count = holds->surface_count;
    own->terms.count = surfaces->first_term = 0;
    sinew_forget_gradients(own);
    bool linear = !holds->functions->plan->restraint;
    for (size_t k = 0; k < count; k++) {
        if (!sinew_hold_of(holds, surfaces[k].leader)->lapsed)
            sinew_find_gradient(own, surfaces[k].leader, surfaces[k].order);
        surfaces[k + 1].first_term = own->terms.count;
        surfaces[k].share = 0.5 + 0.5 * surfaces[k].bound;
        linear &= surfaces[k].order == 1;
    }
    sinew_find_products(own);
    linear &= own->products.count == count;
    mix(own);
    double change = improve_shares(own);
    for (int round = 1; !linear && change > 1e-13 && round < MOST_ROUNDS; round++) change = improve_shares(own);
    for (size_t k = 0; k < count; k++) {
        const sinew_skyline_row *row = &own->system.matrix.rows.items[k];
        const bool solved = !isinf(row->pivot) && (linear || fabs(row->value) < 1e-9);
        const double left = solved ? 0 : residual_of(own, &surfaces[k], count);
        surfaces[k].residual = fabs(left) <= 1e-12 * fabs(surfaces[k].response) ? 0 : left;
        if (surfaces[k].residual != 0 && !surfaces[k].bound) surfaces[k].share = 0.5 + copysign(1, left);
        surfaces[k].margin = surfaces[k].share * (1 - surfaces[k].share);
    }
    for (size_t k = 0; k < count && !own->stopping; k++)
        if (surfaces[k].order == 2 && surfaces[k].first_term < surfaces[k + 1].first_term)
            cancel_rate(own, surfaces[k].leader);
}

// A module that keeps a record of its input, as a Stats does, records the mixed value. Its outputs must follow from
// that too, and not be a mix of their own. So the sides are mixed again with such inputs pinned.
void sinew_mix_sides(sinew_sliding *own) {
    sinew_propagation *propagation = own->holds->propagation;
    sinew_arena *scratch = &own->model->scratch, mark = *scratch;
    mix_sides(own);
    sinew_weighted_cells inputs = {0};
    for (size_t k = 0; own->recorded && k < own->effects.count; k++) {
        const uint32_t cell = own->effects.items[k].cell;
        if (own->recorded[cell])
            SINEW_APPEND(scratch, inputs, (sinew_weighted_cell){cell, own->model->state.cells[cell]});
    }
    if (inputs.count == 0) return;
    for (const sinew_monomial *each = own->products.items; each < own->products.items + own->products.count; each++)
        sinew_add_effects(own, each, -each->added);
    for (size_t k = 0; k < inputs.count; k++)
        sinew_change_cell(propagation, inputs.items[k].cell, inputs.items[k].weight);
    sinew_rewind(scratch, mark);
    propagation->pinned = own->recorded;
    sinew_propagate(propagation);
    sinew_end_propagation(propagation);
    mix_sides(own);
    propagation->pinned = NULL;
}

// ---- Coming to rest on a surface of second order ----

static void move_onto(sinew_sliding *own, uint32_t index) {
    const size_t first = own->terms.count;
    const double value = sinew_series_of_function(own, index).value;
    const double gap = value - sinew_level_near(sinew_column_of(own->holds->functions, index), value);
    sinew_find_gradient(own, index, 0);
    close_gap(own, first, gap);
}

// The speed goes by an impulse of the switches' own effects, which leaves all else that slides or rests as it is.
void sinew_stop_on_surfaces(sinew_sliding *own) {
    const sinew_surface *surfaces = own->holds->surfaces.items;
    const size_t count = own->holds->surface_count;
    sinew_skyline *matrix = &own->system.matrix;
    sinew_plan *plan = own->holds->functions->plan;
    double *cells = own->model->state.cells;
    for (size_t k = 0; k < count; k++)
        if (surfaces[k].order == 2) move_onto(own, surfaces[k].leader);
    plan->evaluated = false;
    own->stopping = true;
    sinew_evaluate(plan);
    own->stopping = false;
    for (size_t k = 0; k < matrix->rows.count; k++)
        matrix->rows.items[k].value =
            k < count && surfaces[k].order == 2 ? -sinew_series_of_function(own, surfaces[k].leader).rate : 0;
    sinew_solve_skyline(matrix);
    for (uint32_t state = SINEW_FIRST_STATE; state < own->model->graph->states_end; state++) {
        const double jump = sinew_effect_on(&own->system, own->flow.rates[state], 0);
        cells[state] = fabs(cells[state] + jump) < SINEW_SUM_NOISE * fabs(jump) ? 0 : cells[state] + jump;
    }
    plan->evaluated = false;
}
