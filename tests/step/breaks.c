// Modules that announce the breaks in their own laws.
#include "../support.h"

#include <sinew/module.h>

SINEW_MODULE(Slot, "Is 1 while its input is from 5 to 5.01", INPUT(real, u, "1", "input", DEFAULT(t)),
             OUTPUT(real, y, "1", "output"))

SINEW_UPDATE(Slot) {
    self->y = self->u >= 5 && self->u < 5.01 ? 1 : 0;
}

SINEW_CONNECT(Slot) {
    static const double edges[] = {5, 5, 5.01};
    sinew_break_at_values(module, SINEW_JUMPS, "u", edges, 3);
}

enum { ROWS = 1000000 };

SINEW_MODULE(Spike, "A table of many rows, all 0 but the one at 5", INPUT(real, u, "1", "input", DEFAULT(t)),
             OUTPUT(real, y, "1", "output"))

SINEW_UPDATE(Spike) {
    self->y = larger(0, 1 - 100 * fabs(self->u - 5));
}

SINEW_CONNECT(Spike) {
    double *rows = sinew_allocate(module, ROWS, sizeof *rows);
    for (int k = 0; k < ROWS; k++) rows[k] = (k - 0.5 * ROWS) / 100;
    sinew_break_at_values(module, SINEW_KINKS, "u", rows, ROWS);
}

SINEW_MODULE(Strobe, "Is 1 for a hundredth of each period", INPUT(real, period, "s", "period", REQUIRED),
             OUTPUT(real, y, "1", "output"))

SINEW_UPDATE(Strobe) {
    double cycles = self->t / self->period;
    self->y = cycles - floor(cycles) < 0.01 ? 1 : 0;
}

static double next_edge(const void *given, void *data) {
    (void)data;
    const Strobe *self = given;
    double cycles = self->t / self->period, whole = floor(cycles);
    return self->period * (whole + (cycles - whole < 0.01 ? 0.01 : 1));
}

SINEW_CONNECT(Strobe) {
    sinew_break_at_times(module, SINEW_JUMPS, next_edge, NULL);
}

SINEW_MODULE(Muddle, "Lists its breaks out of order", OUTPUT(real, y, "1", "output"))

SINEW_UPDATE(Muddle) {
    self->y = 0;
}

SINEW_CONNECT(Muddle) {
    static const double times[] = {2, 1};
    sinew_break_at_values(module, SINEW_JUMPS, NULL, times, 2);
}

static sinew_sim *integrating(const char *settings, const char *module) {
    sinew_sim *sim = new_sim();
    const sinew_type *types[] = {&sinew_type_Slot, &sinew_type_Spike, &sinew_type_Strobe, &sinew_type_Muddle};
    for (size_t k = 0; k < 4; k++) OK(sim, sinew_register(sim, types[k]));
    const char *model = format("run: {end: 10, %s}\nmodules:\n  source: {type: %s}\n"
                               "  p: {type: Equations, states: {x: 0}, der: {x: source.y}}\n",
                               settings, module);
    OK(sim, sinew_load_file(sim, write_file("model.yaml", model)));
    return sim;
}

static double integral(const char *settings, const char *module) {
    sinew_sim *sim = integrating(settings, module);
    OK(sim, sinew_run(sim));
    return get(sim, "p.x");
}

static const char *const methods[] = {"dt: 0.25", "integrator: dopri5", "integrator: bdf"};
enum { METHOD_COUNT = sizeof methods / sizeof *methods };

Test(breaks, steps_land_where_an_input_crosses_a_jump) {
    for (size_t k = 0; k < METHOD_COUNT; k++) {
        NEAR(integral(methods[k], "Slot"), 0.01, 1e-9);
        NEAR(integral(methods[k], "Slot, u: 12 - 2*t"), 0.005, 1e-9);
        NEAR(integral(methods[k], "Slot, u: 10*(t % 1)"), 0.01, 1e-9);
        NEAR(integral(methods[k], "Slot, u: 6*sin(t)"), 4 * (asin(5.01 / 6) - asin(5 / 6.0)), 1e-9);
    }
}

Test(breaks, error_control_lands_on_kinks_and_a_fixed_step_does_not) {
    for (size_t k = 1; k < METHOD_COUNT; k++) {
        NEAR(integral(methods[k], "Spike"), 0.01, 1e-7);
        NEAR(integral(methods[k], "Spike, u: 8 - t"), 0.01, 1e-7);
    }
    sinew_sim *sim = integrating(methods[0], "Spike");
    OK(sim, sinew_run(sim));
    cr_assert_eq(sinew_get_statistics(sim).steps, 40);
}

Test(breaks, a_module_names_its_next_break_from_its_present_inputs) {
    for (size_t k = 0; k < METHOD_COUNT; k++) {
        sinew_sim *sim = integrating(methods[k], "Strobe, period: 1");
        sinew_handle period;
        OK(sim, sinew_find(sim, "source.period", &period));
        OK(sim, sinew_run_until(sim, 4.5));
        OK(sim, sinew_write(sim, period, 0.1));
        OK(sim, sinew_run(sim));
        NEAR(get(sim, "p.x"), 5 * 0.01 + 55 * 0.001, 1e-9);
    }
}

Test(breaks, mistakes_are_named) {
    sinew_sim *sim = integrating(methods[0], "Muddle");
    cr_assert_neq(sinew_run(sim), SINEW_OK);
    CONTAINS(sinew_error(sim), "must ascend");
    sim = integrating(methods[0], "Strobe, period: 1 + t");
    cr_assert_neq(sinew_run(sim), SINEW_OK);
    CONTAINS(sinew_error(sim), "only constant inputs");
}

SINEW_MODULE(Hole, "Is 1 for 2 cm, and announces nothing", INPUT(real, x, "m", "place"), OUTPUT(real, y, "1", "output"))

SINEW_UPDATE(Hole) {
    self->y = self->x > 5 && self->x < 5.02 ? 1 : 0;
}

// At this speed no stage of a step falls into the hole, but one of the dense output does.
Test(breaks, a_pulse_that_the_steps_miss_makes_no_nonsense_of_the_rows) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_register(sim, &sinew_type_Hole));
    OK(sim, sinew_load_text(sim, "model.yaml",
                            "run: {end: 3}\nmodules:\n  hole: {type: Hole, x: 16.1*t}\n"
                            "  e: {type: Equations, states: {q: 0}, der: {q: hole.y}}\n"
                            "  out: {type: Tracker, track: [e.q]}\n"));
    run_to_end(sim);
    const table rows = read_table("out.csv");
    for (long row = 0; row < (long)rows.rows; row++) NEAR(cell(rows, row, "e.q"), 0.01 / 16.1, 0.0101 / 16.1);
}
