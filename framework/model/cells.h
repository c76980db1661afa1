// The cells: one flat vector that holds every number of the model.
#ifndef SINEW_MODEL_CELLS_H
#define SINEW_MODEL_CELLS_H

#include "model/model.h"

// Gives every variable its columns.
void sinew_lay_out(sinew_model *model);
// Returns the first of `count` new cells, which hold zero. The vector may move.
uint32_t sinew_add_cells(sinew_model *model, size_t count, sinew_variable *variable);
void sinew_free_cells(sinew_model *model);
// first, first + 1, ... in scratch memory.
uint32_t *sinew_cell_run(sinew_model *model, uint32_t first, size_t count);

size_t sinew_region_of(const sinew_model *model, uint32_t cell);

// NULL for the time and for intermediate results.
static inline sinew_variable *sinew_variable_at(const sinew_model *model, uint32_t cell) {
    return model->graph->regions.items[sinew_region_of(model, cell)].variable;
}

static inline bool sinew_share_a_module(const sinew_model *model, uint32_t a, uint32_t b) {
    if (a >= model->graph->variables_end || b >= model->graph->variables_end) return false;
    const sinew_variable *first = sinew_variable_at(model, a), *second = sinew_variable_at(model, b);
    return first->table == second->table && sinew_row_of_cell(first, a) == sinew_row_of_cell(second, b);
}

// By the cell of a state: that of its derivative.
uint32_t *sinew_find_rate_cells(const sinew_model *model, sinew_arena *arena);
// Whether it keeps its value during a step, given that it is no intermediate result of a running wire.
bool sinew_holds_still(const sinew_model *model, uint32_t cell);
// "rope.body[3].v.y", for a cell of a variable, and the place of its module.
const char *sinew_cell_name(sinew_model *model, uint32_t cell, const sinew_place **place);

enum { SINEW_MOST_INSTANCES = 1000000000 }; // of an array, or pairs in an expression

// These refuse what the machine could not hold, before anything is allocated for it.
void sinew_reserve_instances(sinew_model *model, const sinew_array *array, double count, const sinew_place *place);
void sinew_check_size(sinew_model *model, double count, const sinew_place *place);
// For `count` things, as "rows", that need `bytes` in all beside the instances so far.
void sinew_check_beside(sinew_model *model, double bytes, double count, const char *things, const sinew_place *place);
// The one to blame when the whole is too large.
const sinew_array *sinew_largest_array(const sinew_model *model);

#endif
