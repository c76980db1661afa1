// A proof by energy that no oscillation grows. If some masses make both the stiffness and the damping symmetric, and
// the damping is nowhere negative, then no mode gains energy (Kelvin and Tait).
#include "study/steady/search.h"

static const double LEAST_COUPLING = 1e-6; // over the square of the fastest rate
static const double LEAST_DRAG = 1e-9;     // over that rate

static bool is_velocity(const sinew_search *search, const sinew_subsystem *part, size_t state) {
    return search->part_of[state] == part && search->frozen->kinds[state] == SINEW_VELOCITY;
}

static double entry_at(const sinew_sparsity *pattern, size_t row, size_t column) {
    for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
        if (pattern->rows[k] == row) return pattern->values[k];
    return 0;
}

// By velocity. Two bodies that push each other alike have masses in the inverse ratio of their accelerations.
static void guess_masses(const sinew_search *search, const sinew_subsystem *part, double *masses) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    uint32_t *queue = SINEW_NEW(scratch, uint32_t, part->count);
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    const uint32_t *partners = search->frozen->partners;
    EACH_STATE(part, seed) {
        if (!is_velocity(search, part, seed) || masses[seed] > 0) continue;
        masses[queue[0] = (uint32_t)seed] = 1;
        for (size_t next = 0, count = 1; next < count; next++) {
            const uint32_t own = queue[next];
            for (size_t k = pattern->starts[partners[own]]; k < pattern->starts[partners[own] + 1]; k++) {
                const uint32_t other = pattern->rows[k];
                if (!is_velocity(search, part, other) || masses[other] > 0 ||
                    fabs(pattern->values[k]) < LEAST_COUPLING * part->rate * part->rate)
                    continue;
                masses[other] = masses[own] * entry_at(pattern, own, partners[other]) / pattern->values[k];
                if (masses[other] > 0) queue[count++] = other;
            }
        }
    }
    sinew_rewind(scratch, mark);
}

// Whether the matrices of the forces, less their transposes, make nothing of a random vector.
bool sinew_is_symmetric(const sinew_search *search, const sinew_subsystem *part, double tolerance) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double *left = search->trial, *masses = search->move;
    EACH_STATE(part, k) left[k] = masses[k] = 0;
    guess_masses(search, part, masses);
    EACH_STATE(part, column) {
        if (search->frozen->kinds[column] == SINEW_FIRST_ORDER) continue;
        const bool damps = is_velocity(search, part, column);
        const size_t own = damps ? column : search->frozen->partners[column];
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++) {
            const size_t other = pattern->rows[k], shift = damps ? search->count : 0;
            if (!is_velocity(search, part, other)) continue;
            const double force = masses[other] * pattern->values[k] / (damps ? part->rate : part->rate * part->rate);
            left[other] += force * sinew_scatter(own + shift), left[own] -= force * sinew_scatter(other + shift);
        }
    }
    EACH_STATE(part, k)
        if (is_velocity(search, part, k) && !(fabs(left[k]) < tolerance * masses[k])) return false;
    return true;
}

// The sum of the matrix of the damping, in which the dampers between moving bodies cancel.
bool sinew_has_negative_drag(const sinew_search *search, const sinew_subsystem *part) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double sum = 0;
    EACH_STATE(part, column)
        for (size_t k = pattern->starts[column]; is_velocity(search, part, column) && k < pattern->starts[column + 1];
             k++)
            if (is_velocity(search, part, pattern->rows[k])) sum += pattern->values[k];
    return sum > LEAST_DRAG * part->rate * (double)part->count;
}

// Without the stiffness, a long step has a negative pivot for each way in which the damping is negative.
void sinew_find_negative_damping(sinew_search *search) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double *whole = search->jacobian.values;
    search->jacobian.values = SINEW_NEW(scratch, double, pattern->starts[search->count]);
    EACH_ACTIVE(search, part) {
        part->step = SINEW_LONG_STEP / part->rate;
        EACH_STATE(part, column)
            for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
                search->jacobian.values[k] = is_velocity(search, part, column) ? whole[k] : 0;
    }
    sinew_factor_search(search);
    search->jacobian.values = whole;
    sinew_rewind(scratch, mark);
}
