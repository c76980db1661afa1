// The viewer's recording of a run.
#include "core.h"

#include "../viewer/recording.h"
#include <setjmp.h>

const bool has_viewer = true;

// The viewer's allocations never return NULL. They are all made with the GIL, so one place to jump to will do.
static jmp_buf out_of_memory;

static void *checked(void *block) {
    if (!block) longjmp(out_of_memory, 1);
    return block;
}

void *resized(void *block, size_t size) {
    return checked(realloc(block, size ? size : 1));
}

void *zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

bool begin_replay(core *self) {
    if (setjmp(out_of_memory)) return PyErr_NoMemory() != NULL;
    return succeeded(self, start_recording(self->sim, &self->record));
}

sinew_spectator replay_spectator(const core *self) {
    return spectator_for(self->record);
}

PyObject *end_replay(core *self, const char *title) {
    recording *record = self->record;
    self->record = NULL;
    if (setjmp(out_of_memory)) return PyErr_NoMemory();
    const json page = page_of_recording(record, title, NULL);
    PyObject *bytes = title ? PyBytes_FromStringAndSize(page.bytes, (Py_ssize_t)page.size) : NULL;
    free(page.bytes);
    return bytes;
}
