// What the user says of a model, kept as written until a build gives it meaning.
#ifndef SINEW_MODEL_DECLARE_DECLARE_H
#define SINEW_MODEL_DECLARE_DECLARE_H

#include "base/suggest.h"
#include "model/model.h"

void sinew_declare_param(sinew_model *model, const sinew_value *entry);
void sinew_declare_module(sinew_model *model, const sinew_value *entry);
void sinew_declare_run(sinew_model *model, const sinew_value *entry);
void sinew_declare_override(sinew_model *model, const sinew_value *entry);
void sinew_withdraw_overrides(sinew_model *model, const sinew_value *entry);
void sinew_retract_override(sinew_model *model);
// Frees those that were taken back, or that a later one for the same path replaces. No build may still refer to them.
void sinew_drop_spent_overrides(sinew_model *model);
void sinew_free_overrides(sinew_override *first);
void sinew_declare_ordering(sinew_model *model, const char *first, const char *second);

// Gives an empty model the declarations of another, which must outlive it, without copying their text.
void sinew_share_declarations(sinew_model *model, const sinew_spec *shared);

void sinew_consider_modules(const sinew_model *model, sinew_suggestion *suggestion);
// Raises an error, with the nearest name, if there is no such module.
sinew_declaration *sinew_find_declaration(sinew_model *model, const char *name, const sinew_place *place);
// Takes the module out of the model. The next build frees it.
void sinew_undeclare(sinew_model *model, sinew_declaration *declaration);
void sinew_free_declaration(sinew_declaration *declaration);

#endif
