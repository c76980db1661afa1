// Whether error control has seen the crossings that a step made without holding them.
#include "step/crossings.h"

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
            sinew_list_readers(sinew_propagation_of(&locator->holds), access.cell, &model->build, reached);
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
    if (!locator->marks) locator->marks = SINEW_NEW(&model->build, uint64_t, model->graph->cell_count);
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

bool sinew_is_accurate(sinew_locator *locator, double end) {
    return sinew_was_implicit(locator) || sinew_quadrature_agrees(&locator->quadrature, end);
}

// The piece between a crossing and an event or a breakpoint must hold a point of the quadrature.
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

// A Delay or a Stats must see a jump as one, though no derivative may feel it.
static const sinew_crossing *first_for_followers(const sinew_locator *locator) {
    if (locator->functions.plan->model->graph->followings.count == 0) return NULL;
    for (size_t k = locator->began.count; k < locator->crossings.count; k++) {
        const uint32_t index = locator->crossings.items[k].index;
        if (sinew_column_of(&locator->functions, index)->own.kind == SINEW_JUMP && can_hold(locator, index))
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
sinew_step_verdict sinew_judge_crossings(sinew_locator *locator, sinew_step_verdict verdict) {
    const sinew_solver *solver = locator->solver;
    const sinew_crossing *found = first_unheld(locator, true);
    if (!found) found = first_for_followers(locator);
    if (found) return take_back(locator, found, verdict);
    found = first_unheld(locator, false);
    const bool unseen = verdict.end < solver->stride.to && !locator->quiet_beyond;
    if (!(found || unseen || locator->in_doubt) || sinew_is_accurate(locator, verdict.end)) return verdict;
    return take_back(locator, found, verdict);
}
