// Steps and their times, and a burst of whole fixed steps that are taken in one go. Compiled plans include this too.
#ifndef SINEW_SOLVE_BURST_H
#define SINEW_SOLVE_BURST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct sinew_stride {
    double from, to;
    double length;    // to - from, but exactly `dt` for a whole step of a fixed grid
    double held_time; // what comparisons with `t` see; they give the same answers all the way from `from` to `to`
} sinew_stride;

static inline sinew_stride sinew_stride_of(double from, double to, double length) {
    return (sinew_stride){from, to, length, from + length / 2};
}

static inline double sinew_time_of_node(const sinew_stride *stride, double node) {
    return node == 1 ? stride->to : stride->from + node * stride->length;
}

// The instants (start + tick*period)/scale.
typedef struct sinew_grid {
    double start, period, scale;
} sinew_grid;

static inline double sinew_grid_time(sinew_grid grid, double tick) {
    return (grid.start + tick * grid.period) / grid.scale;
}

enum { SINEW_MOST_CHAINED = 4 }; // stages, in a method where each builds on the one before it alone

typedef struct sinew_burst {
    size_t steps;
    // The first step ends at `tick`, and may begin at a switch. The others are whole, and well clear of any.
    double first_times[SINEW_MOST_CHAINED], first_held_time;
    sinew_grid grid;
    double tick, length;
    const double *nodes;
    double weights[SINEW_MOST_CHAINED], advances[SINEW_MOST_CHAINED]; // as in a sinew_advance
    const double *states;
    double *before; // gets the states at the start of the last step
} sinew_burst;

static inline double sinew_time_in_burst(const sinew_burst *burst, size_t step, int stage, bool held) {
    if (step == 0) return held ? burst->first_held_time : burst->first_times[stage];
    const double tick = burst->tick + (double)(ptrdiff_t)step;
    const sinew_stride stride =
        sinew_stride_of(sinew_grid_time(burst->grid, tick - 1), sinew_grid_time(burst->grid, tick), burst->length);
    return held ? stride.held_time : sinew_time_of_node(&stride, burst->nodes[stage]);
}

typedef struct sinew_stepper sinew_stepper;
struct sinew_stepper {
    bool (*take)(sinew_stepper *stepper, const sinew_burst *burst); // if it cannot, the ordinary steps must
    size_t fewest;                                                  // steps that are worth a burst
};

#endif
