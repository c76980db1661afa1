// Links: from names in the model to the instances that they mean.
#ifndef SINEW_MODEL_EXPAND_LINK_H
#define SINEW_MODEL_EXPAND_LINK_H

#include "model/model.h"

// Resolves every link, and gives each module with a one-to-many link its members.
void sinew_link_all(sinew_model *model);
// Only the links of the arrays from that one on.
void sinew_link_arrays(sinew_model *model, size_t first);
// Refuses a link whose target has a variable of another length. Call once the variables are settled.
void sinew_check_link_widths(sinew_model *model);

#endif
