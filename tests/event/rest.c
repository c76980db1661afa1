#include "methods.h"

#include <stdlib.h>

#define BALL "modules:\n  gravity: {type: Gravity}\n  ball: {type: Body, m: 1, s: 1}\n"
#define BOUNCE "  bounce: {type: Event, when: ball.s < 0, set: {ball.v: -0.7*ball.v}}\n"

static const double g = 9.81;

// Of a ball dropped from 1.
static double height_at(double time, double restitution) {
    double speed = sqrt(2 * g);
    if (time < speed / g) return 1 - g * time * time / 2;
    time -= speed / g;
    for (int bounce = 0; bounce < 100; bounce++) {
        speed *= restitution;
        if (time < 2 * speed / g) return speed * time - g * time * time / 2;
        time -= 2 * speed / g;
    }
    return 0;
}

Test(rest, a_ball_follows_every_bounce_and_then_rests) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 20,
                                  BALL BOUNCE "  other: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -x}}\n"
                                              "  out: {type: Tracker, every: 0.01, track: [ball.s]}\n");
        table rows = read_table("out.csv");
        for (long row = 0; row <= 2000; row++) NEAR(cell(rows, row, "ball.s"), height_at((double)row / 100, 0.7), 1e-8);
        CLOSE(sim, "bounce.time", sqrt(2 / g) * 1.7 / 0.3, 1e-4, *method);
        CLOSE(sim, "ball.v", 0, 1e-12, *method);
        CLOSE(sim, "other.x", cos(20), 1e-6, *method);
    }
}

Test(rest, it_rests_under_methods_of_low_order) {
    static const char *const names[] = {"euler", "semi_implicit", "verlet", "heun", "midpoint", "rk3"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        for (int tenths = 0; tenths <= 9; tenths++) {
            const char *method = format("integrator: %s, dt: 0.00%d", names[k], 5 - tenths / 2);
            sinew_sim *sim = run_with(
                method, 15,
                format(BALL "  bounce: {type: Event, when: ball.s < 0, set: {ball.v: -0.%d*ball.v}}\n", tenths));
            CLOSE(sim, "abs(ball.s) + abs(ball.v)", 0, 1e-9, format("%s, 0.%d", method, tenths));
        }
}

Test(rest, however_the_bounce_is_written) {
    static const char *const bounces[] = {
        "when: ball.s <= 0, set: {ball.v: -0.5*ball.v}",
        "when: ball.s < 0 and ball.v < 0, set: {ball.v: -0.5*ball.v}",
        "when: ball.s <= 0 and ball.v <= 0, set: {ball.v: -0.5*ball.v, ball.s: 0}",
        "when: ball.s < 0, set: {ball.s: 0, ball.v: 0.5*abs(ball.v)}",
        "when: ball.s < 0, set: {ball.v: 0}",
        "when: ball.s + 1000 < 1000, set: {ball.v: -0.5*ball.v}",
        "when: gap.y < 0, set: {ball.v: gap.back}",
        "when: rod.length < 5, set: {ball.v: -0.5*ball.v}",
        "when: ball.s < 0, set: {ball.v: \"if(ball.v > -0.1, 0, -0.5*ball.v)\"}",
    };
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof bounces / sizeof *bounces; k++) {
            sinew_sim *sim = run_with(*method, 5,
                                      format(BALL "  gap: {type: Equations, vars: {y: 2*ball.s, back: -ball.v/2}}\n"
                                                  "  base: {type: Body, s: -5}\n"
                                                  "  rod: {type: Spring, b0: base, b1: ball, k: 0}\n"
                                                  "  lift: {type: Force, body: ball, f: \"if(t > 4, 11.81, 0)\"}\n"
                                                  "  bounce: {type: Event, %s}\n",
                                             bounces[k]));
            CLOSE(sim, "ball.s", 1, 1e-7, format("%s, %s", *method, bounces[k]));
            cr_assert(get(sim, "bounce.time") < 2, "%s, %s", *method, bounces[k]);
        }
}

Test(rest, a_ball_may_start_on_the_floor) {
    static const char *const conditions[] = {"p.h < 0", "p.h <= 0", "p.h <= 0 and p.v < 0"};
    EACH_METHOD(method)
        for (size_t k = 0; k < 3; k++) {
            sinew_sim *sim = run_with(*method, 2,
                                      format("modules:\n"
                                             "  p: {type: Equations, states: {h: 0, v: 0}, der: {h: v, v: -9.81}}\n"
                                             "  bounce: {type: Event, when: %s, set: {p.h: 0, p.v: -0.8*p.v}}\n",
                                             conditions[k]));
            CLOSE(sim, "abs(p.h) + abs(p.v)", 0, 1e-9, format("%s, %s", *method, conditions[k]));
        }
}

Test(rest, bounces_that_take_decades_are_the_same) {
    sinew_sim *sim = run("run: {end: 1e9}\nmodules:\n  gravity: {type: Gravity, g: 9.81e-18}\n"
                         "  ball: {type: Body, m: 1, s: 2}\n"
                         "  bounce: {type: Event, when: ball.s < 1, set: {ball.v: -0.7*ball.v}}\n");
    NEAR(get(sim, "ball.s"), 1 + height_at(1, 0.7), 1e-7);
}

Test(rest, a_force_that_begins_presses_it_down_at_once) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 3,
                                  "modules:\n"
                                  "  ball: {type: Body, m: 1}\n"
                                  "  press: {type: Force, body: ball, f: -(t > 1)}\n"
                                  "  falls: {type: Event, when: ball.v < 0}\n" BOUNCE);
        CLOSE(sim, "ball.s", 0, 1e-9, *method);
        CLOSE(sim, "bounce.time", 1, 1e-9, *method);
    }
}

Test(rest, a_growing_force_lifts_it_at_the_right_time) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 6, BALL BOUNCE "  lift: {type: Force, body: ball, f: 9.81*(t/5.003)^3}\n");
        double x = 6 / 5.003;
        CLOSE(sim, "ball.s", g * 5.003 * 5.003 * (pow(x, 5) / 20 - x * x / 2 + 0.75 * x - 0.3), 1e-7, *method);
        cr_assert(get(sim, "bounce.time") < 5);
    }
}

Test(rest, a_kick_or_a_move_ends_it) {
    EACH_METHOD(method) {
        sinew_sim *sim = load_with(*method, 20,
                                   BALL BOUNCE "  up: {type: Event, at: 4, set: {ball.v: 3}}\n"
                                               "  down: {type: Event, at: 8, set: {ball.v: -3}}\n");
        OK(sim, sinew_run_until(sim, 4.2));
        CLOSE(sim, "ball.s", 0.6 - g * 0.02, 1e-8, *method);
        OK(sim, sinew_run_until(sim, 8.2));
        CLOSE(sim, "ball.s", 0.42 - g * 0.02, 1e-8, *method);
        OK(sim, sinew_run_until(sim, 12));
        write_number(sim, "ball.s", 1);
        OK(sim, sinew_run_until(sim, 13));
        CLOSE(sim, "ball.s", height_at(1, 0.7), 1e-8, *method);
    }
}

Test(rest, counted_balls_slide_on_and_off_a_table) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 5,
                                  "dimensions: 3\nmodules:\n"
                                  "  gravity: {type: Gravity}\n"
                                  "  ball: {type: Body, count: 12, m: 1, s: [0, 0, 1 + i/10], v: [i, 1, 0]}\n"
                                  "  bounce: {type: Event, count: 12, when: \"ball[i].s.z < 0 and ball[i].s.x < 51\",\n"
                                  "           set: {\"ball[i].v.z\": \"-0.5*ball[i].v.z\"}}\n");
        CLOSE(sim, "max(abs(ball[:11].s.z))", 0, 1e-9, *method);
        CLOSE(sim, "ball[7].s.x", 35, 1e-9, *method);
        CLOSE(sim, "ball[11].s.z", -g / 2 * pow(5 - 51.0 / 11, 2), 1e-7, *method);
    }
}

// It leaves a frictionless dome where the cosine of its angle from the top has fallen to (2 + v^2/(g r))/3.
Test(rest, a_bead_slides_over_a_dome_and_flies_off) {
    EACH_METHOD(method) {
        sinew_sim *sim =
            run_with(*method, 1,
                     "dimensions: 2\nmodules:\n"
                     "  gravity: {type: Gravity}\n"
                     "  b: {type: Body, m: 1, s: [0, 1], v: [1, 0]}\n"
                     "  dome: {type: Event, when: norm(b.s) < 1, set: {b.v: \"b.v - 1.5*dot(b.v, b.s)*b.s\"}}\n");
        double cosine = (2 + 1 / g) / 3;
        CLOSE(sim, "b.v.x", sqrt(g * cosine) * cosine, 1e-6, *method);
        CLOSE(sim, "b.kinetic + 9.81*b.s.y", 0.5 + g, 1e-6, *method);
    }
}

Test(rest, it_rides_a_moving_floor) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 10,
                                  BALL "  bounce: {type: Event, when: ball.s < 0.3*sin(2*t),\n"
                                       "           set: {ball.v: 0.6*cos(2*t) - 0.5*(ball.v - 0.6*cos(2*t))}}\n");
        CLOSE(sim, "ball.s", 0.3 * sin(20), 1e-6, *method);
        cr_assert(get(sim, "bounce.time") < 3, "%s", *method);
    }
}

Test(rest, balls_rest_on_each_other) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 7,
                                  "modules:\n"
                                  "  gravity: {type: Gravity}\n"
                                  "  b: {type: Body, count: 3, m: 1, s: 0.5 + 1.3*i}\n"
                                  "  lift: {type: Force, body: \"b[0]\", f: \"if(t > 6, 3*11.81, 0)\"}\n"
                                  "  floor: {type: Event, when: \"b[0].s < 0\", set: {\"b[0].v\": \"-0.5*b[0].v\"}}\n"
                                  "  hit: {type: Event, count: 2, when: \"b[i + 1].s - b[i].s < 1\",\n"
                                  "        set: {\"b[i].v\": \"0.25*b[i].v + 0.75*b[i + 1].v\",\n"
                                  "              \"b[i + 1].v\": \"0.75*b[i].v + 0.25*b[i + 1].v\"}}\n");
        CLOSE(sim, "b[0].s", 1, 1e-6, *method);
        CLOSE(sim, "b[2].s", 3, 1e-6, *method);
    }
}

Test(rest, a_level_stays_at_its_limit_until_the_flow_turns) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 4,
                                  "modules:\n"
                                  "  tank: {type: Equations, states: {h: 1, c: 1}, der: {h: t - 3, c: -1}}\n"
                                  "  empty: {type: Event, when: tank.h < 0, set: {tank.h: 0}}\n"
                                  "  spent: {type: Event, when: tank.c < 0.25, set: {tank.c: 0.25}}\n");
        CLOSE(sim, "tank.h", 0.5, 1e-8, *method);
        CLOSE(sim, "tank.c", 0.25, 1e-12, *method);
        CLOSE(sim, "empty.fired", 1, 0, *method);
    }
}

Test(rest, an_elastic_ball_never_rests) {
    EACH_METHOD(method) {
        sinew_sim *sim =
            run_with(*method, 20, BALL "  bounce: {type: Event, when: ball.s < 0, set: {ball.v: -ball.v}}\n");
        CLOSE(sim, "ball.s", height_at(20, 1), 1e-6, *method);
    }
}

Test(rest, a_ball_that_rests_on_the_floor_still_meets_the_wall) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 8,
                                  "dimensions: 2\nmodules:\n"
                                  "  gravity: {type: Gravity}\n"
                                  "  b: {type: Body, m: 1, s: [0, 1], v: [1, 0]}\n"
                                  "  box: {type: Event, when: b.s.y < 0 or b.s.x > 5,\n"
                                  "        set: {b.v.y: \"if(b.s.y < 1e-6, -0.7*b.v.y, b.v.y)\",\n"
                                  "              b.v.x: \"if(b.s.x > 4.999, -b.v.x, b.v.x)\"}}\n");
        CLOSE(sim, "b.s.x", 2, 1e-9, *method);
        CLOSE(sim, "b.s.y", 0, 1e-9, *method);
    }
}

static const char *one_event_for(int count, const char *height, const char *condition) {
    return format("modules:\n"
                  "  gravity: {type: Gravity}\n"
                  "  b: {type: Body, count: %d, m: 1, s: %s}\n"
                  "  e: {type: Event, when: \"%s\", set: {\"b[*].v\": \"if(b[*].s <= 1e-9, -0.7*b[*].v, b[*].v)\"}}\n",
                  count, height, condition);
}

// A fall from h is that from 1, with times scaled by the root of h.
Test(rest, each_alternative_rests_by_itself) {
    static const char *const conditions[] = {"b[0].s < 0 or b[1].s < 0 or b[2].s < 0", "min(b[*].s) < 0",
                                             "t > 0.1 and not (b[0].s >= 0 and min(b[1].s, b[2].s) >= 0)",
                                             "max(-b[*].s) >= 0"};
    EACH_METHOD(method)
        for (size_t k = 0; k < 8; k++) {
            const double top = k % 2 ? 3 : 1; // of the last ball; equal ones land together
            const char *label = format("%s, %s, %g", *method, conditions[k / 2], top);
            sinew_sim *sim = load_with(*method, 6, one_event_for(3, k % 2 ? "1 + i" : "1", conditions[k / 2]));
            OK(sim, sinew_run_until(sim, 3));
            CLOSE(sim, "b[2].s", top * height_at(3 / sqrt(top), 0.7), 1e-7, label);
            OK(sim, sinew_run(sim));
            CLOSE(sim, "max(abs(b[*].s) + abs(b[*].v))", 0, 1e-8, label);
        }
}

// In each, the floor lasts until t = 5.
Test(rest, alternatives_may_share_a_floor) {
    static const char *const conditions[] = {
        "ball.s < 0 and (t < 4 or t < 5)", "if(t < 4, ball.s < 0, ball.s < 0 and t < 5)",
        "ball.s < 0 and (p.x < 4 or p.x > 3 and p.x < 5)", "ball.s <= 0 and (p.x < 4 or p.x > 3 and p.x < 5)",
        "if(p.x < 4.003, ball.s < 0, 2*ball.s <= 0 and p.x < 5)"};
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof conditions / sizeof *conditions; k++) {
            const char *model = format(BALL "  p: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
                                            "  e: {type: Event, when: \"%s\", set: {ball.v: -0.7*ball.v}}\n",
                                       conditions[k]);
            CLOSE(run_with(*method, 6, model), "ball.s", -g / 2, 1e-6, format("%s, %s", *method, conditions[k]));
        }
}

Test(rest, an_event_for_too_many_bodies_says_what_to_write) {
    EACH_METHOD(method) {
        CONTAINS(failure_with(*method, 9, one_event_for(20, "1 + i", "min(b[*].s) < 0")), "an event of its own");
        CONTAINS(failure_with(*method, 9, one_event_for(3, "1 + i", "2*min(b[*].s) < 0")), "an event of its own");
    }
}

Test(rest, a_bounce_may_not_throw_a_launched_ball_through_the_floor) {
    const char *launch = "modules:\n  gravity: {type: Gravity}\n  ball: {type: Body, m: 1, v: 5}\n"
                         "  e: {type: Event, set: {ball.v: -0.7*ball.v}, when: ball.s";
    EACH_METHOD(method) {
        CONTAINS(failure_with(*method, 1, format("%s <= 0}\n", launch)), "e bounces the wrong way at t = 0");
        CLOSE(run_with(*method, 1, format("%s < 0}\n", launch)), "ball.s", 5 - g / 2, 1e-8, *method);
        CLOSE(run_with(*method, 1, format("%s <= 0 and ball.v < 0}\n", launch)), "ball.s", 5 - g / 2, 1e-8, *method);
    }
}

static void check_resuming(const char *method, const char *model) {
    sinew_sim *whole = run_with(method, 9, model);
    for (int hundredths = 50; hundredths < 900; hundredths += 41) {
        sinew_sim *first = run_with(method, hundredths / 100.0, model), *second = load_with(method, 9, model);
        void *bytes = NULL;
        size_t size = 0;
        OK(first, sinew_save_to_memory(first, &bytes, &size));
        OK(second, sinew_resume_from_memory(second, bytes, size));
        free(bytes);
        OK(second, sinew_run(second));
        CLOSE(second, "ball.s", get(whole, "ball.s"), 0, format("%s, %d", method, hundredths));
        CLOSE(second, "bounce.fired", get(whole, "bounce.fired"), 0, format("%s, %d", method, hundredths));
    }
}

Test(rest, checkpoints_and_rows_change_no_bit) {
    const char *model = BALL BOUNCE "  lift: {type: Force, body: ball, f: \"if(t > 3, 11*sin(law.u), 0)\"}\n"
                                    "  law: {type: Equations, every: 0.25, vars: {u: 2*t}}\n";
    check_resuming("dt: 0.01", model);
    check_resuming("dt: 0.01, integrator: abm4", model);
    check_resuming("dt: 0.01, integrator: verlet", model);
    check_resuming("dt: 0.01", BALL "  high: {type: Body, m: 1, s: 3}\n"
                                    "  bounce: {type: Event, when: high.s < 0 or ball.s < 0,\n"
                                    "           set: {ball.v: \"if(ball.s < 1e-9, -0.7*ball.v, ball.v)\",\n"
                                    "                 high.v: \"if(high.s < 1e-9, -0.7*high.v, high.v)\"}}\n");
    const char *tracked = format("%s  out: {type: Tracker, every: 0.0137, track: [ball.a]}\n", model);
    EACH_METHOD(method)
        CLOSE(run_with(*method, 9, tracked), "ball.s", get(run_with(*method, 9, model), "ball.s"), 0, *method);
}

Test(rest, a_bead_stays_in_its_bowl_under_a_crude_method) {
    sinew_sim *sim =
        run_with("integrator: euler, dt: 0.002", 10,
                 "dimensions: 2\nmodules:\n"
                 "  gravity: {type: Gravity}\n"
                 "  b: {type: Body, m: 1, s: [0.6, -0.7]}\n"
                 "  bowl: {type: Event, when: norm(b.s) > 1, set: {b.v: \"b.v - 1.1*dot(b.v, b.s)*b.s\"}}\n");
    NEAR(get(sim, "norm(b.s)"), 1, 1e-8);
}

Test(rest, a_ball_beyond_the_floor_never_falls_on_in_silence) {
    const char *model = "modules:\n  gravity: {type: Gravity, g: 10}\n  ball: {type: Body, m: 1, s: -0.1, v: %g}\n"
                        "  bounce: {type: Event, when: ball.s < 0, set: {%s}}\n";
    const char *bounce = "ball.v: -0.5*ball.v";
    EACH_METHOD(method) {
        for (int v = -1; v <= 1; v++)
            CONTAINS(failure_with(*method, 5, format(model, (double)v, bounce)), "already 0.1 past the boundary");
        CLOSE(run_with(*method, 5, format(model, -4.0, bounce)), "ball.s", 0, 1e-6, *method);
        CLOSE(run_with(*method, 5, format(model, -1.0, "ball.s: 0, ball.v: 0.5*abs(ball.v)")), "ball.s", 0, 1e-6,
              *method);
        CLOSE(run_with(*method, 1, format(model, -1.0, "ball.v: 0.5*ball.v")), "ball.v", -10.5, 1e-6, *method);
    }
}

Test(rest, a_body_beyond_a_wall_is_refused_however_late_it_is_pushed) {
    const char *model = "modules:\n  a: {type: Body, m: 1, s: -0.1, v: %s}\n"
                        "  push: {type: Force, body: a, f: \"%s\"}\n"
                        "  e: {type: Event, when: a.s < 0, set: {a.v: %s}}\n";
    static const char *const cases[][3] = {
        {"0", "-10*t", "-0.5*a.v"},
        {"-0.001", "if(t > 0.2, -2, 0)", "-0.5*a.v"},
        {"0", "0.1 - 10*t", "-0.5*a.v"},
        {"-1", "-10", "0.5*abs(a.v)"},
    };
    EACH_METHOD(method) {
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
            CONTAINS(failure_with(*method, 1, format(model, cases[k][0], cases[k][1], cases[k][2])), "cannot bounce");
        CLOSE(run_with(*method, 1, format(model, "0", "2", "-0.5*a.v")), "a.s", 0.9, 1e-7, *method);
    }
}

Test(rest, a_halt_that_is_true_at_the_start_fires_once) {
    const char *model = "modules:\n  g: {type: Gravity}\n  a: {type: Body, m: 1, s: 10, v: -20}\n"
                        "  chute: {type: Event, when: a.s < 100, set: {a.v: 0}}\n";
    EACH_METHOD(method) CLOSE(run_with(*method, 1, model), "a.s", 10 - 9.81 / 2, 1e-7, *method);
}

Test(rest, a_resumed_run_remembers_a_body_beyond_a_wall) {
    const char *model = "modules:\n  a: {type: Body, m: 1, s: -0.1}\n  push: {type: Force, body: a, f: 0.1 - t}\n"
                        "  e: {type: Event, when: a.s < 0, set: {a.v: -0.5*a.v}}\n";
    sinew_sim *first = run_with("dt: 0.01", 0.1, model), *second = load_with("dt: 0.01", 1, model);
    void *bytes = NULL;
    size_t size = 0;
    OK(first, sinew_save_to_memory(first, &bytes, &size));
    OK(second, sinew_resume_from_memory(second, bytes, size));
    free(bytes);
    cr_assert(sinew_run(second) == SINEW_FAILED);
    CONTAINS(sinew_error(second), "cannot bounce");
}

Test(rest, a_depth_of_rounding_is_on_the_boundary) {
    const char *model = "modules:\n  a: {type: Body, m: 1, s: %s, v: %g}\n  push: {type: Force, body: a, f: %s}\n"
                        "  e: {type: Event, when: %s, set: {a.v: -0.5*a.v}}\n";
    static const char *const walls[][2] = {{"0.3", "a.s < 0.1 + 0.2"},
                                           {"0.3", "a.s <= 0.1 + 0.2"},
                                           {"0.3", "a.s < 0.1 + 0.2 and a.v < 0"},
                                           {"0.3", "a.s < 0.1 + 0.2 or a.s > 9"},
                                           {"0.3 - 0.1 - 0.2", "a.s < 0"}};
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof walls / sizeof *walls; k++) {
            const char *start = walls[k][0], *when = walls[k][1], *label = format("%s, %s", *method, when);
            const char *height = format("a.s - (%s)", start);
            CLOSE(run_with(*method, 1, format(model, start, 0.0, "-10*t", when)), height, 0, 1e-8, label);
            CLOSE(run_with(*method, 1, format(model, start, 0.0, "-10", when)), height, 0, 1e-8, label);
            CLOSE(run_with(*method, 1, format(model, start, 6.0, "-10", when)), height, 1, 1e-7, label);
            CLOSE(run_with(*method, 1, format(model, start, -12.0, "-10", when)), height, 1, 1e-7, label);
        }
}

Test(rest, set_may_put_it_back_to_within_rounding) {
    const char *tank = "modules:\n  tank: {type: Equations, states: {h: %g}, der: {h: -t}}\n"
                       "  empty: {type: Event, when: tank.h < 0.1 + 0.2, set: {tank.h: 0.3}}\n";
    const char *ball = "modules:\n  gravity: {type: Gravity}\n  ball: {type: Body, m: 1}\n"
                       "  bounce: {type: Event, when: ball.s < 0.1 + 0.2, set: {ball.s: 0.3, ball.v: -0.5*ball.v}}\n";
    EACH_METHOD(method) {
        CLOSE(run_with(*method, 1, format(tank, 0.3)), "tank.h", 0.3, 1e-8, *method);
        CLOSE(run_with(*method, 1, format(tank, 0.1)), "tank.h", 0.3, 1e-8, *method);
        CLOSE(run_with(*method, 1, ball), "ball.s", 0.3, 1e-8, *method);
    }
}

static const char *stack_of(int count, const char *sign) {
    return format("modules:\n  gravity: {type: Gravity}\n  b: {type: Body, count: %d, m: 1, s: 0.1*i}\n"
                  "  floor: {type: Event, when: \"b[0].s %s 0\", set: {\"b[0].v\": \"-0.5*b[0].v\"}}\n"
                  "  hit: {type: Event, count: %d, when: \"b[i + 1].s - b[i].s %s 0.1\",\n"
                  "        set: {\"b[i].v\": \"0.25*b[i].v + 0.75*b[i + 1].v\",\n"
                  "              \"b[i + 1].v\": \"0.75*b[i].v + 0.25*b[i + 1].v\"}}\n",
                  count, sign, count - 1, sign);
}

Test(rest, balls_may_touch_to_within_rounding) {
    const char *cradle = "modules:\n  b: {type: Body, count: 5, m: 1, s: 0.1*i, v: i == 0}\n"
                         "  hit: {type: Event, count: 4, when: \"b[i + 1].s - b[i].s %s 0.1\",\n"
                         "        set: {\"b[i].v\": \"b[i + 1].v\", \"b[i + 1].v\": \"b[i].v\"}}\n";
    EACH_METHOD(method)
        for (const char *const *sign = (const char *const[]){"<", "<=", NULL}; *sign; sign++) {
            const char *label = format("%s, %s", *method, *sign);
            CLOSE(run_with(*method, 1, stack_of(5, *sign)), "b[4].s", 0.4, 1e-7, label);
            sinew_sim *sim = run_with(*method, 1, format(cradle, *sign));
            for (int k = 0; k < 5; k++) CLOSE(sim, format("b[%d].v", k), k == 4, 1e-9, label);
        }
}

Test(rest, a_tall_stack_stands) {
    for (const char *const *method = (const char *const[]){"dt: 0.01", "integrator: auto", NULL}; *method; method++) {
        sinew_sim *sim = run_with(*method, 1, stack_of(150, "<"));
        CLOSE(sim, "b[149].s", 14.9, 1e-9, *method);
        CLOSE(sim, "b[149].v", 0, 1e-9, *method);
        CLOSE(sim, "sum(hit[*].fired)", 149, 5, *method); // rounding may part a pair once more
    }
}

Test(rest, a_light_ball_carries_a_heavy_one) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1,
                                  "modules:\n  a: {type: Body, m: 1}\n  b: {type: Body, m: 1e6, s: 1}\n"
                                  "  gravity: {type: Gravity}\n"
                                  "  hit: {type: Event, when: b.s - a.s < 1,\n"
                                  "        set: {a.v: (a.v + 1e6*b.v)/1000001, b.v: (a.v + 1e6*b.v)/1000001}}\n"
                                  "  floor: {type: Event, when: a.s < 0, set: {a.v: 0}}\n");
        CLOSE(sim, "b.s", 1, 1e-8, *method);
    }
}

// After its first landing, at speed v, a ball's flights take 2*e*v/g/(1 - e) in all.
Test(rest, each_ball_of_a_crowd_keeps_its_own_times) {
    const char *settings[] = {"dt: 0.01", "rtol: 1e-8"};
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = run(format("run: {%s, end: 3}\nmodules:\n  gravity: {type: Gravity, g: 10}\n"
                                    "  ball: {type: Body, count: 70, m: 1, s: 1 + i/70}\n"
                                    "  bounce: {type: Event, count: 70, when: 'ball[i].s < 0',"
                                    " set: {'ball[i].v': '-0.5*ball[i].v'}}\n",
                                    settings[k]));
        for (int i = 0; i < 70; i++) NEAR(get(sim, format("bounce[%d].time", i)), 3 * sqrt((1 + i / 70.0) / 5), 1e-4);
        NEAR(get(sim, "max(abs(ball[*].s) + abs(ball[*].v))"), 0, 1e-9);
    }
}

static const char *resting(const char *settings, const char *more) {
    return format("run: {end: 4%s}\nmodules:\n  gravity: {type: Gravity, g: 10, body: ball}\n"
                  "  ball: {type: Body, m: 2}\n  log: {type: Tracker, every: 0.3, track: [ball.a]}\n"
                  "  floor: {type: Event, when: ball.s < 0, set: {ball.v: -0.5*ball.v}}\n%sset: {ball.s: 0.05}\n",
                  settings, more);
}

Test(rest, a_ball_at_rest_has_no_acceleration) {
    for (int fixed = 0; fixed < 2; fixed++) {
        sinew_sim *sim = run(resting(fixed ? ", dt: 0.007" : "", ""));
        sinew_handle handle;
        double number = 1;
        OK(sim, sinew_find(sim, "ball.a", &handle));
        OK(sim, sinew_read(sim, handle, &number));
        NEAR(number, 0, 1e-12);
        NEAR(get(sim, "ball.f"), -20, 0);
        NEAR(cell(read_table("log.csv"), 0, "ball.a"), -10, 0);
        NEAR(cell(read_table("log.csv"), 5, "ball.a"), 0, 1e-12);
    }
}

// The bounces end at t = 0.3. An accelerometer reads 0 until then, and g afterwards.
Test(rest, the_model_feels_the_acceleration_at_rest) {
    sinew_sim *sim =
        run(resting("", "  e: {type: Equations, states: {x: 0}, vars: {felt: ball.a + 10}, der: {x: felt}}\n"
                        "  cart: {type: Body, m: 1}\n  push: {type: Force, body: cart, f: e.felt}\n"
                        "  law: {type: Equations, every: 1, vars: {held: e.felt}}\n"
                        "  stats: {type: Stats, u: e.felt}\n"
                        "  landed: {type: Event, when: e.felt > 5}\n"));
    NEAR(get(sim, "e.x"), 37, 1e-3);
    NEAR(get(sim, "cart.v"), 37, 1e-3);
    NEAR(get(sim, "stats.integral"), 37, 1e-3);
    NEAR(get(sim, "law.held"), 10, 1e-12);
    NEAR(get(sim, "landed.time"), 0.3, 1e-4);
    NEAR(get(sim, "landed.fired"), 1, 0);
}

Test(rest, an_acceleration_at_rest_cannot_load_another_contact) {
    sinew_sim *sim = load(resting("", "  other: {type: Body, m: 1}\n  push: {type: Force, body: other, f: ball.a - 1}\n"
                                      "  shelf: {type: Event, when: other.s < -0.01, set: {other.v: 0}}\n"));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "use a compliant contact");
}

// The step that holds the jump in the force sinks the ball from its start, while the force is still zero.
Test(rest, a_load_that_begins_within_a_fixed_step_costs_few_events) {
    sinew_sim *sim = run("run: {end: 5, dt: 0.002}\nmodules:\n"
                         "  clock: {type: Equations, states: {x: 0}, der: {x: 1}}\n  ball: {type: Body, m: 1, s: 1}\n"
                         "  push: {type: Force, body: ball,\n"
                         "         f: -2 + 2*sign(0.5 - abs(clock.x - 3.5009)) - ball.s - 0.3*ball.v}\n"
                         "  floor: {type: Event, when: ball.s < 0, set: {ball.v: -0.4*ball.v}}\n");
    NEAR(get(sim, "ball.s"), 0, 1e-9);
    cr_assert_lt(sinew_get_statistics(sim).events, 200);
}
