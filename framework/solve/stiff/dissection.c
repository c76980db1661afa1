// A separator is the set of vertices that lie midway between two corners of a region. Of a few such, the best is taken.
#include "solve/stiff/dissection.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

enum {
    CORNERS = 5,    // enough for a box to have two at the ends of one edge
    SMOOTHINGS = 4, // of the distances, which would otherwise tie over whole regions
    LEAST_SHARE = 8 // neither half may be under this fraction of the other, which bounds the depth
};

typedef enum side { NEAR, FAR, SEPARATOR, SIDES } side;

// Vertices with the same neighbours, as the components of a vector have, are twins. The first stands for them all.
typedef struct dissection {
    sinew_adjacency graph; // among those
    int *weights, *next_twin;
    int *vertices, *queue; // the first are put in order, region by region
    int *region_of, *seen_by, tag;
    float *distances[CORNERS], *spare;
    uint8_t *sides;
    double fill;
} dissection;

typedef struct region {
    int *vertices, count, tag;
} region;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared
#define EACH_NEIGHBOUR(graph, vertex, at)                                                                              \
    for (const int *at = (graph)->neighbours + (graph)->starts[vertex];                                                \
         at < (graph)->neighbours + (graph)->starts[(vertex) + 1]; at++)
#define EACH_VERTEX(part, at) for (const int *at = (part).vertices; at < (part).vertices + (part).count; at++)
// NOLINTEND(bugprone-macro-parentheses)

// Returns how many vertices are left. Two that only hash alike would make the order worse, and no less valid.
static int merge_twins(dissection *work, const sinew_adjacency *whole, sinew_arena *scratch) {
    uint64_t *hashes = SINEW_NEW(scratch, uint64_t, (size_t)whole->size);
    int count = 0, edges = 0;
    for (int vertex = 0; vertex < whole->size; vertex++) {
        int first = vertex;
        hashes[vertex] = sinew_mix(0, (uint64_t)vertex);
        EACH_NEIGHBOUR(whole, vertex, other) hashes[vertex] += sinew_mix(0, (uint64_t)*other);
        EACH_NEIGHBOUR(whole, vertex, other)
        if (*other < first && hashes[*other] == hashes[vertex] && work->weights[*other] > 0) first = *other;
        work->weights[first]++;
        if (first == vertex)
            work->vertices[count++] = vertex;
        else
            work->next_twin[vertex] = work->next_twin[first], work->next_twin[first] = vertex;
    }
    for (int vertex = 0; vertex < whole->size; work->graph.starts[++vertex] = edges)
        EACH_NEIGHBOUR(whole, vertex, other)
    if (work->weights[vertex] > 0 && work->weights[*other] > 0) work->graph.neighbours[edges++] = *other;
    return count;
}

// ---- Separators ----

// Breadth first within the source's region. Returns how many it reaches, which are then in the queue.
static int measure_from(dissection *work, int source, float *distances) {
    int count = 1;
    work->queue[0] = source, work->seen_by[source] = ++work->tag, distances[source] = 0;
    for (int next = 0; next < count; next++) EACH_NEIGHBOUR(&work->graph, work->queue[next], other) {
            if (work->region_of[*other] != work->region_of[source] || work->seen_by[*other] == work->tag) continue;
            work->queue[count++] = *other, work->seen_by[*other] = work->tag;
            distances[*other] = distances[work->queue[next]] + 1;
        }
    return count;
}

static void smooth(dissection *work, region part, float *distances) {
    EACH_VERTEX(part, vertex) {
        float sum = distances[*vertex], count = 1;
        EACH_NEIGHBOUR(&work->graph, *vertex, other)
        if (work->region_of[*other] == part.tag) sum += distances[*other], count++;
        work->spare[*vertex] = sum / count;
    }
    EACH_VERTEX(part, vertex) distances[*vertex] = work->spare[*vertex];
}

// Far from the corners that are known, and with few neighbours.
static int find_corner(const dissection *work, region part, int known) {
    int corner = part.vertices[0];
    float best = 0;
    EACH_VERTEX(part, vertex) {
        float nearest = known > 0 ? INFINITY : 1;
        int degree = 1;
        for (int k = 0; k < known; k++) nearest = fminf(nearest, work->distances[k][*vertex]);
        EACH_NEIGHBOUR(&work->graph, *vertex, other) degree += work->region_of[*other] == part.tag;
        if (nearest / (float)degree > best) best = nearest / (float)degree, corner = *vertex;
    }
    return corner;
}

// Sets the sides, and returns the separator's size against that of the halves. Rounding must not roughen a tie.
static double bisect(dissection *work, region part, const float *near, const float *far) {
    double sizes[SIDES] = {0};
    EACH_VERTEX(part, vertex) work->sides[*vertex] = near[*vertex] < 0.9999f * far[*vertex] ? NEAR : FAR;
    EACH_VERTEX(part, vertex) {
        uint8_t *own = &work->sides[*vertex];
        EACH_NEIGHBOUR(&work->graph, *vertex, other)
        if (*own == FAR && work->region_of[*other] == part.tag && work->sides[*other] == NEAR) *own = SEPARATOR;
        sizes[*own] += work->weights[*vertex];
    }
    const bool balanced = LEAST_SHARE * fmin(sizes[NEAR], sizes[FAR]) > fmax(sizes[NEAR], sizes[FAR]);
    return balanced ? sizes[SEPARATOR] / (sizes[NEAR] * sizes[FAR]) : INFINITY;
}

// Sets the sides of a connected region. If it cannot be parted, it is all separator.
static void find_separator(dissection *work, region part) {
    float *const *distances = work->distances;
    double least = INFINITY;
    int best[2] = {0};
    for (int k = 0; k < CORNERS; k++) {
        measure_from(work, find_corner(work, part, k), distances[k]);
        for (int round = 0; round < SMOOTHINGS; round++) smooth(work, part, distances[k]);
        for (int j = 0; j < k; j++) {
            const double cost = bisect(work, part, distances[j], distances[k]);
            if (cost < least) least = cost, best[0] = j, best[1] = k;
        }
    }
    if (isinf(bisect(work, part, distances[best[0]], distances[best[1]])))
        EACH_VERTEX(part, vertex) work->sides[*vertex] = SEPARATOR;
}

// ---- The order ----

// Once both halves are eliminated, the separator is joined to itself and to all that borders on the region.
static double count_fill(dissection *work, region part) {
    double separator = 0, border = 0;
    work->tag++;
    EACH_VERTEX(part, vertex) {
        separator += work->sides[*vertex] == SEPARATOR ? work->weights[*vertex] : 0;
        EACH_NEIGHBOUR(&work->graph, *vertex, other) {
            if (work->region_of[*other] == part.tag || work->seen_by[*other] == work->tag) continue;
            work->seen_by[*other] = work->tag;
            border += work->weights[*other];
        }
    }
    return separator * ((separator - 1) / 2 + border);
}

static region make_region(dissection *work, int *vertices, int count) {
    work->tag++;
    for (int k = 0; k < count; k++) work->region_of[vertices[k]] = work->tag;
    return (region){vertices, count, work->tag};
}

static void order_region(dissection *work, region whole);

static void order_connected(dissection *work, region part) {
    find_separator(work, part);
    work->fill += count_fill(work, part);
    int ends[SIDES], count = 0;
    for (int own = 0; own < SIDES; ends[own++] = count) EACH_VERTEX(part, vertex)
    if (work->sides[*vertex] == own) work->queue[count++] = *vertex;
    memcpy(part.vertices, work->queue, (size_t)count * sizeof(int));
    order_region(work, make_region(work, part.vertices, ends[NEAR]));
    order_region(work, make_region(work, part.vertices + ends[NEAR], ends[FAR] - ends[NEAR]));
}

// Each of its connected parts in turn.
static void order_region(dissection *work, region whole) {
    int *const found = work->queue;
    EACH_VERTEX(whole, vertex) {
        if (work->region_of[*vertex] != whole.tag) continue;
        work->queue += make_region(work, work->queue, measure_from(work, *vertex, work->spare)).count;
    }
    memcpy(whole.vertices, work->queue = found, (size_t)whole.count * sizeof(int));
    for (int first = 0, end = 0; first < whole.count; first = end) {
        const int tag = work->region_of[whole.vertices[first]];
        while (end < whole.count && work->region_of[whole.vertices[end]] == tag) end++;
        order_connected(work, (region){whole.vertices + first, end - first, tag});
    }
}

double sinew_dissect(const sinew_adjacency *graph, int *order, sinew_arena *scratch) {
    const sinew_arena mark = *scratch;
    const size_t size = (size_t)graph->size;
    dissection work = {
        .graph = {graph->size, SINEW_NEW(scratch, int, size + 1), SINEW_NEW(scratch, int, (size_t)graph->starts[size])},
        .spare = SINEW_NEW(scratch, float, size),
        .sides = SINEW_NEW(scratch, uint8_t, size)};
    int **lists[] = {&work.weights, &work.next_twin, &work.vertices, &work.queue, &work.region_of, &work.seen_by};
    for (size_t k = 0; k < sizeof lists / sizeof *lists; k++) *lists[k] = SINEW_NEW(scratch, int, size);
    for (int k = 0; k < CORNERS; k++) work.distances[k] = SINEW_NEW(scratch, float, size);
    const region whole = make_region(&work, work.vertices, merge_twins(&work, graph, scratch));
    order_region(&work, whole);
    EACH_VERTEX(whole, vertex)
    for (int left = work.weights[*vertex], twin = *vertex; left > 0; left--, twin = work.next_twin[twin])
        *order++ = twin;
    sinew_rewind(scratch, mark);
    return work.fill;
}
