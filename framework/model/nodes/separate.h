// Friction that grows with a joint's load is written as `mu*abs(joint.f.y)*sign(joint.speed)`. The unknowns are found
// from such a wire's own law, where a switch cannot be held or slide. So the sign gets a wire of its own.
#ifndef SINEW_MODEL_NODES_SEPARATE_H
#define SINEW_MODEL_NODES_SEPARATE_H

#include "model/model.h"

// Once the unknowns are marked.
void sinew_separate_signs(sinew_model *model);

#endif
