// A run as a page that stands alone, recorded in bounded memory. Nothing here prints, so Python has it too.
#ifndef SINEW_VIEWER_RECORDING_H
#define SINEW_VIEWER_RECORDING_H

#include "../cli/json.h"
#include "viewer.h"
#include <sinew/inspect.h>

// The model must not change until the recording ends. A failure leaves its message in `sim`.
sinew_status start_recording(sinew_sim *sim, recording **made);
sinew_spectator spectator_for(recording *record);
// Frees the recording. `failure` is the run's error, or NULL.
json page_of_recording(recording *record, const char *title, const char *failure);

// The members of a page's data go between these.
void begin_page(json *page);
void end_page(json *page, const char *title);

#endif
