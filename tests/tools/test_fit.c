// `sinew gradient` and `sinew fit`, by the commands of the guide.
#include "shell.h"

static void need_library(void) {
    if (strstr(shell(0, "sinew --help"), "cminpack")) cr_skip_test("built without CMinpack");
}

Test(fit_command, the_guide_finds_a_gradient) {
    CONTAINS(shell(0, guide_command("sinew gradient models/bouncing_ball.yaml")),
             "differentiated 1 measure by 3 values");
    CONTAINS(read_file(scratch_path("gradient.csv")), "\nball.s.x,0\n");
}

// The record was made with k = 240.
Test(fit_command, the_guide_fits_a_record) {
    need_library();
    CONTAINS(shell(0, guide_command("sinew fit models/damper_fit.yaml")), " 239.953");
    CONTAINS(read_file(scratch_path("correlations.csv")), "name,k,c\nk,1,");
}

Test(fit_command, keeps_its_data_and_writes_a_page) {
    need_library();
    write_file("m.yaml", "params: {a: 1}\nrun: {end: 2}\nmodules: {e: {type: Equations, vars: {y: a*t}}}\n");
    write_file("residuals.csv", "t,y\n1,2\n2,4.1\n");
    write_file("d.txt", "t,y\n1,2\n2,4.1\n");
    shell(2, "sinew fit m.yaml --match y=e.y --fit a --data residuals.csv");
    shell(2, "sinew fit m.yaml --match y=e.y --fit a --data d.txt --html d.txt");
    CONTAINS(shell(2, "sinew fit m.yaml --match y=e.y --fit a --with a=1 --data d.txt"), "for every record, use --set");
    cr_assert_str_eq(read_file(scratch_path("residuals.csv")), read_file(scratch_path("d.txt")));
    if (strstr(shell(0, "sinew --help"), "viewer")) return;
    shell(0, "sinew fit m.yaml --match y=e.y --fit a --data d.txt --html fit.html");
    cr_assert(exists("fit.html"));
}
