// A proof by energy that no oscillation grows. If some masses make both the stiffness and the damping symmetric, and
// the damping is nowhere negative, then no mode gains energy (Kelvin and Tait).
#include "study/steady/search.h"

static const double LEAST_COUPLING = 1e-6, ASYMMETRY = 1e-9; // over the square of the fastest rate, or the rate itself

static bool is_velocity(const sinew_search *search, const sinew_subsystem *part, size_t state) {
    return search->part_of[state] == part && search->frozen->kinds[state] == SINEW_VELOCITY;
}

static double entry_at(const sinew_sparsity *pattern, size_t row, size_t column) {
    for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
        if (pattern->rows[k] == row) return pattern->values[k];
    return 0;
}

// By velocity. Two bodies that push each other alike have masses in the inverse ratio of their accelerations.
static void guess_masses(const sinew_search *search, const sinew_subsystem *part, uint32_t *queue, double *masses) {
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
}

// Whether the matrices of the forces, less their transposes, make nothing of a random vector.
static bool is_symmetric(const sinew_search *search, const sinew_subsystem *part, const double *masses) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double *left = search->trial;
    EACH_STATE(part, k) left[k] = 0;
    EACH_STATE(part, column) {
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
        if (is_velocity(search, part, k) && !(fabs(left[k]) < ASYMMETRY * masses[k])) return false;
    return true;
}

// Without the stiffness, a long step has a negative pivot for each way in which the damping is negative.
void sinew_drop_passive_parts(sinew_search *search) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double *masses = SINEW_NEW(scratch, double, search->count), *whole = search->jacobian.values;
    uint32_t *queue = SINEW_NEW(scratch, uint32_t, search->count);
    search->jacobian.values = SINEW_NEW(scratch, double, pattern->starts[search->count]);
    EACH_ACTIVE(search, part) {
        part->step = SINEW_LONG_STEP / part->rate;
        EACH_STATE(part, column)
            for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
                search->jacobian.values[k] = is_velocity(search, part, column) ? whole[k] : 0;
    }
    sinew_factor_search(search);
    search->jacobian.values = whole;
    EACH_ACTIVE(search, part) {
        if (part->warned || part->is_partial || part->has_first_order || part->turns) continue;
        guess_masses(search, part, queue, masses);
        part->active = !is_symmetric(search, part, masses);
    }
    sinew_rewind(scratch, mark);
}
