// The functions of FMI 2.0, whose booleans are ints.
#include "fmi.h"

typedef void fmi2_logger(void *environment, const char *name, fmi_status status, const char *category,
                         const char *format, ...);

typedef struct fmi2_callbacks {
    fmi2_logger *logger;
    void *(*allocate)(size_t count, size_t size);
    void (*release)(void *memory);
    void (*step_finished)(void *environment, fmi_status status);
    void *environment;
} fmi2_callbacks;

enum { CO_SIMULATION = 1 };
enum { LAST_SUCCESSFUL_TIME = 2, TERMINATED = 3 };

// The message is its own format, since some hosts cannot read further arguments.
static void log_message(const sinew_fmu_host *host, fmi_status status, const char *category, const char *message) {
    char escaped[FMI_MESSAGE_SIZE];
    ((fmi2_logger *)host->logger)(host->environment, host->name, status, category, fmi_escape(escaped, message, "#%"));
}

FMI_API const char *fmi2GetTypesPlatform(void) {
    return "default";
}

FMI_API const char *fmi2GetVersion(void) {
    return "2.0";
}

FMI_API sinew_fmu *fmi2Instantiate(const char *name, int type, const char *guid, const char *resources,
                                   const fmi2_callbacks *callbacks, int visible, int logging) {
    (void)visible;
    const sinew_fmu_host host = {.fmi = 2,
                                 .name = name ? name : "",
                                 .log = log_message,
                                 .logger = callbacks ? (void (*)(void))callbacks->logger : NULL,
                                 .environment = callbacks ? callbacks->environment : NULL,
                                 .logging = logging};
    if (type != CO_SIMULATION) return fmi_refuse_instance(&host, "this FMU is for co-simulation only");
    return sinew_fmu_open(&host, guid, resources);
}

FMI_API fmi_status fmi2SetDebugLogging(sinew_fmu *fmu, int on, size_t count, const char *const *categories) {
    return sinew_fmu_set_logging(fmu, on, categories, count);
}

FMI_API fmi_status fmi2SetupExperiment(sinew_fmu *fmu, int has_tolerance, double tolerance, double start, int has_stop,
                                       double stop) {
    return sinew_fmu_set_up(fmu, has_tolerance ? tolerance : NAN, start, has_stop ? stop : NAN);
}

FMI_API fmi_status fmi2EnterInitializationMode(sinew_fmu *fmu) {
    return sinew_fmu_enter_initialization(fmu);
}

FMI_API fmi_status fmi2GetReal(sinew_fmu *fmu, const uint32_t *references, size_t count, double *values) {
    return sinew_fmu_get(fmu, references, count, values, count);
}

FMI_API fmi_status fmi2SetReal(sinew_fmu *fmu, const uint32_t *references, size_t count, const double *values) {
    return sinew_fmu_set(fmu, references, count, values, count);
}

FMI_API fmi_status fmi2GetDirectionalDerivative(sinew_fmu *fmu, const uint32_t *unknowns, size_t unknown_count,
                                                const uint32_t *knowns, size_t known_count, const double *seed,
                                                double *sensitivity) {
    return sinew_fmu_differentiate(fmu, (sinew_fmu_references){unknowns, unknown_count, unknown_count},
                                   (sinew_fmu_references){knowns, known_count, known_count}, false, seed, sensitivity);
}

// The host learns of a stop by asking for the two statuses below.
FMI_API fmi_status fmi2DoStep(sinew_fmu *fmu, double from, double length, int no_going_back) {
    (void)no_going_back;
    const fmi_status status = sinew_fmu_step(fmu, from, length);
    return status == FMI_OK && sinew_fmu_stopped(fmu, &(double){0}) ? FMI_DISCARD : status;
}

FMI_API fmi_status fmi2GetRealStatus(const sinew_fmu *fmu, int kind, double *value) {
    if (!fmu || kind != LAST_SUCCESSFUL_TIME) return FMI_DISCARD;
    sinew_fmu_stopped(fmu, value);
    return FMI_OK;
}

FMI_API fmi_status fmi2GetBooleanStatus(const sinew_fmu *fmu, int kind, int *value) {
    if (!fmu || kind != TERMINATED) return FMI_DISCARD;
    *value = sinew_fmu_stopped(fmu, &(double){0});
    return FMI_OK;
}

// The others tell of steps that run in the background.
#define NO_STATUS(name)                                                                                                \
    FMI_API fmi_status name(void) {                                                                                    \
        return FMI_DISCARD;                                                                                            \
    }

NO_STATUS(fmi2GetStatus)
NO_STATUS(fmi2GetIntegerStatus)
NO_STATUS(fmi2GetStringStatus)

FMI_PHASE_FUNCTIONS(fmi2)
FMI_STATE_FUNCTIONS(fmi2GetFMUstate, fmi2SetFMUstate, fmi2FreeFMUstate, fmi2SerializedFMUstateSize,
                    fmi2SerializeFMUstate, fmi2DeSerializeFMUstate)

FMI_NO_VARIABLES(fmi2GetInteger)
FMI_NO_VARIABLES(fmi2SetInteger)
FMI_NO_VARIABLES(fmi2GetBoolean)
FMI_NO_VARIABLES(fmi2SetBoolean)
FMI_NO_VARIABLES(fmi2GetString)
FMI_NO_VARIABLES(fmi2SetString)

FMI_DECLINED(fmi2SetRealInputDerivatives)
FMI_DECLINED(fmi2GetRealOutputDerivatives)
FMI_DECLINED(fmi2CancelStep)
