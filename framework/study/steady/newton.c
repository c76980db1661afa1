// Newton's method, which finds an equilibrium whether it is stable or not, and a steady speed too.
//
// Its linear system is that of an implicit Euler step, which is lengthened until it acts as an infinite one. So it
// keeps what the model conserves, and copes with a singular Jacobian. Steps are damped until the model is nearly linear
// over them, so that they do not leap to a root that is far away.
//
// A drift is a motion of the positions on which no rate depends. It is taken out of the rates and out of the steps.
#include "study/steady/search.h"

enum { MOST_ITERATIONS = 400, EASING_STEPS = 8, PROBES = 80 };

static const double FIRST_STEP = 1e3, LONGEST_STEP = 1e24, MOST_LEFT = 1e-3; // of the rates, by the linear model
static const double MOST_BEND = 0.25, LEAST_DAMPING = 1e-7, NEAR = 1e-5, SLIGHT = 1e-7, NO_DRIFT = 1e-4,
                    MOST_LEAK = 1e-7;
static const double LONGEST_SOUND_STEP = 3.7e14; // past which the factors lose a neutral mode in rounding
static const double STILL = 1e-11;               // a speed, over the fastest rate

typedef struct iteration {
    int count;
    double damping;
    double leak; // the most that rounding may have done to a conserved sum
    bool creeps; // what seems a drift is a mode that is too slow for the step
    bool is_asked, is_bent, balanced, has_units, is_stilled;
} iteration;

typedef struct newton {
    sinew_search *search;
    iteration *iterations;
    bool *held; // by state: attitudes that turn for ever
    double *rates, *drift, *product, *terms, *units;
} newton;

static iteration *iteration_of(const newton *work, const sinew_subsystem *part) {
    return &work->iterations[part - work->search->parts];
}

static bool is_position(const sinew_search *search, size_t state) {
    return search->frozen->kinds[state] == SINEW_POSITION || search->is_attitude[state];
}

// ---- Drift ----

static bool is_neutral(const newton *work, const sinew_subsystem *part, const double *drift, double size) {
    const sinew_search *search = work->search;
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    EACH_STATE(part, k) work->product[k] = work->terms[k] = 0;
    EACH_STATE(part, column)
        for (size_t k = pattern->starts[column]; is_position(search, column) && k < pattern->starts[column + 1]; k++) {
            work->product[pattern->rows[k]] += pattern->values[k] * drift[column];
            work->terms[pattern->rows[k]] += fabs(pattern->values[k]) * size / search->weights[column];
        }
    EACH_STATE(part, k)
        if (!is_position(search, k) && !(fabs(work->product[k]) <= 1e-10 * work->terms[k])) return false;
    return true;
}

// Of the vector's positions, long steps let only a drift through. Its direction is then far more exact than its size,
// which for rates is taken from the vector itself. Returns whether there was any.
static bool remove_drift(newton *work, double *vector, bool of_rates) {
    sinew_search *search = work->search;
    double *drift = work->drift;
    bool any = false;
    for (size_t k = 0; k < search->count; k++) any |= (drift[k] = is_position(search, k) ? vector[k] : 0) != 0;
    if (!any) return false;
    any = false;
    for (int round = 0; round < SINEW_PROJECTIONS; round++) sinew_solve_search(search, drift);
    EACH_ACTIVE(search, part) {
        size_t leader = part->states[0];
        double given = 0;
        EACH_STATE(part, k) {
            if (!is_position(search, k)) drift[k] = 0;
            if (is_position(search, k)) given = fmax(given, fabs(vector[k]) * search->weights[k]);
            if (fabs(drift[k]) * search->weights[k] > fabs(drift[leader]) * search->weights[leader]) leader = k;
        }
        const double size = sinew_relative_size(search, part, drift);
        if (!(size > NO_DRIFT * given)) continue;
        if (of_rates) iteration_of(work, part)->creeps = !is_neutral(work, part, drift, fmax(size, given));
        any = true;
        const double factor = of_rates ? vector[leader] / drift[leader] : 1;
        EACH_STATE(part, k) vector[k] -= factor * drift[k];
    }
    return any;
}

// Of the fastest position.
static double speed_of(const sinew_search *search, const sinew_subsystem *part) {
    double speed = 0;
    EACH_STATE(part, k)
        if (is_position(search, k)) speed = fmax(speed, fabs(search->slopes[k]) * search->weights[k]);
    return speed;
}

// An attitude goes round a great circle.
static void carry_on(const sinew_search *search, const sinew_subsystem *part, double size, double *states) {
    const double speed = speed_of(search, part);
    EACH_STATE(part, k) {
        if (is_position(search, k) && !search->is_attitude[k]) states[k] += size / speed * search->slopes[k];
        if (!search->is_attitude[k]) continue;
        const sinew_variable *attitude = sinew_variable_of_state(search->frozen->model, k);
        const size_t stride = attitude->table->stride,
                     first = k - (k + SINEW_FIRST_STATE - attitude->cell) / stride * stride;
        double turn = 0;
        for (size_t j = 0; j < attitude->width; j++) turn = hypot(turn, search->slopes[first + j * stride]);
        if (turn > STILL * part->rate) states[k] = cos(size) * states[k] + sin(size) * search->slopes[k] / turn;
    }
}

// A steady speed must last: no rate may change anywhere on the way ahead. Its first position is then put back.
static void check_drift(const newton *work) {
    sinew_search *search = work->search;
    sinew_frozen_slopes(search->frozen, search->states, search->slopes);
    EACH_PART(search, part) part->active = part->is_solved && speed_of(search, part) > STILL * part->rate;
    for (int probe = 0; probe < PROBES && sinew_search_goes_on(search); probe++) {
        const double size = 1e-3 * pow(1.3, probe);
        memcpy(search->trial, search->states, search->count * sizeof(double));
        EACH_ACTIVE(search, part) carry_on(search, part, size, search->trial);
        sinew_frozen_slopes(search->frozen, search->trial, work->rates);
        EACH_ACTIVE(search, part) {
            EACH_STATE(part, k)
                part->active &= is_position(search, k) ||
                                fabs(work->rates[k]) <= 1e-10 * (1 + size) * sinew_size_of_terms(search, part, k);
            part->is_solved = part->active;
        }
    }
    EACH_ACTIVE(search, part) {
        const double speed = speed_of(search, part);
        double time = NAN;
        EACH_STATE(part, k) {
            if (search->frozen->kinds[k] != SINEW_POSITION ||
                !(fabs(search->slopes[k]) * search->weights[k] > 1e-6 * speed))
                continue;
            const bool first = isnan(time);
            if (first) time = (search->states[k] - search->start[k]) / search->slopes[k];
            search->states[k] = first ? search->start[k] : search->states[k] - time * search->slopes[k];
        }
        part->active = false;
    }
}

// ---- Steps ----

static void keep_in_place(newton *work, double *step) {
    for (size_t k = 0; k < work->search->count; k++) step[k] = work->held[k] ? 0 : step[k];
    for (int round = 0; round < SINEW_PROJECTIONS && remove_drift(work, step, false);) round++;
}

// Replaces the rates by the step that they call for, and leaves in `rates` what was asked of it.
static void solve_step(newton *work, double *vector) {
    sinew_search *search = work->search;
    for (size_t k = 0; k < search->count; k++) vector[k] = work->held[k] ? 0 : vector[k];
    remove_drift(work, vector, true);
    memcpy(work->rates, vector, search->count * sizeof *vector);
    EACH_ACTIVE(search, part)
        EACH_STATE(part, k) vector[k] *= part->step;
    sinew_solve_search(search, vector);
    keep_in_place(work, vector);
    // The step is left with the speed of its own motion, which a second solve takes back.
    sinew_solve_search(search, memcpy(work->drift, vector, search->count * sizeof *vector));
    for (size_t k = 0; k < search->count; k++) vector[k] += work->drift[k];
    keep_in_place(work, vector);
}

static bool is_balanced(const newton *work, const sinew_subsystem *part) {
    const sinew_search *search = work->search;
    EACH_STATE(part, k) {
        const double most = is_position(search, k)
                                ? 1e-12 * (part->rate / search->weights[k]) + 1e-9 * fabs(search->slopes[k])
                                : SINEW_BALANCED * sinew_size_of_terms(search, part, k);
        if (!(fabs(work->rates[k]) <= most)) return false;
    }
    return true;
}

// By the linear model, what is left of the rates after a step is the step over its length.
static bool leaves_too_much(const newton *work, const sinew_subsystem *part) {
    const sinew_search *search = work->search;
    const double most = MOST_LEFT * sinew_relative_size(search, part, work->rates);
    EACH_STATE(part, k)
        if (!is_position(search, k) &&
            !(fabs(search->move[k]) / part->step <=
              most / search->weights[k] + SINEW_BALANCED * sinew_size_of_terms(search, part, k)))
            return true;
    return false;
}

// One more step is taken once the rates are down to rounding, unless they began so.
static void find_steps(newton *work) {
    sinew_search *search = work->search;
    sinew_examine(search, true);
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    for (size_t column = 0; column < search->count; column++)
        for (size_t k = pattern->starts[column]; work->held[column] && k < pattern->starts[column + 1]; k++)
            pattern->values[k] = 0;
    for (bool again = true; again && sinew_search_goes_on(search);) {
        again = false;
        EACH_ACTIVE(search, part) iteration_of(work, part)->creeps = false;
        sinew_factor_search(search);
        sinew_ensure_factors(search);
        solve_step(work, memcpy(search->move, search->slopes, search->count * sizeof(double)));
        EACH_ACTIVE(search, part) {
            if (!leaves_too_much(work, part) && !(iteration_of(work, part)->creeps && is_balanced(work, part)))
                continue;
            part->step *= 97; // so that no round number lands on a mode that grows
            again |= part->active = part->step * part->top_rate < LONGEST_STEP;
        }
    }
    EACH_ACTIVE(search, part) {
        iteration *own = iteration_of(work, part);
        const bool balanced = is_balanced(work, part);
        part->is_solved = balanced && (own->balanced || own->count == 0);
        part->active = !part->is_solved && own->count++ < MOST_ITERATIONS;
        own->balanced = balanced;
    }
}

// Where the model is linear, the step that is left after going some way is the rest of this one. The first trial that
// is finite sets the units in which that is judged, since a state at zero may have shown no scale yet.
static void judge_trials(newton *work, double share) {
    sinew_search *search = work->search;
    double *left = search->correction, *units = work->units;
    memcpy(search->trial, search->states, search->count * sizeof(double));
    EACH_ACTIVE(search, part)
        EACH_STATE(part, k) search->trial[k] += share * iteration_of(work, part)->damping * search->move[k];
    sinew_frozen_slopes(search->frozen, search->trial, left);
    solve_step(work, left);
    EACH_ACTIVE(search, part) {
        iteration *own = iteration_of(work, part);
        const bool finite = isfinite(sinew_relative_size(search, part, left));
        double size = 0, bend = 0;
        EACH_STATE(part, k) {
            if (!own->has_units) units[k] = fmax(fmax(1 / search->weights[k], fabs(search->move[k])), fabs(left[k]));
            size = fmax(size, fabs(search->move[k]) / units[k]);
            bend = fmax(bend, fabs(left[k] - (1 - share * own->damping) * search->move[k]) / units[k]);
        }
        own->has_units |= finite;
        own->is_bent |= !finite || (bend > MOST_BEND * share * own->damping * size &&
                                    sinew_relative_size(search, part, search->move) > SLIGHT);
    }
}

static void move_parts(sinew_search *search) {
    sinew_move_states(&search->frozen->solver, search->states, 1, search->move);
    sinew_restore_invariants(search->frozen);
    EACH_ACTIVE(search, part) sinew_place_part(search, part, search->frozen->solver.states);
}

// Far from the root, the steps leave a trace of whatever momentum the model conserves. It is taken out once, near the
// end. A speed that is real then comes back.
static void drop_traces(const newton *work, const sinew_subsystem *part) {
    sinew_search *search = work->search;
    iteration *own = iteration_of(work, part);
    if (own->is_stilled || sinew_relative_size(search, part, search->move) > NEAR) return;
    own->is_stilled = true;
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] == SINEW_VELOCITY && fabs(search->states[k]) * search->weights[k] < SLIGHT)
            search->move[k] = -search->states[k];
}

// The rounding of the terms that the Jacobian has in it, over the length of the step.
static double leak_of_move(const newton *work, const sinew_subsystem *part) {
    const sinew_search *search = work->search;
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    double most = 0;
    EACH_STATE(part, column)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            if (search->part_of[pattern->rows[k]] == part)
                most = fmax(most, fabs(pattern->values[k] * search->move[column]) * search->weights[pattern->rows[k]]);
    return DBL_EPSILON * part->step * most;
}

static void take_steps(newton *work) {
    sinew_search *search = work->search;
    EACH_ACTIVE(search, part) {
        iteration *own = iteration_of(work, part);
        own->damping = fmin(4 * own->damping, 1), own->has_units = false;
    }
    for (bool again = true; again && sinew_search_goes_on(search);) {
        again = false;
        EACH_ACTIVE(search, part) iteration_of(work, part)->is_bent = false;
        judge_trials(work, 1);
        judge_trials(work, 0.5);
        EACH_ACTIVE(search, part)
            if (iteration_of(work, part)->is_bent)
                again |= part->active = (iteration_of(work, part)->damping /= 2) > LEAST_DAMPING;
    }
    EACH_ACTIVE(search, part) {
        drop_traces(work, part);
        EACH_STATE(part, k) search->move[k] *= iteration_of(work, part)->damping;
        iteration_of(work, part)->leak += leak_of_move(work, part);
    }
    move_parts(search);
}

// Short steps take the strain out of the fast modes, and hardly move the slow ones.
static void ease(sinew_search *search) {
    for (int round = 0; round < EASING_STEPS; round++) {
        sinew_examine(search, true);
        EACH_ACTIVE(search, part) {
            part->step = 3 / part->rate;
            EACH_STATE(part, k) search->move[k] = is_position(search, k) ? 0 : part->step * search->slopes[k];
        }
        sinew_factor_search(search);
        sinew_solve_search(search, search->move);
        for (size_t k = 0; k < search->count; k++)
            if (search->frozen->kinds[k] == SINEW_VELOCITY || !isfinite(search->move[k])) search->move[k] = 0;
        move_parts(search);
    }
}

static void iterate(newton *work, bool eased) {
    sinew_search *search = work->search;
    if (!sinew_search_goes_on(search)) return;
    sinew_lay_out_search(search, false);
    EACH_PART(search, part) part->keeps_rate = part->active;
    sinew_examine(search, false);
    if (eased) ease(search);
    EACH_ACTIVE(search, part) {
        *iteration_of(work, part) = (iteration){.is_asked = true, .damping = 1};
        part->step = FIRST_STEP / part->rate;
    }
    for (find_steps(work); sinew_search_goes_on(search); find_steps(work)) take_steps(work);
    EACH_PART(search, part) part->keeps_rate = false;
}

// Returns whether any part is active.
static bool factor_at(sinew_search *search, double step) {
    if (!sinew_search_goes_on(search)) return false;
    EACH_ACTIVE(search, part) part->step = step / part->rate;
    sinew_factor_search(search);
    sinew_ensure_factors(search);
    return true;
}

// Where the rates lie far apart, a root is false if a slow mode still creeps, or if the steps may have changed a sum
// that is conserved. Such a sum comes through even the longest step.
static void check_slow_modes(const newton *work) {
    sinew_search *search = work->search;
    EACH_PART(search, part) part->active = part->may_creep = part->is_solved && !part->has_bodies && !part->is_partial;
    if (!factor_at(search, SINEW_LONG_STEP)) return;
    sinew_find_creep(search);
    EACH_ACTIVE(search, part) {
        part->is_solved = !part->may_creep;
        part->active = part->is_solved && iteration_of(work, part)->leak > MOST_LEAK;
    }
    if (!factor_at(search, LONGEST_SOUND_STEP)) return;
    memset(search->move, 0, search->count * sizeof(double));
    EACH_ACTIVE(search, part) sinew_scatter_part(search, part, 1, search->move);
    for (int round = 0; round < SINEW_PROJECTIONS; round++) sinew_solve_search(search, search->move);
    EACH_ACTIVE(search, part)
        part->is_solved = sinew_relative_size(search, part, search->move) < NO_DRIFT, part->active = false;
}

// A part with bodies that fails is tried again from an eased start, and then with its attitudes turning for ever.
void sinew_solve_by_newton(sinew_search *search) {
    sinew_arena *scratch = &search->frozen->model->scratch, mark = *scratch;
    newton work = {.search = search,
                   .iterations = SINEW_NEW(scratch, iteration, search->part_count),
                   .held = SINEW_NEW(scratch, bool, search->count)};
    double *from = NULL, **vectors[] = {&from, &work.rates, &work.drift, &work.product, &work.terms, &work.units};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = sinew_duplicate(scratch, search->states, search->count, sizeof(double));
    EACH_PART(search, part) part->is_solved = false;
    iterate(&work, false);
    for (int spinning = 0; spinning < 2; spinning++) {
        EACH_PART(search, part) {
            part->active =
                iteration_of(&work, part)->is_asked && !part->is_solved && (spinning ? part->turns : part->has_bodies);
            if (!part->active) continue;
            sinew_restart_part(search, part, from);
            EACH_STATE(part, k) work.held[k] = spinning && search->is_attitude[k];
        }
        iterate(&work, !spinning);
    }
    check_slow_modes(&work);
    check_drift(&work);
    EACH_PART(search, part)
        if (iteration_of(&work, part)->is_asked && !part->is_solved) sinew_restart_part(search, part, from);
    sinew_rewind(scratch, mark);
}
