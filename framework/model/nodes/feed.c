#include "model/nodes/feed.h"

#include "model/hooks/hook.h"

#include <math.h>

static bool stays_constant(const sinew_model *model, const sinew_variable *variable, uint32_t cell) {
    return variable->field.role == SINEW_PRIVATE ||
           (variable->field.role == SINEW_INPUT && !variable->assigned && model->origins[cell] <= SINEW_CONSTANT);
}

static bool is_withheld(sinew_model *model, const sinew_variable *input, uint32_t row) {
    const sinew_table *table = input->table;
    sinew_arena mark = model->scratch;
    double *self = SINEW_NEW(&model->scratch, double, table->type->slot_count);
    for (size_t slot = 0; slot < table->type->slot_count; slot++) self[slot] = NAN;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t component = 0; variable->field.slot > 0 && component < variable->width; component++) {
            uint32_t cell = sinew_cell_of(variable, component, row);
            if (stays_constant(model, variable, cell)) self[variable->field.slot + component] = model->cells[cell];
        }
    sinew_unmark_address(table, self);
    bool withheld = !input->field.feeds_through(self);
    sinew_rewind(&model->scratch, mark);
    return withheld;
}

void sinew_judge_feed_through(sinew_model *model) {
    for (size_t k = 0; k < model->tables.count; k++) {
        sinew_table *table = model->tables.items[k];
        SINEW_EACH_NAMED(sinew_variable, input, table->variable_names) {
            if (!input->field.feeds_through) continue;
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
