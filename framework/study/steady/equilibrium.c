// The stages in their order, and whether the short cuts among them have led where a part's own motion would.
#include "model/cells.h"
#include "study/steady/search.h"
#include "unknowns/unknowns.h"

enum { PROJECTIONS = 4 };

static const double NEUTRAL_STEP = 1e12, NOTICEABLE = 1e-3, NUDGE = 1e-6;

static void check_fixed_bodies(const sinew_search *search) {
    const sinew_frozen *frozen = search->frozen;
    for (size_t k = 0; k < frozen->count; k++) {
        if (frozen->kinds[k] != SINEW_FIXED || search->slopes[k] == 0) continue;
        const sinew_place *place = NULL;
        const char *name = sinew_cell_name(frozen->model, (uint32_t)k + SINEW_FIRST_STATE, &place);
        sinew_raise(&frozen->model->fault, SINEW_FAILED, place,
                    "there is no equilibrium: %s changes at a rate of %g, and no force can stop it", name,
                    search->slopes[k]);
    }
}

// A linear part has one equilibrium for each value of what it conserves, and any path leads there.
static void find_who_needs_path(sinew_search *search) {
    double *near = search->move, *far = search->correction;
    EACH_PART(search, part) part->active = part->has_bodies || part->is_aside;
    for (int power = -3, undecided = 1; power <= 12 && undecided > 0; power++) {
        undecided = 0;
        for (int place = 1; place <= 2; place++) {
            memcpy(search->trial, search->states, search->count * sizeof(double));
            EACH_PART(search, part) {
                if (part->active) continue;
                sinew_scatter_part(search, part, place * pow(-10, power), far);
                EACH_STATE(part, k) search->trial[k] += far[k];
            }
            sinew_frozen_slopes(search->frozen, search->trial, place == 1 ? near : far);
        }
        EACH_PART(search, part) {
            if (part->active) continue;
            const double change = sinew_relative_size(search, part, far);
            EACH_STATE(part, k) far[k] += search->slopes[k] - 2 * near[k];
            part->active = part->needs_path = !(sinew_relative_size(search, part, far) <= 1e-11 * change);
            undecided += !part->active;
        }
    }
}

static void activate(const sinew_search *search, const bool *chosen) {
    EACH_PART(search, part) part->active = !chosen || chosen[part - search->parts];
}

// Leapfrog covers neither an attitude nor a constraint.
static void settle(sinew_search *search, const bool *chosen) {
    activate(search, chosen);
    EACH_ACTIVE(search, part) {
        if (!part->coasts) sinew_stop_part(search, part);
        part->relaxed = false;
        part->active = part->relaxes =
            part->has_bodies && !part->turns && !part->coasts && !sinew_has_invariants(&search->frozen->sim->plan);
    }
    if (sinew_search_goes_on(search)) sinew_relax_parts(search);
    activate(search, chosen);
    for (sinew_continue_parts(search);; sinew_continue_parts(search)) {
        EACH_PART(search, part) part->active = part->returns;
        if (!sinew_search_goes_on(search)) return;
        sinew_relax_parts(search);
        EACH_PART(search, part) part->active = part->returns;
    }
}

// ---- Neutral modes ----

static double size_of_kind(const sinew_search *search, const sinew_subsystem *part, const double *change, int kind) {
    double size = 0;
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] == kind) size = fmax(size, fabs(change[k]) * search->weights[k]);
    return size;
}

// A very long implicit step lets through only what lies along the neutral modes. This marks the active parts in which
// some of the vector comes through, and stays, in the states of one kind.
static void find_neutral(sinew_search *search, double *vector, int kind, bool *found) {
    double(*sizes)[2] = sinew_take(&search->frozen->model->scratch, search->part_count, sizeof *sizes);
    for (int round = 0; round <= PROJECTIONS; round++) {
        if (round > 0) sinew_solve_search(search, vector);
        EACH_ACTIVE(search, part) {
            double *own = sizes[part - search->parts];
            const double size = size_of_kind(search, part, vector, kind);
            if (round == 0) own[0] = fmax(size, NOTICEABLE * sinew_relative_size(search, part, vector));
            if (round == PROJECTIONS)
                found[part - search->parts] |= size > NOTICEABLE * own[0] && fabs(size - own[1]) < 0.01 * size;
            own[1] = size;
        }
    }
}

static bool factor_long_step(sinew_search *search, double step) {
    if (!sinew_search_goes_on(search)) return false;
    sinew_examine(search, true);
    EACH_ACTIVE(search, part) part->step = step / part->rate;
    sinew_factor_search(search);
    return true;
}

// Those whose speed at `from` would carry them somewhere else, where the model's own drag would stop them.
static void find_coasting(sinew_search *search, const double *from, bool *found) {
    EACH_PART(search, part)
        part->active = part->outcome != SINEW_DIED_DOWN && size_of_kind(search, part, from, SINEW_VELOCITY) > 0;
    if (!factor_long_step(search, SINEW_LONG_STEP)) return;
    for (size_t k = 0; k < search->count; k++)
        search->move[k] = search->frozen->kinds[k] == SINEW_VELOCITY ? from[k] : 0;
    find_neutral(search, search->move, SINEW_POSITION, found);
}

// A conserved sum gets nothing from the slopes anywhere. So if those at `from`, or half way from there, drive a neutral
// mode, the end depends on the path. Bodies that do not coast are stopped by rule, friction may hold anywhere, and an
// attitude is left out.
static void find_dependent(sinew_search *search, const double *from, int kind, bool *found) {
    EACH_PART(search, part) {
        EACH_STATE(part, k) search->move[k] = from[k] - search->states[k];
        part->active = !part->turns && !part->slips &&
                       (kind == SINEW_POSITION ? part->coasts : size_of_kind(search, part, search->scales, kind) > 0) &&
                       sinew_relative_size(search, part, search->move) > NOTICEABLE;
    }
    if (!factor_long_step(search, kind == SINEW_POSITION ? SINEW_LONG_STEP : NEUTRAL_STEP)) return;
    for (int half = 0; half < 2; half++) {
        for (size_t k = 0; k < search->count; k++)
            search->trial[k] = half ? (from[k] + search->states[k]) / 2 : from[k];
        sinew_frozen_slopes(search->frozen, search->trial, search->move);
        find_neutral(search, search->move, kind, found);
    }
}

// ---- The whole search ----

// Without whole factors no pivot tells of a ridge, so a part that starts exactly at rest is moved as its own slopes
// would move it from somewhere near, and then followed.
static void unbalance(sinew_search *search, double *from) {
    EACH_PART(search, part) {
        const bool still = !part->is_aside && part->is_partial && part->needs_path &&
                           sinew_relative_size(search, part, search->slopes) == 0;
        EACH_STATE(part, k) search->move[k] = still * NUDGE * (1 + sinew_scatter(k_at)) / search->weights[k];
    }
    sinew_multiply_search(search, search->move, search->move);
    EACH_PART(search, part)
        EACH_STATE(part, k) from[k] = search->states[k] += search->move[k] / part->rate;
}

// Where the motion has not died down, damping starts from where that began. Notes in `from` where it does start.
static void follow(sinew_search *search, double *from) {
    bool *followed = SINEW_NEW(&search->frozen->model->scratch, bool, search->part_count);
    EACH_ACTIVE(search, part) followed[part - search->parts] = true;
    sinew_follow_parts(search);
    activate(search, followed);
    EACH_ACTIVE(search, part) {
        if (part->outcome != SINEW_DIED_DOWN) sinew_restart_part(search, part, from);
        part->coasts |= part->outcome == SINEW_DIED_DOWN && part->has_bodies;
        EACH_STATE(part, k) from[k] = search->states[k];
    }
    sinew_examine(search, false);
}

// A part that has gone very far can seem still beside the distance. So its forces at rest are judged by their terms as
// they now are, and by what they were at the start.
static void check_rest(sinew_search *search) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double *terms = search->move;
    sinew_frozen_slopes(search->frozen, search->start, terms);
    sinew_frozen_slopes(search->frozen, search->states, search->slopes);
    EACH_PART(search, part) {
        if (part->is_aside || part->is_partial) continue;
        EACH_STATE(part, k) terms[k] = fabs(terms[k]);
        EACH_STATE(part, column)
            for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
                if (search->part_of[pattern->rows[k]] == part)
                    terms[pattern->rows[k]] += fabs(pattern->values[k] * search->states[column]);
        double force = 0, most = 0;
        EACH_STATE(part, k)
            if (search->frozen->kinds[k] == SINEW_VELOCITY)
                force = fmax(force, fabs(search->slopes[k])), most = fmax(most, terms[k]);
        if (force > NOTICEABLE * most && most > 0)
            sinew_give_up(search, part, NULL, "found no equilibrium: a body keeps moving, and has no steady speed");
    }
}

// Of the parts that came to no rest. The attitudes are those of the start.
static void find_steady_speeds(sinew_search *search) {
    bool *found = SINEW_NEW(&search->frozen->model->scratch, bool, search->part_count);
    EACH_PART(search, part) {
        if (!(part->active = part->failure != NULL)) continue;
        part->is_aside = false;
        EACH_STATE(part, k)
            if (search->is_attitude[k]) search->states[k] = search->start[k];
    }
    sinew_solve_by_newton(search, found);
    EACH_PART(search, part)
        if (part->failure && !found[part - search->parts]) sinew_give_up(search, part, part->culprit, part->failure);
}

// A rough path is enough to tell the basin, but not the place along a neutral mode. The test for those leaves out
// attitudes and friction, which are therefore followed closely at once.
static void follow_and_settle(sinew_search *search, double *from) {
    sinew_arena *scratch = &search->frozen->model->scratch;
    const double *start = sinew_duplicate(scratch, from, search->count, sizeof *from);
    bool *again = SINEW_NEW(scratch, bool, search->part_count);
    activate(search, NULL);
    EACH_PART(search, part) part->is_exact = part->turns || part->slips;
    follow(search, from);
    activate(search, NULL);
    sinew_lay_out_search(search);
    settle(search, NULL);
    double *rough = SINEW_NEW(scratch, double, search->count);
    for (size_t k = 0; k < search->count; k++) {
        const sinew_subsystem *part = search->part_of[k];
        rough[k] = part && !part->is_exact && part->outcome == SINEW_DIED_DOWN ? start[k] : search->states[k];
    }
    find_dependent(search, rough, SINEW_FIRST_ORDER, again);
    find_dependent(search, rough, SINEW_POSITION, again);
    EACH_PART(search, part) part->is_exact = true;
    activate(search, again);
    if (!sinew_search_goes_on(search)) return;
    EACH_ACTIVE(search, part) {
        EACH_STATE(part, k) from[k] = start[k];
        sinew_restart_part(search, part, from);
        part->coasts = false;
    }
    sinew_examine(search, false);
    follow(search, from);
    activate(search, NULL);
    sinew_lay_out_search(search);
    settle(search, again);
}

static void find_stable(sinew_search *search) {
    sinew_model *model = search->frozen->model;
    double *from = sinew_duplicate(&model->scratch, search->start, search->count, sizeof(double));
    find_who_needs_path(search);
    activate(search, NULL);
    unbalance(search, from);
    follow_and_settle(search, from);

    bool *coasts = SINEW_NEW(&model->scratch, bool, search->part_count);
    bool *again = SINEW_NEW(&model->scratch, bool, search->part_count),
         *lost = SINEW_NEW(&model->scratch, bool, search->part_count);
    find_coasting(search, from, coasts);
    find_dependent(search, from, SINEW_FIRST_ORDER, again);
    EACH_PART(search, part) {
        const size_t index = (size_t)(part - search->parts);
        lost[index] = again[index] && part->needs_path;
        part->needs_path |= part->active = again[index] && !lost[index];
        part->coasts = coasts[index];
        again[index] = !part->is_aside && (part->active || part->coasts);
        if (again[index]) sinew_place_part(search, part, from);
    }
    if (memchr(again, true, search->part_count)) {
        follow(search, from);
        activate(search, NULL);
        sinew_lay_out_search(search);
        settle(search, again);
        find_dependent(search, from, SINEW_FIRST_ORDER, lost);
        find_dependent(search, from, SINEW_POSITION, lost);
    }
    EACH_PART(search, part)
        if (!part->is_aside) sinew_stop_part(search, part);
    check_rest(search);
    find_steady_speeds(search);
    if (search->goal != SINEW_STABLE) return;
    activate(search, NULL);
    sinew_lay_out_search(search);
    sinew_check_oscillations(search);
    EACH_PART(search, part) {
        if (lost[part - search->parts] && !part->failure)
            sinew_raise(&model->fault, SINEW_FAILED, NULL,
                        "where this model comes to rest depends on its path, which steady could not follow to the end; "
                        "run it instead");
        if (part->outcome == SINEW_STILL_MOVING && part->needs_path && !part->has_bodies)
            sinew_raise(&model->fault, SINEW_FAILED, NULL,
                        "this model has an equilibrium, but did not settle for as long as steady followed it from its "
                        "start; run it instead, or start it nearer");
    }
}

// A drive puts back the speed that is taken from its bodies.
static void check_drives(sinew_search *search) {
    sinew_frozen *frozen = search->frozen;
    double *states = frozen->solver.states;
    if (!sinew_has_invariants(&frozen->sim->plan)) return;
    sinew_set_states(&frozen->solver, search->states);
    for (size_t k = 0; k < search->count; k++)
        if (frozen->kinds[k] == SINEW_VELOCITY) states[k] = 0;
    sinew_restore_invariants(frozen);
    for (size_t k = 0; k < search->count; k++) {
        if (frozen->kinds[k] != SINEW_VELOCITY || !(fabs(states[k]) * search->weights[k] > NOTICEABLE)) continue;
        const sinew_place *place = NULL;
        const char *name = sinew_cell_name(frozen->model, (uint32_t)k + SINEW_FIRST_STATE, &place);
        sinew_raise(&frozen->model->fault, SINEW_FAILED, place,
                    "there is no equilibrium: a drive holds %s at %g; give the drive a constant value", name,
                    states[k]);
    }
}

static void find_equilibrium(void *context) {
    sinew_search *search = context;
    sinew_make_search(search, search->frozen, search->goal);
    check_fixed_bodies(search);
    if (search->part_count == 0) return;
    check_drives(search);
    if (search->goal != SINEW_STABLE) sinew_find_nearest(search);
    activate(search, NULL);
    if (sinew_search_goes_on(search)) {
        if (search->goal == SINEW_ROOT) sinew_raise(&search->frozen->model->fault, SINEW_FAILED, NULL, "found no root");
        if (search->goal == SINEW_NEAREST) sinew_examine(search, false);
        find_stable(search);
    }
    sinew_set_states(&search->frozen->solver, search->states);
    sinew_restore_invariants(search->frozen);
}

void sinew_search_equilibrium(sinew_frozen *frozen, sinew_goal goal) {
    sinew_model *model = frozen->model;
    const sinew_arena mark = model->build;
    sinew_search search = {.frozen = frozen, .goal = goal};
    const sinew_status status = sinew_try(&model->fault, find_equilibrium, &search);
    sinew_release_search(&search);
    // Contacts and unknowns grow their lists there.
    if (!frozen->sim->plan.restraint && !frozen->sim->plan.projector) sinew_rewind(&model->build, mark);
    if (status != SINEW_OK) sinew_raise_again(&model->fault);
}
