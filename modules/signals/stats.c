// The integrals are states, so the solver answers for them. The extremes come from the curves that the input follows.
#include "queue.h"

#include <math.h>
#include <sinew/module.h>
#include <sinew/opaque.h>
#include <sinew/units.h>

enum { PANELS = 16, BISECTIONS = 30 };

typedef struct range {
    double min, max;
} range;

// From this time on, in the step under way, the extremes are these.
typedef struct record {
    double time;
    range seen, times; // the second says when each was reached
} record;

typedef struct memory {
    bool sampled;
    bool begun; // the run has settled in at the start, or later
    double start;
    struct {
        range seen; // up to the latest step or sample
        double sum, squares;
    } kept;
    range times, offsets; // of the extremes that are kept, and of their echoes
    sinew_queue records;
} memory;

static sinew_test is_continuous;

SINEW_MODULE(Stats, "Statistics of a value over the run so far, weighted by time or over samples",
             INPUT(real, u, "any", "value to watch", REQUIRED, FEEDS_THROUGH_IF(is_continuous)),
             EVERY(every, "a period, or a Table at whose rows to sample"),
             SETTING(start, "the time from which it counts; until then its outputs are 0"),
             OUTPUT(real, min, "any", "lowest value", FROM(t, u, samples)),
             OUTPUT(real, max, "any", "highest value", FROM(t, u, samples)),
             OUTPUT(real, mean, "any", "mean", FROM(t, u, samples, since, integral)),
             OUTPUT(real, rms, "any", "root of the mean square", FROM(t, u, samples, since, square_integral)),
             STATE(real, integral, value, "any", "integral over time"),
             STATE(real, square_integral, square, "any", "integral of the square"),
             OUTPUT(real, value, "any", "u, or its latest sample"), OUTPUT(real, square, "any", "the square of that"),
             HELD(real, samples, "1", "how many there have been"), HELD(real, latest, "any", "the latest sample"),
             HELD(real, since, "s", "when it began"), DATA(memory))

static bool is_continuous(void *self) {
    return !((Stats *)self)->data->sampled;
}

// A NaN stays, so that it is seen.
static inline range widened(range seen, double value) {
    return (range){value < seen.min || isnan(value) ? value : seen.min,
                   value > seen.max || isnan(value) ? value : seen.max};
}

static inline record record_by(const memory *own, double time) {
    size_t count = own->records.count > 0 ? sinew_queue_rank(&own->records, time) : 0;
    return count > 0 ? *(const record *)sinew_queue_at(&own->records, count - 1)
                     : (record){time, own->kept.seen, own->times};
}

static inline range seen_by(const memory *own, double time) {
    const range seen = record_by(own, time).seen;
    return (range){seen.min + own->offsets.min, seen.max + own->offsets.max};
}

// By more than rounding, since a step or a tick at the start may miss it by that.
static inline bool precedes(real time, real later) {
    return later - time > 0x1p-50 * fabs(time);
}

// At the start itself, the step that ends there still waits.
static inline bool is_waiting(const memory *own, real time) {
    return own->begun ? precedes(time, own->start) : !precedes(own->start, time);
}

// The count of the samples, or the time that it has watched.
static inline real weight_of(const Stats *self) {
    const memory *own = self->data;
    if (own->sampled) return self->samples;
    if (own->start <= self->since) return self->t - self->since;
    return precedes(own->start, self->t) ? self->t - own->start : (real)0;
}

SINEW_UPDATE(Stats) {
    const memory *own = self->data;
    self->value = own->sampled ? self->latest : is_waiting(own, self->t) ? (real)0 : self->u;
    self->square = self->value * self->value;
    real weight = weight_of(self);
    range seen = widened(seen_by(own, self->t), self->value);
    self->min = seen.min;
    self->max = seen.max;
    self->mean = weight <= 0 ? self->value : (own->sampled ? own->kept.sum : self->integral) / weight;
    self->rms =
        sqrt(weight <= 0 ? self->square : fabs(own->sampled ? own->kept.squares : self->square_integral) / weight);
}

// Of an extreme, which the value exceeds by `lead`.
static real change_of_extreme(real lead, real change) {
    return lead > 0 ? change : lead < 0 || change == 0 ? 0 : (real)NAN;
}

SINEW_TANGENT(Stats) {
    const memory *own = self->data;
    const range seen = seen_by(own, self->t);
    const real weight = weight_of(self);
    const real growth = own->sampled ? d->samples : own->start <= self->since ? d->t - d->since : d->t;
    d->value = own->sampled ? d->latest : is_waiting(own, self->t) ? 0 : d->u;
    d->square = 2 * self->value * d->value;
    d->min = change_of_extreme(seen.min - self->value, d->value);
    d->max = change_of_extreme(self->value - seen.max, d->value);
    const real sum = own->sampled ? 0 : d->integral;
    const real squares = own->sampled ? 0 : copysign(1, self->square_integral) * d->square_integral;
    const real mean_square = weight <= 0 ? d->square : (squares - self->rms * self->rms * growth) / weight;
    d->mean = weight <= 0 ? d->value : (sum - self->mean * growth) / weight;
    d->rms = precedes(self->t, own->start) ? 0 : mean_square / (2 * self->rms);
}

// ---- Extremes between steps ----

static record with_value(record before, double time, double value) {
    const range times = {value < before.seen.min ? time : before.times.min,
                         value > before.seen.max ? time : before.times.max};
    return (record){time, widened(before.seen, value), times};
}

static void note(sinew_module *module, memory *own, double time, double value) {
    const record before = record_by(own, time), after = with_value(before, time, value);
    if (!(value >= before.seen.min && value <= before.seen.max)) sinew_queue_push(module, &own->records, &after);
}

static bool may_turn_outside(const sinew_curve *curve, range seen) {
    double swing = 0, bend = 0;
    for (size_t k = 1; k <= curve->degree; k++) swing += fabs(curve->terms[k]);
    for (size_t k = 2; k <= curve->degree; k++) bend += (double)(k * k) * fabs(curve->terms[k]);
    return bend > fabs(curve->terms[1]) && (curve->terms[0] - swing < seen.min || curve->terms[0] + swing > seen.max);
}

static double zero_between(const sinew_curve *slope, double from, double to) {
    bool rising = sinew_curve_at(slope, from) > 0;
    for (int k = 0; k < BISECTIONS; k++) {
        double middle = (from + to) / 2;
        *((sinew_curve_at(slope, middle) > 0) == rising ? &from : &to) = middle;
    }
    return from;
}

static void search_curve(sinew_module *module, memory *own, const sinew_curve *curve) {
    note(module, own, curve->from, curve->first);
    if (!may_turn_outside(curve, seen_by(own, curve->from))) return;
    sinew_curve slope = sinew_curve_slope(curve);
    double from = curve->from;
    for (int panel = 1; panel <= PANELS; panel++) {
        double to = curve->from + (curve->to - curve->from) * panel / PANELS;
        if ((sinew_curve_at(&slope, from) > 0) != (sinew_curve_at(&slope, to) > 0)) {
            const double time = zero_between(&slope, from, to);
            note(module, own, time, sinew_curve_at(curve, time));
        }
        from = to;
    }
}

// Whether an extreme that is new in this step has been left behind. `way` is 1 for the highest, and -1 for the lowest.
static bool is_left_behind(const sinew_passage *passage, double extreme, double former, double way) {
    const double tolerance = passage->atol + fmax(passage->rtol, 1e-10) * fabs(extreme);
    return way * (extreme - former) > tolerance && way * (extreme - passage->curves->last) > tolerance;
}

// A step could not know of a new extreme within it. So if the model reads that one, the step must end there.
static void end_at_extremes(sinew_module *module, sinew_passage *passage, const memory *own) {
    const record latest = record_by(own, passage->curves->to);
    if (is_left_behind(passage, latest.seen.max, own->kept.seen.max, 1) && sinew_is_read(module, "max"))
        passage->until = fmin(passage->until, latest.times.max);
    if (is_left_behind(passage, latest.seen.min, own->kept.seen.min, -1) && sinew_is_read(module, "min"))
        passage->until = fmin(passage->until, latest.times.min);
}

static void follow(sinew_module *module, sinew_passage *passage, void *data) {
    memory *own = (memory *)data;
    if (passage->stage == SINEW_SETTLING_IN) own->begun = !precedes(passage->time, own->start);
    if (!own->begun) return;
    if (passage->stage == SINEW_PASSING) {
        search_curve(module, own, passage->curves);
        end_at_extremes(module, passage, own);
        return;
    }
    record latest = record_by(own, passage->time);
    if (passage->stage == SINEW_ARRIVING)
        latest = with_value(latest, nextafter(passage->time, -INFINITY), passage->curves->last);
    own->kept.seen = latest.seen;
    own->times = latest.times;
    own->records.count = 0;
}

static double time_of_min(const void *instance) {
    const Stats *self = (const Stats *)instance;
    return record_by(self->data, (double)self->t).times.min;
}

static double time_of_max(const void *instance) {
    const Stats *self = (const Stats *)instance;
    return record_by(self->data, (double)self->t).times.max;
}

// ---- Hooks ----

SINEW_CONNECT(Stats) {
    memory *own = sinew_data(module, sizeof *own);
    own->sampled = sinew_setting(module, "every") != NULL;
    const sinew_value *start = sinew_setting(module, "start");
    if (start) sinew_expect_unit(module, start, "s");
    own->start = start ? sinew_number(module, start) : -INFINITY;
    own->kept.seen = (range){INFINITY, -INFINITY};
    own->records.item_size = sizeof(record);
    own->times = (range){NAN, NAN};
    sinew_count_every_row(module);
    if (own->sampled) return;
    own->begun = !start;
    if (start) sinew_break_at_values(module, SINEW_JUMPS, NULL, &own->start, 1);
    sinew_follow(module, (const char *[]){"u"}, 1, follow, own);
    sinew_add_echo(module, (sinew_echo){time_of_min, &own->offsets.min, true});
    sinew_add_echo(module, (sinew_echo){time_of_max, &own->offsets.max, true});
}

SINEW_INIT(Stats) {
    self->since = self->t;
}

SINEW_TICK(Stats) {
    memory *own = self->data;
    if (precedes(self->t, own->start)) return;
    own->kept.seen = widened(own->kept.seen, self->u);
    own->kept.sum += self->u;
    own->kept.squares += self->u * self->u;
    self->latest = self->u;
    self->samples++;
}

SINEW_ARCHIVE(Stats) {
    memory *own = sinew_data(module, sizeof *own);
    if (!sinew_restoring(module)) own->kept.seen = seen_by(own, sinew_time(module)); // a step may be open
    sinew_keep(module, &own->kept, sizeof own->kept);
    if (sinew_restoring(module)) own->records.count = 0;
}

SINEW_RELEASE(Stats) {
    sinew_queue_free(&((memory *)sinew_data(module, sizeof(memory)))->records);
}
