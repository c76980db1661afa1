// A live model: its simulation, what the user has changed, and its pace.
#ifndef SINEW_VIEWER_SESSION_H
#define SINEW_VIEWER_SESSION_H

#include "changes.h"
#include "frame.h"
#include "plots.h"
#include "sources.h"
#include "viewer.h"

// The numbers of a dragged body, written again at every step.
typedef struct grip {
    sinew_handle handles[2 * SINEW_MAX_DIMENSIONS];
    double numbers[2 * SINEW_MAX_DIMENSIONS];
    size_t count;
    double renewed; // by seconds_now(): when the page last said that it holds on
} grip;

typedef struct session {
    live_source source;
    sources files;
    sinew_sim *sim; // the latest that could be built, or NULL
    frame_layout layout;
    plots *plots;
    changes changes;
    grip grip;
    char file_error[4096]; // for as long as the files are wrong; builds then read the copies
    char error[4096];      // of the run, or of the latest change
    char notice[1024];     // of changes that were dropped
    size_t version, runs;  // these rise when the scene must be sent again, and when the time starts again

    bool playing, endless;
    bool stopped;           // by the model itself, so that it can only start again
    bool paced;             // by the user
    double duration;        // as the model gives it
    double speed;           // simulated seconds for each second
    double steps_per_frame; // replaces the speed unless 0
    double time_owed, steps_owed;
    double reach;           // the simulated time that one call covers in a moment
    double clock, attended; // by seconds_now(): the latest advance, and the latest frame
} session;

// ---- session.c. A failure leaves its message in `error`, and the simulation as it was. ----

// Reads the files, and starts the model with the changes that still fit it.
bool load_model(session *live);
void reload_if_saved(session *live);
// Builds the model with the changes so far. It goes on from the present state if asked to and able.
bool rebuild(session *live, bool going_on);
// Call it after any change that makes a new scene.
bool adopt_scene(session *live);
void apply_change(session *live, change_kind kind, const char *path, double value);
// Goes back to the file's value at this path, or with NULL at every one.
void undo_change(session *live, const char *path);
// Puts a position where the user holds it. `velocity` names the one to hold with it, or is NULL.
void hold(session *live, const char *position, const double *numbers, const char *velocity, bool keep_velocity);
// For a thing that stays where it is put, which is a change to the model.
void move_anchor(session *live, const char *position, const double *numbers);
bool restore_grip(session *live);
// Returns whether `status` is SINEW_OK.
bool succeeded(session *live, const sinew_sim *sim, sinew_status status);
void end_session(session *live);

// ---- pacing.c ----

// The speed that shows a run in about 20 seconds. It may run the simulation for a moment.
double first_speed(sinew_sim *sim);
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
