// Finding the unknowns in one evaluation. A linear block takes one solve, from zero. Any other takes Newton's method
// from the root of the latest step, damped by Deuflhard's test that the next correction is no longer than this one.
#include "base/hash.h"
#include "unknowns/system.h"

#include <float.h>

// An iteration may come down an exponential by only a factor of e, and a double holds 709 of those.
enum { MOST_ITERATIONS = 1000, MOST_REDRAWS = 8, MOST_ASTRAY = 40 };

// Of an unknown: a correction that Newton's method squares, and one that it need not.
static const double slight_correction = 1e-8, negligible_correction = 1e-12;
// Of a residual's size: what counts as zero, and what will do if there is no getting further.
static const double rounding = 16 * DBL_EPSILON, stalled = 1e-10;
// Of the first correction. If the second is no more, Kantorovich's theorem leaves no other root nearby.
static const double near_contraction = 0.05;

static double *value_of(const sinew_unknowns *system, uint32_t quantity) {
    return sinew_quantity_at(system, quantity)->value;
}

static void give_up(sinew_unknowns *system, const sinew_equation_block *block, sinew_solve_failure failure,
                    uint32_t member) {
    if (!system->unsolved.block)
        system->unsolved =
            (sinew_unsolved){block, failure, block->members[member], system->model->state.cells[SINEW_TIME_CELL]};
    for (uint32_t k = 0; k < block->wanted_count; k++) *value_of(system, block->members[k]) = NAN;
}

static void solve_for_residuals(const sinew_unknowns *system, const sinew_unknown_stage *stage) {
    sinew_clear_vectors(&stage->blocks);
    SINEW_EACH_BLOCK(block, stage)
        for (uint32_t k = 0; k < block->row_count; k++)
            *sinew_right_side(block, k) = *value_of(system, block->rows[k].residual);
    if (system->projector.jitter)
        SINEW_EACH_BLOCK(block, stage)
            for (uint32_t k = 0; k < block->row_count; k++)
                *sinew_right_side(block, k) *=
                    1 + 0x1p-50 * (sinew_uniform_from(sinew_mix(system->projector.jitter, k)) - 0.5);
    sinew_substitute_blocks(system, &stage->blocks);
}

static bool drops_only_redundant_rows(const sinew_equation_block *block) {
    const sinew_elimination *program = block->now.factors->program;
    for (uint32_t k = 0; k < program->dropped_count; k++)
        if (!program->dropped[k].redundant) return false;
    return true;
}

static uint32_t first_free(const sinew_equation_block *block) {
    const sinew_elimination *program = block->now.factors->program;
    return program->free_count > 0 && *program->free_columns < block->wanted_count ? *program->free_columns : 0;
}

// ---- Linear blocks ----

static void solve_linear(sinew_unknowns *system, sinew_unknown_stage *stage) {
    double *solution = stage->numbers;
    SINEW_EACH_BLOCK(block, stage)
        for (uint32_t k = 0; k < block->wanted_count; k++) *value_of(system, block->members[k]) = 0;
    sinew_run_evaluation(stage->within);
    SINEW_EACH_BLOCK(block, stage) sinew_load_block(system, &stage->blocks, block);
    sinew_factor_blocks(system, &stage->blocks, false);
    solve_for_residuals(system, stage);
    SINEW_EACH_BLOCK(block, stage) {
        const bool drops = block->now.factors->program->dropped_count > 0;
        double nan_check = 0;
        for (uint32_t k = 0; k < block->wanted_count; k++) nan_check += 0 * (solution[k] = *sinew_solution(block, k));
        if (drops) sinew_take_least_norm(system, block, solution);
        for (uint32_t k = 0; k < block->wanted_count; k++) *value_of(system, block->members[k]) = solution[k];
        if (block->broken || nan_check != 0)
            give_up(system, block, SINEW_IS_NOT_FINITE, 0);
        else if (drops && !drops_only_redundant_rows(block))
            give_up(system, block, SINEW_IS_SINGULAR, first_free(block));
    }
}

// ---- Newton's method ----

typedef struct sinew_newton {
    double *base, *step, *largest; // by unknown: the latest that passed the test, the correction there, and a scale
    double length, damping, reach; // of that correction; of it that is being tried; the longest move to try
    double relative_residual;      // at the base: the largest residual, against its size
    double first_residual;         // likewise, at the guesses
    double contraction;            // the second correction over the first; or 0 while there is none
    bool is_acceptable;            // the base, if there is no getting further
    bool is_noise;                 // and its correction is only rounding, so there is no need to try hard
    bool is_slight;                // that correction, beside the unknowns
    bool retreated;                // it has ended at the base, but its residuals are those of a trial
    int astray;                    // corrections that were far out of reach
    int restarts;                  // from guesses at which a residual overflowed
    bool done, fresh, perturbed;   // fresh: the present values are the base, or are to become it
} newton;

static double relative_residual_of(const sinew_unknowns *system, const sinew_equation_block *block) {
    double worst = 0;
    for (uint32_t k = 0; k < block->row_count; k++) {
        const double residual = fabs(*value_of(system, block->rows[k].residual));
        if (!isfinite(residual)) return INFINITY;
        if (residual > 0)
            worst = sinew_maximum(worst, residual / (fabs(*value_of(system, block->rows[k].size)) + residual));
    }
    return worst;
}

// Rounding in a large equation of a block spills over into the small ones.
static bool is_acceptable(const sinew_unknowns *system, const sinew_equation_block *block, double relative_residual) {
    double residual = 0, size = 0;
    for (uint32_t k = 0; k < block->row_count; k++) {
        residual = sinew_maximum(residual, fabs(*value_of(system, block->rows[k].residual)));
        size = sinew_maximum(size, fabs(*value_of(system, block->rows[k].size)));
    }
    return isfinite(relative_residual) && (relative_residual <= stalled || residual <= 1e-13 * size);
}

// A random sample of it; or without a jitter, roughly its bound.
static double rounding_of_row(const sinew_unknowns *system, const sinew_equation_block *block, uint32_t row) {
    const size_t jitter = system->projector.jitter;
    return rounding * fabs(*value_of(system, block->rows[row].size)) *
           (2 * sinew_uniform_from(sinew_mix(jitter, block->rows[row].unknown)) + (jitter ? -1 : 1));
}

static void try_damping(const sinew_unknowns *system, const sinew_equation_block *block) {
    const newton *own = block->newton;
    for (uint32_t k = 0; k < block->wanted_count; k++)
        *value_of(system, block->members[k]) = own->base[k] + own->damping * own->step[k];
}

static double guess_of(const sinew_unknowns *system, const sinew_equation_block *block, uint32_t member) {
    return system->model->state.cells[sinew_quantity_at(system, block->members[member])->guess];
}

static void begin(const sinew_unknowns *system, sinew_equation_block *block) {
    newton *own = block->newton;
    block->redraws = 0;
    *own = (newton){own->base, own->step, own->largest, .length = INFINITY, .damping = 1, .fresh = true};
    for (uint32_t k = 0; k < block->wanted_count; k++) {
        *value_of(system, block->members[k]) = guess_of(system, block, k);
        own->largest[k] = 0;
    }
}

// A guess such as zero is often just where the slope vanishes, or is infinite. Returns whether it tries again.
static bool perturb(const sinew_unknowns *system, const sinew_equation_block *block) {
    newton *own = block->newton;
    if (own->perturbed) return false;
    for (uint32_t k = 0; k < block->wanted_count; k++) {
        double *unknown = value_of(system, block->members[k]);
        *unknown += 1e-3 * (*unknown != 0 ? *unknown : 1) * (0.5 + sinew_uniform_from(sinew_mix(0, k)));
    }
    own->length = INFINITY, own->damping = own->contraction = 1;
    return own->perturbed = own->fresh = true;
}

static bool overflows(const sinew_unknowns *system, const sinew_equation_block *block) {
    for (uint32_t k = 0; !isfinite(block->newton->length) && k < block->row_count; k++)
        if (isinf(*value_of(system, block->rows[k].size))) return true;
    return false;
}

// When a source jumps, the old root may lie so far up an exponential that it has no residual. Then the guesses are all
// zero, and after that all move together, either way in turn and ever further. Returns whether it tries again.
static bool restart_farther(const sinew_unknowns *system, const sinew_equation_block *block) {
    enum { MOST_RESTARTS = 11 };
    newton *own = block->newton;
    if (own->restarts == MOST_RESTARTS) return false;
    own->length = INFINITY, own->damping = own->contraction = 1;
    const double distance = pow(-sqrt(10), 1 + own->restarts++);
    for (uint32_t k = 0; k < block->wanted_count; k++)
        *value_of(system, block->members[k]) = own->restarts == 1 ? 0 : guess_of(system, block, k) + distance;
    return own->fresh = true;
}

static void end(sinew_unknowns *system, const sinew_equation_block *block, bool found, sinew_solve_failure failure) {
    block->newton->done = true, block->newton->fresh = false;
    if (!found) give_up(system, block, failure, first_free(block));
}

// If even a short part of a correction leads uphill, the scatter in the matrix has turned the sign of a weak pivot. The
// opposite scatter then has the right one, and if there are several, some other draw does. Returns whether it redraws.
static bool redraw(sinew_equation_block *block, double length) {
    newton *own = block->newton;
    if (own->is_acceptable || own->damping > 0.01 || !(length < 1.1 * own->length) || block->redraws == MOST_REDRAWS)
        return false;
    block->redraws++;
    own->length = INFINITY, own->damping = 1;
    return own->fresh = true;
}

// The solution holds the correction that the old factors give. Where a direction is all but undetermined, that is
// mostly rounding, and then the residuals decide.
static void test_trial(sinew_unknowns *system, sinew_equation_block *block) {
    newton *own = block->newton;
    double length = 0;
    for (uint32_t k = 0; k < block->wanted_count; k++)
        length = sinew_maximum(fabs(*sinew_solution(block, k)), length) + 0 * length;
    const double relative_residual = relative_residual_of(system, block);
    if (own->contraction == 0) own->contraction = own->damping == 1 && length < own->length ? length / own->length : 1;
    own->fresh = length <= own->length ? isfinite(relative_residual)
                                       : !own->is_acceptable && is_acceptable(system, block, relative_residual);
    if (own->fresh || redraw(block, length)) return;
    own->retreated = own->is_noise || (own->is_acceptable && own->damping * own->length < 1e-9 * own->reach);
    own->damping *= own->retreated ? 0 : length < 1e3 * own->length ? 0.5 : 0.1;
    try_damping(system, block);
    if (own->retreated || own->damping * own->length < 1e-12 * own->reach * DBL_EPSILON)
        end(system, block, own->is_acceptable, SINEW_HAS_NO_ROOT);
}

static bool dropped_rows_hold(const sinew_unknowns *system, const sinew_equation_block *block) {
    const sinew_elimination *program = block->now.factors->program;
    for (uint32_t k = 0; k < program->dropped_count; k++) {
        const uint32_t row = program->dropped[k].first;
        if (program->dropped[k].redundant) continue;
        if (row >= block->row_count ||
            fabs(*sinew_right_side(block, row)) > stalled * fabs(*value_of(system, block->rows[row].size)))
            return false;
    }
    return true;
}

// Returns whether the correction is slight.
static bool find_step(const sinew_unknowns *system, const sinew_equation_block *block) {
    newton *own = block->newton;
    const bool least = block->now.factors->program->dropped_count > 0 && drops_only_redundant_rows(block);
    double onward = 0; // how the correction agrees with the latest move
    for (uint32_t k = 0; k < block->wanted_count; k++) {
        onward += *sinew_solution(block, k) * (*value_of(system, block->members[k]) - own->base[k]);
        own->base[k] = *value_of(system, block->members[k]);
        own->step[k] = *sinew_solution(block, k) + (least ? own->base[k] : 0);
    }
    if (least) sinew_take_least_norm(system, block, own->step);
    const double before = own->length, moved = own->damping * before;
    double size = 0;
    bool slight = true;
    own->length = 0;
    for (uint32_t k = 0; k < block->wanted_count; k++) {
        if (least) own->step[k] -= own->base[k];
        own->largest[k] = sinew_maximum(own->largest[k], fabs(own->base[k]));
        size = sinew_maximum(size, own->largest[k]);
        own->length = sinew_maximum(own->length, fabs(own->step[k]));
        slight &= fabs(own->step[k]) <= slight_correction * fabs(own->base[k]) + DBL_EPSILON * own->largest[k];
    }
    // Coming down an exponential, every correction is as short as the one before, so they are taken ever more at a
    // time.
    const bool stagnates = own->damping >= 1 && onward > 0 && fabs(own->length - before) < 0.01 * own->length;
    own->reach = own->damping < 1 ? 4 * moved : 1e3 * (size + 1);
    own->damping = slight ? 1 : sinew_minimum(stagnates ? 2 * own->damping : 1, own->reach / own->length);
    return slight;
}

// On the flat of an exponential, a residual that is slight beside its terms, or beside others in other units, may still
// be far from its root. Then its correction is more than rounding explains.
static bool is_step_noise(const sinew_unknowns *system, const sinew_equation_block *block, double *numbers) {
    const newton *own = block->newton;
    if (!drops_only_redundant_rows(block)) return true;
    for (uint32_t k = 0; k < block->row_count; k++) numbers[k] = rounding_of_row(system, block, k);
    sinew_solve_block(block, numbers, numbers);
    double noise = 0;
    for (uint32_t k = 0; k < block->wanted_count; k++)
        noise = sinew_maximum(noise, fabs(numbers[k]) + slight_correction * fabs(own->base[k]));
    return !(own->length > noise);
}

// A diode at 3 kV bends within a part in 100,000 of its voltage, so even a slight correction may leave much. How much
// shows in how far it has shrunk since the `previous`.
static bool leaves_rounding(const sinew_equation_block *block, double previous) {
    const newton *own = block->newton;
    double size = 0;
    for (uint32_t k = 0; k < block->wanted_count; k++) size = sinew_maximum(size, own->largest[k]);
    const double contraction = isfinite(previous) ? own->length / previous : 1;
    return own->length <= negligible_correction * size || contraction * contraction * own->length <= DBL_EPSILON * size;
}

// Far up an exponential, the corrections are the rounding of huge currents. They explode, or else lead nowhere.
static bool is_lost(newton *own, double previous) {
    own->astray += own->length > 1e6 * own->reach;
    return own->length > 1e12 * previous || own->astray > MOST_ASTRAY;
}

static void advance(sinew_unknowns *system, const sinew_equation_block *block, double *numbers) {
    newton *own = block->newton;
    const double previous = own->length;
    own->relative_residual = relative_residual_of(system, block);
    if (own->contraction == 0 && isinf(previous)) own->first_residual = own->relative_residual;
    own->is_acceptable = is_acceptable(system, block, own->relative_residual);
    const bool usable = !block->broken && isfinite(own->relative_residual),
               solvable = usable && dropped_rows_hold(system, block);
    const bool was_slight = own->is_slight, slight = own->is_slight = usable && find_step(system, block);
    const bool last = slight && (was_slight || !solvable || leaves_rounding(block, previous));
    own->is_acceptable |= slight && solvable;
    own->is_noise = own->is_acceptable &&
                    (!usable || slight || own->relative_residual <= rounding || is_step_noise(system, block, numbers));
    own->fresh = false;
    if (own->relative_residual <= rounding || (own->is_noise && own->length > 0.75 * previous)) {
        end(system, block, true, SINEW_HAS_NO_ROOT);
    } else if (!usable || !isfinite(own->length) || (last && !solvable)) {
        if (own->is_acceptable ||
            !(perturb(system, block) || (overflows(system, block) && restart_farther(system, block))))
            end(system, block, own->is_acceptable,
                isfinite(own->relative_residual) ? SINEW_HAS_NO_ROOT : SINEW_IS_NOT_FINITE);
    } else if (own->restarts == 0 && is_lost(own, previous)) {
        restart_farther(system, block);
    } else {
        try_damping(system, block);
        own->done = last;
    }
}

// Along a direction that is all but undetermined, a jitter may run far up an exponential, and is then no noise.
static void take_back_wild_moves(const sinew_unknowns *system, const sinew_unknown_stage *stage) {
    bool any = false;
    sinew_run_evaluation(stage->within);
    SINEW_EACH_BLOCK(block, stage) {
        if (is_acceptable(system, block, relative_residual_of(system, block))) continue;
        for (uint32_t k = 0; k < block->wanted_count; k++)
            *value_of(system, block->members[k]) = block->newton->base[k];
        any = true;
    }
    if (any) sinew_run_evaluation(stage->within);
}

// The solutions are then what rounding leaves in doubt.
static void solve_for_rounding(const sinew_unknowns *system, const sinew_unknown_stage *stage) {
    sinew_clear_vectors(&stage->blocks);
    SINEW_EACH_BLOCK(block, stage)
        for (uint32_t k = 0; k < block->row_count; k++) *sinew_right_side(block, k) = rounding_of_row(system, block, k);
    sinew_substitute_blocks(system, &stage->blocks);
}

// A guess is kept until its residuals pass their rounding, which no jitter of the last digit would show.
static void jitter_roots(const sinew_unknowns *system, const sinew_unknown_stage *stage) {
    solve_for_rounding(system, stage);
    SINEW_EACH_BLOCK(block, stage)
        for (uint32_t k = 0; k < block->wanted_count; k++) {
            double *unknown = value_of(system, block->members[k]);
            block->newton->base[k] = *unknown;
            if (isfinite(*sinew_solution(block, k))) *unknown += *sinew_solution(block, k);
        }
    take_back_wild_moves(system, stage);
}

// Newton's method takes all of a block's unknowns in one norm, so a move that is slight beside the largest is no hop.
static void describe_roots(sinew_unknowns *system, const sinew_unknown_stage *stage) {
    solve_for_rounding(system, stage);
    SINEW_EACH_BLOCK(block, stage) {
        const newton *own = block->newton;
        const bool singular = !drops_only_redundant_rows(block);
        double slight = 0;
        for (uint32_t k = 0; k < block->wanted_count; k++) {
            const double value = *block->roots[k].value;
            slight = sinew_maximum(slight, 1e-3 * fabs(value - guess_of(system, block, k)) +
                                               4 * slight_correction * fabs(value));
        }
        if (singular) system->undetermined = block;
        for (uint32_t k = 0; k < block->wanted_count; k++) {
            sinew_root *root = &block->roots[k];
            root->leeway = singular ? INFINITY : slight + 4 * fabs(*sinew_solution(block, k));
            root->first_residual = own->first_residual;
            root->is_near = own->contraction <= near_contraction;
        }
    }
}

static void solve_by_newton(sinew_unknowns *system, sinew_unknown_stage *stage) {
    SINEW_EACH_BLOCK(block, stage) begin(system, block);
    sinew_run_evaluation(stage->before);
    bool more = true;
    for (int round = 0; more && round < MOST_ITERATIONS; round++) {
        sinew_run_evaluation(stage->within);
        if (round > 0) solve_for_residuals(system, stage);
        SINEW_EACH_BLOCK(block, stage) {
            if (!block->newton->done && !block->newton->fresh) test_trial(system, block);
            if (block->newton->fresh) sinew_load_block(system, &stage->blocks, block);
        }
        sinew_factor_blocks(system, &stage->blocks, false);
        solve_for_residuals(system, stage);
        more = false;
        SINEW_EACH_BLOCK(block, stage) {
            if (block->newton->fresh) advance(system, block, stage->numbers);
            more |= !block->newton->done;
        }
    }
    bool retreated = false;
    SINEW_EACH_BLOCK(block, stage) {
        if (!block->newton->done) end(system, block, block->newton->is_acceptable, SINEW_HAS_NO_ROOT);
        retreated |= block->newton->retreated;
    }
    if (retreated) sinew_run_evaluation(stage->within);
    if (system->projector.jitter) jitter_roots(system, stage);
    if (system->following) describe_roots(system, stage);
}

// ---- All stages ----

void sinew_make_room_to_solve(const sinew_unknowns *system, sinew_unknown_stage *stage) {
    size_t most = 0;
    SINEW_EACH_BLOCK(block, stage) {
        const size_t count = block->wanted_count;
        if (count > most) most = count;
        if (stage->linear) continue;
        double *numbers = SINEW_NEW(system->arena, double, 3 * count);
        block->newton = SINEW_NEW(system->arena, newton, 1);
        *block->newton = (newton){.base = numbers, .step = numbers + count, .largest = numbers + 2 * count};
        block->roots = SINEW_NEW(system->arena, sinew_root, count);
        for (size_t k = 0; k < count; k++) {
            const sinew_quantity *unknown = sinew_quantity_at(system, block->members[k]);
            block->roots[k] = (sinew_root){.guess = unknown->guess ? &system->model->state.cells[unknown->guess] : NULL,
                                           .value = unknown->value};
        }
    }
    stage->numbers = SINEW_NEW(system->arena, double, most);
}

void sinew_solve_stages(sinew_unknowns *system) {
    const sinew_arena mark = system->model->scratch;
    system->unsolved.block = NULL;
    for (size_t k = 0; k < system->stages.count; k++)
        (system->stages.items[k].linear ? solve_linear : solve_by_newton)(system, &system->stages.items[k]);
    if (system->unsolved.block && system->unsolved.failure != SINEW_IS_NOT_FINITE)
        system->recently_unsolved = system->unsolved;
    sinew_rewind(&system->model->scratch, mark);
}

// A linear block is solved from zero, and leaves its residuals as they were there. Any other has their sizes.
double sinew_size_of_row(const sinew_unknowns *system, const sinew_equation_row *row) {
    return fabs(*value_of(system, row->size ? row->size : row->residual));
}

void sinew_accept_solution(sinew_unknowns *system) {
    double *cells = system->model->state.cells;
    for (sinew_unknown_stage *stage = system->stages.items; stage < system->stages.items + system->stages.count;
         stage++) {
        if (sinew_renew_pivots(system, &stage->blocks) || !stage->linear) system->plan->evaluated = false;
        if (stage->linear) continue;
        SINEW_EACH_BLOCK(block, stage)
            for (uint32_t k = 0; k < block->wanted_count; k++) {
                const sinew_quantity *unknown = sinew_quantity_at(system, block->members[k]);
                if (unknown->guess) cells[unknown->guess] = *unknown->value;
            }
    }
}
