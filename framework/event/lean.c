#include "event/rest.h"

enum { WIDEST_BAND = 64 }; // on average; beyond it, sweeps are likely to be quicker

// It borrows the pushes to note, from 1, the first contact that has each state. Returns the number of pairs.
static size_t find_envelope(sinew_contacts *contacts) {
    const sinew_contact *list = contacts->list.items;
    double *owners = contacts->flow.pushes;
    size_t pairs = 0;
    contacts->leaning.rows.count = 0;
    for (size_t k = 0; k < contacts->list.count; k++) {
        size_t first = k;
        for (const sinew_pushed *pushed = list[k].pushed; pushed < list[k].pushed + list[k].count; pushed++) {
            if (pushed->direction == 0 && pushed->gradient == 0) continue;
            if (owners[pushed->state] == 0) owners[pushed->state] = (double)k + 1;
            if (owners[pushed->state] <= (double)first) first = (size_t)owners[pushed->state] - 1;
        }
        SINEW_APPEND(&contacts->flow.model->build, contacts->leaning.rows,
                     (sinew_lean_row){.first = first, .start = pairs});
        pairs += k - first;
    }
    for (size_t k = 0; k < contacts->list.count; k++)
        for (size_t j = 0; j < list[k].count; j++) owners[list[k].pushed[j].state] = 0;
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
    rows[row].pivot = 1;
    for (size_t column = rows[row].first; column < row; column++) {
        sinew_lean_pair pair = {coupling(&list[row], &list[column]), coupling(&list[column], &list[row])};
        for (size_t k = rows[row].first > rows[column].first ? rows[row].first : rows[column].first; k < column; k++) {
            pair.lower -= pair_at(leaning, row, k)->lower * pair_at(leaning, column, k)->upper;
            pair.upper -= pair_at(leaning, column, k)->lower * pair_at(leaning, row, k)->upper;
        }
        pair.lower /= rows[column].pivot;
        rows[row].pivot -= pair.lower * pair.upper;
        SINEW_APPEND(&contacts->flow.model->build, leaning->pairs, pair);
    }
    return list[row].gain < 0 && rows[row].pivot > 1e-10;
}

void sinew_factor_leaning(sinew_contacts *contacts) {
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
