#include "solve/hermite.h"

#include <sinew/machinery.h>

static void prepare_hermite(sinew_solver *solver, sinew_hermite *hermite, const double *before) {
    if (!hermite->after)
        *hermite =
            (sinew_hermite){sinew_new_vector(solver), {sinew_new_vector(solver), sinew_new_vector(solver)}, false};
    sinew_note_move(solver);
    sinew_find_slopes(solver, solver->stride.to, hermite->slopes[1]);
    memcpy(hermite->after, solver->states, solver->count * sizeof(double));
    sinew_set_states(solver, before);
    sinew_find_slopes(solver, solver->stride.from, hermite->slopes[0]);
    hermite->ready = true;
}

typedef struct cubic {
    const double *before, *after, *first, *second;
    double rise, early, late;
} cubic;

SINEW_INLINE void trace_cubic(double *states, size_t count, const cubic *given) {
    const cubic at = *given;
    SINEW_EACH_LANE
    for (size_t k = 0; k < count; k++)
        states[k] =
            at.before[k] + (at.rise * (at.after[k] - at.before[k]) + at.early * at.first[k] + at.late * at.second[k]);
}

#define TRACER(name, isa, attributes)                                                                                  \
    attributes static void name##_##isa(double *states, size_t count, const cubic *at) {                               \
        name(states, count, at);                                                                                       \
    }

SINEW_FOR_EACH_ISA(TRACER, trace_cubic)

void sinew_interpolate_hermite(sinew_solver *solver, sinew_hermite *hermite, const double *before, double time) {
    static void (*const tracers[SINEW_ISA_COUNT])(double *, size_t, const cubic *) =
        SINEW_BY_ISA(SINEW_ISA_NAME, trace_cubic);
    const sinew_stride *stride = &solver->stride;
    if (!hermite->ready && time == stride->to) return;
    if (!hermite->ready) prepare_hermite(solver, hermite, before);
    if (time == stride->to || time == stride->from) {
        sinew_set_states(solver, time == stride->to ? hermite->after : before);
        return;
    }
    const double step = stride->to - stride->from, part = (time - stride->from) / step, rest = 1 - part;
    tracers[solver->problem.isa](solver->states, solver->count,
                                 &(cubic){before, hermite->after, hermite->slopes[0], hermite->slopes[1],
                                          part * part * (3 - 2 * part), step * part * rest * rest,
                                          -step * part * part * rest});
    sinew_note_move(solver);
}
