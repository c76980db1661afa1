// `sinew steady` and `sinew linearize`, by the commands of the guide.
#include "shell.h"

#include <math.h>
#include <stdlib.h>

static void need_libraries(void) {
    const char *help = shell(0, "sinew --help");
    if (strstr(help, "sundials") || strstr(help, "lapack")) cr_skip_test("built without SUNDIALS or LAPACK");
}

Test(linear, gains_designed_in_scipy_balance_the_pole) {
    need_libraries();
    shell(0, guide_command("sinew linearize models/cart_pole.yaml --input"));
    NEAR(cell(read_table("modes.csv"), -1, "real"), sqrt(1.2 * 9.81 / 0.5), 1e-12);
    const char *script = strstr(read_file(source_path("docs/linear.md")), "import numpy\nfrom scipy.linalg");
    write_file("design.py", format("%.*s", (int)(strstr(script, "```") - script), script));
    shell(0, "sinew run models/cart_pole.yaml $(PYTHONUTF8=1 /usr/bin/python3 design.py | tee gains)");
    CONTAINS(read_file(scratch_path("gains")), "--set kx=");
    const table rows = read_table("out.csv");
    NEAR(cell(rows, 0, "plant.θ"), 0.2, 0);
    NEAR(cell(rows, -1, "plant.θ"), 0, 1e-4);
    NEAR(cell(rows, -1, "plant.x"), 0, 1e-4);
}

// The gain is changed by a little less than the margin, and by a little more.
Test(linear, the_gain_margin_is_where_a_run_turns_unstable) {
    need_libraries();
    const char *output = shell(0, guide_command("sinew linearize models/cart_pole.yaml --set plant.θ=0 --loop"));
    CONTAINS(output, "no matrices or modes: the model has a delay\ngain margin: 0.");
    cr_assert(!strstr(output, "note:") && !exists("A.csv"));
    const double margin = cell(read_table("margins.csv"), 0, "gain_margin");
    for (int side = -1; side <= 1; side += 2) {
        shell(0, format("sinew run models/cart_pole.yaml --set plant.θ=1e-6 --set run.end=100 "
                        "--set 'force.u=%.17g*(kx*plant.x + kv*plant.v + kθ*plant.θ + kω*plant.ω)'",
                        margin * (1 + 0.02 * side)));
        const table rows = read_table("out.csv");
        double late = 0;
        for (long row = -1; cell(rows, row, "t") > 95; row--) late = fmax(late, fabs(cell(rows, row, "plant.θ")));
        cr_assert(side > 0 ? late < 1e-7 : late > 1e-5, "%g", late);
    }
}

Test(linear, the_guide_finds_modes_and_a_response) {
    need_libraries();
    CONTAINS(shell(0, guide_command("sinew linearize models/spring_damper.yaml --input body1.f --output body1.s")),
             "note: the start is not an equilibrium: body1.");
    CONTAINS(read_file(scratch_path("response.csv")), "\n100,body1.f,body1.s,");
    shell(0, format("%s --set cloth.rows=7 --set cloth.cols=7", guide_command("sinew linearize models/cloth_corners")));
    cr_assert_eq(read_table("shapes.csv").rows, 6);
    cr_assert_eq(read_table("shapes_imag.csv").columns, 3 * 47);
    CONTAINS(shell(2, "sinew linearize models/spring_damper.yaml --modes 0"), "whole number");
}

Test(linear, the_guide_finds_an_unstable_point_and_trims) {
    need_libraries();
    shell(0, guide_command("sinew steady models/cart_pole.yaml --nearest"));
    NEAR(cell(read_table("out.csv"), 0, "plant.θ"), 0, 1e-14);
    const char *output = shell(0, guide_command("sinew steady models/spring_damper.yaml --trim"));
    CONTAINS(output, "spring.l0 = ");
    NEAR(strtod(output + strlen("spring.l0 = "), NULL), 2.5, 1e-12);
}
