// Reading and checking the descriptor of a type that is written in C.
#ifndef SINEW_MODEL_DECLARE_TYPE_H
#define SINEW_MODEL_DECLARE_TYPE_H

#include "model/model.h"

// Refuses what the compiler could not check.
void sinew_check_type(sinew_model *model, const sinew_type *type);
// Whether it has a GIVEN_SIZE. `type` may be NULL.
bool sinew_has_sizes(const sinew_type *type);
// The place of a name among a field's `choices`, or -1.
int sinew_choice_named(const char *choices, const char *name);

static inline bool sinew_is_thread_bound(const sinew_type *type) {
    return type->not_thread_safe && *type->not_thread_safe;
}
// One of a type's own fields, not a link's; or NULL.
const sinew_field *sinew_field_named(const sinew_type *type, const char *name);
// Whether a FROM list names `name`, or for a link's field, `link` or `link.name`.
bool sinew_from_lists(const char *from, const char *link, const char *name);

// Whether it has a SINEW_LIMIT_STEP, a SINEW_NEED_STEP or a SINEW_CHECK_GROUP.
bool sinew_has_group_hooks(const sinew_type *type);

static inline bool sinew_is_trigger(const sinew_field *field) {
    return field->timing >= SINEW_EVERY && field->timing <= SINEW_WHEN;
}

// One that every module has.
static inline bool sinew_is_reserved_key(const char *name) {
    return sinew_same_text(name, "type") || sinew_same_text(name, "count") || sinew_same_text(name, "run_before");
}

#endif
