#include "drive.h"

#include "api/host.h"
#include "interrupt.h"
#include "lack.h"
#include "request.h"
#include <math.h>
#include <time.h>

// A burst is long enough to hide the cost of the clock, and so short that steps may turn a thousand times slower within
// it before anyone notices.
static const double burst_seconds = 1e-4;
static const uint64_t least_burst_of_islands = 64; // or each would leave the cache after every step
static const double draw_seconds = 0.1, realtime_flush_seconds = 0.01;

static void draw(driver *run, double now, double time) {
    if (now - run->drawn < draw_seconds) return;
    run->drawn = now;
    show_progress(&run->bar, (time - run->first_time) / (sinew_get_progress(run->sim).end - run->first_time));
}

// In real time, rows are written now if they would otherwise wait too long, until `next_chance`.
static sinew_status flush_in_time(driver *run, double now, double next_chance) {
    if (!run->realtime || next_chance - run->flushed < realtime_flush_seconds) return SINEW_OK;
    run->flushed = now;
    return sinew_flush(run->sim);
}

// Each instant is due at a fixed distance from the first, so that lateness never adds up. A failed flush is left to the
// next one, which reports it.
static double keep_pace(void *context, double time) {
    driver *run = context;
    const double due = run->bar.started + (time - run->first_time);
    for (;;) {
        double now = seconds_now(), reached = run->first_time + (now - run->bar.started);
        if (now >= due) return time;
        if (was_interrupted()) return reached;
        flush_in_time(run, now, due);
        draw(run, now, reached);
        double wake = fmin(due, now + draw_seconds), whole = floor(wake);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){(time_t)whole, (long)(1e9 * (wake - whole))},
                        NULL);
    }
}

void begin_driving(driver *run, sinew_sim *sim, bool realtime) {
    *run = (driver){sim, realtime, begin_progress(), sinew_get_progress(sim).time, .burst = 1};
    run->drawn = run->flushed = run->bar.started;
    if (realtime) sinew_set_pacer(sim, keep_pace, run);
}

sinew_status drive(driver *run, uint64_t most) {
    double before = seconds_now();
    sinew_status status = sinew_step(run->sim, run->burst < most ? run->burst : most);
    if (heed_lack(sinew_sim_lack(run->sim), &run->bar) != SINEW_OK) return SINEW_FAILED;
    if (status != SINEW_OK) return status;
    double now = seconds_now(), fitting = (double)run->burst * burst_seconds / (now - before);
    run->burst = (uint64_t)fmax(fmin(fitting, 2 * (double)run->burst), 1);
    if (sinew_sim_island_count(run->sim) > 0 && !run->realtime && run->burst < least_burst_of_islands)
        run->burst = least_burst_of_islands;
    draw(run, now, sinew_get_progress(run->sim).time);
    return flush_in_time(run, now, now);
}

void end_driving(driver *run) {
    sinew_set_pacer(run->sim, NULL, NULL);
    end_progress(&run->bar);
}
