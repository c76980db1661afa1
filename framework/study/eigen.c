#include "study/eigen.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

// Fortran passes the lengths of the two words last.
typedef void dgeev(const char *want_left, const char *want_right, const int *size, double *matrix, const int *stride,
                   double *real, double *imaginary, double *left, const int *left_stride, double *right,
                   const int *right_stride, double *work, const int *work_size, int *info, size_t, size_t);

static dgeev *load_dgeev(sinew_arena *arena, const char **problem) {
#ifdef SINEW_LAPACK_LIBRARY
    void *library = dlopen(SINEW_LAPACK_LIBRARY, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    void *address = library ? dlsym(library, "dgeev_") : NULL;
    if (!address) *problem = sinew_print(arena, "LAPACK cannot be loaded: %s", dlerror());
    if (library) dlclose(library);
    dgeev *function = NULL;
    memcpy((void *)&function, (const void *)&address, sizeof address);
    return function;
#else
    *problem = sinew_print(arena, "this sinew was built without LAPACK (liblapack-dev on Debian, -Dlapack=enabled)");
    return NULL;
#endif
}

sinew_spectrum sinew_find_spectrum(double *matrix, size_t size, bool with_vectors, sinew_arena *arena) {
    sinew_spectrum found = {.real = SINEW_NEW(arena, double, size), .imaginary = SINEW_NEW(arena, double, size)};
    dgeev *solve = size > 0 ? load_dgeev(arena, &found.problem) : NULL;
    if (!solve) return found;
    const int order = (int)size, one = 1;
    int work_size = -1, info = 0; // which asks how much it wants
    if (with_vectors) found.vectors = SINEW_NEW(arena, double, size *size);
    double wanted = 0, unused = 0, *vectors = with_vectors ? found.vectors : &unused;
    const char *right = with_vectors ? "V" : "N";
    solve("N", right, &order, matrix, &order, found.real, found.imaginary, &unused, &one, vectors, &order, &wanted,
          &work_size, &info, 1, 1);
    work_size = (int)wanted;
    solve("N", right, &order, matrix, &order, found.real, found.imaginary, &unused, &one, vectors, &order,
          SINEW_NEW(arena, double, (size_t)work_size), &work_size, &info, 1, 1);
    if (info != 0) found.problem = "LAPACK's search for the eigenvalues did not converge";
    for (size_t k = 0; k < size; k++) found.radius = fmax(found.radius, hypot(found.real[k], found.imaginary[k]));
    return found;
}
