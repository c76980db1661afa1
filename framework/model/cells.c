#include "model/cells.h"

#include "base/machine.h"
#include "model/table.h"

#include <sys/mman.h>

enum {
    CELLS_IN_LINE = 8,
    ALIGNED_FROM = 8,      // rows; smaller tables are packed
    STAGGERED_FROM = 2048, // rows
    // Bytes, generously: an instance with its links, cells, solver storage and plan; and one pair in an expression.
    BYTES_FOR_INSTANCE = 160,
    BYTES_FOR_PAIR = 48,
    BYTES_FOR_LINK = 32,
    ALWAYS_AVAILABLE = 64 << 20,
};

static void check_memory(sinew_model *model, double bytes, double count, const char *things, const sinew_place *place) {
    if (bytes < ALWAYS_AVAILABLE) return;
    if (model->bytes_available == 0) model->bytes_available = (double)sinew_machine_memory();
    if (bytes > model->bytes_available)
        sinew_refuse(
            &model->fault, place,
            "the model is too large: with these %.15g %s it needs about %.3g GB of memory, and there is %.3g GB", count,
            things, bytes / 1e9, model->bytes_available / 1e9);
    if (count > SINEW_MOST_INSTANCES)
        sinew_refuse(&model->fault, place, "the model is too large: %.15g %s, and the limit is %d", count, things,
                     SINEW_MOST_INSTANCES);
}

void sinew_reserve_instances(sinew_model *model, const sinew_array *array, double count, const sinew_place *place) {
    model->bytes_needed += count * BYTES_FOR_INSTANCE;
    check_memory(model, model->bytes_needed, array->count + count, "elements", place);
}

void sinew_check_size(sinew_model *model, double count, const sinew_place *place) {
    count *= 1.0 + model->bindings_to_follow;
    check_memory(model, count * BYTES_FOR_PAIR, count, "elements", place);
}

void sinew_check_beside(sinew_model *model, double bytes, double count, const char *things, const sinew_place *place) {
    check_memory(model, model->bytes_needed + bytes, count, things, place);
}

const sinew_array *sinew_largest_array(const sinew_model *model) {
    const sinew_array *largest = &model->graph->root;
    for (size_t id = 1; id < model->graph->arrays.count; id++)
        if (largest == &model->graph->root || model->graph->arrays.items[id]->count > largest->count)
            largest = model->graph->arrays.items[id];
    return largest;
}

// Mapped, so that it grows without copying and columns that stay zero take no memory.
static void grow(sinew_model *model, size_t count) {
    if (count > UINT32_MAX)
        sinew_refuse(&model->fault, &model->spec->origin, "the model is too large: it has over %u numbers", UINT32_MAX);
    if (count <= model->state.cell_capacity) return;
    size_t capacity = count + count / 4 + 4096, bytes = capacity * sizeof(double);
    void *cells = model->state.cells
                      ? mremap(model->state.cells, model->state.cell_capacity * sizeof(double), bytes, MREMAP_MAYMOVE)
                      : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (cells == MAP_FAILED) sinew_out_of_memory(&model->fault);
    sinew_prefer_huge_pages(cells, bytes);
    model->state.cells = cells;
    model->state.cell_capacity = capacity;
}

void sinew_free_cells(sinew_model *model) {
    if (model->state.cells) munmap(model->state.cells, model->state.cell_capacity * sizeof(double));
    model->state.cells = NULL;
    model->graph->cell_count = model->state.cell_capacity = 0;
}

uint32_t sinew_add_cells(sinew_model *model, size_t count, sinew_variable *variable) {
    size_t first = model->graph->cell_count;
    if (count >= ALIGNED_FROM) first += -first % CELLS_IN_LINE;
    grow(model, first + count);
    model->graph->cell_count = first + count;
    if (count > 0) SINEW_APPEND(&model->build, model->graph->regions, (sinew_region){(uint32_t)first, variable});
    return (uint32_t)first;
}

uint32_t *sinew_cell_run(sinew_model *model, uint32_t first, size_t count) {
    uint32_t *cells = SINEW_NEW(&model->scratch, uint32_t, count);
    for (uint32_t k = 0; k < count; k++) cells[k] = first + k;
    return cells;
}

// Long columns start at different offsets in a page, or they would all compete for the same sets of the cache.
static uint32_t stride_for(uint32_t rows) {
    if (rows < ALIGNED_FROM) return rows;
    uint32_t lines = (rows + CELLS_IN_LINE - 1) / CELLS_IN_LINE;
    if (rows >= STAGGERED_FROM) lines += (19 - lines) % 64;
    return lines * CELLS_IN_LINE;
}

static uint32_t lay_out_role(sinew_model *model, bool states, bool sums) {
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        sinew_table *table = model->graph->tables.items[k];
        table->stride = stride_for(table->rows);
        SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
            if ((variable->field.role == SINEW_STATE) == states && (variable->field.role == SINEW_SUM) == sums)
                variable->cell = sinew_add_cells(model, (size_t)variable->width * table->stride, variable);
    }
    return (uint32_t)model->graph->cell_count;
}

// Now that the widths are known, the estimate can be closer: the cells, two more vectors of states, and the rest.
static void check_layout_size(sinew_model *model) {
    double bytes = 0;
    const sinew_array *largest = sinew_largest_array(model);
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        if (array->members) continue;
        bytes += (double)array->count * (double)(BYTES_FOR_LINK * (array->table->links.count + 1));
        SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
            bytes +=
                (double)array->count * variable->width * sizeof(double) * (variable->field.role == SINEW_STATE ? 3 : 1);
    }
    check_memory(model, bytes, largest->count, "elements", sinew_place_of(largest));
}

void sinew_lay_out(sinew_model *model) {
    check_layout_size(model);
    sinew_add_cells(model, SINEW_FIRST_STATE, NULL);
    model->graph->states_end = lay_out_role(model, true, false);
    model->graph->sums_end = lay_out_role(model, false, true);
    model->graph->variables_end = lay_out_role(model, false, false);
    model->graph->origins = SINEW_NEW(&model->build, uint8_t, model->graph->variables_end);
}

size_t sinew_region_of(const sinew_model *model, uint32_t cell) {
    size_t low = 0, high = model->graph->regions.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(model->graph->regions.items[middle].first <= cell ? &low : &high) = middle;
    }
    return low;
}

uint32_t *sinew_find_rate_cells(const sinew_model *model, sinew_arena *arena) {
    uint32_t *rates = SINEW_NEW(arena, uint32_t, model->graph->states_end);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, state, model->graph->tables.items[k]->variable_names)
            for (uint32_t cell = 0; state->derivative && cell < state->width * state->table->stride; cell++)
                rates[state->cell + cell] = state->derivative->cell + cell;
    return rates;
}

bool sinew_holds_still(const sinew_model *model, uint32_t cell) {
    if (cell < SINEW_FIRST_STATE || cell >= model->graph->variables_end) return true;
    if (cell < model->graph->sums_end || model->graph->origins[cell] == SINEW_WIRED) return false;
    return sinew_variable_at(model, cell)->field.role != SINEW_OUTPUT;
}

const char *sinew_cell_name(sinew_model *model, uint32_t cell, const sinew_place **place) {
    const sinew_variable *variable = sinew_variable_at(model, cell);
    uint32_t offset = cell - variable->cell, stride = variable->table->stride;
    sinew_ref ref = sinew_ref_at(variable->table, offset % stride);
    const sinew_array *array = model->graph->arrays.items[ref.array];
    if (place) *place = sinew_place_of(array);
    return sinew_print(&model->scratch, "%s%s",
                       sinew_variable_path(&model->scratch, array, ref.element, variable->field.name),
                       sinew_component_suffix(model, sinew_shape_of(variable), offset / stride));
}
