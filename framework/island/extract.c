#include "island/extract.h"

#include "model/cells.h"
#include "model/hooks/instants.h"
#include "model/table.h"

#include <sinew/elementary.h>

enum { ROWS_IN_TILE = 256 };

// Some of the island's vertices, which belong to one table or node.
typedef struct run {
    const sinew_keyed *vertices;
    uint32_t count, first; // the vertex of the whole's row or element 0
} run;

static uint32_t item_of(run some, size_t k) {
    return (uint32_t)some.vertices[k].key - some.first;
}

static run run_at(const sinew_extractor *job, size_t start, uint32_t first, uint32_t end) {
    run found = {job->vertices.items + start, 0, first};
    while (start + found.count < job->vertices.count && found.vertices[found.count].key < end) found.count++;
    return found;
}

sinew_extractor *sinew_make_extractor(const sinew_partition *partition) {
    const sinew_work *work = &partition->work;
    sinew_model *whole = work->model;
    sinew_arena *scratch = &whole->scratch;
    sinew_extractor job = {.partition = partition,
                           .work = work,
                           .whole = whole,
                           .most_alternatives = 1,
                           .cells = SINEW_NEW(scratch, uint32_t, whole->graph->cell_count),
                           .taken = SINEW_NEW(scratch, uint32_t, work->count),
                           .places = SINEW_NEW(scratch, uint32_t, work->count),
                           .stepped = SINEW_NEW(scratch, uint32_t, work->row_count),
                           .on_seam = SINEW_NEW(scratch, uint32_t, work->row_count),
                           .tables = SINEW_NEW(scratch, sinew_table *, whole->graph->tables.count),
                           .nodes = SINEW_NEW(scratch, sinew_node *, work->nodes.count),
                           .formulas = SINEW_NEW(scratch, sinew_formula *, work->nodes.count)};
    for (size_t k = 0; whole->graph->triggers && k < whole->graph->triggers->conditions.count; k++)
        if (whole->graph->triggers->conditions.items[k].alternative_count > job.most_alternatives)
            job.most_alternatives = whole->graph->triggers->conditions.items[k].alternative_count;
    return sinew_duplicate(scratch, &job, 1, sizeof job);
}

static void take(sinew_extractor *job, uint32_t vertex) {
    if (job->taken[vertex] != job->stamp) SINEW_APPEND(&job->whole->scratch, job->vertices, (sinew_keyed){vertex, 0});
    job->taken[vertex] = job->stamp;
}

static void take_stepped(sinew_extractor *job, const uint32_t *rows, size_t count) {
    for (size_t k = 0; k < count; k++) {
        job->stepped[rows[k]] = job->stamp;
        take(job, rows[k]);
    }
}

static void gather_vertices(sinew_extractor *job) {
    const sinew_batch_of_parts *batch = job->batch;
    sinew_needs needs = {0};
    take_stepped(job, batch->rows.items, job->is_trial ? batch->copyable : batch->rows.count);
    take_stepped(job, batch->ghosts.items, batch->ghosts.count);
    for (size_t k = 0; k < job->vertices.count; k++) {
        const uint32_t vertex = (uint32_t)job->vertices.items[k].key;
        needs.count = 0;
        (sinew_is_boundary(job, vertex) ? sinew_append_links : sinew_append_needs)(job->work, vertex, &needs);
        for (size_t j = 0; j < needs.count; j++)
            if (!needs.items[j].memory || batch->is_patch) take(job, needs.items[j].vertex);
    }
    sinew_sort(&job->whole->scratch, job->vertices.items, job->vertices.count);
}

// ---- Arrays ----

static sinew_array *add_array(const sinew_extractor *job, sinew_array *whole, sinew_table *table, size_t room) {
    sinew_model *island = job->island;
    sinew_array *array = SINEW_NEW(&island->build, sinew_array, 1);
    *array = (sinew_array){.name = whole->name,
                           .written = whole->written,
                           .declaration = whole->declaration,
                           .parent = whole->parent,
                           .type = whole->type,
                           .counted = whole->counted,
                           .off = whole->off,
                           .counts_rows = whole->counts_rows,
                           .waives_steps = whole->waives_steps,
                           .needs_steps = whole->needs_steps,
                           .is_members = whole->is_members,
                           .single = whole->single,
                           .id = (uint32_t)island->graph->arrays.count,
                           .table = table,
                           .whole = whole,
                           .originals = SINEW_NEW(&island->build, uint32_t, room)};
    SINEW_APPEND(&island->build, island->graph->arrays, array);
    return array;
}

static void add_owners(const sinew_extractor *job, sinew_array *members) {
    sinew_arena *build = &job->island->build;
    sinew_array *owners = members->parent = add_array(job, members->whole->parent, members->table, members->count);
    owners->members = members;
    members->starts = SINEW_NEW(build, uint32_t, members->count + 1);
    members->parents = SINEW_NEW(build, uint32_t, members->count);
    for (uint32_t k = 0; k < members->count; k++) {
        const uint32_t owner = sinew_parent_element(members->whole, members->originals[k]);
        if (k == 0 || owner != owners->originals[owners->count - 1]) owners->originals[owners->count++] = owner;
        members->parents[k] = owners->count - 1;
        members->starts[owners->count] = k + 1;
    }
}

static void add_arrays(const sinew_extractor *job, const sinew_table *whole, sinew_table *table, run rows) {
    sinew_arena *build = &job->island->build;
    sinew_keyed *instances = SINEW_NEW(&job->whole->scratch, sinew_keyed, rows.count);
    for (uint32_t row = 0; row < rows.count; row++)
        instances[row] =
            (sinew_keyed){whole->instance_of ? whole->instance_of[item_of(rows, row)] : item_of(rows, row), row};
    sinew_sort(&job->whole->scratch, instances, rows.count);
    table->row_of = whole->row_of ? SINEW_NEW(build, uint32_t, rows.count) : NULL;
    table->instance_of = whole->row_of ? SINEW_NEW(build, uint32_t, rows.count) : NULL;
    for (uint32_t k = 0; whole->row_of && k < rows.count; k++)
        table->instance_of[table->row_of[k] = instances[k].value] = k;
    for (uint32_t first = 0, end = 0; first < rows.count; first = end) {
        sinew_array *from =
            job->whole->graph->arrays.items[sinew_ref_at(whole, item_of(rows, instances[first].value)).array];
        while (end < rows.count && instances[end].key < from->first + from->count) end++;
        sinew_array *array = add_array(job, from, table, end - first);
        array->first = first;
        array->count = end - first;
        array->instants = from->instants ? SINEW_NEW(build, sinew_instants, array->count) : NULL;
        for (uint32_t k = 0; k < array->count; k++) {
            array->originals[k] = (uint32_t)instances[first + k].key - from->first;
            if (from->instants) array->instants[k] = from->instants[array->originals[k]];
        }
        if (array->is_members) add_owners(job, array);
        SINEW_APPEND(build, table->arrays, array);
    }
}

sinew_ref sinew_extracted_ref(const sinew_extractor *job, const sinew_array *array, uint32_t element) {
    return sinew_ref_at(job->tables[array->table->id], job->places[sinew_vertex_of(job->work, array, element)]);
}

// ---- Tables ----

static bool *flags_of(sinew_arena *build, const bool *whole, run rows) {
    bool *own = whole ? SINEW_NEW(build, bool, rows.count) : NULL;
    for (uint32_t row = 0; whole && row < rows.count; row++) own[row] = whole[item_of(rows, row)];
    return own;
}

static void add_variables(const sinew_extractor *job, const sinew_table *whole, sinew_table *table, run rows) {
    sinew_arena *build = &job->island->build;
    const size_t count = whole->variables.count;
    sinew_variable *variables = SINEW_NEW(build, sinew_variable, count);
    table->variables.items = SINEW_NEW(build, sinew_variable *, count);
    table->variables.count = count;
    for (size_t k = 0; k < count; k++) {
        const sinew_variable *from = whole->variables.items[k];
        sinew_variable *variable = table->variables.items[k] = &variables[k];
        *variable = *from;
        variable->table = table;
        if (from->hidden && from->field.timing == SINEW_WHEN)
            variable->width = job->most_alternatives * SINEW_MEMORY_SLOTS;
        variable->constant = NULL; // its cells have the values
        if (from->derivative) variable->derivative = &variables[from->derivative->index];
        if (from->early) variable->early = &variables[from->early->index];
        variable->withheld = flags_of(build, from->withheld, rows);
        variable->solved = flags_of(build, from->solved, rows);
        variable->current = flags_of(build, from->current, rows);
        sinew_names_add(build, &table->variable_names, &variable->entry, from->field.name);
    }
}

static void add_table(const sinew_extractor *job, const sinew_table *whole, run rows) {
    sinew_model *island = job->island;
    sinew_table *table = job->tables[whole->id] = SINEW_NEW(&island->build, sinew_table, 1);
    *table = (sinew_table){.id = (uint32_t)island->graph->tables.count,
                           .name = whole->name,
                           .type = whole->type,
                           .law = whole->law,
                           .special_law = whole->special_law,
                           .init_law = whole->init_law,
                           .rows = rows.count,
                           .data_slot = whole->data_slot,
                           .tile_of = SINEW_NEW(&island->build, uint32_t, rows.count),
                           .off = whole->off,
                           .withholds = whole->withholds};
    SINEW_APPEND(&island->build, island->graph->tables, table);
    for (uint32_t row = 0; row < rows.count; row++) {
        job->places[rows.vertices[row].key] = row;
        table->tile_of[row] = whole->tile_of[item_of(rows, row)];
    }
    add_variables(job, whole, table, rows);
    add_arrays(job, whole, table, rows);
}

static void add_links(const sinew_extractor *job, const sinew_table *whole, run rows) {
    sinew_model *island = job->island;
    sinew_table *table = job->tables[whole->id];
    for (size_t k = 0; whole->type && k < whole->links.count; k++) {
        sinew_link_slot link = whole->links.items[k];
        link.fitted_table = NULL;
        link.fitted = SINEW_NEW(&island->build, sinew_variable *, link.port_count);
        link.targets = SINEW_NEW(&island->build, sinew_row_ref, rows.count);
        for (uint32_t row = 0; row < rows.count; row++) {
            const sinew_row_ref target = whole->links.items[k].targets[item_of(rows, row)];
            link.targets[row] = (sinew_row_ref){job->tables[target.table]->id,
                                                job->places[job->work->table_firsts[target.table] + target.row]};
        }
        SINEW_APPEND(&island->build, table->links, link);
    }
    for (size_t k = 0; table->links.count > 0 && k < table->arrays.count; k++) {
        sinew_array *array = table->arrays.items[k];
        array->targets = SINEW_NEW(&island->build, sinew_ref *, table->links.count);
        for (size_t j = 0; j < table->links.count; j++) {
            array->targets[j] = SINEW_NEW(&island->build, sinew_ref, array->count);
            for (uint32_t element = 0; element < array->count; element++) {
                const sinew_row_ref target = table->links.items[j].targets[sinew_row_of(array, element)];
                array->targets[j][element] = sinew_ref_at(island->graph->tables.items[target.table], target.row);
            }
        }
    }
}

// The whole's tiles keep their order, and are merged until they are full again.
static void merge_tiles(const sinew_extractor *job) {
    sinew_model *island = job->island;
    uint32_t low = UINT32_MAX, high = 0, most = 0;
    for (sinew_table **table = island->graph->tables.items;
         table < island->graph->tables.items + island->graph->tables.count; table++) {
        if ((*table)->tile_of[0] < low) low = (*table)->tile_of[0];
        if ((*table)->tile_of[(*table)->rows - 1] > high) high = (*table)->tile_of[(*table)->rows - 1];
        if ((*table)->rows > most && (*table)->links.count == 0) most = (*table)->rows;
    }
    const uint32_t span = high - low + 1, full = most * (island->dimensions == 1 ? 1 : 2) / ROWS_IN_TILE + 1;
    island->graph->tile_count = span < full ? span : full;
    for (sinew_table **table = island->graph->tables.items;
         table < island->graph->tables.items + island->graph->tables.count; table++)
        for (uint32_t *tile = (*table)->tile_of; tile < (*table)->tile_of + (*table)->rows; tile++)
            *tile = (uint32_t)((uint64_t)(*tile - low) * island->graph->tile_count / span);
}

// ---- Cells ----

static void pair_cells(sinew_extractor *job, uint32_t own, uint32_t whole) {
    while (job->origins.count <= own) SINEW_APPEND(&job->whole->scratch, job->origins, 0);
    job->origins.items[own] = whole;
    job->cells[whole] = own;
}

static void fill_variable(sinew_extractor *job, const sinew_variable *from, run rows, sinew_island_map *map) {
    const sinew_model *whole = job->whole;
    sinew_model *island = job->island;
    sinew_variable *variable = job->tables[from->table->id]->variables.items[from->index];
    for (uint32_t component = 0; component < variable->width; component++)
        for (uint32_t row = 0; row < rows.count; row++) {
            const uint32_t own = sinew_cell_of(variable, component, row),
                           cell = sinew_cell_of(from, component, item_of(rows, row));
            const sinew_tick_write write = sinew_tick_write_of(whole, cell);
            pair_cells(job, own, cell);
            island->graph->origins[own] = whole->graph->origins[cell];
            if (write) sinew_note_tick_write(island, variable, own, write);
            if (sinew_moves(job->work, from, cell) || sinew_is_held(job->work, from, cell))
                SINEW_APPEND(
                    &job->whole->scratch,
                    *(from->hidden && !from->is_guess && !sinew_is_pair_slot(from) ? &map->hidden : &map->shown), own);
            else if (sinew_program_may_write(whole, from, cell))
                SINEW_APPEND(&job->whole->scratch, map->given, own);
        }
}

static void fill_variables(sinew_extractor *job, const sinew_table *whole, run rows, sinew_island_map *map) {
    for (size_t k = 0; k < whole->variables.count; k++) fill_variable(job, whole->variables.items[k], rows, map);
}

static void lay_out(sinew_extractor *job) {
    sinew_lay_out(job->island);
    const size_t count = job->island->graph->cell_count, room = count + count / 4;
    job->origins = (sinew_indices){SINEW_NEW(&job->whole->scratch, uint32_t, room), count, room};
}

// Returns how many of the vertices are rows.
static size_t add_tables(sinew_extractor *job, sinew_island_map *map) {
    const sinew_work *work = job->work;
    size_t next = 0;
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1) lay_out(job);
        for (next = 0; next < job->vertices.count && job->vertices.items[next].key < work->row_count;) {
            const uint32_t id = sinew_row_at(work, (uint32_t)job->vertices.items[next].key).table;
            const run rows = run_at(job, next, work->table_firsts[id], work->table_firsts[id + 1]);
            const sinew_table *whole = job->whole->graph->tables.items[id];
            (pass == 0 ? add_table : add_links)(job, whole, rows);
            if (pass == 1) fill_variables(job, whole, rows, map);
            next += rows.count;
        }
    }
    merge_tiles(job);
    return next;
}

// One that the island does not compute gets the next cell that is free.
static uint32_t own_cell(sinew_extractor *job, uint32_t cell) {
    if (cell < SINEW_FIRST_STATE) return cell;
    if (!job->cells[cell]) pair_cells(job, (uint32_t)job->origins.count, cell);
    return job->cells[cell];
}

// ---- Nodes ----

typedef struct piece {
    sinew_node *node;
    const sinew_node *from;
    const uint32_t *elements; // of that
} piece;

typedef SINEW_LIST_OF(piece) pieces;

static sinew_node *copy_update(const sinew_extractor *job, const sinew_node *from) {
    sinew_arena *build = &job->island->build;
    sinew_node *node = sinew_duplicate(build, from, 1, sizeof *from);
    sinew_table *table = node->table = job->tables[from->table->id];
    node->count = table->rows;
    if (from->early) node->early = table->variables.items[from->early->index];
    node->uses.items = sinew_duplicate(build, from->uses.items, from->uses.count, sizeof(sinew_use));
    for (sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++)
        if (use->link)
            use->link = table->links.items + (use->link - from->table->links.items);
        else
            use->variable = table->variables.items[use->variable->index];
    return node;
}

// NULL for a group whose members are elsewhere.
static sinew_node *copy_table_node(const sinew_extractor *job, const sinew_node *from) {
    if (!from->member) return copy_update(job, from);
    const sinew_table *table = job->tables[from->member->table->id];
    for (size_t k = 0; k < table->arrays.count; k++) {
        sinew_array *members = table->arrays.items[k];
        if (members->whole != from->array) continue;
        const sinew_node group = {.kind = SINEW_GROUP_NODE,
                                  .count = members->parent->count,
                                  .array = members,
                                  .member = copy_update(job, from->member)};
        return sinew_duplicate(&job->island->build, &group, 1, sizeof group);
    }
    return NULL;
}

// The elements whose results are variables of the island, or else the others. They keep the whole's names.
static piece place_elements(sinew_extractor *job, const sinew_node *from, run all, bool inside) {
    sinew_model *island = job->island;
    uint32_t *chosen = SINEW_NEW(&job->whole->scratch, uint32_t, all.count), count = 0;
    for (uint32_t k = 0; k < all.count; k++) {
        const uint32_t target = job->cells[from->targets[item_of(all, k)]];
        if ((target && target < island->graph->variables_end) != inside) continue;
        job->places[all.vertices[k].key] = count;
        chosen[count++] = item_of(all, k);
    }
    if (count == 0) return (piece){0};
    sinew_node *node = sinew_duplicate(&island->build, from, 1, sizeof *from);
    uint32_t *elements = SINEW_NEW(&island->build, uint32_t, count),
             *targets = SINEW_NEW(&island->build, uint32_t, count);
    const uint32_t first = inside ? 0 : sinew_add_cells(island, (size_t)count * from->width, NULL);
    const sinew_variable *variable = inside ? sinew_variable_at(island, job->cells[from->targets[*chosen]]) : NULL;
    node->count = count, node->elements = elements, node->targets = targets;
    const sinew_node **parts = from->parts ? SINEW_NEW(&island->build, const sinew_node *, count) : NULL;
    node->parts = parts;
    node->variable = from->variable ? variable : NULL;
    node->stride = inside ? variable->table->stride : count;
    for (uint32_t k = 0; k < count; k++) {
        for (uint32_t component = 0; !inside && component < from->width; component++)
            pair_cells(job, first + component * count + k, from->targets[chosen[k]] + component * from->stride);
        elements[k] = from->elements[chosen[k]];
        if (parts) parts[k] = from->parts[chosen[k]];
        targets[k] = job->cells[from->targets[chosen[k]]];
    }
    return (piece){node, from, chosen};
}

static sinew_term *copy_term(sinew_extractor *job, piece some, const sinew_term *from) {
    sinew_arena *build = &job->island->build;
    sinew_term *term = sinew_duplicate(build, from, 1, sizeof *from);
    for (size_t k = 0; k < 3 && from->operands[k]; k++)
        term->operands[k] = some.node->terms.items[from->operands[k]->position - 1];
    double *data = from->kind == SINEW_DATA ? SINEW_NEW(build, double, some.node->count) : NULL;
    for (size_t k = 0; data && k < some.node->count; k++) data[k] = from->data[some.elements[k]];
    const size_t loads = sinew_load_count(some.node, from);
    uint32_t *cells = loads ? SINEW_NEW(build, uint32_t, loads) : NULL;
    for (size_t k = 0; k < loads; k++) cells[k] = own_cell(job, sinew_cell_loaded(from, some.elements[k]));
    term->data = data, term->cells = cells;
    return term;
}

static void copy_reads(sinew_extractor *job, piece some) {
    sinew_arena *build = &job->island->build;
    const sinew_node *from = some.from;
    sinew_node *node = some.node;
    node->terms.items = SINEW_NEW(build, sinew_term *, from->terms.count);
    node->terms.capacity = from->terms.count;
    for (size_t k = 0; k < from->terms.count; k++) node->terms.items[k] = copy_term(job, some, from->terms.items[k]);
    if (from->results) node->results = SINEW_NEW(build, sinew_term *, from->width);
    for (size_t k = 0; from->results && k < from->width; k++)
        node->results[k] = node->terms.items[from->results[k]->position - 1];
    if (!from->starts) return;
    uint32_t *starts = SINEW_NEW(build, uint32_t, node->count + 1);
    for (size_t k = 0; k < node->count; k++)
        starts[k + 1] = starts[k] + from->starts[some.elements[k] + 1] - from->starts[some.elements[k]];
    uint32_t *sources = SINEW_NEW(build, uint32_t, starts[node->count]);
    for (size_t k = 0; k < node->count; k++)
        for (uint32_t j = starts[k]; j < starts[k + 1]; j++)
            sources[j] = own_cell(job, from->sources[from->starts[some.elements[k]] + j - starts[k]]);
    node->starts = starts, node->sources = sources;
}

// They keep their order, on which that of additions depends.
static void add_nodes(sinew_extractor *job, size_t row_count) {
    const sinew_work *work = job->work;
    sinew_model *island = job->island;
    sinew_arena *scratch = &job->whole->scratch;
    SINEW_LIST_OF(sinew_keyed) order = {0}; // the node, and where its vertices start
    for (size_t k = 0; k < island->graph->tables.count; k++) {
        const sinew_indices *nodes =
            &work->table_nodes[island->graph->tables.items[k]->arrays.items[0]->whole->table->id];
        for (size_t j = 0; j < nodes->count; j++) SINEW_APPEND(scratch, order, (sinew_keyed){nodes->items[j], 0});
    }
    for (size_t next = row_count; next < job->vertices.count;) {
        const uint32_t index = sinew_node_at(work, (uint32_t)job->vertices.items[next].key);
        SINEW_APPEND(scratch, order, (sinew_keyed){index, (uint32_t)next});
        next += run_at(job, next, work->node_firsts[index], work->node_firsts[index + 1]).count;
    }
    sinew_sort(scratch, order.items, order.count);
    pieces made = {0};
    for (const sinew_keyed *each = order.items; each < order.items + order.count; each++) {
        const sinew_node *from = work->nodes.items[each->key];
        const run all = run_at(job, each->value, work->node_firsts[each->key], work->node_firsts[each->key + 1]);
        job->formulas[each->key] = NULL;
        for (int inside = each->value > 0; inside >= 0; inside--) {
            const piece some =
                each->value ? place_elements(job, from, all, inside) : (piece){.node = copy_table_node(job, from)};
            if (!some.node) continue;
            job->nodes[each->key] = some.node;
            if (each->key < work->planned_count) SINEW_APPEND(&island->build, island->graph->nodes, some.node);
            if (some.from) SINEW_APPEND(scratch, made, some);
        }
    }
    const size_t first_loose = island->graph->cell_count + -island->graph->cell_count % SINEW_LANES;
    island->graph->border.first_foreign = (uint32_t)first_loose;
    while (job->origins.count < first_loose) SINEW_APPEND(scratch, job->origins, 0);
    for (size_t k = 0; k < made.count; k++) copy_reads(job, made.items[k]);
    if (job->origins.count > first_loose) sinew_add_cells(island, job->origins.count - first_loose + SINEW_LANES, NULL);
}

// ---- Inputs ----

static sinew_term *load_curves(const sinew_binder *binder, uint32_t first, uint32_t slot) {
    return sinew_load_term(binder, sinew_cell_run(binder->model, first + slot * (uint32_t)binder->count, binder->count),
                           false);
}

// As a wire of the time, a followed state has derivatives and bounds like any other.
static void add_curves(sinew_model *island, sinew_island_map *map) {
    const uint32_t count = island->graph->border.count,
                   first = sinew_add_cells(island, (size_t)count * SINEW_CURVE_SIZE, NULL);
    island->graph->border.offsets = first + SINEW_OFFSET * count,
    island->graph->border.errors = first + SINEW_ERROR * count;
    const sinew_arena mark = island->scratch;
    uint32_t *targets = SINEW_NEW(&island->scratch, uint32_t, count), next = 0;
    for (sinew_island_input *input = map->inputs.items; input < map->inputs.items + map->inputs.count; input++) {
        if (!input->curve) continue;
        input->curve = first + next;
        island->state.cells[input->curve + SINEW_COEFFICIENTS * count] = island->state.cells[input->cell];
        targets[next++] = input->cell;
    }
    const sinew_binder binder = {.model = island,
                                 .mode = SINEW_FOR_WIRE,
                                 .array = island->graph->arrays.items[1],
                                 .elements = SINEW_NEW(&island->scratch, uint32_t, count),
                                 .count = count,
                                 .key = "(what it reads)",
                                 .nodes = &island->graph->nodes};
    sinew_term *place = sinew_time_term(&binder, SINEW_TIME_CELL),
               *sum = load_curves(&binder, first, SINEW_CURVE_SIZE - 1);
    place = sinew_operate(&binder, SINEW_OP_SUBTRACT, place, load_curves(&binder, first, SINEW_FROM), NULL);
    place = sinew_operate(&binder, SINEW_OP_MULTIPLY, place, load_curves(&binder, first, SINEW_RATE), NULL);
    for (uint32_t slot = SINEW_CURVE_SIZE - 2; slot >= SINEW_COEFFICIENTS; slot--)
        sum = sinew_operate(&binder, SINEW_OP_ADD, sinew_operate(&binder, SINEW_OP_MULTIPLY, sum, place, NULL),
                            load_curves(&binder, first, slot), NULL);
    sum = sinew_operate(&binder, SINEW_OP_ADD, sum, load_curves(&binder, first, SINEW_OFFSET), NULL);
    sinew_add_wire(&binder, sinew_scalar(&binder, sum), targets, 0, binder.array->written)->gives_states = true;
    sinew_rewind(&island->scratch, mark);
}

static void sort_loose_cells(const sinew_extractor *job, sinew_island_map *map) {
    sinew_model *island = job->island;
    for (uint32_t own = island->graph->variables_end; own < job->origins.count; own++) {
        const uint32_t cell = job->origins.items[own];
        if (!cell || cell >= job->whole->graph->variables_end || sinew_vertex_writing(job->work, cell)) continue;
        const sinew_variable *variable = sinew_variable_at(job->whole, cell);
        const bool is_state = sinew_moves(job->work, variable, cell);
        island->graph->border.count += is_state;
        if (is_state || sinew_is_held(job->work, variable, cell))
            SINEW_APPEND(&island->build, map->inputs,
                         (sinew_island_input){
                             own, job->partition->island_of[sinew_row_holding(job->work, variable, cell)], is_state});
        else
            SINEW_APPEND(&job->whole->scratch, map->given, own);
    }
}

static void keep(sinew_arena *build, sinew_indices *list) {
    *list = (sinew_indices){sinew_duplicate(build, list->items, list->count, sizeof *list->items), list->count,
                            list->count};
}

static sinew_island_map extract(sinew_extractor *job, size_t index, bool is_trial, sinew_model *island) {
    sinew_model *whole = job->whole;
    const sinew_arena mark = whole->scratch;
    sinew_island_map map = {0};
    job->island = island, job->batch = &job->partition->islands.items[index], job->is_trial = is_trial;
    job->stamp++;
    island->whole = whole, island->spec = whole->spec, island->run = whole->run,
    island->graph->root = whole->graph->root;
    island->dimensions = whole->dimensions;
    island->running = island->linked = island->snapping = true;
    island->bytes_available = whole->bytes_available;
    SINEW_APPEND(&island->build, island->graph->arrays, NULL);

    gather_vertices(job);
    add_nodes(job, add_tables(job, &map));
    for (size_t own = 0; own < job->origins.count; own++)
        if (sinew_bits_of(whole->state.cells[job->origins.items[own]])) // a column of zeros takes no memory
            island->state.cells[own] = whole->state.cells[job->origins.items[own]];
    if (job->batch->is_patch) sinew_copy_private_data(job);
    sinew_extract_triggers(job);
    sort_loose_cells(job, &map);
    if (island->graph->border.count > 0) add_curves(island, &map);

    map.origins = SINEW_NEW(&island->build, uint32_t, island->graph->cell_count);
    for (size_t own = 0; own < job->origins.count; own++)
        if (job->origins.items[own]) job->cells[map.origins[own] = job->origins.items[own]] = 0;
    if (job->batch->is_patch) sinew_hide_ghosts(job, &map);
    keep(&island->build, &map.shown), keep(&island->build, &map.hidden), keep(&island->build, &map.given);
    memset(&job->vertices, 0, sizeof job->vertices);
    job->origins = (sinew_indices){0};
    sinew_rewind(&whole->scratch, mark);
    return map;
}

sinew_island_map sinew_extract_island(sinew_extractor *job, size_t index, sinew_model *island) {
    return extract(job, index, false, island);
}

sinew_island_map sinew_extract_trial(sinew_extractor *job, size_t index, sinew_model *island) {
    return extract(job, index, true, island);
}
