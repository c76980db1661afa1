// The effects of the surfaces. Most simply add up. Those that do not, as in sign(x)*sign(y), are found by turning
// several at once, and get a term for each product of their shares.
#include "step/sliding.h"

enum { PATTERNS = 32, PATTERN_BITS = 5 };

static const double ADDITIVE = 1e-9; // of the effects on a cell: what they may leave unexplained

typedef struct sinew_tally {
    double sum, size;
    uint32_t reaches; // how many surfaces do
    uint32_t clash;   // from 1, if their effects do not add up
} tally;

static void add_product(sinew_sliding *own, sinew_monomial product) {
    SINEW_APPEND(&own->model->build, own->products, product);
}

// Appends `sign` times what turning those surfaces would add to the cells.
static void add_effects_of(sinew_sliding *own, const uint32_t *surfaces, size_t count, double sign) {
    double *cells = own->model->state.cells;
    sinew_propagation *propagation = sinew_turn_surfaces(own->holds, surfaces, count);
    for (size_t k = 0; k < propagation->reached.count; k++) {
        const uint32_t cell = propagation->reached.items[k];
        const double effect = cells[cell] - propagation->before[cell];
        SINEW_APPEND(&own->model->build, own->effects,
                     (sinew_weighted_cell){cell, isfinite(effect) ? sign * effect : 0});
        cells[cell] = propagation->before[cell];
    }
    sinew_end_propagation(propagation);
}

static sinew_monomial subset_of(const sinew_monomial *whole, uint32_t members) {
    sinew_monomial part = {0};
    for (uint32_t k = 0; k < whole->count; k++)
        if (members >> k & 1) part.surfaces[part.count++] = whole->surfaces[k];
    return part;
}

// By inclusion and exclusion: what all of them do that no fewer explain.
static void find_effects(sinew_sliding *own, sinew_monomial *product) {
    product->first_effect = own->effects.count;
    for (uint32_t members = 1; members < 1U << product->count; members++) {
        const sinew_monomial part = subset_of(product, members);
        add_effects_of(own, part.surfaces, part.count, (product->count - part.count) % 2 ? -1 : 1);
    }
    product->end_effect = own->effects.count;
    product->added = 0;
}

// ---- Looking for products ----

// Returns whether it is new.
static bool include(sinew_sliding *own, sinew_monomial product) {
    sinew_monomial *products = own->products.items, *first = &products[*product.surfaces];
    for (const sinew_monomial *each = first;; each = &products[each->next]) {
        if (memcmp(each->surfaces, product.surfaces, sizeof product.surfaces) == 0) return false;
        if (each->next == 0) break;
    }
    product.next = first->next, first->next = (uint32_t)own->products.count;
    find_effects(own, &product);
    add_product(own, product);
    return true;
}

// The first pattern turns all. Any five in a row meet in every way.
static bool is_turned(uint32_t surface, uint32_t pattern) {
    return !(pattern * (surface / PATTERN_BITS * 2 + 1) >> surface % PATTERN_BITS & 1);
}

static void tally_effects(sinew_sliding *own, size_t first, size_t end, double sign) {
    for (size_t k = first; k < end; k++) {
        const sinew_weighted_cell effect = own->effects.items[k];
        own->tallies[effect.cell].sum += sign * effect.weight, own->tallies[effect.cell].size += fabs(effect.weight);
    }
}

// Numbers the cells where the products do not explain a pattern, and returns how many they are.
static uint32_t find_clashes(sinew_sliding *own, uint32_t pattern) {
    uint32_t *turned = SINEW_NEW(&own->model->scratch, uint32_t, own->holds->surface_count), count = 0, clashes = 0;
    for (uint32_t k = 0; k < own->holds->surface_count; k++)
        if (is_turned(k, pattern)) turned[count++] = k;
    const size_t first = own->effects.count;
    add_effects_of(own, turned, count, 1);
    tally_effects(own, first, own->effects.count, 1);
    for (const sinew_monomial *each = own->products.items; each < own->products.items + own->products.count; each++) {
        bool all = true;
        for (uint32_t k = 0; k < each->count; k++) all &= is_turned(each->surfaces[k], pattern);
        if (all) tally_effects(own, each->first_effect, each->end_effect, -1);
    }
    own->effects.count = first;
    for (size_t k = 0; k < first; k++) own->tallies[own->effects.items[k].cell].clash = 0;
    for (size_t k = 0; k < first; k++) {
        const uint32_t cell = own->effects.items[k].cell;
        tally *at = &own->tallies[cell];
        if (at->reaches > 1 && fabs(at->sum) > ADDITIVE * (at->size + fabs(own->model->state.cells[cell])))
            at->clash = ++clashes;
        at->sum = at->size = 0;
    }
    return clashes;
}

// Gives each clash the products of the surfaces that reach it. One that many reach may follow from those of a few, and
// so waits for the next round. Returns whether there is to be one.
static bool explain_clashes(sinew_sliding *own, uint32_t count) {
    sinew_monomial *wholes = SINEW_NEW(&own->model->scratch, sinew_monomial, count);
    uint32_t crowded = 0;
    bool more = false;
    for (uint32_t surface = 0; surface < own->holds->surface_count; surface++)
        for (size_t k = own->products.items[surface].first_effect; k < own->products.items[surface].end_effect; k++) {
            const uint32_t cell = own->effects.items[k].cell;
            const tally at = own->tallies[cell];
            if (at.clash && at.reaches <= SINEW_MOST_FACTORS)
                wholes[at.clash - 1].surfaces[wholes[at.clash - 1].count++] = surface;
            else if (at.clash && own->holds->functions->drives[cell])
                crowded = surface + 1;
        }
    for (const sinew_monomial *whole = wholes; whole < wholes + count; whole++)
        for (uint32_t members = 1; members < 1U << whole->count; members++)
            more |= include(own, subset_of(whole, members));
    if (crowded && !more) own->holds->surfaces.items[crowded - 1].crowded = true;
    return more;
}

static void look_for_products(sinew_sliding *own, uint32_t patterns) {
    sinew_model *model = own->model;
    const size_t end = own->products.items[own->holds->surface_count - 1].end_effect;
    if (!own->tallies) own->tallies = SINEW_NEW(&model->build, tally, model->graph->cell_count);
    bool shared = false;
    for (size_t k = 0; k < end; k++) shared |= own->tallies[own->effects.items[k].cell].reaches++ > 0;
    for (uint32_t pattern = 0; shared && pattern < patterns;) {
        const sinew_arena mark = model->scratch;
        const uint32_t clashes = find_clashes(own, pattern);
        pattern += clashes == 0 || !explain_clashes(own, clashes);
        sinew_rewind(&model->scratch, mark);
    }
    for (size_t k = 0; k < end; k++) own->tallies[own->effects.items[k].cell] = (tally){0};
}

// New surfaces are tried in many patterns, since products may cancel in one. Later, one pattern shows those whose
// factors were zero at first.
void sinew_find_products(sinew_sliding *own) {
    const size_t count = own->holds->surface_count;
    const bool fresh = own->products.count == 0;
    for (uint32_t k = 0; fresh && k < count; k++) add_product(own, (sinew_monomial){.count = 1, .surfaces = {k}});
    own->effects.count = 0;
    for (size_t k = 0; k < own->products.count; k++) find_effects(own, &own->products.items[k]);
    if (count > 1) look_for_products(own, !fresh ? 1 : count < PATTERN_BITS ? 1U << count : PATTERNS);
}

// What cancels but for rounding is zero, or error control would chase that in a state that is stuck at zero.
void sinew_add_effects(sinew_sliding *own, const sinew_monomial *product, double share) {
    for (size_t k = product->first_effect; k < product->end_effect; k++) {
        const sinew_weighted_cell effect = own->effects.items[k];
        double *cell = &own->model->state.cells[effect.cell];
        *cell += share * effect.weight;
        if (fabs(*cell) <= SINEW_SUM_NOISE * fabs(effect.weight)) *cell = 0;
    }
}
