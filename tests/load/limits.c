// Each limit of docs/limits.md. A test is killed if it takes a second of processor time, and has 1 GB of memory.
#include "../modules/output/limit.h"
#include "refused.h"
#include "solve/elimination.h"

#include <sinew/fit.h>
#include <stdio.h>
#include <unistd.h>

#define RUN "run: {dt: 0.5, end: 1}\n"
#define TABLE(file) RUN "modules: {f: {type: Table, file: " file "}}"
#define MESH(file) RUN "modules: {f: {type: Mesh, file: " file ", body: {m: 1}, spring: {k: 1}}}"

static void cap(void) {
    if (SANITIZED) return;
    set_limit(RLIMIT_AS, 1000000000);
    set_limit(RLIMIT_CPU, 1);
}

TestSuite(limits, .init = cap);

static void expect(const char *yaml, const char *line, const char *words) {
    expect_refused(&(refused){yaml, line, words}, 1);
}

static const char *repeated(const char *text, int times) {
    const size_t length = strlen(text);
    char *whole = (char *)format("%*s", (int)length * times, "");
    for (int k = 0; k < times; k++) memcpy(whole + (size_t)k * length, text, length); // NOLINT(bugprone-not-null-*)
    return whole;
}

static void write_repeated(const char *name, const char *line, int thousands) {
    const char *block = repeated(line, 1000);
    FILE *file = fopen(scratch_path(name), "w");
    cr_assert(file);
    for (int k = 0; k < thousands; k++) fputs(block, file);
    cr_assert_eq(fclose(file), 0);
}

// ---- Model files ----

Test(limits, sizes_of_files) {
    cr_assert_eq(truncate(write_file("huge", ""), 257 << 20), 0);
    expect("include: huge", "1", "the limit is 268435456 bytes");
    cr_assert_eq(truncate(scratch_path("huge"), (off_t)5 << 30), 0);
    expect(TABLE("huge"), "2", "the limit is 4294967296 bytes");
    expect(MESH("huge"), "2", "the limit is 4294967296 bytes");
    expect("include: /dev/zero", "1", "is a device");
    expect(TABLE("/dev/zero"), "2", "is a device");
}

Test(limits, nesting_with_or_without_aliases) {
    expect(format("params: %s", repeated("[", 100000)), "1", "nest only 64 deep");
    const char *yaml = "params:\n  a0: &a0 [1]\n";
    for (int k = 1; k < 70; k++) yaml = format("%s  a%d: &a%d [*a%d]\n", yaml, k, k, k - 1);
    expect(yaml, "64", "nest only 64 deep");
}

Test(limits, nesting_of_includes) {
    for (int k = 0; k < 40; k++) write_file(format("%d.yaml", k), format("include: %d.yaml", k + 1));
    CONTAINS(refusal("include: 0.yaml"), "31.yaml:1:10: error: includes may nest only 32 deep");
}

static const char *doubling_aliases(int levels) {
    const char *yaml = "params:\n  a0: &a0 [1, 1]\n";
    for (int k = 1; k < levels; k++) yaml = format("%s  a%d: &a%d [*a%d, *a%d]\n", yaml, k, k, k - 1, k - 1);
    return yaml;
}

Test(limits, aliases_in_one_file_or_several) {
    write_file("a.yaml", doubling_aliases(50));
    CONTAINS(refusal("include: a.yaml"), "a.yaml:21:20: error: aliases may repeat only 4000000");
    write_file("a.yaml", doubling_aliases(19));
    write_file("b.yaml", doubling_aliases(19));
    CONTAINS(refusal("include: [a.yaml, b.yaml]"), "b.yaml:20:20: error: aliases may repeat only 4000000");
}

Test(limits, expressions) {
    expect(format(RUN "params: {a: '%s'}", repeated("(", 100000)), "2", "nests over 200 deep");
    expect(format(RUN "params: {a: '%s1'}", repeated("-", 100000)), "2", "nests over 200 deep");
    expect(format(RUN "params: {a: %s1}", repeated("1+", 100000)), "2", "over 5000 operations");
}

// ---- Modules ----

// Each level holds the last once or twice, and the model has the top one once or twice. Line 2 has the modules.
static const char *tower(int levels, bool twice, bool two_tops, const char *value) {
    const char *yaml = format("components:\n  C0: {vars: {y: %s}}\n", value);
    for (int k = 1; k <= levels; k++)
        yaml = format("%s  C%d: {modules: {a: {type: C%d}%s}}\n", yaml, k, k - 1,
                      twice ? format(", b: {type: C%d}", k - 1) : "");
    return format(RUN "modules: {a: {type: C%d}%s}\n%s", levels, two_tops ? format(", b: {type: C%d}", levels) : "",
                  yaml);
}

Test(limits, components) {
    expect(tower(100, false, false, "1"), "40", "nest over 64 deep");
    expect(tower(40, true, false, "1"), "27", "C23 expands to over 10000000 named modules");
    expect(tower(18, true, false, repeated("1+", 2000)), "21", "C17 expands to over 256 MiB");
}

Test(limits, counts) {
    static const refused cases[] = {
        {RUN "modules: {b: {type: Body, count: 1e12}}", "2", "too large"},
        {RUN "modules: {c: {type: Chain, bodies: 2e9, from: 0, to: 1}}", "2", "too large"},
        {RUN "dimensions: 2\nmodules: {g: {type: Grid, rows: 1e6, cols: 1e6, spacing: 1}}", "3", "too many"},
        {RUN "modules:\n  b: {type: Body, count: 1e5}\n  e: {type: Equations, count: 1e5, vars: {y: 'sum(b[*].s*i)'}}",
         "4", "too large"},
        {RUN "modules:\n  b: {type: Body, count: 1e5}\n  log: {type: Tracker, count: 1e5, track: {x: 'sum(b[*].s)'}}",
         "4", "too large"},
    };
    EXPECT_REFUSED(cases);
}

// ---- Matrices ----

static const char *list_of(const char *item, int count) {
    return format("[%s%s]", repeated(format("%s,", item), count - 1), item);
}

Test(limits, matrices) {
    expect(RUN "modules: {p: {type: StateSpace, order: 300, A: 0, C: 0}}", "2", "the limit is 65536");
    expect(RUN "params: {a: [[1, 2], [3, 4]], b: [a, a]}", "2", "not a matrix");
    expect(format(RUN "params: {a: %s, b: 'dot(a, transpose(a))'}", list_of("[1]", 32000)), "2", "too large");
}

// ---- Unknowns ----

Test(limits, the_index_of_a_constraint) {
    expect(RUN "modules: {e: {type: Equations, states: {x: 0, v: 0, a: 0}, der: {x: v, v: a, a: u}, unknowns: {u: 0}, "
               "zero: {u: x}}}",
           "2", "its first two derivatives");
}

// Written out, the constraint has 2^60 factors. Its second derivative is u times 2^60 at x = 1, where v is 0.
Test(limits, a_constraint_costs_its_text_and_not_its_expansion) {
    const char *squares = "y0: x";
    for (int k = 0; k < 60; k++) squares = format("%s, y%d: y%d*y%d", squares, k + 1, k, k);
    NEAR(get(load(format(RUN "modules: {e: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: u - 3}, vars: {%s}, "
                             "unknowns: {u: 0}, zero: {u: y60 - 1}}}",
                         squares)),
             "e.u"),
         3, 1e-12);
}

// ---- Runs ----

Test(limits, steps_and_rows) {
    static const refused cases[] = {
        {"run: {dt: 1e-15, end: 1}", "1", "lost in the rounding"},
        {RUN "modules: {n: {type: Noise, sigma: 1, every: 1e-15}}", "2", "lost in the rounding"},
        {RUN "modules: {log: {type: Tracker, track: [t], every: 1e-13}}", "2", "1e+13 rows"},
    };
    EXPECT_REFUSED(cases);
    sinew_sim *endless = load("run: {end: inf}\nmodules: {log: {type: Tracker, track: [t], every: 1e-13}}");
    OK(endless, sinew_prepare(endless));
}

Test(limits, cases_of_a_sweep) {
    sinew_sim *sim = load(RUN "params: {k: 1}");
    sinew_sweep_request request = {.vary = (sinew_named_text[]){{"k", "linspace(1, 2, 1e12)"}, {0}}};
    cr_assert_eq(sinew_run_sweep(sim, &request, &(sinew_sweep_result){0}), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "the limit is 100000000");
}

// ---- Fits ----

static void expect_fit_refused(int values, int rows, uint64_t starts, const char *words) {
    sinew_sim *sim = load(format(RUN "params: {k: %s}", list_of("1", values)));
    const sinew_fit_request request = {
        .data = (sinew_fit_record[]){{.file = write_file("data.csv", format("t,y\n%s", repeated("1,1\n", rows)))}, {0}},
        .match = (sinew_named_text[]){{"y", "k[0]"}, {0}},
        .fit = (sinew_named_text[]){{"k", "0:2"}, {0}},
        .starts = starts};
    cr_assert_eq(sinew_fit(sim, &request, &(sinew_fit_result){0}), SINEW_INVALID);
    CONTAINS(sinew_error(sim), words);
}

Test(limits, fits) {
    expect_fit_refused(1001, 1, 1, "at most 1000 values");
    expect_fit_refused(2, 1, 100001, "at most 100000 starts");
}

Test(limits, the_jacobian_of_a_fit, .disabled = SANITIZED) {
    expect_fit_refused(1000, 200000, 1, "may be at most 200000000");
    expect_fit_refused(1000, 150000, 1, "150000 measurements it needs");
}

// ---- Memory ----

Test(limits, what_memory_cannot_hold, .disabled = SANITIZED) {
    expect(RUN "modules: {b: {type: Body, count: 1e7}}", "2", "10000000 elements");
    expect(tower(19, true, true, "1"), "2", "named modules it needs");
    cr_assert_eq(truncate(write_file("big", ""), (off_t)2 << 30), 0);
    expect(TABLE("big"), "2", "GB of memory");
}

// Less memory makes for smaller files, which are quick to write.
static void cap_lower(void) {
    set_limit(RLIMIT_AS, 200000000);
}

Test(limits, rows_of_a_table, .init = cap_lower, .disabled = SANITIZED) {
    write_repeated("rows.csv", "1,1\n", 7000);
    expect(TABLE("rows.csv"), "2", "7000000 rows");
}

Test(limits, columns_of_a_table, .init = cap_lower, .disabled = SANITIZED) {
    write_repeated("columns.csv", "1,", 7000);
    expect(TABLE("columns.csv"), "2", "cells in a row");
}

Test(limits, vertices_of_a_mesh, .init = cap_lower, .disabled = SANITIZED) {
    write_repeated("mesh.obj", "v\n", 7000);
    expect(MESH("mesh.obj"), "2", "7000000 vertices");
}

Test(limits, columns_of_a_tracker, .init = cap_lower, .disabled = SANITIZED) {
    const char *entries = "";
    for (int k = 0; k < 100; k++) entries = format("%sc%d: 'b[*].s', ", entries, k);
    expect(format(RUN "modules:\n  b: {type: Body, count: 1e5}\n  log: {type: Tracker, track: [%s]}", entries), "4",
           "columns it needs");
}

Test(limits, unknowns, .init = cap_lower, .disabled = SANITIZED) {
    expect(RUN "modules: {e: {type: Equations, count: 3e5, unknowns: {u: 0}, zero: {u: u - t}}}", "2",
           "300000 unknowns it needs");
}

Test(limits, rods_side_by_side_all_act_on_each_other, .init = cap_lower, .disabled = SANITIZED) {
    expect(RUN "modules: {b: {type: Body, count: 2, m: 1, s: i}, r: {type: Rod, count: 4000, b0: 'b[0]', b1: 'b[1]'}}",
           "2", "4000 unknowns are so closely coupled");
}

// A model would take longer to get this far.
static void eliminate_dense_matrix(void *arena) {
    enum { SIDE = 400, COUNT = SIDE * SIDE };
    sinew_pattern_entry *entries = SINEW_NEW(arena, sinew_pattern_entry, COUNT);
    sinew_row_plan *rows = SINEW_NEW(arena, sinew_row_plan, SIDE);
    double *numbers = SINEW_NEW(arena, double, SINEW_FIRST_ENTRY + COUNT);
    uint64_t seed = 1;
    for (uint32_t k = 0; k < COUNT; k++) {
        entries[k] = (sinew_pattern_entry){k / SIDE, k % SIDE, SINEW_FIRST_ENTRY + k};
        numbers[SINEW_FIRST_ENTRY + k] = 1 + next_random(&seed);
        rows[k / SIDE].diagonal = k / SIDE;
    }
    const sinew_pattern pattern = {SIDE, SIDE, SIDE, SIDE, COUNT, SINEW_FIRST_ENTRY + COUNT, entries, rows, NULL};
    sinew_eliminate(&pattern, numbers, false, arena);
}

// It needs 21 million products, and is refused after the first few of its pivots.
Test(limits, dense_equations, .disabled = SANITIZED) {
    set_limit(RLIMIT_AS, 500000000);
    sinew_fault fault = {0};
    cr_assert_eq(sinew_try(&fault, eliminate_dense_matrix, &(sinew_arena){.fault = &fault}), SINEW_INVALID, "%s",
                 fault.message);
    CONTAINS(fault.message, "400 unknowns are so closely coupled");
}

Test(limits, running_out_of_memory_names_the_module, .init = cap_lower, .disabled = SANITIZED) {
    sinew_sim *sim = load(RUN "modules:\n  b: {type: Body}\n  late: {type: Delay, count: 5e5, u: t, delay: 1}");
    cr_assert_eq(sinew_prepare(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "model.yaml:4:3: error: out of memory");
}

// Neither is an error, and neither may cost its longest row times its number of rows.
Test(limits, one_wide_row_in_a_table_is_cheap) {
    enum { MANY = SANITIZED ? 500 : 30000 };
    write_file("wide.csv", format("0;5%s\n%s", repeated(";1", MANY), repeated("1;1\n", MANY)));
    NEAR(get(load(TABLE("wide.csv")), "f.y"), 5, 0);
    write_file("head.csv", format("%s\n%s0;5\n", repeated("a;", MANY), repeated("a;b\n", MANY)));
    NEAR(get(load(TABLE("head.csv")), "f.y"), 5, 0);
}

Test(limits, a_period_of_zero_ends_the_run_at_once) {
    sinew_sim *sim = load(RUN "modules: {b: {type: Body, m: 1}, f: {type: Force, body: b, f: t % 0}}");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "finite");
}
