// The calls that run a simulation.
#include "api/islands/islands.h"
#include "base/machine.h"
#include "model/nodes/purity.h"

typedef struct run_request {
    sinew_sim *sim;
    double until;
    uint64_t steps;
    bool over; // it ended or was stopped
} run_request;

static void run_requested(void *context) {
    run_request *request = context;
    sinew_sim *sim = request->sim;
    sinew_model *model = &sim->model;
    if (isnan(request->until)) sinew_refuse(&model->fault, NULL, "the time to run until is not a number");
    sinew_make_ready_for(sim, NULL);
    sinew_begin_writing(sim);
    sinew_commit(sim);
    sim->stopped = false;
    sinew_divide(sim);
    if (sim->islands)
        sinew_settle_islands(sim);
    else if (!sim->timeline.settled)
        sinew_settle_instant(sim);
    if (!sinew_precedes(sim, sim->time, sim->timeline.next_observation)) sinew_observe(sim, sim->time, false);

    double until = sinew_precedes(sim, request->until, model->run.end) ? request->until : model->run.end;
    sinew_step_and_flush(sim, until, request->steps);
    sinew_check_statics(model);
    sim->stopped = sinew_is_stopping(sim);
    if (sim->stopped) sinew_withdraw_stop(sim);
    request->over = sim->stopped || !sinew_precedes(sim, sim->time, model->run.end);
    if (request->over) sinew_observe(sim, sim->time, true);
}

static sinew_status run_guarded(sinew_sim *sim, double until, uint64_t steps, bool flush) {
    run_request request = {sim, until, steps, false};
    sinew_status status = sinew_guard_updates(sim, run_requested, &request);
    if (sim->built) sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    if (status == SINEW_OK && !request.over) return flush ? sinew_flush(sim) : SINEW_OK;
    if (status != SINEW_OK) sim->plan.evaluated = sim->timeline.settled = false;
    return sinew_end_writing(sim, status);
}

sinew_status sinew_run(sinew_sim *sim) {
    return run_guarded(sim, INFINITY, UINT64_MAX, true);
}

sinew_status sinew_run_until(sinew_sim *sim, double time) {
    return run_guarded(sim, time, UINT64_MAX, true);
}

sinew_status sinew_step(sinew_sim *sim, uint64_t count) {
    return run_guarded(sim, INFINITY, count, false);
}

void sinew_stop(sinew_sim *sim) {
    __atomic_store_n(&sim->model.state.stop_requested, true, __ATOMIC_RELAXED);
    sim->jit.dismissed = true;
}

void sinew_withdraw_stop(sinew_sim *sim) {
    __atomic_store_n(&sim->model.state.stop_requested, false, __ATOMIC_RELAXED);
}

void sinew_set_pacer(sinew_sim *sim, sinew_pacer *pacer, void *context) {
    sim->pacer = pacer;
    sim->pacer_context = context;
}

void sinew_set_progress_callback(sinew_sim *sim, sinew_progress_callback *callback, void *context) {
    sim->on_progress = callback;
    sim->progress_context = context;
}

void sinew_report_progress(sinew_sim *sim, double fraction) {
    static const double seconds_between_reports = 0.05;
    if (!sim->on_progress || sinew_seconds() < sim->progress_due) return;
    sim->on_progress(sim->progress_context, fraction);
    sim->progress_due = sinew_seconds() + seconds_between_reports;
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
