// The model as a graph of its arrays, and the order of its work.
#include "api/inspection.h"
#include "model/cells.h"
#include "model/table.h"

typedef struct tracing {
    sinew_model *model;
    sinew_vertex *vertices;
    size_t *vertex_of; // by array; SIZE_MAX for the root
    SINEW_LIST_OF(sinew_edge) edges;
    size_t *latest; // by vertex: 1 + the latest edge that ends there
} tracing;

static void add_vertices(tracing *graph, sinew_scene *scene) {
    sinew_model *model = graph->model;
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        graph->vertex_of[id] = array->parent ? graph->vertex_of[array->parent->id] : SIZE_MAX;
        if (!array->parent || array->is_members) continue;
        graph->vertices[scene->vertex_count] = (sinew_vertex){.path = sinew_array_path(&model->build, array),
                                                              .type = array->table->name,
                                                              .count = array->count,
                                                              .parent = graph->vertex_of[id],
                                                              .switchable = sinew_is_switchable(array),
                                                              .off = array->off};
        graph->vertex_of[id] = scene->vertex_count++;
    }
}

// `edge` lacks its ends. The elements of an array mostly repeat the edge of the one before.
static void add_edge(tracing *graph, const sinew_array *user, uint32_t used, sinew_edge edge) {
    edge.user = graph->vertex_of[user->id];
    edge.used = used ? graph->vertex_of[used] : SIZE_MAX;
    if (edge.user == SIZE_MAX || edge.used == SIZE_MAX || edge.user == edge.used) return;
    const sinew_edge *latest = graph->latest[edge.used] ? &graph->edges.items[graph->latest[edge.used] - 1] : NULL;
    if (latest && latest->user == edge.user && latest->label == edge.label && latest->variable == edge.variable &&
        latest->writes == edge.writes)
        return;
    SINEW_APPEND(&graph->model->build, graph->edges, edge);
    graph->latest[edge.used] = graph->edges.count;
}

static void add_links(tracing *graph, const sinew_array *array) {
    for (size_t k = 0; !array->members && array->targets && k < array->table->links.count; k++) {
        const sinew_link_slot *link = &array->table->links.items[k];
        for (uint32_t port = 0; port == 0 || port < link->port_count; port++) {
            const sinew_field *field = link->port_count ? &link->ports[port] : NULL;
            const sinew_edge edge = {.label = link->field.name,
                                     .is_link = true,
                                     .writes = field && field->role == SINEW_ADD,
                                     .variable = field ? field->name : NULL};
            for (uint32_t element = 0; element < array->count; element++)
                add_edge(graph, array, sinew_target_of(graph->model, array, link, element).array, edge);
        }
    }
}

static void add_use(tracing *graph, const sinew_array *user, uint32_t cell, bool writes) {
    const sinew_model *model = graph->model;
    if (cell < SINEW_FIRST_STATE || cell >= model->graph->variables_end) return;
    const sinew_variable *variable = sinew_variable_at(model, cell);
    if (!variable || variable->hidden) return;
    const char *name = variable->field.name;
    add_edge(graph, user, sinew_ref_at(variable->table, sinew_row_of_cell(variable, cell)).array,
             (sinew_edge){.label = name, .writes = writes, .variable = name});
}

static void add_reads(tracing *graph, const sinew_array *user, const uint32_t *cells, size_t count) {
    for (size_t k = 0; k < count; k++) add_use(graph, user, cells[k], false);
}

static void add_wires(tracing *graph, const sinew_nodes *nodes) {
    for (size_t k = 0; k < nodes->count; k++) {
        const sinew_node *node = nodes->items[k];
        if (node->table || node->once || !node->array) continue;
        if (node->kind == SINEW_REDUCE_NODE) add_reads(graph, node->array, node->sources, node->starts[node->count]);
        for (size_t j = 0; j < node->terms.count; j++) {
            const sinew_term *term = node->terms.items[j];
            const size_t count = term->kind == SINEW_LOAD && node->parts ? node->count : sinew_load_count(node, term);
            for (uint32_t element = 0; element < count; element++)
                add_use(graph, sinew_part_of(node, element)->array, sinew_cell_loaded(term, element), false);
        }
    }
}

static void add_watches(tracing *graph, const sinew_declaration *declaration) {
    for (size_t k = 0; k < declaration->watches.count; k++) {
        const sinew_watch *watch = declaration->watches.items[k];
        add_reads(graph, watch->array, watch->cells, sinew_numbers_in(watch));
        add_wires(graph, &watch->nodes);
    }
}

static void add_assignments(tracing *graph, const sinew_act *act) {
    for (uint32_t k = 0; k < act->target_count; k++) add_use(graph, act->array, act->targets[k].cell, true);
}

static void add_triggers(tracing *graph, const sinew_triggers *triggers) {
    for (size_t k = 0; k < triggers->formulas.count; k++) add_wires(graph, &triggers->formulas.items[k]->nodes);
    for (size_t k = 0; k < triggers->ticks.count; k++) add_assignments(graph, triggers->ticks.items[k].act);
    for (size_t k = 0; k < triggers->alarms.count; k++) add_assignments(graph, triggers->alarms.items[k].act);
    for (size_t k = 0; k < triggers->conditions.count; k++) {
        const sinew_condition *condition = &triggers->conditions.items[k];
        for (size_t element = 0; element < condition->count; element++)
            add_assignments(graph, &condition->acts[condition->formula->wire->elements[element]]);
    }
}

static void give_turn(const tracing *graph, uint32_t array, size_t turn) {
    size_t vertex = graph->vertex_of[array];
    if (vertex != SIZE_MAX && !graph->vertices[vertex].turn) graph->vertices[vertex].turn = turn;
}

static void add_order(const tracing *graph, const sinew_passes *passes, sinew_scene *scene) {
    sinew_arena *arena = &graph->model->build;
    scene->order = SINEW_NEW(arena, const char *, passes->count);
    for (size_t k = 0; k < passes->count; k++) {
        const sinew_pass *pass = &passes->items[k];
        const sinew_node *node = pass->node;
        if (!node->table && !node->variable && !node->member) continue;
        size_t turn = ++scene->order_count;
        if (!node->table) {
            scene->order[turn - 1] = node->member
                                         ? node->member->table->name
                                         : sinew_print(arena, "%s.%s", sinew_array_path(arena, node->array), node->key);
            for (size_t j = 0; j < (node->parts ? pass->count : 1); j++)
                give_turn(graph, sinew_part_of(node, sinew_pass_element(pass, j))->array->id, turn);
        } else if (node->early) {
            scene->order[turn - 1] = sinew_print(arena, "%s.%s", node->table->name, node->early->field.name);
        } else {
            scene->order[turn - 1] = node->table->name;
            for (size_t j = 0; j < pass->count; j++)
                give_turn(graph, sinew_ref_at(node->table, sinew_pass_element(pass, j)).array, turn);
        }
    }
}

void sinew_inspect_graph(sinew_sim *sim, sinew_scene *scene) {
    sinew_model *model = &sim->model;
    tracing graph = {.model = model,
                     .vertices = SINEW_NEW(&model->build, sinew_vertex, model->graph->arrays.count),
                     .vertex_of = SINEW_NEW(&model->scratch, size_t, model->graph->arrays.count),
                     .latest = SINEW_NEW(&model->scratch, size_t, model->graph->arrays.count)};
    add_vertices(&graph, scene);
    for (size_t id = 1; id < model->graph->arrays.count; id++) add_links(&graph, model->graph->arrays.items[id]);
    add_wires(&graph, &model->graph->nodes);
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations) add_watches(&graph, declaration);
    if (model->graph->triggers) add_triggers(&graph, model->graph->triggers);
    add_order(&graph, &sim->plan.passes, scene);
    scene->vertices = graph.vertices;
    scene->edges = graph.edges.items;
    scene->edge_count = graph.edges.count;
}
