// What an instance holds. instance.c has its life and its variables, motion.c its simulation, and snapshot.c its
// states.
#ifndef SINEW_FMU_INSTANCE_H
#define SINEW_FMU_INSTANCE_H

#include "api/lookahead.h"
#include "engine.h"
#include "recipe.h"

typedef enum sinew_fmu_phase {
    SINEW_FMU_INSTANTIATED = 1,
    SINEW_FMU_INITIALIZING = 2,
    SINEW_FMU_STEPPING = 4,
    SINEW_FMU_STOPPED = 8, // by the model
    SINEW_FMU_TERMINATED = 16,
    SINEW_FMU_FAILED = 32,
    SINEW_FMU_UNSTARTED = SINEW_FMU_INSTANTIATED | SINEW_FMU_INITIALIZING,
    SINEW_FMU_ANY_PHASE = 63,
} sinew_fmu_phase;

typedef struct sinew_fmu_experiment {
    double start, rtol;
    double stop; // NaN if the host gave none
    double end;  // of the simulation: the stop if that is near, or else it recedes as the run reaches it
} sinew_fmu_experiment;

typedef struct sinew_fmu_input {
    sinew_handle handle;
    uint32_t number;
    double applied; // what the simulation has
} sinew_fmu_input;

struct sinew_fmu {
    sinew_fault fault;
    sinew_archive archive; // of the recipe; its arena holds all that lasts
    sinew_recipe recipe;
    sinew_fmu_host host;
    bool logs_errors, logs_events;
    const char *resources;
    SINEW_LIST_OF(void *) objects;
    SINEW_LIST_OF(const char *) plugins;
    const sinew_fmu_variable **variables; // by number

    sinew_fmu_phase phase;
    sinew_fmu_experiment experiment;
    double time, slack;
    double *numbers; // of all variables, as the host last set or may get them
    double *origins; // the same, as the simulation was built from them

    sinew_sim *sim; // NULL until it is needed, and again once something that it was built from changes
    sinew_lookahead ahead;
    SINEW_LIST_OF(sinew_fmu_input) inputs;
    const sinew_declaration *outputs;
    uint32_t *output_numbers; // by source; 0 for one that repeats another
    size_t source_count;
    bool outputs_known;
};

// Runs `work(context)` as a call of the host's, which is allowed in these phases.
fmi_status sinew_fmu_perform(sinew_fmu *fmu, const char *action, unsigned phases, void (*work)(void *), void *context);

// ---- These raise the instance's faults. ----

// Passes on a failure of the simulation.
void sinew_fmu_check(sinew_fmu *fmu, sinew_status status);
// Makes the simulation from `origins`, at its start.
void sinew_fmu_build(sinew_fmu *fmu);
void sinew_fmu_drop_sim(sinew_fmu *fmu);
// Builds it from the present numbers unless there is one, and lets all happen that belongs to the start.
void sinew_fmu_start(sinew_fmu *fmu);
// Runs to `time` within `slack`, with the inputs as they are now, or until the model stops.
void sinew_fmu_advance(sinew_fmu *fmu);
void sinew_fmu_find_outputs(sinew_fmu *fmu);

#endif
