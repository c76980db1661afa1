// An instance of an FMU, as both versions of FMI see it. A call that fails tells the host's logger why.
#ifndef SINEW_FMU_ENGINE_H
#define SINEW_FMU_ENGINE_H

#include <sinew/value.h>

// The numbers are those of both versions.
typedef enum fmi_status { FMI_OK, FMI_WARNING, FMI_DISCARD, FMI_ERROR } fmi_status;

typedef struct sinew_fmu sinew_fmu;
typedef struct sinew_snapshot sinew_snapshot;

typedef struct sinew_fmu_host sinew_fmu_host;
struct sinew_fmu_host {
    uint32_t fmi;
    const char *name; // of the instance
    void (*log)(const sinew_fmu_host *host, fmi_status status, const char *category, const char *message);
    void (*logger)(void); // the host's own, for `log` to call; or NULL
    void *environment;
    bool logging, may_return_early;
};

// `resources` is the path or the file URI of that folder. Returns NULL after a failure.
SINEW_API sinew_fmu *sinew_fmu_open(const sinew_fmu_host *host, const char *token, const char *resources);
SINEW_API void sinew_fmu_close(sinew_fmu *fmu);
SINEW_API const sinew_fmu_host *sinew_fmu_host_of(const sinew_fmu *fmu);
// With no categories, it means all.
SINEW_API fmi_status sinew_fmu_set_logging(sinew_fmu *fmu, bool on, const char *const *categories, size_t count);
// Fails, as a call that the FMU does not offer must.
SINEW_API fmi_status sinew_fmu_decline(sinew_fmu *fmu, const char *function);

// NaN stands for a tolerance or a stop that the host leaves open.
SINEW_API fmi_status sinew_fmu_set_up(sinew_fmu *fmu, double tolerance, double start, double stop);
SINEW_API fmi_status sinew_fmu_enter_initialization(sinew_fmu *fmu);
SINEW_API fmi_status sinew_fmu_exit_initialization(sinew_fmu *fmu);
SINEW_API fmi_status sinew_fmu_step(sinew_fmu *fmu, double from, double length);
// Whether the model has ended its run. `time` gets how far it has come.
SINEW_API bool sinew_fmu_stopped(const sinew_fmu *fmu, double *time);
SINEW_API fmi_status sinew_fmu_terminate(sinew_fmu *fmu);
SINEW_API fmi_status sinew_fmu_reset(sinew_fmu *fmu);

// The variables that `references` names must have `size` numbers in all.
SINEW_API fmi_status sinew_fmu_get(sinew_fmu *fmu, const uint32_t *references, size_t count, double *numbers,
                                   size_t size);
SINEW_API fmi_status sinew_fmu_set(sinew_fmu *fmu, const uint32_t *references, size_t count, const double *numbers,
                                   size_t size);

// One side of a product with the Jacobian. The variables must have `size` numbers in all.
typedef struct sinew_fmu_references {
    const uint32_t *items;
    size_t count, size;
} sinew_fmu_references;

// Multiplies the seed by the derivatives of these outputs by these inputs, or with `adjoint` by their transpose.
SINEW_API fmi_status sinew_fmu_differentiate(sinew_fmu *fmu, sinew_fmu_references outputs, sinew_fmu_references inputs,
                                             bool adjoint, const double *seed, double *result);

// It replaces any snapshot that is there.
SINEW_API fmi_status sinew_fmu_save(sinew_fmu *fmu, sinew_snapshot **snapshot);
SINEW_API fmi_status sinew_fmu_restore(sinew_fmu *fmu, const sinew_snapshot *snapshot);
SINEW_API fmi_status sinew_fmu_discard(sinew_snapshot **snapshot);
SINEW_API fmi_status sinew_fmu_measure(sinew_fmu *fmu, const sinew_snapshot *snapshot, size_t *size);
SINEW_API fmi_status sinew_fmu_serialize(sinew_fmu *fmu, const sinew_snapshot *snapshot, void *bytes, size_t size);
SINEW_API fmi_status sinew_fmu_deserialize(sinew_fmu *fmu, const void *bytes, size_t size, sinew_snapshot **snapshot);

#endif
