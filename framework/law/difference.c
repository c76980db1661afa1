#include "law/difference.h"

#include <float.h>
#include <math.h>
#include <string.h>

// Richardson's extrapolation of one slope, from longer steps to shorter ones.
typedef struct sinew_refinement {
    int run; // finite differences in a row
    double difference, estimate, gap, rise;
    double best, best_error; // the second is 0 while there is none
    double offset;           // the least by which the line of that slope has missed the point itself
    bool guarded;
} refinement;

static const double PRECISION = 1e-13;

sinew_black_box sinew_open_black_box(void (*run)(void *, double *), void *context, size_t count, sinew_arena *arena) {
    double *vectors = SINEW_NEW(arena, double, 4 * count);
    const sinew_black_box box = {run,
                                 context,
                                 count,
                                 vectors,
                                 vectors + count,
                                 vectors + 2 * count,
                                 vectors + 3 * count,
                                 SINEW_NEW(arena, refinement, count),
                                 PRECISION};
    run(context, box.base);
    for (size_t k = 0; k < count; k++) box.sizes[k] = fabs(box.base[k]);
    return box;
}

// Returns the step as it came out after rounding.
static double run_moved(const sinew_black_box *box, double *input, double step, double *results) {
    const double at = *input, moved = at + step;
    *input = moved;
    box->run(box->context, results);
    *input = at;
    return moved - at;
}

void sinew_difference_quickly(const sinew_black_box *box, double *input, double least, double *slopes) {
    const double wanted = copysign(0x1p-26 * fmax(fabs(*input), least), *input);
    const double step = run_moved(box, input, wanted, box->above);
    double back = 0;
    for (size_t k = 0; k < box->count; k++) {
        slopes[k] = (box->above[k] - box->base[k]) / step;
        if (!isfinite(slopes[k]) && back == 0) back = run_moved(box, input, -wanted, box->below);
        if (!isfinite(slopes[k])) slopes[k] = (box->below[k] - box->base[k]) / back;
        if (!isfinite(slopes[k])) slopes[k] = 0;
        box->sizes[k] += fabs(slopes[k] * *input);
    }
}

// ---- At any scale ----

enum { STEPS = 48, BROAD_STEPS = 9 };

// The ratio is no power of two, so that rounding errors do not agree from step to step.
static const double RATIO = 4.3, LONGEST = 1e8, SHORTEST = 1e-13, LOOSEST = 1e-3, WIDEST_GUARD = 1e-5;

// Generously, since constants that cancel each other do not show in the size.
static double rounding_of(double size, double precision) {
    return 1e-9 + precision * size;
}

// Long steps may agree on a slope that belongs to somewhere else, such as beyond a contact. Shorter ones overrule them
// by agreeing on another, or by differing by more than rounding can explain. But a line that leads right to the point
// stands if it fails only very near it: that is a guard against 0/0, or the cancellation in (cos(x) - 1)/x.
static void refine(refinement *own, double rise, double width, double rounding) {
    const double difference = rise / width, before = own->estimate;
    const double estimate = difference + (difference - own->difference) / (RATIO * RATIO - 1);
    const double gap = fabs(estimate - before), widest = gap > own->gap ? gap : own->gap;
    own->run = isfinite(difference) ? own->run + 1 : 0;
    own->difference = difference;
    own->estimate = estimate;
    own->gap = gap;
    own->rise = rise;
    const double scale = fabs(own->best), miss = fabs(difference - own->best);
    if (own->run > 0 && own->best_error > 0 && miss > 1e-2 * scale) {
        own->guarded |= width < WIDEST_GUARD && own->offset < 1e-2 * miss * width;
        if (!own->guarded && miss * width > rounding) own->best_error = 0;
    }
    if (own->run < 4 || !(widest < LOOSEST * fabs(before))) return;
    const double error = widest / fabs(before) + 1e-17, apart = fabs(before - own->best) / fabs(before);
    own->offset = fmin(own->best_error > 0 ? own->offset : INFINITY, (widest + DBL_EPSILON * fabs(before)) * width);
    const bool overrules = apart > 100 * error && (error < 1e-7 || (error < 1e-4 && apart > 1e-2));
    if (own->best_error > 0 && error >= own->best_error && !overrules) return;
    own->best = before;
    own->best_error = error;
}

static double result_of(const refinement *own, double size) {
    if (own->best_error > 0) return own->best;
    return own->run == 0 || fabs(own->rise) > 1e3 * rounding_of(size, PRECISION) ? NAN : 0;
}

static void descend(const sinew_black_box *box, double *input, double step, int rounds, double *slopes) {
    memset(box->refinements, 0, box->count * sizeof *box->refinements);
    for (int round = 0; isfinite(*input) && round < rounds && step >= SHORTEST * fabs(*input); round++) {
        const double width = run_moved(box, input, step, box->above) - run_moved(box, input, -step, box->below);
        for (size_t k = 0; k < box->count; k++)
            refine(&box->refinements[k], box->above[k] - box->below[k], width,
                   rounding_of(box->sizes[k], box->precision));
        step /= RATIO;
    }
    for (size_t k = 0; k < box->count; k++) slopes[k] = result_of(&box->refinements[k], box->sizes[k]);
}

void sinew_difference_closely(const sinew_black_box *box, double *input, double *slopes) {
    descend(box, input, LONGEST * fmax(fabs(*input), 1), STEPS, slopes);
}

void sinew_difference_broadly(const sinew_black_box *box, double *input, double least, double *slopes, bool *smooth) {
    descend(box, input, fmax(fabs(*input), least) / RATIO, BROAD_STEPS, slopes);
    for (size_t k = 0; k < box->count; k++) {
        const double bend = box->above[k] - 2 * box->base[k] + box->below[k];
        smooth[k] = box->refinements[k].best_error > 0 && fabs(bend) < LOOSEST * fabs(box->refinements[k].rise);
    }
}

// ---- Along a direction ----

static void move_along(const sinew_perturbation *perturbations, size_t count, double step) {
    for (const sinew_perturbation *each = perturbations; each < perturbations + count; each++)
        *each->input = step == 0 ? each->base : each->base + step * each->change;
}

void sinew_difference_along(const sinew_black_box *box, const sinew_perturbation *perturbations, size_t count,
                            double step, double *slopes) {
    const double leap = 1000; // the ratio of the two sides' slopes that shows a jump
    move_along(perturbations, count, step);
    box->run(box->context, box->above);
    move_along(perturbations, count, -step);
    box->run(box->context, box->below);
    move_along(perturbations, count, 0);
    for (size_t k = 0; k < box->count; k++) {
        const double ahead = box->above[k] == box->base[k] ? 0 : (box->above[k] - box->base[k]) / step,
                     behind = box->below[k] == box->base[k] ? 0 : (box->base[k] - box->below[k]) / step;
        slopes[k] = !isfinite(ahead) || fabs(ahead) > leap * fabs(behind)    ? behind
                    : !isfinite(behind) || fabs(behind) > leap * fabs(ahead) ? ahead
                                                                             : (ahead + behind) / 2;
    }
}
