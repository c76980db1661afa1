// The slopes of a build's numbers by one input, where nothing tells their scale. The input's own size does not:
// sqrt(p - 101325) bends within a millionth of p, and 1 + d loses a millionth of a small d in rounding.
//
// So the input moves by a ladder of steps, and each number takes the rungs on which Richardson's extrapolation of its
// secants agrees best with itself. The ladder is extended only as far as some number needs.
#ifndef SINEW_STUDY_GRADIENT_LADDER_H
#define SINEW_STUDY_GRADIENT_LADDER_H

#include "base/arena.h"

typedef struct sinew_ladder_request {
    void (*build)(void *context, double *numbers); // all are NaN if it refuses the input
    void *context;
    size_t count;
    const double *base;   // the numbers where the input is
    const bool *is_scale; // by number: a jump in it changes no result, though other numbers jump with it
    double *input;
    double size; // of the input, or 1 if that stands for zero
    bool is_zero;
} sinew_ladder_request;

// A slope is NaN at a jump, and wherever no step gives six digits of it. On a kink it is the mean of the two. Returns
// the size, or less if some number bends within that.
double sinew_climb_ladder(const sinew_ladder_request *of, double *slopes, sinew_arena *arena);

#endif
