// Paths such as rack[i].hanger[*].bob.s: finding the instances that they name.
#ifndef SINEW_MODEL_BIND_PATH_H
#define SINEW_MODEL_BIND_PATH_H

#include "model/bind/term.h"

// A path part of the way along. It has a group of instances for each element of the binder, or one group for all.
typedef struct sinew_path_walk {
    const sinew_syntax **steps; // those still to take
    size_t step_count;
    sinew_array *array; // of the first instance; NULL if there is none to go by
    sinew_ref *refs;
    size_t ref_count;
    uint32_t *starts; // for a selection: by group, into `refs`. Otherwise each group is one instance.
    bool uniform;     // there is one group
    bool unknown;     // it cannot be followed yet
} sinew_path_walk;

typedef enum sinew_path_goal {
    SINEW_TO_VARIABLE,
    SINEW_TO_MODULES, // an array without an index means all its elements
} sinew_path_goal;

// Starts from the array in whose scope the first name is found. Returns false if there is none.
bool sinew_begin_path(const sinew_binder *binder, const sinew_syntax **steps, size_t count, sinew_path_goal goal,
                      sinew_path_walk *walk);
// Takes steps through children and links, until there are none left or the next one names a variable.
void sinew_follow_path(const sinew_binder *binder, sinew_path_walk *walk, sinew_path_goal goal);
// Takes the step to a child, and its index if one follows.
void sinew_enter_child(const sinew_binder *binder, sinew_path_walk *walk, sinew_path_goal goal);
// Moves from a module with a one-to-many link to its members: the first of each, or all as a selection.
void sinew_enter_members(const sinew_binder *binder, sinew_path_walk *walk, bool all);
// Gives each element of the binder a group of its own.
void sinew_spread_path(const sinew_binder *binder, sinew_path_walk *walk);
// The modules that a link or run_before names.
sinew_path_walk sinew_find_modules(const sinew_binder *binder, const sinew_value *value);

static inline size_t sinew_group_start(const sinew_path_walk *walk, size_t group) {
    return walk->starts ? walk->starts[group] : group;
}

_Noreturn void sinew_refuse_unknown_name(const sinew_binder *binder, const sinew_syntax *name, sinew_path_goal goal);
_Noreturn void sinew_refuse_unknown_member(sinew_model *model, const sinew_array *array, const sinew_syntax *name);

// ---- Indices, of arrays and of lists ----

typedef struct sinew_subscript {
    const sinew_syntax *step;
    const sinew_term *bounds[2]; // an index has the first alone; a bound left out is NULL
    sinew_term *running;         // in place of those, an index that changes
    bool from_end[2];
    bool uniform, unknown;
} sinew_subscript;

typedef struct sinew_range {
    uint32_t first, end;
} sinew_range;

sinew_subscript sinew_bind_subscript(const sinew_binder *binder, const sinew_syntax *step);
// The index of a list may change as the model runs.
sinew_subscript sinew_bind_list_subscript(const sinew_binder *binder, const sinew_syntax *step);
// What the subscript picks among `size` things for the binder's element `index`. Out of range, it raises an error if
// `strict`, and else picks nothing.
sinew_range sinew_pick(const sinew_binder *binder, const sinew_subscript *subscript, size_t index, uint32_t size,
                       bool strict);

#endif
