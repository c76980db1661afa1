#include "island/needs.h"

#include "model/cells.h"
#include "model/hooks/breaks.h"
#include "model/hooks/following.h"
#include "model/hooks/hook.h"
#include "model/table.h"

enum { ACTIVE = SINEW_HAS_MEMORY | SINEW_LIVELY | SINEW_ROUGH };

// ---- Vertices ----

static uint32_t last_not_above(const uint32_t *firsts, size_t count, uint32_t vertex) {
    size_t low = 0, high = count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(firsts[middle] <= vertex ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

sinew_row_ref sinew_row_at(const sinew_work *work, uint32_t vertex) {
    const uint32_t table = last_not_above(work->table_firsts, work->model->graph->tables.count, vertex);
    return (sinew_row_ref){table, vertex - work->table_firsts[table]};
}

sinew_ref sinew_ref_of_vertex(const sinew_work *work, uint32_t vertex) {
    const sinew_row_ref at = sinew_row_at(work, vertex);
    return sinew_ref_at(work->model->graph->tables.items[at.table], at.row);
}

uint32_t sinew_node_at(const sinew_work *work, uint32_t vertex) {
    return last_not_above(work->node_firsts, work->nodes.count, vertex);
}

uint32_t sinew_row_holding(const sinew_work *work, const sinew_variable *variable, uint32_t cell) {
    return work->table_firsts[variable->table->id] + sinew_row_of_cell(variable, cell);
}

static uint32_t target_of(const sinew_work *work, const sinew_link_slot *link, uint32_t row) {
    return work->table_firsts[link->targets[row].table] + link->targets[row].row;
}

static void number_vertices(sinew_work *work) {
    sinew_model *model = work->model;
    work->table_firsts = SINEW_NEW(&model->scratch, uint32_t, model->graph->tables.count + 1);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        work->table_firsts[k + 1] = work->row_count += model->graph->tables.items[k]->rows;
    work->nodes = sinew_running_nodes(model, &model->scratch);
    for (size_t k = 0; k < model->graph->nodes.count; k++) work->planned_count += !model->graph->nodes.items[k]->once;
    work->node_firsts = SINEW_NEW(&model->scratch, uint32_t, work->nodes.count + 1);
    work->node_firsts[0] = work->count = work->row_count;
    for (size_t k = 0; k < work->nodes.count; k++)
        work->node_firsts[k + 1] = work->count +=
            sinew_is_expression(work->nodes.items[k]) ? work->nodes.items[k]->count : 0;
}

// ---- Memory ----

static bool has_states(const sinew_table *table) {
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.role == SINEW_STATE) return true;
    return false;
}

static void mark_table(const sinew_work *work, const sinew_table *table) {
    for (uint32_t row = 0, rows = has_states(table) ? table->rows : 0; row < rows; row++)
        work->traits[work->table_firsts[table->id] + row] = SINEW_HAS_MEMORY | SINEW_LIVELY;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        for (uint32_t row = 0; variable->solved && row < table->rows; row++) // for the guess
            if (variable->solved[row])
                work->traits[work->table_firsts[table->id] + row] = SINEW_HAS_MEMORY | SINEW_LIVELY;
    for (size_t k = 0; k < table->arrays.count; k++) {
        const sinew_array *array = table->arrays.items[k];
        const bool steps = (sinew_hook_of(table->type, SINEW_ON_STEP) && sinew_needs_steps(array)) ||
                           sinew_remembers_pairs(table->type),
                   grouped = sinew_has_group_update(table->type);
        for (uint32_t element = 0; (steps || grouped) && element < array->count; element++) {
            const uint32_t vertex = sinew_vertex_of(work, array, element);
            work->traits[vertex] |= SINEW_HAS_MEMORY | SINEW_ROUGH | (steps ? SINEW_UNFORESEEN : 0);
            if (!grouped) continue;
            const uint32_t first = sinew_first_child(array, sinew_parent_element(array, element));
            sinew_unite(work, vertex, sinew_vertex_of(work, array, first));
        }
    }
}

static void mark_act(const sinew_work *work, const sinew_act *act, bool conditional) {
    const uint32_t vertex = sinew_vertex_of(work, act->array, act->element);
    const sinew_table *table = act->array->table;
    bool moves = conditional && has_states(table);
    for (const sinew_target *target = act->targets; target < act->targets + act->target_count; target++) {
        const uint32_t written = sinew_row_holding(work, target->variable, target->cell);
        work->traits[written] |= SINEW_HAS_MEMORY;
        moves |= target->variable->field.role == SINEW_STATE;
        sinew_unite(work, vertex, written);
    }
    for (size_t k = 0; act->hook && k < table->links.count; k++) {
        const uint32_t linked = target_of(work, &table->links.items[k], sinew_row_of(act->array, act->element));
        work->traits[linked] |= SINEW_HAS_MEMORY | SINEW_HOOK_WRITES;
        sinew_unite(work, vertex, linked);
    }
    work->traits[vertex] |= ACTIVE | SINEW_TRIGGERED;
    if (conditional) work->traits[vertex] |= SINEW_UNFORESEEN | (moves || table->links.count > 0 ? SINEW_BOUNCES : 0);
}

static const sinew_act *act_of(const sinew_condition *condition, size_t element) {
    return &condition->acts[condition->formula->wire->elements[element]];
}

static void mark_triggers(const sinew_work *work, const sinew_triggers *triggers) {
    for (size_t k = 0; k < triggers->ticks.count; k++) mark_act(work, triggers->ticks.items[k].act, false);
    for (size_t k = 0; k < triggers->alarms.count; k++) mark_act(work, triggers->alarms.items[k].act, false);
    for (size_t k = 0; k < triggers->conditions.count; k++)
        for (size_t j = 0; j < triggers->conditions.items[k].count; j++)
            mark_act(work, act_of(&triggers->conditions.items[k], j), true);
}

// Updates are pure, so run_before matters only to ticks, which keep their ranks.
static void join_ordered(const sinew_work *work) {
    uint32_t first = UINT32_MAX;
    for (size_t id = 1; id < work->model->graph->arrays.count; id++) {
        const sinew_array *array = work->model->graph->arrays.items[id];
        for (uint32_t k = 0; array->order_cell && !array->members && k < array->count; k++) {
            const uint32_t row = sinew_vertex_of(work, array, k);
            if (!(work->traits[row] & SINEW_TRIGGERED)) continue;
            if (first == UINT32_MAX) first = row;
            sinew_unite(work, first, row);
        }
    }
}

static bool adds_through(const sinew_table *table, const sinew_link_slot *link) {
    for (uint32_t port = 0; link->targets && !table->off && port < link->port_count; port++)
        if (link->ports[port].role == SINEW_ADD) return true;
    return false;
}

static void join_adders(const sinew_work *work, const sinew_table *table) {
    for (const sinew_link_slot *link = table->links.items; link < table->links.items + table->links.count; link++)
        for (uint32_t row = 0, rows = adds_through(table, link) ? table->rows : 0; row < rows; row++)
            if (work->traits[target_of(work, link, row)] & SINEW_HAS_MEMORY)
                sinew_unite(work, work->table_firsts[table->id] + row, target_of(work, link, row));
}

sinew_work sinew_list_work(sinew_model *model, bool with_fixtures) {
    sinew_work work = {.model = model};
    number_vertices(&work);
    work.traits = SINEW_NEW(&model->scratch, uint16_t, work.count);
    work.joined = sinew_new_sets(&model->scratch, work.count);
    for (size_t k = 0; k < model->graph->tables.count; k++) mark_table(&work, model->graph->tables.items[k]);
    if (model->graph->triggers) mark_triggers(&work, model->graph->triggers);
    join_ordered(&work);
    for (size_t k = 0; k < model->graph->followings.count; k++) {
        const sinew_module *module = &model->graph->followings.items[k]->module;
        work.traits[sinew_vertex_of(&work, module->array, module->element)] |= ACTIVE;
    }
    if (with_fixtures) sinew_find_fixtures(&work);
    for (size_t k = 0; k < model->graph->tables.count; k++) join_adders(&work, model->graph->tables.items[k]);
    return work;
}

// A built-in hook touches only its own instance, and stops the run only if its input `stop` says so. Nothing is known
// of any other.
bool sinew_has_side_effects(const sinew_model *model, const sinew_table *table, uint32_t row) {
    const sinew_type *type = table->type;
    if (!sinew_hook_of(type, SINEW_ON_STEP) && !sinew_hook_of(type, SINEW_ON_TICK) &&
        !sinew_hook_of(type, SINEW_ON_CONSTRAIN) && !sinew_hook_of(type, SINEW_ON_CONNECT) &&
        !sinew_has_group_update(type))
        return false;
    if (!table->arrays.items[0]->type->built_in) return true;
    const sinew_variable *stop = sinew_variable_named(table, "stop");
    const uint32_t cell = stop ? stop->cell + row : 0;
    return stop && (model->state.cells[cell] != 0 || model->graph->origins[cell] == SINEW_WIRED ||
                    sinew_tick_write_of(model, cell));
}

// ---- What belongs to each row ----

static void attach(sinew_work *work, uint32_t row, sinew_attachment_kind kind, size_t index) {
    SINEW_APPEND(&work->model->scratch, work->attachments,
                 (sinew_attachment){kind, (uint32_t)index, work->first_attachment[row]});
    work->first_attachment[row] = (uint32_t)work->attachments.count;
}

static uint32_t attach_act(sinew_work *work, const sinew_act *act) {
    const uint32_t row = sinew_vertex_of(work, act->array, act->element);
    for (const sinew_target *target = act->targets; target < act->targets + act->target_count; target++) {
        const uint32_t written = sinew_row_holding(work, target->variable, target->cell);
        attach(work, row, SINEW_ALSO_NEEDS,
               sinew_vertex_writing(work, target->formula->wire->targets[target->element]));
        if (written == row) continue;
        attach(work, row, SINEW_SETS, written);
        attach(work, written, SINEW_ALSO_NEEDS, row);
    }
    return row;
}

static void attach_cues(sinew_work *work, const sinew_cue *cues, size_t count, sinew_attachment_kind kind) {
    for (size_t k = 0; k < count; k++) {
        const uint32_t row = attach_act(work, cues[k].act);
        const sinew_ref source = cues[k].source;
        attach(work, row, kind, k);
        if (cues[k].naming)
            attach(work, row, SINEW_ALSO_NEEDS,
                   sinew_vertex_of(work, work->model->graph->arrays.items[source.array], source.element));
    }
}

static void attach_triggers(sinew_work *work, const sinew_triggers *triggers) {
    attach_cues(work, triggers->ticks.items, triggers->ticks.count, SINEW_HAS_TICK);
    attach_cues(work, triggers->alarms.items, triggers->alarms.count, SINEW_HAS_ALARM);
    for (size_t k = 0; k < triggers->conditions.count; k++) {
        const sinew_condition *condition = &triggers->conditions.items[k];
        for (size_t j = 0; j < condition->count; j++) {
            const uint32_t row = attach_act(work, act_of(condition, j));
            attach(work, row, SINEW_HAS_CONDITION, k);
            attach(work, row, SINEW_ALSO_NEEDS, sinew_vertex_writing(work, condition->formula->wire->targets[j]));
        }
    }
}

// A support that only collects its load, as a Point does, leaves what hangs from it unconnected.
static bool heeds_sums(const sinew_work *work, const sinew_table *table) {
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.role == SINEW_SUM && variable->read) return true;
    const sinew_indices *nodes = &work->table_nodes[table->id];
    for (size_t k = 0; k < nodes->count; k++) {
        const sinew_node *node = work->nodes.items[nodes->items[k]];
        for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++)
            if (!use->link && use->kind == SINEW_READS && use->variable->field.role == SINEW_SUM) return true;
    }
    return false;
}

static void attach_adders(sinew_work *work) {
    const sinew_model *model = work->model;
    bool *heeds = SINEW_NEW(&work->model->scratch, bool, model->graph->tables.count);
    for (size_t k = 0; k < model->graph->tables.count; k++) heeds[k] = heeds_sums(work, model->graph->tables.items[k]);
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        for (const sinew_link_slot *link = table->links.items; link < table->links.items + table->links.count; link++)
            for (uint32_t row = 0, rows = adds_through(table, link) ? table->rows : 0; row < rows; row++) {
                const uint32_t target = target_of(work, link, row);
                if (work->traits[target] & SINEW_FIXTURE) continue;
                if (heeds[link->targets[row].table] || work->traits[target] & SINEW_HAS_MEMORY)
                    attach(work, target, SINEW_ALSO_NEEDS, work->table_firsts[k] + row);
            }
    }
}

void sinew_connect_work(sinew_work *work) {
    sinew_model *model = work->model;
    work->writers = sinew_find_writers(model, &model->scratch, SINEW_EXPRESSIONS);
    work->first_attachment = SINEW_NEW(&model->scratch, uint32_t, work->row_count);
    work->table_nodes = SINEW_NEW(&model->scratch, sinew_indices, model->graph->tables.count);
    for (uint32_t k = 0; k < work->nodes.count; k++) {
        const sinew_node *node = work->nodes.items[k];
        const sinew_table *table = (node->member ? node->member : node)->table;
        if (table) SINEW_APPEND(&model->scratch, work->table_nodes[table->id], k);
    }
    attach_adders(work);
    if (model->graph->triggers) attach_triggers(work, model->graph->triggers);
    for (size_t k = 0; k < model->graph->breaks.count; k++) {
        const sinew_breaks *breaks = model->graph->breaks.items[k];
        const uint32_t row = sinew_vertex_of(work, breaks->array, breaks->element);
        work->traits[row] |= SINEW_ROUGH;
        attach(work, row, SINEW_HAS_BREAKS, k);
    }
    for (size_t k = 0; k < model->graph->followings.count; k++) {
        const sinew_module *module = &model->graph->followings.items[k]->module;
        attach(work, sinew_vertex_of(work, module->array, module->element), SINEW_HAS_FOLLOWING, k);
    }
}

// ---- Needs ----

bool sinew_is_held(const sinew_work *work, const sinew_variable *variable, uint32_t cell) {
    if (!(work->traits[sinew_row_holding(work, variable, cell)] & SINEW_HAS_MEMORY)) return false;
    return variable->field.role == SINEW_HELD ? !sinew_stays_constant(variable)
                                              : sinew_tick_write_of(work->model, cell) != SINEW_UNWRITTEN;
}

static void need(const sinew_work *work, uint32_t vertex, bool memory, sinew_needs *needs) {
    SINEW_APPEND(&work->model->scratch, *needs, (sinew_need){vertex, memory, NULL});
}

static void need_cell(const sinew_work *work, uint32_t cell, sinew_needs *needs) {
    const uint32_t writer = sinew_vertex_writing(work, cell);
    if (writer) need(work, writer, false, needs);
    if (writer || cell < SINEW_FIRST_STATE || cell >= work->model->graph->variables_end) return;
    const sinew_variable *variable = sinew_variable_at(work->model, cell);
    const uint32_t row = sinew_row_holding(work, variable, cell);
    const sinew_role role = variable->field.role;
    if (role == SINEW_SUM || role == SINEW_OUTPUT || variable->solved ||
        (role == SINEW_INPUT && work->traits[row] & SINEW_HOOK_WRITES))
        need(work, row, false, needs);
    else if (sinew_moves(work, variable, cell) || sinew_is_held(work, variable, cell))
        need(work, row, true, needs);
}

void sinew_append_links(const sinew_work *work, uint32_t row, sinew_needs *needs) {
    const sinew_row_ref at = sinew_row_at(work, row);
    const sinew_table *table = work->model->graph->tables.items[at.table];
    for (sinew_link_slot *link = table->links.items; link < table->links.items + table->links.count; link++)
        if (link->targets)
            SINEW_APPEND(&work->model->scratch, *needs, (sinew_need){target_of(work, link, at.row), false, link});
}

static void append_for_row(const sinew_work *work, uint32_t vertex, sinew_needs *needs) {
    const sinew_row_ref at = sinew_row_at(work, vertex);
    const sinew_table *table = work->model->graph->tables.items[at.table];
    sinew_append_links(work, vertex, needs);
    for (size_t k = 0; k < table->variables.count; k++) {
        const sinew_variable *variable = table->variables.items[k];
        if (!variable->wired || !(variable->field.slot || variable->is_derivative || variable->read)) continue;
        for (uint32_t component = 0; component < variable->width; component++) {
            const uint32_t writer = sinew_vertex_writing(work, sinew_cell_of(variable, component, at.row));
            if (writer) need(work, writer, false, needs);
        }
    }
    for (uint32_t k = work->first_attachment[vertex]; k; k = work->attachments.items[k - 1].next) {
        const sinew_attachment *each = &work->attachments.items[k - 1];
        if (each->kind <= SINEW_SETS) need(work, each->index, each->kind == SINEW_SETS, needs);
    }
}

void sinew_append_needs(const sinew_work *work, uint32_t vertex, sinew_needs *needs) {
    if (vertex < work->row_count) {
        append_for_row(work, vertex, needs);
        return;
    }
    const uint32_t index = sinew_node_at(work, vertex), element = vertex - work->node_firsts[index];
    const sinew_node *node = work->nodes.items[index];
    for (size_t k = 0; k < node->terms.count; k++)
        if (node->terms.items[k]->kind == SINEW_LOAD)
            need_cell(work, sinew_cell_loaded(node->terms.items[k], element), needs);
    for (uint32_t k = node->starts ? node->starts[element] : 0; node->starts && k < node->starts[element + 1]; k++)
        need_cell(work, node->sources[k], needs);
}
