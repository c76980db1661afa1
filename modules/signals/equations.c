#include <sinew/module.h>

SINEW_MODULE(Equations, "Differential equations and formulas written in the model",
             SETTING(states, "a map from each state's name to its initial value"),
             SETTING(der, "a map from each state's name to its derivative"),
             SETTING(vars, "a map from names to constants or wires"),
             SETTING(unknowns, "a map from each unknown's name to its first guess"),
             SETTING(zero, "a map from each unknown's name to an expression that is held at zero"),
             EVERY(every,
                   "a period, or a Table, at which the wires among vars sample and hold; the states stay continuous"))

SINEW_DECLARE(Equations) {
    sinew_declare_equations(module, sinew_setting(module, "states"), sinew_setting(module, "der"),
                            sinew_setting(module, "vars"));
    sinew_declare_unknowns(module, sinew_setting(module, "unknowns"), sinew_setting(module, "zero"));
}
