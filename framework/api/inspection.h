// The scene of inspect.h, and what the library keeps behind it. All of it is per build.
#ifndef SINEW_API_INSPECTION_H
#define SINEW_API_INSPECTION_H

#include "api/sim.h"

typedef struct sinew_log_tap {
    SINEW_LIST_OF(sinew_watch *) watches; // none if the observer writes no file
    size_t log;
    double *row;
} sinew_log_tap;

typedef struct sinew_logs {
    sinew_log *items;
    size_t count;
    sinew_log_tap *taps; // by observer of the timeline
} sinew_logs;

typedef struct sinew_knob_site {
    const sinew_array *array;
    const sinew_variable *variable;
    uint32_t component;
} sinew_knob_site;

typedef struct sinew_inspection {
    sinew_scene scene;
    SINEW_LIST_OF(sinew_knob) knobs;
    SINEW_LIST_OF(sinew_knob_site) knob_sites;
} sinew_inspection;

// Each fills in its part.
void sinew_inspect_logs(sinew_sim *sim, sinew_scene *scene);
void sinew_inspect_graph(sinew_sim *sim, sinew_scene *scene);
void sinew_inspect_knobs(sinew_model *model, sinew_inspection *inspection);
void sinew_read_knobs(const sinew_model *model, sinew_inspection *inspection);

// Whether the array's type adds through a link.
bool sinew_is_switchable(const sinew_array *array);

// Gives one row to the module of the timeline's observer `index`, and to the spectator.
void sinew_observe_with_spectator(sinew_sim *sim, size_t index, double time);
// Gives the spectator a frame if one is due. Returns the earlier of its next and `next`.
double sinew_show_frame(sinew_sim *sim, double time, bool closing, double next);

#endif
