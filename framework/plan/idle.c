#include "plan/idle.h"

#include "solve/stage.h"

typedef struct skipping {
    sinew_program update, additions;
    sinew_sink *const *sink;
    sinew_sink stage; // what a stage's sink looks like
    SINEW_LIST_OF(sinew_segment) segments;
    bool idle;    // the kernel has found it so, and stored nothing
    bool resting; // it has been in every stage of this step so far
} skipping;

static bool keeps_to_itself(const sinew_table *table) {
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        const sinew_variable *rate = variable->derivative;
        if (variable->field.role == SINEW_SUM || variable->early) return false;
        if (rate && (variable->read || rate->read || rate->field.role != SINEW_OUTPUT)) return false;
    }
    return true;
}

const bool *sinew_find_skippable(const sinew_plan *plan) {
    bool *skippable = SINEW_NEW(&plan->model->scratch, bool, plan->model->graph->tables.count);
    for (size_t k = 0; plan->jobs && k < plan->passes.count; k++) {
        const sinew_pass *pass = &plan->passes.items[k];
        const sinew_table *table = pass->node->table;
        if (pass->node->kind == SINEW_UPDATE_NODE && !pass->elements && pass->needed && !pass->full)
            skippable[table->id] = table->type->update->idle && keeps_to_itself(table);
    }
    return skippable;
}

// The first stage must still save the states. What the stages add up is left until it is no longer zero.
static bool rest(skipping *own, const sinew_advance *stage) {
    const bool rested = own->resting && !stage->first;
    own->resting = own->idle && (rested || stage->first);
    for (size_t k = 0; own->resting != rested && k < own->segments.count; k++) {
        const sinew_segment part = own->segments.items[k];
        const ptrdiff_t offset = part.states - stage->states;
        if (rested)
            memset(stage->change + offset, 0, part.count * sizeof(double));
        else
            memcpy(stage->before + offset, part.states, part.count * sizeof(double));
    }
    return own->resting;
}

static void run_or_skip(const void *data) {
    skipping *own = (skipping *)data;
    sinew_sink *sink = *own->sink;
    own->idle = false;
    sinew_run_calls(own->update.items, own->update.count);
    if (!own->idle) sinew_run_calls(own->additions.items, own->additions.count);
    if (sink->take == own->stage.take && rest(own, &((sinew_stage *)sink)->advance)) return;
    for (size_t k = 0; own->idle && k < own->segments.count; k++)
        memset((double *)own->segments.items[k].rates, 0, own->segments.items[k].count * sizeof(double));
    sink->take(sink, own->segments.items, own->segments.count);
}

static void add_rows(sinew_plan *plan, skipping *own, const sinew_table *table, uint32_t first, uint32_t end) {
    double *cells = plan->model->state.cells;
    SINEW_EACH_NAMED(sinew_variable, state, table->variable_names)
        for (uint32_t k = 0; state->derivative && k < state->width; k++)
            SINEW_APPEND(&plan->arena, own->segments,
                         (sinew_segment){&cells[sinew_cell_of(state, k, first)],
                                         &cells[sinew_cell_of(state->derivative, k, first)], end - first});
}

sinew_call sinew_skip_when_idle(sinew_plan *plan, const sinew_unit *first, const sinew_unit *end, sinew_call update,
                                sinew_block_batch *batch) {
    skipping *own = SINEW_NEW(&plan->arena, skipping, 1);
    own->sink = &plan->subdomains[plan->subdomain_of[first->tile]].sink;
    own->stage = sinew_stage_sink(plan->isa);
    if (batch) {
        const sinew_program *steps = update.data;
        own->update = (sinew_program){steps->items, steps->count - batch->adders, 0};
        own->additions = (sinew_program){steps->items + own->update.count, batch->adders, 0};
        batch->batch.idle = &own->idle;
    } else {
        SINEW_APPEND(&plan->arena, own->update, update);
    }
    for (const sinew_unit *unit = first; unit < end;) {
        const uint32_t start = unit->first + unit->repeated;
        uint32_t row = start;
        for (; unit < end && unit->first + unit->repeated == row; unit++) row = unit->first + unit->count;
        add_rows(plan, own, first->pass->node->table, start, row);
    }
    return (sinew_call){run_or_skip, own};
}
