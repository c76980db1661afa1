// Pseudo-transient continuation: implicit Euler steps that grow without bound. They damp every motion, keep linear
// invariants exactly, and cope with a singular Jacobian.
//
// Under forces that have a potential, I - step J is symmetric but for its scaling, so it has a negative pivot for each
// mode that grows faster than 1/step. A step so long would climb to the ridge, so it is shortened and the part is
// pushed down that mode. Other models may have such pivots by chance.
#include "model/cells.h"
#include "study/steady/search.h"

enum { MOST_STEPS = 20000, MOST_REJECTIONS = 60, CAREFUL_STEPS = 200, COASTING_STEPS = 1000, MOST_CHORDS = 12 };
enum { WARNINGS_BETWEEN_PUSHES = 16, INVERSE_ITERATIONS = 24, MOST_PUSHES = 50, FIRST_SETBACKS = 4 };
enum { MOST_REFINEMENTS = 40, MOST_IDLE_STEPS = 200 };

static const double FIRST_STEP = 0.5, AGES = 1e15, LONGEST_STEP = 1e40;
static const double LEAST_LEAK = 1e-12, MOST_LEAK = 1e-10; // that a step aims for, and accepts
static const double CAREFUL_MOVE = 0.02, NEAR = 1e-4, STILL = 1e-9, NUDGE = 1e-8, PUSH = 1e-5, RUNAWAY = 1e9;

typedef struct progress {
    size_t steps, rejections, warnings;
    size_t idle_steps;     // in a row, that have hardly moved it
    double growth, wanted; // of the next step over this one; and the step, before a warning shortened it
    double energy;         // of the motion after the latest step
    double size, travel;   // of the latest move, and of all since a push off an equilibrium
    double last;           // the size of the latest correction of this step
    bool narrowed;         // its scales, just before this step
    bool creeps;           // along a mode that is too slow for is_balanced()
    bool refining;
    bool settled, distrusts, probing, stepping, polishing, is_done;
} progress;

typedef struct continuation {
    sinew_search *search;
    progress *ways;
    bool moved; // some part, since the Jacobian was found
} continuation;

static progress *way_of(const continuation *work, const sinew_subsystem *part) {
    return &work->ways[part - work->search->parts];
}

static bool has_run_away(const sinew_search *search, const sinew_subsystem *part, size_t state) {
    const bool position = search->frozen->kinds[state] == SINEW_POSITION;
    return fabs(search->states[state]) > (position ? RUNAWAY * part->reach : 1e100) ||
           !(fabs(search->slopes[state]) < 1e100);
}

// With `stalls`, the part waits until it is known whether a switch holds it.
static void give_up(sinew_search *search, sinew_subsystem *part, const char *verdict, bool stalls) {
    sinew_model *model = search->frozen->model;
    size_t state = part->states[0];
    EACH_STATE(part, k)
        if (!has_run_away(search, part, state) &&
            (has_run_away(search, part, k) ||
             fabs(search->slopes[k]) * search->weights[k] > fabs(search->slopes[state]) * search->weights[state]))
            state = k;
    const sinew_place *place = NULL;
    const char *name = sinew_cell_name(model, (uint32_t)state + SINEW_FIRST_STATE, &place);
    const char *failure = sinew_print(&model->scratch, "%s: %s is at %.6g, and its rate of change is %.3g", verdict,
                                      name, search->states[state], search->slopes[state]);
    if (stalls)
        part->stall = failure, part->culprit = place, part->active = false;
    else
        sinew_give_up(search, part, place, failure);
}

static void check_progress(sinew_search *search, sinew_subsystem *part, const progress *way) {
    bool away = part->step * part->rate > LONGEST_STEP;
    EACH_STATE(part, k) away |= has_run_away(search, part, k);
    if (away)
        give_up(search, part, "found no equilibrium", false);
    else if (part->pushes > MOST_PUSHES)
        give_up(search, part, "found only equilibria that are unstable", false);
    else if (way->steps > MOST_STEPS || way->rejections > MOST_REJECTIONS ||
             (search->may_stall && way->idle_steps > MOST_IDLE_STEPS))
        give_up(search, part, "the search for an equilibrium did not converge", search->may_stall);
    if (way->steps > 0) part->progress = 0.8 + 0.2 * log(way->size + STILL) / log(STILL);
}

static void move_part(continuation *work, sinew_subsystem *part, const double *move, double factor) {
    sinew_search *search = work->search;
    EACH_STATE(part, k) search->trial[k] = search->states[k] + factor * move[k];
    sinew_place_part(search, part, search->trial);
    way_of(work, part)->travel += way_of(work, part)->size = fabs(factor) * sinew_relative_size(search, part, move);
    work->moved = true;
}

static void hand_back(sinew_subsystem *part) {
    part->returns = true;
    part->active = false;
}

// How far a correction of this size may move what the part conserves, through the rounding of the Jacobian.
static double leak_of(const sinew_subsystem *part, double size) {
    return part->has_bodies ? 0 : fmin(DBL_EPSILON * part->step * part->rate, 1) * size;
}

// ---- Modes that grow ----

// To the side that the part leans to, or came from.
static void push(continuation *work, sinew_subsystem *part, const double *mode) {
    sinew_search *search = work->search;
    progress *way = way_of(work, part);
    double agreement = 0, heaviest = 0;
    EACH_STATE(part, k) {
        const double own = mode[k] * search->weights[k];
        agreement +=
            own * search->weights[k] * (way->settled ? search->start[k] - search->states[k] : search->slopes[k]);
        if (fabs(own) > fabs(heaviest)) heaviest = own;
    }
    move_part(work, part, mode,
              copysign((way->settled ? PUSH : NUDGE) / heaviest, agreement != 0 ? agreement : heaviest));
    if (way->settled) part->pushes++, way->travel = 0;
    if (way->settled && part->relaxed) hand_back(part);
    way->settled = false, way->growth = 1;
}

// Inverse iteration. The step is just short enough for the pivots, so a mode that grows does so by 4/3 in each round.
// Whatever the part conserves comes through a round unchanged, and so drops out of the last difference.
static void probe_modes(continuation *work) {
    sinew_search *search = work->search;
    double *mode = search->move, *before = search->correction;
    EACH_ACTIVE(search, part) sinew_scatter_part(search, part, way_of(work, part)->probing, mode);
    for (int round = 0; round < INVERSE_ITERATIONS; round++) {
        memcpy(before, mode, search->count * sizeof *mode);
        sinew_solve_search(search, mode);
    }
    EACH_ACTIVE(search, part) {
        progress *way = way_of(work, part);
        if (!way->probing) continue;
        const double size = sinew_relative_size(search, part, mode);
        way->distrusts = !(size > 1.2 * sinew_relative_size(search, part, before) && size > 1);
        EACH_STATE(part, k) mode[k] -= before[k];
        // The first warning may be only of a strain that is about to go.
        if (!way->distrusts && (way->settled || way->warnings > WARNINGS_BETWEEN_PUSHES)) push(work, part, mode);
        if (way->distrusts) part->step = way->wanted;
        way->wanted = 0;
    }
}

// Chooses what the part does with the new factors. It is done once it has settled, and a long step finds it stable.
static void heed_pivots(sinew_subsystem *part, progress *way) {
    way->probing = way->stepping = false;
    if (part->warned && leak_of(part, 1) > 0.01) { // the pivot is lost in rounding
        part->step /= 4;
        way->growth = 0.8;
    } else if (part->warned && !way->distrusts && part->step * part->rate > 1e-3) {
        if (way->wanted == 0 && (way->warnings++ % WARNINGS_BETWEEN_PUSHES == 0 || way->settled))
            way->wanted = part->step;
        part->step /= 4;
        way->growth = 0.8;
    } else if (way->wanted > 0) {
        way->probing = true;
    } else if (way->settled) {
        way->is_done = way->distrusts || part->step * part->rate >= SINEW_LONG_STEP / 2;
        part->step = SINEW_LONG_STEP / part->rate;
    } else {
        way->stepping = true;
    }
}

// ---- Steps ----

// A step of Newton's method for the implicit Euler step that has gone by `move`, into `correction`.
static void correct(continuation *work) {
    sinew_search *search = work->search;
    for (size_t k = 0; k < search->count; k++) search->trial[k] = search->states[k] + search->move[k];
    sinew_frozen_slopes(search->frozen, search->trial, search->correction);
    EACH_ACTIVE(search, part) {
        const progress *way = way_of(work, part);
        EACH_STATE(part, k)
            search->correction[k] =
                way->stepping || way->polishing ? part->step * search->correction[k] - search->move[k] : 0;
    }
    sinew_solve_search(search, search->correction);
}

// Kinetic damping, as in the relaxation. What is left of a motion that has died down is rounding, which long steps
// would turn into a drift.
static void damp(sinew_search *search, const sinew_subsystem *part, progress *way) {
    double energy = 0, left = 0;
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] == SINEW_VELOCITY)
            energy += search->states[k] * search->states[k],
                left = fmax(left, fabs(search->states[k]) / search->scales[k]);
    const bool stops = part->coasts && way->steps < COASTING_STEPS ? left < 1e-10 : energy <= 1.0001 * way->energy;
    way->energy = stops ? 0 : energy;
    if (stops) sinew_stop_part(search, part);
}

// Stiff springs make a narrow valley of a slow mode, as in a wrinkle. Where that bends, a straight step gets hardly
// further than leapfrog does, at hundreds of times the cost. So the two take turns, and those of these steps double.
static void note_setback(sinew_subsystem *part) {
    part->setbacks++;
    if (sinew_can_leap(part) && !part->coasts && part->setbacks >= FIRST_SETBACKS &&
        (part->setbacks & (part->setbacks - 1)) == 0)
        hand_back(part);
}

// The rates themselves keep a conserved sum, so further iterations take back what the earlier ones have leaked.
static void refine_steps(continuation *work) {
    sinew_search *search = work->search;
    EACH_ACTIVE(search, part)
        way_of(work, part)->refining = way_of(work, part)->stepping && way_of(work, part)->size <= 0.5;
    for (int round = 0, count = 0; round < MOST_REFINEMENTS; round++, count = 0) {
        EACH_ACTIVE(search, part)
            count += way_of(work, part)->refining &= leak_of(part, way_of(work, part)->last) > LEAST_LEAK;
        if (count == 0) break;
        correct(work);
        EACH_ACTIVE(search, part) {
            progress *way = way_of(work, part);
            const double size = sinew_relative_size(search, part, search->correction);
            if (!(way->refining &= round == 0 ? isfinite(size) : size < way->last)) continue;
            EACH_STATE(part, k) search->move[k] += search->correction[k];
            way->last = size;
        }
    }
}

// Two iterations, which are judged by the second's size over the first's. Moves are short at first, so as not to jump
// over a thin obstacle.
static void take_steps(continuation *work) {
    sinew_search *search = work->search;
    double *move = memset(search->move, 0, search->count * sizeof(double)), *correction = search->correction;
    for (int round = 0; round < 2; round++) {
        correct(work);
        EACH_ACTIVE(search, part) {
            progress *way = way_of(work, part);
            const double size = sinew_relative_size(search, part, correction);
            way->last = size;
            if (way->stepping) way->size = round == 0 ? size : size / (way->size + 1e-2 * STILL);
            EACH_STATE(part, k) move[k] += correction[k];
        }
    }
    refine_steps(work);
    for (size_t k = 0; k < search->count; k++) search->trial[k] = search->states[k] + move[k];
    sinew_frozen_slopes(search->frozen, search->trial, correction);
    EACH_ACTIVE(search, part) {
        progress *way = way_of(work, part);
        if (!way->stepping) continue;
        const double bend = way->size;
        bool sound = bend <= 0.5 && !isnan(sinew_relative_size(search, part, correction)) &&
                     leak_of(part, way->last) <= MOST_LEAK * fmax(sinew_relative_size(search, part, move), 1);
        EACH_STATE(part, k)
            sound &= way->steps >= CAREFUL_STEPS || search->frozen->kinds[k] != SINEW_POSITION ||
                     fabs(move[k]) <= CAREFUL_MOVE * fmax(search->scales[k], 1);
        way->rejections = sound ? 0 : way->rejections + 1;
        way->growth = sound ? fmin(1.5 * way->growth, bend < 0.02 ? 4 : bend < 0.2 ? 1.5 : 1.1) : 0.8;
        way->stepping = sound;
        if (!sound) part->step /= 3;
        if (bend > 0.5) note_setback(part);
        if (!sound) continue;
        move_part(work, part, move, 1);
        damp(search, part, way);
        way->steps++;
        way->idle_steps = way->size < STILL ? way->idle_steps + 1 : 0;
    }
}

// Near the end, more steps with the same factors cost far less than new ones.
static void polish(continuation *work) {
    sinew_search *search = work->search;
    memset(search->move, 0, search->count * sizeof(double));
    for (int round = 0, count = 0; round < MOST_CHORDS; round++, count = 0) {
        EACH_ACTIVE(search, part) {
            progress *way = way_of(work, part);
            if (round == 0)
                way->polishing = way->stepping && way->size < NEAR && part->step * part->rate > 100 &&
                                 leak_of(part, way->size) < LEAST_LEAK;
            count += way->polishing &= way->size > 1e-14;
        }
        if (count == 0) break;
        correct(work);
        EACH_ACTIVE(search, part) {
            progress *way = way_of(work, part);
            way->polishing &= sinew_relative_size(search, part, search->correction) < way->size / 2;
            if (way->polishing) move_part(work, part, search->correction, 1);
        }
    }
    EACH_ACTIVE(search, part) way_of(work, part)->polishing = false;
}

// Whether each slope is within the rounding of its terms. A position's is its velocity, which the last move tests.
static bool is_balanced(const sinew_search *search, const sinew_subsystem *part) {
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] != SINEW_POSITION &&
            !(fabs(search->slopes[k]) <= SINEW_BALANCED * sinew_size_of_terms(search, part, k)))
            return false;
    return true;
}

// A mode that only seemed to grow, by the Jacobian's errors, is known by the part staying where it was pushed.
static void judge_rest(continuation *work) {
    sinew_search *search = work->search;
    sinew_set_states(&search->frozen->solver, search->states);
    sinew_restore_invariants(search->frozen);
    memcpy(search->states, search->frozen->solver.states, search->count * sizeof(double));
    sinew_frozen_slopes(search->frozen, search->states, search->slopes);
    EACH_ACTIVE(search, part) {
        progress *way = way_of(work, part);
        if (!way->stepping) continue;
        way->settled =
            way->size < STILL && ((is_balanced(search, part) && !way->creeps) || part->step * part->top_rate > AGES);
        way->narrowed = way->settled && !way->narrowed && sinew_narrow_scales(search, part);
        way->settled &= !way->narrowed;
        way->distrusts = way->settled ? way->travel < 10 * PUSH : way->distrusts;
        way->is_done =
            way->settled && !part->warned && part->step * part->rate > SINEW_LONG_STEP / 2 && leak_of(part, 1) < 1e-6;
        part->step = way->settled ? SINEW_LONG_STEP / part->rate : way->growth * part->step;
    }
}

// Only a neutral mode comes through the last factors again and again. Without one, no later test needs new factors.
static void finish_parts(continuation *work) {
    sinew_search *search = work->search;
    bool any = false;
    EACH_ACTIVE(search, part) any |= way_of(work, part)->is_done;
    if (!any) return;
    memset(search->move, 0, search->count * sizeof(double));
    EACH_ACTIVE(search, part) sinew_scatter_part(search, part, !part->is_partial, search->move);
    for (int round = 0; round < SINEW_PROJECTIONS; round++) sinew_solve_search(search, search->move);
    EACH_ACTIVE(search, part) {
        progress *way = way_of(work, part);
        if (way->is_done)
            part->is_isolated = !part->is_partial && sinew_relative_size(search, part, search->move) < STILL;
        part->may_creep = way->is_done && !part->is_isolated && !part->has_bodies && !part->is_partial;
    }
    sinew_find_creep(search);
    EACH_ACTIVE(search, part) {
        progress *way = way_of(work, part);
        if (part->may_creep && way->creeps)
            give_up(search, part, "the rates are too far apart for steady to follow the slowest", false);
        if (part->may_creep) way->creeps = true, way->is_done = way->settled = false;
        part->active = !way->is_done;
    }
}

void sinew_continue_parts(sinew_search *search) {
    continuation work = {search, SINEW_NEW(&search->frozen->model->scratch, progress, search->part_count), false};
    if (!sinew_search_goes_on(search)) return;
    sinew_examine(search, true);
    EACH_ACTIVE(search, part) {
        *way_of(&work, part) = (progress){.growth = 2, .travel = INFINITY};
        part->step = (part->relaxed ? SINEW_LONG_STEP : FIRST_STEP) / part->rate;
        part->returns = part->is_isolated = false;
        part->top_rate = part->rate;
        // Long steps are beyond GMRES on partial factors, so there the relaxation has gone all the way.
        part->active = !(part->is_partial && part->relaxed &&
                         sinew_relative_size(search, part, search->slopes) < 1e-12 * part->rate);
    }
    while (sinew_search_goes_on(search)) {
        if (work.moved) sinew_examine(search, true);
        work.moved = false;
        EACH_ACTIVE(search, part) check_progress(search, part, way_of(&work, part));
        sinew_factor_search(search);
        bool probing = false, stepping = false;
        EACH_ACTIVE(search, part) {
            progress *way = way_of(&work, part);
            heed_pivots(part, way);
            probing |= way->probing, stepping |= way->stepping;
        }
        if (probing) probe_modes(&work);
        if (stepping) {
            take_steps(&work);
            polish(&work);
            judge_rest(&work);
        }
        finish_parts(&work);
    }
}
