#include "expr/unit.h"

#include "expr/letter.h"

#include <math.h>
#include <sinew/services.h>
#include <stdio.h>
#include <string.h>

typedef enum traits { PREFIXED = 1, CYCLES = 2 } traits;

typedef struct symbol {
    const char *spellings, *names; // each parted by spaces; the names serve only for advice
    signed char powers[SINEW_BASE_UNITS];
    int traits;
    double numerator, denominator, offset;
} symbol;

// clang-format off
#define MASS {1}
#define LENGTH {0, 1}
#define TIME {0, 0, 1}
#define TEMPERATURE {0, 0, 0, 0, 1}
#define ANGLE {0, 0, 0, 0, 0, 0, 0, 1}
#define SPEED {0, 1, -1}
#define FORCE {1, 1, -2}
#define PRESSURE {1, -1, -2}
#define ENERGY {1, 2, -2}
#define POWER {1, 2, -3}
#define POUND 0.45359237
#define GRAVITY 9.80665
#define SI(spellings, names, ...) {spellings, names, __VA_ARGS__, PREFIXED, 1, 1, 0}

static const symbol symbols[] = {
    {"g", "gram gramme gm", MASS, PREFIXED, 1, 1000, 0},
    SI("m", "metre meter", LENGTH),
    SI("s", "second sec", TIME),
    SI("A", "ampere amp", {0, 0, 0, 1}),
    SI("K", "kelvin degK °K", TEMPERATURE),
    SI("mol", "mole", {0, 0, 0, 0, 0, 1}),
    SI("cd", "candela", {0, 0, 0, 0, 0, 0, 1}),
    SI("rad", "radian", ANGLE),
    {"Hz", "hertz", {0, 0, -1}, PREFIXED | CYCLES, 1, 1, 0},
    SI("N", "newton", FORCE),
    SI("Pa", "pascal", PRESSURE),
    SI("J", "joule", ENERGY),
    SI("Nm", "", ENERGY),
    SI("W", "watt", POWER),
    SI("C", "coulomb", {0, 0, 1, 1}),
    SI("V", "volt", {1, 2, -3, -1}),
    SI("F", "farad", {-1, -2, 4, 2}),
    SI("Ohm ohm \u03A9 \u2126", "", {1, 2, -3, -2}),
    SI("S", "siemens", {-1, -2, 3, 2}),
    SI("Wb", "weber", {1, 2, -2, -1}),
    SI("T", "tesla", {1, 0, -2, -1}),
    SI("H", "henry", {1, 2, -2, -2}),
    SI("lm", "lumen", {0, 0, 0, 0, 0, 0, 1}),
    SI("lx", "lux", {0, -2, 0, 0, 0, 0, 1}),
    SI("Bq", "becquerel", {0, 0, -1}),
    SI("Gy", "gray", {0, 2, -2}),
    SI("Sv", "sievert", {0, 2, -2}),
    SI("kat", "katal", {0, 0, -1, 0, 0, 1}),
    SI("sr", "steradian", {0}),
    {"percent %", "", {0}, 0, 1, 100, 0},
    {"ppm", "", {0}, 0, 1, 1e6, 0},
    {"deg °", "degree", ANGLE, 0, M_PI, 180, 0},
    {"rev", "revolution turn", ANGLE, 0, 2 * M_PI, 1, 0},
    {"rpm", "", {0, 0, -1, 0, 0, 0, 0, 1}, 0, M_PI, 30, 0},
    {"min", "minute", TIME, 0, 60, 1, 0},
    {"h", "hour hr", TIME, 0, 3600, 1, 0},
    {"d day", "", TIME, 0, 86400, 1, 0},
    {"yr", "year", TIME, 0, 365.25 * 86400, 1, 0},
    {"in", "inch inche", LENGTH, 0, 254, 1e4, 0},
    {"ft", "foot feet", LENGTH, 0, 3048, 1e4, 0},
    {"yd", "yard", LENGTH, 0, 9144, 1e4, 0},
    {"mi", "mile", LENGTH, 0, 1609344, 1000, 0},
    {"nmi", "", LENGTH, 0, 1852, 1, 0},
    {"au", "", LENGTH, 0, 149597870700, 1, 0},
    {"L l", "litre liter", {0, 3}, PREFIXED, 1, 1000, 0},
    {"gal", "gallon", {0, 3}, 0, 3785411784, 1e12, 0},
    {"mph", "", SPEED, 0, 44704, 1e5, 0},
    {"knot", "kt", SPEED, 0, 1852, 3600, 0},
    {"g0", "gee", {0, 1, -2}, 0, GRAVITY, 1, 0},
    {"gram", "", MASS, 0, 1, 1000, 0},
    {"t", "tonne", MASS, 0, 1000, 1, 0},
    {"lb lbm", "pound", MASS, 0, POUND, 1, 0},
    {"oz", "ounce", MASS, 0, POUND, 16, 0},
    {"slug", "", MASS, 0, POUND * GRAVITY, 0.3048, 0},
    {"lbf", "", FORCE, 0, POUND * GRAVITY, 1, 0},
    {"kip", "", FORCE, 0, 1000 * POUND * GRAVITY, 1, 0},
    {"kgf", "", FORCE, 0, GRAVITY, 1, 0},
    {"bar", "", PRESSURE, PREFIXED, 1e5, 1, 0},
    {"atm", "atmosphere", PRESSURE, 0, 101325, 1, 0},
    {"Torr", "", PRESSURE, 0, 101325, 760, 0},
    {"mmHg", "", PRESSURE, 0, 133.322387415, 1, 0},
    {"psi", "", PRESSURE, 0, POUND * GRAVITY, 0.0254 * 0.0254, 0},
    {"ksi", "", PRESSURE, 0, 1000 * POUND * GRAVITY, 0.0254 * 0.0254, 0},
    {"cP", "centipoise", {1, -1, -1}, 0, 1, 1000, 0},
    {"cSt", "centistoke", {0, 2, -1}, 0, 1, 1e6, 0},
    {"Wh", "", ENERGY, PREFIXED, 3600, 1, 0},
    {"eV", "electronvolt", ENERGY, PREFIXED, 1.602176634e-19, 1, 0},
    {"cal", "calorie", ENERGY, PREFIXED, 4184, 1000, 0},
    {"Btu", "", ENERGY, 0, 1055.05585262, 1, 0},
    {"hp", "horsepower", POWER, 0, 550 * 0.3048 * POUND * GRAVITY, 1, 0},
    {"Ah", "", {0, 0, 1, 1}, PREFIXED, 3600, 1, 0},
    {"degC °C \u2103", "celsius", TEMPERATURE, 0, 1, 1, 273.15},
    {"degF °F", "fahrenheit", TEMPERATURE, 0, 5, 9, 459.67 * 5 / 9},
    {"degR °R", "rankine", TEMPERATURE, 0, 5, 9, 0},
};

// In the order in which a slip of case is likely to have meant them.
static const struct prefix {
    const char *letters, *name;
    double numerator, denominator;
} prefixes[] = {
    {"", "", 1, 1},           {"k", "kilo", 1e3, 1},    {"m", "milli", 1, 1e3},   {"M", "mega", 1e6, 1},
    {"G", "giga", 1e9, 1},    {"c", "centi", 1, 1e2},   {"u", "micro", 1, 1e6},   {"\u00B5", "micro", 1, 1e6},
    {"\u03BC", "micro", 1, 1e6}, {"n", "nano", 1, 1e9}, {"p", "pico", 1, 1e12},   {"f", "femto", 1, 1e15},
    {"h", "hecto", 1e2, 1},   {"d", "deci", 1, 10},     {"da", "deca", 10, 1},    {"T", "tera", 1e12, 1},
    {"P", "peta", 1e15, 1},   {"E", "exa", 1e18, 1},    {"Z", "zetta", 1e21, 1},  {"Y", "yotta", 1e24, 1},
    {"a", "atto", 1, 1e18},   {"z", "zepto", 1, 1e21},  {"y", "yocto", 1, 1e24},
};
// clang-format on

enum {
    SYMBOL_COUNT = sizeof symbols / sizeof *symbols,
    PREFIX_COUNT = sizeof prefixes / sizeof *prefixes,
    COMMON_PREFIXES = 13,
    DEEPEST = 20,
};

// ---- Names ----

static size_t length_of_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

size_t sinew_unit_name_length(const char *text) {
    const size_t mark = length_of_prefix(text, "°") + length_of_prefix(text, "\u2103");
    return mark + sinew_word_length(text + mark);
}

static bool is_among(const char *words, const char *text, size_t length, bool in_any_case) {
    for (size_t size; (size = strcspn(words, " ")) > 0; words += size + (words[size] == ' '))
        if (size == length && (in_any_case ? sinew_same_letters(words, text, size) : memcmp(words, text, size) == 0))
            return true;
    return false;
}

static bool look_up(const char *name, size_t length, sinew_conversion *found) {
    for (const struct prefix *prefix = prefixes; prefix < prefixes + PREFIX_COUNT; prefix++) {
        const size_t skipped = strlen(prefix->letters);
        if (skipped >= length || memcmp(name, prefix->letters, skipped) != 0) continue;
        for (const symbol *each = symbols; each < symbols + SYMBOL_COUNT; each++) {
            if ((skipped && !(each->traits & PREFIXED)) ||
                !is_among(each->spellings, name + skipped, length - skipped, false))
                continue;
            *found = (sinew_conversion){.numerator = each->numerator * prefix->numerator,
                                        .denominator = each->denominator * prefix->denominator,
                                        .offset = each->offset,
                                        .counts_cycles = each->traits & CYCLES};
            // Or the kilogram would round what it multiplies.
            if (found->numerator == found->denominator) found->numerator = found->denominator = 1;
            for (int k = 0; k < SINEW_BASE_UNITS; k++) found->powers[k] = each->powers[k];
            return true;
        }
    }
    return false;
}

static bool resembles(const struct prefix *prefix, const symbol *each, const char *name, size_t length) {
    const char *const heads[] = {prefix->letters, prefix->name};
    for (size_t k = 0; k < 2; k++) {
        const size_t skipped = strlen(heads[k]);
        if (skipped < length && sinew_same_letters(name, heads[k], skipped) &&
            (is_among(each->spellings, name + skipped, length - skipped, true) ||
             is_among(each->names, name + skipped, length - skipped, true)))
            return true;
    }
    return false;
}

const char *sinew_advise_unit(char advice[SINEW_UNIT_ADVICE_SIZE], const char *name, size_t length) {
    static const struct {
        const char *slips, *meant;
    } compounds[] = {{"kph kmh kmph", "km/h"}, {"ns nsec", "N*s"}, {"kgm", "kg*m"},         {"cc", "cm^3"},
                     {"mps", "m/s"},           {"rps", "rev/s"},   {"micron microns", "um"}};
    *advice = '\0';
    for (size_t k = 0; k < sizeof compounds / sizeof *compounds; k++)
        if (is_among(compounds[k].slips, name, length, true))
            snprintf(advice, SINEW_UNIT_ADVICE_SIZE, "; did you mean '%s'?", compounds[k].meant);
    const bool plural = length > 2 && name[length - 1] == 's';
    for (size_t size = length; size + plural >= length && size > 0; size--)
        for (const struct prefix *prefix = prefixes; prefix < prefixes + COMMON_PREFIXES; prefix++)
            for (const symbol *each = symbols; each < symbols + SYMBOL_COUNT && !*advice; each++)
                if ((prefix == prefixes || each->traits & PREFIXED) && resembles(prefix, each, name, size))
                    snprintf(advice, SINEW_UNIT_ADVICE_SIZE, "; did you mean '%s%.*s'?", prefix->letters,
                             (int)strcspn(each->spellings, " "), each->spellings);
    return advice;
}

// ---- Products ----

typedef struct reader {
    sinew_unit_reading reading;
    const char *last; // the text's end
    bool spaced;
    int depth;
} reader;

static const sinew_conversion pure = {.numerator = 1, .denominator = 1};

static bool fail(reader *in, const char *trouble) {
    in->reading.trouble = trouble;
    return false;
}

static bool accept(reader *in, const char *mark) {
    const size_t length = length_of_prefix(in->reading.end, mark);
    in->reading.end += length;
    return length > 0;
}

static bool accept_number(reader *in, double *number) {
    const char *start = in->reading.end;
    in->reading.end = sinew_scan_number(start, in->last, number);
    return in->reading.end > start;
}

// In an expression, an operator with a space after it is the expression's own.
static bool accept_operator(reader *in, const char *mark) {
    const size_t length = length_of_prefix(in->reading.end, mark);
    if (!length || (!in->spaced && sinew_is_space(in->reading.end[length]))) return false;
    in->reading.end += length;
    return true;
}

static void skip_spaces(reader *in) {
    while (in->spaced && *in->reading.end == ' ') in->reading.end++;
}

// A scale of temperature has no offset within a product, where it measures differences.
static void multiply(sinew_conversion *product, const sinew_conversion *factor, double power) {
    for (int k = 0; k < SINEW_BASE_UNITS; k++) product->powers[k] += power * factor->powers[k];
    product->numerator *= pow(power > 0 ? factor->numerator : factor->denominator, fabs(power));
    product->denominator *= pow(power > 0 ? factor->denominator : factor->numerator, fabs(power));
    product->offset = 0;
    product->counts_cycles = false;
}

static void raise_to(sinew_conversion *unit, double power) {
    const sinew_conversion base = *unit;
    *unit = pure;
    multiply(unit, &base, power);
}

// Where a space multiplies, "deg C" would be an angle times a coulomb.
static bool accept_spaced_degrees(reader *in, sinew_conversion *unit) {
    const size_t length = length_of_prefix(in->reading.end, "deg ") + length_of_prefix(in->reading.end, "° ");
    const char *scale = in->reading.end + length;
    if (!in->spaced || length == 0 || sinew_word_length(scale) != 1 || !strchr("CFRK", *scale)) return false;
    in->reading.end = scale + 1;
    return *scale == 'K' ? look_up(scale, 1, unit) : look_up((char[]){'d', 'e', 'g', *scale}, 4, unit);
}

// Digits at its end are a power, as in m/s2.
static bool read_name(reader *in, sinew_conversion *unit) {
    if (accept_spaced_degrees(in, unit)) return true;
    const char *name = in->reading.end;
    const size_t length = *name == '%' && in->spaced ? 1 : sinew_unit_name_length(name);
    if (length == 0) return fail(in, "a unit must follow here");
    const bool raised = !look_up(name, length, unit);
    if (raised && !(name[length - 1] >= '2' && name[length - 1] <= '9' && look_up(name, length - 1, unit))) {
        in->reading.unknown = length;
        return fail(in, "this is no unit");
    }
    if (raised) raise_to(unit, name[length - 1] - '0');
    in->reading.end += length;
    return true;
}

static bool read_power(reader *in, sinew_conversion *unit) {
    double power = accept(in, "²") ? 2 : accept(in, "³") ? 3 : accept(in, "⁻¹") ? -1 : 1, divisor = 1;
    if (power == 1 && (accept_operator(in, "^") || accept_operator(in, "**"))) {
        const bool bracketed = accept(in, "(");
        if (!accept_number(in, &power) ||
            (bracketed && ((accept(in, "/") && !accept_number(in, &divisor)) || !accept(in, ")"))))
            return fail(in, "the power of a unit is a plain number, as in m^2, s^-1 or Hz^(1/2)");
    }
    if (power != divisor) raise_to(unit, power / divisor);
    return true;
}

static bool read_product(reader *in, sinew_conversion *product);

static bool read_factor(reader *in, sinew_conversion *unit) {
    *unit = pure;
    if (accept(in, "(")) {
        if (++in->depth > DEEPEST) return fail(in, "this unit nests too deep");
        if (!read_product(in, unit)) return false;
        if (!accept(in, ")")) return fail(in, "a unit holds no spaces, and must close its brackets, as J/(kg*K) does");
        in->depth--;
    } else if (!(sinew_is_digit(*in->reading.end) && accept_number(in, &unit->numerator)) && !read_name(in, unit)) {
        return false;
    }
    return read_power(in, unit);
}

static bool accept_times(reader *in) {
    const char *at = in->reading.end;
    if (*at == '.' && sinew_unit_name_length(at + 1) > 0) return accept(in, ".");
    if (length_of_prefix(at, "**")) return false;
    return accept_operator(in, "*") || accept(in, "·") || (in->spaced && at[-1] == ' ' && *at && *at != ')');
}

static bool read_product(reader *in, sinew_conversion *product) {
    if (!read_factor(in, product)) return false;
    for (bool divided = false;;) {
        skip_spaces(in);
        const bool dividing = accept_operator(in, "/");
        if (!dividing && !accept_times(in)) return true;
        if (divided && !dividing && in->spaced) return fail(in, "a product below a '/' needs brackets");
        skip_spaces(in);
        sinew_conversion factor;
        if (!read_factor(in, &factor)) return false;
        multiply(product, &factor, dividing ? -1 : 1);
        divided |= dividing;
    }
}

static bool is_in_range(const sinew_conversion *unit) {
    for (int k = 0; k < SINEW_BASE_UNITS; k++)
        if (!isfinite(unit->powers[k])) return false;
    return isnormal(unit->numerator / unit->denominator);
}

sinew_unit_reading sinew_scan_unit(const char *text, bool spaced) {
    reader in = {
        .reading = {.end = text}, .last = text + (spaced ? strlen(text) : strcspn(text, " ,")), .spaced = spaced};
    sinew_conversion *unit = &in.reading.conversion;
    if (read_product(&in, unit) && !is_in_range(unit))
        return (sinew_unit_reading){.end = text, .trouble = "the size of this unit is out of range"};
    return in.reading;
}

bool sinew_read_unit(const char *text, sinew_conversion *conversion) {
    const sinew_unit_reading reading = sinew_scan_unit(text, true);
    *conversion = reading.conversion;
    return !reading.trouble && !*reading.end;
}
