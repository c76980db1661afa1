// Whether an oscillation about an equilibrium grows, which the pivots do not show. Where that is cheap all the
// eigenvalues of a part are found, and otherwise it is searched at each scale of time.
#include "study/eigen.h"
#include "study/steady/search.h"

enum {
    LARGEST_DENSE = 400,
    DIRECTIONS = 48,
    FEWER_DIRECTIONS = 38,
    DECADES = 7,
    POWER_DECADES = 5,
    POWER_ROUNDS = 120
};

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

// Returns false if there is no LAPACK.
static bool check_densely(const sinew_search *search, const sinew_subsystem *part, uint32_t *places) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double *matrix = SINEW_NEW(scratch, double, part->count * part->count);
    for (uint32_t k = 0; k < part->count; k++) places[part->states[k]] = k;
    EACH_STATE(part, column)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (search->part_of[pattern->rows[k]] == part)
                matrix[places[column] * part->count + places[pattern->rows[k]]] = pattern->values[k];
    const sinew_spectrum modes = sinew_find_spectrum(matrix, part->count, false, scratch);
    for (size_t k = 0; !modes.problem && k < part->count; k++)
        check_mode(search, part, modes.real[k], modes.imaginary[k], fmax(modes.radius, part->rate));
    sinew_rewind(scratch, mark);
    return !modes.problem;
}

// The trapezoidal rule magnifies just the modes that grow, most of all those whose period is near its step. This finds
// a brisk one in any crowd.
static void check_by_powers(sinew_search *search) {
    double *mode = search->move, *solved = search->trial;
    EACH_ACTIVE(search, part) sinew_scatter_part(search, part, 1, mode);
    for (int round = 0; round <= POWER_ROUNDS; round++) {
        sinew_solve_search(search, memcpy(solved, mode, search->count * sizeof *mode));
        EACH_ACTIVE(search, part) {
            const double size =
                round == POWER_ROUNDS / 3 || round == POWER_ROUNDS ? sinew_relative_size(search, part, mode) : 1;
            // Velocities weigh that much less than positions.
            if (round == POWER_ROUNDS && size > 10 * part->step * part->rate) blame(search, "");
            EACH_STATE(part, k) mode[k] = (2 * solved[k] - mode[k]) / size;
        }
    }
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
static void check_by_projection(sinew_search *search, size_t active) {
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

void sinew_check_oscillations(sinew_search *search) {
    uint32_t *places = SINEW_NEW(&search->frozen->model->scratch, uint32_t, search->count);
    size_t active = 0;
    EACH_ACTIVE(search, part) {
        const bool dense = part->count <= LARGEST_DENSE && !part->is_partial && check_densely(search, part, places);
        active += part->active = !dense && may_oscillate(search, part);
    }
    if (active > 0) sinew_frozen_slopes(search->frozen, search->states, search->slopes);
    for (int decade = 0; decade < DECADES && sinew_search_goes_on(search); decade++) {
        EACH_ACTIVE(search, part) part->step = pow(10, decade) / part->rate;
        sinew_factor_search(search);
        check_by_projection(search, active);
        if (decade < POWER_DECADES) check_by_powers(search);
    }
    EACH_ACTIVE(search, part) part->active = false;
}
