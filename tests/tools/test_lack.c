// What the command does about a feature that it was built without. .ci/subproject and .ci/bare have such builds.
#include "shell.h"

#define STIFF "sinew run \"$SINEW_SOURCE/models/heat_rod.yaml\" --set n=199"
#define WAVES "sinew run waves.yaml"

static void prepare(void) {
    copy_example();
    write_file("waves.yaml", "run: {dt: 0.1, end: 1}\n"
                             "modules:\n"
                             "  wave: {type: Equations, count: 1000, states: {x: i}, der: {x: sin(x)}}\n"
                             "  log: {type: Tracker, track: ['wave[1].x']}\n");
    shell(0, "printf '#!/bin/sh\\necho \"$@\"; exit 7\\n' >provider; chmod +x provider");
}

TestSuite(lack, .init = prepare);

static bool lacks(const char *feature) {
    return *shell(0, format("sinew --help | grep '^Built without.* %s' || true", feature));
}

static void expect_provider_only_if_lacking(const char *feature, const char *command) {
    const bool lacking = lacks(feature);
    const char *output = shell(lacking ? 7 : 0, format("SINEW_PROVIDER=./provider %s", command));
    if (lacking)
        cr_assert_str_eq(output, shell(0, format("set -- %s; shift; echo provide %s \"$@\"", command, feature)));
}

Test(lack, the_provider_is_asked_for_what_a_run_needs) {
    expect_provider_only_if_lacking("hdf5", "sinew run model.yaml --set b0vsb1.file=rows.h5");
    expect_provider_only_if_lacking("viewer", "sinew run model.yaml --html page.html");
    expect_provider_only_if_lacking("sundials", "sinew run model.yaml --set run.integrator=bdf");
    expect_provider_only_if_lacking("sundials", STIFF);
    expect_provider_only_if_lacking("sleef", WAVES);
}

Test(lack, other_runs_and_errors_ask_for_nothing) {
    shell(0, "SINEW_PROVIDER=./provider sinew run model.yaml");
    write_file("wrong.yaml", "run: {end: 1}\nmodules: {b: {type: Bdy}} # -Dhdf5=enabled\n");
    CONTAINS(shell(2, "SINEW_PROVIDER=./provider sinew run wrong.yaml"), "Bdy");
}

Test(lack, without_a_provider_a_slow_run_says_why) {
    const bool no_sundials = lacks("sundials"), no_sleef = lacks("sleef");
    cr_assert_eq(strstr(shell(0, STIFF), "hint: this model seems stiff") != NULL, no_sundials);
    cr_assert_eq(strstr(shell(0, WAVES), "SLEEF") != NULL, no_sleef);
    const char *sweep = "sinew sweep \"$SINEW_SOURCE/models/heat_rod.yaml\" --set n=199 --vary 'run.end=[50, 60]' "
                        "--measure 'cell[0].T'";
    cr_assert_eq(strstr(shell(0, sweep), "SUNDIALS") != NULL, no_sundials);
}
