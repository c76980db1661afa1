// Updates of whole groups: their columns, their place in the order and the schedule, and their Jacobian.
#include "../support.h"
#include "api/sim.h"
#include "derive/sparsity.h"

#include <sinew/fit.h>
#include <sinew/module.h>

SINEW_MODULE(Flock, "Draws each member to the one after it", INPUT(real, k, "N/m", "stiffness", DEFAULT(1)),
             OUTPUT(real, place, "1", "position in the link, plus the time"), LINK_ALL(body, READ(vec, s), ADD(vec, f)))

static void draw_along_axis(void *context, size_t axis) {
    const Flock_columns *self = ((void **)context)[0];
    const sinew_group *group = ((void **)context)[1];
    for (size_t k = 0; k < group->count; k++)
        self->body.f[axis][k] += self->k[k] * (self->body.s[axis][(k + 1) % group->count] - self->body.s[axis][k]);
}

SINEW_UPDATE_GROUP(Flock) {
    for (size_t k = 0; k < group->count; k++) self->place[k] = (real)k + *self->t;
    sinew_group_share(group, 3, draw_along_axis, (void *[]){(void *)self, group});
}

SINEW_MODULE(Lonely, "Has no members", INPUT(real, k, "1", "unused"))

SINEW_UPDATE_GROUP(Lonely) {
    (void)self, (void)group;
}

static sinew_sim *load_flock(const char *yaml) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_register(sim, &sinew_type_Flock));
    OK(sim, sinew_load_text(sim, "model.yaml", yaml));
    return sim;
}

Test(groups, each_instance_gets_its_own_members_in_the_order_of_the_link) {
    sinew_sim *sim = load_flock("run: {start: 7, end: 8}\n"
                                "components:\n  Pen:\n    params: {n: 0}\n    modules:\n"
                                "      b: {type: Body, count: n, s: i*i}\n      flock: {type: Flock}\n"
                                "modules:\n  pen: {type: Pen, count: 4, n: i}\n"
                                "  b: {type: Body, count: 3, s: 10^i}\n"
                                "  flock: {type: Flock, body: [\"b[2]\", \"b[0]\", \"b[1]\"], k: 1 + body.s*(t - 6)}\n"
                                "  memo: {type: Equations, vars: {first: \"initial(b[0].f)\"}}\n");
    NEAR(get(sim, "pen[1].b[0].f"), 0, 0);
    NEAR(get(sim, "pen[2].b[1].f"), 0 - 1, 0);
    NEAR(get(sim, "pen[3].b[1].f"), 4 - 1, 0);
    NEAR(get(sim, "b[2].f"), 101 * (1 - 100), 0);
    NEAR(get(sim, "memo.first"), 2 * (10 - 1), 0);
    NEAR(get(sim, "sum(flock.place)"), 0 + 1 + 2 + 3 * 7, 0);
}

// The group waits for a wire over the whole model, and shares its sums with springs.
Test(groups, a_large_model_runs_as_with_wires_on_any_number_of_threads) {
    const char *model = "dimensions: 2\nrun: {dt: 0.01, end: 0.1}\nmodules:\n"
                        "  b: {type: Body, count: 20000, m: 1, s: [i, sin(i)]}\n"
                        "  spring: {type: Spring, count: 19999, b0: \"b[i]\", b1: \"b[i + 1]\", k: 5, l0: 1}\n"
                        "  gain: {type: Equations, vars: {k: \"1 + max(b[*].v.y)\"}}\n  flock: %s\n";
    const char *flock = format(model, "{type: Flock, k: gain.k}"), *probe = "sum(b[*].v.y^2)";
    sinew_sim *sims[] = {load_flock(flock), load_flock(flock),
                         load(format(model, "{type: Force, count: 20000, body: \"b[i]\", "
                                            "f: \"gain.k*(b[(i + 1) % 20000].s - b[i].s)\"}"))};
    for (int k = 0; k < 3; k++) {
        OK(sims[k], sinew_set_threads(sims[k], k == 1 ? 4 : 1));
        OK(sims[k], sinew_run(sims[k]));
    }
    NEAR(get(sims[1], probe), get(sims[0], probe), 0);
    NEAR(get(sims[0], probe), get(sims[2], probe), 1e-10 * get(sims[2], probe));
}

Test(groups, a_wide_group_stays_out_of_the_jacobian) {
    for (size_t count = 40; count <= 4000; count *= 100) {
        sinew_sim *sim = load_flock(
            format("run: {end: 1}\nmodules:\n  b: {type: Body, count: %zu, m: 1}\n  flock: {type: Flock}\n", count));
        OK(sim, sinew_prepare(sim));
        const sinew_sparsity pattern = sinew_find_sparsity(&sim->plan, 256, &sim->model.build);
        cr_assert_eq(pattern.complete, count == 40);
        cr_assert(count == 40 ? pattern.starts[pattern.count] > count * count
                              : pattern.starts[pattern.count] <= 3 * count);
    }
}

Test(groups, mistakes_are_refused) {
    sinew_sim *sim = load_flock("run: {end: 1}\nmodules:\n  b: {type: Body, count: 2, m: 1}\n"
                                "  flock: {type: Flock, k: \"b[0].f\"}\n");
    cr_assert_eq(sinew_prepare(sim), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "cycle");
    CONTAINS(sinew_error(sim), "flock");
    cr_assert_eq(sinew_register(sim, &sinew_type_Lonely), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "link to many");
}

// ---- Switches ----

#define MUD_FIELDS LINK_ALL(body, READ(vec, s), READ(vec, v), ADD(vec, f))

// It drags the first member while that is within 1 mm of the second.
static double depth_in_mud(const double *const *s) {
    return 1e-3 - fabs(s[0][1] - s[0][0]);
}

SINEW_MODULE(Mud, "Gives its switch", MUD_FIELDS)

SINEW_UPDATE_GROUP(Mud) {
    if (group->held ? group->record_count > 0 : depth_in_mud(self->body.s) > 0)
        self->body.f[0][0] = -100 * self->body.v[0][0];
}

SINEW_NEAR_PAIRS(Mud) {
    static const sinew_pair both = {0, 1};
    (void)self;
    return group->near_count = 1, &both;
}

SINEW_SWITCH_PAIR(Mud) {
    (void)group;
    return (sinew_pair_switches){.values = {depth_in_mud(self->body.s)}, .roundings = {1e-12}};
}

SINEW_MODULE(SlowMud, "Limits the step", MUD_FIELDS)

SINEW_UPDATE_GROUP(SlowMud) {
    (void)group;
    if (depth_in_mud(self->body.s) > 0) self->body.f[0][0] = -100 * self->body.v[0][0];
}

SINEW_LIMIT_STEP(SlowMud) {
    (void)group;
    return (fabs(depth_in_mud(self->body.s)) + 1e-3) / self->body.v[0][0];
}

SINEW_MODULE(HalfMud, "Lacks a hook", MUD_FIELDS)

SINEW_UPDATE_GROUP(HalfMud) {
    (void)self, (void)group;
}

SINEW_REMEMBERS_PAIRS(HalfMud)

static sinew_sim *load_mud(const sinew_type *type) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_register(sim, type));
    OK(sim, sinew_load_text(sim, "model.yaml",
                            format("run: {end: 100}\nmodules:\n  car: {type: Body, m: 1, v: 1}\n"
                                   "  spot: {type: Body, s: 50}\n  mud: {type: %s}\n",
                                   type->name)));
    return sim;
}

Test(groups, a_narrow_feature_is_found_by_a_switch_or_by_a_limit) {
    NEAR(get(run_to_end(load_mud(&sinew_type_Mud)), "car.v"), 1 - 100 * 2e-3, 1e-8);
    NEAR(get(run_to_end(load_mud(&sinew_type_SlowMud)), "car.v"), 1 - 100 * 2e-3, 1e-5);
}

Test(groups, a_gradient_needs_the_rate_of_a_switch) {
    sinew_sim *sim = load_mud(&sinew_type_Mud);
    const sinew_gradient_request request = {.measure = (sinew_named_text[]){{"y", "car.s"}, {0}},
                                            .by = (const char *[]){"spot.s", NULL}};
    cr_assert_eq(sinew_gradient(sim, &request, &(sinew_derivatives){0}), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "'rate'");
}

Test(groups, a_memory_of_pairs_needs_their_switches) {
    sinew_sim *sim = new_sim();
    cr_assert_eq(sinew_register(sim, &sinew_type_HalfMud), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "SINEW_SWITCH_PAIR");
}
