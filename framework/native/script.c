#include "native/script.h"

#include "base/hash.h"
#include "model/cells.h"

typedef struct addition {
    struct addition *next;
    sinew_spot number;
} addition;

// What the script knows of one home.
typedef struct sinew_memory {
    const double *home;
    bool written;
    sinew_spot value;       // if so
    addition *first, *last; // still to be made
    uint32_t load;          // the latest dock that begins here, plus one
} memory;

sinew_script sinew_make_script(sinew_model *model) {
    return (sinew_script){.model = model, .graph = sinew_make_graph(&model->scratch)};
}

// ---- Nodes ----

static uint32_t note_width(sinew_script *script, uint32_t node, bool wide) {
    while (script->wide.count <= node) SINEW_APPEND(script->graph.arena, script->wide, false);
    script->wide.items[node] = wide;
    return node;
}

uint32_t sinew_add_leaf(sinew_script *script, sinew_leaf leaf, const uint32_t *sources, bool wide) {
    leaf.first = (uint32_t)script->sources.count;
    for (size_t k = 0; k < leaf.count; k++) SINEW_APPEND(script->graph.arena, script->sources, sources[k]);
    SINEW_APPEND(script->graph.arena, script->leaves, leaf);
    return note_width(script, sinew_graph_input(&script->graph, script->leaves.count - 1), wide);
}

// Whether `a` leaves `b` as it is. A difference from 0 is never -0, which alone would change on being added to 0.
static bool is_neutral(const sinew_graph *graph, sinew_opcode opcode, uint32_t a, uint32_t b) {
    const sinew_graph_node *first = &graph->nodes.items[a], *second = &graph->nodes.items[b];
    if (opcode == SINEW_OP_MULTIPLY) return a == SINEW_GRAPH_ONE;
    if (opcode != SINEW_OP_ADD || first->kind != SINEW_GRAPH_NUMBER || first->number != 0) return false;
    return signbit(first->number) || (second->kind == SINEW_GRAPH_OPERATION && second->opcode == SINEW_OP_SUBTRACT &&
                                      *second->operands == SINEW_GRAPH_ZERO);
}

uint32_t sinew_add_operation(sinew_script *script, sinew_opcode opcode, const uint32_t operands[3]) {
    const int arity = sinew_operations[opcode].arity;
    const uint32_t a = operands[0], b = arity > 1 ? operands[1] : 0, c = arity > 2 ? operands[2] : 0;
    const size_t known = script->graph.nodes.count;
    if (opcode == SINEW_OP_COPY || is_neutral(&script->graph, opcode, b, a)) return a;
    if (is_neutral(&script->graph, opcode, a, b)) return b;
    const uint32_t node = sinew_graph_operate(&script->graph, opcode, a, b, c);
    if (node < known) return node;
    return note_width(script, node, sinew_is_wide(script, a) || sinew_is_wide(script, b) || sinew_is_wide(script, c));
}

// The nodes that one is made from.
static const uint32_t *sources_of(const sinew_script *script, uint32_t node, size_t *count) {
    const sinew_graph_node *own = &script->graph.nodes.items[node];
    const sinew_leaf *leaf = sinew_leaf_of(script, node);
    *count = leaf ? leaf->count : own->kind == SINEW_GRAPH_OPERATION ? (size_t)sinew_operations[own->opcode].arity : 0;
    return leaf && leaf->count ? &script->sources.items[leaf->first] : own->operands;
}

void sinew_mark_sources(const sinew_script *script, bool *marks) {
    for (uint32_t node = (uint32_t)script->graph.nodes.count; node-- > 0;) {
        size_t count = 0;
        const uint32_t *sources = sources_of(script, node, &count);
        for (size_t k = 0; marks[node] && k < count; k++) marks[sources[k]] = true;
    }
}

void sinew_mark_users(const sinew_script *script, bool *marks) {
    for (uint32_t node = 0; node < script->graph.nodes.count; node++) {
        size_t count = 0;
        const uint32_t *sources = sources_of(script, node, &count);
        for (size_t k = 0; k < count; k++) marks[node] |= marks[sources[k]];
    }
}

// A node with these numbers in its first lanes.
static uint32_t pick(sinew_script *script, const sinew_spot *spots, size_t count) {
    sinew_leaf leaf = {.kind = SINEW_PICKED, .count = (uint32_t)count};
    uint32_t sources[SINEW_LANES];
    const bool wide = sinew_is_wide(script, spots->node);
    bool in_place = !wide || count > 1;
    for (size_t k = 0; k < count; k++) {
        sources[k] = spots[k].node;
        leaf.lanes[k] = (uint8_t)(sinew_is_wide(script, sources[k]) ? spots[k].lane : k);
        in_place &= sources[k] == spots->node && leaf.lanes[k] == k;
    }
    return in_place ? spots->node : sinew_add_leaf(script, leaf, sources, count > 1);
}

// ---- Memory ----

static memory *place_in(memory *table, size_t size, const double *home) {
    for (uint64_t hash = sinew_mix(0, (uintptr_t)home);; hash++) {
        memory *place = &table[hash & (size - 1)];
        if (!place->home || place->home == home) return place;
    }
}

// It lasts until the next call.
static memory *recall(sinew_script *script, const double *home) {
    if (2 * script->remembered >= script->memory_size) {
        const size_t size = script->memory_size ? 4 * script->memory_size : 256;
        memory *table = SINEW_NEW(script->graph.arena, memory, size);
        for (size_t k = 0; k < script->memory_size; k++)
            if (script->memory[k].home) *place_in(table, size, script->memory[k].home) = script->memory[k];
        script->memory = table;
        script->memory_size = size;
    }
    memory *place = place_in(script->memory, script->memory_size, home);
    if (place->home) return place;
    const sinew_model *model = script->model;
    const bool is_sum = sinew_is_cell(model, home) && home >= model->state.cells + model->graph->states_end &&
                        home < model->state.cells + model->graph->sums_end;
    *place = (memory){.home = home, .written = is_sum && script->of_rates, .value = {SINEW_GRAPH_ZERO, 0}};
    script->remembered++;
    return place;
}

static sinew_dock dock_at(sinew_script *script, double *const *homes, size_t count, uint32_t node) {
    sinew_dock dock = {
        .node = node, .first = (uint32_t)script->homes.count, .count = (uint32_t)count, .consecutive = 1};
    for (size_t k = 0; k < count; k++) {
        SINEW_APPEND(script->graph.arena, script->homes, homes[k]);
        dock.consecutive &= (uintptr_t)homes[k] == (uintptr_t)*homes + k * sizeof(double);
    }
    return dock;
}

// These three make operations vanish without changing a bit, and are too common to be a value that someone is varying.
// In a sweep every case must agree.
static bool is_foldable(const sinew_model *model, const double *home) {
    if (!sinew_is_cell(model, home) || !(fabs(*home) == 1 || sinew_bits_of(*home) == 0)) return false;
    const uint32_t cell = (uint32_t)(home - model->state.cells);
    if (cell < model->graph->sums_end || cell >= model->graph->variables_end) return cell == SINEW_ZERO_CELL;
    const sinew_variable *variable = sinew_variable_at(model, cell);
    if (!sinew_stays_constant(variable) || !model->cases) return sinew_stays_constant(variable);
    const double *cases = home - sinew_row_of_cell(variable, cell) % model->cases;
    return memcmp(cases, cases + 1, (model->cases - 1) * sizeof *cases) == 0;
}

bool sinew_fold_constant(sinew_script *script, double *const *homes, size_t count, uint32_t *node) {
    for (size_t k = 0; k < count; k++)
        if (!script->folding || *homes[k] != **homes || !is_foldable(script->model, homes[k])) return false;
    *node = sinew_graph_number(&script->graph, **homes);
    for (size_t k = 0; k < count; k++)
        SINEW_APPEND(script->graph.arena, script->premises, (sinew_premise){homes[k], sinew_bits_of(*homes[k])});
    return true;
}

sinew_premises sinew_keep_premises(sinew_arena *arena, const sinew_script *scripts, size_t count) {
    sinew_premises all = {0};
    for (size_t k = 0; k < count; k++) all.capacity += scripts[k].premises.count;
    all.items = SINEW_NEW(arena, sinew_premise, all.capacity);
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < scripts[k].premises.count; j++) all.items[all.count++] = scripts[k].premises.items[j];
    return all;
}

static uint32_t load(sinew_script *script, double *const *homes, size_t count) {
    const double *cells = script->model->state.cells;
    const bool held = *homes == &cells[SINEW_HELD_TIME_CELL];
    const uint32_t latest = recall(script, *homes)->load;
    const sinew_dock *known = latest ? &script->loads.items[latest - 1] : NULL;
    if (known && known->count == count && memcmp(&script->homes.items[known->first], homes, count * sizeof *homes) == 0)
        return known->node;
    const sinew_leaf leaf = script->stepping && (held || *homes == &cells[SINEW_TIME_CELL])
                                ? (sinew_leaf){.kind = SINEW_TIME, .index = held}
                                : (sinew_leaf){.kind = SINEW_LOADED, .index = (uint32_t)script->loads.count};
    uint32_t node = 0;
    if (!sinew_fold_constant(script, homes, count, &node)) node = sinew_add_leaf(script, leaf, NULL, count > 1);
    const sinew_dock dock = dock_at(script, homes, count, node);
    SINEW_APPEND(script->graph.arena, script->loads, dock);
    recall(script, *homes)->load = (uint32_t)script->loads.count;
    return node;
}

static void remember(sinew_script *script, double *const *homes, size_t count, uint32_t node) {
    for (uint32_t lane = 0; lane < count; lane++)
        *recall(script, homes[lane]) = (memory){.home = homes[lane], .written = true, .value = {node, lane}};
}

void sinew_assign(sinew_script *script, double *const *homes, size_t count, uint32_t node) {
    remember(script, homes, count, node);
    if (!sinew_is_cell(script->model, *homes)) return; // only the cells outlast the script
    sinew_dock dock = dock_at(script, homes, count, node);
    dock.since = (uint32_t)script->graph.nodes.count;
    SINEW_APPEND(script->graph.arena, script->stores, dock);
}

void sinew_declare_state(sinew_script *script, double *const *homes, size_t count) {
    const sinew_leaf leaf = {.kind = SINEW_STEPPING, .index = (uint32_t)script->states.count};
    const uint32_t node = sinew_add_leaf(script, leaf, NULL, count > 1);
    const sinew_dock dock = dock_at(script, homes, count, node);
    SINEW_APPEND(script->graph.arena, script->states, dock);
    remember(script, homes, count, node);
}

void sinew_add_to_sum(sinew_script *script, double *home, sinew_spot number) {
    memory *sum = recall(script, home);
    addition *added = sinew_duplicate(script->graph.arena, &(addition){NULL, number}, 1, sizeof *added);
    *(sum->first ? &sum->last->next : &sum->first) = added;
    sum->last = added;
}

// Each lane gets its own additions in their order. One that has none left adds -0, which changes nothing.
static uint32_t add_up(sinew_script *script, uint32_t sum, const addition **next, size_t count) {
    for (;;) {
        sinew_spot spots[SINEW_LANES];
        bool any = false;
        for (size_t k = 0; k < count; k++) {
            any |= next[k] != NULL;
            spots[k] = next[k] ? next[k]->number : (sinew_spot){sinew_graph_number(&script->graph, -0.0), 0};
            if (next[k]) next[k] = next[k]->next;
        }
        if (!any) return sum;
        sum = sinew_add_operation(script, SINEW_OP_ADD, (uint32_t[3]){sum, pick(script, spots, count)});
    }
}

uint32_t sinew_fetch(sinew_script *script, double *const *homes, size_t count) {
    if (memcmp(homes, homes + 1, (count - 1) * sizeof *homes) == 0) count = 1;
    const addition *pending[SINEW_LANES];
    sinew_spot spots[SINEW_LANES] = {{0}};
    bool written = false;
    for (size_t k = 0; k < count; k++) {
        const memory *known = recall(script, homes[k]);
        pending[k] = known->first;
        written |= known->written || (count > 1 && homes[k] < script->model->state.cells + SINEW_FIRST_STATE &&
                                      sinew_is_cell(script->model, homes[k])); // the time is never in a vector
    }
    for (size_t k = 0; written && k < count; k++) {
        const memory known = *recall(script, homes[k]);
        spots[k] = known.written ? known.value : (sinew_spot){load(script, &homes[k], 1), 0};
    }
    const uint32_t start = written ? pick(script, spots, count) : load(script, homes, count);
    const uint32_t sum = add_up(script, start, pending, count);
    if (sum != start) sinew_assign(script, homes, count, sum);
    return sum;
}

// ---- Laws ----

bool *sinew_results_of(sinew_model *model, const sinew_table *table, bool full) {
    bool *given = SINEW_NEW(&model->scratch, bool, table->type->slot_count);
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.role == SINEW_OUTPUT && variable->field.slot && (full || variable->is_derivative))
            memset(given + variable->field.slot, true, variable->width);
    for (const sinew_field *field = table->type->fields; field < table->type->fields + table->type->field_count;
         field++)
        if (field->role == SINEW_ADD) memset(given + field->slot, true, sinew_slots_of(field, model->dimensions));
    return given;
}

static uint32_t read_slot(const sinew_table *table, uint32_t slot, sinew_slot_reader *input, void *context) {
    const sinew_field *found = NULL;
    for (const sinew_field *field = table->type->fields; field < table->type->fields + table->type->field_count;
         field++)
        if (slot - field->slot < sinew_slots_of(field, table->law->dimensions)) found = field;
    if (slot > 0 && (!found || sinew_is_result(found) || (table->bare && sinew_is_optional_vector(found))))
        return SINEW_GRAPH_ZERO;
    return input(context, found, slot);
}

static uint32_t *call_kernel(sinew_script *script, const sinew_table *table, bool full, sinew_slot_reader *input,
                             void *context) {
    const uint32_t slots = table->type->slot_count;
    const bool *given = sinew_results_of(script->model, table, full);
    uint32_t *nodes = SINEW_NEW(script->graph.arena, uint32_t, slots);
    for (uint32_t slot = 0; slot < slots; slot++) // the kernel adds in place
        nodes[slot] = given[slot] ? sinew_graph_number(&script->graph, -0.0) : read_slot(table, slot, input, context);
    const sinew_leaf leaf = {.kind = SINEW_CALLED, .index = (uint32_t)script->kernels.count, .count = slots};
    const uint32_t call = sinew_add_leaf(script, leaf, nodes, false);
    SINEW_APPEND(script->graph.arena, script->kernels,
                 (sinew_called_kernel){table->type->update->one[table->law->dimensions - 1][full], table->type});
    for (uint32_t slot = 0; slot < slots; slot++)
        if (given[slot])
            nodes[slot] =
                sinew_add_leaf(script, (sinew_leaf){.kind = SINEW_RETURNED, .index = slot, .count = 1}, &call, false);
    return nodes;
}

uint32_t *sinew_apply_law(sinew_script *script, const sinew_table *table, bool full, sinew_slot_reader *input,
                          void *context) {
    if (!sinew_is_inlinable(table)) return call_kernel(script, table, full, input, context);
    sinew_arena *scratch = script->graph.arena;
    const sinew_law *law = table->law;
    const uint32_t slots = table->type->slot_count;
    const bool *given = sinew_results_of(script->model, table, full);
    bool *needed = SINEW_NEW(scratch, bool, law->graph.nodes.count);
    uint32_t *nodes = SINEW_NEW(scratch, uint32_t, law->graph.nodes.count),
             *results = SINEW_NEW(scratch, uint32_t, slots);
    for (uint32_t slot = 0; slot < slots; slot++) needed[law->results[slot]] |= given[slot];
    sinew_mark_operands(&law->graph, needed);
    for (size_t k = 0; k < law->graph.nodes.count; k++) {
        const sinew_graph_node *node = &law->graph.nodes.items[k];
        const uint32_t *of = node->operands;
        if (!needed[k]) continue;
        nodes[k] =
            node->kind == SINEW_GRAPH_NUMBER ? sinew_graph_number(&script->graph, node->number)
            : node->kind == SINEW_GRAPH_INPUT
                ? read_slot(table, (uint32_t)node->input, input, context)
                : sinew_add_operation(script, node->opcode, (uint32_t[]){nodes[of[0]], nodes[of[1]], nodes[of[2]]});
    }
    for (uint32_t slot = 0; slot < slots; slot++) results[slot] = nodes[law->results[slot]];
    return results;
}

// ---- Comparing ----

#define ARE_EQUAL(list)                                                                                                \
    (a->list.count == b->list.count &&                                                                                 \
     (a->list.count == 0 || memcmp(a->list.items, b->list.items, a->list.count * sizeof *a->list.items) == 0))

bool sinew_are_alike(const sinew_script *a, const sinew_script *b) {
    // None has padding, and numbers must have the same bits.
    return ARE_EQUAL(graph.nodes) && ARE_EQUAL(leaves) && ARE_EQUAL(sources) && ARE_EQUAL(loads) && ARE_EQUAL(states);
}
