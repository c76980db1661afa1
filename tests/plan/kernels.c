// The shortcuts that calls of kernels take: shared buffers for reactions, and inputs that are read once.
#include "support.h"

#include <sinew/module.h>

// The force of spring[i] is (1 + i), pushing apart.
Test(kernels, a_reaction_reaches_a_target_of_another_type) {
    sinew_sim *sim = run("dimensions: 2\nrun: {dt: 1, end: 2}\nmodules:\n"
                         "  left: {type: Body, count: 37, m: 2, s: [0, i]}\n"
                         "  right: {type: RigidBody, count: 37, m: 4, inertia: 1, s: [1, i]}\n"
                         "  spring:\n    type: Spring\n    count: 37\n    b0: left[i]\n    b1: right[i]\n    k: 1\n"
                         "    l0: right[i].s.x - left[i].s.x + 1 + i\n");
    for (int k = 0; k < 37; k++) {
        NEAR(get(sim, format("left[%d].v.x", k)), -(1 + k), 1e-12);
        NEAR(get(sim, format("right[%d].v.x", k)), (1 + k) / 2.0, 1e-12);
    }
}

SINEW_MODULE(Tug, "Pulls its first end, whether or not the second can feel it", LINK(b0, REACT(vec, f, b1)),
             LINK(b1, MAY_ADD(vec, f)), INPUT(real, pull, "N", "force"))

SINEW_UPDATE(Tug) {
    self->b1.f.x = -self->pull;
}

Test(kernels, a_reaction_holds_when_the_action_is_dropped) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_register(sim, &sinew_type_Tug));
    OK(sim, sinew_load_text(sim, "model",
                            "run: {dt: 1, end: 1}\nmodules:\n  sky: {type: Equations, vars: {y: 1}}\n"
                            "  body: {type: Body, count: 20, m: 1}\n"
                            "  tug: {type: Tug, count: 20, b0: 'body[i]', b1: sky, pull: i}\n"));
    OK(sim, sinew_run(sim));
    for (int k = 0; k < 20; k++) NEAR(get(sim, format("body[%d].v", k)), k, 1e-13);
}

SINEW_MODULE(Mirror, "Reacts to nothing", LINK(b0, REACT(vec, f, b1)), LINK(b1, READ(vec, f)))

Test(kernels, a_reaction_needs_an_action) {
    sinew_sim *sim = new_sim();
    cr_assert_eq(sinew_register(sim, &sinew_type_Mirror), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "must have an ADD");
}

// Only the first tile's masses differ, so the others' are read once. Each body feels a force of 6.
Test(kernels, one_of_many_equal_inputs_may_be_written) {
    sinew_sim *sim = load("run: {dt: 1, end: 6}\nmodules:\n"
                          "  body: {type: Body, count: 2000, m: 1 + (i == 0)}\n"
                          "  push: {type: Force, body: 'body[*]', f: 6}\n");
    for (int k = 1; k <= 3; k++) {
        sinew_handle mass;
        OK(sim, sinew_step(sim, 1));
        OK(sim, sinew_find(sim, format("body[%d].m", 600 * k + 5), &mass));
        OK(sim, sinew_write(sim, mass, 3));
    }
    OK(sim, sinew_run(sim));
    for (int k = 1; k <= 3; k++) {
        NEAR(get(sim, format("body[%d].v", 600 * k + 5)), 6 * k + 2 * (6 - k), 1e-13);
        NEAR(get(sim, format("body[%d].v", 600 * k + 6)), 36, 1e-13);
    }
}
