#include "plan/schedule.h"

#include "base/hash.h"
#include "base/sort.h"
#include "model/nodes/pairs.h"
#include "plan/stamp.h"

#include <math.h>

enum {
    FEW_SUBDOMAINS = 4,
    MOST_SUBDOMAINS = 64,
    REACHES_IN_SUBDOMAIN = 64,
    WORK_FOR_TWO_SUBDOMAINS = 16384,
    RECALLED = 32,
};

typedef struct scheduler {
    sinew_model *model;
    sinew_schedule schedule;
    sinew_stamp *written, *read; // by cell; reads matter only for states and sums, which finishing overwrites
    sinew_accesses accesses;
    const sinew_variable *recent[RECALLED]; // by an access's place among those of its element
} scheduler;

// Whether the unit adds at all, and whether it adds to a sum whose home is another subdomain.
static bool adds_anywhere(const scheduler *work, const sinew_unit *unit, uint32_t home, bool *abroad) {
    const sinew_node *node = unit->pass->node;
    bool adds = false;
    for (const sinew_use *use = node->uses.items; node->table && use < node->uses.items + node->uses.count; use++) {
        if (use->kind != SINEW_ADDS) continue;
        adds = true;
        for (uint32_t row = unit->first; row < unit->first + unit->count; row++) {
            sinew_row_ref target = use->link->targets[row];
            *abroad |=
                work->schedule.subdomain_of[work->model->graph->tables.items[target.table]->tile_of[target.row]] !=
                work->schedule.subdomain_of[home];
        }
    }
    return adds;
}

// In even phases a subdomain adds only to its own sums. In odd phases it may add to any that no other subdomain has
// taken.
static void avoid_races(const scheduler *work, sinew_unit *unit, uint32_t home) {
    bool abroad = false;
    if (work->schedule.subdomain_count == 1 || !adds_anywhere(work, unit, home, &abroad)) return;
    uint32_t phase = unit->phase + ((unit->phase & 1) != abroad);
    for (size_t k = 0; abroad && k < work->accesses.count; k++) {
        sinew_stamp taken = work->written[work->accesses.items[k].cell];
        if (work->accesses.items[k].kind != SINEW_ADDS || taken.phase < phase) continue;
        phase = work->schedule.subdomain_of[taken.tile] == work->schedule.subdomain_of[home] ? taken.phase | 1
                                                                                             : (taken.phase + 1) | 1;
    }
    if (phase > unit->phase) unit->tile = home;
    unit->phase = phase;
}

static inline void note_accesses(const scheduler *work, sinew_stamp when) {
    for (size_t k = 0; k < work->accesses.count; k++) {
        const sinew_access access = work->accesses.items[k];
        if (access.kind != SINEW_READS)
            sinew_note_stamp(work->schedule.subdomain_of, &work->written[access.cell], when);
        else if (access.cell < work->model->graph->sums_end)
            sinew_note_stamp(work->schedule.subdomain_of, &work->read[access.cell], when);
    }
}

// Once placed, a group counts as every subdomain, so that whatever waits for it goes to the next phase.
static void place_group(scheduler *work, sinew_unit *unit) {
    unit->phase = SINEW_FIRST_PHASE - 1;
    unit->tile = work->model->graph->tile_count;
    for (size_t k = 0; k < work->accesses.count; k++) {
        const sinew_access access = work->accesses.items[k];
        if (access.kind == SINEW_READS && work->written[access.cell].phase > unit->phase)
            unit->phase = work->written[access.cell].phase;
    }
    note_accesses(work, (sinew_stamp){unit->phase, 0, true});
}

// The first component of a variable stands for all, since they are in one row, and so in one tile.
static void fold_components(scheduler *work, size_t first) {
    sinew_access *items = work->accesses.items;
    size_t kept = first;
    for (size_t k = first; k < work->accesses.count; k++) {
        sinew_access access = items[k];
        const sinew_variable **recent = &work->recent[(k - first) % RECALLED];
        const sinew_variable *variable = sinew_variable_near(work->model, access.cell, recent);
        if (variable) access.cell = variable->cell + sinew_row_of_cell(variable, access.cell);
        if (kept == first || access.cell != items[kept - 1].cell || access.kind != items[kept - 1].kind)
            items[kept++] = access;
    }
    work->accesses.count = kept;
}

// Where all the targets run on, the first row's accesses say what the others' are.
static void list_accesses(scheduler *work, const sinew_unit *unit) {
    sinew_arena *scratch = &work->model->scratch;
    const sinew_node *node = unit->pass->node;
    const bool runs_on = !unit->gathered && sinew_touch_alike(node, unit->first, unit->first + unit->count - 1);
    work->accesses.count = 0;
    for (uint32_t k = 0; k < (runs_on ? 1 : unit->count); k++) {
        const size_t first = work->accesses.count;
        sinew_list_accesses(work->model, node, unit->elements ? unit->elements[k] : unit->first + k, false, scratch,
                            &work->accesses);
        fold_components(work, first);
    }
    for (size_t k = 0, later = runs_on ? work->accesses.count * (unit->count - 1) : 0; k < later; k++)
        SINEW_APPEND(scratch, work->accesses,
                     (sinew_access){work->accesses.items[k].cell + 1, work->accesses.items[k].kind});
}

static void place(scheduler *work, sinew_unit *unit) {
    sinew_model *model = work->model;
    const sinew_node *node = unit->pass->node;
    uint32_t home = unit->tile;
    list_accesses(work, unit);
    if (sinew_runs_alone(node)) {
        place_group(work, unit);
        return;
    }

    const uint32_t *subdomain_of = work->schedule.subdomain_of;
    const sinew_access *first = work->accesses.items, *end = first + work->accesses.count;
    sinew_stamp when = {SINEW_FIRST_PHASE, home, false};
    for (const sinew_access *access = first; access < end; access++) {
        if (access->kind == SINEW_READS && access->cell >= model->graph->states_end)
            sinew_wait_for(subdomain_of, &when, home, work->written[access->cell]);
        if (node->kind == SINEW_FINISH_NODE && access->cell < model->graph->sums_end)
            sinew_wait_for(subdomain_of, &when, home, work->read[access->cell]);
    }
    unit->phase = when.phase;
    unit->tile = when.tile;
    avoid_races(work, unit, home);
    if (node->kind != SINEW_FINISH_NODE) note_accesses(work, (sinew_stamp){unit->phase, unit->tile, false});
}

// ---- Placing once ----

// Where each unit runs, in the order that they were cut. It serves any plan of the same rows that has the same digest.
typedef struct sinew_placement {
    uint64_t digest;
    sinew_stamp stamps[];
} placement;

// Of the units, and of the cells that they touch.
static uint64_t digest_units(scheduler *work) {
    const sinew_model_graph *graph = work->model->graph;
    const sinew_units *units = &work->schedule.units;
    uint64_t hash = sinew_mix(work->schedule.subdomain_count, (uint64_t)graph->states_end << 32 | graph->sums_end);
    for (size_t k = 0; k < units->count; k++) {
        const sinew_unit *unit = &units->items[k];
        const sinew_node *node = unit->pass->node;
        hash = sinew_mix(sinew_mix(hash, (uint64_t)unit->first << 32 | unit->count),
                         (uint64_t)unit->tile << 32 | node->kind);
        if (k > 0 && unit[-1].pass == unit->pass && sinew_touch_alike(node, unit[-1].first, unit->first)) continue;
        list_accesses(work, unit);
        hash = sinew_mix_bytes(hash, work->accesses.items, work->accesses.count * sizeof *work->accesses.items);
    }
    return hash;
}

static const placement *find_placement(scheduler *work) {
    sinew_model *model = work->model;
    const uint64_t digest = digest_units(work);
    const placement *known = model->graph->placement;
    if (!known && model->sharing) known = model->prototype->graph->placement;
    if (known && known->digest == digest) return known;

    const sinew_units *units = &work->schedule.units;
    placement *made = sinew_take(&model->build, 1, sizeof *made + units->count * sizeof *made->stamps);
    made->digest = digest;
    work->written = SINEW_NEW(&model->scratch, sinew_stamp, model->graph->cell_count);
    work->read = SINEW_NEW(&model->scratch, sinew_stamp, model->graph->sums_end);
    for (size_t k = 0; k < units->count; k++) {
        sinew_unit unit = units->items[k];
        place(work, &unit);
        made->stamps[k] = (sinew_stamp){unit.phase, unit.tile, false};
    }
    return model->graph->placement = made;
}

// ---- The whole ----

static sinew_passes with_finishing(sinew_model *model, sinew_passes passes) {
    sinew_passes all = {sinew_duplicate(&model->scratch, passes.items, passes.count, sizeof *passes.items),
                        passes.count, passes.count};
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        sinew_table *table = model->graph->tables.items[k];
        bool finishes = false;
        SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
            finishes |= variable->field.role == SINEW_STATE || variable->field.role == SINEW_SUM;
        if (!finishes || table->rows == 0) continue;
        if (!table->finishing) table->finishing = sinew_table_node(model, table, SINEW_FINISH_NODE, NULL);
        SINEW_APPEND(&model->scratch, all, (sinew_pass){table->finishing, NULL, table->rows, true, false});
    }
    return all;
}

// How many tiles lie between the two ends of a spring or its like, on average.
static double mean_reach(const sinew_model *model, const sinew_units *units) {
    double total = 0, count = 1;
    for (const sinew_unit *unit = units->items; units->count > 0 && unit < units->items + units->count; unit++) {
        const sinew_table *table = unit->pass->node->table;
        if (unit->pass->node->kind != SINEW_UPDATE_NODE || table->links.count < 2) continue;
        sinew_row_ref a = table->links.items[0].targets[unit->first], b = table->links.items[1].targets[unit->first];
        total += fabs((double)model->graph->tables.items[a.table]->tile_of[a.row] -
                      model->graph->tables.items[b.table]->tile_of[b.row]);
        count++;
    }
    return total / count;
}

// The seams between subdomains cost time, so their number grows only as the root of the work, and they stay far apart.
static uint32_t count_subdomains(const sinew_model *model, const sinew_schedule *schedule) {
    double widest = fmax(FEW_SUBDOMAINS, model->graph->tile_count /
                                             (REACHES_IN_SUBDOMAIN * fmax(mean_reach(model, &schedule->units), 0.25)));
    uint32_t subdomains = 1, most = (uint32_t)fmin(fmin(widest, MOST_SUBDOMAINS), model->graph->tile_count);
    for (size_t enough = WORK_FOR_TWO_SUBDOMAINS; schedule->work >= enough && 2 * subdomains <= most; enough *= 4)
        subdomains *= 2;
    return subdomains;
}

static void sort_units(sinew_model *model, sinew_units *units, const sinew_pass *first_pass) {
    sinew_keyed *order = SINEW_NEW(&model->scratch, sinew_keyed, units->count);
    for (uint32_t k = 0; k < units->count; k++) {
        const sinew_unit *unit = &units->items[k];
        order[k] = (sinew_keyed){(uint64_t)(unit->pass - first_pass) << 32 | (uint32_t)unit->gathered, k};
    }
    sinew_sort(&model->scratch, order, units->count);
    for (size_t k = 0; k < units->count; k++)
        order[k].key = (uint64_t)units->items[order[k].value].phase << 32 | units->items[order[k].value].tile;
    sinew_sort(&model->scratch, order, units->count);
    sinew_unit *sorted = SINEW_NEW(&model->scratch, sinew_unit, units->count);
    for (size_t k = 0; k < units->count; k++) sorted[k] = units->items[order[k].value];
    *units = (sinew_units){sorted, units->count, units->count};
}

sinew_units sinew_schedule_pass(sinew_model *model, const sinew_pass *pass) {
    sinew_units units = {0};
    sinew_cut(model, pass, &units);
    sort_units(model, &units, pass);
    return units;
}

sinew_schedule sinew_make_schedule(sinew_model *model, sinew_passes passes) {
    sinew_arena *scratch = &model->scratch;
    scheduler work = {.model = model};
    sinew_schedule *schedule = &work.schedule;
    passes = with_finishing(model, passes);
    for (size_t k = 0; k < passes.count; k++) {
        sinew_cut(model, &passes.items[k], &schedule->units);
        const sinew_node *node = passes.items[k].node;
        size_t rows = passes.items[k].count * (node->member  ? node->array->count / node->count
                                               : node->pairs ? node->pairs->column_length
                                                             : 1);
        if (passes.items[k].needed) schedule->work += rows * (uint32_t)model->dimensions;
    }
    schedule->subdomain_count = count_subdomains(model, schedule);

    schedule->subdomain_of = SINEW_NEW(scratch, uint32_t, model->graph->tile_count + 1);
    for (uint32_t tile = 0; tile <= model->graph->tile_count; tile++)
        schedule->subdomain_of[tile] =
            (uint32_t)((uint64_t)tile * schedule->subdomain_count / model->graph->tile_count);

    sinew_arena mark = *scratch;
    const placement *placed = model->graph->tile_count > 1 ? find_placement(&work) : NULL;
    for (size_t k = 0; k < schedule->units.count; k++) {
        sinew_unit *unit = &schedule->units.items[k];
        unit->phase = placed ? placed->stamps[k].phase : SINEW_FIRST_PHASE;
        if (placed) unit->tile = placed->stamps[k].tile;
    }
    sinew_rewind(scratch, mark);
    sort_units(model, &schedule->units, passes.items);
    return *schedule;
}
