// Wraps a C routine that keeps state. Each instance has a copy of that state, which it lends to the routine for a call.
#include <sinew/module.h>

#include "old_governor.h"

// clang-format off
SINEW_MODULE(Governor, "Sets a throttle by calling govern()",
    INPUT(real, error, "1", "speed that is lacking", REQUIRED),
    HELD(real, throttle, "1", "from 0 to 1"),
    HELD(real, latest, "s", "time of the latest call"),
    HELD(bool, saturated, "1", "whether the throttle is at a limit"),
    EVERY(every, "time between calls", REQUIRED),
    DATA(struct governor_memory))
// clang-format on

SINEW_NOT_THREAD_SAFE(Governor)

SINEW_INIT(Governor) {
    self->latest = self->t;
}

SINEW_TICK(Governor) {
    governor = *self->data;
    self->throttle = govern(self->error, self->t - self->latest);
    *self->data = governor;
    if (governor.saturated && !self->saturated) sinew_log_message(module, "the throttle is at its limit");
    self->saturated = governor.saturated;
    self->latest = self->t;
}

SINEW_ARCHIVE(Governor) {
    sinew_keep(module, sinew_data(module, sizeof governor), sizeof governor);
}
