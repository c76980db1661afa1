// Whether an oscillation about an equilibrium grows, which the pivots do not show. The eigenvalues decide it. For a
// large block they take long, so it is first tried whether its energy or a power iteration can. If nothing does, that
// is a failure.
#include "base/components.h"
#include "study/eigen.h"
#include "study/steady/search.h"

enum {
    SMALL_BLOCK = 400,    // LAPACK takes a quarter of a second for this,
    LARGEST_BLOCK = 3000, // and minutes for this
    FILTERINGS = 7,
    FIRST_WINDOW = 40,
    MOST_ROUNDS = 100000
};

static const double VANISHED = 1e-10, OVERFLOWING = 1e100;

static _Noreturn void blame(const sinew_search *search, const char *detail) {
    sinew_raise(&search->frozen->model->fault, SINEW_FAILED, NULL,
                "found no stable equilibrium: the model has one, but an oscillation about it grows%s", detail);
}

static _Noreturn void doubt(const sinew_search *search, const char *reason) {
    sinew_raise(&search->frozen->model->fault, SINEW_FAILED, NULL,
                "this model has an equilibrium, but steady cannot tell whether it is stable: %s. Ask for --nearest, "
                "which need not be stable",
                reason);
}

// Beyond what the Jacobian's errors could make of an undamped mode.
static double growth_of(const sinew_subsystem *part, const sinew_spectrum *modes, size_t index) {
    const double rate = hypot(modes->real[index], modes->imaginary[index]), radius = fmax(modes->radius, part->rate);
    return rate == 0 ? 0 : modes->real[index] - 1e-6 * rate - 1e-8 * radius * (part->has_bodies ? radius / rate : 1);
}

static bool any_grows(const sinew_subsystem *part, const sinew_spectrum *modes, size_t size) {
    for (size_t k = 0; k < size; k++)
        if (growth_of(part, modes, k) > 0) return true;
    return false;
}

// Rounding scatters eigenvalues outward from the true ones, so it is only growth that must be confirmed. Returns why
// LAPACK failed, or NULL.
static const char *check_modes(const sinew_search *search, const sinew_subsystem *part, const double *matrix,
                               size_t size) {
    sinew_model *model = search->frozen->model;
    sinew_spectrum modes = sinew_find_spectrum(matrix, size, false, &model->scratch);
    if (modes.problem || !any_grows(part, &modes, size)) return modes.problem;
    sinew_check_spectrum(&modes, matrix, size, &model->scratch);
    if (modes.problem || !any_grows(part, &modes, size)) return modes.problem;
    double most = 0;
    for (size_t k = 0; k < size; k++) most = fmax(most, modes.errors[k]);
    for (size_t k = 0; k < size; k++) {
        if (!(growth_of(part, &modes, k) > fmin(most, 100 * modes.errors[k]))) continue;
        if (modes.imaginary[k] == 0)
            sinew_raise(&model->fault, SINEW_FAILED, NULL,
                        "found no stable equilibrium: the model has one, but leaves it at a rate of %.3g/s",
                        modes.real[k]);
        blame(search, sinew_print(&model->scratch, " at a rate of %.3g/s, at %.3g Hz", modes.real[k],
                                  fabs(modes.imaginary[k]) / (2 * M_PI)));
    }
    doubt(search, "some modes seem to grow, but by less than rounding moves them");
}

// ---- Blocks ----

// States that feed each other. The eigenvalues of a part are those of its blocks, however they feed later ones.
typedef struct blocks {
    sinew_components sets;
    uint32_t *block_of, *places; // by state
} blocks;

static blocks find_blocks(const sinew_search *search, sinew_arena *scratch) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    uint32_t *starts = SINEW_NEW(scratch, uint32_t, search->count + 1), count = 0;
    uint32_t *targets = SINEW_NEW(scratch, uint32_t, pattern->starts[search->count]);
    for (size_t column = 0; column < search->count; starts[++column] = count)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (pattern->values[k] != 0 && search->part_of[pattern->rows[k]] == search->part_of[column])
                targets[count++] = pattern->rows[k];
    const blocks found = {
        sinew_find_components(scratch, (sinew_digraph){(uint32_t)search->count, starts, targets}, NULL),
        SINEW_NEW(scratch, uint32_t, search->count), SINEW_NEW(scratch, uint32_t, search->count)};
    for (uint32_t block = 0; block < found.sets.count; block++)
        for (uint32_t k = found.sets.starts[block]; k < found.sets.starts[block + 1]; k++) {
            found.block_of[found.sets.vertices[k]] = block;
            found.places[found.sets.vertices[k]] = k - found.sets.starts[block];
        }
    return found;
}

// Of a part that the Jacobian has whole, a block; of another, all its states. Returns why LAPACK failed, or NULL.
static const char *check_densely(sinew_search *search, const sinew_subsystem *part, const blocks *all,
                                 const uint32_t *states, size_t size) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double *matrix = SINEW_NEW(scratch, double, size *size),
           *unit = part->is_wide ? SINEW_NEW(scratch, double, search->count) : NULL;
    for (size_t column = 0; unit && column < size; column++) {
        unit[states[column]] = 1;
        sinew_multiply_centrally(search, unit, search->move);
        unit[states[column]] = 0;
        for (size_t row = 0; row < size; row++) matrix[column * size + row] = search->move[states[row]];
    }
    for (size_t column = 0; !unit && column < size; column++)
        for (size_t k = pattern->starts[states[column]]; k < pattern->starts[states[column] + 1]; k++)
            if (all->block_of[pattern->rows[k]] == all->block_of[*states])
                matrix[column * size + all->places[pattern->rows[k]]] = pattern->values[k];
    const char *problem = check_modes(search, part, matrix, size);
    if (!problem) sinew_rewind(scratch, mark);
    return problem;
}

// A long cascade of stable blocks may amplify a disturbance so much that it would pass for growth. But the projection
// onto constraints needs the Jacobian whole.
static void uncouple_blocks(const sinew_search *search, const sinew_subsystem *part, const blocks *all) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    if (part->is_wide || part->is_constrained) return;
    EACH_STATE(part, column)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (all->block_of[pattern->rows[k]] != all->block_of[column]) pattern->values[k] = 0;
}

// ---- Power iteration ----

// What is known of a part.
typedef struct verdict {
    size_t largest; // of its blocks that are still in doubt, or 0
    bool is_mixed;  // one of those is beyond the proof by energy
    bool is_tried;  // by power iteration, which has shown no doubt so far
    double size;    // of its vector, at the end of the last window
    bool grew;
    const char *problem; // why LAPACK failed, or NULL
} verdict;

// Leaves the modes whose period is near the step, so that the search soon ends if those are damped.
static void filter_modes(sinew_search *search, double *mode, double *solved) {
    for (int round = 0; round < FILTERINGS; round++) {
        sinew_solve_search(search, mode);
        sinew_solve_search(search, memcpy(solved, mode, search->count * sizeof *mode));
        EACH_ACTIVE(search, part)
            EACH_STATE(part, k) mode[k] -= solved[k];
    }
}

// A stable model may amplify a disturbance for a while, so growth must go on through two windows. The iteration is
// given up once it would take longer than the eigenvalues.
static void judge_window(sinew_search *search, const sinew_subsystem *part, verdict *own, double size, int round) {
    const bool grew = size > 10 * part->step * part->rate * own->size; // velocities weigh that much less than positions
    const double most = fmin((double)own->largest * (double)own->largest / 32, MOST_ROUNDS);
    if (grew && own->grew) blame(search, "");
    own->is_tried =
        grew || round < 9 * FIRST_WINDOW || (round < most && fabs(log(size / own->size)) * most > 10 * round);
    own->size = size, own->grew = grew;
}

// The trapezoidal rule magnifies just the modes that grow, and shrinks those that fade, most of all if their period is
// near its step. Each window of rounds ends three times as late as the one before.
static void check_by_powers(sinew_search *search, verdict *verdicts) {
    double *mode = search->move, *solved = search->trial;
    sinew_factor_search(search);
    EACH_ACTIVE(search, part) {
        verdicts[part - search->parts].size = INFINITY, verdicts[part - search->parts].grew = false;
        sinew_scatter_part(search, part, 1, mode);
    }
    filter_modes(search, mode, solved);
    for (int round = 1, window_end = FIRST_WINDOW; sinew_search_goes_on(search); round++) {
        sinew_solve_search(search, memcpy(solved, mode, search->count * sizeof *mode));
        EACH_ACTIVE(search, part) {
            verdict *own = &verdicts[part - search->parts];
            EACH_STATE(part, k) mode[k] = 2 * solved[k] - mode[k];
            const double size = sinew_relative_size(search, part, mode);
            if (size > OVERFLOWING) blame(search, "");
            if (round == window_end && size > VANISHED) judge_window(search, part, own, size, round);
            part->active = (own->is_tried &= !isnan(size)) && size > VANISHED;
        }
        if (round == window_end) window_end *= 3;
    }
}

// ---- The whole check ----

// Built-in laws need a source of energy, as a steady speed is too. And where each state only ever feeds the others, as
// heat does, the mode that grows fastest does not oscillate.
static bool may_oscillate(const sinew_search *search, const sinew_subsystem *part) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    if (!part->has_own_laws) return part->is_fed || part->failure;
    bool may = part->is_wide;
    EACH_STATE(part, column)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            may |= pattern->values[k] < 0 && pattern->rows[k] != column;
    return may;
}

// Of the states of first order, the proof by energy covers the shear of a contact at rest, and an attitude that turns
// no force, as a ball's.
static bool is_covered_by_energy(const sinew_search *search, const sinew_subsystem *part, size_t state) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    if (!search->is_attitude[state])
        return search->frozen->kinds[state] != SINEW_FIRST_ORDER ||
               (!part->failure && sinew_is_contact_state(search->frozen, state));
    for (size_t k = pattern->starts[state]; k < pattern->starts[state + 1]; k++)
        if (pattern->values[k] != 0 && search->frozen->kinds[pattern->rows[k]] == SINEW_VELOCITY) return false;
    return true;
}

// The most states for which the eigenvalues come first. Contacts that the Jacobian leaves out must be differenced, and
// one that is about to open or to slip would pass for growth.
static size_t small_block(const sinew_subsystem *part) {
    return part->is_wide && !part->is_opaque ? 0 : SMALL_BLOCK;
}

// Checks the small blocks of the active parts, or else the large ones, and notes those that are larger yet.
static void check_blocks(sinew_search *search, const blocks *all, bool large, verdict *verdicts) {
    EACH_ACTIVE(search, part)
        verdicts[part - search->parts] = (verdict){.problem = verdicts[part - search->parts].problem};
    for (uint32_t block = 0; block < all->sets.count; block++) {
        const uint32_t *states = all->sets.vertices + all->sets.starts[block];
        const sinew_subsystem *part = search->part_of[*states];
        if (!part || !part->active || part->is_aside || (part->is_wide && block != all->block_of[*part->states]))
            continue;
        if (part->is_wide) states = part->states;
        const size_t size = part->is_wide ? part->count : all->sets.starts[block + 1] - all->sets.starts[block];
        verdict *own = &verdicts[part - search->parts];
        const size_t least = large && !own->problem ? small_block(part) : 0,
                     most = large ? LARGEST_BLOCK : small_block(part);
        if (size <= least) continue;
        const char *problem = size <= most ? check_densely(search, part, all, states, size) : NULL;
        if (size <= most && !problem) continue;
        if (problem) own->problem = problem;
        own->largest = size > own->largest ? size : own->largest;
        own->is_mixed |= part->is_opaque;
        for (size_t k = 0; !own->is_mixed && k < size; k++)
            own->is_mixed = !is_covered_by_energy(search, part, states[k]);
    }
    EACH_ACTIVE(search, part) part->active = verdicts[part - search->parts].largest > 0;
}

// With `unsheared`, as if no contact were sheared.
static void renew_jacobian(sinew_search *search, bool unsheared) {
    double *states = memcpy(search->trial, search->states, search->count * sizeof(double));
    EACH_ACTIVE(search, part)
        EACH_STATE(part, k)
            if (unsheared && search->frozen->kinds[k] == SINEW_FIRST_ORDER && sinew_is_contact_state(search->frozen, k))
                states[k] = 0;
    sinew_frozen_slopes(search->frozen, states, search->slopes);
    sinew_renew_jacobian(search, states);
}

// A contact that has stopped may lie at the very limit of its friction, where the Jacobian is that of sliding. It can
// only store or dissipate energy, so the proof takes it to stick.
static void check_by_energy(sinew_search *search, const blocks *all, verdict *verdicts) {
    bool slips = false;
    EACH_ACTIVE(search, part) slips |= part->slips;
    if (slips) renew_jacobian(search, true);
    EACH_ACTIVE(search, part) uncouple_blocks(search, part, all);
    sinew_find_negative_damping(search);
    EACH_ACTIVE(search, part) {
        verdict *own = &verdicts[part - search->parts];
        own->is_tried = own->is_mixed || part->warned || !sinew_is_symmetric(search, part);
        if (!own->is_tried) own->largest = 0;
    }
    if (slips) renew_jacobian(search, false);
    EACH_ACTIVE(search, part) uncouple_blocks(search, part, all);
}

// Past these steps a mode is lost in the Jacobian's errors, as in check_mode().
static void check_large_blocks(sinew_search *search, const blocks *all, verdict *verdicts) {
    sinew_lay_out_search(search, true);
    check_by_energy(search, all, verdicts);
    for (int decade = 0;; decade++) {
        EACH_PART(search, part) {
            part->active = verdicts[part - search->parts].is_tried && decade < (part->has_bodies ? 5 : 8);
            part->step = pow(10, decade) / part->rate;
        }
        if (!sinew_search_goes_on(search)) break;
        check_by_powers(search, verdicts);
    }
    EACH_PART(search, part)
        part->active = verdicts[part - search->parts].largest > 0 && !verdicts[part - search->parts].is_tried;
}

void sinew_check_oscillations(sinew_search *search) {
    sinew_model *model = search->frozen->model;
    EACH_ACTIVE(search, part) part->active = part->count <= small_block(part) || may_oscillate(search, part);
    if (!sinew_search_goes_on(search)) return;
    verdict *verdicts = SINEW_NEW(&model->scratch, verdict, search->part_count);
    const blocks all = find_blocks(search, &model->scratch);
    sinew_frozen_slopes(search->frozen, search->states, search->slopes);
    check_blocks(search, &all, false, verdicts);
    EACH_ACTIVE(search, part) part->active = may_oscillate(search, part);
    if (!sinew_search_goes_on(search)) return;
    check_large_blocks(search, &all, verdicts);
    check_blocks(search, &all, true, verdicts);
    EACH_ACTIVE(search, part) {
        const verdict *own = &verdicts[part - search->parts];
        doubt(search,
              own->problem
                  ? own->problem
                  : sinew_print(&model->scratch,
                                "%zu states feed each other, and some mode of theirs hardly fades, for want of damping",
                                own->largest));
    }
}
