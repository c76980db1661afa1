// What the structure of a model says about sizes that cannot matter, for solve/tolerance.h. The lists are by state,
// counted from the first, and come from the model's build.
#ifndef SINEW_PLAN_PEERS_H
#define SINEW_PLAN_PEERS_H

#include "model/model.h"

// Numbers the parts of the model that share no link or wire. NULL if the states are all in one.
const uint32_t *sinew_find_state_parts(sinew_model *model, size_t *count);

// A state's peers are the same number in other elements of its array, as far as those are joined from neighbour to
// neighbour, so that a wave can run through them. Among modules, that takes in a vector's other components, which such
// a wave mixes. A source or an anchor that they all share joins none. Gives the first of each state's peers, itself
// included; or NULL if no state has another.
const uint32_t *sinew_find_peers(sinew_model *model);

// A state is linear if it belongs to linear equations with constant factors, which nothing else reads. An error made in
// it now can grow no more than one that was made at its peak. NULL if none is.
const bool *sinew_find_linear_states(sinew_model *model);

#endif
