// The observable canonical form, as equations, so that it has any order and feeds through only where d is not 0:
//
//     y = x1 + d*u        xk' = w*x(k+1) - ak*x1 + bk*u
//
// w is the scale of the poles. It keeps all the states near the size of y, so that one tolerance suits them.
#include <math.h>
#include <sinew/module.h>

SINEW_MODULE(TransferFunction, "A linear system, as a ratio of polynomials in s, which starts at rest",
             INPUT(real, u, "any", "input", REQUIRED),
             SETTING(num, "the numerator's coefficients, from the highest power down", REQUIRED),
             SETTING(den, "the denominator's, likewise", REQUIRED), OUTPUT(real, y, "any", "output"))

typedef struct polynomial {
    const double *factors; // the first is not zero
    size_t count;
} polynomial;

typedef struct ratio {
    polynomial num, den;
} ratio;

static polynomial read_polynomial(sinew_module *module, const sinew_value *value) {
    size_t count = sinew_count_numbers(module, value);
    double *factors = sinew_scratch(module, count, sizeof *factors);
    sinew_numbers(module, value, factors, count);
    for (; count > 0 && *factors == 0; count--) factors++;
    return (polynomial){factors, count};
}

static ratio read_ratio(sinew_module *module) {
    const sinew_value *num = sinew_setting(module, "num"), *den = sinew_setting(module, "den");
    ratio own = {read_polynomial(module, num), read_polynomial(module, den)};
    if (own.den.count == 0) sinew_fail(module, &den->place, "'den' needs a coefficient that is not zero");
    if (own.num.count > own.den.count)
        sinew_fail(module, &num->place,
                   "'num' is of degree %zu, above that of 'den', %zu, so the output would need derivatives of the "
                   "input; add a fast pole to 'den'",
                   own.num.count - 1, own.den.count - 1);
    return own;
}

// These give the coefficient k powers below the denominator's highest, which is made 1.
static double below(ratio own, size_t k) {
    return k < own.den.count ? own.den.factors[k] / own.den.factors[0] : 0;
}

static double above(ratio own, size_t k) {
    size_t missing = own.den.count - own.num.count;
    return k >= missing && k < own.den.count ? own.num.factors[k - missing] / own.den.factors[0] : 0;
}

// A power of two, so that scaling rounds nothing.
static double scale_of_poles(ratio own) {
    double largest = 0;
    for (size_t k = 1; k < own.den.count; k++) largest = fmax(largest, pow(fabs(below(own, k)), 1 / (double)k));
    return largest > 0 ? ldexp(1, ilogb(largest)) : 1;
}

// Returns whether any instance feeds through.
static bool declare_constants(sinew_module *module, const ratio *ratios, size_t count, size_t order) {
    double *d = sinew_declare_constant(module, "d"), *w = sinew_declare_constant(module, "w");
    bool direct = false;
    for (size_t i = 0; i < count; i++) {
        d[i] = above(ratios[i], 0);
        w[i] = scale_of_poles(ratios[i]);
        direct |= d[i] != 0;
    }
    for (size_t k = 1; k <= order; k++) {
        double *a = sinew_declare_constant(module, sinew_format(module, "a%zu", k));
        double *b = sinew_declare_constant(module, sinew_format(module, "b%zu", k));
        for (size_t i = 0; i < count; i++) {
            double unit = pow(w[i], (double)(k - 1));
            a[i] = below(ratios[i], k) / unit;
            b[i] = (above(ratios[i], k) - d[i] * below(ratios[i], k)) / unit;
        }
    }
    return direct;
}

static sinew_value *map_of(sinew_module *module, const sinew_value *items, size_t count) {
    sinew_value *map = sinew_scratch(module, 1, sizeof *map);
    *map = (sinew_value){.kind = SINEW_MAP, .items = items, .count = (uint32_t)count};
    return map;
}

static void declare_law(sinew_module *module, size_t order, bool direct) {
    sinew_value *states = sinew_scratch(module, order, sizeof *states);
    sinew_value *rates = sinew_scratch(module, order, sizeof *rates);
    for (size_t k = 1; k <= order; k++) {
        const char *name = sinew_format(module, "x%zu", k);
        const char *next = k < order ? sinew_format(module, "w*x%zu + ", k + 1) : "";
        states[k - 1] = (sinew_value){.key = name, .text = "0"};
        rates[k - 1] = (sinew_value){.key = name, .text = sinew_format(module, "%sb%zu*u - a%zu*x1", next, k, k)};
    }
    sinew_value response = {.key = "y",
                            .text = order == 0 ? "if(d == 0, 0, d*u)"
                                    : direct   ? "x1 + if(d == 0, 0, d*u)"
                                               : "x1"};
    sinew_declare_equations(module, map_of(module, states, order), map_of(module, rates, order),
                            map_of(module, &response, 1));
}

SINEW_DECLARE(TransferFunction) {
    size_t count = 0, order = 0;
    while (sinew_instance_at(module, count)) count++;
    ratio *ratios = sinew_scratch(module, count, sizeof *ratios);
    for (size_t i = 0; i < count; i++) {
        ratios[i] = read_ratio(sinew_instance_at(module, i));
        if (ratios[i].den.count > order + 1) order = ratios[i].den.count - 1;
    }
    declare_law(module, order, declare_constants(module, ratios, count, order));
}
