// What sets the rows of a patch apart while it is extracted.
#include "island/extract.h"
#include "model/cells.h"
#include "model/table.h"

#include <sinew/elementary.h>
#include <sinew/machinery.h>

bool sinew_is_boundary(const sinew_extractor *job, uint32_t vertex) {
    return job->batch->is_patch && job->work->traits[vertex] & SINEW_HAS_MEMORY && job->stepped[vertex] != job->stamp;
}

bool sinew_is_ghost(const sinew_extractor *job, uint32_t vertex) {
    if (!job->batch->is_patch) return false;
    const uint32_t owner = job->partition->patch_of[vertex];
    return job->is_trial || (owner && &job->partition->islands.items[owner - 1] != job->batch);
}

// ---- Private data ----

static double *data_cell(const sinew_extractor *job, uint32_t vertex) {
    const sinew_table *table = job->tables[sinew_row_at(job->work, vertex).table];
    for (size_t k = 0; table->data_slot && k < table->variables.count; k++)
        if (table->variables.items[k]->field.role == SINEW_PRIVATE)
            return &job->island->state.cells[table->variables.items[k]->cell + job->places[vertex]];
    return NULL;
}

void sinew_copy_private_data(const sinew_extractor *job) {
    for (size_t k = 0; k < job->vertices.count && job->vertices.items[k].key < job->work->row_count; k++) {
        const uint32_t vertex = (uint32_t)job->vertices.items[k].key;
        const sinew_ref ref = sinew_ref_of_vertex(job->work, vertex);
        const sinew_array *array = job->whole->graph->arrays.items[ref.array];
        double *cell =
            array->allows_copies && array->data && sinew_is_ghost(job, vertex) ? data_cell(job, vertex) : NULL;
        if (!cell) continue;
        const void *copy = sinew_duplicate(&job->island->build, array->data[ref.element], 1, array->copied_size);
        *cell = sinew_from_bits((uintptr_t)copy | SINEW_ADDRESS_MARK);
    }
}

void *sinew_ghost_data(const sinew_extractor *job, const sinew_array *array, uint32_t element) {
    const uint64_t bits = sinew_bits_of(*data_cell(job, sinew_vertex_of(job->work, array, element)));
    return (void *)(uintptr_t)(bits & ~SINEW_ADDRESS_MARK); // NOLINT(performance-no-int-to-ptr)
}

// ---- The map ----

// Of a cell of the whole; UINT32_MAX if it has none.
static uint32_t vertex_behind(const sinew_extractor *job, uint32_t cell) {
    const uint32_t writer = sinew_vertex_writing(job->work, cell);
    if (writer) return writer;
    return cell >= SINEW_FIRST_STATE && cell < job->whole->graph->variables_end
               ? sinew_row_holding(job->work, sinew_variable_at(job->whole, cell), cell)
               : UINT32_MAX;
}

static void keep_mapped(const sinew_island_map *map, sinew_indices *cells) {
    size_t kept = 0;
    for (size_t k = 0; k < cells->count; k++)
        if (map->origins[cells->items[k]]) cells->items[kept++] = cells->items[k];
    cells->count = kept;
}

static bool is_shown(const sinew_extractor *job, uint32_t vertex) {
    if (job->is_trial) return vertex < job->work->row_count && job->on_seam[vertex] == job->stamp;
    return vertex == UINT32_MAX || !sinew_is_ghost(job, vertex);
}

void sinew_hide_ghosts(const sinew_extractor *job, sinew_island_map *map) {
    for (size_t k = 0; k < job->batch->seam.count; k++) job->on_seam[job->batch->seam.items[k]] = job->stamp;
    for (uint32_t own = 0; own < job->island->graph->cell_count; own++)
        if (map->origins[own] && !is_shown(job, vertex_behind(job, map->origins[own]))) map->origins[own] = 0;
    keep_mapped(map, &map->shown), keep_mapped(map, &map->hidden), keep_mapped(map, &map->given);
}
