// Unknowns: numbers that hold an equation at zero, such as a joint's force or a node's voltage.
//
// To the rest of the plan an unknown is an input that one pass writes. The work that does not hang on any unknown comes
// before that pass, and the rest after it. So an evaluation is still a function of the time and the states alone.
//
//   quantities.c  follows each equation back through the graph, to the unknowns and to what is known
//   reduce.c      differentiates equations in time until they determine the unknowns
//   cutsets.c     sums the equations of nodes that hang from nonlinear parts
//   stages.c      sorts them into blocks that must be solved together, and those into stages
//   solve.c       solves the stages in each evaluation
//   project.c     moves the states back onto the equations that were differentiated
#ifndef SINEW_UNKNOWNS_UNKNOWNS_H
#define SINEW_UNKNOWNS_UNKNOWNS_H

#include "plan/plan.h"
#include "solve/solver.h"

// An unknown of nonlinear equations.
typedef struct sinew_root {
    double *guess;
    const double *value;
    // From sinew_find_roots(). The first is how far it may be from a prediction with no sign of a hop to another root.
    // The second is that of its equations at the guesses, against their size.
    double leeway, first_residual;
    bool is_near; // no other root is nearly as close to the guess
} sinew_root;

typedef SINEW_LIST_OF(sinew_root *) sinew_roots;

// Gives the plan its passes, with one for the unknowns if there are any. The constants must have their values. If
// that adds wires to the model, it renews the orders.
void sinew_plan_unknowns(sinew_plan *plan, sinew_orders *orders);
// Whether some equation ties states together.
bool sinew_has_invariants(const sinew_plan *plan);
// Whether the equations compute with that law.
bool sinew_solves_through(const sinew_plan *plan, const sinew_law *opaque);
// The cell of the next residual that the states must keep at zero, or 0 after the last. `place` starts at 0.
uint32_t sinew_next_invariant(const sinew_plan *plan, size_t *place);
// Likewise for the states that are moved to keep them.
uint32_t sinew_next_projected_state(const sinew_plan *plan, size_t *place);
// Tells error control what rounding does to those states in a step like the latest. There must be invariants.
void sinew_declare_rounding(sinew_solver *solver);
// Roughly, in operations.
double sinew_count_work_of_unknowns(const sinew_plan *plan);
// Whether any equations are nonlinear; and their unknowns, in the model's build.
bool sinew_has_roots(const sinew_plan *plan);
sinew_roots sinew_list_roots(const sinew_plan *plan);
// Evaluates the plan anew. Returns whether every unknown was found.
bool sinew_find_roots(sinew_plan *plan);
// If that left some roots to rounding, it tells the user and returns true.
bool sinew_warn_of_undetermined(const sinew_plan *plan);
// Raises the reason, if an unknown was not found in the latest evaluation.
void sinew_check_solved(const sinew_plan *plan);
_Noreturn void sinew_blame_fold(const sinew_plan *plan, const sinew_root *root);
// Raises the reason, if an unknown could not be found since the latest step was accepted.
void sinew_explain_unknowns(const sinew_plan *plan);
// Raises a failure that names the largest unknown that acts on the state at this cell, if it is constrained.
void sinew_explain_locking(const sinew_plan *plan, uint32_t state, double time);

#endif
