#include "step/roots.h"

#include "unknowns/unknowns.h"

#include <math.h>

enum {
    HISTORY = 3,        // points that predict the next
    MOST_POINTS = 4096, // in a step, which bounds the memory
    FEWEST_POINTS = 128 // in a run, since nothing foretells a dip in which a root is lost
};

static const double MOST_MISS = 0.1;     // of a prediction, over how far the root has moved in the history
static const double FIRST_WIDTH = 1e-3;  // of the first step
static const double LEAST_WIDTH = 1e-10; // of any step
static const double FOLD_RESIDUAL = 1e-6;

typedef struct path {
    sinew_guide guide; // first, so that the solver's call can get back from it
    sinew_solver *solver;
    sinew_roots roots;
    SINEW_LIST_OF(double) numbers; // for each point, the time and then the roots
    size_t count;                  // of points
    double width;                  // to try next, or 0
    double safe_width;
    bool warned;
} path;

// ---- Points ----

static double *point_at(const path *own, size_t index) {
    return own->numbers.items + index * (1 + own->roots.count);
}

static double *last_point(const path *own) {
    return point_at(own, own->count - 1);
}

static void add_point(path *own, double time) {
    sinew_arena *arena = own->solver->problem.arena;
    own->numbers.count = own->count++ * (1 + own->roots.count);
    SINEW_APPEND(arena, own->numbers, time);
    for (size_t k = 0; k < own->roots.count; k++) SINEW_APPEND(arena, own->numbers, *own->roots.items[k]->value);
}

static void keep_last_points(path *own, size_t count) {
    if (own->count <= count) return;
    memmove(own->numbers.items, point_at(own, own->count - count), count * (1 + own->roots.count) * sizeof(double));
    own->count = count;
}

static void guess_between(const path *own, const double *before, const double *after, double share) {
    for (size_t k = 0; k < own->roots.count; k++)
        *own->roots.items[k]->guess = (1 - share) * before[1 + k] + share * after[1 + k];
    sinew_note_move(own->solver);
}

static void set_guesses(sinew_guide *guide, double time) {
    const path *own = (const path *)guide;
    if (guide->stale) return;
    size_t low = 0, high = own->count - 1;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(*point_at(own, middle) <= time ? &low : &high) = middle;
    }
    const double *before = point_at(own, low), *after = point_at(own, high);
    guess_between(own, before, after, time >= *after ? 1 : fmax(time - *before, 0) / (*after - *before));
}

void sinew_make_guide(sinew_solver *solver) {
    if (!solver->problem.iterates || !solver->integrator->controlled) return;
    path *own = SINEW_NEW(solver->problem.arena, path, 1);
    *own = (path){.guide = {set_guesses, .stale = true}, .solver = solver, .roots = sinew_list_roots(solver->plan)};
    solver->guide = &own->guide;
}

// ---- Tests of a new point ----

// Beyond the last point, that gives the guesses.
static bool solve_at(const path *own, double time) {
    sinew_move_within(own->solver, time);
    return sinew_find_roots(own->solver->plan);
}

// By the polynomial through the latest points; or by its guess, if the width has not grown past another root.
static bool is_foreseen(const path *own, double time) {
    const size_t count = own->count < HISTORY ? own->count : HISTORY;
    const double *points[HISTORY];
    double weights[HISTORY];
    for (size_t j = 0; j < count; j++) points[j] = point_at(own, own->count - 1 - j);
    for (size_t j = 0; j < count; j++) {
        weights[j] = 1;
        for (size_t other = 0; other < count; other++)
            if (other != j) weights[j] *= (time - *points[other]) / (*points[j] - *points[other]);
    }
    for (size_t k = 0; k < own->roots.count; k++) {
        const sinew_root *root = own->roots.items[k];
        if (root->is_near && time - *points[0] <= own->safe_width) continue;
        double miss = 0, move = 0;
        for (size_t j = 0; j < count; j++) {
            miss += weights[j] * (points[j][1 + k] - *root->value);
            move = fmax(move, fabs(points[j][1 + k] - *root->value));
        }
        if (fabs(miss) > MOST_MISS * move + root->leeway) return false;
    }
    return true;
}

// The roots have jumped, at the newest point. That may be a jump in the equations, or a corner too sharp for the time.
// But at a fold the old root all but holds, and the new one does not lead back to it. Returns such a root, or NULL.
static const sinew_root *find_fold(const path *own) {
    const double *before = point_at(own, own->count - 2), *after = last_point(own);
    const sinew_root *suspect = NULL;
    size_t index = 0;
    for (size_t k = 0; !suspect && k < own->roots.count; k++) {
        const sinew_root *root = own->roots.items[k];
        if (root->first_residual < FOLD_RESIDUAL && fabs(after[1 + k] - before[1 + k]) > root->leeway)
            suspect = root, index = 1 + k;
    }
    if (!suspect) return NULL;
    sinew_move_within(own->solver, *before);
    guess_between(own, before, after, 1);
    const bool stays = sinew_find_roots(own->solver->plan) &&
                       fabs(*suspect->value - after[index]) < MOST_MISS * fabs(after[index] - before[index]);
    return stays ? suspect : NULL;
}

// ---- A step ----

static void begin(path *own) {
    const sinew_stride *stride = &own->solver->stride;
    if (own->width == 0) own->width = own->safe_width = FIRST_WIDTH * stride->length;
    keep_last_points(own, HISTORY);
    if (!own->guide.stale && *last_point(own) == stride->from) return;
    own->guide.stale = true;
    if (!solve_at(own, stride->from)) sinew_check_solved(own->solver->plan);
    own->count = 0;
    add_point(own, stride->from);
    own->guide.stale = false;
}

// A width that the end of a step has cut short says little about longer ones.
static void widen(path *own, double taken) {
    bool near = true;
    for (size_t k = 0; k < own->roots.count; k++) near &= own->roots.items[k]->is_near;
    own->width = fmax(2 * taken, fmin(own->width, 8 * taken));
    own->safe_width = near ? fmax(3 * taken, fmin(own->safe_width, 8 * taken)) : taken;
}

// Returns the last time at which the roots were found.
static double follow(path *own, double least) {
    sinew_solver *solver = own->solver;
    const double from = solver->stride.from, to = solver->stride.to;
    const double widest = (solver->problem.end - solver->problem.start) / FEWEST_POINTS;
    double time = from;
    while (time < to && own->count < MOST_POINTS) {
        const double width = fmax(fmin(own->width, widest), least), next = time + 1.25 * width < to ? time + width : to;
        const bool solved = solve_at(own, next), foreseen = solved && is_foreseen(own, next);
        if (!foreseen && next - time > 2 * least) {
            own->width = (next - time) / 3;
            continue;
        }
        if (!solved && time == from) sinew_check_solved(solver->plan);
        if (!solved) break;
        add_point(own, next);
        if (!own->warned && foreseen) own->warned = sinew_warn_of_undetermined(solver->plan);
        const sinew_root *fold = foreseen ? NULL : find_fold(own);
        if (fold && time == from) sinew_blame_fold(solver->plan, fold);
        if (fold) break;
        if (!foreseen) least *= 2; // or noise could take for ever
        widen(own, next - time);
        time = next;
    }
    return time;
}

double sinew_follow_roots(sinew_solver *solver) {
    path *own = (path *)solver->guide;
    const sinew_stride *stride = &solver->stride;
    begin(own);
    const double reached = follow(own, fmax(LEAST_WIDTH * stride->length, 2 * sinew_shortest_step(solver)));
    sinew_move_within(solver, stride->to);
    return reached;
}
