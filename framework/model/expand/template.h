// Child arrays that a BUILD hook makes, and the names that their templates see.
#ifndef SINEW_MODEL_EXPAND_TEMPLATE_H
#define SINEW_MODEL_EXPAND_TEMPLATE_H

#include "base/suggest.h"
#include "model/bind/term.h"

typedef struct sinew_local_name {
    const char *name;
    uint32_t width;
    double **data; // by parent element: `width` numbers for each child, or one for all if `shared`
    bool shared;
    const char *link, *theirs; // if it is borrowed
} sinew_local_name;

typedef struct sinew_template_link {
    const char *link;
    const sinew_array *target;
    uint32_t **indices; // by parent element; NULL if the target is the parent
} sinew_template_link;

typedef struct sinew_template_rule {
    const char *variable;
    const char *expression; // NULL if the variable is required
    const char *condition;  // NULL for a default
} sinew_template_rule;

struct sinew_children {
    sinew_model *model;
    sinew_array *array;
    const char *type;
    uint32_t building;   // the parent's element
    sinew_arena numbers; // of its locals and links, unless they are a prototype's
    bool dropped;        // those are freed, until the BUILD hook has run again
    SINEW_LIST_OF(sinew_local_name) locals;
    SINEW_LIST_OF(sinew_template_link) links;
    SINEW_LIST_OF(sinew_template_rule) rules;
};

// A value that the type supplies, blamed on the array's own place.
const sinew_value *sinew_implied_value(sinew_arena *arena, const sinew_array *array, const char *key, const char *text);

// Gives the array what the BUILD hook of its counterpart made. Returns false if its own must run.
bool sinew_share_templates(sinew_model *model, sinew_array *array);

// Frees the numbers that a BUILD hook can give again. They are an eighth of a large structure, and a run needs them
// only if the model changes.
void sinew_drop_templates(sinew_model *model);
// Those of all below the array, for good.
void sinew_free_templates(sinew_array *array);

void sinew_define_template_defaults(sinew_model *model, sinew_array *array);
void sinew_define_overruled(sinew_model *model, sinew_array *array);
// These three accept any array.
const sinew_template_link *sinew_template_link_named(const sinew_array *array, const char *link);
bool sinew_has_local(const sinew_array *array, const char *name);
void sinew_consider_locals(const sinew_array *array, sinew_suggestion *suggestion);

sinew_ref sinew_template_target(const sinew_template_link *given_link, const sinew_array *array, uint32_t element);
sinew_terms sinew_bind_local(const sinew_binder *binder, const char *name);

#endif
