#include "step/functions.h"

#include "model/cells.h"
#include "model/hooks/following.h"
#include "model/hooks/hook.h"
#include "model/nodes/trigger.h"

enum { CHUNK = 64 };

// ---- What drives the states ----

// Returns whether there are any.
static bool mark_guards(const sinew_model *model, bool *cells) {
    for (size_t k = 0; model->graph->triggers && k < model->graph->triggers->conditions.count; k++) {
        const sinew_condition *condition = &model->graph->triggers->conditions.items[k];
        const sinew_node *wire = condition->formula->wire;
        for (size_t guard = 0; guard < condition->guards.count; guard++)
            for (size_t element = 0; element < wire->count; element++)
                cells[wire->targets[element] + guard * wire->stride] = true;
    }
    return model->graph->triggers && model->graph->triggers->conditions.count > 0;
}

// By table: whether its modules see their inputs between ticks, other than through a law that the graph has.
static const bool *find_watchful_tables(sinew_model *model) {
    bool *watchful = SINEW_NEW(&model->scratch, bool, model->graph->tables.count);
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        watchful[k] = !sinew_is_traced(table->law) || sinew_has_step_hooks(table);
    }
    for (size_t k = 0; k < model->graph->followings.count; k++)
        watchful[model->graph->followings.items[k]->module.array->table->id] = true;
    return watchful;
}

// What is only observed or sampled must not change the steps.
static bool *find_drivers(const sinew_plan *plan) {
    sinew_model *model = plan->model;
    bool *drives = SINEW_NEW(&model->build, bool, model->graph->cell_count);
    const bool *watchful = find_watchful_tables(model);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            if (variable->is_derivative || (watchful[k] && variable->wired && !variable->value))
                memset(drives + variable->cell, true, (size_t)variable->width * variable->table->stride);
    mark_guards(model, drives);
    sinew_mark_influences(plan, drives);
    return drives;
}

// ---- Keeping a source ----

// Returns, by node, whether the functions need it.
static const bool *schedule(sinew_functions *functions, sinew_kept_source *kept) {
    sinew_model *model = functions->plan->model;
    const sinew_graph *graph = &kept->source.pieces.graph;
    bool *needed = SINEW_NEW(&model->scratch, bool, graph->nodes.count);
    for (size_t k = kept->first_column; k < functions->columns.count; k++)
        needed[functions->columns.items[k].own.function] = needed[functions->columns.items[k].own.taken] = true;
    sinew_mark_operands(graph, needed);
    kept->chunk = kept->source.count < CHUNK ? kept->source.count : CHUNK;
    kept->columns = SINEW_NEW(&model->build, const double *, graph->nodes.count);
    for (uint32_t k = 0; k < graph->nodes.count; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        if (needed[k] && node->kind != SINEW_GRAPH_NUMBER) SINEW_APPEND(&model->build, kept->schedule, k);
        if (!needed[k] || node->kind != SINEW_GRAPH_NUMBER) continue;
        double *numbers = SINEW_NEW(&model->build, double, kept->chunk);
        for (size_t j = 0; j < kept->chunk; j++) numbers[j] = node->number;
        kept->columns[k] = numbers, kept->values[k] = node->number;
    }
    kept->room = sinew_take_aligned(&model->build, kept->schedule.count * kept->chunk, sizeof(double));
    return needed;
}

// Returns whether any of its cells is computed.
static bool find_addresses(const sinew_switches *all, sinew_kept_source *kept, size_t input) {
    sinew_model *model = all->plan->model;
    const sinew_switched *source = &kept->source;
    const double **addresses = &kept->addresses[input * source->count];
    bool *in_a_row = &kept->in_a_row[input * (source->count / CHUNK + 1)], computed = false;
    for (size_t k = 0; k < source->count; k++) {
        const uint32_t cell = sinew_input_cell(model, source, input, k);
        addresses[k] = sinew_input_address(model, source, input, k);
        in_a_row[k / CHUNK] = k % CHUNK == 0 || (in_a_row[k / CHUNK] && addresses[k] == addresses[k - 1] + 1);
        computed |= cell >= model->graph->variables_end ||
                    (cell >= model->graph->states_end && !sinew_holds_still(model, cell));
    }
    return computed;
}

static sinew_kept_source *keep(sinew_arena *build, const sinew_switched *source) {
    sinew_kept_source *kept = SINEW_NEW(build, sinew_kept_source, 1);
    sinew_pieces *pieces = &kept->source.pieces;
    kept->source = *source;
    kept->source.wanted = NULL,
    kept->source.inputs = sinew_duplicate(build, source->inputs, source->input_count, sizeof *source->inputs);
    *pieces = (sinew_pieces){.graph = sinew_copy_graph(&source->pieces.graph, build),
                             .results = sinew_duplicate(build, pieces->results, source->result_count, sizeof(uint32_t)),
                             .own_nodes = pieces->own_nodes};
    kept->addresses = SINEW_NEW(build, const double *, source->input_count * source->count);
    kept->in_a_row = SINEW_NEW(build, bool, source->input_count *(source->count / CHUNK + 1));
    kept->values = SINEW_NEW(build, double, pieces->graph.nodes.count);
    return kept;
}

// A wave in the time shows in the polynomial of what reads it, unless that has passed through equations.
static bool moves(const sinew_switches *all, const sinew_graph_switch *own, const sinew_ancestry *ancestry) {
    const bool in_time = own->kind == SINEW_KINK ? all->locates_kinks : own->kind == SINEW_WAVE && all->plan->projector;
    return ancestry[own->function].dependence >= (in_time ? SINEW_ON_TIME : SINEW_ON_STATES);
}

static bool is_sharp(const sinew_switches *all, const sinew_graph_switch *own, const sinew_ancestry *ancestry) {
    return moves(all, own, ancestry) && (!own->faint || (own->exponent < 0 && ancestry[own->function].steep));
}

// Marks the nodes that the functions of its sharp switches need. Returns whether there are any.
static bool mark_sensed_nodes(const sinew_switches *all, const sinew_switched *source, const sinew_ancestry *ancestry,
                              bool *nodes) {
    const sinew_switch_list *switches = &source->pieces.switches;
    bool any = false;
    for (size_t k = 0; k < switches->count; k++)
        if (is_sharp(all, &switches->items[k], ancestry)) any = nodes[switches->items[k].function] = true;
    sinew_mark_operands(&source->pieces.graph, nodes);
    return any;
}

// By cell: a switching function or a condition reads it. NULL if there is neither.
static bool *find_sensed_cells(const sinew_switches *all) {
    sinew_model *model = all->plan->model;
    bool *cells = SINEW_NEW(&model->scratch, bool, model->graph->cell_count), any = mark_guards(model, cells);
    for (const sinew_switched *source = all->sources.items; source < all->sources.items + all->sources.count;
         source++) {
        const sinew_arena mark = model->scratch;
        const sinew_graph *graph = &source->pieces.graph;
        bool *nodes = SINEW_NEW(&model->scratch, bool, graph->nodes.count);
        any |= mark_sensed_nodes(all, source, sinew_find_ancestry(all, source, 0, source->count), nodes);
        for (size_t k = 0; k < graph->nodes.count; k++)
            for (size_t j = 0; nodes[k] && graph->nodes.items[k].kind == SINEW_GRAPH_INPUT && j < source->count; j++)
                cells[sinew_input_cell(model, source, graph->nodes.items[k].input, j)] = true;
        sinew_rewind(&model->scratch, mark);
    }
    if (any) sinew_mark_upstream(all->plan, cells);
    return any ? cells : NULL;
}

// By node: whether one of the marked cells depends on it. A law's results are all that more than observers read.
static bool *nodes_behind(const bool *cells, const sinew_switched *source, sinew_arena *scratch) {
    const sinew_node *node = source->node;
    for (uint32_t k = 0; !node->table && k < node->width; k++) {
        source->wanted[k] = false;
        for (size_t element = 0; element < node->count; element++)
            source->wanted[k] |= cells[node->targets[element] + k * node->stride];
    }
    return sinew_find_wanted_nodes(source, scratch);
}

static void add_source(sinew_functions *functions, const sinew_switches *all, const sinew_switched *source,
                       const bool *sensed_cells) {
    sinew_model *model = functions->plan->model;
    const sinew_ancestry *ancestry = sinew_find_ancestry(all, source, 0, source->count);
    bool *sensed = source->node->table ? SINEW_NEW(&model->scratch, bool, source->pieces.graph.nodes.count)
                                       : nodes_behind(sensed_cells, source, &model->scratch);
    mark_sensed_nodes(all, source, ancestry, sensed);
    const bool *wanted = nodes_behind(functions->drives, source, &model->scratch);
    const size_t first_column = functions->columns.count;
    sinew_kept_source *kept = NULL;
    for (size_t k = 0; k < source->pieces.switches.count; k++) {
        const sinew_graph_switch *own = &source->pieces.switches.items[k];
        const bool bends = sensed[own->node] && own->kind >= SINEW_PEAK && moves(all, own, ancestry);
        if (!wanted[own->node] || !(bends || is_sharp(all, own, ancestry))) continue;
        if (!kept) kept = keep(&model->build, source);
        sinew_switch_column column = {*own, kept, sinew_has_stairs(own), functions->count, 0};
        const uint32_t exponent = source->pieces.graph.nodes.items[own->node].operands[1];
        if (own->taken_high && ancestry[exponent].dependence == SINEW_ON_CONSTANTS) column.own.taken = own->taken_high;
        SINEW_APPEND(&model->build, functions->columns, column);
        functions->count += source->count;
        functions->has_jumps |= own->kind == SINEW_JUMP && own->holdable;
    }
    if (!kept) return;
    kept->first_column = first_column, kept->column_count = functions->columns.count - first_column;
    const bool *needed = schedule(functions, kept);
    for (size_t k = 0; k < source->pieces.graph.nodes.count; k++) {
        const sinew_graph_node *node = &source->pieces.graph.nodes.items[k];
        if (node->kind == SINEW_GRAPH_INPUT && find_addresses(all, kept, node->input))
            functions->needs_evaluation |= needed[k];
    }
    SINEW_APPEND(&model->build, functions->sources, kept);
}

sinew_functions sinew_keep_functions(sinew_plan *plan, sinew_switches *all, size_t guard_count) {
    sinew_model *model = plan->model;
    sinew_functions functions = {.plan = plan};
    const bool *sensed = all && all->sources.count > 0 ? find_sensed_cells(all) : NULL;
    if (sensed) functions.drives = find_drivers(all->plan);
    for (size_t k = 0; sensed && k < all->sources.count; k++) {
        const sinew_arena mark = model->scratch;
        add_source(&functions, all, &all->sources.items[k], sensed);
        sinew_rewind(&model->scratch, mark);
    }
    functions.length = functions.count + guard_count;
    functions.column_of = SINEW_NEW(&model->build, uint32_t, functions.count);
    for (uint32_t k = 0; k < functions.columns.count; k++) {
        sinew_switch_column *column = &functions.columns.items[k];
        const size_t count = column->kept->source.count;
        for (size_t element = 0; element < count; element++) functions.column_of[column->first + element] = k;
        if (column->own.taken == SINEW_GRAPH_ONE) continue;
        column->first_taken = functions.length;
        functions.length += count;
    }
    return functions;
}

// ---- Values ----

// Inputs that lie in a row are read in place.
static void compute_chunk(const sinew_kept_source *kept, sinew_isa isa, size_t first, size_t count) {
    const double **columns = kept->columns;
    for (size_t k = 0; k < kept->schedule.count; k++) {
        const uint32_t index = kept->schedule.items[k];
        const sinew_graph_node *node = &kept->source.pieces.graph.nodes.items[index];
        const uint32_t *of = node->operands;
        double *out = kept->room + k * kept->chunk;
        columns[index] = out;
        if (node->kind == SINEW_GRAPH_OPERATION) {
            sinew_operations[node->opcode].columns[isa](count, out, columns[of[0]], columns[of[1]], columns[of[2]]);
            continue;
        }
        const double *const *addresses = &kept->addresses[node->input * kept->source.count + first];
        if (kept->in_a_row[node->input * (kept->source.count / CHUNK + 1) + first / CHUNK])
            columns[index] = *addresses;
        else
            for (size_t j = 0; j < count; j++) out[j] = *addresses[j];
    }
}

// A lone element is several times quicker without columns, whose partial vectors stall each other's loads.
static void compute_alone(const sinew_kept_source *kept, const sinew_switch_column *columns, double *values) {
    const sinew_graph_node *nodes = kept->source.pieces.graph.nodes.items;
    double *own = kept->values;
    for (size_t k = 0; k < kept->schedule.count; k++) {
        const uint32_t index = kept->schedule.items[k];
        const sinew_graph_node *node = &nodes[index];
        const uint32_t *of = node->operands;
        own[index] = node->kind == SINEW_GRAPH_OPERATION
                         ? sinew_operations[node->opcode].scalar(own[of[0]], own[of[1]], own[of[2]])
                         : *kept->addresses[node->input];
    }
    for (const sinew_switch_column *column = columns; column < columns + kept->column_count; column++) {
        values[column->first] = own[column->own.function];
        if (column->first_taken) values[column->first_taken] = own[column->own.taken];
    }
}

void sinew_compute_functions(const sinew_functions *functions, double *values) {
    if (functions->needs_evaluation) sinew_evaluate_for_model(functions->plan);
    for (size_t k = 0; k < functions->sources.count; k++) {
        const sinew_kept_source *kept = functions->sources.items[k];
        const sinew_switch_column *columns = &functions->columns.items[kept->first_column];
        if (kept->source.count == 1) compute_alone(kept, columns, values);
        for (size_t first = 0; kept->source.count > 1 && first < kept->source.count; first += CHUNK) {
            const size_t left = kept->source.count - first, count = left < CHUNK ? left : CHUNK;
            compute_chunk(kept, functions->plan->isa, first, count);
            for (const sinew_switch_column *column = columns; column < columns + kept->column_count; column++) {
                memcpy(values + column->first + first, kept->columns[column->own.function], count * sizeof *values);
                if (column->first_taken)
                    memcpy(values + column->first_taken + first, kept->columns[column->own.taken],
                           count * sizeof *values);
            }
        }
    }
}

double sinew_side_of_value(const sinew_switch_column *column, double value) {
    if (column->own.kind != SINEW_LEVELS) return sinew_operations[column->own.side].scalar(value, 0, 0);
    return isnan(value) ? value : (double)sinew_levels_up_to(column->kept->source.levels, value);
}

double sinew_level_towards(const sinew_switch_column *column, double from, double to) {
    if (column->own.kind == SINEW_LEVELS)
        return column->kept->source.levels->values[(size_t)sinew_side_of_value(column, from) - (to < from)];
    if (!column->stairs) return 0;
    const double step = copysign(0.5, to - from), level = (to > from ? ceil(2 * from) : floor(2 * from)) / 2;
    for (int k = 0; k < 4; k++)
        if (sinew_changes_sides(column, from, level + (k + 0.5) * step)) return level + k * step;
    return level;
}
