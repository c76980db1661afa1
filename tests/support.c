#include "support.h"

#include <ftw.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct kept {
    struct kept *next;
    void *pointer;
    void (*release)(void *);
} kept;

static kept *all_kept;

static void release_all(void) {
    while (all_kept) {
        kept *item = all_kept;
        all_kept = item->next;
        item->release(item->pointer);
        free(item);
    }
}

static void *keep(void *pointer, void (*release)(void *)) {
    kept *item = malloc(sizeof *item);
    if (!pointer || !item) abort();
    if (!all_kept) atexit(release_all);
    *item = (kept){all_kept, pointer, release};
    all_kept = item;
    return pointer;
}

void check_near(double got, double expected, double tolerance, const char *file, int line) {
    cr_assert(fabs(got - expected) <= tolerance, "%s:%d: %.17g is not %.17g +- %g", file, line, got, expected,
              tolerance);
}

const char *format(const char *pattern, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    return keep(length < 0 ? NULL : text, free);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    static char pattern[] = "/tmp/sinew-test-XXXXXX";
    static const char *folder;
    if (!folder) folder = keep(mkdtemp(pattern), remove_folder);
    return *name ? format("%s/%s", folder, name) : folder;
}

const char *source_path(const char *name) {
    const char *root = getenv("SINEW_SOURCE");
    return format("%s/%s", root ? root : ".", name);
}

const char *write_file(const char *name, const char *text) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
    return path;
}

const char *read_file(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) return NULL;
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    rewind(file);
    char *text = keep(calloc(size + 1, 1), free);
    cr_assert_eq(fread(text, 1, size, file), size);
    fclose(file);
    return text;
}

static void destroy_sim(void *sim) {
    sinew_destroy(sim);
}

sinew_sim *new_sim(void) {
    const char *folder = scratch_path("");
    sinew_sim *sim = keep(sinew_create(), destroy_sim);
    OK(sim, sinew_set_output_folder(sim, folder));
    return sim;
}

sinew_sim *load(const char *yaml) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_load_file(sim, write_file("model.yaml", yaml)));
    return sim;
}

sinew_sim *load_example(const char *name) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_load_file(sim, source_path(format("models/%s.yaml", name))));
    return sim;
}

sinew_sim *run_to_end(sinew_sim *sim) {
    OK(sim, sinew_run(sim));
    return sim;
}

sinew_sim *run(const char *yaml) {
    return run_to_end(load(yaml));
}

const char *refusal(const char *yaml) {
    sinew_sim *sim = new_sim();
    sinew_status status = sinew_load_file(sim, write_file("model.yaml", yaml));
    if (status == SINEW_OK) status = sinew_prepare(sim);
    cr_assert_eq(status, SINEW_INVALID, "status %d (%s) for:\n%s", status, sinew_error(sim), yaml);
    return sinew_error(sim);
}

double get(sinew_sim *sim, const char *expression) {
    double number = NAN;
    OK(sim, sinew_get(sim, expression, &number, 1));
    return number;
}

void write_number(sinew_sim *sim, const char *path, double number) {
    sinew_handle handle;
    OK(sim, sinew_find(sim, path, &handle));
    OK(sim, sinew_write(sim, handle, number));
}

static size_t count_of(const char *text, char wanted) {
    size_t count = 0;
    for (; *text; text++) count += *text == wanted;
    return count;
}

table read_table(const char *name) {
    const char *text = read_file(scratch_path(name));
    cr_assert(text && strchr(text, '\n'), "%s has no header", name);
    char *next = strchr(text, '\n');
    table data = {.header = format("%.*s", (int)(next - text), text), .rows = count_of(next + 1, '\n')};
    data.columns = count_of(data.header, ',') + 1;
    double *numbers = keep(calloc(data.rows * data.columns + 1, sizeof *numbers), free);
    for (size_t k = 0; k < data.rows * data.columns; k++) {
        numbers[k] = strtod(next + 1, &next);
        cr_assert_eq(*next, (k + 1) % data.columns ? ',' : '\n', "%s: row %zu is broken", name, k / data.columns);
    }
    cr_assert_eq(next[1], '\0', "%s ends inside a row", name);
    data.numbers = numbers;
    return data;
}

double cell(table data, long row, const char *column) {
    size_t index = 0, length = strlen(column);
    const char *name = data.header;
    for (; strcspn(name, ",") != length || strncmp(name, column, length) != 0; index++) {
        cr_assert(index + 1 < data.columns, "no column %s in %s", column, data.header);
        name += strcspn(name, ",") + 1;
    }
    size_t place = (size_t)(row < 0 ? row + (long)data.rows : row);
    cr_assert(place < data.rows, "no row %ld among %zu", row, data.rows);
    return data.numbers[place * data.columns + index];
}

double next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-53;
}
