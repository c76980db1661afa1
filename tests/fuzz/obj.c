// The input is a Wavefront OBJ file.
#include "harness.h"

void set_up(void) {}

void try_input(char *input, size_t size) {
    sinew_sim *sim = simulation_of("run: {dt: 0.01, end: 1}\n"
                                   "modules: {mesh: {type: Mesh, file: mesh.obj, body: {m: 1}, spring: {k: 1}}}\n");
    offer_file("mesh.obj", input, size);
    sinew_set_number(sim, "dimensions", size % 4 ? 3 : 2);
    accepted(sim, sinew_step(sim, 1));
    sinew_destroy(sim);
}
