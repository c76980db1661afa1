// Interval arithmetic with slopes: bounds on all that an expression does over a span of time, up to rounding.
#ifndef SINEW_EXPR_INTERVAL_H
#define SINEW_EXPR_INTERVAL_H

#include "expr/operation.h"

// How a value runs over a span. Its range is NaN if it is nowhere a number, and its slope is unbounded both ways if it
// may leap or cease to be one.
typedef struct sinew_course {
    double first, last;
    sinew_interval range, slope;
} sinew_course;

static inline sinew_course sinew_still_course(double value) {
    return (sinew_course){value, value, {value, value}, {0, 0}};
}

static inline sinew_course sinew_time_course(double from, double to) {
    return (sinew_course){from, to, {from, to}, {1, 1}};
}

static inline bool sinew_is_monotone(const sinew_course *course) {
    return course->slope.low >= 0 || course->slope.high <= 0;
}

// The course over a span of that length, of an operation that has an enclosure. A single operand is given twice.
sinew_course sinew_enclose(sinew_opcode opcode, const sinew_course *a, const sinew_course *b, double length);

#endif
