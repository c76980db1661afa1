// Every kind of work, with each allocation and each call to the disk failing in turn.
#include "ordeal.h"

#include <sinew/linear.h>
#include <sinew/sweep.h>
#include <stdlib.h>

static void write_model(const char *run, const char *modules) {
    write_file("model.yaml", format("params: {k: 40}\n"
                                    "run: {%s}\n"
                                    "modules:\n"
                                    "  wall: {type: Body}\n"
                                    "  bob: {type: Body, m: 1, s: 1.5}\n"
                                    "  spring: {type: Spring, b0: wall, b1: bob, k: k, c: 1, l0: 1}\n"
                                    "  log: {type: Tracker, every: 0.01, track: [bob.s, {force: -spring.f}]}\n%s",
                                    run, modules));
}

static bool run_model(sinew_sim *sim) {
    TRY(sinew_load_file(sim, "model.yaml"));
    TRY(sinew_set_threads(sim, 3));
    TRY(sinew_run(sim));
    return true;
}

Test(failures, loading_files_and_structures) {
    write_file("parts.yaml", "components:\n  Lag: {params: {u: 0}, states: {x: 0}, der: {x: u - x}}\n");
    write_file("shape.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    write_file("wave.csv", "t;y\n0;0\n1;1,5\n");
    write_file("model.yaml",
               "include: [parts.yaml]\n"
               "dimensions: 3\n"
               "run: {dt: 0.01, end: 0.03}\n"
               "modules:\n"
               "  gravity: {type: Gravity}\n"
               "  shape: {type: Mesh, file: shape.obj, body: &light {m: 0.1}, spring: {k: 5}}\n"
               "  cloth: {type: Grid, rows: 3, cols: 4, spacing: 1, pin: row == 0, body: *light, spring: {k: 5}}\n"
               "  top: {type: RigidBody, m: 1, inertia: [1, 2, 2], omega: [1, 1, 0]}\n"
               "  wave: {type: Table, file: wave.csv}\n"
               "  lag: {type: Lag, count: 2, u: wave.y + initial(top.s.z)}\n"
               "  log: {type: Tracker, every: wave, track: ['lag[*].x', {e: 'sum(cloth.spring[*].potential)'}]}\n"
               "set: {'cloth.body[5:7].m': 2}\n");
    put_through_ordeal(NULL, run_model);
}

static const char eventful[] = "  ball: {type: Equations, states: {h: 0.01, v: 0}, der: {h: v, v: -9}}\n"
                               "  bounce: {type: Event, when: ball.h < 0, set: {ball.v: -0.2*ball.v}}\n"
                               "  kick: {type: Event, at: 0.1, set: {bob.v: 1}}\n"
                               "  late: {type: Delay, u: bob.s, delay: 0.03}\n"
                               "  pid: {type: PID, error: late.y, kp: 1, ki: 1, every: 0.04}\n"
                               "  sums: {type: Stats, u: pid.y + (t % 0.1 < 0.05)}\n"
                               "  more: {type: Tracker, every: 0.007, track: [ball.h, sums.rms]}\n";

Test(failures, events_and_blocks_under_error_control) {
    write_model("end: 0.15, integrator: dopri5, rtol: 1e-4", eventful);
    put_through_ordeal(NULL, run_model);
}

Test(failures, contacts) {
    write_model("end: 0.05, dt: 0.005", "  ball: {type: Body, count: 20, m: 1, radius: 0.5, s: 5 + 1.05*i, v: -i}\n"
                                        "  hit: {type: Collide, body: 'ball[*]', k: 100}\n"
                                        "  more: {type: Tracker, every: 0.003, track: ['ball[3].f']}\n");
    put_through_ordeal(NULL, run_model);
}

static bool has_stiff_solver(void) {
    return sinew_prepare(load("run: {end: 1, integrator: bdf}\nmodules: {}")) == SINEW_OK;
}

Test(failures, stiff_solver) {
    if (!has_stiff_solver()) cr_skip_test("built without SUNDIALS");
    write_model("end: 0.05, integrator: bdf, rtol: 1e-4",
                "  rod: {type: Equations, count: 40, states: {x: i}, der: {x: '1e4*(rod[(i + 1) % 40].x - x)'}}\n");
    put_through_ordeal(NULL, run_model);
}

Test(failures, threads) {
    write_model("end: 0.01, dt: 0.01, integrator: heun", "  crowd: {type: Body, count: 30000, m: 1}\n");
    put_through_ordeal(NULL, run_model);
}

static bool edit_between_steps(sinew_sim *sim) {
    sinew_handle handle;
    double number = 0;
    const char *text = NULL;
    TRY(sinew_load_file(sim, "model.yaml"));
    TRY(sinew_step(sim, 2 - sinew_get_statistics(sim).steps)); // a second try goes on from the first
    TRY(sinew_set(sim, "spring.k", "50 + t"));
    TRY(sinew_find(sim, "bob.v", &handle));
    TRY(sinew_add(sim, "push", "Force") || sinew_link(sim, "push.body", "bob") || sinew_set(sim, "push.f", "2"));
    TRY(sinew_run_before(sim, "push", "spring"));
    TRY(sinew_run_until(sim, 0.04));
    TRY(sinew_get(sim, "bob.s*2", &number, 1));
    TRY(sinew_write(sim, handle, number));
    TRY(sinew_remove(sim, "push"));
    TRY(sinew_describe(sim, &text));
    TRY(sinew_run(sim));
    return true;
}

Test(failures, editing_between_steps) {
    write_model("end: 0.1, dt: 0.01", "");
    put_through_ordeal(NULL, edit_between_steps);
}

// ---- Checkpoints ----

static bool save_half_way(sinew_sim *sim) {
    TRY(sinew_load_file(sim, "model.yaml"));
    TRY(sinew_run_until(sim, 0.1));
    TRY(sinew_save(sim, "out/run.ckpt"));
    return true;
}

static bool resume_and_save(sinew_sim *sim) {
    TRY(sinew_load_file(sim, "model.yaml"));
    TRY(sinew_resume(sim, "out/run.ckpt"));
    TRY(sinew_run(sim));
    TRY(sinew_save(sim, "out/run.ckpt"));
    TRY(sinew_write_file(sim, "out/page.html", "<p>", 3));
    return true;
}

Test(failures, resuming_and_saving) {
    write_model("end: 0.3, dt: 0.01, integrator: abm4", "  late: {type: Delay, u: bob.s, delay: 0.03}\n");
    put_through_ordeal(save_half_way, resume_and_save);
}

Test(failures, hdf5) {
    const char *built = getenv("SINEW_HAS_HDF5");
    if (!built || strcmp(built, "true") != 0) cr_skip_test("built without HDF5");
    write_model("end: 0.2, dt: 0.01", "  more: {type: Tracker, file: more.h5, track: [bob.v]}\n");
    put_through_ordeal(save_half_way, resume_and_save);
}

// ---- Studies ----

static bool settle_and_linearize(sinew_sim *sim) {
    const sinew_linear_request request = {(const char *[]){"bob.f", NULL}, (const char *[]){"bob.s", NULL},
                                          .write_files = true};
    sinew_linear_model result;
    TRY(sinew_load_file(sim, "model.yaml"));
    if (sinew_steady(sim) != SINEW_OK) { // a second try would add a second row
        note_failure(sim);
        return false;
    }
    TRY(sinew_linearize(sim, &request, &result));
    return true;
}

Test(failures, steady_and_linearize) {
    if (!has_stiff_solver()) cr_skip_test("built without SUNDIALS");
    write_model("end: 1", "");
    put_through_ordeal(NULL, settle_and_linearize);
}

static bool sweep(sinew_sim *sim) {
    const sinew_sweep_request request = {.vary = (sinew_named_text[]){{"k", "[10, 20, 30, 40]"}, {0}},
                                         .draw = (sinew_named_text[]){{"bob.m", "uniform(1, 2)"}, {0}},
                                         .samples = 2,
                                         .measure = (sinew_named_text[]){{"x", "bob.s"}, {0}}};
    sinew_sweep_result result;
    TRY(sinew_load_file(sim, "model.yaml"));
    TRY(sinew_set_threads(sim, 2));
    TRY(sinew_run_sweep(sim, &request, &result));
    return true;
}

Test(failures, sweep) {
    write_model("end: 0.05, dt: 0.01", "");
    put_through_ordeal(NULL, sweep);
}

static const sinew_named_text range[] = {{"k", "10:50"}, {0}};
static const sinew_optimize_request search = {.fit = range, .objective = "(k - 20)^2", .samples = 8};

static bool optimize(sinew_sim *sim) {
    sinew_optimum optimum;
    TRY(sinew_load_file(sim, "model.yaml"));
    TRY(sinew_set_threads(sim, 1));
    TRY(sinew_optimize(sim, &search, &optimum));
    return true;
}

Test(failures, optimize) {
    write_file("model.yaml", "params: {k: 1}\nrun: {end: 1, dt: 1}\nmodules: {}\n");
    sinew_sim *sim = new_sim();
    if (sinew_load_file(sim, scratch_path("model.yaml")) || sinew_optimize(sim, &search, &(sinew_optimum){0}))
        if (strstr(sinew_error(sim), "this build cannot")) cr_skip_test("built without NLopt");
    put_through_ordeal(NULL, optimize);
}

// ---- A built-in type with a mistake ----

static bool spoils_types;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void *__real_sinew_register_type(void *model, const sinew_type *type);

void *__wrap_sinew_register_type(void *model, const sinew_type *type) {
    if (spoils_types) __real_sinew_register_type(model, type);
    return __real_sinew_register_type(model, type);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

Test(failures, a_built_in_that_is_refused_is_named_by_every_call) {
    spoils_types = true;
    sinew_sim *sim = sinew_create();
    cr_assert_eq(sinew_add(sim, "b", "Body"), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "already a type named 'Body'");
    sinew_destroy(sim);
}

static bool run_compiled(sinew_sim *sim) {
    TRY(sinew_load_plugin(sim, "lift.c"));
    TRY(sinew_set_native(sim, true));
    return run_model(sim);
}

Test(failures, a_plugin_and_a_compiled_plan) {
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    write_file("lift.c", "#include <sinew/module.h>\n"
                         "SINEW_MODULE(Lift, \"Lifts\", LINK(body, ADD(vec, f)))\n"
                         "SINEW_UPDATE(Lift) { self->body.f.x = 1; }\n");
    write_model("end: 0.05, dt: 0.001", "  lift: {type: Lift, body: bob}\n");
    put_through_ordeal(NULL, run_compiled);
}
