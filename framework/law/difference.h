// Finite differences, for one element of one node: where its law is opaque, or the chain rule gives no answer.
#ifndef SINEW_LAW_DIFFERENCE_H
#define SINEW_LAW_DIFFERENCE_H

#include "base/arena.h"

// A function known only by its values. It reads its inputs from wherever they are.
typedef struct sinew_black_box {
    void (*run)(void *context, double *results);
    void *context;
    size_t count;          // of results
    double *base, *sizes;  // by result: its value, and the size of the terms that make it up
    double *above, *below; // likewise
    struct sinew_refinement *refinements;
    double precision; // of the results, relative to their sizes
} sinew_black_box;

// Runs it once.
sinew_black_box sinew_open_black_box(void (*run)(void *, double *), void *context, size_t count, sinew_arena *arena);
// The slopes of the results by one input, in one run: good enough for Newton's method. The step keeps the input's sign,
// is in proportion to at least `least`, and turns back at the edge of the domain. A slope that is still not finite is
// 0.
void sinew_difference_quickly(const sinew_black_box *box, double *input, double least, double *slopes);
// The same to 1e-7 at any scale, from central differences over 48 steps. It follows the quick ones of all inputs, which
// tell the sizes. At a kink a slope is the mean of the two, and at a jump or the edge of the domain it is NaN.
void sinew_difference_closely(const sinew_black_box *box, double *input, double *slopes);
// The same from steps of a quarter to a millionth of the input, or of `least`, which reach over an iteration's
// tolerance. `smooth` says by result whether a slope was found with no kink in reach.
void sinew_difference_broadly(const sinew_black_box *box, double *input, double least, double *slopes, bool *smooth);

// An input, and its part in a direction.
typedef struct sinew_perturbation {
    double *input, base, change;
} sinew_perturbation;

// The slopes along a direction, from one step to each side. A side that meets a jump, or leaves the domain, is left
// out.
void sinew_difference_along(const sinew_black_box *box, const sinew_perturbation *perturbations, size_t count,
                            double step, double *slopes);

#endif
