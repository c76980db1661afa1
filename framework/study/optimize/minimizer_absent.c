// A build without NLopt.
#include "study/optimize/minimizer.h"

const sinew_nlopt *sinew_load_nlopt(sinew_arena *arena) {
    sinew_refuse(arena->fault, NULL,
                 "this build cannot optimize: install NLopt (libnlopt-dev) and build with -Dnlopt=enabled");
}

bool sinew_minimize(const sinew_nlopt *nlopt, sinew_minimizer *minimizer) {
    (void)nlopt, (void)minimizer;
    return false;
}
