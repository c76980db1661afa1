// A trial of the patches over an interval. Each row on a seam is stepped by its own patch, and as a ghost by those that
// read it. If they agree, no patch has felt its boundary. They are compared at the end, and in their means over the
// interval, so that a pulse which has passed shows too.
#include "api/islands/islands.h"

#include "model/cells.h"

enum {
    AT_ONCE = 16,      // patches, which bounds the memory
    MOST_STEPS = 4096, // of one; the interval is too long if it needs more
    AFTERMATH = 8,     // steps that an instant may be the cause of, as the solver recovers
    MAKING = 32,       // what it costs to make an island, in its own steps
};

typedef struct outcome {
    uint32_t cell; // of the whole
    bool is_ghost;
    double last, mean, tolerance;
} outcome;

typedef struct attempt {
    sinew_island *island;
    outcome *outcomes; // like the cells that it shows
    double end;
} attempt;

typedef SINEW_LIST_OF(outcome) outcomes;

static void add_step(const attempt *job, double interval) {
    static const double places[] = {0.06943184420297371, 0.33000947820757187, 0.6699905217924281, 0.9305681557970263},
                        weights[] = {0.17392742256872692, 0.3260725774312731, 0.3260725774312731, 0.17392742256872692};
    sinew_sim *sim = &job->island->sim;
    const sinew_indices *cells = &job->island->map.shown;
    const double from = sim->solver.stride.from, length = sim->time - from;
    for (size_t point = 0; point < sizeof places / sizeof *places; point++) { // Gauss's rule
        sinew_move_within(&sim->solver, from + places[point] * length);
        for (size_t k = 0; k < cells->count; k++)
            job->outcomes[k].mean += weights[point] * length / interval * sim->model.state.cells[cells->items[k]];
    }
    for (size_t k = 0; k < cells->count; k++) {
        const uint32_t cell = cells->items[k];
        const double tolerance = sinew_is_state(&sim->model, cell)
                                     ? sinew_tolerance_of(&sim->solver, cell - SINEW_FIRST_STATE)
                                     : sim->solver.atol + sim->solver.rtol * fabs(sim->model.state.cells[cell]);
        if (tolerance > job->outcomes[k].tolerance) job->outcomes[k].tolerance = tolerance;
    }
}

static void run(void *context) {
    const attempt *job = context;
    sinew_island *island = job->island;
    sinew_sim *sim = &island->sim;
    const double interval = job->end - sim->time;
    sinew_settle_instant(sim);
    while (sinew_precedes(sim, sim->time, job->end) && sim->statistics.steps < MOST_STEPS &&
           !sinew_is_stopping((const sinew_sim *)sim->model.whole)) {
        sinew_open_step(&island->ahead, job->end);
        if (sim->time > sim->solver.stride.from) add_step(job, interval);
        sinew_close_step(&island->ahead);
    }
    // The errors of the steps add up at random. The factor leaves them well below what a boundary may add.
    for (size_t k = 0; k < island->map.shown.count; k++) {
        job->outcomes[k].last = sim->model.state.cells[island->map.shown.items[k]];
        job->outcomes[k].tolerance *= 4 * sqrt((double)sim->statistics.steps);
    }
}

static void run_attempt(void *context, size_t index) {
    attempt *job = (attempt *)context + index;
    job->island->status = sinew_guard(&job->island->sim, run, job);
}

// ---- All of them ----

typedef struct tally {
    sinew_patching *patching;
    double end;
    outcomes outcomes;
    bool finished;
    double steps, smooth_steps; // the most of any patch
    double local_steps, weight; // of their own rows
    double cost;
} tally;

static void count_attempt(tally *all, const attempt *job, size_t index) {
    const sinew_partition *partition = &all->patching->partition;
    const sinew_batch_of_parts *patch = &partition->islands.items[index];
    const sinew_island *island = job->island;
    const sinew_sim *sim = &island->sim;
    sinew_model *whole = sim->model.whole;
    const double steps = (double)sim->statistics.steps, local = fmin(steps, AFTERMATH * (double)sim->timeline.instants);
    all->finished &= island->status == SINEW_OK && !sinew_precedes(sim, sim->time, job->end);
    all->steps = fmax(all->steps, steps), all->smooth_steps = fmax(all->smooth_steps, steps - local);
    all->local_steps += local * (double)patch->own_weight / (double)patch->weight;
    all->weight += (double)patch->own_weight;
    all->cost += 2 * (steps + MAKING) * (all->patching->overhead + (double)patch->weight);
    for (size_t k = 0; k < island->map.shown.count; k++) {
        outcome *found = &job->outcomes[k];
        found->cell = island->map.origins[island->map.shown.items[k]];
        const uint32_t row = sinew_row_holding(&partition->work, sinew_variable_at(whole, found->cell), found->cell);
        found->is_ghost = partition->island_of[row] != index;
        SINEW_APPEND(&whole->scratch, all->outcomes, *found);
    }
}

static void run_some(tally *all, const size_t *indices, size_t count) {
    sinew_islands *trial = &all->patching->trial;
    attempt attempts[AT_ONCE];
    for (size_t k = 0; k < count; k++) {
        sinew_island *island = sinew_add_island(trial, all->patching->extractor, indices[k], true);
        sinew_on_island(trial, island, sinew_prepare_island);
        attempts[k] = (attempt){island, SINEW_NEW(&trial->arena, outcome, island->map.shown.count), all->end};
    }
    sinew_pool_run(trial->pool, count, run_attempt, attempts);
    sinew_check_memory(&trial->whole->model.fault);
    for (size_t k = 0; k < count; k++) count_attempt(all, &attempts[k], indices[k]);
    sinew_clear_islands(trial);
}

static double distance(double a, double b, double tolerance) {
    if (a == b || (isnan(a) && isnan(b))) return 0;
    const double found = fabs(a - b) / tolerance;
    return isnan(found) ? INFINITY : found;
}

static double find_error(const tally *all) {
    sinew_arena *scratch = &all->patching->trial.whole->model.scratch;
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, all->outcomes.count);
    for (uint32_t k = 0; k < all->outcomes.count; k++)
        order[k] = (sinew_keyed){2 * (uint64_t)all->outcomes.items[k].cell + all->outcomes.items[k].is_ghost, k};
    sinew_sort(scratch, order, all->outcomes.count);
    const outcome *real = all->outcomes.items;
    double error = 0;
    for (size_t k = 0; k < all->outcomes.count; k++) {
        const outcome *each = &all->outcomes.items[order[k].value];
        if (!each->is_ghost) real = each;
        const double tolerance = fmax(real->tolerance, each->tolerance);
        error =
            fmax(error, fmax(distance(real->last, each->last, tolerance), distance(real->mean, each->mean, tolerance)));
    }
    return error;
}

sinew_trial sinew_try_patches(sinew_patching *patching, double end) {
    sinew_sim *whole = patching->trial.whole;
    const sinew_partition *partition = &patching->partition;
    const sinew_arena mark = whole->model.scratch;
    tally all = {.patching = patching, .end = end, .finished = true};
    size_t indices[AT_ONCE], count = 0;
    sinew_choose_island_threads(&patching->trial, AT_ONCE);
    for (size_t k = 0; k < partition->islands.count && all.finished && !sinew_is_stopping(whole); k++) {
        if (partition->islands.items[k].is_patch)
            indices[count++] = k;
        else // it has to be made anew with them
            all.cost += MAKING * (patching->overhead + (double)partition->islands.items[k].weight);
        if (count < AT_ONCE && k + 1 < partition->islands.count) continue;
        run_some(&all, indices, count);
        count = 0;
    }
    // Instants that the patches share are one to the whole.
    const double whole_steps = all.smooth_steps + fmin(all.local_steps, patching->rate * (end - whole->time));
    const sinew_trial found = {.error = sinew_is_stopping(whole) ? NAN
                                        : all.finished           ? find_error(&all)
                                                                 : INFINITY,
                               .steps = all.steps,
                               .gain = whole_steps * (patching->overhead + all.weight) / all.cost};
    sinew_rewind(&whole->model.scratch, mark);
    return found;
}
