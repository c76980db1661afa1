// Pilots stand between the run and its solver, which sees only what its stages fall on. They choose where steps end,
// and have a step taken again if it has missed something. A run nests those that its model needs:
//
//     features      set the horizon: what depends on the time alone is found ahead
//       followers   get the curves of their inputs over the step, and may shorten it
//         survey    looks back over the step, for switches and pulses in the states
//           limit   keeps it as short as the groups ask
//             landmarks   keep an input from passing two at once
//               the solver's step
//
// The features and the survey share the rest of this folder. trace.h turns the model's wires into signals (signal.h).
// Those of the time are searched ahead on a tape (search.h, tape.h); those of the states are enclosed over the latest
// step, a patch at a time (course.h, patch.h).
//
// All are made in the model's build, and are NULL if there is nothing for them to do.
#ifndef SINEW_PILOT_PILOT_H
#define SINEW_PILOT_PILOT_H

#include "solve/solver.h"

// ---- Features in time: the jumps, kinks and narrow bumps of whatever depends on `t` alone ----

typedef struct sinew_features sinew_features;

typedef struct sinew_horizon {
    double time; // no step may pass it
    bool jump;   // something switches there, so the solver must restart and the model be evaluated anew
} sinew_horizon;

// An error-controlled run is also told of smooth ones.
sinew_features *sinew_make_features(sinew_model *model, bool controlled);
// The first horizon later than `time` by more than rounding, or else `limit`. Everything that switches with time holds
// still before it, as this also sets `model->unbroken`. Constant inputs count at their present values, so ask again
// when one has changed. Raises a fault if the switches come too thick to follow.
sinew_horizon sinew_next_horizon(sinew_features *features, double time, double limit);
// A time for comparisons with `t` to see, so that they read as they do just after `time`. `features` may be NULL.
double sinew_time_after(sinew_features *features, double time);

// ---- Followers: the modules that are told about each step. sinew/follow.h has their side of it ----

typedef struct sinew_followers sinew_followers;

sinew_followers *sinew_make_followers(sinew_solver *solver);
// With the plan just after the instant. Returns whether any are left.
bool sinew_settle_followers(sinew_followers *all, double time, bool jumped);
// Has `step` take the solver over its stride, which the followers may shorten, and gives them its curves.
void sinew_step_followed(sinew_followers *all, void (*step)(void *), void *context);
// With the states at `time`, where the step ends. Returns whether the solver must restart.
bool sinew_end_followed_step(sinew_followers *all, double time);

// ---- The survey, for features in the states, which nothing foretells ----

// An error-controlled step is taken again shorter if it may have passed a whole piece of a derivative's law without a
// sample.
typedef struct sinew_survey sinew_survey;

sinew_survey *sinew_make_survey(sinew_solver *solver);
// Shortens the solver's stride to what the survey allows.
void sinew_aim_step(const sinew_survey *survey);
// If the latest step passed two switches, a kink or a peak, this undoes it and returns true. The next is aimed between
// or at them.
bool sinew_take_back_step(sinew_survey *survey);

// ---- Landmarks: values of a module's input around which its law has a bump ----

// When the input depends on the states, nothing tells ahead when it will get there. So steps are aimed by its latest
// rate, and taken again if they pass two at once.
typedef struct sinew_landmarks sinew_landmarks;

// Make the features first.
sinew_landmarks *sinew_make_landmarks(sinew_solver *solver);
// Takes one step of the solver over its stride, in which no input passes more than one landmark, unless it jumps.
void sinew_step_by_landmarks(sinew_landmarks *landmarks);

// ---- The limit: groups say how long a step may be for it to miss nothing of theirs ----

// Takes a controlled step, by the landmarks unless they are NULL, given the limit at its start, or 0 to find that out.
// Returns the limit at its end.
double sinew_step_within_limit(sinew_solver *solver, sinew_landmarks *landmarks, double limit);
// Fails if a group needs the coming fixed step to be shorter. Returns whether none ever will, with its present inputs.
bool sinew_check_fixed_step(sinew_solver *solver);

#endif
