#include "plan/finish.h"

#include <sinew/machinery.h>

typedef struct stretch {
    double *first;
    size_t count;
} stretch;

typedef struct finish_call {
    sinew_sink *const *sink;
    SINEW_LIST_OF(sinew_segment) segments;
    SINEW_LIST_OF(stretch) sums;
} finish_call;

SINEW_INLINE void finish(const finish_call *call) {
    (*call->sink)->take(*call->sink, call->segments.items, call->segments.count);
    for (size_t k = 0; k < call->sums.count; k++) {
        double *cell = call->sums.items[k].first;
        size_t left = call->sums.items[k].count;
        for (; left >= SINEW_LANES; left -= SINEW_LANES, cell += SINEW_LANES) {
            for (size_t lane = 0; lane < SINEW_LANES; lane++) cell[lane] = 0;
            SINEW_KEEP_SCALAR(left);
        }
        for (; left > 0; left--) {
            *cell++ = 0;
            SINEW_KEEP_SCALAR(left);
        }
    }
}

SINEW_FOR_EACH_ISA(SINEW_KERNEL_OF, finish)
static sinew_kernel *const finishers[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, finish);

static void add_rows_to_finish(sinew_plan *plan, finish_call *call, const sinew_table *table, uint32_t first,
                               uint32_t count) {
    double *cells = plan->model->cells;
    if (first + count == table->rows && first % SINEW_LANES == 0 && table->rows >= SINEW_LANES)
        count += -count % SINEW_LANES;    // take in the padding, to end on a whole vector
    bool packed = count == table->stride; // so the components follow each other
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t component = 0; component < (packed ? 1 : variable->width); component++) {
            stretch own = {&cells[sinew_cell_of(variable, component, first)], packed ? count * variable->width : count};
            if (variable->field.role == SINEW_SUM) SINEW_APPEND(&plan->arena, call->sums, own);
            if (variable->field.role == SINEW_STATE)
                SINEW_APPEND(&plan->arena, call->segments,
                             (sinew_segment){own.first, &cells[sinew_cell_of(variable->derivative, component, first)],
                                             own.count});
        }
}

const sinew_unit *sinew_emit_finishing(sinew_plan *plan, const sinew_unit *first, const sinew_unit *end,
                                       sinew_call calls[2]) {
    finish_call *call = SINEW_NEW(&plan->arena, finish_call, 1);
    call->sink = plan->jobs ? &plan->slabs[plan->slab_of[first->tile]].sink : &plan->sink;
    const sinew_unit *unit = first;
    while (unit < end && sinew_run_together(first, unit)) {
        sinew_unit rows = *unit++;
        for (; unit < end && sinew_run_together(first, unit) && unit->pass == rows.pass &&
               unit->first == rows.first + rows.count;
             unit++)
            rows.count += unit->count;
        add_rows_to_finish(plan, call, rows.pass->node->table, rows.first, rows.count);
    }
    calls[0] = calls[1] = (sinew_call){finishers[plan->isa], call};
    return unit;
}
