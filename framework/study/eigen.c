#include "study/eigen.h"

#include "base/hash.h"
#include "solve/solver.h"
#include "study/balance.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <string.h>

static const double SPLIT_ZERO = 2e-7; // of the radius: what rounding makes of the double zero of a free motion

// Fortran passes the lengths of the four words last.
typedef void dgeevx(const char *balance, const char *want_left, const char *want_right, const char *want_conditions,
                    const int *size, double *matrix, const int *stride, double *real, double *imaginary, double *left,
                    const int *left_stride, double *right, const int *right_stride, int *low, int *high, double *scales,
                    double *norm, double *value_conditions, double *vector_conditions, double *work,
                    const int *work_size, int *integer_work, int *info, size_t, size_t, size_t, size_t);

static dgeevx *load_dgeevx(sinew_arena *arena, const char **problem) {
#ifdef SINEW_LAPACK_LIBRARY
    void *library = dlopen(SINEW_LAPACK_LIBRARY, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    void *address = library ? dlsym(library, "dgeevx_") : NULL;
    if (!address) *problem = sinew_print(arena, "LAPACK cannot be loaded: %s", dlerror());
    if (library) dlclose(library);
    dgeevx *function = NULL;
    memcpy((void *)&function, (const void *)&address, sizeof address);
    return function;
#else
    *problem = sinew_print(arena, "this sinew was built without LAPACK (liblapack-dev on Debian, -Dlapack=enabled)");
    return NULL;
#endif
}

// `balance` is LAPACK's word for its own balancing. With a `jitter`, each entry is moved by about that part of itself.
static sinew_spectrum solve(const double *given, size_t size, bool with_vectors, const char *balance, double jitter,
                            sinew_arena *arena) {
    sinew_spectrum found = {.real = SINEW_NEW(arena, double, size), .imaginary = SINEW_NEW(arena, double, size)};
    dgeevx *lapack = size > 0 ? load_dgeevx(arena, &found.problem) : NULL;
    if (!lapack) return found;
    if (with_vectors) found.vectors = SINEW_NEW(arena, double, size *size);
    const sinew_arena mark = *arena;
    double *matrix = SINEW_NEW(arena, double, size *size), *scales = SINEW_NEW(arena, double, size);
    for (size_t k = 0; k < size * size; k++)
        matrix[k] = given[k] * (1 + jitter * sinew_scatter(sinew_mix(size, k) >> 32));
    const int order = (int)size, one = 1;
    int work_size = -1, info = 0, low, high, no_integers; // the first call asks how much it wants
    double wanted = 0, norm, unused, *vectors = with_vectors ? found.vectors : &unused, *work = &wanted;
    for (int call = 0; call < 2; call++) {
        if (call > 0) work = SINEW_NEW(arena, double, (size_t)(work_size = (int)wanted));
        lapack(balance, "N", with_vectors ? "V" : "N", "N", &order, matrix, &order, found.real, found.imaginary,
               &unused, &one, vectors, &order, &low, &high, scales, &norm, &unused, &unused, work, &work_size,
               &no_integers, &info, 1, 1, 1, 1);
    }
    sinew_rewind(arena, mark);
    if (info != 0) found.problem = "LAPACK's search for the eigenvalues did not converge";
    for (size_t k = 0; k < size; k++) found.radius = fmax(found.radius, hypot(found.real[k], found.imaginary[k]));
    return found;
}

sinew_spectrum sinew_find_spectrum(const double *matrix, size_t size, bool with_vectors, sinew_arena *arena) {
    return solve(matrix, size, with_vectors, "B", 0, arena);
}

// ---- Errors ----

double sinew_distance_to_spectrum(const sinew_spectrum *spectrum, size_t count, double real, double imaginary) {
    double least = INFINITY;
    for (size_t k = 0; k < count; k++)
        least = fmin(least, hypot(spectrum->real[k] - real, spectrum->imaginary[k] - imaginary));
    return least;
}

// By how far each moves when the last bits of the matrix change. A condition number would not do, since it is infinite
// at a double root, as of critical damping, which keeps half its digits. Rounding spreads a cluster of m roots into a
// ring, where each lands within 1/m of its radius from some other. So a shift counts as often as others are like it.
// Returns the largest.
static double find_errors(sinew_spectrum *spectrum, const double *matrix, size_t size, const char *balance,
                          sinew_arena *arena) {
    const sinew_spectrum other = solve(matrix, size, false, balance, 16 * DBL_EPSILON, arena);
    double *shifts = SINEW_NEW(arena, double, size), largest = 0;
    spectrum->errors = SINEW_NEW(arena, double, size);
    if (other.problem) spectrum->problem = other.problem;
    for (size_t k = 0; k < size; k++)
        shifts[k] = sinew_distance_to_spectrum(&other, size, spectrum->real[k], spectrum->imaginary[k]);
    for (size_t k = 0; k < size; k++) {
        double alike = 0;
        for (size_t j = 0; shifts[k] > SPLIT_ZERO * spectrum->radius && j < size; j++)
            alike += shifts[j] > shifts[k] / 10;
        largest = fmax(largest, spectrum->errors[k] = shifts[k] * fmax(alike / 2, 1));
    }
    return largest;
}

static sinew_matrix list_entries(const double *matrix, size_t size, sinew_arena *arena) {
    SINEW_LIST_OF(sinew_matrix_entry) entries = {0};
    for (size_t k = 0; k < size * size; k++)
        if (matrix[k] != 0)
            SINEW_APPEND(arena, entries, (sinew_matrix_entry){(uint32_t)(k % size), (uint32_t)(k / size), matrix[k]});
    return (sinew_matrix){{NULL, size}, {NULL, size}, entries.items, entries.count};
}

static void restore_vectors(const sinew_spectrum *spectrum, sinew_balancing by, size_t size, sinew_arena *arena) {
    double *ordered = SINEW_NEW(arena, double, size);
    for (double *vector = spectrum->vectors; vector < spectrum->vectors + size * size; vector += size) {
        memcpy(ordered, vector, size * sizeof *vector);
        for (size_t k = 0; k < size; k++) vector[by.order[k]] = ordered[k];
    }
    for (size_t k = 0; k < size; k++) {
        double *real = spectrum->vectors + k * size;
        if (spectrum->imaginary[k] >= 0)
            sinew_unbalance_vector(by.exponents, size, real, spectrum->imaginary[k] > 0 ? real + size : NULL);
    }
}

// Full balancing is not the first choice, since it magnifies the errors of the vectors.
void sinew_check_spectrum(sinew_spectrum *spectrum, const double *matrix, size_t size, sinew_arena *arena) {
    if (spectrum->problem) return;
    const double error = find_errors(spectrum, matrix, size, "B", arena);
    if (error <= SPLIT_ZERO * spectrum->radius) return;
    const sinew_balancing by = sinew_balance_fully(list_entries(matrix, size, arena), arena);
    double *balanced = SINEW_NEW(arena, double, size *size);
    for (size_t k = 0; k < size * size; k++) {
        const size_t row = by.order[k % size], column = by.order[k / size];
        balanced[k] = ldexp(matrix[column * size + row], by.exponents[column] - by.exponents[row]);
    }
    sinew_spectrum better = solve(balanced, size, spectrum->vectors != NULL, "N", 0, arena);
    if (better.problem || !(find_errors(&better, balanced, size, "N", arena) < error / 10) || better.problem) return;
    if (better.vectors) restore_vectors(&better, by, size, arena);
    *spectrum = better;
}
