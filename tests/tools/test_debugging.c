// What helps the author of a plugin to find a mistake.
#include "shell.h"

#define K "INPUT(real, k, \"N/m\", \"stiffness\")"

Test(debugging, a_slip_in_a_declaration_gives_one_short_error) {
    static const char *const slips[][2] = {
        {"\"\", INPUT(double, k, \"N/m\", \"stiffness\")", "double is not a shape"},
        {"\"\", INPUT(real, k, \"stiffness\", REQUIRED)", "k needs a unit and then a description"},
        {"\"\", INPUT(real, \"k\", \"N/m\", \"stiffness\")", "without quotes"},
        {"\"\", INPUT(real, t, \"m\", \"thickness\")", "t is the time"},
        {"\"\", STATE(real, x, \"m\", \"position\")", "x needs the name of its derivative"},
        {"\"\", STATE(real, x, v, \"m\", \"position\")", "no member named"},
        {"\"\", " K " LINK(body, ADD(vec, f))", "need a comma between them"},
        {"\"\", " K "; LINK(body, ADD(vec, f))", "no semicolon"},
        {"\"\", " K ",", "a comma too many"},
        {"\"\", PARAM(real, k, \"N/m\", \"stiffness\")", "is not a field; use INPUT"},
        {"\"\", " K ", REQUIRED", "with any option inside its brackets"},
        {"\"\", " K ", " K, "duplicate member"},
        {"\"\", READ(vec, s)", "belong inside a link"},
        {"\"\", LINK(body, " K ")", "takes a list of ports"},
        {"\"\", LINK(body)", "takes a list of ports"},
        {K ", LINK(body, ADD(vec, f))", "comes a description"},
    };
    for (size_t k = 0; k < sizeof slips / sizeof *slips; k++) {
        write_file("own.c", format("#include <sinew/module.h>\nSINEW_MODULE(Own, %s)\n", slips[k][0]));
        const char *output = shell(2, "sinew modules Own --plugin own.c"), *error = strstr(output, "own.c:2:");
        CONTAINS(output, slips[k][1]);
        cr_assert(error && strlen(output) < 700, "%s", output);
    }
}

// The plugin is traced as ever, and the sanitizer names the line.
Test(debugging, one_switch_finds_a_read_past_the_end) {
    write_file("own.c", "#include <sinew/module.h>\n"
                        "#include <stdlib.h>\n"
                        "SINEW_MODULE(Own, \"\", OUTPUT(real, y, \"1\", \"time\"), HELD(real, z, \"1\", \"junk\"))\n"
                        "SINEW_UPDATE(Own) { self->y = self->t; }\n"
                        "SINEW_STEP(Own) {\n"
                        "    real *few = calloc(2, sizeof *few);\n"
                        "    self->z = few[(int)self->t];\n"
                        "    free(few);\n"
                        "}\n");
    write_file("own.yaml", "run: {dt: 1, end: 2}\nmodules: {a: {type: Own}}\n");
    // Options of the suite's own would send the report elsewhere.
    const char *output = shell(0, "unset ASAN_OPTIONS; sinew run own.yaml --plugin own.c --debug || echo failed");
    CONTAINS(output, "heap-buffer-overflow");
    CONTAINS(output, "own.c:7");
    output = shell(0, "sinew check own.yaml --plugin own.c --debug");
    cr_assert_null(strstr(output, "opaque"), "%s", output);
}
