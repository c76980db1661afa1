// Snapping: rounding does not decide on which side of a jump an instant falls. An operand that depends on the time
// alone, and is within its own rounding of the jump, is moved onto it. So floor(t/0.1) is 3 at t = 0.3.
#ifndef SINEW_MODEL_BIND_SNAP_H
#define SINEW_MODEL_BIND_SNAP_H

#include "model/bind/term.h"

// As sinew_operate(). It snaps only once the wires have been snapped, as it must see through them.
sinew_term *sinew_operate_snapped(const sinew_binder *binder, sinew_opcode opcode, sinew_term *a, sinew_term *b);
// Snaps the wires and samples that are already bound.
void sinew_snap_wires(sinew_model *model);

#endif
