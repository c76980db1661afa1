// Ticks: acting on a period, at given times, or as a condition turns true.
#ifndef SINEW_TICKS_H
#define SINEW_TICKS_H

#include <sinew/descriptor.h>

// Settings that make the module tick: at start + n*period, at a time or a list of times, and as a condition turns true.
// A DEFAULT sees the module's own variables and links: WHEN(full, "the level reaches the brim", DEFAULT(level > brim)).
#define EVERY(name, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(timing) = SINEW_EVERY)
#define AT(name, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(timing) = SINEW_AT)
#define WHEN(name, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(timing) = SINEW_WHEN)
// A setting that maps paths to the values that they get at each tick: DEFAULT([body.v: -e*body.v]).
#define ASSIGNS(name, ...) SETTING(name, __VA_ARGS__, SINEW_DOT(timing) = SINEW_ASSIGNS)

// While this HELD real is positive it replaces run.dt. Of several, the smallest counts.
#define STEP_SIZE SINEW_DOT(timing) = SINEW_STEP_SIZE

// When an EVERY, AT or WHEN says so: may write HELD variables and states.
#define SINEW_TICK(Name) SINEW_DEFINE_HOOK(Name, tick, Name##_writable)

// ---- Ticks: SINEW_TICK ----

// Whether the EVERY, AT or WHEN of this name is a cause of the tick.
SINEW_API bool sinew_ticked_by(sinew_module *module, const char *name);
// Writes a state or a constant input that a link READs, such as "body.v", once the hook returns. `numbers` holds one
// for a real, and as many as the model has dimensions for a vec.
SINEW_API void sinew_write_linked(sinew_module *module, const char *path, const double *numbers);

// ---- Instants for others to sample at: SINEW_CONNECT ----

// Lets any `every` name this module, to come at these times. They must ascend, may repeat, and must last as long as the
// module.
SINEW_API void sinew_offer_instants(sinew_module *module, const double *times, size_t count);
// After that, for a module that has something else to give at each of several equal instants. `*row` is 0, but while a
// module that counts every row ticks, it is the number of the instant, from 1.
SINEW_API void sinew_offer_rows(sinew_module *module, size_t *row);
// Has this module tick once for each of several equal instants, with every module that lists the same at that row.
SINEW_API void sinew_count_every_row(sinew_module *module);

#endif
