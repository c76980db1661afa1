// Values between the islands and the whole.
#include "api/islands/islands.h"

#include "model/cells.h"
#include "plan/propagation.h"

#include <sinew/elementary.h>

enum { MOST_ROUNDS = 16 };

// ---- To the whole ----

void sinew_show_island(const sinew_island *island) {
    const sinew_indices *shown = &island->map.shown;
    const double *own = island->sim.model.state.cells;
    double *whole = island->sim.model.whole->state.cells;
    for (const uint32_t *each = shown->items; each < shown->items + shown->count; each++)
        whole[island->map.origins[*each]] = own[*each];
}

static void show_hook_writes(sinew_sim *whole, const sinew_island *island) {
    const sinew_model *model = &island->sim.model;
    bool replan = false;
    for (const uint32_t *each = island->map.given.items; each < island->map.given.items + island->map.given.count;
         each++) {
        if (*each >= model->graph->variables_end || !sinew_tick_write_of(model, *each)) continue;
        sinew_variable *variable = sinew_variable_at(&whole->model, island->map.origins[*each]);
        sinew_note_tick_write(&whole->model, variable, island->map.origins[*each], SINEW_ASSIGNED);
        replan |= (variable->uniform || variable->dormant) &&
                  whole->model.state.cells[island->map.origins[*each]] != model->state.cells[*each];
        whole->model.state.cells[island->map.origins[*each]] = model->state.cells[*each];
    }
    if (replan) sinew_compile_plan(&whole->plan);
}

static void raise_to(uint64_t *most, uint64_t count) {
    if (count > *most) *most = count;
}

// Each count is that of the island where it is highest, but all events count.
static void count_work(sinew_islands *islands) {
    sinew_statistics now = islands->counted;
    now.events = 0;
    for (size_t k = 0; k < islands->all.count; k++) {
        const sinew_island *island = islands->all.items[k];
        const sinew_statistics *own = &island->sim.statistics;
        raise_to(&now.steps, own->steps - island->ahead.open);
        raise_to(&now.rejected_steps, own->rejected_steps);
        raise_to(&now.evaluations, island->sim.plan.evaluations);
        raise_to(&now.stiff_steps, own->stiff_steps);
        raise_to(&now.jacobians, own->jacobians);
        raise_to(&now.linear_iterations, own->linear_iterations);
        now.events += own->events;
    }
    if (now.stiff_steps > now.steps) now.stiff_steps = now.steps;
    const sinew_statistics before = islands->counted;
    sinew_statistics *total = &islands->whole->statistics;
    total->steps += now.steps - before.steps;
    total->rejected_steps += now.rejected_steps - before.rejected_steps;
    islands->whole->plan.evaluations += now.evaluations - before.evaluations;
    total->stiff_steps += now.stiff_steps - before.stiff_steps;
    total->jacobians += now.jacobians - before.jacobians;
    total->linear_iterations += now.linear_iterations - before.linear_iterations;
    total->events += now.events - before.events;
    islands->counted = now;
}

static void trim_tracks(const sinew_islands *islands) {
    sinew_arena *scratch = &islands->whole->model.scratch, mark = *scratch;
    size_t *needed =
        memset(SINEW_NEW(scratch, size_t, islands->source_count), 0xFF, islands->source_count * sizeof(size_t));
    for (size_t k = islands->source_count; k < islands->all.count; k++) {
        const sinew_island *island = islands->all.items[k];
        for (const sinew_feed *feed = island->feeds.items; feed < island->feeds.items + island->feeds.count; feed++)
            if (feed->next < needed[feed->source]) needed[feed->source] = feed->next;
    }
    for (size_t k = 0; k < islands->source_count; k++)
        if (needed[k] != SIZE_MAX) sinew_trim_track(&islands->all.items[k]->track, needed[k]);
    sinew_rewind(scratch, mark);
}

static bool is_restrained(const sinew_island *island) {
    return island->sim.plan.restraint || sinew_slides(&island->sim.plan);
}

void sinew_gather_islands(sinew_islands *islands, double time) {
    sinew_sim *whole = islands->whole;
    whole->time = time;
    whole->plan.evaluated = false;
    whole->plan.restraint = NULL;
    sinew_set_plan_time(&whole->plan, time, time);
    for (size_t k = 0; k < islands->all.count; k++) {
        const sinew_island *island = islands->all.items[k];
        if (is_restrained(island)) whole->plan.restraint = &islands->restraint;
        if (island->writes_links) show_hook_writes(whole, island);
    }
    count_work(islands);
    if (islands->source_count > 0) trim_tracks(islands);
}

static void check_in_one_piece(const sinew_islands *islands) {
    if (islands->torn)
        sinew_raise(&islands->whole->model.fault, SINEW_FAILED, NULL,
                    "the run cannot go on, since other parts of the model had passed the time of this failure:\n%s",
                    islands->torn);
}

// They decide when a bounce comes to rest, so islands that are made anew must not forget them.
void sinew_copy_impacts(const sinew_island *island, bool to_whole) {
    const sinew_events *events = island->sim.timeline.events;
    if (!events || !events->contacts.impacts) return;
    double *own = events->contacts.impacts,
           *whole = ((const sinew_sim *)island->sim.model.whole)->timeline.events->contacts.impacts;
    for (const uint32_t *each = island->map.hidden.items; each < island->map.hidden.items + island->map.hidden.count;
         each++)
        if (to_whole)
            whole[island->map.origins[*each]] = own[*each];
        else
            own[*each] = whole[island->map.origins[*each]];
}

void sinew_gather_memory(sinew_sim *sim) {
    if (!sim->islands) return;
    check_in_one_piece(sim->islands);
    for (size_t k = 0; k < sim->islands->all.count; k++) {
        const sinew_island *island = sim->islands->all.items[k];
        const sinew_indices *hidden = &island->map.hidden;
        for (const uint32_t *each = hidden->items; each < hidden->items + hidden->count; each++)
            sim->model.state.cells[island->map.origins[*each]] = island->sim.model.state.cells[*each];
        const sinew_events *events = island->sim.timeline.events;
        for (size_t left = events && events->searched ? events->formers.count : 0; left-- > 0;) { // of an open step
            const uint32_t cell = island->map.origins[events->formers.items[left].cell];
            if (cell) sim->model.state.cells[cell] = events->formers.items[left].value;
        }
    }
}

// ---- What rest and sliding change in an evaluation ----

typedef struct correcting {
    sinew_island *island;
    sinew_arena *arena;
    SINEW_LIST_OF(sinew_cell_value) found;
} correcting;

static void find_corrections(void *context) {
    correcting *job = context;
    sinew_sim *sim = &job->island->sim;
    sinew_model *model = &sim->model;
    const uint32_t *origins = job->island->map.origins;
    sinew_amendment *amendment = sim->plan.amendment;
    sim->plan.amendment = NULL, sim->plan.evaluated = false;
    sinew_evaluate(&sim->plan);
    sim->plan.amendment = amendment, sim->plan.evaluated = false;
    // The variables of a row without memory lie among the intermediate results.
    const double *plain =
        sinew_duplicate(&model->scratch, model->state.cells, model->graph->cell_count, sizeof(double));
    sinew_evaluate_shown(&sim->plan);
    for (uint32_t cell = model->graph->states_end; cell < model->graph->cell_count; cell++)
        if (origins[cell] && islessgreater(model->state.cells[cell], plain[cell]))
            SINEW_APPEND(job->arena, job->found, (sinew_cell_value){origins[cell], model->state.cells[cell]});
    sim->plan.evaluated = false;
}

// One correction may follow from another, and is then made again.
void sinew_show_restraints(sinew_restraint *restraint) {
    sinew_islands *islands = (sinew_islands *)restraint;
    sinew_model *whole = &islands->whole->model;
    const sinew_arena mark = whole->scratch;
    if (!islands->torn) sinew_pass_writes(islands);
    correcting job = {.arena = &whole->scratch};
    for (size_t k = 0; k < islands->all.count; k++) {
        job.island = islands->all.items[k];
        if (is_restrained(job.island) && sinew_guard(&job.island->sim, find_corrections, &job) != SINEW_OK)
            sinew_raise_from(islands, job.island);
    }
    if (job.found.count > 0 && !islands->propagation)
        islands->propagation = sinew_make_propagation(&islands->whole->plan, &islands->arena);
    for (int round = 0, changed = job.found.count > 0; changed && round < MOST_ROUNDS; round++) {
        changed = false;
        for (const sinew_cell_value *each = job.found.items; each < job.found.items + job.found.count; each++) {
            if (whole->state.cells[each->cell] == each->value) continue;
            sinew_change_cell(islands->propagation, each->cell, each->value);
            changed = true;
        }
        sinew_propagate(islands->propagation);
        sinew_end_propagation(islands->propagation);
    }
    sinew_rewind(&whole->scratch, mark);
}

// ---- From the whole ----

static void find_writes(sinew_model *whole, const sinew_island *island, const sinew_indices *cells,
                        sinew_indices *writes) {
    for (const uint32_t *each = cells->items; each < cells->items + cells->count; each++)
        if (sinew_bits_of(whole->state.cells[island->map.origins[*each]]) !=
            sinew_bits_of(island->sim.model.state.cells[*each]))
            SINEW_APPEND(&whole->scratch, *writes, *each);
}

static void replan(void *island) {
    sinew_compile_plan(&((sinew_island *)island)->sim.plan);
}

static void make_writes(sinew_islands *islands, sinew_island *island, const sinew_indices *writes) {
    sinew_model *model = &island->sim.model;
    bool outdated = false;
    for (const uint32_t *each = writes->items; each < writes->items + writes->count; each++) {
        const sinew_variable *variable = sinew_variable_at(model, *each);
        outdated |= variable && (variable->uniform || variable->dormant);
        model->state.cells[*each] = islands->whole->model.state.cells[island->map.origins[*each]];
    }
    if (outdated) sinew_on_island(islands, island, replan);
    sinew_note_write(&island->sim);
    island->sim.timeline.jumped |= islands->whole->timeline.jumped;
}

// The steps of the others go on as they were.
void sinew_pass_writes(sinew_islands *islands) {
    sinew_model *whole = &islands->whole->model;
    check_in_one_piece(islands);
    if (islands->whole->timeline.settled) return;
    const sinew_arena mark = whole->scratch;
    bool *written = SINEW_NEW(&whole->scratch, bool, islands->all.count);
    for (size_t k = 0; k < islands->all.count; k++) {
        sinew_island *island = islands->all.items[k];
        sinew_indices writes = {0};
        find_writes(whole, island, &island->map.shown, &writes);
        find_writes(whole, island, &island->map.given, &writes);
        bool touched = written[k] = writes.count > 0;
        for (size_t j = 0; j < island->feeds.count; j++) touched |= written[island->feeds.items[j].source];
        if (touched) sinew_on_island(islands, island, sinew_end_island_step);
        if (written[k]) make_writes(islands, island, &writes);
        if (written[k] && island->is_patch) islands->whole->patching->spoiled = true;
        if (touched) sinew_show_island(island);
    }
    sinew_rewind(&whole->scratch, mark);
}
