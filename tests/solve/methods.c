// What holds for every explicit method.
#include "../support.h"
#include "api/sim.h"
#include "solve/explicit.h"

#include <math.h>
#include <stdlib.h>

typedef struct method {
    const char *name;
    int order, dense_order, evaluations;
    double dt;            // at which the order shows
    const char *settings; // that make every step `dt` long
} method;

#define LOOSE ", rtol: 0.5, atol: 1e30"
static const method methods[] = {
    {"euler", 1, 1, 1, 0.01, ""},      {"heun", 2, 2, 2, 0.01, ""}, {"midpoint", 2, 2, 2, 0.01, ""},
    {"rk3", 3, 3, 3, 0.01, ""},        {"rk4", 4, 3, 4, 0.02, ""},  {"semi_implicit", 1, 1, 1, 0.01, ""},
    {"verlet", 2, 2, 1, 0.01, ""},     {"abm4", 4, 3, 2, 0.01, ""}, {"dopri5", 5, 4, 6, 0.025, LOOSE},
    {"dop853", 8, 7, 12, 0.25, LOOSE},
};
#define EACH_METHOD(way)                                                                                               \
    for (const method *(way) = methods; (way) < methods + sizeof methods / sizeof *methods; (way)++)

// Nonlinear, driven, with a force that depends on the velocity and on a third state. x = sin(t) and z = exp(-t).
static sinew_sim *load_problem(const method *way, double dt, double end, const char *more) {
    sinew_sim *sim = load(format("run: {integrator: %s, dt: %.17g, end: %.17g%s}\n"
                                 "modules:\n"
                                 "  p:\n"
                                 "    type: Equations\n"
                                 "    states: {x: 0, v: 1, z: 1}\n"
                                 "    vars: {pull: cos(t)*exp(-t) - v*z}\n"
                                 "    der:\n"
                                 "      x: v\n"
                                 "      v: pull - x\n"
                                 "      z: -z*(x^2 + v^2)\n%s",
                                 way->name, dt, end, way->settings, more));
    OK(sim, sinew_prepare(sim));
    if (sim->solver.integrator->controlled) sinew_set_explicit_step_size(&sim->solver, dt);
    return sim;
}

static double error_of(double time, double x, double v, double z) {
    return fabs(x - sin(time)) + fabs(v - cos(time)) + fabs(z - exp(-time));
}

static double present_error(sinew_sim *sim) {
    return error_of(get(sim, "t"), get(sim, "p.x"), get(sim, "p.v"), get(sim, "p.z"));
}

static double final_error(const method *way, double dt) {
    sinew_sim *sim = load_problem(way, dt, 2, "");
    OK(sim, sinew_run(sim));
    return present_error(sim);
}

Test(methods, converge_at_their_order) {
    EACH_METHOD(way) {
        double order = log2(final_error(way, way->dt) / final_error(way, way->dt / 2));
        cr_expect(fabs(order - way->order) < 0.05 * way->order, "%s has order %g", way->name, order);
    }
}

static double error_within_one_step(const method *way, double dt) {
    sinew_sim *sim =
        load_problem(way, dt, dt, format("  out: {type: Tracker, every: %.17g, track: [p.x, p.v, p.z]}", 0.3 * dt));
    OK(sim, sinew_run(sim));
    cr_assert_eq(sinew_get_statistics(sim).steps, 1);
    table rows = read_table("out.csv");
    return error_of(cell(rows, 2, "t"), cell(rows, 2, "p.x"), cell(rows, 2, "p.v"), cell(rows, 2, "p.z"));
}

Test(methods, dense_output_converges_at_its_order) {
    EACH_METHOD(way) {
        double order = log2(error_within_one_step(way, way->dt) / error_within_one_step(way, way->dt / 2)) - 1;
        cr_expect(order > way->dense_order - 0.3, "%s's dense output has order %g", way->name, order);
    }
}

Test(methods, take_their_number_of_evaluations) {
    EACH_METHOD(way) {
        sinew_sim *sim = load_problem(way, 0.01, 2, "");
        OK(sim, sinew_run_until(sim, 1));
        uint64_t before = sinew_get_statistics(sim).evaluations;
        OK(sim, sinew_run(sim));
        cr_expect_eq(sinew_get_statistics(sim).evaluations - before, 100 * (uint64_t)way->evaluations, "%s", way->name);
    }
}

Test(methods, watching_changes_nothing) {
    EACH_METHOD(way) {
        sinew_sim *alone = load_problem(way, 0.1, 2, "");
        sinew_sim *watched = load_problem(way, 0.1, 2, "  out: {type: Tracker, every: 0.07, track: [p.pull]}");
        OK(alone, sinew_run(alone));
        while (!sinew_get_progress(watched).finished) {
            OK(watched, sinew_step(watched, 1));
            get(watched, "p.pull");
        }
        cr_expect_eq(present_error(watched), present_error(alone), "%s", way->name);
    }
}

Test(methods, uneven_steps_keep_the_accuracy) {
    EACH_METHOD(way) {
        uint64_t seed = 1;
        sinew_sim *sim = load_problem(way, way->dt, 2, "");
        OK(sim, sinew_run_until(sim, 0.5 + 1e-13));
        while (!sinew_get_progress(sim).finished)
            OK(sim, sinew_run_until(sim, sinew_get_progress(sim).time + 12 * way->dt * next_random(&seed)));
        cr_expect_lt(present_error(sim), 1.5 * final_error(way, way->dt), "%s", way->name);
    }
}

Test(methods, forget_the_past_at_a_jump) {
    EACH_METHOD(way) {
        const char *model = "run: {integrator: %s, dt: 0.01, start: %d, end: 2}\n"
                            "modules: {p: {type: Equations, states: {x: 3, v: 0}, der: {x: v, v: -x - v}}}";
        sinew_sim *moved = load(format(model, way->name, 0)), *fresh = run(format(model, way->name, 1));
        OK(moved, sinew_run_until(moved, 1));
        sinew_handle x, v;
        OK(moved, sinew_find(moved, "p.x", &x) || sinew_find(moved, "p.v", &v));
        OK(moved, sinew_write(moved, x, 3) || sinew_write(moved, v, 0) || sinew_run(moved));
        NEAR(get(moved, "p.x"), get(fresh, "p.x"), 1e-12);
    }
}

Test(methods, remember_nothing_outside_their_memory) {
    EACH_METHOD(way) {
        sinew_sim *whole = load_problem(way, 0.01, 2, ""), *resumed = load_problem(way, 0.01, 2, "");
        if (whole->solver.integrator->controlled) continue;
        OK(whole, sinew_run_until(whole, 1.01));
        OK(resumed, sinew_run_until(resumed, 0.005) || sinew_run_until(resumed, 1.01));
        sinew_set_states(&resumed->solver, whole->solver.states);
        for (size_t k = 0; k < whole->solver.memory_size; k++) resumed->solver.memory[k] = whole->solver.memory[k];
        OK(whole, sinew_run(whole) || sinew_run(resumed));
        cr_expect_eq(present_error(resumed), present_error(whole), "%s", way->name);
    }
}

Test(methods, name_what_stopped_being_finite) {
    EACH_METHOD(way) {
        sinew_sim *sim = load(format(
            "run: {integrator: %s, dt: 0.01, end: 1}\n"
            "modules:\n"
            "  p: {type: Equations, count: 20, states: {x: 0, v: 0}, der: {x: v, v: sqrt(0.505 + (i != 13) - t)}}",
            way->name));
        cr_assert_eq(sinew_run(sim), SINEW_FAILED, "%s", way->name);
        CONTAINS(sinew_error(sim), "the derivative of p[13].v stopped being finite");
        NEAR(get(sim, "t"), 0.505, 0.0051);
        NEAR(get(sim, "p[13].v"), pow(0.505, 1.5) / 1.5, 0.01);
    }
}

Test(methods, run_a_model_without_states) {
    EACH_METHOD(way) {
        run(format("run: {integrator: %s, dt: 0.3, end: 1}\n"
                   "modules: {out: {type: Tracker, every: 0.25, track: [{y: t^2}]}}",
                   way->name));
        cr_expect_eq(cell(read_table("out.csv"), 3, "y"), 0.75 * 0.75);
    }
}

static sinew_sim *run_chain(const method *way, int threads, const char *isa) {
    setenv("SINEW_ISA", isa, 1); // NOLINT(concurrency-mt-unsafe): no thread is at work
    sinew_sim *sim = load(
        format("run: {integrator: %s, dt: 0.02, end: 0.1}\n"
               "modules:\n"
               "  c: {type: Chain, bodies: 10003, from: 0, to: 10002, body: {m: 1, v: sin(i)}, spring: {k: 400, c: 1}}",
               way->name));
    OK(sim, sinew_set_threads(sim, threads) || sinew_run(sim));
    return sim;
}

Test(methods, give_the_same_bits_on_any_threads_and_instruction_set) {
    EACH_METHOD(way) {
        const sinew_sim *one = run_chain(way, 1, "baseline");
        const sinew_sim *others[] = {run_chain(way, 2, "avx2"), run_chain(way, 3, "avx512")};
        cr_assert_gt(one->plan.subdomain_count, 1);
        for (size_t k = 0; k < 2; k++)
            cr_expect_arr_eq(others[k]->solver.states, one->solver.states, one->solver.count * sizeof(double), "%s",
                             way->name);
    }
}

Test(methods, functions_give_the_same_bits_at_any_width) {
    static const char *const widths[] = {"baseline", "avx2", "avx512"};
    const sinew_sim *sims[3];
    for (size_t k = 0; k < 3; k++) {
        setenv("SINEW_ISA", widths[k], 1); // NOLINT(concurrency-mt-unsafe): no thread is at work
        sims[k] =
            run("run: {end: 1}\nmodules:\n  e:\n    type: Equations\n    count: 21\n    states: {x: i/10}\n"
                "    der: {x: 'sin(x)*cos(t*x) + atan(tan(x/9)) - tanh(x)*exp(-x) + cbrt(2 + x)/atan2(1, x)^0.3'}\n");
        cr_expect_arr_eq(sims[k]->solver.states, sims[0]->solver.states, sims[0]->solver.count * sizeof(double));
    }
}
