// Fields that are arrays, matrices, integers, flags and choices.
#include "../support.h"

#include <math.h>
#include <sinew/descriptor.h>
#include <sinew/matrix.h>
#include <stdlib.h>

extern const sinew_type sinew_type_Pair, sinew_type_Leak, sinew_type_WideLeak, sinew_type_Plant, sinew_type_Shaper;
static const sinew_type *const types[] = {&sinew_type_Pair,  &sinew_type_Leak,   &sinew_type_WideLeak,
                                          &sinew_type_Plant, &sinew_type_Shaper, NULL};

static sinew_sim *with_types(const char *run, const char *modules) {
    sinew_sim *sim = load(format("run: {%s}\nmodules:\n%s", run, modules));
    for (size_t k = 0; types[k]; k++) OK(sim, sinew_register(sim, types[k]));
    return sim;
}

static const char *refused(const char *modules) {
    sinew_sim *sim = with_types("end: 1", modules);
    cr_assert_eq(sinew_prepare(sim), SINEW_INVALID, "%s", modules);
    return sinew_error(sim);
}

Test(fields, are_tracked_by_their_indices) {
    run_to_end(with_types("end: 2, rtol: 1e-11", "  p: {type: Pair, A: [[0, 1], [-4, 0]], x: [1, 0]}\n"
                                                 "  log: {type: Tracker, track: [p.x, p.A]}\n"));
    const table log = read_table("log.csv");
    cr_assert_str_eq(log.header, "t,p.x[0],p.x[1],p.A[0][0],p.A[0][1],p.A[1][0],p.A[1][1]");
    NEAR(cell(log, -1, "p.x[0]"), cos(4), 1e-9);
    NEAR(cell(log, -1, "p.x[1]"), -2 * sin(4), 1e-9);
    NEAR(cell(log, -1, "p.A[1][0]"), -4, 0);
}

// One instance runs alone, and eleven in blocks. The difference of two linked pairs decays as exp(-2 t).
Test(fields, pass_through_links_in_every_kernel) {
    for (int count = 1; count <= 11; count += 10)
        for (int wide = 0; wide < 2; wide++) {
            sinew_sim *sim = run_to_end(
                with_types("end: 1, dt: 0.002", format("  a: {type: Pair, count: %d, A: 0, x: [i + 1, 3]}\n"
                                                       "  b: {type: Pair, count: %d, A: 0}\n"
                                                       "  leak: {type: %s, count: %d, a: \"a[i]\", b: \"b[i]\"}\n",
                                                       count, count, wide ? "WideLeak" : "Leak", count)));
            NEAR(get(sim, "a[-1].x[0]"), count * (1 + exp(-2)) / 2, 1e-10);
            NEAR(get(sim, "b[0].x[1]"), 3 * (1 - exp(-2)) / 2, 1e-10);
            if (wide) NEAR(get(sim, "leak[-1].gaps[2][1]"), -2 * 3 * exp(-2), 1e-10);
        }
}

Test(fields, take_their_sizes_from_the_values) {
    sinew_sim *sim =
        run_to_end(with_types("end: 1, rtol: 1e-11",
                              "  lag: {type: Plant, A: -1, B: [[1, 2]], u: \"[1, 0*chain.x[0]]\"}\n"
                              "  chain: {type: Plant, A: [[0, 1, 0], [0, 0, 1], [0, 0, 0]], B: [[0], [0], [6]], u: 1}\n"
                              "  fed: {type: Plant, A: [[0, 1], [0, 0]], B: [[0], [1]], u: \"-fed.x[0]\", x: [1, 0]}\n"
                              "  still: {type: Plant, n: 5}\n"
                              "  filled: {type: Plant, A: 0, n: 1, B: [[1, 2]]}\n"
                              "  wired: {type: Plant, x: \"chain.x + [1, 2, 3]\"}\n"));
    NEAR(get(sim, "lag.x[0]"), 1 - exp(-1), 1e-10);
    NEAR(get(sim, "chain.x[0]"), 1, 1e-10);
    NEAR(get(sim, "fed.x[0]"), cos(1), 1e-10);
    NEAR(get(sim, "still.A[4][4]"), 0, 0);
    NEAR(get(sim, "filled.x[0]"), 9, 1e-10); // each input has the default of 3
    NEAR(get(sim, "wired.x[2]"), 3, 0);
}

Test(fields, are_set_entry_by_entry) {
    sinew_sim *sim = with_types("end: 1", "  p: {type: Plant, A: K}\nparams: {K: [[1, 2], [3, 4]]}\n"
                                          "set: {\"p.A[1][0]\": 7, \"K[0][1]\": 5}");
    NEAR(get(sim, "p.A[1][0] + 10*p.A[0][1] + 100*p.A[1][1]"), 457, 0);
    write_number(sim, "p.A[1][1]", 6);
    NEAR(get(sim, "p.A[1][1]"), 6, 0);
    CONTAINS(refused("  p: {type: Pair, A: 0}\nset: {\"p.A[0][2]\": 1}"), "one entry from A[0][0] to A[1][1]");
    CONTAINS(refused("  p: {type: Pair, A: 0}\nset: {\"p.A[1]\": 1}"), "'A' is a matrix");
}

Test(fields, refuse_sizes_that_do_not_fit) {
    CONTAINS(refused("  p: {type: Plant}"), "needs 'n': number of states");
    CONTAINS(refused("  p: {type: Plant, n: 1.5}"), "'n' must be a whole number from 1");
    CONTAINS(refused("  p: {type: Plant, count: 2, n: i + 1}"), "the same for every element");
    CONTAINS(refused("  p: {type: Plant, n: 300}"), "p is too large");
    CONTAINS(refused("  p: {type: Plant, A: [[1, 2], [3, 4]], x: [1, 2, 3]}"), "'x' needs 2 numbers");
    CONTAINS(refused("  p: {type: Plant, A: [[1, 2, 3], [4, 5, 6]]}"), "'A' needs a 2 by 2 matrix");
    CONTAINS(refused("  p: {type: Pair, A: [[1, 2, 3, 4]]}"), "'A' needs a 2 by 2 matrix");
}

static void append_line(void *context, const char *line) {
    const char **text = (const char **)context;
    *text = format("%s%s\n", *text, line);
}

Test(fields, are_written_by_hooks_and_saved) {
    const char *model = "  p: {type: Plant, count: 2, A: [[-1, 0], [0, -2]], x: [1, 1], every: 0.5}\n", *lines = "";
    sinew_sim *first = with_types("end: 1.2, dt: 0.001", model), *second = with_types("end: 1.2, dt: 0.001", model);
    OK(first, sinew_run_until(first, 0.7));
    OK(first, sinew_save(first, scratch_path("saved")));
    OK(second, sinew_resume(second, scratch_path("saved")));
    NEAR(get(second, "p[1].sample[1]"), exp(-1), 1e-11);
    NEAR(get(second, "p[1].odd"), 0, 0);
    sinew_set_logger(second, append_line, (void *)&lines);
    run_to_end(second);
    NEAR(get(second, "p[1].sample[1]"), exp(-2), 1e-11);
    NEAR(get(second, "p[1].samples"), 103, 0);
    NEAR(get(second, "p[1].odd"), 1, 0);
    cr_assert_str_eq(lines, "t = 1: p[0]: sample 103\nt = 1: p[1]: sample 103\n");
}

Test(fields, are_traced) {
    sinew_sim *sim = with_types("end: 1", "  p: {type: Plant, n: 4}\n  q: {type: Pair, A: 0}\n  s: {type: Shaper}\n");
    const char *text = NULL;
    OK(sim, sinew_describe(sim, &text));
    cr_assert_null(strstr(text, "opaque"), "%s", text);
}

Test(fields, choices_go_by_name) {
    sinew_sim *sim = run_to_end(with_types(
        "end: 2", "  a: {type: Shaper, count: 9, kind: \"if(i < 4, square, sine)\", negated: i == 1, times: i}\n"
                  "  sine: {type: Shaper}\n"
                  "  turn: {type: Event, at: 1, set: {sine.kind: sine}}\n"));
    NEAR(get(sim, "a[1].y"), -4, 0);
    NEAR(get(sim, "a[3].y"), 12, 0);
    NEAR(get(sim, "a[8].y"), 8 * sin(2), 1e-14);
    NEAR(get(sim, "sum(a[*].large)"), 7, 0);
    NEAR(get(sim, "a[0].mood == idle and a[1].mood == busy"), 1, 0);
    NEAR(get(sim, "sine.y"), sin(2), 1e-15);
}

Test(fields, refuse_what_is_not_whole) {
    CONTAINS(refused("  a: {type: Shaper, kind: sqare}"), "'sqare' is not among the choices plain, square, sine");
    CONTAINS(refused("  a: {type: Shaper, kind: 3}"), "a.kind must be one of its choices");
    CONTAINS(refused("  a: {type: Shaper, negated: 2}"), "a.negated must be true or false");
    CONTAINS(refused("  a: {type: Shaper, times: 0.5}"), "a.times must be a whole number");
    sinew_sim *sim = with_types("end: 1, dt: 0.25", "  a: {type: Shaper, negated: 4*t}");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "a.negated must be true or false, but it is 2 at t = 0.5");
}

// The unknowns are chosen first. Scales that differ by 1e18 leave each with nearly all its digits.
Test(matrix, solves_whatever_the_scales_and_the_zeros) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        real a[4][4], x[4], found[4], b[4], scales[4];
        for (int j = 0; j < 4; j++) scales[j] = pow(10, 18 * next_random(&seed) - 9);
        for (int j = 0; j < 4; j++) x[j] = (1 + next_random(&seed)) / scales[j];
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                a[i][j] = scales[i] * scales[j] * (i == j ? 0 : 3 * (j == (i + 1) % 4) + next_random(&seed));
        multiply(COLUMN(b), MATRIX(a), COLUMN(x));
        solve(COLUMN(found), MATRIX(a), COLUMN(b));
        for (int j = 0; j < 4; j++) NEAR(found[j] / x[j], 1, 1e-12);
    }
}

Test(matrix, multiplies_or_gives_nan) {
    const real a[2][3] = {{1, 2, 3}, {4, 5, 6}};
    real square[2][2];
    multiply(MATRIX(square), MATRIX(a), transposed(MATRIX(a)));
    cr_assert(square[0][0] == 14 && square[0][1] == 32 && square[1][0] == 32 && square[1][1] == 77);
    multiply(MATRIX(square), MATRIX(a), MATRIX(a));
    cr_assert(isnan(square[0][0]) && isnan(square[1][1]));
}
