#include "../../support.h"

#include "base/files.h"
#include <sys/stat.h>
#include <unistd.h>

static sinew_fault fault;
static sinew_arena arena = {.fault = &fault};
static sinew_files *files;
static const sinew_source model = {"model.yaml", "file: here\n", 11};
static const sinew_place place = {&model, 1, 7};
static const char groups[3];

static void start(void) {
    cr_assert_eq(chdir(scratch_path("")), 0);
    files = sinew_files_create(&arena);
    sinew_files_set_folder(files, "out");
}

static void finish(void) {
    sinew_files_destroy(files);
    sinew_clear(&arena);
}

TestSuite(files, .init = start, .fini = finish);

#define RAISES(expected, words, call)                                                                                  \
    do {                                                                                                               \
        jmp_buf handler;                                                                                               \
        fault.handler = &handler;                                                                                      \
        if (!setjmp(handler)) {                                                                                        \
            call;                                                                                                      \
            cr_assert_fail("nothing was raised");                                                                      \
        }                                                                                                              \
        fault.handler = NULL;                                                                                          \
        cr_assert_eq(fault.status, expected, "%s", fault.message);                                                     \
        CONTAINS(fault.message, words);                                                                                \
    } while (0)

static sinew_output *claim(const char *name, int group) {
    return sinew_files_claim(files, name, &place, format("owner%d", group), &groups[group]);
}

static void put(sinew_output *output, const char *text) {
    cr_assert_eq(write(sinew_files_open(files, output), text, strlen(text)), (ssize_t)strlen(text));
    sinew_files_publish(files, true);
}

static void refuses_input(const char *path, size_t limit, const char *words) {
    RAISES(SINEW_INVALID, words, sinew_files_read(files, &arena, path, &place, limit));
    CONTAINS(fault.message, "model.yaml:1:7: error:");
}

static void refuses_name(const char *name, const char *words) {
    RAISES(SINEW_INVALID, words, claim(name, 1));
    CONTAINS(fault.message, "model.yaml:1:7: error:");
}

static void check_refuses(const char *name, const char *words) {
    claim(name, 1);
    RAISES(SINEW_INVALID, words, sinew_files_check(files));
    CONTAINS(fault.message, "model.yaml:1:7: error:");
    sinew_files_release(files, &groups[1]);
}

Test(files, an_input_is_found_beside_the_file_that_names_it) {
    mkdir("models", 0777);
    write_file("models/data.txt", "abc");
    const sinew_source namer = {"models/a.yaml", "", 0};
    const sinew_source *source = sinew_files_read(files, &arena, "data.txt", &(sinew_place){.source = &namer}, 3);
    cr_assert_str_eq(source->name, "models/data.txt");
    cr_assert_str_eq(source->text, "abc");
    cr_assert_eq(source->size, 3);
    source = sinew_files_read(files, &arena, write_file("empty", ""), &(sinew_place){.source = &namer}, SIZE_MAX);
    cr_assert_str_eq(source->text, "");
}

Test(files, bad_inputs_are_refused_where_they_are_named) {
    refuses_input("missing", 9, "cannot read 'missing': No such file");
    refuses_input(".", 9, "is a folder");
    refuses_input("", 9, "empty");
    refuses_input(write_file("big", "0123456789"), 9, "too large");
    refuses_input("/dev/zero", 100000, "is a device");
}

Test(files, a_pipe_is_read_to_its_end) {
    int ends[2];
    const char *text = format("%10000d", 7);
    cr_assert(pipe(ends) == 0 && write(ends[1], text, 10000) == 10000 && close(ends[1]) == 0);
    cr_assert_str_eq(sinew_files_read(files, &arena, format("/dev/fd/%d", ends[0]), NULL, 10000)->text, text);
}

Test(files, names_stay_inside_the_folder) {
    refuses_name(scratch_path("a.csv"), "absolute");
    refuses_name("../a.csv", "'..'");
    refuses_name("a/../../a.csv", "'..'");
    refuses_name("", "name of a file");
    refuses_name("a/", "name of a file");
    refuses_name("a/.", "name of a file");
    refuses_name("a\n.csv", "control");
    refuses_name(format("%300d", 1), "too long");
    cr_assert_str_eq(sinew_output_path(claim("./..a//.../b..", 0)), "out/..a/.../b..");
}

Test(files, nothing_is_made_until_a_file_is_opened) {
    sinew_output *output = claim("deep/er/a.csv", 0);
    sinew_files_set_folder(files, "new/folder/");
    sinew_files_check(files);
    cr_assert_neq(access("new", F_OK), 0);
    put(output, "one");
    put(output, "two");
    cr_assert_str_eq(read_file("new/folder/deep/er/a.csv"), "onetwo");
    RAISES(SINEW_INVALID, "cannot change", sinew_files_set_folder(files, "other"));
}

Test(files, an_old_file_is_replaced_only_when_the_new_is_published) {
    mkdir("real", 0777);
    cr_assert_eq(symlink("real", "out"), 0);
    write_file("real/a.csv", "old rows");
    sinew_output *output = claim("a.csv", 0);
    sinew_files_check(files);
    sinew_files_open(files, output);
    sinew_files_publish(files, false);
    cr_assert_str_eq(read_file("real/a.csv"), "old rows");
    put(output, "new");
    sinew_files_check(files);
    cr_assert_str_eq(read_file("real/a.csv"), "new");
}

Test(files, one_file_has_one_writer_however_it_is_spelt) {
    mkdir("out", 0777);
    claim("a/b.csv", 0);
    refuses_name("./a//b.csv", "owner0 and owner1 both write 'a/b.csv'");
    check_refuses("a", "as a folder");
    claim("first.csv", 0);
    cr_assert_eq(link(write_file("out/first.csv", ""), "out/second.csv"), 0);
    check_refuses("second.csv", "are one file");
    sinew_files_check(files);
}

Test(files, an_input_is_never_an_output) {
    mkdir("out", 0777);
    cr_assert_eq(link(write_file("data.csv", "kept"), "out/alias.csv"), 0);
    sinew_files_read(files, &arena, "data.csv", NULL, 9);
    check_refuses("alias.csv", "an input of this model");
    RAISES(SINEW_FAILED, "an input", put(claim("alias.csv", 0), "lost"));
    cr_assert_str_eq(read_file("data.csv"), "kept");
}

Test(files, obstacles_are_foreseen) {
    mkdir("out", 0777);
    mkdir("out/folder.csv", 0777);
    mkfifo("out/pipe.csv", 0666);
    write_file("out/plain", "");
    cr_assert(symlink("../target.csv", "out/link.csv") == 0 && symlink("..", "out/up") == 0);
    check_refuses("folder.csv", "it is a folder");
    check_refuses("pipe.csv", "not a regular file");
    check_refuses("plain/a.csv", "'out/plain': it is not a folder");
    check_refuses("link.csv", "symbolic link");
    check_refuses("up/a.csv", "'out/up': it is a symbolic link");
    sinew_files_set_folder(files, "out/plain");
    check_refuses("a.csv", "it is not a folder");
}

Test(files, a_locked_folder_is_foreseen) {
    mkdir("out", 0555);
    if (access("out", W_OK) == 0) cr_skip_test("permissions do not bind this user");
    check_refuses("sub/a.csv", "'out': Permission denied");
}

Test(files, links_made_after_the_check_are_not_followed) {
    sinew_output *direct = claim("link.csv", 0), *nested = claim("up/a.csv", 0);
    sinew_files_check(files);
    mkdir("out", 0777);
    cr_assert(symlink("../a.csv", "out/link.csv") == 0 && symlink("..", "out/up") == 0);
    RAISES(SINEW_FAILED, "cannot write 'out/link.csv'", put(direct, "x"));
    RAISES(SINEW_FAILED, "cannot write 'out/up/a.csv'", put(nested, "x"));
    cr_assert_neq(access("a.csv", F_OK), 0);
}

Test(files, release_frees_only_the_names_that_were_not_written) {
    put(claim("written.csv", 0), "rows");
    claim("untouched.csv", 0);
    claim("other.csv", 2);
    sinew_files_release(files, &groups[0]);
    cr_assert_str_eq(sinew_files_output_at(files, 0), "out/other.csv");
    cr_assert_null(sinew_files_output_at(files, 1));
    refuses_name("written.csv", "earlier in this run");
    claim("untouched.csv", 1);
    cr_assert_str_eq(sinew_files_output_at(files, 1), "out/untouched.csv");
}

Test(files, many_claims_are_listed_in_order_and_released) {
    enum { COUNT = 50000 };
    static const char tags[COUNT];
    for (int k = 0; k < COUNT; k++) sinew_files_claim(files, format("%d.csv", k), NULL, "owner", &tags[k]);
    sinew_files_check(files);
    int wrong = 0;
    for (int k = 0; k < COUNT; k++) wrong += strcmp(sinew_files_output_at(files, k), format("out/%d.csv", k)) != 0;
    cr_assert_eq(wrong, 0);
    for (int k = 0; k < COUNT; k++) sinew_files_release(files, &tags[k]);
    cr_assert_null(sinew_files_output_at(files, 0));
}
