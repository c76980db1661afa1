// Calls for the update of a group: all members of one instance at once, as columns in the order of the link.
#ifndef SINEW_PLAN_GROUP_H
#define SINEW_PLAN_GROUP_H

#include "model/keep/pair_memory.h"
#include "plan/plan.h"

// Members whose numbers lie in consecutive cells.
typedef struct sinew_stretch {
    double *cells, *buffer;
    uint32_t member, count, slot;
} sinew_stretch;

typedef SINEW_LIST_OF(sinew_stretch) sinew_stretches;

// The data of such a call.
typedef struct sinew_group_call {
    sinew_group group; // first, so that a service can get from it to the rest
    const sinew_type *type;
    sinew_model *model;
    sinew_arena *arena;
    const sinew_plan *plan;
    sinew_pair_store pairs;
    double **columns, **rates;      // by slot
    bool *moves;                    // likewise: it is read, and may change within a step
    bool wired, assigned, computed; // is something that it reads
    sinew_stretches reads, writes, adds;
    sinew_stretches in_place;        // reads that need no copy
    SINEW_LIST_OF(double *) results; // the columns that it writes or adds to
    void *data;
    double draft_time;                    // of its spare records
    SINEW_LIST_OF(const double *) absent; // the columns that no member has
} sinew_group_call;

// The call must have the plan's threads to itself. Without a plan it uses none. Its working memory lies in the
// emitter's arena.
sinew_call sinew_emit_group(sinew_emitter *emitter, sinew_plan *plan, const sinew_node *node, uint32_t instance);

// Brings the columns and the records that it reads up to date with the cells.
void sinew_gather_group(sinew_group_call *call);

typedef struct sinew_group_changes {
    double *cells; // of what it reads; those of its results are written or added to these
    size_t stride;
} sinew_group_changes;

// The columns of the changes in what it reads. These two use scratch memory.
double **sinew_gather_group_changes(sinew_group_call *call, sinew_group_changes changes);
// Runs its SINEW_TANGENT_GROUP.
void sinew_run_group_tangent(sinew_call whole, sinew_group_changes changes);
// How many numbers the group reads.
size_t sinew_group_width(const sinew_node *node, size_t instance);

static inline bool sinew_has_pair_switches(const sinew_node *node) {
    return node->member && sinew_switches_pairs(node->member->table->type);
}

bool sinew_records_pairs(const sinew_plan *plan);
// At the end of a fixed step. Unless its own evaluations have `drafted` the records, this makes one more.
void sinew_record_pairs(sinew_plan *plan, bool drafted);

// Lists the limiters whose update is for one member at a time.
void sinew_add_plain_limiters(sinew_plan *plan);
bool sinew_limiters_read_wires(const sinew_plan *plan);
// If they do, call this with the states and the time moved on by a nudge, before each sinew_find_step_limit().
void sinew_note_nudged_values(sinew_plan *plan);
// Whether any has a SINEW_LIMIT_STEP in place of switches.
bool sinew_limits_steps(const sinew_plan *plan);
// The shortest time that those give at the present states and time. A search that locates nothing needs that `of_all`.
double sinew_find_step_limit(sinew_plan *plan, double nudge, bool of_all);
// The longest fixed step that resolves all that the groups could ever meet, with their inputs as they are.
double sinew_step_for_all(sinew_plan *plan);
bool sinew_step_suits_all(sinew_plan *plan, double step);
// Follows that, and any nudge. Fails if a group needs the next step to be shorter.
void sinew_check_step_need(sinew_plan *plan, double step, double nudge);
void sinew_check_groups(sinew_plan *plan);

#endif
