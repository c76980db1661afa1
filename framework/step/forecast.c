// Error control gets past a switch only by creeping up to it. So where it has been rejecting steps, or crossings have
// been frequent, the first that the functions' rates lead to is held, and the next step is aimed just beyond.
//
// A table's kinks cannot be held, so a step is aimed right at each.
//
// This changes only the cost of a run.
#include "step/crossings.h"

enum {
    ALERT_STEPS = 32,     // after a landing
    WARY_STEPS = 8,       // after a rejection, since an implicit method keeps its shorter step for a while
    SPANS = 64,           // in a step: the rates come from readings one span apart
    MOST_MISSES = 3,      // in a row, as of a function that only tends to its level
    TRIAL = 32,           // attempts at a step, over which the pace of the run is measured
    LONGEST_PATIENCE = 64 // in trials
};

// Where crossings come thick and fast, error control may pass many in a step. That is tried now and then, and goes on
// for as long as it is quicker.
static void review_pace(sinew_forecast *own, const sinew_statistics *statistics, double time, bool landed) {
    const double attempts = (double)(statistics->steps + statistics->rejected_steps - own->attempts);
    own->landings += landed;
    if (attempts < TRIAL) return;
    const double pace = (time - own->since) / (attempts + own->landings);
    if (own->unaided && pace < own->aided_pace) {
        own->unaided = false;
        own->wait = own->patience;
        if (own->patience < LONGEST_PATIENCE) own->patience = 2 * own->patience + 1;
    } else if (own->unaided) {
        own->patience = 0;
        own->aided_pace *= 1.1; // which is ever more likely to be out of date
    } else if (own->landings >= TRIAL / 2 && own->wait-- <= 0) {
        own->unaided = true;
        own->aided_pace = pace;
    }
    own->attempts = statistics->steps + statistics->rejected_steps;
    own->since = time;
    own->landings = 0;
}

// In spans; infinite if there is no crossing within reach.
static double wait_for(const sinew_switch_column *column, double value, double change, double reach) {
    if (!sinew_changes_sides(column, value, value + reach * change) || (column->stairs && fabs(change) > 1))
        return INFINITY;
    return (sinew_level_towards(column, value, value + change) - value) / change;
}

static double find_waits(sinew_locator *locator, double time, double span, double reach, double *waits) {
    const sinew_stride *stride = &locator->solver->stride;
    const sinew_functions *functions = &locator->functions;
    const bool back = time - span >= stride->from;
    sinew_reading *other = &locator->spare[0], *end = &locator->spare[1];
    sinew_read_functions(locator, other, back ? time - span : time + span);
    sinew_read_functions(locator, end, time);
    for (size_t k = 0; k < locator->landed.count; k++) end->values[locator->landed.items[k]] = NAN;
    double soonest = INFINITY;
    for (const sinew_switch_column *column = functions->columns.items;
         column < functions->columns.items + functions->columns.count; column++)
        for (size_t index = column->first; index < column->first + column->kept->source.count; index++) {
            const double value = end->values[index], change = (value - other->values[index]) * (back ? 1 : -1);
            const bool near = column->stairs || value * (value + reach * change) <= 0;
            waits[index] = near && column->own.holdable && sinew_is_taken(column, index, end)
                               ? wait_for(column, value, change, reach)
                               : INFINITY;
            if (waits[index] < soonest) soonest = waits[index];
        }
    return soonest;
}

// By a parabola through the end of the step, whose readings are in `spare`. A kink that the step has all but reached
// counts as passed.
static double wait_for_kink(sinew_locator *locator, double time, double span, double reach) {
    const sinew_functions *functions = &locator->functions;
    sinew_reading *third = &locator->panel.at[1];
    double soonest = INFINITY;
    if (time - 2 * span < locator->solver->stride.from) return soonest;
    third->time = NAN;
    for (const sinew_switch_column *column = functions->columns.items;
         column < functions->columns.items + functions->columns.count; column++) {
        if (!sinew_has_listed_kinks(column)) continue;
        if (isnan(third->time)) sinew_read_functions(locator, third, time - 2 * span);
        for (size_t index = column->first; index < column->first + column->kept->source.count; index++) {
            const double value = locator->spare[1].values[index], back = locator->spare[0].values[index];
            const double bend = value - 2 * back + third->values[index], slope = value - back + bend / 2;
            const double gap = slope * (0.25 + wait_for(column, value + 0.25 * slope, slope, reach));
            const double wait = 2 * gap / (slope + copysign(sqrt(slope * slope + 2 * bend * gap), slope));
            if (wait < soonest) soonest = wait;
        }
    }
    return soonest;
}

void sinew_forecast_crossings(sinew_locator *locator, double time) {
    sinew_forecast *own = &locator->forecast;
    const sinew_solver *solver = locator->solver;
    const bool aimed = solver->stride.to == own->aim, landed = isfinite(locator->landing) || (aimed && own->at_kink);
    review_pace(own, solver->statistics, time, landed);
    own->alert = landed ? ALERT_STEPS * !locator->hovering : own->alert - (own->alert > 0);
    if (solver->statistics->rejected_steps > locator->rejections && own->alert < WARY_STEPS)
        own->alert = sinew_was_implicit(locator) ? WARY_STEPS : own->alert + (own->alert == 0);
    own->aim = -INFINITY;
    own->misses = landed ? 0 : own->misses + aimed;
    if (own->unaided || (!aimed && own->alert == 0)) return;
    // A step that was aimed is no guide to how far the next may reach.
    const double span = solver->stride.length / SPANS;
    if (!aimed || solver->stride.length > own->reach / 4) own->reach = 4 * solver->stride.length;
    double *waits = locator->spreads;
    const double soonest = find_waits(locator, time, span, own->reach / span, waits), latest = 1.5 * soonest + 1;
    for (uint32_t index = 0; isfinite(soonest) && index < locator->functions.count; index++)
        if (waits[index] <= latest) SINEW_APPEND(&locator->functions.plan->model->build, locator->expected, index);
    if (own->misses < MOST_MISSES) own->aim = time + (1.25 * soonest + 0.5) * span;
    const double kink = time + wait_for_kink(locator, time, span, own->reach / span) * span;
    own->at_kink = isfinite(kink) && !(own->aim > time && own->aim < kink);
    if (own->at_kink) own->aim = kink;
}
