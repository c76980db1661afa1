#include "pilot/course.h"

#include <math.h>

enum { DEGREE = SINEW_QUARTIC_DEGREE };

static const sinew_interval anything = {-INFINITY, INFINITY};

// ---- States ----

void sinew_fit_quartic(sinew_quartic *quartic, double noise) {
    double *terms = quartic->terms;
    bool moves = false;
    for (int k = 1; k <= DEGREE; k++) moves |= fabs(terms[k] - terms[0]) > noise;
    for (int order = 1; order <= DEGREE; order++) // Newton's divided differences
        for (int k = DEGREE; k >= order; k--) terms[k] = moves ? (terms[k] - terms[k - 1]) / order : 0;
    for (int node = DEGREE - 1; node > 0; node--)
        for (int k = node; k < DEGREE; k++) terms[k] -= node * terms[k + 1];
}

double sinew_quartic_at(const sinew_quartic *quartic, double position) {
    double value = 0;
    for (int k = DEGREE; k >= 0; k--) value = value * position + quartic->terms[k];
    return value;
}

// By its Taylor series about the middle.
sinew_course sinew_quartic_course(const sinew_quartic *quartic, double from, double to) {
    const double middle = (from + to) / 2, reach = (to - from) / 2;
    sinew_quartic about = *quartic;
    double *terms = about.terms, stray = 0, bend = 0;
    for (int order = 0; order < DEGREE; order++)
        for (int k = DEGREE - 1; k >= order; k--) terms[k] += middle * terms[k + 1];
    for (int k = DEGREE; k >= 1; k--) stray = (stray + fabs(terms[k])) * reach;
    for (int k = DEGREE; k >= 2; k--) bend = (bend + k * fabs(terms[k])) * reach;
    sinew_course course = {sinew_quartic_at(quartic, from), sinew_quartic_at(quartic, to),
                           .slope = {terms[1] - bend, terms[1] + bend}};
    course.range = (sinew_interval){fmin(course.first, course.last), fmax(course.first, course.last)};
    if (!sinew_is_monotone(&course))
        course.range =
            (sinew_interval){fmin(course.range.low, terms[0] - stray), fmax(course.range.high, terms[0] + stray)};
    if (quartic->misfit == 0) return course;
    course.range = (sinew_interval){course.range.low - quartic->misfit, course.range.high + quartic->misfit};
    course.slope = anything;
    return course;
}

// ---- Lookouts ----

double sinew_levels_between(const sinew_signal *lookout, double a, double b) {
    if (isnan(a) || isnan(b) || a == b) return 0;
    if (lookout->kind == SINEW_ZERO_LOOKOUT) return (a > 0) != (b > 0) || (a < 0) != (b < 0);
    const sinew_operation *stairs = &sinew_operations[lookout->opcode];
    return fabs(stairs->scalar(a, 0, 0) - stairs->scalar(b, 0, 0));
}

// No enclosure can show that two sides stay equal, so those that are equal at both ends are taken to.
bool sinew_may_cross(const sinew_signal *lookout, const sinew_course *operand) {
    if (lookout->kind == SINEW_ZERO_LOOKOUT && operand->first == 0 && operand->last == 0) return false;
    return sinew_levels_between(lookout, operand->range.low, operand->range.high) > 0;
}

static sinew_course course_of_lookout(const sinew_signal *lookout, const sinew_course *operand) {
    double (*law)(double, double, double) = sinew_operations[lookout->opcode].scalar;
    const double first = law(operand->first, 0, 0), last = law(operand->last, 0, 0);
    if (!sinew_may_cross(lookout, operand)) return sinew_still_course(isnan(operand->first) ? last : first);
    const double low = law(operand->range.low, 0, 0), high = law(operand->range.high, 0, 0);
    const double between = lookout->kind == SINEW_ZERO_LOOKOUT ? law(0, 0, 0) : low;
    return (sinew_course){first, last, {fmin(fmin(low, high), between), fmax(fmax(low, high), between)}, anything};
}

// ---- Operations ----

// So is what is NaN throughout, as in a branch that is not taken.
static bool is_still(const sinew_course *course) {
    return (course->range.low == course->range.high && course->first == course->last) ||
           (isnan(course->range.low) && isnan(course->first) && isnan(course->last));
}

static sinew_course course_of_operation(const sinew_signal *signal, const sinew_course *courses, double length) {
    const sinew_course *a = &courses[signal->operands[0]], *b = &courses[signal->operands[1]],
                       *c = &courses[signal->operands[2]];
    double (*law)(double, double, double) = sinew_operations[signal->opcode].scalar;
    if (signal->opcode == SINEW_OP_IF && is_still(a)) return isnan(a->first) ? *a : a->first != 0 ? *b : *c;
    if (is_still(a) && is_still(b) && is_still(c)) return sinew_still_course(law(a->first, b->first, c->first));
    if (sinew_operations[signal->opcode].enclosure) return sinew_enclose(signal->opcode, a, b, length);
    sinew_course course = {law(a->first, b->first, c->first), law(a->last, b->last, c->last), anything, anything};
    if (signal->opcode == SINEW_OP_IF)
        course.range = (sinew_interval){fmin(b->range.low, c->range.low), fmax(b->range.high, c->range.high)};
    return course;
}

void sinew_enclose_signal(const sinew_signals *signals, uint32_t index, sinew_course *courses, double length) {
    const sinew_signal *signal = &signals->all.items[index];
    if (signal->kind == SINEW_OPERATION_SIGNAL)
        courses[index] = course_of_operation(signal, courses, length);
    else if (signal->kind >= SINEW_ZERO_LOOKOUT && signal->kind != SINEW_PEAK_LOOKOUT)
        courses[index] = course_of_lookout(signal, &courses[signal->operands[0]]);
}
