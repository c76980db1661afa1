// Aiming steps by landmarks, and finding those that a step has passed.
#include "pilot/pilot.h"

#include "model/hooks/breaks.h"

#include <math.h>

static const double NARROWEST = 1e-9; // part of a step; an input that passes two landmarks within less has jumped

enum { SURE_HALVINGS = 3 };

typedef struct follower {
    const sinew_breaks *breaks;
    const double *input;
    double start, rate, acceleration;
    double next[2], after_next[2]; // the landmarks below and above `start`; infinite if there are none
} follower;

struct sinew_landmarks {
    sinew_solver *solver;
    SINEW_LIST_OF(follower) followers;
    double stop; // where a step that was taken back should have ended; a method may need several to get there
    bool jump;   // an input jumps just before it
};

sinew_landmarks *sinew_make_landmarks(sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    sinew_landmarks found = {.solver = solver, .stop = -INFINITY};
    for (size_t k = 0; k < model->breaks.count; k++) {
        const sinew_breaks *breaks = model->breaks.items[k];
        if (breaks->followed_cell)
            SINEW_APPEND(&model->build, found.followers,
                         (follower){.breaks = breaks, .input = &model->cells[breaks->followed_cell]});
    }
    return found.followers.count ? sinew_duplicate(&model->build, &found, 1, sizeof found) : NULL;
}

static void take_bearings(follower *own) {
    own->start = *own->input;
    if (own->start >= own->next[0] && own->start < own->next[1]) return;
    const double *values = own->breaks->values;
    const size_t count = own->breaks->count;
    size_t above = 0;
    for (size_t high = count; above < high;) {
        size_t middle = (above + high) / 2;
        if (values[middle] <= own->start)
            above = middle + 1;
        else
            high = middle;
    }
    own->next[0] = above > 0 ? values[above - 1] : -INFINITY;
    own->next[1] = above < count ? values[above] : INFINITY;
    own->after_next[0] = above > 1 ? values[above - 2] : -INFINITY;
    own->after_next[1] = above + 1 < count ? values[above + 1] : INFINITY;
}

// The time in which an input should get midway between its next two landmarks, by its rate or by its acceleration. It
// leaves one behind by doubling its distance, lest a step hold a whole lap that brings it back.
static double time_for(const follower *own) {
    const bool ahead = own->rate > 0;
    double room[2];
    for (int side = 0; side < 2; side++) room[side] = fabs((own->next[side] + own->after_next[side]) / 2 - own->start);
    const double reach = fmin(room[ahead], fabs(own->start - own->after_next[!ahead]));
    return fmin(reach / fabs(own->rate), sqrt(fmin(room[0], room[1]) / fabs(own->acceleration)));
}

static double aim(sinew_landmarks *landmarks) {
    double soonest = INFINITY;
    for (size_t k = 0; k < landmarks->followers.count; k++) {
        follower *own = &landmarks->followers.items[k];
        take_bearings(own);
        soonest = fmin(soonest, time_for(own));
    }
    return soonest;
}

static double least_length(const sinew_solver *solver) {
    return fmax(NARROWEST * solver->stride.length, 4 * sinew_shortest_step(solver));
}

// The most landmarks that any input has passed by this time of the latest step, up to 2.
static int passed_by(const sinew_landmarks *landmarks, double time) {
    sinew_evaluate_within(landmarks->solver, time);
    int most = 0;
    for (size_t k = 0; k < landmarks->followers.count; k++) {
        const follower *own = &landmarks->followers.items[k];
        const double input = *own->input;
        if (input < own->after_next[0] || input > own->after_next[1]) return 2;
        if (input < own->next[0] || input >= own->next[1]) most = 1;
    }
    return most;
}

// The input that fell shortest of its latest rate, if by more than half. It may have turned back, or wrapped round.
static const follower *find_laggard(const sinew_landmarks *landmarks) {
    const follower *laggard = NULL;
    double least = 0.5;
    for (size_t k = 0; k < landmarks->followers.count; k++) {
        const follower *own = &landmarks->followers.items[k];
        const double share = (*own->input - own->start) / (own->rate * landmarks->solver->stride.length);
        if (own->rate != 0 && share < least) laggard = own, least = share;
    }
    return laggard;
}

// Finds a time in the latest step by which two landmarks were passed. If there is none, the step's end is evaluated.
// Its two ends would not show a lap of `s % length`, so this closes in on a lag for as long as it looks like a jump.
static bool find_oversight(const sinew_landmarks *landmarks, double *time) {
    const sinew_stride *stride = &landmarks->solver->stride;
    if (passed_by(landmarks, *time = stride->to) == 2) return true;
    const follower *own = find_laggard(landmarks);
    if (!own) return false;
    double times[2] = {stride->from, stride->to}, inputs[2] = {own->start, *own->input}, lag = 0;
    for (int halvings = 0; times[1] - times[0] > least_length(landmarks->solver); halvings++) {
        if (passed_by(landmarks, *time = (times[0] + times[1]) / 2) == 2) return true;
        const bool first_half = (*own->input - inputs[0]) / own->rate < (inputs[1] - *own->input) / own->rate;
        times[first_half] = *time;
        inputs[first_half] = *own->input;
        const double before = lag;
        lag = times[1] - times[0] - (inputs[1] - inputs[0]) / own->rate;
        if (halvings >= SURE_HALVINGS && lag < 0.9 * before) break;
    }
    sinew_evaluate_within(landmarks->solver, stride->to);
    return false;
}

// Moves `end` back to where one landmark has been passed, or else to just after a jump, and then returns false.
static bool find_end(const sinew_landmarks *landmarks, double *end) {
    const sinew_solver *solver = landmarks->solver;
    const double least = least_length(solver);
    for (double early = solver->stride.from; *end - early > least;) {
        const double middle = (early + *end) / 2;
        const int passed = passed_by(landmarks, middle);
        *(passed == 0 ? &early : end) = middle;
        if (passed == 1) return true;
    }
    return false;
}

static void step_to(sinew_solver *solver, sinew_stride stride, double end) {
    if (end < stride.to) stride.to = end, stride.length = end - stride.from;
    solver->stride = stride;
    solver->integrator->step(solver);
}

static bool is_at_jump(const sinew_landmarks *landmarks) {
    return landmarks->jump && landmarks->solver->stride.to == landmarks->stop;
}

void sinew_step_by_landmarks(sinew_landmarks *landmarks) {
    sinew_solver *solver = landmarks->solver;
    const sinew_stride whole = solver->stride;
    sinew_set_plan_time(solver->plan, whole.from, whole.held_time);
    sinew_evaluate_felt(solver->plan);
    double end = whole.from + fmax(aim(landmarks), 4 * sinew_shortest_step(solver));
    if (landmarks->stop > whole.from) end = fmin(end, landmarks->stop);
    step_to(solver, whole, whole.to - end > NARROWEST * (end - whole.from) ? end : whole.to);

    for (double sooner = 0; !is_at_jump(landmarks) && find_oversight(landmarks, &sooner);) {
        landmarks->jump = !find_end(landmarks, &sooner);
        landmarks->stop = sooner;
        sinew_undo_step(solver, whole.from);
        step_to(solver, whole, sooner);
    }
    for (size_t k = 0; k < landmarks->followers.count && !is_at_jump(landmarks); k++) {
        follower *own = &landmarks->followers.items[k];
        const double length = solver->stride.length, rate = (*own->input - own->start) / length;
        own->acceleration = (rate - own->rate) / length;
        own->rate = rate;
    }
}
