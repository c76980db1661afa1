// Calls for the update of a group: all members of one instance at once, as columns in the order of the link.
#ifndef SINEW_PLAN_GROUP_H
#define SINEW_PLAN_GROUP_H

#include "plan/plan.h"

// The call must have the plan's threads to itself. Without a plan it uses none. Its working memory lies in the
// emitter's arena.
sinew_call sinew_emit_group(sinew_emitter *emitter, sinew_plan *plan, const sinew_node *node, uint32_t instance);

typedef struct sinew_group_changes {
    double *cells; // of what it reads; those of its results are written or added to these
    size_t stride;
    const sinew_pair_record *records; // or NULL
    bool renews;                      // it gives the changes in the new records, in place of those in the results
    sinew_pair_record *new_records;
    size_t new_count;
} sinew_group_changes;

// Runs the SINEW_TANGENT_GROUP of such a call, in scratch memory.
void sinew_run_group_tangent(sinew_call whole, sinew_group_changes *changes);
// How many numbers the group reads.
size_t sinew_group_width(const sinew_node *node, size_t instance);

static inline bool sinew_has_records(const sinew_node *node) {
    return node->member && sinew_remembers_pairs(node->member->table->type);
}

bool sinew_records_pairs(const sinew_plan *plan);
// At the end of an accepted step. Unless its own evaluations have `drafted` the records, this makes one more.
void sinew_record_pairs(sinew_plan *plan, bool drafted);

// Lists the limiters whose update is for one member at a time.
void sinew_add_plain_limiters(sinew_plan *plan);
bool sinew_limiters_read_wires(const sinew_plan *plan);
// If they do, call this with the states and the time moved on by a nudge, before each sinew_find_step_limit().
void sinew_note_nudged_values(sinew_plan *plan);
// The shortest time that any group gives at the present states and time.
double sinew_find_step_limit(sinew_plan *plan, double nudge);
// The longest fixed step that resolves all that the groups could ever meet, with their inputs as they are.
double sinew_step_for_all(sinew_plan *plan);
bool sinew_step_suits_all(sinew_plan *plan, double step);
// Follows that, and any nudge. Fails if a group needs the next step to be shorter.
void sinew_check_step_need(sinew_plan *plan, double step, double nudge);
void sinew_check_groups(sinew_plan *plan);

#endif
