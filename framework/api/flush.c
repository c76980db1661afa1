// Getting rows into their files: soon enough that a kill loses few, and in place of old ones only if the run has begun.
#include "api/islands/islands.h"
#include "base/machine.h"
#include "base/replace.h"

#include <time.h>

static const double seconds_between_flushes = 0.75; // which leaves the flush itself time within a second
// Long enough to hide the cost of the clock, and so short that steps may turn a thousand times slower unnoticed.
static const double seconds_between_looks = 1e-4;

static void flush_one(void *context) {
    sinew_module *module = context;
    sinew_call_hook(module->model, module->array, module->element, SINEW_ON_FLUSH, NULL);
}

// One file that cannot be written must not cost the others their rows.
static sinew_status flush_tree(sinew_sim *sim, sinew_array *array) {
    sinew_status status = SINEW_OK;
    for (uint32_t element = 0;
         sinew_hook_of(array->type->type, SINEW_ON_FLUSH) && !array->members && element < array->count; element++)
        if (sinew_guard(sim, flush_one, &(sinew_module){&sim->model, array, element, SINEW_ON_FLUSH, NULL}) != SINEW_OK)
            status = SINEW_FAILED;
    SINEW_EACH_NAMED(sinew_array, child, array->children)
        if (flush_tree(sim, child) != SINEW_OK) status = SINEW_FAILED;
    return status;
}

static void settle_files(void *context) {
    const sinew_sim *sim = context;
    sinew_files_confirm(sim->spec.files);
    sinew_files_publish(sim->spec.files, !sim->flushing.failed);
}

static void publish_new_files(void *files) {
    sinew_files_publish(files, false);
}

// The rows so far are good even if memory has run out since.
sinew_status sinew_flush(sinew_sim *sim) {
    const bool exhausted = sim->model.fault.exhausted;
    if (exhausted) sim->model.fault.exhausted = false;
    sinew_status status = SINEW_OK;
    SINEW_EACH_NAMED(sinew_declaration, declaration, sim->spec.declarations)
        if (declaration->running && flush_tree(sim, &declaration->array) != SINEW_OK) status = SINEW_FAILED;
    if (status != SINEW_OK) sinew_guard(sim, publish_new_files, sim->spec.files);
    if (status == SINEW_OK && sim->model.running) status = sinew_guard(sim, settle_files, sim);
    if (exhausted) sim->model.fault.exhausted = true;
    return status;
}

// Drafts are published together, and those that are left go with their modules.
void sinew_flush_below(sinew_sim *sim, sinew_array *array) {
    sinew_pass_on(sim, sinew_files_have_drafts(sim->spec.files) ? sinew_flush(sim) : flush_tree(sim, array));
}

// ---- In a run ----

void sinew_begin_writing(sinew_sim *sim) {
    if (!sim->spectator.instead_of_files) sinew_files_lock(sim->spec.files);
    sim->flushing.failed = false;
}

// The rows so far are written even when the run fails, and then its own message is the one to keep.
sinew_status sinew_end_writing(sinew_sim *sim, sinew_status status) {
    if (status == SINEW_OK) {
        status = sinew_flush(sim);
    } else {
        const sinew_fault failure = sim->model.fault;
        sim->flushing.failed = true;
        sinew_flush(sim);
        sim->model.fault = failure;
    }
    sinew_files_unlock(sim->spec.files);
    return status;
}

// It is read for each row, and costs a fraction of the exact clock.
static double rough_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void sinew_flush_if_due(sinew_sim *sim) {
    if (rough_seconds() < sim->flushing.due && !sinew_files_have_drafts(sim->spec.files)) return;
    sinew_pass_on(sim, sinew_flush(sim));
    sim->flushing.due = rough_seconds() + seconds_between_flushes;
}

static void look_at_clock(sinew_sim *sim) {
    sinew_flushing *pace = &sim->flushing;
    const double now = sinew_seconds(), steps = (double)pace->steps_between_looks;
    if (!pace->under_way) pace->due = now + seconds_between_flushes;
    pace->under_way = true;
    pace->steps_between_looks =
        (uint64_t)fmax(fmin(steps * seconds_between_looks / (now - pace->looked), 2 * steps), 1);
    pace->steps_to_look = pace->steps_between_looks;
    pace->looked = now;
    sinew_flush_if_due(sim);
    const sinew_run_settings *run = &sim->model.run;
    sinew_report_progress(sim, isinf(run->end) ? NAN : (sim->time - run->start) / (run->end - run->start));
}

static void step_islands(sinew_sim *sim, double until, uint64_t count) {
    while (count > 0 && sinew_precedes(sim, sim->time, until) && !sinew_is_stopping(sim)) {
        const uint64_t taken =
            sinew_step_islands(sim, until, until, sim->flushing.under_way || sim->spec.muted ? count : 1);
        count -= taken < count ? taken : count;
        if (taken > 0 && !sim->spec.muted) look_at_clock(sim);
    }
}

void sinew_step_and_flush(sinew_sim *sim, double until, uint64_t count) {
    sinew_flushing *pace = &sim->flushing;
    if (!pace->under_way && !sim->islands) pace->steps_to_look = sim->spec.muted ? UINT64_MAX : 1;
    while (count > 0) {
        if (!sim->islands && sinew_is_crowded(sim) && sinew_precedes(sim, sim->time, until)) sinew_review_patches(sim);
        if (sim->islands) {
            step_islands(sim, until, count);
            return;
        }
        const uint64_t before = sim->statistics.steps, to_review = sim->timeline.patience - sim->timeline.instants;
        uint64_t asked = count < pace->steps_to_look ? count : pace->steps_to_look;
        if (to_review > 0 && to_review < asked) asked = to_review;
        sinew_take_steps(sim, until, asked);
        const uint64_t taken = sim->statistics.steps - before;
        pace->steps_to_look -= taken;
        if (pace->steps_to_look == 0) look_at_clock(sim);
        count = taken < asked ? 0 : count - taken;
    }
}

// ---- For a front end ----

typedef struct reservation {
    sinew_sim *sim;
    const char *path;
} reservation;

static void reserve(void *context) {
    const reservation *asked = context;
    if (asked->path)
        sinew_files_lock_path(asked->sim->spec.files, sinew_resolve_path(&asked->sim->model.scratch, asked->path),
                              &(sinew_lock){0});
    else
        sinew_files_lock(asked->sim->spec.files);
}

sinew_status sinew_sim_reserve(sinew_sim *sim, const char *path) {
    return sinew_guard(sim, reserve, &(reservation){sim, path});
}

bool sinew_sim_under_way(const sinew_sim *sim) {
    return sim->flushing.under_way;
}
