// The viewer: one web page, which plays a recorded run, plots a sweep, or shows a live model.
// These functions print their own errors. In a build without the viewer each of them is refused.
#ifndef SINEW_VIEWER_H
#define SINEW_VIEWER_H

#include "../cli/text.h"
#include <sinew/fit.h>
#include <sinew/linear.h>
#include <sinew/sweep.h>

#define VIEWER_LACKING                                                                                                 \
    "this sinew was built without the viewer; install libmicrohttpd, run 'npm ci' in tools/viewer "                    \
    "with Node 18 or later, and build with -Dviewer=enabled"

// Refuses a page that could not be written, or that would replace an input or an output of `sim`. It touches nothing.
sinew_status check_page(sinew_sim *sim, const char *path);

// ---- A replay ----

typedef struct recording recording;

// Records `sim` from now on, in bounded memory.
sinew_status begin_recording(sinew_sim *sim, recording **made);
// Writes the page, unless `path` is NULL, and frees the recording. `failure` is the run's error, or NULL.
sinew_status finish_recording(sinew_sim *sim, recording *record, const char *path, const char *title,
                              const char *failure);

// ---- A sweep ----

enum { MOST_FAILED_CASES = 2000 };

// The first cases that failed: row after row, the number of each and then its inputs.
typedef struct failed_cases {
    double *numbers;
    size_t count;
} failed_cases;

// Writes a page that plots the cases that `result` kept. `sim` only says which files are taken.
sinew_status write_sweep_page(sinew_sim *sim, const char *path, const char *title, const sinew_sweep_result *result,
                              failed_cases failed);

// ---- A linear model ----

// `loop` is where one was opened, or NULL.
sinew_status write_linear_page(sinew_sim *sim, const char *path, const char *title, const sinew_linear_model *linear,
                               const char *loop, words notes);

// ---- A fit ----

sinew_status write_fit_page(sinew_sim *sim, const char *path, const char *title, const sinew_fit_request *request,
                            const sinew_fit_result *found);

// ---- A live view ----

typedef struct live_source {
    const char *path; // of the model, which is opened again when it changes
    // Each loads its part into a new simulation, or prints why it cannot. The first may be NULL.
    sinew_status (*load_plugins)(sinew_sim *sim, const void *context);
    sinew_status (*open)(sinew_sim *sim, const void *context);
    const void *context;
} live_source;

// Prints the address, and serves it until the process is interrupted. Port 0 is any that is free.
sinew_status serve_live_view(live_source source, uint16_t port);

#endif
