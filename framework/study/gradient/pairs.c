// Groups that act by pairs. Their own SINEW_TANGENT_GROUP takes each lane through them, and a pair whose force
// jumps as it begins or ceases to act is a cause, with the timing of its switch.
#include "study/gradient/tangents.h"

#include "model/cells.h"
#include "model/table.h"

typedef struct sinew_followed_group {
    const sinew_pass *pass;
    sinew_call call;
} followed;

bool sinew_is_followed_by_pairs(const sinew_node *node) {
    return sinew_has_pair_switches(node) && sinew_tangent_of(node->member->table->type);
}

void sinew_begin_pairs(sinew_tangents *run) {
    const sinew_plan *plan = &run->sim->plan;
    sinew_emitter emitter = {.model = run->model, .arena = &run->arena, .isa = plan->isa};
    for (const sinew_pass *pass = plan->passes.items; pass && pass < plan->passes.items + plan->passes.count; pass++)
        for (size_t k = 0; sinew_has_pair_switches(pass->node) && k < pass->count; k++) {
            const followed group = {pass, sinew_emit_group(&emitter, NULL, pass->node, sinew_pass_element(pass, k))};
            if (group.call.data)
                SINEW_APPEND(&run->arena, run->groups, sinew_duplicate(&run->arena, &group, 1, sizeof group));
        }
}

void sinew_pass_groups(sinew_tangents *run, const sinew_pass *pass, size_t lanes) {
    const sinew_arena mark = run->model->scratch;
    for (size_t k = 0; k < run->groups.count; k++)
        for (size_t lane = 0; run->groups.items[k]->pass == pass && lane < lanes; lane++) {
            sinew_run_group_tangent(run->groups.items[k]->call, (sinew_group_changes){run->rows + lane, run->width});
            sinew_rewind(&run->model->scratch, mark);
        }
}

// ---- Switches ----

// Gives `row` the tangents of the pair's first function, which must have been swept.
static sinew_pair_switches differentiate_switch(sinew_tangents *run, const sinew_switched_pair *own, double *row) {
    sinew_group_call *call = own->call;
    const sinew_arena mark = run->model->scratch;
    sinew_pair_switches found = {0};
    sinew_gather_group(call);
    call->group.pair = &own->pair.record;
    for (size_t lane = 0; lane <= run->lanes; lane++) {
        call->group.rates = sinew_gather_group_changes(call, (sinew_group_changes){run->rows + lane, run->width});
        found = (*call->type->switch_pair)(call->columns, &call->group);
        row[lane] = found.rate;
        sinew_rewind(&run->model->scratch, mark);
    }
    call->group.rates = call->group.pair = NULL;
    return found;
}

static const sinew_node *update_of(const sinew_tangents *run, const sinew_pair_store *store) {
    size_t k = 0;
    while (run->groups.items[k]->pass->node->array != store->members) k++;
    return run->groups.items[k]->pass->node->member;
}

// A pair's states start from zero at a time that moves. Their `slopes` from before then become those after, so that no
// other cause takes the jump for its own.
static void start_slot(sinew_tangents *run, const sinew_switched_pair *own, const double *timing, double *slopes) {
    const sinew_pair_store *store = &own->call->pairs;
    const sinew_pair_record *records = store->memory->records.items, *wanted = &own->pair.record;
    size_t k = 0;
    while (records[k].first != wanted->first || records[k].second != wanted->second) k++;
    for (uint32_t number = 0; number < SINEW_PAIR_NUMBERS; number++) {
        const uint32_t cell = sinew_slot_cell(store, store->slots, store->memory->slots.items[k], number);
        const double slope = slopes[cell - SINEW_FIRST_STATE] = run->slopes[cell - SINEW_FIRST_STATE];
        for (size_t lane = 0; slope != 0 && lane < run->lanes; lane++)
            sinew_row_at(run, cell)[lane] = -slope * timing[lane];
    }
}

// One that is far from its zero was carried over by a jump in what it reads, whose cause it shares.
static void pass_switch(sinew_tangents *run, const sinew_switched_pair *own, double *slopes) {
    const sinew_pair_store *store = &own->call->pairs;
    double *row = sinew_new_rows(run, 1, &run->model->scratch);
    const sinew_pair_switches found = differentiate_switch(run, own, row);
    if (row[run->lanes] == 0 && fabs(found.values[0]) <= 1e6 * found.roundings[0])
        sinew_raise(&run->model->fault, SINEW_FAILED, sinew_place_of(store->members->parent),
                    "at t = %.9g a pair switches in %s, and a gradient needs its SINEW_SWITCH_PAIR to give the 'rate'",
                    run->sim->time, sinew_instance_path(&run->model->scratch, store->members->parent, store->instance));
    const double reach = 4 * found.roundings[0] + 1e-3 * run->sim->solver.stride.length * fabs(row[run->lanes]);
    if (!(fabs(found.values[0]) <= reach)) return;
    const double *timing = sinew_timing_of_zero(run, row);
    if (store->slots && own->pair.sides[0]) start_slot(run, own, timing, slopes);
    const uint32_t members[] = {own->pair.record.first, own->pair.record.second};
    for (size_t k = 0; found.jumps && k < 2; k++)
        sinew_add_cause(run, update_of(run, store), sinew_row_of(store->members, store->first + members[k]), timing);
}

static void clear_vacant_slots(sinew_tangents *run, const sinew_pair_store *store, double *slopes) {
    bool *taken = SINEW_NEW(&run->model->scratch, bool, sinew_slot_count(store));
    for (size_t k = 0; store->slots && k < store->memory->slots.count; k++) taken[store->memory->slots.items[k]] = true;
    for (uint32_t slot = 0; slot < sinew_slot_count(store); slot++)
        for (uint32_t number = 0; !taken[slot] && number < SINEW_PAIR_NUMBERS; number++) {
            const uint32_t cell = sinew_slot_cell(store, store->slots, slot, number);
            memset(sinew_row_at(run, cell), 0, run->width * sizeof(double));
            slopes[cell - SINEW_FIRST_STATE] = 0;
        }
}

void sinew_follow_pairs(sinew_tangents *run, double *slopes) {
    if (!run->sim->timeline.pairs) return;
    const sinew_switched_pairs switched = sinew_settle_pairs(run->sim->timeline.pairs);
    for (size_t k = 0; k < run->groups.count; k++)
        clear_vacant_slots(run, &((const sinew_group_call *)run->groups.items[k]->call.data)->pairs, slopes);
    if (switched.count == 0) return;
    const sinew_saved_cells saved = sinew_save_cells(run);
    sinew_sweep_forward(run, SINEW_OF_ALL);
    for (size_t k = 0; k < switched.count; k++) pass_switch(run, &switched.items[k], slopes);
    sinew_restore_cells(run, &saved);
}
