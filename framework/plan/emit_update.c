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

static double *poison(sinew_model *model) {
    if (model->poison) return model->poison;
    model->poison = sinew_take_aligned(&model->build, SINEW_WIDEST_SPAN, sizeof(double));
    for (size_t k = 0; k < SINEW_WIDEST_SPAN; k++) model->poison[k] = NAN;
    return model->poison;
}

static double *zeros(sinew_model *model) {
    if (!model->zeros) model->zeros = sinew_take_aligned(&model->build, SINEW_WIDEST_SPAN, sizeof(double));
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
                                                 : &model->cells[sinew_cell_of(variable, component, row)];
        }
    sinew_batch *batch = SINEW_NEW(emitter->arena, sinew_batch, 1);
    *batch = (sinew_batch){columns, NULL, count, sinew_address_to_read(emitter, SINEW_TIME_CELL)};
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
                                                   : &model->cells[sinew_cell_of(use->variable, component, row)];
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
    const sinew_table *reached = model->tables.items[link->targets[work->blocks[0].row].table];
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
                   *column = &model->cells[sinew_cell_of(variable, component, 0)],
                   *buffer = work->buffers + (size_t)((opposes ? opposes : use->slot) + component) * BUFFER_SIZE;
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

static bool is_shared_if_even(const sinew_use *use) {
    const sinew_field *field = use->link ? NULL : &use->variable->field;
    return field && (field->role == SINEW_INPUT || field->role == SINEW_HELD) && !field->inferred && !field->seldom;
}

static bool is_even(const wiring *work, const sinew_variable *variable) {
    const sinew_model *model = work->emitter->model;
    if (variable->alike) return true;
    if (model->planned || !sinew_stays_constant(variable)) return false;
    for (uint32_t component = 0; component < variable->width; component++) {
        const double *column = &model->cells[sinew_cell_of(variable, component, 0)];
        for (const sinew_block *block = work->blocks; block < work->blocks + work->count; block++)
            for (uint32_t row = block->row; row < block->row + SINEW_LANES; row++)
                if (sinew_bits_of(column[row]) != sinew_bits_of(column[work->blocks->row])) return false;
    }
    return true;
}

static sinew_kernel *lean_kernel(const wiring *work) {
    const sinew_kernels *kernels = work->node->table->type->update;
    const sinew_use *first = work->node->uses.items, *end = first + work->node->uses.count;
    const int isa = work->emitter->isa, dimensions = work->emitter->model->dimensions;
    for (const sinew_use *use = first; use < end; use++)
        if (is_shared_if_even(use) && !is_even(work, use->variable)) return kernels->many[isa][dimensions - 1][false];
    for (const sinew_use *use = first; use < end; use++)
        if (is_shared_if_even(use)) work->node->table->variables.items[use->variable->index]->even = true;
    return kernels->even[isa][dimensions - 1];
}

void sinew_emit_blocks(sinew_emitter *emitter, const sinew_node *node, const sinew_block *blocks, size_t count,
                       uint64_t gathered, bool at_home, sinew_call calls[2]) {
    sinew_model *model = emitter->model;
    const sinew_table *table = node->table;
    wiring work = {.emitter = emitter,
                   .node = node,
                   .blocks = blocks,
                   .count = count,
                   .port_count = table->links.count + 1,
                   .columns = SINEW_NEW(emitter->arena, double *, table->type->slot_count),
                   .offsets = SINEW_NEW(emitter->arena, uint32_t, count * (table->links.count + 1)),
                   .at_home = at_home,
                   .discarded =
                       sinew_workspace(emitter, SINEW_WIDEST_SPAN + (size_t)table->type->slot_count * BUFFER_SIZE)};
    work.buffers = work.discarded + SINEW_WIDEST_SPAN;
    for (size_t block = 0; block < count; block++)
        work.offsets[block * work.port_count] = blocks[block].row - blocks[0].row;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count && !use->link; use++)
        point_own(&work, use);
    for (size_t k = 0; k < table->links.count; k++) point_link(&work, k, gathered >> k & 1);

    sinew_batch batch = {work.columns, work.offsets, count, sinew_address_to_read(emitter, SINEW_TIME_CELL)};
    sinew_program steps = {0};
    plan_moves(&work, &steps, false);
    size_t kernel = steps.count;
    SINEW_APPEND(&model->scratch, steps, (sinew_call){NULL, sinew_duplicate(emitter->arena, &batch, 1, sizeof batch)});
    plan_moves(&work, &steps, true);
    for (int full = 0; full < 2; full++) {
        steps.items[kernel].run =
            full ? table->type->update->many[emitter->isa][model->dimensions - 1][true] : lean_kernel(&work);
        sinew_program kept = {sinew_duplicate(emitter->arena, steps.items, steps.count, sizeof *steps.items),
                              steps.count, steps.count};
        calls[full] = (sinew_call){sinew_run_program, sinew_duplicate(emitter->arena, &kept, 1, sizeof kept)};
    }
}
