// Checking a law against the units that its type declares.
#ifndef SINEW_LAW_UNITS_H
#define SINEW_LAW_UNITS_H

#include "expr/dimension.h"
#include "law/law.h"

typedef SINEW_LIST_OF(const char *) sinew_unit_faults;

// A line for each result that is not in its unit, as "'f' must be in N, but the law's value is in N/m". A law does not
// say what unit a number in it has, so a product with any but a small round one goes unchecked. `port_units` gives, by
// field, the unit of what a port reaches, or NULL.
sinew_unit_faults sinew_check_law_units(const sinew_law *law, const char *const *port_units, sinew_arena *arena);
// The first clash that refuses a model, or NULL: of a unit in `given`, by slot, that the model states. The law may be
// NULL.
const char *sinew_find_unit_clash(const sinew_law *law, const char *const *port_units, const sinew_dimension *given,
                                  sinew_arena *arena);

#endif
