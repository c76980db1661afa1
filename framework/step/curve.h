// Fitting curves to samples at the extrema of a Chebyshev polynomial, which include both ends.
#ifndef SINEW_STEP_CURVE_H
#define SINEW_STEP_CURVE_H

#include <sinew/follow.h>

typedef struct sinew_fitter {
    size_t degree;
    double places[SINEW_HIGHEST_DEGREE + 1];                            // of the samples, from 0 to 1
    double weights[SINEW_HIGHEST_DEGREE + 1][SINEW_HIGHEST_DEGREE + 1]; // by term and sample
} sinew_fitter;

sinew_fitter sinew_make_fitter(size_t degree);
sinew_curve sinew_fit_curve(const sinew_fitter *fitter, double from, double to, const double *samples);
// The size of its last two terms, which stands for its error; and of its first two that vary.
double sinew_curve_tail(const sinew_fitter *fitter, const sinew_curve *curve);
double sinew_curve_sweep(const sinew_curve *curve);
// A straight line between its ends, which cannot overshoot.
void sinew_straighten_curve(sinew_curve *curve);

#endif
