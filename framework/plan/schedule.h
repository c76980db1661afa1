// When and where each piece of an evaluation runs.
//
// The model is swept tile by tile, and each piece runs in the first tile where its inputs are ready, while they are
// still in the cache. Runs of tiles form subdomains, which threads share out. Work that must wait for another
// subdomain, or that adds to another subdomain's sums, goes to a later phase. None of this depends on the number of
// threads, so neither does the order of any addition.
//
// A group's update may touch any tile and share out its own work. So it runs alone, after all the tiles of a phase.
#ifndef SINEW_PLAN_SCHEDULE_H
#define SINEW_PLAN_SCHEDULE_H

#include "model/cells.h"
#include "plan/order.h"

// A piece of one pass: a block or a row of an update, rows to finish, a group, or a chunk of an expression.
typedef struct sinew_unit {
    const sinew_pass *pass;
    const uint32_t *elements; // of an expression; a table's rows follow from `first`
    uint32_t first, count;
    uint32_t repeated; // leading rows that the block before also has
    uint32_t phase, tile;
    uint64_t gathered; // a bit for each link whose targets are not consecutive
} sinew_unit;

typedef SINEW_LIST_OF(sinew_unit) sinew_units;

// Whether one call may serve both.
static inline bool sinew_run_together(const sinew_unit *a, const sinew_unit *b) {
    return a->phase == b->phase && a->tile == b->tile && a->pass->node->kind == b->pass->node->kind;
}

typedef struct sinew_schedule {
    sinew_units units;                       // by phase, then tile, then pass
    uint32_t subdomain_count, *subdomain_of; // by tile; groups have one more tile, in one more subdomain
    size_t work;                             // elements in an evaluation
} sinew_schedule;

// In scratch memory. It adds the passes that finish each table.
sinew_schedule sinew_make_schedule(sinew_model *model, sinew_passes passes);
// The units of one pass in that order, for a model of one tile.
sinew_units sinew_schedule_pass(sinew_model *model, const sinew_pass *pass);
// Appends the units of a pass, each in its home tile.
void sinew_cut(sinew_model *model, const sinew_pass *pass, sinew_units *units);

// As sinew_variable_at(), which it spares if the cell is in the `recent` one. That may be NULL.
static inline const sinew_variable *sinew_variable_near(const sinew_model *model, uint32_t cell,
                                                        const sinew_variable **recent) {
    if (!*recent || cell - (*recent)->cell >= (*recent)->width * (*recent)->table->stride)
        *recent = sinew_variable_at(model, cell);
    return *recent;
}

#endif
