// What the user has changed in a live model, kept so that it can be made again in each new build.
#ifndef SINEW_VIEWER_CHANGES_H
#define SINEW_VIEWER_CHANGES_H

#include "../cli/json.h"
#include <sinew/inspect.h>

// An input is a knob, or else one number of a dragged anchor. A switch is 1 while it is on.
typedef enum change_kind { NEW_PARAM, SWITCHED, NEW_INPUT } change_kind;

typedef struct change {
    change_kind kind;
    char *path;
    double value, original; // the latter is the file's
    bool uneven;            // it scales elements that differ
    bool lost;              // the latest build had no place for it
} change;

typedef struct changes {
    change *items;
    size_t count;
} changes;

const sinew_knob *knob_at(const sinew_scene *scene, const char *path);

change *find_change(const changes *list, change_kind kind, const char *path);
// Its values are those that `sim` has now.
change *add_change(changes *list, sinew_sim *sim, change_kind kind, const char *path);
void remove_change(changes *list, change *gone);
void release_changes(changes *list);

// A param can be given only to a simulation that has not run.
sinew_status make_change(sinew_sim *sim, const change *wanted, double value);
sinew_status give_params(const changes *list, sinew_sim *sim);
// Makes the others in a new build, and marks those that it refuses. If it goes on `from` another run, they get their
// values there, since an Event may have had the last word.
void give_inputs(const changes *list, sinew_sim *sim, sinew_sim *from);
// For a model that was saved: takes its values as the originals, marks what it lacks, and drops what it now says
// itself.
void compare_with_file(changes *list, sinew_sim *unchanged);
// Drops the marked ones, and names them in `notice`.
void drop_lost(changes *list, char *notice, size_t size);

// Writes the member "changes".
void describe_changes(json *out, const changes *list);

#endif
