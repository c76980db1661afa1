// The Rocket of models/parts/flight.yaml.
#include "../../support.h"

#include <math.h>

#define AIRFRAME                                                                                                       \
    "diameter: 0.1, dry_mass: 4, dry_centre: 1, dry_pitch_inertia: 1, nozzle: 1.75, nose_centre: 0.2, nose_slope: 2, " \
    "fin_centre: 1.6, "
#define STEADY_BURN "0,600\n2,600\n"
#define ALOFT "set: {rocket.rail.lifted: 1, rocket.rail.guiding: 0, rocket.body.s.z: 100, rocket.body.omega.y: 1e-3}\n"

static const double g = 9.81, sea_level_density = 1.225, area = M_PI / 4 * 0.1 * 0.1;

static sinew_sim *launch(const char *curve, const char *motor, const char *rocket, const char *more) {
    write_file("thrust.csv", curve);
    return load(format("include: %s\ndimensions: 3\nrun: {end: 600}\nmodules:\n"
                       "  motor: {type: ThrustCurve, file: thrust.csv, %s}\n"
                       "  rocket: {type: Rocket, motor: motor, %s}\n%s",
                       source_path("models/parts/flight.yaml"), motor, rocket, more));
}

static double at(sinew_sim *sim, double time, const char *expression) {
    OK(sim, sinew_run_until(sim, time));
    return get(sim, expression);
}

Test(rocket, in_a_vacuum_it_follows_the_rocket_equation) {
    sinew_sim *sim = launch(STEADY_BURN, "propellant: 1", AIRFRAME "elevation: 1e6", "");
    NEAR(at(sim, 3, "rocket.body.v.z"), 1200 * log(5.0 / 4) - 3 * g, 1e-5);
}

Test(rocket, its_balance_and_inertia_follow_the_propellant) {
    sinew_sim *sim =
        launch(STEADY_BURN, "propellant: 2", AIRFRAME "grain_centre: 1.5, grain_length: 0.6, grain_diameter: 0.08", "");
    NEAR(at(sim, 1, "rocket.centre"), 1.1, 1e-12);
    double reduced_mass = 4.0 * 1 / (4 + 1), cylinder = (3 * 0.04 * 0.04 + 0.6 * 0.6) / 12;
    NEAR(get(sim, "rocket.body.inertia.x"), 1 + reduced_mass * 0.5 * 0.5 + cylinder, 1e-12);
    NEAR(at(sim, 3, "rocket.body.inertia.x"), 1, 1e-12);
}

Test(rocket, it_waits_on_the_pad_and_keeps_to_the_rail) {
    sinew_sim *sim = launch("0,0\n1,100\n9,100\n", "propellant: 0",
                            AIRFRAME "inclination: 60*deg, heading: 90*deg, rail_length: 5, wind: [9, 0, 0], "
                                     "drag_coefficient: 0",
                            "");
    double sine = sqrt(3) / 2, lift_off = 4 * g * sine / 100;
    NEAR(at(sim, lift_off - 1e-3, "norm(rocket.body.s)"), 0, 0);
    NEAR(at(sim, 1, "rocket.rail.lift_off.time"), lift_off, 1e-9);
    double push = 25 * (1 - lift_off), speed = push * (1 - lift_off) / 2, way = speed * (1 - lift_off) / 3;
    NEAR(get(sim, "norm(rocket.body.s - [0, 0.5, sqrt(3)/2]*norm(rocket.body.s))"), 0, 1e-12);
    NEAR(get(sim, "rocket.axis.y"), 0.5, 1e-12);
    NEAR(at(sim, 2, "rocket.rail.exit_speed"), sqrt(speed * speed + 2 * push * (5 - way)), 1e-6);
}

Test(rocket, when_stable_it_turns_into_the_wind) {
    sinew_sim *sim = launch(STEADY_BURN, "propellant: 0.6", AIRFRAME "fin_slope: 8, wind: [3, 4, 0]", "");
    cr_assert_gt(get(sim, "rocket.margin"), 1);
    cr_assert_lt(at(sim, 5, "rocket.axis.x"), -0.05);
    cr_assert_lt(get(sim, "rocket.body.s.x"), -20);
    NEAR(get(sim, "rocket.body.s.y/rocket.body.s.x"), 4.0 / 3, 1e-6);
    NEAR(get(sim, "rocket.attack"), 0, 1e-3);
}

Test(rocket, when_unstable_it_tumbles) {
    sinew_sim *sim = launch(STEADY_BURN, "propellant: 0.6", AIRFRAME "fin_slope: 1, wind: [3, 4, 0]",
                            "  over: {type: Event, when: rocket.axis.z < 0, stop: true}\n");
    cr_assert_lt(get(sim, "rocket.margin"), -1);
    OK(sim, sinew_run(sim));
    cr_assert_lt(get(sim, "over.time"), 2, "it is still upright at burnout");
}

// In a wind tunnel, against the short-period mode of the linearised equations.
Test(rocket, it_pitches_at_the_frequency_and_with_the_damping_of_theory) {
    sinew_sim *sim =
        launch(STEADY_BURN, "propellant: 0, u: -1",
               AIRFRAME "fin_slope: 8, g: 0, drag_coefficient: 0, elevation: -100, wind: [0, 0, -80]", ALOFT);
    double speed = 80, mass = 4, inertia = 1, force = sea_level_density / 2 * speed * speed * area;
    double lever = 8 * 0.6 - 2 * 0.8, second_lever = 8 * 0.6 * 0.6 + 2 * 0.8 * 0.8;
    double heave = force * (8 + 2) / (mass * speed), damping = force * second_lever / (inertia * speed);
    double stiffness = force * lever / inertia * (1 - force * lever / (mass * speed * speed));
    double decay = (heave + damping) / 2, frequency = sqrt(stiffness + heave * damping - decay * decay);
    for (int tenth = 1; tenth <= 20; tenth++) {
        double t = tenth / 10.0, phase = frequency * t;
        NEAR(at(sim, t, "1000*rocket.body.omega.y"),
             exp(-decay * t) * (cos(phase) + (heave - decay) / frequency * sin(phase)), 1e-5);
    }
}

Test(rocket, its_jet_damps_the_pitching) {
    sinew_sim *sim = launch(STEADY_BURN, "propellant: 1",
                            AIRFRAME "elevation: 1e6, grain_centre: 1, grain_length: 0, grain_diameter: 0", ALOFT);
    NEAR(at(sim, 3, "1000*rocket.body.omega.y"), exp(-0.75 * 0.75), 1e-6);
}

Test(rocket, its_parachute_opens_after_the_apogee_and_it_lands_with_the_wind) {
    sinew_sim *sim = launch(STEADY_BURN, "propellant: 0.6",
                            AIRFRAME "drag_coefficient: 0.5, parachute_area: 1, parachute_delay: 3, wind: [2, 0, 0]",
                            "  peak: {type: Event, when: rocket.body.v.z < 0}\n");
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "rocket.parachute.open_time - peak.time"), 3, 1e-9);
    NEAR(get(sim, "rocket.landing.time - t"), 0, 0);
    NEAR(get(sim, "rocket.body.s.z"), 0, 1e-9);
    NEAR(get(sim, "rocket.body.v.z"), -sqrt(2 * 4 * g / (sea_level_density * (1 + 0.5 * area))), 0.01);
    NEAR(get(sim, "rocket.body.v.x"), 2, 0.01);
}

// EPFL's Bella Lui reached 458.97 m, by RocketPy's validation data. Its K828 motor gives 2072.1 N s in 2.5 s, here as
// a straight line down from the peak thrust.
Test(rocket, it_flies_as_high_as_a_real_one) {
    double peak = 1303.8, last = 2 * 2072.1 / 2.5 - peak;
    sinew_sim *sim = launch(format("0,%g\n2.5,%g\n", peak, last), "propellant: 0.8238",
                            "diameter: 0.156, dry_mass: 18.227, drag_coefficient: 0.43, elevation: 407, "
                            "rail_length: 4.2, inclination: 89*deg",
                            "");
    NEAR(at(sim, 12, "rocket.apogee"), 458.97, 0.015 * 458.97);
}

Test(rocket, slips_are_named) {
    static const char *const cases[][3] = {
        {"3", "inclination: 85", "85*deg"},
        {"3", "inclination: 90", "85*deg"},
        {"3", "heading: 45", "85*deg"},
        {"3", "inclination: -1", "above the horizon"},
        {"3", "rail_length: 0", "length must be positive"},
        {"3", "dry_mass: -0.2", "must be positive"},
        {"3", "parachute_area: -1", "cannot be negative"},
        {"2", "dry_mass: 4", "'dimensions: 3'"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        CONTAINS(refusal(format("include: %s\ndimensions: %s\nrun: {end: 1}\nmodules:\n"
                                "  motor: {type: ThrustCurve, file: %s}\n  rocket: {type: Rocket, motor: motor, %s}\n",
                                source_path("models/parts/flight.yaml"), cases[k][0],
                                source_path("models/data/motor.eng"), cases[k][1])),
                 cases[k][2]);
}

Test(rocket, one_that_never_leaves_its_rail_fails_the_run) {
    for (int hops = 0; hops < 2; hops++) {
        sinew_sim *sim = launch(STEADY_BURN, "propellant: 1", hops ? "dry_mass: 60" : "dry_mass: 4000", "");
        cr_assert_eq(sinew_run(sim), SINEW_FAILED);
        CONTAINS(sinew_error(sim), "failed to lift");
    }
}

static sinew_sim *example_with_fixed_steps(void) {
    sinew_sim *sim = load_example("rocket");
    OK(sim, sinew_load_file(sim, write_file("steps.yaml", "run: {dt: 1/128}")));
    return sim;
}

Test(rocket, it_resumes_in_mid_burn_with_the_same_bits) {
    sinew_sim *whole = example_with_fixed_steps(), *resumed = example_with_fixed_steps();
    OK(whole, sinew_run_until(whole, 1));
    OK(whole, sinew_save(whole, scratch_path("flight.ckpt")));
    double drift = at(whole, 25, "rocket.body.s.x");
    OK(whole, sinew_save(whole, scratch_path("later.ckpt"))); // which gives up its file
    OK(resumed, sinew_resume(resumed, scratch_path("flight.ckpt")));
    NEAR(at(resumed, 25, "rocket.body.s.x"), drift, 0);
}
