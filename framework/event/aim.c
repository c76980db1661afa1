// Finding the direction in which a contact pushes.
#include "event/rest.h"

#include "plan/constrain.h"

#include <math.h>

// What is added to a derivative to see its effect. That is linear, and next to this the rest leaves no rounding error.
static const double bump = 0x1p100;

static double share_of(double bumped) {
    return fabs(bumped) < 0x1p45 ? 0 : bumped / bump;
}

// How the guard's rate or curve depends on the derivative of each state. Velocities go before positions.
static void find_gradient(sinew_contacts *contacts, sinew_contact *contact) {
    sinew_flow *flow = &contacts->flow;
    const sinew_series free = sinew_guard_series(contacts, contact->instance, contact->guard, 2);
    double of_curve[SINEW_MOST_PUSHED] = {0};
    contact->order = 1;
    for (size_t k = 0; k < contact->count; k++) {
        uint32_t state = contact->pushed[k].state;
        flow->pushes[state] = bump;
        sinew_series bumped = sinew_guard_series(contacts, contact->instance, contact->guard, 2);
        flow->pushes[state] = 0;
        contact->pushed[k].gradient = (bumped.rate - free.rate) / bump;
        if (contact->pushed[k].gradient == 0 && isfinite(bumped.curve))
            of_curve[k] = (bumped.curve - free.curve) / bump;
        if (of_curve[k] != 0) contact->order = 2;
    }
    if (contact->order == 2)
        for (size_t k = 0; k < contact->count; k++) contact->pushed[k].gradient = of_curve[k];
}

// The jump that the event makes when the states have gone a little way along the gradient.
static void find_direction(sinew_contacts *contacts, sinew_contact *contact) {
    sinew_flow *flow = &contacts->flow;
    flow->frozen = true;
    for (size_t k = 0; k < contact->count; k++) flow->pushes[contact->pushed[k].state] = contact->pushed[k].gradient;
    for (size_t k = 0; k < contact->count; k++) {
        const sinew_target *source = contact->pushed[k].source;
        double kept =
            source ? sinew_series_of(flow, source->formula->wire, source->component, source->element, 1).rate : 0;
        contact->pushed[k].direction = kept - contact->pushed[k].gradient;
    }
    contact->own_guards = 0;
    for (uint32_t guard = 0; guard < contact->instance.condition->guards.count && guard < 64; guard++)
        if (guard != contact->guard && fabs(sinew_guard_series(contacts, contact->instance, guard, 1).rate) > 0)
            contact->own_guards |= UINT64_C(1) << guard;
    for (size_t k = 0; k < contact->count; k++) flow->pushes[contact->pushed[k].state] = 0;
    flow->frozen = false;
}

// A guard that is linear in a few states needs no series: its rate and curve are sums over their derivatives.
static void find_terms(sinew_contacts *contacts, sinew_contact *contact) {
    sinew_flow *flow = &contacts->flow;
    flow->bent = false;
    flow->met_count = 0;
    contact->size = sinew_guard_series(contacts, contact->instance, contact->guard, contact->order).size;
    contact->term_count = 0;
    if (flow->bent || flow->met_count > SINEW_MOST_MET) return;
    for (size_t k = 0, count = flow->met_count; k < count; k++) {
        const uint32_t state = flow->met[k];
        if (state == SINEW_TIME_CELL) {
            contact->term_count = 0;
            return;
        }
        flow->pushes[state] = bump;
        sinew_series bumped = sinew_guard_series(contacts, contact->instance, contact->guard, contact->order);
        flow->pushes[state] = 0;
        contact->terms[contact->term_count++] =
            (sinew_linear_term){state, flow->rates[state], share_of(bumped.rate), share_of(bumped.curve)};
    }
}

static sinew_pushed *pushed_at(sinew_contact *contact, uint32_t cell) {
    for (size_t k = 0; k < contact->count; k++)
        if (contact->pushed[k].state == cell) return &contact->pushed[k];
    return NULL;
}

// A body on a rail can be pushed only along it. Also finds the gain.
static void heed_constraints(sinew_contacts *contacts, sinew_contact *contact) {
    sinew_plan *plan = contacts->solver->plan;
    for (size_t k = 0; k < contact->count && plan->constraints.count > 0; k++) {
        uint32_t cells[SINEW_WIDEST_SHAPE], width = sinew_constrained_cells(plan, contact->pushed[k].state, cells);
        if (width == 0 || cells[0] != contact->pushed[k].state) continue;
        double push[SINEW_WIDEST_SHAPE] = {0};
        for (uint32_t j = 0; j < width; j++) push[j] = pushed_at(contact, cells[j])->direction;
        sinew_constrain_push(plan, cells[0], push);
        for (uint32_t j = 0; j < width; j++) pushed_at(contact, cells[j])->direction = push[j];
        contact->straight &= !plan->steered;
    }
    contact->gain = 0;
    for (size_t k = 0; k < contact->count; k++)
        contact->gain += contact->pushed[k].gradient * contact->pushed[k].direction;
}

bool sinew_aim(sinew_contacts *contacts, sinew_contact *contact) {
    contacts->flow.bent = false;
    find_gradient(contacts, contact);
    find_direction(contacts, contact);
    contact->straight = !contacts->flow.bent;
    find_terms(contacts, contact);
    heed_constraints(contacts, contact);
    if (contact->gain < 0) return true;
    for (size_t k = 0; k < contact->count; k++) contact->pushed[k].direction = -contact->pushed[k].gradient;
    heed_constraints(contacts, contact);
    return false;
}

// A state whose derivative is another state cannot be pushed: that one must be.
static bool add_state(const sinew_contacts *contacts, sinew_contact *contact, uint32_t cell,
                      const sinew_target *source) {
    uint32_t states_end = contacts->flow.model->graph->states_end;
    if (cell >= states_end || contacts->flow.rates[cell] < states_end) return true;
    if (pushed_at(contact, cell)) return true;
    contact->overflows = contact->count == SINEW_MOST_PUSHED;
    if (contact->overflows) return false;
    contact->pushed[contact->count++] = (sinew_pushed){.state = cell, .source = source};
    return true;
}

bool sinew_find_pushed(const sinew_contacts *contacts, sinew_instance instance, uint32_t guard,
                       sinew_contact *contact) {
    const sinew_act *act = sinew_act_of(instance);
    *contact = (sinew_contact){.instance = instance, .guard = guard};
    contact->cell = sinew_guard_cell(instance, contact->guard);
    contact->index = (uint32_t)sinew_guard_index(instance, contact->guard);
    contact->margin = sinew_memory_cell(instance, SINEW_MARGIN);
    for (size_t k = 0; k < act->target_count; k++)
        if (!add_state(contacts, contact, act->targets[k].cell, &act->targets[k])) return false;
    for (size_t k = 0; act->hook && k < act->hook->uses.count; k++) {
        const sinew_use *use = &act->hook->uses.items[k];
        for (uint32_t component = 0; use->kind == SINEW_WRITES && component < use->width; component++)
            if (!add_state(contacts, contact,
                           sinew_cell_of(use->variable, component, sinew_row_of(act->array, act->element)), NULL))
                return false;
    }
    for (size_t k = 0; k < contact->count; k++) {
        uint32_t cells[SINEW_WIDEST_SHAPE];
        for (uint32_t left = sinew_constrained_cells(contacts->solver->plan, contact->pushed[k].state, cells);
             left > 0;)
            if (!add_state(contacts, contact, cells[--left], NULL)) return false;
    }
    return contact->count > 0;
}

bool sinew_plan_contact(sinew_contacts *contacts, sinew_instance instance, uint32_t guard, sinew_contact *contact) {
    if (!sinew_find_pushed(contacts, instance, guard, contact)) return false;
    double *pushes = contacts->flow.pushes;
    contacts->flow.pushes = contacts->no_pushes;
    bool leads_back = sinew_aim(contacts, contact);
    contacts->flow.pushes = pushes;
    return leads_back;
}

// The gain of an event that just stops the guard is minus this.
static double gradient_square(const sinew_contact *contact) {
    double square = 0;
    for (size_t k = 0; k < contact->count; k++) square += contact->pushed[k].gradient * contact->pushed[k].gradient;
    return square;
}

bool sinew_stops(const sinew_contact *contact) {
    return contact->gain <= -(1 - 1e-6) * gradient_square(contact);
}

bool sinew_reverses(const sinew_contact *contact) {
    return contact->gain < -(1 + 1e-6) * gradient_square(contact);
}
