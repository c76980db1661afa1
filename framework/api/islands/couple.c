// Advancing islands to a host's time, with the steps of a run that never pauses.
#include "api/islands/islands.h"

static bool run_to(sinew_sim *sim, double time) {
    while (!sinew_is_stopping(sim) && sinew_precedes(sim, sim->time, time))
        sinew_step_islands(sim, time, sim->model.run.end, UINT64_MAX);
    return !sinew_is_stopping(sim);
}

// The latest time that is clearly another instant.
static double just_before(const sinew_sim *sim, double time) {
    return time - 8 * SINEW_ROUNDING * (fabs(time) + fabs(sim->model.run.start));
}

static double next_cue(const sinew_island *island) {
    return island->sim.timeline.events ? island->sim.timeline.events->agenda.next : INFINITY;
}

// Of the instants within the slack, the host means the nearest.
static double meant_time(const sinew_lookahead *ahead, double time, double slack) {
    const sinew_sim *sim = ahead->sim;
    double nearest = sim->model.run.end;
    if (sinew_can_untick(ahead) && time - sim->time < nearest - time) nearest = sim->time;
    for (size_t k = 0; k < sim->islands->all.count; k++) {
        const sinew_island *island = sim->islands->all.items[k];
        const sinew_timeline *line = &island->sim.timeline;
        const double instants[] = {next_cue(island),
                                   line->horizon_known && line->horizon.jump ? line->horizon.time : INFINITY};
        for (size_t j = 0; j < 2; j++)
            if (fabs(instants[j] - time) < fabs(nearest - time)) nearest = instants[j];
    }
    return nearest <= time + slack && (nearest >= time - slack || nearest == sim->model.run.end) ? nearest : time;
}

// The islands reach their ticks one by one, so the checkpoint is from just before.
static void keep_unticked(sinew_lookahead *ahead, double time) {
    sinew_sim *sim = ahead->sim;
    bool ticks = false;
    for (size_t k = 0; k < sim->islands->all.count; k++)
        ticks |= !sinew_precedes(sim, time, next_cue(sim->islands->all.items[k]));
    if (ticks && !(ahead->unticked && ahead->unticked_time == time)) sinew_keep_unticked(ahead, time);
}

bool sinew_advance_islands(sinew_lookahead *ahead, double time, double slack) {
    sinew_sim *sim = ahead->sim;
    if (ahead->revisable && !sim->timeline.settled && !sinew_precedes(sim, sim->time, time - slack))
        keep_unticked(ahead, sim->time);
    sinew_settle_islands(sim);
    if (!sinew_precedes(sim, sim->time, sim->timeline.next_observation)) sinew_observe(sim, sim->time, false);
    if (!run_to(sim, just_before(sim, fmin(time - slack, sim->model.run.end)))) return false;
    time = meant_time(ahead, time, slack);
    if (!run_to(sim, just_before(sim, time))) return false;
    if (ahead->revisable && sinew_precedes(sim, sim->time, time)) keep_unticked(ahead, time);
    return run_to(sim, time);
}
