// A model inside another simulator, and one that runs from copies of its files.
#include "../support.h"

#include <math.h>
#include <sinew/couple.h>
#include <sinew/pack.h>
#include <stdlib.h>

// x'' = push.f, from rest at 0.
static const char *cart(const char *method) {
    return format("params: {m: 1, weight: 10*m}\nrun: {end: 2, %s}\nmodules:\n"
                  "  cart: {type: Body, m: m}\n"
                  "  push: {type: Force, body: cart, f: 2}\n"
                  "  log: {type: Tracker, every: 0.25, track: [cart.s, twice: 2*cart.v]}\n",
                  method);
}

static sinew_sim *coupled(const char *yaml) {
    sinew_sim *sim = load(yaml);
    sinew_input_port input = {.path = "push.f"};
    OK(sim, sinew_find_inputs(sim, &input, 1));
    OK(sim, sinew_couple(sim, &input, 1, (sinew_output_port[]){{NULL, "cart.s"}, {"a", "cart.a"}}, 2));
    return sim;
}

static double position_at(sinew_sim *sim, double push, double time) {
    bool stopped = true;
    double outputs[2];
    OK(sim, sinew_advance(sim, &push, time, 0, &stopped));
    cr_assert(!stopped);
    OK(sim, sinew_read_outputs(sim, NULL, outputs));
    NEAR(outputs[1], push, 0);
    return outputs[0];
}

static const char *const methods[] = {"dt: 0.1", "rtol: 1e-10"};

Test(couple, the_model_says_what_it_offers) {
    sinew_sim *sim = load(cart("dt: 0.1"));
    const sinew_param_info *params = NULL;
    const sinew_output_port *tracked = NULL;
    size_t count = 0;
    OK(sim, sinew_list_params(sim, &params, &count));
    cr_assert(count == 2 && !params[0].calculated && params[1].calculated && params[1].values[0] == 10);
    OK(sim, sinew_list_tracked(sim, &tracked, &count));
    cr_assert_str_eq(tracked[count - 1].name, "twice");
    cr_assert_str_eq(tracked[count - 1].expression, "2*cart.v");
    sinew_input_port inputs[] = {{.path = "push.f"}, {.path = "cart.f"}};
    OK(sim, sinew_find_inputs(sim, inputs, 2));
    cr_assert(inputs[0].width == 1 && inputs[0].starts[0] == 2 && !inputs[0].sum);
    cr_assert_str_eq(inputs[0].unit, "N");
    cr_assert_str_eq(inputs[1].sum, "f");

    sinew_sim *other = load(cart("dt: 0.1"));
    double acceleration = 0;
    OK(other, sinew_couple(other, inputs, 2, &(sinew_output_port){NULL, "cart.a"}, 1));
    OK(other, sinew_read_outputs(other, (double[]){3, 4}, &acceleration));
    NEAR(acceleration, 7, 0);
}

Test(couple, an_input_holds_from_the_time_of_the_host) {
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = coupled(cart(methods[k]));
        NEAR(position_at(sim, 2, 0.33), 0.33 * 0.33, 1e-12);
        NEAR(position_at(sim, 0, 1.01), 0.33 * 0.33 + 0.66 * 0.68, 1e-12);
        OK(sim, sinew_run(sim)); // which gives up its file
    }
}

Test(couple, asking_what_feeds_through_changes_no_result) {
    sinew_sim *sim = coupled(cart("dt: 0.1"));
    const sinew_feed_through *feeds = NULL;
    const sinew_output_info *outputs = NULL;
    size_t count = 0;
    OK(sim, sinew_list_outputs(sim, &outputs, &count));
    cr_assert(count == 2 && outputs[1].port == 1);
    cr_assert_str_eq(outputs[0].label, "cart.s");
    NEAR(position_at(sim, 2, 0.55), 0.55 * 0.55, 1e-12);
    OK(sim, sinew_find_feed_through(sim, &feeds));
    cr_assert(feeds[0].running.count == 0 && feeds[1].running.count == 1 && feeds[1].running.inputs[0] == 0);
    NEAR(position_at(sim, 2, 1.5), 2.25, 1e-12);
}

Test(couple, other_calls_find_the_run_at_the_time_of_the_host) {
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = coupled(cart(methods[k]));
        position_at(sim, 2, 0.33);
        NEAR(get(sim, "t"), 0.33, 0);
        position_at(sim, 2, 0.55);
        OK(sim, sinew_set(sim, "cart.v", "0"));
        NEAR(position_at(sim, 2, 1.05), 0.55 * 0.55 + 0.25, 1e-12);
        OK(sim, sinew_run(sim));
        NEAR(get(sim, "cart.s"), 0.55 * 0.55 + 1.45 * 1.45, 1e-12);
    }
}

Test(couple, trackers_write_each_row_once) {
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim =
            coupled(format("%s  held: {type: Equations, every: 0.125, vars: {f: push.f}}\n", cart(methods[k])));
        for (int step = 1; step <= 32; step++) position_at(sim, 2 + step % 2 * 1e-13, 0.0625 * step);
        OK(sim, sinew_flush(sim));
        const table rows = read_table("log.csv");
        cr_assert_eq(rows.rows, 9, "%s", read_file(scratch_path("log.csv")));
        for (long row = 0; row < 9; row++) NEAR(cell(rows, row, "cart.s"), pow(0.25 * (double)row, 2), 1e-10);
    }
}

Test(couple, a_snapshot_within_a_fixed_step_changes_no_bit) {
    sinew_sim *sim = coupled(cart("dt: 0.1"));
    void *bytes = NULL;
    size_t size = 0;
    position_at(sim, 2, 0.33);
    OK(sim, sinew_take_snapshot(sim, &bytes, &size));
    const double expected = position_at(sim, -1, 1.21);
    NEAR(expected, 0.33 * 0.33 + 0.66 * 0.88 - 0.88 * 0.88 / 2, 1e-12);
    OK(sim, sinew_restore_snapshot(sim, bytes, size));
    NEAR(position_at(sim, -1, 1.21), expected, 0);

    const double later = position_at(sim, -1, 1.27);
    cr_assert_eq(sinew_restore_snapshot(sim, bytes, size - 1), SINEW_INVALID);
    ((char *)bytes)[size / 2] ^= 1;
    cr_assert_eq(sinew_restore_snapshot(sim, bytes, size), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "damaged");
    double outputs[2];
    OK(sim, sinew_read_outputs(sim, NULL, outputs));
    NEAR(outputs[0], later, 0);
    free(bytes);
}

Test(couple, a_stop_is_reported) {
    sinew_sim *sim = coupled(format("%s  end: {type: Event, when: cart.s > 1, stop: true}\n", cart("rtol: 1e-10")));
    bool stopped = false;
    OK(sim, sinew_advance(sim, NULL, 1.5, 0, &stopped));
    cr_assert(stopped);
    NEAR(sinew_get_progress(sim).time, 1, 1e-9);
}

Test(couple, a_wrong_call_is_refused_and_costs_nothing) {
    bool stopped = false;
    sinew_sim *sim = load(cart("dt: 0.1"));
    cr_assert_eq(sinew_advance(sim, NULL, 1, 0, &stopped), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "sinew_couple");
    cr_assert_eq(sinew_couple(sim, &(sinew_input_port){.path = "push.f"}, 1, NULL, 0), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "sinew_find_inputs");
    sim = coupled(cart("dt: 0.1"));
    position_at(sim, 2, 0.33);
    cr_assert_eq(sinew_advance(sim, NULL, 0.2, 0, &stopped), SINEW_INVALID);
    cr_assert_eq(sinew_advance(sim, NULL, NAN, 0, &stopped), SINEW_INVALID);
    cr_assert_eq(sinew_advance(sim, &(double){NAN}, 1, 0, &stopped), SINEW_INVALID);
    cr_assert_eq(sinew_couple(sim, NULL, 0, NULL, 0), SINEW_INVALID);
    NEAR(position_at(sim, 2, 1), 1, 1e-12);
}

Test(pack, a_model_runs_from_copies_and_writes_nothing) {
    const char *model = write_file("model.yaml", "run: {end: 1}\nmodules:\n  f: {type: Table, file: data.csv}\n"
                                                 "  log: {type: Tracker, track: [f.y]}\n");
    write_file("data.csv", "0,1\n1,2\n");
    sinew_sim *first = new_sim(), *second = new_sim();
    sinew_settings settings;
    OK(first, sinew_mute(first, SINEW_DISCARD_ROWS));
    OK(first, sinew_load_file(first, model));
    OK(first, sinew_get_settings(first, &settings));
    cr_assert(settings.end == 1 && settings.controlled);
    cr_assert_eq(sinew_mute(first, SINEW_SKIP_WRITERS), SINEW_INVALID);
    cr_assert(sinew_input_at(first, 1) && !sinew_input_at(first, 2) && !sinew_plugin_at(first, 0).object);

    OK(second, sinew_mute(second, SINEW_SKIP_WRITERS));
    cr_assert_eq(sinew_substitute_file(second, model, "relative.yaml"), SINEW_INVALID);
    OK(second, sinew_substitute_file(second, sinew_input_at(first, 0), model));
    OK(second, sinew_substitute_file(second, sinew_input_at(first, 1), write_file("copy.csv", "0,1\n1,5\n")));
    OK(second, sinew_load_file(second, model));
    NEAR(get(run_to_end(first), "f.y"), 2, 0);
    NEAR(get(run_to_end(second), "f.y"), 5, 0);
    cr_assert_null(read_file(scratch_path("log.csv")));
}
