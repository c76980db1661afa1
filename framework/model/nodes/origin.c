#include "model/nodes/origin.h"

#include "model/cells.h"
#include "model/nodes/writers.h"
#include "model/table.h"

#include <math.h>

enum { MOST_SHOWN = 8 };

static const double overgrown = 1e100;

// What one element did for a cell.
typedef struct suspect {
    const sinew_node *node;
    uint32_t element;
    double number;
    sinew_indices reads; // that it depends on
} suspect;

// Through the branches that are taken.
static void examine_wire(sinew_model *model, suspect *work, uint32_t component) {
    const sinew_node *wire = work->node;
    const double *values = sinew_evaluate_terms(model, wire, work->element);
    bool *reached = SINEW_NEW(&model->scratch, bool, wire->terms.count + 1);
    reached[wire->results[component]->position] = true;
    for (size_t position = wire->terms.count; position > 0; position--) {
        const sinew_term *term = wire->terms.items[position - 1];
        if (!reached[position]) continue;
        if (term->kind == SINEW_LOAD)
            SINEW_APPEND(&model->scratch, work->reads, sinew_cell_loaded(term, work->element));
        for (size_t k = 0; term->kind == SINEW_OPERATION && k < 3 && term->operands[k]; k++)
            reached[term->operands[k]->position] |=
                term->opcode != SINEW_OP_IF || k == 0 || (values[term->operands[0]->position] != 0) == (k == 1);
    }
}

// A sum does not show who added what, so the update is run again.
static void examine_update(sinew_model *model, suspect *work, uint32_t cell) {
    const sinew_node *node = work->node;
    const sinew_use *end = node->uses.items + node->uses.count;
    const size_t count = node->table->type->slot_count;
    double *slots = SINEW_NEW(&model->scratch, double, count);
    bool *wanted = SINEW_NEW(&model->scratch, bool, count), *reads = SINEW_NEW(&model->scratch, bool, count);
    uint32_t *cells = SINEW_NEW(&model->scratch, uint32_t, count);
    sinew_load_slots(model, node, work->element, slots);
    sinew_run_update(node->table->type, model->dimensions, slots);
    work->number = 0;
    cells[0] = SINEW_TIME_CELL;
    for (const sinew_use *use = node->uses.items; use < end; use++) {
        uint32_t row = work->element;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        for (uint32_t k = 0, slot = use->slot; k < use->width && !variable->absent && !variable->hidden; k++, slot++) {
            cells[slot] = sinew_cell_of(variable, k, row);
            reads[slot] = use->kind == SINEW_READS && !sinew_is_traced(node->table->law);
            wanted[slot] = cells[slot] == cell && (use->kind == SINEW_WRITES || use->kind == SINEW_ADDS);
            if (wanted[slot]) work->number += slots[slot];
        }
    }
    if (sinew_is_traced(node->table->law)) {
        bool *all = memset(SINEW_NEW(&model->scratch, bool, count), true, count);
        sinew_find_reads(node->table->law, wanted, all, slots, reads, &model->scratch);
    }
    for (size_t slot = 0; slot < count; slot++)
        if (reads[slot]) SINEW_APPEND(&model->scratch, work->reads, cells[slot]);
}

static suspect examine(sinew_model *model, const sinew_writers *writers, const sinew_writer *writer, uint32_t cell) {
    suspect work = {writers->nodes.items[writer->node], writer->element, model->state.cells[cell], {0}};
    sinew_accesses accesses = {0};
    if (work.node->kind == SINEW_WIRE_NODE)
        examine_wire(model, &work, writer->component);
    else if (work.node->kind == SINEW_UPDATE_NODE)
        examine_update(model, &work, cell);
    else
        sinew_list_accesses(model, work.node, work.element, false, &model->scratch, &accesses);
    for (size_t k = 0; k < accesses.count; k++)
        if (accesses.items[k].kind == SINEW_READS) SINEW_APPEND(&model->scratch, work.reads, accesses.items[k].cell);
    return work;
}

// A group cannot be asked for its share of a sum, so it is to blame only if nothing else is.
static suspect find_culprit(sinew_model *model, const sinew_writers *writers, uint32_t cell) {
    const sinew_writer *group = NULL;
    for (uint32_t next = writers->first[cell]; next; next = writers->list.items[next - 1].next) {
        const sinew_writer *writer = &writers->list.items[next - 1];
        if (writers->nodes.items[writer->node]->member) {
            group = writer;
            continue;
        }
        const sinew_arena mark = model->scratch;
        const suspect work = examine(model, writers, writer, cell);
        if (!isfinite(work.number)) return work;
        sinew_rewind(&model->scratch, mark);
    }
    return group ? examine(model, writers, group, cell) : (suspect){0};
}

// Or the zero cell. A NaN comes first, since an infinity may be meant.
static uint32_t find_cause(const sinew_model *model, const sinew_writers *writers, sinew_indices reads) {
    uint32_t infinite = SINEW_ZERO_CELL;
    for (size_t k = 0; k < reads.count; k++) {
        const double number = model->state.cells[reads.items[k]];
        if (isnan(number)) return reads.items[k];
        if (isinf(number) && writers->first[reads.items[k]]) infinite = reads.items[k];
    }
    return infinite;
}

static const char *spell(sinew_model *model, double number) {
    return isnan(number) ? "NaN" : sinew_print(&model->scratch, "%.6g", number);
}

static const char *list_reads(sinew_model *model, sinew_indices reads) {
    const char *text = "";
    size_t shown = 0;
    for (size_t k = 0; k < reads.count && shown <= MOST_SHOWN; k++) {
        const uint32_t cell = reads.items[k];
        if (cell < SINEW_FIRST_STATE || cell >= model->graph->variables_end) continue;
        const char *item = sinew_print(&model->scratch, ", %s = %s", sinew_cell_name(model, cell, NULL),
                                       spell(model, model->state.cells[cell]));
        if (!strstr(text, item))
            text = sinew_print(&model->scratch, "%s%s", text, shown++ < MOST_SHOWN ? item : ", ...");
    }
    return text;
}

static const char *accuse(sinew_model *model, const suspect *culprit, uint32_t cell) {
    sinew_arena *scratch = &model->scratch;
    for (size_t k = 0; k < culprit->reads.count; k++)
        if (sinew_is_state(model, culprit->reads.items[k]) &&
            fabs(model->state.cells[culprit->reads.items[k]]) > overgrown)
            return "";
    const sinew_place *place = NULL;
    const char *name = sinew_node_name(model, culprit->node, culprit->element, &place);
    const bool is_law = culprit->node->table || culprit->node->member;
    const bool adds = is_law && cell < model->graph->sums_end;
    const char *deed = adds ? sinew_print(scratch, "%s adds %s to %s", name, spell(model, culprit->number),
                                          sinew_cell_name(model, cell, NULL))
                            : sinew_print(scratch, "%s is %s", is_law ? sinew_cell_name(model, cell, NULL) : name,
                                          spell(model, culprit->number));
    return sinew_print(scratch, ". It begins where %s%s, with t = %.6g%s", deed,
                       place->source ? sinew_print(scratch, " (%s:%u)", place->source->name, place->line) : "",
                       model->state.cells[SINEW_TIME_CELL], list_reads(model, culprit->reads));
}

static const char *follow(sinew_model *model, const sinew_writers *writers, uint32_t cell) {
    for (size_t left = writers->list.count + 1; left > 0; left--) { // in case the wires form a loop
        const sinew_arena mark = model->scratch;
        const suspect culprit = find_culprit(model, writers, cell);
        if (!culprit.node) break;
        const uint32_t cause = find_cause(model, writers, culprit.reads);
        if (cause == SINEW_ZERO_CELL) return accuse(model, &culprit, cell);
        cell = cause;
        sinew_rewind(&model->scratch, mark);
    }
    if (cell < model->graph->sums_end || cell >= model->graph->variables_end) return "";
    const sinew_variable *variable = sinew_variable_at(model, cell);
    if (variable->field.role != SINEW_HELD) return "";
    return sinew_print(&model->scratch, ". It begins where a hook has left %s in %s",
                       spell(model, model->state.cells[cell]), sinew_cell_name(model, cell, NULL));
}

const char *sinew_find_origin(sinew_model *model, uint32_t cell) {
    sinew_writers writers = sinew_find_writers(model, &model->scratch, SINEW_ALL_WRITERS);
    // The map leaves out the outputs that the model itself does not read.
    const sinew_variable *variable = cell < model->graph->variables_end ? sinew_variable_at(model, cell) : NULL;
    for (uint32_t k = 0; variable && !writers.first[cell] && k < writers.nodes.count; k++) {
        const sinew_node *node = writers.nodes.items[k];
        if (variable->field.role == SINEW_OUTPUT && node->table == variable->table && node->early == variable->early)
            sinew_add_writer(&writers, cell, k, sinew_row_of_cell(variable, cell), 0);
    }
    return follow(model, &writers, cell);
}
