// Calls for updates: pointing each slot of a module's struct at a column, a buffer or a sink.
#include "model/bind/path.h"
#include "plan/move.h"
#include "plan/program.h"

#include <math.h>
#include <sinew/elementary.h>

enum { BUFFER_SIZE = (SINEW_MOST_BLOCKS + 1) * SINEW_LANES }; // one line more, to stagger them in the cache

// A hidden input that may not be ready reads as NaN, so that a wrong FROM list cannot pass unnoticed.
static bool is_poisoned(const sinew_use *use, const sinew_variable *variable) {
    return use->kind == SINEW_HIDDEN && sinew_is_computed(variable);
}

// Of a call's offsets: a row, or a block of a row or more. A model may have thousands of small islands.
static size_t widest_span(const sinew_model *model) {
    size_t most = SINEW_LANES;
    for (size_t k = 0; k < model->graph->tables.count; k++)
        if (SINEW_LANES * (size_t)model->graph->tables.items[k]->rows > most)
            most = SINEW_LANES * (size_t)model->graph->tables.items[k]->rows;
    return most < SINEW_WIDEST_SPAN ? most : SINEW_WIDEST_SPAN;
}

static double *poison(sinew_model *model) {
    if (model->poison) return model->poison;
    const size_t count = widest_span(model);
    model->poison = sinew_take_aligned(&model->build, count, sizeof(double));
    for (size_t k = 0; k < count; k++) model->poison[k] = NAN;
    return model->poison;
}

static double *zeros(sinew_model *model) {
    if (!model->zeros) model->zeros = sinew_take_aligned(&model->build, widest_span(model), sizeof(double));
    return model->zeros;
}

static bool is_dropped(const sinew_use *use, const sinew_variable *variable) {
    return use->kind == SINEW_DISCARDED || (use->kind == SINEW_ADDS && variable->absent);
}

void sinew_emit_rows(sinew_emitter *emitter, const sinew_node *node, const sinew_block *rows, size_t count,
                     sinew_call calls[2]) {
    sinew_model *model = emitter->model;
    const sinew_type *type = node->table->type;
    double **columns = SINEW_NEW(emitter->arena, double *, count * type->slot_count);
    for (size_t k = 0; k < count; k++)
        for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
            uint32_t row = rows[k].row;
            const sinew_variable *variable = sinew_reach_of(model, use, &row);
            for (uint32_t component = 0; component < use->width; component++)
                columns[k * type->slot_count + use->slot + component] =
                    is_dropped(use, variable)    ? sinew_workspace(emitter, 1)
                    : is_poisoned(use, variable) ? poison(model)
                                                 : &model->state.cells[sinew_cell_of(variable, component, row)];
        }
    sinew_batch *batch = SINEW_NEW(emitter->arena, sinew_batch, 1);
    *batch = (sinew_batch){columns,           NULL, count, sinew_address_to_read(emitter, SINEW_TIME_CELL),
                           node->table->bare, type, NULL};
    for (int full = 0; full < 2; full++)
        calls[full] = (sinew_call){type->update->one[model->dimensions - 1][full], batch};
}

typedef struct wiring {
    sinew_emitter *emitter;
    const sinew_node *node;
    const sinew_block *blocks;
    size_t count, port_count;
    double **columns;
    uint32_t *offsets;
    bool at_home;
    double *discarded, *buffers; // one for each slot
    uint32_t buffer_size;
    SINEW_LIST_OF(sinew_traffic) traffic;
} wiring;

static void point_own(wiring *work, const sinew_use *use) {
    sinew_model *model = work->emitter->model;
    // Any stretch of a column whose numbers are all alike will do, and its start stays in the cache.
    uint32_t row = use->variable->alike ? 0 : work->blocks[0].row;
    for (uint32_t component = 0; component < use->width; component++)
        work->columns[use->slot + component] = use->kind == SINEW_DISCARDED ? work->discarded
                                               : is_poisoned(use, use->variable)
                                                   ? poison(model)
                                                   : &model->state.cells[sinew_cell_of(use->variable, component, row)];
}

// Poison and zeros are short columns, which only small offsets may index.
static bool reads_short_column(const wiring *work, const sinew_link_slot *link) {
    for (const sinew_use *use = work->node->uses.items; use < work->node->uses.items + work->node->uses.count; use++) {
        uint32_t row = work->blocks[0].row;
        const sinew_variable *variable = sinew_reach_of(work->emitter->model, use, &row);
        if (use->link == link && (is_poisoned(use, variable) || variable->absent)) return true;
    }
    return false;
}

// Links that reach the same columns, as a spring's two do, move their numbers together.
static void route(wiring *work, sinew_traffic traffic, const sinew_link_slot *link, bool gathered, uint32_t sign) {
    sinew_arena *scratch = &work->emitter->model->scratch;
    if (traffic.pairs.count == 0) return;
    size_t index = 0;
    uint32_t distance = 0;
    while (index < work->traffic.count && !sinew_share_columns(&work->traffic.items[index], &traffic, &distance))
        index++;
    if (index == work->traffic.count) SINEW_APPEND(scratch, work->traffic, traffic);
    sinew_route(scratch, &work->traffic.items[index], link->targets, work->blocks, work->count, distance | sign,
                !gathered);
}

static void plan_moves(const wiring *work, sinew_program *steps, bool adding) {
    for (size_t k = 0; k < work->traffic.count; k++)
        if (work->traffic.items[k].adding == adding) sinew_plan_moves(work->emitter, &work->traffic.items[k], steps);
}

// The rows that the blocks' consecutive targets lie in.
static sinew_range span_of(const wiring *work, const sinew_link_slot *link) {
    sinew_range span = {UINT32_MAX, 0};
    for (size_t block = 0; block < work->count; block++) {
        uint32_t row = link->targets[work->blocks[block].row].row;
        if (row < span.first) span.first = row;
        if (row + SINEW_LANES > span.end) span.end = row + SINEW_LANES;
    }
    return span;
}

static void point_link(wiring *work, size_t index, bool gathered) {
    sinew_model *model = work->emitter->model;
    const sinew_link_slot *link = &work->node->table->links.items[index];
    const sinew_table *reached = model->graph->tables.items[link->targets[work->blocks[0].row].table];
    const sinew_range span = span_of(work, link);
    gathered |= span.end - span.first > SINEW_WIDEST_SPAN && reads_short_column(work, link);
    for (uint32_t block = 0; block < work->count; block++)
        work->offsets[block * work->port_count + index + 1] =
            gathered ? block * SINEW_LANES : link->targets[work->blocks[block].row].row - span.first;

    // The aligned vectors of a table without links never straddle two tiles, and so two threads.
    sinew_traffic reads = {.shufflable = reached->links.count == 0 && reached->stride % SINEW_LANES == 0};
    sinew_traffic adds = {.adding = true, .shufflable = reads.shufflable && work->at_home}, reactions = adds;
    for (const sinew_use *use = work->node->uses.items; use < work->node->uses.items + work->node->uses.count; use++) {
        if (use->link != link) continue;
        uint32_t row = work->blocks[0].row;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        const uint32_t opposes = link->ports[use->port].opposes;
        sinew_traffic *traffic = use->kind != SINEW_ADDS ? &reads : opposes ? &reactions : &adds;
        for (uint32_t component = 0; component < use->width; component++) {
            double **slot = &work->columns[use->slot + component],
                   *column = &model->state.cells[sinew_cell_of(variable, component, 0)],
                   *buffer = work->buffers + (size_t)((opposes ? opposes : use->slot) + component) * work->buffer_size;
            *slot = is_dropped(use, variable)    ? buffer
                    : is_poisoned(use, variable) ? poison(model)
                    : variable->absent           ? zeros(model)
                                                 : column;
            if (*slot != column) continue;
            if (use->kind != SINEW_ADDS && !gathered) {
                *slot += variable->alike ? 0 : span.first;
                continue;
            }
            *slot = buffer;
            SINEW_APPEND(&model->scratch, traffic->pairs, (sinew_column_pair){column, buffer});
            if (traffic == &reads && sinew_is_computed(variable)) reads.shufflable = false;
        }
    }
    route(work, reads, link, gathered, 0);
    route(work, reactions, link, gathered, SINEW_NEGATED);
    route(work, adds, link, gathered, 0);
}

static bool is_shared_if_uniform(const sinew_use *use) {
    return !use->link && sinew_is_shared_if_uniform(&use->variable->field);
}

static bool is_uniform(const wiring *work, const sinew_variable *variable) {
    const sinew_model *model = work->emitter->model;
    if (variable->alike) return true;
    if (model->planned || !sinew_stays_constant(variable)) return false;
    for (uint32_t component = 0; component < variable->width; component++) {
        const double *column = &model->state.cells[sinew_cell_of(variable, component, 0)];
        for (const sinew_block *block = work->blocks; block < work->blocks + work->count; block++)
            for (uint32_t row = block->row; row < block->row + SINEW_LANES; row++)
                if (sinew_bits_of(column[row]) != sinew_bits_of(column[work->blocks->row])) return false;
    }
    return true;
}

static sinew_kernel *minimal_kernel(const wiring *work) {
    const sinew_kernels *kernels = work->node->table->type->update;
    const sinew_use *first = work->node->uses.items, *end = first + work->node->uses.count;
    const int isa = work->emitter->isa, dimensions = work->emitter->model->dimensions;
    for (const sinew_use *use = first; use < end; use++)
        if (is_shared_if_uniform(use) && !is_uniform(work, use->variable))
            return kernels->many[isa][dimensions - 1][false];
    for (const sinew_use *use = first; use < end; use++)
        if (is_shared_if_uniform(use)) work->node->table->variables.items[use->variable->index]->uniform = true;
    return kernels->uniform[isa][dimensions - 1];
}

static wiring wire_blocks(sinew_emitter *emitter, const sinew_node *node, const sinew_block *blocks, size_t count,
                          uint64_t gathered, bool at_home) {
    const sinew_table *table = node->table;
    wiring work = {.emitter = emitter,
                   .node = node,
                   .blocks = blocks,
                   .count = count,
                   .port_count = table->links.count + 1,
                   .columns = SINEW_NEW(emitter->arena, double *, table->type->slot_count),
                   .offsets = SINEW_NEW(emitter->arena, uint32_t, count * (table->links.count + 1)),
                   .at_home = at_home,
                   .buffer_size = gathered == UINT64_MAX ? (uint32_t)((count + 1) | 1) * SINEW_LANES : BUFFER_SIZE};
    const size_t span = table->stride < SINEW_WIDEST_SPAN ? table->stride : SINEW_WIDEST_SPAN;
    work.discarded = sinew_workspace(
        emitter, span + (table->links.count > 0 ? (size_t)table->type->slot_count * work.buffer_size : 0));
    work.buffers = work.discarded + span;
    for (size_t block = 0; block < count; block++)
        work.offsets[block * work.port_count] = blocks[block].row - blocks[0].row;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count && !use->link; use++)
        point_own(&work, use);
    for (size_t k = 0; k < table->links.count; k++) point_link(&work, k, gathered >> k & 1);
    return work;
}

static size_t count_consecutive_rows(const wiring *work, uint64_t gathered) {
    const sinew_block *last = &work->blocks[work->count - 1];
    for (size_t block = 0; block < work->count; block++) {
        const uint32_t repeated = work->blocks[block].repeated, *offsets = &work->offsets[block * work->port_count];
        if (repeated && (block == 0 || block + 1 < work->count)) return 0;
        for (size_t port = 0; port < work->port_count; port++)
            if (offsets[port] + repeated != block * SINEW_LANES || (port > 0 && gathered >> (port - 1) & 1)) return 0;
    }
    return work->count * SINEW_LANES - last->repeated;
}

static double *const *find_sums(const wiring *work) {
    const sinew_node *node = work->node;
    sinew_model *model = work->emitter->model;
    double **sums = NULL;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        if (!use->link || use->link->ports[use->port].role != SINEW_ADD) continue;
        uint32_t row = work->blocks->row;
        const sinew_variable *sum = sinew_reach_of(model, use, &row);
        if (is_dropped(use, sum)) return NULL;
        if (!sums) sums = SINEW_NEW(work->emitter->arena, double *, node->table->type->slot_count);
        for (uint32_t k = 0; k < use->width; k++) sums[use->slot + k] = &model->state.cells[sinew_cell_of(sum, k, row)];
    }
    return sums;
}

sinew_block_batch *sinew_emit_blocks(sinew_emitter *emitter, const sinew_node *node, const sinew_block *blocks,
                                     size_t count, uint64_t gathered, bool at_home, sinew_call calls[2]) {
    sinew_model *model = emitter->model;
    const sinew_table *table = node->table;
    const wiring work = wire_blocks(emitter, node, blocks, count, gathered, at_home);
    sinew_block_batch *batch = SINEW_NEW(emitter->arena, sinew_block_batch, 1);
    batch->batch = (sinew_batch){work.columns, work.offsets, count, sinew_address_to_read(emitter, SINEW_TIME_CELL),
                                 table->bare,  table->type,  NULL};
    batch->rows = count_consecutive_rows(&work, gathered);
    batch->sums = batch->rows ? find_sums(&work) : NULL;
    sinew_program steps = {0};
    plan_moves(&work, &steps, false);
    size_t kernel = steps.count;
    SINEW_APPEND(&model->scratch, steps, (sinew_call){NULL, batch});
    plan_moves(&work, &steps, true);
    batch->adders = steps.count - kernel - 1;
    for (int full = 0; full < 2; full++) {
        steps.items[kernel].run =
            full ? table->type->update->many[emitter->isa][model->dimensions - 1][true] : minimal_kernel(&work);
        sinew_program kept = {sinew_duplicate(emitter->arena, steps.items, steps.count, sizeof *steps.items),
                              steps.count, steps.count};
        calls[full] = (sinew_call){sinew_run_program, sinew_duplicate(emitter->arena, &kept, 1, sizeof kept)};
    }
    return batch;
}

// ---- The order of additions ----

void sinew_list_row_additions(sinew_model *model, const sinew_node *node, uint32_t row, sinew_additions *list) {
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        uint32_t target = row;
        const sinew_variable *sum = sinew_reach_of(model, use, &target);
        for (uint32_t k = 0; use->kind == SINEW_ADDS && !sum->absent && k < use->width; k++)
            SINEW_APPEND(
                &model->scratch, *list,
                (sinew_addition){&model->state.cells[sinew_cell_of(sum, k, target)], row, use->slot + k, false});
    }
}

static void list_transfer(const wiring *work, const sinew_traffic *traffic, sinew_transfer transfer,
                          sinew_additions *list) {
    for (size_t k = 0; k < traffic->pairs.count; k++) {
        const sinew_column_pair pair = traffic->pairs.items[k];
        const uint32_t offset = (uint32_t)(pair.buffer - work->buffers) + transfer.from % SINEW_NEGATED;
        const uint32_t place = offset % work->buffer_size,
                       row = work->blocks[place / SINEW_LANES].row + place % SINEW_LANES;
        SINEW_APPEND(&work->emitter->model->scratch, *list,
                     (sinew_addition){pair.column + transfer.to, row, offset / work->buffer_size,
                                      transfer.from & SINEW_NEGATED});
    }
}

void sinew_list_block_additions(sinew_emitter *emitter, const sinew_node *node, const sinew_block *blocks, size_t count,
                                uint64_t gathered, sinew_additions *list) {
    const wiring work = wire_blocks(emitter, node, blocks, count, gathered, true);
    for (size_t index = 0; index < work.traffic.count; index++) {
        const sinew_traffic *traffic = &work.traffic.items[index];
        for (size_t k = 0; k < traffic->streams.count; k++) {
            const sinew_block_stream stream = traffic->streams.items[k];
            for (uint32_t j = 0; j < (stream.tail ? stream.tail + SINEW_LANES : stream.whole); j++) {
                const uint32_t repeated = j < stream.whole ? 0 : stream.whole - stream.tail;
                list_transfer(&work, traffic, (sinew_transfer){stream.place + j + repeated, stream.row + j}, list);
            }
        }
        for (size_t k = 0; traffic->adding && k < traffic->transfers.count; k++)
            list_transfer(&work, traffic, traffic->transfers.items[k], list);
    }
}
