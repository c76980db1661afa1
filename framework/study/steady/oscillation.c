// Whether an oscillation about an equilibrium grows, which the pivots do not show. The model falls into parts that do
// not touch. All the eigenvalues of a small part are found, and a large one is searched at each scale of time.
#include "study/eigen.h"
#include "study/steady/descent.h"

#include <math.h>

enum { DIRECTIONS = 48, FEWER_DIRECTIONS = 38, DECADES = 7, POWER_DECADES = 5, POWER_ROUNDS = 120 };

static _Noreturn void blame(sinew_descent *descent, const char *detail) {
    sinew_raise(&descent->frozen->model->fault, SINEW_FAILED, NULL,
                "found no stable equilibrium: the model has one, but an oscillation about it grows%s", detail);
}

// The margin is what the Jacobian's errors could make of an undamped mode, when the fastest has this `radius`.
static void check_mode(sinew_descent *descent, double real, double imaginary, double radius) {
    sinew_model *model = descent->frozen->model;
    const double rate = hypot(real, imaginary);
    if (rate == 0 || real <= 1e-6 * rate + 1e-8 * radius * (descent->has_bodies ? radius / rate : 1)) return;
    if (imaginary == 0)
        sinew_raise(&model->fault, SINEW_FAILED, NULL,
                    "found no stable equilibrium: the model has one, but leaves it at a rate of %.3g/s", real);
    blame(descent,
          sinew_print(&model->scratch, " at a rate of %.3g/s, at %.3g Hz", real, fabs(imaginary) / (2 * M_PI)));
}

// ---- Small parts ----

typedef struct member {
    uint32_t leader;     // on the way to the first state of its part
    uint32_t next, size; // the part's states as a list, which ends in 0; and at the first, their number
    uint32_t place;
} member;

static uint32_t first_of(member *members, uint32_t state) {
    while (members[state].leader != state) state = members[state].leader = members[members[state].leader].leader;
    return state;
}

static bool couples(const sinew_descent *descent, size_t entry) {
    return descent->jacobian.values[entry] != 0 &&
           sinew_is_moving(descent->frozen, descent->jacobian.pattern.rows[entry]);
}

static const member *find_parts(const sinew_descent *descent) {
    const sinew_sparsity *pattern = &descent->jacobian.pattern;
    member *members = SINEW_NEW(&descent->frozen->model->scratch, member, descent->count);
    for (uint32_t k = 0; k < descent->count; k++) members[k].leader = k;
    for (uint32_t column = 0; column < descent->count; column++)
        for (size_t k = pattern->starts[column];
             sinew_is_moving(descent->frozen, column) && k < pattern->starts[column + 1]; k++) {
            if (!couples(descent, k)) continue;
            const uint32_t a = first_of(members, column), b = first_of(members, pattern->rows[k]);
            members[a > b ? a : b].leader = a > b ? b : a;
        }
    for (uint32_t k = 0; k < descent->count; k++) {
        member *first = &members[first_of(members, k)];
        members[k].place = first->size;
        first->size += sinew_is_moving(descent->frozen, k);
        if (first == &members[k]) continue;
        members[k].next = first->next;
        first->next = k;
    }
    return members;
}

// Returns false if there is no LAPACK.
static bool check_part(sinew_descent *descent, const member *members, uint32_t column) {
    sinew_arena *scratch = &descent->frozen->model->scratch, mark = *scratch;
    const sinew_sparsity *pattern = &descent->jacobian.pattern;
    const size_t size = members[column].size;
    double *matrix = SINEW_NEW(scratch, double, size *size);
    do {
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (couples(descent, k))
                matrix[members[column].place * size + members[pattern->rows[k]].place] = descent->jacobian.values[k];
    } while ((column = members[column].next));
    const sinew_spectrum modes = sinew_find_spectrum(matrix, size, scratch);
    for (size_t k = 0; !modes.problem && k < size; k++)
        check_mode(descent, modes.real[k], modes.imaginary[k], fmax(modes.radius, descent->rate));
    sinew_rewind(scratch, mark);
    return !modes.problem;
}

// Returns whether that was all of them.
static bool check_small_parts(sinew_descent *descent) {
    if (!descent->jacobian.pattern.complete) return false;
    const member *members = find_parts(descent);
    bool all = true;
    for (uint32_t k = 0; k < descent->count; k++)
        if (members[k].size > 0) all &= members[k].size <= SINEW_LARGE_DESCENT && check_part(descent, members, k);
    return all;
}

// ---- Large parts ----

// The trapezoidal rule magnifies just the modes that grow, most of all those whose period is near its step. This finds
// a brisk one in any crowd.
static void check_by_powers(sinew_descent *descent) {
    sinew_scatter_mode(descent);
    double growth = 1;
    for (int round = 0; round < POWER_ROUNDS; round++) {
        const double gain = 2 * sinew_iterate_mode(descent, -0.5);
        if (round >= POWER_ROUNDS / 3) growth *= gain;
    }
    if (growth > 10 * descent->step * descent->rate)
        blame(descent, ""); // velocities weigh that much less than positions
}

typedef struct projection {
    double *basis[DIRECTIONS + 1], *scales;
    double columns[DIRECTIONS][DIRECTIONS + 1];
} projection;

// Arnoldi's process on (I - step J)^-1. Returns the number of directions.
static size_t project(sinew_descent *descent, projection *small) {
    const size_t count = descent->count;
    sinew_scatter_mode(descent);
    for (size_t k = 0; k < count; k++) {
        const bool velocity = descent->frozen->kinds[k] == SINEW_VELOCITY;
        small->scales[k] = descent->weights[k] * (velocity ? descent->step * descent->rate : 1);
        small->basis[0][k] = descent->mode[k] * descent->weights[k];
    }
    sinew_orthonormalise(small->basis, 0, count, small->columns[0]);
    for (size_t size = 0; size < DIRECTIONS; size++) {
        double *next = small->basis[size + 1];
        for (size_t k = 0; k < count; k++) next[k] = small->basis[size][k] / small->scales[k];
        if (!sinew_solve_step(descent, next)) return size;
        for (size_t k = 0; k < count; k++) next[k] *= small->scales[k];
        sinew_orthonormalise(small->basis, size + 1, count, small->columns[size]);
        if (!(small->columns[size][size + 1] > 1e-8)) return size;
    }
    return DIRECTIONS;
}

// As eigenvalues of J.
static sinew_spectrum estimate_modes(const sinew_descent *descent, const projection *small, size_t size) {
    sinew_arena *scratch = &descent->frozen->model->scratch;
    double *matrix = SINEW_NEW(scratch, double, size *size);
    for (size_t k = 0; k < size; k++) memcpy(matrix + k * size, small->columns[k], size * sizeof(double));
    const sinew_spectrum modes = sinew_find_spectrum(matrix, size, scratch);
    for (size_t k = 0; k < size; k++) {
        const double square = modes.real[k] * modes.real[k] + modes.imaginary[k] * modes.imaginary[k];
        modes.real[k] = (1 - modes.real[k] / square) / descent->step;
        modes.imaginary[k] /= square * descent->step;
    }
    return modes;
}

// This finds the faintest growth in a mode that stands apart. An estimate counts once more directions leave it alone.
static void check_by_projection(sinew_descent *descent, projection *small) {
    const size_t size = project(descent, small), fewer = size * FEWER_DIRECTIONS / DIRECTIONS;
    const sinew_spectrum fine = estimate_modes(descent, small, size), rough = estimate_modes(descent, small, fewer);
    const double blur = descent->linear.exact ? 0 : 1e-2; // GMRES is rough
    for (size_t k = 0; !fine.problem && !rough.problem && k < size; k++)
        for (size_t j = 0; j < fewer; j++)
            if (hypot(fine.real[k] - rough.real[j], fine.imaginary[k] - rough.imaginary[j]) < 0.01 * fine.real[k] &&
                fine.real[k] > blur * (fabs(fine.imaginary[k]) + 1 / descent->step))
                check_mode(descent, fine.real[k], fine.imaginary[k], descent->rate);
}

// ---- Whether there can be one ----

// Only a law of the user's own can feed an oscillation, and that takes a wire which reads the model.
static bool has_feedback(const sinew_plan *plan) {
    for (const sinew_pass *pass = plan->passes.items; pass < plan->passes.items + plan->passes.count; pass++)
        for (size_t k = 0; pass->needed && k < pass->node->terms.count; k++) {
            const sinew_term *term = pass->node->terms.items[k];
            for (size_t j = 0; j < sinew_load_count(pass->node, term); j++)
                if (term->cells[j] >= SINEW_FIRST_STATE) return true;
        }
    return false;
}

// Where each state only ever feeds the others, as heat does, the mode that grows fastest does not oscillate.
static bool is_cooperative(const sinew_descent *descent) {
    const sinew_sparsity *pattern = &descent->jacobian.pattern;
    for (size_t column = 0; column < descent->count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (descent->jacobian.values[k] < 0 && pattern->rows[k] != column) return false;
    return pattern->complete && descent->linear.exact;
}

void sinew_check_oscillations(sinew_descent *descent) {
    sinew_solver *solver = &descent->frozen->solver;
    const bool large = descent->moving > SINEW_LARGE_DESCENT, fed = has_feedback(solver->plan);
    if ((large && (!fed || is_cooperative(descent))) || check_small_parts(descent) || !fed) return;
    projection *small = SINEW_NEW(&descent->frozen->model->scratch, projection, 1);
    small->scales = sinew_new_vector(solver);
    for (size_t k = 0; k <= DIRECTIONS; k++) small->basis[k] = sinew_new_vector(solver);
    for (int decade = 0; decade < DECADES; decade++) {
        if (!sinew_factor_step(descent, pow(10, decade) / descent->rate)) continue;
        check_by_projection(descent, small);
        if (decade < POWER_DECADES) check_by_powers(descent);
    }
}
