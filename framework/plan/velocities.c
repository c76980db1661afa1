#include "plan/velocities.h"

#include "model/cells.h"
#include "model/nodes/writers.h"

// What a cell depends on is the cell of one state, or else one of these.
enum { UNTRACED, WAITING, NO_STATE, MORE_THAN_ONE_STATE };

typedef struct wired_cell {
    uint32_t cell;
    sinew_cell_writer writer;
} wired_cell;

typedef struct tracer {
    sinew_model *model;
    sinew_writers writers;
    sinew_velocity *sources;           // by cell
    SINEW_LIST_OF(wired_cell) waiting; // since a chain of wires may be too long for the stack
} tracer;

static uint32_t joined(uint32_t a, uint32_t b) {
    return a == NO_STATE || a == b ? b : b == NO_STATE ? a : MORE_THAN_ONE_STATE;
}

// For a cell that no wire writes.
static bool holds_still(const sinew_model *model, uint32_t cell) {
    const sinew_variable *variable = sinew_variable_at(model, cell);
    return variable ? sinew_holds_still(model, cell) : cell == SINEW_ZERO_CELL;
}

static sinew_velocity source_of(const tracer *work, uint32_t cell) {
    if (sinew_is_state(work->model, cell)) return (sinew_velocity){cell, true};
    const sinew_node *writer = sinew_writer_of(&work->writers, cell).node;
    if (writer && writer->kind == SINEW_WIRE_NODE) return work->sources[cell];
    return (sinew_velocity){holds_still(work->model, cell) ? NO_STATE : MORE_THAN_ONE_STATE, false};
}

// Once all that it reads is traced.
static sinew_velocity trace_wire(const tracer *work, sinew_cell_writer from) {
    const sinew_node *wire = from.node;
    sinew_arena mark = work->model->scratch;
    sinew_velocity *sources = SINEW_NEW(&work->model->scratch, sinew_velocity, wire->terms.count);
    for (size_t k = 0; k < wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k];
        sources[k].cell = NO_STATE;
        if (term->kind == SINEW_LOAD) sources[k] = source_of(work, sinew_cell_loaded(term, from.element));
        for (size_t j = 0; j < 3 && term->operands[j]; j++)
            sources[k].cell = joined(sources[k].cell, sources[term->operands[j]->position - 1].cell);
    }
    sinew_velocity source = sources[wire->results[from.component]->position - 1];
    sinew_rewind(&work->model->scratch, mark);
    return source;
}

static void enqueue(tracer *work, uint32_t cell) {
    if (source_of(work, cell).cell == UNTRACED)
        SINEW_APPEND(&work->model->scratch, work->waiting, (wired_cell){cell, sinew_writer_of(&work->writers, cell)});
}

static sinew_velocity trace(tracer *work, uint32_t wanted) {
    for (enqueue(work, wanted); work->waiting.count > 0;) {
        const uint32_t cell = work->waiting.items[work->waiting.count - 1].cell;
        const sinew_cell_writer from = work->waiting.items[work->waiting.count - 1].writer;
        if (work->sources[cell].cell != UNTRACED) {
            if (work->sources[cell].cell == WAITING) work->sources[cell] = trace_wire(work, from);
            work->waiting.count--;
            continue;
        }
        work->sources[cell].cell = WAITING;
        for (size_t k = 0; k < from.node->terms.count; k++)
            if (from.node->terms.items[k]->kind == SINEW_LOAD)
                enqueue(work, sinew_cell_loaded(from.node->terms.items[k], from.element));
    }
    return source_of(work, wanted);
}

// By state: the one other state that its derivative depends on, if there is one.
static void find_sources(sinew_model *model, sinew_velocity *sources, sinew_velocity *chosen) {
    tracer work = {model, sinew_find_writers(model, &model->scratch, SINEW_EXPRESSIONS),
                   .sources = SINEW_NEW(&model->scratch, sinew_velocity, model->graph->cell_count)};
    for (size_t k = 0; k < model->graph->regions.count; k++) {
        const sinew_variable *state = model->graph->regions.items[k].variable;
        if (!state || state->field.role != SINEW_STATE) continue;
        for (uint32_t component = 0; component < state->width; component++)
            for (uint32_t row = 0; row < state->table->rows; row++) {
                const uint32_t cell = sinew_cell_of(state, component, row);
                const sinew_velocity source = trace(&work, sinew_cell_of(state->derivative, component, row));
                if (source.cell >= SINEW_FIRST_STATE && source.cell != cell) sources[cell - SINEW_FIRST_STATE] = source;
                // An attitude is a position, though its rate depends on itself.
                if (state->field.shape == SINEW_QUAT) chosen[cell - SINEW_FIRST_STATE] = (sinew_velocity){cell, false};
            }
    }
}

// Pairs at the end of a chain of derivatives are chosen first, so that integrating a position does not turn it into a
// velocity. Then direct ones come first, since they cost less.
const sinew_velocity *sinew_find_velocities(sinew_model *model) {
    const size_t count = model->graph->states_end - SINEW_FIRST_STATE;
    sinew_velocity *chosen = SINEW_NEW(&model->scratch, sinew_velocity, count);
    sinew_arena mark = model->scratch;
    sinew_velocity *sources = SINEW_NEW(&model->scratch, sinew_velocity, count);
    bool *is_velocity = SINEW_NEW(&model->scratch, bool, count);
    find_sources(model, sources, chosen);
    for (int round = 0; round < 4; round++)
        for (size_t k = 0; k < count; k++) {
            if (!sources[k].cell || is_velocity[k] || sources[k].direct != (round % 2 == 0)) continue;
            const size_t velocity = sources[k].cell - SINEW_FIRST_STATE;
            const bool ends_chain = !sources[velocity].cell || sources[velocity].cell == k + SINEW_FIRST_STATE;
            if (chosen[velocity].cell || (round < 2 && !ends_chain)) continue;
            chosen[k] = sources[k];
            is_velocity[velocity] = true;
        }
    sinew_rewind(&model->scratch, mark);
    return chosen;
}
