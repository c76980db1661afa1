#include "shell.h"

#include <stdlib.h>
#include <sys/stat.h>

// A clock whose rate comes from a header, and a compiler that counts its runs.
static void write_plugin(void) {
    write_file("the $rate #1.h", "#define RATE 2\n");
    write_file("clock.c", "#include \"the $rate #1.h\"\n"
                          "#include <sinew/module.h>\n"
                          "SINEW_MODULE(Clock, \"Counts\", OUTPUT(real, y, \"1\", \"reading\"))\n"
                          "SINEW_UPDATE(Clock) { self->y = RATE * self->t; }\n");
    write_file("clock.yaml", "run: {dt: 1, end: 1}\n"
                             "modules: {clock: {type: Clock}, log: {type: Tracker, track: [clock.y]}}\n");
    chmod(
        write_file("counting-cc", "#!/bin/sh\ncase $* in *-shared*) printf x >>compilations;; esac\nexec cc \"$@\"\n"),
        0700);
    write_file("compilations", "");
    setenv("CC", scratch_path("counting-cc"), 1);
}

static void expect_run(double rate, size_t compilations) {
    shell(0, "sinew run clock.yaml --plugin clock.c");
    NEAR(cell(read_table("log.csv"), -1, "clock.y"), rate, 0);
    cr_assert_eq(strlen(read_file(scratch_path("compilations"))), compilations);
}

TestSuite(plugin, .init = write_plugin);

Test(plugin, is_compiled_again_only_when_something_changes) {
    expect_run(2, 1);
    expect_run(2, 1);
    write_file("the $rate #1.h", "#define RATE 3\n");
    expect_run(3, 2);
    cr_assert_str_eq(shell(0, "ls cache/sinew | wc -l; stat -c %a cache/sinew"), "2\n700\n");
    setenv("CC", format("%s -DUNUSED", scratch_path("counting-cc")), 1);
    expect_run(3, 3);
}

Test(plugin, a_cache_that_others_can_write_is_not_used) {
    expect_run(2, 1);
    chmod(scratch_path("cache/sinew"), 0777);
    expect_run(2, 2);
    CONTAINS(read_file(scratch_path("stderr")), "without a cache");
}

Test(plugin, a_file_name_is_only_a_name) {
    shell(0, "cp clock.c './-a b;$(touch oops).c'; sinew run clock.yaml '--plugin=-a b;$(touch oops).c'");
    cr_assert_not(exists("oops"));
}

Test(plugin, a_shared_object_loads_unless_it_is_for_another_version) {
    const char *build = "cc -shared -fPIC -I\"$SINEW_SOURCE/framework/include\" clock.c -o clock.so";
    shell(0, format("%s; sinew run clock.yaml --plugin clock.so", build));
    NEAR(cell(read_table("log.csv"), -1, "clock.y"), 2, 0);
    const char *output = shell(2, format("%s -DSINEW_API_VERSION=999; sinew run clock.yaml --plugin clock.so", build));
    CONTAINS(output, "999");
}

Test(plugin, a_slip_gives_a_short_error_and_leaves_nothing) {
    write_file("bad.c", "#include <sinew/module.h>\nSINEW_MODULE(Bad, \"Slips\", INPUT(k, \"N\", \"force\"))\n");
    const char *output = shell(2, "CC= sinew modules --plugin bad.c");
    CONTAINS(output, "bad.c:2:");
    cr_assert_lt(strlen(output), 2000, "%s", output);
    cr_assert_str_empty(shell(0, "ls cache/sinew"));
}

Test(plugin, a_missing_compiler_is_named) {
    const char *output = shell(1, "CC=no-such-compiler sinew modules --plugin clock.c");
    CONTAINS(output, "'no-such-compiler' was not found");
}

Test(plugin, damper_as_a_plugin_gives_the_same_bytes) {
    copy_example();
    shell(0, "sed s/Damper/Dashpot/g \"$SINEW_SOURCE/modules/mechanics/damper.c\" >dashpot.c\n"
             "sed s/Damper/Dashpot/ model.yaml >dashpot.yaml\n"
             "sinew run model.yaml; sinew run dashpot.yaml --plugin dashpot.c --out plugged");
    cr_assert_str_eq(read_file(scratch_path("plugged/b0vsb1.csv")), read_file(scratch_path("b0vsb1.csv")));
}

Test(plugin, resuming_with_other_code_must_be_asked_for) {
    const char *resume = "sinew run clock.yaml --plugin clock.c --resume run.ckpt --set run.end=2";
    shell(0, "sinew run clock.yaml --plugin clock.c --save run.ckpt");
    shell(0, format("rm -r cache; echo '// a comment' >>clock.c; %s", resume));
    write_file("the $rate #1.h", "#define RATE 3\n");
    const char *output = shell(2, resume);
    CONTAINS(output, "the plugin that defines Clock has been changed");
    NEAR(cell(read_table("log.csv"), -1, "clock.y"), 4, 0);
    shell(0, format("%s --new-code", resume));
    NEAR(cell(read_table("log.csv"), -1, "clock.y"), 6, 0);
}

Test(plugin, a_checkpoint_of_an_earlier_module_api_resumes_with_the_rebuilt_code) {
    write_file("log.csv", "t,clock.y\n0,0\n1,2\n");
    shell(0, "sinew run clock.yaml --plugin clock.c --resume \"$SINEW_SOURCE/tests/tools/clock_api_2.ckpt\" --set "
             "run.end=2");
    cr_assert_str_eq(read_file(scratch_path("log.csv")), "t,clock.y\n0,0\n1,2\n2,4\n");
}

Test(plugin, a_cached_object_that_is_cut_short_is_compiled_again) {
    expect_run(2, 1);
    shell(0, "truncate -s 5000 cache/sinew/*.so");
    expect_run(2, 2);
}

Test(plugin, source_in_cpp_is_met_with_the_way_to_build_it) {
    write_file("tether.cpp", "#include <sinew/module.h>\n");
    CONTAINS(shell(2, "sinew modules --plugin tether.cpp"),
             "c++ -O3 -shared -fPIC $(pkg-config --cflags sinew) tether.cpp -o tether.so");
}

// ---- Wrong plugins ----

static void write_source(const char *text) {
    write_file("own.c", format("#include <sinew/module.h>\n%s\n", text));
}

static const char *run_own(int status, const char *modules) {
    write_file("own.yaml", format("run: {dt: 0.5, end: 1}\nmodules:\n  b: {type: Body, m: 1}\n  %s\n", modules));
    return shell(status, "CC= sinew run own.yaml --plugin own.c");
}

Test(plugin, a_type_needs_a_law) {
    static const char *const sources[] = {
        "SINEW_MODULE(Own, \"\", LINK_ALL(body, ADD(vec, f)))",
        "SINEW_MODULE(Own, \"\", LINK_ALL(body, MAY_ADD(vec, f)))",
        "SINEW_MODULE(Own, \"\", OUTPUT(real, y, \"1\", \"y\"))",
        "SINEW_MODULE(Own, \"\", OUTPUT(real, y, \"1\", \"y\"))\nSINEW_DECLARE(Own) {}",
    };
    for (size_t k = 0; k < sizeof sources / sizeof *sources; k++) {
        write_source(sources[k]);
        const char *output = run_own(2, "a: {type: Own}");
        CONTAINS(output, "has no SINEW_UPDATE");
    }
}

Test(plugin, a_field_cannot_be_an_array) {
    static const char *const fields[] = {
        "HELD(real, P[3], \"1\", \"p\")", "INPUT(vec, P[2][2], \"1\", \"p\")",  "OUTPUT(real, P[3], \"1\", \"p\")",
        "SUM(real, *P, \"1\", \"p\")",    "STATE(real, P[3], r, \"1\", \"p\")", "LINK(body, READ(real, P[3]))",
        "LINK(body, ADD(real, P[3]))",    "LINK(P[2], READ(real, m))",          "SETTING(P[3], \"p\")",
    };
    for (size_t k = 0; k < sizeof fields / sizeof *fields; k++) {
        write_source(format("SINEW_MODULE(Own, \"\", %s)", fields[k]));
        const char *output = run_own(2, "a: {type: Own}");
        CONTAINS(output, "cannot be an array");
        cr_assert_lt(strlen(output), 1500, "%s", output);
    }
}

Test(plugin, a_link_to_all_may_not_just_miss_every_body) {
    write_source("SINEW_MODULE(Own, \"\", LINK_ALL(body, READ(real, mass), ADD(vec, f)))\n"
                 "SINEW_UPDATE(Own) { self->body.f = upward(self->body.f, self->body.mass); }");
    const char *output = run_own(2, "a: {type: Own}");
    CONTAINS(output, "own.yaml:4:3: error: a would act on nothing: b does not fit");
    CONTAINS(output, "Body, has no variable 'mass'");
    run_own(0, "a: {type: Own, body: []}");
    write_file("own.yaml", "run: {dt: 1, end: 1}\nmodules: {a: {type: Own}, e: {type: Equations, vars: {mass: 1}}}");
    shell(0, "CC= sinew run own.yaml --plugin own.c");
}

Test(plugin, a_missing_function_is_named_before_the_run) {
    write_source("double nowhere(double);\nSINEW_MODULE(Own, \"\", HELD(real, y, \"1\", \"y\"))\n"
                 "SINEW_STEP(Own) { self->y = nowhere(self->t); }");
    const char *output = run_own(2, "a: {type: Own}");
    CONTAINS(output, "undefined symbol: nowhere");
}

// ---- Right ones ----

Test(plugin, finds_the_services_of_a_library_that_was_loaded_locally) {
    write_source("SINEW_MODULE(Own, \"\", HELD(real, y, \"1\", \"y\"))\n"
                 "SINEW_INIT(Own) { sinew_fail(module, NULL, \"served\"); }");
    write_file("own.yaml", "run: {end: 1}\nmodules: {a: {type: Own}}\n");
    write_file("host.c",
               "#include <dlfcn.h>\n#include <sinew/sinew.h>\n#include <stdio.h>\n"
               "#define CALL(name) ((__typeof__(name) *)dlsym(library, #name))\n"
               "int main(int count, char **words) {\n"
               "    void *library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);\n"
               "    sinew_sim *sim = CALL(sinew_create)();\n"
               "    if (!CALL(sinew_load_plugin)(sim, \"own.c\") && !CALL(sinew_load_file)(sim, \"own.yaml\"))\n"
               "        CALL(sinew_run)(sim);\n"
               "    puts(CALL(sinew_error)(sim));\n"
               "    CALL(sinew_destroy)(sim);\n"
               "}\n");
    const char *output = shell(0, "$SINEW_CC -I\"$SINEW_SOURCE/framework/include\" host.c -o host -ldl && "
                                  "./host \"$SINEW_BUILT/libsinew.so\"");
    CONTAINS(output, "served");
}

// A helper that is inlined everywhere leaves no symbol.
Test(plugin, a_helper_that_two_types_share_is_inlined) {
    write_source("static vec pull(vec s, real k) { return scale(k * exponential(-norm(s)) * sine(k), direction(s)); }\n"
                 "#define TYPE(T) SINEW_FORM(T, #T, 2, NULL, \"\", LINK(body, READ(vec, s), ADD(vec, f))) \\\n"
                 "    SINEW_UPDATE(T) { self->body.f = pull(self->body.s, self->t); }\n"
                 "TYPE(One) TYPE(Two)");
    const char *symbols = shell(0, "CC= sinew modules --plugin own.c >/dev/null && nm cache/sinew/*.so");
    CONTAINS(symbols, "sinew_type_Two");
    cr_assert(!strstr(symbols, " pull") && !strstr(symbols, " One_update"), "%s", symbols);
}

Test(plugin, its_type_wins_over_a_built_in_one) {
    write_source("SINEW_MODULE(Spring, \"Mine\", LINK(body, ADD(vec, f)))\n"
                 "SINEW_UPDATE(Spring) { self->body.f = upward(self->body.f, 4); }");
    write_file("own.yaml", "run: {dt: 0.5, end: 1}\nparams: {k: 1}\nmodules:\n  b: {type: Body, m: 1}\n"
                           "  mine: {type: Spring, body: b}\n"
                           "  rope: {type: Chain, bodies: 2, from: 0, to: 1, body: {m: 1}, spring: {k: k}}\n"
                           "  log: {type: Tracker, track: [b.s]}\n");
    for (int native = 0; native < 2; native++) {
        shell(0, format("CC= sinew run own.yaml --plugin own.c %s", native ? "--native" : ""));
        NEAR(cell(read_table("log.csv"), -1, "b.s"), 2, 1e-14);
    }
    cr_assert_str_eq(shell(0, "CC= sinew modules --plugin own.c | grep -c '^Spring'"), "1\n");
}
