// The Jacobians of every built-in type and of random models, against differences of the whole model.
#include "solve/stiff/jacobian.h"
#include "../random_model.h"
#include "api/sim.h"
#include "model/cells.h"

#include <math.h>

static void find_difference(sinew_solver *solver, const double *at, size_t column, double step, double *difference) {
    double *below = sinew_new_vector(solver);
    for (int side = 1; side >= -1; side -= 2) {
        sinew_set_states(solver, at);
        solver->states[column] += side * step;
        sinew_find_slopes(solver, 0.1, side > 0 ? difference : below);
    }
    for (size_t row = 0; row < solver->count; row++) difference[row] = (difference[row] - below[row]) / (2 * step);
}

// Where two steps disagree a switch lies within them. Returns the entries that were compared and are not zero.
static size_t compare_column(const sinew_jacobian *jacobian, const double *at, size_t column) {
    sinew_solver *solver = jacobian->solver;
    const sinew_sparsity *pattern = &jacobian->pattern;
    double *wide = sinew_new_vector(solver), *narrow = sinew_new_vector(solver), *exact = sinew_new_vector(solver);
    find_difference(solver, at, column, 3e-6, wide);
    find_difference(solver, at, column, 1e-6, narrow);
    for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
        exact[pattern->rows[k]] = jacobian->values[k];
    size_t compared = 0;
    for (size_t row = 0; row < solver->count; row++) {
        const double tolerance = 1e-4 * (1 + fabs(narrow[row]));
        if (fabs(wide[row] - narrow[row]) > tolerance / 100) continue;
        cr_assert(fabs(exact[row] - narrow[row]) <= tolerance, "row %zu, column %zu: %.12g, not %.12g", row, column,
                  exact[row], narrow[row]);
        compared += exact[row] != 0;
    }
    return compared;
}

static bool is_padding(const sinew_model *model, size_t state) {
    const uint32_t cell = (uint32_t)state + SINEW_FIRST_STATE;
    const sinew_variable *variable = sinew_variable_at(model, cell);
    return !variable || cell - variable->cell >= variable->width * variable->table->stride ||
           sinew_row_of_cell(variable, cell) >= variable->table->rows;
}

// At random states near the start, in up to 60 columns.
static size_t compare(sinew_sim *sim, uint64_t seed) {
    OK(sim, sinew_prepare(sim));
    sinew_solver *solver = &sim->solver;
    sinew_jacobian jacobian = sinew_make_jacobian(solver, SIZE_MAX);
    double *at = sinew_new_vector(solver), *slopes = sinew_new_vector(solver);
    for (size_t k = 0; k < solver->count; k++)
        if (!is_padding(&sim->model, k)) at[k] = solver->states[k] + 0.02 * (next_random(&seed) - 0.5);
    sinew_set_states(solver, at);
    sinew_find_slopes(solver, 0.1, slopes);
    sinew_find_jacobian(&jacobian, &(sinew_point){0.1, at, slopes});
    size_t compared = 0;
    for (size_t column = 0; column < solver->count; column += solver->count / 60 + 1)
        if (!is_padding(&sim->model, column)) compared += compare_column(&jacobian, at, column);
    return compared;
}

static const char *const every_dimension =
    "  a: {type: Body, m: 2 + e.x, radius: 0.3, s: 0.1*one, v: one}\n"
    "  b: {type: Body, m: 1, radius: 0.3, s: 0.3*one}\n"
    "  c: {type: Body, m: 3, s: -one, along: one}\n"
    "  e: {type: Equations, states: {x: 0.5, y: 1},\n"
    "      der: {x: a.kinetic + spring.strain + muscle.potential + damper.f, y: air.density + table.y + motor.mass + "
    "pid.y}}\n"
    "  spring: {type: Spring, b0: a, b1: b, k: 10 + e.x, c: 2, l0: 0.1}\n"
    "  muscle: {type: Muscle, b0: c, b1: b, k: 5, c: 1, amplitude: 0.2, frequency: 2, phase: e.y}\n"
    "  damper: {type: Damper, b0: a, b1: c, c: 3}\n"
    "  fin: {type: Fin, b0: a, b1: c, c_normal: 2, c_tangential: 0.5}\n"
    "  drag: {type: Drag, linear: 1, quadratic: 2}\n"
    "  gravity: {type: Gravity, g: 9 + e.y, direction: e.x*one}\n"
    "  push: {type: Force, body: b, f: e.y*a.s}\n"
    "  ground: {type: Ground, k: 100, c: 1, friction: 0.5}\n"
    "  collide: {type: Collide, k: 50, c: 1}\n"
    "  air: {type: Atmosphere, altitude: 3e4*e.x}\n"
    "  table: {type: Table, file: curve.csv, u: e.x}\n"
    "  motor: {type: ThrustCurve, file: curve.csv, u: e.y, propellant: 2}\n"
    "  pid: {type: PID, error: 1 - e.x, kp: 2, ki: 1, kd: 0.1, filter_time: 0.2, max: 5}\n"
    "  stats: {type: Stats, u: e.x}\n"
    "  lag: {type: TransferFunction, u: e.y, num: [1, 2], den: [1, 3, 4]}\n";

static const char *const turning = "  r: {type: RigidBody, m: 2, inertia: %s, s: 0.1*one, omega: %s}\n"
                                   "  p: {type: Point, body: r, offset: 0.2*one, radius: 0.5}\n"
                                   "  tie: {type: Spring, b0: p, b1: c, k: 7, c: 1}\n"
                                   "  twist: {type: Torque, body: r, torque: r.kinetic*r.omega}\n";

Test(jacobian, of_every_built_in_type) {
    static const char *const ones[] = {"1", "[1, 0.8]", "[1, 0.8, 0.6]"};
    write_file("curve.csv", "t,y\n0,0\n0.7,3\n2,0\n");
    for (uint64_t seed = 0; seed < 12; seed++) {
        const int dimensions = (int)(seed % 3) + 1;
        const char *rigid = dimensions == 1   ? ""
                            : dimensions == 2 ? format(turning, "0.5", "1")
                                              : format(turning, "[1, 1.5, 2]", "[1, 2, 3]");
        sinew_sim *sim = load(format("dimensions: %d\nparams: {one: %s}\nrun: {end: 1}\nmodules:\n%s%s", dimensions,
                                     ones[dimensions - 1], every_dimension, rigid));
        cr_assert_gt(compare(sim, seed), 40 * (size_t)dimensions);
    }
}

Test(jacobian, of_random_models) {
    size_t compared = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        const random_model model = make_random_model(seed);
        sinew_sim *sim = load(random_model_text(&model, 0, NULL));
        OK(sim, sinew_prepare(sim));
        if (sim->solver.count < 400) compared += compare(sim, seed);
    }
    cr_assert_gt(compared, 500);
}
