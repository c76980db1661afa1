// Instances that come and go without a new build.
#include "../support.h"
#include "api/sim.h"

#include <math.h>
#include <sinew/module.h>

// clang-format off
SINEW_MODULE(Fuse, "x' = x^2, which blows up at 1/x",
    STATE(real, x, rate, "1", "state", REQUIRED),
    OUTPUT(real, rate, "1/s", "its derivative"))
// clang-format on

SINEW_UPDATE(Fuse) {
    self->rate = self->x * self->x;
}

SINEW_CHECK(Fuse) {
    if (self->x < 0) sinew_fail(module, NULL, "is negative");
}

static const char fountain[] = "dimensions: 2\nrun: {dt: 0.01, end: inf}\nmodules:\n"
                               "  gravity: {type: Gravity}\n"
                               "  air: {type: Drag, linear: 0.1}\n"
                               "  floor: {type: Ground, k: 2000, c: 5, friction: 0.5}\n"
                               "  nozzle: {type: Body, s: [0, 0.5], v: [1, 0]}\n";

static void spawn(sinew_sim *sim, int k) {
    OK(sim, sinew_add(sim, format("p%d", k), "Body"));
    OK(sim, sinew_set(sim, format("p%d.m", k), k % 50 ? "1" : "2"));
    OK(sim, sinew_set(sim, format("p%d.s", k), "nozzle.s"));
    OK(sim, sinew_set(sim, format("p%d.v", k), "[uniform(-1, 1), uniform(-3, 1)]"));
}

// The second is built anew at each step, which describing it demands.
Test(vacancies, change_no_bit) {
    sinew_sim *sims[2] = {load(fountain), load(fountain)};
    const char *text = NULL;
    for (int k = 0; k < 200; k++) {
        for (int j = 0; j < 2; j++) {
            spawn(sims[j], k);
            if (k >= 50) OK(sims[j], sinew_remove(sims[j], format("p%d", k - 50)));
            if (k % 30 == 29) write_number(sims[j], format("p%d.v.x", k - 20), 3);
            if (k == 120) OK(sims[j], sinew_set(sims[j], "gravity.g", "5"));
            if (j) OK(sims[j], sinew_describe(sims[j], &text));
            OK(sims[j], sinew_step(sims[j], 1));
        }
        const char *oldest = format("p%d.s.x + 10*p%d.s.y", k < 50 ? 0 : k - 49, k < 50 ? 0 : k - 49);
        NEAR(get(sims[0], oldest), get(sims[1], oldest), 0);
    }
    cr_assert_gt(sims[0]->vacancies.turnover, 20);
    for (int k = 150; k < 200; k++) NEAR(get(sims[0], format("p%d.v.x", k)), get(sims[1], format("p%d.v.x", k)), 0);
    double shears[2][51];
    for (int j = 0; j < 2; j++) OK(sims[j], sinew_get(sims[j], "floor.shear_x", shears[j], 51));
    for (int k = 0; k < 51; k++) NEAR(shears[0][k], shears[1][k], 0);
    OK(sims[0], sinew_describe(sims[0], &text));
    CONTAINS(text, "54 modules");
}

// A build starts the turnover again.
Test(vacancies, make_builds_rare) {
    sinew_sim *sim = load(fountain);
    int builds = 0;
    for (int k = 0; k < 3000; k++) {
        spawn(sim, k);
        if (k >= 500) OK(sim, sinew_remove(sim, format("p%d", k - 500)));
        OK(sim, sinew_step(sim, 1));
        builds += sim->vacancies.turnover == 0;
    }
    cr_assert_lt(builds, 15);
    cr_assert_lt(sim->graph.arrays.count, 1000);
}

static sinew_sim *with_fuses(void) {
    sinew_sim *sim =
        load("run: {dt: 0.01, end: inf}\nmodules: {slow: {type: Fuse, x: 0.01}, fast: {type: Fuse, x: 1}}");
    OK(sim, sinew_register(sim, &sinew_type_Fuse));
    OK(sim, sinew_step(sim, 1));
    return sim;
}

Test(vacancies, do_not_go_on_as_what_left_them) {
    sinew_sim *sim = with_fuses();
    sinew_handle handle;
    double number = 0;
    OK(sim, sinew_find(sim, "fast.x", &handle));
    OK(sim, sinew_remove(sim, "fast"));
    cr_assert_eq(sinew_read(sim, handle, &number), SINEW_INVALID);
    OK(sim, sinew_run_until(sim, 50));
    cr_assert_eq(sim->vacancies.count, 1);
    NEAR(get(sim, "slow.x"), 0.02, 1e-12);
    cr_assert_eq(sinew_run_until(sim, 200), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "slow.x");
}

Test(vacancies, take_in_nothing_that_a_build_would_refuse) {
    static const char *const wrong[][3] = {
        {"new.x", "-1", "new: is negative"}, {"new.y", "1", "has no 'y'"}, {"new.x", "fast.x", "unknown name 'fast'"}};
    for (size_t k = 0; k < sizeof wrong / sizeof *wrong; k++) {
        sinew_sim *sim = with_fuses();
        OK(sim, sinew_remove(sim, "fast"));
        OK(sim, sinew_add(sim, "new", "Fuse"));
        OK(sim, sinew_set(sim, wrong[k][0], wrong[k][1]));
        cr_assert_eq(sinew_step(sim, 1), SINEW_INVALID);
        CONTAINS(sinew_error(sim), wrong[k][2]);
        OK(sim, sinew_remove(sim, "new"));
        OK(sim, sinew_run_until(sim, 50));
        NEAR(get(sim, "slow.x"), 0.02, 1e-12);
    }
}

// A removed ball must not be there to hit.
Test(vacancies, are_not_left_where_members_meet) {
    sinew_sim *sim = load("run: {dt: 0.001, end: 2}\nmodules:\n"
                          "  a: {type: Body, m: 1, radius: 0.1, v: 1}\n"
                          "  b: {type: Body, m: 1, radius: 0.1, s: 1}\n"
                          "  contact: {type: Collide, k: 1000}\n");
    OK(sim, sinew_step(sim, 1));
    OK(sim, sinew_remove(sim, "b"));
    NEAR(get(run_to_end(sim), "a.s"), 2, 1e-12);
}
