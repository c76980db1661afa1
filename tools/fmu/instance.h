// What an instance holds. instance.c has its life and its variables, motion.c its simulation, derivatives.c its
// Jacobian, and snapshot.c its states.
#ifndef SINEW_FMU_INSTANCE_H
#define SINEW_FMU_INSTANCE_H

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

struct sinew_fmu {
    fmu_scope scope;
    sinew_recipe recipe;
    sinew_fmu_host host;
    bool logs_errors, logs_events;
    const char *resources;
    FMU_LIST_OF(void *) objects;
    FMU_LIST_OF(const char *) plugins;
    const sinew_fmu_variable **variables; // by number

    sinew_fmu_phase phase;
    sinew_fmu_experiment experiment;
    double time;
    double *numbers; // of all variables, as the host last set or may get them
    double *origins; // the same, as the simulation was built from them

    sinew_sim *sim;  // NULL until it is needed, and again once something that it was built from changes
    double *outputs; // the library's vector, of which `numbers` leaves out repeats
    const sinew_fmu_variable *first_output;
    double *jacobian; // of that vector by the inputs; from malloc, once it is asked for
    enum { SINEW_FMU_NOTHING, SINEW_FMU_OUTPUTS, SINEW_FMU_JACOBIAN } known; // each with those before it
};

// Runs `work(context)` as a call of the host's, which is allowed in these phases.
fmi_status sinew_fmu_perform(sinew_fmu *fmu, const char *action, unsigned phases, void (*work)(void *), void *context);

// ---- These raise errors in the instance's scope. ----

// Passes on a failure of the simulation, and drops it.
void sinew_fmu_check(sinew_fmu *fmu, sinew_status status);
// Makes the simulation from `origins`, at its start.
void sinew_fmu_build(sinew_fmu *fmu);
void sinew_fmu_drop_sim(sinew_fmu *fmu);
// Builds it from the present numbers unless there is one, and lets all happen that belongs to the start.
void sinew_fmu_start(sinew_fmu *fmu);

// ---- These come at every step, so they set up no jump: they record the error and return false. ----

// Runs to `time` within the slack, with the inputs as they are now, or until the model stops.
bool sinew_fmu_advance(sinew_fmu *fmu, double slack);
bool sinew_fmu_find_outputs(sinew_fmu *fmu);

#endif
