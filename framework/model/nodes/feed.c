#include "model/nodes/feed.h"

#include "model/hooks/hook.h"
#include "model/nodes/update.h"

#include <math.h>

static bool stays_constant(const sinew_model *model, const sinew_variable *variable, uint32_t cell) {
    return variable->field.role == SINEW_PRIVATE || variable->field.fixed ||
           (variable->field.role == SINEW_INPUT && !variable->assigned &&
            model->graph->origins[cell] <= SINEW_CONSTANT &&
            !(variable->field.inferred && model->graph->origins[cell] == SINEW_UNGIVEN));
}

// With NaN for all that may change. Without `values`, what the constants of some row might settle counts as settled.
static bool law_reads(sinew_model *model, const sinew_law *law, const sinew_variable *input, const double *values) {
    const sinew_table *table = input->table;
    const size_t count = table->type->slot_count;
    bool *wanted = SINEW_NEW(&model->scratch, bool, 3 * count), *fixed = wanted + count, *reads = fixed + count;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t slot = variable->field.slot; slot > 0 && slot < variable->field.slot + variable->width; slot++) {
            wanted[slot] = law->subject == SINEW_OF_INIT ? sinew_is_initialised(variable)
                                                         : variable->field.role == SINEW_OUTPUT && variable->read;
            fixed[slot] = values ? !isnan(values[slot])
                                 : variable->field.fixed || (variable->field.role == SINEW_INPUT && variable != input);
        }
    sinew_find_reads(law, wanted, fixed, values, reads, &model->scratch);
    return memchr(reads + input->field.slot, true, input->width) != NULL;
}

static bool is_withheld(sinew_model *model, const sinew_variable *input, uint32_t row) {
    const sinew_table *table = input->table;
    sinew_arena mark = model->scratch;
    double *self = SINEW_NEW(&model->scratch, double, table->type->slot_count);
    for (size_t slot = 0; slot < table->type->slot_count; slot++) self[slot] = NAN;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t component = 0; variable->field.slot > 0 && component < variable->width; component++) {
            uint32_t cell = sinew_cell_of(variable, component, row);
            if (stays_constant(model, variable, cell))
                self[variable->field.slot + component] = model->state.cells[cell];
        }
    sinew_complete_struct(table->type, model->dimensions, self);
    bool withheld = !input->field.feeds_through || !input->field.feeds_through(self);
    if (withheld && sinew_is_traced(table->law)) withheld = !law_reads(model, table->law, input, self);
    if (withheld && sinew_is_traced(table->init_law)) withheld = !law_reads(model, table->init_law, input, self);
    sinew_rewind(&model->scratch, mark);
    return withheld;
}

// Whether the outputs that are read depend on it, but only in branches that a row's constants may rule out.
static bool may_be_ruled_out(sinew_model *model, const sinew_variable *input) {
    const sinew_table *table = input->table;
    if (!sinew_is_traced(table->law) || input->field.role != SINEW_INPUT || !input->wired || !input->field.slot)
        return false;
    sinew_arena mark = model->scratch;
    double *unknown = SINEW_NEW(&model->scratch, double, table->type->slot_count);
    for (size_t slot = 0; slot < table->type->slot_count; slot++) unknown[slot] = NAN;
    const bool may = law_reads(model, table->law, input, unknown) && !law_reads(model, table->law, input, NULL);
    sinew_rewind(&model->scratch, mark);
    return may;
}

void sinew_judge_feed_through(sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        sinew_table *table = model->graph->tables.items[k];
        SINEW_EACH_NAMED(sinew_variable, input, table->variable_names) {
            if (!input->field.feeds_through && !may_be_ruled_out(model, input)) continue;
            input->withheld = SINEW_NEW(&model->build, bool, table->rows);
            for (uint32_t row = 0; row < table->rows; row++)
                table->withholds |= input->withheld[row] = is_withheld(model, input, row);
        }
    }
}

bool sinew_feed_through_changed(sinew_model *model, const sinew_variable *written, uint32_t cell) {
    const sinew_table *table = written->table;
    uint32_t row = sinew_row_of_cell(written, cell);
    SINEW_EACH_NAMED(sinew_variable, input, table->variable_names)
        if (input->withheld && input->withheld[row] != is_withheld(model, input, row)) return true;
    return false;
}
