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

// By row: the earliest that it shares a state with. Returns how many lie between, in all.
static size_t find_firsts(sinew_contacts *contacts, size_t *firsts) {
    size_t pairs = 0;
    for (size_t row = 0; row < contacts->list.count; row++) {
        const sinew_contact *contact = contact_in(contacts, row);
        firsts[row] = row;
        for (size_t j = 0; j < contact->count; j++) {
            const size_t owner = claim(contacts, &contact->pushed[j], row);
            if (owner < firsts[row]) firsts[row] = owner;
        }
        pairs += row - firsts[row];
    }
    sinew_clear_pushes(contacts);
    return pairs;
}

// How much of one contact's excess a unit of another's load cancels.
static double coupling(const sinew_contact *feeling, const sinew_contact *pushing) {
    double sum = 0;
    for (size_t k = 0; k < feeling->count; k++)
        for (size_t j = 0; j < pushing->count; j++)
            if (feeling->pushed[k].state == pushing->pushed[j].state)
                sum += feeling->pushed[k].gradient * pushing->pushed[j].direction;
    return sum / pushing->gain;
}

static bool factor(sinew_contacts *contacts, const size_t *firsts) {
    sinew_begin_skyline(&contacts->stack, contacts->list.count);
    for (size_t row = 0; row < contacts->list.count; row++) {
        const sinew_contact *own = contact_in(contacts, row);
        if (!(own->gain < 0)) return false;
        sinew_add_to_skyline(&contacts->stack, row, row, 1);
        for (size_t column = firsts[row]; column < row; column++) {
            sinew_add_to_skyline(&contacts->stack, row, column, coupling(own, contact_in(contacts, column)));
            sinew_add_to_skyline(&contacts->stack, column, row, coupling(contact_in(contacts, column), own));
        }
    }
    return sinew_factor_skyline(&contacts->stack);
}

void sinew_factor_stack(sinew_contacts *contacts) {
    sinew_model *model = contacts->flow.model;
    const sinew_arena mark = model->scratch;
    size_t *firsts = SINEW_NEW(&model->scratch, size_t, contacts->list.count);
    contacts->stack.arena = &model->build;
    order_contacts(contacts);
    const size_t pairs = find_firsts(contacts, firsts);
    if (pairs == 0 || pairs > WIDEST_BAND * contacts->list.count || !factor(contacts, firsts))
        contacts->stacked.count = 0;
    sinew_rewind(&model->scratch, mark);
}
