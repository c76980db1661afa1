#include "methods.h"

static sinew_sim *run_example(const char *name, const char *path, const char *value) {
    sinew_sim *sim = load_example(name);
    if (path) OK(sim, sinew_set(sim, path, value));
    return run_to_end(sim);
}

// With u the root of the head, the level falls at (outlet*u - inflow)/basin, which integrates in closed form.
Test(examples, the_fountain_keeps_its_period) {
    sinew_sim *sim = run_example("intermittent_fountain", NULL, NULL);
    double outlet = 0.005 * sqrt(2 * 9.81), balance = 0.004 / outlet, high = sqrt(1.7), low = sqrt(0.7);
    double draining = 2 * 3 / outlet * (high - low + balance * log((high - balance) / (low - balance)));
    NEAR(get(sim, "prime.time"), 900 + (get(sim, "prime.fired") - 1) * (750 + draining), 1e-3);
    cr_assert(get(sim, "prime.fired") == 1 + floor((10800 - 900) / (750 + draining)));
}

Test(examples, the_rope_snaps_only_if_it_is_weak) {
    sinew_sim *sim = run_example("snapping_rope", NULL, NULL);
    cr_assert(sinew_get_progress(sim).stopped && get(sim, "sum(snap[*].fired)") >= 1);
    NEAR(get(sim, "rope.body[-1].s.y"), 0, 1e-12);
    sim = run_example("snapping_rope", "limit", "0.05");
    cr_assert(sinew_get_progress(sim).finished && get(sim, "sum(snap[*].fired)") == 0);
}
