#include "api/lookahead.h"

#include "api/islands/islands.h"
#include "model/keep/records.h"

#include <stdlib.h>

// A fixed step changes the solver's memory.
static void remember(sinew_lookahead *ahead) {
    sinew_sim *sim = ahead->sim;
    const size_t size = sim->solver.memory_size;
    if (ahead->build != sim->builds) ahead->before = SINEW_NEW(&sim->model.build, double, size);
    ahead->build = sim->builds;
    if (size) memcpy(ahead->before, sim->solver.memory, size * sizeof(double));
}

void sinew_open_step(sinew_lookahead *ahead, double until) {
    sinew_sim *sim = ahead->sim;
    remember(ahead);
    sinew_begin_step(sim, until);
    ahead->end = sim->time;
    ahead->happens = sinew_is_watching(sim) && sinew_search_step(sim->timeline.events, &ahead->end);
    if (sinew_precedes(sim, ahead->end, sim->time)) sim->time = ahead->end;
    ahead->open = true;
}

void sinew_show_step(sinew_lookahead *ahead, double time) {
    sinew_sim *sim = ahead->sim;
    sinew_move_within(&sim->solver, time);
    sinew_set_plan_time(&sim->plan, time, time);
    ahead->shown = time;
}

// Puts the states at `time`, where the open step is to end.
static void arrive(sinew_lookahead *ahead, double time) {
    ahead->open = ahead->brief = false;
    sinew_arrive(ahead->sim, time, false);
}

static void arrive_early(sinew_lookahead *ahead, double time) {
    sinew_sim *sim = ahead->sim;
    sim->time = time;
    arrive(ahead, time);
    sinew_abandon_step(sim);
}

static void take_back_step(sinew_lookahead *ahead) {
    sinew_sim *sim = ahead->sim;
    sinew_solver *solver = &sim->solver;
    arrive_early(ahead, solver->stride.from);
    if (solver->memory) memcpy(solver->memory, ahead->before, solver->memory_size * sizeof(double));
    sim->statistics.steps--;
    sinew_settle_instant(sim);
}

void sinew_close_step(sinew_lookahead *ahead) {
    arrive(ahead, ahead->end);
    sinew_finish_step(ahead->sim, ahead->happens);
}

// Returns false, with no step open, if something happens on the way.
static bool open_brief_step(sinew_lookahead *ahead, double time) {
    sinew_open_step(ahead, time);
    ahead->brief = !ahead->happens && ahead->end == time;
    if (ahead->brief)
        sinew_show_step(ahead, time);
    else
        take_back_step(ahead);
    return ahead->brief;
}

bool sinew_can_untick(const sinew_lookahead *ahead) {
    return ahead->unticked && !ahead->open && ahead->unticked_time == ahead->sim->time;
}

void sinew_forget_unticked(sinew_lookahead *ahead) {
    free(ahead->unticked);
    ahead->unticked = NULL;
}

static void set_firing_phases(sinew_sim *sim, sinew_phase phase) {
    const sinew_events *events = sim->timeline.events;
    for (size_t k = 0; k < events->firings.count; k++)
        *sinew_memory_of(&sim->model, events->firings.items[k].instance, SINEW_PHASE) = phase;
}

void sinew_keep_unticked(sinew_lookahead *ahead, double time) {
    sinew_sim *sim = ahead->sim;
    sinew_forget_unticked(ahead);
    if (sinew_find_unarchivable(&sim->model)) return;
    ahead->unticked_time = time;
    sinew_pass_on(sim, sinew_save_to_memory(sim, &ahead->unticked, &ahead->unticked_size));
}

// A checkpoint has no list of the conditions that are about to fire, so it must find them turning true again.
static void keep_unticked(void *context) {
    sinew_lookahead *ahead = context;
    sinew_sim *sim = ahead->sim;
    if (sinew_precedes(sim, sim->time, ahead->earliest) || sinew_can_untick(ahead)) return;
    set_firing_phases(sim, SINEW_FALSE);
    sinew_keep_unticked(ahead, sim->time);
    set_firing_phases(sim, SINEW_TRUE);
}

void sinew_tick_again(sinew_lookahead *ahead) {
    sinew_sim *sim = ahead->sim;
    sinew_make_ready(sim);
    sinew_divide(sim);
    if (sim->islands || sim->time != ahead->unticked_time)
        sinew_advance_to(ahead, ahead->unticked_time, 0);
    else
        sinew_settle_instant(sim);
}

bool sinew_untick(sinew_lookahead *ahead) {
    if (!sinew_can_untick(ahead)) return false;
    sinew_pass_on(ahead->sim, sinew_resume_from_memory(ahead->sim, ahead->unticked, ahead->unticked_size));
    return true;
}

// By a condition, whose time no host can have aimed at. So it gets no slack, as it gets none from a Tracker.
static bool is_cut_short(const sinew_sim *sim) {
    return sinew_is_watching(sim) && sinew_precedes(sim, sim->solver.stride.from, sim->time) &&
           sinew_precedes(sim, sim->time, sim->solver.stride.to);
}

// Nor can it have aimed at where error control happened to end a step.
static bool gets_slack(const sinew_sim *sim) {
    const sinew_timeline *line = &sim->timeline;
    return !is_cut_short(sim) && !(sim->solver.integrator->controlled && line->horizon_known &&
                                   sinew_precedes(sim, sim->time, line->horizon.time));
}

// Of two instants within the slack, the host means the nearer.
static bool has_reached(sinew_lookahead *ahead, double time) {
    sinew_sim *sim = ahead->sim;
    if (!sinew_precedes(sim, sim->time, fmin(time, sim->model.run.end))) return true;
    if (sinew_precedes(sim, sim->time, ahead->earliest) || !gets_slack(sim)) return false;
    return sinew_farthest_step_end(sim) - time >= time - sim->time;
}

bool sinew_advance_to(sinew_lookahead *ahead, double time, double slack) {
    sinew_sim *sim = ahead->sim;
    const bool briefly = ahead->expects_change && !sim->solver.integrator->controlled;
    ahead->expects_change = false;
    ahead->earliest = time - slack;
    sim->before_cues = ahead->revisable ? keep_unticked : NULL;
    sim->cues_context = ahead;
    if (ahead->brief) take_back_step(ahead);
    sinew_make_ready(sim);
    sinew_commit(sim);
    sinew_divide(sim);
    if (sim->islands) return sinew_advance_islands(ahead, time, slack);
    if (!sim->timeline.settled) sinew_settle_instant(sim);
    if (!ahead->open && !sinew_precedes(sim, sim->time, sim->timeline.next_observation))
        sinew_observe(sim, sim->time, false);
    const double latest = time + slack;
    for (;;) {
        if (ahead->open && sinew_precedes(sim, gets_slack(sim) ? latest : time, sim->time)) {
            sinew_show_step(ahead, time);
            return true;
        }
        if (ahead->open) sinew_close_step(ahead);
        if (sinew_is_stopping(sim)) return false;
        if (has_reached(ahead, time)) return true;
        if (sinew_is_crowded(sim)) sinew_review_patches(sim);
        if (sim->islands) return sinew_advance_islands(ahead, time, slack);
        if (!sinew_precedes(sim, latest, sinew_farthest_step_end(sim)))
            sinew_take_steps(sim, sim->model.run.end, 1);
        else if (briefly && open_brief_step(ahead, time))
            return true;
        else
            sinew_open_step(ahead, sim->model.run.end);
    }
}

// The dense output of error control is as good as a step. A fixed step is taken again, as for a timed event.
void sinew_end_open_step(sinew_lookahead *ahead) {
    sinew_sim *sim = ahead->sim;
    if (!ahead->open) return;
    if (ahead->brief) {
        sinew_close_step(ahead);
    } else if (sim->solver.integrator->controlled) {
        arrive_early(ahead, ahead->shown);
        sinew_settle_instant(sim);
        sinew_finish_step(sim, true);
    } else {
        take_back_step(ahead);
        sinew_take_steps(sim, ahead->shown, UINT64_MAX);
    }
}

void sinew_leave_open_step(sinew_lookahead *ahead) {
    if (ahead->open && !ahead->sim->solver.integrator->controlled) take_back_step(ahead);
    sinew_end_open_step(ahead);
}
