// The functions of sinew/math.h, against libm's in long double.
#include "../support.h"

#include <sinew/math.h>

static double ulps(double got, long double exact) {
    if (isnan(exact) || isinf((double)exact) || exact == 0)
        return got == (double)exact || (isnan(got) && isnan(exact)) ? 0 : INFINITY;
    return (double)(fabsl(got - exact) / ldexpl(1, ilogbl(fmaxl(fabsl(exact), DBL_MIN)) - 52));
}

// Either sign; of any size up to 10^decades, or near 1, or one of the special numbers.
static double draw(uint64_t *seed, double decades) {
    static const double special[] = {0, 1, 2, 3, 0.5, INFINITY, NAN};
    const double kind = next_random(seed), sign = next_random(seed) < 0.5 ? -1 : 1, at = next_random(seed);
    if (kind < 0.1) return sign * special[(int)(7 * at)];
    if (kind < 0.2) return sign * (1 + (2 * at - 1) * (double)powl(10, -16 * next_random(seed)));
    return sign * (kind < 0.6 ? 4 * at : (double)powl(10, decades * (2 * at - 1)));
}

#define CHECK(name, most, decades, ...)                                                                                \
    for (int k = 0; k < 20000; k++) {                                                                                  \
        const double x = draw(&seed, decades), y = draw(&seed, decades);                                               \
        const double error = ulps(name(__VA_ARGS__), name##l(__VA_ARGS__));                                            \
        if (!(error <= (most))) cr_assert_fail("%s at %.17g, %.17g is %g ulp off", #name, x, y, error);                \
    }

Test(math, logarithms_and_powers) {
    uint64_t seed = 1;
    CHECK(log, 1, 308, x)
    CHECK(log1p, 2, 308, x)
    CHECK(log2, 3, 308, x)
    CHECK(log10, 3, 308, x)
    CHECK(expm1, 3, 3, x)
    CHECK(exp2, 2, 3, x)
    CHECK(cbrt, 1, 308, x)
    CHECK(hypot, 2, 308, x, y)
    CHECK(pow, 2 + fabsl(fminl(fabsl(y * logl(fabsl(x))), 800)) / 16, 3, x, y)
    CHECK(pow, 2 + fabsl(fminl(fabsl(y * logl(fabsl(x))), 800)) / 16, 300, x, y)
    CHECK(fmin, 0, 3, x, y)
    CHECK(fmax, 0, 3, x, y)
}

Test(math, angles) {
    uint64_t seed = 2;
    CHECK(tan, 5, 9, x)
    CHECK(atan, 3, 308, x)
    CHECK(atan2, 3, 100, x, y)
    CHECK(asin, 5, 20, x)
    CHECK(acos, 5, 20, x)
}

Test(math, hyperbolic_functions) {
    uint64_t seed = 3;
    CHECK(sinh, 3, 2.8, x)
    CHECK(cosh, 3, 2.8, x)
    CHECK(tanh, 3, 308, x)
    CHECK(asinh, 3, 308, x)
    CHECK(acosh, 3, 308, x)
    CHECK(atanh, 3, 20, x)
}
