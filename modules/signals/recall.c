// Reading the past. It is a part of Delay's update, and so of its trace.
#include "history.h"

double sinew_recall(const sinew_history *own, double time, double delay, double initial) {
    double then = time - delay, place = then;
    if (isnan(then)) return NAN;
    if (!own->step.under_way)
        place += sinew_rounding_near(own, time, delay);
    else if (place < own->step.low)
        place = own->step.low;
    else if (place >= own->step.high)
        place = nextafter(own->step.high, -INFINITY);
    if (own->curves.count == 0 || place < own->kept.start) return initial;
    size_t rank = sinew_past_rank(own, place);
    const sinew_curve *curve = sinew_past_curve(own, rank - (rank > 0));
    bool ahead =
        own->step.under_way && then > own->step.from && curve->from < own->step.from && rank == own->curves.count;
    return sinew_curve_at(ahead ? &own->step.ahead : curve, then);
}
