#include <math.h>
#include <sinew/module.h>
#include <string.h>

typedef struct memory {
    const char *message;
} memory;

SINEW_MODULE(Require, "Refuses the model, or fails the run, unless a condition holds",
             INPUT(real, that, "any", "what must hold at the start and after each step", DEFAULT(1)),
             SETTING(dimensions, "how many the model must have"),
             SETTING(message, "what to tell the user otherwise", REQUIRED), DATA(memory))

// This early, so that it speaks before the modules after it fail over their vectors.
SINEW_DECLARE(Require) {
    const sinew_value *dimensions = sinew_setting(module, "dimensions");
    if (dimensions && sinew_whole_number(module, dimensions, 1) != (size_t)sinew_dimensions(module))
        sinew_fail(module, NULL, "%s", sinew_text(module, sinew_setting(module, "message")));
}

SINEW_CONNECT(Require) {
    const char *message = sinew_text(module, sinew_setting(module, "message"));
    size_t size = strlen(message) + 1;
    memory *own = sinew_data(module, sizeof *own);
    own->message = memcpy(sinew_allocate(module, size, 1), message, size);
}

static bool holds(real condition) {
    return condition != 0 && !isnan(condition);
}

static const char *remark_on(real condition) {
    return isnan(condition) ? " (the condition is NaN)" : "";
}

SINEW_CHECK(Require) {
    if (!holds(self->that)) sinew_fail(module, NULL, "%s%s", self->data->message, remark_on(self->that));
}

SINEW_STEP(Require) {
    if (!holds(self->that))
        sinew_fail(module, NULL, "by t = %g, %s%s", self->t, self->data->message, remark_on(self->that));
}

SINEW_ARCHIVE(Require) {
    (void)module;
}
