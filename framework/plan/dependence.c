#include "plan/dependence.h"

static bool varies(uint8_t traits) {
    return traits & (SINEW_OF_TIME | SINEW_OF_STATES);
}

static uint8_t traits_of(sinew_opcode opcode, const uint8_t of[3]) {
    const uint8_t all = of[0] | of[1] | of[2];
    const bool linear = opcode <= SINEW_OP_SUBTRACT ||
                        (opcode == SINEW_OP_MULTIPLY && !(varies(of[0]) && varies(of[1]))) ||
                        (opcode == SINEW_OP_DIVIDE && !varies(of[1]));
    return all & SINEW_OF_STATES && !linear ? all | SINEW_CURVED : all;
}

static void pass_wire(const sinew_node *wire, uint32_t element, uint8_t *cells, uint8_t *terms) {
    for (size_t k = 0; k < wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k];
        uint8_t of[3] = {0};
        for (int n = 0; term->kind == SINEW_OPERATION && n < sinew_operations[term->opcode].arity; n++)
            of[n] = terms[term->operands[n]->position];
        terms[k + 1] = term->kind == SINEW_LOAD ? cells[sinew_cell_loaded(term, element)] : traits_of(term->opcode, of);
    }
    for (uint32_t k = 0; k < wire->width; k++)
        cells[wire->targets[element] + k * wire->stride] = terms[wire->results[k]->position] | SINEW_OF_WIRES;
}

// Whatever a module or a reduction computes may depend on the states in any way.
static void pass_other(sinew_model *model, const sinew_node *node, uint32_t element, uint8_t *cells,
                       sinew_accesses *accesses) {
    accesses->count = 0;
    sinew_list_accesses(model, node, element, false, &model->scratch, accesses);
    const sinew_access *end = accesses->items + accesses->count;
    uint8_t traits = SINEW_OF_STATES | SINEW_CURVED;
    for (const sinew_access *access = accesses->items; access < end; access++)
        traits |= cells[access->cell] & SINEW_OF_WIRES;
    for (const sinew_access *access = accesses->items; access < end; access++)
        if (access->kind != SINEW_READS) cells[access->cell] = traits;
}

// Marks what changes between steps, and returns whether a module's update has a memory of that kind.
static bool mark_variables(const sinew_model *model, uint8_t *cells) {
    bool timed = false;
    for (size_t k = 0; k < model->tables.count; k++) {
        const sinew_table *table = model->tables.items[k];
        SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
            if (variable->absent || variable->field.role == SINEW_STATE || variable->field.role > SINEW_PARAM ||
                sinew_stays_constant(variable))
                continue;
            memset(cells + variable->cell, SINEW_OF_TIME, (size_t)variable->width * table->stride);
            timed |= variable->field.role == SINEW_HELD && sinew_has_update(table->type);
            for (uint32_t at = 0; variable->wired && !variable->assigned && at < variable->width * table->stride; at++)
                cells[variable->cell + at] = 0;
        }
    }
    return timed;
}

bool sinew_find_dependence(const sinew_plan *plan, uint8_t *traits) {
    sinew_model *model = plan->model;
    sinew_arena mark = model->scratch;
    uint8_t *cells = SINEW_NEW(&model->scratch, uint8_t, model->cell_count);
    bool timed = mark_variables(model, cells) || model->triggers || model->tick_writes;
    cells[SINEW_TIME_CELL] = cells[SINEW_HELD_TIME_CELL] = SINEW_OF_TIME;
    memset(cells + SINEW_FIRST_STATE, SINEW_OF_STATES, model->states_end - SINEW_FIRST_STATE);
    sinew_accesses accesses = {0};
    for (const sinew_pass *pass = plan->passes.items; pass < plan->passes.items + plan->passes.count; pass++) {
        const sinew_node *node = pass->node;
        if (!pass->needed || node->kind == SINEW_FINISH_NODE || node->kind == SINEW_ORDER_NODE) continue;
        uint8_t *terms = SINEW_NEW(&model->scratch, uint8_t, node->terms.count + 1);
        for (size_t k = 0; k < pass->count; k++) {
            if (node->kind == SINEW_WIRE_NODE)
                pass_wire(node, sinew_pass_element(pass, k), cells, terms);
            else
                pass_other(model, node, sinew_pass_element(pass, k), cells, &accesses);
            for (size_t n = 0; n <= node->terms.count; n++) timed |= terms[n] & SINEW_OF_TIME;
        }
    }
    for (size_t k = 0; k < model->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, state, model->tables.items[k]->variable_names)
            for (uint32_t at = 0; state->field.role == SINEW_STATE && at < state->width * state->table->stride; at++)
                traits[state->cell + at - SINEW_FIRST_STATE] = cells[state->derivative->cell + at];
    sinew_rewind(&model->scratch, mark);
    return !timed;
}
