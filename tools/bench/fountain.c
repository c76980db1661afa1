// usage: fountain TOTAL ALIVE EACH_STEP [auto]
// Spawns TOTAL particles through the C API, each a Body with a Drag of its own, and removes the oldest once there are
// ALIVE. They move on by a millisecond at a time: in one fixed step, or with `auto` under error control. Prints the
// processor's time.
#include <sinew/sinew.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char scene[] = "dimensions: 3\n"
                            "run: {end: inf}\n"
                            "modules: {gravity: {type: Gravity}, floor: {type: Ground, k: 1000, c: 1}}\n";

static const char *name_of(char text[32], char prefix, long particle, const char *variable) {
    snprintf(text, 32, "%c%ld%s", prefix, particle, variable);
    return text;
}

static bool spawn(sinew_sim *sim, long particle) {
    char text[32], body[32];
    return !sinew_add(sim, name_of(body, 'p', particle, ""), "Body") &&
           !sinew_set(sim, name_of(text, 'p', particle, ".m"), "0.01") &&
           !sinew_set(sim, name_of(text, 'p', particle, ".v"), "[normal(0, 0.5), normal(0, 0.5), 5]") &&
           !sinew_add(sim, name_of(text, 'd', particle, ""), "Drag") &&
           !sinew_link(sim, name_of(text, 'd', particle, ".body"), body) &&
           !sinew_set(sim, name_of(text, 'd', particle, ".quadratic"), "uniform(1e-4, 1e-3)");
}

static bool retire(sinew_sim *sim, long particle) {
    char text[32];
    return !sinew_remove(sim, name_of(text, 'd', particle, "")) && !sinew_remove(sim, name_of(text, 'p', particle, ""));
}

int main(int count, char **words) {
    if (count != 4 && count != 5) return 2;
    const long total = strtol(words[1], NULL, 10), alive = strtol(words[2], NULL, 10),
               each = strtol(words[3], NULL, 10);
    sinew_sim *sim = each > 0 ? sinew_create() : NULL;
    if (!sim) return 2;
    clock_t stepping = 0;
    bool well = !sinew_load_text(sim, "fountain", scene) && !sinew_set_threads(sim, 1) &&
                (count == 5 || !sinew_set(sim, "run.dt", "1e-3"));
    for (long next = 0; well && next < total + alive; next++) {
        if (next < total) well = spawn(sim, next);
        if (well && next >= alive) well = retire(sim, next - alive);
        if (!well || (next + 1) % each != 0) continue;
        well = !sinew_prepare(sim);
        stepping -= clock();
        well = well && !sinew_run_until(sim, sinew_get_progress(sim).time + 1e-3);
        stepping += clock();
    }
    if (!well) fprintf(stderr, "%s\n", sinew_error(sim));
    printf("%.3f s in steps, and %.1f us to add and remove each particle\n", (double)stepping / CLOCKS_PER_SEC,
           1e6 * (double)(clock() - stepping) / CLOCKS_PER_SEC / (double)total);
    sinew_destroy(sim);
    return !well;
}
