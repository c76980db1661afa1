// Reading and checking the descriptor of a type that is written in C.
#ifndef SINEW_MODEL_DECLARE_TYPE_H
#define SINEW_MODEL_DECLARE_TYPE_H

#include "model/model.h"

// Refuses what the compiler could not check.
void sinew_check_type(sinew_model *model, const sinew_type *type);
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
