#include "history.h"

#include <math.h>
#include <string.h>

enum {
    SMOOTH = 3,           // the order of a seam that is not worth landing on
    PLAIN_DEGREE = 5,     // of a polynomial that one step follows with ease
    CHECKS = 8,           // points of a curve that are looked at
    LEAST_COUPLED = 4,    // delays in a step
    PAUSE = 100,          // steps
    MOST_SPARE = 1 << 17, // curves that are kept in case a varying delay grows
};

// How many times its own length a curve is extrapolated.
static const double MOST_REACH = 2.5;

typedef struct seam {
    double time, order; // of the derivative that jumps
} seam;

static double length_of(const sinew_curve *curve) {
    return curve->to - curve->from;
}

static double point_of(const sinew_curve *curve, int check) {
    return check == CHECKS ? curve->to : curve->from + length_of(curve) * check / CHECKS;
}

static double tolerance_of(const sinew_history *own, const sinew_passage *passage) {
    return 10 * (passage->atol + passage->rtol * own->kept.size);
}

// ---- Instants ----

static void add_seam(sinew_module *module, sinew_history *own, double time, double order) {
    seam *last = own->seams.count > 0 ? sinew_queue_at(&own->seams, own->seams.count - 1) : NULL;
    if (last && last->time == time)
        last->order = fmin(last->order, order);
    else if (order < SMOOTH)
        sinew_queue_push(module, &own->seams, &(seam){time, order});
}

static void note_values(sinew_history *own, const sinew_passage *passage) {
    own->kept.value = passage->curves[0].last;
    own->kept.delay = passage->curves[1].last;
    own->kept.longest = fmax(own->kept.longest, own->kept.delay);
}

// Until the next step is known, the input is taken to stay as it is.
static void hold_value(sinew_module *module, sinew_history *own, double time) {
    double value = own->kept.value;
    sinew_queue_cut(&own->curves, time);
    sinew_queue_push(module, &own->curves, &(sinew_curve){time, time, value, value, 0, {value}});
}

// A run that was resumed finds all as it was, and must go on as if it had not stopped.
static void settle_in(sinew_module *module, const sinew_passage *passage, sinew_history *own) {
    const double time = passage->time;
    bool first = own->curves.count == 0;
    bool jumps = first || fabs(passage->curves[0].last - own->kept.value) > tolerance_of(own, passage);
    bool shifts = fabs(passage->curves[1].last - own->kept.delay) > sinew_rounding_near(own, time, own->kept.delay);
    own->step.under_way = false;
    own->current = sinew_is_current(module, "u");
    if (!jumps && !shifts && !passage->jump) return;
    if (first) own->kept.start = time;
    note_values(own, passage);
    add_seam(module, own, time, jumps ? 0 : own->kept.echo);
    hold_value(module, own, time);
    own->kept.restart = time;
    if (shifts) own->step.plain = INFINITY;
}

static void forget_unneeded(sinew_history *own, double time) {
    if (own->varies && own->curves.count < MOST_SPARE) return;
    double needed = time - (own->varies ? 2 * own->kept.longest : own->kept.delay);
    needed -= 2 * sinew_rounding_near(own, time, own->kept.longest);
    if (own->varies) needed = fmin(needed, sinew_past_curve(own, own->curves.count - MOST_SPARE)->from);
    sinew_queue_forget(&own->curves, needed);
    sinew_queue_forget(&own->seams, needed);
}

static void arrive(sinew_module *module, sinew_passage *passage, sinew_history *own) {
    const double time = passage->time;
    own->step.under_way = false;
    sinew_queue_cut(&own->curves, time);
    if (time == own->step.from) { // the step is to be taken again
        if (time == own->kept.restart || own->curves.count == 0) hold_value(module, own, time);
        return;
    }
    note_values(own, passage);
    passage->jump = time == own->step.landing;
    own->kept.echo = passage->jump ? own->step.landed_order + 1 : SMOOTH;
    forget_unneeded(own, time);
}

// ---- Before a step ----

static void check_kept(sinew_module *module, const sinew_history *own, double time, double delay) {
    double oldest = sinew_past_curve(own, 0)->from;
    if (oldest > own->kept.start && time - delay + sinew_rounding_near(own, time, delay) < oldest &&
        time - delay >= own->kept.start)
        sinew_fail(module, NULL,
                   "at t = %.15g the delay has grown to %g, but the input is kept only from t = %.15g; start with the "
                   "longest delay, as a wire",
                   time, delay, oldest);
}

static void choose_stretch(sinew_history *own, double place) {
    size_t passed = sinew_queue_rank(&own->seams, place);
    const seam *next = passed < own->seams.count ? sinew_queue_at(&own->seams, passed) : NULL;
    own->step.low = passed > 0 ? sinew_queue_time(&own->seams, passed - 1) : -INFINITY;
    own->step.high = next ? next->time : INFINITY;
    own->step.landed_order = next ? next->order : SMOOTH;
    own->step.landing = NAN;
    size_t rank = sinew_past_rank(own, place);
    own->step.cursor = rank - (rank > 0);
}

static double through_samples(const double *samples, double place) {
    double values[PLAIN_DEGREE + 1];
    memcpy(values, samples, sizeof values);
    for (int span = 1; span <= PLAIN_DEGREE; span++) // Neville's scheme
        for (int k = 0; k + span <= PLAIN_DEGREE; k++) values[k] += (place - k) * (values[k + 1] - values[k]) / span;
    return values[0];
}

// Whether one polynomial through a few samples follows all these curves, so that they hide no pulse.
static bool are_plain(const sinew_history *own, size_t first, size_t end, double tolerance) {
    const double from = sinew_past_curve(own, first)->from,
                 spacing = (sinew_past_curve(own, end - 1)->to - from) / PLAIN_DEGREE;
    double samples[PLAIN_DEGREE + 1], swing = 0;
    for (int k = 0; k <= PLAIN_DEGREE; k++) {
        double time = from + k * spacing;
        size_t rank =
            k < PLAIN_DEGREE ? sinew_past_rank(own, time) : end; // 0 if `from` is so small that it was flushed
        samples[k] = sinew_curve_at(sinew_past_curve(own, rank - (rank > 0)), time);
        swing = fmax(swing, fabs(samples[k] - samples[0]));
    }
    for (const sinew_curve *curve = sinew_past_curve(own, first); curve <= sinew_past_curve(own, end - 1); curve++)
        for (int check = 0; check < CHECKS; check += CHECKS / 2) {
            double time = point_of(curve, check), expected = through_samples(samples, (time - from) / spacing);
            if (fabs(sinew_curve_at(curve, time) - expected) > tolerance + 1e-5 * swing) return false;
        }
    return true;
}

// How far one step may read from the cursor on. Error control sees only what its stages happen to sample.
static double end_of_plain(const sinew_history *own, double tolerance) {
    const size_t first = own->step.cursor, last = sinew_queue_rank(&own->curves, nextafter(own->step.high, -INFINITY));
    size_t end = first + 1;
    for (size_t next = 0; end < last; end = next) {
        next = 2 * end - first < last ? 2 * end - first : last;
        if (!are_plain(own, first, next, tolerance)) break;
    }
    // Near the present, the reach limits the step instead.
    return end >= last && end - first <= CHECKS ? INFINITY : sinew_past_curve(own, end < last ? end : last - 1)->from;
}

// One length beyond a curve's end, each term counts about six times as much as the one before. So the series is cut
// where its terms stop shrinking faster than that: the rest is the solver's error, or rounding.
static void drop_noise(sinew_curve *curve) {
    double least = INFINITY, weight = 6;
    size_t degree = curve->degree;
    for (size_t k = 2; k <= curve->degree; k++) {
        weight *= 6;
        double size = weight * fmax(fabs(curve->terms[k]), k < curve->degree ? 6 * fabs(curve->terms[k + 1]) : 0);
        if (size > least) continue;
        least = size;
        degree = k < curve->degree ? k - 1 : k;
    }
    curve->degree = degree;
}

// Even the first step after a jump, with no delay at all, must get somewhere.
static double least_step(const sinew_history *own) {
    return 1e-6 * fmin(own->step.until - own->step.from, 1);
}

// A loop that answers within the delay may ring or run away because of it, which only short steps would show.
static bool couples(sinew_history *own, const sinew_passage *passage) {
    const double delay = own->kept.delay;
    if (own->step.pause > 0)
        own->step.pause--;
    else if (own->step.coupled && passage->fastest * delay > 1)
        own->step.pause = PAUSE;
    const double latest = fmin(length_of(&own->step.ahead), passage->until - passage->time);
    return own->current && own->step.pause == 0 && isinf(own->step.high) && own->step.low > -INFINITY &&
           latest > LEAST_COUPLED * delay;
}

static void depart(sinew_module *module, sinew_passage *passage, sinew_history *own) {
    const double time = passage->time, delay = own->kept.delay, then = time - delay, wanted = passage->until - time;
    check_kept(module, own, time, delay);
    const double place = then + sinew_rounding_near(own, time, delay);
    choose_stretch(own, place);
    own->step.under_way = true;
    own->step.from = own->step.trusted = time;
    own->step.until = passage->until;
    own->step.ahead = *sinew_past_curve(own, own->curves.count - 1);
    if (passage->controlled) drop_noise(&own->step.ahead);
    own->step.coupled = couples(own, passage);

    double reach = own->kept.reach;
    if (!own->step.coupled) reach = fmin(MOST_REACH * length_of(&own->step.ahead), reach);
    double length = fmax(delay + reach, least_step(own));
    if (passage->controlled && own->step.low > -INFINITY) {
        if (place >= own->step.plain || isinf(own->step.plain))
            own->step.plain = end_of_plain(own, 10 * tolerance_of(own, passage));
        length = fmin(length, (own->step.plain - then) / fmax(own->kept.pace, 0.01));
    }
    if (own->kept.pace == 1 && own->step.high - then < length) {
        passage->until = fmin(passage->until, own->step.high + delay);
        return;
    }
    // Equal parts of a fixed step leave no sliver, after which the reach would be short again.
    if (length < wanted) passage->until = time + (passage->controlled ? length : wanted / ceil(wanted / length - 1e-9));
}

// ---- After it ----

static void look_for_kink(sinew_module *module, const sinew_passage *passage, sinew_history *own) {
    const sinew_curve *before = sinew_past_curve(own, own->curves.count - 1), *after = passage->curves;
    sinew_curve slope = sinew_curve_slope(before);
    double left = sinew_curve_at(&slope, after->from), right = sinew_curve_slope(after).first;
    double noise = 100 * tolerance_of(own, passage) / fmin(length_of(before), length_of(after));
    if (fabs(right - left) > 1e-3 * (fabs(left) + fabs(right)) + noise) add_seam(module, own, after->from, 1);
}

// -1 or 1 if the delayed time is outside the stretch by more than `margin` roundings, else 0.
static int side_of_stretch(const sinew_history *own, const sinew_curve *delays, double time, double margin) {
    double delay = sinew_curve_at(delays, time), then = time - delay, rounding = sinew_rounding_near(own, time, delay);
    return then > own->step.high + margin * rounding ? 1 : then < own->step.low - (3 + 2 * margin) * rounding ? -1 : 0;
}

static double time_of_leaving(const sinew_history *own, const sinew_curve *delays, double outside) {
    double inside = delays->from;
    while (true) {
        double middle = (inside + outside) / 2;
        if (middle <= inside || middle >= outside) return outside;
        *(side_of_stretch(own, delays, middle, 0) == 0 ? &inside : &outside) = middle;
    }
}

static void watch_seams(sinew_passage *passage, sinew_history *own) {
    const sinew_curve *delays = &passage->curves[1];
    if (side_of_stretch(own, delays, delays->to, -1) != 0) own->step.landing = delays->to;
    for (int check = delays->degree > 1 ? 1 : CHECKS; check <= CHECKS; check++) {
        if (side_of_stretch(own, delays, point_of(delays, check), 1) == 0) continue;
        passage->until = fmin(passage->until, time_of_leaving(own, delays, point_of(delays, check)));
        return;
    }
}

// Of the output at that time if the step is coupled, and else of the output a delay later.
static double error_ahead(const sinew_history *own, const sinew_passage *passage, double time) {
    const sinew_curve *curve = passage->curves, *ahead = &own->step.ahead;
    const double error = sinew_curve_at(ahead, time) - sinew_curve_at(curve, time);
    if (!own->step.coupled) return error;
    const double then = time - sinew_curve_at(&passage->curves[1], time);
    const size_t rank = sinew_past_rank(own, then);
    return sinew_curve_at(ahead, then) - sinew_curve_at(sinew_past_curve(own, rank - (rank > 0)), then) - error;
}

// Error control cannot see how wrong the extrapolation was, so that is measured here. The error is steepest at the
// step's end and acts only through an integral, so it may be well over the tolerance there.
static void check_extrapolation(sinew_passage *passage, sinew_history *own) {
    const sinew_curve *curve = passage->curves;
    const double from = own->step.from, length = passage->time - from, delay = passage->curves[1].last;
    if (own->step.trusted < curve->from) return;
    const double noise =
        fabs(curve->last - curve->first) / length_of(curve) * sinew_rounding_near(own, passage->time, 0);
    const double allowed = 10 * (tolerance_of(own, passage) + 10 * noise);
    double worst = 0;
    for (int check = 1; check <= CHECKS; check++) {
        double time = point_of(curve, check);
        worst = fmax(worst, fabs(error_ahead(own, passage, time)));
        if (worst > allowed) {
            own->kept.reach = 0.8 * fmax(own->step.trusted - from, length / CHECKS);
            if (passage->time - delay > time && length > 2 * least_step(own))
                passage->until = fmin(passage->until, from + fmin(delay + own->kept.reach, 0.9 * length));
            return;
        }
        own->step.trusted = time;
    }
    own->kept.reach = fmax(1.05 * own->kept.reach, 1.2 * length);
    if (length > 0 && own->kept.reach > 4 * length) own->kept.reach = 4 * length;
    if (own->step.coupled && worst < allowed / 100) own->kept.reach = INFINITY;
}

static void pass(sinew_module *module, sinew_passage *passage, sinew_history *own) {
    const sinew_curve *curve = &passage->curves[0], *delays = &passage->curves[1];
    own->kept.size = fmax(fmax(fabs(curve->first), fabs(curve->last)), own->kept.size / 2);
    own->kept.pace = delays->degree == 0 ? 1 : 1 - sinew_curve_slope(delays).last;
    sinew_queue_cut(&own->curves, curve->from);
    if (curve->from == own->kept.restart && own->curves.count > 0) look_for_kink(module, passage, own);
    sinew_queue_push(module, &own->curves, curve);
    check_kept(module, own, delays->to, delays->last);
    watch_seams(passage, own);
    if (passage->controlled) check_extrapolation(passage, own);
}

static void follow(sinew_module *module, sinew_passage *passage, void *data) {
    sinew_history *own = data;
    if (passage->stage == SINEW_SETTLING_IN)
        settle_in(module, passage, own);
    else if (own->idle)
        hold_value(module, own, passage->time), sinew_queue_forget(&own->curves, passage->time);
    else if (passage->stage == SINEW_DEPARTING)
        depart(module, passage, own);
    else if (passage->stage == SINEW_PASSING)
        pass(module, passage, own);
    else
        arrive(module, passage, own);
}

void sinew_begin_history(sinew_module *module, sinew_history *own) {
    *own = (sinew_history){.curves.item_size = sizeof(sinew_curve),
                           .seams.item_size = sizeof(seam),
                           .kept = {.pace = 1, .reach = INFINITY, .echo = SMOOTH},
                           .step.plain = INFINITY};
    sinew_follow(module, (const char *[]){"u", "delay"}, 2, follow, own);
    sinew_declare_delay(module, "y", &own->bypassed);
}

// ---- Checkpoints ----

static bool is_in_order(const sinew_queue *queue) {
    for (size_t k = 0; k < queue->count; k++) {
        double time = sinew_queue_time(queue, k);
        if (!isfinite(time) || (k > 0 && time < sinew_queue_time(queue, k - 1))) return false;
    }
    return true;
}

// What the searches and the series above rely on.
static bool is_sound(const sinew_history *own) {
    for (size_t k = 0; k < own->curves.count; k++) {
        const sinew_curve *curve = sinew_past_curve(own, k);
        if (curve->degree > SINEW_HIGHEST_DEGREE || !isfinite(length_of(curve)) || length_of(curve) < 0) return false;
    }
    return is_in_order(&own->curves) && is_in_order(&own->seams) && isfinite(own->kept.start);
}

void sinew_archive_history(sinew_module *module, sinew_history *own) {
    sinew_keep(module, &own->kept, sizeof own->kept);
    sinew_queue_keep(module, &own->curves);
    sinew_queue_keep(module, &own->seams);
    if (!sinew_restoring(module)) return;
    own->step.plain = INFINITY;
    if (!is_sound(own)) sinew_fail(module, NULL, "its history in the checkpoint is damaged");
}
