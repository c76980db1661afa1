// The graph here is coarse: a vertex for each node and for each region of cells. So its size is that of the model's
// text, however many elements there are.
#include "plan/order.h"

#include "base/components.h"
#include "model/cells.h"

typedef struct edge {
    uint32_t from, to; // `from` depends on `to`
} edge;

typedef struct graph {
    sinew_model *model;
    bool starting;
    uint32_t node_count, vertex_count; // regions follow the nodes
    SINEW_LIST_OF(edge) edges;
    uint32_t *noted;            // by region and direction: the latest node that has an edge for it, plus 1
    uint32_t *starts, *targets; // of the edges, by vertex
    bool *needed;               // by vertex
    bool *full;                 // by node
} graph;

static bool takes_part(const graph *net, const sinew_node *node) {
    return net->starting ? node->kind != SINEW_ORDER_NODE : !node->once;
}

static void note(graph *net, uint32_t node, size_t region, bool writes) {
    if (net->noted[2 * region + writes] == node + 1) return;
    net->noted[2 * region + writes] = node + 1;
    uint32_t other = net->node_count + (uint32_t)region;
    SINEW_APPEND(&net->model->scratch, net->edges, writes ? (edge){other, node} : (edge){node, other});
}

static bool lies_in(const sinew_model *model, size_t region, uint32_t cell) {
    return cell >= model->graph->regions.items[region].first &&
           (region + 1 == model->graph->regions.count || cell < model->graph->regions.items[region + 1].first);
}

static void add_edges(graph *net, uint32_t index, sinew_accesses *accesses) {
    enum { REMEMBERED = 16 };
    sinew_model *model = net->model;
    const sinew_node *node = model->graph->nodes.items[index];
    size_t recent[REMEMBERED] = {0};
    for (uint32_t element = 0; element < node->count; element++) {
        if (element > 0 && sinew_touch_alike(node, element - 1, element)) continue;
        accesses->count = 0;
        sinew_list_accesses(model, node, element, net->starting, &model->scratch, accesses);
        for (size_t k = 0; k < accesses->count; k++) {
            size_t *region = &recent[node->starts ? 0 : k % REMEMBERED];
            if (!lies_in(model, *region, accesses->items[k].cell))
                *region = sinew_region_of(model, accesses->items[k].cell);
            note(net, index, *region, accesses->items[k].kind != SINEW_READS);
        }
    }
    // What an init writes differs between rows that link alike.
    for (size_t k = 0; node->kind == SINEW_INIT_NODE && k < node->uses.count; k++)
        if (node->uses.items[k].kind == SINEW_WRITES)
            note(net, index, sinew_region_of(model, node->uses.items[k].variable->cell), true);
}

static void connect(graph *net) {
    sinew_arena *scratch = &net->model->scratch;
    net->noted = SINEW_NEW(scratch, uint32_t, 2 * net->model->graph->regions.count);
    sinew_accesses accesses = {0};
    for (uint32_t k = 0; k < net->node_count; k++)
        if (takes_part(net, net->model->graph->nodes.items[k])) add_edges(net, k, &accesses);

    net->starts = SINEW_NEW(scratch, uint32_t, net->vertex_count + 1);
    net->targets = SINEW_NEW(scratch, uint32_t, net->edges.count);
    for (size_t k = 0; k < net->edges.count; k++) net->starts[net->edges.items[k].from + 1]++;
    for (uint32_t k = 0; k < net->vertex_count; k++) net->starts[k + 1] += net->starts[k];
    uint32_t *next = sinew_duplicate(scratch, net->starts, net->vertex_count, sizeof *next);
    for (size_t k = 0; k < net->edges.count; k++)
        net->targets[next[net->edges.items[k].from]++] = net->edges.items[k].to;
}

static const sinew_variable *variable_at(const graph *net, uint32_t index) {
    return index < net->node_count ? NULL : net->model->graph->regions.items[index - net->node_count].variable;
}

static bool is_goal(const graph *net, uint32_t index) {
    if (index < net->node_count) return net->starting && net->model->graph->nodes.items[index]->once;
    const sinew_variable *variable = variable_at(net, index);
    return !net->starting && variable && (variable->is_derivative || variable->field.bound != SINEW_ANY);
}

static void mark_needed(graph *net) {
    uint32_t *waiting = SINEW_NEW(&net->model->scratch, uint32_t, net->vertex_count);
    size_t count = 0;
    net->needed = SINEW_NEW(&net->model->scratch, bool, net->vertex_count);
    net->full = SINEW_NEW(&net->model->scratch, bool, net->node_count);
    for (uint32_t k = 0; k < net->vertex_count; k++)
        if ((net->needed[k] = is_goal(net, k))) waiting[count++] = k;
    while (count > 0) {
        uint32_t from = waiting[--count];
        const sinew_variable *variable = variable_at(net, from);
        for (uint32_t k = net->starts[from]; k < net->starts[from + 1]; k++) {
            uint32_t to = net->targets[k];
            if (variable && variable->field.role == SINEW_OUTPUT && !variable->is_derivative) net->full[to] = true;
            if (!net->needed[to]) waiting[count++] = to;
            net->needed[to] = true;
        }
    }
}

static void add_component(const graph *net, const uint32_t *vertices, size_t size, sinew_tangle *tangle,
                          sinew_pass *members, sinew_passes *passes) {
    sinew_model *model = net->model;
    size_t count = 0;
    for (const uint32_t *index = vertices; index < vertices + size; index++) {
        if (*index >= net->node_count) continue;
        sinew_node *node = model->graph->nodes.items[*index];
        members[count++] = (sinew_pass){node, NULL, node->count, net->needed[*index], net->full[*index]};
    }
    if (size == 1 && count == 1) SINEW_APPEND(&model->build, *passes, members[0]);
    if (size == 1) return;
    if (!tangle->writers_left) {
        tangle->writers_left = SINEW_NEW(&model->scratch, uint32_t, model->graph->cell_count);
        tangle->first_reader = SINEW_NEW(&model->scratch, uint32_t, model->graph->cell_count);
    }
    tangle->count = count;
    sinew_untangle(tangle, passes);
}

static bool needs_unknowns(const graph *net, const sinew_passes *torn) {
    bool needs = false;
    for (uint32_t k = net->node_count; k < net->vertex_count; k++)
        needs |= net->needed[k] && variable_at(net, k) && variable_at(net, k)->field.zero && variable_at(net, k)->wired;
    for (size_t k = 0; k < torn->count; k++)
        needs |= net->needed[net->node_count + sinew_region_of(net->model, torn->items[k].node->variable->cell)];
    return needs;
}

typedef struct attempt {
    sinew_model *model;
    sinew_orders orders;
    bool *torn_cells; // or NULL if no wire may be torn
} attempt;

static sinew_passes order(attempt *work, bool starting) {
    sinew_model *model = work->model;
    sinew_arena *scratch = &model->scratch, mark = *scratch;
    graph net = {.model = model,
                 .starting = starting,
                 .node_count = (uint32_t)model->graph->nodes.count,
                 .vertex_count = (uint32_t)(model->graph->nodes.count + model->graph->regions.count)};
    connect(&net);
    mark_needed(&net);
    sinew_pass *members = SINEW_NEW(scratch, sinew_pass, net.node_count);
    sinew_tangle tangle = {.model = model,
                           .starting = starting,
                           .torn = work->torn_cells ? &work->orders.torn : NULL,
                           .torn_cells = work->torn_cells,
                           .members = members};
    if (starting) work->orders.starts_from_unknowns = needs_unknowns(&net, &work->orders.torn);
    bool *roots = SINEW_NEW(scratch, bool, net.vertex_count);
    for (uint32_t k = 0; k < net.node_count; k++)
        roots[k] = takes_part(&net, model->graph->nodes.items[k]) && (net.needed[k] || !starting);
    const sinew_components found =
        sinew_find_components(scratch, (sinew_digraph){net.vertex_count, net.starts, net.targets}, roots);
    sinew_passes passes = {0};
    for (uint32_t k = 0; k < found.count; k++)
        add_component(&net, found.vertices + found.starts[k], found.starts[k + 1] - found.starts[k], &tangle, members,
                      &passes);
    sinew_rewind(scratch, mark);
    return passes;
}

static void order_both(void *context) {
    attempt *work = context;
    work->orders.running = order(work, false);
    work->orders.starting = order(work, true);
}

sinew_orders sinew_order(sinew_model *model) {
    attempt work = {.model = model};
    sinew_status status = sinew_try(&model->fault, order_both, &work);
    if (status == SINEW_INVALID && sinew_split_updates(model)) status = sinew_try(&model->fault, order_both, &work);
    if (status == SINEW_OK) return work.orders;
    if (status != SINEW_INVALID) sinew_raise_again(&model->fault);
    work.torn_cells = SINEW_NEW(&model->scratch, bool, model->graph->cell_count);
    order_both(&work);
    return work.orders;
}
