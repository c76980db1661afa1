// The types that a model may use: modules from C, and components.
#ifndef SINEW_MODEL_DECLARE_REGISTRY_H
#define SINEW_MODEL_DECLARE_REGISTRY_H

#include "model/model.h"

enum { SINEW_DEEPEST_NESTING = 64 };

sinew_named_type *sinew_register_type(sinew_model *model, const sinew_type *type);
void sinew_register_component(sinew_model *model, const sinew_value *entry);
// Gives a model that has only the built-in types those of another, which must outlive it, and its traced laws.
void sinew_share_types(sinew_model *model, const sinew_spec *shared);
// Raises an error, with the nearest name, if there is none. The user's types come before the built-in ones.
sinew_named_type *sinew_type_named(sinew_model *model, const char *name, const sinew_place *place);
// For a name in the code of `author`: a built-in Chain is made of built-in Springs, whatever else has that name.
sinew_named_type *sinew_type_named_by(sinew_model *model, const sinew_named_type *author, const char *name,
                                      const sinew_place *place);
// Refuses a component that holds itself, or that expands without measure, whether or not it is used.
void sinew_check_components(sinew_model *model);

#endif
