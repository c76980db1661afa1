#include "shell.h"

#include <math.h>

TestSuite(command, .init = copy_example);

Test(command, run_writes_the_rows_and_one_line) {
    const char *output = shell(0, "sinew run model.yaml");
    CONTAINS(output, "finished at t = 1.5: 150 steps in ");
    CONTAINS(output, "b0vsb1.csv\n");
    cr_assert_eq(strchr(output, '\n')[1], '\0', "%s", output);
    table rows = read_table("b0vsb1.csv");
    cr_assert_str_eq(rows.header, "t,body0.s,body1.s");
    cr_assert_eq(rows.rows, 151);
}

Test(command, options_change_the_run) {
    shell(0, "sinew run --set spring.k=1 model.yaml --set=spring.k=100 --set damper.c=0 --set run.dt=1e-3 "
             "--set run.end=0.5 --out 'new folder/inner' --threads 2");
    NEAR(cell(read_table("new folder/inner/b0vsb1.csv"), -1, "body1.s"), 1 + 40.0 / 10 * sin(10 * 0.5), 1e-8);
    cr_assert_not(exists("b0vsb1.csv"));
}

Test(command, check_writes_nothing) {
    const char *output = shell(0, "sinew check model.yaml --out results");
    CONTAINS(output, "spring");
    cr_assert_not(exists("results"));
}

Test(command, a_model_without_a_tracker_gets_a_hint) {
    write_file("quiet.yaml", "run: {dt: 1, end: 1}\nmodules: {body: {type: Body}}\n");
    const char *output = shell(0, "sinew run quiet.yaml");
    CONTAINS(output, "no Tracker");
    CONTAINS(output, "1 step in");
    CONTAINS(output, "wrote no files");
}

Test(command, a_run_that_blows_up_fails_and_keeps_its_rows) {
    const char *output = shell(1, "sinew run model.yaml --set spring.k=1e5");
    CONTAINS(output, "failed at t = ");
    CONTAINS(output, "b0vsb1.csv");
    cr_assert_gt(read_table("b0vsb1.csv").rows, 1);
}

Test(command, mistakes_are_explained) {
    static const char *const cases[][2] = {
        {"", "usage: sinew"},
        {"rnu model.yaml", "did you mean 'run'?"},
        {"--verison", "did you mean '--version'?"},
        {"model.yaml", "'sinew run model.yaml'"},
        {"run", "usage: sinew run MODEL"},
        {"run model.yaml extra.yaml", "'extra.yaml'"},
        {"run absent.yaml", "absent.yaml"},
        {"run model.yaml --thread 2", "did you mean '--threads'?"},
        {"run model.yaml --threads 0", "whole number"},
        {"run model.yaml --threads 1.5", "whole number"},
        {"run model.yaml --out", "needs a value"},
        {"run model.yaml --out --threads 2", "needs a value"},
        {"run model.yaml --set spring.k", "PATH=VALUE"},
        {"run model.yaml --set sprng.k=1", "did you mean 'spring'?"},
        {"run model.yaml --set spring.k=1+", "--set: error:"},
        {"run model.yaml --plugin absent.c", "absent.c"},
        {"run model.yaml --plugin model.yaml", ".c or .so"},
        {"modules Sprng", "did you mean 'Spring'?"},
        {"modules --markdown=yes", "takes no value"},
        {"new modul Tether", "'sinew new module Tether'"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *output = shell(2, format("sinew %s", cases[k][0]));
        CONTAINS(output, cases[k][1]);
    }
    cr_assert_not(exists("b0vsb1.csv"));
}

Test(command, help_and_version) {
    cr_assert_str_eq(shell(0, "sinew --version"), format("sinew %s\n", sinew_version()));
    const char *overview = shell(0, "sinew --help");
    static const char *const verbs[] = {"run", "check", "modules", "new"};
    for (size_t k = 0; k < sizeof verbs / sizeof *verbs; k++) {
        CONTAINS(overview, format("\n  %s ", verbs[k]));
        const char *help = shell(0, format("sinew %s --help", verbs[k]));
        CONTAINS(help, format("usage: sinew %s ", verbs[k]));
        cr_assert_str_eq(shell(0, format("sinew help %s", verbs[k])), help);
    }
}

Test(command, modules_shows_units_defaults_and_links) {
    const char *output = shell(0, "sinew modules Gravity | tr -s ' '");
    CONTAINS(output, " g input m/s^2 9.81 ");
    CONTAINS(output, " body link all that fit a module, a selection or a list; reads m; adds to f\n");
}

Test(command, output_that_is_lost_is_a_failure) {
    const char *output = shell(1, "sinew modules >/dev/full");
    CONTAINS(output, "standard output");
}

Test(command, the_reference_page_is_current) {
    cr_assert(strcmp(shell(0, "sinew modules --markdown"), read_file(source_path("docs/reference.md"))) == 0,
              "run: build/tools/sinew modules --markdown > docs/reference.md");
}

Test(command, a_new_module_works) {
    shell(0, "sinew new module Leash; sinew run Leash.yaml --plugin Leash.c");
    NEAR(cell(read_table("motion.csv"), -1, "body.s"), cos(2 * 5), 1e-7);
    const char *output = shell(0, "sinew modules Leash --plugin Leash.c");
    CONTAINS(output, "N/m");
}

Test(command, a_new_module_overwrites_nothing) {
    write_file("Leash.yaml", "mine");
    shell(2, "sinew new module Leash");
    cr_assert_str_eq(read_file(scratch_path("Leash.yaml")), "mine");
    cr_assert_not(exists("Leash.c"));
}

Test(command, a_new_module_needs_a_free_name) {
    static const char *const names[] = {"Spring", "while", "vec", "sin", "INPUT", "full", "2fast", "a-b", "sinew_sim"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        const char *output = shell(2, format("sinew new module %s", names[k]));
        CONTAINS(output, names[k]);
        cr_assert_not(exists(format("%s.c", names[k])));
    }
}
