// Going on from where another simulation is, under other params.

#include "api/islands/islands.h"
#include "model/keep/carry.h"
#include "model/keep/records.h"
#include "model/table.h"

// All else derives from the model's values, and so must not be copied.
static bool has_history(const sinew_model *model, const sinew_variable *variable, uint32_t cell) {
    const sinew_role role = variable->field.role;
    return role == SINEW_STATE || (role == SINEW_HELD && !sinew_stays_constant(variable)) ||
           sinew_tick_write_of(model, cell) != SINEW_UNWRITTEN;
}

static bool copy_history(sinew_model *model, const sinew_model *old, size_t id) {
    const sinew_array *array = model->graph->arrays.items[id], *source = old->graph->arrays.items[id];
    if (array->count != source->count || !sinew_same_text(array->table->name, source->table->name)) return false;
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names) {
        if (array->members || !sinew_is_carried(variable)) continue;
        const sinew_variable *theirs = sinew_variable_named(source->table, variable->field.name);
        if (!theirs) return false;
        for (uint32_t component = 0; component < theirs->width; component++)
            for (uint32_t k = 0; k < array->count; k++) {
                const uint32_t cell = sinew_cell_of(theirs, component, sinew_row_of(source, k));
                if (!has_history(old, theirs, cell)) continue;
                if (theirs->width != variable->width) return false;
                model->state.cells[sinew_cell_of(variable, component, sinew_row_of(array, k))] = old->state.cells[cell];
            }
    }
    return true;
}

typedef struct succession {
    sinew_sim *sim, *from;
    sinew_archive saved, restored;
} succession;

static void save_private_data(void *context) {
    succession *asked = context;
    sinew_make_ready(asked->from);
    sinew_check_archivable(&asked->from->model);
    sinew_gather_memory(asked->from);
    sinew_inventory inventory = sinew_take_inventory(&asked->from->model);
    sinew_begin_saving(&asked->saved);
    sinew_archive_modules(&inventory, &asked->saved);
    sinew_finish_saving(&asked->saved);
}

static void take_over(void *context) {
    succession *asked = context;
    sinew_sim *sim = asked->sim;
    sinew_model *model = &sim->model;
    const sinew_model *old = &asked->from->model;
    sinew_make_ready(sim);
    if (sinew_guard(asked->from, save_private_data, asked) != SINEW_OK)
        sinew_refuse(&model->fault, NULL, "the other run cannot be copied: %s", old->fault.message);
    bool alike =
        !model->running && model->graph->arrays.count == old->graph->arrays.count && model->run.start == old->run.start;
    for (size_t id = 1; alike && id < model->graph->arrays.count; id++) alike = copy_history(model, old, id);
    if (!alike) sinew_refuse(&model->fault, NULL, "the two models differ in more than their values");

    sim->time = asked->from->time;
    sim->statistics = asked->from->statistics;
    sim->plan.evaluations = asked->from->plan.evaluations;
    sim->changed = true;
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    sinew_inventory inventory = sinew_take_inventory(model);
    sinew_begin_restoring(&asked->restored, "the other run", asked->saved.written, asked->saved.position);
    sinew_archive_modules(&inventory, &asked->restored);
    sinew_files_unlock(old->spec->files);
    sinew_commit(sim);
    sinew_make_ready(sim);
}

sinew_status sinew_take_over(sinew_sim *sim, sinew_sim *from) {
    succession asked = {.sim = sim,
                        .from = from,
                        .saved = {.arena = {.fault = &from->model.fault}},
                        .restored = {.arena = {.fault = &sim->model.fault}}};
    sinew_status status = sinew_guard(sim, take_over, &asked);
    sinew_free_archive(&asked.restored);
    sinew_free_archive(&asked.saved);
    return status;
}
