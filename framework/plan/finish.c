#include "plan/finish.h"

#include <sinew/machinery.h>

typedef SINEW_LIST_OF(sinew_segment) segments;

typedef struct finish_call {
    sinew_sink *const *sink;
    segments segments, sums; // a sum is its own rate
} finish_call;

SINEW_INLINE void finish(const finish_call *call) {
    (*call->sink)->take(*call->sink, call->segments.items, call->segments.count);
    for (size_t k = 0; k < call->sums.count; k++) {
        double *cell = call->sums.items[k].states;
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
    double *cells = plan->model->state.cells;
    if (first + count == table->rows && first % SINEW_LANES == 0 && table->rows >= SINEW_LANES)
        count += -count % SINEW_LANES;    // take in the padding, to end on a whole vector
    bool packed = count == table->stride; // so the components follow each other
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t component = 0; component < (packed ? 1 : variable->width); component++) {
            const bool is_state = variable->field.role == SINEW_STATE;
            if (!is_state && variable->field.role != SINEW_SUM) break;
            const sinew_segment own = {
                &cells[sinew_cell_of(variable, component, first)],
                &cells[sinew_cell_of(is_state ? variable->derivative : variable, component, first)],
                packed ? count * variable->width : count};
            SINEW_APPEND(&plan->model->scratch, *(is_state ? &call->segments : &call->sums), own);
        }
}

static void keep(sinew_plan *plan, segments *list) {
    if (list->count > 0) list->items = sinew_duplicate(&plan->arena, list->items, list->count, sizeof *list->items);
}

// From scratch memory.
static sinew_call keep_call(sinew_plan *plan, finish_call call) {
    keep(plan, &call.segments);
    keep(plan, &call.sums);
    return (sinew_call){finishers[plan->isa], sinew_duplicate(&plan->arena, &call, 1, sizeof call)};
}

const sinew_unit *sinew_emit_finishing(sinew_plan *plan, const sinew_unit *first, const sinew_unit *end,
                                       const bool *skippable, sinew_call calls[2]) {
    finish_call call[2] = {0};
    call[0].sink = call[1].sink = plan->jobs ? &plan->subdomains[plan->subdomain_of[first->tile]].sink : &plan->sink;
    const sinew_unit *unit = first;
    while (unit < end && sinew_run_together(first, unit)) {
        sinew_unit rows = *unit++;
        for (; unit < end && sinew_run_together(first, unit) && unit->pass == rows.pass &&
               unit->first == rows.first + rows.count;
             unit++)
            rows.count += unit->count;
        const sinew_table *table = rows.pass->node->table;
        for (int full = skippable[table->id]; full < 2; full++)
            add_rows_to_finish(plan, &call[full], table, rows.first, rows.count);
    }
    calls[0] = keep_call(plan, call[0]);
    calls[1] = call[1].segments.count == call[0].segments.count ? calls[0] : keep_call(plan, call[1]);
    return unit;
}

// ---- Leaving some rows to others ----

bool sinew_is_finishing(const sinew_plan *plan, sinew_call call) {
    return call.run == finishers[plan->isa];
}

sinew_sink *const *sinew_sink_of_finishing(sinew_call call) {
    return ((const finish_call *)call.data)->sink;
}

// Returns whether a segment held them all.
static bool cut_out(sinew_arena *scratch, segments *list, const double *first, size_t count) {
    segments left = {0};
    bool found = false;
    for (size_t k = 0; k < list->count; k++) {
        const sinew_segment whole = list->items[k];
        const bool holds = first >= whole.states && first + count <= whole.states + whole.count;
        const size_t start = holds ? (size_t)(first - whole.states) : whole.count, end = start + count;
        if (start > 0) SINEW_APPEND(scratch, left, (sinew_segment){whole.states, whole.rates, start});
        if (end < whole.count)
            SINEW_APPEND(scratch, left, (sinew_segment){whole.states + end, whole.rates + end, whole.count - end});
        found |= holds;
    }
    *list = left;
    return found;
}

bool sinew_finish_others(sinew_plan *plan, sinew_call call, const sinew_table *table, uint32_t first, uint32_t count,
                         sinew_call *others) {
    sinew_model *model = plan->model;
    const sinew_arena mark = model->scratch;
    finish_call left = *(const finish_call *)call.data;
    bool found = true;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        const sinew_role role = variable->field.role;
        for (uint32_t k = 0; (role == SINEW_STATE || role == SINEW_SUM) && k < variable->width; k++)
            found &= cut_out(&model->scratch, role == SINEW_STATE ? &left.segments : &left.sums,
                             &model->state.cells[sinew_cell_of(variable, k, first)], count);
    }
    *others = found && left.segments.count + left.sums.count > 0 ? keep_call(plan, left) : (sinew_call){0};
    sinew_rewind(&model->scratch, mark);
    return found;
}
