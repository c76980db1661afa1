// Whether an oscillation about an equilibrium grows, which the pivots do not show. Where that is cheap all the
// eigenvalues are found, and otherwise a part that is not passive is searched at each scale of time.
#include "base/components.h"
#include "study/eigen.h"
#include "study/steady/search.h"
#include "unknowns/unknowns.h"

enum {
    LARGEST_DENSE = 400,
    DIRECTIONS = 48,
    FEWER_DIRECTIONS = 38,
    DECADES = 7,
    POWER_DECADES = 5,
    FILTERINGS = 7,
    FIRST_WINDOW = 40,
    POWER_ROUNDS = 3000
};

static const double VANISHED = 1e-10, OVERFLOWING = 1e100;

static _Noreturn void blame(const sinew_search *search, const char *detail) {
    sinew_raise(&search->frozen->model->fault, SINEW_FAILED, NULL,
                "found no stable equilibrium: the model has one, but an oscillation about it grows%s", detail);
}

// The margin is what the Jacobian's errors could make of an undamped mode, when the fastest has this `radius`.
static void check_mode(const sinew_search *search, const sinew_subsystem *part, double real, double imaginary,
                       double radius) {
    sinew_model *model = search->frozen->model;
    const double rate = hypot(real, imaginary);
    if (rate == 0 || real <= 1e-6 * rate + 1e-8 * radius * (part->has_bodies ? radius / rate : 1)) return;
    if (imaginary == 0)
        sinew_raise(&model->fault, SINEW_FAILED, NULL,
                    "found no stable equilibrium: the model has one, but leaves it at a rate of %.3g/s", real);
    blame(search, sinew_print(&model->scratch, " at a rate of %.3g/s, at %.3g Hz", real, fabs(imaginary) / (2 * M_PI)));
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

// Returns false if the block is too large, or there is no LAPACK.
static bool check_densely(const sinew_search *search, const sinew_subsystem *part, const blocks *all, uint32_t block) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    const uint32_t *states = all->sets.vertices + all->sets.starts[block];
    const size_t size = all->sets.starts[block + 1] - all->sets.starts[block];
    if (size > LARGEST_DENSE) return false;
    double *matrix = SINEW_NEW(scratch, double, size *size);
    for (size_t column = 0; column < size; column++)
        for (size_t k = pattern->starts[states[column]]; k < pattern->starts[states[column] + 1]; k++)
            if (all->block_of[pattern->rows[k]] == block)
                matrix[column * size + all->places[pattern->rows[k]]] = pattern->values[k];
    const sinew_spectrum modes = sinew_find_spectrum(matrix, size, false, scratch);
    for (size_t k = 0; !modes.problem && k < size; k++)
        check_mode(search, part, modes.real[k], modes.imaginary[k], fmax(modes.radius, part->rate));
    sinew_rewind(scratch, mark);
    return !modes.problem;
}

// A long cascade of stable blocks may amplify a disturbance so much that it would pass for growth. But the projection
// onto constraints needs the Jacobian whole.
static void uncouple_blocks(const sinew_search *search, const sinew_subsystem *part, const blocks *all) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    if (part->is_partial || sinew_has_invariants(&search->frozen->sim->plan)) return;
    EACH_STATE(part, column)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (all->block_of[pattern->rows[k]] != all->block_of[column]) pattern->values[k] = 0;
}

// ---- Searching a part ----

// Leaves the modes whose period is near the step, so that the search soon ends if those are damped.
static void filter_modes(sinew_search *search, double *mode, double *solved) {
    for (int round = 0; round < FILTERINGS; round++) {
        sinew_solve_search(search, mode);
        sinew_solve_search(search, memcpy(solved, mode, search->count * sizeof *mode));
        EACH_ACTIVE(search, part)
            EACH_STATE(part, k) mode[k] -= solved[k];
    }
}

typedef struct trend {
    double size; // at the end of the last window
    bool grew, was_active;
} trend;

// A stable model may amplify a disturbance for a while, so growth must go on through two windows.
static void judge_window(sinew_search *search, sinew_subsystem *part, trend *own, double size, bool last) {
    const bool grew = size > 10 * part->step * part->rate * own->size; // velocities weigh that much less than positions
    if (grew && own->grew) blame(search, "");
    own->size = size, own->grew = grew;
    part->active = grew || !last;
}

// The trapezoidal rule magnifies just the modes that grow, most of all those whose period is near its step. This finds
// one in any crowd. Each window of rounds ends three times as late as the one before.
static void check_by_powers(sinew_search *search) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    trend *trends = SINEW_NEW(scratch, trend, search->part_count);
    double *mode = search->move, *solved = search->trial;
    EACH_ACTIVE(search, part) {
        trends[part - search->parts] = (trend){.size = INFINITY, .was_active = true};
        sinew_scatter_part(search, part, 1, mode);
    }
    filter_modes(search, mode, solved);
    for (int round = 1, window_end = FIRST_WINDOW; sinew_search_goes_on(search); round++) {
        sinew_solve_search(search, memcpy(solved, mode, search->count * sizeof *mode));
        EACH_ACTIVE(search, part) {
            EACH_STATE(part, k) mode[k] = 2 * solved[k] - mode[k];
            const double size = sinew_relative_size(search, part, mode);
            if (size > OVERFLOWING) blame(search, "");
            if (!(size > VANISHED))
                part->active = false;
            else if (round == window_end)
                judge_window(search, part, &trends[part - search->parts], size, round >= POWER_ROUNDS);
        }
        if (round == window_end) window_end *= 3;
    }
    EACH_PART(search, part) part->active = trends[part - search->parts].was_active;
    sinew_rewind(scratch, mark);
}

typedef struct projection {
    double columns[DIRECTIONS + 1][DIRECTIONS + 1]; // the first is that of the start
    size_t size;
} projection;

// Takes out of a vector of the basis its `parts` along the earlier ones, and then its length, which is the last part.
static void orthonormalise(const sinew_subsystem *part, double *const *basis, size_t index, double *parts) {
    for (size_t earlier = 0; earlier <= index; earlier++) {
        double *vector = basis[index], *other = basis[earlier], sum = 0;
        EACH_STATE(part, k) sum += vector[k] * other[k];
        parts[earlier] = sum = earlier < index ? sum : sqrt(sum);
        EACH_STATE(part, k) vector[k] = earlier < index ? vector[k] - sum * other[k] : sum > 1e-8 ? vector[k] / sum : 0;
    }
}

// As eigenvalues of J.
static sinew_spectrum estimate_modes(const sinew_subsystem *part, const projection *small, size_t size,
                                     sinew_arena *scratch) {
    double *matrix = SINEW_NEW(scratch, double, size *size);
    for (size_t k = 0; k < size; k++) memcpy(matrix + k * size, small->columns[k + 1], size * sizeof(double));
    const sinew_spectrum modes = sinew_find_spectrum(matrix, size, false, scratch);
    for (size_t k = 0; k < size; k++) {
        const double square = modes.real[k] * modes.real[k] + modes.imaginary[k] * modes.imaginary[k];
        modes.real[k] = (1 - modes.real[k] / square) / part->step;
        modes.imaginary[k] /= square * part->step;
    }
    return modes;
}

// An estimate counts once more directions leave it alone.
static void check_estimates(const sinew_search *search, const sinew_subsystem *part, const projection *small) {
    sinew_arena *scratch = &search->frozen->model->scratch;
    const size_t size = small->size, fewer = size * FEWER_DIRECTIONS / DIRECTIONS;
    const sinew_spectrum fine = estimate_modes(part, small, size, scratch),
                         rough = estimate_modes(part, small, fewer, scratch);
    const double doubt = part->is_partial ? 1e-2 : 0; // GMRES is rough
    for (size_t k = 0; !fine.problem && !rough.problem && k < size; k++)
        for (size_t j = 0; j < fewer; j++)
            if (hypot(fine.real[k] - rough.real[j], fine.imaginary[k] - rough.imaginary[j]) < 0.01 * fine.real[k] &&
                fine.real[k] > doubt * (fabs(fine.imaginary[k]) + 1 / part->step))
                check_mode(search, part, fine.real[k], fine.imaginary[k], part->rate);
}

// Arnoldi's process on (I - step J)^-1 finds the faintest growth in a mode that stands apart.
static void check_by_projection(sinew_search *search) {
    size_t active = 0;
    EACH_ACTIVE(search, part) active++;
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    projection *projections = SINEW_NEW(scratch, projection, active), *small;
    double *basis[DIRECTIONS + 1], *scales = search->correction;
    EACH_ACTIVE(search, part)
        EACH_STATE(part, k)
            scales[k] = search->weights[k] * (search->frozen->kinds[k] == SINEW_VELOCITY ? part->step * part->rate : 1);
    for (size_t size = 0; size <= DIRECTIONS; size++) {
        double *next = basis[size] = SINEW_NEW(scratch, double, search->count);
        EACH_ACTIVE(search, part)
            EACH_STATE(part, k) next[k] = (size > 0 ? basis[size - 1][k] : sinew_scatter(k_at)) / scales[k];
        if (size > 0) sinew_solve_search(search, next);
        small = projections;
        EACH_ACTIVE(search, part) {
            EACH_STATE(part, k) next[k] *= scales[k];
            orthonormalise(part, basis, size, small->columns[size]);
            if (small->columns[size][size] > 1e-8) small->size = size;
            small++;
        }
    }
    small = projections;
    EACH_ACTIVE(search, part) check_estimates(search, part, small++);
    sinew_rewind(scratch, mark);
}

// Only a law of the user's own can feed an oscillation. And where each state only ever feeds the others, as heat does,
// the mode that grows fastest does not oscillate.
static bool may_oscillate(const sinew_search *search, const sinew_subsystem *part) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    bool may = part->is_partial;
    EACH_STATE(part, column)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            may |= pattern->values[k] < 0 && pattern->rows[k] != column;
    return may && part->has_own_laws;
}

// Leaves active the parts that have to be searched.
static void check_blocks(sinew_search *search) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    bool *is_open = SINEW_NEW(scratch, bool, search->part_count);
    EACH_ACTIVE(search, part) part->active = part->count <= LARGEST_DENSE || may_oscillate(search, part);
    if (!sinew_search_goes_on(search)) return;
    const blocks all = find_blocks(search, scratch);
    for (uint32_t block = 0; block < all.sets.count; block++) {
        const sinew_subsystem *part = search->part_of[all.sets.vertices[all.sets.starts[block]]];
        if (part && part->active && !part->is_aside)
            is_open[part - search->parts] |= part->is_partial || !check_densely(search, part, &all, block);
    }
    EACH_ACTIVE(search, part)
        if ((part->active = is_open[part - search->parts] && may_oscillate(search, part)))
            uncouple_blocks(search, part, &all);
    sinew_rewind(scratch, mark);
}

void sinew_check_oscillations(sinew_search *search) {
    check_blocks(search);
    if (!sinew_search_goes_on(search)) return;
    sinew_frozen_slopes(search->frozen, search->states, search->slopes);
    sinew_drop_passive_parts(search);
    for (int decade = 0; decade < DECADES && sinew_search_goes_on(search); decade++) {
        EACH_ACTIVE(search, part) part->step = pow(10, decade) / part->rate;
        sinew_factor_search(search);
        check_by_projection(search);
        if (decade < POWER_DECADES) check_by_powers(search);
    }
    EACH_ACTIVE(search, part) part->active = false;
}
