// The lowest modes of a large part, by ARPACK on (shift I - A)^-1, whose largest eigenvalues they are.
//
// One Krylov space holds only one of several equal modes, and symmetric structures have many. So what has been found
// is taken out of the operator, and the search is repeated until it turns up nothing lower.
#include "study/linear/modes.h"

#include "base/hash.h"
#include "base/library.h"
#include "study/linear/pencil.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_RESTARTS = 40, MOST_SHIFTS = 8, SPARE_VALUES = 2, SPARE_DIRECTIONS = 16, MOST_REFINEMENTS = 3 };

static const double TOLERANCE = 1e-10, LOOSEST_TOLERANCE = 1e-5, ROUGH_TOLERANCE = 1e-2;
// The first over the bound on the eigenvalues, and later ones over the highest mode that is wanted.
static const double FIRST_SHIFT = 1e-6, LATER_SHIFT = 1e-2;
static const double WIDEST_RANGE = 1e4; // of the operator's eigenvalues, if the smaller are to keep their digits

typedef struct arpack {
    void (*iterate)(int *request, const char *kind, int size, const char *which, int wanted, double tolerance,
                    double *residual, int directions, double *basis, int stride, int *settings, int *pointers,
                    double *vectors, double *work, int work_size, int *info);
    void (*extract)(int with_vectors, const char *form, const int *chosen, double *real, double *imaginary,
                    double *eigenvectors, int their_stride, double real_shift, double imaginary_shift, double *spare,
                    const char *kind, int size, const char *which, int wanted, double tolerance, double *residual,
                    int directions, double *basis, int stride, int *settings, int *pointers, double *vectors,
                    double *work, int work_size, int *info);
} arpack;

typedef struct search {
    sinew_linearization *job;
    sinew_modal_part *part;
    sinew_arena *scratch;
    arpack library;
    size_t size, wanted, solves;
    double shift, radius, tolerance;
    int refinements;
    sinew_pencil pencil;
    sinew_sparse factors;
    size_t *slots;
    double complex *diagonal, *vector, *reduced, *residual;
    double *scales, *ordered, *change;
    double *start;                         // of the next run, which overwrites it
    SINEW_LIST_OF(double *) basis, images; // of what has been found: orthonormal, and the operator times those
} search;

// ---- The operator ----

static void solve(const search *work, double complex *vector) {
    const uint32_t *position = work->factors.position;
    sinew_reduce_vector(&work->pencil, work->diagonal, vector, work->reduced);
    for (size_t k = 0; k < work->pencil.size; k++) work->ordered[position[k]] = creal(work->reduced[k]);
    sinew_solve_sparse(&work->factors, work->ordered);
    for (size_t k = 0; k < work->pencil.size; k++) work->reduced[k] = work->ordered[position[k]];
    sinew_expand_vector(&work->pencil, work->diagonal, work->reduced, vector);
}

static void find_residual(const search *work, const double *given) {
    for (size_t k = 0; k < work->size; k++)
        work->residual[k] = given[k] * work->scales[k] - work->shift * work->vector[k];
    sinew_add_product(work->part->a, work->vector, work->residual);
}

// In balanced units. Only what the constraints allow comes through.
static void apply(search *work, const double *given, double *image) {
    sinew_frozen *frozen = &work->job->frozen;
    const uint32_t *kept = work->job->kept.items, *states = work->part->states;
    sinew_note_progress(frozen, 1 - exp(-(double)work->solves++ / (double)(40 + 6 * work->wanted)));
    for (size_t k = 0; k < work->size; k++) work->vector[k] = given[k] * work->scales[k];
    solve(work, work->vector);
    for (int round = 0; round < work->refinements; round++) {
        find_residual(work, given);
        solve(work, work->residual);
        for (size_t k = 0; k < work->size; k++) work->vector[k] += work->residual[k];
    }
    for (size_t k = 0; k < work->size; k++) work->change[kept[states[k]]] = creal(work->vector[k]);
    sinew_project_change(frozen, work->change);
    for (size_t k = 0; k < work->size; k++) image[k] = work->change[kept[states[k]]] / work->scales[k];
}

static double dot(const double *a, const double *b, size_t count) {
    double sums[SINEW_LANES] = {0}, sum = 0;
    size_t k = 0;
    for (; k + SINEW_LANES <= count; k += SINEW_LANES)
        for (size_t lane = 0; lane < SINEW_LANES; lane++) sums[lane] += a[k + lane] * b[k + lane];
    for (; k < count; k++) sum += a[k] * b[k];
    for (size_t lane = 0; lane < SINEW_LANES; lane++) sum += sums[lane];
    return sum;
}

static void deflate(const search *work, double *vector) {
    for (size_t index = 0; index < work->basis.count; index++) {
        const double *found = work->basis.items[index], part = dot(found, vector, work->size);
        for (size_t k = 0; k < work->size; k++) vector[k] -= part * found[k];
    }
}

static double *scatter(const search *work, double *vector) {
    for (size_t k = 0; k < work->size; k++) vector[k] = sinew_scatter(sinew_mix(work->solves, k) >> 32);
    return vector;
}

// The factors do not pivot, so a trial tells how often a solution has to be refined. Fails if that does not help.
static bool factor(search *work) {
    memset(work->factors.values, 0, work->factors.value_count * sizeof(double));
    for (size_t k = 0; k < work->size; k++) work->diagonal[k] = work->shift;
    for (size_t k = 0; k < work->pencil.term_count; k++)
        work->factors.values[work->slots[k]] += creal(sinew_pencil_term(&work->pencil, work->diagonal, k));
    if (!sinew_factor_sparse(&work->factors)) return false;
    double *given = scatter(work, work->start), *image = SINEW_NEW(work->scratch, double, work->size);
    for (work->refinements = 0; work->refinements <= MOST_REFINEMENTS; work->refinements++) {
        apply(work, given, image);
        find_residual(work, given);
        double error = 0, size = 0;
        for (size_t k = 0; k < work->size; k++) {
            error += fabs(creal(work->residual[k])) / work->scales[k];
            size += fabs(given[k]) + work->radius * fabs(creal(work->vector[k])) / work->scales[k];
        }
        if (error <= 1e-14 * size) return true;
    }
    return false;
}

// ---- One run of ARPACK ----

typedef struct run {
    search *work;
    int wanted;
    double tolerance;
    int count;     // of the eigenvalues that converged
    double *basis; // their Schur vectors
    double *real, *imaginary;
} run;

static void run_alone(void *context) {
    enum { EXACT_SHIFTS, RESTARTS = 2, CONVERGED = 4, MODE = 6 };
    run *own = context;
    search *work = own->work;
    const int size = (int)work->size, left = size - (int)work->basis.count, enough = 2 * own->wanted + SPARE_DIRECTIONS;
    const int directions = enough < left ? enough : left, work_size = 3 * directions * (directions + 2);
    if (directions < own->wanted + 2) return;
    double *residual = work->start, *vectors = SINEW_NEW(work->scratch, double, 3 * work->size);
    double *space = SINEW_NEW(work->scratch, double, (size_t)(work_size + 3 * directions));
    own->basis = SINEW_NEW(work->scratch, double, work->size *(size_t)directions);
    own->real = SINEW_NEW(work->scratch, double, 2 * (size_t)directions), own->imaginary = own->real + directions;
    int settings[11] = {[EXACT_SHIFTS] = 1, [RESTARTS] = MOST_RESTARTS, [MODE] = 1}, pointers[14] = {0};
    int request = 0, info = 1; // which says that the start is given
    deflate(work, residual);
    for (;;) {
        work->library.iterate(&request, "I", size, "LM", own->wanted, own->tolerance, residual, directions, own->basis,
                              size, settings, pointers, vectors, space, work_size, &info);
        if (abs(request) != 1) break;
        double *image = vectors + pointers[1] - 1;
        apply(work, vectors + pointers[0] - 1, image);
        deflate(work, image);
        if (!isfinite(dot(image, image, work->size))) return; // LAPACK would end the process
    }
    if (info < 0 || settings[CONVERGED] == 0) return;
    work->library.extract(1, "P", SINEW_NEW(work->scratch, int, (size_t)directions), own->real, own->imaginary,
                          own->basis, size, 0, 0, space + work_size, "I", size, "LM", own->wanted, own->tolerance,
                          residual, directions, own->basis, size, settings, pointers, vectors, space, work_size, &info);
    if (info == 0) own->count = settings[CONVERGED];
}

// ARPACK keeps the state of a run in statics of its own, so simulations take turns.
static run run_arpack(search *work, size_t wanted, double tolerance) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    run own = {.work = work, .wanted = (int)wanted, .tolerance = tolerance};
    pthread_mutex_lock(&turn);
    const sinew_status status = sinew_try(work->scratch->fault, run_alone, &own);
    pthread_mutex_unlock(&turn);
    if (status != SINEW_OK) sinew_raise_again(work->scratch->fault);
    return own;
}

// ---- The search at one shift ----

static double complex eigenvalue_of(const search *work, double real, double imaginary) {
    return work->shift - 1 / (real + I * imaginary);
}

static void keep_found(search *work, const run *found) {
    for (size_t index = 0; index < (size_t)found->count; index++) {
        double *vector = found->basis + index * work->size, *image = SINEW_NEW(work->scratch, double, work->size);
        deflate(work, vector);
        const double length = sqrt(dot(vector, vector, work->size));
        for (size_t k = 0; k < work->size; k++) vector[k] /= length;
        apply(work, vector, image);
        SINEW_APPEND(work->scratch, work->basis, vector);
        SINEW_APPEND(work->scratch, work->images, image);
    }
}

static int rising(const void *first, const void *second) {
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

// Gives the part the modes within the basis, with their vectors in its terms. Returns the rate of the highest that is
// wanted, or infinity if there are too few.
static double solve_within_basis(const search *work) {
    const size_t count = work->part->count = work->basis.count;
    double *matrix = SINEW_NEW(work->scratch, double, count *count), *rates = SINEW_NEW(work->scratch, double, count);
    for (size_t k = 0; k < count * count; k++)
        matrix[k] = dot(work->basis.items[k % count], work->images.items[k / count], work->size);
    sinew_spectrum *spectrum = &work->part->spectrum;
    *spectrum = sinew_find_spectrum(matrix, count, true, work->scratch);
    if (spectrum->problem) return 0;
    for (size_t k = 0; k < count; k++) {
        const double complex value = eigenvalue_of(work, spectrum->real[k], spectrum->imaginary[k]);
        spectrum->real[k] = creal(value), spectrum->imaginary[k] = cimag(value);
    }
    spectrum->radius = work->radius;
    sinew_mend_zeros(spectrum, count);
    size_t modes = 0;
    for (size_t k = 0; k < count; k++)
        if (spectrum->imaginary[k] >= 0) rates[modes++] = hypot(spectrum->real[k], spectrum->imaginary[k]);
    qsort(rates, modes, sizeof *rates, rising);
    return modes < work->wanted ? INFINITY : rates[work->wanted - 1];
}

// By a rough search, which leaves a good start for a close one.
static bool may_lack_modes(search *work, double highest) {
    const sinew_arena mark = *work->scratch;
    scatter(work, work->start);
    const run rough = run_arpack(work, SPARE_VALUES, ROUGH_TOLERANCE);
    bool may = rough.count == 0;
    for (int k = 0; k < rough.count; k++)
        may |= cabs(eigenvalue_of(work, rough.real[k], rough.imaginary[k])) < (1 + ROUGH_TOLERANCE / 10) * highest;
    if (rough.count > 0) memcpy(work->start, rough.basis, work->size * sizeof *work->start);
    sinew_rewind(work->scratch, mark);
    return may;
}

// Returns the rate of the highest mode that is wanted, or NaN if the search does not converge.
static double search_at_shift(search *work) {
    memset(&work->basis, 0, sizeof work->basis), memset(&work->images, 0, sizeof work->images);
    double highest = INFINITY;
    for (size_t asked = 2 * work->wanted + SPARE_VALUES;; asked = SPARE_VALUES) {
        if (isinf(highest)) scatter(work, work->start);
        const run found = run_arpack(work, asked, work->tolerance);
        if (found.count == 0) return NAN;
        bool lower = false;
        for (int k = 0; k < found.count; k++)
            lower |=
                cabs(eigenvalue_of(work, found.real[k], found.imaginary[k])) < (1 - 10 * work->tolerance) * highest;
        if (!lower) return highest;
        keep_found(work, &found);
        highest = solve_within_basis(work);
        if (highest < work->shift || (isfinite(highest) && !may_lack_modes(work, highest))) return highest;
    }
}

// The shift must be well below the highest mode, so as to rank them as zero would. But a mode at zero must not tower
// over the rest.
static bool suits(const search *work, double highest) {
    const double nearest = sinew_distance_to_spectrum(&work->part->spectrum, work->part->count, work->shift, 0);
    return highest == 0 || (work->shift < 2 * LATER_SHIFT * highest && highest < WIDEST_RANGE * nearest);
}

// ---- The whole ----

static void prepare(search *work) {
    static const sinew_symbol symbols[] = {
        {"dnaupd_c", offsetof(arpack, iterate)}, {"dneupd_c", offsetof(arpack, extract)}, {0}};
    sinew_arena *scratch = work->scratch;
    sinew_load_library(scratch->fault, "the lowest modes of a large model need ARPACK", "libarpack.so.2", symbols,
                       &work->library);
    if (work->size > INT_MAX / 3) sinew_out_of_memory(scratch->fault);
    const sinew_pencil *pencil = &work->pencil;
    work->pencil = sinew_make_pencil(work->part->a, scratch);
    work->factors = sinew_lay_out_sparse(pencil->size, pencil->terms, pencil->term_count, true,
                                         work->job->sim->plan.isa, scratch, scratch);
    if (!work->factors.complete)
        sinew_raise(scratch->fault, SINEW_FAILED, NULL,
                    "the modes of %zu connected states need more memory than there is", work->size);
    work->slots = SINEW_NEW(scratch, size_t, pencil->term_count);
    for (size_t k = 0; k < pencil->term_count; k++)
        work->slots[k] = sinew_sparse_slot(&work->factors, pencil->terms[k]);
    double complex **vectors[] = {&work->diagonal, &work->vector, &work->reduced, &work->residual};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = SINEW_NEW(scratch, double complex, work->size);
    work->scales = SINEW_NEW(scratch, double, work->size);
    work->start = SINEW_NEW(scratch, double, work->size);
    work->ordered = SINEW_NEW(scratch, double, pencil->size);
    work->change = SINEW_NEW(scratch, double, work->job->frozen.count);
    work->radius = sinew_balance(work->part->a, work->scales, scratch);
}

static void find_spectrum(search *work) {
    prepare(work);
    work->shift = FIRST_SHIFT * work->radius, work->tolerance = TOLERANCE;
    for (int attempt = 0;; attempt++) {
        if (attempt == MOST_SHIFTS)
            sinew_raise(work->scratch->fault, SINEW_FAILED, NULL, "the search for the lowest modes did not converge");
        const sinew_arena mark = *work->scratch;
        const bool factored = factor(work);
        const double highest = factored ? search_at_shift(work) : NAN;
        if (!isnan(highest) && suits(work, highest)) return;
        // The shift may be too high. Or else the modes lie too close to tell apart, as overdamped ones do about k/c.
        if (factored && isnan(highest) && attempt > 0)
            work->tolerance = fmin(1000 * work->tolerance, LOOSEST_TOLERANCE);
        work->shift = !factored ? 30 * work->shift : isnan(highest) ? work->shift / 1000 : LATER_SHIFT * highest;
        sinew_rewind(work->scratch, mark);
    }
}

// Of the pencil, by a product with two scattered vectors. Rounding hardly moves the modes of such a one.
static bool is_symmetric(const search *work) {
    double skew = 0, size = 0;
    for (size_t k = 0; k < work->pencil.term_count; k++) {
        const sinew_entry at = work->pencil.terms[k];
        const double part = creal(sinew_pencil_term(&work->pencil, work->diagonal, k)) *
                            (sinew_scatter(at.row) * sinew_scatter(3 * (size_t)at.column) -
                             sinew_scatter(3 * (size_t)at.row) * sinew_scatter(at.column));
        skew += part, size += fabs(part);
    }
    return fabs(skew) <= 1e-12 * size;
}

// Whether a second search, at a slightly different shift, disagrees about the modes that are wanted.
static bool moves_with_rounding(const search *work) {
    const sinew_spectrum *first = &work->part->spectrum;
    sinew_modal_part part = *work->part;
    search again = *work;
    again.part = &part, again.shift *= 0.9;
    const double highest = factor(&again) ? search_at_shift(&again) : NAN;
    if (!isfinite(highest)) return true;
    for (size_t k = 0; k < part.count; k++) {
        const double real = part.spectrum.real[k], imaginary = part.spectrum.imaginary[k];
        if (hypot(real, imaginary) <= highest && sinew_distance_to_spectrum(first, work->part->count, real, imaginary) >
                                                     10 * LOOSEST_TOLERANCE * highest + 1e-7 * work->radius)
            return true;
    }
    return false;
}

static void search_part(void *context) {
    search *work = context;
    sinew_arena *lasting = &work->job->frozen.model->scratch;
    sinew_spectrum *spectrum = &work->part->spectrum;
    find_spectrum(work);
    if (spectrum->problem) sinew_raise(lasting->fault, SINEW_FAILED, NULL, "found no modes: %s", spectrum->problem);
    const size_t count = work->part->count, size = work->size;
    double *basis = SINEW_NEW(work->scratch, double, count *size);
    for (size_t index = 0; index < count; index++)
        for (size_t k = 0; k < size; k++) basis[index * size + k] = work->basis.items[index][k] * work->scales[k];
    spectrum->vectors = sinew_combine(basis, size, count, spectrum->vectors, count, lasting);
    spectrum->real = sinew_duplicate(lasting, spectrum->real, count, sizeof(double));
    spectrum->imaginary = sinew_duplicate(lasting, spectrum->imaginary, count, sizeof(double));
    work->part->is_sensitive = !is_symmetric(work) && moves_with_rounding(work);
}

void sinew_find_lowest_modes(sinew_linearization *job, sinew_modal_part *part, size_t wanted) {
    sinew_arena scratch = {.fault = job->lasting->fault};
    search work = {.job = job, .part = part, .scratch = &scratch, .size = part->a.rows.count, .wanted = wanted};
    const sinew_status status = sinew_try(scratch.fault, search_part, &work);
    sinew_clear(&scratch);
    if (status != SINEW_OK) sinew_raise_again(scratch.fault);
}
