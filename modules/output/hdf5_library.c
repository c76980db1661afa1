#include "hdf5_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// HDF5 keeps its state in globals, and only some builds of it guard them. So this lock has to be global too.
static pthread_mutex_t hdf5_lock =
    PTHREAD_MUTEX_INITIALIZER; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

// SINEW_HDF5_LIBRARY is where the build found it, and ends in its soname, which also finds it on another machine.
void sinew_hdf5_load(sinew_module *module, const sinew_place *place, sinew_hdf5 *library) {
    const int flags = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE;
    const char *slash = strrchr(SINEW_HDF5_LIBRARY, '/');
    void *handle = dlopen(SINEW_HDF5_LIBRARY, flags);
    if (!handle && slash) handle = dlopen(slash + 1, flags);
    if (!handle) sinew_fail(module, place, "cannot load the HDF5 library: %s", dlerror());

#define SYMBOL(name) {#name, offsetof(sinew_hdf5, name)},
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {SINEW_HDF5_FUNCTIONS(SYMBOL) SINEW_HDF5_VARIABLES(SYMBOL)};
    const char *missing = NULL;
    for (size_t k = 0; k < sizeof symbols / sizeof *symbols; k++) {
        void *address = dlsym(handle, symbols[k].name);
        if (!address) missing = symbols[k].name;
        memcpy((char *)library + symbols[k].offset, (const void *)&address, sizeof address);
    }
    dlclose(handle); // RTLD_NODELETE keeps it in memory
    if (missing) sinew_fail(module, place, "the HDF5 library has no function %s", missing);
}

typedef struct first_error {
    const sinew_hdf5 *library;
    bool found;
    char *text;
} first_error;

static herr_t note_cause(unsigned depth, const H5E_error2_t *cause, void *context) {
    first_error *error = context;
    if (depth == 0 && cause->desc) snprintf(error->text, SINEW_HDF5_COMPLAINT_SIZE, "%s", cause->desc);
    return 0;
}

static herr_t note_error(hid_t stack, void *context) {
    first_error *error = context;
    if (error->found) return 0;
    error->found = true;
    return error->library->H5Ewalk2(stack, H5E_WALK_UPWARD, note_cause, error);
}

// The handler that prints errors is put back afterwards, as the program may use HDF5 itself.
bool sinew_hdf5_try(const sinew_hdf5 *library, void (*work)(void *), void *context,
                    char complaint[SINEW_HDF5_COMPLAINT_SIZE]) {
    snprintf(complaint, SINEW_HDF5_COMPLAINT_SIZE, "unknown error");
    first_error error = {library, false, complaint};
    H5E_auto2_t handler = NULL;
    void *handler_context = NULL;
    pthread_mutex_lock(&hdf5_lock);
    library->H5open();
    library->H5Eget_auto2(H5E_DEFAULT, &handler, &handler_context);
    library->H5Eset_auto2(H5E_DEFAULT, note_error, &error);
    work(context);
    library->H5Eset_auto2(H5E_DEFAULT, handler, handler_context);
    pthread_mutex_unlock(&hdf5_lock);
    return !error.found;
}
