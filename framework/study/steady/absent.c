// Stands in for the search in a build without SUNDIALS.
#include "study/frozen.h"

void sinew_search_equilibrium(sinew_frozen *frozen) {
    sinew_refuse(&frozen->model->fault, NULL,
                 "steady needs SUNDIALS and SuiteSparse AMD, and this sinew was built without them. Install "
                 "them (libsundials-dev and libsuitesparse-dev on Debian) and build with -Dsundials=enabled");
}
