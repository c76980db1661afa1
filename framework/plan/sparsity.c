#include "plan/sparsity.h"

#include "model/cells.h"
#include "plan/group.h"

enum { VISITS_FOR_STATE = 16 }; // in a search, before it gives up on a row

typedef SINEW_LIST_OF(uint32_t) indices;

// Element number `element` writes a cell or adds to it.
typedef struct writer {
    uint32_t element, next;
} writer;

// The flow of data from the states. Elements and writers count from 1.
typedef struct flow {
    sinew_model *model;
    size_t widest;
    bool complete;
    uint32_t *first_writer; // by cell
    SINEW_LIST_OF(writer) writers;
    SINEW_LIST_OF(size_t) read_ends; // by element
    indices reads;
} flow;

static void add_element(flow *net, const sinew_node *node, size_t element, sinew_accesses *accesses) {
    sinew_arena *scratch = &net->model->scratch;
    const size_t first = net->reads.count;
    accesses->count = 0;
    sinew_list_accesses(net->model, node, element, false, scratch, accesses);
    const sinew_access *end = accesses->items + accesses->count;
    for (const sinew_access *access = accesses->items; access < end; access++)
        if (access->kind == SINEW_READS &&
            (sinew_is_state(net->model, access->cell) || net->first_writer[access->cell]))
            SINEW_APPEND(scratch, net->reads, access->cell);
    if (net->reads.count == first) return;
    if ((node->kind == SINEW_REDUCE_NODE && node->starts[element + 1] - node->starts[element] > net->widest) ||
        (node->member && sinew_group_width(node, element) > net->widest)) {
        net->complete = false;
        net->reads.count = first;
        return;
    }
    for (const sinew_access *access = accesses->items; access < end; access++) {
        if (access->kind == SINEW_READS) continue;
        SINEW_APPEND(scratch, net->writers, (writer){(uint32_t)net->read_ends.count, net->first_writer[access->cell]});
        net->first_writer[access->cell] = (uint32_t)net->writers.count - 1;
    }
    SINEW_APPEND(scratch, net->read_ends, net->reads.count);
}

static flow trace_flow(const sinew_plan *plan, size_t widest, bool all) {
    sinew_arena *scratch = &plan->model->scratch;
    flow net = {.model = plan->model,
                .widest = widest,
                .complete = true,
                .first_writer = SINEW_NEW(scratch, uint32_t, plan->model->cell_count)};
    SINEW_APPEND(scratch, net.writers, (writer){0, 0});
    SINEW_APPEND(scratch, net.read_ends, 0);
    sinew_accesses accesses = {0};
    for (size_t index = 0; index < plan->passes.count; index++) {
        const sinew_pass *pass = &plan->passes.items[index];
        for (size_t k = 0; (all || pass->needed) && pass->node->kind != SINEW_ORDER_NODE && k < pass->count; k++)
            add_element(&net, pass->node, sinew_pass_element(pass, k), &accesses);
    }
    return net;
}

// ---- Rows ----

typedef struct search {
    flow net;
    uint32_t *seen_by; // by cell: the latest state whose search came to it
    indices waiting, columns;
    size_t *row_starts;
    bool *apart; // by column: a row that was cut short keeps it
} search;

// Appends the states that a cell depends on, unless they are too many.
static bool find_sources(search *walk, uint32_t state, uint32_t rate) {
    const flow *net = &walk->net;
    sinew_arena *scratch = &net->model->scratch;
    const size_t first = walk->columns.count;
    size_t visits = 0;
    walk->waiting.count = 0;
    SINEW_APPEND(scratch, walk->waiting, rate);
    while (walk->waiting.count > 0) {
        uint32_t cell = walk->waiting.items[--walk->waiting.count];
        if (sinew_is_state(net->model, cell)) SINEW_APPEND(scratch, walk->columns, cell - SINEW_FIRST_STATE);
        if (walk->columns.count - first > net->widest) return false;
        for (uint32_t link = net->first_writer[cell]; link; link = net->writers.items[link].next) {
            const size_t *ends = &net->read_ends.items[net->writers.items[link].element];
            for (size_t k = ends[-1]; k < ends[0]; k++) {
                uint32_t source = net->reads.items[k];
                if (++visits / VISITS_FOR_STATE > net->widest) return false;
                if (walk->seen_by[source] != state) SINEW_APPEND(scratch, walk->waiting, source);
                walk->seen_by[source] = state;
            }
        }
    }
    return true;
}

static void add_own_states(search *walk, const sinew_table *table, uint32_t row) {
    const size_t first = walk->columns.count;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t k = 0; variable->field.role == SINEW_STATE && k < variable->width; k++) {
            uint32_t column = sinew_cell_of(variable, k, row) - SINEW_FIRST_STATE;
            if (walk->columns.count - first == walk->net.widest) return;
            SINEW_APPEND(&walk->net.model->scratch, walk->columns, column);
            walk->apart[column] = true;
        }
}

static void add_row(search *walk, uint32_t state) {
    const sinew_model *model = walk->net.model;
    const sinew_variable *variable = sinew_variable_at(model, state);
    if (!variable) return;
    const uint32_t offset = state - variable->cell, stride = variable->table->stride, row = offset % stride;
    if (row >= variable->table->rows || offset / stride >= variable->width) return; // padding
    const size_t first = walk->columns.count;
    if (find_sources(walk, state, sinew_cell_of(variable->derivative, offset / stride, row))) return;
    walk->columns.count = first;
    walk->net.complete = false;
    add_own_states(walk, variable->table, row);
}

static void transpose(const search *walk, sinew_sparsity *pattern, sinew_arena *arena) {
    size_t *starts = SINEW_NEW(arena, size_t, pattern->count + 2);
    uint32_t *rows = SINEW_NEW(arena, uint32_t, walk->columns.count);
    for (size_t k = 0; k < walk->columns.count; k++) starts[walk->columns.items[k] + 2]++;
    for (size_t k = 0; k < pattern->count; k++) starts[k + 2] += starts[k + 1];
    for (uint32_t row = 0; row < pattern->row_count; row++)
        for (size_t k = walk->row_starts[row]; k < walk->row_starts[row + 1]; k++)
            rows[starts[walk->columns.items[k] + 1]++] = row;
    pattern->starts = starts;
    pattern->rows = rows;
}

// ---- Colours ----

// Greedily, 64 colours at a time, with a bit in each row for each colour that it has met.
static void colour_columns(sinew_sparsity *pattern, indices left, uint32_t *colours, uint64_t *met) {
    while (left.count > 0) {
        const size_t count = left.count, first = pattern->colour_count;
        memset(met, 0, pattern->row_count * sizeof *met);
        left.count = 0;
        for (size_t k = 0; k < count; k++) {
            const uint32_t column = left.items[k], *rows = pattern->rows + pattern->starts[column];
            const size_t length = pattern->starts[column + 1] - pattern->starts[column];
            uint64_t taken = 0;
            for (size_t entry = 0; entry < length; entry++) taken |= met[rows[entry]];
            if (taken == UINT64_MAX) {
                left.items[left.count++] = column;
                continue;
            }
            const int bit = __builtin_ctzll(~taken);
            for (size_t entry = 0; entry < length; entry++) met[rows[entry]] |= (uint64_t)1 << bit;
            colours[column] = (uint32_t)first + (uint32_t)bit + 1;
            if (colours[column] > pattern->colour_count) pattern->colour_count = colours[column];
        }
    }
}

// What a shortened row keeps gets colours of its own, since the columns that it dropped still move it.
static void colour(sinew_sparsity *pattern, const bool *apart, sinew_arena *scratch, sinew_arena *arena) {
    uint32_t *colours = SINEW_NEW(scratch, uint32_t, pattern->count); // from 1
    uint64_t *met = SINEW_NEW(scratch, uint64_t, pattern->row_count);
    indices groups[2] = {{0}, {0}};
    for (uint32_t k = 0; k < pattern->count; k++)
        if (pattern->starts[k + 1] > pattern->starts[k]) SINEW_APPEND(scratch, groups[apart[k]], k);
    for (size_t k = 0; k < 2; k++) colour_columns(pattern, groups[k], colours, met);

    uint32_t *starts = SINEW_NEW(arena, uint32_t, pattern->colour_count + 2);
    uint32_t *by_colour = SINEW_NEW(arena, uint32_t, pattern->count);
    for (size_t k = 0; k < pattern->count; k++)
        if (colours[k]) starts[colours[k] + 1]++;
    for (size_t k = 0; k <= pattern->colour_count; k++) starts[k + 1] += starts[k];
    for (uint32_t k = 0; k < pattern->count; k++)
        if (colours[k]) by_colour[starts[colours[k]]++] = k;
    pattern->colour_starts = starts;
    pattern->by_colour = by_colour;
}

// With `cells` NULL, the rows are the derivatives.
static sinew_sparsity find(const sinew_plan *plan, const uint32_t *cells, size_t row_count, size_t widest,
                           sinew_arena *arena) {
    sinew_model *model = plan->model;
    sinew_arena *scratch = &model->scratch, mark = *scratch;
    const size_t count = model->states_end - SINEW_FIRST_STATE;
    sinew_sparsity pattern = {.count = count, .row_count = row_count, .widest = count <= widest ? SIZE_MAX : widest};
    search walk = {.net = trace_flow(plan, pattern.widest, cells != NULL),
                   .seen_by = SINEW_NEW(scratch, uint32_t, model->cell_count),
                   .row_starts = SINEW_NEW(scratch, size_t, row_count + 1),
                   .apart = SINEW_NEW(scratch, bool, count)};
    for (uint32_t row = 0; row < row_count; row++) {
        if (cells)
            walk.net.complete = walk.net.complete && find_sources(&walk, row + 1, cells[row]);
        else
            add_row(&walk, SINEW_FIRST_STATE + row);
        walk.row_starts[row + 1] = walk.columns.count;
    }
    pattern.complete = walk.net.complete;
    transpose(&walk, &pattern, arena);
    colour(&pattern, walk.apart, scratch, arena);
    if (arena != scratch) sinew_rewind(scratch, mark);
    return pattern;
}

sinew_sparsity sinew_find_sparsity(const sinew_plan *plan, size_t widest, sinew_arena *arena) {
    return find(plan, NULL, plan->model->states_end - SINEW_FIRST_STATE, widest, arena);
}

// An update is not listed as writing what only observers read, so for the moment those count as read.
sinew_sparsity sinew_find_sparsity_of(const sinew_plan *plan, const uint32_t *cells, size_t count, size_t widest,
                                      sinew_arena *arena) {
    sinew_model *model = plan->model;
    SINEW_LIST_OF(sinew_variable *) unread = {0};
    for (size_t k = 0; k < count; k++) {
        if (cells[k] < SINEW_FIRST_STATE || cells[k] >= model->variables_end) continue;
        sinew_variable *variable = sinew_variable_at(model, cells[k]);
        if (!variable || variable->read) continue;
        SINEW_APPEND(&model->scratch, unread, variable);
        variable->read = true;
    }
    const sinew_sparsity pattern = find(plan, cells, count, widest, arena);
    for (size_t k = 0; k < unread.count; k++) unread.items[k]->read = false;
    return pattern;
}
