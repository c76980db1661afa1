// The unknowns are found from the laws of the wires that depend on them, and there a switch cannot be held or slide. So
// where such a wire has a switch that does not itself depend on an unknown, that part gets a wire of its own. Friction
// that grows with a joint's load, `mu*abs(joint.f.y)*sign(joint.speed)`, is the usual case.
#ifndef SINEW_MODEL_NODES_SEPARATE_H
#define SINEW_MODEL_NODES_SEPARATE_H

#include "model/model.h"

// `late` says by cell whether it depends on an unknown. If it returns true, order the model again.
bool sinew_separate_switches(sinew_model *model, const bool *late);

#endif
