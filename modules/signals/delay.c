#include "history.h"

#include <math.h>
#include <sinew/module.h>

static sinew_test has_no_delay;

SINEW_MODULE(Delay, "Its input as it was some time ago",
             INPUT(real, u, "any", "input", REQUIRED, FEEDS_THROUGH_IF(has_no_delay)),
             INPUT(real, delay, "s", "how long ago", REQUIRED, NOT_NEGATIVE),
             INPUT(real, initial, "any", "output while that is before the start"),
             OUTPUT(real, y, "any", "output", FROM(t, u, delay, initial)), DATA(sinew_history))

static bool has_no_delay(void *instance) {
    const Delay_writable *self = (const Delay_writable *)instance;
    self->data->varies = isnan(self->delay);
    self->data->idle = self->delay == 0 || self->data->bypassed;
    return self->data->idle;
}

SINEW_UPDATE(Delay) {
    self->y = self->data->idle ? self->u : sinew_recall(self->data, self->t, self->delay, self->initial, self->u);
}

static real slope_at(const sinew_curve *curve, double time) {
    const sinew_curve slope = sinew_curve_slope(curve);
    return sinew_curve_at(&slope, time);
}

SINEW_TANGENT(Delay) {
    const sinew_history *own = self->data;
    const sinew_curve *curve = own->idle ? NULL : sinew_curve_recalled(own, self->t, self->delay);
    if (!curve) d->y = own->idle ? d->u : d->initial;
    if (curve) d->y = slope_at(curve, self->t - self->delay) * (d->t - d->delay);
    if (curve && sinew_is_coupled(own)) d->y += d->u - slope_at(curve, self->t) * d->t;
}

// A seam that is within rounding counts as passed, as it does for the value.
static double time_recalled(const void *instance) {
    const Delay *self = (const Delay *)instance;
    return self->data->idle ? NAN
                            : (double)(self->t - self->delay + sinew_rounding_near(self->data, self->t, self->delay));
}

SINEW_CONNECT(Delay) {
    sinew_history *own = sinew_data(module, sizeof *own);
    sinew_begin_history(module, own);
    sinew_add_echo(module, (sinew_echo){time_recalled, &own->offset, false});
}

SINEW_CHECK(Delay) {
    if (isinf(self->delay)) sinew_fail(module, NULL, "'delay' must be finite");
}

SINEW_ARCHIVE(Delay) {
    sinew_archive_history(module, sinew_data(module, sizeof(sinew_history)));
}

SINEW_RELEASE(Delay) {
    sinew_history *own = sinew_data(module, sizeof *own);
    sinew_queue_free(&own->curves);
    sinew_queue_free(&own->seams);
}
