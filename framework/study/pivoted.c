#include "study/pivoted.h"

#include "base/library.h"
#include "base/sort.h"

#include SINEW_KLU_HEADER
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(X) \
    X(klu_defaults) X(klu_analyze) X(klu_z_factor) X(klu_z_solve) X(klu_z_free_numeric) X(klu_free_symbolic)
// clang-format on
#define POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define SYMBOL(name) {#name, offsetof(sinew_klu, name)},

typedef struct sinew_klu {
    FUNCTIONS(POINTER)
    klu_common common;
    klu_symbolic *order;
    klu_numeric *factors;
} sinew_klu;

static void free_factors(sinew_klu *klu) {
    if (klu->factors) klu->klu_z_free_numeric(&klu->factors, &klu->common);
}

void sinew_release_pivoted(sinew_pivoted *matrix) {
    sinew_klu *klu = matrix->klu;
    if (!klu) return;
    free_factors(klu);
    if (klu->order) klu->klu_free_symbolic(&klu->order, &klu->common);
    free(klu);
    matrix->klu = NULL;
}

static void find_slots(sinew_pivoted *matrix, const sinew_entry *places, sinew_arena *arena) {
    const sinew_arena mark = *arena;
    sinew_keyed *sorted = SINEW_NEW(arena, sinew_keyed, matrix->term_count);
    for (uint32_t k = 0; k < matrix->term_count; k++)
        sorted[k] = (sinew_keyed){(uint64_t)places[k].column << 32 | places[k].row, k};
    sinew_sort(arena, sorted, matrix->term_count);
    int count = 0;
    for (size_t k = 0; k < matrix->term_count; k++) {
        const sinew_entry place = places[sorted[k].value];
        if (k == 0 || sorted[k].key != sorted[k - 1].key) matrix->rows[count++] = (int)place.row;
        matrix->slots[sorted[k].value] = (size_t)count - 1;
        matrix->starts[place.column + 1] = count;
    }
    sinew_rewind(arena, mark);
}

void sinew_lay_out_pivoted(sinew_pivoted *matrix, size_t size, const sinew_entry *places, size_t count,
                           sinew_arena *arena) {
    static const sinew_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    sinew_release_pivoted(matrix);
    if (count > INT_MAX) sinew_out_of_memory(arena->fault);
    *matrix = (sinew_pivoted){.fault = arena->fault,
                              .size = size,
                              .term_count = count,
                              .starts = SINEW_NEW(arena, int, size + 1),
                              .rows = SINEW_NEW(arena, int, count),
                              .slots = SINEW_NEW(arena, size_t, count),
                              .values = SINEW_NEW(arena, double complex, count),
                              .terms = SINEW_NEW(arena, double complex, count)};
    if (size == 0) return;
    find_slots(matrix, places, arena);
    sinew_klu *klu = matrix->klu = calloc(1, sizeof *klu);
    if (!klu) sinew_out_of_memory(arena->fault);
    sinew_load_library(arena->fault, "this study needs KLU", sinew_print(arena, "libklu.so.%d", KLU_MAIN_VERSION),
                       symbols, klu);
    klu->klu_defaults(&klu->common);
    klu->order = klu->klu_analyze((int)size, matrix->starts, matrix->rows, &klu->common);
    if (!klu->order) sinew_out_of_memory(arena->fault);
}

bool sinew_factor_pivoted(sinew_pivoted *matrix) {
    sinew_klu *klu = matrix->klu;
    if (!klu) return true;
    memset(matrix->values, 0, matrix->term_count * sizeof *matrix->values);
    for (size_t k = 0; k < matrix->term_count; k++) matrix->values[matrix->slots[k]] += matrix->terms[k];
    free_factors(klu);
    klu->factors = klu->klu_z_factor(matrix->starts, matrix->rows, (double *)matrix->values, klu->order, &klu->common);
    if (klu->common.status < KLU_OK) sinew_out_of_memory(matrix->fault);
    return klu->factors != NULL;
}

void sinew_solve_pivoted(const sinew_pivoted *matrix, double complex *vector) {
    sinew_klu *klu = matrix->klu;
    if (klu) klu->klu_z_solve(klu->order, klu->factors, (int)matrix->size, 1, (double *)vector, &klu->common);
}
