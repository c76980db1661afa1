#include "../../support.h"

static const char *burning(const char *file, const char *contents, const char *run, const char *keys) {
    write_file(file, contents);
    return format("run: {%s}\nmodules:\n  motor: {type: ThrustCurve, file: %s, %s}\n"
                  "  sum: {type: Equations, states: {impulse: 0, burnt: 0}, "
                  "der: {impulse: motor.thrust, burnt: motor.flow}}\n",
                  run, file, keys);
}

static const char *const triangle = "F10 29 80 P 0.06 0.1 Maker\n1 30\n3 0\n";

Test(thrust_curve, propellant_goes_in_step_with_the_impulse) {
    sinew_sim *sim = run(burning("motor.eng", triangle, "end: 2", ""));
    NEAR(get(sim, "motor.impulse"), 45, 0);
    NEAR(get(sim, "motor.thrust"), 15, 1e-12);
    NEAR(get(sim, "motor.mass"), 0.06 * 7.5 / 45, 1e-15);
    NEAR(get(sim, "sum.burnt + motor.mass"), 0.06, 1e-10);
    NEAR(get(run(burning("motor.eng", triangle, "end: 2", "propellant: 6")), "motor.mass"), 1, 1e-14);
}

Test(thrust_curve, names_may_have_spaces_and_a_file_may_end_as_under_dos) {
    sinew_sim *sim =
        load(burning("motor.eng", "F 10 Blue 29 80 5 0.06 0.1 A Maker\r\n1 30\r\n3 0\r\n\032", "end: 2", ""));
    NEAR(get(sim, "motor.impulse"), 45, 0);
    NEAR(get(sim, "motor.propellant"), 0.06, 0);
}

Test(thrust_curve, there_is_no_thrust_beyond_the_curve) {
    sinew_sim *sim = load(burning("motor.csv", "0,10\n2,10\n", "end: 9, dt: 1", "propellant: 2, u: t - 3.3"));
    NEAR(get(sim, "motor.mass"), 2, 0);
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "sum.impulse"), 20, 1e-10);
    NEAR(get(sim, "motor.mass"), 0, 0);
}

Test(thrust_curve, one_that_is_cut_short_burns_out_there) {
    sinew_sim *sim = run(burning("motor.eng", "0.1 20\n0.9 20\n1.0 4\n", "end: 2", "propellant: 0.05"));
    NEAR(get(sim, "sum.impulse"), 1 + 16 + 1.2, 1e-9);
    NEAR(get(sim, "sum.burnt"), 0.05, 1e-10);
    NEAR(get(sim, "motor.thrust"), 0, 0);
}

Test(thrust_curve, it_needs_a_propellant_and_an_impulse) {
    CONTAINS(refusal(burning("motor.csv", "0,10\n2,10\n", "end: 1", "")), "give 'propellant'");
    CONTAINS(refusal(burning("motor.eng", "1 10\n2 0\n", "end: 1", "")), "give 'propellant'");
    CONTAINS(refusal(burning("motor.csv", "0,0\n2,0\n", "end: 1", "propellant: 1")), "no impulse");
}
