// The example models, and the examples in the manual, run as they are; and the manual's links lead somewhere.
#include "shell.h"

#include <ctype.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_BLOCKS = 200 };

typedef struct block {
    const char *language, *text;
    const char *file; // where it is written, in the page's folder
} block;

typedef struct page {
    const char *name;
    block blocks[MOST_BLOCKS];
    size_t count;
} page;

static void for_each_file(const char *pattern, void (*visit)(const char *name)) {
    glob_t found;
    cr_assert_eq(glob(source_path(pattern), 0, NULL, &found), 0, "nothing matches %s", pattern);
    for (size_t k = 0; k < found.gl_pathc; k++) visit(found.gl_pathv[k] + strlen(source_path("")));
    globfree(&found);
}

static void run_example_model(const char *name) {
    setenv("MODEL", source_path(name), 1);
    // The whole of the pile would take longer than all the others together. The viewer's tests run it to its end.
    setenv("CUT", strstr(name, "/pile.yaml") ? "--set run.end=0.1" : "", 1);
    const char *output = shell(0, "sinew run \"$MODEL\" $CUT --no-native --out usual");
    cr_assert((strstr(output, "finished at") || strstr(output, "stopped at")) && !strstr(output, "no files"), "%s: %s",
              name, output);
    if (SANITIZED) return; // the compiled code would not be
    shell(0, "sinew run \"$MODEL\" $CUT --native --out native; diff -r usual native; rm -r usual native");
}

Test(examples, every_model_runs_and_gives_the_same_bytes_when_compiled) {
    for_each_file("models/*.yaml", run_example_model);
}

// A first line of "# file: NAME" or "// file: NAME" names the block's file.
static const char *file_for(block example, size_t index) {
    const char *comment = example.text + strspn(example.text, "#/"), *mark = " file: ";
    if (comment == example.text || strncmp(comment, mark, strlen(mark)) != 0)
        return format("block%zu.%s", index + 1, example.language);
    comment += strlen(mark);
    return format("%.*s", (int)strcspn(comment, " \n"), comment);
}

static void read_blocks(page *manual) {
    const char *fence = "\n```";
    for (const char *open = strstr(read_file(source_path(manual->name)), fence); open;) {
        const char *language = open + strlen(fence), *text = language + strcspn(language, "\n");
        const char *close = strstr(text, fence);
        cr_assert(close && manual->count < MOST_BLOCKS, "%s: a block is not closed", manual->name);
        block example = {.language = format("%.*s", (int)(text - language), language),
                         .text = format("%.*s", (int)(close - text), text + 1)};
        example.file = file_for(example, manual->count);
        manual->blocks[manual->count++] = example;
        open = strstr(close + strlen(fence), fence);
    }
}

static bool has_key(block example, const char *key) {
    return strcmp(example.language, "yaml") == 0 && strstr(format("\n%s", example.text), format("\n%s:", key));
}

static bool has_code(block example, const char *code) {
    return strcmp(example.language, "c") == 0 && strstr(example.text, code);
}

// The page and block are echoed so that a failure shows them.
static void run_block(block example, const char *script) {
    setenv("BLOCK", example.file, 1);
    shell(0, format("echo \"$PAGE: $BLOCK\"; cd \"$PAGE\"; %s", script));
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// These pages keep their studies short, and have tests of their own for the results.
static bool is_for_beginners(const char *name) {
    return strcmp(name, "docs/tutorial.md") == 0 || strcmp(name, "docs/recipes.md") == 0;
}

// test_sweep.c and test_fit.c run those of the other pages, at a smaller size.
static bool takes_many_runs(const char *command) {
    return starts_with(command, "sinew sweep") || starts_with(command, "sinew optimize") ||
           starts_with(command, "sinew fit");
}

static void run_commands(const page *manual, block example) {
    for (const char *line = example.text, *end; *line; line = end + 1) {
        end = strchr(line, '\n');
        while (end[-1] == '\\') end = strchr(end + 1, '\n');
        // Other programs may install things, and a view never ends.
        if (!starts_with(line, "sinew ") || starts_with(line, "sinew view")) continue;
        if (takes_many_runs(line) && !is_for_beginners(manual->name)) continue;
        setenv("COMMAND", format("%.*s", (int)(end - line), line), 1);
        run_block(example, "sh -c \"$COMMAND\" 2>errors || { echo \"$COMMAND\"; cat errors; "
                           "grep -q 'built without' errors; }");
    }
}

static void run_page(const char *name) {
    page manual = {.name = name};
    read_blocks(&manual);
    setenv("PAGE", name, 1);
    shell(0, "mkdir -p \"$PAGE\"; ln -s \"$SINEW_SOURCE/models\" \"$PAGE\"");
    const block *end = manual.blocks + manual.count;
    const char *plugins = "";
    for (const block *example = manual.blocks; example < end; example++) {
        write_file(format("%s/%s", name, example->file), example->text);
        if (has_code(*example, "<sinew/module.h>") && !has_code(*example, "int main"))
            plugins = format("%s --plugin=%s", plugins, example->file);
    }
    setenv("PLUGINS", plugins, 1);
    if (*plugins) run_block((block){.file = plugins}, "sinew modules $PLUGINS");
    for (const block *example = manual.blocks; example < end; example++) {
        if (has_key(*example, "modules") && has_key(*example, "run"))
            run_block(*example, "sinew run \"$BLOCK\" $PLUGINS");
        if (strcmp(example->language, "sh") == 0) run_commands(&manual, *example);
        if (has_code(*example, "int main") || has_code(*example, "<criterion/"))
            run_block(*example, "$SINEW_CC -Wall -Werror -I\"$SINEW_SOURCE/framework/include\" \"$BLOCK\" "
                                "-L\"$SINEW_BUILT\" -lsinew -lcriterion -lm; unset BXFI_MAP\n"
                                "LD_LIBRARY_PATH=$SINEW_BUILT ./a.out");
    }
}

static void run_other_page(const char *name) {
    if (!is_for_beginners(name)) run_page(name);
}

// Under the sanitizers, the tutorial and the recipes stand for the rest.
Test(examples, the_manual_runs, .disabled = SANITIZED) {
    run_page("README.md");
    for_each_file("docs/*.md", run_other_page);
}

Test(examples, the_tutorial_gives_what_it_says) {
    run_page("docs/tutorial.md");
    const char *help = shell(0, "sinew --help");
    if (strstr(help, "viewer") || strstr(help, "cminpack")) cr_skip_test("built without the viewer or CMinpack");
    const char *tutorial = read_file(source_path("docs/tutorial.md"));
    CONTAINS(tutorial, read_file(source_path("models/spring_damper.yaml")));

    // Once the motion has died away, the integral of x^2 is x0^2 (m/c + c/k)/2. Case 17 has k = 200 and c = 18.
    const char *rms = shell(0, "grep ^17,200,18, docs/tutorial.md/sweep.csv | cut -d, -f4");
    NEAR(strtod(rms, NULL), 0.05 * sqrt((1.5 / 18 + 18.0 / 200) / 2 / 3), 1e-9);

    // Without the bumper the first swing would reach -43 mm.
    const table bumps = read_table("docs/tutorial.md/bumps.csv");
    double lowest = 0;
    for (long row = 0; row < (long)bumps.rows; row++) lowest = fmin(lowest, cell(bumps, row, "mass.s [mm]"));
    cr_assert(-20 < lowest && lowest < -10, "%g", lowest);

    CONTAINS(read_file(scratch_path("docs/tutorial.md/fit.csv")), "\nk,239.953");
    CONTAINS(tutorial, " 239.953");
}

Test(examples, the_recipes_match_their_closed_forms) {
    run_page("docs/recipes.md");

    // After half a turn the pin is 0.6 from the rocker's pivot; the rocker is 0.3 long, and the coupler 0.5.
    const double at_pivot = acos((0.6 * 0.6 + 0.3 * 0.3 - 0.5 * 0.5) / (2 * 0.6 * 0.3)) * 180 / M_PI;
    NEAR(cell(read_table("docs/recipes.md/linkage.csv"), 500, "swing"), 90 - at_pivot, 1e-5);

    const table slip = read_table("docs/recipes.md/slip.csv");
    NEAR(cell(slip, 20, "block.v"), 0, 1e-9);
    NEAR(cell(slip, 20, "friction.f"), -4, 1e-7);
    NEAR(cell(slip, -1, "block.v"), 2, 1e-7);

    NEAR(cell(read_table("docs/recipes.md/servo.csv"), -1, "cart.s"), 0.5, 1e-3);

    // For six hours it cools outside by 1 K an hour, and the room tends to 2 K above that.
    NEAR(cell(read_table("docs/recipes.md/day.csv"), 6, "indoors"), 4 + 2 + 8 * exp(-3), 1e-5);

    // The range is v^2 sin(2 angle)/g. The mean of 200 throws has a standard error of 0.13.
    const char *by_speed = shell(0, "grep ^speed, docs/recipes.md/gradient.csv | cut -d, -f2");
    NEAR(strtod(by_speed, NULL), 2 * 20 * sin(M_PI / 3) / 9.81, 1e-6);
    const char *mean = shell(0, "awk -F, 'NR > 1 {sum += $4} END {print sum/(NR - 1)}' docs/recipes.md/sweep.csv");
    NEAR(strtod(mean, NULL), 20 * 20 * sin(M_PI / 3) / 9.81, 0.5);

    // The natural frequency is 1e4 rad/s and the damping ratio 1/4.
    const double decay = 2500, ringing = sqrt(1e8 - decay * decay), end = 2e-3;
    NEAR(cell(read_table("docs/recipes.md/scope.csv"), -1, "out.v"),
         5 * (1 - exp(-decay * end) * (cos(ringing * end) + decay / ringing * sin(ringing * end))), 1e-6);
}

// The anchor that GitHub makes of the heading on this line.
static const char *anchor_of(const char *line) {
    const char *anchor = "";
    for (const char *at = line + strspn(line, "# "); *at && *at != '\n'; at++)
        if (isalnum((unsigned char)*at) || strchr(" -_", *at))
            anchor = format("%s%c", anchor, *at == ' ' ? '-' : tolower((unsigned char)*at));
    return anchor;
}

static bool has_anchor(const char *path, const char *anchor) {
    bool in_block = false;
    for (const char *line = format("\n%s", read_file(path)); line; line = strchr(line + 1, '\n')) {
        in_block ^= starts_with(line, "\n```");
        if (!in_block && starts_with(line, "\n#") && strcmp(anchor_of(line + 1), anchor) == 0) return true;
    }
    return false;
}

static void check_links(const char *name) {
    const char *own = source_path(name), *folder = format("%.*s", (int)(strrchr(own, '/') - own), own);
    for (const char *link = strstr(read_file(own), "]("); link; link = strstr(link, "](")) {
        link += strlen("](");
        if (starts_with(link, "https://")) continue;
        const char *target = format("%.*s", (int)strcspn(link, ")"), link), *anchor = strchr(target, '#');
        const char *path = anchor == target ? own : format("%s/%.*s", folder, (int)strcspn(target, "#"), target);
        cr_expect(access(path, F_OK) == 0 && (!anchor || has_anchor(path, anchor + 1)), "%s: '%s' leads nowhere", name,
                  target);
    }
}

static void check_page(const char *name) {
    cr_expect(strstr(read_file(source_path("README.md")), format("](%s) |", name)), "the README's table lacks %s",
              name);
    check_links(name);
}

Test(examples, the_links_of_the_manual_resolve) {
    check_links("README.md");
    for_each_file("docs/*.md", check_page);
}
