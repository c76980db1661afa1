// A search marches ahead in spans, which halve while the enclosure leaves doubt and double when it does not. Spans end
// on multiples of their lengths, which are powers of two. So a crossing is found at the same double wherever the search
// began, and a resumed run takes the same steps.
#include "step/breakpoints/search.h"

#include "model/hooks/hook.h"
#include "model/table.h"
#include "step/clock.h"

enum { MOST_SPANS = 400 }; // in one search

static const double widest_margin = 0x1p-26; // in units
static const sinew_window never = {INFINITY, INFINITY, false};

sinew_searcher sinew_make_searcher(sinew_signals *signals, bool controlled) {
    const sinew_run_settings *run = &signals->model->run;
    double length = run->end - run->start;
    return (sinew_searcher){.tape = sinew_make_tape(signals),
                            .start = run->start,
                            .end = controlled ? run->end : fmin(run->end, run->start + 0x1p50 * run->dt),
                            .unit = controlled ? 0x1p-10 * (length > 0 && length < 1 ? length : 1) : run->dt,
                            .grid = controlled ? 0 : run->dt};
}

double sinew_rounding_near(const sinew_searcher *searcher, double time) {
    return SINEW_ROUNDING * (fabs(time) + fabs(searcher->start) + 0x1p-10 * searcher->unit);
}

// How far from a crossing near `time` its side is certain. There is a cap, for where the signal barely moves.
static double margin_at(const sinew_searcher *searcher, double time) {
    double noise = sinew_tape_noise(&searcher->tape, time), doubt = 0;
    if (noise > 0) doubt = 8 * noise / fabs(sinew_tape_over(&searcher->tape, time, time).slope.high);
    return 4 * sinew_rounding_near(searcher, time) + fmin(doubt, widest_margin * searcher->unit);
}

static double power_of_two_below(double number) {
    return ldexp(1, ilogb(number));
}

// ---- Marching ----

typedef struct march {
    const sinew_searcher *searcher;
    sinew_detector *detector;
    double origin, from, to, end;
    sinew_course course; // from `from` to `to`
    size_t spans;
} march;

static march begin_march(const sinew_searcher *searcher, sinew_detector *detector, double time) {
    // A line is settled at once, however long the span.
    const sinew_signal *signals = searcher->tape.signals->all.items;
    bool linear = signals[signals[detector->signal].operands[0]].linear;
    if (detector->span == 0 || linear) detector->span = power_of_two_below(searcher->unit * (linear ? 0x1p30 : 0x1p10));
    return (march){.searcher = searcher,
                   .detector = detector,
                   .origin = time,
                   .from = time,
                   .end = searcher->end + 4 * sinew_rounding_near(searcher, searcher->end) +
                          widest_margin * searcher->unit};
}

// Encloses the next span. Returns false at the end of the search.
static bool look_ahead(march *walk) {
    if (walk->from >= walk->end || !sinew_tape_moves(&walk->searcher->tape)) return false;
    double *span = &walk->detector->span, finest = sinew_rounding_near(walk->searcher, walk->from) / 2;
    if (*span < finest) *span = power_of_two_below(finest);
    walk->to = (floor(walk->from / *span) + 1) * *span;
    walk->course = sinew_tape_over(&walk->searcher->tape, walk->from, walk->to);
    return true;
}

static bool halve(march *walk, double roundings) {
    if (walk->detector->span <= roundings * sinew_rounding_near(walk->searcher, walk->from)) return false;
    walk->detector->span /= 2;
    return true;
}

// A search that runs out of spans stops on the fixed grid, where a step ends anyway, or else off the round instants at
// which an expression may be 0/0.
static void advance(march *walk) {
    const sinew_searcher *searcher = walk->searcher;
    walk->from = walk->to;
    walk->detector->span *= 2;
    if (++walk->spans != MOST_SPANS && walk->from < 0x1p900) return;
    walk->end =
        fmin(walk->end, searcher->grid > 0
                            ? sinew_make_clock(searcher->start, searcher->grid, walk->from + searcher->grid).time
                            : walk->from - (walk->from - walk->origin) * M_1_PI / 4);
}

static sinew_window nothing_found(const march *walk) {
    if (walk->end >= walk->searcher->end || walk->from >= 0x1p900) return never;
    return (sinew_window){walk->origin + (walk->end - walk->origin) / 2, walk->end, false};
}

// ---- Zones: the values between two levels, or one level itself, or no number ----

typedef sinew_interval zone;

static bool is_in(zone here, double value) {
    if (isnan(here.low)) return isnan(value);
    if (here.low == here.high) return value == here.low;
    return (value > here.low || (isinf(value) && value == here.low)) &&
           (value < here.high || (isinf(value) && value == here.high));
}

static zone listed_zone(const sinew_breaks *breaks, double value) {
    const size_t passed = sinew_levels_up_to(breaks, value);
    const double below = passed > 0 ? breaks->values[passed - 1] : -INFINITY;
    return (zone){below, below == value && passed > 0 ? value
                         : passed < breaks->count     ? breaks->values[passed]
                                                      : INFINITY};
}

static zone zone_of(const sinew_detector *detector, sinew_signal_kind kind, double value) {
    if (isnan(value)) return (zone){NAN, NAN};
    if (kind == SINEW_LISTED_DETECTOR) return listed_zone(detector->breaks, value);
    if (kind == SINEW_ZERO_DETECTOR) return (zone){value < 0 ? -INFINITY : 0, value > 0 ? INFINITY : 0};
    if (fabs(value) >= 0x1p52) return value > 0 ? (zone){0x1p52 - 1, INFINITY} : (zone){-INFINITY, 1 - 0x1p52};
    if (kind == SINEW_WHOLE_DETECTOR) return (zone){floor(value), ceil(value)};
    double whole = round(value);
    return fabs(value - whole) == 0.5 ? (zone){value, value} : (zone){whole - 0.5, whole + 0.5};
}

// ---- Crossings ----

// The number with the fewest binary digits strictly between two, or else one of them.
static double roundest_between(double a, double b) {
    double span = 2 * power_of_two_below(b - a), next = b;
    for (int tries = 0; tries < 3 && next >= b; tries++) {
        next = (floor(a / span) + 1) * span;
        span /= 2;
    }
    return next;
}

// A line's slope tells closely where it crosses, which spares most of the bisection.
static void narrow(const march *walk, zone here, double level, double *from, double *to) {
    const sinew_tape *tape = &walk->searcher->tape;
    double guess = *from + (level - walk->course.first) / walk->course.slope.low;
    double pad = 4 * sinew_rounding_near(walk->searcher, fabs(guess) + fabs(*from));
    if (guess - pad > *from && guess - pad < *to && is_in(here, sinew_tape_at(tape, guess - pad))) *from = guess - pad;
    if (guess + pad > *from && guess + pad < *to && !is_in(here, sinew_tape_at(tape, guess + pad))) *to = guess + pad;
}

// Of the two doubles around the crossing, the one that is nearer to the level.
static double locate(const march *walk, zone here) {
    const sinew_tape *tape = &walk->searcher->tape;
    double from = walk->from, to = walk->to, level = walk->course.last <= here.low ? here.low : here.high;
    if (walk->course.slope.low == walk->course.slope.high) narrow(walk, here, level, &from, &to);
    double finest = 0x1p-20 * sinew_rounding_near(walk->searcher, 0); // near zero, doubles are far too many
    while (to - from > finest) {
        double middle = roundest_between(from, to);
        if (middle <= from || middle >= to) break;
        *(is_in(here, sinew_tape_at(tape, middle)) ? &from : &to) = middle;
    }
    return fabs(sinew_tape_at(tape, from) - level) < fabs(sinew_tape_at(tape, to) - level) ? from : to;
}

// No enclosure can show that two sides stay equal. But they are smooth, so if they are equal here and there, they are.
static bool rests_on(const march *walk, double level) {
    const sinew_tape *tape = &walk->searcher->tape;
    const double times[] = {walk->to, walk->from + (walk->to - walk->from) * M_1_PI, walk->from};
    for (size_t k = 0; k < 3; k++)
        if (isinf(level) || !(fabs(sinew_tape_at(tape, times[k]) - level) <= 4 * sinew_tape_noise(tape, times[k])))
            return false;
    return true;
}

static bool stays_in(const march *walk, zone here) {
    const sinew_course *course = &walk->course;
    if (is_in(here, course->last) && is_in(here, course->range.low) && is_in(here, course->range.high)) return true;
    return !sinew_is_monotone(course) && (rests_on(walk, here.low) || rests_on(walk, here.high));
}

static sinew_window march_to_crossing(march *walk, zone here) {
    while (look_ahead(walk)) {
        if (stays_in(walk, here))
            advance(walk);
        else if (sinew_is_monotone(&walk->course) || !halve(walk, 0.5)) {
            double time = is_in(here, walk->course.last) ? walk->to : locate(walk, here);
            if (time <= walk->end) return (sinew_window){time, time, true};
            break;
        }
    }
    return nothing_found(walk);
}

static double ask_module(const sinew_searcher *searcher, const sinew_detector *detector, double time) {
    sinew_model *model = searcher->tape.signals->model;
    const sinew_breaks *breaks = detector->breaks;
    const sinew_caller *caller = detector->caller;
    caller->self[0] = time;
    for (size_t k = 0; k < caller->slots.count; k++)
        caller->self[caller->slots.items[k]] = searcher->tape.signals->all.items[caller->signals.items[k]].value;
    sinew_complete_struct(breaks->array->table->type, model->dimensions, caller->self);
    double next = breaks->next(caller->self, breaks->data);
    if (!(next >= time - sinew_rounding_near(searcher, time)))
        sinew_raise(&model->fault, SINEW_FAILED, sinew_place_of(breaks->array),
                    "%s gave %g as its next break after t = %.15g; that can use only constant inputs and held values",
                    sinew_instance_path(&model->scratch, breaks->array, breaks->element), next, time);
    return next;
}

sinew_forecast sinew_find_crossing(sinew_searcher *searcher, sinew_detector *detector, double time) {
    sinew_tape *tape = &searcher->tape;
    const sinew_signal *signal = &tape->signals->all.items[detector->signal];
    sinew_load_tape(tape, signal->operands[0]);
    double margin = margin_at(searcher, time), after = time + margin, value = sinew_tape_at(tape, after);
    sinew_forecast forecast = {.value = sinew_operations[signal->opcode].scalar(value, 0, 0)};
    bool crossing_now = false;
    if (detector->caller) {
        double next = ask_module(searcher, detector, after);
        forecast.next = isinf(next) ? never : (sinew_window){next, fmax(next, after), true};
        crossing_now = ask_module(searcher, detector, time - margin) <= after;
    } else {
        zone here = zone_of(detector, signal->kind, value);
        crossing_now = !is_in(here, sinew_tape_at(tape, time - margin)) || !is_in(here, sinew_tape_at(tape, time));
        march walk = begin_march(searcher, detector, after);
        forecast.next = march_to_crossing(&walk, here);
    }
    if (forecast.next.crossing)
        forecast.next.opens =
            fmax(forecast.next.closes - margin_at(searcher, forecast.next.closes) / 2, time + margin / 2);
    forecast.settled = crossing_now ? after : -INFINITY;
    return forecast;
}

// ---- Peaks ----

// Roughly where the signal falls to `level`, which it is above at `from` and below at `to`.
static double locate_fall(const sinew_tape *tape, double from, double to, double level) {
    for (int tries = 0; tries < 200; tries++) {
        double middle = from + (to - from) * (M_1_PI + 0.125), value = sinew_tape_at(tape, middle);
        if (fabs(value - level) < SINEW_SHOULDER / 4 || middle == from) return middle;
        *(value > level ? &from : &to) = middle;
    }
    return from;
}

sinew_window sinew_find_peak(sinew_searcher *searcher, sinew_detector *detector, double time, bool fresh) {
    sinew_tape *tape = &searcher->tape;
    sinew_load_tape(tape, tape->signals->all.items[detector->signal].operands[0]);
    double valley = sinew_tape_at(tape, time), crest = valley, on_top = time;
    bool climbing = fresh && crest > SINEW_NEGLIGIBLE;
    for (march walk = begin_march(searcher, detector, time);; advance(&walk)) {
        do {
            if (!look_ahead(&walk)) return nothing_found(&walk);
        } while (!sinew_is_monotone(&walk.course) && walk.course.range.high - walk.course.range.low > SINEW_SHOULDER &&
                 halve(&walk, 64));
        double height = walk.course.last;
        if (climbing && !(height >= crest - SINEW_PROMINENCE)) {
            double closes = locate_fall(tape, walk.from, walk.to, crest - SINEW_PROMINENCE);
            double opens = locate_fall(tape, on_top, closes, crest - SINEW_SHOULDER);
            // A peak as narrow as rounding is a pole, or 0/0, and no place for a step to end.
            if (closes - opens > 2048 * sinew_rounding_near(searcher, closes) && closes <= walk.end)
                return (sinew_window){opens, closes, false};
            climbing = false;
            valley = height;
        }
        if (!climbing && !(height >= valley)) valley = height;
        if (climbing ? height > crest : height > valley + SINEW_PROMINENCE) {
            crest = height;
            climbing = true;
        }
        if (height >= crest - SINEW_SHOULDER) on_top = walk.to;
    }
}
