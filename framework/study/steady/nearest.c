// The equilibrium nearest the start. Newton's method goes from there, and then from the opposite side to where it
// ended, which finds a nearer root beyond a ridge. If it gets nowhere, it goes from points along the start's own rates.
// All these keep what the model conserves.
#include "study/steady/search.h"

static const double SAME_PLACE = 1e-6, SIDESTEPS[] = {0.3, -0.3, 3, -3, 100, -100};

static double distance(const sinew_search *search, const sinew_subsystem *part, const double *states) {
    double sum = 0;
    EACH_STATE(part, k) sum = hypot(sum, (states[k] - search->start[k]) * search->weights[k]);
    return sum;
}

// Tries the active parts from `trial`, and keeps in `best` what is nearer than before.
static void try_from_trial(sinew_search *search, double *best, bool *solved) {
    EACH_ACTIVE(search, part) sinew_restart_part(search, part, search->trial);
    sinew_solve_by_newton(search);
    EACH_PART(search, part) {
        const size_t index = (size_t)(part - search->parts);
        if (!part->is_solved) continue;
        sinew_place_part(search, part, search->states);
        if (solved[index] && distance(search, part, search->states) + SAME_PLACE > distance(search, part, best))
            continue;
        EACH_STATE(part, k) best[k] = search->states[k];
        solved[index] = true;
    }
}

void sinew_find_nearest(sinew_search *search) {
    sinew_arena *scratch = &search->frozen->model->scratch;
    const size_t size = search->count * sizeof(double);
    double *best = sinew_duplicate(scratch, search->start, search->count, sizeof(double));
    double *way = sinew_duplicate(scratch, search->slopes, search->count, sizeof(double));
    bool *solved = SINEW_NEW(scratch, bool, search->part_count);
    EACH_PART(search, part) {
        const double speed = sinew_relative_size(search, part, way);
        EACH_STATE(part, k) way[k] = isnormal(speed) ? way[k] / speed : 0;
        part->active = true;
    }
    memcpy(search->trial, search->start, size);
    try_from_trial(search, best, solved);
    for (size_t next = 0; next < sizeof SIDESTEPS / sizeof *SIDESTEPS; next++) {
        EACH_PART(search, part) part->active = !solved[part - search->parts];
        for (size_t k = 0; k < search->count; k++) search->trial[k] = search->start[k] + SIDESTEPS[next] * way[k];
        try_from_trial(search, best, solved);
    }
    EACH_PART(search, part) part->active = solved[part - search->parts] && distance(search, part, best) > SAME_PLACE;
    for (size_t k = 0; k < search->count; k++) search->trial[k] = 2 * search->start[k] - best[k];
    try_from_trial(search, best, solved);
    EACH_PART(search, part) {
        sinew_restart_part(search, part, best);
        part->is_aside = solved[part - search->parts];
    }
}
