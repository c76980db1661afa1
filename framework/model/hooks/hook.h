// Calling a module's hooks, and its update outside the plan.
#ifndef SINEW_MODEL_HOOKS_HOOK_H
#define SINEW_MODEL_HOOKS_HOOK_H

#include "model/nodes/update.h"

// These do nothing if the type has no such hook.
void sinew_call_hook(sinew_model *model, sinew_array *array, uint32_t element, sinew_moment moment, void *self);
// Gives the DATA field of every instance its address.
void sinew_point_to_data(sinew_model *model);
void sinew_call_hook_for_each(sinew_model *model, sinew_array *array, sinew_moment moment);
// Runs the RELEASE hooks of an array and of all below it. Their failures are ignored.
void sinew_release_data(sinew_model *model, sinew_array *array);
// Refuses a service that was called from the wrong hook.
void sinew_expect_moment(sinew_module *module, sinew_moment moment, const char *service);

typedef struct sinew_allocation {
    void *bytes;
    size_t size;
} sinew_allocation;

// What the hooks of an instance have taken before the run, so that a gradient can see where a value went.
typedef struct sinew_holdings {
    SINEW_LIST_OF(sinew_allocation) allocations; // its private data among them
    SINEW_LIST_OF(double) settings;              // the numbers that they have read
} sinew_holdings;

// Those to add to, or NULL if none are kept: only a study does that.
sinew_holdings *sinew_open_holdings(const sinew_module *module);

// Whether its STEP hook, if it has one, must run.
static inline bool sinew_needs_steps(const sinew_array *array) {
    return array->needs_steps || !array->waives_steps;
}

static inline bool sinew_has_step_hooks(const sinew_table *table) {
    for (size_t k = 0; sinew_hook_of(table->type, SINEW_ON_STEP) && k < table->arrays.count; k++)
        if (sinew_needs_steps(table->arrays.items[k])) return true;
    return false;
}

// A number of a module's own variables: its slot in the struct, and its cell in row 0.
typedef struct sinew_own_slot {
    uint32_t slot, cell;
} sinew_own_slot;

// A module's struct, filled from the cells for one row at a time.
typedef struct sinew_frame {
    sinew_model *model;
    const sinew_node *node;
    double *slots, **columns;
    double *loaded;      // the slots as the hook got them
    double *earlier;     // what the update gave before a hook
    uint64_t *sealed;    // by slot: all ones if a hook may not change it
    sinew_own_slot *own; // those that are loaded, of which the first are written too
    uint32_t own_count, written_count;
    bool all_own; // there is nothing else to load
    bool members; // some field has one
} sinew_frame;

// The first is in scratch memory.
sinew_frame sinew_new_frame(sinew_model *model, const sinew_node *node);
sinew_frame sinew_lasting_frame(sinew_model *model, const sinew_node *node, sinew_arena *arena);
void sinew_load_frame(const sinew_frame *frame, uint32_t own_row);

// Runs the update on the slots as they are, at the time in the first.
static inline void sinew_update_frame(const sinew_frame *frame) {
    const sinew_type *type = frame->node->table->type;
    type->update->one[frame->model->dimensions - 1][true](
        &(sinew_batch){frame->columns, NULL, 1, frame->slots, false, type, NULL});
}

// These call a hook on the loaded frame. The second refuses a write that it may not make.
void sinew_call_on_frame(const sinew_frame *frame, sinew_array *array, uint32_t element, sinew_moment moment);
void sinew_call_frame_hook(const sinew_frame *frame, sinew_array *array, uint32_t element, sinew_moment moment);
// Runs INIT, CHECK or STEP, and stores what that hook may write. Returns whether it changed anything.
bool sinew_run_frame_hook(const sinew_frame *frame, uint32_t row, sinew_moment moment);
// Runs STEP for the arrays of the frame's table that need it.
bool sinew_run_step_hooks(const sinew_frame *frame);
// Runs the update. Returns whether its results depend on the time itself.
bool sinew_run_frame_update(const sinew_frame *frame, uint32_t row);

// To the logger of the simulation, if it has one. Any thread may call it.
void sinew_write_log(sinew_spec *spec, const char *line);

#endif
