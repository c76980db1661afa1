// Modules that come and go without a new build.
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

static const char scene[] = "dimensions: 2\n"
                            "components:\n"
                            "  Drop:\n"
                            "    params: {mass: 1, from: [0, 0]}\n"
                            "    states: {wet: 1}\n"
                            "    der: {wet: -wet*norm(body.v)}\n"
                            "    modules:\n"
                            "      body: {type: Body, m: mass, s: from, v: [\"uniform(-1, 1)\", \"uniform(-3, 1)\"]}\n"
                            "      air: {type: Drag, body: body, linear: wet/mass}\n"
                            "modules:\n"
                            "  gravity: {type: Gravity}\n"
                            "  air: {type: Drag, linear: 0.1}\n"
                            "  floor: {type: Ground, k: 2000*body.m, c: 5, friction: 0.5}\n"
                            "  nozzle: {type: Body, s: [0, 0.5], v: [1, 0]}\n";

static sinew_sim *fountain(const char *run) {
    return load(format("run: {end: 100, %s}\n%s", run, scene));
}

// Four kinds take turns. Two of them differ only in a wire.
enum { BARE, DAMPED, PUSHED, COMPONENT, KINDS };

static const char *body_of(int k) {
    return format(k % KINDS == COMPONENT ? "p%d.body" : "p%d", k);
}

static void spawn(sinew_sim *sim, int k) {
    const char *name = format("p%d", k);
    if (k % KINDS == COMPONENT) {
        OK(sim, sinew_load_text(sim, "drop", format("modules: {%s: {type: Drop, from: nozzle.s}}", name)));
        return;
    }
    OK(sim, sinew_add(sim, name, "Body"));
    OK(sim, sinew_set(sim, format("p%d.m", k), "uniform(1, 2)"));
    OK(sim, sinew_set(sim, format("p%d.s", k), "nozzle.s"));
    OK(sim, sinew_set(sim, format("p%d.v", k), "[uniform(-1, 1), uniform(-3, 1)]"));
    if (k % KINDS == BARE) return;
    OK(sim, sinew_add(sim, format("f%d", k), "Force"));
    OK(sim, sinew_link(sim, format("f%d.body", k), name));
    OK(sim, sinew_set(sim, format("f%d.f", k), k % KINDS == DAMPED ? "-body.v" : format("nozzle.s - %s.s", name)));
}

static void retire(sinew_sim *sim, int k) {
    if (k % KINDS == DAMPED || k % KINDS == PUSHED) OK(sim, sinew_remove(sim, format("f%d", k)));
    OK(sim, sinew_remove(sim, format("p%d", k)));
}

// The second is built anew at each step, which describing it demands.
static void compare_with_builds(const char *run, int total, double tolerance) {
    enum { ALIVE = 24 };
    sinew_sim *sims[2] = {fountain(run), fountain(run)};
    const char *text = NULL;
    for (int k = 0; k < total; k++) {
        for (int j = 0; j < 2; j++) {
            spawn(sims[j], k);
            if (k >= ALIVE) retire(sims[j], k - ALIVE);
            if (k % 15 == 14) write_number(sims[j], format("%s.v.x", body_of(k - 10)), 3);
            if (k == 20) OK(sims[j], sinew_set(sims[j], "gravity.g", "5"));
            if (j) OK(sims[j], sinew_describe(sims[j], &text));
            OK(sims[j], sinew_run_until(sims[j], 0.01 * (k + 1)));
        }
        const char *oldest = body_of(k < ALIVE ? 0 : k - ALIVE + 1), *place = format("%s.s.x + %s.s.y", oldest, oldest);
        NEAR(get(sims[0], place), get(sims[1], place), tolerance);
    }
    cr_assert_gt(sims[0]->vacancies.turnover, ALIVE / 2);
    cr_assert_eq(sims[0]->islands != NULL, tolerance > 0);
    double shears[2][ALIVE + 1];
    for (int j = 0; j < 2; j++) OK(sims[j], sinew_get(sims[j], "floor.shear_x", shears[j], ALIVE + 1));
    for (int k = 0; k <= ALIVE; k++) NEAR(shears[0][k], shears[1][k], tolerance);
    OK(sims[0], sinew_describe(sims[0], &text));
    CONTAINS(text, "52 modules");
}

Test(vacancies, change_no_bit) {
    compare_with_builds("dt: 0.01", 80, 0);
}

Test(vacancies, serve_islands_too) {
    compare_with_builds("rtol: 1e-6, atol: 1e-8", 48, 1e-4);
}

// A build starts the turnover again.
Test(vacancies, make_builds_rare) {
    enum { ALIVE = 100, SETTLED = 2 * ALIVE };
    sinew_sim *sim = fountain("dt: 0.01");
    for (int k = 0; k < 700; k++) {
        spawn(sim, k);
        if (k >= ALIVE) retire(sim, k - ALIVE);
        OK(sim, sinew_step(sim, 1));
    }
    cr_assert_gt(sim->vacancies.turnover, 700 - SETTLED);
    cr_assert_lt(sim->vacancies.count, ALIVE);
}

// Each starts 1 m further on, and slows by its own drag: s = k + (1 - exp(-t c))/c.
Test(vacancies, give_each_arrival_its_own_numbers) {
    sinew_sim *sim = load("run: {end: 100}\ncomponents:\n  Puck:\n    params: {c: 1, at: 0}\n    modules:\n"
                          "      body: {type: Body, m: 1, s: at, v: 1}\n"
                          "      air: {type: Drag, body: body, linear: c}\n");
    for (int k = 0; k < 20; k++) {
        const double c = 1 + k / 8.0, older = c - 3 / 8.0;
        OK(sim, sinew_load_text(sim, "puck", format("modules: {p%d: {type: Puck, c: %g, at: %d}}", k, c, k)));
        if (k >= 4) OK(sim, sinew_remove(sim, format("p%d", k - 4)));
        OK(sim, sinew_run_until(sim, (k + 1) / 4.0));
        NEAR(get(sim, format("p%d.c", k)), c, 0);
        if (k >= 3) NEAR(get(sim, format("p%d.body.s", k - 3)), k - 3 - expm1(-older) / older, 1e-7);
    }
    cr_assert_gt(sim->vacancies.turnover, 10);
}

// A constant is folded into a wire, so a wire with another number is another wire.
Test(vacancies, lend_no_wire_that_differs) {
    sinew_sim *sim = load("run: {dt: 0.25, end: 100}\n");
    for (int k = 0; k < 12; k++) {
        const int gain = k < 8 ? 1 : k;
        OK(sim, sinew_load_text(sim, "more",
                                format("modules:\n  p%d: {type: Body, m: 1}\n"
                                       "  f%d: {type: Force, body: p%d, f: %d*body.m}",
                                       k, k, k, gain)));
        if (k >= 4) OK(sim, sinew_remove(sim, format("f%d", k - 4)) || sinew_remove(sim, format("p%d", k - 4)));
        OK(sim, sinew_step(sim, 1));
        NEAR(get(sim, format("p%d.v", k)), gain / 4.0, 1e-15);
    }
}

// A spring that has gone must not pull its anchor, nor may a force stay on a body that does.
Test(vacancies, are_not_left_by_what_acts_on_others) {
    const char *text = "run: {dt: 0.25, end: 100}\nmodules:\n  hook: {type: Body}\n";
    for (int k = 0; k < 12; k++)
        text = format("%s  p%d: {type: Body, s: 2}\n  s%d: {type: Spring, b0: hook, b1: p%d, k: 1, l0: 1}\n"
                      "  q%d: {type: Body, m: 1}\n  f%d: {type: Force, body: q%d, f: 4}\n",
                      text, k, k, k, k, k, k);
    sinew_sim *sim = load(text);
    OK(sim, sinew_step(sim, 1) || sinew_remove(sim, "s0") || sinew_remove(sim, "p0"));
    NEAR(get(sim, "hook.f"), 11, 1e-12);
    OK(sim, sinew_remove(sim, "f1") || sinew_remove(sim, "q1") || sinew_step(sim, 1));
    cr_assert_eq(sim->vacancies.count, 1);
    OK(sim, sinew_remove(sim, "f2") || sinew_step(sim, 1));
    NEAR(get(sim, "q2.v"), 2, 1e-12);
}

// The islands were made when the rows had other names.
Test(vacancies, fail_in_the_name_of_their_occupant) {
    sinew_sim *sim = load("run: {end: 100}\nmodules:\n  a: {type: Fuse, x: 0.01}\n  b: {type: Fuse, x: 0.01}\n"
                          "  other: {type: Equations, states: {x: 1}, der: {x: -x}}\n");
    OK(sim, sinew_register(sim, &sinew_type_Fuse) || sinew_run_until(sim, 1));
    OK(sim, sinew_remove(sim, "b") || sinew_add(sim, "new", "Fuse") || sinew_set(sim, "new.x", "1"));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    cr_assert(sim->islands && sim->vacancies.turnover == 1);
    CONTAINS(sinew_error(sim), "new.x");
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
