#include "study/linear/transfer.h"

#include "base/library.h"
#include "base/sort.h"

#include SINEW_KLU_HEADER
#include <limits.h>
#include <math.h>

#define FUNCTIONS(X)                                                                                                   \
    X(klu_defaults) X(klu_analyze) X(klu_z_factor) X(klu_z_solve) X(klu_z_free_numeric) X(klu_free_symbolic)
#define POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define SYMBOL(name) {#name, offsetof(sinew_klu, name)},

typedef struct sinew_klu {
    FUNCTIONS(POINTER)
    klu_common common;
    klu_symbolic *order;
    klu_numeric *factors;
} sinew_klu;

void sinew_release_klu(sinew_linearization *job) {
    sinew_klu *klu = job->klu;
    if (klu && klu->factors) klu->klu_z_free_numeric(&klu->factors, &klu->common);
    if (klu && klu->order) klu->klu_free_symbolic(&klu->order, &klu->common);
}

static sinew_klu *load_klu(sinew_linearization *job) {
    static const sinew_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    sinew_release_klu(job);
    sinew_klu *klu = job->klu = SINEW_NEW(job->lasting, sinew_klu, 1);
    sinew_load_library(job->lasting->fault, "a frequency response needs KLU",
                       sinew_print(job->lasting, "libklu.so.%d", KLU_MAIN_VERSION), symbols, klu);
    klu->klu_defaults(&klu->common);
    return klu;
}

// ---- What lies between the inputs and the outputs ----

// Marks what follows from the marked unknowns, through the entries from column to row, or else the other way.
static void spread(sinew_matrix a, bool forwards, bool *marks, sinew_arena *scratch) {
    const size_t count = a.rows.count;
    size_t *firsts = SINEW_NEW(scratch, size_t, count), *nexts = SINEW_NEW(scratch, size_t, a.entry_count), left = 0;
    uint32_t *waiting = SINEW_NEW(scratch, uint32_t, count);
    for (size_t k = 0; k < a.entry_count; k++) {
        size_t *first = &firsts[forwards ? a.entries[k].column : a.entries[k].row];
        nexts[k] = *first, *first = k + 1;
    }
    for (uint32_t k = 0; k < count; k++)
        if (marks[k]) waiting[left++] = k;
    while (left > 0)
        for (size_t next = firsts[waiting[--left]]; next; next = nexts[next - 1]) {
            const uint32_t other = forwards ? a.entries[next - 1].row : a.entries[next - 1].column;
            if (!marks[other]) marks[waiting[left++] = other] = true;
        }
}

// The places count from 1, and NULL keeps all.
static sinew_matrix select_entries(sinew_matrix matrix, const uint32_t *rows, const uint32_t *columns, size_t size,
                                   sinew_arena *scratch) {
    sinew_matrix_entry *entries = SINEW_NEW(scratch, sinew_matrix_entry, matrix.entry_count);
    sinew_matrix kept = {.rows.count = rows ? size : matrix.rows.count,
                         .columns.count = columns ? size : matrix.columns.count,
                         .entries = entries};
    for (size_t k = 0; k < matrix.entry_count; k++) {
        const sinew_matrix_entry entry = matrix.entries[k];
        const uint32_t row = rows ? rows[entry.row] : entry.row + 1,
                       column = columns ? columns[entry.column] : entry.column + 1;
        if (row && column) entries[kept.entry_count++] = (sinew_matrix_entry){row - 1, column - 1, entry.value};
    }
    return kept;
}

// The rest has no say, and its poles must not spoil the factors.
static void keep_what_matters(sinew_transfer *transfer, const sinew_system *whole) {
    const sinew_linearization *job = transfer->job;
    sinew_arena *scratch = &job->frozen.model->scratch;
    const size_t count = whole->a.rows.count;
    bool *reached = SINEW_NEW(scratch, bool, 2 * count), *seen = reached + count;
    for (size_t k = 0; k < whole->b.entry_count; k++) reached[whole->b.entries[k].row] = true;
    for (size_t k = 0; k < whole->c.entry_count; k++) seen[whole->c.entries[k].column] = true;
    spread(whole->a, true, reached, scratch);
    spread(whole->a, false, seen, scratch);
    uint32_t *places = SINEW_NEW(scratch, uint32_t, count), size = 0;
    transfer->delays = SINEW_NEW(scratch, double, count);
    for (size_t k = 0; k < count; k++) {
        if (!reached[k] || !seen[k]) continue;
        transfer->delays[size] = k < job->kept.count ? NAN : job->delays.items[k - job->kept.count].time;
        places[k] = ++size;
    }
    transfer->size = size;
    transfer->system = (sinew_system){select_entries(whole->a, places, places, size, scratch),
                                      select_entries(whole->b, places, NULL, size, scratch),
                                      select_entries(whole->c, NULL, places, size, scratch), whole->d};
}

// ---- Factors ----

static void lay_out(sinew_transfer *transfer, sinew_arena *scratch) {
    const sinew_pencil *pencil = &transfer->pencil;
    if (pencil->term_count > INT_MAX) sinew_out_of_memory(scratch->fault);
    transfer->starts = SINEW_NEW(scratch, int, pencil->size + 1);
    transfer->rows = SINEW_NEW(scratch, int, pencil->term_count);
    transfer->slots = SINEW_NEW(scratch, size_t, pencil->term_count);
    transfer->values = SINEW_NEW(scratch, double complex, pencil->term_count);
    sinew_keyed *sorted = SINEW_NEW(scratch, sinew_keyed, pencil->term_count);
    for (uint32_t k = 0; k < pencil->term_count; k++)
        sorted[k] = (sinew_keyed){(uint64_t)pencil->terms[k].column << 32 | pencil->terms[k].row, k};
    sinew_sort(scratch, sorted, pencil->term_count);
    int count = 0;
    for (size_t k = 0; k < pencil->term_count; k++) {
        const sinew_entry term = pencil->terms[sorted[k].value];
        if (k == 0 || sorted[k].key != sorted[k - 1].key) transfer->rows[count++] = (int)term.row;
        transfer->slots[sorted[k].value] = (size_t)count - 1;
        transfer->starts[term.column + 1] = count;
    }
}

sinew_transfer sinew_make_transfer(sinew_linearization *job, const sinew_system *system) {
    sinew_arena *scratch = &job->frozen.model->scratch;
    sinew_transfer transfer = {.job = job};
    keep_what_matters(&transfer, system);
    transfer.pencil = sinew_make_pencil(transfer.system.a, scratch);
    transfer.diagonal = SINEW_NEW(scratch, double complex, transfer.size);
    transfer.reduced = SINEW_NEW(scratch, double complex, transfer.size);
    if (transfer.size == 0) return transfer;
    lay_out(&transfer, scratch);
    sinew_klu *klu = load_klu(job);
    klu->order = klu->klu_analyze((int)transfer.pencil.size, transfer.starts, transfer.rows, &klu->common);
    if (!klu->order) sinew_out_of_memory(scratch->fault);
    return transfer;
}

bool sinew_factor_transfer(sinew_transfer *transfer, double rate) {
    if (transfer->size == 0) return true;
    const sinew_pencil *pencil = &transfer->pencil;
    for (size_t k = 0; k < transfer->size; k++)
        transfer->diagonal[k] = isnan(transfer->delays[k]) ? I * rate : cexp(I * rate * transfer->delays[k]);
    memset(transfer->values, 0, pencil->term_count * sizeof *transfer->values);
    for (size_t k = 0; k < pencil->term_count; k++)
        transfer->values[transfer->slots[k]] += sinew_pencil_term(pencil, transfer->diagonal, k);
    sinew_klu *klu = transfer->job->klu;
    if (klu->factors) klu->klu_z_free_numeric(&klu->factors, &klu->common);
    klu->factors =
        klu->klu_z_factor(transfer->starts, transfer->rows, (double *)transfer->values, klu->order, &klu->common);
    if (klu->common.status < KLU_OK) sinew_out_of_memory(transfer->job->lasting->fault);
    return klu->factors != NULL;
}

void sinew_solve_transfer(const sinew_transfer *transfer, double complex *vector) {
    if (transfer->size == 0) return;
    sinew_klu *klu = transfer->job->klu;
    sinew_reduce_vector(&transfer->pencil, transfer->diagonal, vector, transfer->reduced);
    klu->klu_z_solve(klu->order, klu->factors, (int)transfer->pencil.size, 1, (double *)transfer->reduced,
                     &klu->common);
    sinew_expand_vector(&transfer->pencil, transfer->diagonal, transfer->reduced, vector);
}

// ---- The response ----

void sinew_take_column(sinew_matrix matrix, size_t input, double complex *vector) {
    memset(vector, 0, matrix.rows.count * sizeof *vector);
    for (size_t k = 0; k < matrix.entry_count; k++)
        if (matrix.entries[k].column == input) vector[matrix.entries[k].row] = matrix.entries[k].value;
}

double sinew_phase_of(double complex gain) {
    const double phase = carg(gain) * (180 / M_PI);
    return gain == 0 ? 0 : phase <= -180 ? 180 : phase;
}

sinew_response sinew_find_response(sinew_linearization *job, const sinew_system *system, const double *frequencies,
                                   size_t count) {
    sinew_arena *scratch = &job->frozen.model->scratch, mark = *scratch;
    sinew_transfer transfer = sinew_make_transfer(job, system);
    const size_t inputs = system->d.columns.count, outputs = system->d.rows.count;
    double *magnitudes = SINEW_NEW(job->lasting, double, count *inputs *outputs);
    double *phases = SINEW_NEW(job->lasting, double, count *inputs *outputs);
    double complex *vector = SINEW_NEW(scratch, double complex, transfer.size);
    double complex *gains = SINEW_NEW(scratch, double complex, outputs);
    for (size_t k = 0, next = 0; k < count; k++) {
        sinew_note_progress(&job->frozen, (double)k / (double)count);
        const bool regular = sinew_factor_transfer(&transfer, 2 * M_PI * frequencies[k]);
        if (!regular && job->request->frequencies)
            sinew_raise(
                scratch->fault, SINEW_FAILED, NULL,
                "the model has a pole at %.10g Hz, so its response there has no bound; leave that frequency out",
                frequencies[k]);
        for (size_t input = 0; input < inputs; input++) {
            sinew_take_column(transfer.system.b, input, vector);
            if (regular) sinew_solve_transfer(&transfer, vector);
            sinew_take_column(system->d, input, gains);
            sinew_add_product(transfer.system.c, vector, gains);
            for (size_t output = 0; output < outputs; output++, next++) {
                magnitudes[next] = regular ? cabs(gains[output]) : NAN;
                phases[next] = regular ? sinew_phase_of(gains[output]) : NAN;
            }
        }
    }
    sinew_rewind(scratch, mark);
    return (sinew_response){sinew_duplicate(job->lasting, frequencies, count, sizeof *frequencies), count, magnitudes,
                            phases};
}
