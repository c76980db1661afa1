// The calls that run a simulation, and flushing.
#include "api/sim.h"

typedef struct journey {
    sinew_sim *sim;
    double until;
    uint64_t steps;
    bool over; // it ended or was stopped
} journey;

static void travel(void *context) {
    journey *trip = context;
    sinew_sim *sim = trip->sim;
    sinew_model *model = &sim->model;
    if (isnan(trip->until)) sinew_refuse(&model->fault, NULL, "the time to run until is not a number");
    sinew_make_ready(sim);
    sinew_commit(sim);
    sim->stopped = false;
    if (!sim->timeline.settled) sinew_settle_instant(sim);
    if (!sinew_precedes(sim, sim->time, sim->timeline.next_observation)) sinew_observe(sim, sim->time, false);

    double until = sinew_precedes(sim, trip->until, model->run.end) ? trip->until : model->run.end;
    sinew_take_steps(sim, until, trip->steps);
    sim->stopped = __atomic_load_n(&model->stop_requested, __ATOMIC_RELAXED);
    if (sim->stopped) __atomic_store_n(&model->stop_requested, false, __ATOMIC_RELAXED);
    trip->over = sim->stopped || !sinew_precedes(sim, sim->time, model->run.end);
    if (trip->over) sinew_observe(sim, sim->time, true);
}

// The rows so far are written even when the run fails, and then its own message is the one to keep.
static sinew_status go(sinew_sim *sim, double until, uint64_t steps, bool flush) {
    journey trip = {sim, until, steps, false};
    sinew_status status = sinew_guard(sim, travel, &trip);
    if (sim->built) sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    if (status == SINEW_OK) return flush || trip.over ? sinew_flush(sim) : SINEW_OK;
    sinew_fault failure = sim->model.fault;
    sinew_flush(sim);
    sim->model.fault = failure;
    sim->plan.evaluated = sim->timeline.settled = false;
    return status;
}

sinew_status sinew_run(sinew_sim *sim) {
    return go(sim, INFINITY, UINT64_MAX, true);
}

sinew_status sinew_run_until(sinew_sim *sim, double time) {
    return go(sim, time, UINT64_MAX, true);
}

sinew_status sinew_step(sinew_sim *sim, uint64_t count) {
    return go(sim, INFINITY, count, false);
}

void sinew_stop(sinew_sim *sim) {
    __atomic_store_n(&sim->model.stop_requested, true, __ATOMIC_RELAXED);
}

void sinew_set_pacer(sinew_sim *sim, sinew_pacer *pacer, void *context) {
    sim->pacer = pacer;
    sim->pacer_context = context;
}

sinew_statistics sinew_get_statistics(const sinew_sim *sim) {
    sinew_statistics statistics = sim->statistics;
    statistics.evaluations = sim->plan.evaluations;
    return statistics;
}

sinew_progress sinew_get_progress(const sinew_sim *sim) {
    const sinew_run_settings *run = &sim->model.run;
    return (sinew_progress){.start = run->start,
                            .time = sim->time,
                            .end = run->end,
                            .steps = sim->statistics.steps,
                            .finished =
                                sim->model.running && !sim->changed && !sinew_precedes(sim, sim->time, run->end),
                            .stopped = sim->stopped};
}

// ---- Flushing ----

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

void sinew_flush_below(sinew_sim *sim, sinew_array *array) {
    if (flush_tree(sim, array) != SINEW_OK) sinew_raise_again(&sim->model.fault);
}

static void confirm_files(void *files) {
    sinew_files_confirm(files);
}

// The rows so far are good even if memory has run out since.
sinew_status sinew_flush(sinew_sim *sim) {
    const bool exhausted = sim->model.fault.exhausted;
    if (exhausted) sim->model.fault.exhausted = false;
    sinew_status status = SINEW_OK;
    SINEW_EACH_NAMED(sinew_declaration, declaration, sim->model.declarations)
        if (declaration->running && flush_tree(sim, &declaration->array) != SINEW_OK) status = SINEW_FAILED;
    if (status == SINEW_OK && sim->model.running) status = sinew_guard(sim, confirm_files, sim->model.files);
    if (exhausted) sim->model.fault.exhausted = true;
    return status;
}
