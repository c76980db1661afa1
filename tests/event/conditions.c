#include "methods.h"

#define CLOCK "modules:\n  p: {type: Equations, states: {x: 0}, der: {x: 1}, vars: {a: 0, b: 0}}\n"

Test(conditions, every_crossing_counts_once) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 20,
                                  "modules:\n"
                                  "  p: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -x}}\n"
                                  "  down: {type: Event, when: p.x < 0.5}\n"
                                  "  same: {type: Event, when: not (2*p.x >= 1)}\n"
                                  "  near: {type: Event, when: p.x + 100 < 100.5}\n"
                                  "  both: {type: Event, when: p.x == 0.5}\n");
        CLOSE(sim, "down.time", M_PI / 3 + 6 * M_PI, 1e-6, *method);
        CLOSE(sim, "down.fired", 4, 0, *method);
        CLOSE(sim, "same.fired", 4, 0, *method);
        CLOSE(sim, "near.fired", 4, 0, *method);
        CLOSE(sim, "both.fired", 7, 0, *method);
    }
}

Test(conditions, a_thermostat_that_starts_cold_turns_on) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 2,
                                  "modules:\n"
                                  "  room: {type: Equations, states: {T: 15}, vars: {on: 0}, der: {T: 30*on - T}}\n"
                                  "  cold: {type: Event, when: room.T < 19, set: {room.on: 1}}\n"
                                  "  warm: {type: Event, when: room.T > 21, set: {room.on: 0}}\n");
        double first = log(15.0 / 9), period = log(21.0 / 19) + log(11.0 / 9), cycles = floor((2 - first) / period);
        CLOSE(sim, "warm.fired", cycles + 1, 0, *method);
        CLOSE(sim, "warm.time", first + cycles * period, 1e-6, *method);
    }
}

Test(conditions, huge_steps_miss_nothing) {
    static const struct {
        const char *condition;
        double count;
    } cases[] = {{"(p.x - 51)*(p.x - 52)*(p.x - 53) > 0", 2},
                 {"(p.x - 70)^2 < 1e-8", 1},
                 {"abs(p.x - 70) < 1e-6", 1},
                 {"p.x > 70 and p.x < 70.000001", 1},
                 {"p.x < 70 or p.x > 70.000001", 2},
                 {"p.x != 70.5 or p.x > 1000", 1},
                 {"sin(10*p.x) > 0.999", 160},
                 {"exp(-10*(p.x - 50)^2) > 0.5", 1},
                 {"p.x % 1 > 0.999", 100},
                 {"if(p.x < 50, abs(p.x - 20) < 0.01, abs(p.x - 80) < 0.01)", 2}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *model = format(CLOCK "  e: {type: Event, when: \"%s\"}\n", cases[k].condition);
        CLOSE(run_with("integrator: dopri5", 100.2, model), "e.fired", cases[k].count, 0, cases[k].condition);
        CLOSE(run_with("integrator: bdf", 100.2, model), "e.fired", cases[k].count, 0, cases[k].condition);
    }
}

Test(conditions, those_on_the_time_fire_exactly) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 3.5,
                                  CLOCK "  after: {type: Event, when: t > 0.3, set: {p.a: t}}\n"
                                        "  equal: {type: Event, when: t == 0.777}\n"
                                        "  pulse: {type: Event, when: t % 1 < 0.0001}\n"
                                        "  later: {type: Event, when: t > after.time + 2}\n"
                                        "  out: {type: Tracker, every: 0.3, track: [after.fired]}\n");
        CLOSE(sim, "after.time", 0.3, 0, *method);
        CLOSE(sim, "p.a", 0.3, 1e-15, *method);
        CLOSE(sim, "equal.time", 0.777, 0, *method);
        CLOSE(sim, "later.time", 2.3, 1e-15, *method);
        CLOSE(sim, "pulse.time", 3, 0, *method);
        CLOSE(sim, "after.fired + equal.fired + later.fired + 10*pulse.fired", 43, 0, *method);
        cr_assert(cell(read_table("out.csv"), 1, "after.fired") == 1);
    }
}

Test(conditions, one_that_never_fires_changes_nothing) {
    const char *model = "modules:\n  p: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -sin(x)}}\n";
    EACH_METHOD(method) {
        sinew_sim *plain = run_with(*method, 10, model);
        sinew_sim *watched = run_with(*method, 10, format("%s  e: {type: Event, when: p.x > 1.001}\n", model));
        CLOSE(watched, "p.x", get(plain, "p.x"), 0, *method);
        cr_assert(sinew_get_statistics(plain).steps == sinew_get_statistics(watched).steps);
    }
}

Test(conditions, a_stop_gets_its_row_and_the_run_can_go_on) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 3,
                                  "modules:\n"
                                  "  gravity: {type: Gravity}\n"
                                  "  ball: {type: Body, m: 1, s: 10}\n"
                                  "  land: {type: Event, when: ball.s <= 0, stop: true, set: {ball.v: 0.5*ball.v}}\n"
                                  "  out: {type: Tracker, every: 1, track: [ball.v]}\n");
        table rows = read_table("out.csv");
        cr_assert(rows.rows == 3 && sinew_get_progress(sim).stopped);
        NEAR(cell(rows, -1, "t"), sqrt(20 / 9.81), 1e-9);
        NEAR(cell(rows, -1, "ball.v"), -0.5 * sqrt(20 * 9.81), 1e-8);
        OK(sim, sinew_run(sim));
        cr_assert(sinew_get_progress(sim).finished && get(sim, "land.fired") == 1);
    }
}

Test(conditions, events_ticks_and_writes_cause_events_at_once) {
    sinew_sim *sim = load_with("dt: 0.1", 1,
                               CLOCK "  third: {type: Event, when: p.b == 1}\n"
                                     "  second: {type: Event, when: p.a > 0, set: {p.b: 1}}\n"
                                     "  first: {type: Event, when: p.x > 0.25, set: {p.a: 1}}\n"
                                     "  law: {type: Equations, every: 0.35, vars: {u: p.x}}\n"
                                     "  ticked: {type: Event, when: law.u > 0.1}\n"
                                     "  written: {type: Event, when: p.x < 0}\n");
    OK(sim, sinew_run_until(sim, 0.5));
    write_number(sim, "p.x", -0.001);
    OK(sim, sinew_run_until(sim, 0.6));
    NEAR(get(sim, "first.time"), 0.25, 1e-15);
    cr_assert(get(sim, "third.time") == get(sim, "first.time"));
    cr_assert(get(sim, "ticked.time") == 0.35 && get(sim, "written.time") == 0.5);
    cr_assert(sinew_get_statistics(sim).events == 5);
}

Test(conditions, set_reads_all_before_it_writes) {
    sinew_sim *sim =
        run("dimensions: 2\nrun: {dt: 1, end: 0}\n"
            "modules:\n"
            "  a: {type: Body, s: [1, 2], v: [5, 6]}\n"
            "  b: {type: Body, s: [3, 4], v: [7, 8]}\n"
            "  c: {type: Body, count: 4, s: [i, 2*i]}\n"
            "  e: {type: Event, at: 0, set: {a.s: b.s, b.s: a.s, a.v.y: 9, b.v: 0, \"c[*].v\": a.v,\n"
            "                                \"c[1:].s.x\": \"c[:-1].s.y + 1\", \"c[0].m\": \"sum(c[*].s.x)\"}}\n");
    cr_assert(get(sim, "a.s.y") == 4 && get(sim, "b.s.x") == 1 && get(sim, "norm(b.v)") == 0);
    cr_assert(get(sim, "a.v.x") == 5 && get(sim, "a.v.y") == 9 && get(sim, "sum(c[*].v.y)") == 24);
    cr_assert(get(sim, "c[3].s.x") == 5 && get(sim, "c[0].m") == 6);
}

Test(conditions, what_is_derived_follows_in_long_columns) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 2,
                                  "modules:\n"
                                  "  gravity: {type: Gravity, g: 1}\n"
                                  "  body: {type: Body, count: 100, m: 1}\n"
                                  "  push: {type: Force, body: \"body[*]\", f: 4}\n"
                                  "  e: {type: Event, at: 1, set: {\"body[57].m\": 2, gravity.g: 2}}\n");
        CLOSE(sim, "body[57].v", 3 + 0, 1e-9, *method);
        CLOSE(sim, "body[99].v", 3 + 2, 1e-9, *method);
    }
}

Test(conditions, counted_events_work_inside_components) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1,
                                  "components:\n"
                                  "  Saw:\n"
                                  "    params: {top: 1}\n"
                                  "    states: {x: 0}\n"
                                  "    der: {x: 1}\n"
                                  "    modules:\n"
                                  "      reset: {type: Event, when: x > top, set: {x: 0}}\n"
                                  "modules:\n"
                                  "  saw: {type: Saw, count: 20, top: 1/(i + 1.5)}\n");
        CLOSE(sim, "sum(saw[*].reset.fired)", 20 * 21 / 2.0, 0, *method);
        CLOSE(sim, "saw[19].x", 0.5 / 20.5, 1e-9, *method);
    }
}

Test(conditions, contradictions_and_bad_values_end_the_run) {
    const char *message = failure_with("dt: 0.1", 1,
                                       CLOCK "  one: {type: Event, at: 0.5, set: {p.a: 1}}\n"
                                             "  two: {type: Event, when: t >= 0.5, set: {p.a: 2}}\n");
    CONTAINS(message, "at t = 0.5, one sets p.a to 1 and two sets it to 2");
    run_with("dt: 0.1", 1, CLOCK "  e: {type: Event, count: 2, when: p.x > 0.55, set: {p.a: 1}}\n");
    CONTAINS(failure_with("dt: 0.1", 1, CLOCK "  e: {type: Event, count: 2, when: p.x > 0.55, set: {p.a: i}}\n"),
             "e[1] sets it to 1");
    CONTAINS(failure_with("dt: 0.1", 1, CLOCK "  b: {type: Body}\n  e: {type: Event, at: 1, set: {b.m: -1}}\n"),
             "b.m must not be negative, but e sets it to -1 at t = 1");
}

Test(conditions, endless_firing_ends_the_run) {
    EACH_METHOD(method) {
        CONTAINS(failure_with(*method, 1,
                              CLOCK "  on: {type: Event, when: p.a == 0 and t > 0.5, set: {p.a: 1}}\n"
                                    "  off: {type: Event, when: p.a == 1, set: {p.a: 0}}\n"),
                 "fires without end at t = 0.5");
        for (int start = 19; start <= 20; start++)
            CONTAINS(
                failure_with(*method, 10,
                             format("modules:\n"
                                    "  room: {type: Equations, states: {T: %d}, vars: {on: 0}, der: {T: 3*on - 1}}\n"
                                    "  cold: {type: Event, when: room.T < 20, set: {room.on: 1}}\n"
                                    "  warm: {type: Event, when: room.T > 20, set: {room.on: 0}}\n",
                                    start)),
                "hysteresis");
        CONTAINS(failure_with(*method, 10,
                              "modules:\n"
                              "  ball: {type: Body, s: 1, v: -1}\n"
                              "  wall: {type: Event, when: ball.s < 0, set: {ball.s: 0}}\n"),
                 "wall fires without end at t = 1");
    }
}

Test(conditions, events_that_pile_up_end_the_run) {
    static const char *const cases[][2] = {
        {"  e: {type: Event, when: q.x > 1, set: {q.x: 0, q.rate: 2*q.rate}}\n", "e fires without end at t = 2"},
        {"  e: {type: Event, when: t >= q.next, set: {q.next: 1 + t/2}}\n", "e fires without end at t = 2"},
        {"  e: {type: Event, when: ball.s == 0, set: {ball.v: -0.5*ball.v}}\n", "not =="}};
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
            CONTAINS(
                failure_with(*method, 3,
                             format("modules:\n"
                                    "  q: {type: Equations, states: {x: 0}, vars: {rate: 1, next: 1}, der: {x: rate}}\n"
                                    "  gravity: {type: Gravity}\n"
                                    "  ball: {type: Body, m: 1, s: 1}\n%s",
                                    cases[k][0])),
                cases[k][1]);
}

Test(conditions, an_or_fires_only_when_it_was_false_as_a_whole) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 5,
                                  "modules:\n"
                                  "  p: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
                                  "  overlap: {type: Event, when: p.x > 1 and p.x < 3 or p.x > 2}\n"
                                  "  relay: {type: Event, when: p.x < 2.005 or p.x >= 2.005}\n"
                                  "  gap: {type: Event, when: p.x < 2.003 or p.x > 2.004}\n"
                                  "  both: {type: Event, when: p.x > 1 or 2*p.x > 2}\n");
        CLOSE(sim, "1000*overlap.fired + 100*relay.fired + 10*gap.fired + both.fired", 1121, 0, *method);
    }
}

// The sine first tops its falling bar within a period of t = 50, which is after eight million swings.
Test(conditions, one_that_swings_too_often_to_search_fails_the_run) {
    CONTAINS(failure_with("integrator: dopri5", 100,
                          "modules:\n"
                          "  p: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
                          "  top: {type: Event, when: sin(1e6*p.x) > 1.5 - p.x/100, stop: true}\n"),
             "top.when cannot be followed");
}

// The first room feels no other, so each leg of its swings is a plain exponential.
Test(conditions, many_events_in_one_part_take_cheap_steps_and_keep_their_times) {
    sinew_sim *sim = run("run: {end: 10}\nmodules:\n"
                         "  room: {type: Equations, count: 200, states: {T: 20}, vars: {on: 0},\n"
                         "         der: {T: '(5 + 30*on - T + 0.1*(room[max(i - 1, 0)].T - T))/(10 + i/20)'}}\n"
                         "  cold: {type: Event, count: 200, when: 'room[i].T < 19', set: {'room[i].on': 1}}\n"
                         "  warm: {type: Event, count: 200, when: 'room[i].T > 21', set: {'room[i].on': 0}}\n");
    NEAR(get(sim, "cold[0].time"), 10 * log(15.0 / 14) + 3 * 20 * log(16.0 / 14), 1e-6);
    const sinew_statistics counts = sinew_get_statistics(sim);
    cr_expect_lt(counts.evaluations, 10 * counts.events);
}

// A tick starts a long step a hair before the path enters a small disc.
Test(conditions, a_step_that_begins_at_a_boundary_does_not_tunnel) {
    for (int digits = 4; digits <= 12; digits += 4) {
        sinew_sim *sim = run(format("run: {end: 100}\nmodules:\n  p: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
                                    "  tick: {type: Event, at: 49.992 - 1e-%d, set: {p.x: p.x}}\n"
                                    "  hit: {type: Event, when: 'hypot(p.x - 50, 0.006) < 0.01'}\n",
                                    digits));
        NEAR(get(sim, "hit.time"), 49.992, 1e-11);
    }
}

static const char *const controlled[] = {"integrator: auto", "integrator: dopri5", "integrator: bdf"};

Test(conditions, a_state_that_rises_flat_from_zero_crosses_it_once) {
    for (size_t k = 0; k < 3; k++)
        for (int power = 1; power <= 12; power++) {
            sinew_sim *sim = run_with(controlled[k], 2,
                                      format("modules:\n"
                                             "  p: {type: Equations, states: {x: 0}, der: {x: t^%d}}\n"
                                             "  below: {type: Event, when: p.x < 0}\n"
                                             "  above: {type: Event, when: p.x > 0}\n",
                                             power));
            const char *label = format("%s, power %d", controlled[k], power);
            CLOSE(sim, "below.fired", 0, 0, label);
            CLOSE(sim, "above.fired", 1, 0, label);
            CLOSE(sim, "above.time", 0, 1e-7, label);
        }
}

// The last body's speed is a sum of Bessel functions, which stays positive until the wave has passed.
Test(conditions, the_error_ahead_of_a_wave_fires_nothing) {
    for (size_t k = 0; k < 3; k++)
        for (int bodies = 4; bodies <= 12; bodies += 4) {
            sinew_sim *sim =
                run_with(controlled[k], bodies / 2.0,
                         format("params: {n: %d}\n"
                                "modules:\n"
                                "  b: {type: Body, count: n, m: 1, s: i, v: i == 0}\n"
                                "  tie: {type: Spring, count: n - 1, b0: \"b[i]\", b1: \"b[i + 1]\", k: 1}\n"
                                "  back: {type: Event, when: \"b[n - 1].v < 0\"}\n"
                                "  behind: {type: Event, when: \"b[n - 1].s < n - 1\"}\n"
                                "  forth: {type: Event, when: \"b[n - 1].v > 0\"}\n"
                                "  not_back: {type: Event, when: \"b[n - 1].v >= 0\"}\n",
                                bodies));
            const char *label = format("%s, %d bodies", controlled[k], bodies);
            CLOSE(sim, "back.fired + behind.fired", 0, 0, label);
            CLOSE(sim, "forth.fired", 1, 0, label);
            CLOSE(sim, "not_back.fired", 1, 0, label);
        }
}

Test(conditions, a_body_that_has_lain_still_is_seen_to_move_at_once) {
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = run_with(controlled[k], 3,
                                  "modules:\n"
                                  "  b: {type: Body, m: 1}\n"
                                  "  push: {type: Force, body: b, f: \"max(t - 1, 0)\"}\n"
                                  "  moves: {type: Event, when: b.v > 0}\n"
                                  "  has_moved: {type: Event, when: b.s > 0}\n");
        CLOSE(sim, "moves.time", 1, 1e-9, controlled[k]);
        CLOSE(sim, "has_moved.time", 1, 1e-7, controlled[k]);
    }
}

Test(conditions, an_equality_is_passed_through_but_not_jumped_over_at_any_scale) {
    EACH_METHOD(method)
        for (int power = -12; power <= 12; power += 12) {
            sinew_sim *sim = run_with(*method, 3,
                                      format(CLOCK "  passed: {type: Event, when: '1e%d*sin(p.x) == 0.3e%d'}\n"
                                                   "  jumped: {type: Event, when: '1e%d*floor(p.x) == 1.5e%d'}\n",
                                             power, power, power, power));
            CLOSE(sim, "passed.fired", 2, 0, *method);
            CLOSE(sim, "jumped.fired", 0, 0, *method);
        }
}
