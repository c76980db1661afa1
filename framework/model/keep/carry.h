// Carrying the values of a running model over to its next build.
#ifndef SINEW_MODEL_KEEP_CARRY_H
#define SINEW_MODEL_KEEP_CARRY_H

#include "model/nodes/node.h"

// A call of initial(), in an array's list of them.
typedef struct sinew_initial {
    struct sinew_initial *next;
    uint64_t identity;                      // tells which call this is, in any build
    uint32_t ordinal;                       // among the calls in its value
    const sinew_node *node;                 // in a build
    const struct sinew_saved_column *saved; // between builds
} sinew_initial;

bool sinew_is_carried(const sinew_variable *variable);
// By member, what the members of a link to many act on. NULL for any other array.
const sinew_ref *sinew_member_targets(const sinew_array *array);

// Saves the states, held values, constant inputs and initial() values of the running modules.
void sinew_save_values(sinew_model *model);
// Puts them into the new cells, as constants.
void sinew_restore_values(sinew_model *model);
// Call when a build has succeeded.
void sinew_drop_saved_values(sinew_model *model);

// Remembers the node of an initial(). If the run has already found its values, the node gives those instead.
void sinew_keep_initial(const sinew_binder *binder, const sinew_syntax *call, sinew_node *node);

#endif
