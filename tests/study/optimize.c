#include "oscillator.h"

static const char *const formula = "params: {x: 0, y: 0}\nrun: {dt: 1, end: 1}\nmodules: {b: {type: Body}}\n";

static const char *search(const char *yaml, int threads, sinew_status expected, sinew_optimize_request request,
                          sinew_optimum *optimum) {
    sinew_sim *sim = load(yaml);
    OK(sim, sinew_set_threads(sim, threads));
    const sinew_status status = sinew_optimize(sim, &request, optimum);
    if (status != SINEW_OK && strstr(sinew_error(sim), "this build cannot")) cr_skip_test("built without NLopt");
    cr_assert_eq(status, expected, "%s", sinew_error(sim));
    cr_assert(status != SINEW_OK || read_file(scratch_path("optimum.csv")));
    return status == SINEW_OK ? read_file(scratch_path("optimum.csv")) : sinew_error(sim);
}

Test(optimize, fits_an_oscillator_on_any_threads) {
    const char *data = "";
    for (int k = 0; k < 12; k++) data = format("%s%.17g,%.17g\n", data, k * 0.083, position_at(k * 0.083, 610, 0.8));
    write_file("data.csv", data);
    const char *model =
        OSCILLATOR "  data: {type: Table, file: data.csv}\n  misfit: {type: Stats, u: b.s - data.y, every: data}\n";
    const sinew_optimize_request request = {
        .fit = LIST({"k", "1:1200"}, {"spring.c", "0:5"}), .objective = "misfit.rms", .samples = 200};
    sinew_optimum optimum;
    const char *text = search(model, 1, SINEW_OK, request, &optimum);
    NEAR(cell(read_table("optimum.csv"), 0, "k"), 610, 1e-2);
    NEAR(optimum.fitted[1].value, 0.8, 1e-4);
    cr_assert_str_eq(search(model, 3, SINEW_OK, request, &optimum), text);
}

// Rastrigin's function, moved off the centre, has about a hundred local minima here.
Test(optimize, passes_by_local_minima) {
    sinew_optimum optimum;
    search(formula, 2, SINEW_OK,
           (sinew_optimize_request){
               .fit = LIST({"x", "-5:5"}, {"y", "-5:5"}),
               .objective = "20 + (x - 3.3)^2 + (y + 1.7)^2 - 10*cos(2*pi*(x - 3.3)) - 10*cos(2*pi*(y + 1.7))"},
           &optimum);
    NEAR(optimum.fitted[0].value, 3.3, 1e-5);
    NEAR(optimum.fitted[1].value, -1.7, 1e-5);
}

Test(optimize, keeps_to_bounds_and_to_finite_values) {
    sinew_optimum optimum;
    search(formula, 2, SINEW_OK,
           (sinew_optimize_request){.fit = LIST({"x", "-9:2"}, {"y", "0:pi"}, {"b.m", "1:2"}),
                                    .objective = "log(x) - x + y",
                                    .maximize = true,
                                    .samples = 100},
           &optimum);
    NEAR(optimum.fitted[0].value, 1, 1e-4);
    NEAR(optimum.fitted[1].value, M_PI, 1e-6);
    NEAR(optimum.objective, M_PI - 1, 1e-6);
    cr_assert(optimum.fitted[2].idle && !optimum.fitted[1].idle && optimum.failed_runs > 0);
}

Test(optimize, a_cusp_a_cliff_or_a_sharp_resonance_is_no_pole) {
    const char *objectives[] = {"sqrt(abs(x - 1.37))", "if(x < 1.37, 9, x)", "-1/hypot(x - 1.37, 1e-5)"};
    sinew_optimum optimum;
    for (size_t k = 0; k < sizeof objectives / sizeof *objectives; k++) {
        search(formula, 1, SINEW_OK, (sinew_optimize_request){.fit = LIST({"x", "1:2"}), .objective = objectives[k]},
               &optimum);
        NEAR(optimum.fitted[0].value, 1.37, 1e-6);
    }
}

Test(optimize, gives_no_result_without_an_optimum) {
    const sinew_named_text *fit = LIST({"x", "1:2"});
    const struct {
        sinew_optimize_request request;
        sinew_status status;
        const char *cause;
    } wrong[] = {
        {{.fit = fit, .objective = "sqrt(-x)"}, SINEW_FAILED, "finite objective"},
        {{.fit = fit, .objective = "y"}, SINEW_FAILED, "no optimum"},
        {{.fit = fit, .objective = "sin(3*x)", .most_runs = 5}, SINEW_FAILED, "did not converge"},
        {{.fit = fit, .objective = "1/(x - 1.2345)"}, SINEW_FAILED, "falls without bound as x nears 1.2345"},
        {{.fit = fit, .objective = "x + log(abs(x - 1.7))"}, SINEW_FAILED, "without bound"},
        {{.fit = fit, .objective = "1/(2 - x)^2", .maximize = true}, SINEW_FAILED, "rises without bound"},
        {{.fit = LIST({"x", "1:2"}, {"y", "0:1"}), .objective = "tan(x + y/3)"}, SINEW_FAILED, "without bound"},
        {{.fit = fit, .objective = "[x, y]"}, SINEW_INVALID, "one number"},
        {{.fit = fit}, SINEW_INVALID, "no objective"},
        {{.fit = LIST({"x", "2:1"}), .objective = "x"}, SINEW_INVALID, "empty"},
        {{.fit = LIST({"x", "2"}), .objective = "x"}, SINEW_INVALID, "LOW:HIGH"},
        {{.fit = LIST({"z", "1:2"}), .objective = "x"}, SINEW_INVALID, "no param or module named 'z'"},
    };
    sinew_optimum optimum;
    search(formula, 2, SINEW_OK, (sinew_optimize_request){.fit = fit, .objective = "x"}, &optimum);
    for (size_t k = 0; k < sizeof wrong / sizeof *wrong; k++) {
        const char *error = search(formula, 2, wrong[k].status, wrong[k].request, &optimum);
        CONTAINS(error, wrong[k].cause);
        NEAR(cell(read_table("optimum.csv"), 0, "x"), 1, 1e-6);
    }
}
