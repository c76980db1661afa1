#include "study/steady/leap.h"

#include <sinew/machinery.h>

static const double UNUSED = -1;

struct sinew_leaper {
    sinew_sink sink;
    sinew_frozen *frozen;
    uint32_t *ends; // by state: of the run of states of its kind, whose partners follow each other too
    double *slopes; // NULL if each position is in the tile of its velocity, so that both are done with at once
    double kick, step;
    double *energies; // by the first state of each piece of a run that the sink is given
    SINEW_LIST_OF(uint32_t) pieces;
};

SINEW_INLINE double move_bodies(double *restrict positions, double *restrict velocities, const double *rates,
                                size_t count, double kick, double step) {
    double parts[SINEW_LANES] = {0}, sum = 0;
    size_t k = 0;
    for (; k + SINEW_LANES <= count; k += SINEW_LANES) {
        SINEW_EACH_LANE
        for (size_t lane = 0; lane < SINEW_LANES; lane++) {
            const double velocity = velocities[k + lane] + kick * rates[k + lane];
            velocities[k + lane] = velocity;
            positions[k + lane] += step * velocity;
            parts[lane] += velocity * velocity;
        }
    }
    for (; k < count; k++) {
        velocities[k] += kick * rates[k];
        positions[k] += step * velocities[k];
        sum += velocities[k] * velocities[k];
    }
    for (size_t lane = 0; lane < SINEW_LANES; lane++) sum += parts[lane];
    return sum;
}

SINEW_INLINE void take_segment(sinew_leaper *own, const sinew_segment *segment) {
    const sinew_frozen *frozen = own->frozen;
    double *states = frozen->solver.states;
    const size_t first = (size_t)(segment->states - states), last = first + segment->count;
    for (size_t at = first, end; at < last; at = end) {
        const double *rates = segment->rates + (at - first), step = own->step;
        end = own->ends[at] < last ? own->ends[at] : last;
        if (frozen->kinds[at] == SINEW_VELOCITY)
            own->energies[at] =
                move_bodies(states + frozen->partners[at], states + at, rates, end - at, own->kick, step);
        if (frozen->kinds[at] == SINEW_FIRST_ORDER)
            for (size_t k = 0; k < end - at; k++) states[at + k] += step * rates[k];
    }
}

#define TAKER(name, isa, attributes)                                                                                   \
    attributes static void name##_##isa(sinew_sink *sink, const sinew_segment *segments, size_t count) {               \
        for (size_t k = 0; k < count; k++) take_segment((sinew_leaper *)sink, &segments[k]);                           \
    }
SINEW_FOR_EACH_ISA(TAKER, take)

static bool is_apart(const sinew_frozen *frozen, size_t velocity) {
    const size_t position = frozen->partners[velocity];
    const sinew_variable *a = sinew_variable_of_state(frozen->model, position);
    const sinew_variable *b = sinew_variable_of_state(frozen->model, velocity);
    return a->table != b->table || position - a->cell != velocity - b->cell;
}

sinew_leaper *sinew_make_leaper(sinew_frozen *frozen) {
    static void (*const takers[SINEW_ISA_COUNT])(sinew_sink *, const sinew_segment *, size_t) =
        SINEW_BY_ISA(SINEW_ISA_NAME, take);
    sinew_arena *scratch = &frozen->model->scratch;
    const size_t count = frozen->count;
    sinew_leaper own = {.sink = {takers[frozen->solver.plan->isa]},
                        .frozen = frozen,
                        .ends = SINEW_NEW(scratch, uint32_t, count),
                        .energies = SINEW_NEW(scratch, double, count)};
    bool bodies = false, apart = false;
    for (size_t k = count; k-- > 0;) {
        const bool goes_on = k + 1 < count && frozen->kinds[k + 1] == frozen->kinds[k] &&
                             frozen->partners[k + 1] == frozen->partners[k] + 1;
        own.ends[k] = goes_on ? own.ends[k + 1] : (uint32_t)k + 1;
        own.energies[k] = UNUSED;
        if (frozen->kinds[k] != SINEW_VELOCITY) continue;
        if (frozen->partners[k] == k) return NULL;
        bodies = true;
        apart = apart || is_apart(frozen, k);
    }
    if (apart) own.slopes = SINEW_NEW(scratch, double, count);
    return bodies ? sinew_duplicate(scratch, &own, 1, sizeof own) : NULL;
}

double sinew_leap(sinew_leaper *leaper, double kick, double step) {
    sinew_frozen *frozen = leaper->frozen;
    leaper->kick = kick, leaper->step = step;
    frozen->solver.plan->evaluated = false;
    if (leaper->slopes) {
        sinew_find_slopes(&frozen->solver, frozen->sim->time, leaper->slopes);
        sinew_feed_sink(&frozen->solver, &leaper->sink, leaper->slopes);
    } else {
        sinew_set_plan_time(frozen->solver.plan, frozen->sim->time, frozen->sim->time);
        sinew_derive(frozen->solver.plan, &leaper->sink);
    }
    const bool listed = leaper->pieces.count > 0; // they are the same in every step
    for (uint32_t k = 0; !listed && k < frozen->count; k++)
        if (leaper->energies[k] != UNUSED) SINEW_APPEND(&frozen->model->scratch, leaper->pieces, k);
    double energy = 0;
    for (size_t k = 0; k < leaper->pieces.count; k++) energy += leaper->energies[leaper->pieces.items[k]];
    return energy;
}

void sinew_halt(const sinew_leaper *leaper, double step) {
    const sinew_frozen *frozen = leaper->frozen;
    for (size_t at = 0; at < frozen->count; at = leaper->ends[at]) {
        if (frozen->kinds[at] != SINEW_VELOCITY) continue;
        double *positions = frozen->solver.states + frozen->partners[at], *velocities = frozen->solver.states + at;
        const size_t count = leaper->ends[at] - at;
        for (size_t k = 0; k < count; k++) positions[k] -= step * velocities[k];
        memset(velocities, 0, count * sizeof *velocities);
    }
}
