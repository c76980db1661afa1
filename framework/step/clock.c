#include "step/clock.h"

static bool is_whole(double number) {
    return fabs(number - round(number)) <= fabs(number) * 0x1p-51 && fabs(number) < 0x1p44;
}

sinew_clock sinew_make_clock(double start, double period, double time) {
    sinew_clock clock = {.start = start, .period = period, .scale = 1};
    for (int digits = 0; digits <= 22; digits++) { // 1e22 is the last exact power of ten
        double scale = pow(10, digits);
        if (!is_whole(start * scale) || !is_whole(period * scale)) continue;
        clock = (sinew_clock){.start = round(start * scale), .period = round(period * scale), .scale = scale};
        break;
    }
    clock.tick = fmax(floor((time - start) / period) - 1, 0);
    clock.time = sinew_tick_time(&clock, clock.tick);
    while (sinew_earlier(clock.time, time, start)) sinew_advance_clock(&clock);
    return clock;
}

static double listed_time(const sinew_clock *clock) {
    return (size_t)clock->tick < clock->listed.count ? clock->listed.times[(size_t)clock->tick] : INFINITY;
}

sinew_clock sinew_follow_instants(sinew_model *model, sinew_ref source, const sinew_value *naming, double time) {
    sinew_clock clock = {.start = model->run.start, .listed = sinew_instants_of(model, source, naming)};
    while (sinew_earlier(listed_time(&clock), time, clock.start)) clock.tick++;
    clock.time = listed_time(&clock);
    return clock;
}

void sinew_advance_listed(sinew_clock *clock) {
    while (isfinite(clock->time) && !sinew_earlier(clock->time, listed_time(clock), clock->start)) clock->tick++;
    clock->time = listed_time(clock);
}
