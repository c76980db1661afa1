// Rates: an input that is the RATE_OF another, and that the model leaves out, gets the derivative of the other's wire.
#ifndef SINEW_MODEL_NODES_RATE_H
#define SINEW_MODEL_NODES_RATE_H

#include "model/model.h"

// Leaves it unwired where the derivative is not known, as that of a module's output is not.
void sinew_derive_rates(sinew_model *model);
bool sinew_is_rate_given(sinew_model *model, const sinew_variable *rate, uint32_t row);

#endif
