// What the files of this folder share.
#ifndef SINEW_UNKNOWNS_SYSTEM_H
#define SINEW_UNKNOWNS_SYSTEM_H

#include "base/components.h"
#include "plan/constrain.h"
#include "solve/elimination.h"
#include "unknowns/compile.h"
#include "unknowns/unknowns.h"
#include "unknowns/variant.h"

typedef sinew_indices sinew_quantities;

// ---- Quantities: each is one number on the way to an equation, or a derivative or a size of one ----

typedef enum sinew_quantity_kind {
    SINEW_KNOWN_QUANTITY,
    SINEW_UNKNOWN_QUANTITY,
    SINEW_SUM_QUANTITY,
    SINEW_RESULT_QUANTITY,
} sinew_quantity_kind;

enum { SINEW_ZERO_QUANTITY, SINEW_ONE_QUANTITY };

typedef struct sinew_quantity {
    uint8_t kind, form;
    bool active;    // it depends on an unknown
    bool subtracts; // a sum: of its first input and the opposite of its second
    bool planned;   // some evaluation computes it, so `value` is final
    uint32_t cell;  // that it is a form of, or the zero cell
    uint32_t item;  // of a result: a number for the element that gives it
    uint32_t guess; // of an unknown: the cell that keeps it, or the zero cell
    uint32_t rank;  // it comes after its inputs in this order
    double *value;
    sinew_variant *variant;
    sinew_result *result;
} sinew_quantity;

// A quantity that is a derivative of a state.
typedef struct sinew_state_rate {
    uint32_t state, order, quantity;
} sinew_state_rate;

// ---- Equations ----

typedef enum sinew_equation_role {
    SINEW_UNUSED,
    SINEW_SOLVED,    // for the unknowns
    SINEW_INVARIANT, // its derivative is solved in its place, and the states must keep to it
} sinew_equation_role;

// One number that is held at zero, and its derivatives in time.
typedef struct sinew_equation {
    uint32_t unknown, residual, guess; // cells. In a loop of wires the last two are the zero cell.
    uint32_t values[SINEW_ORDERS];     // quantities
    uint8_t roles[SINEW_ORDERS];
    bool on_states; // it reads no unknown, and so may repeat what others say
} sinew_equation;

typedef struct sinew_equation_row {
    uint32_t equation, order;
    uint32_t residual, unknown, size; // quantities
} sinew_equation_row;

typedef SINEW_LIST_OF(sinew_equation_row) sinew_equation_rows;

// ---- Blocks ----

// The numbers of an elimination, for one block or for one in each lane.
typedef struct sinew_factors {
    const sinew_elimination *program;
    double *slots;
    size_t lanes;
    bool stale, abandoned;
} sinew_factors;

typedef struct sinew_lane {
    sinew_factors *factors;
    double *slots;
} sinew_lane;

// Some equations, linearised in the quantities that lead to them from the unknowns.
typedef struct sinew_equation_block {
    const sinew_equation_row *rows;
    const uint32_t *members; // quantities, of which the first are wanted
    uint32_t row_count, member_count, wanted_count;
    struct sinew_shape_of_block *shape;
    const uint32_t *edges; // by entry
    double **partials;     // likewise: where the evaluation leaves it
    // Pivots change only when a step is accepted, so that trials and observers leave no trace. Until then a block that
    // has outgrown them uses others, in scratch memory.
    sinew_lane home, now;
    bool unchecked, outgrown, broken; // the last: an entry is not finite
    struct sinew_own_factors *own;
    struct sinew_newton *newton; // or NULL
    sinew_root *roots;           // by unknown, if it has that
    uint32_t redraws;            // of the scatter in its matrix, in this solution
} sinew_equation_block;

typedef struct sinew_equation_blocks {
    SINEW_LIST_OF(sinew_equation_block) list;
    SINEW_LIST_OF(sinew_factors *) homes;
    sinew_name *shapes;
    bool borrowed; // some block has outgrown its home
} sinew_equation_blocks;

typedef SINEW_LIST_OF(sinew_call) sinew_evaluation;

// Blocks that do not depend on each other.
typedef struct sinew_unknown_stage {
    sinew_equation_blocks blocks;
    bool linear;
    sinew_evaluation before, within; // the second is repeated in Newton's method
    double *numbers;                 // room for one block's unknowns
} sinew_unknown_stage;

typedef enum sinew_solve_failure { SINEW_IS_SINGULAR, SINEW_HAS_NO_ROOT, SINEW_IS_NOT_FINITE } sinew_solve_failure;

typedef struct sinew_unsolved {
    const sinew_equation_block *block; // or NULL
    sinew_solve_failure failure;
    uint32_t unknown; // the quantity to blame
    double time;
} sinew_unsolved;

// A constant that a variant counts on.
typedef struct sinew_settled_cell {
    uint32_t cell;
    double number;
} sinew_settled_cell;

typedef struct sinew_unknowns {
    sinew_projector projector; // first, so that the plan's call can get back from it
    sinew_plan *plan;
    sinew_model *model;
    sinew_arena *arena;
    sinew_rules rules;
    struct sinew_finder *finder; // while quantities are being added

    SINEW_LIST_OF(sinew_quantity) quantities;
    // The inputs of quantity k are at the edges from starts[k] up to starts[k + 1].
    sinew_quantities starts, inputs;
    double *partials;   // by edge
    bool *wanted_edges; // for the next evaluation that is planned
    uint32_t *places;   // by quantity: zeros, but for a moment
    SINEW_LIST_OF(sinew_state_rate) rates;
    SINEW_LIST_OF(sinew_equation) equations;
    sinew_equation_rows rows; // those that are solved
    sinew_solving solving;

    sinew_components components; // of the quantities, where an unknown leads to its equation
    SINEW_LIST_OF(sinew_unknown_stage) stages;
    const sinew_equation_block **block_of; // by the quantity that is its first member
    sinew_routines routines;               // those of the stages come first
    size_t stage_routine_count;
    double *registers;
    size_t register_count;
    struct sinew_projection *projection; // or NULL
    SINEW_LIST_OF(sinew_settled_cell) assumptions;
    sinew_unsolved unsolved, recently_unsolved; // in the latest evaluation; since a step was accepted
    bool following;                             // this evaluation is to fill in the roots
    const sinew_equation_block *undetermined;   // in the latest that did: one whose roots are only rounding, or NULL
} sinew_unknowns;

static inline sinew_quantity *sinew_quantity_at(const sinew_unknowns *system, uint32_t index) {
    return &system->quantities.items[index];
}

// There is something new to compile. Asking ever less often bounds the cost where pivots keep changing.
static inline void sinew_request_compilation(sinew_plan *plan) {
    if (plan->translation.may_return && plan->translation.next_look == UINT64_MAX)
        plan->translation.next_look = 2 * plan->evaluations;
}

#define SINEW_EACH_EDGE(edge, system, quantity)                                                                        \
    for (uint32_t edge = (system)->starts.items[quantity]; (edge) < (system)->starts.items[(quantity) + 1]; (edge)++)

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name
#define SINEW_EACH_BLOCK(block, stage)                                                                                 \
    for (sinew_equation_block *block = (stage)->blocks.list.items;                                                     \
         (block) < (stage)->blocks.list.items + (stage)->blocks.list.count; (block)++)
// NOLINTEND(bugprone-macro-parentheses)

// ---- quantities.c ----

// Returns by pass, in scratch memory, which of its elements hang on an unknown.
bool **sinew_begin_quantities(sinew_unknowns *system, sinew_passes passes);
// Likewise by cell.
const bool *sinew_late_cells(const sinew_unknowns *system);
uint32_t sinew_quantity_of(sinew_unknowns *system, uint32_t cell, uint32_t form);
uint32_t sinew_residual_of(sinew_unknowns *system, const sinew_equation *equation, uint32_t form);
// Adds all that the new quantities need, and ranks them.
void sinew_complete_quantities(sinew_unknowns *system);
// Gives each its place in memory. No more can be added.
void sinew_end_quantities(sinew_unknowns *system);
// The computed quantities that these need, themselves included, by rank. It stops at those that are `done`, if given.
sinew_quantities sinew_collect(const sinew_unknowns *system, sinew_quantities goals, const bool *done);
// Sets of the active quantities that these rows join, in scratch memory.
uint32_t *sinew_join_rows(const sinew_unknowns *system);

// ---- reduce.c, cutsets.c, stages.c ----

void sinew_reduce_index(sinew_unknowns *system);
// The quantities must be complete, and stay so.
void sinew_use_cutsets(sinew_unknowns *system);
void sinew_find_stages(sinew_unknowns *system);
// Once the quantities are in place.
void sinew_plan_stages(sinew_unknowns *system);

// ---- evaluation.c, opaque.c ----

// For the quantities, by rank, and the partials at their wanted edges. With `partial_homes`, by edge, it may put a
// partial elsewhere than at its edge, and says there where.
sinew_evaluation sinew_plan_evaluation(sinew_unknowns *system, sinew_quantities list, double **partial_homes,
                                       sinew_arena *arena);
sinew_call sinew_emit_opaque(const sinew_unknowns *system, uint32_t quantity, sinew_arena *arena);

static inline void sinew_run_evaluation(sinew_evaluation evaluation) {
    sinew_run_calls(evaluation.items, evaluation.count);
}

// ---- matrix.c ----

// Finds the partials of a quantity by those of its inputs whose edges are wanted. Those that are plain numbers are then
// in place, and no longer wanted.
void sinew_prepare_partials(sinew_unknowns *system, uint32_t quantity);
// In scratch memory. The edges of its entries become wanted.
sinew_pattern sinew_pattern_of(sinew_unknowns *system, const sinew_equation_block *block, const uint32_t **edges);
void sinew_shape_blocks(sinew_unknowns *system, sinew_equation_blocks *blocks);
// Once their evaluation is planned.
void sinew_locate_partials(const sinew_unknowns *system, const sinew_equation_blocks *blocks,
                           double *const *partial_homes);
// After an evaluation that left the partials at their edges.
void sinew_take_partials(const sinew_unknowns *system, const sinew_equation_block *block);
// Takes the partials as they now are.
void sinew_load_block(const sinew_unknowns *system, sinew_equation_blocks *blocks, sinew_equation_block *block);
// This may take scratch memory, which the blocks then need until they are factored again.
void sinew_factor_blocks(sinew_unknowns *system, sinew_equation_blocks *blocks, bool strictly);
void sinew_clear_vectors(const sinew_equation_blocks *blocks);
void sinew_substitute_blocks(const sinew_unknowns *system, const sinew_equation_blocks *blocks);
// For one block alone. The two vectors may be the same.
void sinew_solve_block(const sinew_equation_block *block, const double *right_side, double *solution);
// The solution for a right-hand side that is 1 in this row alone.
void sinew_solve_for_unit_row(const sinew_equation_block *block, size_t row, double *solution);
// By row: its share in the combination that this one repeats, if this was dropped; else how far it moves the solution
// the way that this one does. Near a singularity, the rows that nearly depend on each other outweigh the rest.
void sinew_weigh_equations(const sinew_unknowns *system, const sinew_equation_block *block, size_t row,
                           double *weights);
// Moves a solution by what the dropped rows leave free, to the least that serves.
void sinew_take_least_norm(const sinew_unknowns *system, const sinew_equation_block *block, double *solution);
// Returns whether any block got new pivots.
bool sinew_renew_pivots(sinew_unknowns *system, sinew_equation_blocks *blocks);

static inline double *sinew_slot_in(const sinew_equation_block *block, uint32_t slot) {
    return &block->now.slots[slot * block->now.factors->lanes];
}

static inline double *sinew_right_side(const sinew_equation_block *block, size_t row) {
    return sinew_slot_in(block, block->now.factors->program->equation_slots[row]);
}

static inline double *sinew_solution(const sinew_equation_block *block, size_t member) {
    return sinew_slot_in(block, block->now.factors->program->wanted_slots[member]);
}

// ---- solve.c, project.c ----

void sinew_make_room_to_solve(const sinew_unknowns *system, sinew_unknown_stage *stage);
void sinew_solve_stages(sinew_unknowns *system);
// The size of what the latest solution has cancelled in a row.
double sinew_size_of_row(const sinew_unknowns *system, const sinew_equation_row *row);
// Keeps the roots as the next guesses, and renews the pivots. The plan must be evaluated.
void sinew_accept_solution(sinew_unknowns *system);
// Before the quantities end.
void sinew_plan_projection(sinew_unknowns *system);
sinew_correction sinew_project(sinew_unknowns *system, sinew_occasion occasion);
void sinew_note_gaps(sinew_projector *projector, double time, double held_time);
// Those that move all the states, or NULL.
const sinew_equation_blocks *sinew_projection_blocks(const sinew_unknowns *system);

// ---- blame.c ----

// "rod.gap", or "the rate of rod.gap".
const char *sinew_equation_name(const sinew_unknowns *system, uint32_t equation, uint32_t order,
                                const sinew_place **place);
// "a.v, b.v and 3 more", for cells. Those of the first few that have a hint for being undetermined add it to `hints`.
const char *sinew_list_cells(sinew_model *model, const uint32_t *cells, size_t count, const char **hints);
// "a.gap and b.gap", for the rows of the block that weigh nearly as much as the heaviest. NULL if that is alone.
const char *sinew_list_heavy_rows(const sinew_unknowns *system, const sinew_equation_block *block,
                                  const double *weights, uint32_t heaviest);
_Noreturn void sinew_blame_unsolved(const sinew_unknowns *system, sinew_unsolved unsolved, bool at_start);
_Noreturn void sinew_refuse_nonlinear_loop(const sinew_unknowns *system, const sinew_equation_block *block);

#endif
