// Feed-through that differs between the instances of a type.
#ifndef SINEW_MODEL_NODES_FEED_H
#define SINEW_MODEL_NODES_FEED_H

#include "model/model.h"

// Runs the FEEDS_THROUGH_IF tests, and marks the inputs that fail them as withheld.
void sinew_judge_feed_through(sinew_model *model);
// Whether the tests no longer agree with the marks, now that this cell has been written.
bool sinew_feed_through_changed(sinew_model *model, const sinew_variable *written, uint32_t cell);

#endif
