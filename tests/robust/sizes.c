// One more element changes only the time taken, whatever algorithm that size selects.
#include "../support.h"
#include "solve/solver.h"

#include <limits.h>
#include <math.h>

// On both sides of each limit: of the lanes of an island, of dense matrices, of the kinks that are foreseen, and of a
// row of the Jacobian.
static const int SIZES[] = {1, 8, 9, 16, 17, 32, 33, 64, 65, 256, 257};

// They join the elements, and leave the mean of x as it would be without them.
static const char *const COUPLINGS[] = {"0", "1e-3*(p[(i + 1) % n].x - x)", "1e-3*(mean(p[*].x) - x)"};

typedef struct scene {
    double end;
    const char *states, *rate, *other_rates;
    double mean; // of x, at the end
} scene;

static void expect_at_every_size(scene own, double tolerance, int most) {
    for (size_t way = 0; way < sizeof COUPLINGS / sizeof *COUPLINGS; way++)
        for (const int *size = SIZES; size < SIZES + sizeof SIZES / sizeof *SIZES && *size <= most; size++) {
            sinew_sim *sim = run(format("params: {n: %d}\nrun: {end: %g}\nmodules:\n"
                                        "  p: {type: Equations, count: n, states: {%s}, der: {x: '%s + %s', %s}}\n"
                                        "  all: {type: Equations, vars: {x: 'mean(p[*].x)'}}\n",
                                        *size, own.end, own.states, own.rate, COUPLINGS[way], own.other_rates));
            cr_expect_float_eq(get(sim, "all.x") / own.mean, 1, tolerance, "%d joined by %s", *size, COUPLINGS[way]);
        }
}

Test(sizes, a_tiny_state_beside_a_large_one) {
    const double settled = 1e-12 * (cos(50) + 50 * sin(50) - exp(-1)) / 2501;
    expect_at_every_size((scene){1, "x: 0, z: 1e6", "1e-12*cos(50*t) - x", "z: 1 + x", settled}, 1e-7, INT_MAX);
}

Test(sizes, a_state_that_dies_away_and_regrows) {
    expect_at_every_size((scene){200, "x: 1", "(t - 100)/50*x", "", 1}, 1e-6, INT_MAX);
}

Test(sizes, a_seed_beside_a_stiff_state) {
    const scene seed = {20, "x: 1e-9, z: 0", "x*(1 - x)", "z: x - 1e6*(z - 1)", 1 / (1 + (1e9 - 1) * exp(-20))};
    expect_at_every_size(seed, 1e-5, sinew_bdf.step ? INT_MAX : SINEW_FEW_STATES / 2);
}

Test(sizes, narrow_gates_and_bumps) {
    const int most = SANITIZED ? 65 : INT_MAX;
    expect_at_every_size((scene){100, "x: 0, s: 0", "(abs(s - 50 - i/n) < 0.01)", "s: 1", 0.02}, 1e-7, most);
    expect_at_every_size((scene){100, "x: 0, s: 0", "exp(-((s - 50)/0.01)^2)", "s: 1", 0.01 * sqrt(M_PI)}, 1e-7, most);
}

Test(sizes, kinks_in_a_state_or_in_the_time) {
    const char *const rates[] = {"max(0, s - 1 - i/n) + (4 - (2 - i/n)^2)/6",
                                 "max(0, t - 1 - i/n) + (4 - (2 - i/n)^2)/6"};
    for (int k = 0; k < 2; k++) expect_at_every_size((scene){3, "x: 0, s: 0", rates[k], "s: 1", 2}, 1e-7, INT_MAX);
}

Test(sizes, friction_that_sticks) {
    expect_at_every_size((scene){5, "x: 0, v: 1", "v", "v: -2*sign(v)", 0.25}, 1e-9, INT_MAX);
}
