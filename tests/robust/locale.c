// A program's locale changes nothing that the library reads or writes.
#include "../support.h"

#include <ctype.h>
#include <locale.h>
#include <sinew/linear.h>
#include <sinew/sweep.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// It has a decimal comma and points between thousands, and as in Turkish, I is not the capital of i.
static void enter_awkward_locale(void) {
    const char *characters = "";
    for (int code = 0; code < 128; code++) characters = format("%s<U%04X> \\x%02x\n", characters, code, code);
    const char *map = write_file("map", format("<code_set_name> ANSI_X3.4-1968\nCHARMAP\n%sEND CHARMAP\n", characters));
    const char *source = write_file("source", "LC_CTYPE\ntoupper (<U0061>,<U0041>)\ntolower (<U0041>,<U0061>)\n"
                                              "END LC_CTYPE\n"
                                              "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                                              "END LC_NUMERIC\n");
    const char *words[] = {"localedef", "--quiet", "-c", "-f", map, "-i", source, scratch_path("awkward"), NULL};
    pid_t child = 0;
    cr_assert_eq(posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ), 0);
    waitpid(child, NULL, 0);
    setenv("LOCPATH", scratch_path(""), 1);
    cr_assert(setlocale(LC_NUMERIC, "awkward") && setlocale(LC_CTYPE, "awkward"));
    cr_assert_str_eq(format("%g", 1.5), "1,5");
    cr_assert_neq(tolower('I'), 'i');
}

static const char model[] =
    "params: {k: 1234.5}\n"
    "dimensions: 2\n"
    "run: {dt: 1.25e-3, end: 0.0125}\n"
    "modules:\n"
    "  shape: {type: Mesh, file: shape.obj, pin: i == 0, body: {m: 0.75}, spring: {k: k, c: 0.5}}\n"
    "  point: {type: Table, file: point.csv, column: lift}\n"
    "  comma: {type: Table, file: comma.csv}\n"
    "  push: {type: Force, body: 'shape.body[1]', f: [point.y, comma.y]}\n"
    "  log: {type: Tracker, track: ['shape.body[*].s', {big: 1e6*push.f.x}]}\n";

// Every word that the library says and every file that it writes, one after another.
static const char *transcript(void) {
    sinew_sim *sim = load(model);
    const char *text = NULL;
    OK(sim, sinew_describe(sim, &text));
    text = format("%s", text);
    const sinew_sweep_request sweep = {.vary = (sinew_named_text[]){{"k", "linspace(1000.5, 2000.25, 3)"}, {0}},
                                       .measure = (sinew_named_text[]){{"x", "shape.body[1].s.x"}, {0}}};
    OK(sim, sinew_run_sweep(sim, &sweep, &(sinew_sweep_result){0}));
    OK(sim, sinew_set_number(sim, "k", 2345.75));
    OK(sim, sinew_run(sim));
    OK(sim, sinew_linearize(sim, &(sinew_linear_request){.write_files = true}, &(sinew_linear_model){0}));
    const char *const files[] = {"log.csv", "sweep.csv", "A.csv"};
    for (size_t k = 0; k < 3; k++) text = format("%s%s", text, read_file(scratch_path(files[k])));

    void *bytes = NULL;
    size_t size = 0;
    OK(sim, sinew_save_to_memory(sim, &bytes, &size));
    for (size_t k = 0; k < size; k++) text = format("%s%02x", text, ((const unsigned char *)bytes)[k]);
    OK(sim, sinew_resume_from_memory(sim, bytes, size));
    free(bytes);
    cr_assert_eq(sinew_set(sim, "run.end", "0.005"), SINEW_INVALID);
    return format("%s%s%s", text, sinew_error(sim), refusal("run: {end: 1}\nmodules: {b: {type: Body, m: -0.5}}"));
}

Test(locale, changes_no_byte) {
    write_file("shape.obj", "v 0.5 0.25 0\nv 1.5 0.125 0\nl 1 2\n");
    write_file("point.csv", "TIME,DRAG,LIFT\n0,1,0.5\n1.5,2,2.5\n");
    write_file("comma.csv", "t;y\n0;0,5\n1,5;1.234,5\n");
    const char *plain = transcript();
    CONTAINS(plain, "t = 0.0125");
    enter_awkward_locale();
    cr_assert_str_eq(transcript(), plain);
    cr_assert_str_eq(format("%g", 1.5), "1,5");
}
