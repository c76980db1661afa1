// Giving variables their values: constants go into the cells, and the rest become wires.
#ifndef SINEW_MODEL_NODES_GIVE_H
#define SINEW_MODEL_NODES_GIVE_H

#include "model/nodes/node.h"

void sinew_give_values(sinew_model *model);
void sinew_give_array(sinew_model *model, sinew_array *array);
// Adds the nodes for run_before.
void sinew_add_orderings(sinew_model *model);

// "is not a number", "must not be negative" and so on; NULL if the variable may hold the number.
const char *sinew_objection_to(const sinew_variable *variable, double number);
// Raises `status` if a wire has given its variable a number that it may not hold.
void sinew_check_wire(sinew_model *model, const sinew_node *wire, sinew_status status);

#endif
