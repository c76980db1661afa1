// Making the islands, and choosing where each runs.
#include "api/islands/islands.h"

#include "base/machine.h"
#include "model/cells.h"
#include "model/table.h"
#include "unknowns/unknowns.h"

enum {
    LIGHT = 512,                  // vertices in all, below which threads and windows gain nothing
    FIRST_PATIENCE = 256,         // steps that end early, which take longer than to look into patches
    EVALUATIONS_TO_COMPILE = 8192 // of one island, which repay writing its code out
};

// ---- One island ----

static sinew_island *new_island(sinew_islands *islands) {
    sinew_sim *whole = islands->whole;
    sinew_island *island = SINEW_NEW(&islands->arena, sinew_island, 1);
    sinew_sim *sim = &island->sim;
    sinew_model *model = &sim->model;
    model->graph = &sim->graph;
    model->fault.whole = &whole->model.fault;
    model->arena = model->build = model->scratch = (sinew_arena){.fault = &model->fault};
    sim->plan = (sinew_plan){.model = model, .isa = whole->plan.isa, .arena = model->arena, .notes = model->arena};
    sim->native = whole->native;
    sim->time = whole->time;
    sim->builds = 1;
    island->ahead.sim = sim;
    island->track.model = model;
    SINEW_APPEND(&islands->arena, islands->all, island);
    return island;
}

typedef struct extraction {
    sinew_island *island;
    sinew_extractor *extractor;
    size_t index;
    bool on_trial;
} extraction;

static void extract(void *context) {
    const extraction *job = context;
    const sinew_partition *partition = job->extractor->partition;
    const sinew_batch_of_parts *batch = &partition->islands.items[job->index];
    sinew_island *island = job->island;
    sinew_model *model = &island->sim.model;
    model->scratch.chunk_size = 4096; // rewinding keeps this first chunk
    sinew_take(&model->scratch, 1, 1);
    island->map = (job->on_trial ? sinew_extract_trial : sinew_extract_island)(job->extractor, job->index, model);
    island->weight = batch->weight;
    island->is_patch = batch->is_patch;
    for (size_t k = 0; k < batch->rows.count; k++)
        island->writes_links |= (partition->work.traits[batch->rows.items[k]] & SINEW_HOOK_WRITES) != 0;
}

sinew_island *sinew_add_island(sinew_islands *islands, sinew_extractor *extractor, size_t index, bool on_trial) {
    extraction job = {new_island(islands), extractor, index, on_trial};
    if (sinew_try(&job.island->sim.model.fault, extract, &job) != SINEW_OK) sinew_raise_from(islands, job.island);
    return job.island;
}

void sinew_prepare_island(void *context) {
    sinew_island *island = context;
    sinew_sim *sim = &island->sim;
    const sinew_sim *whole = (const sinew_sim *)sim->model.whole;
    sinew_orders orders = sinew_order(&sim->model);
    sinew_plan_unknowns(&sim->plan, &orders);
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    sinew_compile_plan(&sim->plan);
    sim->plan.translation.next_look = sim->native.demanded ? 0 : EVALUATIONS_TO_COMPILE;
    if (island->is_patch) sim->plan.translation.next_look = UINT64_MAX; // it does not last
    sinew_create_solver(&sim->solver, whole->solver.integrator, &sim->plan, &sim->statistics);
    sinew_make_timeline(sim);
    sinew_copy_impacts(island, false);
    sinew_begin_track(&island->track);
    if (sim->timeline.events && island->feeds.count > 0) {
        sim->timeline.events->before_ticks = sinew_take_inputs_at_ticks;
        sim->timeline.events->ticks_context = island;
    }
    sim->built = sim->timeline.committed = true;
}

void sinew_raise_from(sinew_islands *islands, const sinew_island *island) {
    sinew_fault *fault = &islands->whole->model.fault;
    sinew_check_memory(fault);
    fault->status = island->sim.model.fault.status;
    memcpy(fault->message, island->sim.model.fault.message, sizeof fault->message);
    sinew_raise_again(fault);
}

void sinew_on_island(sinew_islands *islands, sinew_island *island, void (*work)(void *)) {
    if (sinew_guard(&island->sim, work, island) != SINEW_OK) sinew_raise_from(islands, island);
}

// ---- Following ----

static sinew_feed *feed_from(sinew_islands *islands, sinew_island *island, uint32_t source) {
    for (size_t k = island->feeds.count; k-- > 0;)
        if (island->feeds.items[k].source == source) return &island->feeds.items[k];
    SINEW_APPEND(&islands->arena, island->feeds,
                 (sinew_feed){.track = &islands->all.items[source]->track, .source = source});
    return &island->feeds.items[island->feeds.count - 1];
}

static void connect_inputs(sinew_islands *islands) {
    sinew_model *whole = &islands->whole->model;
    uint32_t *own_cells = SINEW_NEW(&whole->scratch, uint32_t, whole->graph->variables_end),
             *columns = SINEW_NEW(&whole->scratch, uint32_t, whole->graph->variables_end); // from 1
    for (size_t k = 0; k < islands->source_count; k++) {
        const sinew_island *source = islands->all.items[k];
        for (uint32_t cell = 0; cell < source->sim.model.graph->variables_end; cell++)
            own_cells[source->map.origins[cell]] = cell;
    }
    for (size_t k = islands->source_count; k < islands->all.count; k++) {
        sinew_island *island = islands->all.items[k];
        for (size_t j = 0; j < island->map.inputs.count; j++) {
            const sinew_island_input *input = &island->map.inputs.items[j];
            sinew_border *source = &islands->all.items[input->source]->sim.model.graph->border;
            const uint32_t cell = island->map.origins[input->cell];
            uint32_t *column = &columns[cell];
            if (!*column) {
                SINEW_APPEND(&islands->arena, source->followed, own_cells[cell]);
                *column = (uint32_t)source->followed.count;
            }
            sinew_feed *feed = feed_from(islands, island, input->source);
            SINEW_APPEND(&islands->arena, feed->taps, (sinew_tap_of_feed){input, *column - 1});
        }
    }
}

// ---- Where they run ----

static bool has_side_effects(const sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        const uint32_t rows = sinew_variable_named(table, "stop") ? table->rows : 1;
        for (uint32_t row = 0; row < rows; row++)
            if (sinew_has_side_effects(model, table, row)) return true;
    }
    return false;
}

// One that may ask for patches must not be passed either.
static bool must_take_turns(const sinew_island *island) {
    return island->has_side_effects || island->sim.timeline.patience != UINT64_MAX;
}

void sinew_choose_island_threads(sinew_islands *islands, size_t most) {
    const int given = sinew_threads_wanted(islands->whole);
    if (given == 0 && most > 1 && islands->cpus == 0) islands->cpus = sinew_machine_cpus();
    int threads = given > 0 ? given : islands->cpus;
    if ((size_t)threads > most) threads = (int)most;
    if (threads == islands->threads) return;
    sinew_pool_destroy(islands->pool);
    islands->pool = sinew_pool_create(islands->threads = threads);
}

static void choose_threads(sinew_islands *islands) {
    size_t most = islands->free_sources.count + islands->free_others.count;
    for (size_t k = 0; k < islands->all.count; k++)
        if (islands->all.items[k]->sim.plan.subdomain_count > most)
            most = islands->all.items[k]->sim.plan.subdomain_count;
    sinew_choose_island_threads(islands, most);
    // One that is most of the model runs by itself, and shares out its own work.
    for (size_t k = 0; k < islands->all.count; k++) {
        sinew_island *island = islands->all.items[k];
        const bool alone = island->takes_turns || 2 * island->weight > islands->weight;
        island->sim.plan.pool = alone && island->sim.plan.subdomain_count > 1 ? islands->pool : NULL;
    }
}

void sinew_arrange_islands(sinew_islands *islands) {
    const sinew_sim *whole = islands->whole;
    sinew_island **all = islands->all.items;
    for (size_t k = 0; k < islands->all.count; k++) {
        sinew_island *island = all[k];
        if (!whole->timeline.settled) island->has_side_effects = has_side_effects(&island->sim.model);
        island->takes_turns = whole->pacer || islands->weight < LIGHT || must_take_turns(island);
        for (size_t j = 0; island->takes_turns && j < island->feeds.count; j++)
            all[island->feeds.items[j].source]->takes_turns = true;
        if (whole->native.demanded && !island->sim.native.demanded &&
            island->sim.plan.translation.next_look != UINT64_MAX)
            island->sim.plan.translation.next_look = 0;
        island->sim.native.demanded = whole->native.demanded;
        island->sim.native.automatic = whole->native.automatic && !whole->pacer;
    }
    islands->in_turn.count = islands->free_sources.count = islands->free_others.count = 0;
    for (size_t k = 0; k < islands->all.count; k++) {
        sinew_island_list *list = all[k]->takes_turns         ? &islands->in_turn
                                  : k < islands->source_count ? &islands->free_sources
                                                              : &islands->free_others;
        SINEW_APPEND(&islands->arena, *list, all[k]);
    }
    choose_threads(islands);
}

// ---- All of them ----

void sinew_clear_islands(sinew_islands *islands) {
    for (size_t k = 0; k < islands->all.count; k++) {
        sinew_sim *own = &islands->all.items[k]->sim;
        sinew_release_solver(&own->solver);
        sinew_clear_plan(&own->plan);
        sinew_free_cells(&own->model);
        sinew_clear(&own->model.build);
        sinew_clear(&own->model.scratch);
        sinew_clear(&own->model.arena);
    }
    sinew_clear(&islands->arena);
    *islands = (sinew_islands){.restraint = islands->restraint,
                               .whole = islands->whole,
                               .arena = islands->arena,
                               .pool = islands->pool,
                               .threads = islands->threads,
                               .cpus = islands->cpus,
                               .pace = islands->pace};
}

static void extract_all(sinew_sim *sim, const sinew_partition *partition, sinew_extractor *extractor) {
    sinew_model *model = &sim->model;
    if (!sim->islands) {
        sim->islands = SINEW_NEW(&model->build, sinew_islands, 1);
        *sim->islands =
            (sinew_islands){.restraint.show = sinew_show_restraints, .whole = sim, .arena.fault = &model->fault};
    }
    sinew_islands *islands = sim->islands;
    sinew_clear_islands(islands);
    for (size_t k = 0; k < partition->islands.count; k++) {
        sinew_island *island = sinew_add_island(islands, extractor, k, false);
        island->may_be_cut = partition->islands.items[k].may_be_cut;
        islands->weight += island->weight;
        islands->source_count += partition->islands.items[k].is_source;
    }
    connect_inputs(islands);
    for (size_t k = 0; k < partition->work.fixed_cells.count; k++) {
        const uint32_t cell = partition->work.fixed_cells.items[k];
        SINEW_APPEND(&islands->arena, islands->fixed, (sinew_cell_value){cell, model->state.cells[cell]});
    }
}

static void prepare_all(sinew_sim *sim) {
    sinew_islands *islands = sim->islands;
    islands->ends = SINEW_NEW(&islands->arena, double, islands->all.count);
    for (size_t k = 0; k < islands->all.count; k++) {
        sinew_island *island = islands->all.items[k];
        sinew_timeline *line = &island->sim.timeline;
        sinew_on_island(islands, island, sinew_prepare_island);
        line->jumped = sim->timeline.jumped;
        if (island->may_be_cut) line->patience = sim->timeline.patience;
    }
    sim->plan.restraint = NULL, sim->plan.amendment = NULL;
    sim->model.state.unbroken.known = sim->timeline.settled = false;
}

void sinew_make_islands(sinew_sim *sim, const sinew_partition *partition, sinew_extractor *extractor) {
    extract_all(sim, partition, extractor);
    prepare_all(sim);
}

// The partition is freed before the islands take their memory.
static void divide(void *context) {
    sinew_sim *sim = context;
    const sinew_arena mark = sim->model.scratch;
    const sinew_partition partition =
        sinew_make_partition(&sim->plan, (sinew_division){.with_fixtures = !sim->moves_fixtures});
    const bool large = partition.islands.count > 0 || partition.work.count >= SINEW_LEAST_CUT;
    sim->timeline.patience = large ? FIRST_PATIENCE : UINT64_MAX;
    sim->timeline.instants = 0;
    if (partition.islands.count > 0) extract_all(sim, &partition, sinew_make_extractor(&partition));
    sinew_rewind(&sim->model.scratch, mark);
    if (sim->islands) prepare_all(sim);
}

// A program that has moved one may well do so at every step.
static void rebuild_if_fixture_moved(sinew_sim *sim) {
    for (size_t k = 0; k < sim->islands->fixed.count; k++)
        sim->changed |= sim->model.state.cells[sim->islands->fixed.items[k].cell] != sim->islands->fixed.items[k].value;
    if (!sim->changed) return;
    sim->moves_fixtures = true;
    sinew_make_ready(sim);
    sinew_commit(sim);
}

void sinew_divide(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    if (sim->islands && !sim->timeline.settled) rebuild_if_fixture_moved(sim);
    if (sim->timeline.divided || !sim->solver.integrator->controlled) return;
    const sinew_status status = sinew_try(&model->fault, divide, sim);
    // What a module announces may name more than its island has. The model then steps whole.
    if (status != SINEW_OK) sinew_drop_islands(sim), sim->changed = false, sim->timeline.patience = UINT64_MAX;
    if (status == SINEW_FAILED) sinew_raise_again(&model->fault);
    if (status == SINEW_INVALID) *model->fault.message = '\0';
    sim->timeline.divided = true;
}

static void drop(sinew_islands *islands) {
    sinew_clear_islands(islands);
    sinew_pool_destroy(islands->pool);
}

void sinew_drop_islands(sinew_sim *sim) {
    if (sim->patching) drop(&sim->patching->trial), sinew_clear(&sim->patching->arena);
    sim->patching = NULL;
    if (!sim->islands) return;
    drop(sim->islands);
    if (sim->plan.restraint == &sim->islands->restraint) sim->plan.restraint = NULL;
    sim->islands = NULL;
    sim->changed = true;
}

size_t sinew_sim_island_count(const sinew_sim *sim) {
    return sim->islands ? sim->islands->all.count : 0;
}
