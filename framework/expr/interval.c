#include "expr/interval.h"

#include <math.h>

typedef sinew_interval interval;

static const interval anything = {-INFINITY, INFINITY}, nothing = {NAN, NAN};

// Both prefer `a` when either is not a number.
static double least(double a, double b) {
    return b < a ? b : a;
}

static double most(double a, double b) {
    return b > a ? b : a;
}

static interval between(double a, double b) {
    return (interval){least(a, b), most(a, b)};
}

static interval including(interval x, double value) {
    return (interval){least(x.low, value), most(x.high, value)};
}

static bool holds_zero(interval x) {
    return x.low <= 0 && x.high >= 0;
}

static interval negative(interval x) {
    return (interval){-x.high, -x.low};
}

static interval sum(interval a, interval b) {
    return (interval){most(-INFINITY, a.low + b.low), least(INFINITY, a.high + b.high)};
}

// An infinite bound stands for a number too large to name, so zero times it is zero.
static double times(double a, double b) {
    return a == 0 || b == 0 ? 0 : a * b;
}

static interval product(interval a, interval b) {
    interval ends = between(times(a.low, b.low), times(a.high, b.high));
    return including(including(ends, times(a.low, b.high)), times(a.high, b.low));
}

static interval magnitude(interval x) {
    interval ends = between(fabs(x.low), fabs(x.high));
    return holds_zero(x) ? including(ends, 0) : ends;
}

static interval square(interval x) {
    x = magnitude(x);
    return (interval){x.low * x.low, x.high * x.high};
}

static interval reciprocal(interval x) {
    return holds_zero(x) ? anything : (interval){1 / x.high, 1 / x.low};
}

// ---- Rules: each gets the values at the ends, and fills in the range and the slope ----

typedef void rule_function(sinew_course *out, const sinew_course *a, const sinew_course *b);

static void give_up(sinew_course *out) {
    out->range = out->slope = anything;
}

static void enclose_negation(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    out->range = negative(a->range);
    out->slope = negative(b->slope);
}

static void enclose_sum(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    out->range = sum(a->range, b->range);
    out->slope = sum(a->slope, b->slope);
}

static void enclose_difference(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    out->range = sum(a->range, negative(b->range));
    out->slope = sum(a->slope, negative(b->slope));
}

static void enclose_product(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    out->range = a == b ? square(a->range) : product(a->range, b->range);
    out->slope = sum(product(a->slope, b->range), product(a->range, b->slope));
}

static void enclose_quotient(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    interval inverse = reciprocal(b->range);
    out->range = product(a->range, inverse);
    out->slope = product(sum(a->slope, negative(product(out->range, b->slope))), inverse);
    if (holds_zero(b->range)) give_up(out);
    // A divisor of just 0, as in t % 0, makes one infinity throughout. Giving up would have a search crawl for ever.
    if (b->range.low == 0 && b->range.high == 0 && !holds_zero(a->range) && out->first == out->last) {
        out->range = (interval){out->first, out->first};
        out->slope = (interval){0, 0};
    }
}

static void enclose_magnitude(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    out->range = magnitude(a->range);
    out->slope = product(b->slope, (interval){a->range.low < 0 ? -1 : 1, a->range.high > 0 ? 1 : -1});
}

static interval powers(interval x, double exponent) {
    interval ends = between(pow(x.low, exponent), pow(x.high, exponent));
    return holds_zero(x) ? including(ends, pow(0, exponent)) : ends;
}

static void enclose_power(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    double exponent = b->first;
    bool whole = exponent == floor(exponent);
    out->range = powers(a->range, exponent);
    out->slope = product(product(powers(a->range, exponent - 1), b->range), a->slope);
    if ((!whole && a->range.low < 0) || (exponent < 0 && holds_zero(a->range))) give_up(out);
    if (!whole && a->range.high < 0) out->range = nothing;
}

static bool holds_angle(interval x, double angle, double period) {
    return !(x.high - x.low < period) || ceil((x.low - angle) / period) <= (x.high - angle) / period;
}

// Of sin or cos, which is 1 at `crest`.
static interval wave(double (*function)(double), double crest, interval x) {
    if (!(x.high - x.low < 2 * M_PI)) return (interval){-1, 1};
    interval ends = between(function(x.low), function(x.high));
    return (interval){holds_angle(x, crest + M_PI, 2 * M_PI) ? -1 : ends.low,
                      holds_angle(x, crest, 2 * M_PI) ? 1 : ends.high};
}

static void enclose_sine(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    out->range = wave(sin, M_PI_2, a->range);
    out->slope = product(wave(cos, 0, a->range), b->slope);
}

static void enclose_cosine(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    out->range = wave(cos, 0, a->range);
    out->slope = product(negative(wave(sin, M_PI_2, a->range)), b->slope);
}

static void enclose_tangent(sinew_course *out, const sinew_course *a, const sinew_course *b) {
    out->range = (interval){tan(a->range.low), tan(a->range.high)};
    out->slope = product(sum((interval){1, 1}, square(out->range)), b->slope);
    if (holds_angle(a->range, M_PI_2, M_PI) || out->range.low > out->range.high) give_up(out);
}

static void enclose_angle(sinew_course *out, const sinew_course *y, const sinew_course *x) {
    out->range = (interval){-M_PI, M_PI};
    out->slope = product(sum(product(x->range, y->slope), negative(product(y->range, x->slope))),
                         reciprocal(sum(square(x->range), square(y->range))));
    if (holds_zero(y->range) && x->range.low <= 0) out->slope = anything;
}

// Adding zero makes it positive, which is the side that a root or a logarithm has.
static interval image(double (*function)(double, double, double), interval x) {
    interval ends = between(function(x.low + 0.0, 0, 0), function(x.high + 0.0, 0, 0));
    return holds_zero(x) ? including(ends, function(0, 0, 0)) : ends;
}

static void enclose_monotone(const sinew_operation *operation, sinew_course *out, const sinew_course *a) {
    const interval domain = operation->domain;
    if (a->range.low < domain.low || a->range.high > domain.high) {
        give_up(out);
        if (a->range.high < domain.low || a->range.low > domain.high) out->range = nothing;
        return;
    }
    out->range = image(operation->scalar, a->range);
    out->slope = product(image(operation->slope, a->range), a->slope);
}

static rule_function *const rules[] = {
    [SINEW_ENCLOSE_NEGATION] = enclose_negation,     [SINEW_ENCLOSE_SUM] = enclose_sum,
    [SINEW_ENCLOSE_DIFFERENCE] = enclose_difference, [SINEW_ENCLOSE_PRODUCT] = enclose_product,
    [SINEW_ENCLOSE_QUOTIENT] = enclose_quotient,     [SINEW_ENCLOSE_POWER] = enclose_power,
    [SINEW_ENCLOSE_MAGNITUDE] = enclose_magnitude,   [SINEW_ENCLOSE_SINE] = enclose_sine,
    [SINEW_ENCLOSE_COSINE] = enclose_cosine,         [SINEW_ENCLOSE_TANGENT] = enclose_tangent,
    [SINEW_ENCLOSE_ANGLE] = enclose_angle,
};

// A value cannot stray further from its ends than its slope allows. This is what makes t*t - 2*t tractable.
static void tighten(sinew_course *course, double length) {
    if (isnan(course->first) || isnan(course->last)) {
        give_up(course);
        return;
    }
    // Only rounding keeps an operand at the edge of a domain, where the slope is infinite.
    if (course->slope.low == INFINITY || course->slope.high == -INFINITY) course->slope = including(course->slope, 0);
    interval ends = between(course->first, course->last), *range = &course->range;
    if (sinew_is_monotone(course)) {
        *range = ends;
        return;
    }
    double fall = course->slope.low * length, rise = course->slope.high * length;
    range->low = least(ends.low, most(most(range->low, course->first + fall), course->last - rise));
    range->high = most(ends.high, least(least(range->high, course->first + rise), course->last - fall));
}

sinew_course sinew_enclose(sinew_opcode opcode, const sinew_course *a, const sinew_course *b, double length) {
    const sinew_operation *operation = &sinew_operations[opcode];
    double (*scalar)(double, double, double) = operation->scalar;
    sinew_course out = {scalar(a->first, b->first, 0), scalar(a->last, b->last, 0), nothing, anything};
    if (opcode == SINEW_OP_POWER && b->first == 0) return sinew_still_course(1); // even of no number
    if (isnan(a->range.low) || isnan(b->range.low)) return out;
    if (operation->enclosure == SINEW_ENCLOSE_MONOTONE)
        enclose_monotone(operation, &out, a);
    else
        rules[operation->enclosure](&out, a, b);
    if (!isnan(out.range.low)) tighten(&out, length);
    return out;
}
