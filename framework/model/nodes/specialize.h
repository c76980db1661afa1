// A law's switches cost time in every step, even those in branches that no instance can take: the limits of a PID that
// has none. So they are listed from the law as it is with the table's constants put in.
#ifndef SINEW_MODEL_NODES_SPECIALIZE_H
#define SINEW_MODEL_NODES_SPECIALIZE_H

#include "model/model.h"

// Gives each table with a traced law its `special_law`, and marks the inputs that this counts on as `settles`.
void sinew_specialize_laws(sinew_model *model);

#endif
