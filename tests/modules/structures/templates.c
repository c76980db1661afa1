#include "layout.h"

#include <sinew/module.h>

SINEW_MODULE(Winch, "Pulls two bodies together with a constant force", INPUT(real, pull, "N", "tension", REQUIRED),
             LINK(b0, READ(vec, s), ADD(vec, f)), LINK(b1, READ(vec, s), ADD(vec, f)))

SINEW_UPDATE(Winch) {
    vec u = direction(sub(self->b1.s, self->b0.s));
    push(&self->b0.f, self->pull, u);
    push(&self->b1.f, -self->pull, u);
}

// Bodies at 0, 2, 4 and 6.
static const char *chain(const char *keys, const char *rest) {
    return format("run: {dt: 1e-3, end: 1}\nmodules:\n  net: {type: Chain, bodies: 4, from: 0, to: 6,\n    %s}\n%s\n",
                  keys, rest);
}

Test(templates, see_the_index_and_the_layout) {
    sinew_sim *sim = load(chain("body: {m: 1 + i + 10*last, v: -layout},"
                                "spring: {k: i + 10*last, c: layout0 + 10*layout1, l0: 0.75*layout}",
                                ""));
    NEAR(get(sim, "net.body[2].m"), 33, 0);
    NEAR(get(sim, "net.body[2].v"), -4, 0);
    NEAR(get(sim, "net.spring[1].k"), 21, 0);
    NEAR(get(sim, "net.spring[1].c"), 42, 0);
    NEAR(get(sim, "net.spring[1].l0"), 1.5, 0);
}

Test(templates, moving_a_body_stretches_its_springs) {
    sinew_sim *sim = load(chain("body: {m: 1, s: 1.5*layout}, spring: {k: 1}", "set: {'net.body[3].s': 10}"));
    NEAR(get(sim, "net.spring[0].strain"), 0.5, 0);
    NEAR(get(sim, "net.spring[2].strain"), 1, 0);
}

Test(templates, may_hold_wires_and_params) {
    sinew_sim *sim = run(chain("body: {m: 0}, spring: {k: k, l0: layout + i*t}", "params: {k: 5}"));
    NEAR(get(sim, "net.spring[2].f"), 10, 1e-12);
}

Test(templates, pin_takes_away_mass_and_speed) {
    sinew_sim *sim = load(chain("pin: i == 0 or layout > 5, body: {m: 2, v: 1}, spring: {k: 1}", ""));
    for (int k = 0; k < 4; k++) {
        NEAR(get(sim, format("net.body[%d].m", k)), k % 3 ? 2 : 0, 0);
        NEAR(get(sim, format("net.body[%d].v", k)), k % 3 ? 1 : 0, 0);
    }
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "net.body[3].s"), 6, 0);
    NEAR(get(sim, "net.body[1].s"), 2 + sqrt(2) * sin(sqrt(0.5)), 1e-10);
}

Test(templates, set_overrules_a_pin) {
    sinew_sim *sim = run(chain("pin: true, body: {m: 1}, spring: {k: 1}", "set: {'net.body[-1].v': 3}"));
    NEAR(get(sim, "net.body[3].s"), 9, 1e-10);
}

Test(templates, may_name_a_built_in_type_without_a_rest_length) {
    sinew_sim *sim = run(chain("pin: i < last, body: {m: 1, v: 1}, spring: {type: Damper, c: 2}", ""));
    NEAR(get(sim, "net.body[3].v"), exp(-2), 1e-10);
}

Test(templates, may_name_a_users_module) {
    sinew_sim *sim = load(chain("body: {m: 2}, spring: {type: Winch, pull: 1 + i}", ""));
    OK(sim, sinew_register(sim, &sinew_type_Winch));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "net.body[1].s"), 2.25, 1e-10);
    NEAR(get(sim, "net.body[3].s"), 5.25, 1e-10);
}

Test(templates, may_name_a_component) {
    sinew_sim *sim = run(chain("pin: i < last, body: {m: 1, v: 1}, spring: {type: Strut, k: 1 + 2*i}",
                               "components:\n  Strut:\n    params: {k: 1, l0: 0}\n    links: [b0, b1]\n    modules:\n"
                               "      coil: {type: Spring, b0: b0, b1: b1, k: k, l0: l0}\n"
                               "      shock: {type: Damper, b0: b0, b1: b1, c: 2}"));
    NEAR(get(sim, "net.spring[2].coil.l0"), 2, 0);
    NEAR(get(sim, "net.body[3].s"), 6 + exp(-1) * sin(2) / 2, 1e-10);
}

Test(templates, are_checked) {
    check_refusal(chain("spring: {k: 1}", ""), "model.yaml:3:", "'m'");
    check_refusal(chain("body: {v: 1}, spring: {k: 1}", ""), "model.yaml:", "'m'");
    check_refusal(chain("body: {m: 1}", ""), "model.yaml:3:", "'k'");
    check_refusal(chain("body: {m: 1 - i}, spring: {k: 1}", ""), "model.yaml:4:", "negative");
    check_refusal(chain("body: {m: 1}, spring: {k: layuot}", ""), "model.yaml:4:", "'layout'");
    check_refusal(chain("body: {m: 1}, spring: {type: Sprung}", ""), "model.yaml:4:", "Spring");
    check_refusal(chain("body: 1, spring: {k: 1}", ""), "model.yaml:4:", "body");
    check_refusal(chain("pin: t > 1, body: {m: 1}, spring: {k: 1}", ""), "model.yaml:4:", "error");
}

Test(templates, belong_to_each_of_a_counted_structure) {
    sinew_sim *sim = load("dimensions: 2\nrun: {dt: 0.1, end: 1}\nmodules:\n"
                          "  net: {type: Grid, count: 3, cols: 2 + i, rows: 2, spacing: 1 + i, origin: [0, 10*i],\n"
                          "        pin: i == last, body: {m: cols}, spring: {k: last}}\n");
    for (int k = 0; k < 3; k++) {
        int cols = 2 + k, springs = 3 * cols - 2;
        NEAR(get(sim, format("sum(net[%d].body[*].m)", k)), (2 * cols - 1) * cols, 0);
        NEAR(get(sim, format("sum(net[%d].spring[*].k)", k)), springs * (springs - 1), 0);
        NEAR(get(sim, format("net[%d].body[-1].s.y", k)), 11 * k + 1, 0);
        NEAR(get(sim, format("net[%d].spring[-1].length", k)), 1 + k, 0);
    }
}

Test(templates, see_the_params_of_a_counted_component) {
    sinew_sim *sim = run("run: {dt: 1e-3, end: 1}\ncomponents:\n  Rope:\n    params: {n: 2, k: 1}\n"
                         "    vars: {travel: 'net.body[-1].s - (n - 1)'}\n    modules:\n"
                         "      net: {type: Chain, bodies: n, from: 0, to: n - 1, pin: i < last,\n"
                         "            body: {m: 1, v: 1}, spring: {k: k}}\n"
                         "modules:\n  rope: {type: Rope, count: 3, n: 2 + i, k: (1 + i)^2}\n");
    for (int k = 0; k < 3; k++) NEAR(get(sim, format("rope[%d].travel", k)), sin(1 + k) / (1 + k), 1e-10);
}

// A run frees what the hook gave them, and each change needs it again.
Test(templates, keep_their_names_and_links_through_changes_to_a_running_model) {
    sinew_sim *sim = load("dimensions: 2\nrun: {dt: 0.1, end: 1}\nmodules:\n"
                          "  net: {type: Grid, count: 3, cols: 2 + i, rows: 2, spacing: 1 + i, origin: [0, 10*i],\n"
                          "        pin: i == last, body: {m: cols, radius: t*layout.y}, spring: {k: 1}}\n");
    for (int round = 1; round <= 2; round++) {
        OK(sim, sinew_step(sim, 2));
        OK(sim, sinew_set(sim, "net.spring.k", format("%d*layout + layout1.y", round)));
        for (int k = 0; k < 3; k++) {
            NEAR(get(sim, format("net[%d].spring[-1].k", k)), round * (1 + k) + 11 * k + 1, 0);
            NEAR(get(sim, format("net[%d].spring[-1].length", k)), 1 + k, 0);
            NEAR(get(sim, format("net[%d].body[-1].radius", k)), 0.2 * round * (11 * k + 1), 1e-14);
            NEAR(get(sim, format("sum(net[%d].body[*].m)", k)), (3 + 2 * k) * (2 + k), 0);
        }
    }
}

Test(templates, keep_what_a_file_gave_when_the_run_began) {
    write_file("rod.obj", "v 0 0 0\nv 3 0 0\nl 1 2\n");
    sinew_sim *sim = load("dimensions: 3\nrun: {dt: 0.1, end: 1}\nmodules:\n"
                          "  net: {type: Mesh, file: rod.obj, body: {m: 1}, spring: {k: 1}}\n");
    OK(sim, sinew_step(sim, 2));
    write_file("rod.obj", "v 0 0 0\nv 5 0 0\nv 6 0 0\nl 1 2 3\n");
    OK(sim, sinew_set(sim, "net.spring.k", "layout"));
    NEAR(get(sim, "sum(net.spring[*].k)"), 3, 0);
}
