// Copying and checking values as they were written.
#ifndef SINEW_MODEL_DECLARE_VALUE_H
#define SINEW_MODEL_DECLARE_VALUE_H

#include "model/model.h"

// A deep copy, refused past a depth limit.
sinew_value *sinew_copy_value(sinew_arena *arena, const sinew_value *value, bool top_level);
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
