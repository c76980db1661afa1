// Usage: breadth MODEL [CALLS SIZE]. Loads a model and runs it on one thread, or else makes SIZE of the named calls.
// Prints the processor seconds of loading and of the rest, the evaluations, and the peak memory in bytes.
#include <sinew/sinew.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static sinew_sim *sim;

static void must(sinew_status status) {
    if (status == SINEW_OK) return;
    fprintf(stderr, "%s\n", sinew_error(sim));
    exit(1);
}

typedef struct text {
    char at[48];
} text;

static text numbered(const char *before, int number, const char *after) {
    text result;
    snprintf(result.at, sizeof result.at, "%s%d%s", before, number, after);
    return result;
}

static sinew_handle find(const char *before, int number, const char *after) {
    sinew_handle handle;
    must(sinew_find(sim, numbered(before, number, after).at, &handle));
    return handle;
}

// Hangs a new body from the one before it.
static void hang(int k) {
    must(sinew_add(sim, numbered("bob", k, "").at, "Body"));
    must(sinew_set_number(sim, numbered("bob", k, ".m").at, 1));
    must(sinew_set_number(sim, numbered("bob", k, ".s").at, -1 - k));
    must(sinew_add(sim, numbered("tie", k, "").at, "Spring"));
    must(sinew_link(sim, numbered("tie", k, ".b0").at, k ? numbered("bob", k - 1, "").at : "body0"));
    must(sinew_link(sim, numbered("tie", k, ".b1").at, numbered("bob", k, "").at));
    must(sinew_set_number(sim, numbered("tie", k, ".k").at, 100));
}

static void unhang(int k) {
    must(sinew_remove(sim, numbered("tie", k, "").at));
    must(sinew_remove(sim, numbered("bob", k, "").at));
}

static void build(int size) {
    for (int k = 0; k < size / 2; k++) hang(k);
    must(sinew_step(sim, 1));
}

static void dismantle(int size) {
    for (int k = size / 2; k-- > 0;) must(sinew_remove(sim, numbered("spring", k, "").at));
    must(sinew_step(sim, 1));
}

static void replace(int size) {
    for (int k = 0; k < size / 2; k++) {
        must(sinew_remove(sim, numbered("spring", k, "").at));
        hang(k);
    }
    must(sinew_step(sim, 1));
}

static void grow(int size) {
    (void)size;
    for (int k = 0; k < 5; k++) {
        hang(0);
        must(sinew_step(sim, 1));
        unhang(0);
        must(sinew_step(sim, 1));
    }
}

static void set_all(int size) {
    for (int k = 0; k < size / 2; k++) must(sinew_set_number(sim, numbered("spring", k, ".k").at, 90));
    must(sinew_step(sim, 1));
}

static void get_all(int size) {
    double number;
    for (int k = 0; k < size / 2; k++) must(sinew_get(sim, numbered("spring", k, ".length").at, &number, 1));
}

// A controller for each spring, which reads its force and then writes its rest length, at each of 20 steps.
static void control(int size) {
    const int count = size / 2;
    sinew_handle(*handles)[2] = calloc((size_t)count, sizeof *handles);
    if (!handles) exit(1);
    for (int k = 0; k < count; k++) handles[k][0] = find("spring", k, ".f"), handles[k][1] = find("spring", k, ".l0");
    double *forces = calloc((size_t)count, sizeof *forces);
    if (!forces) exit(1);
    for (int step = 0; step < 20; step++) {
        for (int k = 0; k < count; k++) must(sinew_read(sim, handles[k][0], &forces[k]));
        for (int k = 0; k < count; k++) must(sinew_write(sim, handles[k][1], 1 + 1e-3 * forces[k]));
        must(sinew_step(sim, 1));
    }
    free(forces);
    free(handles);
}

static void run_in_legs(int size) {
    (void)size;
    for (int leg = 2; leg < 102; leg++) must(sinew_run_until(sim, leg * 1e-3));
}

static void save_and_resume(int size) {
    void *bytes;
    size_t length;
    (void)size;
    must(sinew_save_to_memory(sim, &bytes, &length));
    must(sinew_resume_from_memory(sim, bytes, length));
    must(sinew_step(sim, 1));
    free(bytes);
}

static const struct {
    const char *name;
    void (*make)(int size);
} calls[] = {{"build", build},     {"dismantle", dismantle}, {"replace", replace},
             {"grow", grow},       {"set", set_all},         {"get", get_all},
             {"control", control}, {"legs", run_in_legs},    {"save", save_and_resume}};

static double seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

// getrusage() would count the memory of the parent too.
static double peak_bytes(void) {
    char line[256];
    double kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0) kilobytes = strtod(line + 6, NULL);
    if (status) fclose(status);
    return 1024 * kilobytes;
}

int main(int count, char **words) {
    if ((count != 2 && count != 4) || !(sim = sinew_create())) return 2;
    const double start = seconds();
    must(sinew_set_threads(sim, 1));
    must(sinew_load_file(sim, words[1]));
    must(count == 2 ? sinew_prepare(sim) : sinew_step(sim, 1));
    const double loaded = seconds();
    if (count == 2) must(sinew_run(sim));
    for (size_t k = 0; count == 4 && k < sizeof calls / sizeof *calls; k++)
        if (strcmp(words[2], calls[k].name) == 0) calls[k].make((int)strtol(words[3], NULL, 10));
    printf("%g %g %g %g\n", loaded - start, seconds() - loaded, (double)sinew_get_statistics(sim).evaluations,
           peak_bytes());
    sinew_destroy(sim);
}
