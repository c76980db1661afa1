// The table's rules for units: a change of unit must rescale a result as the rule says.
#include "../support.h"
#include "expr/operation.h"

#include <math.h>

enum { SAMPLES = 200 };

// Some are zero, and some are equal.
static void draw_operands(uint64_t *seed, double *operands) {
    for (int k = 0; k < 3; k++) {
        const double kind = next_random(seed);
        operands[k] = kind < 0.1 ? 0 : kind < 0.2 && k > 0 ? operands[0] : 4 * next_random(seed) - 1;
    }
}

static bool is_near(double a, double b) {
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= 1e-13 * fabs(b) + 1e-300;
}

Test(units, rescaling_the_operands_rescales_the_result) {
    for (const sinew_operation *each = sinew_operations; each < sinew_operations + sinew_operation_count; each++)
        for (uint64_t sample = 0, seed = 1; sample < SAMPLES; sample++) {
            double at[3], factors[4];
            draw_operands(&seed, at);
            if (each == &sinew_operations[SINEW_OP_ROUGH_INVERSE_ROOT] && at[0] <= 0) continue; // it gives no NaN there
            const double first = pow(64, floor(9 * next_random(&seed)) - 4),
                         second = pow(64, floor(9 * next_random(&seed)) - 4);
            for (int k = 0; k < 4; k++)
                factors[k] = pow(first, isnan(each->units[k].of_first) ? at[1] : each->units[k].of_first) *
                             pow(second, each->units[k].of_second);
            const double plain = each->scalar(at[0], at[1], at[2]);
            const double scaled = each->scalar(factors[1] * at[0], factors[2] * at[1], factors[3] * at[2]);
            cr_assert(is_near(scaled, factors[0] * plain) || fpclassify(plain) == FP_SUBNORMAL || plain > 1e150,
                      "%s(%g, %g, %g) is %g, and rescaled %g", each->name, at[0], at[1], at[2], plain, scaled);
        }
}

// Or a rule has been left out.
Test(units, no_operation_on_pure_numbers_could_take_a_unit) {
    for (const sinew_operation *each = sinew_operations; each < sinew_operations + sinew_operation_count; each++) {
        bool scales = each->units[1].of_first == 0 && each->units[1].of_second == 0;
        double factor = 0;
        for (uint64_t sample = 0, seed = 1; scales && sample < SAMPLES; sample++) {
            double at[3];
            draw_operands(&seed, at);
            const double plain = each->scalar(at[0], at[1], at[2]),
                         scaled = each->scalar(4 * at[0], 4 * at[1], 4 * at[2]);
            if (factor == 0 && isnormal(plain) && isnormal(scaled)) factor = scaled / plain;
            scales = factor == 0 || is_near(scaled, factor * plain);
        }
        cr_assert(!scales, "%s rescales by %g", each->name, factor);
    }
}
