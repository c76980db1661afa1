#include "model/nodes/switches.h"

#include "model/bind/bind.h"
#include "model/nodes/convert.h"
#include "model/nodes/update.h"

// A wire is walked as a tree, where a law that iterates would double with each round.
static const double LARGEST_TREE = 1e5;

typedef struct writing {
    sinew_model *model;
    const sinew_node *update;
    sinew_graph graph;
    SINEW_LIST_OF(uint32_t) results;
} writing;

// ---- The law in the operations of models ----

static uint32_t translate_operation(sinew_graph *graph, sinew_opcode opcode, const uint32_t at[3]) {
    static const char *const names[SINEW_OP_SQRT] = {
        [SINEW_OP_C_LESS] = "<",    [SINEW_OP_C_LESS_EQUAL] = "<=", [SINEW_OP_C_EQUAL] = "==",
        [SINEW_OP_SMALLER] = "min", [SINEW_OP_LARGER] = "max",      [SINEW_OP_SINE] = "sin",
        [SINEW_OP_COSINE] = "cos",  [SINEW_OP_EXPONENTIAL] = "exp", [SINEW_OP_SINE_OF_TURNS] = "sin"};
    uint32_t a = at[0];
    if (opcode == SINEW_OP_SINE_OF_TURNS)
        a = sinew_graph_operate(graph, SINEW_OP_MULTIPLY, a, sinew_graph_number(graph, 2 * M_PI), 0);
    if (opcode == SINEW_OP_ROUGH_INVERSE_ROOT) a = sinew_graph_operate(graph, SINEW_OP_SQRT, a, 0, 0);
    if (opcode >= SINEW_OP_INVERSE && opcode <= SINEW_OP_ROUGH_INVERSE_ROOT)
        return sinew_graph_operate(graph, SINEW_OP_DIVIDE, SINEW_GRAPH_ONE, a, 0);
    if (opcode < SINEW_OP_SQRT && names[opcode]) opcode = sinew_function_named(names[opcode]);
    return sinew_graph_operate(graph, opcode, a, at[1], at[2]);
}

// What is only observed must not change the steps.
static void translate(writing *work) {
    const sinew_law *law = work->update->table->law;
    sinew_arena *scratch = &work->model->scratch;
    const sinew_use *first = work->update->uses.items, *end = first + work->update->uses.count;
    uint32_t *places = SINEW_NEW(scratch, uint32_t, law->graph.nodes.count);
    sinew_graph whole = sinew_make_graph(scratch);
    for (size_t k = 0; k < law->graph.nodes.count; k++) {
        const sinew_graph_node *node = &law->graph.nodes.items[k];
        const uint32_t at[3] = {places[node->operands[0]], places[node->operands[1]], places[node->operands[2]]};
        places[k] = node->kind == SINEW_GRAPH_OPERATION ? translate_operation(&whole, node->opcode, at)
                    : node->kind == SINEW_GRAPH_INPUT   ? sinew_graph_input(&whole, node->input)
                                                        : sinew_graph_number(&whole, node->number);
    }
    for (const sinew_use *use = first; use < end; use++) {
        const bool matters = use->link
                                 ? use->kind == SINEW_ADDS && !use->link->ports[use->port].opposes
                                 : use->kind == SINEW_WRITES && (use->variable->read || use->variable->is_derivative);
        for (uint32_t k = 0; matters && k < use->width; k++)
            SINEW_APPEND(scratch, work->results, places[law->results[use->slot + k]]);
    }
    work->graph = sinew_extract_graph(&whole, work->results.items, work->results.count, scratch);
}

// ---- Whether it has anything to find ----

// A lone abs hides nothing from error control, and a test for equality guards one point.
static bool may_hide_feature(sinew_opcode opcode) {
    const sinew_operation *operation = &sinew_operations[opcode];
    if (opcode == SINEW_OP_IF || opcode == SINEW_OP_EQUAL || opcode == sinew_function_named("fabs")) return false;
    return operation->boundary || (operation->enclosure == SINEW_ENCLOSE_MONOTONE && opcode != SINEW_OP_SQRT);
}

static bool may_move(const writing *work, size_t slot) {
    const sinew_node *update = work->update;
    for (const sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++)
        if (slot - use->slot < use->width)
            return use->link || use->variable->field.role == SINEW_STATE || sinew_is_computed(use->variable);
    return true; // the time
}

static bool has_features(const writing *work) {
    bool *moves = SINEW_NEW(&work->model->scratch, bool, work->graph.nodes.count);
    for (size_t k = 0; k < work->graph.nodes.count; k++) {
        const sinew_graph_node *node = &work->graph.nodes.items[k];
        const uint32_t *of = node->operands;
        moves[k] = node->kind == SINEW_GRAPH_INPUT ? may_move(work, node->input)
                                                   : moves[of[0]] || moves[of[1]] || moves[of[2]];
        if (moves[k] && node->kind == SINEW_GRAPH_OPERATION && may_hide_feature(node->opcode)) return true;
    }
    return false;
}

static double tree_size(const writing *work) {
    double *sizes = SINEW_NEW(&work->model->scratch, double, work->graph.nodes.count), total = 0;
    for (size_t k = 0; k < work->graph.nodes.count; k++) {
        const uint32_t *of = work->graph.nodes.items[k].operands;
        sizes[k] = (k > 0) + sizes[of[0]] + sizes[of[1]] + sizes[of[2]];
    }
    for (size_t k = 0; k < work->results.count; k++) total += sizes[work->results.items[k]];
    return total;
}

// ---- The wires ----

static sinew_term **load_inputs(const writing *work, const sinew_binder *binder) {
    sinew_model *model = work->model;
    const sinew_node *update = work->update;
    sinew_term **inputs = SINEW_NEW(&model->scratch, sinew_term *, update->table->type->slot_count);
    inputs[0] = sinew_time_term(binder, SINEW_TIME_CELL);
    for (const sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++)
        for (uint32_t component = 0; use->kind == SINEW_READS && component < use->width; component++) {
            uint32_t *cells = SINEW_NEW(&model->scratch, uint32_t, binder->count);
            for (uint32_t element = 0; element < binder->count; element++) {
                uint32_t row = sinew_row_of(binder->array, element);
                const sinew_variable *variable = sinew_reach_of(model, use, &row);
                cells[element] = sinew_cell_of(variable, component, row);
            }
            inputs[use->slot + component] = sinew_load_term(binder, cells, false);
        }
    return inputs;
}

static void add_wire(const writing *work, sinew_array *array) {
    sinew_model *model = work->model;
    const sinew_arena mark = model->scratch;
    sinew_binder binder = sinew_binder_for(model, array, "(its law)");
    binder.mode = SINEW_FOR_WIRE;
    binder.nodes = &model->law_wires;
    bool *wanted = SINEW_NEW(&model->scratch, bool, work->graph.nodes.count);
    for (size_t k = 0; k < work->results.count; k++) wanted[work->results.items[k]] = true;
    sinew_term **terms = sinew_terms_of_graph(&binder, &work->graph, load_inputs(work, &binder), wanted);
    const sinew_terms results = sinew_new_terms(&binder, (uint32_t)work->results.count);
    for (size_t k = 0; k < work->results.count; k++) results.at[k] = terms[work->results.items[k]];
    sinew_add_wire(&binder, results, binder.elements, 0, array->written);
    sinew_rewind(&model->scratch, mark);
}

void sinew_write_out_laws(sinew_model *model) {
    const sinew_arena mark = model->scratch;
    for (size_t k = 0, count = model->nodes.count; k < count; k++) {
        const sinew_node *update = model->nodes.items[k];
        if (update->kind != SINEW_UPDATE_NODE || !sinew_is_traced(update->table->law)) continue;
        const sinew_table *table = update->table;
        if (*table->type->switch_at_zero) continue; // its author knows better which switches matter
        writing work = {.model = model, .update = update};
        translate(&work);
        const bool found = has_features(&work), too_large = found && tree_size(&work) > LARGEST_TREE;
        model->has_unwritten_law |= too_large;
        for (size_t j = 0; found && !too_large && j < table->arrays.count; j++) add_wire(&work, table->arrays.items[j]);
        sinew_rewind(&model->scratch, mark);
    }
}
