// Observations, at the ends of steps and between them. They never change a step.
#include "api/inspection.h"
#include "model/bind/bind.h"
#include "model/nodes/origin.h"
#include "model/nodes/undecided.h"
#include "unknowns/unknowns.h"

enum { BAND = 32 }; // observers that are passed over together, when none of them is due

static double default_period(const sinew_sim *sim) {
    const sinew_run_settings *run = &sim->model.run;
    if (!sim->solver.integrator->controlled) return run->dt;
    double period = (run->end - run->start) / 1000;
    return period > 0 && isfinite(period) ? period : 1;
}

static sinew_clock clock_of(sinew_sim *sim, const sinew_observer *observer) {
    sinew_model *model = &sim->model;
    if (!observer->naming)
        return sinew_make_clock(model->run.start, observer->period > 0 ? observer->period : default_period(sim),
                                sim->time);
    sinew_binder binder = sinew_binder_at(model, observer->array, observer->element, observer->naming->key);
    return sinew_follow_instants(model, *sinew_find_modules(&binder, observer->naming).refs, observer->naming,
                                 sim->time);
}

void sinew_schedule_observers(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    sinew_timeline *line = &sim->timeline;
    line->next_observation = model->whole ? INFINITY : sim->time;
    if (model->whole) return;
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        for (size_t k = 0; k < declaration->observers.count; k++) {
            sinew_observer *observer = declaration->observers.items[k];
            if (line->observers.count % BAND == 0) SINEW_APPEND(&model->build, line->bands, sim->time);
            SINEW_APPEND(&model->build, line->observers, (sinew_timed_observer){observer, clock_of(sim, observer)});
        }
}

void sinew_compute_watch(sinew_sim *sim, sinew_watch *watch) {
    if (watch->needs_evaluation) sinew_evaluate_shown(&sim->plan);
    sinew_run_calls(watch->program->items, watch->program->count);
    sinew_check_memory(&sim->model.fault); // or the numbers could be those of a group that had none
    watch->computed = true;
}

void sinew_copy_watch(sinew_model *model, const sinew_watch *watch, double *numbers) {
    bool any_nan = false;
    for (size_t k = 0, count = sinew_numbers_in(watch); k < count; k++)
        any_nan |= isnan(numbers[k] = model->state.cells[watch->cells[k]]) != 0;
    if (any_nan && watch->needs_evaluation) sinew_check_decided(model, &model->graph->nodes);
    if (any_nan) sinew_check_decided(model, &watch->nodes);
}

// The cell of the model from which a watch got its NaN; or the zero cell, if its own expression made that.
static uint32_t source_of_nan(sinew_model *model, const sinew_watch *watch, uint32_t cell) {
    if (cell < model->graph->variables_end) return cell;
    sinew_accesses reads = {0};
    for (size_t k = 0; k < watch->nodes.count; k++)
        for (size_t element = 0; element < watch->nodes.items[k]->count; element++)
            sinew_list_accesses(model, watch->nodes.items[k], element, false, &model->scratch, &reads);
    for (size_t k = 0; k < reads.count; k++)
        if (reads.items[k].cell < model->graph->variables_end && isnan(model->state.cells[reads.items[k].cell]))
            return reads.items[k].cell;
    return SINEW_ZERO_CELL;
}

// A NaN that moves no state fails nothing, so the user hears of the first that each probe shows.
static void report_nan(sinew_module *module, sinew_watch *watch, const double *numbers) {
    const size_t count = sinew_numbers_in(watch);
    size_t index = 0;
    while (index < count && !isnan(numbers[index])) index++;
    if (index == count) return;
    watch->gave_nan = true;
    const uint32_t cell = source_of_nan(module->model, watch, watch->cells[index]);
    sinew_log_message(module, "%s is NaN%s", sinew_probe_label(module, &watch->probe, index),
                      cell == SINEW_ZERO_CELL ? "" : sinew_find_origin(module->model, cell));
}

void sinew_probe_read(sinew_module *module, const sinew_probe *probe, double *numbers) {
    sinew_watch *watch = (sinew_watch *)probe;
    if (module->moment != SINEW_ON_STEP && module->moment != SINEW_ON_TICK)
        sinew_expect_moment(module, SINEW_ON_OBSERVE, __func__);
    sinew_compute_watch((sinew_sim *)module->model, watch);
    sinew_copy_watch(module->model, watch, numbers);
    if (watch->needs_evaluation) sinew_check_solved(&((sinew_sim *)module->model)->plan);
    if (!watch->gave_nan && module->model->spec->log.write) report_nan(module, watch, numbers);
}

// Returns when the first of them is next due.
static double observe_band(sinew_sim *sim, size_t band, double time, bool all) {
    sinew_timeline *line = &sim->timeline;
    double next = INFINITY;
    for (size_t k = band * BAND; k < (band + 1) * BAND && k < line->observers.count; k++) {
        sinew_timed_observer *timed = &line->observers.items[k];
        bool due = !sinew_precedes(sim, time, timed->clock.time);
        if (due) sinew_advance_clock(&timed->clock);
        if (timed->clock.time < next) next = timed->clock.time;
        if (!(due || all) || !(isnan(timed->observer->latest) || sinew_precedes(sim, timed->observer->latest, time)))
            continue;
        timed->observer->latest = time;
        timed->observer->closing = sim->model.closing = !due;
        if (sim->spectator.row || sim->spectator.instead_of_files)
            sinew_observe_with_spectator(sim, k, time);
        else
            sinew_call_hook(&sim->model, timed->observer->array, timed->observer->element, SINEW_ON_OBSERVE, NULL);
    }
    return next;
}

void sinew_observe(sinew_sim *sim, double time, bool all) {
    sinew_timeline *line = &sim->timeline;
    double next = INFINITY;
    sinew_set_plan_time(&sim->plan, time, time);
    for (size_t band = 0; band < line->bands.count; band++) {
        double *due = &line->bands.items[band];
        if (all || !sinew_precedes(sim, time, *due)) *due = observe_band(sim, band, time, all);
        if (*due < next) next = *due;
    }
    line->next_observation = sim->spectator.frame ? sinew_show_frame(sim, time, all, next) : next;
    if (time != sim->time) sim->plan.evaluated = false; // if only by rounding, the next step must not start from it
    if (sim->flushing.under_way) sinew_flush_if_due(sim);
}

// Returns false if the pacer ends the step first. `passed` is the latest time that it has let by.
static bool wait_for(sinew_sim *sim, double time, double *passed) {
    double reached = fmax(sim->pacer(sim->pacer_context, time), *passed);
    *passed = time;
    if (!sinew_precedes(sim, reached, time)) return true;
    sinew_stop(sim);
    if (!sim->solver.integrator->controlled) return true;
    sim->time = reached;
    sim->timeline.settled = false;
    return false;
}

static void observe_each_within(void *context) {
    sinew_sim *sim = context;
    double passed = sim->solver.stride.from;
    while (sinew_precedes(sim, sim->timeline.next_observation, sim->time)) {
        if (sim->pacer && !wait_for(sim, sim->timeline.next_observation, &passed)) return;
        sinew_move_within(&sim->solver, sim->timeline.next_observation);
        sinew_observe(sim, sim->timeline.next_observation, false);
    }
    if (sim->pacer) wait_for(sim, sim->time, &passed);
}

void sinew_observe_within(sinew_sim *sim, double end) {
    sinew_status status = sinew_try(&sim->model.fault, observe_each_within, sim);
    sinew_interpolate(&sim->solver, sim->timeline.settled ? end : sim->time);
    if (status != SINEW_OK) sinew_raise_again(&sim->model.fault);
}
