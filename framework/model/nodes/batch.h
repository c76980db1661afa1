// Modules that are written one by one each get wires of their own. Those that give one variable its value by the same
// operations become one wire, which runs in vector lanes as that of an array does.
#ifndef SINEW_MODEL_NODES_BATCH_H
#define SINEW_MODEL_NODES_BATCH_H

#include "model/nodes/node.h"

void sinew_batch_wires(sinew_model *model);

#endif
