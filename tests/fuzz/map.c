// The input is the file of a Map.
#include "harness.h"

#include <math.h>

void set_up(void) {}

void try_input(char *input, size_t size) {
    sinew_sim *sim =
        simulation_of("run: {end: 1}\nmodules:\n"
                      "  map: {type: Map, count: 4, file: map.csv, u: '[-1e9, 0.5, 1500, 1e9][i]', v: 2*t - 0.5}\n");
    offer_file("map.csv", input, size);
    double values[4] = {0};
    if (accepted(sim, sinew_step(sim, 2)) && accepted(sim, sinew_get(sim, "map[*].y", values, 4)))
        for (int k = 0; k < 4; k++) insist(isfinite(values[k]), "a map of finite numbers gave one that is not");
    sinew_destroy(sim);
}
