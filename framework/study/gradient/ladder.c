#include "study/gradient/ladder.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { WINDOW = 4, HOME = 64, RUNGS = 512 }; // the first window begins at HOME

// The ratio is far from any simple fraction, so that rounding errors do not agree from rung to rung.
static const double FIRST_STEP = 0x1p-17, RATIO = 4.6180339887;
static const double WANTED = 1e-8, ALLOWED = 1e-6; // errors, against the slope
static const double NEGLIGIBLE = 1e-10;            // a change, against the number
static const double ROUNDING = 64 * DBL_EPSILON;

// The steps to one side. Rungs from `low` up to `high` have been built.
typedef struct ladder {
    const sinew_ladder_request *of;
    sinew_arena *arena;
    double side, reach;
    int low, high;
    double steps[RUNGS];
    const double *changes[RUNGS];
} ladder;

typedef struct estimate {
    double slope, error; // the second over what is allowed
    int rung;
    bool is_close;
} estimate;

// Returns the step as it came out after rounding.
static double build_moved(const sinew_ladder_request *of, double step, double *numbers) {
    const double at = *of->input, moved = at + step;
    *of->input = moved;
    of->build(of->context, numbers);
    *of->input = at;
    return moved - at;
}

static double step_at(const ladder *own, int rung) {
    return FIRST_STEP * own->of->size * pow(RATIO, rung - HOME);
}

static void add_rung(ladder *own, int rung) {
    double *changes = SINEW_NEW(own->arena, double, own->of->count);
    own->steps[rung] = build_moved(own->of, own->side * step_at(own, rung), changes);
    for (size_t k = 0; k < own->of->count; k++) changes[k] -= own->of->base[k];
    own->changes[rung] = changes;
}

// ---- One number ----

static double secant(const ladder *own, int rung, size_t number) {
    return own->changes[rung][number] / own->steps[rung];
}

// To a step of zero, from three rungs.
static double extrapolate(const ladder *own, int rung, size_t number) {
    const double *h = own->steps + rung;
    const double first = secant(own, rung, number), second = secant(own, rung + 1, number);
    const double near = first + (first - second) * h[0] / (h[1] - h[0]);
    const double far = second + (second - secant(own, rung + 2, number)) * h[1] / (h[2] - h[1]);
    return near + (near - far) * h[0] / (h[2] - h[0]);
}

// That of the shortest steps which come close, since longer ones may have passed over a bend; or else the best.
static estimate estimate_slope(const ladder *own, size_t number) {
    const double least = NEGLIGIBLE * fabs(own->of->base[number]) / fmax(own->of->size, 1);
    estimate best = {NAN, INFINITY, 0, false};
    for (int rung = own->low; !best.is_close && rung + WINDOW <= own->high; rung++) {
        if (own->changes[rung][number] == 0 || own->changes[rung + 1][number] == 0) continue;
        const double slope = extrapolate(own, rung, number), error = fabs(slope - extrapolate(own, rung + 1, number));
        const double size = fmax(fabs(slope), fabs(secant(own, rung + WINDOW - 1, number)));
        const estimate next = {slope, error / (ALLOWED * size + least), rung, error <= WANTED * size};
        if (next.is_close || next.error < best.error) best = next;
    }
    return best;
}

// The first rung on which it changes, or `high`.
static int end_of_plateau(const ladder *own, size_t number) {
    int rung = own->low;
    while (rung < own->high && own->changes[rung][number] == 0) rung++;
    return rung;
}

static double chord(const ladder *own, int rung, size_t number) {
    return (own->changes[rung + 1][number] - own->changes[rung][number]) / (own->steps[rung + 1] - own->steps[rung]);
}

static double widest_tread(const ladder *own) {
    return fmax(1e-7 * own->of->size, ROUNDING);
}

typedef enum plateau { ROUNDED, FLAT, AMBIGUOUS } plateau;

// Short steps that change nothing may be lost in the number, or in a larger one that cancels, as in exp(d) - 1. Or else
// the number is constant up to a kink or a jump.
static plateau judge_plateau(const ladder *own, size_t number) {
    const int end = end_of_plateau(own, number);
    if (end == own->low || end == own->high) return ROUNDED;
    if (fabs(own->changes[end][number]) <= ROUNDING * fabs(own->of->base[number])) return ROUNDED;
    if (end + 2 < own->high && fabs(chord(own, end, number) / chord(own, end + 1, number) - 1) < ALLOWED) return FLAT;
    const double width = fabs(own->steps[end - 1]);
    return width < widest_tread(own) ? ROUNDED : width > 1e-9 ? FLAT : AMBIGUOUS;
}

// Long steps take a staircase for a slope, so its treads must be narrow enough to come from rounding.
static bool explains_first_change(const ladder *own, size_t number, estimate found) {
    const int end = end_of_plateau(own, number);
    const double steepest = fmax(fabs(found.slope), fabs(secant(own, found.rung + WINDOW - 1, number)));
    return fabs(own->changes[end][number]) <=
           10 * steepest * (widest_tread(own) + fabs(own->steps[end])) + NEGLIGIBLE * fabs(own->of->base[number]);
}

// As those of p^4 do at zero.
static bool secants_vanish(const ladder *own, size_t number) {
    const double shortest = fabs(secant(own, own->low, number));
    return shortest > 0 && shortest < WANTED * fabs(secant(own, HOME, number));
}

// As a spring's length does when both its ends move.
static bool only_jitters(const ladder *own, size_t number) {
    bool slight = true, uneven = false, within_input = true;
    for (int rung = own->low; rung < own->high; rung++) {
        const double change = own->changes[rung][number];
        if (isnan(change)) continue;
        slight &= fabs(change) <= NEGLIGIBLE * fabs(own->of->base[number]);
        within_input &= fabs(change) <= ROUNDING * (own->of->size + fabs(own->steps[rung]));
        uneven |= change != own->changes[own->low][number];
    }
    return !isnan(own->changes[own->low][number]) && (slight || (within_input && uneven));
}

static estimate conclude(const ladder *own, size_t number) {
    const estimate best = estimate_slope(own, number), zero = {.rung = HOME}, none = {.slope = NAN, .rung = HOME};
    const plateau kind = judge_plateau(own, number);
    if (kind == FLAT || secants_vanish(own, number)) return zero;
    if (best.error <= 1) return kind == ROUNDED && explains_first_change(own, number, best) ? best : none;
    const int end = end_of_plateau(own, number);
    const bool stays = end > own->low && fabs(own->steps[end - 1]) > 1e-9 * own->of->size &&
                       (kind == AMBIGUOUS || fabs(own->steps[end - 1]) > 1e-9);
    return stays || only_jitters(own, number) ? zero : none;
}

// ---- One side ----

static bool needs_shorter(const ladder *own, size_t number) {
    return own->changes[own->low][number] != 0 && !secants_vanish(own, number) && !estimate_slope(own, number).is_close;
}

// Past the reach, only a number that still looks straight can gain.
static bool needs_longer(const ladder *own, size_t number) {
    const int top = own->high - 1;
    if (isnan(own->changes[top][number]) || judge_plateau(own, number) == FLAT || secants_vanish(own, number))
        return false;
    const bool straight = fabs(secant(own, top, number) / secant(own, top - 1, number) - 1) < 0.5;
    return (straight || fabs(own->steps[top]) < RATIO * own->reach) && !estimate_slope(own, number).is_close;
}

static bool any_needs(const ladder *own, const bool *open, bool (*needs)(const ladder *, size_t)) {
    for (size_t k = 0; k < own->of->count; k++)
        if (open[k] && needs(own, k)) return true;
    return false;
}

// For the numbers that are open. Returns the lowest rung that one of them took.
static int climb(ladder *own, const bool *open, double *slopes) {
    const double shortest = own->of->is_zero ? 1e-40 : 4 * DBL_EPSILON * own->of->size;
    for (own->low = own->high = HOME; own->high < HOME + WINDOW;) add_rung(own, own->high++);
    while (step_at(own, own->low - 1) > shortest && any_needs(own, open, needs_shorter)) add_rung(own, --own->low);
    while (own->high < RUNGS && step_at(own, own->high) < own->reach / (WANTED * ALLOWED) &&
           any_needs(own, open, needs_longer))
        add_rung(own, own->high++);
    int lowest = HOME;
    for (size_t k = 0; k < own->of->count; k++) {
        if (!open[k]) continue;
        const estimate found = conclude(own, k);
        slopes[k] = found.slope;
        if (found.is_close && found.rung < lowest) lowest = found.rung;
    }
    return lowest;
}

// ---- Both sides ----

// A step that is long enough to show in any number that depends on the input, or the longest that the build allows.
static double find_reach(const sinew_ladder_request *of, double *numbers) {
    double largest = 1;
    for (size_t k = 0; k < of->count; k++) largest = fmax(largest, fabs(of->base[k]));
    const double half = of->size / 2;
    double step = fmax(half, 1e-12 * fmin(largest, 1e30));
    for (;;) {
        build_moved(of, step, numbers);
        if (!isnan(*numbers) || step < FIRST_STEP * of->size) return step;
        step = step > half ? fmax(step / 1e3, half) : step / 16;
    }
}

static bool is_refused(const sinew_ladder_request *of, const double *slopes) {
    bool all = true;
    for (size_t k = 0; k < of->count; k++) {
        if (of->is_scale[k] && isnan(slopes[k])) return true;
        all &= isnan(slopes[k]);
    }
    return all;
}

// Most numbers are constant or copies of the input, which a long step ahead and a short one back show. For the rest the
// side ahead gives the slopes, and the other is climbed only where that short step disagrees with them.
double sinew_climb_ladder(const sinew_ladder_request *of, double *slopes, sinew_arena *arena) {
    const sinew_arena mark = *arena;
    double *far = SINEW_NEW(arena, double, 2 * of->count), *back = far + of->count;
    bool *open = SINEW_NEW(arena, bool, of->count);
    ladder own = {.of = of, .arena = arena, .side = 1, .reach = find_reach(of, far)};
    const double at = *of->input, step = build_moved(of, -FIRST_STEP * of->size, back);
    for (size_t k = 0; k < of->count; k++) {
        slopes[k] = of->base[k] == at && far[k] == at + own.reach;
        open[k] = slopes[k] == 0 ? far[k] != of->base[k] || (back[k] != of->base[k] && !isnan(back[k]))
                                 : back[k] != at + step && !isnan(back[k]);
    }
    int lowest = memchr(open, true, of->count) ? climb(&own, open, slopes) : HOME;

    const bool refused = is_refused(of, slopes);
    for (size_t k = 0; k < of->count; k++) {
        const double expected = slopes[k] * step, miss = fabs(back[k] - of->base[k] - expected);
        open[k] = refused || (open[k] && miss > 1e-3 * fabs(expected) + ROUNDING * fabs(of->base[k]));
    }
    if (memchr(open, true, of->count)) {
        double *behind = memcpy(far, slopes, of->count * sizeof *slopes);
        own.side = -1;
        const int rung = climb(&own, open, behind);
        if (rung < lowest) lowest = rung;
        if (refused) memcpy(slopes, behind, of->count * sizeof *slopes);
        for (size_t k = is_refused(of, behind) ? of->count : 0; k < of->count; k++)
            slopes[k] = (slopes[k] + behind[k]) / 2;
    }
    sinew_rewind(arena, mark);
    return step_at(&own, lowest) / FIRST_STEP;
}
