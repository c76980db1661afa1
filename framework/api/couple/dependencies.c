// Which inputs reach each output with no time passing: through wires and updates, and through the ticks and events that
// a new value meets at its own instant. Whatever a parameter could connect counts as connected.
#include "api/couple/coupling.h"

#include "model/cells.h"
#include "model/nodes/trigger.h"
#include "model/table.h"

typedef struct edge {
    uint32_t to, next; // edges count from 1
} edge;

typedef struct graph {
    sinew_model *model;
    sinew_arena *arena;
    bool initial; // initial values flow too
    const sinew_choices *choices;
    sinew_indices first_edge; // by vertex: the cells, and then the pieces of work
    SINEW_LIST_OF(edge) edges;
    uint32_t any_input, any_rate; // vertices
    sinew_indices hooks;          // the work that is no wire or update
    sinew_accesses accesses;
} graph;

static uint32_t new_vertex(graph *net) {
    SINEW_APPEND(net->arena, net->first_edge, 0);
    return (uint32_t)net->first_edge.count - 1;
}

static uint32_t new_hook(graph *net) {
    SINEW_APPEND(net->arena, net->hooks, new_vertex(net));
    return net->hooks.items[net->hooks.count - 1];
}

static void join(graph *net, uint32_t from, uint32_t to) {
    if (to < SINEW_FIRST_STATE) return;
    SINEW_APPEND(net->arena, net->edges, (edge){to, net->first_edge.items[from]});
    net->first_edge.items[from] = (uint32_t)net->edges.count - 1;
}

// As at the start, since a tick may write what otherwise stays constant.
static const sinew_access *list_accesses(graph *net, const sinew_node *node, size_t element) {
    net->accesses.count = 0;
    sinew_list_accesses(net->model, node, element, true, net->arena, &net->accesses);
    return net->accesses.items;
}

static bool is_private(const graph *net, uint32_t cell) {
    const sinew_variable *variable = sinew_variable_at(net->model, cell);
    return variable && variable->field.role == SINEW_PRIVATE;
}

// ---- Wires and updates ----

static void add_node(graph *net, const sinew_node *node) {
    if (node->kind == SINEW_ORDER_NODE) return;
    for (size_t element = 0; element < node->count; element++) {
        const uint32_t work = node->once ? new_hook(net) : new_vertex(net);
        const sinew_access *accesses = list_accesses(net, node, element);
        for (size_t k = 0; k < net->accesses.count; k++) {
            const sinew_access access = accesses[k];
            if (access.kind == SINEW_READS) join(net, access.cell, work);
            if (access.kind != SINEW_READS || (node->kind == SINEW_INIT_NODE && is_private(net, access.cell)))
                join(net, work, access.cell);
        }
    }
}

static void add_nodes(graph *net, const sinew_nodes *nodes) {
    for (size_t k = 0; k < nodes->count; k++) add_node(net, nodes->items[k]);
}

// The plan's updates leave out what only observers read. So these are made anew, as if every output were read.
static void add_model_nodes(graph *net) {
    sinew_model *model = net->model;
    const sinew_nodes planned = model->graph->nodes;
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names) variable->read = true;
    model->graph->nodes = (sinew_nodes){0};
    sinew_add_table_nodes(model);
    for (size_t k = 0; k < planned.count; k++)
        if (!planned.items[k]->table && !planned.items[k]->member)
            SINEW_APPEND(&model->build, model->graph->nodes, planned.items[k]);
    for (size_t k = 0; k < model->graph->nodes.count; k++)
        if (net->initial || !model->graph->nodes.items[k]->once) add_node(net, model->graph->nodes.items[k]);
    model->graph->nodes = planned;
    const sinew_passes passes = ((const sinew_sim *)model)->plan.passes;
    for (size_t k = 0; k < passes.count; k++)
        if (passes.items[k].node->solving) add_node(net, passes.items[k].node);
}

// A constraint moves states when the inputs that enable it change, or if it has none, when anything does.
static void add_constraints(graph *net, sinew_table *table) {
    if (!sinew_hook_of(table->type, SINEW_ON_CONSTRAIN)) return;
    const sinew_node *hook = sinew_table_node(net->model, table, SINEW_HOOK_NODE, NULL);
    bool gated = false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) gated |= variable->enables;
    for (size_t row = 0; row < hook->count; row++) {
        const uint32_t work = new_hook(net);
        const sinew_access *accesses = list_accesses(net, hook, row);
        for (size_t k = 0; k < net->accesses.count; k++) {
            const bool moved = accesses[k].kind == SINEW_WRITES;
            if (moved) join(net, work, accesses[k].cell);
            if (moved || !gated || sinew_variable_at(net->model, accesses[k].cell)->enables)
                join(net, accesses[k].cell, work);
        }
    }
}

// ---- Ticks and events ----

// An event may come to rest, and then pushes on what it writes as hard as any derivative demands.
static void add_write(graph *net, uint32_t work, uint32_t cell, bool may_rest) {
    join(net, work, cell);
    const sinew_variable *variable = sinew_variable_at(net->model, cell);
    if (!may_rest || variable->field.role != SINEW_STATE || variable->derivative->field.role != SINEW_OUTPUT) return;
    join(net, net->any_rate, variable->derivative->cell + (cell - variable->cell));
}

// Besides its own memory, it may write what its links read.
static void add_tick_hook(graph *net, const sinew_act *act, uint32_t work, bool may_rest) {
    const sinew_access *accesses = list_accesses(net, act->hook, sinew_row_of(act->array, act->element));
    for (size_t k = 0; k < net->accesses.count; k++) {
        const uint32_t cell = accesses[k].cell;
        const sinew_variable *variable = sinew_variable_at(net->model, cell);
        join(net, cell, work);
        if (accesses[k].kind == SINEW_WRITES || is_private(net, cell) ||
            (act->hook->table->links.count > 0 && sinew_is_writable(net->model, variable, cell)))
            add_write(net, work, cell, may_rest);
    }
    const sinew_declaration *declaration = act->array->declaration;
    for (size_t k = 0; k < declaration->watches.count; k++) {
        const sinew_watch *watch = declaration->watches.items[k];
        if (watch->array != act->array || watch->element != act->element) continue;
        for (size_t index = 0; index < sinew_numbers_in(watch); index++) join(net, watch->cells[index], work);
    }
}

static uint32_t add_act(graph *net, const sinew_act *act, bool may_rest) {
    const uint32_t work = new_hook(net);
    if (net->choices->shape) join(net, net->any_input, work);
    for (size_t k = 0; k < act->target_count; k++) {
        const sinew_target *target = &act->targets[k];
        const sinew_node *wire = target->formula->wire;
        join(net, sinew_result_cell(wire, target->element, target->component), work);
        add_write(net, work, target->cell, may_rest);
    }
    if (act->hook) add_tick_hook(net, act, work, may_rest);
    return work;
}

static void add_condition(graph *net, const sinew_condition *condition) {
    const sinew_node *wire = condition->formula->wire;
    for (size_t element = 0; element < wire->count; element++) {
        const uint32_t work = add_act(net, &condition->acts[wire->elements[element]], true);
        for (uint32_t k = 0; k < wire->width; k++) join(net, sinew_result_cell(wire, element, k), work);
    }
}

static void add_triggers(graph *net, const sinew_triggers *triggers) {
    for (size_t k = 0; k < triggers->formulas.count; k++) add_nodes(net, &triggers->formulas.items[k]->nodes);
    for (size_t k = 0; k < triggers->samples.count; k++) add_act(net, triggers->samples.items[k], false);
    for (size_t k = 0; k < triggers->ticks.count; k++) add_act(net, triggers->ticks.items[k].act, false);
    for (size_t k = 0; k < triggers->alarms.count; k++) add_act(net, triggers->alarms.items[k].act, false);
    for (size_t k = 0; k < triggers->conditions.count; k++) add_condition(net, &triggers->conditions.items[k]);
    for (uint32_t cell = SINEW_FIRST_STATE; cell < net->model->graph->variables_end; cell++) {
        const sinew_variable *variable = sinew_variable_at(net->model, cell);
        if (variable && variable->is_derivative) join(net, cell, net->any_rate);
    }
}

// ---- The whole ----

static graph trace(sinew_model *model, const sinew_choices *choices, bool initial) {
    graph net = {.model = model, .arena = &model->scratch, .initial = initial, .choices = choices};
    SINEW_APPEND(net.arena, net.edges, (edge){0, 0});
    for (size_t k = 0; k < model->graph->cell_count; k++) new_vertex(&net);
    net.any_input = new_vertex(&net);
    net.any_rate = new_hook(&net);
    add_model_nodes(&net);
    for (size_t k = 0; k < model->graph->tables.count; k++) add_constraints(&net, model->graph->tables.items[k]);
    if (model->graph->triggers) add_triggers(&net, model->graph->triggers);
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        for (size_t k = 0; k < declaration->watches.count; k++) add_nodes(&net, &declaration->watches.items[k]->nodes);
    for (size_t k = 0; k < choices->cells.count; k++) {
        const uint32_t cell = choices->cells.items[k];
        if (initial || cell >= model->graph->states_end) join(&net, net.any_input, cell);
    }
    return net;
}

typedef struct search {
    uint32_t *marks, *waiting; // by vertex
    uint32_t mark;
} search;

static search new_search(const graph *net) {
    return (search){SINEW_NEW(net->arena, uint32_t, net->first_edge.count),
                    SINEW_NEW(net->arena, uint32_t, net->first_edge.count), 1};
}

// Marks the vertex and all that follow from it.
static void spread(const graph *net, uint32_t vertex, const search *found) {
    size_t count = found->marks[vertex] != found->mark;
    found->marks[vertex] = found->mark;
    found->waiting[0] = vertex;
    while (count > 0)
        for (uint32_t k = net->first_edge.items[found->waiting[--count]]; k; k = net->edges.items[k].next) {
            const uint32_t to = net->edges.items[k].to;
            if (found->marks[to] != found->mark) found->waiting[count++] = to;
            found->marks[to] = found->mark;
        }
}

typedef SINEW_LIST_OF(size_t) input_list;

// By output.
static const input_list *list_inputs(sinew_sim *sim, const graph *net, const uint32_t *input_cells,
                                     const uint32_t *output_cells) {
    const size_t count = sinew_count_outputs(sim->coupling);
    search found = new_search(net);
    input_list *lists = SINEW_NEW(net->arena, input_list, count);
    for (uint32_t input = 0; input < sim->coupling->input_count; input++, found.mark++) {
        spread(net, input_cells[input], &found);
        spread(net, net->any_input, &found);
        for (size_t output = 0; output < count; output++)
            if (net->choices->outputs[output] || found.marks[output_cells[output]] == found.mark)
                SINEW_APPEND(&sim->model.arena, lists[output], input);
    }
    return lists;
}

// By vertex: whether an input reaches it through a hook.
static const uint32_t *mark_indirect(const graph *net, const uint32_t *input_cells, size_t input_count) {
    const search reached = new_search(net), indirect = new_search(net);
    spread(net, net->any_input, &reached);
    for (size_t k = 0; k < input_count; k++) spread(net, input_cells[k], &reached);
    for (size_t k = 0; k < net->hooks.count; k++)
        if (reached.marks[net->hooks.items[k]]) spread(net, net->hooks.items[k], &indirect);
    return indirect.marks;
}

static const uint32_t *list_output_cells(const sinew_coupling *coupling, sinew_arena *arena) {
    sinew_indices cells = {0};
    for (size_t port = 0; port < coupling->outputs->watches.count; port++) {
        const sinew_watch *watch = coupling->outputs->watches.items[port];
        for (size_t index = 0; index < sinew_numbers_in(watch); index++)
            SINEW_APPEND(arena, cells, watch->cells[index]);
    }
    return cells.items;
}

typedef struct inquiry {
    sinew_sim *sim;
    sinew_feed_through *by_output;
} inquiry;

static void find_feed_through(void *context) {
    inquiry *job = context;
    sinew_sim *sim = job->sim;
    sinew_model *model = &sim->model;
    const sinew_coupling *coupling = sinew_coupling_of(sim);
    sinew_make_ready(sim);
    const size_t count = sinew_count_outputs(coupling);
    job->by_output = SINEW_NEW(&model->arena, sinew_feed_through, count);
    if (coupling->input_count == 0) return;
    const uint32_t *input_cells = sinew_find_input_cells(sim, &model->scratch);
    const uint32_t *output_cells = list_output_cells(coupling, &model->scratch);
    sim->changed = true; // what follows alters the marks that the plan was made from
    const sinew_choices choices = sinew_find_choices(sim);
    for (int initial = 0; initial < 2; initial++) {
        const sinew_arena mark = model->scratch;
        const graph net = trace(model, &choices, initial);
        const input_list *lists = list_inputs(sim, &net, input_cells, output_cells);
        const uint32_t *indirect = mark_indirect(&net, input_cells, coupling->input_count);
        for (size_t k = 0; k < count; k++) {
            sinew_feed_through *found = &job->by_output[k];
            *(initial ? &found->at_start : &found->running) = (sinew_input_list){lists[k].items, lists[k].count};
            found->indirect |= indirect[output_cells[k]] != 0;
        }
        sinew_rewind(&model->scratch, mark);
    }
}

sinew_status sinew_find_feed_through(sinew_sim *sim, const sinew_feed_through **by_output) {
    inquiry job = {.sim = sim};
    const sinew_status status = sinew_guard(sim, find_feed_through, &job);
    *by_output = job.by_output;
    return status;
}
