// Types that adapt to a model: forms for each dimension or key, work that is skipped, and what a model has wired.
#ifndef SINEW_VARIANTS_H
#define SINEW_VARIANTS_H

#include <sinew/descriptor.h>

// As SINEW_MODULE, for one of several forms of the type that models call `name`. It serves only that many `dimensions`,
// unless that is 0. A form with a `key` serves the instances that give the key, and one with NULL serves the rest.
#define SINEW_FORM(Name, name, dimensions, key, doc, ...)                                                              \
    SINEW_DEFINE_TYPE(Name, name, dimensions, key, doc, __VA_ARGS__)

// As SINEW_UPDATE, for a costly law that is often out of play, as a contact is. `bool idle(const Name *self)` says that
// it would leave every output and addition at zero. Where that holds for a whole batch of instances, it is skipped.
#define SINEW_UPDATE_UNLESS(Name, idle) SINEW_DEFINE_UPDATE(Name, idle)

// Moves the states to the nearest that the inputs allow, after an event or the program has changed something. It is an
// error if it would move them far at the start. Its trace may show that it does nothing while some input is zero. It is
// then skipped while that is so in every instance; and if that input is wired, a far move after a step is an error too.
#define SINEW_CONSTRAIN(Name) SINEW_DEFINE_HOOK(Name, constrain, Name##_writable)

// As LINK_ALL, but two modules of this type may not both find the same member.
#define LINK_ALL_ONCE(name, ...) (LINK, SINEW_ALL_ONCE, name, __VA_ARGS__)
// Ports that a target need not have. Without the variable the first reads zero, and what the second adds is dropped.
#define MAY_READ(shape, name) (READ, shape, name, true)
#define MAY_ADD(shape, name) (ADD, shape, name, true)

// Has `sinew check` list the instances where this input is 0: ZERO_MEANS("fixed").
#define ZERO_MEANS(word) SINEW_DOT(zero_means) = word
// This input must be the derivative of that one, wherever a wire moves it. The run fails if it is not.
// A real one that the model leaves out is wired to that derivative, where it is known; ask sinew_is_wired().
#define RATE_OF(input) SINEW_DOT(rate_of) = #input
// The model may give this vec as a symmetric 3 by 3 matrix. It then holds the diagonal, and that input yz, zx and xy.
#define OFF_DIAGONAL(input) SINEW_DOT(off_diagonal) = #input

// ---- What the model does with the instance: any hook ----

// The value that the model gives to an input or a state, or NULL if it leaves it to its default.
SINEW_API const sinew_value *sinew_given(sinew_module *module, const char *name);
// Whether any component of an input is a wire. From SINEW_INIT on.
SINEW_API bool sinew_is_wired(sinew_module *module, const char *name);
// A positive whole number that tells the target of a link from other modules, in any run. From SINEW_CONNECT on.
SINEW_API double sinew_identify_target(sinew_module *module, const char *link);
// Whether the model reads this variable, in any instance of the type, for more than observing.
SINEW_API bool sinew_is_read(sinew_module *module, const char *variable);
// Whether an Event or a tick sets this variable, in any instance of the type. From SINEW_CONNECT on.
SINEW_API bool sinew_is_assigned(sinew_module *module, const char *variable);

// ---- Steps: SINEW_CONNECT ----

// Says whether this instance has any use for SINEW_STEP. If every instance says no, the hook costs nothing.
SINEW_API void sinew_need_steps(sinew_module *module, bool needed);

// Promises that the type's hooks change nothing but the instance's variables and the `size` bytes of its private data.
// They may then run on copies of it, on any thread, which lets a large model with many events step in patches.
SINEW_API void sinew_allow_copies(sinew_module *module, size_t size);

#endif
