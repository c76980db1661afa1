// --save, --resume and --realtime.
#include "shell.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(resume, .init = copy_example);

Test(resume, two_legs_make_one_run_even_off_the_grid_and_the_period) {
    const char *output = shell(0, "run() { sinew run model.yaml --set run.dt=0.003 --set b0vsb1.every=0.3 \"$@\"; }\n"
                                  "run --set run.end=10 --out whole &&\n"
                                  "run --set run.end=4 --out legs --save legs/a &&\n"
                                  "tail -n 1 legs/b0vsb1.csv | grep -q ^4, &&\n"
                                  "run --set run.end=7 --out legs --resume legs/a --save legs/a &&\n"
                                  "run --set run.end=10 --out legs --resume legs/a &&\n"
                                  "cmp whole/b0vsb1.csv legs/b0vsb1.csv");
    CONTAINS(output, "wrote legs/b0vsb1.csv, saved legs/a\n");
    CONTAINS(output, "finished at t = 10: 1001 steps in ");
    CONTAINS(output, " (4004 evaluations), wrote");
}

Test(resume, a_refusal_touches_nothing) {
    shell(0, "sinew run model.yaml --save a && head -c 200 a > cut && cksum a cut b0vsb1.csv model.yaml > sums");
    CONTAINS(shell(2, "sinew run model.yaml --resume cut --save cut"), "'cut' is truncated");
    CONTAINS(shell(2, "sinew run model.yaml --resume a --save a --set spring.k=1"), "spring.k has changed");
    CONTAINS(shell(2, "sinew run model.yaml --resume nothing"), "cannot read 'nothing'");
    CONTAINS(shell(2, "sinew run model.yaml --save model.yaml"), "an input");
    CONTAINS(shell(2, "sinew run model.yaml --save b0vsb1.csv"), "b0vsb1 writes");
    CONTAINS(shell(2, "sinew run model.yaml --save /dev/null"), "not a regular file");
    shell(0, "cksum a cut b0vsb1.csv model.yaml | cmp - sums");
}

Test(resume, a_failed_run_saves_nothing) {
    CONTAINS(shell(1, "sinew run model.yaml --set run.dt=1 --set run.end=1000 --save a"), "failed at");
    cr_assert_not(exists("a"));
}

// Interrupts the script once the file holds `rows`, and returns the time at which the run ended.
static double interrupt_at(const char *script, const char *name, const char *rows) {
    pid_t child = start_shell(script, NULL);
    for (const char *text; !(text = read_file(scratch_path(name))) || !strstr(text, rows); usleep(10000))
        cr_assert_eq(waitpid(child, NULL, WNOHANG), 0, "the run ended early");
    kill(child, SIGINT);
    cr_assert_eq(waitpid(child, NULL, 0), child);
    const char *summary = read_file(scratch_path("stdout"));
    CONTAINS(summary, "interrupted at t = ");
    return strtod(strchr(summary, '=') + 1, NULL);
}

Test(resume, ctrl_c_saves_a_run_that_goes_on_bit_for_bit) {
    interrupt_at("exec sinew run model.yaml --set run.end=100 --set b0vsb1.every=0.07 --realtime --save a",
                 "b0vsb1.csv", "\n0.14,");
    shell(0, "run() { sinew run model.yaml --set run.end=100 --set b0vsb1.every=0.07 \"$@\"; }\n"
             "run --out whole && run --resume a && cmp b0vsb1.csv whole/b0vsb1.csv");
}

static const char drift[] = "run: {end: 1000, integrator: dopri5}\nmodules:\n  b: {type: Body, m: 1, v: 1}\n"
                            "  log: {type: Tracker, every: 0.05, track: [b.s]}\n";

// The steps of this model grow as fast as the solver lets them, far past the row that is waited for.
Test(resume, realtime_writes_rows_and_stops_within_a_long_step) {
    write_file("drift.yaml", drift);
    double time = interrupt_at("exec sinew run drift.yaml --realtime", "log.csv", "\n0.2,");
    table log = read_table("log.csv");
    cr_assert_geq(time, 0.2);
    NEAR(cell(log, -1, "t"), time, 1e-9);
    NEAR(cell(log, -1, "b.s"), time, 1e-9);
}

Test(resume, realtime_changes_no_result) {
    shell(0, "run() { sinew run model.yaml --set run.end=0.2 --set run.integrator=dopri5 \"$@\"; }\n"
             "run --out free && run --realtime && cmp b0vsb1.csv free/b0vsb1.csv");
}

// The tunable has the C library choose its code as on a processor without these.
Test(resume, arithmetic_gives_the_same_bits_on_an_older_processor) {
    copy_example();
    shell(0, "sinew run model.yaml --out new && "
             "SINEW_ISA=baseline GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA sinew run model.yaml --out old && "
             "cmp new/b0vsb1.csv old/b0vsb1.csv");
}
