// Run a model inside another simulator, which sets its inputs, advances it to times of its own and reads its outputs.
//
// The model takes the steps of sinew_run() whatever those times are. So the step that passes one is left open, and the
// outputs are interpolated within it. A new input ends that step there. So does any call of another header that can
// fail, which is therefore safe between these. What the calls return lasts as long as the simulation.
#ifndef SINEW_COUPLE_H
#define SINEW_COUPLE_H

#include <sinew/sinew.h>

// ---- What the model offers ----

typedef struct sinew_param_info {
    const char *name;
    const double *values;
    size_t width;
    bool calculated;  // from other params
    const char *unit; // in SI, if the model states one; else ""
} sinew_param_info;

// The params that are constant, which leaves out those that follow an input.
SINEW_API sinew_status sinew_list_params(sinew_sim *sim, const sinew_param_info **params, size_t *count);

// A given value, a wire or a param that the host replaces, or a body's `f` or `torque` that it adds to.
typedef struct sinew_input_port {
    const char *path;
    const char *sum; // the name of the variable that it adds to, or NULL
    size_t width;
    const double *starts;
    // For people; sinew_couple() does not read these.
    const char *const *labels;
    const char *unit, *doc;
} sinew_input_port;

// Fills in each port from its path. Ports serve any simulation of the same model, which then need not be prepared
// twice.
SINEW_API sinew_status sinew_find_inputs(sinew_sim *sim, sinew_input_port *ports, size_t count);

typedef struct sinew_output_port {
    const char *name; // a variable or a selection may have NULL or ""
    const char *expression;
} sinew_output_port;

// What the modules at the model's top level write to files.
SINEW_API sinew_status sinew_list_tracked(sinew_sim *sim, const sinew_output_port **ports, size_t *count);

// ---- Coupling ----

// Wires the ports into the model and prepares it; once, before the run begins. The numbers of all the input ports, in
// order, make the vector of inputs, and likewise for the outputs. After a failure, destroy the simulation.
SINEW_API sinew_status sinew_couple(sinew_sim *sim, const sinew_input_port *inputs, size_t input_count,
                                    const sinew_output_port *outputs, size_t output_count);

// One number in the vector of outputs.
typedef struct sinew_output_info {
    const char *label, *unit; // as for a Tracker's column
    size_t port;
    size_t variable; // the same for two outputs that are one number of the model
} sinew_output_info;

SINEW_API sinew_status sinew_list_outputs(sinew_sim *sim, const sinew_output_info **outputs, size_t *count);

// Places in the vector of inputs, ascending.
typedef struct sinew_input_list {
    const size_t *inputs;
    size_t count;
} sinew_input_list;

// The inputs that reach an output with no time passing, also through a tick or an Event, and whichever other values of
// the params could connect.
typedef struct sinew_feed_through {
    sinew_input_list running, at_start;
    bool indirect; // one does so through a tick, an Event, a constraint or an initial value
} sinew_feed_through;

// Gives one for each output. The model is planned anew afterwards.
SINEW_API sinew_status sinew_find_feed_through(sinew_sim *sim, const sinew_feed_through **by_output);

// ---- Running. `inputs` holds from the present time on, and ticks there see it; NULL keeps the inputs as they are.
// ----

// Goes to `time`, or to `run.end` if that is earlier. A tick within `slack` of it counts as being there, for a host
// whose sums of steps drift. If a module stops the run first, `*stopped` is set, sinew_get_progress() has the time, and
// later calls go no further.
SINEW_API sinew_status sinew_advance(sinew_sim *sim, const double *inputs, double time, double slack, bool *stopped);
SINEW_API sinew_status sinew_read_outputs(sinew_sim *sim, const double *inputs, double *outputs);
// The derivatives of the outputs by the inputs, one row for each output, with the states and held values fixed. So they
// leave out what is `indirect`. A kink has the mean of its slopes, and a jump has NaN.
SINEW_API sinew_status sinew_read_jacobian(sinew_sim *sim, const double *inputs, double *jacobian);

// As sinew_save_to_memory() and sinew_resume_from_memory(), but also within a step. With fixed steps they change no
// bit, and under error control they end the step. Only the same build of the library can restore one.
SINEW_API sinew_status sinew_take_snapshot(sinew_sim *sim, void **bytes, size_t *size);
SINEW_API sinew_status sinew_restore_snapshot(sinew_sim *sim, const void *bytes, size_t size);
// A type in use that may have private data and no SINEW_ARCHIVE hook, or else NULL. With one there may be no snapshots,
// and a tick does not see a new input of its own instant.
SINEW_API sinew_status sinew_find_unsaved_type(sinew_sim *sim, const sinew_type **type);

#endif
