// Feed-through that differs between the instances of a type.
#ifndef SINEW_MODEL_NODES_FEED_H
#define SINEW_MODEL_NODES_FEED_H

#include "model/model.h"

// Marks an input as withheld in the rows where no output that is read depends on it: by the law and the row's
// constants, or for an opaque law by its FEEDS_THROUGH_IF.
void sinew_judge_feed_through(sinew_model *model);
// Whether the marks no longer hold, now that this cell has been written.
bool sinew_feed_through_changed(sinew_model *model, const sinew_variable *written, uint32_t cell);

#endif
