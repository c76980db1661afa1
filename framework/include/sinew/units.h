// Units: what their text means, and how a module checks those of its settings.
#ifndef SINEW_UNITS_H
#define SINEW_UNITS_H

#include <sinew/descriptor.h>

// The powers of a unit are of kg, m, s, A, K, mol, cd and rad, in this order.
enum { SINEW_BASE_UNITS = 8 };

typedef struct sinew_conversion {
    double powers[SINEW_BASE_UNITS];
    double numerator, denominator; // kept apart, so that 20 mm has the bits of 0.02
    double offset;                 // in kelvins, of a scale of temperature that stands alone
    bool counts_cycles;            // as Hz does
} sinew_conversion;

// Reads a whole unit, such as "km/h", "N s/m^2" or "J/(kg K)". Returns false if it is not understood, and "J/kg K" is
// not, since people mean two things by it.
SINEW_API bool sinew_read_unit(const char *text, sinew_conversion *conversion);
// For one that is not understood: "; did you mean 'rpm'?" if it may be a slip, else "". It lives until the hook
// returns.
SINEW_API const char *sinew_advice_on_unit(sinew_module *module, const char *text);
// The SI unit of the same kind as one that is understood: "rad/s" for "rpm". It lives as long.
SINEW_API const char *sinew_si_unit(sinew_module *module, const char *text);

static inline bool sinew_is_si(const sinew_conversion *unit) {
    return unit->numerator == unit->denominator && unit->offset == 0;
}

static inline double sinew_to_si(const sinew_conversion *unit, double number) {
    const double scaled = number * unit->numerator / unit->denominator;
    return unit->offset != 0 ? scaled + unit->offset : scaled;
}

// Refuses a setting, or an item of one, that states a unit which is not of the kind of `unit`.
SINEW_API void sinew_expect_unit(sinew_module *module, const sinew_value *value, const char *unit);
// In SINEW_BUILD: gives a unit to a variable that is declared as "any". NULL is none. An array whose instances
// disagree keeps "any". One that is `stated` is checked wherever the value goes, as one in the model is.
SINEW_API void sinew_declare_unit(sinew_module *module, const char *variable, const char *unit, bool stated);

#endif
