#include "step/crossings.h"

#include "solve/tolerance.h"
#include "unknowns/unknowns.h"

static void compute_functions(void *functions, double *values) {
    sinew_compute_functions(functions, values);
}

// An opaque law may hide a narrow bump, which leaves no trace in a few readings of a guard.
static double widest_panel(const sinew_model *model) {
    enum { FEWEST_PANELS = 128 }; // in a run
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        const sinew_node *node = model->graph->nodes.items[k];
        if (node->member || (node->kind == SINEW_UPDATE_NODE && !sinew_is_traced(node->table->law)))
            return (model->run.end - model->run.start) / FEWEST_PANELS;
    }
    return INFINITY;
}

sinew_locator *sinew_make_locator(sinew_solver *solver, sinew_switches *all, sinew_conditions *conditions) {
    sinew_plan *plan = solver->plan;
    sinew_arena *build = &plan->model->build;
    const size_t guard_count = conditions ? conditions->guard_count : 0;
    const sinew_functions functions = sinew_keep_functions(plan, all, guard_count);
    if (functions.length == 0) return NULL;
    sinew_locator *locator = SINEW_NEW(build, sinew_locator, 1);
    *locator = (sinew_locator){
        .solver = solver,
        .functions = functions,
        .conditions = conditions,
        .widest_panel = widest_panel(plan->model),
        .likely_width = INFINITY,
        .panel = sinew_make_panel(functions.length, plan->isa, build),
        .start = sinew_new_reading(functions.length, build),
        .spare = {sinew_new_reading(functions.length, build), sinew_new_reading(functions.length, build)},
        .bands = SINEW_NEW(build, double, functions.length),
        .end_bands = {SINEW_NEW(build, double, functions.length), SINEW_NEW(build, double, functions.length)},
        .rounding = SINEW_NEW(build, double, functions.length),
        .shaker = {solver, compute_functions, &locator->functions, .count = functions.length},
        .floors = SINEW_NEW(build, double, functions.count),
        .spreads = SINEW_NEW(build, double, functions.count),
        .climbs = SINEW_NEW(build, sinew_climb, functions.count),
        .quadrature = {.solver = solver},
        .stop = -INFINITY,
        .forecast = {.aim = -INFINITY, .since = plan->model->state.cells[SINEW_TIME_CELL]},
        .landing = INFINITY,
        .active = {.items = SINEW_NEW(build, uint32_t, functions.count)},
        .first_mark = 1};
    locator->panel.count = functions.count + guard_count;
    locator->holds = sinew_make_holds(&locator->functions);
    return locator;
}

size_t sinew_count_switches(const sinew_locator *locator) {
    return locator ? locator->functions.count : 0;
}

size_t sinew_count_surfaces(const sinew_locator *locator) {
    return locator ? locator->holds.surface_count : 0;
}

// ---- Readings ----

// Sliding keeps a function still but for the errors of the step. So more than that is a jump, as in the level of a
// relay.
static bool is_thrown_off(const sinew_locator *locator, const sinew_hold *hold, double value) {
    enum { TOLERANCES = 100 };
    const sinew_surface *surface = &locator->holds.surfaces.items[hold->surface - 1];
    const double length = locator->solver->stride.length;
    const double reach = fabs(surface->response) * (surface->order == 2 ? length * length : length);
    return fabs(value - hold->value) > TOLERANCES * (hold->band + locator->solver->rtol * reach);
}

void sinew_read_functions(void *context, sinew_reading *reading, double time) {
    sinew_locator *locator = context;
    const sinew_holds *holds = &locator->holds;
    sinew_move_within(locator->solver, reading->time = time);
    sinew_compute_functions(&locator->functions, reading->values);
    if (holds->surface_count > 0) sinew_evaluate(locator->functions.plan);
    for (const sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++) {
        const double level = sinew_level_near(sinew_column_of(&locator->functions, hold->index), hold->value);
        double *value = &reading->values[hold->index];
        const bool is_near = !sinew_column_of(&locator->functions, hold->index)->stairs || fabs(*value - level) < 0.25;
        if (!hold->surface)
            *value += is_near ? hold->offset : 0;
        else
            *value = level +
                     (is_thrown_off(locator, hold, *value) ? -0.25 : holds->surfaces.items[hold->surface - 1].margin);
    }
}

// ---- A step ----

static void hold_expected(sinew_locator *locator, const double *values) {
    for (size_t k = 0; k < locator->expected.count; k++) {
        const uint32_t index = locator->expected.items[k];
        const sinew_hold *hold = sinew_hold_of(&locator->holds, index);
        if (!hold || hold->lapsed) sinew_hold_switch(&locator->holds, index, values[index]);
    }
    locator->expected.count = 0;
    sinew_renew_holds(&locator->holds);
}

double sinew_open_located_step(sinew_locator *locator) {
    locator->holds.stepping = true;
    locator->horizon = locator->solver->stride.to;
    locator->rejections = locator->solver->statistics->rejected_steps;
    locator->stiff_steps = locator->solver->statistics->stiff_steps;
    if (locator->expected.count > 0) hold_expected(locator, locator->start.values);
    for (size_t k = 0; k < locator->holds.list.count; k++) locator->holds.list.items[k].lapsed = false;
    const double soon = locator->solver->stride.from + 4 * sinew_shortest_step(locator->solver);
    return fmin(locator->stop > soon ? locator->stop : INFINITY,
                locator->forecast.aim > soon ? locator->forecast.aim : INFINITY);
}

sinew_step_verdict sinew_locate(sinew_locator *locator, double end) {
    locator->first_mark += locator->crossings.count;
    locator->crossings.count = locator->marked = locator->landed.count = 0;
    // A piece that begins with a kink shows nothing of itself at the step's first stage.
    for (size_t k = 0; k < locator->began.count; k++)
        SINEW_APPEND(&locator->functions.plan->model->build, locator->crossings,
                     (sinew_crossing){locator->began.items[k],
                                      .times = {locator->solver->stride.from, locator->solver->stride.from}});
    locator->landing = INFINITY;
    locator->rounded_at = NAN;
    locator->quadrature.summed = 0;
    locator->banded = locator->ends_banded = false;
    locator->hovering = locator->in_doubt = false;
    sinew_step_verdict verdict = sinew_scan_step(locator, end);
    if (verdict.stands && sinew_count_switches(locator) > 0) verdict = sinew_judge_crossings(locator, verdict);
    if (!verdict.stands) locator->stop = verdict.end;
    if (!verdict.stands) return verdict;
    locator->expected.count = 0;
    if (sinew_count_switches(locator) > 0) sinew_forecast_crossings(locator, verdict.end);
    return (sinew_step_verdict){fmin(verdict.end, end), true};
}

// ---- After a step ----

void sinew_blame_switch(const sinew_locator *locator, size_t index, double time, const char *deed,
                        const char *problem) {
    sinew_model *model = locator->functions.plan->model;
    const sinew_switch_column *column = sinew_column_of(&locator->functions, index);
    const sinew_switched *source = &column->kept->source;
    const sinew_place *place = NULL;
    const char *name = sinew_node_name(model, source->node, sinew_node_element(source, index - column->first), &place);
    sinew_raise(&model->fault, SINEW_FAILED, place, "%s %s at t = %.15g: %s", name, deed, time, problem);
}

// Landings that have gathered so much pace that the run would never get through them. While they still gather it
// briskly, their swings are dying away, and will come to rest within a thousand windows.
static void check_progress(sinew_locator *locator, size_t index, double time) {
    const double window = 1024 + 16 * (double)locator->functions.count, hopeless = 1e4; // windows to the end
    const sinew_run_settings *run = &locator->functions.plan->model->run;
    if (locator->landings.count++ == 0) locator->landings.since = time;
    if ((double)locator->landings.count < window) return;
    const double taken = time - locator->landings.since;
    const bool dying = taken < 0.999 * locator->landings.latest;
    locator->landings.count = 0, locator->landings.latest = taken;
    locator->landings.slowest = fmax(locator->landings.slowest, taken);
    if (run->end - time > hopeless * taken &&
        ((taken < locator->landings.slowest / 64 && !dying) || taken <= 1e-6 * (time - run->start)))
        sinew_blame_switch(locator, index, time, "chatters",
                           "it switches ever faster, and does not slide. Smooth the switch, as with tanh(x/1e-3) for "
                           "sign(x), give it hysteresis with Events, or take fixed steps");
}

// A hold ends once it changes nothing, unless the crossing that a step was taken back for is still to come. Returns
// whether one that slides has been thrown off.
static bool review_holds(sinew_locator *locator, double time) {
    bool thrown = false;
    const sinew_holds *holds = &locator->holds;
    const double *values = locator->spare[1].values;
    sinew_compute_functions(&locator->functions, locator->spare[1].values);
    for (sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++) {
        const sinew_switch_column *column = sinew_column_of(&locator->functions, hold->index);
        if (hold->surface && holds->surfaces.items[hold->surface - 1].crowded)
            sinew_blame_switch(locator, hold->index, time, "cannot slide",
                               "one expression combines it with more than five others that slide, and not as a sum; "
                               "smooth the switches, as with tanh(x/1e-3)");
        const double value = values[hold->index];
        hold->value = hold->surface && is_thrown_off(locator, hold, value) ? NAN : value;
        thrown |= hold->surface && isnan(hold->value);
        if (hold->surface) continue;
        const bool on_its_side = sinew_side_of_value(column, value) == hold->sides[0];
        if (on_its_side || fabs(value - sinew_level_near(column, value)) > 2 * fabs(hold->offset) + hold->band)
            hold->offset = 0;
        hold->lapsed = on_its_side ? locator->stop <= time : hold->offset == 0;
    }
    hold_expected(locator, values);
    return thrown;
}

bool sinew_close_located_step(sinew_locator *locator, double time) {
    const bool landed = time >= locator->landing - sinew_shortest_step(locator->solver);
    bool doubtful = locator->hovering;
    const sinew_cells spare = locator->began;
    locator->began = locator->landed, locator->landed = spare;
    if (!landed) locator->began.count = 0;
    if (landed) locator->stop = -INFINITY;
    if (!landed && time < locator->solver->stride.to) locator->expected.count = 0, locator->forecast.aim = -INFINITY;
    const bool struggled = locator->solver->statistics->rejected_steps > locator->rejections;
    for (size_t k = 0; struggled && k < locator->expected.count; k++)
        doubtful |= sinew_column_of(&locator->functions, locator->expected.items[k])->own.kind == SINEW_JUMP;
    sinew_set_plan_time(locator->functions.plan, time, locator->solver->stride.held_time);
    const bool thrown = locator->holds.list.count + locator->expected.count > 0 && review_holds(locator, time);
    locator->holds.stepping = false;
    locator->landing = INFINITY;
    if (locator->began.count > 0) check_progress(locator, *locator->began.items, time);
    const bool changed = landed || thrown || (doubtful && sinew_settle_switches(locator));
    locator->restarted = false;
    // A switch that slides may hold a whole mechanism still, which then moves by rounding alone.
    if (locator->holds.surface_count > 0 && sinew_has_invariants(locator->functions.plan))
        sinew_declare_rounding(locator->solver);
    return changed;
}

// One that is put on a side may make the functions of others jump. Returns whether any has.
static bool find_knock_ons(sinew_locator *locator) {
    const sinew_holds *holds = &locator->holds;
    double *values = locator->spare[1].values;
    bool any = false;
    if (holds->list.count < 2) return false;
    sinew_compute_functions(&locator->functions, values);
    for (sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++)
        if (fabs(values[hold->index] - hold->value) > hold->band) hold->value = NAN, any = true;
    return any;
}

// Those whose functions have jumped.
static void let_lapse(sinew_holds *holds) {
    holds->stepping = false;
    if (holds->list.count > 0) sinew_evaluate(holds->functions->plan);
    holds->stepping = true;
}

bool sinew_settle_switches(sinew_locator *locator) {
    enum { MOST_ROUNDS = 8 }; // the review of the next step ends any hold that is left on a wrong side
    sinew_holds *holds = &locator->holds;
    locator->restarted = locator->began.count == 0;
    let_lapse(holds);
    bool changed = false;
    for (int round = 0, stops = 0; round < MOST_ROUNDS; round++) {
        const double *values =
            locator->functions.has_jumps ? sinew_find_bands(&locator->shaker, 1, locator->bands) : NULL;
        const sinew_settlement outcome = sinew_find_surfaces(holds, values, locator->bands, locator->solver->rtol);
        changed |= outcome != SINEW_UNCHANGED;
        if (outcome == SINEW_STOPPED && stops++ == 0) continue;
        if (outcome != SINEW_CHANGED || !find_knock_ons(locator)) break;
        locator->functions.plan->evaluated = false;
        let_lapse(holds);
    }
    holds->stepping = false;
    return changed;
}
