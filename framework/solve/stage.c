#include "solve/stage.h"

#include "solve/advance.h"
#include <sinew/machinery.h>

typedef struct vectors {
    double *states, *before, *change;
    const double *rates;
    double weight, advance;
} vectors;

// Returns zero if the new state is finite, and else NaN.
SINEW_INLINE double advance_state(vectors at, size_t k, bool first, bool last) {
    sinew_advance_state(&at.states[k], &at.before[k], &at.change[k], at.rates[k], at.weight, at.advance, first, last);
    return 0 * at.states[k];
}

SINEW_INLINE void take_stage(sinew_stage *own, const sinew_segment *segment, size_t segments, bool first, bool last) {
    const sinew_stage stage = *own;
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

#define STAGE(name, first, last, isa, attributes)                                                                      \
    attributes static void name##_##isa(sinew_sink *sink, const sinew_segment *segments, size_t count) {               \
        take_stage((sinew_stage *)sink, segments, count, first, last);                                                 \
    }

SINEW_FOR_EACH_ISA(STAGE, take_middle, false, false)
SINEW_FOR_EACH_ISA(STAGE, take_last, false, true)
SINEW_FOR_EACH_ISA(STAGE, take_first, true, false)
SINEW_FOR_EACH_ISA(STAGE, take_only, true, true)

sinew_sink sinew_stage_sink(sinew_isa isa, bool first, bool last) {
    static void (*const takers[][SINEW_ISA_COUNT])(sinew_sink *, const sinew_segment *, size_t) = {
        SINEW_BY_ISA(SINEW_ISA_NAME, take_middle), SINEW_BY_ISA(SINEW_ISA_NAME, take_last),
        SINEW_BY_ISA(SINEW_ISA_NAME, take_first), SINEW_BY_ISA(SINEW_ISA_NAME, take_only)};
    return (sinew_sink){takers[2 * first + last][isa]};
}
