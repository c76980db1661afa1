// Parts that step apart, and the one model that everyone sees of them.
#include "resuming.h"

#include <math.h>
#include <pthread.h>
#include <sinew/couple.h>
#include <stdlib.h>
#include <unistd.h>

static sinew_sim *load_on(int threads, const char *yaml) {
    sinew_sim *sim = load(yaml);
    OK(sim, sinew_set_threads(sim, threads));
    return sim;
}

static uint64_t steps_of(const sinew_sim *sim) {
    return sinew_get_statistics(sim).steps;
}

// ---- Parts ----

static const char *balls(int count, const char *more) {
    return format("run: {end: 3}\nmodules:\n  gravity: {type: Gravity, g: 2}\n"
                  "  ball: {type: Body, count: %d, m: 1, s: 1 + i/1000}\n"
                  "  bounce: {type: Event, count: %d, when: 'ball[i].s < 0', set: {'ball[i].v': '-ball[i].v'}}\n%s",
                  count, count, more);
}

static double height_of(int ball, double time) {
    const double top = 1 + ball / 1000.0, flight = 2 * sqrt(top);
    return top - pow(remainder(time, flight), 2);
}

static void expect_heights(sinew_sim *sim, int count, double time) {
    for (int k = 0; k < count; k += 7) NEAR(get(sim, format("ball[%d].s", k)), height_of(k, time), 1e-9);
}

Test(islands, an_event_costs_only_its_neighbours_a_step) {
    sinew_sim *few = run(balls(40, "")), *many = run(balls(1000, ""));
    expect_heights(many, 1000, 3);
    cr_assert_eq(sinew_get_statistics(many).events, 1001);
    cr_assert_leq(steps_of(many), 2 * steps_of(few));
}

Test(islands, a_part_has_the_bits_that_it_has_alone_beside_an_unlike_one) {
    static const char lorenz[] = "run: {end: 30}\nmodules:\n  l: {type: Equations, states: {x: 1, y: 1, z: 1},\n"
                                 "    der: {x: 10*(y - x), y: x*(28 - z) - y, z: x*y - 8*z/3}}\n";
    static const char *const others[] = {
        "  stiff: {type: Equations, states: {x: 0}, der: {x: 1e7*(sin(t) - x)}}\n",
        "  tick: {type: Event, every: 0.013}\n",
        "  reader: {type: Equations, count: 30, states: {x: 0}, der: {x: 'clamp(l.x - x, -1, i)'}}\n"};
    const double alone = get(run(lorenz), "l.x");
    for (size_t k = 0; k < sizeof others / sizeof *others; k++)
        cr_assert_eq(get(run(format("%s%s", lorenz, others[k])), "l.x"), alone, "%s", others[k]);
}

// Each moves towards the mean, which is 49.5.
Test(islands, a_sum_over_pairs_stays_in_one_piece) {
    sinew_sim *sim =
        run(balls(20, "  p: {type: Equations, count: 100, states: {x: i}, der: {x: 'sum(p[*].x - x)/100'}}\n"));
    NEAR(get(sim, "p[3].x"), 49.5 - 46.5 * exp(-3), 1e-6);
}

static const char *hanging_from(const char *support) {
    return format("run: {end: 3}\nmodules:\n  hook: {type: %s, s: 0}\n"
                  "  drive: {type: Equations, vars: {k: 1 + 0*sin(t)}}\n"
                  "  bob: {type: Body, count: 400, m: 1, s: 5, v: 1}\n"
                  "  tie: {type: Spring, count: 400, b0: hook, b1: 'bob[i]', k: drive.k}\n"
                  "  look: {type: Event, count: 400, when: 'bob[i].s - hook.s > 5 + (i + 1)/1000'}\n",
                  support);
}

Test(islands, a_support_or_a_signal_that_all_share_does_not_join_them) {
    for (int fixed_body = 0; fixed_body < 2; fixed_body++) {
        sinew_sim *sim = run(hanging_from(fixed_body ? "Body" : "Point"));
        NEAR(get(sim, "bob[399].s"), 5 + sin(3), 1e-7);
        NEAR(get(sim, "look[399].time"), asin(0.4), 1e-7);
        NEAR(get(sim, "hook.f"), 400 * sin(3), 1e-4);
        cr_assert_lt(steps_of(sim), 100);
    }
}

// The centre of mass keeps its speed.
Test(islands, a_support_that_is_given_a_mass_joins_them) {
    NEAR(get(run(hanging_from("Body, m: 400")), "hook.s + mean(bob[*].s)"), 5 + 3, 1e-7);
    sinew_sim *sim = load(hanging_from("Body"));
    OK(sim, sinew_run_until(sim, 1));
    write_number(sim, "hook.m", 400);
    NEAR(get(run_to_end(sim), "hook.s + mean(bob[*].s)"), 5 + sin(1) + 2 * cos(1), 1e-7);
}

Test(islands, run_before_joins_only_the_clocks_that_it_orders) {
    sinew_sim *sim = run(balls(400, "  a: {type: Equations, every: 1, vars: {y: b.y + 1}, run_before: [b, gravity]}\n"
                                    "  b: {type: Equations, every: 1, vars: {y: t}}\n"));
    const double whole =
        get(run("run: {end: 3, dt: 1}\nmodules:\n  a: {type: Equations, every: 1, vars: {y: b.y + 1}, run_before: b}\n"
                "  b: {type: Equations, every: 1, vars: {y: t}}\n"),
            "a.y");
    cr_assert_eq(get(sim, "a.y"), whole);
    cr_assert_lt(steps_of(sim), 100);
}

Test(islands, draws_and_names_are_those_of_the_whole) {
    static const char noise[] =
        "run: {end: 1%s}\nmodules:\n  n: {type: Noise, count: 50, sigma: 1, every: 0.1 + i/100}\n";
    cr_assert_eq(get(run(format(noise, "")), "n[43].y"), get(run(format(noise, ", dt: 0.01")), "n[43].y"));
    sinew_sim *sim =
        load(balls(50, "  bad: {type: Event, count: 50, at: 'if(i == 43, 0.5, 9)', set: {'ball[i].m': -1}}\n"));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "but bad[43] sets it");
    CONTAINS(sinew_error(sim), "ball[43].m");
}

// ---- Following ----

static const char *readers(const char *source, const char *reader) {
    return format("run: {end: 4}\nmodules:\n%s%s  look: {type: Event, count: 200, when: 'r[i].x > (i + 1)/400'}\n",
                  source, reader);
}

Test(islands, a_reader_follows_the_dense_output) {
    sinew_sim *sim =
        run(readers("  s: {type: Equations, states: {c: 1, s: 0}, vars: {y: abs(c)}, der: {c: -s, s: c}}\n",
                    "  r: {type: Equations, count: 200, states: {x: 0}, der: {x: s.y}}\n"));
    NEAR(get(sim, "r[150].x"), 2 - sin(4), 1e-7);
    NEAR(get(sim, "look[199].time"), asin(0.5), 1e-7);
    cr_assert_lt(steps_of(sim), 150);
}

Test(islands, a_reader_lands_on_the_jumps_of_its_source) {
    sinew_sim *sim = run(readers("  s: {type: Equations, states: {y: 0}, vars: {gain: 1}, der: {y: 1}}\n"
                                 "  wrap: {type: Event, when: s.y > 0.7, set: {s.y: 0, s.gain: s.gain + 1}}\n",
                                 "  r: {type: Equations, count: 200, states: {x: 0}, der: {x: s.gain*s.y}}\n"));
    NEAR(get(sim, "r[150].x"), (1 + 2 + 3 + 4 + 5) * 0.49 / 2 + 6 * 0.25 / 2, 1e-10);
    cr_assert_lt(steps_of(sim), 150);
}

static const char *read_by_many(const char *source, const char *derivative) {
    return format("run: {end: 4}\nmodules:\n  s: {type: Equations, %s}\n"
                  "  r: {type: Equations, count: 24, states: {x: 0}, der: {x: '%s'}}\n",
                  source, derivative);
}

Test(islands, a_source_keeps_the_digits_that_its_readers_need) {
    sinew_sim *sim = run(read_by_many("states: {x: 1}, der: {x: -20*x}", "min(log(s.x), i)"));
    NEAR(get(sim, "r[20].x"), -160, 1e-5);
}

Test(islands, the_noise_of_a_source_is_not_chased) {
    sinew_sim *sim = run(read_by_many("states: {x: 0}, der: {x: 50*(1 - x)}", "max(s.x - 1, 0)"));
    NEAR(get(sim, "r[20].x"), 0, 1e-7);
    cr_assert_lt(steps_of(sim), 2000);
}

// The source is too quick for it at first, so it catches up at t = 1, and slides until the source speeds up again.
Test(islands, a_reader_slides_along_its_source_only_while_it_can_keep_up) {
    sinew_sim *sim = load(read_by_many("states: {x: 0}, der: {x: '1 - t + 3*(t > 1.2)'}", "-0.5*sign(x - s.x)"));
    OK(sim, sinew_run_until(sim, 0.9));
    NEAR(get(sim, "r[20].x"), 0.45, 1e-8);
    OK(sim, sinew_run_until(sim, 2));
    NEAR(get(sim, "r[20].x"), 0.48 + 0.4, 1e-7);
}

Test(islands, at_a_shared_instant_events_read_the_old_value_and_clocks_the_new) {
    sinew_sim *sim =
        run(readers("  s: {type: Equations, vars: {y: 1}}\n  step: {type: Event, at: 4, set: {s.y: 2}}\n",
                    "  r: {type: Equations, count: 200, every: 1, states: {x: 0}, vars: {held: s.y}, der: {x: held}}\n"
                    "  n: {type: Equations, count: 200, vars: {old: 0}}\n"
                    "  note: {type: Event, count: 200, at: 4, set: {'n[i].old': 's.y + 0*r[i].x'}}\n"
                    "  after: {type: Event, count: 200, when: 's.y + 0*r[i].x > 1.5'}\n"));
    cr_assert_eq(get(sim, "min(r[*].held)"), 2);
    cr_assert_eq(get(sim, "max(n[*].old)"), 1);
    cr_assert_eq(get(sim, "max(after[*].time)"), 4);
    cr_assert_lt(steps_of(sim), 100);
}

Test(islands, readers_that_watch_their_sources_own_crossing_fire_with_it) {
    sinew_sim *sim = run(balls(1, "  count: {type: Event, count: 50, when: 'ball[0].s < 0'}\n"));
    cr_assert_eq(get(sim, "sum(count[*].fired)"), 50 * get(sim, "bounce[0].fired"));
}

// ---- One model at one time ----

Test(islands, threads_rows_and_calls_change_no_bit) {
    const char *model = readers("  s: {type: Equations, states: {c: 1, s: 0}, der: {c: -s, s: c}}\n",
                                "  r: {type: Equations, count: 200, states: {x: 0}, der: {x: 's.c - lag[i].y'}}\n"
                                "  lag: {type: Delay, count: 200, u: 'r[i].x', delay: 0.5 + i/300}\n");
    sinew_sim *plain = run_to_end(load_on(1, model));
    sinew_sim *busy =
        load_on(3, format("%s  out: {type: Tracker, every: 0.037, track: [all: 'sum(lag[*].y)']}\n", model));
    for (uint64_t count = 1; !sinew_get_progress(busy).finished; count = count % 5 + 1) {
        OK(busy, sinew_step(busy, count));
        save(busy);
    }
    for (int k = 0; k < 200; k++) cr_assert_eq(get(busy, format("r[%d].x", k)), get(plain, format("r[%d].x", k)));
    cr_assert_eq(steps_of(busy), steps_of(plain));
}

Test(islands, every_call_returns_with_all_at_one_time) {
    for (int count = 20; count <= 600; count *= 30) {
        sinew_sim *sim = load(balls(count, ""));
        for (int k = 0; k < 6; k++) {
            OK(sim, sinew_step(sim, 2));
            expect_heights(sim, count, sinew_get_progress(sim).time);
        }
    }
}

Test(islands, a_call_for_one_step_takes_about_one_of_the_busiest) {
    sinew_sim *sim = load("run: {end: 10}\nmodules:\n  gravity: {type: Gravity}\n"
                          "  ball: {type: Body, count: 2000, m: 1, s: 1 + (0.618034*i) % 1}\n"
                          "  bounce: {type: Event, count: 2000, when: 'ball[i].s < 0',\n"
                          "           set: {'ball[i].v': '-ball[i].v'}}\n");
    uint64_t calls = 0;
    for (; !sinew_get_progress(sim).finished; calls++) OK(sim, sinew_step(sim, 1));
    cr_assert(calls < 3 * steps_of(sim) && 3 * calls > steps_of(sim), "%d calls for %d steps", (int)calls,
              (int)steps_of(sim));
}

Test(islands, an_event_may_be_told_to_stop_in_the_middle_of_a_run) {
    sinew_sim *sim = load(balls(600, ""));
    OK(sim, sinew_run_until(sim, 0.5));
    write_number(sim, "bounce[210].stop", 1);
    OK(sim, sinew_run(sim));
    NEAR(sinew_get_progress(sim).time, 1.1, 1e-9);
    expect_heights(sim, 600, 1.1);
}

Test(islands, a_sliding_switch_in_a_module_without_states_shows_what_it_carries) {
    sinew_sim *sim = run("run: {end: 3}\nmodules:\n  b: {type: Body, count: 20, m: 1}\n"
                         "  grip: {type: Equations, count: 20, vars: {f: 'sign(-b[i].v)'}}\n"
                         "  push: {type: Force, count: 20, body: 'b[i]', f: 'grip[i].f + i/40*sin(t)'}\n");
    NEAR(get(sim, "grip[13].f"), -13 / 40.0 * sin(3), 1e-12);
    NEAR(get(sim, "push[13].f"), 0, 1e-12);
}

static void *stop_soon(void *sim) {
    usleep(300000);
    sinew_stop(sim);
    return NULL;
}

// On a slow machine the stop may come before the crawl, and is then an ordinary one.
Test(islands, a_stop_does_not_wait_for_one_that_crawls, .timeout = 60) {
    sinew_sim *sim =
        load_on(1, balls(600, "  e: {type: Equations, states: {x: 1, v: 0}, vars: {w: 1 + 1e12*(t > 0.5)}, "
                              "der: {x: w*v, v: -w*x}}\n"));
    OK(sim, sinew_run_until(sim, 0.49));
    pthread_t stopper;
    cr_assert_eq(pthread_create(&stopper, NULL, stop_soon, sim), 0);
    const sinew_status status = sinew_run(sim);
    pthread_join(stopper, NULL);
    cr_assert_lt(sinew_get_progress(sim).time, 0.501);
    if (status == SINEW_OK)
        cr_assert(sinew_get_progress(sim).stopped);
    else
        CONTAINS(sinew_error(sim), "the run was stopped at t = 0.5");
}

Test(islands, the_earliest_stop_ends_all) {
    for (int threads = 1; threads <= 3; threads += 2) {
        sinew_sim *sim = load_on(threads, balls(600, "  late: {type: Event, when: 'ball[0].s < 0.1', stop: true}\n"
                                                     "  early: {type: Event, when: 'ball[500].s < 0.86', stop: true}\n"
                                                     "  out: {type: Tracker, every: 0.7, track: [h: 'ball[77].s']}\n"));
        OK(sim, sinew_run(sim));
        cr_assert(sinew_get_progress(sim).stopped);
        NEAR(sinew_get_progress(sim).time, 0.8, 1e-9);
        expect_heights(sim, 600, 0.8);
        NEAR(cell(read_table("out.csv"), -1, "h"), height_of(77, 0.8), 1e-9);
        OK(sim, sinew_run(sim));
        NEAR(sinew_get_progress(sim).time, sqrt(0.9), 1e-9);
    }
}

static const char failing[] = "  late: {type: Equations, states: {x: 0.4}, der: {x: x^2}}\n"
                              "  early: {type: Equations, states: {x: 0.5}, vars: {gain: 1}, der: {x: gain*x^2}}\n"
                              "  out: {type: Tracker, every: 1.9, track: [h: 'ball[7].s']}\n";

Test(islands, the_earliest_failure_ends_all) {
    for (int threads = 1; threads <= 3; threads += 2) {
        sinew_sim *sim = load_on(threads, balls(600, failing));
        cr_assert_eq(sinew_run(sim), SINEW_FAILED);
        CONTAINS(sinew_error(sim), "early.x");
        NEAR(sinew_get_progress(sim).time, 2, 1e-6);
        cr_assert_eq(read_table("out.csv").rows, 2);
    }
}

// The failure must come without warning, or the windows would have closed in on it.
Test(islands, a_run_goes_on_from_a_failure_only_if_all_are_at_its_time) {
    static const char trap[] = "  b: {type: Body, m: 1}\n  e: {type: Equations, vars: {m: -1}}\n"
                               "  bad: {type: Event, at: 1.01, set: {b.m: e.m}}\n";
    for (int count = 20; count <= 600; count *= 30) {
        sinew_sim *sim = save(load(balls(count, trap)));
        cr_assert_eq(sinew_run(sim), SINEW_FAILED);
        write_number(sim, "e.m", 1);
        if (sinew_run(sim) != SINEW_OK) {
            cr_assert_eq(count, 600);
            CONTAINS(sinew_error(sim), "the run cannot go on");
            write_number(resume(sim), "e.m", 1);
        }
        expect_heights(run_to_end(sim), count, 3);
    }
}

Test(islands, a_write_reaches_its_island_and_those_that_follow) {
    sinew_sim *sim = load(readers("  s: {type: Equations, states: {y: 1}, vars: {k: 1}, der: {y: 0}}\n",
                                  "  r: {type: Equations, count: 200, states: {x: 0}, der: {x: s.k*s.y}}\n"));
    double expected = 0, rate = 1, time = 0;
    for (int k = 0; k < 4; k++) {
        OK(sim, sinew_step(sim, 1));
        expected += rate * (sinew_get_progress(sim).time - time);
        time = sinew_get_progress(sim).time;
        write_number(sim, k % 2 ? "s.y" : "s.k", 2 + k);
        rate = get(sim, "s.k*s.y");
    }
    write_number(sim, "r[5].x", -1);
    NEAR(get(run_to_end(sim), "r[150].x"), expected + rate * (4 - time), 1e-9);
    NEAR(get(sim, "r[5].x"), -1 + rate * (4 - time), 1e-9);
}

Test(islands, a_checkpoint_or_a_change_may_come_in_the_middle_of_steps) {
    const char *model =
        balls(100, "  e: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
                   "  top: {type: Stats, u: '1 - (e.x - 1)^2'}\n  lag: {type: Delay, u: e.x, delay: 2.5}\n");
    sinew_sim *first = load(model);
    while (sinew_get_progress(first).time < 1.01) OK(first, sinew_step(first, 1));
    save(first);
    OK(first, sinew_add(first, "extra", "Body"));
    sinew_sim *sims[] = {run_to_end(first), run_to_end(resume(load(model)))};
    for (size_t k = 0; k < 2; k++) {
        expect_heights(sims[k], 100, 3);
        cr_assert_eq(get(sims[k], "sum(bounce[*].fired)"), 101);
        NEAR(get(sims[k], "top.max"), 1, 1e-9);
        NEAR(get(sims[k], "lag.y"), 0.5, 1e-9);
    }
}

Test(islands, observers_see_what_rests_as_at_rest) {
    sinew_sim *sim =
        run("run: {end: 3}\nmodules:\n  gravity: {type: Gravity}\n"
            "  ball: {type: Body, count: 30, m: 1, s: 'if(i < 25, 0.1 + i/100, 100)'}\n"
            "  bounce: {type: Event, count: 30, when: 'ball[i].s < 0', set: {'ball[i].v': '-0.3*ball[i].v'}}\n"
            "  all: {type: Equations, vars: {a: 'sum(ball[*].a)'}}\n");
    NEAR(get(sim, "ball[20].a"), 0, 1e-9);
    NEAR(get(sim, "all.a"), 5 * -9.81, 1e-9);
}

static double pace_until_two(void *context, double time) {
    double *latest = context;
    cr_assert_geq(time, *latest);
    return fmin(*latest = time, 2);
}

Test(islands, a_pacer_is_asked_in_order_and_may_stop_them) {
    double latest = 0;
    sinew_sim *sim = load(balls(600, ""));
    sinew_set_pacer(sim, pace_until_two, &latest);
    OK(sim, sinew_run(sim));
    cr_assert_eq(sinew_get_progress(sim).time, 2);
    expect_heights(sim, 600, 2);
}

Test(islands, observers_see_what_slides_at_the_value_that_holds_it) {
    sinew_sim *sim =
        run("run: {end: 3}\nmodules:\n"
            "  e: {type: Equations, count: 30, states: {v: 0.5}, vars: {grip: -sign(v)}, der: {v: grip + i/100}}\n"
            "  all: {type: Equations, vars: {grip: 'sum(e[*].grip)'}}\n");
    NEAR(get(sim, "e[20].grip"), -0.2, 1e-7);
    NEAR(get(sim, "all.grip"), -29 * 30 / 200.0, 1e-6);
}

// ---- Inside another simulator ----

static const char hosted[] = "  in: {type: Equations, vars: {u: 1}}\n"
                             "  hold: {type: Equations, every: 0.1, states: {x: 0}, vars: {y: in.u}, der: {x: y}}\n"
                             "  lorenz: {type: Equations, states: {x: 1, y: 1, z: 1}, der: {x: 10*(y - x), y: x*(28 - "
                             "z) - y, z: x*y - 8*z/3}}\n";

static sinew_sim *coupled(int count) {
    sinew_sim *sim = load(balls(count, hosted));
    sinew_input_port input = {.path = "in.u"};
    OK(sim, sinew_find_inputs(sim, &input, 1));
    OK(sim, sinew_couple(sim, &input, 1,
                         (sinew_output_port[]){{NULL, "hold.x"}, {NULL, "lorenz.x"}, {"h", "ball[7].s"}}, 3));
    return sim;
}

static void advance(sinew_sim *sim, double input, double time, double outputs[3]) {
    bool stopped = false;
    OK(sim, sinew_advance(sim, &input, time, 1e-9, &stopped));
    OK(sim, sinew_read_outputs(sim, NULL, outputs));
    NEAR(outputs[2], height_of(7, time), 1e-8);
}

Test(islands, a_host_gets_the_bits_of_a_run) {
    for (int count = 20; count <= 600; count *= 30) {
        sinew_sim *sim = coupled(count);
        double outputs[3];
        for (int k = 1; k <= 60; k++) advance(sim, 1, k / 20.0, outputs);
        cr_assert_eq(outputs[1], get(run(balls(count, hosted)), "lorenz.x"));
    }
}

Test(islands, a_tick_sees_the_input_of_its_instant_though_the_hosts_time_drifts) {
    for (int count = 20; count <= 600; count *= 30) {
        sinew_sim *sim = coupled(count);
        double outputs[3];
        void *snapshot = NULL;
        size_t size = 0;
        for (int k = 0; k < 10; k++) {
            if (k == 5) OK(sim, sinew_take_snapshot(sim, &snapshot, &size));
            advance(sim, k, (k + 1) / 10.0 + (k % 3 - 1) * 1e-10, outputs);
        }
        NEAR(outputs[0], 4.5, 1e-12);
        OK(sim, sinew_restore_snapshot(sim, snapshot, size));
        advance(sim, -1, 1, outputs);
        NEAR(outputs[0], 1 - 0.5, 1e-12);
        free(snapshot);
    }
}

Test(islands, idle_parts_may_run_without_end) {
    sinew_sim *sim =
        load(balls(600, "  idle: {type: Equations, states: {x: 1}, der: {x: 0}}\n  never: {type: Event, at: 1}\n"
                        "  halt: {type: Event, when: 'bounce[0].fired > 1', stop: true}\n"));
    OK(sim, sinew_set(sim, "run.end", "inf"));
    OK(sim, sinew_run(sim));
    NEAR(sinew_get_progress(sim).time, 3, 1e-9);
    expect_heights(sim, 600, 3);
    cr_assert_eq(get(sim, "idle.x + never.fired"), 2);
}
