#include "study/linear/transfer.h"

#include "base/hash.h"
#include "unknowns/unknowns.h"

#include <math.h>

// Of the matrix, a little above its rounding; and the most that this may change a response.
static const double SCATTER = 1e-14, MOST_DOUBT = 1e-4;

void sinew_release_transfer(sinew_linearization *job) {
    sinew_release_pivoted(&job->factors);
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

sinew_transfer sinew_make_transfer(sinew_linearization *job, const sinew_system *system) {
    sinew_arena *scratch = &job->frozen.model->scratch;
    sinew_transfer transfer = {.job = job};
    keep_what_matters(&transfer, system);
    transfer.pencil = sinew_make_pencil(transfer.system.a, scratch);
    transfer.diagonal = SINEW_NEW(scratch, double complex, transfer.size);
    transfer.reduced = SINEW_NEW(scratch, double complex, transfer.size);
    sinew_lay_out_pivoted(&job->factors, transfer.pencil.size, transfer.pencil.terms, transfer.pencil.term_count,
                          scratch);
    return transfer;
}

static bool factor(const sinew_transfer *transfer, double scatter) {
    sinew_pivoted *factors = &transfer->job->factors;
    for (size_t k = 0; k < transfer->pencil.term_count; k++) {
        factors->terms[k] = sinew_pencil_term(&transfer->pencil, transfer->diagonal, k);
        if (scatter > 0) factors->terms[k] *= 1 + scatter * sinew_uniform_from(sinew_mix(0, k));
    }
    return sinew_factor_pivoted(factors);
}

// Each constraint leaves poles at zero that no input reaches, except by rounding.
static bool factor_beyond_rounding(const sinew_transfer *transfer) {
    sinew_arena *scratch = &transfer->job->frozen.model->scratch, mark = *scratch;
    const sinew_matrix *b = &transfer->system.b;
    double complex *responses[2];
    bool regular = true;
    for (size_t side = 0; side < 2; side++) {
        responses[side] = SINEW_NEW(scratch, double complex, transfer->size);
        for (size_t k = 0; k < b->entry_count; k++)
            responses[side][b->entries[k].row] += b->entries[k].value * (1 + b->entries[k].column);
        if ((regular = regular && factor(transfer, side == 0 ? SCATTER : 0)))
            sinew_solve_transfer(transfer, responses[side]);
    }
    double size = 0, doubt = 0;
    for (size_t k = 0; k < transfer->size; k++)
        size = fmax(size, cabs(responses[1][k])), doubt = fmax(doubt, cabs(responses[1][k] - responses[0][k]));
    sinew_rewind(scratch, mark);
    return regular && doubt <= MOST_DOUBT * size;
}

static bool has_invariants(const sinew_linearization *job) {
    return sinew_has_invariants(&job->frozen.sim->plan);
}

bool sinew_factor_transfer(sinew_transfer *transfer, double rate) {
    for (size_t k = 0; k < transfer->size; k++)
        transfer->diagonal[k] = isnan(transfer->delays[k]) ? I * rate : cexp(I * rate * transfer->delays[k]);
    return has_invariants(transfer->job) ? factor_beyond_rounding(transfer) : factor(transfer, 0);
}

void sinew_solve_transfer(const sinew_transfer *transfer, double complex *vector) {
    sinew_reduce_vector(&transfer->pencil, transfer->diagonal, vector, transfer->reduced);
    sinew_solve_pivoted(&transfer->job->factors, transfer->reduced);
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
                has_invariants(job)
                    ? "the response at %.10g Hz is lost in rounding, beside a pole of the model or of its constraints; "
                      "ask for a frequency a little way off"
                    : "the model has a pole at %.10g Hz, so its response there has no bound; leave that frequency out",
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
