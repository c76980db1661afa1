// A progress bar on the standard error, if that is a terminal and the work is long.
#ifndef SINEW_CLI_PROGRESS_H
#define SINEW_CLI_PROGRESS_H

#include <stdbool.h>

typedef struct progress_bar {
    double started;
    bool wanted, shown;
} progress_bar;

// Monotonic. Safe in a signal handler.
double seconds_now(void);

typedef struct duration_text {
    char text[32];
} duration_text;

// "3.2 ms", "41.0 s", "2 h 05 min".
duration_text describe_duration(double seconds);

progress_bar begin_progress(void);
void show_progress(progress_bar *bar, double fraction);
// The same, as a study calls it.
void show_progress_of(void *bar, double fraction);
// Leaves the line empty.
void end_progress(progress_bar *bar);

#endif
