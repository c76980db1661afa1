// Expanding declarations into arrays: their types, counts, definitions and children.
#ifndef SINEW_MODEL_EXPAND_EXPAND_H
#define SINEW_MODEL_EXPAND_EXPAND_H

#include "model/model.h"

// Makes the root array, whose variables are the model's params.
void sinew_expand_root(sinew_model *model);
void sinew_expand_modules(sinew_model *model);
// Frees a declaration's arrays and closes its files, so that it can be expanded anew.
void sinew_collapse(sinew_model *model, sinew_declaration *declaration);

sinew_array *sinew_new_child(sinew_array *parent, const char *name, const sinew_value *written);
// Fills in `parents` from `starts`.
void sinew_index_parents(sinew_arena *arena, sinew_array *array);

// For a module that joins a built model. The first returns the table that it would share, or NULL if it has a count or
// there is none. The second gives it the row of a module that has been removed, but no values yet.
sinew_table *sinew_shape_alone(sinew_model *model, sinew_declaration *declaration);
void sinew_expand_in_place_of(sinew_model *model, sinew_array *array, const sinew_array *gone);

#endif
