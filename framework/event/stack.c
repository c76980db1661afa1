// Contacts that rest on each other, as in a stack, solved together.
//
// Sweeps pass a load on by one contact at a time, so a stack of n needs about n^2 of them. This factors the matrix of
// what each contact's load does to each guard, which for a stack is a narrow band.
#include "base/sets.h"
#include "event/rest.h"

enum { WIDEST_BAND = 64 }; // on average; beyond it, sweeps are likely to be quicker

// It borrows the pushes to note, from 1, the first to claim each state.
static size_t claim(sinew_contacts *contacts, const sinew_pushed *pushed, size_t claimant) {
    double *owner = &contacts->flow.pushes[pushed->state];
    if (pushed->direction == 0 && pushed->gradient == 0) return claimant;
    if (*owner == 0) *owner = (double)claimant + 1;
    return (size_t)*owner - 1;
}

// Gives each pile a run of rows, since piles that are listed layer by layer would make a wide band.
static void order_contacts(sinew_contacts *contacts) {
    sinew_model *model = contacts->flow.model;
    const sinew_contact *list = contacts->list.items;
    const size_t count = contacts->list.count;
    uint32_t *piles = sinew_new_sets(&model->scratch, count);
    size_t *ends = SINEW_NEW(&model->scratch, size_t, count);
    contacts->stacked.count = 0;
    for (uint32_t k = 0; k < count; k++) {
        SINEW_APPEND(&model->build, contacts->stacked, 0);
        for (size_t j = 0; j < list[k].count; j++)
            sinew_join_sets(piles, k, (uint32_t)claim(contacts, &list[k].pushed[j], k));
    }
    sinew_clear_pushes(contacts);
    for (uint32_t k = 0; k < count; k++) ends[sinew_set_of(piles, k)]++;
    for (size_t k = 1; k < count; k++) ends[k] += ends[k - 1];
    for (size_t k = count; k-- > 0;) contacts->stacked.items[--ends[sinew_set_of(piles, (uint32_t)k)]] = k;
}

static const sinew_contact *contact_in(const sinew_contacts *contacts, size_t row) {
    return &contacts->list.items[contacts->stacked.items[row]];
}

// How many rows lie between each and the earliest that it shares a state with, in all.
static size_t count_pairs(sinew_contacts *contacts) {
    size_t pairs = 0;
    for (size_t row = 0; row < contacts->list.count; row++) {
        const sinew_contact *contact = contact_in(contacts, row);
        size_t first = row;
        for (size_t j = 0; j < contact->count; j++) {
            const size_t owner = claim(contacts, &contact->pushed[j], row);
            if (owner < first) first = owner;
        }
        pairs += row - first;
    }
    sinew_clear_pushes(contacts);
    return pairs;
}

size_t sinew_add_contact_row(const sinew_contacts *contacts, const sinew_contact *contact, sinew_multipliers *system) {
    const size_t row = sinew_add_multiplier(system);
    for (size_t k = 0; k < contact->count && contact->gain < 0; k++) {
        const sinew_pushed *pushed = &contact->pushed[k];
        sinew_add_effect(system, row, contacts->flow.rates[pushed->state], pushed->direction / contact->gain);
        sinew_add_term(system, row, contacts->flow.rates[pushed->state], pushed->gradient);
    }
    return row;
}

static bool factor(sinew_contacts *contacts) {
    sinew_begin_multipliers(&contacts->stack, contacts->flow.model, 0);
    for (size_t row = 0; row < contacts->list.count; row++)
        sinew_add_contact_row(contacts, contact_in(contacts, row), &contacts->stack);
    sinew_couple_multipliers(&contacts->stack);
    return sinew_factor_skyline(&contacts->stack.matrix);
}

void sinew_factor_stack(sinew_contacts *contacts) {
    sinew_model *model = contacts->flow.model;
    const sinew_arena mark = model->scratch;
    order_contacts(contacts);
    const size_t pairs = count_pairs(contacts);
    if (pairs == 0 || pairs > WIDEST_BAND * contacts->list.count || !factor(contacts)) contacts->stacked.count = 0;
    sinew_rewind(&model->scratch, mark);
}
