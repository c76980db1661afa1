// The command's files, when a run fails or another is going.
#include "shell.h"

static void write_model(void) {
    write_file("model.yaml", "params: {a: 1}\nrun: {dt: 0.01, end: 1}\nmodules:\n"
                             "  p: {type: Equations, states: {x: 1}, der: {x: sqrt(a*x)}}\n"
                             "  out: {type: Tracker, track: p.x}\n");
}

static bool has_viewer(void) {
    return !strstr(shell(0, "sinew run model.yaml --out trial --html trial/page.html || true"), "viewer");
}

Test(outputs, a_failure_at_the_start_changes_no_file) {
    write_model();
    const char *page = has_viewer() ? "--html now/run.html" : "", *plot = *page ? "--html now/sweep.html" : "";
    const char *run = format("sinew run model.yaml --out now --save now/run.ckpt %s", page);
    const char *sweep = format("sinew sweep model.yaml --out now --track --measure p.x %s", plot);
    shell(0, format("%s && %s --vary 'a=[1, 2]' && cp -r now before", run, sweep));
    CONTAINS(shell(1, format("%s --set a=-1", run)), "wrote no files");
    shell(1, format("%s --vary 'a=[-1, -2]'", sweep));
    shell(0, "diff -r before now");
}

Test(outputs, a_second_run_is_refused_and_a_killed_one_leaves_no_lock) {
    write_model();
    const char *output =
        shell(0, "sinew run model.yaml --set run.end=100 --realtime --save run.ckpt & first=$!\n"
                 "until grep -qs '^0.02,' out.csv; do sleep 0.005; done\n"
                 "sinew run model.yaml --set a=4 || echo \"same file: $?\"\n"
                 "sinew run model.yaml --set out.file=other.csv --save run.ckpt || echo \"same checkpoint: $?\"\n"
                 "test -e other.csv || sinew run model.yaml --set out.file=other.csv || true\n"
                 "kill -9 $first; wait $first || true");
    CONTAINS(output, "same file: 2\nsame checkpoint: 2\nfinished at t = 1");
    CONTAINS(output, "another run is writing 'out.csv'");
    NEAR(cell(read_table("out.csv"), 2, "p.x"), 1.01 * 1.01, 1e-12);
    shell(0, "sinew run model.yaml --set a=4 --save run.ckpt");
    NEAR(cell(read_table("out.csv"), -1, "p.x"), 4, 1e-8);
}
