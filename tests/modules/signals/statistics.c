// Noise and Stats, sampling at a Table's rows, and all the blocks in checkpoints.
#include "../../api/resuming.h"
#include "blocks.h"

static double highest(double t) {
    return 1 + 2 * sin(fmin(t, M_PI / 2));
}

static double mean_so_far(double t) {
    return t == 0 ? 1 : 1 + 2 * (1 - cos(t)) / t;
}

static double mean_of_time_from_its_start(double t) {
    return t < 0.29 ? 0 : (0.3 + t) / 2;
}

Test(stats, are_weighted_by_time_with_the_extremes_between_steps) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 2 * M_PI,
                                  "modules:\n  s: {type: Stats, count: 9, u: 1 + 2*sin(t)}\n"
                                  "  out: {type: Tracker, track: ['s[8].max', 's[8].mean'], every: 0.033}\n");
        CLOSE(sim, "s[0].min", -1, 1e-8, *method);
        CLOSE(sim, "s[0].rms", sqrt(3), 1e-7, *method);
        CLOSE(sim, "s[0].integral", 2 * M_PI, 1e-7, *method);
        check_rows("s[8].max", highest, 1e-8, *method);
        check_rows("s[8].mean", mean_so_far, 1e-6, *method);
    }
}

Test(stats, see_both_sides_of_a_jump_and_never_overshoot_a_limit) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 2,
                                  "modules:\n  p: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
                                  "  reset: {type: Event, when: p.x > 0.777, set: {p.x: -0.1}}\n"
                                  "  saw: {type: Stats, u: p.x}\n  flat: {type: Stats, u: 'min(7*p.x, 1)'}\n");
        CLOSE(sim, "saw.max", 0.777, 1e-9, *method);
        CLOSE(sim, "saw.min", -0.1, 1e-12, *method);
        CLOSE(sim, "flat.max", 1, 1e-8, *method);
    }
}

Test(stats, a_jump_that_a_state_causes_does_not_ring) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 10,
                                  "modules:\n  p: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
                                  "  d: {type: Delay, u: p.x > 2.345, delay: 1}\n  s: {type: Stats, u: d.y}\n");
        CLOSE(sim, "s.max", 1, 1e-6, *method);
        CLOSE(sim, "s.min", 0, 1e-6, *method);
    }
}

Test(stats, an_extreme_may_drive_the_model) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 4,
                                  "modules:\n  s: {type: Stats, u: sin(t)}\n"
                                  "  p: {type: Equations, states: {x: 0}, der: {x: s.max}}\n");
        CLOSE(sim, "p.x", 1 + 4 - M_PI / 2, 1e-7, *method);
    }
}

// The transient is 100 high, and the start is on no step's end. The second Stats starts on one.
Test(stats, leave_out_what_comes_before_their_start) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1.2345 + 2 * M_PI,
                                  "modules:\n  s: {type: Stats, u: 1 + 2*sin(t) + 100*(t < 1), start: 1234.5 ms}\n"
                                  "  ramp: {type: Stats, u: t, start: 0.3}\n  late: {type: Stats, u: 1, start: 9}\n"
                                  "  few: {type: Stats, u: t, every: 1, start: 5}\n"
                                  "  out: {type: Tracker, track: [ramp.mean], every: 0.1}\n");
        CLOSE(sim, "s.max", 3, 1e-8, *method);
        CLOSE(sim, "s.min", -1, 1e-8, *method);
        CLOSE(sim, "s.mean", 1, 1e-7, *method);
        CLOSE(sim, "s.rms", sqrt(3), 1e-7, *method);
        CLOSE(sim, "ramp.min", 0.3, 1e-12, *method);
        CLOSE(sim, "late.max + late.mean + late.rms + late.integral", 0, 0, *method);
        CLOSE(sim, "few.samples", 3, 0, *method);
        CLOSE(sim, "few.mean", 6, 1e-12, *method);
        check_rows("ramp.mean", mean_of_time_from_its_start, 1e-9, *method);
    }
}

Test(stats, resume_on_either_side_of_their_start) {
    const char *yaml = "run: {end: 2, dt: 0.25}\nmodules:\n  s: {type: Stats, u: t, start: 1}\n";
    for (int end = 1; end <= 3; end++) {
        save(run_to_end(load_into("run", yaml, end / 2.0)));
        sinew_sim *sim = run_to_end(resume(load_into("run", yaml, 2)));
        NEAR(get(sim, "s.mean"), 1.5, 1e-12);
        NEAR(get(sim, "s.min"), 1, 1e-12);
    }
}

Test(stats, over_samples) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1.1, "modules:\n  s: {type: Stats, u: 1 + 4*t, every: 0.25}\n");
        CLOSE(sim, "s.min", 1, 0, *method);
        CLOSE(sim, "s.max", 5, 0, *method);
        CLOSE(sim, "s.mean", 3, 0, *method);
        CLOSE(sim, "s.rms", sqrt(11), 1e-15, *method);
        CLOSE(sim, "s.integral", 2.5 + 0.5, 1e-9, *method);
    }
}

Test(noise, has_the_mean_and_spread_asked_for) {
    sinew_sim *sim = run_with("dt: 0.01", 400,
                              "modules:\n  noise: {type: Noise, mean: 3, sigma: 4, every: 0.01}\n"
                              "  s: {type: Stats, u: noise.y}\n  tail: {type: Stats, u: noise.y > 7, every: 0.01}\n");
    NEAR(get(sim, "s.mean"), 3, 0.1);
    NEAR(get(sim, "s.rms"), 5, 0.1);
    NEAR(get(sim, "tail.mean"), erfc(M_SQRT1_2) / 2, 0.01);
}

Test(noise, depends_on_the_seed_the_path_and_the_tick_alone) {
    const char *alone = "modules:\n  n: {type: Noise, count: 2, sigma: 1, every: 0.25}\n";
    double draw = get(run_with("dt: 0.1", 1, alone), "n[1].y");
    sinew_sim *sim = run_with("rtol: 1e-6", 2.1,
                              "modules:\n  other: {type: Noise, sigma: 1, every: 0.5}\n"
                              "  n: {type: Noise, count: 20, sigma: 1, every: 0.5}\n");
    cr_assert_eq(get(sim, "n[1].y"), draw);
    cr_assert_neq(get(sim, "n[0].y"), draw);
    cr_assert_neq(get(run_with("dt: 0.1, seed: 1", 1, alone), "n[1].y"), draw);
}

Test(instants, every_may_name_a_table) {
    write_file("data.csv", "t,y\n-1,0\n0.13,1\n0.5,2\n0.5,3\n0.77,4\n9,5\n");
    EACH_METHOD(method) {
        sinew_sim *sim =
            run_with(*method, 1,
                     "components:\n  Meter:\n    links: [rows]\n    modules:\n"
                     "      s: {type: Stats, u: t, every: rows}\n"
                     "modules:\n  out: {type: Tracker, track: [data.y], every: data}\n"
                     "  meter: {type: Meter, count: 2, rows: data}\n"
                     "  e: {type: Event, every: data}\n  q: {type: Equations, every: data, vars: {at: t}}\n"
                     "  n: {type: Noise, sigma: 1, every: data}\n  pid: {type: PID, error: t, kp: 1, every: data}\n"
                     "  data: {type: Table, file: data.csv}\n");
        CLOSE(sim, "meter[1].s.mean", 1.9 / 4, 1e-15, *method); // a Stats alone counts both rows at 0.5
        CLOSE(sim, "e.fired + n.draws", 6, 0, *method);
        CLOSE(sim, "q.at + pid.y", 1.54, 1e-14, *method);
        table rows = read_table("out.csv");
        cr_assert_eq(rows.rows, 4); // with the closing one
        NEAR(cell(rows, 0, "t"), 0.13, 0);
        NEAR(cell(rows, 2, "data.y"), 4, 1e-14);
    }
    CONTAINS(refusal("run: {start: 100, end: 101}\nmodules:\n  data: {type: Table, file: data.csv}\n"
                     "  s: {type: Stats, u: t, every: data}\n"),
             "nothing would be sampled");
    CONTAINS(refused_block("type: Stats, u: t, every: block"), "lists none");
    CONTAINS(refusal("run: {end: 1}\nmodules:\n  data: {type: Table, file: data.csv, u: 2*t}\n"
                     "  out: {type: Tracker, track: [t], every: data}\n"),
             "lists none");
}

static const char *const diagram =
    "run: {%s, end: 1}\nmodules:\n  noise: {type: Noise, sigma: 0.1, every: 0.07}\n"
    "  outer: {type: PID, error: 1 - late.y + noise.y, kp: 1, ki: 2, kd: 0.1, max: 1.5, every: 0.05}\n"
    "  inner: {type: PID, error: outer.y - brief.y, kp: 2, ki: 1, kd: 0.1, filter_time: 0.1}\n"
    "  plant: {type: TransferFunction, u: inner.y + (t > 0.6), num: [1, 2], den: [1, 2, 3]}\n"
    "  late: {type: Delay, u: plant.y, delay: 0.2 + 0.1*sin(t)}\n  brief: {type: Delay, u: plant.y, delay: 0.003}\n"
    "  s: {type: Stats, u: inner.y}\n  r: {type: Stats, u: plant.y, every: 0.03}\n"
    "  out: {type: Tracker, every: %g, track: [late.y, brief.y, s.min, s.max, s.rms, r.max, r.rms]}\n";

Test(blocks, resume_bit_for_bit) {
    const char *methods[] = {"dt: 0.01", "integrator: abm4, dt: 0.01", "integrator: verlet, dt: 0.01"};
    const double pauses[] = {0.01, 0.33, 0.6, 0.7};
    for (size_t k = 0; k < 12; k++) {
        const char *yaml = format(diagram, methods[k / 4], 0.01), *folder = format("parts%zu", k);
        run_to_end(load_into("whole", yaml, 2));
        save(run_to_end(load_into(folder, yaml, pauses[k % 4])));
        run_to_end(resume(load_into(folder, yaml, 2)));
        SAME_FILES("whole/out.csv", format("%s/out.csv", folder));
    }
}

Test(blocks, agree_between_methods_and_whatever_is_tracked) {
    double reference = get(run(format(diagram, "dt: 0.001", 1.0)), "s.rms");
    EACH_METHOD(method) {
        double sparse = get(run(format(diagram, *method, 1.0)), "s.rms");
        cr_assert_eq(get(run(format(diagram, *method, 0.0017)), "s.rms"), sparse, "%s", *method);
        cr_assert(fabs(sparse - reference) < 1e-5, "%s: %.17g, not %.17g", *method, sparse, reference);
    }
}

Test(stats, see_the_force_that_holds_a_stuck_block) {
    sinew_sim *sim = run("run: {end: 4*pi}\nmodules:\n"
                         "  block: {type: Body, m: 2}\n"
                         "  pull: {type: Force, body: block, f: 2*sin(t)}\n"
                         "  friction: {type: Force, body: block, f: -6*sign(block.v)}\n"
                         "  s: {type: Stats, u: friction.f}\n"
                         "  a: {type: Stats, u: block.a}\n");
    NEAR(get(sim, "s.max"), 2, 1e-7);
    NEAR(get(sim, "s.min"), -2, 1e-7);
    NEAR(get(sim, "s.rms"), sqrt(2), 1e-7);
    NEAR(get(sim, "a.max"), 0, 1e-12);
}

// The sawtooth rises from 0.5, falls to 0 at t = 0.5, and so keeps a minimum of 0.
Test(stats, an_extreme_at_a_jump_is_read_from_then_on) {
    sinew_sim *sim = run("run: {end: 3}\nmodules:\n"
                         "  e: {type: Equations, states: {x: 0.5, area: 0}, der: {x: 1, area: s.min}}\n"
                         "  s: {type: Stats, u: e.x % 1}\n");
    NEAR(get(sim, "e.area"), 0.25, 1e-6);
}
