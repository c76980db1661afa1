// The input is an expression. Each kind of place binds one in its own way, so its hash chooses among them.
#include "harness.h"

#include "api/host.h"
#include "base/hash.h"
#include "expr/syntax.h"

static const char model[] =
    "dimensions: 2\n"
    "params: {k: 3, gain: [1, 2, 3], spare: 0}\n"
    "run: {end: 1}\n"
    "modules:\n"
    "  body: {type: Body, count: 3, m: 1, s: [i, 1], v: [1, 0]}\n"
    "  cell: {type: Equations, count: 2, states: {x: 1, v: 0}, der: {x: v, v: -x}, vars: {y: 0}}\n"
    "  bell: {type: Event, when: t > 0.5, set: {'cell[0].v': 1}}\n";
static const char *const places[] = {"spare",  "cell.vars.y", "cell.der.v", "cell.states.x",
                                     "body.s", "bell.when",   NULL};

void set_up(void) {}

static void parse(void *context) {
    void **pair = context;
    sinew_parse(pair[0], &(sinew_value){.key = "", .text = pair[1]});
}

// Most inputs end here, and so cost no model.
static bool parses(char *text) {
    static sinew_sim *keeper;
    if (!keeper) keeper = new_simulation();
    sinew_arena arena = {.fault = sinew_sim_arena(keeper)->fault};
    sinew_status status = sinew_try(arena.fault, parse, (void *[]){&arena, text});
    sinew_clear(&arena);
    return accepted(keeper, status);
}

void try_input(char *input, size_t size) {
    if (!parses(input)) return;
    sinew_sim *sim = simulation_of(model);
    const char *place = places[sinew_mix_bytes(0, input, size) % (sizeof places / sizeof *places)];
    double number = 0;
    // Error control rightly gives a condition such as 1 % t > 0 a million panels in a step, which takes too long here.
    if (place && strcmp(place, "bell.when") == 0) sinew_set(sim, "run.dt", "0.4");
    if (!place)
        accepted(sim, sinew_get(sim, input, &number, 1));
    else if (accepted(sim, sinew_set(sim, place, input)))
        accepted(sim, sinew_step(sim, 2));
    sinew_destroy(sim);
}
