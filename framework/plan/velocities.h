// Which states are positions: those whose derivative is another state, their velocity, or a function of it alone.
#ifndef SINEW_PLAN_VELOCITIES_H
#define SINEW_PLAN_VELOCITIES_H

#include "model/model.h"

typedef struct sinew_velocity {
    uint32_t cell; // or 0 if the state is no position
    bool direct;   // the derivative is a plain copy, unlike p/m
} sinew_velocity;

// By state, from the model's scratch arena. No velocity is a position too.
const sinew_velocity *sinew_find_velocities(sinew_model *model);

#endif
