// Forms: descriptors that share a type's name, and serve different dimensions or different keys.
#ifndef SINEW_MODEL_EXPAND_FORM_H
#define SINEW_MODEL_EXPAND_FORM_H

#include "base/suggest.h"
#include "model/model.h"

// The form of a new array, from `first` on. Refuses the array if none serves it.
sinew_named_type *sinew_choose_form(sinew_model *model, const sinew_array *array, sinew_named_type *first);
// Refuses a key that the array's form lacks, if it belongs to a form with another key.
void sinew_refuse_key_of_other_form(sinew_model *model, const sinew_array *array, const char *key,
                                    const sinew_place *place);
// Shows it the keys that would choose another form.
void sinew_consider_form_keys(sinew_model *model, const sinew_array *array, sinew_suggestion *suggestion);

#endif
