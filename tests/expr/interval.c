// Enclosures hold every value and every difference quotient of random expressions.
#include "expr/interval.h"
#include "../support.h"

#include <math.h>

enum { SAMPLES = 17, LENGTH = 8 };

typedef struct sampled {
    sinew_course course;
    double values[SAMPLES];
} sampled;

static sampled constant(double number) {
    sampled made = {.course = sinew_still_course(number)};
    for (size_t k = 0; k < SAMPLES; k++) made.values[k] = number;
    return made;
}

static size_t pick(uint64_t *seed, size_t count) {
    return (size_t)(next_random(seed) * (double)count);
}

static bool holds(sinew_interval bounds, double value, double slack) {
    return value >= bounds.low - slack && value <= bounds.high + slack;
}

// Returns false once rounding could be magnified beyond the slack.
static bool check(const sampled *made, const double *times, const char *name) {
    const sinew_course *course = &made->course;
    bool tame = true;
    for (size_t k = 0; k < SAMPLES; k++) {
        double value = made->values[k], slack = 1e-9 * (1 + fabs(value));
        tame &= isnan(value) || fabs(value) < 1e4;
        if (isnan(value)) cr_assert(isinf(course->slope.low) && isinf(course->slope.high), "%s hides a NaN", name);
        if (!isfinite(value)) continue;
        cr_assert(holds(course->range, value, slack), "%s: %g is outside %g to %g", name, value, course->range.low,
                  course->range.high);
        if (k == 0 || !isfinite(made->values[k - 1])) continue;
        double gap = times[k] - times[k - 1], quotient = (value - made->values[k - 1]) / gap;
        cr_assert(holds(course->slope, quotient, slack / gap + 1e-9 * fabs(quotient)),
                  "%s: the slope %g is outside %g to %g", name, quotient, course->slope.low, course->slope.high);
    }
    return tame;
}

static void check_random_expression(uint64_t *seed) {
    double from = 8 * next_random(seed) - 4, length = pow(10, 1 - 4 * next_random(seed)), times[SAMPLES];
    sampled made[LENGTH] = {{.course = sinew_time_course(from, from + length)}, constant(6 * next_random(seed) - 3)};
    for (int k = 0; k < SAMPLES; k++) made[0].values[k] = times[k] = from + length * k / (SAMPLES - 1);
    for (size_t count = 2; count < LENGTH; count++) {
        sinew_opcode opcode = SINEW_OP_COPY;
        while (!sinew_operations[opcode].enclosure)
            opcode = (sinew_opcode)pick(seed, next_random(seed) < 0.4 ? SINEW_OP_LESS : sinew_operation_count);
        const sinew_operation *operation = &sinew_operations[opcode];
        const sampled exponent = constant((double)pick(seed, 17) / 2 - 4), *a = &made[pick(seed, count)];
        const sampled *b = opcode == SINEW_OP_POWER ? &exponent : operation->arity == 1 ? a : &made[pick(seed, count)];
        made[count].course = sinew_enclose(opcode, &a->course, &b->course, length);
        for (size_t k = 0; k < SAMPLES; k++) made[count].values[k] = operation->scalar(a->values[k], b->values[k], 0);
        if (!check(&made[count], times, operation->name)) return;
    }
}

Test(interval, enclosures_hold) {
    uint64_t seed = 7;
    for (int k = 0; k < 20000; k++) check_random_expression(&seed);
}

Test(interval, slopes_undo_the_width_that_a_repeated_variable_causes) {
    sinew_course time = sinew_time_course(3, 4);
    sinew_course square = sinew_enclose(SINEW_OP_MULTIPLY, &time, &time, 1);
    sinew_course rest = sinew_enclose(SINEW_OP_SUBTRACT, &square, &time, 1);
    NEAR(rest.range.low, 3 * 3 - 3, 0);
    NEAR(rest.range.high, 4 * 4 - 4, 0);
}
