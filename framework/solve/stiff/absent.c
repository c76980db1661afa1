// Stands in for bdf in a build without SUNDIALS.
#include "solve/solver.h"

const sinew_integrator sinew_bdf = {.name = "bdf", .controlled = true};
