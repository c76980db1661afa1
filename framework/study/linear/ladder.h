// A derivative whose scale is not known. Central differences are taken on a ladder of steps, from far too long to far
// too short, and extrapolated; the answer comes from where three neighbours agree best.
#ifndef SINEW_STUDY_LINEAR_LADDER_H
#define SINEW_STUDY_LINEAR_LADDER_H

#include <stdbool.h>

enum { SINEW_RUNGS = 48 };

// Start one as {0}.
typedef struct sinew_ladder {
    double difference, estimate, gap; // of the latest rung
    double best, best_error;          // the error is relative, and 0 while there is no best
    double rise;                      // across the latest rung
    int run;                          // of rungs in a row with finite values
} sinew_ladder;

double sinew_rung_reach(int rung);
// The step to either side of `at` on the rung of that reach, or 0 if the ladder does not go so far down.
double sinew_rung_step(double at, double reach);
// Takes the function's rise across a rung of this width. `size` is that of the terms that make up the function.
void sinew_climb_down(sinew_ladder *ladder, double rise, double width, double size);
// NaN if the function jumps, or is not finite on both sides.
double sinew_ladder_result(const sinew_ladder *ladder, double size);

#endif
