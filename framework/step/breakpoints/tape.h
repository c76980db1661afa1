// A tape: one signal as a list of smooth operations, with its detectors and constants at their present values.
#ifndef SINEW_STEP_BREAKPOINTS_TAPE_H
#define SINEW_STEP_BREAKPOINTS_TAPE_H

#include "step/breakpoints/signal.h"

typedef struct sinew_tape {
    sinew_signals *signals;
    struct sinew_tape_entry *entries;
    double *values; // by slot, as are the courses; slot 0 is the time
    sinew_course *courses;
    uint32_t entry_count, slot_count, result;
} sinew_tape;

// Has room for any of the signals.
sinew_tape sinew_make_tape(sinew_signals *signals);
// Also brings up to date the values of all that it reads and that do not move.
void sinew_load_tape(sinew_tape *tape, uint32_t signal);
bool sinew_tape_moves(const sinew_tape *tape);
double sinew_tape_at(const sinew_tape *tape, double time);
sinew_course sinew_tape_over(const sinew_tape *tape, double from, double to);
// About the most that rounding adds to the signal at that time.
double sinew_tape_noise(const sinew_tape *tape, double time);

#endif
