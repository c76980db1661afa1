#include "plan/peers.h"

#include "base/sets.h"
#include "model/cells.h"
#include "model/nodes/trigger.h"

// ---- Parts and peers ----

// Its members are the rows of the tables, and then the cells of intermediate results.
typedef struct network {
    sinew_model *model;
    uint32_t *sets, *first_rows; // the second by table, and one more
    bool *lone;                  // the only element of its array; or NULL if what many share joins them too
} network;

static uint32_t member_of(const network *net, uint32_t cell) {
    const sinew_model *model = net->model;
    if (cell >= model->graph->variables_end)
        return net->first_rows[model->graph->tables.count] + cell - model->graph->variables_end;
    const sinew_variable *variable = sinew_variable_at(model, cell);
    return net->first_rows[variable->table->id] + sinew_row_of_cell(variable, cell);
}

static void join_neighbours(const network *net, uint32_t a, uint32_t b) {
    if (!net->lone || (!net->lone[a] && !net->lone[b])) sinew_join_sets(net->sets, a, b);
}

static bool may_move(const sinew_model *model, uint32_t cell) {
    const sinew_variable *variable = cell < SINEW_FIRST_STATE ? NULL : sinew_variable_at(model, cell);
    return cell != SINEW_ZERO_CELL && !(variable && sinew_stays_constant(variable));
}

static void join_reader(const network *net, uint32_t target, uint32_t source) {
    if (source >= SINEW_FIRST_STATE && may_move(net->model, source))
        join_neighbours(net, member_of(net, target), member_of(net, source));
}

static void join_by_node(const network *net, const sinew_node *node) {
    for (uint32_t k = 0; node->member && k < node->count; k++) {
        const uint32_t first = net->first_rows[node->array->table->id], *starts = node->array->starts;
        for (uint32_t member = starts[k] + 1; member < starts[k + 1]; member++)
            join_neighbours(net, first + sinew_row_of(node->array, member),
                            first + sinew_row_of(node->array, starts[k]));
    }
    if (node->count == 1 && net->lone) return;
    for (uint32_t k = 0; node->kind == SINEW_REDUCE_NODE && k < node->count; k++)
        for (uint32_t at = node->starts[k]; at < node->starts[k + 1]; at++)
            join_reader(net, node->targets[k], node->sources[at]);
    for (size_t index = 0; index < node->terms.count; index++) {
        const sinew_term *term = node->terms.items[index];
        if (term->kind != SINEW_LOAD || (term->uniform && net->lone)) continue;
        for (uint32_t k = 0; k < node->count; k++) join_reader(net, node->targets[k], sinew_cell_loaded(term, k));
    }
}

// In an island, what its parts share has no row.
static void mark_shared_cells(const network *net) {
    const sinew_model *model = net->model;
    for (uint32_t cell = model->graph->border.first_foreign; cell < model->graph->cell_count; cell++)
        net->lone[member_of(net, cell)] = true;
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        const sinew_node *node = model->graph->nodes.items[k];
        for (uint32_t j = 0; node->count == 1 && j < node->width && *node->targets >= model->graph->variables_end; j++)
            net->lone[member_of(net, *node->targets + j * node->stride)] = true;
    }
}

static network find_network(sinew_model *model, bool of_neighbours) {
    network net = {model, .first_rows = SINEW_NEW(&model->scratch, uint32_t, model->graph->tables.count + 1)};
    for (size_t k = 0; k < model->graph->tables.count; k++)
        net.first_rows[k + 1] = net.first_rows[k] + model->graph->tables.items[k]->stride;
    const size_t count =
        net.first_rows[model->graph->tables.count] + model->graph->cell_count - model->graph->variables_end;
    net.sets = sinew_new_sets(&model->scratch, count);
    net.lone = of_neighbours ? SINEW_NEW(&model->scratch, bool, count) : NULL;
    for (size_t id = 1; net.lone && id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        if (array->table && array->count == 1)
            net.lone[net.first_rows[array->table->id] + sinew_row_of(array, 0)] = true;
    }
    if (net.lone && model->whole) mark_shared_cells(&net);
    for (size_t id = 0; id < model->graph->tables.count; id++) {
        const sinew_table *table = model->graph->tables.items[id];
        for (size_t k = 0; k < table->links.count; k++)
            for (uint32_t row = 0; table->links.items[k].targets && row < table->rows; row++) {
                const sinew_row_ref target = table->links.items[k].targets[row];
                join_neighbours(&net, net.first_rows[id] + row, net.first_rows[target.table] + target.row);
            }
    }
    for (size_t k = 0; k < model->graph->nodes.count; k++)
        if (!model->graph->nodes.items[k]->once) join_by_node(&net, model->graph->nodes.items[k]);
    return net;
}

const uint32_t *sinew_find_state_parts(sinew_model *model, size_t *count) {
    const sinew_arena mark = model->scratch;
    const size_t state_count = model->graph->states_end - SINEW_FIRST_STATE;
    const network net = find_network(model, false);
    uint32_t *numbers = SINEW_NEW(&model->scratch, uint32_t, net.first_rows[model->graph->tables.count]), *parts = NULL;
    *count = 0;
    for (size_t id = 0; id < model->graph->tables.count; id++)
        SINEW_EACH_NAMED(sinew_variable, state, model->graph->tables.items[id]->variable_names)
            for (uint32_t row = 0; state->derivative && row < state->table->rows; row++) {
                uint32_t *number = &numbers[sinew_set_of(net.sets, net.first_rows[id] + row)];
                if (*number == 0) *number = (uint32_t)++ * count;
                if (*number > 1 && !parts) parts = SINEW_NEW(&model->build, uint32_t, state_count);
                for (uint32_t k = 0; parts && k < state->width; k++)
                    parts[sinew_cell_of(state, k, row) - SINEW_FIRST_STATE] = *number - 1;
            }
    sinew_rewind(&model->scratch, mark);
    return parts;
}

static bool has_many_states(const sinew_array *array) {
    if (!array->table || array->count < 2) return false;
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
        if (variable->derivative) return true;
    return false;
}

// Of a set, within one array.
typedef struct members {
    uint32_t count, first_row;
} members;

// `by_set` is left with no counts.
static bool list_peers(const network *net, const sinew_array *array, members *by_set, uint32_t *peers) {
    const uint32_t first = net->first_rows[array->table->id];
    bool any = false;
    for (uint32_t k = 0; k < array->count; k++) {
        const uint32_t row = sinew_row_of(array, k);
        members *set = &by_set[sinew_set_of(net->sets, first + row)];
        if (set->count++ == 0 || row < set->first_row) set->first_row = row;
        any |= set->count > 1;
    }
    SINEW_EACH_NAMED(sinew_variable, state, array->table->variable_names)
        for (uint32_t k = 0; state->derivative && k < array->count; k++) {
            const uint32_t row = sinew_row_of(array, k);
            const members set = by_set[sinew_set_of(net->sets, first + row)];
            const bool mixed = set.count > 1 && sinew_has_update(array->table->type);
            for (uint32_t component = 0; component < state->width; component++)
                peers[sinew_cell_of(state, component, row) - SINEW_FIRST_STATE] =
                    sinew_cell_of(state, mixed ? 0 : component, set.first_row) - SINEW_FIRST_STATE;
        }
    for (uint32_t k = 0; k < array->count; k++)
        by_set[sinew_set_of(net->sets, first + sinew_row_of(array, k))].count = 0;
    return any;
}

const uint32_t *sinew_find_peers(sinew_model *model) {
    size_t id = 1;
    while (id < model->graph->arrays.count && !has_many_states(model->graph->arrays.items[id])) id++;
    if (id == model->graph->arrays.count) return NULL;
    uint32_t *peers = sinew_new_sets(&model->build, model->graph->states_end - SINEW_FIRST_STATE);
    const sinew_arena mark = model->scratch;
    const network net = find_network(model, true);
    members *by_set = SINEW_NEW(&model->scratch, members, net.first_rows[model->graph->tables.count]);
    bool any = false;
    for (; id < model->graph->arrays.count; id++)
        if (has_many_states(model->graph->arrays.items[id]))
            any |= list_peers(&net, model->graph->arrays.items[id], by_set, peers);
    sinew_rewind(&model->scratch, mark);
    return any ? peers : NULL;
}

// ---- Linear states ----

// Its members are the regions of the cells, and one more that stands for all that is not linear.
typedef struct equations {
    sinew_model *model;
    uint32_t *sets, other;
} equations;

static uint32_t region_of(const equations *all, uint32_t cell) {
    return (uint32_t)sinew_region_of(all->model, cell);
}

static void join_cells(const equations *all, const uint32_t *cells, size_t count, uint32_t region) {
    for (size_t k = 0; k < count; k++)
        if (cells[k] >= SINEW_FIRST_STATE && may_move(all->model, cells[k]))
            sinew_join_sets(all->sets, region_of(all, cells[k]), region);
}

static bool is_linear(const sinew_term *term, const bool *moves) {
    if (term->opcode == SINEW_OP_DIVIDE) return !moves[term->operands[1]->position];
    if (term->opcode != SINEW_OP_MULTIPLY) return term->opcode <= SINEW_OP_SUBTRACT;
    return !moves[term->operands[0]->position] || !moves[term->operands[1]->position];
}

static void join_by_wire(const equations *all, const sinew_node *node, uint32_t target) {
    bool *moves = SINEW_NEW(&all->model->scratch, bool, 2 * node->terms.count + 2);
    bool *bent = moves + node->terms.count + 1; // something that is not linear reads it
    for (size_t k = 0; k < node->terms.count; k++) {
        const sinew_term *term = node->terms.items[k];
        for (size_t at = 0; !moves[k + 1] && at < sinew_load_count(node, term); at++)
            moves[k + 1] = may_move(all->model, term->cells[at]);
        for (int n = 0; term->kind == SINEW_OPERATION && n < sinew_operations[term->opcode].arity; n++)
            moves[k + 1] |= moves[term->operands[n]->position];
    }
    for (size_t k = node->terms.count; k-- > 0;) {
        const sinew_term *term = node->terms.items[k];
        for (int n = 0; term->kind == SINEW_OPERATION && n < sinew_operations[term->opcode].arity; n++)
            bent[term->operands[n]->position] |= bent[k + 1] || !is_linear(term, moves);
        join_cells(all, term->cells, sinew_load_count(node, term), target);
        if (bent[k + 1]) join_cells(all, term->cells, sinew_load_count(node, term), all->other);
    }
}

static void join_by_nodes(const equations *all, const sinew_nodes *nodes, bool of_trigger) {
    for (size_t k = 0; k < nodes->count; k++) {
        const sinew_node *node = nodes->items[k];
        if (node->once || node->count == 0 || (node->kind != SINEW_WIRE_NODE && node->kind != SINEW_REDUCE_NODE))
            continue;
        const uint32_t target = of_trigger ? all->other : region_of(all, node->targets[0]);
        if (node->kind == SINEW_WIRE_NODE) join_by_wire(all, node, target);
        if (node->kind != SINEW_REDUCE_NODE) continue;
        join_cells(all, node->sources, node->starts[node->count], target);
        if (node->opcode != SINEW_OP_ADD) sinew_join_sets(all->sets, target, all->other);
    }
}

// A module's code may do anything with its variables, and with those of the modules that it links to.
static bool join_by_modules(const equations *all) {
    sinew_model *model = all->model;
    bool *linked = SINEW_NEW(&model->scratch, bool, model->graph->tables.count), any = false;
    for (size_t id = 0; id < model->graph->tables.count; id++) {
        const sinew_table *table = model->graph->tables.items[id];
        for (size_t k = 0; k < table->links.count; k++)
            for (uint32_t row = 0; table->links.items[k].targets && row < table->rows; row++)
                linked[table->links.items[k].targets[row].table] = true;
    }
    for (uint32_t k = 0; k < all->other; k++) {
        const sinew_variable *variable = model->graph->regions.items[k].variable;
        if (!variable || variable->is_derivative) continue;
        const bool plain = variable->value && !variable->field.zero && !linked[variable->table->id];
        if (!plain) sinew_join_sets(all->sets, k, all->other);
        if (variable->derivative) sinew_join_sets(all->sets, k, region_of(all, variable->derivative->cell));
        any |= plain && variable->derivative;
    }
    return any;
}

const bool *sinew_find_linear_states(sinew_model *model) {
    const sinew_arena mark = model->scratch;
    const equations all = {model, sinew_new_sets(&model->scratch, model->graph->regions.count + 1),
                           (uint32_t)model->graph->regions.count};
    bool *linear = NULL;
    if (join_by_modules(&all)) join_by_nodes(&all, &model->graph->nodes, false);
    for (size_t k = 0; model->graph->triggers && k < model->graph->triggers->formulas.count; k++)
        join_by_nodes(&all, &model->graph->triggers->formulas.items[k]->nodes, true);
    join_cells(&all, model->graph->border.followed.items, model->graph->border.followed.count, all.other);
    for (uint32_t k = 0; k < all.other; k++) {
        const sinew_variable *state = model->graph->regions.items[k].variable;
        if (!state || !state->derivative || sinew_set_of(all.sets, k) == sinew_set_of(all.sets, all.other)) continue;
        if (!linear) linear = SINEW_NEW(&model->build, bool, model->graph->states_end - SINEW_FIRST_STATE);
        memset(linear + (state->cell - SINEW_FIRST_STATE), true, (size_t)state->width * state->table->stride);
    }
    sinew_rewind(&model->scratch, mark);
    return linear;
}
