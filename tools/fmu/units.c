// Units in terms of the base units of FMI.
#include "export.h"

#include <sinew/units.h>

const char *sinew_base_unit(fmu_scope *scope, const char *unit) {
    static const char *const bases[SINEW_BASE_UNITS] = {"kg", "m", "s", "A", "K", "mol", "cd", "rad"};
    sinew_conversion whole;
    if (!sinew_read_unit(unit, &whole)) return NULL;
    const char *attributes = "";
    for (int k = 0; k < SINEW_BASE_UNITS; k++) {
        if (whole.powers[k] != round(whole.powers[k]) || fabs(whole.powers[k]) > INT32_MAX) return NULL;
        if (whole.powers[k] != 0)
            attributes = fmu_print(scope, "%s %s=\"%.0f\"", attributes, bases[k], whole.powers[k]);
    }
    if (whole.numerator != whole.denominator)
        attributes = fmu_print(scope, "%s factor=\"%.16g\"", attributes, whole.numerator / whole.denominator);
    return whole.offset == 0 ? attributes : fmu_print(scope, "%s offset=\"%.16g\"", attributes, whole.offset);
}
