// Leapfrog near its limit of stability. It takes one evaluation for each step, in which it moves the plan's states tile
// by tile as their derivatives come out. It serves twice:
//
// - It follows the own motion of stiff or colliding bodies, for as long as that fades.
// - It relaxes bodies by kinetic damping, which stops them dead whenever their motion has passed its peak, and so needs
//   no coefficient.
#include "plan/group.h"
#include "study/steady/search.h"

#include <sinew/machinery.h>

enum { FIRST_CHECK = 16, LONGEST_GAP = 256, HASTY_STEPS = 4, HASTY_STOPS = 8, STEPS_FOR_ROOT = 400, MOST_ROUNDS = 8 };
enum {
    LEAST_GRACE = 1024,
    MOST_GRACE = 8192
}; // steps before an own motion must fade: twice as many as it has grown for

static const double STIR = 1e-7, FARTHEST = 1e3, SHIFTING = 1e-6, CALM = 1e-3;
static const double SLUMPED = 0.3; // of the motion of a heap, which may then creep for long in avalanches

static const double AT_REST = 1e-7;
static const double RELAXED = 1e-5, RELAXED_UNAIDED = 1e-11; // with whole factors to finish the job, and without

// A position is led by a share of its kick, which damps the fastest modes, and a peak counts once the energy has fallen
// to a share of it. A heap of bodies creeps for as long as it rattles, and slides on best if it is seldom stopped.
static const struct {
    double lead, past_peak, step;
} DAMPING[] = {{0, 1, SINEW_LEAP}, {0.5, 0.3, 1.17}}; // by whether its bodies collide

typedef struct motion {
    double kick, step, caution;
    double energy, latest, highest, peak;
    size_t since_stop, hasty_stops;
    double grace;
    double longest_move; // from one check to the next
    double left;         // the least share of the motion that has been left at a check
} motion;

typedef struct leapfrog {
    sinew_sink sink;
    sinew_search *search;
    bool damps;
    double *states; // the plan's own
    double *unseen; // by state: the velocities that are kept from the model
    motion *motions;
    uint32_t *ends;   // by state: of the run of its part and kind, whose partners follow each other too
    double *energies; // by the first state of each piece of a run that the sink is given; else negative
    SINEW_LIST_OF(uint32_t) pieces;
    bool apart; // some position is not in the tile of its velocity, so the two cannot be moved at once
    size_t steps;
} leapfrog;

static motion *motion_of(const leapfrog *work, const sinew_subsystem *part) {
    return &work->motions[part - work->search->parts];
}

// Beside kinetic damping the model's own would only make the slow modes creep, so it is shown bodies at rest. But a
// state of first order, such as the shear of a contact, may have to follow their motion.
static double *velocities_of(const leapfrog *work, const sinew_subsystem *part) {
    return part->has_first_order || !work->damps ? work->states : work->unseen;
}

// ---- A step ----

SINEW_INLINE double move_bodies(double *restrict positions, double *restrict velocities, const double *rates,
                                size_t count, double kick, double step, double lead) {
    double parts[SINEW_LANES] = {0}, sum = 0;
    size_t k = 0;
    for (; k + SINEW_LANES <= count; k += SINEW_LANES) {
        SINEW_EACH_LANE
        for (size_t lane = 0; lane < SINEW_LANES; lane++) {
            const double change = kick * rates[k + lane], velocity = velocities[k + lane] += change;
            positions[k + lane] += step * (velocity + lead * change);
            parts[lane] += velocity * velocity;
        }
    }
    for (; k < count; k++) {
        const double change = kick * rates[k];
        positions[k] += step * ((velocities[k] += change) + lead * change);
        sum += velocities[k] * velocities[k];
    }
    for (size_t lane = 0; lane < SINEW_LANES; lane++) sum += parts[lane];
    return sum;
}

SINEW_INLINE void take_segment(leapfrog *work, const sinew_segment *segment) {
    const sinew_frozen *frozen = work->search->frozen;
    double *states = work->states;
    const size_t first = (size_t)(segment->states - states), last = first + segment->count;
    for (size_t at = first, end; at < last; at = end) {
        const sinew_subsystem *part = work->search->part_of[at];
        end = work->ends[at] < last ? work->ends[at] : last;
        if (!part || !part->active || part->is_aside) continue;
        const motion *own = motion_of(work, part);
        const double *rates = segment->rates + (at - first), step = own->step;
        if (frozen->kinds[at] == SINEW_VELOCITY)
            work->energies[at] = move_bodies(states + frozen->partners[at], velocities_of(work, part) + at, rates,
                                             end - at, own->kick, step, work->damps * DAMPING[part->collides].lead);
        if (frozen->kinds[at] == SINEW_FIRST_ORDER)
            for (size_t k = 0; k < end - at; k++) states[at + k] += step * rates[k];
    }
}

#define TAKER(name, isa, attributes)                                                                                   \
    attributes static void name##_##isa(sinew_sink *sink, const sinew_segment *segments, size_t count) {               \
        for (size_t k = 0; k < count; k++) take_segment((leapfrog *)sink, &segments[k]);                               \
    }
SINEW_FOR_EACH_ISA(TAKER, take)

// The pieces are the same in every step and on any threads, and so is the sum of their energies.
static void leap(leapfrog *work) {
    sinew_search *search = work->search;
    sinew_solver *solver = &search->frozen->solver;
    if (work->apart) {
        sinew_frozen_slopes(search->frozen, work->states, search->move);
        sinew_feed_sink(solver, &work->sink, search->move);
    } else {
        sinew_derive_into(solver, search->frozen->sim->time, &work->sink);
    }
    for (uint32_t k = 0; work->steps == 0 && k < search->count; k++)
        if (!(work->energies[k] < 0)) SINEW_APPEND(&search->frozen->model->scratch, work->pieces, k);
    for (const uint32_t *k = work->pieces.items; k < work->pieces.items + work->pieces.count; k++)
        motion_of(work, search->part_of[*k])->energy += work->energies[*k];
    work->steps++;
}

// ---- The own motion ----

// Each step kicks for the one before, and so momentum is exactly what drag turns into distance. The last is taken back.
static void end_motion(const leapfrog *work, sinew_subsystem *part, sinew_outcome outcome) {
    sinew_search *search = work->search;
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] == SINEW_POSITION)
            search->states[k] -= motion_of(work, part)->kick * search->states[search->frozen->partners[k]];
    part->outcome = outcome;
    part->active = false;
}

// Both the speeds and the `move` since the last check must fade, since a vibration may hide either. Where no factors
// can tell how far the rest would coast, it is followed until there is none.
static void judge_fading(const leapfrog *work, sinew_subsystem *part, double move) {
    motion *own = motion_of(work, part);
    if (move > own->longest_move) own->grace = fmin(2 * (double)work->steps, MOST_GRACE);
    own->highest = fmax(own->highest, own->latest), own->longest_move = fmax(own->longest_move, move);
    const double left = fmax(sqrt(own->latest / own->highest), move / own->longest_move);
    const double enough = part->collides || part->is_partial ? AT_REST : SINEW_FADED;
    own->left = fmin(own->left, left), own->latest = 0;
    part->progress = 0.2 * log(own->left) / log(enough);
    if (left > enough && (double)work->steps < fmax(own->grace, LEAST_GRACE) - SINEW_STEPS_TO_FADE * log(left)) return;
    const bool has_faded = own->left <= (part->collides ? SLUMPED : SINEW_FADED);
    end_motion(work, part, has_faded ? SINEW_HAS_FADED : SINEW_STILL_MOVING);
    part->most_energy = has_faded ? own->highest : 0;
    if (left <= AT_REST) sinew_stop_part(work->search, part);
}

// ---- Kinetic damping ----

static void stop(const leapfrog *work, const sinew_subsystem *part, double back) {
    double *velocities = velocities_of(work, part);
    const sinew_frozen *frozen = work->search->frozen;
    for (const uint32_t *first = part->states; first < part->states + part->count; first += work->ends[*first] - *first)
        for (size_t k = *first, end = work->ends[k], position = frozen->partners[k];
             frozen->kinds[*first] == SINEW_VELOCITY && k < end; k++, position++)
            work->states[position] -= back * velocities[k], velocities[k] = 0;
    motion *own = motion_of(work, part);
    own->latest = 0, own->since_stop = 0;
    own->kick = own->step / 2;
}

// Implicit steps go on from here, unless they would have to do so on partial factors.
static void leave(const leapfrog *work, sinew_subsystem *part, bool at_rest) {
    const motion *own = motion_of(work, part);
    const bool is_lost = !at_rest && part->is_partial && fmax(own->peak, own->latest) > CALM * own->highest;
    stop(work, part, 0);
    if (isfinite(own->energy)) sinew_place_part(work->search, part, work->states);
    if (is_lost)
        sinew_give_up(work->search, part, NULL,
                      "found no equilibrium: the model is still moving as the search ends, so it may be falling or "
                      "sliding for ever");
    part->relaxed = at_rest;
    part->active = false;
}

// Stops that come at once, again and again, mean that the step is unstable.
static void follow_energy(const leapfrog *work, sinew_subsystem *part) {
    motion *own = motion_of(work, part);
    own->since_stop++;
    own->kick = own->step;
    if (!work->damps || !(own->energy <= DAMPING[part->collides].past_peak * own->latest)) {
        own->highest = fmax(own->highest, own->latest = fmax(own->latest, own->energy));
        return;
    }
    own->peak = own->latest;
    own->hasty_stops = own->since_stop <= HASTY_STEPS && own->peak > 0 ? own->hasty_stops + 1 : 0;
    stop(work, part, own->step);
    if (own->hasty_stops % HASTY_STOPS == HASTY_STOPS - 1) own->caution *= 1.25, own->step /= 1.25, own->kick /= 1.25;
    const double share = part->is_partial ? RELAXED_UNAIDED : RELAXED;
    if (own->peak > 0) part->progress = 0.2 + 0.3 * log(own->peak / own->highest) / log(share);
    const double rounding = 1e-15 * part->rate / work->search->weights[part->states[0]];
    if (own->peak <= fmax(share * share * own->highest, (double)part->count * rounding * rounding) &&
        (!part->is_partial || work->steps > LONGEST_GAP))
        leave(work, part, true);
}

// The steps that a sheet needs grow as its width. Wrinkles and heaps go on shifting when all else is still, and
// implicit steps follow that at far greater cost.
static bool has_had_its_steps(const leapfrog *work, const sinew_subsystem *part) {
    const motion *own = motion_of(work, part);
    const bool shifting = fmax(own->peak, own->latest) < SHIFTING * own->highest;
    return (double)work->steps > (shifting ? MOST_ROUNDS : 1) * STEPS_FOR_ROOT * sqrt((double)part->count);
}

// ---- Checks ----

// Keeps the states, or goes back if they have run away.
static void keep_states(const leapfrog *work, sinew_subsystem *part) {
    sinew_search *search = work->search;
    motion *own = motion_of(work, part);
    double farthest = 0, move = 0;
    EACH_STATE(part, k) {
        if (search->frozen->kinds[k] != SINEW_POSITION) continue;
        const double own_move = fabs(work->states[k] - search->states[k]);
        if (!(fabs(work->states[k]) <= farthest)) farthest = fabs(work->states[k]);
        if (own_move > move) move = own_move;
    }
    const bool has_run_away = !(farthest < 1e6 * part->reach) || isnan(sinew_relative_size(search, part, work->states));
    if (has_run_away) {
        EACH_STATE(part, k) work->states[k] = search->states[k];
        *own = (motion){.caution = 2 * own->caution, .step = own->step / 2, .left = 1};
        if (work->damps) stop(work, part, 0);
    }
    sinew_place_part(search, part, work->states);
    if (!work->damps) {
        if (work->steps > 0) judge_fading(work, part, has_run_away ? 0 : move);
    } else if ((farthest > FARTHEST * part->reach && own->highest > 0) || has_had_its_steps(work, part)) {
        leave(work, part, false);
    }
}

// Fits each step to the fastest mode, and in the own motion to the damping of that mode too.
static void fit_steps(const leapfrog *work, double longest_step) {
    sinew_search *search = work->search;
    double *velocities = search->correction, *drag = search->move;
    sinew_examine(search, false);
    if (!work->damps) {
        for (size_t k = 0; k < search->count; k++)
            velocities[k] = search->frozen->kinds[k] == SINEW_VELOCITY ? search->fastest[k] : 0;
        sinew_multiply_search(search, velocities, drag);
    }
    EACH_ACTIVE(search, part) {
        motion *own = motion_of(work, part);
        const double damping = work->damps ? 0
                                           : sinew_size_of_kind(search, part, drag, SINEW_VELOCITY) /
                                                 (sinew_relative_size(search, part, velocities) + DBL_MIN);
        const double stable = DAMPING[part->collides].step / (part->rate + fmin(damping / 2, part->rate));
        const double step = fmin(stable, part->is_solid ? longest_step : INFINITY) / own->caution;
        own->step = own->step > 0 ? fmin(step, 2 * own->step) : step;
        if (work->damps) own->kick = own->since_stop > 0 ? own->step : own->step / 2;
    }
}

// Breaks a symmetry that would hold a part on a ridge, where its pivots cannot tell. The push is what its own forces
// make of a random displacement, so it keeps momentum, rails and fixed bodies.
static void stir(const leapfrog *work) {
    sinew_search *search = work->search;
    EACH_ACTIVE(search, part) sinew_scatter_part(search, part, part->is_partial * STIR, search->move);
    sinew_multiply_search(search, search->move, search->move);
    EACH_ACTIVE(search, part)
        EACH_STATE(part, k)
            if (search->frozen->kinds[k] == SINEW_VELOCITY)
                (part->has_first_order ? search->states : work->unseen)[k] +=
                    motion_of(work, part)->step * search->move[k];
}

static void find_runs(leapfrog *work) {
    const sinew_search *search = work->search;
    const sinew_frozen *frozen = search->frozen;
    for (size_t k = search->count; k-- > 0;) {
        const bool goes_on = k + 1 < search->count && frozen->kinds[k + 1] == frozen->kinds[k] &&
                             frozen->partners[k + 1] == frozen->partners[k] + 1 &&
                             search->part_of[k + 1] == search->part_of[k];
        work->ends[k] = goes_on ? work->ends[k + 1] : (uint32_t)k + 1;
        work->energies[k] = -1;
        if (frozen->kinds[k] != SINEW_VELOCITY) continue;
        const sinew_variable *a = sinew_variable_of_state(frozen->model, frozen->partners[k]);
        const sinew_variable *b = sinew_variable_of_state(frozen->model, k);
        work->apart |= a->table != b->table || frozen->partners[k] - a->cell != k - b->cell;
    }
}

static void take_leaps(sinew_search *search, bool damps) {
    if (!sinew_search_goes_on(search)) return;
    static void (*const takers[SINEW_ISA_COUNT])(sinew_sink *, const sinew_segment *, size_t) =
        SINEW_BY_ISA(SINEW_ISA_NAME, take);
    sinew_solver *solver = &search->frozen->solver;
    sinew_arena *scratch = &search->frozen->model->scratch;
    leapfrog work = {.sink = {takers[solver->plan->isa]},
                     .search = search,
                     .damps = damps,
                     .states = solver->states,
                     .unseen = SINEW_NEW(scratch, double, search->count),
                     .motions = SINEW_NEW(scratch, motion, search->part_count),
                     .ends = SINEW_NEW(scratch, uint32_t, search->count),
                     .energies = SINEW_NEW(scratch, double, search->count)};
    find_runs(&work);
    EACH_ACTIVE(search, part) {
        *motion_of(&work, part) = (motion){.caution = 1, .highest = part->most_energy, .left = 1};
        part->most_energy = 0;
        if (damps) sinew_stop_part(search, part);
    }
    sinew_set_states(solver, search->states);
    const double longest_step =
        sinew_step_for_all(solver->plan); // contacts show in the rate only once they have closed
    for (size_t next_check = 0; sinew_search_goes_on(search);) {
        if (work.steps == next_check) {
            EACH_ACTIVE(search, part) keep_states(&work, part);
            fit_steps(&work, longest_step);
            if (damps && next_check <= LONGEST_GAP) stir(&work);
            sinew_set_states(solver, search->states);
            next_check += next_check == 0 ? FIRST_CHECK : next_check < LONGEST_GAP ? 3 * next_check : LONGEST_GAP;
        }
        EACH_ACTIVE(search, part) motion_of(&work, part)->energy = 0;
        leap(&work);
        EACH_ACTIVE(search, part) follow_energy(&work, part);
    }
}

void sinew_follow_by_leapfrog(sinew_search *search) {
    take_leaps(search, false);
}

void sinew_relax_parts(sinew_search *search) {
    take_leaps(search, true);
}
