#include "solve/stage.h"

#include <sinew/machinery.h>

typedef struct vectors {
    double *states, *before, *change;
    const double *rates;
    double weight, advance;
} vectors;

// Returns zero if the new state is finite, and else NaN.
SINEW_INLINE double advance_state(vectors at, size_t k, bool first, bool last) {
    SINEW_ADVANCE_STATE(at.states[k], at.before[k], at.change[k], at.rates[k], at.weight, at.advance, first, last)
    return 0 * at.states[k];
}

SINEW_INLINE void take_stage(sinew_stage *own, const sinew_segment *segment, size_t segments, bool first, bool last) {
    const sinew_advance stage = own->advance;
    int64_t broken = 0;
    for (; segments > 0; segments--, segment++) {
        const ptrdiff_t offset = segment->states - stage.states;
        const vectors at = {segment->states, stage.before + offset, stage.change + offset,
                            segment->rates,  stage.weight,          stage.advance};
        const size_t count = segment->count, whole = count / SINEW_LANES * SINEW_LANES;
        SINEW_EACH_LANE
        for (size_t k = 0; k < whole; k++) broken |= advance_state(at, k, first, last) != 0;
        for (size_t k = whole; k < count; k++) {
            broken |= advance_state(at, k, first, last) != 0;
            SINEW_KEEP_SCALAR(k);
        }
    }
    if (last && broken) __atomic_store_n(&own->blown_up, true, __ATOMIC_RELAXED);
}

SINEW_INLINE void take(sinew_stage *own, const sinew_segment *segments, size_t count) {
    if (own->advance.first && own->advance.last)
        take_stage(own, segments, count, true, true);
    else if (own->advance.first)
        take_stage(own, segments, count, true, false);
    else if (own->advance.last)
        take_stage(own, segments, count, false, true);
    else
        take_stage(own, segments, count, false, false);
}

#define TAKER(name, isa, attributes)                                                                                   \
    attributes static void name##_##isa(sinew_sink *sink, const sinew_segment *segments, size_t count) {               \
        name((sinew_stage *)sink, segments, count);                                                                    \
    }

SINEW_FOR_EACH_ISA(TAKER, take)

sinew_sink sinew_stage_sink(sinew_isa isa) {
    static void (*const takers[SINEW_ISA_COUNT])(sinew_sink *, const sinew_segment *, size_t) =
        SINEW_BY_ISA(SINEW_ISA_NAME, take);
    return (sinew_sink){takers[isa]};
}
