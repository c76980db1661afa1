// Conditions that are NaN. Such a one is neither true nor false, and gives NaN in turn. So a trial step is rejected and
// a branch that is not taken does no harm; where the NaN reaches something that counts, these say where it came from.
#ifndef SINEW_MODEL_NODES_UNDECIDED_H
#define SINEW_MODEL_NODES_UNDECIDED_H

#include "model/nodes/node.h"

bool sinew_has_conditions(const sinew_nodes *nodes);
bool sinew_gives_nan(const sinew_model *model, const sinew_node *wire);
// Ends the run if a condition has made one of the nodes' results NaN. Their cells must be up to date.
void sinew_check_decided(sinew_model *model, const sinew_nodes *nodes);
_Noreturn void sinew_blame_undecided(sinew_model *model, const sinew_node *wire, uint32_t element);

#endif
