// Cutting a pass into units.
#include "base/sort.h"
#include "model/cells.h"
#include "plan/program.h"
#include "plan/schedule.h"

// ---- Tables ----

enum { MOST_GATHERED_WHOLE = 48 }; // rows; up to here, one call that gathers everything beats several that need not

// A bit for each link whose target in this row does not follow that in the row before.
static uint64_t breaks_at(const sinew_table *table, uint32_t row) {
    uint64_t breaks = 0;
    for (size_t k = 0; k < table->links.count; k++)
        breaks |= (uint64_t)(table->links.items[k].targets[row].row != table->links.items[k].targets[row - 1].row + 1)
                  << k;
    return breaks;
}

// A last block that would be short starts early and repeats some rows, so kernels never see rows that are not there.
static void add_blocks(sinew_model *model, const sinew_pass *pass, uint32_t first, uint32_t end, sinew_units *units) {
    const sinew_table *table = pass->node->table;
    for (uint32_t row = first; row < end; row += SINEW_LANES) {
        uint32_t start = end - row < SINEW_LANES ? end - SINEW_LANES : row;
        sinew_unit unit = {
            .pass = pass, .first = start, .count = SINEW_LANES, .repeated = row - start, .tile = table->tile_of[row]};
        if (table->rows <= MOST_GATHERED_WHOLE && !model->cases) unit.gathered = UINT64_MAX;
        for (uint32_t lane = 1; lane < SINEW_LANES; lane++) unit.gathered |= breaks_at(table, start + lane);
        SINEW_APPEND(&model->scratch, *units, unit);
    }
}

// The rows from `first` to `end` are in one tile and link to the same tables.
static void cut_update(sinew_model *model, const sinew_pass *pass, uint32_t first, uint32_t end, sinew_units *units) {
    const sinew_table *table = pass->node->table;
    for (uint32_t row = first; end - first < SINEW_LANES && row < end; row++)
        SINEW_APPEND(&model->scratch, *units,
                     (sinew_unit){.pass = pass, .first = row, .count = 1, .tile = table->tile_of[row]});
    for (uint32_t row = first, next; end - first >= SINEW_LANES && row < end; row = next) {
        next = row + 1;
        while (next < end && breaks_at(table, next) == 0) next++;
        if (next - row < SINEW_LANES) next = end - row < SINEW_LANES ? end : row + SINEW_LANES;
        add_blocks(model, pass, row, next, units);
    }
}

static void cut_table(sinew_model *model, const sinew_pass *pass, sinew_units *units) {
    const sinew_table *table = pass->node->table;
    bool finishing = pass->node->kind == SINEW_FINISH_NODE;
    for (size_t k = 0; k < pass->count;) {
        uint32_t first = sinew_pass_element(pass, k++), end = first + 1;
        while (k < pass->count && sinew_pass_element(pass, k) == end && table->tile_of[end] == table->tile_of[first] &&
               (finishing ? end - first < SINEW_LANES : sinew_links_alike(table, first, end)))
            k++, end++;
        if (finishing)
            SINEW_APPEND(
                &model->scratch, *units,
                (sinew_unit){.pass = pass, .first = first, .count = end - first, .tile = table->tile_of[first]});
        else
            cut_update(model, pass, first, end, units);
    }
}

// ---- Expressions ----

// The cells that say where an expression's elements belong: those it gives a value, or else the first that it reads.
static const uint32_t *guiding_cells(const sinew_node *node) {
    for (size_t k = 0; !node->variable && k < node->terms.count; k++)
        if (node->terms.items[k]->kind == SINEW_LOAD && !node->terms.items[k]->uniform)
            return node->terms.items[k]->cells;
    return node->targets;
}

static uint32_t tile_of_cell(const sinew_model *model, uint32_t cell, const sinew_variable **recent) {
    const sinew_variable *variable = sinew_variable_near(model, cell, recent);
    return variable ? variable->table->tile_of[sinew_row_of_cell(variable, cell)] : 0;
}

static void cut_expression(sinew_model *model, const sinew_pass *pass, sinew_units *units) {
    const uint32_t *guide = guiding_cells(pass->node);
    const sinew_variable *recent = pass->node->variable;
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, pass->count);
    sinew_keyed *sorted = SINEW_NEW(&model->scratch, sinew_keyed, pass->count);
    for (size_t k = 0; k < pass->count; k++) {
        uint32_t element = sinew_pass_element(pass, k);
        sorted[k] = (sinew_keyed){
            (uint64_t)tile_of_cell(model, guide[element], &recent) << 32 | pass->node->targets[element], element};
    }
    sinew_sort(&model->scratch, sorted, pass->count);
    for (size_t first = 0, end = 0; first < pass->count; first = end) {
        uint32_t tile = (uint32_t)(sorted[first].key >> 32);
        for (; end < pass->count && end - first < SINEW_WIRE_CHUNK && sorted[end].key >> 32 == tile; end++)
            elements[end] = sorted[end].value;
        SINEW_APPEND(
            &model->scratch, *units,
            (sinew_unit){.pass = pass, .elements = elements + first, .count = (uint32_t)(end - first), .tile = tile});
    }
}

void sinew_cut(sinew_model *model, const sinew_pass *pass, sinew_units *units) {
    if (pass->node->table)
        cut_table(model, pass, units);
    else if (pass->node->solving)
        SINEW_APPEND(&model->scratch, *units, (sinew_unit){.pass = pass, .count = (uint32_t)pass->count});
    else if (pass->node->member)
        for (size_t k = 0; k < pass->count; k++)
            SINEW_APPEND(&model->scratch, *units,
                         (sinew_unit){.pass = pass, .first = sinew_pass_element(pass, k), .count = 1});
    else
        cut_expression(model, pass, units);
}
