// States that fall far below the automatic `atol`.
#include "../support.h"
#include "solve/solver.h"

#include <math.h>

static sinew_sim *solved(const char *settings, const char *states, const char *slopes) {
    return run(
        format("run: {%s}\nmodules:\n  e: {type: Equations, states: {%s}, der: {%s}}\n", settings, states, slopes));
}

Test(remnant, what_dies_away_and_grows_again_comes_back_right) {
    NEAR(get(solved("end: 2*pi", "x: 1", "x: -40*sin(t)*x"), "e.x"), 1, 1e-5);
    NEAR(get(solved("end: 40, integrator: dopri5", "x: 1, y: 5", "x: (t - 20)*x, y: 1 - y"), "e.x"), 1, 1e-4);
    NEAR(get(solved("end: 200", "x: 1", "x: '(2*(t > 100) - 1)*x'"), "e.x"), 1, 1e-4);
    NEAR(get(solved("end: 4e4", "x: 1, m: -0.004", "x: m*x, m: 2e-7"), "e.x"), 1, 1e-5);
    sinew_sim *stiff = solved("end: 40", "x: 1, y: 5", "x: (t - 20)*x, y: 1e4*(cos(t) - y)");
    NEAR(get(stiff, "e.x"), 1, 1e-5);
    cr_assert_gt(sinew_get_statistics(stiff).stiff_steps, 0);
}

Test(remnant, a_slow_passage_through_a_hopf_bifurcation) {
    sinew_sim *sim = solved("end: 60", "x: 1, y: 0, z: 7", "x: 0.1*(t - 30)*x - 10*y, y: 0.1*(t - 30)*y + 10*x, z: 0");
    NEAR(get(sim, "e.x"), cos(600), 1e-4);
}

Test(remnant, predators_and_prey_keep_their_invariant_through_near_extinction) {
    NEAR(get(solved("end: 300", "x: 80, y: 1", "x: x*(1 - y), y: y*(x - 1)"), "e.x + e.y - log(e.x*e.y)"), 81 - log(80),
         1e-4);
}

Test(remnant, a_seed_grows_beside_a_large_state) {
    NEAR(get(solved("end: 40", "x: 1e-20, y: 1", "x: x, y: 0"), "e.x") / (1e-20 * exp(40)), 1, 1e-5);
}

Test(remnant, the_tiniest_oscillator_keeps_its_digits) {
    NEAR(get(solved("end: 20*pi", "x: 1e-250, v: 0", "x: v, v: -x"), "e.x") * 1e250, 1, 1e-6);
}

Test(remnant, a_force_may_set_in_with_a_jump) {
    const char *slopes = "x: '-(3 + (t < 1))*x + (y > 80)', y: 1";
    NEAR(get(solved("end: 100", "x: 1, y: 0", slopes), "e.x"), 1.0 / 3, 1e-8);
    if (sinew_bdf.step) NEAR(get(solved("end: 100, integrator: bdf", "x: 1, y: 0", slopes), "e.x"), 1.0 / 3, 1e-8);
}

Test(remnant, coming_to_rest_stays_cheap) {
    const char *const slopes[] = {"x: v, v: -x - 0.2*v", "x: v, v: -sin(x) - 0.2*v", "x: v, v: 9.8 - x - 0.2*v"};
    for (size_t k = 0; k < 3; k++)
        cr_assert_lt(sinew_get_statistics(solved("end: 1e4", "x: 1, v: 0", slopes[k])).steps,
                     2 * sinew_get_statistics(solved("end: 1e4, atol: 1e-10", "x: 1, v: 0", slopes[k])).steps);
}
