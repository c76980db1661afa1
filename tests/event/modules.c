// Ticks in modules written in C.
#include "methods.h"

#include <sinew/module.h>

SINEW_MODULE(Adder, "Adds up samples", INPUT(real, u, "1", "input"), HELD(real, y, "1", "sum"),
             EVERY(every, "period", DEFAULT(0.25)))

SINEW_TICK(Adder) {
    self->y += self->u;
}

SINEW_MODULE(Backoff, "Wakes at ever longer intervals", HELD(real, next, "s", "alarm"), HELD(real, wakes, "1", "count"),
             HELD(real, calls, "1", "count"), WHEN(alarm, "its own", DEFAULT(t >= next)), AT(at, "others"))

SINEW_INIT(Backoff) {
    self->next = 0.1;
}

SINEW_TICK(Backoff) {
    self->calls += sinew_ticked_by(module, "at");
    if (!sinew_ticked_by(module, "alarm")) return;
    self->wakes++;
    self->next = 3 * self->t;
}

SINEW_MODULE(Hopper, "Bounces itself", STATE(real, h, v, "m", "height"), STATE(real, v, a, "m/s", "speed"),
             INPUT(real, a, "m/s^2", "acceleration", DEFAULT(-9.81)), WHEN(lands, "contact", DEFAULT(h < 0)))

SINEW_TICK(Hopper) {
    self->v *= -0.5;
}

SINEW_MODULE(Floor, "Bounces every body", INPUT(real, e, "1", "restitution"),
             LINK_ALL(body, READ(vec, s), READ(real, m)), WHEN(lands, "contact", DEFAULT(body.s < 0)),
             ASSIGNS(bounce, "law", DEFAULT([body.v:-e * body.v])))

SINEW_MODULE(Dropper, "Halves a mass", AT(at, "times"), LINK(body, READ(real, m)))

SINEW_TICK(Dropper) {
    sinew_write_linked(module, "body.m", (double[]){self->body.m / 2});
}

SINEW_MODULE(Gearbox, "Changes the step", AT(at, "time"), HELD(real, step, "s", "step", STEP_SIZE))

SINEW_TICK(Gearbox) {
    self->step = self->step > 0 ? 0 : 0.01;
}

static sinew_sim *run_modules(const char *method, double end, const char *model) {
    const sinew_type *types[] = {&sinew_type_Adder, &sinew_type_Backoff, &sinew_type_Hopper,
                                 &sinew_type_Floor, &sinew_type_Dropper, &sinew_type_Gearbox};
    sinew_sim *sim = load_with(method, end, model);
    for (size_t k = 0; k < 6; k++) OK(sim, sinew_register(sim, types[k]));
    return run_to_end(sim);
}

Test(modules, ticks_are_ordered_between_elements_and_types) {
    sinew_sim *sim = run_modules("dt: 0.1", 0.5,
                                 "modules:\n"
                                 "  last: {type: Adder, u: hold.y, every: 0.5}\n"
                                 "  hold: {type: Equations, every: 0.25, vars: {y: \"stage[0].y\"}}\n"
                                 "  stage: {type: Adder, count: 20, u: \"if(i == 19, 1, stage[i + 1].y)\"}\n");
    // Repeated sums of ones are binomial coefficients.
    cr_assert(get(sim, "stage[0].y") == 22 * 21 / 2.0 && get(sim, "last.y") == 1 + 22 * 21 / 2.0);
}

Test(modules, a_module_sets_its_own_alarm) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_modules(*method, 3, "modules:\n  b: {type: Backoff, at: [0.1, 0.2]}\n");
        CLOSE(sim, "b.next", 8.1, 1e-14, *method);
        CLOSE(sim, "10*b.wakes + b.calls", 42, 0, *method);
    }
}

Test(modules, bounces_in_c_come_to_rest) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_modules(*method, 4,
                                     "modules:\n"
                                     "  hopper: {type: Hopper, h: 1}\n"
                                     "  gravity: {type: Gravity}\n"
                                     "  ball: {type: Body, count: 3, m: 1, s: i + 1}\n"
                                     "  floor: {type: Floor, e: 0.5}\n");
        CLOSE(sim, "abs(hopper.h) + sum(abs(ball[*].s))", 0, 1e-9, *method);
        CLOSE(sim, "hopper.a", -9.81, 0, *method);
    }
}

Test(modules, a_hook_writes_through_a_link) {
    sinew_sim *sim = run_modules("dt: 0.1", 2,
                                 "modules:\n"
                                 "  body: {type: Body, count: 50, m: 1}\n"
                                 "  push: {type: Force, body: \"body[*]\", f: 1}\n"
                                 "  drop: {type: Dropper, body: \"body[33]\", at: 1}\n");
    NEAR(get(sim, "body[33].v"), 3, 1e-12);
    NEAR(get(sim, "body[0].v"), 2, 1e-12);
}

Test(modules, a_module_changes_the_step) {
    sinew_sim *sim = run_modules("dt: 0.1", 1, "modules:\n  gear: {type: Gearbox, at: [0.3, 0.55]}\n");
    cr_assert(sinew_get_statistics(sim).steps == 3 + 25 + 5);
    sim = run_modules("integrator: dopri5", 1, "modules:\n  b: {type: Body}\n  gear: {type: Gearbox, at: 0.5}\n");
    cr_assert(sinew_get_statistics(sim).steps >= 50);
}

Test(modules, the_stiff_integrators_heed_a_new_step) {
    static const char *const methods[] = {"integrator: bdf", "integrator: auto"};
    for (size_t k = 0; k < 2; k++) {
        const char *model = "modules:\n  b: {type: Body}\n  gear: {type: Gearbox, at: [0.25, 0.75]}\n";
        uint64_t steps = sinew_get_statistics(run_modules(methods[k], 100, model)).steps;
        cr_assert(steps >= 50 && steps < 200, "%s", methods[k]);
    }
}

SINEW_MODULE(Sleeper, "Has nothing to wake it", HELD(real, n, "1", "count"))

SINEW_TICK(Sleeper) {
    self->n++;
}

Test(modules, a_tick_needs_a_trigger) {
    sinew_sim *sim = new_sim();
    cr_assert(sinew_register(sim, &sinew_type_Sleeper) != SINEW_OK);
    CONTAINS(sinew_error(sim), "Sleeper has a SINEW_TICK, but no EVERY, AT or WHEN");
}

SINEW_MODULE(TickCounter, "Integrates a count of ticks that it keeps in private data", DATA(double),
             STATE(real, x, rate, "s", "integral"), OUTPUT(real, rate, "1", "count"),
             EVERY(every, "period", DEFAULT(0.5)))
SINEW_TICK(TickCounter) {
    *self->data += 1;
}
SINEW_UPDATE(TickCounter) {
    self->rate = *self->data;
}

SINEW_MODULE(StepLatch, "Runs from the first step that ends at 0.5 or later", DATA(double),
             STATE(real, x, rate, "s", "time since"), OUTPUT(real, rate, "1", "1 once it runs"))
SINEW_STEP(StepLatch) {
    *self->data = self->t >= 0.5;
}
SINEW_UPDATE(StepLatch) {
    self->rate = *self->data;
}

Test(modules, a_change_to_private_data_is_felt_at_once) {
    const sinew_type *const types[] = {&sinew_type_TickCounter, &sinew_type_StepLatch};
    EACH_METHOD(method)
        for (size_t k = 0; k < 2; k++) {
            sinew_sim *sim = new_sim();
            OK(sim, sinew_register(sim, types[k]));
            OK(sim, sinew_load_text(sim, "model.yaml",
                                    format("run: {%s, end: 1}\nmodules: {a: {type: %s}, land: {type: Event, at: 0.5}}",
                                           *method, types[k]->name)));
            CLOSE(run_to_end(sim), "a.x", k == 0 ? 1.5 : 0.5, 1e-9, *method);
        }
}
