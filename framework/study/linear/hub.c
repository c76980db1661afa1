// A and C about a hub, where each column would be a colour of its own.
#include "plan/ripple.h"
#include "plan/sparsity.h"
#include "study/linear/differencing.h"

enum { HUB_WIDTH = 256, MOST_RIPPLES_FOR_CELL = 64 };

typedef struct hub_work {
    sinew_differencing *work;
    sinew_ripple *ripple;
    uint32_t *first_rates, *next_rates; // by cell, and by kept state: those whose derivative is there, from 1
    uint32_t *leaves;                   // by cell: its place among those that the outputs read, from 1
    double *values;                     // by such a place
    sinew_indices places;
    SINEW_LIST_OF(sinew_climb) climbs;
    size_t next;    // of them
    size_t reached; // cells, in all
} hub_work;

static void take_response(hub_work *hub, size_t response, double value) {
    if (hub->next == hub->climbs.count)
        SINEW_APPEND(&hub->work->model->scratch, hub->climbs, (sinew_climb){.response = (uint32_t)response});
    sinew_take_value(&hub->climbs.items[hub->next++], value);
}

static void take_rippled_output(void *context, uint32_t output, double value) {
    hub_work *hub = context;
    take_response(hub, hub->work->state_count + output, value);
}

static bool move_state(hub_work *hub, uint32_t state, double step) {
    const sinew_differencing *work = hub->work;
    sinew_change_cell(hub->ripple, SINEW_FIRST_STATE + state, work->point[state] + step);
    const bool whole = sinew_spread_ripple(hub->ripple);
    hub->next = hub->places.count = 0;
    hub->reached += hub->ripple->reached.count;
    for (size_t k = 0; k < hub->ripple->reached.count; k++) {
        const uint32_t cell = hub->ripple->reached.items[k], leaf = hub->leaves[cell];
        for (uint32_t rate = hub->first_rates[cell]; rate; rate = hub->next_rates[rate - 1])
            take_response(hub, rate - 1, work->model->cells[cell]);
        if (!leaf) continue;
        hub->values[leaf - 1] = work->model->cells[cell];
        SINEW_APPEND(&work->model->scratch, hub->places, leaf - 1);
    }
    sinew_end_ripple(hub->ripple, true);
    sinew_vary_circuit(&work->job->ports.circuit, hub->places.items, hub->places.count, hub->values,
                       take_rippled_output, hub);
    return whole;
}

// Returns false if the matrix is dense, which colours find sooner, or if a ripple cannot follow the model.
static bool find_rippled_sizes(hub_work *hub) {
    const sinew_differencing *work = hub->work;
    const double part = 0x1p-25;
    double *sizes = sinew_duplicate(&work->model->scratch, work->sizes, work->state_count, sizeof *sizes);
    for (size_t k = 0; k < work->state_count; k++) {
        const uint32_t state = work->job->kept.items[k];
        hub->climbs.count = 0;
        if (!move_state(hub, state, part * work->point[state]) ||
            hub->reached / MOST_RIPPLES_FOR_CELL > work->model->cell_count)
            return false;
        for (const sinew_climb *own = hub->climbs.items; own < hub->climbs.items + hub->climbs.count; own++)
            if (own->response < work->state_count && isfinite(own->below))
                sizes[own->response] += fabs(own->below - work->base[own->response]) / part;
    }
    memcpy(work->sizes, sizes, work->state_count * sizeof *sizes);
    return true;
}

static void difference_state(hub_work *hub, uint32_t column) {
    sinew_differencing *work = hub->work;
    const uint32_t state = work->job->kept.items[column];
    const double at = work->point[state];
    hub->climbs.count = 0;
    for (int rung = 0; rung < SINEW_RUNGS; rung++) {
        const double step = sinew_rung_step(at, sinew_rung_reach(rung));
        if (step == 0) break;
        move_state(hub, state, step);
        move_state(hub, state, -step);
        for (sinew_climb *own = hub->climbs.items; own < hub->climbs.items + hub->climbs.count; own++)
            sinew_climb_down(&own->ladder, own->above - own->below, sinew_rung_width(at, step),
                             work->sizes[own->response]);
    }
    for (size_t k = 0; k < hub->climbs.count; k++)
        sinew_note_entry(work, hub->climbs.items[k].response, column, false, &hub->climbs.items[k].ladder);
}

static bool has_hub(const sinew_differencing *work) {
    const sinew_indices *cells = &work->job->ports.circuit.cells;
    sinew_arena *scratch = &work->model->scratch, mark = *scratch;
    const sinew_plan *plan = work->solver->plan;
    const bool found =
        !sinew_find_sparsity(plan, HUB_WIDTH, scratch).complete ||
        (cells->count > 0 && !sinew_find_sparsity_of(plan, cells->items, cells->count, HUB_WIDTH, scratch).complete);
    sinew_rewind(scratch, mark);
    return found;
}

bool sinew_difference_about_hub(sinew_differencing *work) {
    if (!has_hub(work)) return false;
    const sinew_indices *cells = &work->job->ports.circuit.cells;
    sinew_arena *scratch = &work->model->scratch;
    hub_work hub = {.work = work,
                    .ripple = sinew_make_ripple(work->solver->plan, &work->model->build),
                    .first_rates = SINEW_NEW(scratch, uint32_t, work->model->cell_count),
                    .next_rates = SINEW_NEW(scratch, uint32_t, work->state_count),
                    .leaves = SINEW_NEW(scratch, uint32_t, work->model->cell_count),
                    .values = SINEW_NEW(scratch, double, cells->count)};
    for (uint32_t k = 0; k < work->state_count; k++) {
        hub.next_rates[k] = hub.first_rates[work->rate_cells[k]];
        hub.first_rates[work->rate_cells[k]] = k + 1;
    }
    for (uint32_t k = 0; k < cells->count; k++) hub.leaves[cells->items[k]] = k + 1;
    if (!find_rippled_sizes(&hub)) return false;
    for (uint32_t k = 0; k < work->state_count; k++) difference_state(&hub, k);
    return true;
}
