// Taking a simulation towards its end while the user watches: the progress bar, regular flushes, and the pace.
#ifndef SINEW_CLI_DRIVE_H
#define SINEW_CLI_DRIVE_H

#include "progress.h"
#include <sinew/sinew.h>

typedef struct driver {
    sinew_sim *sim;
    bool realtime;
    progress_bar bar;
    double first_time;     // of the simulation, when the bar began
    double drawn, flushed; // by seconds_now()
    uint64_t burst;        // steps between looks at the clock
} driver;

void begin_driving(driver *run, sinew_sim *sim, bool realtime);
// Takes some steps, at most `most`. It prints no error.
sinew_status drive(driver *run, uint64_t most);
void end_driving(driver *run);

#endif
