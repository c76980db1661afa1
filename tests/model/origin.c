// A number that is not finite is traced to what first gave it.
#include "../support.h"

static const char *failure(const char *run, const char *modules) {
    sinew_sim *sim = load(format("run: {%s}\nmodules:\n%s", run, modules));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED, "%s", sinew_error(sim));
    return sinew_error(sim);
}

// The unused root and the first Force are decoys.
Test(origin, is_found_through_wires_laws_and_sums) {
    static const char *const runs[] = {"end: 3, dt: 0.1", "end: 3", "end: 3, dt: 0.1, integrator: semi_implicit"};
    for (size_t k = 0; k < sizeof runs / sizeof *runs; k++) {
        const char *message = failure(runs[k], "  b: {type: Body, m: 1}\n"
                                               "  calm: {type: Force, body: b, f: 1}\n"
                                               "  push: {type: Force, body: b, f: a.z}\n"
                                               "  a: {type: Equations, vars: {unused: sqrt(-1 - t), left: 1 - t,\n"
                                               "      y: sqrt(left), z: \"if(t < 0, unused, 2*y)\"}}\n");
        CONTAINS(message, "It begins where a.y is NaN (");
        CONTAINS(message, "model.yaml:7), with t = 1");
        CONTAINS(message, ", a.left = -");
    }
}

Test(origin, names_the_law_that_adds_it) {
    const char *message = failure("end: 3, dt: 0.1", "  b: {type: Body, m: 1, count: 2, s: i}\n"
                                                     "  fine: {type: Spring, b0: \"b[0]\", b1: \"b[1]\", k: 1}\n"
                                                     "  rigid: {type: Spring, b0: \"b[0]\", b1: \"b[1]\", k: inf}\n");
    CONTAINS(message, "It begins where rigid adds NaN to b[0].f");
    CONTAINS(message, "rigid.k = inf");
}

Test(origin, blames_no_law_for_a_state_that_overflows) {
    const char *message = failure("end: 30, dt: 0.1", "  a: {type: Equations, states: {x: 1}, der: {x: x^2}}\n");
    cr_assert_null(strstr(message, "begins"), "%s", message);
}

static void keep_line(void *context, const char *line) {
    *(const char **)context = format("%s%s\n", *(const char **)context, line);
}

Test(origin, of_a_tracked_nan_is_logged_once) {
    sinew_sim *sim = load("run: {end: 4, dt: 1}\nmodules:\n"
                          "  a: {type: Equations, vars: {y: sqrt(1.5 - t), z: 2*y}}\n"
                          "  b: {type: Body, m: 1, count: 2, s: i}\n"
                          "  log: {type: Tracker, track: [more: a.z + 1]}\n");
    const char *lines = "";
    sinew_set_logger(sim, keep_line, (void *)&lines);
    run_to_end(sim);
    cr_assert_str_eq(lines, format("t = 2: log: more is NaN. It begins where a.y is NaN (%s:3), with t = 2\n",
                                   scratch_path("model.yaml")));
}
