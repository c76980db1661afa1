// A frame: the time, and then each component of the columns that it carries, packed.
#ifndef SINEW_VIEWER_FRAME_H
#define SINEW_VIEWER_FRAME_H

#include "../cli/json.h"
#include <sinew/inspect.h>

// How much is carried. The larger the scene, the less.
typedef enum frame_detail { ALL_EXACTLY, ALL_VARIABLES, DRAWN_VARIABLES, NO_ARROWS } frame_detail;

typedef struct frame_layout {
    const sinew_scene *scene;
    frame_detail detail;
    size_t size; // in bytes
} frame_layout;

// A live page keeps one frame, and so can afford arrows at any size.
frame_layout lay_out_frame(const sinew_scene *scene, bool live);
void pack_frame(const frame_layout *layout, unsigned char *bytes, double time, const double *numbers);
// Writes the member "scene": all that the page needs besides frames and plots.
void describe_scene(json *out, const frame_layout *layout, const double *numbers);
// Writes the member "knobValues", for the knobs of that scene.
void describe_knob_values(json *out, const sinew_scene *scene);

// For describe_scene().
bool is_shown(const sinew_kind *kind);
bool is_sent(const frame_layout *layout, const sinew_column *column);
size_t precision_of(const frame_layout *layout, const sinew_kind *kind, const sinew_column *column);

#endif
