#include "../support.h"

#include <math.h>
#include <sinew/inspect.h>
#include <sinew/module.h>

SINEW_MODULE(Leash, "Drawn between two bodies", INPUT(real, tension, "N", "colours it"), LINK(b0, READ(vec, s)),
             LINK(b1, READ(vec, s)))
SINEW_DRAW(Leash, DRAW_ROD(b0.s, b1.s, COLOURED_BY(tension)))

SINEW_MODULE(Misdrawn, "Names a variable that it lacks", INPUT(vec, s, "m", "position"))
SINEW_DRAW(Misdrawn, DRAW_BALL(position))

static const sinew_scene *scene_of(sinew_sim *sim) {
    const sinew_scene *scene = NULL;
    OK(sim, sinew_inspect(sim, &scene));
    return scene;
}

static size_t knob_named(sinew_sim *sim, const char *path) {
    const sinew_scene *scene = scene_of(sim);
    size_t knob = 0;
    while (knob < scene->knob_count && strcmp(scene->knobs[knob].path, path) != 0) knob++;
    return knob;
}

Test(inspect, a_users_module_is_drawn_as_it_declares) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_register(sim, &sinew_type_Leash));
    OK(sim, sinew_register(sim, &sinew_type_Misdrawn));
    OK(sim, sinew_load_text(sim, "model.yaml",
                            "run: {end: 1}\nmodules:\n  post: {type: Point, s: 7}\n  dog: {type: Body, s: 9}\n"
                            "  leash: {type: Leash, b0: dog, b1: post}\n"));
    const sinew_scene *scene = scene_of(sim);
    const sinew_kind *kind = scene->kinds;
    while (strcmp(kind->type, "Leash") != 0) kind++;
    cr_assert_str_eq(kind->drawings[0].figure, "rod");
    sinew_thing end = kind->drawings[0].operands[SINEW_MARK_TO].targets[0];
    const sinew_column *column = scene->kinds[end.kind].columns;
    while (strcmp(column->name, "s") != 0) column++;
    NEAR(sinew_look(sim)[column->first + end.row], 7, 0);

    OK(sim, sinew_add(sim, "wrong", "Misdrawn"));
    cr_assert_eq(sinew_inspect(sim, &scene), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "SINEW_DRAW of Misdrawn names 'position'");
}

Test(inspect, a_knob_scales_elements_that_differ) {
    sinew_sim *sim = load("run: {dt: 0.1, end: 1}\nmodules:\n  body: {type: Body, count: 3, m: i}\n"
                          "  push: {type: Force, body: body, f: 1 + t}\n");
    cr_assert_eq(knob_named(sim, "push.f"), scene_of(sim)->knob_count, "a wire has no knob");
    OK(sim, sinew_turn_knob(sim, knob_named(sim, "body.m"), 8));
    NEAR(get(sim, "body[0].m"), 0, 0);
    NEAR(get(sim, "body[1].a"), 0.25, 0);
    cr_assert_eq(sinew_turn_knob(sim, knob_named(sim, "body.m"), -1), SINEW_INVALID);
}

Test(inspect, a_switch_drops_one_modules_forces) {
    sinew_sim *sim = load("run: {dt: 0.1, end: 1}\nmodules:\n  body: {type: Body, count: 2, m: 1, s: i, radius: 1}\n"
                          "  one: {type: Force, body: body, f: 1}\n  two: {type: Force, body: body, f: 2}\n"
                          "  contact: {type: Collide, k: 10}\n");
    OK(sim, sinew_switch(sim, "one", false));
    NEAR(get(sim, "body[1].f"), 12, 1e-12);
    OK(sim, sinew_switch(sim, "contact", false));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "body[1].v"), 2, 1e-12);
    OK(sim, sinew_switch(sim, "one", true));
    NEAR(get(sim, "body[1].f"), 3, 1e-12);
    cr_assert_eq(sinew_switch(sim, "body", false), SINEW_INVALID);
}

Test(inspect, a_run_goes_on_under_another_param) {
    const char *model = "params: {g: 1}\nrun: {dt: 0.125, end: 2}\nmodules:\n  body: {type: Body, m: 1}\n"
                        "  push: {type: Force, body: body, f: g}\n  late: {type: Delay, u: body.v, delay: 1.5}\n";
    sinew_sim *before = load(model), *after = load(model);
    OK(before, sinew_run_until(before, 1));
    OK(after, sinew_set(after, "g", "3"));
    OK(after, sinew_take_over(after, before));
    OK(after, sinew_run(after));
    NEAR(get(after, "body.v"), 1 + 3, 1e-12);
    NEAR(get(after, "late.y"), 0.5, 1e-9);
}

Test(inspect, a_run_that_takes_over_holds_the_latest_samples) {
    const char *model = "run: {dt: 0.125, end: 2}\nmodules:\n  hold: {type: Equations, every: 1, vars: {y: t}}\n";
    sinew_sim *before = load(model), *after = load(model);
    OK(before, sinew_run_until(before, 1.5));
    OK(after, sinew_take_over(after, before));
    cr_assert_geq(sinew_get_statistics(after).evaluations, sinew_get_statistics(before).evaluations);
    OK(after, sinew_step(after, 1));
    NEAR(get(after, "hold.y"), 1, 0);
}

Test(inspect, a_sampled_variable_varies) {
    sinew_sim *sim = load("run: {dt: 0.5, end: 2}\nmodules:\n  hold: {type: Equations, every: 1, vars: {y: t}}\n");
    const sinew_scene *scene = NULL;
    OK(sim, sinew_inspect(sim, &scene));
    const sinew_column *column = scene->kinds[scene->kind_count - 1].columns;
    cr_assert_str_eq(column->name, "y");
    cr_assert(column->varies);
}

Test(inspect, a_new_param_reaches_the_neighbours_of_what_an_event_set) {
    const char *model = "params: {mass: 1}\nrun: {dt: 0.5, end: 2}\nmodules:\n  b: {type: Body, count: 2, m: mass}\n"
                        "  shed: {type: Event, at: 0.5, set: {\"b[0].m\": 0.25}}\n";
    sinew_sim *before = load(model), *after = load(model);
    OK(before, sinew_run_until(before, 1));
    OK(after, sinew_set(after, "mass", "3"));
    OK(after, sinew_take_over(after, before));
    NEAR(get(after, "b[0].m"), 0.25, 0);
    NEAR(get(after, "b[1].m"), 3, 0);
}
