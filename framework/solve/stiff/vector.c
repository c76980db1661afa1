#include "solve/stiff/vector.h"

#include "solve/stiff/implicit.h"
#include "solve/stiff/quad.h"

#include <math.h>

enum { LINE = SINEW_LANES * sizeof(double) };

// The numbers follow, padded to whole lanes. Nothing reads the padding but to compute more padding.
typedef struct vector {
    _Alignas(LINE) struct _generic_N_Vector generic;
    size_t count;
    sinew_isa isa;
    sinew_arena *arena;
} vector;

static size_t count_of(N_Vector x) {
    return ((const vector *)x)->count;
}

static N_Vector clone(N_Vector x) {
    const vector *model = (const vector *)x;
    N_Vector made = sinew_new_cvode_vector(model->arena, x->sunctx, model->count, model->isa);
    return made ? made : x;
}

static void destroy(N_Vector x) {
    (void)x;
}

static N_Vector_ID identify(N_Vector x) {
    (void)x;
    return SUNDIALS_NVEC_CUSTOM;
}

static sunindextype length(N_Vector x) {
    return (sunindextype)count_of(x);
}

// ---- What every step needs ----

#define EACH_QUAD(k, x) for (size_t k = 0, k##_end = count_of(x); (k) < k##_end; (k) += SINEW_QUAD)
#define AT(x, k) SINEW_QUAD_AT((double *)((vector *)(x) + 1) + (k))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are attributes
#define OPERATIONS(unused, isa, attributes)                                                                            \
    attributes static void linear_sum_##isa(double a, N_Vector x, double b, N_Vector y, N_Vector z) {                  \
        EACH_QUAD(k, x) AT(z, k) = a * AT(x, k) + b * AT(y, k);                                                        \
    }                                                                                                                  \
    attributes static void scale_##isa(double factor, N_Vector x, N_Vector z) {                                        \
        EACH_QUAD(k, x) AT(z, k) = factor * AT(x, k);                                                                  \
    }                                                                                                                  \
    attributes static void fill_##isa(double value, N_Vector z) {                                                      \
        EACH_QUAD(k, z) AT(z, k) = value + (sinew_quad){0};                                                            \
    }                                                                                                                  \
    attributes static int combine_##isa(int count, double *factors, N_Vector *xs, N_Vector z) {                        \
        EACH_QUAD(k, z) {                                                                                              \
            sinew_quad sum = factors[0] * AT(xs[0], k);                                                                \
            for (int j = 1; j < count; j++) sum += factors[j] * AT(xs[j], k);                                          \
            AT(z, k) = sum;                                                                                            \
        }                                                                                                              \
        return 0;                                                                                                      \
    }                                                                                                                  \
    attributes static int add_to_each_##isa(int count, double *factors, N_Vector x, N_Vector *ys, N_Vector *zs) {      \
        for (int j = 0; j < count; j++) linear_sum_##isa(factors[j], x, 1, ys[j], zs[j]);                              \
        return 0;                                                                                                      \
    }                                                                                                                  \
    attributes static int scale_each_##isa(int count, double *factors, N_Vector *xs, N_Vector *zs) {                   \
        for (int j = 0; j < count; j++) scale_##isa(factors[j], xs[j], zs[j]);                                         \
        return 0;                                                                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)
SINEW_FOR_EACH_ISA(OPERATIONS, _) // NOLINT(readability-non-const-parameter): the signatures are SUNDIALS's

static double weighted_size(N_Vector x, N_Vector weights) {
    return sinew_weighted_size(((const vector *)x)->isa, sinew_numbers_of(x), sinew_numbers_of(weights), count_of(x));
}

// ---- What only a start needs ----

static void multiply(N_Vector x, N_Vector y, N_Vector z) {
    EACH_QUAD(k, x) AT(z, k) = AT(x, k) * AT(y, k);
}

static void divide(N_Vector x, N_Vector y, N_Vector z) {
    EACH_QUAD(k, x) AT(z, k) = AT(x, k) / AT(y, k);
}

static void invert(N_Vector x, N_Vector z) {
    EACH_QUAD(k, x) AT(z, k) = 1 / AT(x, k);
}

static void add_constant(N_Vector x, double value, N_Vector z) {
    EACH_QUAD(k, x) AT(z, k) = AT(x, k) + value;
}

static void absolute(N_Vector x, N_Vector z) {
    for (size_t k = 0; k < count_of(x); k++) sinew_numbers_of(z)[k] = fabs(sinew_numbers_of(x)[k]);
}

static double largest(N_Vector x) {
    double found = 0;
    for (size_t k = 0; k < count_of(x); k++) found = fmax(found, fabs(sinew_numbers_of(x)[k]));
    return found;
}

static double least(N_Vector x) {
    double found = INFINITY;
    for (size_t k = 0; k < count_of(x); k++) found = fmin(found, sinew_numbers_of(x)[k]);
    return found;
}

// ---- What only GMRES needs ----

static double dot_product(N_Vector x, N_Vector y) {
    sinew_quad sums = {0};
    size_t k = 0;
    for (; k + SINEW_QUAD <= count_of(x); k += SINEW_QUAD) sums += AT(x, k) * AT(y, k);
    for (; k < count_of(x); k++) sums[0] += sinew_numbers_of(x)[k] * sinew_numbers_of(y)[k];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

#define TABLE(unused, isa)                                                                                             \
    {                                                                                                                  \
        .nvgetvectorid = identify, .nvclone = clone, .nvdestroy = destroy, .nvgetlength = length,                      \
        .nvlinearsum = linear_sum_##isa, .nvconst = fill_##isa, .nvprod = multiply, .nvdiv = divide,                   \
        .nvscale = scale_##isa, .nvabs = absolute, .nvinv = invert, .nvaddconst = add_constant, .nvmaxnorm = largest,  \
        .nvwrmsnorm = weighted_size, .nvdotprod = dot_product, .nvmin = least, .nvlinearcombination = combine_##isa,   \
        .nvscaleaddmulti = add_to_each_##isa, .nvscalevectorarray = scale_each_##isa                                   \
    }

N_Vector sinew_new_cvode_vector(sinew_arena *arena, SUNContext context, size_t count, sinew_isa isa) {
    static const struct _generic_N_Vector_Ops tables[SINEW_ISA_COUNT] = SINEW_BY_ISA(TABLE, _);
    const size_t size = sizeof(vector) + (count + SINEW_LANES - 1) / SINEW_LANES * LINE;
    vector *made = sinew_take_or_null(arena, size, 1);
    if (!made) return NULL;
    *made = (vector){{.content = made + 1, .ops = (N_Vector_Ops)&tables[isa], .sunctx = context}, count, isa, arena};
    return &made->generic;
}

bool sinew_make_sundials_context(SUNContext *context) {
#if SUNDIALS_VERSION_MAJOR >= 7
    // SUN_COMM_NULL may be a name in MPI, which is not linked. A vector that has no communicator gives the same.
    struct _generic_N_Vector_Ops none = {0};
    const SUNComm alone = N_VGetCommunicator(&(struct _generic_N_Vector){.ops = &none});
    return SUNContext_Create(alone, context) == 0 && SUNContext_ClearErrHandlers(*context) == 0;
#else
    return SUNContext_Create(NULL, context) == 0;
#endif
}
