// The plugins of models/plugins, linked in with their traces.
#include "../support.h"

#include <math.h>
#include <sinew/descriptor.h>

extern const sinew_type sinew_type_PendulumFilter, sinew_type_Tyre, sinew_type_Membrane, sinew_type_Governor,
    sinew_type_Junction, sinew_type_Pipe;

static sinew_sim *with(const sinew_type *type, sinew_sim *sim) {
    const char *opaque = NULL;
    OK(sim, sinew_register(sim, type));
    OK(sim, sinew_why_opaque(sim, type, &opaque));
    cr_assert_null(opaque, "%s %s", type->name, opaque);
    return sim;
}

Test(kalman, finds_the_damping_within_its_own_doubt) {
    sinew_sim *sim = run_to_end(with(&sinew_type_PendulumFilter, load_example("plugins/kalman")));
    const double doubt = get(sim, "sqrt(filter.P[2][2])");
    cr_assert_lt(doubt, 0.005);
    NEAR(get(sim, "filter.x[2]"), 0.3, 3 * doubt);
    NEAR(get(sim, "filter.x[0] - swing.angle"), 0, 3 * get(sim, "sqrt(filter.P[0][0])"));
}

// With no gravity, it fits a line to the 11 measurements. So its information is that of least squares, plus the
// prior's.
Test(kalman, has_the_covariance_of_a_straight_line_fit) {
    sinew_sim *sim = run_to_end(
        with(&sinew_type_PendulumFilter, load("run: {end: 10.5, rtol: 1e-12}\nmodules:\n"
                                              "  f: {type: PendulumFilter, z: 0, g_over_l: 1e-30, R: 4, every: 1,\n"
                                              "      P: [[1, 0, 0], [0, 2, 0], [0, 0, 0]]}\n")));
    const double a = 1 + 11 / 4.0, b = 55 / 4.0, c = 0.5 + 385 / 4.0, determinant = a * c - b * b;
    NEAR(get(sim, "f.P[1][1]"), a / determinant, 1e-12);
    NEAR(get(sim, "f.P[0][0]"), (c - 2 * 10.5 * b + 10.5 * 10.5 * a) / determinant, 1e-10);
}

static double magic(double B, double C, double D, double E, double slip) {
    return D * sin(C * atan((1 - E) * B * slip + E * atan(B * slip)));
}

Test(tyre, follows_the_formula_on_each_road) {
    sinew_sim *sim =
        with(&sinew_type_Tyre, load("run: {end: 1}\nmodules:\n"
                                    "  car: {type: Body, count: 12, m: 1, v: 20}\n"
                                    "  tyre: {type: Tyre, count: 12, car: \"car[i]\", load: 4000, creep: 1e-9,\n"
                                    "         rim: 14 + i, road: \"if(i % 2, wet, ice)\"}\n"));
    for (int k = 0; k < 12; k++)
        NEAR(get(sim, format("car[%d].f", k)),
             4000 * (k % 2 ? magic(12, 2.3, 0.82, 1, (k - 6) / 20.0) : magic(4, 2, 0.1, 1, (k - 6) / 20.0)), 1e-9);
}

Test(tyre, grips_the_dry_road_and_slides_on_snow) {
    sinew_sim *sim = with(&sinew_type_Tyre, load_example("plugins/tyre"));
    OK(sim, sinew_run_until(sim, 1));
    // The brake slows the car and the wheel, which turns at (1 + slip) times the car's speed.
    NEAR(get(sim, "tyre.force"), -600 / (0.3 + 1.2 * (1 + get(sim, "tyre.slip")) / (400 * 0.3)), 0.5);
    cr_assert_gt(get(sim, "tyre.slip"), -0.05);
    run_to_end(sim);
    NEAR(get(sim, "tyre.force"), 400 * 9.81 * magic(5, 2, 0.3, 1, -1), 2);
}

// A unit square is stretched by 1.2 along x and 0.9 along y, and then turned out of its plane.
Test(membrane, gives_the_stress_of_a_uniform_strain) {
    sinew_sim *sim =
        with(&sinew_type_Membrane, load("dimensions: 3\nrun: {end: 1}\nmodules:\n"
                                        "  sheet:\n"
                                        "    type: Mesh\n"
                                        "    points: [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0.3, 0.6, 0]]\n"
                                        "    faces: [[0, 1, 4], [1, 2, 4], [4, 3, 2], [3, 0, 4]]\n"
                                        "    body: {m: 1, s: [1.2*layout.x, 0.6*0.9*layout.y, 0.8*0.9*layout.y]}\n"
                                        "    face: {type: Membrane, modulus: 1000, poisson: 0.25, thickness: 0.1}\n"));
    const double along = (1.2 * 1.2 - 1) / 2, across = (0.9 * 0.9 - 1) / 2, stiffness = 100 / (1 - 0.25 * 0.25);
    const double pull = stiffness * (along + 0.25 * across), side = stiffness * (across + 0.25 * along);
    NEAR(get(sim, "sheet.body[1].f.x + sheet.body[2].f.x"), -1.2 * pull, 1e-12);
    NEAR(get(sim, "sheet.body[2].f.z + sheet.body[3].f.z"), -0.8 * 0.9 * side, 1e-12);
    NEAR(get(sim, "norm(sheet.body[4].f)"), 0, 1e-12);
    NEAR(get(sim, "sum(sheet.face[*].energy)"), (pull * along + side * across) / 2, 1e-12);
}

Test(membrane, keeps_its_energy_as_it_swings) {
    sinew_sim *sim = run_to_end(with(&sinew_type_Membrane, load_example("plugins/membrane")));
    const double fallen = get(sim, "-9.81*sum(sheet.body[*].m*sheet.body[*].s.z)");
    cr_assert_gt(fallen, 0.1);
    NEAR(get(sim, "sum(sheet.face[*].energy) + sum(sheet.body[*].kinetic)"), fallen, 1e-6);
}

// The engine's lag is solved exactly over each period.
static double governed_speed(double wanted, int periods) {
    double speed = 0, integral = 0;
    for (int k = 0; k < periods; k++) {
        const double demand = 0.5 * (wanted - speed) + integral, throttle = fmin(fmax(demand, 0), 1);
        if (throttle == demand && k > 0) integral += 0.04 * (wanted - speed);
        speed = 2 * throttle + (speed - 2 * throttle) * exp(-0.1);
    }
    return speed;
}

static void keep_line(void *context, const char *line) {
    *(const char **)context = format("%s%s\n", *(const char **)context, line);
}

Test(governor, keeps_each_instance_apart_through_a_checkpoint) {
    sinew_sim *first = with(&sinew_type_Governor, load_example("plugins/governor"));
    sinew_sim *second = with(&sinew_type_Governor, load_example("plugins/governor"));
    const char *lines = "";
    sinew_set_logger(first, keep_line, (void *)&lines);
    OK(first, sinew_run_until(first, 1.05));
    OK(first, sinew_save(first, scratch_path("saved")));
    run_to_end(first);
    cr_assert_str_eq(lines, "t = 0: governor[1]: the throttle is at its limit\n");
    OK(second, sinew_resume(second, scratch_path("saved")));
    OK(second, sinew_run_until(second, 3));
    NEAR(get(second, "engine[0].speed"), governed_speed(1, 30), 1e-7);
    NEAR(get(second, "engine[1].speed"), governed_speed(5, 30), 1e-7);
}

// The two halves of the ring lose as one pipe of 2000, so the tank drains by Torricelli's law.
Test(pipes, drain_a_tank) {
    sinew_sim *sim = run_to_end(with(&sinew_type_Pipe, with(&sinew_type_Junction, load_example("plugins/pipes"))));
    NEAR(get(sim, "tank.level"), 4.25 * 4.25, 1e-7);
    NEAR(get(sim, "main[3].flow"), -0.0425 / 2, 1e-10);
}
