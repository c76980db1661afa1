#include "model/hooks/hook.h"

#include "model/hooks/statics.h"
#include "model/keep/pair_memory.h"
#include "model/table.h"

#include <math.h>
#include <sinew/elementary.h>
#include <sinew/machinery.h>
#include <sinew/services.h>

static const char *const moment_names[SINEW_MOMENT_COUNT] = {"DECLARE", "BUILD",     "CONNECT", "INIT",
                                                             "CHECK",   "CONSTRAIN", "STEP",    "TICK",
                                                             "OBSERVE", "FLUSH",     "ARCHIVE", "RELEASE"};

static bool only_writes(const sinew_array *array) {
    const sinew_type *type = array->type->type;
    for (size_t k = 0; k < type->field_count; k++)
        if (type->fields[k].role != SINEW_SETTING || type->fields[k].timing != SINEW_UNTIMED) return false;
    return sinew_hook_of(type, SINEW_ON_OBSERVE) && sinew_hook_of(type, SINEW_ON_FLUSH);
}

typedef struct hook_call {
    sinew_hook hook;
    void *self;
    sinew_module module;
} hook_call;

static void make_call(void *context) {
    hook_call *call = context;
    call->hook(call->self, &call->module);
}

void sinew_call_hook(sinew_model *model, sinew_array *array, uint32_t element, sinew_moment moment, void *self) {
    sinew_hook hook = array->type ? sinew_hook_of(array->type->type, moment) : NULL;
    if (!hook || (model->spec->muted && moment >= SINEW_ON_CONNECT && only_writes(array))) return;
    sinew_arena mark = model->scratch;
    hook_call call = {hook, self, {model, array, element, moment, NULL}};
    if (array->type->statics)
        sinew_allow_writes(array->type->statics, &model->fault, make_call, &call);
    else
        make_call(&call);
    if (model->scratch.next != mark.next || model->scratch.chunks != mark.chunks) sinew_rewind(&model->scratch, mark);
}

void sinew_call_hook_for_each(sinew_model *model, sinew_array *array, sinew_moment moment) {
    if (!array->type || !sinew_hook_of(array->type->type, moment)) return;
    const sinew_place outer_work = model->fault.working_on;
    model->fault.working_on = *sinew_place_of(array);
    for (uint32_t element = 0; element < array->count; element++) sinew_call_hook(model, array, element, moment, NULL);
    model->fault.working_on = outer_work;
}

void sinew_point_to_data(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
            for (uint32_t k = 0; variable->field.role == SINEW_PRIVATE && k < array->count; k++) {
                void *data = sinew_data(&(sinew_module){model, array, k, SINEW_ON_CONNECT, NULL}, variable->field.size);
                model->state.cells[sinew_cell_of(variable, 0, sinew_row_of(array, k))] =
                    sinew_from_bits((uintptr_t)data | SINEW_ADDRESS_MARK);
            }
    }
}

// In a struct that was filled from the cells, makes that field a pointer again.
static void unmark_address(const sinew_table *table, double *self) {
    double *slot = &self[table->data_slot];
    if (table->data_slot) *slot = sinew_from_bits(sinew_bits_of(*slot) & ~SINEW_ADDRESS_MARK);
}

static void release_one(void *context) {
    sinew_module *module = context;
    sinew_call_hook(module->model, module->array, module->element, SINEW_ON_RELEASE, NULL);
}

void sinew_release_data(sinew_model *model, sinew_array *array) {
    for (uint32_t element = 0; array->data && element < array->count; element++)
        if (array->data[element])
            sinew_try(&model->fault, release_one, &(sinew_module){model, array, element, SINEW_ON_RELEASE, NULL});
    array->data = NULL;
    sinew_free_pair_memories(array);
    SINEW_EACH_NAMED(sinew_array, child, array->children) sinew_release_data(model, child);
}

void sinew_expect_moment(sinew_module *module, sinew_moment moment, const char *service) {
    if (module->moment != moment)
        sinew_fail(module, NULL, "%s() belongs in SINEW_%s, not SINEW_%s", service, moment_names[moment],
                   moment_names[module->moment]);
}

// ---- Frames ----

enum { LENGTH_SLOT = 3 }; // of a vec

static bool is_own(const sinew_use *use) {
    return !use->link && (use->kind == SINEW_READS || use->kind == SINEW_WRITES);
}

static void list_own(sinew_frame *frame, sinew_access_kind kind) {
    const sinew_node *node = frame->node;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++)
        for (uint32_t component = 0; !use->link && use->kind == kind && component < use->width; component++)
            frame->own[frame->own_count++] =
                (sinew_own_slot){use->slot + component, sinew_cell_of(use->variable, component, 0)};
}

sinew_frame sinew_lasting_frame(sinew_model *model, const sinew_node *node, sinew_arena *arena) {
    size_t count = node->table->type->slot_count;
    sinew_frame frame = {.model = model,
                         .node = node,
                         .slots = SINEW_NEW(arena, double, count),
                         .columns = SINEW_NEW(arena, double *, count),
                         .loaded = SINEW_NEW(arena, double, count),
                         .earlier = SINEW_NEW(arena, double, count),
                         .sealed = SINEW_NEW(arena, uint64_t, count),
                         .own = SINEW_NEW(arena, sinew_own_slot, count),
                         .all_own = true,
                         .members = sinew_has_members(node->table->type)};
    for (size_t slot = 0; slot < count; slot++) frame.columns[slot] = &frame.slots[slot];
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        if (use->shape == SINEW_VEC || use->shape == SINEW_AXIAL)
            memcpy(&frame.slots[use->slot + LENGTH_SLOT], &(int64_t){use->width}, sizeof(int64_t));
        for (uint32_t component = 0; use->kind != SINEW_WRITES && component < use->width; component++)
            frame.sealed[use->slot + component] = UINT64_MAX;
        frame.all_own &= is_own(use);
    }
    list_own(&frame, SINEW_WRITES);
    frame.written_count = frame.own_count;
    list_own(&frame, SINEW_READS);
    return frame;
}

sinew_frame sinew_new_frame(sinew_model *model, const sinew_node *node) {
    return sinew_lasting_frame(model, node, &model->scratch);
}

static inline void put(const sinew_frame *frame, uint32_t slot, double number) {
    frame->slots[slot] = frame->loaded[slot] = number;
}

void sinew_load_frame(const sinew_frame *frame, uint32_t own_row) {
    const sinew_node *node = frame->node;
    const double *cells = frame->model->state.cells;
    frame->slots[0] = cells[SINEW_TIME_CELL];
    for (const sinew_own_slot *own = frame->own; own < frame->own + frame->own_count; own++)
        put(frame, own->slot, cells[own->cell + own_row]);
    unmark_address(node->table, frame->slots);
    unmark_address(node->table, frame->loaded);
    for (const sinew_use *use = node->uses.items; !frame->all_own && use < node->uses.items + node->uses.count; use++) {
        if (is_own(use)) continue;
        uint32_t row = own_row;
        const sinew_variable *variable = use->kind == SINEW_READS ? sinew_reach_of(frame->model, use, &row) : NULL;
        for (uint32_t component = 0; component < use->width; component++)
            put(frame, use->slot + component,
                variable                    ? cells[sinew_cell_of(variable, component, row)]
                : use->kind == SINEW_HIDDEN ? NAN
                                            : 0);
    }
}

static bool store_own(const sinew_frame *frame, uint32_t row) {
    const sinew_model *model = frame->model;
    const bool initial = frame->node->kind == SINEW_INIT_NODE;
    bool changed = false;
    for (const sinew_own_slot *own = frame->own; own < frame->own + frame->written_count; own++) {
        if (initial && model->graph->origins[own->cell + row] != SINEW_UNGIVEN) continue;
        changed |= model->state.cells[own->cell + row] != frame->slots[own->slot];
        model->state.cells[own->cell + row] = frame->slots[own->slot];
    }
    return changed;
}

static void add_through_links(const sinew_frame *frame, uint32_t own_row) {
    const sinew_node *node = frame->node;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        if (use->kind != SINEW_ADDS) continue;
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(frame->model, use, &row);
        for (uint32_t component = 0; component < use->width && !variable->absent; component++)
            frame->model->state.cells[sinew_cell_of(variable, component, row)] += frame->slots[use->slot + component];
    }
}

static void check_inferred(const sinew_frame *frame, sinew_array *array, uint32_t element, uint32_t row) {
    sinew_model *model = frame->model;
    const sinew_node *node = frame->node;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++)
        for (uint32_t component = 0; use->kind == SINEW_WRITES && component < use->width; component++)
            if (isnan(model->state.cells[sinew_cell_of(use->variable, component, row)]))
                sinew_refuse(&model->fault, sinew_place_of(array),
                             "SINEW_INIT left %s not a number; it can read only what FROM lists, and no sum or output",
                             sinew_variable_path(&model->scratch, array, element, use->variable->field.name));
}

void sinew_call_on_frame(const sinew_frame *frame, sinew_array *array, uint32_t element, sinew_moment moment) {
    const sinew_type *type = frame->node->table->type;
    if (frame->members) sinew_complete_struct(type, frame->model->dimensions, frame->slots);
    sinew_call_hook(frame->model, array, element, moment, frame->slots);
    if (frame->members) sinew_collect_members(type, frame->slots);
}

// The struct is writable as a whole, so a write that will not be kept must not pass in silence.
void sinew_call_frame_hook(const sinew_frame *frame, sinew_array *array, uint32_t element, sinew_moment moment) {
    const sinew_node *node = frame->node;
    sinew_call_on_frame(frame, array, element, moment);
    uint64_t broken = 0;
    for (size_t slot = 0, count = node->table->type->slot_count; slot < count; slot++)
        broken |= (sinew_bits_of(frame->slots[slot]) ^ sinew_bits_of(frame->loaded[slot])) & frame->sealed[slot];
    for (const sinew_use *use = node->uses.items; broken && use < node->uses.items + node->uses.count; use++) {
        bool changed = false;
        for (uint32_t slot = use->slot; use->kind != SINEW_WRITES && slot < use->slot + use->width; slot++)
            changed |= sinew_bits_of(frame->slots[slot]) != sinew_bits_of(frame->loaded[slot]);
        if (changed)
            sinew_refuse(&frame->model->fault, sinew_place_of(array),
                         "SINEW_%s of %s wrote '%s', but it may write only %s", moment_names[moment], node->table->name,
                         use->link ? use->link->ports[use->port].name : use->variable->field.name,
                         moment == SINEW_ON_INIT ? "HELD and INFERRED variables" : "HELD variables and states");
    }
}

bool sinew_run_frame_hook(const sinew_frame *frame, uint32_t row, sinew_moment moment) {
    sinew_ref ref = sinew_ref_at(frame->node->table, row);
    sinew_array *array = frame->model->graph->arrays.items[ref.array];
    if (moment == SINEW_ON_INIT && array->saved && !array->is_members) return false;
    sinew_load_frame(frame, row);
    sinew_call_frame_hook(frame, array, ref.element, moment);
    bool changed = moment != SINEW_ON_CHECK && store_own(frame, row);
    if (moment == SINEW_ON_INIT) check_inferred(frame, array, ref.element, row);
    return changed;
}

// What the update gives shows whether a change to private data matters.
static const double *results_of(const sinew_frame *frame, uint32_t row) {
    sinew_load_frame(frame, row);
    sinew_update_frame(frame);
    return frame->slots;
}

bool sinew_run_step_hooks(const sinew_frame *frame) {
    const sinew_table *table = frame->node->table;
    const bool compares = sinew_law_reads_data(table) && sinew_has_update(table->type);
    bool changed = sinew_law_reads_data(table) && !compares; // a group's update cannot be tried on one member
    const size_t bytes = table->type->slot_count * sizeof(double);
    for (size_t k = 0; k < table->arrays.count; k++) {
        sinew_array *array = table->arrays.items[k];
        for (uint32_t element = 0; sinew_needs_steps(array) && element < array->count; element++) {
            const uint32_t row = sinew_row_of(array, element);
            if (compares && !changed) memcpy(frame->earlier, results_of(frame, row), bytes);
            sinew_load_frame(frame, row);
            sinew_call_frame_hook(frame, array, element, SINEW_ON_STEP);
            changed |= store_own(frame, row);
            changed = changed || (compares && memcmp(frame->earlier, results_of(frame, row), bytes) != 0);
        }
    }
    return changed;
}

static size_t count_nans(const sinew_frame *frame, uint32_t row, double time) {
    const sinew_node *node = frame->node;
    sinew_load_frame(frame, row);
    frame->slots[0] = time;
    sinew_update_frame(frame);
    size_t nans = 0;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++)
        for (uint32_t component = 0; (use->kind == SINEW_WRITES || use->kind == SINEW_ADDS) && component < use->width;
             component++)
            nans += isnan(frame->slots[use->slot + component]) != 0;
    return nans;
}

bool sinew_run_frame_update(const sinew_frame *frame, uint32_t row) {
    size_t without_time = count_nans(frame, row, NAN);
    bool timed = without_time > count_nans(frame, row, frame->model->state.cells[SINEW_TIME_CELL]);
    store_own(frame, row);
    add_through_links(frame, row);
    return timed;
}
