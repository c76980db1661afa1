// Following a number that is not finite back to the law or the wire that first gave it.
#ifndef SINEW_MODEL_NODES_ORIGIN_H
#define SINEW_MODEL_NODES_ORIGIN_H

#include "model/nodes/node.h"

// The cells must hold a whole evaluation. Returns a sentence in scratch memory that begins with ". ", or "" if the
// number comes from the states themselves, as when they have grown without bound.
const char *sinew_find_origin(sinew_model *model, uint32_t cell);

#endif
