#include "api/rates.h"

#include "model/cells.h"
#include "model/nodes/rate.h"
#include "model/table.h"

#include <float.h>
#include <math.h>

enum { LAGS = 3 };

// One component of a wired input, and of the one that is given as its rate.
typedef struct claim {
    uint32_t cell, rate_cell;
    double value, rate; // now
    double found[LAGS]; // the true rate, by differences
    double swing;       // of the given rate over the lags
    double peak;        // of the true rate so far
    bool is_false;
} claim;

struct sinew_rates {
    sinew_solver *solver;
    SINEW_LIST_OF(claim) claims;
    double *states, *slopes;
};

static void add_claims(sinew_rates *rates, const sinew_variable *rate) {
    sinew_model *model = rates->solver->plan->model;
    const sinew_variable *moved = sinew_variable_named(rate->table, rate->field.rate_of);
    if (!moved || moved->width != rate->width)
        sinew_refuse(&model->fault, NULL, "the RATE_OF in %s.%s must name an input of the same shape",
                     rate->table->name, rate->field.name);
    for (uint32_t component = 0; moved->wired && component < moved->width; component++)
        for (uint32_t row = 0; row < moved->table->rows; row++) {
            const claim added = {.cell = sinew_cell_of(moved, component, row),
                                 .rate_cell = sinew_cell_of(rate, component, row)};
            if (model->graph->origins[added.cell] == SINEW_WIRED &&
                (rate->field.shape != SINEW_REAL || sinew_is_rate_given(model, rate, row)))
                SINEW_APPEND(&model->build, rates->claims, added);
        }
}

sinew_rates *sinew_find_claimed_rates(sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    sinew_rates *rates = SINEW_NEW(&model->build, sinew_rates, 1);
    rates->solver = solver;
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            if (variable->field.rate_of) add_claims(rates, variable);
    if (rates->claims.count == 0) return NULL;
    rates->states = sinew_new_vector(solver), rates->slopes = sinew_new_vector(solver);
    return rates;
}

static const double *evaluate_at(sinew_rates *rates, double time, double lag) {
    sinew_plan *plan = rates->solver->plan;
    sinew_move_states(rates->solver, rates->states, -lag, rates->slopes);
    sinew_set_plan_time(plan, time - lag, rates->solver->stride.held_time);
    sinew_evaluate(plan);
    return plan->model->state.cells;
}

// A constant may stand in for a rate that nothing uses, as with a spring that has no damping.
static bool is_any_used(sinew_rates *rates, const claim *claims, size_t count, double time) {
    sinew_model *model = rates->solver->plan->model;
    sinew_arena mark = model->scratch;
    const double *before =
        sinew_duplicate(&model->scratch, evaluate_at(rates, time, 0), model->graph->variables_end, sizeof(double));
    for (size_t k = 0; k < count; k++)
        if (claims[k].is_false) model->state.cells[claims[k].rate_cell] = claims[k].found[0];
    evaluate_at(rates, time, 0);
    for (size_t k = 0; k < count; k++) model->state.cells[claims[k].rate_cell] = claims[k].rate;
    bool used = false;
    for (uint32_t cell = model->graph->states_end; cell < model->graph->variables_end; cell++)
        used |= model->state.cells[cell] != before[cell] && !isnan(before[cell]);
    sinew_rewind(&model->scratch, mark);
    return used;
}

// Differences that disagree have met a jump or rounding, and prove nothing. What has never moved is a belt.
static bool is_false(claim *own, double lag) {
    const double *found = own->found;
    const double doubt =
        4 * (fabs(found[1] - found[0]) + fabs(found[2] - found[0])) + 16 * DBL_EPSILON * fabs(own->value) / lag;
    own->peak = fmax(own->peak, fabs(found[0]) - doubt);
    return own->peak > 0 && fabs(own->rate - found[0]) > 0.01 * own->peak + doubt + own->swing;
}

_Noreturn static void blame_claim(sinew_rates *rates, const claim *own, double time) {
    sinew_model *model = rates->solver->plan->model;
    const sinew_place *place = NULL;
    const char *name = sinew_cell_name(model, own->rate_cell, &place);
    sinew_set_states(rates->solver, rates->states);
    sinew_raise(&model->fault, SINEW_FAILED, place,
                "%s must be the derivative of %s, but at t = %.15g it is %.4g and the derivative is %.4g", name,
                sinew_cell_name(model, own->cell, NULL), time, own->rate, own->found[0]);
}

static void check_constants(sinew_rates *rates, const claim *claims, size_t count, double time) {
    if (!is_any_used(rates, claims, count, time)) return;
    if (count == 1) blame_claim(rates, claims, time);
    check_constants(rates, claims, count / 2, time);
    check_constants(rates, claims + count / 2, count - count / 2, time);
}

void sinew_check_rates(sinew_rates *rates, double time) {
    static const double multiples[LAGS] = {1, M_E, M_E * M_E};
    const sinew_model *model = rates->solver->plan->model;
    claim *const claims = rates->claims.items, *const end = claims + rates->claims.count;
    const double length = time - rates->solver->stride.from, least = fmax(1e-5 * length, 1e-12 * fabs(time));
    if (!(length > 10 * least)) return;
    memcpy(rates->states, rates->solver->states, rates->solver->count * sizeof(double));
    rates->solver->plan->evaluated = false;
    sinew_find_slopes(rates->solver, time, rates->slopes);
    const double *cells = evaluate_at(rates, time, 0), now = cells[SINEW_TIME_CELL];
    for (claim *own = claims; own < end; own++)
        own->value = cells[own->cell], own->rate = cells[own->rate_cell], own->swing = 0;
    for (size_t k = 0; k < LAGS; k++) {
        const double lag = now - (now - least * multiples[k]);
        evaluate_at(rates, now, lag);
        for (claim *own = claims; own < end; own++) {
            own->found[k] = (own->value - cells[own->cell]) / lag;
            own->swing = fmax(own->swing, fabs(cells[own->rate_cell] - own->rate));
        }
    }
    bool any_false = false;
    for (claim *own = claims; own < end; own++) {
        any_false |= own->is_false = is_false(own, least);
        if (own->is_false && model->graph->origins[own->rate_cell] == SINEW_WIRED) blame_claim(rates, own, time);
    }
    if (any_false) check_constants(rates, claims, rates->claims.count, now);
    sinew_set_states(rates->solver, rates->states);
    sinew_set_plan_time(rates->solver->plan, time, rates->solver->stride.held_time);
}
