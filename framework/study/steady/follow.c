// Each part's own motion, with the time held still, by the extrapolated midpoint rule. Where the part is stiff the rule
// is linearly implicit (Bader and Deuflhard).
#include "plan/group.h"
#include "study/steady/search.h"

#include <sinew/machinery.h>

enum {
    LEVELS = 4,
    MOST_STEPS = 16000,
    EVALUATIONS = 26,       // in a step
    STEPS_FOR_RADIAN = 16,  // at most, where they are spent on the motion itself
    FUTILE_STEPS = 8,       // in a row, before leapfrog takes over
    STEPS_FOR_IMPACT = 96,  // likewise, in a part whose laws may change
    LINEAR_STEPS = 64,      // likewise, in a vibration that stays linear
    MOST_SAVED_STEPS = 256, // of those that leapfrog would have spent so far, which impacts may take as well
    TRIALS = 4,             // implicit steps that it takes to reach a length that pays
    UNDAMPED_STEPS = 48,
    FIRST_SPAN = 16,
    FIRST_WINDOW = 256,
    LONGEST_WINDOW = 1024
};

static const double TOLERANCE = 1e-9, ROUGH_TOLERANCE = 1e-6, RESTING_STEP = 1e4, FAR = 1e5;
static const double STIFF_STEP = 3, VIBRATING_STEP = 0.3; // the fastest mode holds explicit steps between these
static const double MOST_BEND = 0.25;             // of the change in the forces, over a motion that counts as linear
static const double INSTANT = 1e-11;              // a step that passes whatever its error
static const double STILL = 1e-10, SLIGHT = 1e-3; // of the whole motion, when it counts as over: exactly, and roughly

typedef struct trajectory {
    bool implicit;
    double step, wanted;        // the second may be too long for the explicit rule
    double credit;              // for implicit steps, counted in explicit ones
    double waited;              // explicit steps that were held short for want of it
    double loss, energy, kicks; // of the velocities; the last is of their change in a step
    double most_energy, time;
    size_t steps, window_end, span_end;
    size_t futile_steps;                // in a row
    double futile_energy, futile_kicks; // summed over those that vibrate, since a swing has no speed where it turns
    size_t linear_steps;                // in a row, from the anchor
    size_t inward_steps;                // of those, towards it: a vibration has many, and a drift none
    double swings[2];            // the most that the slopes of velocities, and of first order, have changed in those
    double speed, earlier_speed; // the highest in this window of steps, and in the one before
    double late, earlier_late;   // likewise for spans, how far it has been from where each began
    double whole;                // and from its start
} trajectory;

typedef struct follower {
    sinew_search *search;
    trajectory *trajectories;
    double *table[LEVELS]; // of changes over the step, by rising order
    double *change, *sum, *start, *mark;
    double *anchor, *anchor_slopes;
    double *steps;       // by state
    bool implicit;       // for some part
    double contact_step; // that leapfrog would take
} follower;

static trajectory *trajectory_of(const follower *work, const sinew_subsystem *part) {
    return &work->trajectories[part - work->search->parts];
}

static bool may_leap(const sinew_subsystem *part) {
    return sinew_can_leap(part) && !part->needs_path;
}

// What the factors add to a step, in explicit steps.
static double price_of(const sinew_subsystem *part) {
    return sqrt((double)part->count) / 4;
}

// Implicit steps live on credit, which they earn by their length. While they are in debt, explicit ones pay it off.
static void choose_step(const sinew_subsystem *part, trajectory *way, double limit) {
    way->wanted = fmin(way->wanted, limit);
    const bool stiff = way->wanted * part->rate > STIFF_STEP;
    way->implicit = stiff && way->credit >= 0;
    way->step = stiff && !way->implicit ? STIFF_STEP / part->rate : way->wanted;
    if (way->implicit)
        way->credit =
            fmin(way->credit + way->step * part->rate / STIFF_STEP - 1, TRIALS * price_of(part)) - price_of(part);
    else if (stiff)
        way->credit++, way->waited++;
}

// With 2, 6, 10 and 14, the levels would all agree about a jump in the middle of a step.
static int substeps(int level) {
    return 2 + 2 * level;
}

// Leaves the change over the step in `sum`.
static void take_midpoint_steps(follower *work, int count) {
    sinew_search *search = work->search;
    double *placed = search->frozen->solver.states, *move = search->move, *change = work->change, *sum = work->sum;
    const double *steps = work->steps, *states = search->states, share = 1.0 / count;
    const size_t size = search->count;
    memset(change, 0, size * sizeof *change), memset(sum, 0, size * sizeof *sum);
    if (work->implicit) {
        EACH_ACTIVE(search, part)
            part->step = trajectory_of(work, part)->implicit * trajectory_of(work, part)->step * share;
        sinew_factor_search(search);
    }
    for (int substep = 0; substep <= count; substep++) {
        if (substep > 0) sinew_frozen_slopes(search->frozen, placed, search->trial);
        const double *slopes = substep > 0 ? search->trial : search->slopes;
        const double kept = substep != count, gain = substep != 0 && substep != count ? 2 : 1;
        for (size_t k = 0; k < size; k++) move[k] = steps[k] > 0 ? share * steps[k] * slopes[k] - change[k] : 0;
        if (work->implicit) sinew_solve_unconstrained(search, move);
        SINEW_EACH_LANE
        for (size_t k = 0; k < size; k++)
            placed[k] = states[k] + (sum[k] += change[k] = kept * change[k] + gain * move[k]);
    }
}

// Neville's scheme, in the square of the substep.
static void extrapolate(follower *work, int level) {
    for (int column = 0; column <= level; column++) {
        const double ratio = column < level ? (double)substeps(level) / substeps(level - 1 - column) : INFINITY;
        double *older = work->table[column], *sum = work->sum, gain = 1 / (ratio * ratio - 1);
        for (size_t k = 0, size = work->search->count; k < size; k++) {
            const double newer = sum[k];
            if (column < level) sum[k] += gain * (newer - older[k]);
            older[k] = newer;
        }
    }
}

// Marks the parts whose forces at these states differ if their velocities are reversed. The others have nothing to slow
// them.
static void find_damped(follower *work, const double *states, const double *slopes) {
    sinew_search *search = work->search;
    const uint8_t *kinds = search->frozen->kinds;
    for (size_t k = 0; k < search->count; k++) search->trial[k] = (kinds[k] == SINEW_VELOCITY ? -1 : 1) * states[k];
    sinew_frozen_slopes(search->frozen, search->trial, search->move);
    EACH_ACTIVE(search, part) {
        trajectory *way = trajectory_of(work, part);
        way->loss = way->energy = way->kicks = 0;
        EACH_STATE(part, k) {
            part->is_damped |=
                kinds[k] == SINEW_FIRST_ORDER || (kinds[k] == SINEW_VELOCITY && search->move[k] != slopes[k]);
            if (kinds[k] != SINEW_VELOCITY || states != search->states) continue;
            way->loss += states[k] * (search->move[k] - slopes[k]) / 4, way->energy += states[k] * states[k];
            way->kicks += way->step * slopes[k] * (way->step * slopes[k]);
        }
    }
}

// Counts the steps for which the slopes half way back to the anchor have been the mean of those at the two ends.
static void find_linear(follower *work) {
    static const sinew_state_kind kinds[] = {SINEW_VELOCITY, SINEW_FIRST_ORDER};
    sinew_search *search = work->search;
    double *bend = search->move, *change = search->trial;
    bool any = false;
    EACH_ACTIVE(search, part) any |= may_leap(part);
    if (!any) return;
    for (size_t k = 0; k < search->count; k++) search->trial[k] = (work->anchor[k] + search->states[k]) / 2;
    sinew_frozen_slopes(search->frozen, search->trial, bend);
    for (size_t k = 0; k < search->count; k++) {
        change[k] = search->slopes[k] - work->anchor_slopes[k];
        bend[k] = search->slopes[k] + work->anchor_slopes[k] - 2 * bend[k];
    }
    EACH_ACTIVE(search, part) {
        trajectory *way = trajectory_of(work, part);
        bool is_linear = may_leap(part) && way->steps > 0 && way->step * part->rate > VIBRATING_STEP;
        for (int k = 0; is_linear && k < 2; k++) {
            way->swings[k] = fmax(way->swings[k], sinew_size_of_kind(search, part, change, kinds[k]));
            is_linear = sinew_size_of_kind(search, part, bend, kinds[k]) <= MOST_BEND * way->swings[k];
        }
        way->linear_steps = is_linear ? way->linear_steps + 1 : 0;
        double outward = 0;
        EACH_STATE(part, k)
            if (search->frozen->kinds[k] == SINEW_POSITION)
                outward += (search->states[k] - work->anchor[k]) * search->slopes[k];
        way->inward_steps += outward < 0;
        if (is_linear) continue;
        way->swings[0] = way->swings[1] = 0, way->inward_steps = 0;
        EACH_STATE(part, k) work->anchor[k] = search->states[k], work->anchor_slopes[k] = search->slopes[k];
    }
}

static bool may_touch(const sinew_search *search, const sinew_subsystem *part) {
    return part->is_solid && search->frozen->sim->plan.limiters.count > 0;
}

// The laws that are built in hide no damping in a corner, but for contacts. So two places tell whether there is any.
static void leave_undamped(follower *work) {
    sinew_search *search = work->search;
    for (int side = -1; side <= 1; side += 2) {
        memset(work->sum, 0, search->count * sizeof(double));
        EACH_ACTIVE(search, part) sinew_scatter_part(search, part, side, work->sum);
        for (size_t k = 0; k < search->count; k++) work->sum[k] += search->states[k];
        sinew_frozen_slopes(search->frozen, work->sum, work->change);
        find_damped(work, work->sum, work->change);
    }
    EACH_ACTIVE(search, part) {
        part->active = part->is_damped || part->needs_path || part->has_own_laws || may_touch(search, part);
        if (!part->active) part->outcome = SINEW_STILL_MOVING;
        part->is_damped = false;
    }
}

static void end_trajectory(sinew_subsystem *part, sinew_outcome outcome) {
    part->outcome = outcome;
    part->active = false;
}

// Until the positions have gone so far that their differences lose their digits.
static void note_speeds(sinew_search *search, const sinew_subsystem *part) {
    const uint8_t *kinds = search->frozen->kinds;
    EACH_STATE(part, k)
        if (kinds[k] == SINEW_POSITION && fabs(search->states[k]) > FAR * part->reach) return;
    EACH_STATE(part, k)
        if (kinds[k] != SINEW_POSITION) search->reached[k] = search->states[k];
}

// Two spans cover nearly half of the steps so far. But those may have shrunk to nothing at an impact, so the bodies
// must have slowed as well.
static bool has_died_down(const trajectory *way, double share) {
    return fmax(way->late, way->earlier_late) < share * way->whole && way->energy <= SINEW_FADED * way->most_energy;
}

static void abandon(sinew_subsystem *part, const trajectory *way) {
    end_trajectory(part, has_died_down(way, SINEW_FADED) ? SINEW_DIED_DOWN
                         : may_leap(part)                ? SINEW_FOR_LEAPFROG
                                                         : SINEW_STILL_MOVING);
}

static void end_span(follower *work, sinew_subsystem *part, trajectory *way) {
    if (!part->is_exact && part->has_bodies && way->late < way->earlier_late && has_died_down(way, SLIGHT))
        end_trajectory(part, SINEW_DIED_DOWN);
    way->span_end += way->steps / 3;
    way->earlier_late = way->late, way->late = 0;
    EACH_STATE(part, k) work->mark[k] = work->search->states[k];
}

// Windows double in length. Bodies whose motion does not fade from one to the next are followed no further.
static void end_window(sinew_subsystem *part, trajectory *way) {
    const size_t length = way->steps < LONGEST_WINDOW ? way->steps : LONGEST_WINDOW;
    const bool fades = way->speed <= exp(-(double)length / 2 / SINEW_STEPS_TO_FADE) * way->earlier_speed;
    if (!part->needs_path && !fades) abandon(part, way);
    way->window_end += length;
    way->earlier_speed = way->speed, way->speed = 0;
}

static void note_step(follower *work, sinew_subsystem *part, trajectory *way) {
    sinew_search *search = work->search;
    const double size = sinew_relative_size(search, part, work->table[LEVELS - 1]), length = way->step * part->rate;
    way->speed = fmax(way->speed, size / way->step);
    way->whole = fmax(way->whole, sinew_distance_to(search, part, work->start));
    way->late = fmax(way->late, sinew_distance_to(search, part, work->mark));
    way->time += way->step;
    way->most_energy = fmax(way->most_energy, way->energy);
    part->progress = 0.2 * sqrt((double)way->steps / MOST_STEPS);
    note_speeds(search, part);
    if (size < STILL && length > RESTING_STEP)
        end_trajectory(part, SINEW_DIED_DOWN);
    else if (way->steps >= MOST_STEPS)
        abandon(part, way);
    else if (++way->steps == UNDAMPED_STEPS && !part->is_damped && !may_touch(search, part))
        end_trajectory(part, SINEW_STILL_MOVING);
    if (part->active && way->steps == way->span_end) end_span(work, part, way);
    if (part->active && way->steps == way->window_end) end_window(part, way);
}

// Whether these steps, or the shorter ones of leapfrog, would be many for each radian of the motion. An implicit step
// counts only if it has not paid for itself.
static bool note_fineness(const sinew_subsystem *part, trajectory *way) {
    const double length = way->step * part->rate, leaps = fmax(length / SINEW_LEAP, 1);
    if (way->futile_steps == 0 || !(length > VIBRATING_STEP)) way->futile_energy = way->futile_kicks = 0;
    way->futile_energy += way->energy, way->futile_kicks += way->kicks / (leaps * leaps);
    return STEPS_FOR_RADIAN * sqrt(way->futile_kicks) < sqrt(way->futile_energy) &&
           (!way->implicit || (way->credit < 0 && leaps < EVALUATIONS));
}

// Leapfrog takes a twentieth of the work, and serves as well where the steps go on vibrations far quicker than the
// motion, on impacts without end, or on a linear vibration, whose phase decides nothing. It is also the cheaper way to
// learn that too light a damping stays so.
static void consider_leapfrog(const follower *work, sinew_subsystem *part, trajectory *way) {
    const sinew_search *search = work->search;
    const double length = way->step * part->rate;
    const bool is_fine = note_fineness(part, way);
    const bool vibrates = length > VIBRATING_STEP;
    const bool may_change = part->has_own_laws || part->has_first_order || may_touch(search, part);
    const bool is_light = vibrates && !may_change && SINEW_STEPS_TO_FADE * way->step * way->loss < way->energy;
    const bool is_futile = is_light || (sinew_can_leap(part) && is_fine && (vibrates || may_touch(search, part)));
    way->futile_steps = is_futile ? way->futile_steps + 1 : 0;
    const double excused =
        vibrates ? fmin(way->waited, TRIALS * price_of(part)) : fmin(way->time / work->contact_step, MOST_SAVED_STEPS);
    part->rings = way->linear_steps > LINEAR_STEPS && way->inward_steps > way->linear_steps / 4;
    if (part->rings || (double)way->futile_steps > (may_change ? STEPS_FOR_IMPACT : FUTILE_STEPS) + excused)
        abandon(part, way);
}

static void judge_step(follower *work, sinew_subsystem *part, trajectory *way) {
    sinew_search *search = work->search;
    const double *best = work->table[LEVELS - 1], *next_best = work->table[LEVELS - 2];
    const double tolerance =
        fmin(part->is_exact ? TOLERANCE : ROUGH_TOLERANCE, search->frozen->solver.rtol / (part->is_exact ? 10 : 1)) +
        1e-13;
    // Over a longer time, the rounding of fast rates would excuse any error in the slow ones.
    const double noisy_time = fmin(way->step, SINEW_LONG_STEP / part->rate);
    double error = 0;
    EACH_STATE(part, k) {
        const double after = search->trial[k] = search->states[k] + best[k];
        const double size = fmax(fabs(after), fabs(search->states[k])) + 1e-3 / search->weights[k];
        const double rounding = way->implicit * 1e-15 * noisy_time * search->terms[k];
        error = fmax(error, isfinite(after) ? fabs(best[k] - next_best[k]) / (tolerance * size + rounding) : INFINITY);
    }

    // No step is short enough for a state that leaves zero at a jump, as a contact's shear does.
    if (way->step * part->rate < INSTANT && isfinite(error)) error = 0;
    if (error <= 1) {
        sinew_place_part(search, part, search->trial);
        note_step(work, part, way);
    }
    const double growth = fmax(0.1, fmin(0.8 * pow(error, -1.0 / (2 * LEVELS - 1)), 8));
    way->wanted = growth > 1 ? fmax(way->wanted, growth * way->step) : growth * way->step;
    const double length = way->wanted * part->rate;
    if (part->active && !(length > 1e-14 && length < 1e20)) end_trajectory(part, SINEW_NOT_FOLLOWED);
    if (part->active && !part->needs_path) consider_leapfrog(work, part, way);
}

// So that no body passes through another unseen.
static double find_contact_limit(sinew_search *search) {
    sinew_plan *plan = &search->frozen->sim->plan;
    if (plan->limiters.count == 0) return INFINITY;
    sinew_set_states(&search->frozen->solver, search->states);
    return sinew_limiters_read_wires(plan) ? sinew_step_for_all(plan) : sinew_find_step_limit(plan, 0, true) / 2;
}

void sinew_follow_parts(sinew_search *search) {
    sinew_arena *scratch = &search->frozen->model->scratch;
    const sinew_arena mark = *scratch;
    follower work = {.search = search, .trajectories = SINEW_NEW(scratch, trajectory, search->part_count)};
    double **vectors[] = {work.table,  work.table + 1, work.table + 2, work.table + 3, &work.change,       &work.sum,
                          &work.start, &work.mark,     &work.steps,    &work.anchor,   &work.anchor_slopes};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = sinew_duplicate(scratch, search->states, search->count, sizeof(double));
    EACH_ACTIVE(search, part) {
        trajectory *way = trajectory_of(&work, part);
        *way = (trajectory){.wanted = 0.1 / part->rate,
                            .credit = -price_of(part),
                            .window_end = FIRST_WINDOW,
                            .span_end = FIRST_SPAN,
                            .earlier_speed = INFINITY};
    }
    work.contact_step = sinew_step_for_all(&search->frozen->sim->plan);
    leave_undamped(&work);
    sinew_lay_out_search(search, false);
    while (sinew_search_goes_on(search)) {
        const double limit = find_contact_limit(search);
        work.implicit = false;
        memset(work.steps, 0, search->count * sizeof(double));
        EACH_ACTIVE(search, part) {
            trajectory *way = trajectory_of(&work, part);
            choose_step(part, way, part->is_solid ? limit : INFINITY);
            EACH_STATE(part, k) work.steps[k] = way->step;
            work.implicit |= way->implicit;
        }
        sinew_examine(search, work.implicit);
        find_damped(&work, search->states, search->slopes);
        find_linear(&work);
        for (int level = 0; level < LEVELS; level++) {
            take_midpoint_steps(&work, substeps(level));
            extrapolate(&work, level);
        }
        EACH_ACTIVE(search, part) judge_step(&work, part, trajectory_of(&work, part));
    }
    sinew_rewind(scratch, mark);
}
