// Cutting a large part into patches. They grow breadth-first over the graph of its rows with memory, in which the work
// without memory has become the edges.
#include "island/partition.h"

#include "model/hooks/hook.h"
#include "model/table.h"

enum {
    MOST_GHOSTS = 2,   // times the weight of the part
    MOST_REPEATS = 16, // of the work without memory, on average; more means that most rows read most others
};

typedef struct edge {
    uint32_t row;
    bool tied; // it acts at once, and not through its memory, so it is in the same layer
} edge;

typedef struct cutting {
    sinew_partition *partition;
    const sinew_work *work;
    sinew_arena *scratch;
    sinew_batch_of_parts part;
    sinew_division how;

    SINEW_LIST_OF(edge) edges;
    // By row.
    uint32_t *first_edges, *edge_counts, *weights;
    bool *is_read;
    // By vertex.
    uint32_t *first_readers; // from 1
    uint32_t *marks, mark;

    sinew_indices waiting;
    sinew_needs needs;
    size_t visits;
    SINEW_LIST_OF(sinew_batch_of_parts) patches;
    uint32_t *owners; // by row
} cutting;

// ---- The graph ----

static bool is_copyable(const sinew_work *work, uint32_t vertex) {
    const sinew_row_ref at = sinew_row_at(work, vertex);
    const sinew_table *table = work->model->graph->tables.items[at.table];
    const sinew_array *array = work->model->graph->arrays.items[sinew_ref_of_vertex(work, vertex).array];
    if (work->traits[vertex] & SINEW_HOOK_WRITES || array->order_cell || sinew_has_group_update(table->type))
        return false;
    for (size_t k = 0; k < table->variables.count; k++)
        if (table->variables.items[k]->solved && table->variables.items[k]->solved[at.row]) return false;
    const bool changes_data = table->data_slot && work->traits[vertex] & SINEW_ROUGH;
    return array->allows_copies || !(changes_data || sinew_has_side_effects(work->model, table, at.row));
}

static bool is_tied(const sinew_work *work, uint32_t vertex, const sinew_need *need) {
    for (uint32_t port = 0; need->link && port < need->link->port_count; port++) {
        uint32_t row = sinew_row_at(work, vertex).row;
        if (need->link->ports[port].role == SINEW_READ &&
            sinew_is_computed(sinew_reach_of(work->model, &(sinew_use){.link = need->link, .port = port}, &row)))
            return true;
    }
    return !need->link && !need->memory;
}

static void follow_needs(cutting *job, uint32_t row, uint32_t vertex) {
    job->needs.count = 0;
    sinew_append_needs(job->work, vertex, &job->needs);
    job->visits++;
    job->weights[row] += !job->first_readers[vertex];
    if (!job->first_readers[vertex]) job->first_readers[vertex] = row + 1;
    for (const sinew_need *need = job->needs.items; need < job->needs.items + job->needs.count; need++) {
        if (need->vertex == row) continue;
        if (job->work->traits[need->vertex] & SINEW_HAS_MEMORY) {
            SINEW_APPEND(job->scratch, job->edges, (edge){need->vertex, is_tied(job->work, vertex, need)});
            job->is_read[need->vertex] = true;
        } else if (job->marks[need->vertex] != job->mark) {
            job->marks[need->vertex] = job->mark;
            SINEW_APPEND(job->scratch, job->waiting, need->vertex);
        }
    }
}

static bool find_edges(cutting *job) {
    const sinew_indices *rows = &job->part.rows;
    for (const uint32_t *row = rows->items; row < rows->items + rows->count; row++) {
        job->mark++;
        job->first_edges[*row] = (uint32_t)job->edges.count;
        follow_needs(job, *row, *row);
        while (job->waiting.count > 0) follow_needs(job, *row, job->waiting.items[--job->waiting.count]);
        job->edge_counts[*row] = (uint32_t)job->edges.count - job->first_edges[*row];
        if (job->visits + job->edges.count > MOST_REPEATS * job->part.weight) return false;
    }
    for (size_t k = 0; k < rows->count; k++)
        if (job->is_read[rows->items[k]] && !is_copyable(job->work, rows->items[k])) return false;
    return true;
}

// Appends a row that has no mark yet, with all that is tied to it. Returns their weight.
static size_t take(cutting *job, uint32_t row, sinew_indices *rows) {
    if (job->marks[row] == job->mark) return 0;
    size_t weight = 0, next = rows->count;
    job->marks[row] = job->mark;
    for (SINEW_APPEND(job->scratch, *rows, row); next < rows->count; next++) {
        row = rows->items[next];
        weight += job->weights[row];
        const edge *edges = job->edges.items + job->first_edges[row];
        for (const edge *each = edges; each < edges + job->edge_counts[row]; each++) {
            if (!each->tied || job->marks[each->row] == job->mark) continue;
            job->marks[each->row] = job->mark;
            SINEW_APPEND(job->scratch, *rows, each->row);
        }
    }
    return weight;
}

static size_t take_neighbours(cutting *job, uint32_t row, sinew_indices *rows) {
    size_t weight = 0;
    for (uint32_t k = 0; k < job->edge_counts[row]; k++)
        weight += take(job, job->edges.items[job->first_edges[row] + k].row, rows);
    return weight;
}

// ---- The patches ----

static void grow_patches(cutting *job, size_t weight) {
    const sinew_indices *rows = &job->part.rows;
    sinew_batch_of_parts *patch = NULL;
    job->patches.count = 0;
    job->mark++;
    for (const uint32_t *seed = rows->items; seed < rows->items + rows->count; seed++) {
        if (!job->is_read[*seed] || job->marks[*seed] == job->mark) continue;
        if (!patch || patch->own_weight >= weight) {
            SINEW_APPEND(job->scratch, job->patches, (sinew_batch_of_parts){.is_patch = true});
            patch = &job->patches.items[job->patches.count - 1];
        }
        size_t next = patch->rows.count;
        patch->own_weight += take(job, *seed, &patch->rows);
        for (; next < patch->rows.count && patch->own_weight < weight; next++)
            patch->own_weight += take_neighbours(job, patch->rows.items[next], &patch->rows);
    }
    for (uint32_t k = 0; k < job->patches.count; k++)
        for (size_t j = 0; j < job->patches.items[k].rows.count; j++)
            job->owners[job->patches.items[k].rows.items[j]] = k;
}

// A row that none reads goes with the first that it reads itself.
static void place_unread(cutting *job, bool copyable) {
    const sinew_indices *rows = &job->part.rows;
    for (const uint32_t *row = rows->items; row < rows->items + rows->count; row++) {
        if (job->is_read[*row] || is_copyable(job->work, *row) != copyable) continue;
        job->owners[*row] = job->edge_counts[*row] ? job->owners[job->edges.items[job->first_edges[*row]].row] : 0;
        sinew_batch_of_parts *patch = &job->patches.items[job->owners[*row]];
        SINEW_APPEND(job->scratch, patch->rows, *row);
        patch->own_weight += job->weights[*row];
    }
    for (size_t k = 0; copyable && k < job->patches.count; k++)
        job->patches.items[k].copyable = job->patches.items[k].rows.count;
}

// Ghosts that are tied to its own rows act as those do, so the seam goes one layer beyond them.
static void surround(cutting *job, sinew_batch_of_parts *patch) {
    sinew_indices *ghosts = &patch->ghosts;
    job->mark++;
    patch->weight = patch->own_weight;
    for (size_t k = 0; k < patch->rows.count; k++) job->marks[patch->rows.items[k]] = job->mark;
    for (const uint32_t *row = patch->rows.items; row < patch->rows.items + patch->rows.count; row++)
        for (uint32_t k = job->first_edges[*row]; k < job->first_edges[*row] + job->edge_counts[*row]; k++)
            if (job->edges.items[k].tied) patch->weight += take(job, job->edges.items[k].row, ghosts);
    size_t next = 0;
    for (int layer = 0; layer < job->how.depth; layer++) {
        const size_t end = ghosts->count;
        for (size_t k = 0; layer == 0 && k < patch->rows.count; k++)
            patch->weight += take_neighbours(job, patch->rows.items[k], ghosts);
        for (; next < end; next++) patch->weight += take_neighbours(job, ghosts->items[next], ghosts);
        if (layer == 0) patch->seam.count = ghosts->count;
    }
    patch->seam.items = sinew_duplicate(job->scratch, ghosts->items, patch->seam.count, sizeof *ghosts->items);
    patch->seam.capacity = patch->seam.count;
}

static bool cut(cutting *job, size_t weight) {
    size_t total = 0;
    grow_patches(job, weight);
    if (job->patches.count < 2) return false;
    place_unread(job, true);
    place_unread(job, false);
    for (size_t k = 0; k < job->patches.count && total <= (1 + MOST_GHOSTS) * job->part.weight; k++) {
        surround(job, &job->patches.items[k]);
        total += job->patches.items[k].weight;
    }
    return total <= (1 + MOST_GHOSTS) * job->part.weight;
}

// With events spread evenly, each patch takes its share of the steps twice.
static bool could_pay(const cutting *job) {
    const double whole = (double)job->part.weight;
    double cost = 0;
    for (const sinew_batch_of_parts *each = job->patches.items; each < job->patches.items + job->patches.count; each++)
        cost += 2 * (double)each->weight / whole * (job->how.overhead + (double)each->weight);
    return cost < job->how.overhead + whole;
}

static void complete_seams(cutting *job) {
    sinew_indices read = {0};
    job->mark++;
    for (const sinew_batch_of_parts *each = job->patches.items; each < job->patches.items + job->patches.count; each++)
        for (const uint32_t *row = each->seam.items; row < each->seam.items + each->seam.count; row++) {
            if (job->marks[*row] != job->mark) SINEW_APPEND(job->scratch, read, *row);
            job->marks[*row] = job->mark;
        }
    for (size_t k = 0; k < read.count; k++)
        SINEW_APPEND(job->scratch, job->patches.items[job->owners[read.items[k]]].seam, read.items[k]);
}

// The first patch takes the island's place.
static void replace_island(cutting *job, size_t island) {
    sinew_partition *partition = job->partition;
    const uint32_t second = (uint32_t)partition->islands.count;
    partition->islands.items[island] = *job->patches.items;
    for (size_t k = 1; k < job->patches.count; k++)
        SINEW_APPEND(job->scratch, partition->islands, job->patches.items[k]);
    for (const uint32_t *row = job->part.rows.items; row < job->part.rows.items + job->part.rows.count; row++)
        if (job->owners[*row] > 0) partition->island_of[*row] = second + job->owners[*row] - 1;
    if (!partition->patch_of) partition->patch_of = SINEW_NEW(job->scratch, uint32_t, job->work->count);
    for (uint32_t vertex = 0; vertex < job->work->count; vertex++)
        if (job->first_readers[vertex])
            partition->patch_of[vertex] = partition->island_of[job->first_readers[vertex] - 1] + 1;
}

void sinew_cut_into_patches(sinew_partition *partition, size_t island, sinew_division how) {
    const sinew_work *work = &partition->work;
    sinew_arena *scratch = &work->model->scratch;
    cutting job = {.partition = partition,
                   .work = work,
                   .scratch = scratch,
                   .part = partition->islands.items[island],
                   .how = how,
                   .first_edges = SINEW_NEW(scratch, uint32_t, work->row_count),
                   .edge_counts = SINEW_NEW(scratch, uint32_t, work->row_count),
                   .weights = SINEW_NEW(scratch, uint32_t, work->row_count),
                   .is_read = SINEW_NEW(scratch, bool, work->row_count),
                   .first_readers = SINEW_NEW(scratch, uint32_t, work->count),
                   .marks = SINEW_NEW(scratch, uint32_t, work->count),
                   .owners = SINEW_NEW(scratch, uint32_t, work->row_count)};
    if (!find_edges(&job)) return;
    partition->can_be_cut = true;
    // A patch whose work is less than the overhead of its steps saves less than its making costs.
    for (size_t weight = 1 + (size_t)(0.7 * how.overhead); !cut(&job, weight); weight *= 2)
        if (job.patches.count < 2) return;
    if (!could_pay(&job)) return;
    complete_seams(&job);
    replace_island(&job, island);
}
