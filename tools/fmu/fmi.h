// What the functions of both versions of FMI share.
#ifndef SINEW_FMU_FMI_H
#define SINEW_FMU_FMI_H

#include "engine.h"

#include <math.h>
#include <string.h>

#define FMI_API __attribute__((visibility("default")))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names

// The standard wants every function to be there. These never look past the arguments that they declare.
#define FMI_DECLINED(name)                                                                                             \
    FMI_API fmi_status name(sinew_fmu *fmu) {                                                                          \
        return sinew_fmu_decline(fmu, #name);                                                                          \
    }
// For a type that no variable has.
#define FMI_NO_VARIABLES(name)                                                                                         \
    FMI_API fmi_status name(sinew_fmu *fmu, const uint32_t *references, size_t count) {                                \
        (void)references;                                                                                              \
        return count == 0 ? FMI_OK : sinew_fmu_decline(fmu, #name ": all its variables are doubles");                  \
    }

// The versions differ only in how they spell these.
#define FMI_STATE_FUNCTIONS(get, set, discard, measure, serialize, deserialize)                                        \
    FMI_API fmi_status get(sinew_fmu *fmu, sinew_snapshot **state) {                                                   \
        return sinew_fmu_save(fmu, state);                                                                             \
    }                                                                                                                  \
    FMI_API fmi_status set(sinew_fmu *fmu, const sinew_snapshot *state) {                                              \
        return sinew_fmu_restore(fmu, state);                                                                          \
    }                                                                                                                  \
    FMI_API fmi_status discard(sinew_fmu *fmu, sinew_snapshot **state) {                                               \
        (void)fmu;                                                                                                     \
        return sinew_fmu_discard(state);                                                                               \
    }                                                                                                                  \
    FMI_API fmi_status measure(sinew_fmu *fmu, const sinew_snapshot *state, size_t *size) {                            \
        return sinew_fmu_measure(fmu, state, size);                                                                    \
    }                                                                                                                  \
    FMI_API fmi_status serialize(sinew_fmu *fmu, const sinew_snapshot *state, void *bytes, size_t size) {              \
        return sinew_fmu_serialize(fmu, state, bytes, size);                                                           \
    }                                                                                                                  \
    FMI_API fmi_status deserialize(sinew_fmu *fmu, const void *bytes, size_t size, sinew_snapshot **state) {           \
        return sinew_fmu_deserialize(fmu, bytes, size, state);                                                         \
    }

#define FMI_PHASE_FUNCTIONS(prefix)                                                                                    \
    FMI_API fmi_status prefix##ExitInitializationMode(sinew_fmu *fmu) {                                                \
        return sinew_fmu_exit_initialization(fmu);                                                                     \
    }                                                                                                                  \
    FMI_API fmi_status prefix##Terminate(sinew_fmu *fmu) {                                                             \
        return sinew_fmu_terminate(fmu);                                                                               \
    }                                                                                                                  \
    FMI_API fmi_status prefix##Reset(sinew_fmu *fmu) {                                                                 \
        return sinew_fmu_reset(fmu);                                                                                   \
    }                                                                                                                  \
    FMI_API void prefix##FreeInstance(sinew_fmu *fmu) {                                                                \
        sinew_fmu_close(fmu);                                                                                          \
    }

// NOLINTEND(bugprone-macro-parentheses)

enum { FMI_MESSAGE_SIZE = 8192 };

// A logger gives some characters a meaning, unless they are doubled.
static inline const char *fmi_escape(char escaped[FMI_MESSAGE_SIZE], const char *message, const char *special) {
    char *end = escaped;
    for (; *message && end < escaped + FMI_MESSAGE_SIZE - 2; message++) {
        if (strchr(special, *message)) *end++ = *message;
        *end++ = *message;
    }
    *end = '\0';
    return escaped;
}

static inline sinew_fmu *fmi_refuse_instance(const sinew_fmu_host *host, const char *reason) {
    if (host->logger) host->log(host, FMI_ERROR, "logStatusError", reason);
    return NULL;
}

#endif
