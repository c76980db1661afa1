// A live model: its simulation, what the user has changed, and its pace.
#ifndef SINEW_VIEWER_SESSION_H
#define SINEW_VIEWER_SESSION_H

#include "frame.h"
#include "plots.h"
#include "viewer.h"
#include <sys/stat.h>

typedef enum change_kind { NEW_PARAM, NEW_INPUT, SWITCHED } change_kind;

// Kept so that it can be made again after a reset.
typedef struct change {
    change_kind kind;
    char *path;
    double value;
} change;

// The numbers of a dragged body, written again at every step.
typedef struct grip {
    sinew_handle handles[2 * SINEW_MAX_DIMENSIONS];
    double numbers[2 * SINEW_MAX_DIMENSIONS];
    size_t count;
} grip;

// A file that the model has read, and how it was then.
typedef struct watched {
    char *path;
    struct stat status;
} watched;

typedef struct session {
    live_source source;
    watched *files; // the model's own, then all that its latest loading read
    size_t file_count;
    sinew_sim *sim; // the latest that could be built, or NULL
    frame_layout layout;
    plots *plots;
    change *changes;
    size_t change_count;
    grip grip;
    char error[4096];
    size_t version, runs; // these rise when the scene must be sent again, and when the time starts again

    bool playing, endless;
    double duration;        // as the model gives it
    double speed;           // simulated seconds for each second
    double steps_per_frame; // replaces the speed unless 0
    double time_owed, steps_owed;
    double reach;           // the simulated time that one call covers in a moment
    double clock, attended; // by seconds_now(): the latest advance, and the latest frame
} session;

// ---- session.c. A failure leaves its message in `error`, and the simulation as it was. ----

// Builds the model with the changes so far. It goes on from the present state if asked to and able.
bool rebuild(session *live, bool going_on);
// Call it after any change that makes a new scene.
bool adopt_scene(session *live);
// Starts again, without the changes, if a file of the model is not as it was.
void reload_if_saved(session *live);
void apply_change(session *live, change_kind kind, const char *path, double value);
// Puts a position where the user holds it. `velocity` names the one to hold with it, or is NULL.
void hold(session *live, const char *position, const double *numbers, const char *velocity, bool keep_velocity);
bool restore_grip(session *live);
// Returns whether `status` is SINEW_OK.
bool succeeded(session *live, const sinew_sim *sim, sinew_status status);
void end_session(session *live);

// ---- pacing.c ----

void play(session *live);
void step_once(session *live);
// Runs for a moment towards the clock. Returns whether it is still behind.
bool advance(session *live);

// ---- protocol.c ----

// The value of a parameter of the request, or NULL.
typedef const char *parameter_reader(void *request, const char *name);
// Returns false if there is no such resource, or the parameters make no sense.
bool answer(session *live, bool posted, const char *resource, parameter_reader *parameter, void *request, json *out);

#endif
