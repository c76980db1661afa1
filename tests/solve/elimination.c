// Recorded eliminations, on seeded random matrices.
#include "solve/elimination.h"

#include "base/hash.h"

#include <criterion/criterion.h>
#include <math.h>

enum { SIZE = 30, MOST_ENTRIES = 400 };

typedef struct sample {
    sinew_pattern pattern;
    sinew_pattern_entry entries[MOST_ENTRIES];
    sinew_row_plan rows[SIZE];
    uint32_t panels[SIZE];
    double numbers[SINEW_FIRST_ENTRY + MOST_ENTRIES];
    uint64_t random;
} sample;

static uint32_t below(sample *own, uint32_t limit) {
    return (uint32_t)(limit * sinew_uniform_from(own->random = sinew_mix(own->random, 1)));
}

// A third of them are a plain 1 or -1, which have shared slots.
static void add_entry(sample *own, uint32_t row, uint32_t column, double size) {
    const uint32_t kind = size == 1 ? below(own, 6) : 2;
    const uint32_t slot = kind == 0 ? SINEW_ONE_SLOT : kind == 1 ? SINEW_MINUS_ONE_SLOT : own->pattern.slot_count++;
    if (kind > 1) own->numbers[slot] = size * (0.5 + below(own, 1000) / 1e3);
    own->entries[own->pattern.entry_count++] = (sinew_pattern_entry){row, column, slot};
}

// The panels have nothing to do with the entries, and some rows must look beyond their diagonal.
static void make_sample(sample *own, uint32_t seed) {
    *own = (sample){.random = seed};
    const uint32_t equations = 8 + below(own, 14), largest = seed % 2 ? SINEW_LANES : SINEW_LANES / 2;
    own->pattern =
        (sinew_pattern){SIZE, equations, SIZE, equations, 0, SINEW_FIRST_ENTRY, own->entries, own->rows, own->panels};
    sinew_set_constant_slots(own->numbers, 1);
    for (uint32_t row = 0, first = 0; row < SIZE; row++) {
        if (row - first == largest || below(own, 6) == 0) first = row;
        own->panels[row] = first;
        own->rows[row].diagonal = row < equations && below(own, 5) == 0 ? below(own, equations) : row;
        if (row < equations)
            add_entry(own, row, row, 9);
        else
            own->entries[own->pattern.entry_count++] = (sinew_pattern_entry){row, row, SINEW_MINUS_ONE_SLOT};
        for (uint32_t k = below(own, 5); k > 0; k--) add_entry(own, row, below(own, row < equations ? SIZE : row), 1);
    }
}

// Returns the width. Row k has the right-hand side k + 1.
static uint32_t solve(const sample *own, bool alone, sinew_arena *arena, double *solution) {
    const sinew_elimination program = sinew_eliminate(&own->pattern, own->numbers, alone, arena);
    double *slots = sinew_take_aligned(arena, program.slot_count, sizeof *slots);
    memcpy(slots, own->numbers, own->pattern.slot_count * sizeof *slots);
    sinew_factor_slots(&program, slots, 1, SINEW_BASELINE);
    cr_assert(program.dropped_count == 0 && sinew_pivots_hold(&program, slots, 1, true, SINEW_BASELINE));
    for (uint32_t k = program.first_of_vector; k < program.slot_count; k++) slots[k] = 0;
    for (uint32_t k = 0; k < program.equation_count; k++) slots[program.equation_slots[k]] = k + 1;
    sinew_substitute(&program, slots, 1, SINEW_BASELINE);
    for (uint32_t k = 0; k < program.wanted_count; k++) solution[k] = slots[program.wanted_slots[k]];
    return program.width;
}

static void expect_no_residual(const sample *own, double *solution) {
    const sinew_pattern *pattern = &own->pattern;
    const sinew_pattern_entry *end = own->entries + pattern->entry_count;
    double sums[SIZE] = {0}, sizes[SIZE] = {0};
    for (const sinew_pattern_entry *each = own->entries; each < end; each++)
        if (each->row >= pattern->equation_count && each->column != each->row)
            solution[each->row] += own->numbers[each->slot] * solution[each->column];
    for (const sinew_pattern_entry *each = own->entries; each < end; each++) {
        sums[each->row] += own->numbers[each->slot] * solution[each->column];
        sizes[each->row] += fabs(own->numbers[each->slot] * solution[each->column]);
    }
    for (uint32_t k = 0; k < pattern->equation_count; k++) cr_assert_float_eq(sums[k], -(k + 1.0), 1e-9 * sizes[k]);
}

Test(elimination, tiles_solve_the_equations_and_change_no_bit) {
    sinew_fault fault = {0};
    size_t tiled = 0;
    for (uint32_t seed = 0; seed < 300; seed++) {
        sinew_arena arena = {.fault = &fault};
        sample own;
        double plain[SIZE] = {0}, in_tiles[SIZE] = {0};
        make_sample(&own, seed);
        solve(&own, false, &arena, plain);
        tiled += solve(&own, true, &arena, in_tiles) > 1;
        cr_assert_arr_eq(plain, in_tiles, sizeof plain, "with the seed %u", seed);
        expect_no_residual(&own, in_tiles);
        sinew_clear(&arena);
    }
    cr_assert_gt(tiled, 250);
}
