// No link in the output folder leads a verb's writing out of it.
#include "shell.h"

typedef struct writing {
    const char *command, *file;
} writing;

static const writing writings[] = {
    {"run", "log.csv"},
    {"run --set log.file=deep/er/log.csv", "deep/er/log.csv"},
    {"run --set log.file=log.h5", "log.h5"},
    {"steady", "log.csv"},
    {"linearize", "A.csv"},
    {"linearize", "modes.csv"},
    {"sweep --vary 'k=[1, 2]' --measure bob.s", "sweep.csv"},
    {"sweep --vary 'k=[1, 2]' --measure bob.s", "sweep.unfinished"},
    {"sweep --vary 'k=[1, 2]' --measure bob.s --track", "case_1/log.csv"},
    {"optimize --fit k=1:2 --minimize bob.s", "optimum.csv"},
    {"export --fmu bob.fmu", "bob.fmu"},
    {"export --fmu deep/bob.fmu", "deep/bob.fmu"},
};

static void write_model(void) {
    write_file("model.yaml", "params: {k: 4}\n"
                             "run: {dt: 0.1, end: 0.2}\n"
                             "modules:\n"
                             "  wall: {type: Body}\n"
                             "  bob: {type: Body, m: 1, s: 2}\n"
                             "  spring: {type: Spring, b0: wall, b1: bob, k: k, c: 1, l0: 1}\n"
                             "  log: {type: Tracker, track: [bob.s]}\n");
}

TestSuite(links, .init = write_model);

// `trap` sets a link at $file or on the way to it. Returns what the command said, and then its status.
static const char *spring(const writing *each, const char *trap) {
    const char *said = shell(0, format("rm -rf out away; file=out/%s; mkdir -p away \"${file%%/*}\"\n"
                                       "echo precious >away/file; %s\n"
                                       "sinew %s model.yaml --out out 2>&1 && echo status 0 || echo status $?",
                                       each->file, trap, each->command));
    cr_assert_str_eq(shell(0, "ls away; cat away/file"), "file\nprecious\n", "%s after %s", each->command, trap);
    return said;
}

static bool is_built(const writing *each) {
    return strstr(spring(each, ":"), "status 0");
}

Test(links, a_symbolic_one_is_refused) {
    static const char *const traps[] = {
        "ln -s \"$PWD/away/file\" $file",
        "ln -s \"$PWD/away/missing\" $file",
        "top=${file#out/}; top=out/${top%%/*}; rm -rf $top; ln -s ../away $top",
        "top=${file#out/}; top=out/${top%%/*}; rm -rf $top; ln -s ../away/missing $top",
    };
    cr_assert(is_built(writings));
    for (const writing *each = writings; each < writings + sizeof writings / sizeof *writings; each++)
        for (size_t k = is_built(each) ? 0 : SIZE_MAX; k < sizeof traps / sizeof *traps; k++) {
            const char *said = spring(each, traps[k]);
            CONTAINS(said, "symbolic link");
            cr_assert_null(strstr(said, "status 0"));
        }
}

Test(links, a_hard_one_is_replaced_and_the_other_name_keeps_its_contents) {
    for (const writing *each = writings; each < writings + sizeof writings / sizeof *writings; each++) {
        if (!is_built(each)) continue;
        const char *said = spring(each, "ln away/file $file");
        CONTAINS(said, "status 0");
        cr_assert_str_eq(shell(0, "stat -c %h away/file"), "1\n");
    }
}

Test(links, a_file_with_a_hard_one_is_not_continued) {
    shell(0, "sinew run model.yaml --save run.ckpt; ln log.csv snapshot.csv; cp log.csv copy.csv");
    const char *said = shell(2, "sinew run model.yaml --resume run.ckpt --set run.end=1");
    CONTAINS(said, "hard link");
    shell(0, "cmp snapshot.csv copy.csv");
}
