// The entries of `set`, handed down the tree of arrays until they become definitions.
#ifndef SINEW_MODEL_EXPAND_OVERRIDE_H
#define SINEW_MODEL_EXPAND_OVERRIDE_H

#include "model/bind/path.h"

// An override on its way down the tree of arrays.
typedef struct sinew_pending {
    struct sinew_pending *next;
    const sinew_override *override;
    sinew_path_walk walk;
    bool indexed; // its path picked elements of the array that it has reached
    bool done;
} sinew_pending;

// Hands each override to the param or module that its path begins with.
void sinew_route_overrides(sinew_model *model, sinew_declaration *declaration);
// Hands on the overrides that were not for the array itself.
void sinew_route_to_children(sinew_model *model, sinew_array *array);
// The value of a key that must be known before the elements are: `type` or `count`. NULL if there is none.
const sinew_value *sinew_early_value(sinew_model *model, sinew_array *array, const char *key);

void sinew_override_settings(sinew_model *model, sinew_array *array);
// Call it with `late` false and then true. The late ones pick elements of an array that has a template.
void sinew_override_variables(sinew_model *model, sinew_array *array, bool late);

#endif
