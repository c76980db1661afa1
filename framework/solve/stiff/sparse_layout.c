// The order of a sparse matrix's pivots, and the pattern of its factors.
#include "solve/stiff/sparse.h"

#include "base/machine.h"
#include "solve/stiff/dissection.h"

#include SINEW_AMD_HEADER
#include <limits.h>
#include <string.h>

enum {
    WIDEST_NODE = 48, // so that a panel stays in the cache
    // Entries of L. Lines and sheets of any likely size stay below this; solid lattices and random networks do not.
    MOST_FILL_FOR_UNKNOWN = 300,
    FILL_ALWAYS_ALLOWED = 2000000,
    CLUSTER_SIZE = 512,
    FILL_FOR_DISSECTION = 100, // for each unknown: sheets have less, and there minimum degree does as well
};

#define NONE UINT32_MAX

typedef sinew_adjacency graph;

// Removes repeats, and with `clusters`, the edges between them.
static void prune(graph *net, const uint32_t *clusters, sinew_arena *scratch) {
    int *seen_by = SINEW_NEW(scratch, int, (size_t)net->size), kept = 0;
    for (int vertex = 0, k = 0; vertex < net->size; vertex++) {
        for (; k < net->starts[vertex + 1]; k++) {
            const int other = net->neighbours[k];
            if (other == vertex || seen_by[other] == vertex + 1) continue;
            seen_by[other] = vertex + 1;
            if (!clusters || clusters[other] == clusters[vertex]) net->neighbours[kept++] = other;
        }
        net->starts[vertex + 1] = kept;
    }
}

static graph make_graph(size_t size, const sinew_entry *entries, size_t count, sinew_arena *scratch) {
    if (size > INT_MAX / 2 || count > INT_MAX / 2) sinew_out_of_memory(scratch->fault);
    graph net = {(int)size, SINEW_NEW(scratch, int, size + 2), SINEW_NEW(scratch, int, 2 * count + 1)};
    for (size_t k = 0; k < count; k++) net.starts[entries[k].row + 2]++, net.starts[entries[k].column + 2]++;
    for (size_t k = 0; k < size; k++) net.starts[k + 2] += net.starts[k + 1];
    for (size_t k = 0; k < count; k++) {
        net.neighbours[net.starts[entries[k].row + 1]++] = (int)entries[k].column;
        net.neighbours[net.starts[entries[k].column + 1]++] = (int)entries[k].row;
    }
    prune(&net, NULL, scratch);
    return net;
}

// Grows each cluster breadth first.
static uint32_t *find_clusters(const graph *net, sinew_arena *scratch) {
    uint32_t *clusters = SINEW_NEW(scratch, uint32_t, (size_t)net->size);
    for (int seed = 0; seed < net->size; seed++) {
        if (clusters[seed]) continue;
        int members[CLUSTER_SIZE] = {seed}, count = 1;
        clusters[seed] = (uint32_t)seed + 1;
        for (int next = 0; next < count; next++)
            for (int k = net->starts[members[next]]; k < net->starts[members[next] + 1] && count < CLUSTER_SIZE; k++)
                if (!clusters[net->neighbours[k]]) clusters[members[count++] = net->neighbours[k]] = clusters[seed];
    }
    return clusters;
}

// Returns the number of entries that L would have.
static double order_pivots(const graph *net, int *order, sinew_arena *scratch) {
    double report[AMD_INFO];
    if (amd_order(net->size, net->starts, net->neighbours, order, NULL, report) < AMD_OK)
        sinew_out_of_memory(scratch->fault);
    if (report[AMD_LNZ] <= FILL_FOR_DISSECTION * (double)net->size) return report[AMD_LNZ];
    int *other = SINEW_NEW(scratch, int, (size_t)net->size);
    const double fill = sinew_dissect(net, other, scratch);
    if (fill >= report[AMD_LNZ]) return report[AMD_LNZ];
    memcpy(order, other, (size_t)net->size * sizeof *order);
    return fill;
}

// L and U together may take a quarter of the memory.
static bool is_affordable(double fill, size_t size, bool whole) {
    return fill <= FILL_ALWAYS_ALLOWED ||
           ((whole || fill <= (double)size * MOST_FILL_FOR_UNKNOWN + FILL_ALWAYS_ALLOWED) &&
            fill * 2 * sizeof(double) <= (double)sinew_machine_memory() / 4);
}

// Row k of L holds the paths in the elimination tree from the earlier neighbours of pivot k up to k.
typedef struct elimination {
    graph net;
    const int *order;
    uint32_t *parents, *heights, *seen_by; // by pivot
} elimination;

static void grow_tree(const elimination *tree, const uint32_t *position) {
    const graph *net = &tree->net;
    for (uint32_t row = 0; row < (uint32_t)net->size; row++) {
        tree->parents[row] = NONE;
        tree->seen_by[row] = row;
        tree->heights[row] = 1;
        for (int k = net->starts[tree->order[row]]; k < net->starts[tree->order[row] + 1]; k++)
            for (uint32_t at = position[net->neighbours[k]]; at < row && tree->seen_by[at] != row;
                 at = tree->parents[at]) {
                if (tree->parents[at] == NONE) tree->parents[at] = row;
                tree->seen_by[at] = row;
                tree->heights[at]++;
            }
    }
}

// Returns the greatest height.
static size_t form_nodes(sinew_sparse *matrix, const elimination *tree, sinew_arena *arena) {
    for (uint32_t pivot = 0, width = 0; pivot < matrix->size; pivot++) {
        bool joins = pivot > 0 && width < WIDEST_NODE && tree->parents[pivot - 1] == pivot &&
                     tree->heights[pivot - 1] == tree->heights[pivot] + 1;
        width = joins ? width + 1 : 1;
        matrix->node_count += !joins;
        matrix->node_of[pivot] = (uint32_t)matrix->node_count - 1;
        matrix->products += (double)tree->heights[pivot] * tree->heights[pivot];
    }
    matrix->nodes = SINEW_NEW(arena, sinew_supernode, matrix->node_count);
    size_t rows = 0, tallest = 0;
    for (uint32_t pivot = 0; pivot < matrix->size; pivot++) {
        sinew_supernode *node = &matrix->nodes[matrix->node_of[pivot]];
        if (node->width == 0) {
            *node = (sinew_supernode){
                .rows = rows, .lower = matrix->value_count / 2, .first = pivot, .height = tree->heights[pivot]};
            rows += node->height;
            if (node->height > tallest) tallest = node->height;
        }
        node->width++;
        matrix->value_count += 2 * (size_t)node->height;
    }
    for (sinew_supernode *node = matrix->nodes; node < matrix->nodes + matrix->node_count; node++)
        node->upper = matrix->value_count - node->lower - (size_t)node->width * node->height;
    matrix->rows = SINEW_NEW(arena, uint32_t, rows);
    return tallest;
}

static bool add_row(sinew_sparse *matrix, sinew_supernode *node, uint32_t row) {
    uint32_t *rows = matrix->rows + node->rows;
    if (node->done > 0 && rows[node->done - 1] == row) return false;
    rows[node->done++] = row;
    return true;
}

static void list_rows(sinew_sparse *matrix, const elimination *tree) {
    const graph *net = &tree->net;
    for (uint32_t row = 0; row < matrix->size; row++) {
        add_row(matrix, &matrix->nodes[matrix->node_of[row]], row);
        for (int k = net->starts[tree->order[row]]; k < net->starts[tree->order[row] + 1]; k++)
            for (uint32_t at = matrix->position[net->neighbours[k]]; at < row;) {
                sinew_supernode *node = &matrix->nodes[matrix->node_of[at]];
                at = add_row(matrix, node, row) ? tree->parents[node->first + node->width - 1] : NONE;
            }
    }
}

sinew_sparse sinew_lay_out_sparse(size_t size, const sinew_entry *entries, size_t count, bool whole, sinew_isa isa,
                                  sinew_arena *arena, sinew_arena *scratch) {
    sinew_sparse matrix = {.isa = isa,
                           .size = size,
                           .position = SINEW_NEW(arena, uint32_t, size),
                           .node_of = SINEW_NEW(arena, uint32_t, size),
                           .local = SINEW_NEW(arena, uint32_t, size)};
    int *order = SINEW_NEW(scratch, int, size);
    elimination tree = {make_graph(size, entries, count, scratch), order, SINEW_NEW(scratch, uint32_t, size),
                        SINEW_NEW(scratch, uint32_t, size), SINEW_NEW(scratch, uint32_t, size)};
    matrix.complete = is_affordable(order_pivots(&tree.net, order, scratch), size, whole);
    if (!matrix.complete) {
        prune(&tree.net, find_clusters(&tree.net, scratch), scratch);
        order_pivots(&tree.net, order, scratch);
    }
    for (uint32_t k = 0; k < size; k++) matrix.position[order[k]] = k;
    grow_tree(&tree, matrix.position);
    size_t tallest = form_nodes(&matrix, &tree, arena);
    list_rows(&matrix, &tree);
    // The kernels run whole lanes past the end of a column.
    matrix.values = sinew_take_aligned(arena, matrix.value_count + SINEW_LOOK_AHEAD, sizeof(double));
    matrix.workspace = sinew_take_aligned(arena, tallest + 2 * SINEW_LANES, sizeof(double));
    return matrix;
}

size_t sinew_sparse_slot(const sinew_sparse *matrix, sinew_entry entry) {
    const uint32_t row = matrix->position[entry.row], column = matrix->position[entry.column];
    const uint32_t pivot = row < column ? row : column, other = row < column ? column : row;
    const sinew_supernode *node = &matrix->nodes[matrix->node_of[pivot]];
    const uint32_t *rows = matrix->rows + node->rows;
    size_t found = 0;
    for (size_t left = node->height; left > 1; left -= left / 2)
        if (rows[found + left / 2] <= other) found += left / 2;
    if (rows[found] != other) return matrix->value_count;
    return (row < column ? node->upper : node->lower) + (size_t)(pivot - node->first) * node->height + found;
}
