// From declarations to nodes over cells.
#ifndef SINEW_MODEL_BUILD_H
#define SINEW_MODEL_BUILD_H

#include "model/model.h"

// The model must not move afterwards. Raises a fault if memory runs out, so its handler must be set.
void sinew_init_model(sinew_model *model);
// Frees everything but `arena`.
void sinew_free_modules(sinew_model *model);

// Drops the previous build, whether or not it succeeded, and makes a new one.
void sinew_build_model(sinew_model *model);
// Only its first part, after which the params and the run's settings can be read.
void sinew_build_root(sinew_model *model);
// Refuses a step or period that is not positive, or that time could not tell from zero.
void sinew_check_period(sinew_model *model, double period, const sinew_value *value);
// Numbers the rows of each table for locality, and gives each its tile.
void sinew_arrange(sinew_model *model);

// ---- For modules that join a built model. After a fault or a misfit, it must be built anew. ----

// Appends their arrays to the graph's, linked and settled, but with no rows.
void sinew_shape_newcomers(sinew_model *model, sinew_declarations newcomers);
// Stores the constants of those arrays in the rows of `old` ones like them. Returns their wires, which are not in the
// graph, in a list that lasts until the next call.
sinew_nodes sinew_give_newcomers(sinew_model *model, sinew_array *const *arrays, sinew_array *const *old, size_t count);
// Then puts them in the place of the old ones, whose wires go on serving.
void sinew_adopt_newcomers(sinew_model *model, sinew_array *const *arrays, sinew_array *const *old, size_t count);

#endif
