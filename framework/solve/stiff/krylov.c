#include "solve/stiff/krylov.h"

#include "solve/stiff/vector.h"

#include <math.h>
#include <sunlinsol/sunlinsol_spgmr.h>

enum { MOST_DIRECTIONS = 30 };

typedef struct sinew_gmres {
    SUNContext context;
    SUNLinearSolver solver;
    N_Vector given, found, weights;
} sinew_gmres;

static int multiply(void *context, N_Vector vector, N_Vector product) {
    const sinew_krylov *krylov = context;
    krylov->multiply(krylov->context, sinew_numbers_of(vector), sinew_numbers_of(product));
    return 0;
}

static int precondition(void *context, N_Vector given, N_Vector found, double tolerance, int side) {
    (void)tolerance, (void)side;
    N_VScale(1, given, found);
    sinew_solve_linear(((const sinew_krylov *)context)->linear, sinew_numbers_of(found));
    return 0;
}

static bool set_up(sinew_krylov *krylov, sinew_arena *arena) {
    const sinew_solver *solver = krylov->linear->jacobian->solver;
    sinew_gmres *own = krylov->gmres;
    if (!sinew_make_sundials_context(&own->context)) return false;
    own->given = sinew_new_cvode_vector(arena, own->context, solver->count, solver->problem.isa);
    if (!own->given) return false;
    own->found = N_VClone(own->given), own->weights = N_VClone(own->given);
    own->solver = SUNLinSol_SPGMR(own->given, SUN_PREC_RIGHT, MOST_DIRECTIONS, own->context);
    return own->solver && SUNLinSolSetATimes(own->solver, krylov, multiply) == 0 &&
           SUNLinSolSetPreconditioner(own->solver, krylov, NULL, precondition) == 0 &&
           SUNLinSolSetScalingVectors(own->solver, own->weights, own->weights) == 0 &&
           SUNLinSolInitialize(own->solver) == 0;
}

void sinew_make_krylov(sinew_krylov *krylov, const sinew_linear *linear, sinew_product *product, void *context) {
    sinew_arena *arena = linear->arena;
    *krylov = (sinew_krylov){linear, product, context, SINEW_NEW(arena, sinew_gmres, 1)};
    if (!set_up(krylov, arena) || arena->fault->exhausted) sinew_out_of_memory(arena->fault);
}

void sinew_release_krylov(sinew_krylov *krylov) {
    if (krylov->gmres && krylov->gmres->solver) SUNLinSolFree(krylov->gmres->solver);
    if (krylov->gmres && krylov->gmres->context) SUNContext_Free(&krylov->gmres->context);
    krylov->gmres = NULL;
}

bool sinew_solve_krylov(const sinew_krylov *krylov, const double *weights, double tolerance, double *vector) {
    const sinew_solver *solver = krylov->linear->jacobian->solver;
    const sinew_gmres *own = krylov->gmres;
    memcpy(sinew_numbers_of(own->given), vector, solver->count * sizeof *vector);
    memcpy(sinew_numbers_of(own->weights), weights, solver->count * sizeof *vector);
    // A residual within the tolerance would get no iteration, and a correction of zero would hide the step's error.
    N_VProd(own->given, own->weights, own->found);
    const double length = sqrt(N_VDotProd(own->found, own->found));
    if (length > 0) tolerance = fmin(tolerance, length / 2);
    N_VConst(0, own->found);
    SUNLinSolSetZeroGuess(own->solver, SUNTRUE);
    const int outcome = SUNLinSolSolve(own->solver, NULL, own->found, own->given, tolerance);
    solver->statistics->linear_iterations += (uint64_t)SUNLinSolNumIters(own->solver);
    memcpy(vector, sinew_numbers_of(own->found), solver->count * sizeof *vector);
    return outcome == 0;
}
