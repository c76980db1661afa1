#include "event/rest.h"

enum { WIDEST_BAND = 64 }; // on average; beyond it, sweeps are likely to be quicker

// It borrows the pushes to note, from 1, the first to claim each state.
static size_t claim(sinew_contacts *contacts, const sinew_pushed *pushed, size_t claimant) {
    double *owner = &contacts->flow.pushes[pushed->state];
    if (pushed->direction == 0 && pushed->gradient == 0) return claimant;
    if (*owner == 0) *owner = (double)claimant + 1;
    return (size_t)*owner - 1;
}

static size_t root_of(size_t *parents, size_t contact) {
    while (parents[contact] != contact) {
        parents[contact] = parents[parents[contact]];
        contact = parents[contact];
    }
    return contact;
}

// Gives each pile a run of rows, since piles that are listed layer by layer would make a wide band.
static void make_rows(sinew_contacts *contacts) {
    sinew_model *model = contacts->flow.model;
    const sinew_arena mark = model->scratch;
    const sinew_contact *list = contacts->list.items;
    const size_t count = contacts->list.count;
    size_t *parents = SINEW_NEW(&model->scratch, size_t, count), *ends = SINEW_NEW(&model->scratch, size_t, count);
    contacts->leaning.rows.count = 0;
    for (size_t k = 0; k < count; k++) {
        SINEW_APPEND(&model->build, contacts->leaning.rows, (sinew_lean_row){0});
        parents[k] = k;
        for (size_t j = 0; j < list[k].count; j++) {
            const size_t other = root_of(parents, claim(contacts, &list[k].pushed[j], k));
            parents[root_of(parents, k)] = other;
        }
    }
    sinew_clear_pushes(contacts);
    for (size_t k = 0; k < count; k++) ends[root_of(parents, k)]++;
    for (size_t k = 1; k < count; k++) ends[k] += ends[k - 1];
    for (size_t k = count; k-- > 0;) contacts->leaning.rows.items[--ends[root_of(parents, k)]].contact = k;
    sinew_rewind(&model->scratch, mark);
}

// Returns the number of pairs.
static size_t find_envelope(sinew_contacts *contacts) {
    size_t pairs = 0;
    for (size_t k = 0; k < contacts->list.count; k++) {
        sinew_lean_row *row = &contacts->leaning.rows.items[k];
        const sinew_contact *contact = &contacts->list.items[row->contact];
        row->first = k;
        row->start = pairs;
        for (size_t j = 0; j < contact->count; j++) {
            const size_t owner = claim(contacts, &contact->pushed[j], k);
            if (owner < row->first) row->first = owner;
        }
        pairs += k - row->first;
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

static sinew_lean_pair *pair_at(const sinew_leaning *leaning, size_t row, size_t column) {
    return &leaning->pairs.items[leaning->rows.items[row].start + column - leaning->rows.items[row].first];
}

// Doolittle's method. Returns false if the contact adds nothing to those before it.
static bool factor_row(sinew_contacts *contacts, size_t row) {
    const sinew_contact *list = contacts->list.items;
    sinew_leaning *leaning = &contacts->leaning;
    sinew_lean_row *rows = leaning->rows.items;
    const sinew_contact *own = &list[rows[row].contact];
    rows[row].pivot = 1;
    for (size_t column = rows[row].first; column < row; column++) {
        const sinew_contact *other = &list[rows[column].contact];
        sinew_lean_pair pair = {coupling(own, other), coupling(other, own)};
        for (size_t k = rows[row].first > rows[column].first ? rows[row].first : rows[column].first; k < column; k++) {
            pair.lower -= pair_at(leaning, row, k)->lower * pair_at(leaning, column, k)->upper;
            pair.upper -= pair_at(leaning, column, k)->lower * pair_at(leaning, row, k)->upper;
        }
        pair.lower /= rows[column].pivot;
        rows[row].pivot -= pair.lower * pair.upper;
        SINEW_APPEND(&contacts->flow.model->build, leaning->pairs, pair);
    }
    return own->gain < 0 && rows[row].pivot > 1e-10;
}

void sinew_factor_leaning(sinew_contacts *contacts) {
    make_rows(contacts);
    const size_t pairs = find_envelope(contacts);
    bool factored = pairs > 0 && pairs <= WIDEST_BAND * contacts->list.count;
    contacts->leaning.pairs.count = 0;
    for (size_t row = 0; factored && row < contacts->list.count; row++) factored = factor_row(contacts, row);
    if (!factored) contacts->leaning.rows.count = 0;
}

void sinew_share_loads(sinew_leaning *leaning) {
    sinew_lean_row *rows = leaning->rows.items;
    for (size_t row = 0; row < leaning->rows.count; row++)
        for (size_t k = rows[row].first; k < row; k++) rows[row].load -= pair_at(leaning, row, k)->lower * rows[k].load;
    for (size_t row = leaning->rows.count; row-- > 0;) {
        rows[row].load /= rows[row].pivot;
        for (size_t k = rows[row].first; k < row; k++) rows[k].load -= pair_at(leaning, row, k)->upper * rows[row].load;
    }
}
