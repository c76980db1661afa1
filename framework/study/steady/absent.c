// Stands in for the search in a build without SUNDIALS.
#include "study/frozen.h"

void sinew_search_equilibrium(sinew_frozen *frozen, sinew_goal goal) {
    (void)goal;
    sinew_refuse_without_sundials(&frozen->model->fault, "steady");
}
