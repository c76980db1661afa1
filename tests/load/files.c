#include "refused.h"

#include <stdio.h>
#include <sys/stat.h>
#include <uchar.h>

#define RUN "run: {dt: 0.5, end: 1}\n"
#define CART "components:\n  Cart:\n    modules: {body: {type: Body, m: 1, v: 3}}\n"

Test(files, sections_come_in_any_order_and_set_goes_last_from_the_top) {
    sinew_sim *sim = load("set:\n  b[*].m: 2\n  b[1].m: k\n"
                          "modules: {b: {type: Body, count: 2, m: 1, s: [0, 4]}}\n"
                          "params: {k: 5}\n" RUN "dimensions: 2\n");
    NEAR(get(sim, "100*b[0].m + 10*b[1].m + b[1].s.y"), 254, 0);
}

Test(files, text_is_copied_and_named_in_messages) {
    char yaml[] = RUN "modules:\n  a: {type: Bdy}\n";
    sinew_sim *sim = new_sim();
    OK(sim, sinew_load_text(sim, "inline", yaml));
    memset(yaml, 'x', sizeof yaml - 1);
    cr_assert_eq(sinew_prepare(sim), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "inline:3:13:");
    CONTAINS(sinew_error(sim), "a: {type: Bdy}");
}

Test(files, what_the_model_lacks_is_blamed_on_run) {
    static const refused cases[] = {{"params: {a: 1}\nrun: {dt: 1}", "2:1", "end"}};
    EXPECT_REFUSED(cases);
}

Test(files, marks_and_line_ends_of_other_editors_change_nothing) {
    NEAR(get(load("\uFEFF---\r\nrun: {dt: 1, end: 1}  \r\nparams:\r\n  a: 4 \r\n...\r\n---\r\n"), "a"), 4, 0);
    CONTAINS(refusal("\uFEFFparams: {é: b[1]}\r\n"), "model.yaml:1:14:");
    CONTAINS(refusal("params:\r\n  é: 1\r\n  a: {b: c[1]}\r\n"), "model.yaml:3:11:");
    CONTAINS(refusal("params:\r  a: 1\r  a: 2\r"), "\n      a: 2\n");
}

static sinew_status load_utf16(sinew_sim *sim, const char16_t *text) {
    FILE *file = fopen(scratch_path("wide.yaml"), "w");
    cr_assert(file);
    for (; *text; text++) fwrite(text, sizeof *text, 1, file);
    fclose(file);
    return sinew_load_file(sim, scratch_path("wide.yaml"));
}

Test(files, utf16_loads_and_its_lines_are_shown) {
    sinew_sim *sim = new_sim();
    OK(sim, load_utf16(sim, u"\uFEFFrun: {dt: 1, end: 1}\r\nparams: {θ: 4}\r\n"));
    NEAR(get(sim, "θ"), 4, 0);
    sim = new_sim();
    cr_assert_eq(load_utf16(sim, u"\uFEFFparams:\r\n  θ: {a: b[1]}\r\n"), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "wide.yaml:2:11:");
    CONTAINS(sinew_error(sim), "θ: {a: b[1]}");
}

Test(includes, nest_from_the_naming_file_and_give_only_components) {
    cr_assert_eq(mkdir(scratch_path("parts"), 0700), 0);
    write_file("parts/cart.yaml", CART "run: {end: 9}\nparams: {k: 1}\nmodules: {demo: {type: Cart}}\nset: {k: 7}\n");
    write_file("parts/train.yaml", "include: cart.yaml\ncomponents: {Train: {modules: {car: {type: Cart, count: 2}}}}");
    sinew_sim *sim = run("include: [parts/train.yaml, parts/../parts/cart.yaml]\n" RUN
                         "params: {k: 2}\nmodules: {demo: {type: Train}}");
    NEAR(get(sim, "k*demo.car[1].body.s"), 6, 1e-12);
}

Test(includes, a_cycle_is_named) {
    const char *a = write_file("a.yaml", "include: b.yaml"), *b = write_file("b.yaml", "include: [a.yaml]");
    const char *message = refusal("include: a.yaml");
    CONTAINS(message, "b.yaml:1:11:");
    CONTAINS(message, format("cycle: %s includes %s includes %s", a, b, a));
    CONTAINS(refusal("include: ./model.yaml"), "cycle");
}

Test(includes, errors_point_into_the_right_file) {
    write_file("broken.yaml", "components:\n  Cart: {a: 1,5}");
    CONTAINS(refusal("include: broken.yaml"), "broken.yaml:2:14:");
    static const refused cases[] = {
        {RUN "include: [absent.yaml]", "2:11", "absent.yaml"},
        {"include: {a: b}", "1:10", "a file's name"},
    };
    EXPECT_REFUSED(cases);
}
