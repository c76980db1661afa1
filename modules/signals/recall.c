// Reading the past. It is a part of Delay's update, and so of its trace.
#include "history.h"

const sinew_curve *sinew_curve_recalled(const sinew_history *own, double time, double delay) {
    double then = time - delay, place = then;
    if (sinew_is_coupled(own)) return &own->step.ahead;
    if (!own->step.under_way)
        place += sinew_rounding_near(own, time, delay);
    else if (place < own->step.low)
        place = own->step.low;
    else if (place >= own->step.high)
        place = nextafter(own->step.high, -INFINITY);
    if (own->curves.count == 0 || place < own->kept.start) return NULL;
    size_t rank = sinew_past_rank(own, place);
    const sinew_curve *curve = sinew_past_curve(own, rank - (rank > 0));
    bool ahead =
        own->step.under_way && then > own->step.from && curve->from < own->step.from && rank == own->curves.count;
    return ahead ? &own->step.ahead : curve;
}

double sinew_recall(const sinew_history *own, double time, double delay, double initial, double input) {
    if (isnan(time - delay)) return NAN;
    const sinew_curve *curve = sinew_curve_recalled(own, time, delay);
    if (!curve) return initial;
    const double past = sinew_curve_at(curve, time - delay) + own->offset;
    return sinew_is_coupled(own) ? input - (sinew_curve_at(curve, time) - past) : past;
}
