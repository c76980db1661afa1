#include "host.h"

#include <stdlib.h>

static void *save(fmu *self) {
    void *state = NULL;
    cr_assert_eq(CALL(self, "GetFMUState", (void *, void **), self->instance, &state), FINE, "%s", self->log);
    return state;
}

static void restore(fmu *self, void *state, double time) {
    cr_assert_eq(CALL(self, "SetFMUState", (void *, void *), self->instance, state), FINE, "%s", self->log);
    self->time = time;
}

static void discard(fmu *self, void *state) {
    cr_assert_eq(CALL(self, "FreeFMUState", (void *, void **), self->instance, &state), FINE);
    cr_assert_null(state);
}

// Returns NULL if the other FMU refuses the bytes, of which the last `lost` are left out.
static void *pass_as_bytes(fmu *self, void *state, fmu *other, size_t lost) {
    size_t size = 0;
    cr_assert_eq(CALL(self, "SerializedFMUStateSize", (void *, void *, size_t *), self->instance, state, &size), FINE);
    void *bytes = malloc(size), *copy = NULL;
    cr_assert_eq(CALL(self, "SerializeFMUState", (void *, void *, void *, size_t), self->instance, state, bytes, size),
                 FINE);
    CALL(other, "DeserializeFMUState", (void *, const void *, size_t, void **), other->instance, bytes, size - lost,
         &copy);
    free(bytes);
    return copy;
}

// It ends within a step, with an input that has yet to act.
static fmu *first_part(void) {
    fmu *self = instantiate("model");
    set(self, "k", 70);
    initialize(self, 0, NAN);
    advance(self, 5, 0.0625);
    set(self, "in.push", 5);
    advance(self, 6, 0.0625);
    set(self, "in.push", -2);
    return self;
}

static double second_part(fmu *self) {
    advance(self, 40, 0.0625);
    return value(self, "body.s") + value(self, "stats.integral") + value(self, "hit.fired");
}

static void check_states(const char *method, const char *options, double tolerance) {
    export_as("model", busy_model(method, "1"), options);
    fmu *unsaved = first_part(), *self = first_part(), *other = instantiate("model");
    const double expected = second_part(unsaved), time = self->time;
    void *state = save(self), *copy = pass_as_bytes(self, state, other, 0);
    NEAR(second_part(self), expected, tolerance);
    restore(other, copy, time);
    const double restored = second_part(other);
    NEAR(restored, expected, tolerance);
    for (int round = 0; round < 3; round++) {
        if (round == 2) cr_assert_eq(try_step(self, -1), FAILED);
        restore(self, state, time);
        advance(self, round, 0.0137);
        restore(self, state, time);
        NEAR(second_part(self), restored, 0);
    }
    discard(self, state);
    discard(other, copy);
    release(unsaved), release(self), release(other);
}

Test(states, fixed_steps_go_on_with_the_same_bits) {
    check_states("dt: 0.01", BUSY_PORTS, 0);
    check_states("dt: 0.01, integrator: abm4", BUSY_PORTS " --fmi 2", 0);
}

Test(states, error_control_goes_on_within_its_tolerance) {
    check_states("rtol: 1e-10", BUSY_PORTS, 1e-7);
}

Test(states, one_from_before_initialization_holds_the_parameters) {
    export_as("model", busy_model("dt: 0.01", "1"), BUSY_PORTS);
    fmu *self = instantiate("model");
    set(self, "k", 4);
    void *state = save(self);
    set(self, "k", 50);
    initialize(self, 0, 1);
    advance(self, 2, 0.1);
    restore(self, state, 0);
    set(self, "in.push", 0);
    cr_assert_eq(initialize(self, 0, 1), FINE);
    advance(self, 1, 0.5);
    NEAR(value(self, "body.s"), cos(1), 1e-8);
    discard(self, state);
    release(self);
}

Test(states, foreign_and_damaged_ones_are_refused) {
    fmu *self = start(busy_model("dt: 0.01", "1"), BUSY_PORTS);
    export_as("other", busy_model("dt: 0.01", "2"), BUSY_PORTS);
    fmu *other = instantiate("other");
    void *state = save(self);
    cr_assert_null(pass_as_bytes(self, state, other, 0));
    CONTAINS(other->log, "the state is of another FMU");
    cr_assert_null(pass_as_bytes(self, state, self, 9));
    CONTAINS(self->log, "the state is");
    discard(self, state);
    release(self), release(other);
}
