// The steps of a run. Each ends on the grid, on a horizon, where the solver chooses, or where a condition turns true.
#include "api/sim.h"
#include "model/cells.h"
#include "model/nodes/give.h"
#include "model/nodes/undecided.h"
#include "plan/constrain.h"
#include "plan/group.h"
#include "step/limit.h"
#include "step/pairs.h"
#include "step/roots.h"

#include <float.h>

static void pass_grid(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    line->on_grid = !sinew_precedes(sim, sim->time, line->grid.time);
    if (line->on_grid) sinew_advance_clock(&line->grid);
}

static double wanted_step(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    double shortest = INFINITY;
    for (size_t k = 0; model->graph->triggers && k < model->graph->triggers->step_settings.count; k++) {
        const sinew_variable *variable = model->graph->triggers->step_settings.items[k];
        for (uint32_t cell = variable->cell; cell < variable->cell + variable->table->rows; cell++) {
            double step = model->state.cells[cell];
            if (step > 0 && !sinew_precedes(sim, sim->time, sim->time + step / 16))
                sinew_raise(&model->fault, SINEW_FAILED, NULL, "%s asks for steps of %g, which are lost in t = %.15g",
                            sinew_cell_name(model, cell, NULL), step, sim->time);
            if (step > 0 && step < shortest) shortest = step;
        }
    }
    return isinf(shortest) && model->run.dt > 0 ? model->run.dt : shortest;
}

static void follow_step_size(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    double step = wanted_step(sim);
    if (step == line->step) return;
    line->step = sim->solver.longest_step = step;
    line->carefree_steps = 0;
    line->grid = sim->solver.integrator->controlled ? (sinew_clock){.time = DBL_MAX}
                                                    : sinew_make_clock(sim->model.run.start, step, sim->time);
    pass_grid(sim);
}

// Fixed steps land only on breakpoints, and judge conditions by their ends.
static void list_switches(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    const sinew_arena mark = sim->model.scratch;
    const bool controlled = sim->solver.integrator->controlled;
    sinew_switches *all = sinew_list_switches(&sim->plan, controlled);
    if (all) line->breakpoints = sinew_make_breakpoints(all);
    line->events = sinew_make_events(&sim->solver, line->breakpoints, sim->time);
    if (controlled)
        line->locator =
            sinew_make_locator(&sim->solver, all, sinew_is_watching(sim) ? &line->events->conditions : NULL);
    sinew_rewind(&sim->model.scratch, mark);
}

void sinew_make_timeline(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    sinew_timeline *line = &sim->timeline;
    line->inputs_end = INFINITY;
    line->patience = UINT64_MAX;
    follow_step_size(sim);
    list_switches(sim);
    sinew_make_guide(&sim->solver);
    line->pairs = sinew_make_pair_locator(&sim->solver);
    line->audit = sinew_make_audit(&sim->solver);
    line->steps_to_audit = sinew_steps_to_first_audit(line->audit);
    line->followers = sinew_make_followers(&sim->solver);
    sinew_schedule_observers(sim);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        if (sinew_has_step_hooks(model->graph->tables.items[k]))
            SINEW_APPEND(&model->build, line->step_hooks,
                         sinew_lasting_frame(
                             model, sinew_table_node(model, model->graph->tables.items[k], SINEW_HOOK_NODE, NULL),
                             &model->build));
    const bool conditional = sinew_has_conditions(&model->graph->nodes);
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        sinew_node *node = model->graph->nodes.items[k];
        if (node->once || !node->variable) continue;
        if (node->variable->field.bound != SINEW_ANY) SINEW_APPEND(&model->build, line->bounded_wires, node);
        if (conditional && !node->variable->value) SINEW_APPEND(&model->build, line->handed_wires, node);
    }
    line->eventful = line->events || line->followers || line->step_hooks.count > 0 || sim->plan.quaternions.count > 0 ||
                     sim->plan.steered || sim->plan.projector || sinew_records_pairs(&sim->plan);
}

// ---- Instants ----

// The solver's past is no guide any more, and the horizon may have moved.
static void jump(sinew_sim *sim) {
    sim->plan.evaluated = sim->timeline.horizon_known = false;
    sim->timeline.step_limit = 0;
    sim->timeline.jumped = true;
    if (sim->timeline.pairs) sinew_unsettle_pairs(sim->timeline.pairs);
    sinew_restart_solver(&sim->solver);
}

static void settle_followers(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    sinew_set_plan_time(&sim->plan, sim->time, sinew_time_after(line->breakpoints, sim->time));
    if (!sinew_settle_followers(line->followers, sim->time, line->jumped)) line->followers = NULL;
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    line->jumped = false;
}

static void settle_switches(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    if (sinew_count_switches(line->locator) == 0) return;
    sim->plan.evaluated = false;
    sinew_set_plan_time(&sim->plan, sim->time, sinew_time_after(line->breakpoints, sim->time));
    if (sinew_settle_switches(line->locator)) jump(sim);
    sim->plan.evaluated = false;
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
}

static void meet_instant(sinew_sim *sim, sinew_arrival arrival) {
    sinew_events *events = sim->timeline.events;
    if (!events) return;
    if (sim->before_cues && !sinew_precedes(sim, sim->time, events->agenda.next)) sim->before_cues(sim->cues_context);
    if (!sinew_meet_instant(events, sim->time, arrival)) return;
    jump(sim);
    settle_switches(sim);
    follow_step_size(sim);
}

void sinew_settle_instant(sinew_sim *sim) {
    if (sim->timeline.pairs) sinew_unsettle_pairs(sim->timeline.pairs);
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    if (sinew_constrain(&sim->plan, SINEW_AFTER_CHANGE)) jump(sim);
    settle_switches(sim);
    meet_instant(sim, SINEW_AFRESH);
    if (sim->timeline.followers) settle_followers(sim);
    sim->timeline.horizon_known = false;
    sim->timeline.step_limit = 0;
    sim->timeline.carefree_steps = 0;
    sim->timeline.settled = true;
}

static void run_step_hooks(sinew_sim *sim) {
    bool changed = false;
    if (sim->companion) sim->companion->before_hooks(sim->companion);
    sinew_evaluate_for_model(&sim->plan);
    for (size_t k = 0; k < sim->timeline.step_hooks.count; k++)
        changed |= sinew_run_step_hooks(&sim->timeline.step_hooks.items[k]);
    if (changed && sim->timeline.events) sinew_note_change(sim->timeline.events);
    if (!changed || sim->timeline.events) return;
    jump(sim);
    settle_switches(sim);
}

// ---- Steps ----

// Where a prescribed motion has a kink, the velocities that are tied to it jump.
static void follow_kink(sinew_sim *sim) {
    sinew_plan *plan = &sim->plan;
    sinew_set_plan_time(plan, sim->time, sinew_time_after(sim->timeline.breakpoints, sim->time));
    if (plan->projector->project(plan->projector, SINEW_AFTER_KINK) != SINEW_STAYED) sinew_restart_solver(&sim->solver);
    plan->evaluated = false;
    sinew_set_plan_time(plan, sim->time, sim->time);
}

// A jump that only rounding parts from the grid is on it. A step between the two would see both its sides.
static void snap_to_grid(sinew_sim *sim, double limit) {
    sinew_timeline *line = &sim->timeline;
    const double nearest = sinew_make_clock(sim->model.run.start, line->step, line->horizon.time - line->step / 2).time;
    if (nearest > limit || !sinew_precedes(sim, sim->time, nearest)) return;
    const sinew_horizon snapped = sinew_next_horizon(line->breakpoints, sim->time, nearest);
    if (snapped.jump) line->horizon = snapped;
}

static void find_horizon(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    double limit = fmin(sim->model.run.end, line->inputs_end);
    if (line->events && sinew_precedes(sim, line->events->agenda.next, limit)) limit = line->events->agenda.next;
    line->horizon =
        line->breakpoints ? sinew_next_horizon(line->breakpoints, sim->time, limit) : (sinew_horizon){limit, false};
    if (line->horizon.jump && !sim->solver.integrator->controlled) snap_to_grid(sim, limit);
    line->horizon_known = true;
    // A comparison with `t` may read one way at this instant and another way after it.
    if (line->breakpoints) sim->plan.evaluated = false;
    if (line->breakpoints && sim->plan.projector) follow_kink(sim);
}

static sinew_stride next_stride(const sinew_sim *sim, double until) {
    const sinew_timeline *line = &sim->timeline;
    const double from = sim->time, end = sim->model.run.end;
    if (!sinew_precedes(sim, until, line->horizon.time)) until = line->horizon.time;
    bool shortened = sinew_precedes(sim, until, line->grid.time);
    double to = shortened ? until : sinew_precedes(sim, line->grid.time, end) ? line->grid.time : end;
    double length = line->on_grid && !shortened ? line->step : to - from;
    return sinew_stride_of(from, to, length);
}

// Ends the step early if a condition turns true in it. Returns whether one does.
static bool search_step(sinew_sim *sim) {
    double found = sim->time;
    bool happens = sinew_search_step(sim->timeline.events, &found);
    if (sinew_precedes(sim, found, sim->time)) sim->time = found;
    sinew_arrive(sim, found, sim->pacer);
    return happens;
}

void sinew_abandon_step(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    sim->plan.evaluated = false;
    if (line->events) sinew_forget_search(line->events);
    if (line->followers) sinew_close_followed_step(line->followers, sim->time);
    if (line->locator) sinew_close_located_step(line->locator, sim->time);
}

// The pacer may end the step early.
static bool pace_step(sinew_sim *sim) {
    bool happens = false;
    if (sinew_is_watching(sim))
        happens = search_step(sim);
    else
        sinew_observe_within(sim, sim->time);
    if (sim->timeline.settled) return happens;
    sinew_abandon_step(sim);
    sinew_settle_instant(sim);
    return true;
}

static bool is_limited(const sinew_sim *sim) {
    return sim->plan.limiters.count > 0 && sim->solver.integrator->controlled && sinew_limits_steps(&sim->plan);
}

static bool may_repeat_steps(const sinew_sim *sim) {
    return sim->timeline.followers || sim->timeline.locator || sim->timeline.pairs || sim->solver.guide ||
           is_limited(sim);
}

static void shorten(sinew_sim *sim, double end) {
    sinew_stride *stride = &sim->solver.stride;
    end = fmax(end, stride->from + sinew_shortest_step(&sim->solver));
    if (sinew_precedes(sim, end, stride->to)) stride->to = end, stride->length = end - stride->from;
}

static void propose(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    if (line->followers) shorten(sim, sinew_open_followed_step(line->followers));
    if (line->pairs) sinew_open_paired_step(line->pairs, !sim->companion);
    if (line->locator) shorten(sim, sinew_open_located_step(line->locator));
    if (is_limited(sim)) shorten(sim, sinew_end_within_limit(&sim->solver, &line->step_limit));
}

// The followers come last, since they keep what they are told.
static sinew_step_verdict locate(sinew_sim *sim) {
    sinew_timeline *line = &sim->timeline;
    const sinew_stride *stride = &sim->solver.stride;
    const double allowed = is_limited(sim) ? sinew_check_limit(&sim->solver, &line->step_limit) : stride->to;
    if (allowed < stride->to) return (sinew_step_verdict){allowed, false};
    const double rooted = sim->solver.guide ? sinew_follow_roots(&sim->solver) : stride->to;
    if (rooted < stride->to) return (sinew_step_verdict){rooted, false};
    sinew_step_verdict verdict = {stride->to, true};
    if (line->pairs) verdict = sinew_locate_pairs(line->pairs, verdict.end);
    if (verdict.stands && line->locator) verdict = sinew_locate(line->locator, verdict.end);
    if (!verdict.stands || !line->followers) return verdict;
    const double until =
        fmax(sinew_pass_curves(line->followers, verdict.end), stride->from + sinew_shortest_step(&sim->solver));
    return sinew_precedes(sim, until, verdict.end) ? (sinew_step_verdict){until, false} : verdict;
}

// Returns where it ends, with the states there.
static double step_until_it_stands(sinew_sim *sim) {
    enum { PATIENCE = 20 };
    sinew_solver *solver = &sim->solver;
    for (int attempts = 1;; attempts++) {
        propose(sim);
        solver->integrator->step(solver);
        const sinew_step_verdict verdict = locate(sim);
        if (verdict.stands) {
            sinew_interpolate(solver, verdict.end);
            sim->plan.evaluated = false;
            return verdict.end;
        }
        sinew_undo_step(solver, solver->stride.from);
        if (sim->timeline.followers) sinew_close_followed_step(sim->timeline.followers, solver->stride.from);
        shorten(sim,
                attempts > PATIENCE ? fmin(verdict.end, solver->stride.from + solver->stride.length / 2) : verdict.end);
    }
}

static inline void audit_after(sinew_sim *sim, uint32_t steps) {
    sinew_timeline *line = &sim->timeline;
    line->steps_to_audit -= steps;
    if (line->steps_to_audit == 0 || sim->time == sim->model.run.end)
        line->steps_to_audit = sinew_audit_step(line->audit, sim->time);
}

// A step that suits whatever the groups may meet is checked only now and then, in case their inputs have changed.
static void check_fixed_step(sinew_sim *sim) {
    enum { CAREFREE_STEPS = 255 };
    sinew_timeline *line = &sim->timeline;
    if (line->carefree_steps > 0)
        line->carefree_steps--;
    else if (sinew_check_fixed_step(&sim->solver))
        line->carefree_steps = CAREFREE_STEPS;
}

static inline __attribute__((always_inline)) void begin_step(sinew_sim *sim, double until) {
    sinew_timeline *line = &sim->timeline;
    const bool from_instant = !line->horizon_known;
    if (from_instant) find_horizon(sim);
    sim->solver.stride = next_stride(sim, until);
    if (from_instant) line->steps_to_audit = sinew_audit_instant(line->audit, sim->time, line->steps_to_audit);
    if (sim->plan.limiters.count > 0 && !sim->solver.integrator->controlled) check_fixed_step(sim);
    if (may_repeat_steps(sim)) {
        sim->time = step_until_it_stands(sim);
    } else {
        sim->plan.drafting = true;
        sim->solver.integrator->step(&sim->solver);
        sim->plan.drafting = false;
        sim->time = sim->solver.stride.to;
    }
    sim->statistics.steps++;
}

static inline void check_wires(sinew_sim *sim) {
    for (size_t k = 0; k < sim->timeline.bounded_wires.count; k++)
        sinew_check_wire(&sim->model, sim->timeline.bounded_wires.items[k], SINEW_FAILED);
}

// The cells may be those of a trial, so a NaN only prompts a look.
static inline void check_handed_wires(sinew_sim *sim) {
    for (size_t k = 0; k < sim->timeline.handed_wires.count; k++) {
        if (!sinew_gives_nan(&sim->model, sim->timeline.handed_wires.items[k])) continue;
        sinew_evaluate(&sim->plan);
        if (sinew_gives_nan(&sim->model, sim->timeline.handed_wires.items[k]))
            sinew_check_decided(&sim->model, &sim->model.graph->nodes);
    }
}

static void brief_projector(sinew_sim *sim, bool at_jump) {
    sinew_projector *projector = sim->plan.projector;
    projector->step = sim->solver.stride.length;
    if (at_jump) projector->note_gaps(projector, sim->time, sim->solver.stride.held_time);
}

static inline __attribute__((always_inline)) void finish_step(sinew_sim *sim, bool cut_short) {
    sinew_timeline *line = &sim->timeline;
    audit_after(sim, 1);
    pass_grid(sim);
    if (line->events) sinew_end_step(line->events);
    line->horizon_known = sinew_precedes(sim, sim->time, line->horizon.time);
    if ((!line->horizon_known || sim->time < sim->solver.stride.to) && line->instants++ == 0)
        line->first_instant = sim->time, line->first_step = sim->statistics.steps;
    bool at_jump = !line->horizon_known && line->horizon.jump;
    if (sim->plan.projector) brief_projector(sim, at_jump);
    if (line->followers) at_jump |= sinew_close_followed_step(line->followers, sim->time);
    if (line->locator) at_jump |= sinew_close_located_step(line->locator, sim->time);
    if (line->pairs) at_jump |= sinew_close_paired_step(line->pairs, sim->time);
    if (at_jump || cut_short) jump(sim);
    if (at_jump) settle_switches(sim);

    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    if (line->eventful) {
        if (sinew_constrain(&sim->plan, SINEW_AFTER_STEP)) sinew_restart_solver(&sim->solver);
        sinew_record_pairs(&sim->plan, !may_repeat_steps(sim) && sim->time == sim->solver.stride.to);
        if (line->step_hooks.count > 0) run_step_hooks(sim);
        meet_instant(sim, at_jump ? SINEW_AT_JUMP : SINEW_SMOOTHLY);
        if (line->followers && line->jumped) settle_followers(sim);
    }
    check_handed_wires(sim);
    if (!sinew_precedes(sim, sim->time, line->next_observation))
        sinew_observe(sim, sinew_precedes(sim, sim->time, sim->model.run.end) ? line->next_observation : sim->time,
                      false);
}

static void take_step(sinew_sim *sim, double until) {
    sinew_timeline *line = &sim->timeline;
    begin_step(sim, until);
    check_wires(sim);
    bool cut_short = false;
    if (sim->pacer)
        cut_short = pace_step(sim);
    else if (sinew_is_watching(sim))
        cut_short = search_step(sim);
    else if (sinew_precedes(sim, line->next_observation, sim->time))
        sinew_observe_within(sim, sim->time);
    if (sim->companion) sim->companion->after_step(sim->companion);
    finish_step(sim, cut_short);
}

// Takes up to `most` whole steps in one go, and stops a step short of anything else to do. Returns how many.
static uint64_t take_burst(sinew_sim *sim, double until, uint64_t most) {
    const double longest = sim->plan.stepper ? 4096 : 1024; // so that a stop is heard
    sinew_timeline *line = &sim->timeline;
    if (line->eventful || sim->pacer || line->bounded_wires.count > 0 || !line->on_grid || !line->horizon_known)
        return 0;
    if (line->horizon.time < until) until = line->horizon.time;
    if (line->next_observation < until) until = line->next_observation;
    if (until < line->grid.time + 2 * line->step) return 0;
    const bool checked = sim->plan.limiters.count > 0;
    if (checked && most > line->carefree_steps) most = line->carefree_steps;
    if (most > line->steps_to_audit) most = line->steps_to_audit;
    const uint64_t room = (uint64_t)fmin((until - line->grid.time) / line->step, longest);
    sim->solver.stride = next_stride(sim, until);
    const uint64_t steps = sim->solver.integrator->take_burst(&sim->solver, room < most ? room : most,
                                                              sinew_grid_of(&line->grid), line->grid.tick);
    if (steps == 0) return 0;
    if (checked) line->carefree_steps -= (uint32_t)steps;
    line->grid.tick += (double)(steps - 1);
    sim->time = line->grid.time = sinew_tick_time(&line->grid, line->grid.tick);
    sim->statistics.steps += steps;
    audit_after(sim, (uint32_t)steps);
    pass_grid(sim);
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    return steps;
}

void sinew_take_steps(sinew_sim *sim, double until, uint64_t count) {
    while (count > 0 && sinew_precedes(sim, sim->time, until) && !sinew_is_stopping(sim)) {
        sinew_go_native(sim); // an event may have had the plan made anew
        const uint64_t taken = count > 1 && sim->solver.integrator->take_burst ? take_burst(sim, until, count) : 0;
        if (taken == 0) take_step(sim, until);
        count -= taken ? taken : 1;
    }
}

double sinew_farthest_step_end(sinew_sim *sim) {
    if (!sim->timeline.horizon_known) find_horizon(sim);
    return next_stride(sim, sim->model.run.end).to;
}

void sinew_begin_step(sinew_sim *sim, double until) {
    begin_step(sim, until);
}

void sinew_finish_step(sinew_sim *sim, bool cut_short) {
    check_wires(sim);
    finish_step(sim, cut_short);
}

// ---- Services for ticks ----

static sinew_events *events_of(sinew_module *module, const char *service) {
    sinew_expect_moment(module, SINEW_ON_TICK, service);
    return ((sinew_sim *)module->model)->timeline.events;
}

bool sinew_ticked_by(sinew_module *module, const char *name) {
    return sinew_is_cause(events_of(module, __func__), module, name);
}

void sinew_write_linked(sinew_module *module, const char *path, const double *numbers) {
    sinew_queue_linked(events_of(module, __func__), module, path, numbers);
}
