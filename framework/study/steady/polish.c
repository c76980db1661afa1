// KINSOL's fixed-point iteration with Anderson's acceleration, on y + (I/step - J)^-1 f(y). Unlike Newton's method it
// needs no new factors, and stays put along the directions in which J is singular.
#include "solve/stiff/vector.h"
#include "study/steady/descent.h"

#include <kinsol/kinsol.h>
#include <math.h>

enum { MOST_ITERATIONS = 16, REMEMBERED = 5 };

static const double TOLERANCE = 1e-13, FARTHEST = 1e-2;

// The unknowns are relative changes from the descent's states. The best so far stays in `move`.
typedef struct polishing {
    sinew_descent *descent;
    double least;
} polishing;

static int iterate(N_Vector given, N_Vector result, void *context) {
    polishing *work = context;
    sinew_descent *descent = work->descent;
    const double *from = sinew_numbers_of(given);
    double *to = sinew_numbers_of(result), *change = descent->correction;
    for (size_t k = 0; k < descent->count; k++) {
        if (!(fabs(from[k]) < FARTHEST)) return -1;
        descent->trial[k] = descent->states[k] + from[k] / descent->weights[k];
    }
    sinew_frozen_slopes(descent->frozen, descent->trial, change);
    for (size_t k = 0; k < descent->count; k++) change[k] *= descent->step;
    if (!sinew_solve_step(descent, change)) return -1;
    const double size = sinew_relative_size(descent, change);
    if (!(size < 4 * work->least)) return -1;
    for (size_t k = 0; k < descent->count; k++) to[k] = from[k] + change[k] * descent->weights[k];
    if (size >= work->least) return 0;
    work->least = size;
    for (size_t k = 0; k < descent->count; k++) descent->move[k] = descent->trial[k] + change[k];
    return 0;
}

static void *create_kinsol(SUNContext *context) {
    void *kinsol = sinew_make_sundials_context(context) ? KINCreate(*context) : NULL;
#if SUNDIALS_VERSION_MAJOR < 7
    if (kinsol) KINSetErrFile(kinsol, NULL);
#endif
    return kinsol;
}

// KINInit() frees the solver when it cannot make its vectors.
static bool initialise(void **kinsol, N_Vector unknowns) {
    const int outcome = KINInit(*kinsol, iterate, unknowns);
    if (outcome == KIN_MEM_FAIL) *kinsol = NULL;
    return outcome == KIN_SUCCESS;
}

bool sinew_polish(sinew_descent *descent) {
    polishing work = {descent, INFINITY};
    sinew_arena *scratch = &descent->frozen->model->scratch, mark = *scratch;
    SUNContext context = NULL;
    void *kinsol = create_kinsol(&context);
    N_Vector unknowns =
        kinsol ? sinew_new_cvode_vector(scratch, context, descent->count, descent->linear.sparse.isa) : NULL;
    N_Vector ones = unknowns ? N_VClone(unknowns) : NULL;
    const bool ready = ones && KINSetNumMaxIters(kinsol, MOST_ITERATIONS) == 0 && KINSetMAA(kinsol, REMEMBERED) == 0 &&
                       initialise(&kinsol, unknowns) && KINSetUserData(kinsol, &work) == 0 &&
                       KINSetFuncNormTol(kinsol, TOLERANCE) == 0 && !scratch->fault->exhausted;
    if (ready) {
        N_VConst(1, ones);
        KINSol(kinsol, unknowns, KIN_FP, ones, ones); // however it ends, the best iterate tells how it went
    }
    KINFree(&kinsol);
    sinew_rewind(scratch, mark);
    if (context) SUNContext_Free(&context);
    if (!ready) sinew_out_of_memory(&descent->frozen->model->fault);
    if (!(work.least < 1e3 * TOLERANCE)) return false;
    memcpy(descent->states, descent->move, descent->count * sizeof(double));
    return true;
}
