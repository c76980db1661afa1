// The input is a checkpoint without its checksum, whose place is taken by one byte that chooses the model.
#include "harness.h"

#include "base/hash.h"
#include <stdlib.h>

enum { WORD = sizeof(uint64_t), SIZE_OFFSET = 2 * WORD };

#define PLANT "  plant: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -x}, vars: {gain: 1}}\n"

// Between them they hold every kind of record.
static const char *const models[] = {
    "run: {dt: 0.01, end: 1, integrator: abm4}\nmodules:\n" PLANT
    "  log: {type: Tracker, every: 0.03, track: [plant.x]}\n"
    "  noise: {type: Noise, sigma: 1, every: 0.02}\n"
    "  pid: {type: PID, error: plant.x, kp: 1, ki: 1, kd: 1, every: 0.02}\n",
    "run: {end: 10}\nmodules:\n" PLANT "  late: {type: Delay, u: plant.x, delay: 0.1}\n"
    "  stats: {type: Stats, u: late.y}\n",
    "run: {dt: 0.01, end: 1}\nmodules:\n" PLANT "  noise: {type: Noise, sigma: 1, every: 0.02}\n"
    "  late: {type: Delay, u: noise.y + plant.x, delay: 0.05 + 0.01*plant.v}\n"
    "  stats: {type: Stats, u: late.y, every: 0.03}\n",
    "run: {end: 10, integrator: bdf}\nmodules:\n" PLANT "  bell: {type: Event, at: [1e-9, 2], set: {plant.gain: 2}}\n",
    "run: {end: 10, integrator: dopri5}\nmodules:\n"
    "  ball: {type: Body, m: 1, s: 1e-6}\n  gravity: {type: Gravity}\n"
    "  bounce: {type: Event, when: ball.s <= 0, set: {ball.v: -0.01*ball.v}}\n",
    "dimensions: 2\nrun: {dt: 0.001, end: 1, integrator: verlet}\nmodules:\n"
    "  ball: {type: Body, count: 2, m: 1, radius: 0.6, s: [i, 0.5], v: [1, 0]}\n"
    "  floor: {type: Ground, k: 100, friction: 0.5}\n  hits: {type: Collide, k: 100}\n",
};
enum { MODELS = sizeof models / sizeof *models };

void set_up(void) {
    for (size_t k = 0; k < MODELS; k++) {
        sinew_sim *sim = simulation_of(models[k]);
        void *bytes = NULL;
        size_t size = 0;
        insist(sinew_step(sim, 8) == SINEW_OK && sinew_save_to_memory(sim, &bytes, &size) == SINEW_OK,
               sinew_error(sim));
        ((char *)bytes)[size - WORD] = (char)k;
        plant_seed(bytes, size - WORD + 1);
        free(bytes);
        sinew_destroy(sim);
    }
}

static char *sealed(const char *body, size_t size) {
    char *bytes = malloc(size + WORD);
    insist(bytes != NULL, "out of memory");
    memcpy(bytes, body, size);
    if (size >= SIZE_OFFSET + WORD) memcpy(bytes + SIZE_OFFSET, &(uint64_t){size + WORD}, WORD);
    memcpy(bytes + size, &(uint64_t){sinew_mix_bytes(0, bytes, size)}, WORD);
    return bytes;
}

void try_input(char *input, size_t size) {
    if (size-- == 0) return;
    const size_t choice = (unsigned char)input[size];
    sinew_sim *sim = simulation_of(models[choice % MODELS]);
    if (choice & 0x80) sinew_step(sim, 1); // a refusal must then put the run back
    char *bytes = sealed(input, size);
    bool resumed = accepted(sim, sinew_resume_from_memory(sim, bytes, size + WORD));
    free(bytes);
    sinew_status status = sinew_step(sim, resumed ? 4 : 1);
    insist(accepted(sim, status) || resumed, "a refused checkpoint spoiled the simulation");
    sinew_destroy(sim);
}
