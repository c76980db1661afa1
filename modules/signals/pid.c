#include <math.h>
#include <sinew/module.h>
#include <string.h>

// Where a step began or ended. With `term`, ki*integral, outside `low` to `high`, anti-windup has stopped it.
typedef struct standing {
    double time, push, term, low, high;
} standing;

typedef struct memory {
    bool fixed_steps;
    bool limits_jump; // an Event sets them, so those seen after the previous step may be out of date
    standing before;
    struct {
        double time, error, slope;
        uint64_t taken;
    } latest; // sample, or for a continuous one, the error that its filter began from
} memory;

SINEW_MODULE(PID, "A proportional, integral and derivative controller with anti-windup",
             INPUT(real, error, "any", "what to drive to zero", REQUIRED), INPUT(real, kp, "any", "proportional gain"),
             INPUT(real, ki, "any", "integral gain"), INPUT(real, kd, "any", "derivative gain"),
             INPUT(real, filter_time, "s", "time constant of the derivative's filter", NOT_NEGATIVE),
             INPUT(real, min, "any", "lowest output", DEFAULT(-inf)),
             INPUT(real, max, "any", "highest output", DEFAULT(inf)),
             EVERY(every, "a period, or a Table at whose rows to sample and hold"), OUTPUT(real, y, "any", "output"),
             STATE(real, integral, integral_rate, "any", "integral of the error"),
             STATE(real, filtered, filtered_rate, "any", "the error behind the filter", INFERRED),
             OUTPUT(real, integral_rate, "any", "the error, less what anti-windup holds back"),
             OUTPUT(real, filtered_rate, "any", "the filtered derivative of the error"),
             HELD(real, held, "any", "output at the latest sample"), FIXED(real, sampled, "1", "1 if it samples"),
             DATA(memory))

// NaN passes, to be reported.
static inline real limited(real value, real min, real max) {
    return value < min ? min : value > max ? max : value;
}

// The integral stops while it pushes the output further past a limit. It fades out over a narrow band, since a sharp
// switch would chatter whenever the output rides along the limit.
static inline real unwound(real error, real push, real excess, real band) {
    real share = larger(1 - fabs(excess) / band, 0);
    return push * excess > 0 ? share * error : error;
}

static inline real band_of(real proportional, real y) {
    return 0.02 * fabs(proportional) + 1e-6 * fabs(y);
}

SINEW_UPDATE(PID) {
    real lag = self->error - self->filtered;
    real slope = self->filter_time > 0 ? lag / self->filter_time : 0;
    real proportional = self->kp != 0 ? self->kp * self->error : 0;
    real derivative = self->kd == 0 ? 0 : self->filter_time > 0 ? self->kd * slope : NAN;
    real wanted = proportional + self->ki * self->integral + derivative;
    real y = limited(wanted, self->min, self->max);
    real rate = wanted < self->min || wanted > self->max
                    ? unwound(self->error, self->ki * self->error, wanted - y, band_of(proportional, y))
                    : self->error;
    self->y = self->sampled != 0 ? self->held : y;
    self->integral_rate = self->sampled == 0 && self->ki != 0 ? rate : 0;
    self->filtered_rate = self->sampled == 0 ? slope : 0;
}

// The filter got its initial value before anything ticked. What that did to the error must not be a kick either.
static void settle_in(sinew_module *module, sinew_passage *passage, void *data) {
    memory *own = (memory *)data;
    if (!own->latest.taken) *sinew_own(module, "filtered", 0) += passage->curves->last - own->latest.error;
    own->latest.taken = passage->done = true;
    own->fixed_steps = !passage->controlled;
}

static bool has(sinew_module *module, const char *input) {
    return sinew_given(module, input) || sinew_is_assigned(module, input);
}

SINEW_CONNECT(PID) {
    memory *own = sinew_data(module, sizeof *own);
    const bool sampled = sinew_setting(module, "every") != NULL;
    *sinew_own(module, "sampled", 0) = sampled;
    sinew_allow_copies(module, sizeof *own);
    own->before.time = NAN;
    own->limits_jump = sinew_is_assigned(module, "min") || sinew_is_assigned(module, "max");
    bool winds = !sampled && has(module, "ki") && (has(module, "min") || has(module, "max"));
    sinew_need_steps(module, winds);
    if (winds || (!sampled && has(module, "kd"))) sinew_follow(module, (const char *[]){"error"}, 1, settle_in, own);
    if (sampled) return;
}

// An output that ignores the present error may be what that error is made from.
SINEW_INIT(PID) {
    self->filtered = self->sampled == 0 && (self->kp != 0 || self->kd != 0) ? self->error : 0;
    self->held = limited(0, self->min, self->max);
}

// Takes a PID as any hook sees it.
static inline standing standing_of(const void *instance) {
    PID_writable copy = {0};
    const PID_writable *self = (const PID_writable *)memcpy(&copy, instance, sizeof copy);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes the const members to be zero still
    real proportional = self->kp * self->error, lag = self->error - self->filtered;
    real others = proportional + (self->kd != 0 ? self->kd * lag / self->filter_time : 0);
    const real widening = 1.001; // so that rounding leaves no rate there, to be taken back at every step
    return (standing){self->t, self->ki * self->error, self->ki * self->integral,
                      self->min - others - widening * band_of(proportional, self->min),
                      self->max - others + widening * band_of(proportional, self->max)};
}

// A fixed step can carry the integral across the band, where it would stay. This takes back what neither end of the
// step had room for. A change too great for the error to have made is an Event's or a program's, and stands.
SINEW_STEP(PID) {
    memory *own = self->data;
    if (!own->fixed_steps || self->ki == 0) return;
    standing before = own->before, now = standing_of(self);
    if (own->limits_jump) before.low = now.low, before.high = now.high;
    real term =
        limited(now.term, fmin(before.term, fmin(before.low, now.low)), fmax(before.term, fmax(before.high, now.high)));
    real reach = 2 * fmax(fabs(before.push), fabs(now.push)) * (now.time - before.time);
    if (term != now.term && fabs(now.term - before.term) <= reach) {
        self->integral = term / self->ki;
        now.term = self->ki * self->integral;
    }
    own->before = now;
}

SINEW_CHECK(PID) {
    memory *own = sinew_data(module, sizeof *own);
    if (isnan(own->before.time)) {
        own->before = standing_of(self);
        if (self->sampled == 0) own->latest.error = sinew_given(module, "filtered") ? self->error : self->filtered;
    }
    if (self->min > self->max) sinew_fail(module, NULL, "'min' is %g, above 'max' at %g", self->min, self->max);
    if (self->sampled == 0 && self->kd != 0 && self->filter_time == 0)
        sinew_fail(module, NULL, "a continuous 'kd' needs 'filter_time', in seconds, or else 'every' to sample");
}

// The integral is that of the held error, and the derivative a backward difference.
SINEW_TICK(PID) {
    memory *own = self->data;
    real span = own->latest.taken ? self->t - own->latest.time : 0;
    if (span > 0)
        own->latest.slope =
            (self->filter_time * own->latest.slope + self->error - own->latest.error) / (self->filter_time + span);
    real wanted = self->kp * self->error + self->ki * self->integral + self->kd * own->latest.slope;
    real push =
        limited(self->ki * own->latest.error * span, smaller(self->min - wanted, 0), larger(self->max - wanted, 0));
    if (self->ki != 0) self->integral += push / self->ki;
    self->held = limited(wanted + push, self->min, self->max);
    own->latest.taken = true;
    own->latest.time = self->t;
    own->latest.error = self->error;
}

SINEW_ARCHIVE(PID) {
    memory *own = sinew_data(module, sizeof *own);
    sinew_keep(module, &own->latest, sizeof own->latest);
    sinew_keep(module, &own->before, sizeof own->before);
    double shift = 0; // of the filter; the format has it apart from the state
    sinew_keep(module, &shift, sizeof shift);
    if (shift != 0) *sinew_own(module, "filtered", 0) += shift;
}
