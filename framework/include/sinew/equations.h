// Variables that the model names, as in Equations, and laws that are written as equations.
#ifndef SINEW_EQUATIONS_H
#define SINEW_EQUATIONS_H

#include <sinew/descriptor.h>

// Once for a whole array: adds variables that the model names.
#define SINEW_DECLARE(Name) SINEW_DEFINE_HOOK(Name, declare, void)

// ---- Variables that the model names: SINEW_DECLARE ----

// Declares what three maps hold, any of them NULL: states with their initial values, their derivatives, and constants
// or wires. These expressions see each other's names. In a type with no update, a wire may give one of its OUTPUTs.
SINEW_API void sinew_declare_equations(sinew_module *module, const sinew_value *states, const sinew_value *derivatives,
                                       const sinew_value *variables);
// After that: unknowns with their first guesses, and for each an expression that it holds at zero.
SINEW_API void sinew_declare_unknowns(sinew_module *module, const sinew_value *unknowns, const sinew_value *zeros);

// The instances of the array, for reading settings that differ between them. NULL past the last.
SINEW_API sinew_module *sinew_instance_at(sinew_module *module, size_t index);
// Declares a constant that those expressions and DEFAULTs can read. Fill in the result, instance after instance.
SINEW_API double *sinew_declare_constant(sinew_module *module, const char *name);

#endif
