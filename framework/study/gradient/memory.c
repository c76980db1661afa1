// Private data and hooks. The data of an instance is seen as doubles: all that it has allocated before the run,
// and then what its SINEW_ARCHIVE keeps. Each has a tangent, and a hook or an update that reads them is differenced
// along those.
#include "study/gradient/tangents.h"

#include "model/cells.h"
#include "model/keep/records.h"
#include "model/table.h"

#include <float.h>

typedef struct sinew_images {
    struct sinew_images *next;
    sinew_module module;
    sinew_image image;
} images;

// ---- Images ----

double sinew_number_in(double word) {
    return isnormal(word) ? word : 0;
}

static bool has_archive(const sinew_module *module) {
    return sinew_hook_of(module->array->table->type, SINEW_ON_ARCHIVE) != NULL;
}

static size_t words_in(size_t bytes) {
    return (bytes + sizeof(double) - 1) / sizeof(double);
}

static bool has_echoes(const sinew_module *module) {
    const sinew_declaration *declaration = module->array->declaration;
    for (size_t k = 0; k < declaration->followings.count; k++) {
        const sinew_following *following = declaration->followings.items[k];
        const bool own = following->module.array == module->array;
        if (own && following->module.element >= module->element)
            return following->module.element == module->element && following->echoes.count > 0;
    }
    return false;
}

static void call_archive(sinew_tangents *run, const sinew_module *module, const sinew_image *restored) {
    sinew_archive *archive = run->model->archive = &run->archive;
    archive->restoring = restored != NULL;
    archive->name = "a gradient";
    archive->position = 0;
    if (restored)
        archive->bytes = (const unsigned char *)restored->words, archive->end = restored->count * sizeof(double);
    sinew_call_hook(run->model, module->array, module->element, SINEW_ON_ARCHIVE, NULL);
}

sinew_holdings sinew_holdings_of(const sinew_module *module) {
    return module->array->holdings ? module->array->holdings[module->element] : (sinew_holdings){0};
}

sinew_image sinew_read_image(sinew_tangents *run, sinew_module *module) {
    if (!module->array->data || !module->array->data[module->element] || has_echoes(module)) return (sinew_image){0};
    if (has_archive(module)) call_archive(run, module, NULL);
    const sinew_holdings own = sinew_holdings_of(module);
    const size_t kept = has_archive(module) ? run->archive.position : 0;
    sinew_image image = {.count = words_in(kept)};
    for (size_t k = 0; k < own.allocations.count; k++) image.count += words_in(own.allocations.items[k].size);
    double *next = image.words = SINEW_NEW(&run->model->scratch, double, image.count);
    for (size_t k = 0; k < own.allocations.count; next += words_in(own.allocations.items[k++].size))
        memcpy(next, own.allocations.items[k].bytes, own.allocations.items[k].size);
    if (kept > 0) memcpy(next, run->archive.written, kept);
    return image;
}

static void write_numbers(double *data, const double *words, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (fpclassify(data[k]) != FP_SUBNORMAL && fpclassify(words[k]) != FP_SUBNORMAL) data[k] = words[k];
}

// A type with an archive may own other memory, so its addresses and counts are left to that hook.
static void write_image(sinew_tangents *run, const sinew_module *module, sinew_image image) {
    if (image.count == 0) return;
    const sinew_holdings own = sinew_holdings_of(module);
    for (size_t k = 0; k < own.allocations.count; k++) {
        const sinew_allocation block = own.allocations.items[k];
        if (has_archive(module))
            write_numbers(block.bytes, image.words, block.size / sizeof(double));
        else
            memcpy(block.bytes, image.words, block.size);
        image.words += words_in(block.size), image.count -= words_in(block.size);
    }
    if (has_archive(module)) call_archive(run, module, &image);
}

// ---- Their tangents ----

sinew_memory *sinew_memory_at(sinew_tangents *run, const sinew_table *table, uint32_t row) {
    if (!run->memories[table->id]) run->memories[table->id] = SINEW_NEW(&run->arena, sinew_memory, table->rows);
    sinew_memory *memory = &run->memories[table->id][row];
    const sinew_ref ref = sinew_ref_at(table, row);
    memory->module = (sinew_module){run->model, run->model->graph->arrays.items[ref.array], ref.element, 0, NULL};
    return memory;
}

void sinew_keep_memory_rows(sinew_tangents *run, sinew_memory *memory, const double *rows, size_t count) {
    if (count > memory->capacity) memory->tangents = sinew_new_rows(run, memory->capacity = 2 * count, &run->arena);
    if (count > 0) memcpy(memory->tangents, rows, count * run->width * sizeof *rows);
    memory->count = count;
}

bool sinew_remembers(const sinew_tangents *run, const sinew_table *table) {
    return table->data_slot && table->law && table->law->opaque &&
           (run->memories[table->id] || sinew_hook_of(table->type, SINEW_ON_TICK) ||
            sinew_hook_of(table->type, SINEW_ON_STEP));
}

static bool moves(const sinew_tangents *run, const double *row) {
    for (size_t lane = 0; lane <= run->lanes; lane++)
        if (row[lane] != 0) return true;
    return false;
}

// Returns the image whose words the nudges move.
static sinew_image nudge_memory(sinew_tangents *run, sinew_memory *memory, sinew_differencing *work) {
    if (memory->past) sinew_nudge_echoes(run, memory->past, work);
    const sinew_image image = sinew_read_image(run, &memory->module);
    for (size_t k = 0; k < memory->count && k < image.count; k++)
        if (moves(run, memory->tangents + k * run->width))
            sinew_add_nudge(run, work, &image.words[k], memory->tangents + k * run->width);
    return image;
}

void sinew_nudge_memories(sinew_tangents *run, sinew_differencing *work, images **list) {
    for (size_t k = 0; k < run->model->graph->tables.count; k++) {
        const sinew_table *table = run->model->graph->tables.items[k];
        for (uint32_t row = 0; sinew_remembers(run, table) && row < table->rows; row++) {
            sinew_memory *memory = sinew_memory_at(run, table, row);
            const images added = {*list, memory->module, nudge_memory(run, memory, work)};
            *list = sinew_duplicate(&run->model->scratch, &added, 1, sizeof added);
        }
    }
}

void sinew_write_images(sinew_tangents *run, const images *list) {
    for (; list; list = list->next) write_image(run, &list->module, list->image);
}

// ---- Updates ----

typedef struct update_trial {
    sinew_tangents *run;
    const sinew_law *law;
    const sinew_memory *memory;
    sinew_image image;
    double *slots;
} update_trial;

static void try_update(void *context, double *results) {
    const update_trial *trial = context;
    write_image(trial->run, &trial->memory->module, trial->image);
    memcpy(results, trial->slots, trial->law->type->slot_count * sizeof *results);
    sinew_run_update(trial->law->type, trial->law->dimensions, results);
}

static void difference_update(sinew_tangents *run, const sinew_node *node, uint32_t own_row, size_t lanes) {
    sinew_model *model = run->model;
    const size_t count = node->table->type->slot_count;
    const sinew_use *const first = node->uses.items, *const end = first + node->uses.count;
    sinew_memory *memory = sinew_memory_at(run, node->table, own_row);
    sinew_differencing work = {0};
    update_trial trial = {run, node->table->law, memory, nudge_memory(run, memory, &work),
                          SINEW_NEW(&model->scratch, double, count)};
    sinew_load_slots(model, node, own_row, trial.slots);
    sinew_add_nudge(run, &work, trial.slots, sinew_row_at(run, SINEW_TIME_CELL));
    for (const sinew_use *use = first; use < end; use++) {
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        for (uint32_t k = 0; use->kind == SINEW_READS && variable->field.role != SINEW_PRIVATE && k < use->width; k++)
            sinew_add_nudge(run, &work, &trial.slots[use->slot + k],
                            sinew_row_at(run, sinew_cell_of(variable, k, row)));
    }
    const double *rows = sinew_difference_lanes(run, &work, try_update, &trial, count, lanes);
    write_image(run, &memory->module, trial.image);
    for (const sinew_use *use = first; use < end; use++) {
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        const bool gives = (use->kind == SINEW_WRITES || use->kind == SINEW_ADDS) && !variable->absent;
        for (uint32_t k = 0; gives && k < use->width; k++) {
            double *target = sinew_row_at(run, sinew_cell_of(variable, k, row));
            for (size_t lane = 0; lane < lanes; lane++)
                target[lane] = (use->kind == SINEW_ADDS ? target[lane] : 0) + rows[(use->slot + k) * run->width + lane];
        }
    }
}

void sinew_difference_updates(sinew_tangents *run, const sinew_pass *pass, size_t lanes) {
    for (size_t k = 0; k < pass->count; k++) {
        const sinew_arena mark = run->model->scratch;
        difference_update(run, pass->node, sinew_pass_element(pass, k), lanes);
        sinew_rewind(&run->model->scratch, mark);
    }
}

// ---- Hooks ----

double *sinew_total_of(const sinew_tangents *run, const double *row, const double *timing) {
    double *total = sinew_new_rows(run, 1, &run->model->scratch);
    for (size_t lane = 0; lane < run->lanes; lane++)
        total[lane] = row[lane] + (timing[lane] != 0 && row[run->lanes] != 0 ? timing[lane] * row[run->lanes] : 0);
    return total;
}

// Its results are what the hook adds to each of its own slots, so that one that it leaves alone keeps its tangent to
// the bit; then what it writes through links; and then its image.
typedef struct hook_trial {
    sinew_tangents *run;
    const sinew_frame *frame;
    sinew_module module;
    sinew_image image;
    sinew_cells linked; // as in the first try
    size_t words;       // likewise
    bool sized, changes, stops;
} hook_trial;

static void try_hook(void *context, double *results) {
    hook_trial *trial = context;
    sinew_tangents *run = trial->run;
    const sinew_frame *frame = trial->frame;
    sinew_events *events = run->sim->timeline.events;
    const size_t queued = events ? events->changes.count : 0;
    const bool stopping = sinew_is_stopping(run->sim);
    write_image(run, &trial->module, trial->image);
    sinew_load_frame(frame, sinew_row_of(trial->module.array, trial->module.element));
    sinew_call_frame_hook(frame, trial->module.array, trial->module.element, trial->module.moment);
    const sinew_image image = sinew_read_image(run, &trial->module);
    const size_t linked = events ? events->changes.count - queued : 0;
    if (events) events->changes.count = queued;
    if (!trial->sized) {
        for (size_t k = 0; k < linked; k++)
            SINEW_APPEND(&run->model->scratch, trial->linked, events->changes.items[queued + k].cell);
        trial->words = image.count, trial->sized = true, trial->stops = sinew_is_stopping(run->sim) && !stopping;
        trial->changes =
            image.count != trial->image.count ||
            (image.count > 0 && memcmp(image.words, trial->image.words, image.count * sizeof *image.words) != 0) ||
            memcmp(frame->slots + 1, frame->loaded + 1, (frame->node->table->type->slot_count - 1) * sizeof(double)) !=
                0;
    }
    run->model->state.stop_requested = stopping;
    const bool alike = linked == trial->linked.count && image.count == trial->words;
    for (size_t k = 0; results && k < frame->written_count; k++)
        *results++ =
            sinew_number_in(frame->slots[frame->own[k].slot]) - sinew_number_in(frame->loaded[frame->own[k].slot]);
    for (size_t k = 0; results && k < trial->linked.count; k++)
        *results++ = alike ? events->changes.items[queued + k].number : NAN;
    for (size_t k = 0; results && k < trial->words; k++) *results++ = alike ? sinew_number_in(image.words[k]) : NAN;
}

static void nudge_cell(sinew_tangents *run, sinew_differencing *work, uint32_t cell, const double *timing) {
    if (moves(run, sinew_row_at(run, cell)))
        sinew_add_nudge(run, work, &run->model->state.cells[cell],
                        sinew_total_of(run, sinew_row_at(run, cell), timing));
}

// A hook with probes may read any cell.
static void nudge_inputs(const hook_trial *trial, sinew_differencing *work, const double *timing) {
    sinew_tangents *run = trial->run;
    const sinew_node *node = trial->frame->node;
    const bool has_probes = trial->module.array->declaration->watches.count > 0;
    nudge_cell(run, work, SINEW_TIME_CELL, timing);
    for (uint32_t cell = SINEW_FIRST_STATE; has_probes && cell < run->model->graph->cell_count; cell++)
        nudge_cell(run, work, cell, timing);
    for (const sinew_use *use = node->uses.items; !has_probes && use < node->uses.items + node->uses.count; use++) {
        uint32_t row = sinew_row_of(trial->module.array, trial->module.element);
        const sinew_variable *variable = sinew_reach_of(run->model, use, &row);
        for (uint32_t k = 0; use->kind <= SINEW_WRITES && k < use->width; k++)
            nudge_cell(run, work, sinew_cell_of(variable, k, row), timing);
    }
}

static void list_writes(const hook_trial *trial, const double *rows, const double *timing, sinew_writes *writes) {
    sinew_tangents *run = trial->run;
    const sinew_frame *frame = trial->frame;
    for (size_t k = 0; k < frame->written_count; k++, rows += run->width) {
        const uint32_t cell = frame->own[k].cell + sinew_row_of(trial->module.array, trial->module.element);
        double *total = sinew_total_of(run, sinew_row_at(run, cell), timing);
        for (size_t lane = 0; lane < run->lanes; lane++) total[lane] += rows[lane];
        if (moves(run, rows)) SINEW_APPEND(&run->model->scratch, *writes, (sinew_pending_write){cell, total, timing});
    }
    for (size_t k = 0; k < trial->linked.count; k++, rows += run->width)
        SINEW_APPEND(&run->model->scratch, *writes, (sinew_pending_write){trial->linked.items[k], rows, timing});
}

bool sinew_difference_hook(sinew_tangents *run, const sinew_frame *frame, sinew_module module, const double *timing,
                           sinew_writes *writes) {
    const sinew_table *table = module.array->table;
    if (module.array->data && !table->data_slot && sinew_would_lose_data(table->type))
        sinew_raise(&run->model->fault, SINEW_FAILED, sinew_place_of(module.array),
                    "a gradient cannot follow the private data of %s: its type needs a SINEW_ARCHIVE hook",
                    sinew_instance_path(&run->model->scratch, module.array, module.element));
    sinew_memory *memory = sinew_memory_at(run, table, sinew_row_of(module.array, module.element));
    sinew_differencing work = {0};
    hook_trial trial = {run, frame, module, .image = nudge_memory(run, memory, &work)};
    try_hook(&trial, NULL);
    if (trial.changes || module.moment == SINEW_ON_TICK) {
        nudge_inputs(&trial, &work, timing);
        const size_t count = frame->written_count + trial.linked.count;
        const double *rows = sinew_difference_lanes(run, &work, try_hook, &trial, count + trial.words, run->lanes);
        list_writes(&trial, rows, timing, writes);
        sinew_keep_memory_rows(run, memory, rows + count * run->width, trial.words);
    }
    write_image(run, &module, trial.image);
    return trial.stops;
}
