// The steps of the islands, from one time of the whole to the next.
#include "api/islands/islands.h"

#include "base/machine.h"

enum {
    WINDOW = 64,          // steps of the busiest island, which repay bringing each into the cache
    PACED = 16,           // steps of the busiest island, which are enough to tell its pace
    CRAWL = 16,           // times as many steps as a window was meant to have
    WORTH_THREADS = 2048, // steps in a window, times the weights of their islands
};

// ---- One island ----

static bool take_jumps(sinew_island *island) {
    bool jumped = false;
    for (size_t k = 0; k < island->feeds.count; k++)
        jumped |= sinew_take_jumps(&island->feeds.items[k], &island->sim.model, island->sim.time);
    return jumped;
}

// As in one model, its events see what a source had before the instant, and its clocks what it has after.
void sinew_take_inputs_at_ticks(void *context) {
    sinew_island *island = context;
    if (take_jumps(island)) sinew_note_change(island->sim.timeline.events);
}

void sinew_settle_island(void *context) {
    sinew_island *island = context;
    sinew_sim *sim = &island->sim;
    if (island->ahead.open) return;
    if (!sim->timeline.settled) sinew_settle_instant(sim);
    if (take_jumps(island)) {
        sinew_note_write(sim);
        sim->timeline.jumped = true;
        sinew_settle_instant(sim);
    }
    if (island->sim.model.graph->border.followed.count > 0) sinew_record_instant(&island->track, sim->time);
}

static void open_step(sinew_island *island, double until) {
    sinew_sim *sim = &island->sim;
    island->failure_time = sim->time;
    sinew_settle_island(island);
    bool changed = false;
    sim->timeline.inputs_end = INFINITY;
    for (size_t k = 0; k < island->feeds.count; k++)
        sim->timeline.inputs_end =
            fmin(sim->timeline.inputs_end, sinew_take_curves(&island->feeds.items[k], &sim->model, &changed));
    if (changed) sim->plan.evaluated = sim->timeline.horizon_known = false;
    if (changed && sinew_slides(&sim->plan)) { // whether it still does depends on the slopes of the curves
        sinew_restart_solver(&sim->solver);
        sinew_settle_instant(sim);
    }
    sinew_go_native(sim);
    sinew_open_step(&island->ahead, until);
    if (island->sim.model.graph->border.followed.count > 0)
        sinew_record_step(&island->track, &sim->solver, island->ahead.end);
}

static void close_step(void *context) {
    sinew_island *island = context;
    island->failure_time = island->sim.time;
    island->steps++;
    sinew_close_step(&island->ahead);
    sinew_settle_island(island);
}

void sinew_end_island_step(void *context) {
    sinew_island *island = context;
    if (!island->ahead.open) return;
    sinew_end_open_step(&island->ahead);
    sinew_settle_island(island);
}

typedef struct leg {
    sinew_island *island;
    double time, until;
} leg;

static void open_for(void *context) {
    const leg *job = context;
    open_step(job->island, job->until);
}

// A stop waits for all to reach one time, which one that has slowed to a crawl within the window might take hours to.
// The others cannot go back, so after a second the run fails there.
static void heed_stop(sinew_island *island) {
    sinew_sim *sim = &island->sim;
    const sinew_sim *whole = (const sinew_sim *)sim->model.whole;
    if (island->steps < CRAWL * WINDOW || !sinew_is_stopping(whole)) return;
    const double now = sinew_seconds();
    double deadline = 0;
    if (atomic_compare_exchange_strong(&whole->islands->deadline, &deadline, now + 1) || now < deadline) return;
    island->failure_time = sim->time;
    sinew_raise(&sim->model.fault, SINEW_FAILED, NULL,
                "the run was stopped at t = %.15g, where the steps of one part had shrunk to %.2g and it could not "
                "catch up with the others",
                sim->time, sim->solver.stride.length);
}

static void advance(void *context) {
    const leg *job = context;
    sinew_island *island = job->island;
    sinew_sim *sim = &island->sim;
    while (island->ahead.open ? !sinew_precedes(sim, job->time, sim->time)
                              : sinew_precedes(sim, sim->time, job->time)) {
        if (island->ahead.open) {
            close_step(island);
        } else {
            heed_stop(island);
            open_step(island, job->until);
        }
        sinew_check_memory(&sim->model.fault);
    }
}

static void show(void *context) {
    const leg *job = context;
    if (job->island->ahead.open) sinew_show_step(&job->island->ahead, job->time);
    sinew_show_island(job->island);
}

static void advance_and_show(void *context) {
    advance(context);
    show(context);
}

// After a failure the island is where its latest step began, or else where that ended.
static bool attempt(sinew_island *island, void (*work)(void *), void *context) {
    sinew_sim *sim = &island->sim;
    if (island->status == SINEW_OK) island->status = sinew_guard(sim, work, context);
    if (island->status == SINEW_OK) return true;
    if (sim->time != island->failure_time && !sim->model.fault.exhausted) {
        sinew_interpolate(&sim->solver, sim->time = island->failure_time);
        sinew_restart_solver(&sim->solver);
    }
    island->ahead.open = sim->plan.evaluated = sim->timeline.settled = false;
    sinew_show_island(island);
    return false;
}

// ---- Those that take turns ----

// Returns where the first of them ends, or NaN if one fails.
static double open_all(const sinew_islands *islands, double until) {
    double first = INFINITY;
    for (size_t k = 0; k < islands->in_turn.count; k++) {
        sinew_island *island = islands->in_turn.items[k];
        if (isnan(islands->ends[k])) {
            if (!island->ahead.open && !attempt(island, open_for, &(leg){island, 0, until})) return NAN;
            islands->ends[k] = island->sim.time;
        }
        if (islands->ends[k] < first) first = islands->ends[k];
    }
    return first;
}

// Returns the time that they reach.
static double take_turns(const sinew_islands *islands, double time, double until, uint64_t count) {
    sinew_sim *whole = islands->whole;
    double now = whole->time;
    for (size_t k = 0; k < islands->in_turn.count; k++) islands->ends[k] = NAN;
    for (bool going = true; going && sinew_precedes(whole, now, time) && !sinew_is_stopping(whole);) {
        double next = open_all(islands, until);
        if (isnan(next)) break;
        if (sinew_precedes(whole, time, next)) next = time;
        const double reached = whole->pacer ? fmax(whole->pacer(whole->pacer_context, next), now) : next;
        if (sinew_precedes(whole, reached, next)) sinew_stop(whole), next = reached;
        now = next;
        for (size_t k = 0; k < islands->in_turn.count; k++) {
            if (sinew_precedes(whole, now, islands->ends[k])) continue;
            sinew_island *island = islands->in_turn.items[k];
            going &= attempt(island, close_step, island) && island->steps < count && !sinew_is_stopping(&island->sim) &&
                     !sinew_is_crowded(&island->sim);
            islands->ends[k] = NAN;
        }
    }
    return now;
}

// ---- Those that are free ----

typedef struct window {
    const sinew_island_list *list;
    double time, until;
} window;

static void cross_window(void *context, size_t index) {
    const window *job = context;
    sinew_island *island = job->list->items[index];
    if (!island->sim.plan.pool) attempt(island, advance_and_show, &(leg){island, job->time, job->until});
}

// Returns `time`, or that of the first failure.
static double run_free(const sinew_islands *islands, const sinew_island_list *list, double time, double until) {
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k]->sim.plan.pool)
            attempt(list->items[k], advance_and_show, &(leg){list->items[k], time, until});
    sinew_pool_run(islands->effort >= WORTH_THREADS ? islands->pool : NULL, list->count, cross_window,
                   &(window){list, time, until});
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k]->status != SINEW_OK) time = fmin(time, list->items[k]->failure_time);
    return time;
}

static double end_of_window(sinew_islands *islands, uint64_t count) {
    const sinew_sim *whole = islands->whole;
    const sinew_run_settings *run = &whole->model.run;
    if (islands->in_turn.count == islands->all.count) return INFINITY;
    if (islands->pace == 0) islands->pace = 1e-9 * fmin(run->end - run->start, 1);
    islands->pace = fmax(islands->pace, 16 * SINEW_ROUNDING * (fabs(whole->time) + fabs(run->start)));
    return whole->time + islands->pace * (double)count;
}

// The pace may fall at once, but rises by degrees, and not for a window that something else cut short. Among many
// islands some step ends in any window, however short, so short ones are taken together.
static uint64_t learn_pace(sinew_islands *islands, double length, uint64_t count) {
    uint64_t most = 0, most_free = 0;
    islands->effort = 0;
    for (size_t k = 0; k < islands->all.count; k++) {
        sinew_island *island = islands->all.items[k];
        if (island->steps > most) most = island->steps;
        if (island->takes_turns) continue;
        island->paced_steps = island->steps + (islands->paced_length > 0 ? island->paced_steps : 0);
        if (island->paced_steps > most_free) most_free = island->paced_steps;
        islands->effort += ((double)island->steps + 0.125) * (double)island->weight;
    }
    length += islands->paced_length;
    if (most_free >= count || length >= 0.5 * islands->pace * (double)count)
        islands->pace = fmin(length / fmax((double)most_free, 0.25), 4 * islands->pace);
    islands->paced_length = most_free < PACED ? length : 0;
    return most;
}

// ---- The whole ----

// The earliest, and among those the first. The run can be tried again unless another island has gone further.
static void raise_any_failure(sinew_islands *islands) {
    const sinew_island *first = NULL;
    for (size_t k = 0; k < islands->all.count; k++) {
        const sinew_island *island = islands->all.items[k];
        if (island->status != SINEW_OK && (!first || island->failure_time < first->failure_time)) first = island;
    }
    if (!first) return;
    sinew_check_memory(&islands->whole->model.fault);
    for (size_t k = 0; k < islands->all.count && !islands->torn; k++) {
        const sinew_island *island = islands->all.items[k];
        if (sinew_precedes(islands->whole, islands->whole->time,
                           island->ahead.open ? island->ahead.shown : island->sim.time))
            islands->torn = sinew_print(&islands->arena, "%s", first->sim.model.fault.message);
    }
    sinew_raise_from(islands, first);
}

static bool take_stops(const sinew_islands *islands) {
    bool stops = false;
    for (size_t k = 0; k < islands->in_turn.count; k++) {
        stops |= sinew_is_stopping(&islands->in_turn.items[k]->sim);
        islands->in_turn.items[k]->sim.model.state.stop_requested = false;
    }
    if (stops) __atomic_store_n(&islands->whole->model.state.stop_requested, true, __ATOMIC_RELAXED);
    return stops;
}

static void end_step_with_whole(void *context) {
    sinew_island *island = context;
    if (island->ahead.open) sinew_show_step(&island->ahead, ((const sinew_sim *)island->sim.model.whole)->time);
    sinew_end_island_step(island);
    sinew_show_island(island);
}

void sinew_end_islands_steps(sinew_islands *islands) {
    for (size_t k = 0; k < islands->all.count; k++)
        sinew_on_island(islands, islands->all.items[k], end_step_with_whole);
    take_stops(islands);
    sinew_gather_islands(islands, islands->whole->time);
}

// As in one model, their last steps are then checked.
static void heed_stops(sinew_islands *islands) {
    if (take_stops(islands)) sinew_end_islands_steps(islands);
}

void sinew_settle_islands(sinew_sim *sim) {
    sinew_islands *islands = sim->islands;
    sinew_pass_writes(islands);
    if (sim->patching && sim->patching->spoiled) sinew_review_patches(sim);
    sinew_arrange_islands(islands);
    if (sim->timeline.settled) return;
    for (size_t k = 0; k < islands->all.count; k++) {
        sinew_island *island = islands->all.items[k];
        island->status = SINEW_OK;
        island->failure_time = island->sim.time;
        if (attempt(island, sinew_settle_island, island)) sinew_show_island(island);
    }
    sinew_gather_islands(islands, sim->time);
    raise_any_failure(islands);
    sim->timeline.settled = true, sim->timeline.jumped = false;
    heed_stops(islands);
}

uint64_t sinew_step_islands(sinew_sim *sim, double goal, double until, uint64_t count) {
    sinew_islands *islands = sim->islands;
    if (sinew_is_review_due(sim)) sinew_review_patches(sim);
    if (sinew_is_review_due(sim) || sinew_is_stopping(sim)) return 0;
    if (sim->patching && sinew_precedes(sim, sim->patching->end, until)) until = sim->patching->end;
    if (sinew_precedes(sim, until, goal)) goal = until;
    const double from = sim->time, observation = sim->timeline.next_observation;
    if (count > WINDOW) count = WINDOW;
    islands->deadline = 0;
    for (size_t k = 0; k < islands->all.count; k++) islands->all.items[k]->steps = 0;
    double time = sinew_precedes(sim, observation, goal) ? observation : goal;
    const double window_end = end_of_window(islands, count);
    if (sinew_precedes(sim, window_end, time)) time = window_end;

    if (islands->in_turn.count > 0) {
        const double reached = take_turns(islands, time, until, count);
        if (sinew_precedes(sim, reached, time)) time = reached;
    }
    time = run_free(islands, &islands->free_sources, time, until);
    time = run_free(islands, &islands->free_others, time, until);
    for (size_t k = 0; k < islands->in_turn.count; k++) {
        sinew_island *island = islands->in_turn.items[k];
        if (island->ahead.open)
            attempt(island, show, &(leg){island, fmax(time, island->sim.solver.stride.from), until});
        else
            sinew_show_island(island);
    }
    sinew_gather_islands(islands, time);
    raise_any_failure(islands);
    heed_stops(islands);
    if (!sinew_precedes(sim, time, observation))
        sinew_observe(sim, sinew_precedes(sim, time, sim->model.run.end) ? observation : time, false);
    return learn_pace(islands, time - from, count);
}
