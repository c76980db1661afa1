#include "progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static const double quiet_seconds = 0.5;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

duration_text describe_duration(double seconds) {
    duration_text result;
    double minutes = floor(seconds / 60), hours = floor(minutes / 60);
    if (seconds < 1)
        snprintf(result.text, sizeof result.text, "%.1f ms", 1e3 * seconds);
    else if (minutes < 1)
        snprintf(result.text, sizeof result.text, "%.1f s", seconds);
    else if (hours < 1)
        snprintf(result.text, sizeof result.text, "%.0f min %02.0f s", minutes, floor(seconds - 60 * minutes));
    else if (hours < 48)
        snprintf(result.text, sizeof result.text, "%.0f h %02.0f min", hours, minutes - 60 * hours);
    else
        snprintf(result.text, sizeof result.text, "%.3g days", hours / 24);
    return result;
}

progress_bar begin_progress(void) {
    const char *terminal = getenv("TERM");
    bool dumb = terminal && strcmp(terminal, "dumb") == 0;
    return (progress_bar){.started = seconds_now(), .wanted = isatty(STDERR_FILENO) && !dumb};
}

static int terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void show_progress(progress_bar *bar, double fraction) {
    static const char track[] = "##############################";
    double elapsed = seconds_now() - bar->started;
    if (!bar->wanted || elapsed < quiet_seconds || !(fraction > 0)) return;
    // A job in the background must not draw over the shell's prompt.
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp()) return;

    int width = (int)strlen(track);
    char line[128];
    snprintf(line, sizeof line, "%3.0f%% [%-*.*s] ETA %s", floor(100 * fraction), width, (int)(fraction * width), track,
             describe_duration(elapsed * (1 - fraction) / fraction).text);
    fprintf(stderr, "\r%.*s\033[K", terminal_columns() - 1, line);
    bar->shown = true;
}

void show_progress_of(void *bar, double fraction) {
    show_progress(bar, fraction);
}

void end_progress(progress_bar *bar) {
    if (bar->shown) fputs("\r\033[K", stderr);
    bar->shown = false;
}
