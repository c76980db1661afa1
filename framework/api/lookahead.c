#include "api/lookahead.h"

#include "plan/constrain.h"

static bool is_watching(const sinew_sim *sim) {
    return sim->timeline.events && sim->timeline.events->searching;
}

// A search changes the variables that remember conditions, and a fixed step the solver's memory.
static size_t variables_at_risk(const sinew_sim *sim) {
    return is_watching(sim) ? sim->model.variables_end - sim->model.sums_end : 0;
}

static void remember(sinew_lookahead *ahead) {
    sinew_sim *sim = ahead->sim;
    const size_t count = variables_at_risk(sim), memory = sim->solver.memory_size;
    if (ahead->build != sim->builds) ahead->before = SINEW_NEW(&sim->model.build, double, count + memory);
    ahead->build = sim->builds;
    memcpy(ahead->before, sim->model.cells + sim->model.sums_end, count * sizeof(double));
    if (memory) memcpy(ahead->before + count, sim->solver.memory, memory * sizeof(double));
}

static void open_step(sinew_lookahead *ahead, double until) {
    sinew_sim *sim = ahead->sim;
    remember(ahead);
    sinew_begin_step(sim, until);
    ahead->end = sim->time;
    ahead->happens = is_watching(sim) && sinew_search_step(sim->timeline.events, &ahead->end);
    if (sinew_precedes(sim, ahead->end, sim->time)) sim->time = ahead->end;
    ahead->open = true;
}

static void show(sinew_lookahead *ahead, double time) {
    sinew_sim *sim = ahead->sim;
    sim->solver.integrator->interpolate(&sim->solver, time);
    sinew_normalise_quaternions(&sim->plan);
    sinew_set_plan_time(&sim->plan, time, time);
    sim->plan.evaluated = false;
    ahead->shown = time;
}

// Puts the states at `time`, where the open step is to end.
static void arrive(sinew_lookahead *ahead, double time) {
    ahead->open = ahead->brief = false;
    sinew_arrive(ahead->sim, time, false);
}

// What the step saw beyond `time` is forgotten.
static void arrive_early(sinew_lookahead *ahead, double time) {
    sinew_sim *sim = ahead->sim;
    sim->time = time;
    arrive(ahead, time);
    memcpy(sim->model.cells + sim->model.sums_end, ahead->before, variables_at_risk(sim) * sizeof(double));
    sim->plan.evaluated = false;
    if (sim->timeline.followers) sinew_end_followed_step(sim->timeline.followers, time);
}

static void take_back_step(sinew_lookahead *ahead) {
    sinew_sim *sim = ahead->sim;
    sinew_solver *solver = &sim->solver;
    arrive_early(ahead, solver->stride.from);
    if (solver->memory)
        memcpy(solver->memory, ahead->before + variables_at_risk(sim), solver->memory_size * sizeof(double));
    sim->statistics.steps--;
    sinew_settle_instant(sim);
}

static void close_step(sinew_lookahead *ahead) {
    arrive(ahead, ahead->end);
    sinew_finish_step(ahead->sim, ahead->happens);
}

// Returns false, with no step open, if something happens on the way.
static bool open_brief_step(sinew_lookahead *ahead, double time) {
    open_step(ahead, time);
    ahead->brief = !ahead->happens && ahead->end == time;
    if (ahead->brief)
        show(ahead, time);
    else
        take_back_step(ahead);
    return ahead->brief;
}

bool sinew_advance_to(sinew_lookahead *ahead, double time, double slack) {
    sinew_sim *sim = ahead->sim;
    const bool briefly = ahead->expects_change && !sim->solver.integrator->controlled;
    ahead->expects_change = false;
    if (ahead->brief) take_back_step(ahead);
    sinew_make_ready(sim);
    sinew_commit(sim);
    if (!sim->timeline.settled) sinew_settle_instant(sim);
    if (!ahead->open && !sinew_precedes(sim, sim->time, sim->timeline.next_observation))
        sinew_observe(sim, sim->time, false);
    const double earliest = fmin(time - slack, sim->model.run.end), latest = time + slack;
    for (;;) {
        if (ahead->open && sinew_precedes(sim, latest, sim->time)) {
            show(ahead, time);
            return true;
        }
        if (ahead->open) close_step(ahead);
        if (__atomic_load_n(&sim->model.stop_requested, __ATOMIC_RELAXED)) return false;
        if (!sinew_precedes(sim, sim->time, earliest)) return true;
        if (!sinew_precedes(sim, latest, sinew_farthest_step_end(sim)))
            sinew_take_steps(sim, sim->model.run.end, 1);
        else if (briefly && open_brief_step(ahead, time))
            return true;
        else
            open_step(ahead, sim->model.run.end);
    }
}

// The dense output of error control is as good as a step. A fixed step is taken again, as for a timed event.
void sinew_end_open_step(sinew_lookahead *ahead) {
    sinew_sim *sim = ahead->sim;
    if (!ahead->open) return;
    if (ahead->brief) {
        close_step(ahead);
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
