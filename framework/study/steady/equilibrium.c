// The stages in their order, and whether the short cuts among them have led where a part's own motion would.
#include "model/cells.h"
#include "study/steady/search.h"
#include "unknowns/unknowns.h"

enum { MOST_STALLS = 20, BISECTIONS = 64 };

static const double NEUTRAL_STEP = 1e12, NOTICEABLE = 1e-3, NUDGE = 1e-6;
static const double LEAST_DRAG = 1e-13; // over the fastest rate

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

static void activate_pending(const sinew_search *search) {
    EACH_PART(search, part) part->active = part->is_pending;
}

// ---- Short cuts ----

// A very long implicit step lets through only what lies along the neutral modes. This marks the active parts in which
// some of the vector comes through, and stays, in the states of one kind; and those for which GMRES cannot tell.
static void find_neutral(sinew_search *search, double *vector, sinew_state_kind kind, bool *found) {
    double(*sizes)[2] = sinew_take(&search->frozen->model->scratch, search->part_count, sizeof *sizes);
    for (int round = 0; round <= SINEW_PROJECTIONS; round++) {
        if (round > 0) sinew_solve_search(search, vector);
        EACH_ACTIVE(search, part) {
            double *own = sizes[part - search->parts];
            const double size = sinew_size_of_kind(search, part, vector, kind),
                         all = sinew_relative_size(search, part, vector);
            if (round == 0) own[0] = fmax(size, NOTICEABLE * all);
            if (round == SINEW_PROJECTIONS)
                found[part - search->parts] |= size > NOTICEABLE * own[0] && fabs(size - own[1]) < 0.01 * size;
            if (round > 0 && isnan(all) && part->is_partial) found[part - search->parts] = true, part->active = false;
            own[1] = size;
        }
    }
}

// For the active parts that may have a neutral mode. Returns whether there are any.
static bool factor_long_step(sinew_search *search, double step) {
    EACH_ACTIVE(search, part) part->active = part->is_pending && !part->is_isolated;
    if (!sinew_search_goes_on(search)) return false;
    sinew_lay_out_search(search, true);
    sinew_examine(search, true);
    EACH_ACTIVE(search, part) part->step = step / part->rate;
    sinew_factor_search(search);
    return true;
}

// Whether the velocities among the `modes` are slowed, however little.
static bool is_dragged(const sinew_search *search, const sinew_subsystem *part, const double *modes) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    const uint8_t *kinds = search->frozen->kinds;
    double loss = 0, energy = 0;
    EACH_STATE(part, column) {
        if (kinds[column] != SINEW_VELOCITY) continue;
        energy += modes[column] * modes[column];
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (kinds[pattern->rows[k]] == SINEW_VELOCITY && search->part_of[pattern->rows[k]] == part)
                loss -= modes[pattern->rows[k]] * pattern->values[k] * modes[column];
    }
    return loss > LEAST_DRAG * part->rate * energy;
}

// Those that were stopped, though their speed at `from` would carry them to where the model's own drag stops them.
// Where friction holds a heap, one place is as good as another. A speed that outlasts the long steps is beyond them,
// since rounding spoils longer ones, and so the end `depends` on following the path.
static void find_coasting(sinew_search *search, const double *from, bool *found, bool *depends) {
    EACH_PART(search, part) {
        const bool is_held =
            part->collides && part->slips && sinew_size_of_kind(search, part, search->states, SINEW_FIRST_ORDER) > 0;
        part->active =
            part->is_damped && !part->coasts && !is_held && sinew_size_of_kind(search, part, from, SINEW_VELOCITY) > 0;
    }
    if (!factor_long_step(search, SINEW_LONG_STEP)) return;
    for (size_t k = 0; k < search->count; k++)
        search->move[k] = search->frozen->kinds[k] == SINEW_VELOCITY ? from[k] : 0;
    find_neutral(search, search->move, SINEW_POSITION, found);
    EACH_ACTIVE(search, part) {
        const size_t index = (size_t)(part - search->parts);
        const double speed = sinew_size_of_kind(search, part, search->move, SINEW_VELOCITY);
        depends[index] |= !found[index] &&
                          speed > NOTICEABLE * sinew_size_of_kind(search, part, from, SINEW_VELOCITY) &&
                          is_dragged(search, part, search->move);
    }
}

// A conserved sum gets nothing from the slopes anywhere. So if those at `from`, or half way from there, drive a neutral
// mode, the end depends on the path. Bodies that do not coast are stopped by rule, friction may hold anywhere, and an
// attitude is left out.
static void find_dependent(sinew_search *search, const double *from, sinew_state_kind kind, bool *found) {
    EACH_PART(search, part)
        part->active =
            !part->turns && !part->slips &&
            (kind == SINEW_POSITION ? part->coasts : sinew_size_of_kind(search, part, search->scales, kind) > 0) &&
            sinew_distance_to(search, part, from) > NOTICEABLE;
    if (!factor_long_step(search, kind == SINEW_POSITION ? SINEW_LONG_STEP : NEUTRAL_STEP)) return;
    for (int half = 0; half < 2; half++) {
        for (size_t k = 0; k < search->count; k++)
            search->trial[k] = half ? (from[k] + search->states[k]) / 2 : from[k];
        sinew_frozen_slopes(search->frozen, search->trial, search->move);
        find_neutral(search, search->move, kind, found);
    }
}

// Leaves pending the parts that must be searched again: from the `start` and along their exact path, if their end
// depends on it, or else from where they left it and without the stops, if they coast.
static void check_short_cuts(sinew_search *search, const double *start, const double *left) {
    sinew_arena *scratch = &search->frozen->model->scratch;
    bool *depends = SINEW_NEW(scratch, bool, search->part_count),
         *coasts = SINEW_NEW(scratch, bool, search->part_count);
    double *last_exact = sinew_duplicate(scratch, start, search->count, sizeof *start);
    EACH_PART(search, part)
        if (part->is_exact && part->outcome == SINEW_DIED_DOWN)
            EACH_STATE(part, k) last_exact[k] = left[k];
    find_dependent(search, last_exact, SINEW_FIRST_ORDER, depends);
    find_dependent(search, last_exact, SINEW_POSITION, depends);
    find_coasting(search, left, coasts, depends);
    EACH_PART(search, part) {
        const size_t index = (size_t)(part - search->parts);
        if (depends[index] && !part->is_exact) {
            part->is_exact = part->needs_path = true, part->coasts = false;
            sinew_restart_part(search, part, start);
        } else if (coasts[index] && !(part->is_wide && part->collides)) {
            part->coasts = true;
            sinew_place_part(search, part, left);
        } else {
            part->is_lost |= depends[index] || coasts[index];
            part->is_pending = false;
        }
    }
}

// ---- The whole search ----

// Without whole factors no pivot tells of a ridge, so a part that starts exactly at rest is moved as its own slopes
// would move it from somewhere near, and then followed.
static void unbalance(sinew_search *search) {
    EACH_PART(search, part) part->active = true;
    EACH_PART(search, part) {
        const bool still = !part->is_aside && part->is_partial && part->needs_path &&
                           sinew_relative_size(search, part, search->slopes) == 0;
        EACH_STATE(part, k) search->move[k] = still * NUDGE * (1 + sinew_scatter(k_at)) / search->weights[k];
    }
    sinew_multiply_search(search, search->move, search->move);
    EACH_PART(search, part)
        EACH_STATE(part, k) search->states[k] += search->move[k] / part->rate;
}

// Where the motion does not fade, damping starts from the `start`, or from where it became a linear vibration. Notes in
// `left` where it does start.
static void follow(sinew_search *search, const double *start, double *left) {
    EACH_PART(search, part) part->active = part->is_pending && !part->coasts && (part->has_bodies || part->needs_path);
    sinew_follow_parts(search);
    EACH_PART(search, part) {
        part->active = part->outcome == SINEW_FOR_LEAPFROG;
        if (part->is_pending && !part->coasts)
            EACH_STATE(part, k) left[k] = part->active && part->rings ? search->states[k] : start[k];
    }
    sinew_follow_by_leapfrog(search);
    activate_pending(search);
    EACH_ACTIVE(search, part) {
        if (part->coasts) continue;
        if (part->outcome < SINEW_HAS_FADED) sinew_restart_part(search, part, left);
        part->coasts = part->outcome == SINEW_DIED_DOWN && part->has_bodies;
        EACH_STATE(part, k) left[k] = search->states[k];
    }
    sinew_examine(search, false);
}

static void settle(sinew_search *search) {
    sinew_lay_out_search(search, false);
    EACH_ACTIVE(search, part) {
        if (!part->coasts) sinew_stop_part(search, part);
        part->relaxed = false;
        part->active = sinew_can_leap(part) && !part->coasts;
    }
    sinew_relax_parts(search);
    activate_pending(search);
    while (sinew_search_goes_on(search)) {
        sinew_continue_parts(search);
        EACH_PART(search, part) part->active = part->returns;
        sinew_relax_parts(search);
        EACH_PART(search, part) part->active = part->returns;
    }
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
    EACH_PART(search, part) {
        if (!(part->active = part->failure != NULL)) continue;
        part->is_aside = false;
        EACH_STATE(part, k)
            if (search->is_attitude[k]) search->states[k] = search->start[k];
    }
    sinew_solve_by_newton(search);
    EACH_PART(search, part)
        if (part->failure && !part->is_solved) sinew_give_up(search, part, part->culprit, part->failure);
}

// Moves each part that has stalled along its slopes to just before they jump, if that is near. It bisects the distance.
static void land_on_switches(sinew_search *search) {
    double *near = search->correction;
    sinew_frozen_slopes(search->frozen, search->states, search->slopes);
    memcpy(search->trial, search->states, search->count * sizeof(double));
    for (int halvings = 0; halvings < BISECTIONS; halvings++) {
        EACH_ACTIVE(search, part) {
            const double time = ldexp(NUDGE, -halvings) / sinew_relative_size(search, part, search->slopes);
            EACH_STATE(part, k) search->trial[k] = search->states[k] + time * search->slopes[k];
        }
        sinew_frozen_slopes(search->frozen, search->trial, near);
        EACH_ACTIVE(search, part) {
            EACH_STATE(part, k) near[k] -= search->slopes[k];
            if (!(sinew_relative_size(search, part, near) <
                  NOTICEABLE * sinew_relative_size(search, part, search->slopes)))
                continue;
            if ((part->active = halvings > 0)) sinew_place_part(search, part, search->trial);
        }
    }
    // No bisection reaches a switch at zero.
    EACH_ACTIVE(search, part)
        EACH_STATE(part, k)
            if (fabs(search->states[k]) * search->weights[k] < ldexp(NUDGE, 2 - BISECTIONS)) search->states[k] = 0;
}

// Steps stall on a switch that both its sides lead onto. Returns whether it slides there, as it would in a run. The
// search must then begin again from the plan's states, since the rates are others.
static bool slide_on_switches(sinew_search *search) {
    EACH_PART(search, part) part->active = part->stall != NULL;
    if (!sinew_search_goes_on(search)) return false;
    land_on_switches(search);
    bool moved = false;
    sinew_set_states(&search->frozen->solver, search->start);
    EACH_PART(search, part) {
        if (!part->stall) continue;
        moved |= sinew_distance_to(search, part, search->start) > 0;
        EACH_STATE(part, k) search->frozen->solver.states[k] = search->states[k];
    }
    if (moved && sinew_choose_sliding(search->frozen)) return true;
    EACH_PART(search, part) {
        if (part->stall) sinew_give_up(search, part, part->culprit, part->stall);
        part->stall = NULL, part->active = false;
    }
    return false;
}

// A rough path is enough to tell the basin, but not the place along a neutral mode. The test for those leaves out
// attitudes and friction, which are therefore followed exactly at once.
static void find_stable(sinew_search *search) {
    sinew_model *model = search->frozen->model;
    find_who_needs_path(search);
    unbalance(search);
    const double *start = sinew_duplicate(&model->scratch, search->states, search->count, sizeof(double));
    double *left = sinew_duplicate(&model->scratch, start, search->count, sizeof(double));
    EACH_PART(search, part) part->is_pending = true, part->is_exact = part->turns || part->slips;
    for (activate_pending(search); sinew_search_goes_on(search); activate_pending(search)) {
        follow(search, start, left);
        settle(search);
        if ((search->begins_again = slide_on_switches(search))) return;
        check_short_cuts(search, start, left);
    }
    EACH_PART(search, part)
        if (!part->is_aside) sinew_stop_part(search, part);
    check_rest(search);
    find_steady_speeds(search);
    if (search->goal != SINEW_STABLE) return;
    EACH_PART(search, part) part->active = true;
    sinew_check_oscillations(search);
    EACH_PART(search, part) {
        if (part->is_lost && !part->failure)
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
    const bool may_stall = search->may_stall;
    sinew_make_search(search, search->frozen, search->goal);
    search->may_stall = may_stall;
    check_fixed_bodies(search);
    if (search->part_count == 0) return;
    check_drives(search);
    if (search->goal != SINEW_STABLE) sinew_find_nearest(search);
    EACH_PART(search, part) part->active = true;
    if (sinew_search_goes_on(search)) {
        if (search->goal == SINEW_ROOT) sinew_raise(&search->frozen->model->fault, SINEW_FAILED, NULL, "found no root");
        if (search->goal == SINEW_NEAREST) sinew_examine(search, false);
        find_stable(search);
    }
    if (search->begins_again) return;
    sinew_set_states(&search->frozen->solver, search->states);
    sinew_restore_invariants(search->frozen);
}

void sinew_search_equilibrium(sinew_frozen *frozen, sinew_goal goal) {
    sinew_model *model = frozen->model;
    const sinew_plan *plan = &frozen->sim->plan;
    for (int round = 0, again = true; again; round++) {
        const sinew_arena mark = model->build;
        sinew_search search = {
            .frozen = frozen, .goal = goal, .may_stall = round < MOST_STALLS && sinew_may_slide(frozen)};
        const sinew_status status = sinew_try(&model->fault, find_equilibrium, &search);
        again = search.begins_again;
        sinew_release_search(&search);
        // Contacts, unknowns and switches grow their lists there.
        if (!plan->restraint && !plan->projector && !sinew_may_slide(frozen)) sinew_rewind(&model->build, mark);
        if (status != SINEW_OK) sinew_raise_again(&model->fault);
    }
}
