// Reading and writing many numbers through one handle, and writing held values.
#include "support.h"

#include <math.h>

#define BALLS(run)                                                                                                     \
    "dimensions: 2\nparams: {gains: [3, 4, 5]}\nrun: " run "\nmodules:\n"                                              \
    "  ball: {type: Body, count: 20, m: 1, s: [i, 10*i]}\n"                                                            \
    "  push: {type: Force, count: 20, body: 'ball[i]', f: [1, 0]}\n"

static sinew_handle find_all(sinew_sim *sim, const char *path, size_t elements, size_t width, bool selection) {
    sinew_handle handle;
    sinew_value_shape shapes[2];
    OK(sim, sinew_find_all(sim, path, &handle, &shapes[0]));
    OK(sim, sinew_get_shape(sim, path, &shapes[1]));
    for (int k = 0; k < 2; k++)
        cr_assert(shapes[k].elements == elements && shapes[k].width == width && shapes[k].selection == selection,
                  "%s has %zu elements of %zu", path, shapes[k].elements, shapes[k].width);
    return handle;
}

Test(selections, stand_element_after_element) {
    sinew_sim *sim = load(BALLS("{end: 1}"));
    double numbers[40];
    OK(sim, sinew_read_all(sim, find_all(sim, "ball[*].s", 20, 2, true), numbers, 40));
    for (size_t k = 0; k < 20; k++) cr_assert(numbers[2 * k] == (double)k && numbers[2 * k + 1] == 10.0 * (double)k);
    OK(sim, sinew_read_all(sim, find_all(sim, "ball[2:4].s.y", 2, 1, true), numbers, 2));
    cr_assert(numbers[0] == 20 && numbers[1] == 30);
    OK(sim, sinew_read_all(sim, find_all(sim, "push[7].body.a", 1, 2, false), numbers, 2));
    cr_assert(numbers[0] == 1 && numbers[1] == 0);
    OK(sim, sinew_read_all(sim, find_all(sim, "gains[1:]", 1, 2, false), numbers, 2));
    cr_assert(numbers[0] == 4 && numbers[1] == 5);
    OK(sim, sinew_write_all(sim, find_all(sim, "ball[3:3].s", 0, 2, true), NULL, 0));
}

// The plan counts on the masses being alike, and under error control each ball is an island.
Test(selections, written_in_mid_run_give_the_closed_form) {
    const char *const models[] = {BALLS("{dt: 0.25, end: 2}"), BALLS("{end: 2}")};
    for (size_t model = 0; model < 2; model++) {
        sinew_sim *sim = load(models[model]);
        double masses[20], velocities[40] = {0}, heights[20];
        for (size_t k = 0; k < 20; k++) masses[k] = 1 + (double)k, velocities[2 * k + 1] = -(double)k;
        OK(sim, sinew_run_until(sim, 1));
        OK(sim, sinew_write_all(sim, find_all(sim, "ball[*].m", 20, 1, true), masses, 20));
        OK(sim, sinew_write_all(sim, find_all(sim, "ball[*].v", 20, 2, true), velocities, 40));
        OK(sim, sinew_run(sim));
        OK(sim, sinew_read_all(sim, find_all(sim, "ball[*].s.y", 20, 1, true), heights, 20));
        for (size_t k = 0; k < 20; k++) {
            NEAR(get(sim, format("ball[%zu].s.x", k)), (double)k + 0.5 + 0.5 / masses[k], 1e-9);
            NEAR(heights[k], 9.0 * (double)k, 1e-9);
        }
    }
}

Test(selections, a_vector_that_members_share_reaches_them_all) {
    sinew_sim *sim = load(BALLS("{dt: 0.5, end: 1}") "  wind: {type: Force, body: 'ball[*]', f: [0, 0]}\n");
    OK(sim, sinew_write_all(sim, find_all(sim, "wind.f", 1, 2, false), (double[]){2, 3}, 2));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "ball[19].v.x"), 3, 1e-12);
    NEAR(get(sim, "min(ball[*].v.y)"), 3, 1e-12);
}

Test(selections, a_refused_write_changes_nothing) {
    sinew_sim *sim = load(BALLS("{end: 1}"));
    const sinew_handle masses = find_all(sim, "ball[0:3].m", 3, 1, true);
    cr_assert_eq(sinew_write_all(sim, masses, (double[]){5, 5, -1}, 3), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "ball[2].m must not be negative");
    cr_assert_eq(sinew_write_all(sim, masses, (double[]){5, 5}, 2), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "gives 3 numbers, not 2");
    cr_assert_eq(sinew_read(sim, masses, &(double){0}), SINEW_INVALID);
    cr_assert_eq(sinew_write_all(sim, find_all(sim, "ball[1].a", 1, 2, false), (double[]){5, 5}, 2), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "ball[1].a.x cannot be written");
    cr_assert_eq(sinew_write(sim, find_all(sim, "gains[0]", 1, 1, false), 1), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "it is a param");
    cr_assert_eq(get(sim, "sum(ball[*].m)"), 20);
}

Test(selections, held_values_are_written_whole_or_in_islands) {
    const char *const runs[] = {"{dt: 0.125, end: 4}", "{end: 4}"};
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = load(format("run: %s\nmodules:\n"
                                     "  tick: {type: Event, count: 2, every: 1}\n"
                                     "  sum: {type: Equations, count: 2, states: {x: 0}, der: {x: 'tick[i].fired'}}\n",
                                     runs[k]));
        OK(sim, sinew_run_until(sim, 2.5));
        write_number(sim, "tick[1].fired", get(sim, "tick[1].fired") + 100);
        OK(sim, sinew_run(sim));
        cr_assert_eq(get(sim, "tick[1].fired - tick[0].fired"), 100);
        NEAR(get(sim, "sum[1].x - sum[0].x"), 150, 1e-9);
    }
}
