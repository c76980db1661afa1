#include "model/nodes/undecided.h"

static bool is_condition(const sinew_term *term) {
    return term->kind == SINEW_OPERATION && term->opcode >= SINEW_OP_LESS && term->opcode <= SINEW_OP_IF;
}

bool sinew_has_conditions(const sinew_nodes *nodes) {
    for (size_t k = 0; k < nodes->count; k++)
        for (size_t j = 0; j < nodes->items[k]->terms.count; j++)
            if (is_condition(nodes->items[k]->terms.items[j])) return true;
    return false;
}

bool sinew_gives_nan(const sinew_model *model, const sinew_node *wire) {
    bool found = false;
    for (uint32_t component = 0; component < wire->width; component++)
        for (size_t k = 0; k < wire->count; k++)
            found |= isnan(model->state.cells[sinew_result_cell(wire, k, component)]) != 0;
    return found;
}

typedef struct cause {
    bool is_condition;
    double index, count; // of a list that has no such item; else both 0
} cause;

// Follows the NaN of a result back through the branches that are taken.
static void find_cause(sinew_model *model, const sinew_node *wire, uint32_t element, uint32_t component, cause *found) {
    const sinew_arena mark = model->scratch;
    const double *values = sinew_evaluate_terms(model, wire, element);
    const sinew_opcode no_item = sinew_function_named("(no item)");
    bool *reached = SINEW_NEW(&model->scratch, bool, wire->terms.count + 1);
    reached[wire->results[component]->position] = true;
    for (size_t position = wire->terms.count; position > 0; position--) {
        const sinew_term *term = wire->terms.items[position - 1];
        if (!reached[position] || !isnan(values[position]) || term->kind != SINEW_OPERATION) continue;
        const double first = values[term->operands[0]->position];
        if (term->opcode == SINEW_OP_IF && !isnan(first)) {
            reached[term->operands[first != 0 ? 1 : 2]->position] = true;
            continue;
        }
        if (term->opcode == no_item) found->index = first, found->count = values[term->operands[1]->position];
        found->is_condition |= is_condition(term);
        for (size_t k = 0; k < (term->opcode == SINEW_OP_IF ? 1 : 3) && term->operands[k]; k++)
            reached[term->operands[k]->position] = true;
    }
    sinew_rewind(&model->scratch, mark);
}

// A list without the item comes first, since that may be why a condition is NaN.
void sinew_check_decided(sinew_model *model, const sinew_nodes *nodes) {
    const sinew_node *undecided = NULL;
    uint32_t culprit = 0;
    for (size_t k = 0; k < nodes->count; k++) {
        const sinew_node *wire = nodes->items[k];
        for (uint32_t component = 0; wire->kind == SINEW_WIRE_NODE && !wire->once && component < wire->width;
             component++)
            for (uint32_t element = 0; element < wire->count; element++) {
                if (!isnan(model->state.cells[sinew_result_cell(wire, element, component)])) continue;
                cause found = {0};
                find_cause(model, wire, element, component, &found);
                if (found.count > 0) sinew_blame_undecided(model, wire, element);
                if (found.is_condition && !undecided) undecided = wire, culprit = element;
            }
    }
    if (undecided) sinew_blame_undecided(model, undecided, culprit);
}

void sinew_blame_undecided(sinew_model *model, const sinew_node *wire, uint32_t element) {
    const sinew_place *place = NULL;
    const char *name = sinew_node_name(model, wire, element, &place);
    cause found = {0};
    for (uint32_t component = 0; component < wire->width; component++)
        find_cause(model, wire, element, component, &found);
    if (found.count > 0)
        sinew_raise(&model->fault, SINEW_FAILED, place, "the index %.15g in %s is %s at t = %.15g", found.index, name,
                    found.index > -0.5 && found.index < found.count - 0.5
                        ? "not a whole number, such as floor() gives,"
                        : sinew_print(&model->scratch, "out of range, which is 0 to %.0f,", found.count - 1),
                    model->state.cells[SINEW_TIME_CELL]);
    sinew_raise(&model->fault, SINEW_FAILED, place,
                "a condition in %s is NaN at t = %.15g, so it is neither true nor false; look for 0/0 or a root of a "
                "negative number, and guard it as in x > 0 and sqrt(x) > 1",
                name, model->state.cells[SINEW_TIME_CELL]);
}
