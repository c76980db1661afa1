// A proof by energy that no oscillation grows. If some masses make both the stiffness and the damping symmetric, and
// the damping is nowhere negative, then no mode gains energy (Kelvin and Tait). Built-in contacts at rest are known to
// be so, and need not be in the Jacobian.
#include "model/cells.h"
#include "study/steady/search.h"

static const double LEAST_COUPLING = 1e-6; // over the square of the fastest rate
static const double ASYMMETRY = 1e-9;      // of the largest stiffness or damping, that spoils the proof

// ---- From the laws ----

static bool has_unit(const sinew_variable *variable, const char *unit) {
    return variable->field.unit && strcmp(variable->field.unit, unit) == 0;
}

// A force or a torque for each unit of speed, or of its square.
static bool is_damping(const sinew_variable *variable) {
    const char *unit = variable->field.unit;
    return unit && unit[0] == 'N' && strstr(unit, " s");
}

// Built-in laws store or dissipate energy, unless they are given one of three things: a negative damping; a torque in
// space, which has no potential; or a flow, if they also read positions and so can turn it aside.
bool sinew_may_feed(sinew_model *model, const sinew_node *update, uint32_t row) {
    const sinew_use *first = update->uses.items, *end = first + update->uses.count;
    bool has_flow = false;
    for (const sinew_use *use = first; use < end; use++) {
        uint32_t own_row = row;
        const sinew_variable *variable = use->kind == SINEW_READS ? sinew_reach_of(model, use, &own_row) : NULL;
        if (!variable || variable->absent || variable->field.role != SINEW_INPUT || variable->field.zero) continue;
        for (uint32_t k = 0; k < use->width; k++) {
            const double value = model->state.cells[sinew_cell_of(variable, k, own_row)];
            if (value < 0 && is_damping(variable)) return true;
            if (value == 0 || use->width == 1) continue;
            if (has_unit(variable, "N m")) return true;
            has_flow |= has_unit(variable, "m/s");
        }
    }
    for (const sinew_use *use = first; has_flow && use < end; use++) {
        uint32_t own_row = row;
        if (use->kind == SINEW_READS && has_unit(sinew_reach_of(model, use, &own_row), "m")) return true;
    }
    return false;
}

// ---- From the Jacobian ----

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

// The contacts that the Jacobian leaves out are symmetric under the true masses alone. Without one, a velocity keeps 0.
static void read_masses(const sinew_search *search, const sinew_subsystem *part, double *masses) {
    sinew_model *model = search->frozen->model;
    EACH_STATE(part, k) {
        if (!is_velocity(search, part, k)) continue;
        const sinew_variable *velocity = sinew_variable_of_state(model, k);
        const uint32_t row = sinew_row_of_cell(velocity, (uint32_t)k + SINEW_FIRST_STATE);
        const uint32_t axis = ((uint32_t)k + SINEW_FIRST_STATE - velocity->cell) / velocity->table->stride;
        SINEW_EACH_NAMED(sinew_variable, variable, velocity->table->variable_names)
            if (masses[k] == 0 && has_unit(variable, velocity->field.shape == SINEW_VEC ? "kg" : "kg m^2"))
                masses[k] = model->state.cells[sinew_cell_of(variable, axis < variable->width ? axis : 0, row)];
    }
}

// Whether the matrices of the forces, less their transposes, make nothing of a random vector.
bool sinew_is_symmetric(const sinew_search *search, const sinew_subsystem *part) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double *left = search->trial, *masses = search->move;
    EACH_STATE(part, k) left[k] = masses[k] = 0;
    (part->is_wide ? read_masses : guess_masses)(search, part, masses);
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
        if (is_velocity(search, part, k) && !(fabs(left[k]) < ASYMMETRY * masses[k])) return false;
    return true;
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
    EACH_ACTIVE(search, part)
        EACH_STATE(part, k) part->warned |= sinew_is_column_cut(&search->linear, k);
    search->jacobian.values = whole;
    sinew_rewind(scratch, mark);
}
