#include "solve/stiff/implicit.h"

#include <sinew/machinery.h>

// As integers, magnitudes keep their order, NaN comes last, and the loop vectorises.
SINEW_INLINE double weighted_size(const double *values, const double *weights, size_t count) {
    int64_t largest = 0;
    for (size_t k = 0; k < count; k++) {
        const double part = fabs(values[k] * weights[k]);
        int64_t bits;
        memcpy(&bits, &part, sizeof bits);
        largest = bits > largest ? bits : largest;
    }
    double size;
    memcpy(&size, &largest, sizeof size);
    return size;
}

#define SIZER(name, isa, attributes)                                                                                   \
    attributes static double name##_##isa(const double *values, const double *weights, size_t count) {                 \
        return name(values, weights, count);                                                                           \
    }
SINEW_FOR_EACH_ISA(SIZER, weighted_size)

double sinew_weighted_size(sinew_isa isa, const double *values, const double *weights, size_t count) {
    static double (*const sizers[SINEW_ISA_COUNT])(const double *, const double *, size_t) =
        SINEW_BY_ISA(SINEW_ISA_NAME, weighted_size);
    return count <= SINEW_FEW_STATES ? weighted_size(values, weights, count) : sizers[isa](values, weights, count);
}

size_t sinew_heaviest_state(const double *values, const double *weights, size_t count) {
    size_t found = 0;
    for (size_t k = 1; k < count; k++)
        if (fabs(values[k] * weights[k]) > fabs(values[found] * weights[found])) found = k;
    return found;
}

void sinew_find_weights(sinew_solver *solver, const double *before, const double *after, double length,
                        double *restrict weights) {
    sinew_update_floors(solver, before, after, NULL, length);
    for (size_t k = 0, count = solver->count; k < count; k++)
        weights[k] = 1 / sinew_allowed_error(solver, k, before[k], after[k]);
}

void sinew_ease_weights(const sinew_solver *solver, const double *before, const double *after, double length,
                        double *weights) {
    const bool *strict = solver->tolerance->may_be_thrown;
    if (!strict) return;
    const double share = solver->tolerance->time_error / length;
    for (size_t k = 0; share > 0 && k < solver->count; k++) {
        const double from = fabs(before[k]), to = fabs(after[k]);
        const bool leaves_zero = from <= 1e-3 * to || (from <= to && from >= sinew_peak_of(solver, k));
        if (strict[k] && from > 0 && leaves_zero)
            weights[k] = 1 / (1 / weights[k] + share * fabs(after[k] - before[k]));
    }
}
