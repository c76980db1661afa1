// The order of ticks. A tick depends on another if it reads what that one writes, directly or through any wires and
// updates. Where they form a cycle, the samples in it go first, and then the rest together, each reading old values.
#include "event/agenda.h"
#include "model/nodes/writers.h"

#define A_TICK UINT32_MAX // in place of a writer's node

// A cell, a tick or an element of a node, numbered in that order.
typedef struct vertex {
    uint32_t index, low; // of Tarjan's search; `index` is 0 before it comes
    uint32_t level;      // the most ticks on a path behind it
    bool closed, has_tick;
} vertex;

typedef struct visit {
    uint32_t vertex;
    size_t first_edge;
} visit;

typedef struct ranking {
    sinew_model *model;
    sinew_writers writers;
    uint32_t *node_firsts, first_tick, vertex_count, visited;
    bool samples_only;
    vertex *vertices;
    SINEW_LIST_OF(visit) path;
    SINEW_LIST_OF(uint32_t) open;
    SINEW_LIST_OF(sinew_writer) edges; // still to follow; `next` is the vertex
    sinew_accesses accesses;
} ranking;

static const sinew_act *act_of(const ranking *work, uint32_t tick) {
    return work->model->graph->triggers->ticks.items[tick].act;
}

// What a hook may write it may also read, and is listed once as written.
static void list_act(ranking *work, const sinew_act *act) {
    sinew_arena *scratch = &work->model->scratch;
    if (act->hook)
        sinew_list_accesses(work->model, act->hook, sinew_row_of(act->array, act->element), true, scratch,
                            &work->accesses);
    for (size_t k = 0, count = work->accesses.count; k < count; k++) {
        sinew_access access = work->accesses.items[k];
        if (access.kind == SINEW_WRITES)
            SINEW_APPEND(scratch, work->accesses, (sinew_access){access.cell, SINEW_READS});
    }
    for (size_t k = 0; k < act->target_count; k++) {
        const sinew_target *target = &act->targets[k];
        SINEW_APPEND(scratch, work->accesses, (sinew_access){target->cell, SINEW_WRITES});
        SINEW_APPEND(scratch, work->accesses,
                     (sinew_access){target->formula->wire->targets[target->element], SINEW_READS});
    }
    uint32_t waits = act->array->order_cell + act->element;
    if (!act->array->order_cell) return;
    SINEW_APPEND(scratch, work->accesses, (sinew_access){waits, SINEW_READS});
    SINEW_APPEND(scratch, work->accesses, (sinew_access){waits + act->array->count, SINEW_WRITES});
}

static void add_cell_edges(ranking *work, uint32_t cell) {
    for (uint32_t next = work->writers.first[cell]; next;) {
        sinew_writer writer = work->writers.list.items[next - 1];
        next = writer.next;
        if (writer.node == A_TICK && work->samples_only && !act_of(work, writer.element)->is_sample) continue;
        writer.next = (writer.node == A_TICK ? work->first_tick : work->node_firsts[writer.node]) + writer.element;
        SINEW_APPEND(&work->model->scratch, work->edges, writer);
    }
}

static void enter(ranking *work, sinew_writer item) {
    sinew_arena *scratch = &work->model->scratch;
    bool is_cell = item.next < work->first_tick;
    work->visited++;
    work->vertices[item.next] =
        (vertex){.index = work->visited, .low = work->visited, .has_tick = !is_cell && item.node == A_TICK};
    SINEW_APPEND(scratch, work->open, item.next);
    SINEW_APPEND(scratch, work->path, (visit){item.next, work->edges.count});
    work->accesses.count = 0;
    if (is_cell)
        add_cell_edges(work, item.next);
    else if (item.node == A_TICK)
        list_act(work, act_of(work, item.element));
    else
        sinew_list_accesses(work->model, work->writers.nodes.items[item.node], item.element, true, scratch,
                            &work->accesses);
    for (size_t k = 0; k < work->accesses.count; k++)
        if (work->accesses.items[k].kind == SINEW_READS)
            SINEW_APPEND(scratch, work->edges, (sinew_writer){.next = work->accesses.items[k].cell});
}

static void absorb(vertex *own, const vertex *behind) {
    if (!behind->closed && behind->low < own->low) own->low = behind->low;
    if (behind->closed && behind->level + behind->has_tick > own->level) own->level = behind->level + behind->has_tick;
}

static void close_component(ranking *work, uint32_t root) {
    vertex whole = {.index = 1, .closed = true};
    size_t first = work->open.count;
    do {
        const vertex *member = &work->vertices[work->open.items[--first]];
        if (member->level > whole.level) whole.level = member->level;
        whole.has_tick |= member->has_tick;
    } while (work->open.items[first] != root);
    while (work->open.count > first) work->vertices[work->open.items[--work->open.count]] = whole;
}

static uint32_t level_of(ranking *work, uint32_t tick) {
    vertex *vertices = work->vertices;
    if (!vertices[work->first_tick + tick].index) enter(work, (sinew_writer){A_TICK, tick, 0, work->first_tick + tick});
    while (work->path.count > 0) {
        visit here = work->path.items[work->path.count - 1];
        if (work->edges.count > here.first_edge) {
            sinew_writer edge = work->edges.items[--work->edges.count];
            if (vertices[edge.next].index)
                absorb(&vertices[here.vertex], &vertices[edge.next]);
            else
                enter(work, edge);
            continue;
        }
        if (vertices[here.vertex].low == vertices[here.vertex].index) close_component(work, here.vertex);
        if (--work->path.count > 0)
            absorb(&vertices[work->path.items[work->path.count - 1].vertex], &vertices[here.vertex]);
    }
    return vertices[work->first_tick + tick].level;
}

static void number_vertices(ranking *work, uint32_t tick_count) {
    for (uint32_t tick = 0; tick < tick_count; tick++) {
        work->accesses.count = 0;
        list_act(work, act_of(work, tick));
        for (size_t k = 0; k < work->accesses.count; k++)
            if (work->accesses.items[k].kind == SINEW_WRITES)
                sinew_add_writer(&work->writers, work->accesses.items[k].cell, A_TICK, tick, 0);
    }
    work->first_tick = (uint32_t)work->model->graph->cell_count;
    work->vertex_count = work->first_tick + tick_count;
    work->node_firsts = SINEW_NEW(&work->model->scratch, uint32_t, work->writers.nodes.count);
    for (size_t k = 0; k < work->writers.nodes.count; k++) {
        work->node_firsts[k] = work->vertex_count;
        work->vertex_count += (uint32_t)work->writers.nodes.items[k]->count;
    }
}

void sinew_rank_ticks(sinew_model *model) {
    sinew_cue *ticks = model->graph->triggers->ticks.items;
    uint32_t count = (uint32_t)model->graph->triggers->ticks.count;
    if (count < 2 || model->whole) return; // an island keeps the ranks of the whole
    sinew_arena mark = model->scratch;
    ranking work = {.model = model, .writers = sinew_find_writers(model, &model->scratch, SINEW_ALL_WRITERS)};
    number_vertices(&work, count);
    work.vertices = SINEW_NEW(&model->scratch, vertex, work.vertex_count);
    for (uint32_t k = 0; k < count; k++) ticks[k].rank = (uint64_t)level_of(&work, k) << 32;
    work.samples_only = true;
    work.vertices = SINEW_NEW(&model->scratch, vertex, work.vertex_count);
    for (uint32_t k = 0; k < count; k++) ticks[k].rank |= ticks[k].act->is_sample ? level_of(&work, k) : UINT32_MAX;
    sinew_rewind(&model->scratch, mark);
}
