// A leapfrog step of the plan's states, taken tile by tile on the plan's threads as the derivatives come out.
#ifndef SINEW_STUDY_STEADY_LEAP_H
#define SINEW_STUDY_STEADY_LEAP_H

#include "study/frozen.h"

typedef struct sinew_leaper sinew_leaper;

// In scratch memory. NULL if there are no bodies, or an attitude follows a rate of turn, which leapfrog does not cover.
sinew_leaper *sinew_make_leaper(sinew_frozen *frozen);
// Adds `kick` times their slopes to the velocities, and then moves the other states on by `step`. Returns the sum of
// the squares of the velocities, which does not depend on the threads.
double sinew_leap(sinew_leaper *leaper, double kick, double step);
// Takes the positions back by `step` at the present velocities, and makes those zero.
void sinew_halt(const sinew_leaper *leaper, double step);

#endif
