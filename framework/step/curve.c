#include "step/curve.h"

#include <float.h>
#include <math.h>

sinew_fitter sinew_make_fitter(size_t degree) {
    sinew_fitter fitter = {.degree = degree};
    for (size_t sample = 0; sample <= degree; sample++) {
        double angle = M_PI * (double)(degree - sample) / (double)degree;
        fitter.places[sample] = (1 + cos(angle)) / 2;
        for (size_t term = 0; term <= degree; term++)
            fitter.weights[term][sample] =
                cos((double)term * angle) * (sample % degree ? 1 : 0.5) * (term % degree ? 2 : 1) / (double)degree;
    }
    return fitter;
}

// A constant comes out exactly, and terms that are only rounding are dropped, since extrapolating would magnify them.
sinew_curve sinew_fit_curve(const sinew_fitter *fitter, double from, double to, const double *samples) {
    sinew_curve curve = {from, to, samples[0], samples[fitter->degree], fitter->degree, {0}};
    for (size_t term = 0; term <= fitter->degree; term++)
        for (size_t sample = 1; sample <= fitter->degree; sample++)
            curve.terms[term] += fitter->weights[term][sample] * (samples[sample] - samples[0]);
    curve.terms[0] += samples[0];
    double rounding = 2 * DBL_EPSILON * (fabs(curve.terms[0]) + sinew_curve_sweep(&curve));
    while (curve.degree > 0 && fabs(curve.terms[curve.degree]) <= rounding) curve.terms[curve.degree--] = 0;
    return curve;
}

double sinew_curve_tail(const sinew_fitter *fitter, const sinew_curve *curve) {
    return fabs(curve->terms[fitter->degree - 1]) + fabs(curve->terms[fitter->degree]);
}

double sinew_curve_sweep(const sinew_curve *curve) {
    return fabs(curve->terms[1]) + fabs(curve->terms[2]);
}

void sinew_straighten_curve(sinew_curve *curve) {
    double first = curve->first, last = curve->last;
    *curve = (sinew_curve){curve->from, curve->to, first, last, 1, {(first + last) / 2, (last - first) / 2}};
}

sinew_curve sinew_curve_slope(const sinew_curve *curve) {
    sinew_curve slope = {.from = curve->from, .to = curve->to, .degree = curve->degree - (curve->degree > 0)};
    for (size_t k = curve->degree; k > 0; k--)
        slope.terms[k - 1] =
            (k < curve->degree ? slope.terms[k + 1] : 0) + 4 * (double)k * curve->terms[k] / (curve->to - curve->from);
    slope.terms[0] /= 2;
    slope.first = sinew_curve_at(&slope, slope.from);
    slope.last = sinew_curve_at(&slope, slope.to);
    return slope;
}
