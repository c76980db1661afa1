#include "solve/substitution.h"

#include <string.h>

// Its vector has a place for each row and then each column, until the unused ones are left out.
typedef struct substituting {
    sinew_elimination *program;
    sinew_arena *arena;
    uint32_t *places; // by column
    bool *filled;
    uint32_t *slots; // by place, or 0
    SINEW_LIST_OF(sinew_product) products;
} substituting;

static void add_term(substituting *own, uint32_t to, uint32_t factor, uint32_t from) {
    if (!own->filled[from] || to == from) return;
    own->filled[to] = true;
    SINEW_APPEND(own->arena, own->products, (sinew_product){to, to, factor, from});
}

static void list_terms(substituting *own, const sinew_triangular_factors *factors) {
    const sinew_factor_term *terms = factors->terms.items;
    for (size_t k = 0; k < factors->steps.count; k++) {
        const sinew_elimination_step *each = &factors->steps.items[k];
        if (each->inverse == SINEW_ONE_SLOT) own->places[each->column] = each->row;
        add_term(own, own->places[each->column], each->inverse, each->row);
        for (uint32_t j = each->first_lower; j < each->first_upper; j++)
            add_term(own, terms[j].index, terms[j].slot, own->places[each->column]);
    }
    for (size_t k = factors->steps.count; k-- > 0;) {
        const sinew_elimination_step *each = &factors->steps.items[k];
        for (uint32_t j = each->first_upper; j < each->end; j++)
            add_term(own, own->places[each->column], terms[j].slot, own->places[terms[j].index]);
    }
}

static uint32_t slot_at(const substituting *own, uint32_t place) {
    if (!own->slots[place]) own->slots[place] = own->program->slot_count++;
    return own->slots[place];
}

// What has a slot by now is wanted.
static void keep_wanted_terms(substituting *own) {
    sinew_elimination *program = own->program;
    size_t first = own->products.count;
    for (size_t k = own->products.count; k-- > 0;) {
        const sinew_product each = own->products.items[k];
        const uint32_t to = own->slots[each.to];
        if (to) own->products.items[--first] = (sinew_product){to, to, each.a, slot_at(own, each.b)};
    }
    program->substitution_count = (uint32_t)(own->products.count - first);
    program->substitution = program->substitution_count ? own->products.items + first : NULL;
}

void sinew_record_substitution(const sinew_pattern *pattern, const sinew_triangular_factors *factors,
                               sinew_elimination *program, sinew_arena *scratch) {
    const size_t size = (size_t)pattern->row_count + pattern->column_count;
    substituting own = {.program = program,
                        .arena = scratch,
                        .places = SINEW_NEW(scratch, uint32_t, pattern->column_count),
                        .filled = SINEW_NEW(scratch, bool, size),
                        .slots = SINEW_NEW(scratch, uint32_t, size)};
    SINEW_LIST_OF(uint32_t) free_columns = {0};
    bool *pivoted = SINEW_NEW(scratch, bool, pattern->column_count);
    for (size_t k = 0; k < factors->steps.count; k++) pivoted[factors->steps.items[k].column] = true;
    memset(own.filled, true, pattern->equation_count);
    for (uint32_t k = 0; k < pattern->column_count; k++) {
        own.places[k] = pattern->row_count + k;
        own.filled[own.places[k]] = !pivoted[k];
        if (!pivoted[k]) SINEW_APPEND(scratch, free_columns, k);
    }
    list_terms(&own, factors);
    uint32_t *equations = SINEW_NEW(scratch, uint32_t, pattern->equation_count),
             *wanted = SINEW_NEW(scratch, uint32_t, pattern->wanted_count),
             *free_slots = SINEW_NEW(scratch, uint32_t, free_columns.count);
    for (uint32_t k = 0; k < pattern->equation_count; k++) equations[k] = slot_at(&own, k);
    for (uint32_t k = 0; k < pattern->wanted_count; k++) wanted[k] = slot_at(&own, own.places[k]);
    for (size_t k = 0; k < free_columns.count; k++) free_slots[k] = slot_at(&own, own.places[free_columns.items[k]]);
    keep_wanted_terms(&own);
    program->equation_slots = equations, program->wanted_slots = wanted, program->free_slots = free_slots;
    program->free_columns = free_columns.items, program->free_count = (uint32_t)free_columns.count;
}
