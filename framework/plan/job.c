#include "plan/job.h"

#include "model/cells.h"

enum { RECALLED = 32 };
enum { CACHED_STATES = 20000 }; // with their columns and a solver's vectors, about a megabyte

sinew_jobs *sinew_make_jobs(sinew_plan *plan) {
    const sinew_model *model = plan->model;
    if (model->graph->states_end < CACHED_STATES || model->graph->tile_count == 1) return NULL;
    for (size_t k = 0; k < plan->passes.count; k++)
        if (sinew_runs_alone(plan->passes.items[k].node) || plan->passes.items[k].node->pairs)
            return NULL; // they read all tiles
    sinew_jobs *jobs = SINEW_NEW(&plan->arena, sinew_jobs, 1);
    jobs->first_patch = SINEW_NEW(&plan->arena, uint32_t, model->graph->regions.count);
    for (size_t k = 0; k < model->graph->regions.count; k++) {
        const sinew_region *region = &model->graph->regions.items[k];
        size_t end = k + 1 < model->graph->regions.count ? region[1].first : model->graph->cell_count;
        jobs->first_patch[k] = jobs->patch_count;
        jobs->patch_count +=
            (uint32_t)((region->variable ? region->variable->table->rows : end - region->first) / SINEW_PATCH_ROWS + 1);
    }
    return jobs;
}

typedef struct footprint {
    sinew_plan *plan;
    SINEW_LIST_OF(sinew_touch) touches;
} footprint;

sinew_touch sinew_touch_of(const sinew_plan *plan, uint32_t cell, sinew_access_kind kind) {
    const sinew_model *model = plan->model;
    size_t index = sinew_region_of(model, cell);
    sinew_region region = model->graph->regions.items[index];
    uint32_t offset = region.variable ? (cell - region.first) % region.variable->table->stride : cell - region.first;
    uint32_t patch = offset / SINEW_PATCH_ROWS;
    return (sinew_touch){.variable = region.variable,
                         .patch = plan->jobs->first_patch[index] + patch,
                         .cell = region.first + patch * SINEW_PATCH_ROWS,
                         .kind = kind};
}

static void touch_cell(footprint *print, uint32_t cell, sinew_access_kind kind) {
    const sinew_touch touch = sinew_touch_of(print->plan, cell, kind);
    // A repeat that slips through does no harm.
    for (size_t k = print->touches.count; k-- > 0 && k + RECALLED > print->touches.count;)
        if (print->touches.items[k].patch == touch.patch && print->touches.items[k].kind == kind) return;
    SINEW_APPEND(&print->plan->model->scratch, print->touches, touch);
}

static void touch_uses(footprint *print, const sinew_pass *pass, const sinew_link_slot *link, uint32_t own_row) {
    const sinew_node *node = pass->node;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        if (use->link != link || use->kind == SINEW_DISCARDED) continue;
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(print->plan->model, use, &row);
        sinew_role role = variable->field.role;
        bool overwritten = node->kind == SINEW_FINISH_NODE && (role == SINEW_STATE || role == SINEW_SUM);
        bool unstored = use->kind == SINEW_WRITES && !pass->full && !variable->is_derivative;
        if (unstored || variable->absent || (variable->alike && !link)) continue;
        touch_cell(print, sinew_cell_of(variable, 0, row),
                   overwritten                 ? SINEW_WRITES
                   : use->kind == SINEW_HIDDEN ? SINEW_READS
                                               : use->kind);
    }
}

static void touch_rows(footprint *print, const sinew_unit *first, const sinew_unit *end, const sinew_link_slot *link) {
    uint64_t recent[2] = {UINT64_MAX, UINT64_MAX};
    for (const sinew_unit *unit = first; unit < end; unit++)
        for (uint32_t row = unit->first; row < unit->first + unit->count; row++) {
            sinew_row_ref reached = link ? link->targets[row] : (sinew_row_ref){unit->pass->node->table->id, row};
            uint64_t patch = (uint64_t)reached.table << 32 | reached.row / SINEW_PATCH_ROWS;
            if (patch == recent[0] || patch == recent[1]) continue;
            recent[1] = recent[0];
            recent[0] = patch;
            touch_uses(print, unit->pass, link, row);
        }
}

static void touch_elements(footprint *print, const sinew_unit *unit) {
    sinew_model *model = print->plan->model;
    sinew_accesses accesses = {0};
    for (size_t k = 0; k < unit->count; k++)
        sinew_list_accesses(model, unit->pass->node, unit->elements[k], false, &model->scratch, &accesses);
    for (size_t k = 0; k < accesses.count; k++)
        if (accesses.items[k].cell >= SINEW_FIRST_STATE)
            touch_cell(print, accesses.items[k].cell, accesses.items[k].kind);
}

void sinew_add_job(sinew_plan *plan, sinew_call call, const sinew_unit *first, const sinew_unit *end,
                   const char *data) {
    const sinew_node *node = first->pass->node;
    sinew_job job = {
        .call = call, .data = data, .data_end = plan->arena.next, .phase = first->phase, .tile = first->tile};
    footprint print = {.plan = plan};
    if (node->table)
        touch_rows(&print, first, end, NULL);
    else
        touch_elements(&print, first);
    for (size_t k = 0; node->table && node->kind == SINEW_UPDATE_NODE && k < node->table->links.count; k++)
        touch_rows(&print, first, end, &node->table->links.items[k]);
    for (size_t k = 0; k < print.touches.count; k++) job.adds |= print.touches.items[k].kind == SINEW_ADDS;
    job.touches = sinew_duplicate(&plan->notes, print.touches.items, print.touches.count, sizeof(sinew_touch));
    job.touch_count = print.touches.count;
    SINEW_APPEND(&plan->notes, plan->jobs->list, job);
}
