// Keeping the states on the invariants. They are moved as an impulse of the unknowns would move them, so a joint that
// takes up a blow keeps momentum, and capacitors keep charge. The matrix for that is the one that gives the unknowns:
// an invariant whose n-th derivative is solved is met by changing each state by the response of its n-th derivative.
#include "base/hash.h"
#include "base/sets.h"
#include "model/cells.h"
#include "solve/tolerance.h"
#include "unknowns/system.h"
#include "unknowns/unknowns.h"

#include <sinew/elementary.h>

enum { MOST_ITERATIONS = 40 };

// Of the largest size in a part: below this, a gap is the rounding of its neighbours.
static const double shared_rounding = 1e-14;
// Of an invariant's size: what it is brought to at the start, and what will do where it can be brought no closer.
static const double at_start = 1e-13, tolerable = 1e-6;
// A size counts both sides of a difference, so this is a hundredth of either.
static const double assembled = 0.00505;
// Of the largest size so far: a gap in the positions that fails the run.
static const double far_share = 0.01;

// In tolerances: a wider gap restarts the solver. One step may leave 1, and restarting for that took a pendulum under
// bdf ten times the steps, with no gain in accuracy.
static const double most_drift = 100;
// Nor does a gap in the positions that rounding could open in this many steps. Its allowance is some hundred times what
// occurs, and it grows with the square of the time, so such restarts are about a hundred steps apart.
static const double steps_of_rounding = 10;

typedef struct invariant {
    uint32_t equation, order, depth; // the last in derivatives, up to the one that is solved
    uint32_t part;
    const double *value, *size;
    uint32_t size_quantity;
    double before; // its value just before a jump
} invariant;

// Unknowns and invariants that act on each other.
typedef struct part {
    double largest[SINEW_ORDERS];  // size, by depth
    double peak[SINEW_ORDERS];     // likewise, so far. It decides only failures.
    double rounding[SINEW_ORDERS]; // likewise: see find_rounding()
    double excess, previous;       // of the worst gap, over what it may be
    bool failing, moving;          // the first: some gap is not even tolerable
} part;

typedef struct move {
    uint32_t state, order, part, member;
} move;

// What can be moved: every state, or those that the model left out. There is a block for each part.
typedef struct movable {
    bool made;
    sinew_equation_blocks blocks;
    sinew_evaluation evaluation;
    SINEW_LIST_OF(move) moves;
} movable;

typedef struct sinew_projection {
    SINEW_LIST_OF(invariant) invariants;
    SINEW_LIST_OF(part) parts;
    uint32_t *part_of; // by quantity, from 1
    sinew_evaluation measuring;
    bool prepared, at_jump;
    movable all, ungiven;
} projection;

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name
#define EACH_INVARIANT(each, own)                                                                                      \
    for (invariant *each = (own)->invariants.items; (each) < (own)->invariants.items + (own)->invariants.count;        \
         (each)++)
// NOLINTEND(bugprone-macro-parentheses)

// ---- What there is to keep ----

void sinew_plan_projection(sinew_unknowns *system) {
    projection own = {0};
    for (uint32_t k = 0; k < system->equations.count; k++)
        for (uint32_t order = SINEW_ORDERS, depth = 0; order-- > 0;) {
            const sinew_equation *equation = &system->equations.items[k];
            depth = equation->roles[order] == SINEW_INVARIANT ? depth + 1 : 0;
            if (depth > 0)
                SINEW_APPEND(system->arena, own.invariants,
                             (invariant){k, order, depth,
                                         .size_quantity = sinew_residual_of(system, equation, SINEW_ORDERS + order)});
        }
    if (own.invariants.count > 0) system->projection = sinew_duplicate(system->arena, &own, 1, sizeof own);
}

static void prepare(sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch;
    projection *own = system->projection;
    uint32_t *sets = sinew_join_rows(system), *numbers = SINEW_NEW(scratch, uint32_t, system->quantities.count);
    sinew_quantities goals = {0};
    EACH_INVARIANT(each, own) {
        const sinew_equation *equation = &system->equations.items[each->equation];
        const bool solved = equation->roles[each->order + each->depth] == SINEW_SOLVED;
        uint32_t *number =
            &numbers[sinew_set_of(sets, solved ? equation->values[each->order + each->depth] : SINEW_ZERO_QUANTITY)];
        if (!*number) SINEW_APPEND(system->arena, own->parts, (part){0}), *number = (uint32_t)own->parts.count;
        each->part = *number - 1;
        SINEW_APPEND(scratch, goals, equation->values[each->order]);
        SINEW_APPEND(scratch, goals, each->size_quantity);
    }
    own->part_of = SINEW_NEW(system->arena, uint32_t, system->quantities.count);
    for (uint32_t k = 0; k < system->quantities.count; k++)
        own->part_of[k] = sinew_quantity_at(system, k)->active ? numbers[sinew_set_of(sets, k)] : 0;
    own->measuring = sinew_plan_evaluation(system, sinew_collect(system, goals, NULL), NULL, system->arena);
    EACH_INVARIANT(each, own) {
        each->value = sinew_quantity_at(system, system->equations.items[each->equation].values[each->order])->value;
        each->size = sinew_quantity_at(system, each->size_quantity)->value;
    }
    own->prepared = true;
}

uint32_t sinew_next_projected_state(const sinew_plan *plan, size_t *place) {
    if (!sinew_has_invariants(plan)) return 0;
    sinew_unknowns *system = (sinew_unknowns *)plan->projector;
    if (!system->projection->prepared) prepare(system);
    while (*place < system->rates.count) {
        const sinew_state_rate *rate = &system->rates.items[(*place)++];
        if (system->projection->part_of[rate->quantity]) return rate->state;
    }
    return 0;
}

static const uint32_t LEFT_OUT = UINT32_MAX;

// `places` is by quantity, from 1.
static void add_member(const sinew_unknowns *system, sinew_quantities *members, uint32_t *places, uint32_t quantity) {
    const uint32_t number = system->projection->part_of[quantity];
    if (!number || places[quantity]) return;
    SINEW_APPEND(system->arena, members[number - 1], quantity);
    places[quantity] = (uint32_t)members[number - 1].count;
}

static bool is_given(const sinew_unknowns *system, uint32_t state) {
    return system->model->graph->origins[state] != SINEW_UNGIVEN;
}

static void make_movable(sinew_unknowns *system, movable *made) {
    sinew_arena *scratch = &system->model->scratch;
    const projection *own = system->projection;
    const sinew_state_rate *rates = system->rates.items, *end = rates + system->rates.count;
    uint32_t *places = SINEW_NEW(scratch, uint32_t, system->quantities.count);
    sinew_quantities *members = SINEW_NEW(scratch, sinew_quantities, own->parts.count), goals = {0};
    sinew_equation_rows *rows = SINEW_NEW(scratch, sinew_equation_rows, own->parts.count);
    for (const sinew_state_rate *rate = rates; made == &own->ungiven && rate < end; rate++)
        if (rate->order == 1 && is_given(system, rate->state)) places[rate->quantity] = LEFT_OUT;
    for (const sinew_state_rate *rate = rates; rate < end; rate++) {
        add_member(system, members, places, rate->quantity);
        if (own->part_of[rate->quantity] && places[rate->quantity] != LEFT_OUT)
            SINEW_APPEND(
                system->arena, made->moves,
                (move){rate->state, rate->order, own->part_of[rate->quantity] - 1, places[rate->quantity] - 1});
    }
    for (size_t k = 0; k < own->parts.count; k++)
        SINEW_APPEND(system->arena, made->blocks.list,
                     (sinew_equation_block){.wanted_count = (uint32_t)members[k].count});
    for (const sinew_equation_row *row = system->rows.items; row < system->rows.items + system->rows.count; row++) {
        if (!own->part_of[row->residual]) continue;
        add_member(system, members, places, row->unknown);
        SINEW_APPEND(system->arena, rows[own->part_of[row->residual] - 1], *row);
        SINEW_APPEND(scratch, goals, row->residual);
    }
    const sinew_quantities needed = sinew_collect(system, goals, NULL);
    for (size_t k = 0; k < needed.count; k++) add_member(system, members, places, needed.items[k]);
    for (size_t k = 0; k < own->parts.count; k++) {
        sinew_equation_block *block = &made->blocks.list.items[k];
        block->rows = rows[k].items, block->row_count = (uint32_t)rows[k].count;
        block->members = members[k].items, block->member_count = (uint32_t)members[k].count;
    }
    sinew_shape_blocks(system, &made->blocks);
    double **partial_homes = SINEW_NEW(scratch, double *, system->inputs.count);
    made->evaluation = sinew_plan_evaluation(system, needed, partial_homes, system->arena);
    sinew_locate_partials(system, &made->blocks, partial_homes);
    made->made = true;
}

// ---- Measuring ----

static void measure(sinew_unknowns *system) {
    projection *own = system->projection;
    sinew_evaluate(system->plan);
    sinew_run_evaluation(own->measuring);
    for (size_t k = 0; k < own->parts.count; k++)
        memset(own->parts.items[k].largest, 0, sizeof own->parts.items->largest);
    EACH_INVARIANT(each, own) {
        part *its = &own->parts.items[each->part];
        const double size = fabs(*each->size);
        if (size > its->largest[each->depth]) its->largest[each->depth] = size;
        if (size > its->peak[each->depth]) its->peak[each->depth] = size;
    }
}

// How far rounding alone can have opened a gap, which is then no jump, lock or conflict. An invariant's own size does
// not tell: in a locked mechanism, or for a wheel at the origin, that is all rounding too. The states of a part are
// rounded, and so are the accelerations that its unknowns cancel, which have acted for `span`.
static void find_rounding(const sinew_unknowns *system, double span) {
    const projection *own = system->projection;
    const double *cells = system->model->state.cells;
    part *parts = own->parts.items;
    for (size_t k = 0; k < own->parts.count; k++) memset(parts[k].rounding, 0, sizeof parts->rounding);
    for (size_t k = 0; k < system->rows.count; k++) {
        const sinew_equation_row *row = &system->rows.items[k];
        if (!own->part_of[row->residual]) continue;
        double *rounding = parts[own->part_of[row->residual] - 1].rounding;
        *rounding = fmax(*rounding, shared_rounding * sinew_size_of_row(system, row));
    }
    for (const move *each = own->all.moves.items; each < own->all.moves.items + own->all.moves.count; each++) {
        double *rounding = &parts[each->part].rounding[each->order];
        *rounding = fmax(*rounding, shared_rounding * fabs(cells[each->state]));
    }
    for (size_t k = 0; k < own->parts.count; k++)
        for (size_t depth = 1; depth < SINEW_ORDERS; depth++)
            parts[k].rounding[depth] += span * parts[k].rounding[depth - 1];
}

void sinew_declare_rounding(sinew_solver *solver) {
    const sinew_unknowns *system = (const sinew_unknowns *)solver->plan->projector;
    const projection *own = system->projection;
    solver->plan->evaluated = false; // or the sizes would be those of whoever looked last
    sinew_evaluate(solver->plan);
    find_rounding(system, system->projector.step);
    for (const move *each = own->all.moves.items; each < own->all.moves.items + own->all.moves.count; each++)
        sinew_declare_noise(solver, each->state - SINEW_FIRST_STATE,
                            own->parts.items[each->part].rounding[each->order]);
}

static bool is_rounding(const projection *own, const invariant *each) {
    return fabs(*each->value) <= own->parts.items[each->part].rounding[each->depth];
}

static bool has_not_jumped(const projection *own, const invariant *each) {
    const part *its = &own->parts.items[each->part];
    return fabs(*each->value - each->before) <= its->rounding[each->depth] + far_share * its->peak[each->depth];
}

void sinew_note_gaps(sinew_projector *projector, double time, double held_time) {
    sinew_unknowns *system = (sinew_unknowns *)projector;
    projection *own = system->projection;
    if (!own || !own->prepared) return;
    sinew_set_plan_time(system->plan, time, held_time);
    system->plan->evaluated = false;
    measure(system);
    system->plan->evaluated = false;
    EACH_INVARIANT(each, own) each->before = *each->value;
    own->at_jump = true;
}

// What a gap may be, as shares of its own size, of the largest in its part, and of the largest there so far.
typedef struct allowance {
    double own, largest, peak;
} allowance;

static double bound_of(const projection *own, const invariant *each, allowance shares) {
    const part *its = &own->parts.items[each->part];
    return shares.own * fabs(*each->size) + shares.largest * its->largest[each->depth] +
           shares.peak * its->peak[each->depth];
}

static allowance within(double tolerance) {
    return (allowance){.own = tolerance, .largest = shared_rounding};
}

typedef bool invariant_test(const projection *own, const invariant *each);

// The one that exceeds its bound by most, or NULL. It passes over those that are `excused`, if that is given.
static const invariant *find_worst(const projection *own, uint32_t depth, allowance shares, invariant_test *excused) {
    const invariant *worst = NULL;
    double most = 1;
    EACH_INVARIANT(each, own) {
        const double gap = fabs(*each->value), bound = bound_of(own, each, shares);
        if (each->depth != depth || gap <= most * bound || (excused && excused(own, each))) continue;
        worst = each, most = gap / bound;
        if (isnan(gap)) break;
    }
    return worst;
}

// A part goes on while it gains, or while it has to. Returns whether any does.
static bool choose_parts(projection *own, uint32_t depth, double tolerance, bool first, bool insists) {
    for (part *each = own->parts.items; each < own->parts.items + own->parts.count; each++)
        each->previous = first ? INFINITY : each->excess, each->excess = 0, each->failing = false;
    EACH_INVARIANT(each, own) {
        part *its = &own->parts.items[each->part];
        const double gap = fabs(*each->value), bound = bound_of(own, each, within(tolerance));
        if (each->depth != depth || !(gap > bound)) continue;
        its->excess = fmax(its->excess, gap);
        its->failing |=
            insists && each->order == 0 && gap > bound_of(own, each, (allowance){.own = tolerable, .peak = tolerable});
    }
    bool any = false;
    for (part *each = own->parts.items; each < own->parts.items + own->parts.count; each++)
        any |= each->moving =
            (first || each->moving) && each->excess > 0 && (each->failing || each->excess < each->previous / 2);
    return any;
}

// ---- Moving ----

static void linearize(sinew_unknowns *system, movable *states) {
    sinew_equation_blocks *blocks = &states->blocks;
    if (!states->made) make_movable(system, states);
    sinew_run_evaluation(states->evaluation);
    for (size_t k = 0; k < blocks->list.count; k++) sinew_load_block(system, blocks, &blocks->list.items[k]);
    sinew_factor_blocks(system, blocks, true);
}

// The gap of the invariant that lies `depth` derivatives before a row, or 0 if there is none.
static double gap_of_row(const sinew_unknowns *system, const sinew_equation_row *row, uint32_t depth) {
    const sinew_equation *equation = &system->equations.items[row->equation];
    const bool kept = row->order >= depth && equation->roles[row->order - depth] == SINEW_INVARIANT &&
                      equation->roles[row->order - 1] == SINEW_INVARIANT;
    return kept ? *sinew_quantity_at(system, equation->values[row->order - depth])->value : 0;
}

// The moves are then the solutions of the blocks, which may be in scratch memory.
static void find_moves(sinew_unknowns *system, movable *states, uint32_t depth) {
    sinew_equation_blocks *blocks = &states->blocks;
    linearize(system, states);
    sinew_clear_vectors(blocks);
    for (const sinew_equation_block *block = blocks->list.items; block < blocks->list.items + blocks->list.count;
         block++)
        for (uint32_t k = 0; k < block->row_count; k++)
            *sinew_right_side(block, k) = gap_of_row(system, &block->rows[k], depth);
    sinew_substitute_blocks(system, blocks);
}

static void take_step(sinew_unknowns *system, movable *states, uint32_t depth) {
    const sinew_arena mark = system->model->scratch;
    const projection *own = system->projection;
    sinew_equation_blocks *blocks = &states->blocks;
    find_moves(system, states, depth);
    for (const move *each = states->moves.items; each < states->moves.items + states->moves.count; each++)
        if (each->order == depth && own->parts.items[each->part].moving && !blocks->list.items[each->part].broken)
            system->model->state.cells[each->state] += *sinew_solution(&blocks->list.items[each->part], each->member);
    sinew_rewind(&system->model->scratch, mark);
    sinew_renew_pivots(system, blocks);
    sinew_normalise_quaternions(system->plan);
    system->plan->evaluated = false;
}

static void restore(sinew_unknowns *system, movable *states, uint32_t depth, double tolerance) {
    projection *own = system->projection;
    for (int round = 0; round < MOST_ITERATIONS && choose_parts(own, depth, tolerance, round == 0, states == &own->all);
         round++) {
        take_step(system, states, depth);
        measure(system);
    }
}

// ---- Faults ----

static const char *when(const sinew_unknowns *system, sinew_occasion occasion) {
    if (occasion == SINEW_AT_START) return "at the start";
    return sinew_print(&system->model->scratch, "at t = %.15g", system->model->state.cells[SINEW_TIME_CELL]);
}

_Noreturn static void blame(const sinew_unknowns *system, const invariant *worst, double gap, sinew_occasion occasion,
                            const char *why) {
    sinew_model *model = system->model;
    const sinew_place *place = NULL;
    const char *name = sinew_equation_name(system, worst->equation, worst->order, &place);
    sinew_raise(&model->fault, occasion == SINEW_AT_START ? SINEW_INVALID : SINEW_FAILED, place,
                "%s, %s must be 0, but is %.6g: %s", when(system, occasion), name, gap, why);
}

typedef struct conflict {
    double *weights;  // by row of the part's block, and never negative
    double shortfall; // the gap that is left in the heaviest row, if all the others close
} conflict;

// The gap that is left may be anywhere, even in a joint that only hangs from the rest. But where Newton's method finds
// no root it keeps passing the singularity between. At its nearest pass the equations that conflict outweigh the
// others, and no move of the states changes the weighted sum of their gaps.
static conflict weigh_conflict(sinew_unknowns *system, const invariant *unmet) {
    sinew_arena *scratch = &system->model->scratch;
    projection *own = system->projection;
    const sinew_equation_block *block = &own->all.blocks.list.items[unmet->part];
    conflict found = {SINEW_NEW(scratch, double, block->row_count), 0};
    double *weights = SINEW_NEW(scratch, double, block->row_count), record = 0;
    size_t row = 0;
    while (row < block->row_count && block->rows[row].equation != unmet->equation) row++;
    for (int round = 0; row < block->row_count && round < MOST_ITERATIONS; round++) {
        const sinew_arena mark = *scratch;
        linearize(system, &own->all);
        if (block->broken) break;
        sinew_weigh_equations(system, block, row, weights);
        sinew_rewind(scratch, mark);
        double heaviest = 0, sum = 0;
        for (size_t k = 0; k < block->row_count; k++) {
            heaviest = fmax(heaviest, fabs(weights[k]));
            sum += weights[k] * gap_of_row(system, &block->rows[k], unmet->depth);
        }
        for (size_t k = 0; heaviest > record && k < block->row_count; k++) found.weights[k] = fabs(weights[k]);
        if (heaviest > record) record = heaviest, found.shortfall = fabs(sum) / heaviest;
        take_step(system, &own->all, unmet->depth);
        measure(system);
    }
    return found;
}

_Noreturn static void blame_conflict(sinew_unknowns *system, const invariant *unmet, sinew_occasion occasion) {
    const double gap = *unmet->value;
    if (isnan(gap) && system->unsolved.block)
        sinew_blame_unsolved(system, system->unsolved, occasion == SINEW_AT_START);
    const sinew_equation_block *block = &system->projection->all.blocks.list.items[unmet->part];
    const conflict found = weigh_conflict(system, unmet);
    uint32_t heaviest = 0;
    for (uint32_t k = 0; k < block->row_count; k++)
        if (found.weights[k] > found.weights[heaviest]) heaviest = k;
    const char *names = sinew_list_heavy_rows(system, block, found.weights, heaviest);
    if (!names) blame(system, unmet, gap, occasion, "no move of the states meets it, so it locks or conflicts");
    const sinew_place *place = NULL;
    const char *name = sinew_equation_name(system, block->rows[heaviest].equation, 0, &place);
    sinew_raise(&system->model->fault, occasion == SINEW_AT_START ? SINEW_INVALID : SINEW_FAILED, place,
                "%s, no move of the states makes %s all 0, so they lock or conflict: with the others closed, %s is "
                "off by about %.2g",
                when(system, occasion), names, name, found.shortfall);
}

// What is left of a rate shows in the value later on.
static bool is_no_conflict(const projection *own, const invariant *each) {
    return each->order > 0 || is_rounding(own, each);
}

static void restore_or_fail(sinew_unknowns *system, uint32_t depth, double tolerance, sinew_occasion occasion) {
    projection *own = system->projection;
    if (!find_worst(own, depth, within(tolerance), NULL)) return;
    restore(system, &own->all, depth, tolerance);
    find_rounding(system, 0);
    const invariant *worst =
        find_worst(own, depth, (allowance){.own = fmax(tolerable, tolerance), .peak = tolerable}, is_no_conflict);
    if (worst) blame_conflict(system, worst, occasion);
}

// The states that the model gives may give way only by a little.
static void check_given(const sinew_unknowns *system, const double *before, const invariant *worst, double gap) {
    sinew_model *model = system->model;
    const projection *own = system->projection;
    const move *first = own->all.moves.items, *end = first + own->all.moves.count;
    double *sizes = SINEW_NEW(&model->scratch, double, own->parts.count);
    for (const move *each = first; each < end; each++)
        if (each->order == 1) sizes[each->part] = fmax(sizes[each->part], fabs(before[each->state]));
    for (const move *each = first; each < end; each++) {
        const double allowed = model->state.cells[each->state];
        if (each->order != 1 || !is_given(system, each->state) ||
            fabs(allowed - before[each->state]) <= 0.01 * sizes[each->part])
            continue;
        EACH_INVARIANT(other, own)
        if (worst->part != each->part && other->part == each->part && other->depth == 1) worst = other, gap = NAN;
        blame(system, worst, gap, SINEW_AT_START,
              sinew_print(&model->scratch,
                          "%s is given as %.6g, where the nearest that fits is %.6g; a start that is left out follows "
                          "from the rest",
                          sinew_cell_name(model, each->state, NULL), before[each->state], allowed));
    }
}

// ---- The occasions ----

static void assemble(sinew_unknowns *system) {
    sinew_model *model = system->model;
    projection *own = system->projection;
    const invariant *far = find_worst(own, 2, (allowance){.own = assembled, .largest = 1e-9}, NULL);
    if (far) blame(system, far, *far->value, SINEW_AT_START, "that is over 1% of its size, and so too far to assemble");
    restore_or_fail(system, 2, at_start, SINEW_AT_START);
    restore(system, &own->ungiven, 1, at_start);
    const invariant *worst = find_worst(own, 1, within(at_start), NULL);
    if (!worst) return;
    const double gap = *worst->value, *before = sinew_duplicate(&model->scratch, model->state.cells,
                                                                model->graph->states_end, sizeof(double));
    restore_or_fail(system, 1, at_start, SINEW_AT_START);
    check_given(system, before, worst, gap);
}

// A multistep method's history is not projected, so rounding may have built up for the whole run. But that does not
// excuse what a jump adds to it.
static void check_positions(const sinew_unknowns *system, sinew_occasion occasion, double elapsed) {
    const projection *own = system->projection;
    const invariant *far = NULL;
    if (occasion == SINEW_AFTER_STEP || occasion == SINEW_AFTER_KINK) {
        find_rounding(system, occasion == SINEW_AFTER_STEP ? elapsed : 0);
        far = find_worst(own, 2, (allowance){.peak = far_share}, is_rounding);
    }
    if (!far && own->at_jump) {
        find_rounding(system, 0);
        far = find_worst(own, 2, (allowance){.peak = far_share}, has_not_jumped);
    }
    if (far)
        blame(system, far, *far->value, occasion,
              "the mechanism locks here, or a drive jumps, or the step is too long");
}

static sinew_correction keep(sinew_unknowns *system, sinew_occasion occasion) {
    const projection *own = system->projection;
    const double rtol = occasion == SINEW_IN_STUDY ? 1e-14 : system->model->run.rtol;
    const double elapsed = system->model->state.cells[SINEW_TIME_CELL] - system->model->run.start;
    sinew_correction shift = SINEW_STAYED;
    for (uint32_t depth = 2; depth > 0; depth--) {
        if (!find_worst(own, depth, within(rtol / 10), NULL)) continue;
        if (depth == 2) check_positions(system, occasion, elapsed);
        find_rounding(system, depth == 2 ? fmin(elapsed, steps_of_rounding * system->projector.step) : elapsed);
        if (occasion != SINEW_AFTER_STEP ||
            find_worst(own, depth, (allowance){.largest = most_drift * rtol}, is_rounding))
            shift = SINEW_JUMPED;
        else if (shift == SINEW_STAYED)
            shift = SINEW_DRIFTED;
        restore_or_fail(system, depth, rtol / 10, occasion);
    }
    return shift;
}

sinew_correction sinew_project(sinew_unknowns *system, sinew_occasion occasion) {
    if (!system->projection) return SINEW_STAYED;
    const sinew_arena mark = system->model->scratch;
    sinew_correction shift = SINEW_JUMPED;
    if (!system->projection->prepared) prepare(system);
    measure(system);
    // Its pivots are chosen at once, so that one compilation serves for the whole run.
    if (!system->projection->all.made) linearize(system, &system->projection->all);
    if (occasion == SINEW_AT_START)
        assemble(system);
    else
        shift = keep(system, occasion);
    system->projection->at_jump = false;
    sinew_rewind(&system->model->scratch, mark);
    return shift;
}

// ---- For compiling ----

const sinew_equation_blocks *sinew_projection_blocks(const sinew_unknowns *system) {
    return system->projection ? &system->projection->all.blocks : NULL;
}

static uint64_t mix_number(uint64_t hash, double number) {
    return sinew_mix(hash, isnan(number) ? 1 : sinew_bits_of(number + 0.0));
}

uint64_t sinew_hash_projection(const sinew_plan *plan) {
    sinew_unknowns *system = (sinew_unknowns *)plan->projector;
    projection *own = system->projection;
    uint64_t hash = 0;
    if (!own || !own->all.made) return hash;
    sinew_run_evaluation(own->measuring);
    EACH_INVARIANT(each, own) hash = mix_number(mix_number(hash, *each->value), *each->size);
    find_moves(system, &own->all, 1);
    for (const move *each = own->all.moves.items; each < own->all.moves.items + own->all.moves.count; each++)
        hash = mix_number(hash, *sinew_solution(&own->all.blocks.list.items[each->part], each->member));
    return hash;
}
