// Stands in for the viewer in a build without it.
#include "core.h"

#include "../viewer/viewer.h"

const bool has_viewer = false;

bool begin_replay(core *self) {
    (void)self;
    PyErr_SetString(model_error, VIEWER_LACKING);
    return false;
}

sinew_spectator replay_spectator(const core *self) {
    (void)self;
    return (sinew_spectator){0};
}

PyObject *end_replay(core *self, const char *title) {
    (void)self, (void)title;
    return NULL;
}
