// What the locator knows of the conditions of Events. Their guards are the last of its switching functions. It cuts
// each step into panels for them as for the rest, and they judge the crossings that the readings bracket.
#ifndef SINEW_STEP_CONDITIONS_H
#define SINEW_STEP_CONDITIONS_H

#include "step/panel.h"

typedef struct sinew_conditions sinew_conditions;
struct sinew_conditions {
    size_t guard_count;
    // Before each attempt at a step: forgets what an earlier one saw, and gives the guards at its start.
    void (*begin)(sinew_conditions *self, double *guards);
    // At the plan's states and time.
    void (*read)(sinew_conditions *self, double *guards);
    // Takes up the next panel of the guards. Returns whether it shows all their crossings that matter. If it `must`, it
    // fails the run otherwise.
    bool (*are_resolved)(sinew_conditions *self, const sinew_panel *panel, bool must);
    // Moves on to `time`, within the latest panel; `guards` are those there, or NULL. Returns true, and goes no
    // further, if something happens on the way.
    bool (*advance)(sinew_conditions *self, double time, const double *guards);
};

#endif
