// Each case has the inputs u = 2 and w = 3, and one output y.
#include "host.h"

#define BODY "b: {type: Body, m: w}, push: {type: Force, body: b, f: u*p}"

static fmu *start_with(const char *modules, const char *output, int version) {
    return start(format("params: {u: 2, w: 3, p: 5}\nrun: {end: 9, dt: 0.25}\nmodules: {%s}\n", modules),
                 format("--fmi %d.0 --input u --input w --output 'y=%s'", version, output));
}

static int try_along(fmu *self, double by_u, double by_w, double *change) {
    const uint32_t output = reference_of(self, "y"), inputs[] = {reference_of(self, "w"), reference_of(self, "u")};
    const double seed[] = {by_w, by_u};
    if (self->version == 2)
        return CALL(self, "GetDirectionalDerivative",
                    (void *, const uint32_t *, size_t, const uint32_t *, size_t, const double *, double *),
                    self->instance, &output, 1, inputs, 2, seed, change);
    return CALL(self, "GetDirectionalDerivative",
                (void *, const uint32_t *, size_t, const uint32_t *, size_t, const double *, size_t, double *, size_t),
                self->instance, &output, 1, inputs, 2, seed, 2, change, 1);
}

static double along(fmu *self, double by_u, double by_w) {
    double change = NAN;
    cr_assert_eq(try_along(self, by_u, by_w, &change), FINE, "%s", self->log);
    return change;
}

Test(derivatives, are_those_of_the_laws_and_wires) {
    const struct {
        const char *modules, *output;
        double by_u, by_w;
    } cases[] = {
        {BODY, "b.a", 5.0 / 3, -10.0 / 9},
        {BODY, "b.s", 0, 0},
        {BODY, "u", 1, 0},
        {"b: {type: Body, count: 3, m: w}, push: {type: Force, body: 'b[1]', f: sin(u)}", "sum(b[*].a)^2",
         2 * sin(2) * cos(2) / 9, -2 * sin(2) * sin(2) / 27},
        {"a: {type: Body}, b: {type: Body, s: 7}, sp: {type: Spring, b0: a, b1: b, k: w, l0: u}", "abs(sp.f)", -3, 5},
        {"air: {type: Delay, u: u*w, delay: 0}", "air.y", 3, 2},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        fmu *self = start_with(cases[k].modules, cases[k].output, 2 + (int)(k % 2));
        CONTAINS(self->description,
                 self->version == 2 ? "DirectionalDerivative=\"true" : "DirectionalDerivatives=\"true");
        NEAR(along(self, 1, 0), cases[k].by_u, 1e-14);
        NEAR(along(self, 0.5, -2), 0.5 * cases[k].by_u - 2 * cases[k].by_w, 1e-14);
        release(self);
    }
}

Test(derivatives, follow_the_run_and_leave_it_as_it_was) {
    fmu *self = start_with(BODY, "w*b.v", 3);
    advance(self, 1, 0.6);
    NEAR(along(self, 1, 1), 2, 1e-14);
    advance(self, 1, 0.6);
    NEAR(along(self, 1, 1), 4, 1e-14);
    set(self, "w", 1);
    NEAR(along(self, 1, 1), 4, 1e-14);
    advance(self, 1, 1);
    NEAR(value(self, "y"), 14, 1e-13);
    release(self);
}

Test(derivatives, have_an_adjoint) {
    fmu *self = start_with(BODY, "u*u*w", 3);
    const uint32_t output = reference_of(self, "y"), inputs[] = {reference_of(self, "w"), reference_of(self, "u")};
    double changes[2];
    cr_assert_eq(
        CALL(self, "GetAdjointDerivative",
             (void *, const uint32_t *, size_t, const uint32_t *, size_t, const double *, size_t, double *, size_t),
             self->instance, &output, 1, inputs, 2, &(double){10}, 1, changes, 2),
        FINE);
    NEAR(changes[0], 40, 0);
    NEAR(changes[1], 120, 0);
    release(self);
}

Test(derivatives, fail_on_a_jump_that_the_direction_crosses) {
    fmu *self = start_with(BODY, "w + if(u >= 2, 1, 0)", 3);
    NEAR(along(self, 0, 1), 1, 0);
    cr_assert_eq(try_along(self, 1, 0, &(double){0}), FAILED);
    CONTAINS(self->log, "y jumps, or is not finite, as u moves");
    release(self);
}

Test(derivatives, are_not_offered_where_an_input_acts_through_a_hook) {
    const char *const cases[][2] = {{"c: {type: PID, error: u, kp: 1, every: 0.1}", "c.y + u"},
                                    {"b: {type: Body, m: 1, s: w}", "b.s"},
                                    {BODY ", hit: {type: Event, when: b.s > 1, set: {b.v: -0.5*b.v}}", "b.a"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        fmu *self = start_with(cases[k][0], cases[k][1], 3);
        cr_assert(!strstr(self->description, "Derivatives="), "%s", cases[k][0]);
        cr_assert_eq(try_along(self, 1, 0, &(double){0}), FAILED);
        release(self);
    }
}
