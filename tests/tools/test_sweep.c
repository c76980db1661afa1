// `sinew sweep` and `sinew optimize`, and the worked studies of the manual.
#include "shell.h"

#include <math.h>
#include <stdlib.h>

#define DRAWS "sinew sweep model.yaml --vary 'damper.c=[1, 2]' --draw 'body1.m=normal(1, 0.5)' --measure x=body1.s "

static void need_optimiser(void) {
    if (strstr(
            shell(0, "sinew optimize \"$SINEW_SOURCE/models/lorenz.yaml\" --fit run.end=0:1e-3 --minimize t || true"),
            "this build cannot"))
        cr_skip_test("built without NLopt");
}

Test(studies, the_damper_is_found) {
    need_optimiser();
    shell(0, format("%s --samples 100", guide_command("sinew optimize models/damper_fit.yaml")));
    NEAR(cell(read_table("optimum.csv"), 0, "k"), 240, 0.3);
    NEAR(cell(read_table("optimum.csv"), 0, "c"), 1.8, 0.02);
}

Test(studies, the_crawler_gets_faster, .disabled = SANITIZED) {
    need_optimiser();
    shell(0, "sinew run \"$SINEW_SOURCE/models/crawler.yaml\" --set run.end=0.5 --set run.dt=2e-3");
    shell(0, format("%s --set run.end=0.5 --set run.dt=2e-3 --samples 64",
                    guide_command("sinew optimize models/crawler.yaml")));
    cr_assert_gt(cell(read_table("optimum.csv"), 0, "objective"), 1.5 * cell(read_table("crawl.csv"), -1, "travel"));
}

Test(studies, the_rocket_lands_downwind) {
    const char *output = shell(0, format("%s --samples 6", guide_command("sinew sweep models/rocket.yaml")));
    const char *line = strstr(output, "landing.x");
    cr_assert(line && strtod(line + strlen("landing.x"), NULL) > 0, "%s", output);
    CONTAINS(output, "6 cases in");
}

Test(sweep_command, a_signal_leaves_a_sweep_to_resume) {
    copy_example();
    const char *sweep = format(DRAWS "--samples %d --set run.integrator=dopri5", SANITIZED ? 400 : 2000);
    const char *output =
        shell(1, format("%s --out whole || true; %s --threads 1 & "
                        "until grep -qs '^20,' sweep.csv; do sleep 0.005; done; kill $!; wait $! || true; %s",
                        sweep, sweep, sweep));
    CONTAINS(output, "interrupted: ");
    CONTAINS(output, " resumed, ");
    shell(0, "cmp sweep.csv whole/sweep.csv");
}

Test(sweep_command, a_page_plots_the_measures) {
    copy_example();
    const char *output =
        shell(0, "sinew sweep model.yaml --vary 'spring.k=[1, 2]' --measure reach=body1.s --html page.html || true");
    if (strstr(output, "viewer")) cr_skip_test("built without the viewer");
    CONTAINS(read_file(scratch_path("page.html")), "\"spring.k\",\"reach\"");
    CONTAINS(shell(2, DRAWS "--samples 1 --html ./sweep.csv"), "own file");
}

Test(sweep_command, wrong_options) {
    copy_example();
    CONTAINS(shell(2, "sinew sweep model.yaml --vary spring.k"), "PATH=VALUES");
    CONTAINS(shell(2, "sinew sweep model.yaml --vary spring.k=1:5"), "linspace");
    CONTAINS(shell(2, DRAWS "--samples 1.5"), "whole number");
    CONTAINS(shell(2, "sinew optimize model.yaml --fit spring.k=1:2 --minimize t --maximize t"), "one objective");
    cr_assert(!exists("sweep.csv"));
}

// A damped oscillator from its rest length, at 40 m/s, after 1.5 s.
Test(studies, the_first_example_tries_three_springs) {
    shell(0, guide_command("sinew sweep models/spring_damper.yaml --vary"));
    const char *second = shell(0, "grep ^1,200, sweep.csv | cut -d, -f3");
    const double rate = sqrt(200 - 2.5 * 2.5);
    NEAR(strtod(second, NULL), 1 + 40 / rate * exp(-2.5 * 1.5) * sin(rate * 1.5), 1e-4);
}
