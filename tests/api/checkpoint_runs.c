// A resumed run is the run that never stopped.
#include "resuming.h"

#include <math.h>
#include <sinew/module.h>
#include <stdlib.h>

static const char *cloth(const char *settings) {
    return format("dimensions: 2\nrun: {%s}\nmodules:\n"
                  "  gravity: {type: Gravity}\n"
                  "  air: {type: Drag, linear: 0.01*(1 + initial(body.s.x)^2), wind: [sin(t), t > 0.5]}\n"
                  "  cloth: {type: Grid, rows: 9, cols: 9, spacing: 0.1, diagonals: true, pin: row == rows - 1,\n"
                  "          body: {m: 0.1, v: \"normal([0, 0], 0.1)\"}, spring: {k: 50, c: 0.05}}\n"
                  "  lag: {type: Equations, states: {x: \"initial(cloth.body[3].v.x)\"},\n"
                  "        der: {x: \"cloth.body[0].s.y - initial(cloth.body[0].s.y) - x\"}}\n"
                  "  steps: {type: Tracker, track: [lag.x]}\n"
                  "  sparse: {type: Tracker, every: 0.0731, track: [\"cloth.body[*].s\", \"cloth.spring[5].f\"]}\n",
                  settings);
}

static const char *const fixed_methods[] = {"rk4", "abm4", "verlet", "semi_implicit"};

// Each leg is a new simulation, and ends by a stop or by its own `end`.
static void run_in_legs(const char *yaml, const char *folder, double step, uint64_t *seed) {
    for (double time = 0; time < 1;) {
        double next = fmin(round((time + 0.4 * next_random(seed)) / step) / (1 / step), 1);
        bool stopping = next < 1 && next_random(seed) < 0.5;
        sinew_sim *sim = load_into(folder, yaml, stopping ? 1 : next);
        if (time > 0) resume(sim);
        OK(sim, sinew_run_until(sim, next));
        sinew_stop(sim);
        save(run_to_end(sim));
        time = next;
    }
}

static void check_any_save_points(const char *yaml, const char *name, uint64_t *seed) {
    sinew_sim *whole = run_to_end(load_into(name, yaml, 1));
    run_in_legs(yaml, format("%s_legs", name), 0.0025, seed);
    SAME_FILES(format("%s/steps.csv", name), format("%s_legs/steps.csv", name));
    SAME_FILES(format("%s/sparse.csv", name), format("%s_legs/sparse.csv", name));
    sinew_statistics last = sinew_get_statistics(resume(load_into(format("%s_legs", name), yaml, 1)));
    cr_assert_eq(last.steps, sinew_get_statistics(whole).steps);
    cr_assert_eq(last.events, sinew_get_statistics(whole).events);
}

Test(checkpoint, fixed_steps_resume_bit_for_bit_from_any_step) {
    uint64_t seed = 1;
    for (size_t k = 0; k < sizeof fixed_methods / sizeof *fixed_methods; k++)
        check_any_save_points(cloth(format("dt: 0.0025, integrator: %s", fixed_methods[k])), fixed_methods[k], &seed);
}

// The first ball comes to rest, and is lifted again.
static const char *machine(const char *settings) {
    return format(
        "run: {%s}\nmodules:\n"
        "  gravity: {type: Gravity}\n"
        "  ball: {type: Body, count: 2, m: 1, s: 0.05 + 0.3*i}\n"
        "  bounce: {type: Event, count: 2, when: \"ball[i].s < 0\", set: {\"ball[i].v\": \"-0.5*ball[i].v\"}}\n"
        "  lift: {type: Force, body: \"ball[0]\", f: 0}\n"
        "  launch: {type: Event, at: [0.5, 0.8013], set: {lift.f: 12 - lift.f}}\n"
        "  always: {type: Event, when: t >= 0}\n"
        "  control: {type: Equations, every: 0.01, vars: {u: 1 - plant.x + initial(plant.x)}}\n"
        "  plant: {type: Equations, states: {x: 0.1}, vars: {gain: 1}, der: {x: gain*control.u + (t %% 0.2 < 0.05)}}\n"
        "  tune: {type: Event, every: 0.0333, set: {plant.gain: plant.gain*1.1}}\n"
        "  steps: {type: Tracker, every: 0.0025, track: [plant.x, control.u, tune.fired, launch.time, always.fired]}\n"
        "  sparse: {type: Tracker, every: 0.0731, track: [\"ball[*].s\", \"bounce[*].fired\"]}\n",
        settings);
}

Test(checkpoint, so_do_events_and_clocks) {
    uint64_t seed = 2;
    for (size_t k = 0; k < 3 * sizeof fixed_methods / sizeof *fixed_methods; k++) {
        const char *method = fixed_methods[k / 3];
        check_any_save_points(machine(format("dt: 0.0025, integrator: %s", method)), format("%s%zu", method, k), &seed);
    }
}

static double stop_there(void *limit, double time) {
    return fmin(time, *(const double *)limit);
}

Test(checkpoint, a_pacer_may_stop_anywhere_in_a_step_and_no_event_is_lost_or_doubled) {
    const char *yaml = "run: {integrator: dop853}\nmodules:\n  b: {type: Body, m: 1, v: 1}\n"
                       "  gate: {type: Event, when: sin(b.s) > 0.5}\n  log: {type: Tracker, every: 1, track: [b.s]}\n";
    uint64_t seed = 3;
    for (double limit = 0; limit < 20;) {
        sinew_sim *sim = limit > 0 ? resume(load_into("", yaml, 20)) : load_into("", yaml, 20);
        limit = fmin(limit + 2 * next_random(&seed), 20);
        sinew_set_pacer(sim, stop_there, &limit);
        save(run_to_end(sim));
        NEAR(get(sim, "b.s"), limit, 1e-9);
        cr_assert_eq(get(sim, "gate.fired"), ceil((limit - M_PI / 6) / (2 * M_PI)));
    }
    cr_assert_eq(read_table("log.csv").rows, 21);
}

Test(checkpoint, error_control_resumes_to_the_tolerance) {
    static const char *const methods[] = {"dopri5", "dop853", "bdf", "auto"};
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) {
        const char *yaml = format("run: {integrator: %s, rtol: 1e-10, atol: 1e-12}\nmodules:\n"
                                  "  e: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -x}}\n"
                                  "  log: {type: Tracker, track: [e.x]}\n",
                                  methods[k]);
        save(run_to_end(load_into("", yaml, 4)));
        run_to_end(resume(load_into("", yaml, 10)));
        table log = read_table("log.csv");
        cr_assert_eq(log.rows, 1001 + 600, "each leg's rows are a thousandth of its own run apart");
        for (long row = 0; row < (long)log.rows; row++) NEAR(cell(log, row, "e.x"), cos(cell(log, row, "t")), 1e-7);
    }
}

static const char first_order[] = "  a: {type: Body, m: 1, s: 1}\n  b: {type: Body, m: 2, s: 3, v: 1}\n";
static const char other_order[] = "  b: {v: 1.0, s: (3), m: 2e0, type: Body} # moved\n  a: {type: Body, m: 1, s: 1}\n";

Test(checkpoint, a_ball_at_rest_does_not_restart_the_solver_at_each_step) {
    const char *yaml = "run: {end: 1, integrator: bdf}\nmodules:\n"
                       "  p: {type: Equations, states: {h: 0.02, v: 0}, der: {h: v, v: -9}}\n"
                       "  hit: {type: Event, when: p.h < 0, set: {p.v: -0.2*p.v}}\n";
    sinew_sim *first = load_into("", yaml, 0.2);
    if (sinew_prepare(first) != SINEW_OK) cr_skip_test("built without SUNDIALS");
    save(run_to_end(first));
    sinew_sim *second = resume(load_into("", yaml, 1));
    OK(second, sinew_step(second, 50));
    NEAR(get(second, "t"), 1, 0);
    NEAR(get(second, "p.h"), 0, 1e-12);
}

Test(checkpoint, the_order_and_spelling_of_a_model_do_not_matter) {
    for (size_t k = 0; k < sizeof fixed_methods / sizeof *fixed_methods; k++) {
        const char *yaml = format("run: {dt: 0.01, integrator: %s}\nmodules:\n%s"
                                  "  pull: {type: Drag, linear: initial(body.s), quadratic: 1/initial(body.m)}\n"
                                  "  spring: {type: Spring, b0: a, b1: b, k: 5}\n",
                                  fixed_methods[k], first_order);
        sinew_sim *whole = run_to_end(load_into("", yaml, 2));
        save(run_to_end(load_into("", yaml, 1)));
        sinew_sim *rest = run_to_end(resume(load_into("", replaced(yaml, first_order, other_order), 2)));
        NEAR(get(rest, "a.s"), get(whole, "a.s"), 1e-13);
        NEAR(get(rest, "b.v"), get(whole, "b.v"), 1e-13);
    }
}

static const char cart[] = "run: {dt: 0.125, end: 2}\nmodules:\n  cart: {type: Body, count: 20, m: 1}\n"
                           "  push: {type: Force, body: \"cart[*]\", f: 1}\n"
                           "  log: {type: Tracker, track: [\"cart[7].v\"]}\n";

Test(checkpoint, written_inputs_are_kept_and_later_changes_take_effect) {
    sinew_sim *sim = load(cart);
    write_number(sim, "cart[7].m", 4);
    OK(sim, sinew_run_until(sim, 1));
    save(sim);
    sim = resume(load(cart));
    OK(sim, sinew_set(sim, "push.f", "3"));
    run_to_end(sim);
    NEAR(get(sim, "cart[7].v"), 1, 1e-14);
    NEAR(get(sim, "cart[8].v"), 4, 1e-14);
}

Test(checkpoint, a_model_changed_while_running_resumes_as_it_then_stood) {
    sinew_sim *sim = load(cart);
    OK(sim, sinew_run_until(sim, 1));
    OK(sim, sinew_set(sim, "push.f", "5"));
    OK(sim, sinew_set(sim, "push.f", "2*t"));
    save(sim);
    refuses_to_resume(load(cart), "push.f has changed");
    NEAR(get(run_to_end(resume(load(replaced(cart, "f: 1", "f: 2*t")))), "cart[0].v"), 4, 1e-14);
}

Test(checkpoint, a_running_simulation_goes_back_to_one_in_memory) {
    sinew_sim *sim = load(cart);
    void *bytes = NULL;
    size_t size = 0;
    OK(sim, sinew_run_until(sim, 1));
    OK(sim, sinew_save_to_memory(sim, &bytes, &size));
    run_to_end(sim);
    const char *rows = read_file(scratch_path("log.csv"));
    for (int pass = 0; pass < 2; pass++) {
        OK(sim, sinew_resume_from_memory(sim, bytes, size));
        cr_assert_eq(get(sim, "t"), 1);
        if (pass == 0) write_number(sim, "cart[7].m", 9);
        run_to_end(sim);
    }
    cr_assert_str_eq(read_file(scratch_path("log.csv")), rows);
    cr_assert_eq(sinew_get_statistics(sim).steps, 16);
    free(bytes);
}

Test(checkpoint, the_steps_before_a_shortened_one_are_counted) {
    sinew_sim *sim = load_into("", cart, 1.1);
    OK(sim, sinew_run_until(sim, 0.3));
    cr_assert_eq(sinew_whole_steps_left(sim), 6);
    OK(sim, sinew_step(sim, 6));
    cr_assert_eq(sinew_whole_steps_left(sim), 0);
    cr_assert_eq(get(sim, "t"), 1);
    OK(sim, sinew_set(sim, "run.end", "2"));
    cr_assert_eq(sinew_whole_steps_left(sim), UINT64_MAX);
}

// ---- Private data ----

typedef struct diary {
    size_t count;
    double *times;
} diary;

SINEW_MODULE(Diarist, "Remembers every step", HELD(real, total, "s", "the sum of their times"))

SINEW_STEP(Diarist) {
    diary *own = sinew_data(module, sizeof *own);
    double *times = sinew_allocate(module, own->count + 1, sizeof *times);
    self->total = times[own->count] = self->t;
    for (size_t k = 0; k < own->count; k++) self->total += times[k] = own->times[k];
    *own = (diary){own->count + 1, times};
}

SINEW_ARCHIVE(Diarist) {
    diary *own = sinew_data(module, sizeof *own);
    own->count = sinew_keep_count(module, own->count, sizeof *own->times);
    if (sinew_restoring(module)) own->times = sinew_allocate(module, own->count, sizeof *own->times);
    sinew_keep(module, own->times, own->count * sizeof *own->times);
}

SINEW_MODULE(Hoarder, "Has private data and no way to save them", INPUT(real, u, "1", "unused"))

SINEW_STEP(Hoarder) {
    ++*(int *)sinew_data(module, sizeof(int));
}

static sinew_sim *load_with(const sinew_type *type, double end) {
    sinew_sim *sim = load_into("", format("run: {dt: 1}\nmodules:\n  m: {type: %s, count: 3}\n", type->name), end);
    OK(sim, sinew_register(sim, type));
    return sim;
}

Test(checkpoint, private_data_of_any_size_are_kept) {
    save(run_to_end(load_with(&sinew_type_Diarist, 4)));
    sinew_sim *sim = resume(load_with(&sinew_type_Diarist, 10));
    cr_assert_eq(get(sim, "m[2].total"), 4 * 5 / 2.0);
    cr_assert_eq(get(run_to_end(sim), "m[2].total"), 10 * 11 / 2.0);
}

Test(checkpoint, private_data_without_the_hook_are_refused) {
    sinew_sim *sim = run_to_end(load_with(&sinew_type_Hoarder, 4));
    cr_assert_eq(sinew_save(sim, CHECKPOINT), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "no SINEW_ARCHIVE(Hoarder)");
    cr_assert_null(read_file(CHECKPOINT));
}
