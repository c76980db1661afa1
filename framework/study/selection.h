// A path to set that names several elements, such as bead[*].m, taken apart into a path for each.
#ifndef SINEW_STUDY_SELECTION_H
#define SINEW_STUDY_SELECTION_H

#include "model/bind/path.h"

typedef struct sinew_selection {
    const sinew_syntax **steps;
    size_t step_count;
    SINEW_LIST_OF(const char *) paths; // none unless it names several elements
    uint64_t digest;                   // of which they are
} sinew_selection;

// The path is the key of `entry`, and the model is built. A wrong path is left for the model to refuse.
sinew_selection sinew_take_apart(sinew_model *model, sinew_arena *arena, const sinew_value *entry);
// Refuses a build of the model in which the path names other elements.
void sinew_check_selection(sinew_model *model, const sinew_selection *selection);

#endif
