// Arranging rows so that an evaluation sweeps over the model once, tile by tile, mostly along consecutive rows.
//
// A table without links, such as Body's, is cut into tiles as it stands, or as renumbered. A row with links goes to the
// first tile that it reaches, and there beside the rows whose targets continue its own.
#include "base/sort.h"
#include "model/build.h"
#include "model/cases.h"
#include "model/expand/renumber.h"

enum { HUB_DEGREE = 128, RENUMBERED_FROM = 64, TILES_IN_IDLE_CALL = 4 };

static uint32_t rows_in_tile(const sinew_model *model) {
    return model->dimensions == 1 ? 512 : 128;
}

static bool has_links(const sinew_table *table) {
    return table->type && table->links.count > 0;
}

static sinew_row_ref locate(const sinew_model *model, sinew_ref ref) {
    const sinew_array *array = model->graph->arrays.items[ref.array];
    return (sinew_row_ref){array->table->id, sinew_row_of(array, ref.element)};
}

// Fills in each link's targets by row, as the rows stand now.
static void locate_targets(sinew_model *model, sinew_table *table) {
    for (size_t k = 0; has_links(table) && k < table->links.count; k++) {
        sinew_link_slot *link = &table->links.items[k];
        if (!link->targets) link->targets = SINEW_NEW(&model->build, sinew_row_ref, table->rows);
        for (size_t j = 0; j < table->arrays.count; j++) {
            const sinew_array *array = table->arrays.items[j];
            for (uint32_t element = 0; element < array->count; element++)
                link->targets[sinew_row_of(array, element)] = locate(model, array->targets[k][element]);
        }
    }
}

static void adopt_order(sinew_model *model, sinew_table *table, const uint32_t *instance_of) {
    uint32_t row = 0;
    while (row < table->rows && instance_of[row] == row) row++;
    if (row == table->rows) return;
    table->instance_of = sinew_duplicate(&model->build, instance_of, table->rows, sizeof *instance_of);
    table->row_of = SINEW_NEW(&model->build, uint32_t, table->rows);
    for (row = 0; row < table->rows; row++) table->row_of[instance_of[row]] = row;
}

// ---- Tables without links ----

// Stores the edges that rows with two links or more make between rows of `table`, if `edges` is not NULL, and counts
// them.
static size_t list_edges(const sinew_model *model, const sinew_table *table, sinew_vertex_pair *edges) {
    size_t count = 0;
    SINEW_EACH_NAMED(sinew_named_type, type, model->spec->types) {
        const sinew_table *linked = type->table;
        for (size_t k = 1; linked && k < linked->links.count; k++) {
            const sinew_row_ref *first = linked->links.items[0].targets, *second = linked->links.items[k].targets;
            for (uint32_t row = 0; row < linked->rows; row++) {
                if (first[row].table != table->id || second[row].table != table->id) continue;
                if (edges) edges[count] = (sinew_vertex_pair){first[row].row, second[row].row};
                count++;
            }
        }
    }
    return count;
}

static bool *find_hubs(sinew_model *model, uint32_t rows, const sinew_vertex_pair *edges, size_t count) {
    uint32_t *degrees = SINEW_NEW(&model->scratch, uint32_t, rows);
    for (size_t k = 0; k < count; k++) {
        degrees[edges[k].a]++;
        degrees[edges[k].b]++;
    }
    bool *hubs = NULL;
    for (uint32_t row = 0; row < rows; row++) {
        if (degrees[row] < HUB_DEGREE) continue;
        if (!hubs) hubs = SINEW_NEW(&model->build, bool, rows);
        hubs[row] = true;
    }
    return hubs;
}

static void renumber(sinew_model *model, sinew_table *table) {
    sinew_arena mark = model->scratch;
    size_t count = list_edges(model, table, NULL);
    sinew_vertex_pair *edges = SINEW_NEW(&model->scratch, sinew_vertex_pair, count);
    if (count > 0) {
        list_edges(model, table, edges);
        table->hubs = find_hubs(model, table->rows, edges, count);
        uint32_t *order = sinew_renumber(&model->scratch, table->rows, edges, count, table->hubs);
        if (order) adopt_order(model, table, order);
    }
    sinew_rewind(&model->scratch, mark);
}

static uint32_t tiles_of(const sinew_model *model, const sinew_table *table) {
    return (table->rows + rows_in_tile(model) - 1) / rows_in_tile(model);
}

// A short table is spread over the sweep, in the hope that it runs beside the long one that it belongs with.
static void cut_into_tiles(sinew_model *model, sinew_table *table) {
    table->tile_of = SINEW_NEW(&model->build, uint32_t, table->rows);
    for (uint32_t row = 0, size = rows_in_tile(model), tiles = tiles_of(model, table); row < table->rows; row += size) {
        uint32_t tile = (uint32_t)((uint64_t)(row / size) * model->graph->tile_count / tiles);
        for (uint32_t k = row; k < row + size && k < table->rows; k++) table->tile_of[k] = tile;
    }
}

// ---- Tables with links ----

static uint32_t first_tile_reached(const sinew_model *model, const sinew_table *table, uint32_t row) {
    uint32_t best = UINT32_MAX, fallback = 0;
    for (size_t k = 0; k < table->links.count; k++) {
        sinew_row_ref target = table->links.items[k].targets[row];
        const sinew_table *reached = model->graph->tables.items[target.table];
        if (!reached->tile_of) continue;
        fallback = reached->tile_of[target.row];
        if (!(reached->hubs && reached->hubs[reached->instance_of ? reached->instance_of[target.row] : target.row]) &&
            fallback < best)
            best = fallback;
    }
    if (best == UINT32_MAX) best = fallback;
    // Finding that rows are idle takes less time than the call does, so each call has several tiles' worth.
    return sinew_has_update(table->type) && table->type->update->idle ? best - best % TILES_IN_IDLE_CALL : best;
}

static uint64_t tables_reached(const sinew_table *table, uint32_t row) {
    uint32_t signature = 0;
    for (size_t k = 0; k < table->links.count; k++)
        signature = signature * 65599 + table->links.items[k].targets[row].table;
    return (uint64_t)signature << 32;
}

static void sort_by_first_target(sinew_model *model, const sinew_table *table, sinew_keyed *rows, size_t count) {
    for (size_t k = 0; k < count; k++)
        rows[k].key = tables_reached(table, rows[k].value) | table->links.items[0].targets[rows[k].value].row;
    sinew_sort(&model->scratch, rows, count);
}

// First the runs, in which every link steps to the next row. Then the rest: each body's first spring, each body's
// second, and so on, so that at least the first link steps along.
static void order_tile(sinew_model *model, const sinew_table *table, uint32_t *order, size_t count) {
    sinew_arena mark = model->scratch;
    const sinew_row_ref *first = table->links.items[0].targets,
                        *last = table->links.items[table->links.count - 1].targets;
    sinew_keyed *rows = SINEW_NEW(&model->scratch, sinew_keyed, count);
    for (size_t k = 0; k < count; k++) rows[k].value = order[k];
    sort_by_first_target(model, table, rows, count);
    for (size_t k = 0; k < count; k++)
        rows[k].key = tables_reached(table, rows[k].value) | (last[rows[k].value].row - first[rows[k].value].row);
    sinew_sort(&model->scratch, rows, count);

    size_t left = 0;
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && rows[end].key == rows[start].key &&
               first[rows[end].value].row == first[rows[end - 1].value].row + 1)
            end++;
        for (size_t k = start; k < end; k++)
            if (end - start >= SINEW_LANES)
                *order++ = rows[k].value;
            else
                rows[left++] = rows[k];
    }
    sort_by_first_target(model, table, rows, left);
    for (size_t k = 0, rank = 0; k < left; k++) {
        rank = k > 0 && first[rows[k].value].row == first[rows[k - 1].value].row ? rank + 1 : 0;
        rows[k].key = tables_reached(table, rows[k].value) | rank;
    }
    sinew_sort(&model->scratch, rows, left);
    for (size_t k = 0; k < left; k++) order[k] = rows[k].value;
    sinew_rewind(&model->scratch, mark);
}

static void follow_targets(sinew_model *model, sinew_table *table) {
    sinew_arena mark = model->scratch;
    locate_targets(model, table);
    uint32_t *tiles = SINEW_NEW(&model->scratch, uint32_t, table->rows),
             *ends = SINEW_NEW(&model->scratch, uint32_t, model->graph->tile_count + 1);
    for (uint32_t row = 0; row < table->rows; row++) ends[(tiles[row] = first_tile_reached(model, table, row)) + 1]++;
    for (uint32_t tile = 0; tile < model->graph->tile_count; tile++) ends[tile + 1] += ends[tile];
    uint32_t *order = SINEW_NEW(&model->scratch, uint32_t, table->rows);
    for (uint32_t row = 0; row < table->rows; row++) order[ends[tiles[row]]++] = row;

    table->tile_of = SINEW_NEW(&model->build, uint32_t, table->rows);
    for (uint32_t tile = 0, start = 0; tile < model->graph->tile_count; start = ends[tile++]) {
        if (ends[tile] - start >= SINEW_LANES) order_tile(model, table, order + start, ends[tile] - start);
        for (uint32_t row = start; row < ends[tile]; row++) table->tile_of[row] = tile;
    }
    adopt_order(model, table, order);
    sinew_rewind(&model->scratch, mark);
}

static bool reaches_only_arranged(const sinew_model *model, const sinew_table *table) {
    for (size_t k = 0; k < table->links.count; k++)
        for (uint32_t row = 0; row < table->rows; row++) {
            const sinew_table *reached = model->graph->tables.items[table->links.items[k].targets[row].table];
            if (reached != table && !reached->tile_of) return false;
        }
    return true;
}

static void arrange_tiles(sinew_model *model, sinew_table **tables, size_t count) {
    for (size_t k = 0; k < count; k++) {
        locate_targets(model, tables[k]);
        if (!has_links(tables[k]) && tiles_of(model, tables[k]) > model->graph->tile_count)
            model->graph->tile_count = tiles_of(model, tables[k]);
    }
    for (size_t k = 0; k < count; k++) {
        if (has_links(tables[k])) continue;
        if (sinew_has_update(tables[k]->type) && tables[k]->rows >= RENUMBERED_FROM) renumber(model, tables[k]);
        cut_into_tiles(model, tables[k]);
    }
    // Tables that link to linked ones wait a round or two; in a ring of them, the last round takes them as they come.
    for (int round = 0; round < 3; round++)
        for (size_t k = 0; k < count; k++)
            if (!tables[k]->tile_of && (round == 2 || reaches_only_arranged(model, tables[k])))
                follow_targets(model, tables[k]);
}

// Two copies of the links to one would be a tenth of a large model's memory.
static void drop_targets_of_arrays(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        for (size_t k = 0; has_links(array->table) && k < array->table->links.count; k++)
            if (array->table->links.items[k].field.reach == SINEW_ONE) array->targets[k] = NULL;
    }
    sinew_clear(&model->linking);
}

void sinew_arrange(sinew_model *model) {
    sinew_table **tables = model->graph->tables.items;
    size_t count = model->graph->tables.count;
    model->graph->tile_count = 1;
    for (size_t k = 0; model->cases && k < count; k++) sinew_arrange_cases(model, tables[k]);
    if (!model->cases) arrange_tiles(model, tables, count);
    for (size_t k = 0; k < count; k++) locate_targets(model, tables[k]);
    drop_targets_of_arrays(model);
}
