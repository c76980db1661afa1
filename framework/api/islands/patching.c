// Whether to step in patches, how deep their ghosts are, and for how long. It goes by counts alone, at times that the
// steps choose, so no bit depends on the observers or the threads.
#include "api/islands/islands.h"

enum {
    FIRST_DEPTH = 4,
    // Of a patch in one interval. With few, making it costs too much; with many, so does a trial that fails.
    FEW_STEPS = 64,
    FIRST_STEPS = 128,
    MANY_STEPS = 1024,
    MOST_GROWTH = 4, // from one interval to the next
    MOST_TRIALS = 8,
};

static const double SAFE_ERROR = 0.25;

typedef enum verdict { CUT, NOT_NOW, NEVER, STOPPED } verdict;

static bool is_cut(const sinew_sim *sim) {
    return sim->patching && isfinite(sim->patching->end);
}

static const sinew_sim *find_crowded(const sinew_sim *sim) {
    for (size_t k = 0; sim->islands && k < sim->islands->in_turn.count; k++)
        if (sinew_is_crowded(&sim->islands->in_turn.items[k]->sim)) return &sim->islands->in_turn.items[k]->sim;
    return !sim->islands && sinew_is_crowded(sim) ? sim : NULL;
}

bool sinew_is_review_due(const sinew_sim *sim) {
    return is_cut(sim) ? !sinew_precedes(sim, sim->time, sim->patching->end) : find_crowded(sim) != NULL;
}

// ---- The partition ----

static void make_partition(void *context) {
    sinew_sim *sim = context;
    sinew_patching *own = sim->patching;
    own->partition = sinew_make_partition(
        &sim->plan,
        (sinew_division){.with_fixtures = !sim->moves_fixtures, .depth = own->depth, .overhead = own->overhead});
    own->extractor = own->partition.patch_of ? sinew_make_extractor(&own->partition) : NULL;
}

// A partition is made in scratch memory. This one has to last for many intervals, so its arena stands in for that.
static void set_depth(sinew_sim *sim, int depth) {
    sinew_patching *own = sim->patching;
    sinew_clear(&own->arena);
    own->depth = depth, own->extractor = NULL;
    if (depth == 0) return;
    const sinew_arena scratch = sim->model.scratch;
    sim->model.scratch = own->arena;
    const sinew_status status = sinew_try(&sim->model.fault, make_partition, sim);
    own->arena = sim->model.scratch, sim->model.scratch = scratch;
    sinew_pass_on(sim, status);
}

// ---- The interval ----

// Beside a state, a switching function costs about 5 times as much in a step, and one that slides or a contact at rest
// 100 times. Where they are many, the overhead is that of fewer vertices.
static double overhead_of(const sinew_sim *sim) {
    const sinew_timeline *line = &sim->timeline;
    const size_t constraints =
        sinew_count_surfaces(line->locator) + (line->events ? line->events->contacts.list.count : 0);
    const double extra = 5 * (double)sinew_count_switches(line->locator) + 100 * (double)constraints;
    return SINEW_STEP_OVERHEAD / fmin(1 + extra / ((double)sim->solver.count + 1), 8);
}

static verdict begin(sinew_sim *sim, const sinew_sim *crowded) {
    sinew_patching *own = sim->patching;
    own->overhead = overhead_of(crowded);
    set_depth(sim, FIRST_DEPTH);
    if (!own->extractor) return own->partition.can_be_cut ? NOT_NOW : NEVER;
    double patches = 0;
    for (size_t k = 0; k < own->partition.islands.count; k++) patches += own->partition.islands.items[k].is_patch;
    const double counted = sim->time - crowded->timeline.first_instant;
    own->rate = (double)(crowded->statistics.steps - crowded->timeline.first_step) / counted;
    own->interval = fmin(FIRST_STEPS * patches / own->rate, 2 * counted);
    return CUT;
}

// The error grows as a power of the interval that rises by one with each layer. Where that keeps the intervals short,
// the ghosts go deeper.
static verdict choose_interval(sinew_sim *sim) {
    sinew_patching *own = sim->patching;
    for (int trials = 0; trials < MOST_TRIALS; trials++) {
        if (own->deepens) set_depth(sim, 2 * own->depth);
        const double end = fmin(sim->time + own->interval, sim->model.run.end);
        if (!own->extractor || !sinew_precedes(sim, sim->time, end)) break;
        own->deepens = false;
        const sinew_trial trial = sinew_try_patches(own, end);
        if (isnan(trial.error)) return STOPPED;
        const double allowed = fmax(pow(SAFE_ERROR / trial.error, 1.0 / (own->depth + 2)), 0.25);
        own->deepens = isfinite(trial.error) && trial.error > SAFE_ERROR / 2 && allowed * trial.steps < FEW_STEPS;
        if (!own->deepens || trial.error > 1)
            own->interval = (end - sim->time) * fmin(fmin(allowed, MOST_GROWTH), MANY_STEPS / trial.steps);
        // Short intervals pay less than the longer ones that they lead to.
        const bool growing = !own->spoiled && trial.steps < FEW_STEPS && allowed > 1;
        if (isfinite(trial.error) && trial.gain < 1 && !growing) break;
        if (trial.error > 1) continue;
        own->start = sim->time, own->end = end;
        return CUT;
    }
    return NOT_NOW;
}

// ---- The review ----

typedef struct review {
    sinew_sim *sim;
    const sinew_sim *crowded; // or NULL, if it is cut already
    verdict verdict;
} review;

static void cut(void *context) {
    review *job = context;
    sinew_sim *sim = job->sim;
    sinew_patching *own = sim->patching;
    job->verdict = job->crowded ? begin(sim, job->crowded) : CUT;
    if (job->verdict == CUT) job->verdict = choose_interval(sim);
    if (job->verdict != CUT) return;
    job->crowded = NULL;
    sinew_make_islands(sim, &own->partition, own->extractor);
}

static void join(sinew_sim *sim) {
    const sinew_arena mark = sim->model.scratch;
    const sinew_partition partition =
        sinew_make_partition(&sim->plan, (sinew_division){.with_fixtures = !sim->moves_fixtures, .even_one = true});
    sinew_make_islands(sim, &partition, sinew_make_extractor(&partition));
    sinew_rewind(&sim->model.scratch, mark);
}

// Each failure doubles the wait, so that trials never take much of a run's time.
static void wait_longer(sinew_sim *sim, verdict found) {
    const uint64_t patience =
        found == NEVER || sim->timeline.patience > UINT64_MAX / 2 ? UINT64_MAX : 2 * sim->timeline.patience;
    for (size_t k = 0; k <= (sim->islands ? sim->islands->all.count : 0); k++) {
        sinew_timeline *line = k == 0 ? &sim->timeline : &sim->islands->all.items[k - 1]->sim.timeline;
        if (line->patience != UINT64_MAX) line->patience = patience, line->instants = 0;
    }
}

// The boundaries of the patches keep the inputs that they have now.
static void gather(sinew_sim *sim) {
    if (sim->islands) sinew_end_islands_steps(sim->islands);
    for (size_t k = 0; sim->islands && k < sim->islands->all.count; k++)
        sinew_copy_impacts(sim->islands->all.items[k], true);
    sinew_gather_memory(sim);
    sim->plan.evaluated = false;
    sinew_evaluate(&sim->plan);
    sim->plan.evaluated = false;
}

void sinew_review_patches(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    if (!sim->patching) {
        sim->patching = SINEW_NEW(&model->build, sinew_patching, 1);
        *sim->patching = (sinew_patching){
            .arena.fault = &model->fault, .end = INFINITY, .trial = {.whole = sim, .arena.fault = &model->fault}};
    }
    sinew_patching *own = sim->patching;
    review job = {sim, is_cut(sim) ? NULL : find_crowded(sim), NOT_NOW};
    if (!own->spoiled) sim->time = job.crowded ? job.crowded->time : own->end;          // to the last digit
    if (own->spoiled && sim->time > own->start) own->interval = sim->time - own->start; // it may well write again
    gather(sim);
    const sinew_status status = sinew_try(&model->fault, cut, &job);
    own->spoiled = false;
    sinew_clear_islands(&own->trial);
    sinew_check_memory(&model->fault);
    // As when what a module announces names more than its patch has.
    if (status != SINEW_OK) job.verdict = NEVER, *model->fault.message = '\0';
    if (job.verdict == STOPPED && is_cut(sim)) own->end = sim->time;
    if (job.verdict == STOPPED) return;
    if (job.verdict != CUT) {
        own->end = INFINITY, own->deepens = false;
        set_depth(sim, 0);
        wait_longer(sim, job.verdict);
        if (!job.crowded) join(sim);
    }
    if (sim->islands) sinew_settle_islands(sim);
}
