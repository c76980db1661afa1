// A fixture is a row that many link to and whose states cannot move, such as a wall without mass. Nothing passes
// through it, so it has no memory, and each island can have a copy.
#include "island/needs.h"

enum { FEWEST_LINKS = 9 }; // so that few rows have to be looked at

// Fills in the slots that are known, and says whether all but the sums are constant.
static bool load_constants(const sinew_work *work, const sinew_table *table, uint32_t row, double *slots, bool *known) {
    const sinew_model *model = work->model;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        const sinew_role role = variable->field.role;
        if (!variable->field.slot || (role == SINEW_SUM && variable->read)) return false;
        for (uint32_t k = 0; role != SINEW_SUM && role != SINEW_OUTPUT && k < variable->width; k++) {
            const uint32_t cell = sinew_cell_of(variable, k, row);
            if (model->graph->origins[cell] == SINEW_WIRED || sinew_is_held(work, variable, cell)) return false;
            if (variable->is_derivative && model->state.cells[cell] != 0) return false;
            slots[variable->field.slot + k] = model->state.cells[cell];
            known[variable->field.slot + k] = true;
        }
    }
    return true;
}

static bool is_fixture(const sinew_work *work, const sinew_table *table, uint32_t row) {
    sinew_arena *scratch = &work->model->scratch;
    const size_t count = table->type->slot_count;
    double *slots = SINEW_NEW(scratch, double, count);
    bool *known = SINEW_NEW(scratch, bool, 3 * count), *wanted = known + count, *reads = wanted + count;
    if (!load_constants(work, table, row, slots, known)) return false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        if (variable->field.role == SINEW_SUM && variable->is_derivative) return false;
        if (variable->field.role == SINEW_OUTPUT && (variable->read || variable->is_derivative))
            memset(wanted + variable->field.slot, true, variable->width);
        for (uint32_t k = 0; variable->field.role == SINEW_SUM && k < variable->width; k++)
            slots[variable->field.slot + k] = 1; // a push, which turns down most rows before the law is read
    }
    sinew_run_update(table->type, work->model->dimensions, slots);
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t k = 0; variable->is_derivative && k < variable->width; k++)
            if (slots[variable->field.slot + k] != 0) return false;
    sinew_find_reads(table->law, wanted, known, slots, reads, scratch);
    for (size_t slot = 0; slot < count; slot++)
        if (reads[slot] && !known[slot]) return false;
    return true;
}

static const uint8_t *count_links(const sinew_work *work) {
    const sinew_model *model = work->model;
    uint8_t *counts = SINEW_NEW(&work->model->scratch, uint8_t, work->row_count);
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        for (const sinew_link_slot *link = table->links.items; link < table->links.items + table->links.count; link++)
            for (uint32_t row = 0; link->targets && row < table->rows; row++) {
                uint8_t *count = &counts[work->table_firsts[link->targets[row].table] + link->targets[row].row];
                *count += *count < FEWEST_LINKS;
            }
    }
    return counts;
}

static void release(sinew_work *work, const sinew_table *table, uint32_t row) {
    work->traits[work->table_firsts[table->id] + row] = SINEW_FIXTURE;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t k = 0;
             variable->field.role != SINEW_SUM && variable->field.role != SINEW_OUTPUT && k < variable->width; k++)
            SINEW_APPEND(&work->model->scratch, work->fixed_cells, sinew_cell_of(variable, k, row));
}

void sinew_find_fixtures(sinew_work *work) {
    sinew_model *model = work->model;
    const uint8_t *counts = count_links(work);
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        if (!sinew_is_traced(table->law) || table->links.count > 0 || table->data_slot) continue;
        for (uint32_t row = 0, vertex = work->table_firsts[k]; row < table->rows; row++, vertex++) {
            if (counts[vertex] < FEWEST_LINKS || work->traits[vertex] != (SINEW_HAS_MEMORY | SINEW_LIVELY)) continue;
            const sinew_arena mark = model->scratch;
            const bool found = is_fixture(work, table, row);
            sinew_rewind(&model->scratch, mark);
            if (found) release(work, table, row);
        }
    }
}
