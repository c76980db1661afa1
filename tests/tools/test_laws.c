// Tracing through the command: which plugins have a trace, and which are refused as not pure.
#include "shell.h"

#include <math.h>
#include <stdlib.h>

static const char *const compilers[] = {"gcc", "clang"};

// Its derivative at x = 2 is -12, of which a difference beside 1e9 keeps few figures.
static void write_cubic(const char *before, const char *law) {
    write_file("cubic.c",
               format("#include <sinew/module.h>\n%s\n"
                      "SINEW_MODULE(Cubic, \"\", STATE(real, x, rate, \"1\", \"\"), OUTPUT(real, rate, \"1\", \"\"))\n"
                      "SINEW_UPDATE(Cubic) { double x = self->x; self->rate = 1e9 - x * x * x; %s }\n",
                      before, law));
    write_file("model.yaml", "run: {end: 1}\nmodules: {a: {type: Cubic, x: 2}}\n");
}

static void expect_exact(const char *plugin) {
    cr_assert_null(strstr(shell(0, format("sinew check model.yaml --plugin %s", plugin)), "opaque"));
    shell(0, format("sinew linearize model.yaml --plugin %s", plugin));
    CONTAINS(read_file(scratch_path("A.csv")), "\na.x,-12\n");
}

Test(laws, a_c_file_is_traced_by_either_compiler_beside_its_hooks) {
    write_cubic("#include <stdio.h>\n#include <stdlib.h>\n"
                "double setting(sinew_module *module) { return sinew_number(module, sinew_setting(module, \"a\")); }",
                "} SINEW_CONNECT(Cubic) { int *new_ = sinew_data(module, 4); *new_ = 1;");
    for (size_t k = 0; k < 2; k++) {
        setenv("CC", compilers[k], 1);
        expect_exact("cubic.c");
    }
}

Test(laws, its_init_is_traced_too_unless_that_calls_a_service) {
    static const char *const hooks[] = {"", "(void)sinew_time(module);"};
    write_file("model.yaml", "run: {end: 1}\nmodules: {a: {type: Mark, u: 3, gain: a.first}}\n");
    for (int k = 0; k < 2; k++) {
        write_file("mark.c",
                   format("#include <sinew/module.h>\n"
                          "SINEW_MODULE(Mark, \"\", INPUT(real, u, \"1\", \"\"), INPUT(real, gain, \"1\", \"\"),\n"
                          "             HELD(real, first, \"1\", \"\"), OUTPUT(real, y, \"1\", \"\"))\n"
                          "SINEW_INIT(Mark) { self->first = self->u; %s }\n"
                          "SINEW_UPDATE(Mark) { self->y = self->gain; }\n",
                          hooks[k]));
        cr_assert_null(strstr(shell(0, "sinew modules Mark --plugin mark.c"), "opaque"));
        shell(k ? 2 : 0, "sinew check model.yaml --plugin mark.c");
    }
}

Test(laws, an_option_that_is_gone_says_what_to_do) {
    write_cubic("SINEW_MODULE(Old, \"\", INPUT(vec, u, \"1\", \"\", SELDOM))", "");
    CONTAINS(shell(2, "sinew check model.yaml --plugin cubic.c"), "delete_it_see_CHANGELOG");
}

Test(laws, a_shared_object_carries_its_trace_or_is_opaque) {
    write_cubic("", "");
    write_file("cubic.trace.cpp", "#include <sinew/trace.h>\nnamespace {\n#include \"cubic.c\"\n}\n");
    shell(0, "export PKG_CONFIG_PATH=\"$SINEW_BUILT/meson-private\"\n"
             "flags=\"-fPIC -I$SINEW_SOURCE/framework/include $(pkg-config --cflags-only-other sinew)\"\n"
             "c++ -c $flags $(pkg-config --variable=trace_flags sinew) cubic.trace.cpp\n"
             "cc -O1 -shared $flags cubic.c cubic.trace.o -o with.so && cc -shared $flags cubic.c -o without.so");
    expect_exact("with.so");
    CONTAINS(shell(0, "sinew check model.yaml --plugin without.so"), "Cubic is opaque: it was built without its trace");
}

static void expect_opaque(const char *before, const char *law, const char *reason) {
    write_cubic(before, law);
    CONTAINS(shell(0, "sinew modules Cubic --plugin cubic.c"), reason);
    CONTAINS(shell(0, "sinew check model.yaml --plugin cubic.c"), reason); // from the cache
    shell(0, "sinew linearize model.yaml --plugin cubic.c");
    NEAR(strtod(strstr(read_file(scratch_path("A.csv")), "\na.x,") + 5, NULL), -12, 1e-5);
}

Test(laws, c_that_is_no_cpp_is_differenced) {
    expect_opaque("", "int class = 0; self->rate += class;", "it does not compile as C++: cubic.c:4:");
}

Test(laws, foreign_code_is_differenced) {
    expect_opaque("#include <stdio.h>", "if (x == 1234.5) printf(\"here\\n\");",
                  "it uses 'printf', which is defined elsewhere");
}

// The trace's copy would never be set.
Test(laws, a_static_that_a_hook_sets_is_not_taken_for_a_constant) {
    expect_opaque("static double gain;",
                  "self->rate = -gain * x; } SINEW_CONNECT(Cubic) { gain = sinew_dimensions(module) * 12;",
                  "it may read the variable 'gain'");
}

Test(laws, an_update_that_is_not_pure_is_refused) {
    write_cubic("static double last;", "self->rate += last > x; last = fmin(last + 1e-9, x);");
    CONTAINS(shell(2, "sinew run model.yaml --plugin cubic.c"),
             "Cubic in cubic.c is not pure: it writes the static variable 'last'");
    write_cubic("#include <stdlib.h>", "self->rate += rand();");
    CONTAINS(shell(2, "sinew run model.yaml --plugin cubic.c"),
             "Cubic is not pure: it gives two answers for one input");
}

Test(laws, a_static_that_stays_zero_at_rest_is_refused_before_the_run) {
    write_cubic("static double last;", "self->rate = last = (x - 2 + last) / 2; } SINEW_CHECK(Cubic) {");
    CONTAINS(shell(2, "sinew check model.yaml --plugin cubic.c"), "it writes the static variable 'last'");
}

// Its hooks write the same static, and that does not excuse the update.
Test(laws, an_update_that_writes_a_static_only_later_fails_every_verb) {
    static const char *const verbs[] = {"run",
                                        "steady",
                                        "linearize --steady",
                                        "sweep --vary 'a.x=[2,1]' --measure y=a.x --threads 1",
                                        "gradient --by a.x --measure y=a.x",
                                        "optimize --fit a.x=0:2 --minimize a.x --samples 4 --threads 1",
                                        "fit --data data.csv --match x=a.x --fit a.x"};
    write_cubic("static double peak;", "if (x > 3) peak = x; self->rate = 2 * (9 - x) + 1e-9 * peak; }"
                                       "SINEW_CONNECT(Cubic) { peak = 1;");
    write_file("data.csv", "t,x\n0.5,6\n1,8\n");
    for (size_t k = 0; k < sizeof verbs / sizeof *verbs; k++) {
        CONTAINS(shell(1, format("sinew %s model.yaml --plugin cubic.c", verbs[k])),
                 "the update of Cubic in cubic.c is not pure: it writes the static variable 'peak'");
    }
    shell(0, "test ! -e A.csv -a ! -e gradient.csv -a ! -e optimum.csv -a ! -e fit.csv");
}

Test(laws, hooks_on_several_threads_may_write_statics) {
    write_cubic("static _Atomic long steps;", "self->rate = 1; } SINEW_STEP(Cubic) { steps++;");
    shell(0, "sinew sweep model.yaml --plugin cubic.c --set run.dt=1e-3 --vary 'a.x=[1,2,3,4,5,6,7,8]' --measure y=a.x "
             "--threads 2");
}

Test(laws, a_gradient_that_fails_in_an_opaque_law_says_so) {
    write_cubic("#include <stdio.h>", "if (x == 1234.5) puts(\"here\"); self->rate = x > 2;");
    const char *said = shell(1, "sinew gradient model.yaml --plugin cubic.c --by a.x --measure y=a.x");
    CONTAINS(said, "no slope of the law of Cubic");
    CONTAINS(said, "That law is opaque: it uses 'puts'");
}

// Of the rate y(x - 2).
static double slope_of(const char *law) {
    write_cubic("", format("double u = x - 2, y = u; %s; self->rate = y;", law));
    shell(0, "sinew linearize model.yaml --plugin cubic.c");
    return strtod(strstr(read_file(scratch_path("A.csv")), "\na.x,") + 5, NULL);
}

Test(laws, an_iteration_has_the_slope_of_what_it_converges_to) {
    NEAR(slope_of("for (int k = 0; k < 20; k++) { double f = y - 0.5 * sin(y) - u; if (fabs(f) < 1e-12) break;"
                  "y -= f / (1 - 0.5 * cos(y)); }"),
         2, 1e-6);
    NEAR(slope_of("y = 1; while (fabs(y * y - (u + 1)) > 1e-12) y = (y + (u + 1) / y) / 2"), 0.5, 1e-6);
    NEAR(slope_of("double low = 0, high = 3; for (int k = 0; k < 60; k++) { y = (low + high) / 2;"
                  "if (y * y < x) low = y; else high = y; }"),
         0.5 / sqrt(2), 1e-6);
}

Test(laws, a_loop_over_contacts_keeps_the_slope_of_its_own_side) {
    NEAR(slope_of("y = 0; for (int k = 0; k < 5; k++) if (u + 1e-9 - k * x > 0) y += 7 * (u + 1e-9 - k * x)"), 7,
         1e-12);
}

Test(laws, rounding_to_a_float_does_not_flatten_a_slope) {
    NEAR(slope_of("y = 3 * (float)(x - 1.3)"), 3, 1e-4);
}
