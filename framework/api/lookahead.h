// Running to times that someone else chooses, with the steps of a run that never pauses.
//
// The step that passes such a time is left open: the solver has taken it and its conditions have been searched, but
// nothing has happened at its end yet. The states are interpolated meanwhile, as for a Tracker. Only a change from
// outside makes the step end early. These calls raise faults.
#ifndef SINEW_API_LOOKAHEAD_H
#define SINEW_API_LOOKAHEAD_H

#include "api/sim.h"

// Start one as `{sim}`. While it is open, the simulation may be evaluated and read, but not changed, run or saved.
typedef struct sinew_lookahead {
    sinew_sim *sim;
    bool expects_change; // at the next time, where a fixed step had then better end at once; advancing clears it
    bool open;
    bool brief;   // the open step ends at the time shown, and must be taken back if nothing changes
    double shown; // the time of the states, within the open step
    double end;   // of the open step
    bool happens; // a condition turns true there
    // The solver's memory as the step found it, and the build that this room is from.
    double *before;
    uint64_t build;
    // The host may yet change an input at the time shown, and what ticks there must see that.
    bool revisable;
    double earliest; // that counts as the time shown
    void *unticked;  // from malloc, or NULL: a checkpoint from before the ticks
    size_t unticked_size;
    double unticked_time;
} sinew_lookahead;

// Puts the states at `time`, at most run.end. A step that ends within `slack` of it counts as ending there. Returns
// false if a module stops the run first, at the simulation's time.
bool sinew_advance_to(sinew_lookahead *ahead, double time, double slack);
// The parts of that. A step opens no further than `until`, and then ends at the simulation's time.
void sinew_open_step(sinew_lookahead *ahead, double until);
void sinew_show_step(sinew_lookahead *ahead, double time);
void sinew_close_step(sinew_lookahead *ahead);
// Ends the open step, if there is one, at the time shown.
void sinew_end_open_step(sinew_lookahead *ahead);
// Leaves no step open, so that the run can be saved. A fixed step is taken back, since that changes no later bit.
void sinew_leave_open_step(sinew_lookahead *ahead);
// Whether `unticked` belongs to the present instant.
bool sinew_can_untick(const sinew_lookahead *ahead);
// If so, goes back to it and returns true. The next then runs the instant again.
bool sinew_untick(sinew_lookahead *ahead);
void sinew_tick_again(sinew_lookahead *ahead);
// Saves the run as that of the instant at `time`, if it can be saved.
void sinew_keep_unticked(sinew_lookahead *ahead, double time);
void sinew_forget_unticked(sinew_lookahead *ahead);

#endif
