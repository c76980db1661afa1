#include "step/panel.h"

#include <float.h>
#include <sinew/machinery.h>

enum { DEGREE = SINEW_PANEL_POINTS - 1 };
enum { PARTS = 4 }; // between two readings, at whose ends the polynomial is looked at

sinew_reading sinew_new_reading(size_t count, sinew_arena *arena) {
    return (sinew_reading){.values = SINEW_NEW(arena, double, count)};
}

sinew_panel sinew_make_panel(size_t count, sinew_isa isa, sinew_arena *arena) {
    sinew_panel panel = {.count = count,
                         .isa = isa,
                         .low = SINEW_NEW(arena, double, count),
                         .high = SINEW_NEW(arena, double, count),
                         .error = SINEW_NEW(arena, double, count),
                         .steadiness = SINEW_NEW(arena, double, count)};
    for (size_t k = 0; k <= DEGREE; k++) panel.at[k] = sinew_new_reading(count, arena);
    return panel;
}

sinew_panel sinew_part_of_panel(const sinew_panel *panel, size_t first, size_t count) {
    sinew_panel part = *panel;
    part.count = count;
    part.low += first, part.high += first, part.error += first, part.steadiness += first;
    for (size_t k = 0; k <= DEGREE; k++) part.at[k].values += first;
    return part;
}

// cos(k pi / DEGREE), over a whole period.
#define ROOT 0.86602540378443864676
static const double cosines[2 * DEGREE] = {1, ROOT, 0.5, 0, -0.5, -ROOT, -1, -ROOT, -0.5, 0, 0.5, ROOT};

// By Chebyshev series, less the first reading so that a constant comes out exactly. The last terms stand for all that
// the points have missed, with a margin that is wider if they do not fall off.
SINEW_INLINE void bound(const sinew_panel *given) {
    const sinew_panel panel = *given;
    SINEW_EACH_LANE
    for (size_t index = 0; index < panel.count; index++) {
        const double first = panel.at[0].values[index];
        double terms[SINEW_PANEL_POINTS] = {0};
#pragma GCC unroll 7
        for (int k = 1; k <= DEGREE; k++) {
            const double rise = (panel.at[k].values[index] - first) * (k == DEGREE ? 1.0 / DEGREE : 2.0 / DEGREE);
#pragma GCC unroll 7
            for (int degree = 0; degree <= DEGREE; degree++) terms[degree] += cosines[degree * k % (2 * DEGREE)] * rise;
        }
        const double middle = first + terms[0] / 2, head = fabs(terms[1]) + fabs(terms[2]) + fabs(terms[3]);
        const double tail = fabs(terms[4]) / 4 + fabs(terms[5]) + fabs(terms[6]) / 2;
        const double error = (tail < 0.02 * head ? 8 : 40) * tail;
        const double reach = (head + error) * (1 + 64 * DBL_EPSILON), broken = 0 * reach; // to hold every reading
        panel.low[index] = middle - reach + broken;
        panel.high[index] = middle + reach + broken;
        panel.error[index] = error;
        panel.steadiness[index] = fabs(terms[1]) - (4 * fabs(terms[2]) + 9 * fabs(terms[3]) + 10 * error) + broken;
    }
}

#define BOUNDER(name, isa, attributes)                                                                                 \
    attributes static void name##_##isa(const sinew_panel *panel) {                                                    \
        name(panel);                                                                                                   \
    }
SINEW_FOR_EACH_ISA(BOUNDER, bound)

double sinew_time_in_panel(double from, double to, int point) {
    return point == DEGREE ? to : from + (to - from) * (1 - cosines[point]) / 2;
}

void sinew_read_panel(sinew_panel *panel, double to, sinew_reader *read, void *context) {
    static void (*const bounders[SINEW_ISA_COUNT])(const sinew_panel *) = SINEW_BY_ISA(SINEW_ISA_NAME, bound);
    const double from = panel->at[0].time;
    for (int k = 1; k <= DEGREE; k++) read(context, &panel->at[k], sinew_time_in_panel(from, to, k));
    bounders[panel->isa](panel);
}

// The readings, the places that divide the gaps between them, and one beyond each end.
enum { SAMPLES = DEGREE * PARTS + 3 };

static inline double place_of(int sample) {
    const int gap = sample < 1 ? 0 : sample > DEGREE * PARTS ? DEGREE - 1 : (sample - 1) / PARTS;
    return (1 - cosines[gap] + (cosines[gap] - cosines[gap + 1]) * (sample - 1 - gap * PARTS) / PARTS) / 2;
}

// Of the polynomial, by Newton's divided differences. Unrolled, all the places are constants.
static void take_samples(const sinew_panel *panel, size_t index, double samples[SAMPLES]) {
    double terms[SINEW_PANEL_POINTS];
    for (int k = 0; k <= DEGREE; k++) terms[k] = panel->at[k].values[index];
#pragma GCC unroll 6
    for (int order = 1; order <= DEGREE; order++)
#pragma GCC unroll 6
        for (int k = DEGREE; k >= order; k--)
            terms[k] = (terms[k] - terms[k - 1]) * (2 / (cosines[k - order] - cosines[k]));
#pragma GCC unroll 27
    for (int sample = 0; sample < SAMPLES; sample++) {
        double sum = terms[DEGREE];
#pragma GCC unroll 6
        for (int k = DEGREE - 1; k >= 0; k--) sum = sum * (place_of(sample) - (1 - cosines[k]) / 2) + terms[k];
        samples[sample] = (sample - 1) % PARTS ? sum : panel->at[sample / PARTS].values[index];
    }
}

// Each turn of the polynomial must be clear of zero, and on the side of a reading next to it. Where it all but levels
// out, as a cubic does, two turns may lie between two samples. But one that rises out of zero is not looked into so
// closely, since only the error of the dense output would show there.
static bool shows_turns(const sinew_panel *panel, size_t index) {
    double at[SAMPLES];
    take_samples(panel, index, at);
    const double steepest = fabs(at[1]) > 1e-12 * (panel->high[index] - panel->low[index]) ? 4 : INFINITY;
    for (int k = 1; k < SAMPLES - 1; k++) {
        const int gap = k <= DEGREE * PARTS ? (k - 1) / PARTS : DEGREE - 1;
        const double before = at[k] - at[k - 1], after = at[k + 1] - at[k];
        if (fabs(at[k]) > panel->error[index] + fabs(before) + fabs(after) &&
            (at[k] * at[gap * PARTS + 1] > 0 || at[k] * at[(gap + 1) * PARTS + 1] > 0))
            continue;
        const double steepening = after / before * (place_of(k) - place_of(k - 1)) / (place_of(k + 1) - place_of(k));
        if (!(steepening > 0.25 && steepening < steepest)) return false;
    }
    return true;
}

// A sharp turn just inside an end of the panel barely bends the polynomial, so the ends must be further from zero than
// its error. But it may begin on zero where it has just crossed, or lie on it, as max(x, 0) does.
bool sinew_shows_zeros(const sinew_panel *panel, size_t index, bool has_just_crossed) {
    const double error = panel->error[index], range = panel->high[index] - panel->low[index];
    double values[SINEW_PANEL_POINTS];
    for (int k = 0; k <= DEGREE; k++) values[k] = panel->at[k].values[index];
    if ((values[0] == 0 && values[1] == 0) || (values[DEGREE] == 0 && values[DEGREE - 1] == 0)) return true;
    const double first = has_just_crossed && fabs(values[0]) < 1e-3 * error ? INFINITY : fabs(values[0]);
    if (fmin(first, fabs(values[DEGREE])) < error && error > 1e-7 * range) return false;
    return panel->steadiness[index] >= 0 || (error <= 0.1 * range && shows_turns(panel, index));
}

// A parabola through three places gives a top that lies between them.
bool sinew_shows_peaks(const sinew_panel *panel, size_t index, double least, double margin) {
    double samples[SAMPLES];
    take_samples(panel, index, samples);
    for (const double *at = samples + 1; at < samples + SAMPLES - 2; at += PARTS) {
        const double most = fmax(least, fmax(at[0], at[PARTS])) + margin;
        for (int k = 1; k < PARTS; k++) {
            const double bend = 2 * at[k] - at[k - 1] - at[k + 1], slope = (at[k + 1] - at[k - 1]) / 2;
            const bool turns = bend > fabs(slope); // within a part of here
            if (at[k] + (turns ? slope * slope / (2 * bend) : 0) > most) return false;
        }
    }
    return true;
}

double sinew_resolution_at(const sinew_stride *stride, double time) {
    return DBL_EPSILON * (fabs(time) + 1e-3 * (stride->to - stride->from));
}

// Where the parabola through three values rises through zero between the first two; or NaN.
static double root_of_parabola(double near, double far, double third, double third_place) {
    const double bend = ((third - near) / third_place - (far - near)) / (third_place - 1), slope = far - near - bend;
    const double root = sqrt(slope * slope - 4 * bend * near);
    const double part = slope > 0 ? -2 * near / (slope + root) : (root - slope) / (2 * bend);
    return part >= 0 && part <= 1 ? part : NAN;
}

// DBL_MIN gives only a side.
double sinew_guess_crossing(double near, double far, double third, double third_place) {
    const double span = fabs(near) + fabs(far), scale = copysign(span, far - near);
    if (fabs(far) == DBL_MIN || !isfinite(span)) return 0.5;
    const double part = root_of_parabola(near / scale, far / scale, third / scale, third_place);
    if (fabs(near) == DBL_MIN) return part > 1e-9 ? part : 0.5;
    return isnan(part) ? fabs(near) / span : part;
}

double sinew_next_trial(sinew_narrowing *narrowing, double from, double to, double guess, double resolution) {
    enum { PATIENCE = 6 };
    const int round = narrowing->round++;
    const double width = to - from;
    if (round > 3 && fmin(guess, 1 - guess) * width > narrowing->moves[round % 2] / 2) guess = 0.5;
    if (round > 0 && round % PATIENCE == 0 && width > narrowing->former_width / 2) guess = 0.5;
    if (round % PATIENCE == 0) narrowing->former_width = width;
    narrowing->moves[round % 2] = fmin(guess, 1 - guess) * width;
    return from + fmax(resolution, fmin(guess * width, width - resolution));
}

void sinew_narrow_bracket(const sinew_stride *stride, double times[2], double values[2], double level,
                          sinew_trial_point (*probe)(void *context, double time), void *context) {
    double third = NAN, third_time = NAN;
    for (sinew_narrowing narrowing = {0};;) {
        const double width = times[1] - times[0], least = sinew_resolution_at(stride, times[1]);
        if (!(width > 2 * least)) return;
        const double guess =
            sinew_guess_crossing(values[0] - level, values[1] - level, third - level, (third_time - times[0]) / width);
        const double time = sinew_next_trial(&narrowing, times[0], times[1], guess, least);
        const sinew_trial_point found = probe(context, time);
        const bool side = found.passed || found.suffices;
        third = values[side], third_time = times[side];
        values[side] = found.value, times[side] = time;
        if (found.suffices) return;
    }
}
