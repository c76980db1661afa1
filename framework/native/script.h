// A script: single updates and scalar operations, with numbered slots in place of addresses.
#ifndef SINEW_NATIVE_SCRIPT_H
#define SINEW_NATIVE_SCRIPT_H

#include "native/plugin.h"
#include "plan/plan.h"

// Where the source of a type's update is, if it can be inlined.
typedef struct sinew_type_source {
    const sinew_type *type;
    const char *carried;               // a file of the library's, or else
    const sinew_loaded_plugin *plugin; // or neither
} sinew_type_source;

typedef struct sinew_slot {
    double *home;
    bool cell;  // it outlasts the script
    bool input; // read before it is written
    bool written;
} sinew_slot;

#define SINEW_NO_SLOT UINT32_MAX

typedef struct sinew_action {
    const sinew_type_source *source; // NULL for an operation
    bool full;
    sinew_opcode opcode;
    // An operation's result and three operands; or one for each slot of the module's struct, with the time first.
    const uint32_t *slots;
} sinew_action;

static inline size_t sinew_slot_count_of(const sinew_action *action) {
    return action->source ? action->source->type->slot_count : 4;
}

typedef struct sinew_state_slots {
    uint32_t state, rate;
} sinew_state_slots;

typedef struct sinew_script {
    SINEW_LIST_OF(sinew_slot) slots;
    SINEW_LIST_OF(sinew_action) actions;
    SINEW_LIST_OF(sinew_state_slots) flows; // in the order in which the states may be overwritten
    size_t weight;                          // roughly, the time to compile it
    uint32_t *lookup;                       // of slots plus one, by a hash of their homes
    size_t lookup_size;
} sinew_script;

// Everything here is in scratch memory, but for what the slots' homes point to.
typedef struct sinew_scribe {
    sinew_plan *plan;
    sinew_type_source *sources; // by table
} sinew_scribe;

// At most one plugin is inlined, since the names and macros of two could meet.
sinew_scribe sinew_make_scribe(sinew_plan *plan, const sinew_plugins *plugins);
static inline bool sinew_is_inlined(const sinew_type_source *source) {
    return source->carried || source->plugin;
}

// What a call would add to a script's weight; 0 if it cannot be inlined.
size_t sinew_weight_of(const sinew_scribe *scribe, sinew_call call);
void sinew_add_to_script(const sinew_scribe *scribe, sinew_script *script, sinew_call call);
// A script for each case, or one if there are none, that finds all the rates; they differ only in their homes. NULL if
// the plan cannot be written so within that weight.
sinew_script *sinew_script_rates(const sinew_scribe *scribe, size_t most_weight);

#endif
