// What the user says of a model, kept as written until a build gives it meaning.
#ifndef SINEW_MODEL_DECLARE_DECLARE_H
#define SINEW_MODEL_DECLARE_DECLARE_H

#include "model/model.h"

void sinew_declare_param(sinew_model *model, const sinew_value *entry);
void sinew_declare_module(sinew_model *model, const sinew_value *entry);
void sinew_declare_run(sinew_model *model, const sinew_value *entry);
void sinew_declare_override(sinew_model *model, const sinew_value *entry);
void sinew_withdraw_overrides(sinew_model *model, const sinew_value *entry);
void sinew_retract_override(sinew_model *model);
void sinew_declare_ordering(sinew_model *model, const char *first, const char *second);

// Raises an error, with the nearest name, if there is no such module.
sinew_declaration *sinew_find_declaration(sinew_model *model, const char *name, const sinew_place *place);
// Takes the module out of the model. The next build frees it.
void sinew_undeclare(sinew_model *model, sinew_declaration *declaration);
void sinew_free_declaration(sinew_declaration *declaration);

// ---- Values ----

// A deep copy, refused past a depth limit.
sinew_value *sinew_copy_value(sinew_arena *arena, const sinew_value *value, bool top_level);
// As sinew_as_list(), keeping the scope of the value's names.
const sinew_value *sinew_list_of(sinew_arena *arena, const sinew_value *value);
// The entry of a map, or NULL.
const sinew_value *sinew_entry_of(const sinew_value *map, const char *key);
void sinew_expect_map(sinew_fault *fault, const sinew_value *value, const char *example);
const char *sinew_expect_text(sinew_fault *fault, const sinew_value *value);
// Refuses what an expression could not spell, and `t`.
void sinew_check_name(sinew_fault *fault, const char *name, const sinew_place *place);
// The steps of a path such as a.b[2].c: its first name, then each field, index and slice. Returns 0 for no path.
size_t sinew_path_steps(sinew_arena *arena, const sinew_syntax *syntax, const sinew_syntax ***steps);

_Noreturn __attribute__((format(printf, 3, 4))) void sinew_refuse_at(sinew_model *model, const sinew_syntax *syntax,
                                                                     const char *format, ...);

#endif
