// The switches and pulses of traced laws. A law that has any is written out as a wire, which no plan runs, so that
// they are found just as those of the model's own expressions are.
#ifndef SINEW_MODEL_NODES_SWITCHES_H
#define SINEW_MODEL_NODES_SWITCHES_H

#include "model/model.h"

// Fills `law_wires`.
void sinew_write_out_laws(sinew_model *model);

#endif
