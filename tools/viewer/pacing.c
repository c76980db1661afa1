// Running a live model to the clock, in moments so short that the server stays responsive.
#include "../cli/progress.h"
#include "session.h"

#include <math.h>
#include <string.h>

// In seconds. The model waits while no page asks for frames, and gives up on a lag that it cannot make good.
static const double moment = 0.008, longest_absence = 1, longest_lag = 0.1;
// A page that was closed in the middle of a drag never lets go.
static const double longest_silent_grip = 2;
static const double seconds_for_run = 20, longest_trial = 0.5;

static bool has_events(sinew_sim *sim) {
    const sinew_scene *scene = NULL;
    for (size_t k = 0; (scene || sinew_inspect(sim, &scene) == SINEW_OK) && k < scene->vertex_count; k++)
        if (strcmp(scene->vertices[k].type, "Event") == 0) return true;
    return false;
}

// An Event may stop a run long before `run.end`.
static double foresee_end(sinew_sim *sim) {
    sinew_progress at = sinew_get_progress(sim);
    const double deadline = has_events(sim) ? seconds_now() + longest_trial : 0;
    sinew_spectate(sim, (sinew_spectator){.instead_of_files = true});
    while (!at.finished && !at.stopped && seconds_now() < deadline && sinew_step(sim, 1) == SINEW_OK)
        at = sinew_get_progress(sim);
    return at.stopped ? at.time : at.end;
}

double first_speed(sinew_sim *sim) {
    const double speed = (foresee_end(sim) - sinew_get_progress(sim).start) / seconds_for_run;
    if (!isnormal(speed) || (speed >= 0.5 && speed <= 2)) return 1;
    const double decade = pow(10, floor(log10(speed)));
    return round(speed / decade) * decade;
}

static bool run_further(session *live) {
    sinew_progress at = sinew_get_progress(live->sim);
    live->endless = true;
    bool moved = succeeded(live, live->sim, sinew_set_number(live->sim, "run.end", at.end + live->duration));
    return adopt_scene(live) && moved;
}

// Fixed steps are taken whole, so that the numbers are those of `sinew run`.
static bool travel(session *live, uint64_t steps, double until) {
    if (live->stopped) return live->playing = false;
    if (sinew_get_progress(live->sim).finished && !run_further(live)) return live->playing = false;
    sinew_status status = steps ? sinew_step(live->sim, steps) : sinew_run_until(live->sim, until);
    sinew_progress at = sinew_get_progress(live->sim);
    live->stopped = at.stopped;
    bool goes_on =
        succeeded(live, live->sim, status) && restore_grip(live) && !at.stopped && (!at.finished || live->endless);
    live->playing &= goes_on;
    return goes_on;
}

void play(session *live) {
    if (live->stopped) rebuild(live, false);
    live->playing = true;
    live->time_owed = live->steps_owed = 0;
}

void step_once(session *live) {
    live->playing = false;
    travel(live, 1, 0);
}

static bool is_behind(const session *live) {
    if (!live->sim || !live->playing) return false;
    if (live->steps_per_frame > 0) return live->steps_owed >= 1;
    return live->time_owed >= fmax(live->layout.scene->step, live->speed * moment / 2);
}

static void catch_up(session *live) {
    double step = live->layout.scene->step, from = sinew_get_progress(live->sim).time, began = seconds_now();
    double span = fmin(live->time_owed, fmax(live->reach, live->duration * 1e-9));
    if (live->grip.count > 0) span = fmin(span, step > 0 ? step : live->speed * moment / 8);
    if (live->steps_per_frame > 0)
        live->steps_owed -= travel(live, 1, 0);
    else
        travel(live, step > 0 ? (uint64_t)fmax(span / step, 1) : 0, from + span);
    if (!live->sim) return;
    double covered = sinew_get_progress(live->sim).time - from;
    live->time_owed -= covered;
    live->reach = covered * fmin(moment / 4 / (seconds_now() - began), 4);
}

bool advance(session *live) {
    double now = seconds_now(), elapsed = now - live->clock;
    live->clock = now;
    if (now - live->grip.renewed > longest_silent_grip) live->grip.count = 0;
    if (!live->sim || !live->playing || now - live->attended > longest_absence) return false;
    double most = longest_lag * live->speed + live->layout.scene->step;
    live->time_owed = fmin(fmax(live->time_owed, 0) + elapsed * live->speed, most);
    while (is_behind(live) && seconds_now() - now < moment) catch_up(live);
    return is_behind(live);
}
