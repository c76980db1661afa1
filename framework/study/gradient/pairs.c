// What groups remember of pairs. Each number of a record has a row of tangents, which the group's own
// SINEW_TANGENT_GROUP carries from one step's records to the next.
#include "study/gradient/tangents.h"

#include "model/cells.h"
#include "model/keep/pair_memory.h"
#include "model/table.h"
#include "plan/group.h"

enum { NUMBERS = 3 }; // in a record

typedef struct sinew_followed_group {
    const sinew_pass *pass;
    uint32_t instance;
    sinew_call call;
    sinew_pair_memory *memory;
    sinew_memory kept; // of which only the tangents serve
} followed;

static const char *path_of(const sinew_tangents *run, const followed *group) {
    return sinew_instance_path(&run->model->scratch, group->pass->node->array->parent, group->instance);
}

static const sinew_place *place_of(const followed *group) {
    return sinew_place_of(group->pass->node->array->parent);
}

void sinew_begin_pairs(sinew_tangents *run) {
    const sinew_plan *plan = &run->sim->plan;
    sinew_emitter emitter = {.model = run->model, .arena = &run->arena, .isa = plan->isa};
    for (const sinew_pass *pass = plan->passes.items; pass && pass < plan->passes.items + plan->passes.count; pass++)
        for (size_t k = 0; sinew_has_records(pass->node) && k < pass->count; k++) {
            const sinew_array *members = pass->node->array;
            const uint32_t instance = sinew_pass_element(pass, k);
            if (members->starts[instance] == members->starts[instance + 1]) continue;
            const followed group = {pass, instance, sinew_emit_group(&emitter, NULL, pass->node, instance),
                                    .memory = sinew_pair_memory_of(members->parent, instance)};
            if (!sinew_tangent_of(members->table->type))
                sinew_raise(&run->model->fault, SINEW_FAILED, place_of(&group),
                            "a gradient cannot follow what %s remembers of each pair: its type needs a "
                            "SINEW_TANGENT_GROUP",
                            path_of(run, &group));
            SINEW_APPEND(&run->arena, run->groups, sinew_duplicate(&run->arena, &group, 1, sizeof group));
        }
}

// With `renewing`, it leaves the rows of the cells alone and returns the changes in the new records.
static sinew_group_changes run_lane(sinew_tangents *run, const followed *group, size_t lane, bool renewing) {
    const size_t count = group->memory->records.count;
    if (NUMBERS * count != group->kept.count)
        sinew_raise(&run->model->fault, SINEW_FAILED, place_of(group),
                    "the SINEW_TANGENT_GROUP of %s gave changes for %zu records, but its update made %zu",
                    path_of(run, group), group->kept.count / NUMBERS, count);
    sinew_pair_record *records = SINEW_NEW(&run->model->scratch, sinew_pair_record, count);
    for (size_t k = 0; k < NUMBERS * count; k++)
        records[k / NUMBERS].numbers[k % NUMBERS] = group->kept.tangents[k * run->width + lane];
    sinew_group_changes changes = {run->rows + lane, run->width, records, .renews = renewing};
    sinew_run_group_tangent(group->call, &changes);
    return changes;
}

void sinew_pass_groups(sinew_tangents *run, const sinew_pass *pass, size_t lanes) {
    const sinew_arena mark = run->model->scratch;
    for (size_t k = 0; k < run->groups.count; k++)
        for (size_t lane = 0; run->groups.items[k]->pass == pass && lane < lanes; lane++) {
            run_lane(run, run->groups.items[k], lane, false);
            sinew_rewind(&run->model->scratch, mark);
        }
}

static void renew(sinew_tangents *run, followed *group) {
    const size_t count = NUMBERS * run_lane(run, group, run->lanes, true).new_count;
    double *rows = sinew_new_rows(run, count, &run->model->scratch);
    const sinew_arena mark = run->model->scratch;
    for (size_t lane = 0; lane < run->lanes; lane++) {
        const sinew_group_changes changes = run_lane(run, group, lane, true);
        for (size_t k = 0; k < count && k < NUMBERS * changes.new_count; k++)
            rows[k * run->width + lane] = changes.new_records[k / NUMBERS].numbers[k % NUMBERS];
        sinew_rewind(&run->model->scratch, mark);
    }
    sinew_keep_memory_rows(run, &group->kept, rows, count);
}

void sinew_renew_pairs(sinew_companion *companion) {
    sinew_tangents *run = (sinew_tangents *)companion;
    if (run->groups.count == 0) return;
    const sinew_arena mark = run->model->scratch;
    const sinew_saved_cells saved = sinew_save_cells(run);
    run->sim->plan.evaluated = false;
    sinew_sweep_forward(run, SINEW_OF_ALL);
    for (size_t k = 0; k < run->groups.count; k++) renew(run, run->groups.items[k]);
    sinew_restore_cells(run, &saved);
    sinew_rewind(&run->model->scratch, mark);
}

void sinew_nudge_pairs(const sinew_tangents *run, sinew_differencing *work) {
    for (size_t index = 0; index < run->groups.count; index++) {
        const followed *group = run->groups.items[index];
        for (size_t k = 0; k < group->kept.count && k < NUMBERS * group->memory->records.count; k++)
            sinew_add_nudge(run, work, &group->memory->records.items[k / NUMBERS].numbers[k % NUMBERS],
                            group->kept.tangents + k * run->width);
    }
}

// The rates of the records would jump too, and nothing tells by how much.
void sinew_check_pairs_steady(sinew_tangents *run, size_t (*moving_lane)(sinew_tangents *, uint32_t cell)) {
    for (size_t index = 0; index < run->groups.count; index++) {
        const followed *group = run->groups.items[index];
        if (group->memory->records.count == 0 && run_lane(run, group, run->lanes, true).new_count == 0) continue;
        sinew_accesses accesses = {0};
        sinew_list_accesses(run->model, group->pass->node, group->instance, true, &run->model->scratch, &accesses);
        for (size_t k = 0; k < accesses.count; k++) {
            const uint32_t cell = accesses.items[k].cell;
            const size_t lane = accesses.items[k].kind == SINEW_READS ? moving_lane(run, cell) : run->lanes;
            if (lane == run->lanes) continue;
            sinew_raise(&run->model->fault, SINEW_FAILED, place_of(group),
                        "at t = %.9g %s jumps, at a time that moves with %s, and a gradient cannot follow what %s "
                        "remembers of each pair through that; 'sinew optimize' needs none",
                        run->sim->time, sinew_cell_name(run->model, cell, NULL),
                        run->request->replica->experiment->inputs.items[lane].given.key, path_of(run, group));
        }
    }
}
