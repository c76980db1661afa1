// What the stages share: scales, rates, and the linear system of a step.
#include "study/steady/search.h"

#include "solve/stiff/implicit.h"
#include "unknowns/unknowns.h"

enum { POWER_ITERATIONS = 4, CREEP_TRIALS = 8 };

static const double INCREMENT = 0x1p-24, CENTRAL_INCREMENT = 0x1p-16;
static const double NO_SCALE = 1e-3;                     // stands in while nothing has moved a state from zero
static const double CREEP = 1e-7, SLOWEST_CREEP = 1e-24; // a distance that matters, and a speed over the fastest rate
static const double TOO_WIDE = 1e3;                      // a scale, against the start and the end
static const double LEAST_SHARE = 1e-3; // of what the terms in its slope would move a state: the least scale

bool sinew_search_goes_on(const sinew_search *search) {
    const sinew_subsystem *first = sinew_next_active(search, search->parts);
    sinew_note_progress(search->frozen, first ? first->progress : 0);
    return first != NULL;
}

void sinew_make_search(sinew_search *search, sinew_frozen *frozen, sinew_goal goal) {
    sinew_arena *build = &frozen->model->build;
    const size_t count = frozen->count;
    *search = (sinew_search){.frozen = frozen,
                             .goal = goal,
                             .pivoting = {.fault = build->fault},
                             .count = count,
                             .part_of = SINEW_NEW(build, sinew_subsystem *, count),
                             .is_attitude = SINEW_NEW(build, bool, count),
                             .variables = SINEW_NEW(build, uint32_t, count),
                             .jacobian = sinew_make_jacobian(&frozen->solver, SINEW_WIDEST_STEADY_ROW)};
    double **vectors[] = {&search->start,   &search->states,     &search->slopes,  &search->scales,
                          &search->weights, &search->terms,      &search->fastest, &search->move,
                          &search->trial,   &search->correction, &search->reached};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) *vectors[k] = sinew_new_vector(&frozen->solver);
    memcpy(search->start, frozen->solver.states, count * sizeof(double));
    memcpy(search->reached, search->start, count * sizeof(double));
    memcpy(search->states, search->start, count * sizeof(double));
    for (size_t k = 0; k < count; k++) search->jacobian.increments[k] = search->weights[k] = 1;
    sinew_find_subsystems(search);
    EACH_PART(search, part) {
        sinew_place_part(search, part, search->start);
        part->active = true;
    }
    for (int round = 0; round < 2; round++) sinew_examine(search, false); // the weights of velocities need a rate
    EACH_PART(search, part) part->first_rate = part->top_rate = part->rate;
}

void sinew_release_search(sinew_search *search) {
    sinew_release_krylov(&search->krylov);
    sinew_release_pivoted(&search->pivoted);
    sinew_clear(&search->pivoting);
}

// ---- Scales ----

double sinew_relative_size(const sinew_search *search, const sinew_subsystem *part, const double *change) {
    double size = 0, spoiled = 0;
    EACH_STATE(part, k) {
        const double own = fabs(change[k]) * search->weights[k];
        size = own > size ? own : size;
        spoiled += 0 * own;
    }
    return size + spoiled;
}

double sinew_size_of_kind(const sinew_search *search, const sinew_subsystem *part, const double *change,
                          sinew_state_kind kind) {
    double size = 0;
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] == kind && fabs(change[k]) * search->weights[k] > size)
            size = fabs(change[k]) * search->weights[k];
    return size;
}

double sinew_distance_to(sinew_search *search, const sinew_subsystem *part, const double *states) {
    EACH_STATE(part, k) search->move[k] = states[k] - search->states[k];
    return sinew_relative_size(search, part, search->move);
}

// A velocity is weighed by how far it moves its position in the time of the fastest mode.
static void widen_scales(sinew_search *search, const sinew_subsystem *part, const double *values, double factor) {
    const sinew_frozen *frozen = search->frozen;
    double *scales = search->scales;
    for (const uint32_t *first = part->states, *last = first + part->count, *end; first < last; first = end) {
        double scale = scales[*first];
        for (end = first; end < last && search->variables[*end] == search->variables[*first]; end++)
            if (factor * fabs(values[*end]) > scale && isfinite(values[*end])) scale = factor * fabs(values[*end]);
        for (const uint32_t *k = first; k < end; k++) scales[*k] = scale;
    }
    EACH_STATE(part, k) {
        const bool velocity = frozen->kinds[k] == SINEW_VELOCITY;
        const size_t gauge = velocity ? frozen->partners[k] : k;
        const double scale = velocity && gauge == k ? 1 : scales[gauge] > 0 ? scales[gauge] : NO_SCALE;
        search->weights[k] = 1 / (velocity ? scale * part->rate : scale);
        search->jacobian.increments[k] = copysign(INCREMENT / search->weights[k], search->states[k]);
    }
}

void sinew_place_part(sinew_search *search, sinew_subsystem *part, const double *states) {
    EACH_STATE(part, k) search->states[k] = states[k];
    widen_scales(search, part, states, 1);
}

void sinew_restart_part(sinew_search *search, sinew_subsystem *part, const double *states) {
    EACH_STATE(part, k) search->scales[k] = 0;
    part->rate = part->top_rate = part->first_rate;
    sinew_place_part(search, part, states);
}

// A variable that starts at zero takes the size of the others.
bool sinew_narrow_scales(sinew_search *search, sinew_subsystem *part) {
    double common[2] = {0};
    EACH_STATE(part, k) {
        common[0] = fmax(common[0], fabs(search->start[k]));
        common[1] = fmax(common[1], fabs(search->states[k]));
    }
    bool narrowed = false;
    for (const uint32_t *first = part->states, *last = first + part->count, *end; first < last; first = end) {
        double before = 0, now = 0;
        for (end = first; end < last && search->variables[*end] == search->variables[*first]; end++)
            before = fmax(before, fabs(search->start[*end])), now = fmax(now, fabs(search->states[*end]));
        const double scale = fmax(now, before > 0 ? before : common[common[0] == 0]);
        if (search->frozen->kinds[*first] == SINEW_VELOCITY || scale == 0 || search->scales[*first] < TOO_WIDE * scale)
            continue;
        for (const uint32_t *k = first; k < end; k++) search->scales[*k] = scale;
        narrowed = true;
    }
    if (narrowed) widen_scales(search, part, search->states, 1);
    return narrowed;
}

void sinew_give_up(sinew_search *search, sinew_subsystem *part, const sinew_place *culprit, const char *failure) {
    sinew_model *model = search->frozen->model;
    if (!part->has_bodies || part->failure) sinew_raise(&model->fault, SINEW_FAILED, culprit, "%s", failure);
    part->failure = sinew_print(&model->build, "%s", failure);
    part->culprit = culprit;
    part->is_aside = true;
    sinew_restart_part(search, part, search->reached);
}

void sinew_stop_part(sinew_search *search, const sinew_subsystem *part) {
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] == SINEW_VELOCITY) search->states[k] = 0;
}

void sinew_scatter_part(const sinew_search *search, const sinew_subsystem *part, double size, double *vector) {
    for (size_t k = 0; k < part->count; k++)
        vector[part->states[k]] = size * sinew_scatter(k) / search->weights[part->states[k]];
}

// ---- Derivatives ----

// Makes a `share` of the product the difference over a move of this relative size.
static void add_difference(sinew_search *search, const double *vector, double size, double share, double *product) {
    sinew_solver *solver = &search->frozen->solver;
    double *near = search->jacobian.near;
    sinew_set_states(solver, search->states);
    EACH_ACTIVE(search, part) {
        const double distance = size / (sinew_relative_size(search, part, vector) + DBL_MIN);
        EACH_STATE(part, k) solver->states[k] += distance * vector[k];
    }
    sinew_keep_sliding(search->frozen, true);
    sinew_frozen_slopes(search->frozen, solver->states, near);
    sinew_keep_sliding(search->frozen, false);
    EACH_ACTIVE(search, part) {
        const double gain = sinew_relative_size(search, part, vector) / size;
        EACH_STATE(part, k)
            product[k] = (share < 1 ? (1 - share) * product[k] : 0) + share * gain * (near[k] - search->slopes[k]);
    }
}

void sinew_multiply_search(sinew_search *search, const double *vector, double *product) {
    add_difference(search, vector, INCREMENT, 1, product);
}

void sinew_multiply_centrally(sinew_search *search, const double *vector, double *product) {
    add_difference(search, vector, CENTRAL_INCREMENT, 1, product);
    add_difference(search, vector, -CENTRAL_INCREMENT, 0.5, product);
}

void sinew_renew_jacobian(sinew_search *search, const double *states) {
    sinew_keep_sliding(search->frozen, true);
    sinew_find_jacobian(&search->jacobian, &(sinew_point){search->frozen->sim->time, states, search->slopes});
    sinew_keep_sliding(search->frozen, false);
}

// Power iteration, from the last answer and a little of everything. An oscillation trades position for velocity, so
// only the growth over two rounds means anything.
static void find_rates(sinew_search *search) {
    double *mode = search->fastest, *before = search->correction;
    EACH_ACTIVE(search, part) {
        const double size = sinew_relative_size(search, part, mode);
        sinew_scatter_part(search, part, 1.0 / 8, before);
        EACH_STATE(part, k) mode[k] = before[k] + (isnormal(size) ? mode[k] / size : 0);
    }
    for (int round = 0; round < POWER_ITERATIONS; round++) {
        if (round == POWER_ITERATIONS - 2) memcpy(before, mode, search->count * sizeof *mode);
        sinew_multiply_search(search, mode, mode);
    }
    EACH_ACTIVE(search, part) {
        const double rate = sqrt(sinew_relative_size(search, part, mode) / sinew_relative_size(search, part, before));
        if (isnormal(rate)) part->rate = rate;
        part->top_rate = fmax(part->top_rate, part->rate);
        if (part->keeps_rate) part->rate = part->top_rate;
    }
}

// Reactions carry the rounding of any force to every body, also where they cancel the force itself.
static void share_terms(sinew_search *search, const sinew_subsystem *part) {
    double most = 0;
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] == SINEW_VELOCITY) most = fmax(most, search->terms[k] * search->weights[k]);
    EACH_STATE(part, k)
        if (search->frozen->kinds[k] == SINEW_VELOCITY) search->terms[k] = most / search->weights[k];
}

void sinew_examine(sinew_search *search, bool jacobian) {
    const sinew_sparsity *pattern = &search->jacobian.pattern;
    sinew_frozen_slopes(search->frozen, search->states, search->slopes);
    find_rates(search);
    if (jacobian) sinew_renew_jacobian(search, search->states);
    EACH_ACTIVE(search, part) {
        EACH_STATE(part, k) search->terms[k] = fabs(search->slopes[k]);
        EACH_STATE(part, column)
            for (size_t k = pattern->starts[column]; jacobian && k < pattern->starts[column + 1]; k++)
                if (search->part_of[pattern->rows[k]] == part)
                    search->terms[pattern->rows[k]] += fabs(pattern->values[k]) * search->scales[column];
        widen_scales(search, part, search->terms, LEAST_SHARE / part->rate);
        if (part->is_constrained) share_terms(search, part);
    }
}

// ---- The linear system of a step ----

static bool is_active(const sinew_search *search, size_t state) {
    return search->part_of[state] && search->part_of[state]->active && !search->part_of[state]->is_aside;
}

void sinew_lay_out_search(sinew_search *search, bool whole) {
    sinew_arena *build = &search->frozen->model->build;
    const sinew_sparsity *all = &search->jacobian.pattern;
    bool covered = true;
    EACH_ACTIVE(search, part)
        covered &= part->is_laid_out && (!whole || search->is_whole || part->is_partial == part->is_wide);
    if (covered) return;
    search->is_whole |= whole;
    EACH_PART(search, part) part->is_laid_out = part->active && !part->is_aside;
    size_t *starts = SINEW_NEW(build, size_t, search->count + 1), count = 0;
    uint32_t *rows = SINEW_NEW(build, uint32_t, all->starts[search->count]);
    search->sources = SINEW_NEW(build, size_t, all->starts[search->count]);
    for (size_t column = 0; column < search->count; starts[++column] = count)
        for (size_t k = all->starts[column]; is_active(search, column) && k < all->starts[column + 1]; k++)
            if (search->part_of[all->rows[k]] == search->part_of[column])
                rows[count] = all->rows[k], search->sources[count++] = k;
    search->matrix = (sinew_jacobian){.solver = &search->frozen->solver,
                                      .pattern = {.count = search->count, .starts = starts, .rows = rows},
                                      .values = SINEW_NEW(build, double, count)};
    search->linear = sinew_make_sparse_linear(&search->matrix, search->is_whole);
    EACH_ACTIVE(search, part) {
        part->is_partial = part->is_wide;
        EACH_STATE(part, k) part->is_partial |= sinew_is_column_cut(&search->linear, k);
    }
}

void sinew_factor_search(sinew_search *search) {
    const sinew_sparsity *pattern = &search->matrix.pattern;
    for (size_t column = 0; column < search->count; column++) {
        const double step = is_active(search, column) ? search->part_of[column]->step : 0;
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            search->matrix.values[k] = step * search->jacobian.values[search->sources[k]];
    }
    sinew_factor_linear(&search->linear, 1);
    search->pivoted_vector = NULL;
    EACH_ACTIVE(search, part) {
        part->warned = false;
        EACH_STATE(part, k) part->warned |= !sinew_is_pivot_positive(&search->linear, k);
    }
}

// By the residual of each row against its terms. Returns whether any part fails.
static bool find_inexact_parts(sinew_search *search) {
    const sinew_sparsity *pattern = &search->matrix.pattern;
    double *solution = SINEW_NEW(&search->pivoting, double, 3 * search->count);
    double *residual = solution + search->count, *terms = residual + search->count;
    EACH_ACTIVE(search, part) sinew_scatter_part(search, part, 1, residual);
    sinew_solve_linear(&search->linear, memcpy(solution, residual, search->count * sizeof *solution));
    bool any = false;
    EACH_PART(search, part) part->needs_pivots = false;
    EACH_ACTIVE(search, part) {
        EACH_STATE(part, column)
            for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++) {
                const double term = search->matrix.values[k] * solution[column];
                residual[pattern->rows[k]] += term, terms[pattern->rows[k]] += fabs(term);
            }
        EACH_STATE(part, k)
            part->needs_pivots |= !(fabs(residual[k] - solution[k]) <= 1e-9 * (terms[k] + 1 / search->weights[k]));
        any |= part->needs_pivots &= !part->is_partial;
    }
    return any;
}

// The matrix is in relative units, since pivots are chosen by size.
void sinew_ensure_factors(sinew_search *search) {
    sinew_arena *arena = &search->pivoting;
    const sinew_sparsity *pattern = &search->matrix.pattern;
    sinew_release_pivoted(&search->pivoted);
    sinew_clear(arena);
    if (!find_inexact_parts(search)) return;
    sinew_entry *places = SINEW_NEW(arena, sinew_entry, search->count + pattern->starts[search->count]);
    double *terms = SINEW_NEW(arena, double, search->count + pattern->starts[search->count]);
    size_t count = 0;
    for (uint32_t column = 0; column < search->count; column++) {
        const bool needed = search->part_of[column] && search->part_of[column]->needs_pivots;
        places[count] = (sinew_entry){column, column}, terms[count++] = 1;
        for (size_t k = pattern->starts[column]; needed && k < pattern->starts[column + 1]; k++) {
            places[count] = (sinew_entry){pattern->rows[k], column};
            terms[count++] = -search->matrix.values[k] * search->weights[pattern->rows[k]] / search->weights[column];
        }
    }
    sinew_lay_out_pivoted(&search->pivoted, search->count, places, count, arena);
    for (size_t k = 0; k < count; k++) search->pivoted.terms[k] = terms[k];
    if (sinew_factor_pivoted(&search->pivoted))
        search->pivoted_vector = SINEW_NEW(arena, double complex, search->count);
}

static void solve_by_factors(const sinew_search *search, double *vector) {
    double complex *relative = search->pivoted_vector;
    for (size_t k = 0; relative && k < search->count; k++) relative[k] = vector[k] * search->weights[k];
    sinew_solve_linear(&search->linear, vector);
    if (!relative) return;
    sinew_solve_pivoted(&search->pivoted, relative);
    EACH_ACTIVE(search, part)
        if (part->needs_pivots)
            EACH_STATE(part, k) vector[k] = creal(relative[k]) / search->weights[k];
}

// Long steps magnify the error of a difference, so this one is central.
static void multiply_partial(void *context, const double *vector, double *product) {
    sinew_search *search = context;
    sinew_multiply_centrally(search, vector, product);
    for (size_t k = 0; k < search->count; k++)
        product[k] = is_active(search, k) && search->part_of[k]->is_partial
                         ? vector[k] - search->part_of[k]->step * product[k]
                         : 0;
}

// GMRES takes the partial parts one at a time, so that each has its own tolerance. They are large, and so few.
void sinew_solve_unconstrained(sinew_search *search, double *vector) {
    const sinew_arena mark = search->frozen->model->scratch;
    const double *given = NULL;
    EACH_ACTIVE(search, part)
        if (part->is_partial && part->step > 0 && !given)
            given = sinew_duplicate(&search->frozen->model->scratch, vector, search->count, sizeof *vector);
    solve_by_factors(search, vector);
    EACH_ACTIVE(search, part) {
        if (!given || !part->is_partial || part->step == 0) continue;
        if (!search->krylov.linear) sinew_make_krylov(&search->krylov, &search->linear, multiply_partial, search);
        double *own = SINEW_NEW(&search->frozen->model->scratch, double, search->count);
        EACH_STATE(part, k) own[k] = given[k];
        // A wide sum adds few directions, so there accuracy is cheap.
        const double share = search->linear.sparse.complete && !part->collides ? 1e-8 : 1e-4;
        const bool solved =
            sinew_solve_krylov(&search->krylov, search->weights, share * sinew_relative_size(search, part, own), own);
        EACH_STATE(part, k) vector[k] = solved ? own[k] : NAN;
    }
    sinew_rewind(&search->frozen->model->scratch, mark);
}

static void keep_to_invariants(sinew_search *search, double *change) {
    if (!sinew_has_invariants(&search->frozen->sim->plan)) return;
    for (size_t k = 0; k < search->count; k++)
        if (!isfinite(change[k])) return;
    sinew_set_states(&search->frozen->solver, search->states);
    sinew_project_change(search->frozen, change);
}

// Nothing in the slopes restores a constraint, so a long step would magnify whatever rounding left across one.
void sinew_solve_search(sinew_search *search, double *vector) {
    keep_to_invariants(search, vector);
    sinew_solve_unconstrained(search, vector);
    keep_to_invariants(search, vector);
}

// ---- Modes that are too slow to show ----

// What a fast exchange conserves may leak too slowly to show beside its terms. Unlike rounding, such a drift comes
// through the last factors alike from several places nearby. It matters if it is still there a little way ahead.
void sinew_find_creep(sinew_search *search) {
    double *first = search->move, *drift = search->correction;
    for (int place = 0, count = 0; place < CREEP_TRIALS; place++, count = 0) {
        const bool ahead = place == 1;
        memcpy(search->trial, search->states, search->count * sizeof(double));
        EACH_ACTIVE(search, part) {
            if (!part->may_creep) continue;
            const double time = ahead ? CREEP / sinew_relative_size(search, part, first) : 0;
            EACH_STATE(part, k)
                search->trial[k] += ahead
                                        ? time * first[k]
                                        : 1e-11 * sinew_scatter(CREEP_TRIALS * k_at + (size_t)place) * search->trial[k];
            count++;
        }
        if (count == 0) return;
        sinew_frozen_slopes(search->frozen, search->trial, drift);
        for (int round = 0; round < SINEW_PROJECTIONS; round++) sinew_solve_search(search, drift);
        if (place == 0) memcpy(first, drift, search->count * sizeof *drift);
        EACH_ACTIVE(search, part) {
            const double size = sinew_relative_size(search, part, first);
            EACH_STATE(part, k) drift[k] -= first[k];
            part->may_creep &= size > SLOWEST_CREEP * part->rate &&
                               sinew_relative_size(search, part, drift) < (ahead ? 0.5 : 1e-3) * size;
        }
    }
}
