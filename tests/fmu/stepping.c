#include "host.h"

#include <float.h>

static const char *const methods[] = {"dt: 0.01", "dt: 0.01, integrator: abm4", "dt: 0.01, integrator: verlet",
                                      "rtol: 1e-10", "integrator: dopri5"};
static const char *const outputs[] = {"body.s", "late.y", "stats.integral", "hit.fired"};

static void expect_outputs(fmu *self, sinew_sim *sim, double tolerance) {
    for (size_t k = 0; k < sizeof outputs / sizeof *outputs; k++)
        NEAR(value(self, outputs[k]), get(sim, outputs[k]), tolerance);
    release(self);
}

static fmu *begin(const char *name, double stop) {
    fmu *self = instantiate(name);
    cr_assert_eq(initialize(self, 0, stop), FINE, "%s", self->log);
    return self;
}

Test(stepping, communication_steps_change_no_bit) {
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) {
        export_as("model", busy_model(methods[k], "3"), k % 2 ? BUSY_PORTS : BUSY_PORTS " --fmi 2");
        sinew_sim *sim = run(busy_model(methods[k], "3"));
        for (int count = 1; count < 3000; count *= 7) {
            fmu *self = begin("model", 2);
            for (int step = 0; step < count; step++) {
                set(self, "in.push", 3);
                advance(self, 1, 2.0 / count);
                cr_assert(value(self, "stats.integral") > 0);
            }
            expect_outputs(self, sim, 0);
        }
    }
}

Test(stepping, a_held_input_acts_as_the_same_steps_in_the_model_would) {
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) {
        export_as("model", busy_model(methods[k], "0"), BUSY_PORTS);
        sinew_sim *sim = run(busy_model(methods[k], "5*(t >= 0.375) - 9*(t >= 1.0625)"));
        for (int parts = 1; parts < 10; parts *= 3) {
            fmu *self = begin("model", 2);
            advance(self, 6 * parts, 0.0625 / parts);
            set(self, "in.push", 5);
            advance(self, 11 * parts, 0.0625 / parts);
            set(self, "in.push", -4);
            advance(self, 15 * parts, 0.0625 / parts);
            expect_outputs(self, sim, k < 3 ? 1e-11 : 1e-6);
        }
    }
}

static fmu *drive(int parts, bool with_states) {
    fmu *self = begin("model", 2);
    for (int step = 0; step < 512; step++) {
        set(self, "in.push", step / 100.0);
        advance(self, parts, 1.0 / 256 / parts);
        void *state = NULL;
        if (with_states && step % 5 == 0) CALL(self, "GetFMUState", (void *, void **), self->instance, &state);
        if (with_states && step % 10 == 0) CALL(self, "SetFMUState", (void *, void *), self->instance, state);
        CALL(self, "FreeFMUState", (void *, void **), self->instance, &state);
    }
    return self;
}

// The run knows of each change ahead, and so finds the bounces on other steps.
Test(stepping, an_input_may_change_several_times_in_a_step_of_the_model) {
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k += 3) {
        export_as("model", busy_model(methods[k], "0"), BUSY_PORTS);
        fmu *plain = drive(1, false), *finer = drive(2, false), *interrupted = drive(1, true);
        NEAR(value(finer, "body.s"), value(plain, "body.s"), 0);
        NEAR(value(interrupted, "body.s"), value(plain, "body.s"), k < 3 ? 0 : 1e-7);
        expect_outputs(plain, run(busy_model(methods[k], "floor(256*t)/100")), 1e-6);
        release(finer), release(interrupted);
    }
}

Test(stepping, params_and_sums_can_be_inputs) {
    fmu *self =
        start("params: {pull: 2, twice: 2*pull}\nrun: {end: 1}\nmodules:\n"
              "  gravity: {type: Gravity, g: twice}\n  ball: {type: Body, count: 3, m: 2}\n",
              "--input pull --input 'ball[1].f' --input 'ball[*].m' --output 'ball[*].v' --output 'a=ball[1].a'");
    advance(self, 1, 0.5);
    set(self, "pull", 3);
    set(self, "ball[1].f", 8);
    set(self, "ball[*].m", 4);
    NEAR(value(self, "a"), -6 + 8 / 4.0, 1e-14);
    advance(self, 9, 0.5); // far past the model's own end
    NEAR(value(self, "ball[0].v"), -4 * 0.5 - 6 * 4.5, 1e-10);
    NEAR(value(self, "ball[1].v"), -4 * 0.5 - 4 * 4.5, 1e-10);
    release(self);
}

Test(stepping, parameters_lists_and_the_start_time_reach_the_initial_values) {
    const char *model = "params: {gain: [1, 2, 3], total: 'gain[0] + gain[2]'}\nrun: {dt: 0.1, end: 1}\nmodules:\n"
                        "  p: {type: Equations, states: {x: total + u}, der: {x: t}, vars: {u: 0}}\n";
    for (int version = 2; version <= 3; version++) {
        const char *name = format("model%d", version);
        export_as(name, model, format("--fmi %d --input p.u --output p.x --set 'gain[0]=5'", version));
        fmu *self = instantiate(name);
        for (int round = 0; round < 2; round++) {
            NEAR(value(self, "total"), 8, 0);
            if (version == 2) set(self, "gain[2]", 30);
            if (version == 3) cr_assert_eq(try_set(self, "gain", (double[]){5, 2, 30}, 3), FINE);
            set(self, "p.u", 100);
            cr_assert_eq(initialize(self, 4, 6), FINE);
            NEAR(value(self, "total"), 35, 0);
            advance(self, 4, 0.5);
            NEAR(value(self, "p.x"), 135 + (36 - 16) / 2.0, 1e-12);
            NEAR(value(self, "time"), 6, 0);
            cr_assert_eq(CALL(self, "Reset", (void *), self->instance), FINE);
        }
        release(self);
    }
}

Test(stepping, a_distant_stop_is_as_good_as_none) {
    static const char *const runs[] = {"end: 0.5, dt: 0.001", "end: 0.5, rtol: 1e-10", "end: inf, dt: 0.001",
                                       "end: 0, dt: 0.001"};
    static const double stops[] = {1e9, 1e99, DBL_MAX, INFINITY};
    for (size_t k = 0; k < sizeof runs / sizeof *runs; k++) {
        const char *name = format("case%zu", k);
        export_as(name,
                  format("run: {%s}\nmodules:\n  e: {type: Equations, states: {x: 0}, der: {x: cos(t)}}\n"
                         "  held: {type: Equations, every: 0.25, vars: {x: e.x}}\n",
                         runs[k]),
                  format("--output held.x --fmi %zu", 2 + k % 2));
        for (size_t j = 0; j < sizeof stops / sizeof *stops; j++) {
            fmu *self = instantiate(name);
            cr_assert_eq(initialize(self, 0, stops[j]), FINE, "%s", self->log);
            advance(self, 11, 0.3);
            NEAR(value(self, "held.x"), sin(3.25), 1e-8);
            release(self);
        }
    }
}

Test(stepping, a_distant_stop_is_reached_and_not_passed) {
    export_as("model", "run: {end: 0.001}\nmodules: {ball: {type: Body, m: 1, v: 2}}\n", "--output ball.s");
    fmu *self = instantiate("model");
    cr_assert_eq(initialize(self, 0, 3), FINE, "%s", self->log);
    advance(self, 3, 1);
    NEAR(value(self, "ball.s"), 6, 1e-12);
    cr_assert_eq(try_step(self, 1), FAILED);
    CONTAINS(self->log, "past the stop time");
    release(self);
}

Test(stepping, a_stop_is_reported_with_its_time) {
    const char *model = "run: {end: 9}\nmodules:\n  gravity: {type: Gravity, g: 10}\n  ball: {type: Body, m: 1, s: 5}\n"
                        "  land: {type: Event, when: ball.s < 0, stop: true}\n";
    for (int version = 2; version <= 3; version++) {
        const char *name = format("model%d", version);
        export_as(name, model, format("--fmi %d --output ball.v", version));
        fmu *self = begin(name, NAN);
        advance(self, 3, 0.3);
        cr_assert(!self->stopped);
        cr_assert_eq(try_step(self, 0.3), version == 2 ? DISCARDED : FINE);
        cr_assert(self->stopped);
        NEAR(self->time, 1, 1e-12);
        NEAR(value(self, "ball.v"), -10, 1e-11);
        cr_assert_eq(CALL(self, "Terminate", (void *), self->instance), FINE);
        release(self);
    }
}

static void expect_error(fmu *self, int status, const char *message) {
    cr_assert_eq(status, FAILED);
    CONTAINS(self->log, "3 logStatusError: ");
    CONTAINS(self->log, message);
    cr_assert_eq(try_step(self, 0.1), FAILED);
    CONTAINS(self->log, "after an error");
    cr_assert_eq(CALL(self, "Reset", (void *), self->instance), FINE);
}

Test(stepping, errors_reach_the_logger) {
    export_as("model",
              "params: {n: 2, m: 1}\nrun: {dt: 0.1, end: 1}\nmodules:\n"
              "  ball: {type: Body, count: n, m: m} # 100%s\n"
              "  p: {type: Equations, states: {x: 1}, der: {x: sqrt(u)}, vars: {u: 1}}\n",
              "--fmi 2 --input p.u --output 'ball[-1].s'");
    fmu *self = instantiate("model");
    set(self, "m", -1);
    expect_error(self, initialize(self, 0, 1), "m: m} ## 100%s");
    set(self, "n", 3);
    expect_error(self, initialize(self, 0, 1), "change which outputs there are");
    expect_error(self, try_step(self, 0.1), "cannot step before initialization");
    expect_error(self, try_set(self, "p.u", &(double){NAN}, 1), "p.u must be a number");
    expect_error(self, try_set(self, "ball[1].s", &(double){1}, 1), "neither a parameter nor an input");
    initialize(self, 0, 1);
    expect_error(self, try_set(self, "m", &(double){2}, 1), "cannot change after initialization");
    initialize(self, 0, 1);
    expect_error(self, try_step(self, 1.5), "past the stop time 1");
    initialize(self, 0, 1);
    self->time = 0.5;
    expect_error(self, try_step(self, 0.1), "since the FMU is at 0");
    initialize(self, 0, 1);
    set(self, "p.u", -1);
    expect_error(self, try_step(self, 0.1), "model.yaml:5:");
    release(self);
}

Test(stepping, a_tick_sees_the_input_that_is_set_at_its_instant) {
    for (int kind = 0; kind < 4; kind++) {
        const char *name = format("model%d", kind);
        export_as(name,
                  format("run: {end: 1%s}\nmodules:\n  in: {type: Equations, vars: {u: 0}}\n"
                         "  pid: {type: PID, error: in.u, kp: 2, ki: 10, every: 0.1}\n"
                         "  p: {type: Equations, states: {x: 0, c: 0}, der: {x: pid.y, c: 1}}\n"
                         "  tick: {type: Event, every: 0.1}\n  half: {type: Event, when: p.c > 0.5}\n",
                         kind % 2 ? ", dt: 0.02" : ""),
                  "--input in.u --output pid.y --output p.x --output tick.fired --output half.fired");
        fmu *self = begin(name, 1);
        double area = 0;
        for (int step = 0; step < 10; step++) {
            const double held = 2 * (step + 1) + step * (step + 1) / 2.0;
            void *state = NULL;
            if (kind > 1) {
                CALL(self, "GetFMUState", (void *, void **), self->instance, &state);
                set(self, "in.u", -7);
                value(self, "pid.y");
                CALL(self, "SetFMUState", (void *, void *), self->instance, state);
                CALL(self, "FreeFMUState", (void *, void **), self->instance, &state);
            }
            set(self, "in.u", step + 1);
            if (step % 2) NEAR(value(self, "pid.y"), held, 1e-12);
            advance(self, 1, 0.1);
            NEAR(value(self, "p.x"), area += 0.1 * held, 1e-11);
            NEAR(value(self, "tick.fired"), step + 2, 0);
        }
        NEAR(value(self, "half.fired"), 1, 0);
        release(self);
    }
}

Test(stepping, an_event_at_a_row_falls_on_the_same_side_as_in_a_run) {
    const char *model = read_file(source_path("models/intermittent_fountain.yaml"));
    run(model);
    const table rows = read_table("flow.csv");
    export_as("fountain", model, "");
    fmu *self = begin("fountain", 3 * 3600);
    for (long row = 1; row < (long)rows.rows; row++) {
        advance(self, 1, 5);
        NEAR(value(self, "water.outflow"), cell(rows, row, "water.outflow"), 0);
        NEAR(value(self, "water.level"), cell(rows, row, "water.level"), 0);
    }
    release(self);
}

Test(stepping, a_step_that_ends_just_short_of_a_tick_does_not_stand_for_it) {
    static const char model[] = "run: {end: 1, %s}\nmodules:\n  e: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
                                "  early: {type: Event, at: 0.5 - 2e-11}\n  tick: {type: Event, at: 0.5}\n";
    for (size_t k = 0; k < 2; k++) {
        fmu *self = start(format(model, k ? "dt: 0.125" : "rtol: 1e-8"), "--output e.x --output tick.fired");
        advance(self, 1, 0.5);
        NEAR(value(self, "e.x"), 0.5, 1e-14);
        NEAR(value(self, "tick.fired"), 1, 0);
        release(self);
    }
}
