// The past of a delayed input, and how it steers the steps.
//
// It is a list of curves, with seams where the input or one of its first two derivatives jumps. Steps land where a seam
// comes out, and within a step only the stretch between two seams is read, so that no jump is smeared. A step that is
// longer than the delay reads ahead of what is known, from the latest curve, and is kept short enough for that to hold.
//
// In a step that is far longer, that would make a loop through the delay explicit, however stiff it is. So such a step
// is *coupled*: the output is the present input, less what the latest curve gains over the delay.
#ifndef SINEW_MODULES_HISTORY_H
#define SINEW_MODULES_HISTORY_H

#include "queue.h"

#include <math.h>
#include <sinew/follow.h>

typedef struct sinew_history {
    sinew_queue curves, seams;
    bool idle;     // the delay is always 0, or is bypassed
    bool bypassed; // by a study
    bool current;  // the update sees the present input
    bool varies;   // so there is no telling how much will be needed

    double offset; // of its echo

    struct {
        double start;
        double value, delay; // at the present instant
        double pace;         // of the delayed time, over that of the time
        double size;         // the largest value lately, for tolerances
        double longest;      // delay so far
        double restart;      // the latest instant at which the input may have jumped
        double reach;        // how far ahead the latest curve can be trusted
        double echo;         // the order of the seam that the present instant may cause in turn
    } kept;

    struct {
        bool under_way;
        double from, until;
        double low, high; // the stretch
        double landing, landed_order;
        double plain;      // up to where the past holds no pulse, or infinity if that is not known
        size_t cursor;     // a curve near those that are read
        sinew_curve ahead; // that is extrapolated
        bool coupled;
        unsigned pause; // steps to take before coupling one again
        double trusted; // up to when that has proved right
    } step;
} sinew_history;

static inline const sinew_curve *sinew_past_curve(const sinew_history *own, size_t index) {
    return (const sinew_curve *)sinew_queue_at(&own->curves, index);
}

// How many curves begin at `time` or before it.
static inline size_t sinew_past_rank(const sinew_history *own, double time) {
    size_t near = own->step.cursor;
    for (size_t k = near; k < near + 2 && k < own->curves.count && sinew_past_curve(own, k)->from <= time; k++)
        if (k + 1 == own->curves.count || time < sinew_past_curve(own, k + 1)->from) return k + 1;
    return sinew_queue_rank(&own->curves, time);
}

static inline double sinew_rounding_near(const sinew_history *own, double time, double delay) {
    return 0x1p-48 * (fabs(time) + fabs(own->kept.start) + delay);
}

// Follows the module's inputs `u` and `delay`.
void sinew_begin_history(sinew_module *module, sinew_history *own);
void sinew_archive_history(sinew_module *module, sinew_history *own);
// The input at `time - delay`, or `initial` if that is before the start.
double sinew_recall(const sinew_history *own, double time, double delay, double initial, double input);
// The curve that it reads then, or NULL for none.
const sinew_curve *sinew_curve_recalled(const sinew_history *own, double time, double delay);

static inline bool sinew_is_coupled(const sinew_history *own) {
    return own->step.under_way && own->step.coupled;
}

#endif
