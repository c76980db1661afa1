// The run, and its measures.
#include "study/gradient/tangents.h"

#include "model/cells.h"
#include "plan/constrain.h"

void sinew_deny_derivative(const sinew_tangents *run, size_t lane, const sinew_place *place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *cause = sinew_print_list(&run->model->scratch, format, arguments);
    va_end(arguments);
    sinew_raise(&run->model->fault, SINEW_FAILED, place, "there is no derivative by %s at t = %.9g: %s",
                run->request->replica->experiment->inputs.items[lane].given.key,
                run->model->state.cells[SINEW_TIME_CELL], cause);
}

void sinew_check_cancelled(const sinew_tangents *run) {
    if (*run->request->cancelled) sinew_raise(&run->model->fault, SINEW_FAILED, NULL, "the run was stopped");
}

void sinew_move_model(sinew_tangents *run, double time) {
    sinew_solver *solver = &run->sim->solver;
    const sinew_stride *stride = &solver->stride;
    sinew_interpolate(solver, time < stride->from ? stride->from : time > stride->to ? stride->to : time);
    run->sim->plan.evaluated = false;
    sinew_set_plan_time(&run->sim->plan, time, stride->held_time);
}

// ---- Measures ----

void sinew_compute_measures(sinew_tangents *run) {
    const sinew_declaration *measures = run->request->replica->measures;
    for (size_t k = 0; k < measures->watches.count; k++) sinew_compute_watch(run->sim, measures->watches.items[k]);
}

static bool reads_only_seeds(const sinew_tangents *run) {
    const sinew_declaration *measures = run->request->replica->measures;
    for (size_t k = 0; k < measures->watches.count; k++)
        if (measures->watches.items[k]->needs_evaluation || measures->watches.items[k]->nodes.count > 0) return false;
    return true;
}

static void copy_slopes(sinew_tangents *run, const sinew_watch *watch, size_t index, double *slopes) {
    const double *row = sinew_row_at(run, watch->cells[index]);
    for (size_t lane = 0; lane < run->lanes; lane++)
        if (!isfinite(slopes[lane] = row[lane]))
            sinew_deny_derivative(run, lane, NULL, "'%s' jumps there, or is at the edge of its domain",
                                  watch->value->text);
}

static void measure(sinew_tangents *run) {
    const sinew_sensitivity_request *request = run->request;
    const sinew_experiment *experiment = request->replica->experiment;
    const size_t count = experiment->columns.count - experiment->inputs.count;
    const sinew_declaration *measures = request->replica->measures;
    if (run->lanes > 0 && !reads_only_seeds(run)) sinew_sweep_forward(run, SINEW_OF_MEASURES);
    sinew_compute_measures(run);
    size_t place = run->measured * count;
    for (size_t k = 0; k < measures->watches.count; k++) {
        const sinew_watch *watch = measures->watches.items[k];
        const size_t numbers = sinew_numbers_in(watch);
        if (place + numbers > (run->measured + 1) * count)
            sinew_refuse(&run->model->fault, NULL, "'%s' gives more numbers than it did", watch->value->text);
        sinew_copy_watch(run->model, watch, request->values + place);
        for (size_t index = 0; run->lanes > 0 && index < numbers; index++)
            copy_slopes(run, watch, index, request->slopes + (place + index) * run->lanes);
        place += numbers;
    }
    run->measured++;
}

static double next_time(const sinew_tangents *run) {
    return run->request->times && run->measured < run->request->time_count ? run->request->times[run->measured]
                                                                           : INFINITY;
}

// One that belongs to the end of the step waits for what happens there.
void sinew_measure_before(sinew_tangents *run, double time) {
    while (next_time(run) <= time && sinew_precedes(run->sim, next_time(run), run->sim->time)) {
        (run->lanes > 0 ? sinew_move_tangents : sinew_move_model)(run, next_time(run));
        sinew_normalise_quaternions(&run->sim->plan);
        measure(run);
    }
}

static void measure_instant(sinew_tangents *run) {
    while (!sinew_precedes(run->sim, run->sim->time, next_time(run))) measure(run);
}

// The end may move with the inputs, and the measures then move along with it.
static void measure_end(sinew_tangents *run) {
    const double *timing = run->lanes > 0 ? sinew_final_timing(run) : NULL;
    if (timing) sinew_find_model_slopes(run, run->slopes);
    for (size_t lane = 0; timing && lane < run->lanes; lane++) {
        sinew_row_at(run, SINEW_TIME_CELL)[lane] = sinew_row_at(run, SINEW_HELD_TIME_CELL)[lane] = timing[lane];
        for (size_t k = 0; timing[lane] != 0 && k < run->states.count; k++)
            sinew_row_at(run, run->states.items[k])[lane] +=
                timing[lane] * run->slopes[run->states.items[k] - SINEW_FIRST_STATE];
    }
    measure(run);
}

// ---- Steps ----

static void pass_step(sinew_tangents *run) {
    const sinew_timeline *line = &run->sim->timeline;
    const double end = run->sim->time;
    const bool at_horizon = !sinew_precedes(run->sim, end, line->horizon.time);
    const bool landed = line->locator && end >= line->locator->landing - sinew_shortest_step(&run->sim->solver);
    const bool switches = landed || (at_horizon && (line->horizon.jump || line->breakpoints)) || run->pasts.count > 0 ||
                          (line->events && line->events->released);
    const bool at_instant = switches || at_horizon || (line->events && line->events->firings.count > 0) ||
                            (line->pairs && sinew_lands_on_pair(line->pairs, end));
    sinew_choose_floors(run);
    sinew_cross_step(run, at_instant);
    if (at_instant) sinew_open_instant(run, switches, landed);
}

static void after_step(sinew_companion *companion) {
    sinew_tangents *run = (sinew_tangents *)companion;
    sinew_sim *sim = run->sim;
    if (run->lanes == 0 && !sinew_precedes(sim, next_time(run), sim->time)) return;
    const sinew_arena mark = run->model->scratch;
    const sinew_saved_cells saved = sinew_save_cells(run);
    if (run->lanes > 0)
        pass_step(run);
    else
        sinew_measure_before(run, sim->time);
    sinew_interpolate(&sim->solver, fmin(sim->time, sim->solver.stride.to));
    sinew_restore_cells(run, &saved);
    sinew_rewind(&run->model->scratch, mark);
}

static void take_steps(sinew_tangents *run) {
    const sinew_sensitivity_request *request = run->request;
    sinew_sim *sim = run->sim;
    const double start = run->model->run.start;
    const double end =
        request->times ? fmin(request->times[request->time_count - 1], run->model->run.end) : run->model->run.end;
    for (measure_instant(run); sinew_precedes(sim, sim->time, end) && !sinew_is_stopping(sim); measure_instant(run)) {
        sinew_check_cancelled(run);
        sinew_take_steps(sim, end, 1);
        if (run->lanes > 0) sinew_close_instant(run, true);
        if (request->progress)
            atomic_store_explicit(request->progress, (sim->time - start) / (end - start), memory_order_relaxed);
    }
}

static void perform(void *context) {
    sinew_tangents *run = context;
    sinew_start_tangents(run);
    run->sim->companion = &run->companion;
    if (run->lanes > 0) {
        sinew_begin_pairs(run);
        sinew_begin_pasts(run);
        sinew_begin_variation(run);
        sinew_begin_scan(run);
        sinew_begin_instants(run);
    }
    take_steps(run);
    if (!run->request->times) measure_end(run);
    if (isfinite(next_time(run)))
        sinew_raise(&run->model->fault, SINEW_FAILED, NULL, "the run ends at t = %.9g, before the data at t = %.9g",
                    run->sim->time, next_time(run));
}

sinew_status sinew_find_sensitivities(sinew_sensitivity_request *request) {
    sinew_sim *sim = request->replica->sim;
    const size_t lanes = request->slopes ? request->lanes : 0;
    sinew_tangents run = {.companion = {after_step, sinew_pass_step_hooks},
                          .request = request,
                          .sim = sim,
                          .model = &sim->model,
                          .arena = {.fault = &sim->model.fault},
                          .archive = {.arena = {.fault = &sim->model.fault}, .aligned = true},
                          .lanes = lanes,
                          .width = (lanes + 4) / 4 * 4};
    const sinew_status status = sinew_guard_updates(sim, perform, &run);
    sim->companion = NULL;
    sinew_end_variation(&run);
    sinew_free_archive(&run.archive);
    sinew_clear(&run.arena);
    return status;
}
