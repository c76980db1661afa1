// Sharing one compiled model among the threads and cases of a study.
//
// The study's own model is the *prototype*, which stays as it is while the study lasts. A model for a case takes from
// it, by address, all that does not hang on the case's numbers: the text of the spec and the traced laws; what
// structures have built; the targets of links; the order and the tiles of the rows; the cells that wires read and
// write; and the schedule. Its own are the state, the calls that hold its addresses, and a small record for each array,
// variable and node, on which its modules hang their data.
//
// Params are settled on first use. So those that are settled once the model is linked are the ones that *shape* it. A
// case that sets one of them, or a count, a link or the like, finds that out before it has shared anything that hangs
// on it, and builds the rest anew.
#ifndef SINEW_MODEL_PROTOTYPE_H
#define SINEW_MODEL_PROTOTYPE_H

#include "model/model.h"

// The prototype's array in the same place. NULL if the build shares nothing, or the array is one that the study added.
static inline const sinew_array *sinew_counterpart_of(const sinew_model *model, const sinew_array *array) {
    const sinew_model_graph *shared = model->sharing ? model->prototype->graph : NULL;
    return shared && array->id < shared->arrays.count ? shared->arrays.items[array->id] : NULL;
}

// Ends the sharing unless the array, which has its definitions, is shaped as its counterpart is. The root comes first,
// once the run's settings are read.
void sinew_compare_with_prototype(sinew_model *model, const sinew_array *array);
// For a model that is linked, and may serve as a prototype.
void sinew_mark_shaping_params(sinew_model *model);
// In place of sinew_arrange(). Returns false if the arrays have not come to lie in the same tables after all.
bool sinew_share_arrangement(sinew_model *model);
// A copy that lasts as long as the build and must not be written. Large ones that are equal are kept once.
const void *sinew_keep_constant(sinew_model *model, const void *items, size_t count, size_t size);

#endif
