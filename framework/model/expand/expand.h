// Expanding declarations into arrays: their types, counts, definitions and children.
#ifndef SINEW_MODEL_EXPAND_EXPAND_H
#define SINEW_MODEL_EXPAND_EXPAND_H

#include "model/model.h"

// Makes the root array, whose variables are the model's params.
void sinew_expand_root(sinew_model *model);
void sinew_expand_modules(sinew_model *model);
// For a module that joins a built model.
void sinew_expand_alone(sinew_model *model, sinew_declaration *declaration);
// Frees a declaration's arrays and closes its files, so that it can be expanded anew.
void sinew_collapse(sinew_model *model, sinew_declaration *declaration);

sinew_array *sinew_new_child(sinew_array *parent, const char *name, const sinew_value *written);
// Fills in `parents` from `starts`.
void sinew_index_parents(sinew_arena *arena, sinew_array *array);

#endif
