#include "plan/attitudes.h"

static const sinew_node *update_of(const sinew_plan *plan, const sinew_table *table) {
    for (size_t k = 0; k < plan->passes.count; k++) {
        const sinew_node *node = plan->passes.items[k].node;
        if (node->kind == SINEW_UPDATE_NODE && node->table == table && !node->early) return node;
    }
    return NULL;
}

bool sinew_turns_by_itself(const sinew_plan *plan, const sinew_variable *attitude) {
    const sinew_table *table = attitude->table;
    const sinew_variable *rate = attitude->derivative;
    if (!sinew_is_traced(table->law) || table->links.count > 0 || rate->field.role != SINEW_OUTPUT || rate->early)
        return false;
    sinew_arena *scratch = &plan->model->scratch;
    bool *wanted = SINEW_NEW(scratch, bool, table->type->slot_count),
         *reads = SINEW_NEW(scratch, bool, table->type->slot_count);
    memset(wanted + rate->field.slot, true, rate->width);
    sinew_find_reads(table->law, wanted, NULL, NULL, reads, scratch);
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.slot && (sinew_is_computed(variable) || variable->solved) &&
            memchr(reads + variable->field.slot, true, variable->width))
            return false;
    return !reads[0] && update_of(plan, table); // the first slot is the time
}

void sinew_find_attitude_rates(sinew_plan *plan) {
    const sinew_arena mark = plan->model->scratch;
    for (size_t k = 0, known = plan->turning.count; known == 0 && k < plan->quaternions.count; k++) {
        const sinew_variable *attitude = plan->quaternions.items[k];
        if (sinew_turns_by_itself(plan, attitude))
            sinew_emit_whole_update(plan, update_of(plan, attitude->table), &plan->turning);
    }
    sinew_rewind(&plan->model->scratch, mark);
    sinew_run_calls(plan->turning.items, plan->turning.count);
    plan->evaluated = false;
}
