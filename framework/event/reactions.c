// The pushes of rest as others see them: in an output that is a pushed state's derivative, and in all that reads it.
#include "event/rest.h"
#include "model/cells.h"
#include "model/table.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare
#define EACH_CONTACT(contact)                                                                                          \
    for (sinew_contact *contact = contacts->list.items; contact < contacts->list.items + contacts->list.count;         \
         contact++)
#define EACH_PUSHED(contact, each)                                                                                     \
    EACH_CONTACT(contact)                                                                                              \
        for (sinew_pushed *each = contact->pushed; each < contact->pushed + contact->count; each++)
// NOLINTEND(bugprone-macro-parentheses)

bool sinew_reads_pushes(const sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            if (variable->is_derivative && variable->field.role == SINEW_OUTPUT && variable->read) return true;
    return false;
}

// Any other derivative is the model's own formula, and stays as that gives it.
static double shown_rate(const sinew_flow *flow, const sinew_pushed *pushed) {
    const sinew_model *model = flow->model;
    const sinew_variable *rate =
        model->graph->regions.items[sinew_region_of(model, flow->rates[pushed->state])].variable;
    return pushed->unpushed + (rate->field.role == SINEW_OUTPUT && !rate->value ? flow->pushes[pushed->state] : 0);
}

static void note_unpushed(sinew_contacts *contacts) {
    const sinew_flow *flow = &contacts->flow;
    EACH_PUSHED(contact, pushed) pushed->unpushed = flow->model->state.cells[flow->rates[pushed->state]];
}

_Noreturn static void refuse(sinew_model *model, const sinew_contact *contact) {
    const sinew_act *act = sinew_act_of(contact->instance);
    sinew_raise(
        &model->fault, SINEW_FAILED, sinew_place_of(act->array),
        "at t = %.15g, %s has come to rest, and an acceleration at rest is wired back into what rests or into a "
        "group; use a compliant contact, such as a Ground",
        model->state.cells[SINEW_TIME_CELL], sinew_instance_path(&model->scratch, act->array, act->element));
}

static bool differ(double a, double b) {
    return a < b || a > b;
}

// The derivative of the guard that the push acts on.
static double top_now(sinew_contacts *contacts, const sinew_contact *contact) {
    const sinew_series series = sinew_guard_series(contacts, contact->instance, contact->guard, contact->order);
    return contact->order == 1 ? series.rate : series.curve;
}

void sinew_spread_pushes(sinew_contacts *contacts) {
    const sinew_flow *flow = &contacts->flow;
    sinew_model *model = flow->model;
    if (!contacts->propagation) contacts->propagation = sinew_make_propagation(contacts->solver->plan, &model->build);
    EACH_CONTACT(contact) contact->top = top_now(contacts, contact);
    note_unpushed(contacts);
    EACH_PUSHED(contact, pushed)
        if (shown_rate(flow, pushed) != pushed->unpushed)
            sinew_change_cell(contacts->propagation, flow->rates[pushed->state], shown_rate(flow, pushed));
    const bool whole = sinew_propagate(contacts->propagation);
    sinew_end_propagation(contacts->propagation);
    // The pushes were found without the propagation, so it must not change what they answer to.
    EACH_PUSHED(contact, pushed)
        if (!whole || differ(model->state.cells[flow->rates[pushed->state]], shown_rate(flow, pushed)))
            refuse(model, contact);
    EACH_PUSHED(contact, pushed) model->state.cells[flow->rates[pushed->state]] = pushed->unpushed;
    EACH_CONTACT(contact)
        if (differ(top_now(contacts, contact), contact->top)) refuse(model, contact);
}

void sinew_show_pushes(sinew_restraint *restraint) {
    sinew_contacts *contacts = (sinew_contacts *)restraint;
    const sinew_flow *flow = &contacts->flow;
    sinew_find_pushes(contacts);
    (restraint->read_back ? sinew_spread_pushes : note_unpushed)(contacts);
    EACH_PUSHED(contact, pushed) flow->model->state.cells[flow->rates[pushed->state]] = shown_rate(flow, pushed);
}
