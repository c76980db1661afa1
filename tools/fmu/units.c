// Units as modules write them, such as "N s/m^2" or "J/(kg K)", in terms of the base units of FMI.
#include "export.h"

#include <stdlib.h>

enum { KG, M, S, A, K, MOL, CD, RAD, BASE_COUNT, LARGEST_POWER = 9 };

typedef struct measure {
    int powers[BASE_COUNT];
    double factor;
} measure;

static const struct {
    const char *symbol;
    measure meaning;
} symbols[] = {
    {"1", {{0}, 1}},
    {"g", {{[KG] = 1}, 1e-3}},
    {"m", {{[M] = 1}, 1}},
    {"s", {{[S] = 1}, 1}},
    {"A", {{[A] = 1}, 1}},
    {"K", {{[K] = 1}, 1}},
    {"mol", {{[MOL] = 1}, 1}},
    {"cd", {{[CD] = 1}, 1}},
    {"rad", {{[RAD] = 1}, 1}},
    {"deg", {{[RAD] = 1}, M_PI / 180}},
    {"min", {{[S] = 1}, 60}},
    {"h", {{[S] = 1}, 3600}},
    {"Hz", {{[S] = -1}, 1}},
    {"N", {{1, 1, -2}, 1}},
    {"Pa", {{1, -1, -2}, 1}},
    {"bar", {{1, -1, -2}, 1e5}},
    {"J", {{1, 2, -2}, 1}},
    {"W", {{1, 2, -3}, 1}},
    {"C", {{0, 0, 1, 1}, 1}},
    {"V", {{1, 2, -3, -1}, 1}},
    {"F", {{-1, -2, 4, 2}, 1}},
    {"Ohm", {{1, 2, -3, -2}, 1}},
    {"ohm", {{1, 2, -3, -2}, 1}},
    {"Ω", {{1, 2, -3, -2}, 1}},
    {"S", {{-1, -2, 3, 2}, 1}},
    {"Wb", {{1, 2, -2, -1}, 1}},
    {"T", {{1, 0, -2, -1}, 1}},
    {"H", {{1, 2, -2, -2}, 1}},
};

static const struct {
    const char *letter;
    double factor;
} prefixes[] = {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"c", 1e-2}, {"m", 1e-3}, {"µ", 1e-6}, {"n", 1e-9}};

static bool look_up(const char *word, size_t length, measure *found) {
    for (size_t k = 0; k < sizeof prefixes / sizeof *prefixes; k++)
        for (size_t j = 0; j < sizeof symbols / sizeof *symbols; j++) {
            const size_t skipped = strlen(prefixes[k].letter);
            if (length != skipped + strlen(symbols[j].symbol) || strncmp(word, prefixes[k].letter, skipped) != 0 ||
                strncmp(word + skipped, symbols[j].symbol, length - skipped) != 0)
                continue;
            *found = symbols[j].meaning;
            found->factor *= prefixes[k].factor;
            return true;
        }
    return false;
}

static bool read_product(const char **text, measure *product);

static bool read_factor(const char **text, measure *factor) {
    if (**text == '(') {
        ++*text;
        return read_product(text, factor) && *(*text)++ == ')';
    }
    const size_t length = strcspn(*text, " *./^()");
    *text += length;
    return look_up(*text - length, length, factor);
}

// "J/kg K" is not understood, since people mean two things by it.
static bool read_product(const char **text, measure *product) {
    *product = (measure){.factor = 1};
    for (bool dividing = false;;) {
        measure factor;
        if (!read_factor(text, &factor)) return false;
        char *end = (char *)*text;
        const long written = *end == '^' ? strtol(end + 1, &end, 10) : 1;
        if (written == 0 || written < -LARGEST_POWER || written > LARGEST_POWER || (*end == '.' && end != *text))
            return false;
        const int power = dividing ? -(int)written : (int)written;
        for (int k = 0; k < BASE_COUNT; k++) {
            product->powers[k] += power * factor.powers[k];
            if (abs(product->powers[k]) > LARGEST_POWER) return false;
        }
        product->factor *= pow(factor.factor, power);
        *text = end + strspn(end, " *.");
        if (!**text || **text == ')') return true;
        if (dividing && **text != '/') return false;
        dividing = **text == '/';
        if (dividing) *text += 1 + strspn(*text + 1, " ");
    }
}

const char *sinew_base_unit(fmu_scope *scope, const char *unit) {
    static const char *const bases[BASE_COUNT] = {"kg", "m", "s", "A", "K", "mol", "cd", "rad"};
    measure whole;
    if (!read_product(&unit, &whole) || *unit) return NULL;
    const char *attributes = "";
    for (int k = 0; k < BASE_COUNT; k++)
        if (whole.powers[k] != 0) attributes = fmu_print(scope, "%s %s=\"%d\"", attributes, bases[k], whole.powers[k]);
    return whole.factor == 1 ? attributes : fmu_print(scope, "%s factor=\"%.16g\"", attributes, whole.factor);
}
