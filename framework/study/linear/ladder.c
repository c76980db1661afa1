#include "study/linear/ladder.h"

#include <math.h>

// The ratio is no power of two, so that rounding errors do not agree from rung to rung.
static const double RATIO = 4.3, TOP = 1e8, BOTTOM = 1e-13, LOOSEST = 1e-3;

double sinew_rung_reach(int rung) {
    return TOP * pow(RATIO, -rung);
}

double sinew_rung_step(double at, double reach) {
    const double step = reach * (fabs(at) > 1 ? fabs(at) : 1);
    return step >= BOTTOM * fabs(at) ? step : 0;
}

// Generously, since constants that cancel each other do not show in the size.
static double rounding_of(double size) {
    return 1e-9 + 1e-13 * size;
}

// Long steps may agree on a slope that belongs to somewhere else, such as beyond a contact. Shorter ones overrule them
// by agreeing on another, or by differing by more than rounding can explain.
void sinew_climb_down(sinew_ladder *ladder, double rise, double width, double size) {
    const double difference = rise / width, before = ladder->estimate;
    const double estimate = difference + (difference - ladder->difference) / (RATIO * RATIO - 1);
    const double gap = fabs(estimate - before), widest = gap > ladder->gap ? gap : ladder->gap;
    ladder->run = isfinite(difference) ? ladder->run + 1 : 0;
    ladder->difference = difference;
    ladder->estimate = estimate;
    ladder->gap = gap;
    ladder->rise = rise;
    const double scale = fabs(ladder->best), miss = fabs(difference - ladder->best);
    if (ladder->run > 0 && miss > 1e-2 * scale && miss * width > rounding_of(size)) ladder->best_error = 0;
    if (ladder->run < 4 || !(widest < LOOSEST * fabs(before))) return;
    const double error = widest / fabs(before) + 1e-17, apart = fabs(before - ladder->best) / fabs(before);
    const bool overrules = apart > 100 * error && (error < 1e-7 || (error < 1e-4 && apart > 1e-2));
    if (ladder->best_error > 0 && error >= ladder->best_error && !overrules) return;
    ladder->best = before;
    ladder->best_error = error;
}

double sinew_ladder_result(const sinew_ladder *ladder, double size) {
    if (ladder->best_error > 0) return ladder->best;
    return ladder->run == 0 || fabs(ladder->rise) > 1e3 * rounding_of(size) ? NAN : 0;
}
