// The tables of the explicit Runge-Kutta methods, and the driver that they all share.
#ifndef SINEW_SOLVE_TABLEAU_H
#define SINEW_SOLVE_TABLEAU_H

#include "solve/solver.h"

enum { SINEW_MOST_STAGES = 16, SINEW_MOST_DENSE_ROWS = 4 };

// Stage k takes the slope at nodes[k] of the step, where the states have moved by rows[k] of the earlier slopes.
// rows[stages] gives the step's result. A controlled method takes the slope there too, as the next step's first.
typedef struct sinew_tableau {
    int order, stages;
    double nodes[SINEW_MOST_STAGES];
    double rows[SINEW_MOST_STAGES][SINEW_MOST_STAGES];

    double error[SINEW_MOST_STAGES];        // the result less one of lower order
    double crude_result[SINEW_MOST_STAGES]; // of lower order still, to temper that estimate; or zeros
    double stability_limit;                 // of step*|eigenvalue|, on the negative real axis

    // Dense output is the cubic Hermite interpolant plus p^2 q^2 (dense[0] + p (dense[1] + q (dense[2] + p dense[3]))),
    // at the part p = 1 - q of the step. It may need further stages.
    int dense_stages;
    double dense[SINEW_MOST_DENSE_ROWS][SINEW_MOST_STAGES];
} sinew_tableau;

extern const sinew_tableau sinew_euler_table, sinew_heun_table, sinew_midpoint_table, sinew_rk3_table, sinew_rk4_table,
    sinew_dopri5_table, sinew_dop853_table;

// Takes the stages from `first` to before `end`. Each one's sink moves the states on to the next.
static inline void sinew_take_stages(sinew_solver *solver, const sinew_tableau *table, sinew_sink *const *sinks,
                                     int first, int end) {
    for (int k = first; k < end; k++)
        solver->problem.calls->derive(solver, sinew_time_of_node(&solver->stride, table->nodes[k]), sinks[k]);
}

// The weight of each slope in the dense output at a part of the step. Only `rows` of the table's `dense` count.
void sinew_dense_weights(const sinew_tableau *table, int rows, double part, double *weights);

#endif
