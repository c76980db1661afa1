// Updates must be pure, since they run at trial states, on any thread and any number of times.
#ifndef SINEW_MODEL_NODES_PURITY_H
#define SINEW_MODEL_NODES_PURITY_H

#include "model/model.h"

// Runs each update twice on a few instances, and refuses one that gives two answers or writes a static of its plugin.
// The model must be evaluated.
void sinew_check_purity(sinew_model *model, sinew_table *table);

// An update may also write a static only later. This fails if one has, at any time since its plugin was loaded.
void sinew_check_statics(sinew_model *model);
// Whether the latest error is from either.
bool sinew_blames_purity(const sinew_fault *fault);

#endif
