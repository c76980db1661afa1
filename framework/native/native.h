// Compiled plans. In a small model, dispatch costs more than the physics. So the calls that work on single numbers are
// written out as C that inlines the modules' own updates, and compiled. They give the same bits.
//
// A run of such calls in a program becomes a *piece*; what lies between is called as usual. Where the pieces would be
// the whole model, and the method is a fixed Runge-Kutta one, a further function takes many whole steps at a time, for
// one case or for a sweep's cases side by side.
#ifndef SINEW_NATIVE_NATIVE_H
#define SINEW_NATIVE_NATIVE_H

#include "native/plugin.h"
#include "plan/plan.h"

// A model that keeps changing its shape is not compiled again and again.
enum { SINEW_MOST_SHAPES = 8 };

typedef struct sinew_native {
    bool wanted;
    bool varying;                 // the program has changed a constant that the code counted on
    const sinew_plugins *plugins; // whose sources may be inlined
    struct {
        uint64_t hash;
        void *library; // NULL if it does not compile
    } shapes[SINEW_MOST_SHAPES];
    size_t shape_count;
} sinew_native;

// Puts compiled code into a plan whose solver is made, and sets `plan->translated`.
void sinew_translate(sinew_native *native, sinew_plan *plan);
// Whether that would take the place of most of the plan's work.
bool sinew_would_gain(const sinew_native *native, sinew_plan *plan);
void sinew_close_native(sinew_native *native);

#endif
