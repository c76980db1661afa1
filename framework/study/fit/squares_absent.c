// A build without CMinpack.
#include "study/fit/squares.h"

const sinew_minpack *sinew_load_minpack(sinew_arena *arena) {
    sinew_refuse(arena->fault, NULL,
                 "this build cannot fit: install CMinpack (libcminpack-dev) and build with -Dcminpack=enabled");
}

sinew_convergence sinew_solve_squares(sinew_squares *problem, sinew_arena *arena) {
    (void)problem, (void)arena;
    return SINEW_NO_START;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the other build writes them
void sinew_find_covariance(const sinew_squares *problem, const double *sizes, double *covariance, bool *undetermined,
                           sinew_arena *arena) {
    (void)problem, (void)sizes, (void)covariance, (void)undetermined, (void)arena;
}
