// Reading the text of a unit.
#ifndef SINEW_EXPR_UNIT_H
#define SINEW_EXPR_UNIT_H

#include <sinew/units.h>

typedef struct sinew_unit_reading {
    sinew_conversion conversion;
    const char *end;     // of the unit; or the place of the trouble
    const char *trouble; // or NULL
    size_t unknown;      // the length of the name at `end`, if that is the trouble
} sinew_unit_reading;

// The bytes of the name of a unit, known or not, that starts `text`; or 0.
size_t sinew_unit_name_length(const char *text);
// Reads as far as the unit goes. Unless it is `spaced`, a space ends it, as in an expression.
sinew_unit_reading sinew_scan_unit(const char *text, bool spaced);

enum { SINEW_UNIT_ADVICE_SIZE = 48 };
// "; did you mean 'kN'?" for "KN" or "kilonewtons", else "".
const char *sinew_advise_unit(char advice[SINEW_UNIT_ADVICE_SIZE], const char *name, size_t length);

#endif
