// Compiled plans. Between one call of a plan and the next, every number passes through memory. So the work is written
// out as C from the graphs of the laws and wires, with the same operations in the same order, and compiled:
//
// - Where a model is small enough to be one script, a function finds all its rates, with its arrays in vector lanes.
//   With a fixed Runge-Kutta method it takes many whole *steps* at a time, for one case or for a sweep's side by side.
// - Otherwise each run of calls on single numbers becomes a *piece*, and the kernels of arrays become *loops*. What
//   lies between is called as usual.
// - Unknowns get code for their routines and eliminations.
//
// The code can take over between any two steps. So the clock may decide when it does, and no result depends on that.
#ifndef SINEW_NATIVE_NATIVE_H
#define SINEW_NATIVE_NATIVE_H

#include "native/jit.h"
#include "plan/plan.h"

typedef struct sinew_native {
    bool demanded;  // every plan is compiled before it runs, and a failure is an error
    bool automatic; // a plan that will last is compiled in the background, and a failure is silent
    bool varying;   // the program has changed a constant that the code counted on
    sinew_jit *jit;
    const void *proven; // the latest code that gave the kernels' bits in a trial

    // For a study's copy, where even a demand leaves out a case that is too short to repay binding the code.
    bool in_study;
    bool may_fail;       // cases have failed, so `run.end` says little of how long one lasts
    double runs_to_come; // on this thread, after the present one
    double began;        // by sinew_seconds(), when the first plan began to step; or 0
} sinew_native;

// Puts compiled code into a plan whose solver is made, and which is between two steps at `time`, if it is due.
void sinew_consider_native(sinew_native *native, sinew_plan *plan, double time);

#endif
