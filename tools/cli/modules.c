// `sinew modules`: the declarations of the types, for a terminal or as a Markdown page.
#include "request.h"

#include <ctype.h>
#include <sinew/descriptor.h>
#include <stdio.h>
#include <string.h>

enum { NAME, KIND, UNIT, DEFAULT, MEANING, COLUMN_COUNT };

typedef struct row {
    const char *cells[COLUMN_COUNT];
} row;

static const row heading = {{"Name", "Kind", "Unit", "Default", "Meaning"}};

static bool is_port(const sinew_field *field) {
    return field->role == SINEW_READ || field->role == SINEW_ADD;
}

static bool is_shown(const sinew_field *field) {
    return !is_port(field) && field->role != SINEW_PRIVATE;
}

static const char *shape_of(const sinew_field *field) {
    static const char *const shapes[] = {
        [SINEW_REAL] = "",        [SINEW_VEC] = "vector ", [SINEW_AXIAL] = "axial ",  [SINEW_QUAT] = "quaternion ",
        [SINEW_INT] = "integer ", [SINEW_BOOL] = "flag ",  [SINEW_CHOICE] = "choice "};
    if (!sinew_is_array(field->shape)) return shapes[field->shape];
    const char *rows = field->sizes[0] ? field->sizes[0] : text_of("%u", field->rows);
    if (field->shape == SINEW_ARRAY) return text_of("array(%s) ", rows);
    return text_of("matrix(%s, %s) ", rows, field->sizes[1] ? field->sizes[1] : text_of("%u", field->columns));
}

static const char *kind_of(const sinew_field *field) {
    static const char *const roles[] = {
        [SINEW_INPUT] = "input", [SINEW_STATE] = "state", [SINEW_OUTPUT] = "output",   [SINEW_SUM] = "sum",
        [SINEW_HELD] = "held",   [SINEW_PARAM] = "param", [SINEW_SETTING] = "setting", [SINEW_LINK] = "link",
    };
    if (field->shape == SINEW_SIZE) return "size";
    if (field->zero && !field->only_with)
        return text_of("%s%s", shape_of(field), field->unless_given ? "input or unknown" : "unknown");
    return text_of("%s%s", shape_of(field), roles[field->role]);
}

static const char *default_of(const sinew_field *field) {
    if (field->required) return "required";
    if (field->fallback) return field->fallback;
    if (field->zero && !field->only_with) return "solved for";
    if (field->inferred || field->shape == SINEW_SIZE) return "inferred";
    if (field->role == SINEW_INPUT && field->choices)
        return text_of("%.*s", (int)strcspn(field->choices, ","), field->choices);
    if (field->role == SINEW_LINK) return "all that fit";
    return field->role == SINEW_INPUT || field->role == SINEW_STATE ? "0" : "";
}

static const char *meaning_of_link(const sinew_type *type, const sinew_field *link) {
    words reads = {0}, adds = {0}, parts = {0};
    for (const sinew_field *port = link + 1; port < type->fields + type->field_count && is_port(port); port++)
        append(port->role == SINEW_READ ? &reads : &adds,
               port->optional ? text_of("%s if any", port->name) : port->name);
    append(&parts, link->doc ? link->doc : link->reach == SINEW_ONE ? "one module" : "a module, a selection or a list");
    if (reads.count) append(&parts, text_of("reads %s", joined(reads, ", ")));
    if (adds.count) append(&parts, text_of("adds to %s", joined(adds, ", ")));
    return joined(parts, "; ");
}

static const char *meaning_of(const sinew_field *field) {
    words parts = {0};
    if (field->doc) append(&parts, field->doc);
    if (field->choices) append(&parts, text_of("one of %s", field->choices));
    if (field->bound != SINEW_ANY) append(&parts, field->bound == SINEW_POSITIVE ? "positive" : "not negative");
    if (field->derivative) append(&parts, text_of("its derivative is %s", field->derivative));
    return joined(parts, "; ");
}

static row row_of(const sinew_type *type, const sinew_field *field) {
    return (row){{field->name, kind_of(field), field->unit ? field->unit : "", default_of(field),
                  field->role == SINEW_LINK ? meaning_of_link(type, field) : meaning_of(field)}};
}

const char *describe_field(const sinew_type *type, const sinew_field *field) {
    const row line = row_of(type, field);
    const char *unit = line.cells[UNIT], *fallback = line.cells[DEFAULT];
    return text_of("%s%s%s", line.cells[MEANING], *unit && strcmp(unit, "1") != 0 ? text_of(" [%s]", unit) : "",
                   *fallback ? text_of("; %s%s", field->required ? "" : "default: ", fallback) : "");
}

const char *title_of(const sinew_type *type) {
    return text_of("%s%s%s", type->name, type->key ? text_of(" with %s", type->key) : "",
                   type->dimensions ? text_of(" in %dD", type->dimensions) : "");
}

static void widen(int widths[COLUMN_COUNT], row line) {
    for (int column = 0; column < COLUMN_COUNT; column++)
        if ((int)strlen(line.cells[column]) > widths[column]) widths[column] = (int)strlen(line.cells[column]);
}

static void print_plain_row(row line, const int widths[COLUMN_COUNT]) {
    for (int column = 0; column < MEANING; column++) printf("  %-*s", widths[column], line.cells[column]);
    printf("  %s\n", line.cells[MEANING]);
}

static const char *why_opaque(sinew_sim *sim, const sinew_type *type) {
    const char *reason = NULL;
    return sinew_why_opaque(sim, type, &reason) == SINEW_OK ? reason : sinew_error(sim);
}

static void print_opacity(sinew_sim *sim, const sinew_type *type) {
    const char *reason = why_opaque(sim, type);
    if (reason)
        printf("\nIts law is opaque: it %s%s.\n", reason,
               type->tangent && *type->tangent ? ", but gives its derivatives" : "");
}

static void print_plain(const sinew_type *type) {
    const sinew_field *end = type->fields + type->field_count;
    int widths[COLUMN_COUNT] = {0};
    widen(widths, heading);
    for (const sinew_field *field = type->fields; field < end; field++)
        if (is_shown(field)) widen(widths, row_of(type, field));
    printf("%s: %s\n\n", title_of(type), type->doc);
    print_plain_row(heading, widths);
    for (const sinew_field *field = type->fields; field < end; field++)
        if (is_shown(field)) print_plain_row(row_of(type, field), widths);
}

static void print_markdown_row(row line) {
    for (int column = 0; column < COLUMN_COUNT; column++) {
        fputs("| ", stdout);
        for (const char *letter = line.cells[column]; *letter; letter++)
            printf("%s%c", strchr("|*<\\", *letter) ? "\\" : "", *letter);
        putchar(' ');
    }
    puts("|");
}

static void print_markdown(const sinew_type *type) {
    printf("## %s\n\n%s.\n\n", title_of(type), type->doc);
    print_markdown_row(heading);
    puts("|---|---|---|---|---|");
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (is_shown(field)) print_markdown_row(row_of(type, field));
}

static void print_contents(sinew_sim *sim) {
    puts("| Type | What it is |\n|---|---|");
    const sinew_type *type = NULL;
    for (size_t k = 0; (type = sinew_type_at(sim, k)); k++) {
        printf("| [%s](#", title_of(type));
        for (const char *letter = title_of(type); *letter; letter++)
            putchar(*letter == ' ' ? '-' : tolower((unsigned char)*letter));
        printf(") | %s |\n", type->doc);
    }
}

static void print_reference(sinew_sim *sim) {
    puts(
        "# Module reference\n\n"
        "This page lists each type's variables, with their units and defaults. `sinew modules Spring` prints one\n"
        "type's table, and `sinew modules --markdown` generates this page from the modules' declarations.\n\n"
        "For example, `bob: {type: Body, m: 2, v: 1}` gives the input `m` and the start of the state `v`. The model\n"
        "can then read or track `bob.kinetic`, or any other variable that is not a setting or a link.\n\n"
        "| Kind | What it is |\n|---|---|\n"
        "| input | You give a constant, or an expression that changes as the model runs. |\n"
        "| state | You give its start, and the integrator moves it. |\n"
        "| link | You give the name of another module. |\n"
        "| setting | You give something that stays fixed, such as a file or a list. |\n"
        "| output | The module computes it. |\n"
        "| sum | It is the total of what other modules add to it. |\n"
        "| held | The module remembers it from step to step. |\n"
        "| unknown | It is solved for, so that an equation holds. |\n\n"
        "A vector has as many numbers as the model has dimensions. An axial value has three in 3D and one in 2D.\n"
        "A default of `inferred` means that the module works the value out if you do not give it. A type with several\n"
        "forms has a table for each, and the model's dimensions or the keys that you give choose among them.\n");
    print_contents(sim);
    for (size_t k = 0; sinew_type_at(sim, k); k++) {
        putchar('\n');
        print_markdown(sinew_type_at(sim, k));
        print_opacity(sim, sinew_type_at(sim, k));
    }
}

static void print_list(sinew_sim *sim) {
    const sinew_type *type = NULL;
    for (size_t k = 0; (type = sinew_type_at(sim, k)); k++)
        printf("%-28s %s%s\n", title_of(type), type->doc, why_opaque(sim, type) ? " (opaque)" : "");
    puts("\n'sinew modules TYPE' shows a type's variables and links, and why its law is opaque.");
}

sinew_status show_modules(sinew_sim *sim, const request *asked) {
    bool markdown = option_value(asked, OPTION_MARKDOWN);
    if (asked->operands.count == 0) {
        (markdown ? print_reference : print_list)(sim);
        return SINEW_OK;
    }
    const sinew_type *type = NULL;
    sinew_status status = reported(sim, sinew_find_type(sim, asked->operands.items[0], &type));
    const sinew_type *form = NULL;
    for (size_t k = 0; status == SINEW_OK && (form = sinew_type_at(sim, k)); k++) {
        if (strcmp(form->name, type->name) != 0) continue;
        if (form != type) putchar('\n');
        (markdown ? print_markdown : print_plain)(form);
        print_opacity(sim, form);
    }
    return status;
}
