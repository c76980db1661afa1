// Arrays whose sizes the model gives.
#ifndef SINEW_MODEL_EXPAND_SIZE_H
#define SINEW_MODEL_EXPAND_SIZE_H

#include "model/bind/term.h"

// Finds the rows and columns of such a variable. It appends to `needs` what must be settled first, and returns whether
// they are only a guess.
bool sinew_find_sizes(sinew_model *model, sinew_variable *variable, sinew_variables *needs);
// Once all is settled, gives each table that has such variables the copy of its type for their sizes.
void sinew_size_types(sinew_model *model);

#endif
