// Usage: stepping MODEL VARIABLE run|step. Runs a model to its end on one thread, in one call or reading the variable
// after every step, and prints the variable's last value.
#include <sinew/sinew.h>
#include <stdio.h>
#include <string.h>

static bool simulate(sinew_sim *sim, const char *variable, bool stepwise, double *number) {
    sinew_handle handle;
    if (sinew_set_threads(sim, 1) || sinew_find(sim, variable, &handle)) return false;
    do {
        if ((stepwise ? sinew_step(sim, 1) : sinew_run(sim)) || sinew_read(sim, handle, number)) return false;
    } while (!sinew_get_progress(sim).finished);
    return true;
}

int main(int count, char **words) {
    sinew_sim *sim = count == 4 ? sinew_create() : NULL;
    if (!sim) return 2;
    double number = 0;
    bool done = !sinew_load_file(sim, words[1]) && simulate(sim, words[2], strcmp(words[3], "step") == 0, &number);
    if (done)
        printf("%.17g\n", number);
    else
        fprintf(stderr, "%s\n", sinew_error(sim));
    sinew_destroy(sim);
    return !done;
}
