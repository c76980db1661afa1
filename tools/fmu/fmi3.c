// The functions of FMI 3.0.
#include "fmi.h"

typedef void fmi3_logger(void *environment, fmi_status status, const char *category, const char *message);

static void log_message(const sinew_fmu_host *host, fmi_status status, const char *category, const char *message) {
    char escaped[FMI_MESSAGE_SIZE];
    ((fmi3_logger *)host->logger)(host->environment, status, category, fmi_escape(escaped, message, "#"));
}

static sinew_fmu_host host_of(const char *name, bool logging, void *environment, fmi3_logger *logger) {
    return (sinew_fmu_host){.fmi = 3,
                            .name = name ? name : "",
                            .log = log_message,
                            .logger = (void (*)(void))logger,
                            .environment = environment,
                            .logging = logging};
}

FMI_API const char *fmi3GetVersion(void) {
    return "3.0";
}

FMI_API sinew_fmu *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources, bool visible,
                                               bool logging, bool event_mode, bool early_return,
                                               const uint32_t *intermediate, size_t intermediate_count,
                                               void *environment, fmi3_logger *logger, void (*update)(void)) {
    (void)visible, (void)intermediate, (void)intermediate_count, (void)update;
    sinew_fmu_host host = host_of(name, logging, environment, logger);
    host.may_return_early = early_return;
    return event_mode ? fmi_refuse_instance(&host, "this FMU has no event mode")
                      : sinew_fmu_open(&host, token, resources);
}

FMI_API sinew_fmu *fmi3InstantiateModelExchange(const char *name, const char *token, const char *resources,
                                                bool visible, bool logging, void *environment, fmi3_logger *logger) {
    (void)token, (void)resources, (void)visible;
    const sinew_fmu_host host = host_of(name, logging, environment, logger);
    return fmi_refuse_instance(&host, "this FMU is for co-simulation only");
}

// The callbacks that follow these arguments go unused.
FMI_API __attribute__((
    alias("fmi3InstantiateModelExchange"))) __typeof__(fmi3InstantiateModelExchange) fmi3InstantiateScheduledExecution;

FMI_API fmi_status fmi3SetDebugLogging(sinew_fmu *fmu, bool on, size_t count, const char *const *categories) {
    return sinew_fmu_set_logging(fmu, on, categories, count);
}

FMI_API fmi_status fmi3EnterInitializationMode(sinew_fmu *fmu, bool has_tolerance, double tolerance, double start,
                                               bool has_stop, double stop) {
    const fmi_status status = sinew_fmu_set_up(fmu, has_tolerance ? tolerance : NAN, start, has_stop ? stop : NAN);
    return status == FMI_OK ? sinew_fmu_enter_initialization(fmu) : status;
}

FMI_API fmi_status fmi3GetFloat64(sinew_fmu *fmu, const uint32_t *references, size_t count, double *values,
                                  size_t size) {
    return sinew_fmu_get(fmu, references, count, values, size);
}

FMI_API fmi_status fmi3SetFloat64(sinew_fmu *fmu, const uint32_t *references, size_t count, const double *values,
                                  size_t size) {
    return sinew_fmu_set(fmu, references, count, values, size);
}

FMI_API fmi_status fmi3DoStep(sinew_fmu *fmu, double from, double length, bool no_going_back, bool *event_needed,
                              bool *terminate, bool *early_return, double *reached) {
    (void)no_going_back;
    const fmi_status status = sinew_fmu_step(fmu, from, length);
    if (!fmu) return status;
    *event_needed = false;
    *terminate = sinew_fmu_stopped(fmu, reached);
    *early_return = *terminate && *reached < from + length && sinew_fmu_host_of(fmu)->may_return_early;
    return status;
}

FMI_API fmi_status fmi3GetDirectionalDerivative(sinew_fmu *fmu, const uint32_t *unknowns, size_t unknown_count,
                                                const uint32_t *knowns, size_t known_count, const double *seed,
                                                size_t seed_size, double *sensitivity, size_t size) {
    return sinew_fmu_differentiate(fmu, (sinew_fmu_references){unknowns, unknown_count, size},
                                   (sinew_fmu_references){knowns, known_count, seed_size}, false, seed, sensitivity);
}

FMI_API fmi_status fmi3GetAdjointDerivative(sinew_fmu *fmu, const uint32_t *unknowns, size_t unknown_count,
                                            const uint32_t *knowns, size_t known_count, const double *seed,
                                            size_t seed_size, double *sensitivity, size_t size) {
    return sinew_fmu_differentiate(fmu, (sinew_fmu_references){unknowns, unknown_count, seed_size},
                                   (sinew_fmu_references){knowns, known_count, size}, true, seed, sensitivity);
}

FMI_PHASE_FUNCTIONS(fmi3)
FMI_STATE_FUNCTIONS(fmi3GetFMUState, fmi3SetFMUState, fmi3FreeFMUState, fmi3SerializedFMUStateSize,
                    fmi3SerializeFMUState, fmi3DeserializeFMUState)

#define OTHER_TYPE(type) FMI_NO_VARIABLES(fmi3Get##type) FMI_NO_VARIABLES(fmi3Set##type)

OTHER_TYPE(Float32)
OTHER_TYPE(Int8)
OTHER_TYPE(UInt8)
OTHER_TYPE(Int16)
OTHER_TYPE(UInt16)
OTHER_TYPE(Int32)
OTHER_TYPE(UInt32)
OTHER_TYPE(Int64)
OTHER_TYPE(UInt64)
OTHER_TYPE(Boolean)
OTHER_TYPE(String)
OTHER_TYPE(Binary)
OTHER_TYPE(Clock)

FMI_DECLINED(fmi3EnterEventMode)
FMI_DECLINED(fmi3EnterStepMode)
FMI_DECLINED(fmi3EnterConfigurationMode)
FMI_DECLINED(fmi3ExitConfigurationMode)
FMI_DECLINED(fmi3GetNumberOfVariableDependencies)
FMI_DECLINED(fmi3GetVariableDependencies)
FMI_DECLINED(fmi3GetOutputDerivatives)
FMI_DECLINED(fmi3GetIntervalDecimal)
FMI_DECLINED(fmi3GetIntervalFraction)
FMI_DECLINED(fmi3GetShiftDecimal)
FMI_DECLINED(fmi3GetShiftFraction)
FMI_DECLINED(fmi3SetIntervalDecimal)
FMI_DECLINED(fmi3SetIntervalFraction)
FMI_DECLINED(fmi3SetShiftDecimal)
FMI_DECLINED(fmi3SetShiftFraction)
FMI_DECLINED(fmi3EvaluateDiscreteStates)
FMI_DECLINED(fmi3UpdateDiscreteStates)
FMI_DECLINED(fmi3EnterContinuousTimeMode)
FMI_DECLINED(fmi3CompletedIntegratorStep)
FMI_DECLINED(fmi3SetTime)
FMI_DECLINED(fmi3SetContinuousStates)
FMI_DECLINED(fmi3GetContinuousStateDerivatives)
FMI_DECLINED(fmi3GetEventIndicators)
FMI_DECLINED(fmi3GetContinuousStates)
FMI_DECLINED(fmi3GetNominalsOfContinuousStates)
FMI_DECLINED(fmi3GetNumberOfEventIndicators)
FMI_DECLINED(fmi3GetNumberOfContinuousStates)
FMI_DECLINED(fmi3ActivateModelPartition)
