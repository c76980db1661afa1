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
    chmod(write_file("counting-cc", "#!/bin/sh\nprintf x >>compilations\nexec cc \"$@\"\n"), 0700);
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
