// Compiled plans, through the C API.
#include "../random_model.h"
#include "api/sim.h"

#include <criterion/parameterized.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <sinew/sweep.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char oscillator[] = "params: {k: 4}\n"
                                 "run: {dt: 1e-3, end: 5}\n"
                                 "modules:\n"
                                 "  wall: {type: Body}\n"
                                 "  mass: {type: Body, m: 1, s: 1}\n"
                                 "  spring: {type: Spring, b0: wall, b1: mass, k: k, l0: 0}\n";

static void count_compilations(void) {
    const char *compiler = getenv("CC") ? getenv("CC") : "cc";
    const char *script = format("#!/bin/sh\ncase $* in *-shared*) printf x >>'%s';; esac\nexec %s \"$@\"\n",
                                write_file("compilations", ""), compiler);
    chmod(write_file("counting-cc", script), 0700);
    setenv("CC", scratch_path("counting-cc"), 1);
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
}

static size_t compilations(void) {
    return strlen(read_file(scratch_path("compilations")));
}

TestSuite(native, .init = count_compilations);

static sinew_sim *load_with(const char *plugin, const char *yaml, bool native) {
    sinew_sim *sim = new_sim();
    if (plugin) OK(sim, sinew_load_plugin(sim, plugin));
    OK(sim, sinew_load_text(sim, scratch_path("model.yaml"), yaml));
    OK(sim, sinew_set_output_folder(sim, scratch_path(native ? "native" : "usual")));
    OK(sim, sinew_set_native(sim, native));
    return sim;
}

static void expect_same_counts(sinew_sim *usual, sinew_sim *native) {
    const sinew_statistics a = sinew_get_statistics(usual), b = sinew_get_statistics(native);
    cr_assert_arr_eq(&a, &b, sizeof a);
}

// Returns the compiled one.
static sinew_sim *expect_same(const char *plugin, const char *yaml, const char *expression) {
    sinew_sim *usual = run_to_end(load_with(plugin, yaml, false)), *native = run_to_end(load_with(plugin, yaml, true));
    NEAR(get(native, expression), get(usual, expression), 0);
    expect_same_counts(usual, native);
    return native;
}

Test(native, an_oscillator_is_compiled_once_for_any_stiffness) {
    sinew_sim *sim = expect_same(NULL, oscillator, "mass.s");
    cr_assert(sim->plan.stepper);
    NEAR(get(sim, "mass.s"), cos(2 * 5), 1e-10);
    sim = load_with(NULL, oscillator, true);
    OK(sim, sinew_set(sim, "k", "9"));
    NEAR(get(run_to_end(sim), "mass.s"), cos(3 * 5), 1e-10);
    cr_assert_eq(compilations(), 1);
}

Test(native, every_chained_method_sees_the_same_times) {
    static const char *const methods[] = {"euler", "heun", "midpoint", "rk3", "rk4"};
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) {
        const char *model =
            format("run: {start: -0.35, dt: 3e-3, end: 7.001, integrator: %s}\n"
                   "modules:\n"
                   "  e: {type: Equations, states: {x: 0}, der: {x: sin(3*t) + (t > 2.0005) + t %% 2 - x}}\n"
                   "  log: {type: Tracker, every: 0.7, track: [e.x]}\n",
                   methods[k]);
        cr_assert(expect_same(NULL, model, "e.x")->plan.stepper);
        cr_assert_str_eq(read_file(scratch_path("native/log.csv")), read_file(scratch_path("usual/log.csv")));
    }
}

Test(native, a_constant_that_the_code_counts_on_may_be_written) {
    double results[2];
    for (int native = 0; native < 2; native++) {
        sinew_sim *sim = load_with(NULL, oscillator, native);
        sinew_handle mass;
        OK(sim, sinew_find(sim, "mass.m", &mass));
        for (int k = 0; k < 20; k++) {
            OK(sim, sinew_step(sim, 100));
            OK(sim, sinew_write(sim, mass, k % 2 ? 1 : 3));
        }
        results[native] = get(run_to_end(sim), "mass.s");
        cr_assert_eq(sim->plan.stepper != NULL, native);
    }
    NEAR(results[1], results[0], 0);
    cr_assert_eq(compilations(), 2);
}

Test(native, a_model_that_keeps_changing_is_not_compiled_for_ever) {
    sinew_sim *sim = load_with(NULL, "run: {dt: 1, end: 20}\nmodules: {}", true);
    for (int k = 0; k < 12; k++) {
        OK(sim,
           sinew_load_text(sim, "more", format("modules: {e%d: {type: Equations, states: {x: 0}, der: {x: 2}}}", k)));
        OK(sim, sinew_step(sim, 1));
    }
    NEAR(get(sim, "e0.x + e11.x"), 26, 1e-13);
    cr_assert_eq(compilations(), SINEW_MOST_SHAPES);
}

Test(native, a_blow_up_is_reported_as_usual) {
    const char *model = "run: {dt: 1e-3, end: 2}\nmodules: {e: {type: Equations, states: {x: 1}, der: {x: x^2}}}";
    sinew_sim *usual = load_with(NULL, model, false), *native = load_with(NULL, model, true);
    cr_assert_eq(sinew_run(usual), SINEW_FAILED);
    cr_assert_eq(sinew_run(native), SINEW_FAILED);
    CONTAINS(sinew_error(native), "e.x");
    cr_assert_str_eq(sinew_error(native), sinew_error(usual));
}

Test(native, fast_math_among_the_flags_changes_no_bit) {
    setenv("CC", format("%s -ffast-math", getenv("CC")), 1);
    expect_same(
        NULL,
        "run: {dt: 1e-3, end: 1}\nmodules: {e: {type: Equations, states: {x: 1}, der: {x: (x + 1e9) - 1e9 - x/3}}}",
        "e.x");
}

Test(native, a_missing_or_broken_compiler_is_named) {
    sinew_sim *sim = load(oscillator);
    setenv("CC", "no-such-compiler", 1);
    cr_assert_eq(sinew_set_native(sim, true), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "'no-such-compiler' was not found");
    setenv("CC", "false", 1);
    OK(sim, sinew_set_native(sim, true));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "'false' failed");
    OK(sim, sinew_set_native(sim, false));
    NEAR(get(run_to_end(sim), "mass.s"), cos(2 * 5), 1e-10);
}

Test(native, a_damaged_cache_is_made_again) {
    sinew_sim *first = sinew_create();
    cr_assert(!sinew_load_text(first, "model", oscillator) && !sinew_set_native(first, true) && !sinew_prepare(first));
    sinew_destroy(first);
    glob_t found;
    cr_assert_eq(glob(scratch_path("cache/sinew/*"), 0, NULL, &found), 0);
    cr_assert_eq(found.gl_pathc, 1);
    cr_assert_eq(truncate(found.gl_pathv[0], 5000), 0);
    globfree(&found);
    cr_assert(expect_same(NULL, oscillator, "mass.s")->plan.stepper);
    cr_assert_eq(compilations(), 2);
}

// ---- In the background ----

// Steps until the code has taken over, or it is clear that it never will.
static sinew_sim *expect_same_unasked(const char *yaml, const char *expression) {
    sinew_sim *automatic = load_with(NULL, yaml, false), *usual = load_with(NULL, yaml, false);
    OK(automatic, sinew_set(automatic, "run.end", "1e9"));
    OK(usual, sinew_set(usual, "run.end", "1e9"));
    sinew_set_auto_native(automatic, true);
    for (int after = 0; after < 3;) {
        OK(automatic, sinew_step(automatic, 777));
        OK(usual, sinew_step(usual, 777));
        after += automatic->plan.translation.next_look == UINT64_MAX || automatic->jit.failed;
    }
    NEAR(get(automatic, expression), get(usual, expression), 0);
    expect_same_counts(usual, automatic);
    cr_assert_str_empty(sinew_error(automatic));
    return automatic;
}

Test(native, a_long_run_changes_over_and_the_next_finds_the_code) {
    cr_assert(expect_same_unasked(oscillator, "mass.s")->plan.stepper);
    cr_assert(expect_same_unasked(oscillator, "mass.s")->plan.stepper);
    cr_assert_eq(compilations(), 1);
}

Test(native, so_does_one_under_error_control_with_events) {
    const sinew_sim *sim =
        expect_same_unasked("run: {end: 1}\n"
                            "modules:\n"
                            "  e: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: (1 - x^2)*v - x}}\n"
                            "  kick: {type: Event, when: e.x < 0, set: {e.v: 1.1*e.v}}\n",
                            "e.x");
    cr_assert_eq(sim->jit.shape_count, 1);
}

Test(native, the_library_compiles_nothing_unasked) {
    sinew_sim *sim = load(oscillator);
    OK(sim, sinew_set(sim, "run.end", "1e9"));
    OK(sim, sinew_step(sim, 1000000));
    cr_assert_eq(sim->plan.translation.next_look, 0);
    cr_assert_eq(access(scratch_path("cache"), F_OK), -1);
}

Test(native, a_missing_or_broken_compiler_costs_only_the_gain) {
    setenv("CC", "no-such-compiler", 1);
    cr_assert_null(expect_same_unasked(oscillator, "mass.s")->plan.stepper);
    setenv("CC", "false", 1);
    cr_assert_null(expect_same_unasked(oscillator, "mass.s")->plan.stepper);
}

// This compiler's products are a little off.
static void use_faulty_compiler(void) {
    const char *script = format(
        "#!/bin/sh\nfor word; do case $word in */plan.c) sed -i 's| \\* n| * 1.0000001 * n|' \"$word\";; esac; done\n"
        "exec %s \"$@\"\n",
        getenv("CC"));
    chmod(write_file("faulty-cc", script), 0700);
    setenv("CC", scratch_path("faulty-cc"), 1);
}

Test(native, code_that_gives_other_bits_never_takes_over) {
    use_faulty_compiler();
    const sinew_sim *sim = expect_same_unasked(oscillator, "mass.s");
    cr_assert(sim->jit.shape_count == 1 && !sim->plan.stepper);
}

Test(native, it_compiles_without_a_cache) {
    setenv("XDG_CACHE_HOME", write_file("no-folder", ""), 1);
    cr_assert(expect_same_unasked(oscillator, "mass.s")->plan.stepper);
}

Test(native, compiling_clears_the_cache_of_what_is_old) {
    static const char *const names[] = {"0123456789abcdef.so", "sinew-compiler-elsewhere-1", "notes",
                                        "fedcba9876543210.so", "sinew-compiler-elsewhere-2"};
    static const time_t days[] = {40, 2, 40, 2, 0};
    mkdir(scratch_path("cache"), 0700);
    mkdir(scratch_path("cache/sinew"), 0700);
    for (size_t k = 0; k < 5; k++) {
        const char *name = format("cache/sinew/%s", names[k]);
        const bool folder = strstr(name, "compiler");
        if (folder) mkdir(scratch_path(name), 0700);
        write_file(folder ? format("%s/plan.c", name) : name, "");
        const struct timespec then = {time(NULL) - days[k] * 24 * 3600, 0};
        cr_assert_eq(utimensat(AT_FDCWD, scratch_path(name), (struct timespec[]){then, then}, 0), 0);
    }
    run_to_end(load_with(NULL, oscillator, true));
    for (size_t k = 0; k < 5; k++)
        cr_assert_eq(access(scratch_path(format("cache/sinew/%s", names[k])), F_OK) == 0, k >= 2, "%s", names[k]);
}

// ---- Plugins ----

static const char pulled[] = "run: {dt: 1e-3, end: 5}\n"
                             "modules: {mass: {type: Body, m: 1, s: 1}, pull: {type: Pull, body: mass}}";

static const char *write_pull(const char *name, const char *before, const char *stiffness) {
    return write_file(name, format("#include <sinew/module.h>\n"
                                   "SINEW_MODULE(Pull, \"Pulls\", HELD(real, k, \"N/m\", \"unused\"),\n"
                                   "             LINK(body, READ(vec, s), ADD(vec, f)))\n"
                                   "%s\nSINEW_UPDATE(Pull) { push(&self->body.f, -%s, self->body.s); }\n",
                                   before, stiffness));
}

static void expect_pull(const char *plugin) {
    sinew_sim *sim = expect_same(plugin, pulled, "mass.s");
    NEAR(get(sim, "mass.s"), cos(2 * 5), 1e-10);
    cr_assert(sim->plan.stepper);
    const size_t once = compilations();
    expect_same(plugin, pulled, "mass.s");
    cr_assert_eq(compilations(), once);
}

Test(native, a_plugin_is_compiled_from_its_law) {
    write_file("k.h", "#define K 4\n");
    const char *plugin = write_pull("a \"b\" *$.c", "#include \"k.h\"", "K");
    expect_pull(plugin);
    write_file("k.h", "#define K 9\n");
    NEAR(get(expect_same(plugin, pulled, "mass.s"), "mass.s"), cos(3 * 5), 1e-10);
}

Test(native, a_law_with_no_graph_is_called) {
    expect_pull(write_pull("pull.c", "static double k;\nSINEW_INIT(Pull) { k = 4; }", "k"));
}

Test(native, so_is_one_that_calls_libm) {
    const char *plugin = write_pull("pull.c", "", "exp(sin(self->t))");
    cr_assert(expect_same(plugin, pulled, "mass.s")->plan.stepper);
}

Test(native, a_plugin_that_was_edited_after_loading_keeps_its_law) {
    sinew_sim *sim = load_with(write_pull("pull.c", "", "4"), pulled, true);
    write_pull("pull.c", "", "9");
    NEAR(get(run_to_end(sim), "mass.s"), cos(2 * 5), 1e-10);
}

// ---- Arrays ----

// With the widest instruction set, and with the narrowest. Returns the former.
static sinew_sim *expect_same_states(const char *plugin, const char *yaml) {
    sinew_sim *native = NULL;
    for (int narrow = 1; narrow >= 0; narrow--) {
        sinew_sim *usual = load_with(plugin, yaml, false);
        native = load_with(plugin, yaml, true);
        if (narrow) native->plan.isa = SINEW_BASELINE;
        OK(usual, sinew_set_threads(usual, 1));
        OK(native, sinew_set_threads(native, 2));
        run_to_end(usual), run_to_end(native);
        cr_assert_eq(native->jit.shape_count, 1, "nothing was compiled of\n%s", yaml);
        cr_assert(memcmp(usual->solver.states, native->solver.states, usual->solver.count * sizeof(double)) == 0,
                  "the states differ in\n%s", yaml);
        expect_same_counts(usual, native);
    }
    return native;
}

static const char *sheet(int dimensions, int rows, int columns, const char *integrator, const char *more) {
    return format("dimensions: %d\nrun: {dt: 1e-3, end: 0.05, integrator: %s}\nmodules:\n"
                  "  net: {type: Grid, rows: %d, cols: %d, spacing: 0.1, diagonals: true, pin: i == 0,\n"
                  "        body: {m: 0.1, v: [sin(i), cos(i)%s]}, spring: {k: 500 + i, c: 0.05}}\n"
                  "  gravity: {type: Gravity}\n%s",
                  dimensions, integrator, rows, columns, dimensions == 3 ? ", 1" : "", more);
}

static const char *chain(int bodies, const char *integrator, const char *more) {
    return format("params: {n: %d}\nrun: {dt: 1e-3, end: 0.05, integrator: %s}\nmodules:\n"
                  "  body: {type: Body, count: n, s: i, m: i > 0, v: sin(i)}\n"
                  "  spring: {type: Spring, count: n - 1, b0: 'body[i]', b1: 'body[i + 1]', k: 100}\n"
                  "  damper: {type: Damper, count: n - 1, b0: 'body[i]', b1: 'body[i + 1]', c: 0.5}\n%s",
                  bodies, integrator, more);
}

Test(native, small_arrays_take_whole_steps_in_lanes) {
    cr_assert(expect_same_states(NULL, sheet(2, 3, 3, "rk4", ""))->plan.stepper);
    cr_assert(expect_same_states(NULL, sheet(2, 3, 3, "rk4", "set: {net.diagonals: false}"))->plan.stepper);
    cr_assert(expect_same_states(NULL, sheet(3, 2, 5, "heun", "  air: {type: Drag, linear: 0.1 + t}\n"))->plan.stepper);
    cr_assert(expect_same_states(NULL, chain(62, "rk3", ""))->plan.stepper); // by streams, the last with a tail
    const char *star = "  spoke: {type: Spring, count: 18, b0: 'body[1]', b1: 'body[i + 2]', k: '3 + body[5].s'}\n";
    cr_assert(expect_same_states(NULL, chain(20, "euler", star))->plan.stepper);
}

// Each shuffle takes one lane from elsewhere, and so nearly matches a cheaper instruction.
Test(native, a_shuffle_takes_the_lanes_that_it_names) {
    sinew_sim *sim = load_with(NULL, oscillator, false);
    OK(sim, sinew_prepare(sim));
    for (sinew_isa isa = SINEW_BASELINE; isa <= sim->plan.isa; isa++) {
        const int width = 2 << isa, count = 2 * width * width;
        const char *code = format("#define PLAN_ISA %d\n#define PLAN_WIDTH %d\n#include \"native/prelude.h\"\n"
                                  "PLAN_ENTRY_POINT void shuffle(double *out, const double *in) {\n",
                                  isa, width);
        for (int k = 0; k < count; k++) {
            const char *lanes = "";
            for (int lane = 0; lane < width; lane++)
                lanes = format("%s, %d", lanes, lane == k % width ? k / width : lane);
            code = format("%sPLAN_AT(out + %d) = PLAN_SHUFFLE(PLAN_AT(in), PLAN_AT(in + %d)%s);\n", code, k * width,
                          width, lanes);
        }
        void *library = sinew_ask_jit(&sim->jit, &sim->model.scratch, format("%s}", code), SINEW_COMPILE_NOW).library;
        void (*shuffle)(double *out, const double *in);
        *(void **)&shuffle = dlsym(library, "shuffle");
        double in[2 * SINEW_LANES], out[2 * SINEW_LANES * SINEW_LANES * SINEW_LANES];
        for (int lane = 0; lane < 2 * width; lane++) in[lane] = lane;
        shuffle(out, in);
        for (int k = 0; k < count; k++)
            for (int lane = 0; lane < width; lane++)
                NEAR(out[k * width + lane], lane == k % width ? k / width : lane, 0);
    }
}

Test(native, under_error_control_their_rates_are_one_call) {
    cr_assert_eq(expect_same_states(NULL, sheet(2, 3, 3, "dopri5", ""))->plan.minimal.calls.count, 2);
}

Test(native, every_operation_has_its_bits_in_lanes) {
    const char *rates = "", *states = "";
    for (size_t k = SINEW_OP_SQRT; k < sinew_operation_count; k++) {
        static const char *const operands[] = {"", "x", "x, y", "x, y, 2"};
        if (*sinew_operations[k].name == '(') continue; // models cannot call it
        const char *call = format("%s(%s)", sinew_operations[k].name, operands[sinew_operations[k].arity]);
        states = format("%s, z%zu: 0", states, k);
        rates = format("%s, z%zu: 'if(isfinite(%s), %s, 7)'", rates, k, call, call);
    }
    const char *model = format("run: {dt: 0.01, end: 1}\nmodules:\n"
                               "  e: {type: Equations, count: 8, states: {x: i/2 - 2, y: 1 - i/3%s},\n"
                               "      der: {x: 'min(y, 0.5) + (x > y or not y >= 0)', y: 'max(-x, y %% 0.3)^3/9'%s}}\n",
                               states, rates);
    cr_assert(expect_same_states(NULL, model)->plan.stepper);
}

Test(native, so_has_every_helper_of_a_law) {
    const char *plugin =
        write_pull("pull.c",
                   "static real stiffness(real x) {\n"
                   "    real y = x <= 1 ? inverse(x) : x == 2 ? sine(x) : cosine(x) / x;\n"
                   "    return larger(smaller(y, 3), -2) + exponential(-fabs(x)) + sine_of_turns(x) +\n"
                   "           inverse_norm((vec){x, x, 0, 2}) / 99 + (x < 0 ? 1 : 0);\n}",
                   "stiffness(self->body.s.x)");
    for (int count = 9; count < 1000; count *= 40)
        expect_same_states(plugin, format("run: {dt: 1e-3, end: 0.2}\nmodules:\n"
                                          "  mass: {type: Body, count: %d, m: 1, s: i/2 - 1, v: 1}\n"
                                          "  pull: {type: Pull, count: %d, body: 'mass[i]'}\n",
                                          count, count));
}

static size_t calls_without_compiling(const char *yaml) {
    sinew_sim *sim = load_with(NULL, yaml, false);
    OK(sim, sinew_prepare(sim));
    return sim->plan.minimal.calls.count;
}

static void expect_loops(const char *yaml) {
    cr_assert_lt(expect_same_states(NULL, yaml)->plan.minimal.calls.count, calls_without_compiling(yaml));
}

Test(native, loops_take_runs_of_any_length) {
    for (int bodies = 552; bodies < 560; bodies++) expect_loops(chain(bodies, "rk4", ""));
}

Test(native, a_faulty_compiler_is_found_out_even_at_rest) {
    use_faulty_compiler();
    static const char *const runs[] = {"dt: 1e-3", "integrator: dopri5"};
    for (int k = 0; k < 4; k++) {
        sinew_sim *sim = load_with(NULL,
                                   format("run: {%s, end: 1}\nmodules: {rope: {type: Chain, bodies: %d, from: 0, to: "
                                          "1, body: {m: 1}, spring: {k: 9}}}",
                                          runs[k % 2], k < 2 ? 12 : 600),
                                   true);
        cr_assert_eq(sinew_run(sim), SINEW_FAILED);
        CONTAINS(sinew_error(sim), "other results than its kernels");
    }
}

Test(native, loops_serve_every_method) {
    static const char *const methods[] = {"euler", "heun", "verlet", "dopri5"};
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) expect_loops(chain(600, methods[k], ""));
}

Test(native, loops_keep_the_order_of_additions_whatever_the_links) {
    expect_loops(chain(600, "rk4",
                       "  back: {type: Spring, count: n - 1, b0: 'body[i + 1]', b1: 'body[i]', k: 7}\n"
                       "  far: {type: Damper, count: n/2, b0: 'body[i]', b1: 'body[i + n/2]', c: 0.1}\n"
                       "  near: {type: Muscle, count: n - 3, b0: 'body[i]', b1: 'body[i + 3]', k: 2,\n"
                       "         amplitude: 0.1, frequency: 3}\n"
                       "  felt: {type: Equations, count: n, states: {x: 0}, der: {x: 'body[i].a + body[i].f'}}\n"));
}

Test(native, loops_serve_threads_and_stages_in_one_sweep) {
    expect_loops(chain(30000, "rk4", ""));
    expect_loops(sheet(3, 64, 61, "rk4", "  floor: {type: Ground, k: 1e3, friction: 0.5}\n"));
}

Test(native, a_constant_that_a_loop_counts_on_may_be_assigned) {
    expect_loops(chain(600, "rk4", "  damp: {type: Event, at: 0.02, set: {'spring[*].c': 2}}\n"));
}

Test(native, a_blow_up_in_a_loop_is_reported_as_usual) {
    const char *model = chain(600, "rk4", "  kick: {type: Force, body: 'body[300]', f: 1/(t < 0.02)}\n");
    sinew_sim *usual = load_with(NULL, model, false), *native = load_with(NULL, model, true);
    cr_assert(sinew_run(usual) == SINEW_FAILED && sinew_run(native) == SINEW_FAILED);
    CONTAINS(sinew_error(native), "body[");
    cr_assert_str_eq(sinew_error(native), sinew_error(usual));
}

Test(native, a_wire_that_leaves_its_bounds_fails_alike) {
    const char *model = "run: {dt: 1e-3, end: 2}\nmodules: {mass: {type: Body, m: 1 - t, v: 1}}";
    sinew_sim *usual = load_with(NULL, model, false), *native = load_with(NULL, model, true);
    cr_assert(sinew_run(usual) == SINEW_FAILED && sinew_run(native) == SINEW_FAILED);
    cr_assert(native->plan.stepper);
    cr_assert_str_eq(sinew_error(native), sinew_error(usual));
}

// ---- Sweeps ----

static void expect_same_sweep(const char *model, const char *values, sinew_status expected) {
    const sinew_named_text vary[] = {{"k", values}, {0}}, measure[] = {{"s", "mass.s"}, {0}};
    for (int native = 0; native < 2; native++) {
        sinew_sim *sim = load_with(NULL, model, native);
        sinew_sweep_result result;
        OK(sim, sinew_set(sim, "run.end", "20"));
        cr_assert_eq(sinew_run_sweep(sim, &(sinew_sweep_request){.vary = vary, .measure = measure}, &result), expected,
                     "%s", sinew_error(sim));
    }
    cr_assert_gt(compilations(), 0);
    cr_assert_str_eq(read_file(scratch_path("native/sweep.csv")), read_file(scratch_path("usual/sweep.csv")));
}

Test(native, cases_side_by_side_keep_their_bits) {
    expect_same_sweep(format("%s  push: {type: Force, body: mass, f: sin(k*t) - tanh(mass.v) + log(2 + t)}\n"
                             "  row: {type: Equations, count: 3, states: {x: i}, der: {x: mass.s - k*x}}\n",
                             oscillator),
                      "linspace(0, 36, 37)", SINEW_OK);
}

Test(native, a_case_that_blows_up_fails_alone) {
    expect_same_sweep(oscillator, "[2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, -2e4, 19, 20]",
                      SINEW_FAILED);
    CONTAINS(read_file(scratch_path("native/sweep.csv")), "17,-20000,,failed");
}

Test(native, cases_one_by_one_keep_their_bits) {
    expect_same_sweep(format("%s  kick: {type: Event, when: mass.s < 0, set: {mass.v: 0.9*mass.v}}\n", oscillator),
                      "[2, 3, 4]", SINEW_OK);
}

// ---- Any model ----

ParameterizedTestParameters(native, a_random_model_keeps_its_bits) {
    return random_seeds("0:12");
}

ParameterizedTest(const uint64_t *seed, native, a_random_model_keeps_its_bits) {
    const random_model model = make_random_model(*seed);
    const char *text = random_model_text(&model, 0, "every: 0.0437");
    sinew_sim *usual = run_to_end(load_with(NULL, text, false)), *native = run_to_end(load_with(NULL, text, true));
    expect_same_results("compiling", &model, usual, native, 0);
    expect_same_counts(usual, native);
    cr_assert(strcmp(read_file(scratch_path("native/out.csv")), read_file(scratch_path("usual/out.csv"))) == 0);
}

Test(native, a_condition_that_is_nan_fails_alike) {
    const char *model = "run: {dt: 1e-3, end: 2}\nmodules:\n"
                        "  tank: {type: Equations, states: {h: 1}, der: {h: 'if(sqrt(h) > 0.1, -1, -2)'}}\n";
    sinew_sim *usual = load_with(NULL, model, false), *native = load_with(NULL, model, true);
    cr_assert(sinew_run(usual) == SINEW_FAILED && sinew_run(native) == SINEW_FAILED);
    cr_assert_eq(compilations(), 1);
    CONTAINS(sinew_error(usual), "a condition in tank.der.h is NaN at t = 0.99");
    cr_assert_str_eq(sinew_error(native), sinew_error(usual));
    NEAR(get(native, "tank.h"), get(usual, "tank.h"), 0);
}
