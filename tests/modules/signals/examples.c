// The example models of control loops do what they say.
#include "blocks.h"

Test(control_examples, the_motor_holds_its_speed_under_load) {
    sinew_sim *sim = run_to_end(load_example("dc_motor"));
    NEAR(get(sim, "motor.speed"), 150, 1e-4);
    NEAR(get(sim, "pid.y"), get(sim, "K*goal + R*(0.1 + friction*goal)/K"), 1e-4);
    NEAR(cell(read_table("out.csv"), 0, "pid.y"), 12, 0);
    cr_assert_lt(get(sim, "speed.max"), 1.05 * 150);
}

Test(control_examples, the_pole_is_balanced) {
    NEAR(get(run_to_end(load_example("cart_pole")), "abs(plant.x) + abs(plant.θ)"), 0, 1e-4);
}

Test(control_examples, the_ladder_follows_its_modes) {
    const int n = 10;
    double end = 1;
    for (int k = 0; k < n; k++) {
        double angle = (2 * k + 1) * M_PI / (2 * n + 1), rate = n * n * (2 - 2 * cos(angle));
        end -= 2 / tan(angle / 2) / (2 * n + 1) * sin(n * angle) * exp(-2 * rate);
    }
    NEAR(get(run_to_end(load_example("rc_ladder")), "rung[-1].v"), end, 1e-7);
}

Test(control_examples, the_reactor_settles_at_its_goal) {
    sinew_sim *sim = run_to_end(load_example("reactor"));
    NEAR(get(sim, "tank.T"), 350, 1e-3);
    NEAR(get(sim, "tank.c"), 1 / (1 + 7.2e10 * exp(-25)), 1e-4);
}
