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

typedef struct audience {
    size_t rows[3];
    double latest[3];
} audience;

static void count_row(void *context, size_t log, const double *numbers) {
    audience *seen = context;
    seen->rows[log]++;
    seen->latest[log] = numbers[1];
}

Test(inspect, a_spectator_gets_every_row_with_no_scene_and_across_changes) {
    for (int instead = 0; instead < 2; instead++) {
        sinew_sim *sim = load("run: {dt: 0.25, end: 2}\nmodules:\n  body: {type: Body, m: 1, v: 1}\n"
                              "  log: {type: Tracker, count: 2, every: 0.5/(i + 1), track: {x: body.s + i}}\n");
        audience seen = {0};
        sinew_spectate(sim, (sinew_spectator){.row = count_row, .context = &seen, .instead_of_files = instead});
        OK(sim, sinew_run_until(sim, 0.5));
        scene_of(sim);
        OK(sim, sinew_run_until(sim, 1));
        OK(sim, sinew_add(sim, "late", "Tracker") || sinew_set(sim, "late.track", "body.v"));
        OK(sim, sinew_run(sim));
        cr_assert(seen.rows[0] == 5 && seen.rows[1] == 9 && seen.rows[2] == 5, "%zu, %zu and %zu rows", seen.rows[0],
                  seen.rows[1], seen.rows[2]);
        NEAR(seen.latest[0], 2, 1e-12);
        NEAR(seen.latest[1], 3, 1e-12);
        NEAR(seen.latest[2], 1, 0);
    }
}
