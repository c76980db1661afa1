// Whether an equilibrium is stable. Under forces that have a potential, I - step J is symmetric but for its scaling,
// so it has a negative pivot for each mode that grows faster than 1/step. Other models may have such pivots by chance.
#include "solve/stiff/implicit.h"
#include "study/steady/descent.h"

enum { SHORTENING = 4, MOST_ROUNDS = 40, CONVINCING_ROUNDS = 8 };

bool sinew_pivots_warn(const sinew_descent *descent) {
    const sinew_sparse *sparse = &descent->linear.sparse;
    for (const sinew_supernode *node = sparse->nodes; node < sparse->nodes + sparse->node_count; node++)
        for (size_t k = 0; k < node->width; k++)
            if (sparse->values[node->lower + k * node->height + k] < 0) return true;
    return false;
}

// Returns the size that it had.
static double normalise(const sinew_descent *descent, double *vector) {
    const double size = sinew_relative_size(descent, vector);
    for (size_t k = 0; size > 0 && k < descent->count; k++) vector[k] /= size;
    return size;
}

void sinew_scatter_mode(sinew_descent *descent) {
    for (size_t k = 0; k < descent->count; k++)
        descent->mode[k] = sinew_is_moving(descent->frozen, k) ? sinew_scatter(k) / descent->weights[k] : 0;
}

double sinew_iterate_mode(sinew_descent *descent, double part) {
    memcpy(descent->trial, descent->mode, descent->count * sizeof(double));
    if (!sinew_solve_step(descent, descent->trial)) return 0;
    for (size_t k = 0; k < descent->count; k++) descent->mode[k] = descent->trial[k] + part * descent->mode[k];
    return normalise(descent, descent->mode);
}

// After the shortening, a mode that grows does so by at least 4/3 in each round of inverse iteration.
bool sinew_find_growing_mode(sinew_descent *descent) {
    bool sound = false;
    while (!sound && descent->step * descent->rate > 1e-3)
        sound = sinew_factor_step(descent, descent->step / SHORTENING) && !sinew_pivots_warn(descent);
    sinew_scatter_mode(descent);
    int growing = 0;
    for (int round = 0; sound && round < MOST_ROUNDS && growing < CONVINCING_ROUNDS; round++)
        growing = sinew_iterate_mode(descent, 0) > 1.2 ? growing + 1 : 0;
    if (growing < CONVINCING_ROUNDS) return false;
    // Whatever the model conserves comes through a round unchanged, and so drops out of the difference.
    sinew_iterate_mode(descent, -1);
    return sinew_iterate_mode(descent, -1) > 0;
}
