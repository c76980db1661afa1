// The example models, and the examples in the manual, run as they are; and the manual's links lead somewhere.
#include "shell.h"

#include <ctype.h>
#include <glob.h>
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
    // Under a sanitizer the whole of the pile would take longer than all the others together.
    const char *compiler = getenv("SINEW_CC");
    const bool cut = strstr(name, "/pile.yaml") && compiler && strstr(compiler, "-fsanitize");
    setenv("CUT", cut ? "--set run.end=0.1" : "", 1);
    const char *output = shell(0, "sinew run \"$MODEL\" $CUT --no-native --out usual");
    cr_assert((strstr(output, "finished at") || strstr(output, "stopped at")) && !strstr(output, "no files"), "%s: %s",
              name, output);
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

// Other programs may install things, and a view never ends. test_sweep.c runs the long studies at a smaller size.
static bool is_quick_and_safe(const char *command) {
    return starts_with(command, "sinew ") && !starts_with(command, "sinew view") &&
           !starts_with(command, "sinew sweep") && !starts_with(command, "sinew optimize") &&
           !starts_with(command, "sinew fit");
}

static void run_commands(block example) {
    for (const char *line = example.text; *line; line = strchr(line, '\n') + 1) {
        if (!is_quick_and_safe(line)) continue;
        setenv("COMMAND", format("%.*s", (int)strcspn(line, "\n"), line), 1);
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
        if (strcmp(example->language, "sh") == 0) run_commands(*example);
        if (has_code(*example, "int main") || has_code(*example, "<criterion/"))
            run_block(*example, "$SINEW_CC -Wall -Werror -I\"$SINEW_SOURCE/framework/include\" \"$BLOCK\" "
                                "-L\"$SINEW_BUILT\" -lsinew -lcriterion -lm; unset BXFI_MAP\n"
                                "LD_LIBRARY_PATH=$SINEW_BUILT ./a.out");
    }
}

Test(examples, the_manual_runs) {
    run_page("README.md");
    for_each_file("docs/*.md", run_page);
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
