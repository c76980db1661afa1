// Tracing the time, or the states, through a model's wires.
#ifndef SINEW_PILOT_TRACE_H
#define SINEW_PILOT_TRACE_H

#include "pilot/signal.h"

// The struct that a module gets when it is asked for its next break, and the signals that fill it.
typedef struct sinew_caller {
    double *self;
    SINEW_LIST_OF(uint32_t) slots, signals;
} sinew_caller;

// Makes a lookout for each jump; for a controlled run, for each kink and pulse too. All is in the model's build.
void sinew_trace_time(sinew_signals *signals, sinew_model *model, bool controlled);
// Likewise for the states, in the wires that drive them. What cannot be traced back to them, such as a module's output,
// moves as a cell of its own. Returns false if it had to leave some switch out.
bool sinew_trace_states(sinew_signals *signals, sinew_model *model);

#endif
