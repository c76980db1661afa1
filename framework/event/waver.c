// A guard that lies on zero may waver before it gets clear, and that is no crossing.
//
// One that leaves zero steeply, as where a rocket lifts off, wavers only within its first step. One that lies flat
// there, as ahead of a wave, is nothing but the error of the steps for long. It gets a dead band: a margin within which
// it reads as zero. That widens with the tolerances, and lasts until the guard has left it.
#include "event/events.h"

#include <float.h>

static const double WIDTH = 16; // of a waver, in tolerances, since the errors of the steps add up

// As far as is known.
static bool lies_flat(sinew_events *events, sinew_comparison own) {
    sinew_find_pushes(&events->contacts);
    const sinew_series series = sinew_guard_series(&events->contacts, own.instance, own.guard, 2);
    return series.moves && !(fabs(series.rate) > 0 || fabs(series.curve) > 0);
}

// A bounce that lies on its boundary comes to rest there, which ends its wavering.
static bool is_bounce(sinew_events *events, sinew_comparison own) {
    sinew_contact contact;
    return sinew_plan_contact(&events->contacts, own.instance, own.guard, &contact);
}

void sinew_open_dead_bands(sinew_events *events) {
    const sinew_model *model = events->model;
    for (size_t index = 0; index < events->triggers->guard_count; index++) {
        if (events->present.values[index] != 0) continue;
        const sinew_comparison own = sinew_comparison_at(events, index);
        if (*sinew_memory_of(model, own.instance, SINEW_MARGIN) > 0 ||
            *sinew_memory_of(model, own.instance, SINEW_PHASE) == SINEW_RESTING ||
            !sinew_is_inequality(own.instance.condition, own.guard) || !lies_flat(events, own) ||
            is_bounce(events, own))
            continue;
        *sinew_memory_of(model, own.instance, SINEW_BOUNDARY) = own.guard;
        *sinew_memory_of(model, own.instance, SINEW_MARGIN) = DBL_MIN;
        *sinew_memory_of(model, own.instance, SINEW_RATE_MARGIN) = INFINITY;
    }
}

// The guards at the end of the step, without their margins; and with `banded`, how far the tolerances move them there.
static void look_at_end(sinew_events *events, bool banded) {
    if (banded ? events->wavers_known : events->end_known) return;
    sinew_move_within(events->solver, events->solver->stride.to);
    events->roster.marginal.count = 0;
    if (banded)
        memcpy(events->last_guards, sinew_find_bands(&events->shaker, 1, events->wavers),
               events->triggers->guard_count * sizeof(double));
    else
        sinew_read_guards(events, events->last_guards);
    sinew_find_margins(events);
    events->end_known = true, events->wavers_known = banded;
}

void sinew_review_dead_bands(sinew_events *events) {
    const sinew_model *model = events->model;
    for (size_t k = 0; k < events->roster.marginal.count; k++) {
        const sinew_instance instance = events->roster.marginal.items[k];
        if (!sinew_has_dead_band(model, instance)) continue;
        look_at_end(events, false);
        const size_t index = sinew_guard_index(instance, sinew_boundary_of(model, instance));
        const double margin = *sinew_memory_of(model, instance, SINEW_MARGIN);
        if (fabs(events->last_guards[index]) <= margin) continue;
        look_at_end(events, true);
        const double width = WIDTH * events->wavers[index];
        if (fabs(events->last_guards[index]) <= width) sinew_remember(events, instance, SINEW_MARGIN, width);
    }
}

double sinew_rounding_near_start(sinew_events *events, size_t index, double time) {
    if (!sinew_is_early(&events->solver->stride, time)) return 0;
    look_at_end(events, false);
    return DBL_EPSILON * fabs(events->last_guards[index]);
}

bool sinew_wavers(sinew_events *events, sinew_comparison own, double time, double value) {
    const bool holds = *sinew_memory_of(events->model, own.instance, SINEW_PHASE) == SINEW_TRUE;
    const double present = events->present.values[own.index];
    if (!events->solver->integrator->controlled || time >= events->solver->stride.to) return false;
    if (!((holds ? -value : value) > DBL_MIN)) return false;
    if (present != 0 && fmax(fabs(present), fabs(value)) > sinew_rounding_near_start(events, own.index, time))
        return false;
    look_at_end(events, true);
    return events->last_guards[own.index] * copysign(1, value) < 0 && fabs(value) <= WIDTH * events->wavers[own.index];
}
