// Building, running, reading and changing a simulation through the C API.
#include "api/sim.h"
#include "support.h"

#include <fenv.h>
#include <float.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <sinew/module.h>
#include <stdio.h>

#define FREE "run: {dt: 0.25, end: 4}\nmodules:\n  wall: {type: Body}\n  b: {type: Body, m: 2, s: 1, v: 1}\n"

static sinew_handle find(sinew_sim *sim, const char *path) {
    sinew_handle handle;
    OK(sim, sinew_find(sim, path, &handle));
    return handle;
}

static double read_at(sinew_sim *sim, sinew_handle handle) {
    double number = NAN;
    OK(sim, sinew_read(sim, handle, &number));
    return number;
}

Test(api, the_first_example_gives_the_same_bytes_without_yaml) {
    sinew_sim *sim = load_example("spring_damper");
    OK(sim, sinew_run(sim));
    const char *expected = read_file(scratch_path("b0vsb1.csv"));
    cr_assert_eq(remove(scratch_path("b0vsb1.csv")), 0);

    sim = new_sim();
    const char *modules[][2] = {
        {"body0", "Body"}, {"body1", "Body"}, {"spring", "Spring"}, {"damper", "Damper"}, {"b0vsb1", "Tracker"}};
    const char *links[][2] = {
        {"spring.b0", "body0"}, {"spring.b1", "body1"}, {"damper.b0", "body0"}, {"damper.b1", "body1"}};
    const struct {
        const char *path;
        double number;
    } numbers[] = {{"run.dt", 0.01}, {"run.end", 1.5},   {"body1.s", 1}, {"body1.v", 40},
                   {"body1.m", 1},   {"spring.k", 2000}, {"damper.c", 5}};
    for (size_t k = 0; k < 5; k++) OK(sim, sinew_add(sim, modules[k][0], modules[k][1]));
    for (size_t k = 0; k < 4; k++) OK(sim, sinew_link(sim, links[k][0], links[k][1]));
    for (size_t k = 0; k < 7; k++) OK(sim, sinew_set_number(sim, numbers[k].path, numbers[k].number));
    OK(sim, sinew_set(sim, "b0vsb1.track", "[t, body0.s, body1.s]"));
    OK(sim, sinew_run(sim));
    cr_assert_str_eq(read_file(scratch_path("b0vsb1.csv")), expected);
    cr_assert_eq(read_table("b0vsb1.csv").rows, 151);
}

Test(api, it_steps_stops_and_runs_on) {
    sinew_sim *sim = load(FREE "  out: {type: Tracker, every: 1, track: [b.s]}\n");
    OK(sim, sinew_step(sim, 3));
    NEAR(get(sim, "t"), 0.75, 0);
    OK(sim, sinew_run_until(sim, 1.1));
    OK(sim, sinew_step(sim, 1));
    NEAR(sinew_get_progress(sim).time, 1.25, 0);
    sinew_stop(sim);
    OK(sim, sinew_run(sim));
    cr_assert(sinew_get_progress(sim).stopped && !sinew_get_progress(sim).finished);
    OK(sim, sinew_run(sim));
    cr_assert(sinew_get_progress(sim).finished);
    OK(sim, sinew_set_number(sim, "run.end", 5));
    OK(sim, sinew_run(sim));
    table rows = read_table("out.csv");
    const double times[] = {0, 1, 1.25, 2, 3, 4, 5};
    cr_assert_eq(rows.rows, 7);
    for (long k = 0; k < 7; k++) NEAR(cell(rows, k, "b.s"), 1 + times[k], 1e-14);
}

Test(api, modules_come_and_go_between_steps) {
    sinew_sim *sim =
        load(FREE "  g: {type: Gravity, g: 0}\n  e: {type: Equations, vars: {gone: b.s - initial(b.s)}}\n");
    sinew_handle position = find(sim, "b.s");
    OK(sim, sinew_run_until(sim, 1));
    OK(sim, sinew_add(sim, "s", "Spring"));
    OK(sim, sinew_link(sim, "s.b0", "wall"));
    OK(sim, sinew_link(sim, "s.b1", "b"));
    OK(sim, sinew_set(sim, "s.k", "0"));
    sinew_handle rest = find(sim, "s.l0");
    NEAR(read_at(sim, rest), 2, 1e-14);
    OK(sim, sinew_run_until(sim, 2));

    OK(sim, sinew_write(sim, find(sim, "g.g"), 3));
    OK(sim, sinew_add(sim, "c", "Body"));
    OK(sim, sinew_set(sim, "c.m", "1"));
    NEAR(read_at(sim, rest), 2, 1e-14);
    NEAR(read_at(sim, position), 3, 1e-14);
    NEAR(get(sim, "e.gone"), 2, 1e-14);
    NEAR(get(sim, "b.a"), -3, 0);
    NEAR(get(sim, "c.a"), -3, 0); // a newcomer falls as the others now do

    cr_assert_eq(sinew_remove(sim, "wall"), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "while s links");
    OK(sim, sinew_remove(sim, "s"));
    OK(sim, sinew_remove(sim, "wall"));
    OK(sim, sinew_remove(sim, "c"));
    OK(sim, sinew_run(sim));
    NEAR(read_at(sim, position), 5 - 1.5 * 4, 1e-13);
    double number = 0;
    cr_assert_eq(sinew_read(sim, rest, &number), SINEW_INVALID);
}

Test(api, a_handle_does_not_pass_to_a_new_module_of_the_same_name) {
    sinew_sim *sim = load(FREE);
    sinew_handle old = find(sim, "b.s");
    OK(sim, sinew_remove(sim, "b"));
    OK(sim, sinew_add(sim, "b", "Body"));
    NEAR(read_at(sim, find(sim, "b.s")), 0, 0);
    cr_assert_eq(sinew_write(sim, old, 1), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "stale");
}

Test(api, a_wrong_change_leaves_the_run_able_to_go_on) {
    sinew_sim *sim = load("params: {p: 1}\n" FREE);
    OK(sim, sinew_run_until(sim, 1));
    const char *wrong[][2] = {{"b.mass", "1"}, {"b.m", "-1"},      {"b.count", "2"},   {"p", "2"},
                              {"run.dt", "0"}, {"run.end", "0.5"}, {"dimensions", "2"}};
    for (size_t k = 0; k < 7; k++)
        cr_assert_eq(sinew_set(sim, wrong[k][0], wrong[k][1]), SINEW_INVALID, "%s", wrong[k][0]);
    OK(sim, sinew_add(sim, "s", "Spring"));
    cr_assert_eq(sinew_step(sim, 1), SINEW_INVALID);
    OK(sim, sinew_remove(sim, "s"));
    OK(sim, sinew_set(sim, "b.v", "2"));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "b.s"), 2 + 2 * 3, 1e-13);
}

Test(api, writing_one_element_of_a_uniform_column_takes_effect) {
    sinew_sim *sim = load("run: {dt: 0.5, end: 2}\nmodules:\n  b: {type: Body, count: 600, m: 1}\n  f: {type: Force, "
                          "count: 600, body: \"b[i]\", f: 2}\n");
    OK(sim, sinew_step(sim, 2));
    OK(sim, sinew_write(sim, find(sim, "f[500].f"), -2));
    OK(sim, sinew_write(sim, find(sim, "b[3].m"), 2));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "b[500].v"), 0, 1e-14);
    NEAR(get(sim, "b[3].v"), 3, 1e-14);
    NEAR(get(sim, "sum(b[*].v)"), 598 * 4 + 3, 1e-10);
    cr_assert_eq(sinew_write(sim, find(sim, "b[3].a"), 1), SINEW_INVALID);
    cr_assert_eq(sinew_write(sim, find(sim, "b[3].m"), -1), SINEW_INVALID);
}

SINEW_MODULE(Peak, "Remembers the highest input, and stops the run past a limit", INPUT(real, u, "1", "input"),
             INPUT(real, limit, "1", "where to stop", DEFAULT(inf)), HELD(real, highest, "1", "so far"))

SINEW_INIT(Peak) {
    self->highest = self->u;
}

SINEW_CHECK(Peak) {
    if (self->limit < self->u) sinew_fail(module, NULL, "the limit is already passed");
}

SINEW_STEP(Peak) {
    self->highest = larger(self->highest, self->u);
    if (self->u > self->limit) sinew_request_stop(module);
}

Test(api, a_module_of_the_host_gets_its_hooks) {
    sinew_sim *sim = load(FREE "  p: {type: Peak, u: 3 - (t - 1)^2}\n  q: {type: Peak, u: b.s, limit: 0}\n");
    OK(sim, sinew_register(sim, &sinew_type_Peak));
    cr_assert_eq(sinew_register(sim, &sinew_type_Peak), SINEW_INVALID);
    cr_assert_eq(sinew_prepare(sim), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "model.yaml:6:3: error: q: the limit is already passed");
    OK(sim, sinew_set(sim, "q.limit", "3.1"));
    NEAR(get(sim, "p.highest"), 2, 0);
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "t"), 2.25, 0);
    NEAR(get(sim, "p.highest"), 3, 0);
}

static void *run_in_thread(void *sim) {
    return sinew_run(sim) == SINEW_OK ? sim : NULL;
}

Test(api, simulations_run_side_by_side) {
    sinew_sim *sims[3];
    pthread_t threads[3];
    for (int k = 0; k < 3; k++)
        sims[k] = load(
            format("run: {dt: 1e-4, end: 2}\nmodules:\n  e: {type: Equations, states: {x: 1}, der: {x: -%d*x}}\n", k));
    for (int k = 0; k < 3; k++) cr_assert_eq(pthread_create(&threads[k], NULL, run_in_thread, sims[k]), 0);
    for (int k = 0; k < 3; k++) {
        void *result = NULL;
        pthread_join(threads[k], &result);
        cr_assert_eq(result, sims[k]);
        NEAR(get(sims[k], "e.x"), exp(-2.0 * k), 1e-12);
    }
}

Test(api, a_mistaken_path_can_be_taken_back) {
    sinew_sim *sim = load(FREE);
    OK(sim, sinew_set(sim, "b.speed", "3"));
    OK(sim, sinew_set(sim, "b.v", "2"));
    cr_assert_eq(sinew_prepare(sim), SINEW_INVALID);
    OK(sim, sinew_unset(sim, "b.speed"));
    cr_assert_eq(sinew_unset(sim, "b.speed"), SINEW_INVALID);
    OK(sim, sinew_set(sim, "b.s", "0"));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "b.s"), 8, 1e-13);
}

SINEW_MODULE(Homing, "Pulls toward a fixed point", INPUT(real, careless, "1", "whether to write this in a hook"),
             OUTPUT(real, far, "m", "of the point from the origin"), LINK(body, READ(vec, s), ADD(vec, f)))

SINEW_UPDATE(Homing) {
    vec home = {.x = 3, .y = 4};
    self->far = norm(home);
    self->body.f = sub(home, self->body.s);
}

SINEW_STEP(Homing) {
    self->careless *= 2;
}

Test(api, slips_in_a_module_give_the_right_value_or_an_error) {
    sinew_sim *sim = load("dimensions: 2\nrun: {dt: 1, end: 1}\nmodules:\n  b: {type: Body, s: [1, 1]}\n  h: {type: "
                          "Homing, body: b, careless: 1}\n");
    OK(sim, sinew_register(sim, &sinew_type_Homing));
    NEAR(get(sim, "h.far"), 5, 0);
    NEAR(get(sim, "b.f.y"), 3, 0);
    cr_assert_eq(sinew_run(sim), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "SINEW_STEP of Homing wrote 'careless'");
}

#define ROW                                                                                                            \
    "dimensions: 2\nrun: {dt: 0.125, end: 2}\nmodules:\n  b: {type: Body, count: 20, m: 1, s: [i, 0]}\n"               \
    "  tie: {type: Spring, count: 19, b0: 'b[i]', b1: 'b[i + 1]', k: 2}\n"

// A sum is no plain number, and so takes a new build.
static sinew_sim *row_set_midway(const char *ending) {
    sinew_sim *sim = load(ROW);
    OK(sim, sinew_step(sim, 2));
    OK(sim, sinew_set(sim, "b[3].v.y", format("-1%s", ending)));
    OK(sim, sinew_set(sim, "tie[-1].l0", format("0.5%s", ending)));
    OK(sim, sinew_set(sim, "tie[2].k", format("7%s", ending)));
    OK(sim, sinew_step(sim, 2));
    return sim;
}

Test(api, setting_a_plain_number_does_what_a_new_build_would) {
    sinew_sim *sims[] = {row_set_midway(""), row_set_midway(" + 0"), row_set_midway("")};
    cr_assert_eq(sinew_set(sims[0], "tie[2].b0.m", "2"), SINEW_INVALID);
    OK(sims[2], sinew_save(sims[2], scratch_path("row.state")));
    OK(sims[0], sinew_add(sims[0], "other", "Body"));
    OK(sims[0], sinew_step(sims[0], 1));
    OK(sims[0], sinew_remove(sims[0], "other"));
    OK(sims[0], sinew_resume(sims[0], scratch_path("row.state")));
    for (size_t k = 0; k < 3; k++) OK(sims[k], sinew_run(sims[k]));
    cr_assert_gt(get(sims[1], "sum(b[*].kinetic)"), 0.1);
    for (size_t k = 0; k < 3; k++) NEAR(get(sims[k], "sum(b[*].kinetic)"), get(sims[1], "sum(b[*].kinetic)"), 0);
}

#ifdef __x86_64__
Test(api, what_decays_never_turns_subnormal_and_the_hosts_mode_stays) {
    const char *yaml = "run: {dt: 0.5, end: 60}\nmodules:\n"
                       "  e: {type: Equations, count: 20000, states: {x: 1e-300*(1 + i/7)}, der: {x: -x}}\n";
    sinew_sim *plain = load(yaml), *threaded = load(yaml);
    OK(plain, sinew_set_threads(plain, 1));
    OK(threaded, sinew_set_threads(threaded, 3));
    OK(plain, sinew_run(plain));
    fesetround(FE_UPWARD);
    OK(threaded, sinew_run(threaded));
    volatile double least = DBL_MIN, one = 1;
    cr_assert(least / 4 > 0 && one + least > 1);
    fesetround(FE_TONEAREST);
    cr_assert_lt(get(plain, "max(e[*].x)"), 1e-306);
    cr_assert_geq(get(plain, "min(if(e[*].x == 0, 1, e[*].x))"), DBL_MIN);
    NEAR(get(threaded, "sum(1e300*e[*].x)"), get(plain, "sum(1e300*e[*].x)"), 0);
    NEAR(get(threaded, "e[-1].x"), get(plain, "e[-1].x"), 0);
}
#endif

Test(api, a_removal_among_other_changes_knows_their_uses) {
    sinew_sim *sim = load(FREE "  spare: {type: Body}\n  tie: {type: Spring, b0: wall, b1: b, k: 1}\n");
    OK(sim, sinew_step(sim, 1));
    OK(sim, sinew_add(sim, "kick", "Event"));
    OK(sim, sinew_remove(sim, "tie"));
    OK(sim, sinew_set(sim, "kick.at", "1"));
    OK(sim, sinew_set(sim, "kick.stop", "2*spare.s"));
    OK(sim, sinew_remove(sim, "wall"));
    cr_assert_eq(sinew_remove(sim, "spare"), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "while kick links to it or reads it");
    OK(sim, sinew_set(sim, "kick.stop", "0"));
    OK(sim, sinew_remove(sim, "spare"));
    OK(sim, sinew_run(sim));
}

Test(api, the_initial_values_in_an_assignment_outlast_new_builds) {
    for (int from_text = 0; from_text < 2; from_text++) {
        sinew_sim *sim = load(FREE "  back: {type: Event, at: 4, set: {b.s: initial(b.s)}}\n");
        if (from_text) OK(sim, sinew_set(sim, "back.set", "[b.s: initial(b.s)]"));
        for (int k = 0; k < 3; k++) {
            OK(sim, sinew_step(sim, 4));
            OK(sim, sinew_add(sim, format("more%d", k), "Body"));
        }
        OK(sim, sinew_run(sim));
        NEAR(get(sim, "b.s"), 1, 0);
    }
}

Test(api, a_value_that_is_set_again_takes_new_initial_values) {
    sinew_sim *sim = load(FREE "  mark: {type: Equations, vars: {y: initial(b.s) + t}}\n");
    OK(sim, sinew_step(sim, 4));
    OK(sim, sinew_set(sim, "mark.y", "initial(b.s) + t"));
    OK(sim, sinew_step(sim, 4));
    OK(sim, sinew_add(sim, "more", "Body"));
    NEAR(get(sim, "mark.y - t"), 2, 0);
}

Test(api, members_keep_their_states_when_their_list_changes_its_order) {
    sinew_sim *sim = load("dimensions: 2\nrun: {dt: 0.001, end: 1}\nmodules:\n"
                          "  b: {type: Body, count: 3, m: 1, s: [0, -0.1], v: [0.01*(i + 1), 0]}\n"
                          "  floor: {type: Ground, k: 100, friction: 1, body: [\"b[2]\", \"b[1]\", \"b[0]\"]}\n");
    double before[3], after[2];
    OK(sim, sinew_step(sim, 10));
    OK(sim, sinew_get(sim, "floor.shear_x", before, 3));
    OK(sim, sinew_set(sim, "floor.body", "[b[0], b[1]]"));
    OK(sim, sinew_get(sim, "floor.shear_x", after, 2));
    cr_assert_gt(before[2], 0);
    NEAR(after[0], before[2], 0);
    NEAR(after[1], before[1], 0);
}

Test(api, a_new_plan_takes_no_memory_that_only_a_new_build_frees) {
    sinew_sim *sim = load("run: {dt: 0.5, end: 2}\nmodules:\n  b: {type: Body, count: 12000, m: 1}\n");
    OK(sim, sinew_prepare(sim));
    cr_assert(sim->plan.jobs);
    const sinew_arena before = sim->model.build;
    OK(sim, sinew_set_threads(sim, 1));
    OK(sim, sinew_prepare(sim));
    cr_assert(sim->model.build.next == before.next && sim->model.build.chunks == before.chunks);
}

// ---- Setting for ever ----

// AddressSanitizer has a heap of its own, so there only the values are checked.
static void expect_no_growth(sinew_sim *sim, void (*round)(sinew_sim *, int), int rounds) {
    for (int k = 0; k < 20; k++) round(sim, 1000 + k);
    const double before = (double)mallinfo2().uordblks;
    for (int k = 0; k < rounds; k++) round(sim, k);
    cr_assert_lt((double)mallinfo2().uordblks - before, 20 * rounds);
}

static void set_in_place(sinew_sim *sim, int round) {
    OK(sim, sinew_set_number(sim, "b.v", round) || sinew_set_number(sim, "b.s", 0) || sinew_step(sim, 1));
    NEAR(get(sim, "b.s"), 0.25 * round, 1e-12);
}

static void rewire(sinew_sim *sim, int round) {
    char rate[32];
    snprintf(rate, sizeof rate, "%d + 0*t", round);
    OK(sim, sinew_set(sim, "e.der.x", rate) || sinew_set(sim, "e.states.x", "0") || sinew_set(sim, "run.end", "1e6"));
    cr_assert_eq(sinew_set(sim, "e.der.x", "nothing"), SINEW_INVALID);
    OK(sim, sinew_step(sim, 1));
    NEAR(get(sim, "e.x"), 0.25 * round, 1e-12);
}

static void play_episode(sinew_sim *sim, int round) {
    OK(sim, sinew_reset(sim) || sinew_set_number(sim, "b.v", round) || sinew_set(sim, "b.m", "0"));
    OK(sim, sinew_unset(sim, "b.m") || sinew_step(sim, 1));
    NEAR(get(sim, "b.s"), 1 + 0.25 * round, 1e-12);
}

Test(api, setting_a_path_again_and_again_takes_no_more_memory) {
    sinew_sim *sim = load("run: {dt: 0.25, end: 1e6}\nmodules: {b: {type: Body, m: 2, s: 1}, e: {type: Equations}}");
    OK(sim, sinew_prepare(sim));
    expect_no_growth(sim, play_episode, 200);
    OK(sim, sinew_reset(sim) || sinew_set(sim, "e.states.x", "0") || sinew_set(sim, "e.der.x", "0"));
    OK(sim, sinew_step(sim, 1));
    expect_no_growth(sim, rewire, 100);
    expect_no_growth(sim, set_in_place, 2000);
    OK(sim, sinew_reset(sim));
    NEAR(get(sim, "b.v"), 1999, 0);
}

Test(api, the_latest_of_overlapping_paths_wins_however_often_they_are_set) {
    sinew_sim *sim = load("run: {dt: 1, end: 100}\nmodules: {b: {type: Body, count: 2, m: 1}}");
    for (int k = 1; k < 10; k++) {
        const char *const paths[] = {"b[1].v", "b[*].v", "b[-1].v", "b[1].v", "b[-1].v"};
        OK(sim, sinew_step(sim, 1));
        for (int j = 0; j <= k % 5; j++) OK(sim, sinew_set_number(sim, paths[j], 10 * k + j));
        OK(sim, sinew_reset(sim));
        NEAR(get(sim, "b[1].v"), 10 * k + k % 5, 0);
    }
}
