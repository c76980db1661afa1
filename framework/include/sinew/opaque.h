// What a law declares when it cannot be traced: its dependencies, its derivatives and its switches.
#ifndef SINEW_OPAQUE_H
#define SINEW_OPAQUE_H

#include <sinew/descriptor.h>

// All that an output of an opaque law, or a value from an opaque SINEW_INIT, depends on: FROM(b0.s, b1.s, l0). The
// scheduler can then compute it early, so that a model may feed it back into the module's other inputs. Those may hold
// NaN in the early run. A trace shows this by itself.
#define FROM(...) SINEW_DOT(from) = #__VA_ARGS__
// FROM lists count this input only for the instances where the sinew_test holds, so the rest break cycles. The test
// sees the private data and the inputs that stay constant, and NaN for all else.
#define FEEDS_THROUGH_IF(test) SINEW_DOT(feeds_through) = test
// Whether updates see the present value of an input although its FEEDS_THROUGH_IF test fails. They do, once the run has
// begun, unless the input hangs on the module's own output. From SINEW_CHECK on.
SINEW_API bool sinew_is_current(sinew_module *module, const char *input);

// The exact derivatives of an opaque update. `self` holds its inputs and results. `d` is the same struct with a change
// in each input and in `t`; give it the changes of the results, to first order. They start at zero. A NaN, as at a
// kink, asks for differences in its place.
#define SINEW_TANGENT(Name) SINEW_DEFINE_TANGENT(Name, Name)
// The same for a SINEW_UPDATE_GROUP. Both hold columns, and those of `self` only what the update reads. Where it has
// `group->record_rates`, it writes their changes there, and reads those of the records in `group->record_changes`.
#define SINEW_TANGENT_GROUP(Name) SINEW_DEFINE_TANGENT(Name, Name##_columns)

// The law switches where this expression of the module's variables and links crosses zero, as "height - body.s.y" does.
// Error control takes a step again if it crossed and came back. Several go in a list, as in "[a, b]".
#define SINEW_SWITCH_AT_ZERO(Name, expression) SINEW_FULFIL(const char *, Name##_switch, expression)

// ---- Breaks in a module's law, for steps to land on: SINEW_CONNECT ----

// Every method lands on a jump, and each step sees its own side of it. Only error control lands on a kink.
// Landmarks are for an input that depends on states: no error-controlled step passes more than one of them. So put one
// at each foot of a bump and one at its peak. They may not repeat.
typedef enum sinew_break_kind { SINEW_KINKS, SINEW_JUMPS, SINEW_LANDMARKS } sinew_break_kind;

// The law breaks where the real INPUT of that name, or with NULL the time, crosses one of `values`. They must ascend,
// may repeat, and must last as long as the module. Jumps and kinks count while the input depends on the time alone.
SINEW_API void sinew_break_at_values(sinew_module *module, sinew_break_kind kind, const char *input,
                                     const double *values, size_t count);
// Gives the first break after `self->t`, or INFINITY, for any time. `self` is the module's struct, in which only
// constant inputs and held values are numbers; it is asked again when they change.
typedef double sinew_next_break(const void *self, void *data);
// The law breaks at the times that `next` gives.
SINEW_API void sinew_break_at_times(sinew_module *module, sinew_break_kind kind, sinew_next_break *next, void *data);
// As SINEW_SWITCH_AT_ZERO, for this instance alone and any number of times.
SINEW_API void sinew_break_at_zero(sinew_module *module, const char *expression);

#endif
