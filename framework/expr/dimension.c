#include "expr/dimension.h"

#include <stdlib.h>
#include <string.h>

enum { PARTS = 6, RADIANS = SINEW_BASE_UNITS - 1 };

static const sinew_dimension any_unit = {0};
const sinew_dimension sinew_pure_dimension = {.certainty = SINEW_DECLARED};

static sinew_dimension with_powers(const double *powers, sinew_certainty certainty) {
    sinew_dimension result = {.certainty = certainty};
    for (int k = 0; k < SINEW_DIMENSION_COUNT; k++) {
        const double sixths = round(PARTS * powers[k]);
        if (!(fabs(sixths) <= INT8_MAX && fabs(PARTS * powers[k] - sixths) < 1e-9)) return any_unit;
        result.sixths[k] = (int8_t)sixths;
    }
    return result;
}

sinew_dimension sinew_dimension_from(const sinew_conversion *unit, const char *text, sinew_certainty certainty) {
    sinew_dimension result = with_powers(unit->powers, certainty);
    result.kind = unit->offset != 0            ? SINEW_WITH_OFFSET
                  : unit->counts_cycles        ? SINEW_OF_CYCLES
                  : unit->powers[RADIANS] == 1 ? SINEW_OF_ANGLES
                                               : SINEW_PLAIN_UNIT;
    result.text = text;
    return sinew_has_dimension(result) ? result : any_unit;
}

sinew_dimension sinew_declared_dimension(const char *unit) {
    sinew_conversion conversion;
    if (!unit || !*unit || !sinew_read_unit(unit, &conversion)) return any_unit;
    sinew_dimension result = sinew_dimension_from(&conversion, unit, SINEW_DECLARED);
    if (!sinew_is_si(&conversion)) result.kind = SINEW_UNCONVERTED;
    return result;
}

static bool same_powers(sinew_dimension a, sinew_dimension b) {
    return memcmp(a.sixths, b.sixths, sizeof a.sixths) == 0;
}

bool sinew_same_dimension(sinew_dimension a, sinew_dimension b) {
    return same_powers(a, b) && a.certainty == b.certainty && a.kind == b.kind;
}

static bool is_pure(sinew_dimension a) {
    return a.certainty != SINEW_ANY_UNIT && a.kind != SINEW_UNCONVERTED && same_powers(a, sinew_pure_dimension);
}

static bool same_scale(sinew_dimension a, sinew_dimension b) {
    sinew_conversion first, second;
    if (a.kind != SINEW_UNCONVERTED || b.kind != SINEW_UNCONVERTED)
        return a.kind != SINEW_UNCONVERTED && b.kind != SINEW_UNCONVERTED;
    return !a.text || !b.text || !sinew_read_unit(a.text, &first) || !sinew_read_unit(b.text, &second) ||
           fabs(sinew_to_si(&first, 1) / sinew_to_si(&second, 1) - 1) < 1e-12;
}

// What is not held in SI is a count of its unit, as `speed / 1 rpm` is.
static bool agree(sinew_dimension a, sinew_dimension b) {
    if ((a.kind == SINEW_UNCONVERTED && is_pure(b)) || (b.kind == SINEW_UNCONVERTED && is_pure(a))) return true;
    const bool turning = (a.kind == SINEW_OF_ANGLES && b.kind == SINEW_OF_CYCLES) ||
                         (a.kind == SINEW_OF_CYCLES && b.kind == SINEW_OF_ANGLES);
    return same_powers(a, b) && !turning && same_scale(a, b);
}

sinew_dimension sinew_meet(sinew_dimension wanted, sinew_dimension given, sinew_clash *clash) {
    if (!sinew_has_dimension(wanted) && !sinew_has_dimension(given))
        return wanted.certainty < given.certainty ? wanted : given;
    if (!sinew_has_dimension(wanted) || !sinew_has_dimension(given) || agree(wanted, given))
        return wanted.certainty >= given.certainty ? wanted : given;
    const bool stated = wanted.certainty == SINEW_STATED || given.certainty == SINEW_STATED;
    if (!clash->found && (stated || ((wanted.insists || given.insists) && same_powers(wanted, given))))
        *clash = (sinew_clash){true, wanted, given};
    return any_unit;
}

// first^rule.of_first * second^rule.of_second
static sinew_dimension product_of(const sinew_dimension factors[2], sinew_unit_powers rule) {
    const double exponents[2] = {rule.of_first, rule.of_second};
    double powers[SINEW_DIMENSION_COUNT] = {0};
    sinew_certainty certainty = SINEW_FACTOR;
    for (int j = 0; j < 2; j++) {
        if (exponents[j] == 0) continue;
        if (factors[j].certainty == SINEW_ANY_UNIT || factors[j].kind == SINEW_UNCONVERTED) return any_unit;
        if (factors[j].certainty > certainty) certainty = factors[j].certainty;
        for (int k = 0; k < SINEW_DIMENSION_COUNT && !is_pure(factors[j]); k++)
            powers[k] += exponents[j] * factors[j].sixths[k] / PARTS;
    }
    return with_powers(powers, certainty);
}

sinew_dimension sinew_dimension_of_result(sinew_opcode opcode, const sinew_dimension operands[3], double exponent,
                                          sinew_clash *clash) {
    const sinew_operation *operation = &sinew_operations[opcode];
    sinew_dimension units[2] = {{.certainty = SINEW_FACTOR}, {.certainty = SINEW_FACTOR}}, sum = any_unit;
    for (int k = 0; k < operation->arity; k++) {
        const sinew_unit_powers rule = operation->units[k + 1];
        if (rule.of_first != 0 && rule.of_second != 0)
            sum = sinew_meet(product_of(units, rule), operands[k], clash);
        else if (rule.of_first != 0 || rule.of_second != 0)
            units[rule.of_first == 0] = sinew_meet(units[rule.of_first == 0], operands[k], clash);
        else
            sinew_meet(sinew_pure_dimension, operands[k], clash);
    }
    sinew_unit_powers rule = operation->units[0];
    if (sinew_has_dimension(sum)) return sum;
    if (rule.of_first == 1 && rule.of_second == 0) return units[0];
    if (isnan(rule.of_first)) rule.of_first = exponent;
    if (rule.of_first != 0) return product_of(units, rule);
    // floor(t) is a count to some and a time to others.
    const bool rounds = operation->jump == SINEW_STAIRS && operation->units[1].of_first == 0;
    return rounds && !is_pure(operands[0]) ? any_unit : sinew_pure_dimension;
}

// ---- In words ----

static const char *spell_in_base_units(sinew_arena *arena, sinew_dimension dimension) {
    static const char *const bases[SINEW_DIMENSION_COUNT] = {"kg", "m", "s", "A", "K", "mol", "cd"};
    const char *sides[2] = {dimension.kind == SINEW_OF_ANGLES ? "rad" : "", ""};
    for (int k = 0; k < SINEW_DIMENSION_COUNT; k++) {
        const int sixths = abs(dimension.sixths[k]), divisor = sixths % 3 == 0 ? 3 : sixths % 2 == 0 ? 2 : 1;
        const char **side = &sides[dimension.sixths[k] < 0];
        const char *power = sixths == PARTS       ? ""
                            : sixths % PARTS == 0 ? sinew_print(arena, "^%d", sixths / PARTS)
                                                  : sinew_print(arena, "^(%d/%d)", sixths / divisor, PARTS / divisor);
        if (sixths != 0) *side = sinew_print(arena, "%s%s%s%s", *side, **side ? " " : "", bases[k], power);
    }
    const char *above = *sides[0] ? sides[0] : "1";
    if (!*sides[1]) return above;
    return strchr(sides[1], ' ') ? sinew_print(arena, "%s/(%s)", above, sides[1])
                                 : sinew_print(arena, "%s/%s", above, sides[1]);
}

const char *sinew_spell_dimension(sinew_arena *arena, sinew_dimension dimension) {
    static const char *const usual[] = {"N", "N/m", "N s/m", "N s", "J", "W",   "Pa",  "Pa s",     "V",       "Ohm",
                                        "F", "H",   "C",     "Wb",  "T", "J/K", "W/K", "J/(kg K)", "W/(m K)", "J/mol"};
    sinew_conversion written;
    if (dimension.text && sinew_read_unit(dimension.text, &written) && sinew_is_si(&written))
        return sinew_print(arena, "%s", dimension.text);
    if (dimension.kind == SINEW_OF_CYCLES) return "Hz";
    const bool is_torque = dimension.text && (strchr(dimension.text, 'N') || strstr(dimension.text, "lbf"));
    if (is_torque && same_powers(dimension, sinew_declared_dimension("N m"))) return "N m";
    for (size_t k = 0; k < sizeof usual / sizeof *usual; k++)
        if (same_powers(dimension, sinew_declared_dimension(usual[k]))) return usual[k];
    return spell_in_base_units(arena, dimension);
}

static const char *name_of(sinew_arena *arena, sinew_dimension dimension) {
    const char *text = dimension.text ? dimension.text : sinew_spell_dimension(arena, dimension);
    return strcmp(text, "1") == 0 ? NULL : text;
}

const char *sinew_describe_dimension(sinew_arena *arena, sinew_dimension dimension) {
    const char *name = name_of(arena, dimension);
    return name ? sinew_print(arena, "in %s", name) : "a pure number";
}

const char *sinew_describe_clash(sinew_arena *arena, sinew_opcode opcode, const sinew_clash *clash) {
    const sinew_operation *operation = &sinew_operations[opcode];
    const sinew_unit_powers last = operation->units[operation->arity];
    const char *names[2] = {name_of(arena, clash->wanted), name_of(arena, clash->given)};
    if (last.of_first == 0 && last.of_second == 0)
        return sinew_print(arena, "'%s' needs a pure number, but this is %s", operation->name,
                           sinew_describe_dimension(arena, clash->given));
    return sinew_print(arena, "'%s' cannot combine %s with %s", operation->name, names[0] ? names[0] : "a pure number",
                       names[1] ? names[1] : "a pure number");
}
