// The usual nonlinear blocks of a control loop.
#include <sinew/module.h>

SINEW_INLINE real within(real x, real low, real high) {
    return smaller(larger(x, low), high);
}

static void check_order(sinew_module *module, real low, real high) {
    if (low > high)
        sinew_fail(module, NULL, "the 'low' of %s, %g, is above its 'high', %g", sinew_path(module), low, high);
}

// ---- DeadBand ----

SINEW_MODULE(DeadBand, "Gives 0 while its input is within a band, and the excess beyond it",
             INPUT(real, u, "any", "input", REQUIRED), INPUT(real, high, "any", "upper edge of the band", REQUIRED),
             INPUT(real, low, "any", "lower edge", DEFAULT(-high)), OUTPUT(real, y, "any", "output"))

SINEW_CHECK(DeadBand) {
    check_order(module, self->low, self->high);
}

SINEW_UPDATE(DeadBand) {
    self->y = self->u - within(self->u, self->low, self->high);
}

// ---- RateLimit ----

SINEW_MODULE(RateLimit, "Follows its input, but no faster than a given rate", INPUT(real, u, "any", "input", REQUIRED),
             INPUT(real, rise, "any", "greatest rate upward", REQUIRED, NOT_NEGATIVE),
             INPUT(real, fall, "any", "greatest rate downward, as a positive number", DEFAULT(rise), NOT_NEGATIVE),
             INPUT(real, lag, "s", "time constant with which it follows; far shorter than the input takes to change",
                   REQUIRED, POSITIVE),
             STATE(real, y, rate, "any", "output; it starts at the input if left out", INFERRED),
             OUTPUT(real, rate, "any", "rate of the output"))

SINEW_INIT(RateLimit) {
    self->y = self->u;
}

SINEW_UPDATE(RateLimit) {
    self->rate = within((self->u - self->y) / self->lag, -self->fall, self->rise);
}

// ---- Backlash ----

SINEW_MODULE(Backlash, "Stays put until its input has taken up the play, and is then dragged along",
             INPUT(real, u, "any", "input", REQUIRED),
             INPUT(real, width, "any", "the whole play, half on each side", REQUIRED, NOT_NEGATIVE),
             INPUT(real, lag, "s", "time constant of its memory; far shorter than the input takes to change", REQUIRED,
                   POSITIVE),
             STATE(real, rest, drag, "any", "where it would stay; it starts at the input if left out", INFERRED),
             OUTPUT(real, y, "any", "output"), OUTPUT(real, drag, "any", "rate of rest"))

SINEW_INIT(Backlash) {
    self->rest = self->u;
}

SINEW_UPDATE(Backlash) {
    self->y = within(self->rest, self->u - self->width / 2, self->u + self->width / 2);
    self->drag = (self->y - self->rest) / self->lag;
}

// ---- Hysteresis ----

SINEW_MODULE(Hysteresis, "A relay, which turns on above one level and off below another",
             INPUT(real, u, "any", "input", REQUIRED),
             INPUT(real, high, "any", "level above which it turns on", REQUIRED),
             INPUT(real, low, "any", "level below which it turns off", DEFAULT(-high)),
             INPUT(real, on, "any", "output while it is on", DEFAULT(1)),
             INPUT(real, off, "any", "output while it is off"),
             INPUT(real, starts_on, "1", "whether it is on at first, if the input is between the levels"),
             WHEN(rises, "it turns on", DEFAULT(u > high)), WHEN(falls, "it turns off", DEFAULT(u < low)),
             HELD(real, is_on, "1", "1 while it is on"), OUTPUT(real, y, "any", "output"))

SINEW_INIT(Hysteresis) {
    self->is_on = self->u > self->high || (self->u >= self->low && self->starts_on != 0) ? 1 : 0;
}

SINEW_CHECK(Hysteresis) {
    check_order(module, self->low, self->high);
}

SINEW_TICK(Hysteresis) {
    self->is_on = sinew_ticked_by(module, "rises") ? 1 : 0;
}

SINEW_UPDATE(Hysteresis) {
    self->y = self->is_on != 0 ? self->on : self->off;
}
