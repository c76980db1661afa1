#include "step/quadrature.h"

#include "step/panel.h"

void sinew_add_to_quadrature(sinew_quadrature *own, double time, double end) {
    static const double weights[] = {1.0 / 70, 8.0 / 63, 8.0 / 35, 82.0 / 315, 8.0 / 35, 8.0 / 63, 1.0 / 70};
    sinew_solver *solver = own->solver;
    if (!own->sum) own->slopes = sinew_new_vector(solver), own->sum = sinew_new_vector(solver);
    double *sum = own->sum;
    if (own->summed == 0) memcpy(sum, solver->states, solver->count * sizeof *sum);
    const double weight = weights[own->summed++] * (end - solver->stride.from);
    sinew_find_slopes(solver, time, own->slopes);
    for (size_t k = 0; k < solver->count; k++) sum[k] += weight * own->slopes[k];
}

bool sinew_quadrature_agrees(sinew_quadrature *own, double end) {
    const double most = 10; // tolerances
    sinew_solver *solver = own->solver;
    if (end < solver->stride.to) own->summed = 0;
    if (own->summed == SINEW_PANEL_POINTS) sinew_move_within(solver, end);
    while (own->summed < SINEW_PANEL_POINTS) {
        const double time = sinew_time_in_panel(solver->stride.from, end, own->summed);
        sinew_move_within(solver, time);
        sinew_add_to_quadrature(own, time, end);
    }
    for (size_t k = 0; k < solver->count; k++)
        if (fabs(own->sum[k] - solver->states[k]) > most * sinew_tolerance_of(solver, k)) return false;
    return true;
}
