// The nodes of tables: which outputs each run of an update provides, and what it waits for.
//
// One run gives all of a type's results. But an output that the model reads, and that ignores some of the inputs, gets
// an early run of its own, so that it may feed those. A traced law shows what each output depends on. For an opaque one
// there is only its FROM.
#ifndef SINEW_MODEL_NODES_UPDATE_H
#define SINEW_MODEL_NODES_UPDATE_H

#include "model/nodes/node.h"

static inline bool sinew_is_initialised(const sinew_variable *variable) {
    return (variable->field.role == SINEW_HELD && !variable->hidden && !variable->field.fixed) ||
           variable->field.inferred;
}

// Gives each table its laws. A type is traced when a model first needs it.
void sinew_find_laws(sinew_model *model);
// To follow "it"; NULL for a type whose law is traced, or that has none.
const char *sinew_reason_for_opacity(sinew_model *model, sinew_named_type *named, int dimensions);

sinew_node *sinew_table_node(sinew_model *model, sinew_table *table, sinew_node_kind kind, const sinew_variable *early);
// Adds the updates and inits of all tables to the model's nodes.
void sinew_add_table_nodes(sinew_model *model);
// For a model that seems to have a cycle: parts the derivatives and additions of traced laws too, at the cost of more
// runs. Returns whether there was anything to part.
bool sinew_split_updates(sinew_model *model);

#endif
