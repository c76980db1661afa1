#include "step/locator.h"

#include <float.h>

enum { DEGREE = SINEW_PANEL_POINTS - 1 };

static void compute_functions(void *functions, double *values) {
    sinew_compute_functions(functions, values);
}

sinew_locator *sinew_make_locator(sinew_switches *all, sinew_solver *solver) {
    sinew_arena *build = &all->plan->model->build;
    const sinew_functions functions = sinew_keep_functions(all);
    if (functions.count == 0) return NULL;
    sinew_locator *locator = SINEW_NEW(build, sinew_locator, 1);
    *locator = (sinew_locator){
        .solver = solver,
        .functions = functions,
        .panel = sinew_make_panel(functions.length, all->plan->isa, build),
        .start = sinew_new_reading(functions.length, build),
        .spare = {sinew_new_reading(functions.length, build), sinew_new_reading(functions.length, build)},
        .bands = SINEW_NEW(build, double, functions.length),
        .rounding = SINEW_NEW(build, double, functions.length),
        .shaker = {solver, compute_functions, &locator->functions, functions.length},
        .spreads = SINEW_NEW(build, double, functions.count),
        .climbs = SINEW_NEW(build, sinew_climb, functions.count),
        .slopes = sinew_new_vector(solver),
        .sum = sinew_new_vector(solver),
        .stop = -INFINITY,
        .forecast = {.aim = -INFINITY, .since = all->plan->model->cells[SINEW_TIME_CELL]},
        .landing = INFINITY,
        .active = {.items = SINEW_NEW(build, uint32_t, functions.count)},
        .first_mark = 1};
    locator->panel.count = functions.count;
    locator->holds = sinew_make_holds(&locator->functions);
    return locator;
}

// ---- Readings ----

static void move_to(sinew_locator *locator, double time) {
    sinew_solver *solver = locator->solver;
    solver->integrator->interpolate(solver, time);
    locator->functions.plan->evaluated = false;
    sinew_set_plan_time(locator->functions.plan, time, solver->stride.held_time);
}

void sinew_read_functions(void *context, sinew_reading *reading, double time) {
    sinew_locator *locator = context;
    const sinew_holds *holds = &locator->holds;
    move_to(locator, reading->time = time);
    sinew_compute_functions(&locator->functions, reading->values);
    if (holds->surface_count > 0) sinew_evaluate(locator->functions.plan);
    for (const sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++) {
        const double level = sinew_level_near(sinew_column_of(&locator->functions, hold->index), hold->value);
        reading->values[hold->index] = hold->surface ? level + holds->surfaces.items[hold->surface - 1].margin
                                                     : reading->values[hold->index] + hold->offset;
    }
}

// ---- What a crossing reaches ----

// Returns the mark of an earlier crossing that it meets, or 0.
static uint64_t spread_mark(sinew_locator *locator, size_t number) {
    sinew_model *model = locator->functions.plan->model;
    const uint32_t index = locator->crossings.items[number].index;
    const sinew_switch_column *column = sinew_column_of(&locator->functions, index);
    const sinew_switched *source = &column->kept->source;
    const uint64_t own = locator->first_mark + number;
    uint64_t met = 0;
    sinew_accesses *reached = &locator->reached;
    reached->count = 0;
    sinew_list_accesses(model, source->node, sinew_node_element(source, index - column->first), false, &model->build,
                        reached);
    while (reached->count > 0) {
        const sinew_access access = reached->items[--reached->count];
        uint64_t *mark = &locator->marks[access.cell];
        if (access.kind == SINEW_READS || !locator->functions.drives[access.cell] || *mark == own) continue;
        if (*mark < locator->first_mark)
            sinew_list_readers(sinew_ripple_of(&locator->holds), access.cell, &model->build, reached);
        else if (*mark > met)
            met = *mark;
        *mark = own;
    }
    return met;
}

const sinew_crossing *sinew_find_partner(sinew_locator *locator) {
    sinew_model *model = locator->functions.plan->model;
    const size_t count = locator->crossings.count;
    if (count < 2) return NULL;
    if (!locator->marks) locator->marks = SINEW_NEW(&model->build, uint64_t, model->cell_count);
    uint64_t met = 0;
    while (locator->marked < count) met = spread_mark(locator, locator->marked++);
    return met ? &locator->crossings.items[met - locator->first_mark] : NULL;
}

// ---- Judging a step ----

static bool can_hold(const sinew_locator *locator, size_t index) {
    return !locator->holds.hold_of[index] && sinew_column_of(&locator->functions, index)->own.holdable &&
           !isnan(locator->start.values[index]);
}

// They wait among the expected, since the step in hand must be seen as it was taken.
bool sinew_hold_crossings(sinew_locator *locator) {
    locator->expected.count = 0;
    for (size_t k = locator->began.count; k < locator->crossings.count; k++)
        if (can_hold(locator, locator->crossings.items[k].index))
            SINEW_APPEND(&locator->functions.plan->model->build, locator->expected, locator->crossings.items[k].index);
    return locator->expected.count > 0;
}

static void hold_expected(sinew_locator *locator, const double *values) {
    for (size_t k = 0; k < locator->expected.count; k++) {
        const uint32_t index = locator->expected.items[k];
        const sinew_hold *hold = sinew_hold_of(&locator->holds, index);
        if (!hold || hold->lapsed) sinew_hold_switch(&locator->holds, index, values[index]);
    }
    locator->expected.count = 0;
    sinew_renew_holds(&locator->holds);
}

// At some places in a step, an explicit method's estimate is blind to a kink or to the flank of a pulse, and passes
// thousands of tolerances. This is a second opinion, from Clenshaw and Curtis's quadrature of the derivatives along the
// dense output.
static bool is_accurate(sinew_locator *locator, double end) {
    static const double places[] = {0, 0.066987298107780677, 0.25, 0.5, 0.75, 0.93301270189221932, 1};
    static const double weights[] = {1.0 / 70, 8.0 / 63, 8.0 / 35, 82.0 / 315, 8.0 / 35, 8.0 / 63, 1.0 / 70};
    const double most = 10; // tolerances
    sinew_solver *solver = locator->solver;
    const sinew_stride part = sinew_stride_of(solver->stride.from, end, end - solver->stride.from);
    double *sum = locator->sum;
    for (int point = 0; point <= DEGREE; point++) {
        const double time = sinew_time_of_node(&part, places[point]), weight = weights[point] * part.length;
        move_to(locator, time);
        if (point == 0) memcpy(sum, solver->states, solver->count * sizeof *sum);
        sinew_find_slopes(solver, time, locator->slopes);
        for (size_t k = 0; k < solver->count; k++) sum[k] += weight * locator->slopes[k];
    }
    for (size_t k = 0; k < solver->count; k++)
        if (fabs(sum[k] - solver->states[k]) > most * sinew_tolerance_of(solver, k)) return false;
    return true;
}

// Likewise at an event or a breakpoint: the piece between that and a crossing must hold a point of the quadrature.
static bool is_near_instant(const sinew_locator *locator, const sinew_crossing *crossing) {
    const sinew_stride *stride = &locator->solver->stride;
    const double near = stride->length / 16;
    return (locator->restarted && crossing->times[0] < stride->from + near) ||
           (stride->to == locator->horizon && crossing->times[1] > stride->to - near);
}

static const sinew_crossing *first_unheld(const sinew_locator *locator, bool near_instant) {
    for (size_t k = locator->began.count; k < locator->crossings.count; k++) {
        const uint32_t index = locator->crossings.items[k].index;
        if (!locator->holds.hold_of[index] && sinew_column_of(&locator->functions, index)->own.kind <= SINEW_KINK &&
            (!near_instant || is_near_instant(locator, &locator->crossings.items[k])))
            return &locator->crossings.items[k];
    }
    return NULL;
}

// A crossing is landed on, if it can be. Otherwise the step is cut back.
static sinew_step_verdict take_back(sinew_locator *locator, const sinew_crossing *found, sinew_step_verdict verdict) {
    const sinew_stride *stride = &locator->solver->stride;
    double end = fmin(stride->from + stride->length / 2, sinew_time_past(stride, verdict.end));
    if (found && can_hold(locator, found->index) && sinew_hold_crossings(locator))
        return (sinew_step_verdict){sinew_time_past(stride, found->times[1]), false};
    if (found) {
        sinew_crossing first = *found;
        sinew_narrow_crossing(locator, &first);
        end = first.times[0];
    }
    const double margin = (found ? 0x1p-10 * stride->length : 0) + 32 * sinew_shortest_step(locator->solver);
    return end > stride->from + margin && end < stride->to - margin ? (sinew_step_verdict){end, false} : verdict;
}

// What lies past a landing shapes the dense output before it.
static sinew_step_verdict check_accuracy(sinew_locator *locator, sinew_step_verdict verdict) {
    const sinew_solver *solver = locator->solver;
    const sinew_crossing *found = first_unheld(locator, true);
    if (found) return take_back(locator, found, verdict);
    found = first_unheld(locator, false);
    const bool unseen = verdict.end < solver->stride.to && !locator->quiet_beyond;
    if (sinew_was_implicit(locator) || !(found || unseen || locator->on_flank) || is_accurate(locator, verdict.end))
        return verdict;
    return take_back(locator, found, verdict);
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

sinew_step_verdict sinew_locate(sinew_locator *locator) {
    locator->first_mark += locator->crossings.count;
    locator->crossings.count = locator->marked = locator->landed.count = 0;
    // A piece that begins with a kink shows nothing of itself at the step's first stage.
    for (size_t k = 0; k < locator->began.count; k++)
        SINEW_APPEND(&locator->functions.plan->model->build, locator->crossings,
                     (sinew_crossing){locator->began.items[k],
                                      .times = {locator->solver->stride.from, locator->solver->stride.from}});
    locator->landing = INFINITY;
    locator->half_period = INFINITY;
    locator->rounded_at = NAN;
    locator->banded = false;
    locator->hovering = locator->on_flank = false;
    sinew_step_verdict verdict = sinew_scan_step(locator);
    if (verdict.stands) verdict = check_accuracy(locator, verdict);
    if (!verdict.stands) locator->stop = verdict.end;
    if (verdict.stands) locator->expected.count = 0;
    if (verdict.stands) sinew_forecast_crossings(locator, verdict.end);
    return verdict;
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

// Landings that have been gathering pace, so that the run would never get through them.
static void check_progress(sinew_locator *locator, size_t index, double time) {
    const double window = 1024 + 16 * (double)locator->functions.count, hopeless = 1e4; // windows to the end
    const sinew_run_settings *run = &locator->functions.plan->model->run;
    if (locator->landings.count++ == 0) locator->landings.since = time;
    if ((double)locator->landings.count < window) return;
    const double taken = time - locator->landings.since;
    locator->landings.count = 0;
    locator->landings.slowest = fmax(locator->landings.slowest, taken);
    if (run->end - time > hopeless * taken &&
        (taken < locator->landings.slowest / 64 || taken <= 1e-6 * (time - run->start)))
        sinew_blame_switch(locator, index, time, "chatters",
                           "it switches ever faster, and does not slide. Smooth the switch, as with tanh(x/1e-3) for "
                           "sign(x), give it hysteresis with Events, or take fixed steps");
}

// The pushes of a contact at rest come after the sides have been mixed, and may undo that.
static void check_drift(sinew_locator *locator, const sinew_hold *hold, double time) {
    const double *values = locator->spare[1].values;
    if (!(fabs(values[hold->index] - hold->value) > 1000 * hold->band)) return;
    sinew_find_bands(&locator->shaker, 1, locator->bands);
    if (fabs(values[hold->index] - hold->value) > 1000 * locator->bands[hold->index])
        sinew_blame_switch(locator, hold->index, time, "cannot slide",
                           "an Event at rest pushes it off its switch; use a compliant contact, such as a Ground");
}

// A hold ends once it changes nothing, unless the crossing that a step was taken back for is still to come.
static void review_holds(sinew_locator *locator, double time) {
    const sinew_holds *holds = &locator->holds;
    const double *values = locator->spare[1].values;
    sinew_compute_functions(&locator->functions, locator->spare[1].values);
    for (sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++) {
        const sinew_switch_column *column = sinew_column_of(&locator->functions, hold->index);
        if (hold->surface && locator->functions.plan->restraint) check_drift(locator, hold, time);
        hold->value = values[hold->index];
        if (hold->surface) continue;
        const bool on_its_side = sinew_side_of_value(column, hold->value) == hold->sides[0];
        if (on_its_side) hold->offset = 0;
        hold->lapsed = on_its_side ? locator->stop <= time : hold->offset == 0;
    }
    hold_expected(locator, values);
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
    if (locator->holds.list.count + locator->expected.count > 0) review_holds(locator, time);
    locator->holds.stepping = false;
    locator->landing = INFINITY;
    if (locator->began.count > 0) check_progress(locator, *locator->began.items, time);
    const bool changed = landed || (doubtful && sinew_settle_switches(locator));
    locator->restarted = false;
    return changed;
}

bool sinew_settle_switches(sinew_locator *locator) {
    sinew_holds *holds = &locator->holds;
    holds->stepping = false;
    locator->restarted = locator->began.count == 0;
    if (holds->list.count > 0) sinew_evaluate(locator->functions.plan); // which finds those that have jumped
    holds->stepping = true;
    const double *values = locator->functions.has_jumps ? sinew_find_bands(&locator->shaker, 1, locator->bands) : NULL;
    const bool changed = sinew_find_surfaces(holds, values, locator->bands);
    holds->stepping = false;
    return changed;
}
