// Following cells back through the graph. What does not hang on an unknown is read from its cell, and only its
// derivatives in time are computed here. What does is computed here too, since the plan computes it only afterwards.
#include "base/sets.h"
#include "base/sort.h"
#include "model/cells.h"
#include "model/nodes/convert.h"
#include "model/nodes/writers.h"
#include "unknowns/system.h"

// One element of a node.
typedef struct item {
    sinew_variant *variant;
    struct source *source;
    uint32_t element;
    uint32_t *cells;   // by slot
    uint32_t *results; // by index of a form: quantities, from 1
} item;

typedef struct source {
    sinew_name entry;
    sinew_node *node;
    sinew_wire_graph wire;
    bool *late;       // by element: it hangs on an unknown
    uint32_t *items;  // by element, from 1
    sinew_name *seen; // variants, by their slots' traits
    SINEW_LIST_OF(sinew_variant *) variants;
} source;

typedef struct seen_traits {
    sinew_name entry;
    sinew_variant *variant;
    bool *decisive;
} seen_traits;

typedef struct sinew_finder {
    sinew_writers writers;
    source *sources;              // like the writers' nodes
    uint32_t **providers;         // by table and variable: the source of an output
    bool *unknown, *late;         // by cell
    uint32_t *found[SINEW_FORMS]; // by cell: quantities, from 1
    SINEW_LIST_OF(item *) items;
    sinew_quantities partial_sums;
} finder;

// ---- Sources ----

static void list_sources(sinew_unknowns *system, sinew_name **by_node) {
    sinew_model *model = system->model;
    sinew_arena *scratch = &model->scratch;
    finder *work = system->finder;
    work->sources = SINEW_NEW(scratch, source, work->writers.nodes.count);
    work->providers = SINEW_NEW(scratch, uint32_t *, model->graph->tables.count);
    for (size_t k = 0; k < model->graph->tables.count; k++)
        work->providers[k] = SINEW_NEW(scratch, uint32_t, model->graph->tables.items[k]->variables.count);
    for (uint32_t k = 0; k < work->writers.nodes.count; k++) {
        source *own = &work->sources[k];
        own->node = work->writers.nodes.items[k];
        own->late = SINEW_NEW(scratch, bool, own->node->count);
        sinew_names_add_bytes(scratch, by_node, &own->entry, &own->node, sizeof(void *));
        const sinew_node *update = own->node->member ? own->node->member : own->node;
        for (size_t j = 0; j < update->uses.count; j++)
            if (update->uses.items[j].kind == SINEW_WRITES)
                work->providers[update->table->id][update->uses.items[j].variable->index] = k;
    }
}

static bool *find_late(const sinew_unknowns *system, const sinew_pass *pass, source *own, sinew_accesses *accesses) {
    sinew_model *model = system->model;
    bool *cells = system->finder->late, *late = SINEW_NEW(&model->scratch, bool, pass->count);
    for (size_t k = 0; k < pass->count; k++) {
        accesses->count = 0;
        sinew_list_accesses(model, pass->node, sinew_pass_element(pass, k), false, &model->scratch, accesses);
        for (size_t j = 0; j < accesses->count; j++)
            late[k] |= accesses->items[j].kind == SINEW_READS && cells[accesses->items[j].cell];
        for (size_t j = 0; late[k] && j < accesses->count; j++)
            cells[accesses->items[j].cell] |= accesses->items[j].kind != SINEW_READS;
        own->late[sinew_pass_element(pass, k)] = late[k];
    }
    return late;
}

static uint32_t add_quantity(sinew_unknowns *system, sinew_quantity quantity) {
    SINEW_APPEND(system->arena, system->quantities, quantity);
    return (uint32_t)system->quantities.count - 1;
}

bool **sinew_begin_quantities(sinew_unknowns *system, sinew_passes passes) {
    static const double constants[] = {0, 1};
    sinew_model *model = system->model;
    sinew_arena *scratch = &model->scratch;
    const size_t count = model->graph->cell_count;
    finder *work = system->finder = SINEW_NEW(scratch, finder, 1);
    work->writers = sinew_find_writers(model, scratch, SINEW_ALL_WRITERS);
    work->unknown = SINEW_NEW(scratch, bool, count), work->late = SINEW_NEW(scratch, bool, count);
    for (size_t form = 0; form < SINEW_FORMS; form++) work->found[form] = SINEW_NEW(scratch, uint32_t, count);
    for (size_t k = 0; k < system->equations.count; k++)
        work->unknown[system->equations.items[k].unknown] = work->late[system->equations.items[k].unknown] = true;
    SINEW_APPEND(scratch, work->items, NULL);
    SINEW_APPEND(system->arena, system->starts, 0);
    for (size_t k = 0; k < 2; k++) add_quantity(system, (sinew_quantity){.value = (double *)&constants[k]});

    sinew_name *by_node = NULL;
    list_sources(system, &by_node);
    bool **late = SINEW_NEW(scratch, bool *, passes.count);
    sinew_accesses accesses = {0};
    for (size_t k = 0; k < passes.count; k++)
        late[k] = find_late(system, &passes.items[k],
                            sinew_names_find_bytes(by_node, &passes.items[k].node, sizeof(void *)), &accesses);
    return late;
}

const bool *sinew_late_cells(const sinew_unknowns *system) {
    return system->finder->late;
}

// ---- Items ----

static bool moves(const sinew_unknowns *system, uint32_t cell) {
    return cell == SINEW_TIME_CELL || system->finder->writers.first[cell] || !sinew_holds_still(system->model, cell);
}

static uint8_t trait_of_number(double number) {
    return number == 0      ? SINEW_IS_ZERO
           : !isinf(number) ? SINEW_STAYS
           : number > 0     ? SINEW_IS_INFINITE
                            : SINEW_IS_MINUS_INFINITE;
}

static uint8_t trait_of(const sinew_unknowns *system, uint32_t cell) {
    const sinew_model *model = system->model;
    if (cell == SINEW_ZERO_CELL) return SINEW_IGNORED;
    if (moves(system, cell)) return SINEW_MOVES;
    const uint8_t trait = trait_of_number(model->state.cells[cell]);
    const sinew_variable *variable = trait == SINEW_STAYS ? NULL : sinew_variable_at(model, cell);
    return variable && sinew_stays_constant(variable) && (variable->field.role == SINEW_INPUT || variable->field.fixed)
               ? trait
               : SINEW_STAYS;
}

static uint32_t slot_count_of(const source *own) {
    return own->node->table ? own->node->table->type->slot_count : (uint32_t)own->wire.inputs.count + own->node->width;
}

static void read_slots(const sinew_unknowns *system, const item *made, uint8_t *traits) {
    const sinew_node *node = made->source->node;
    if (node->table) made->cells[0] = SINEW_TIME_CELL;
    for (const sinew_use *use = node->uses.items; node->table && use < node->uses.items + node->uses.count; use++) {
        uint32_t row = made->element;
        const sinew_variable *variable = sinew_reach_of(system->model, use, &row);
        const bool read = use->kind == SINEW_READS && (use->link || !sinew_is_spared(node, variable, row, false));
        for (uint32_t k = 0; read && !variable->absent && k < use->width; k++)
            made->cells[use->slot + k] = sinew_cell_of(variable, k, row);
    }
    for (size_t k = 0; k < slot_count_of(made->source); k++) {
        const sinew_term *term = k < made->source->wire.inputs.count ? made->source->wire.inputs.items[k] : NULL;
        if (term && term->kind == SINEW_LOAD) made->cells[k] = sinew_cell_loaded(term, made->element);
        traits[k] = term && term->kind == SINEW_DATA ? trait_of_number(term->data[made->element])
                                                     : trait_of(system, made->cells[k]);
    }
}

static bool are_alike(const sinew_variant *a, const sinew_variant *b) {
    bool alike = a->graph.nodes.count >= b->graph.nodes.count;
    for (uint32_t k = 0; alike && k < a->slot_count; k++)
        alike = (a->traits[k] == SINEW_MOVES) == (b->traits[k] == SINEW_MOVES) && a->nodes[k] == b->nodes[k];
    return alike &&
           !memcmp(a->graph.nodes.items, b->graph.nodes.items, b->graph.nodes.count * sizeof(sinew_graph_node));
}

// Most constants settle nothing, and then leave the variant as it is for other elements.
static sinew_variant *new_variant(sinew_unknowns *system, source *own, const uint8_t *traits, bool *decisive) {
    const sinew_law *law = own->node->table ? own->node->table->law : NULL;
    const uint32_t count = slot_count_of(own);
    sinew_variant made;
    if (law && law->opaque) {
        made = sinew_make_opaque_variant(&system->rules, law, traits);
        return sinew_duplicate(system->arena, &made, 1, sizeof made);
    }
    uint32_t *nodes = law ? law->results : SINEW_NEW(&system->model->scratch, uint32_t, count);
    if (!law) memcpy(nodes + own->wire.inputs.count, own->wire.results, own->node->width * sizeof *nodes);
    made = sinew_make_variant(&system->rules, law ? &law->graph : &own->wire.graph, nodes, traits, count, decisive);
    for (size_t k = 0; k < own->variants.count; k++)
        if (are_alike(own->variants.items[k], &made)) return own->variants.items[k];
    SINEW_APPEND(&system->model->scratch, own->variants, sinew_duplicate(system->arena, &made, 1, sizeof made));
    return own->variants.items[own->variants.count - 1];
}

static void choose_variant(sinew_unknowns *system, item *made) {
    sinew_arena *scratch = &system->model->scratch;
    source *own = made->source;
    const uint32_t count = slot_count_of(own);
    uint8_t *traits = SINEW_NEW(scratch, uint8_t, count);
    read_slots(system, made, traits);
    seen_traits *seen = sinew_names_make_bytes(scratch, &own->seen, traits, count, sizeof *seen);
    if (!seen->variant) {
        seen->decisive = SINEW_NEW(scratch, bool, count);
        seen->variant = new_variant(system, own, traits, seen->decisive);
    }
    made->variant = seen->variant;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t cell = made->cells[k];
        if (!seen->decisive[k] || cell == SINEW_ZERO_CELL) continue;
        sinew_variable_at(system->model, cell)->settles = true;
        SINEW_APPEND(system->arena, system->assumptions, (sinew_settled_cell){cell, system->model->state.cells[cell]});
    }
}

static uint32_t item_of(sinew_unknowns *system, source *own, uint32_t element) {
    sinew_model *model = system->model;
    sinew_arena *scratch = &model->scratch;
    sinew_node *node = own->node;
    if (node->kind != SINEW_WIRE_NODE && node->kind != SINEW_UPDATE_NODE) {
        const sinew_place *place = NULL;
        const char *name = sinew_node_name(model, node, element, &place);
        sinew_refuse(&model->fault, place,
                     "a cycle or a constraint runs through %s, which works on many things at once, as only a plain "
                     "sum can; put a state between them",
                     name);
    }
    if (!own->items && !node->table) own->wire = sinew_graph_of_wire(node, scratch);
    if (!own->items) own->items = SINEW_NEW(scratch, uint32_t, node->count);
    if (own->items[element]) return own->items[element];
    item *made = SINEW_NEW(scratch, item, 1);
    *made = (item){NULL, own, element, SINEW_NEW(scratch, uint32_t, slot_count_of(own)),
                   SINEW_NEW(scratch, uint32_t, (size_t)SINEW_FORMS * slot_count_of(own))};
    choose_variant(system, made);
    node->in_equations |= own->late[element];
    SINEW_APPEND(scratch, system->finder->items, made);
    return own->items[element] = (uint32_t)system->finder->items.count - 1;
}

// ---- From a cell to its quantity ----

static uint32_t input_of(sinew_unknowns *system, const item *owner, uint32_t index) {
    const uint32_t slot = index % owner->variant->slot_count, form = index / owner->variant->slot_count;
    const sinew_term *term = owner->source->node->table ? NULL : owner->source->wire.inputs.items[slot];
    if (!term || term->kind != SINEW_DATA) return sinew_quantity_of(system, owner->cells[slot], form);
    if (!owner->results[slot])
        owner->results[slot] =
            1 + add_quantity(system, (sinew_quantity){.value = (double *)&term->data[owner->element]});
    return owner->results[slot] - 1;
}

// A copy of an unknown or of a state is that itself. Other copies stay, since a chain of them may be very long.
static uint32_t result_of(sinew_unknowns *system, uint32_t number, uint32_t slot, uint32_t form) {
    const item *owner = system->finder->items.items[number];
    sinew_variant *variant = owner->variant;
    const uint32_t index = form * variant->slot_count + slot;
    if (owner->results[index]) return owner->results[index] - 1;
    sinew_result *result = sinew_result_of(variant, index);
    const sinew_graph_node *node = variant->opaque ? NULL : &variant->graph.nodes.items[result->node];
    if (node && result->node == SINEW_GRAPH_ZERO) return SINEW_ZERO_QUANTITY;
    if (node && node->kind == SINEW_GRAPH_INPUT) {
        const uint32_t cell = owner->cells[node->input % variant->slot_count];
        if (system->finder->unknown[cell] || (node->input < variant->slot_count && sinew_is_state(system->model, cell)))
            return input_of(system, owner, (uint32_t)node->input);
    }
    const sinew_quantity made = {SINEW_RESULT_QUANTITY, (uint8_t)form, .item = number, .variant = variant,
                                 .result = result};
    return (owner->results[index] = 1 + add_quantity(system, made)) - 1;
}

static uint32_t written_by_wire(sinew_unknowns *system, uint32_t cell, uint32_t form) {
    const finder *work = system->finder;
    const sinew_writer *writer = &work->writers.list.items[work->writers.first[cell] - 1];
    source *own = &work->sources[writer->node];
    const uint32_t number = item_of(system, own, writer->element);
    return result_of(system, number, (uint32_t)own->wire.inputs.count + writer->component, form);
}

static uint32_t written_by_update(sinew_unknowns *system, const sinew_variable *output, uint32_t cell, uint32_t form) {
    source *own = &system->finder->sources[system->finder->providers[output->table->id][output->index]];
    const uint32_t number = item_of(system, own, own->node->member ? 0 : sinew_row_of_cell(output, cell));
    return result_of(system, number, output->field.slot + (cell - output->cell) / output->table->stride, form);
}

static uint32_t rate_of_state(sinew_unknowns *system, uint32_t cell, uint32_t form) {
    const sinew_variable *state = sinew_variable_at(system->model, cell);
    const uint32_t rate = sinew_quantity_of(system, state->derivative->cell + (cell - state->cell), form - 1);
    if (form < SINEW_ORDERS) SINEW_APPEND(system->arena, system->rates, (sinew_state_rate){cell, form, rate});
    return rate;
}

// A size is taken from the terms, where they can be had.
static bool has_terms(const sinew_node *writer) {
    return writer && (writer->kind == SINEW_WIRE_NODE || writer->kind == SINEW_UPDATE_NODE ||
                      (writer->kind == SINEW_REDUCE_NODE && writer->opcode == SINEW_OP_ADD));
}

static uint32_t find_quantity(sinew_unknowns *system, uint32_t cell, uint32_t form) {
    const finder *work = system->finder;
    const sinew_model *model = system->model;
    const uint32_t order = form % SINEW_ORDERS;
    const sinew_variable *variable = sinew_variable_at(model, cell);
    const sinew_node *writer = sinew_writer_of(&work->writers, cell).node;
    const bool is_output = variable && variable->field.role == SINEW_OUTPUT && !variable->value;
    // The plan does not store an output that nothing else reads.
    const bool known = order == 0 && !work->late[cell] && (writer || !is_output);
    if (form != order && (work->unknown[cell] || (known && !has_terms(writer))))
        return sinew_quantity_of(system, cell, order);
    if (known && form == order) return add_quantity(system, (sinew_quantity){.cell = cell});
    if (work->unknown[cell])
        return add_quantity(system, (sinew_quantity){SINEW_UNKNOWN_QUANTITY, (uint8_t)form, .cell = cell});
    if (cell == SINEW_TIME_CELL) return order == 1 ? SINEW_ONE_QUANTITY : SINEW_ZERO_QUANTITY;
    if (sinew_is_state(model, cell)) return rate_of_state(system, cell, form);
    if (is_output) return written_by_update(system, variable, cell, form);
    if (!writer) return SINEW_ZERO_QUANTITY;
    if (cell < model->graph->sums_end || (writer->kind == SINEW_REDUCE_NODE && writer->opcode == SINEW_OP_ADD))
        return add_quantity(system, (sinew_quantity){SINEW_SUM_QUANTITY, (uint8_t)form, .cell = cell});
    return written_by_wire(system, cell, form);
}

uint32_t sinew_quantity_of(sinew_unknowns *system, uint32_t cell, uint32_t form) {
    uint32_t *found = &system->finder->found[form][cell];
    if (cell == SINEW_ZERO_CELL) return SINEW_ZERO_QUANTITY;
    if (!*found) *found = 1 + find_quantity(system, cell, form);
    return *found - 1;
}

uint32_t sinew_residual_of(sinew_unknowns *system, const sinew_equation *equation, uint32_t form) {
    if (equation->residual) return sinew_quantity_of(system, equation->residual, form);
    return add_quantity(
        system, (sinew_quantity){SINEW_SUM_QUANTITY, (uint8_t)form, .subtracts = true, .cell = equation->unknown});
}

// ---- Inputs ----

static void add_input(sinew_unknowns *system, uint32_t quantity) {
    SINEW_APPEND(system->arena, system->inputs, quantity);
}

static void add_terms(sinew_unknowns *system, source *adder, uint32_t element, uint32_t sum, uint32_t form) {
    const uint32_t number = item_of(system, adder, element);
    const sinew_node *node = adder->node;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        uint32_t row = element;
        const sinew_variable *variable = use->kind == SINEW_ADDS ? sinew_reach_of(system->model, use, &row) : NULL;
        for (uint32_t k = 0; variable && !variable->absent && k < use->width; k++)
            if (sinew_cell_of(variable, k, row) == sum)
                add_input(system, result_of(system, number, use->slot + k, form));
    }
}

// What the plan has added by then is copied, before it adds the rest.
static void add_inputs_of_sum(sinew_unknowns *system, uint32_t cell, uint32_t form) {
    finder *work = system->finder;
    const sinew_writer *previous = NULL;
    bool partly_known = false;
    for (uint32_t next = work->writers.first[cell]; next; next = previous->next) {
        const sinew_writer *writer = &work->writers.list.items[next - 1];
        source *adder = &work->sources[writer->node];
        if (!adder->late[writer->element] && (form == 0 || (form == SINEW_ORDERS && !has_terms(adder->node))))
            partly_known = true;
        else if (!previous || previous->node != writer->node || previous->element != writer->element)
            add_terms(system, adder, writer->element, cell, form);
        previous = writer;
    }
    if (!partly_known) return;
    SINEW_APPEND(&system->model->scratch, work->partial_sums, add_quantity(system, (sinew_quantity){.cell = cell}));
    add_input(system, work->partial_sums.items[work->partial_sums.count - 1]);
}

static void add_inputs(sinew_unknowns *system, sinew_quantity own) {
    const finder *work = system->finder;
    for (uint32_t k = 0; own.kind == SINEW_RESULT_QUANTITY && k < own.result->count; k++)
        add_input(system, input_of(system, work->items.items[own.item], own.result->inputs[k]));
    if (own.kind != SINEW_SUM_QUANTITY) return;
    const sinew_cell_writer writer = sinew_writer_of(&work->writers, own.cell);
    if (own.subtracts) {
        add_input(system, written_by_wire(system, own.cell, own.form));
        add_input(system, sinew_quantity_of(system, own.cell, own.form));
    } else if (writer.node && writer.node->kind == SINEW_REDUCE_NODE) {
        for (uint32_t k = writer.node->starts[writer.element]; k < writer.node->starts[writer.element + 1]; k++)
            add_input(system, sinew_quantity_of(system, writer.node->sources[k], own.form));
    } else {
        add_inputs_of_sum(system, own.cell, own.form);
    }
}

void sinew_complete_quantities(sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch;
    while (system->starts.count <= system->quantities.count) {
        add_inputs(system, *sinew_quantity_at(system, (uint32_t)system->starts.count - 1));
        SINEW_APPEND(system->arena, system->starts, (uint32_t)system->inputs.count);
    }
    const uint32_t count = (uint32_t)system->quantities.count;
    system->places = SINEW_NEW(scratch, uint32_t, count);
    system->partials = SINEW_NEW(scratch, double, system->inputs.count);
    system->wanted_edges = SINEW_NEW(scratch, bool, system->inputs.count);
    const sinew_arena mark = *scratch;
    const sinew_components order =
        sinew_find_components(scratch, (sinew_digraph){count, system->starts.items, system->inputs.items}, NULL);
    for (uint32_t rank = 0; rank < count; rank++) {
        sinew_quantity *own = sinew_quantity_at(system, order.vertices[rank]);
        own->rank = rank;
        own->active = own->kind == SINEW_UNKNOWN_QUANTITY;
        SINEW_EACH_EDGE(edge, system, order.vertices[rank])
        own->active |= sinew_quantity_at(system, system->inputs.items[edge])->active;
    }
    sinew_rewind(scratch, mark);
}

void sinew_end_quantities(sinew_unknowns *system) {
    sinew_model *model = system->model;
    sinew_complete_quantities(system);
    const sinew_quantities sums = system->finder->partial_sums;
    const uint32_t first = sinew_add_cells(model, sums.count, NULL);
    uint32_t *copied = SINEW_NEW(system->arena, uint32_t, sums.count);
    for (uint32_t k = 0; k < sums.count; k++) {
        copied[k] = sinew_quantity_at(system, sums.items[k])->cell;
        sinew_quantity_at(system, sums.items[k])->cell = first + k;
    }
    system->solving = (sinew_solving){.sums = copied, .first_copy = first, .copy_count = (uint32_t)sums.count};
    double *values = SINEW_NEW(system->arena, double, system->quantities.count);
    for (uint32_t k = 0; k < system->quantities.count; k++) {
        sinew_quantity *own = sinew_quantity_at(system, k);
        const bool in_cell = own->kind <= SINEW_UNKNOWN_QUANTITY && own->form == 0;
        if (!own->value) own->value = in_cell ? &model->state.cells[own->cell] : &values[k];
    }
    system->places = SINEW_NEW(system->arena, uint32_t, system->quantities.count);
    system->partials = SINEW_NEW(system->arena, double, system->inputs.count);
    system->wanted_edges = SINEW_NEW(system->arena, bool, system->inputs.count);
    system->finder = NULL;
}

// ---- Questions ----

sinew_quantities sinew_collect(const sinew_unknowns *system, sinew_quantities goals, const bool *done) {
    sinew_arena *scratch = &system->model->scratch;
    SINEW_LIST_OF(sinew_keyed) found = {0};
    for (size_t next = 0; next <= found.count; next++) {
        const uint32_t *starts = next > 0 ? &system->starts.items[found.items[next - 1].value] : NULL;
        for (size_t k = starts ? starts[0] : 0; k < (starts ? starts[1] : goals.count); k++) {
            const uint32_t index = (starts ? system->inputs.items : goals.items)[k];
            const sinew_quantity *own = sinew_quantity_at(system, index);
            if (own->kind <= SINEW_UNKNOWN_QUANTITY || system->places[index] || (done && done[index])) continue;
            system->places[index] = 1;
            SINEW_APPEND(scratch, found, (sinew_keyed){own->rank, index});
        }
    }
    sinew_sort(scratch, found.items, found.count);
    const sinew_quantities list = {SINEW_NEW(scratch, uint32_t, found.count), found.count, found.count};
    for (size_t k = 0; k < found.count; k++) system->places[list.items[k] = found.items[k].value] = 0;
    return list;
}

uint32_t *sinew_join_rows(const sinew_unknowns *system) {
    uint32_t *sets = sinew_new_sets(&system->model->scratch, system->quantities.count);
    for (uint32_t k = 0; k < system->quantities.count; k++) SINEW_EACH_EDGE(edge, system, k)
    if (sinew_quantity_at(system, system->inputs.items[edge])->active)
        sinew_join_sets(sets, k, system->inputs.items[edge]);
    for (size_t k = 0; k < system->rows.count; k++)
        sinew_join_sets(sets, system->rows.items[k].residual, system->rows.items[k].unknown);
    return sets;
}
