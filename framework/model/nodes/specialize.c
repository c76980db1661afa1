#include "model/nodes/specialize.h"

#include <sinew/elementary.h>

// Tests for equality are not watched.
static size_t count_switches(const sinew_graph *graph) {
    size_t count = 0;
    for (const sinew_graph_node *node = graph->nodes.items; node < graph->nodes.items + graph->nodes.count; node++)
        count += node->kind == SINEW_GRAPH_OPERATION &&
                 (node->opcode == SINEW_OP_C_LESS || node->opcode == SINEW_OP_C_LESS_EQUAL);
    return count;
}

// Writing such an input costs a new build. So it must be 0 or infinite, which is no value that someone is varying.
static bool is_settled(const sinew_model *model, const sinew_variable *variable) {
    const sinew_field *field = &variable->field;
    if (!field->slot || field->shape != SINEW_REAL) return false;
    const double number = model->state.cells[variable->cell];
    const bool plain =
        field->role == SINEW_INPUT && !field->inferred && !variable->started && sinew_stays_constant(variable);
    bool settled = field->fixed || (plain && (number == 0 || isinf(number)));
    for (uint32_t row = 0; settled && row < variable->table->rows; row++)
        settled = sinew_bits_of(model->state.cells[variable->cell + row]) == sinew_bits_of(number);
    return settled;
}

static size_t switches_left(sinew_model *model, const sinew_law *law, const bool *fixed, const double *values) {
    const sinew_law special = sinew_specialize_law(law, fixed, values, &model->scratch, &model->scratch);
    return count_switches(&special.graph);
}

// It counts only on the inputs that rule a switch out.
static void specialize(sinew_model *model, sinew_table *table) {
    const sinew_law *law = table->special_law = table->law;
    if (!sinew_is_traced(law) || count_switches(&law->graph) == 0) return;
    bool *fixed = SINEW_NEW(&model->scratch, bool, law->type->slot_count);
    double *values = SINEW_NEW(&model->scratch, double, law->type->slot_count);
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (is_settled(model, variable))
            fixed[variable->field.slot] = true, values[variable->field.slot] = model->state.cells[variable->cell];
    const size_t fewest = switches_left(model, law, fixed, values);
    if (fewest == count_switches(&law->graph)) return;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        if (!fixed[variable->field.slot] || variable->field.fixed) continue;
        fixed[variable->field.slot] = false;
        fixed[variable->field.slot] = variable->settles = switches_left(model, law, fixed, values) > fewest;
    }
    const sinew_law special = sinew_specialize_law(law, fixed, values, &model->build, &model->scratch);
    table->special_law = sinew_duplicate(&model->build, &special, 1, sizeof special);
}

void sinew_specialize_laws(sinew_model *model) {
    const sinew_arena mark = model->scratch;
    for (size_t k = 0; k < model->graph->tables.count; k++) specialize(model, model->graph->tables.items[k]);
    sinew_rewind(&model->scratch, mark);
}
