#include "study/linear/circuit.h"

typedef struct sinew_gate {
    double value, kept;
    sinew_opcode opcode;
    uint32_t operands[3]; // all 0 for a constant or a cell; gate 0 is the number 0
    uint32_t result;      // from 1, or 0
    bool reached;
} gate;

// ---- Building ----

typedef struct built {
    const sinew_term *term;
    const uint32_t *gates; // by element, or just one if it is uniform
} built;

typedef struct builder {
    sinew_circuit *circuit;
    sinew_arena *scratch;
    SINEW_LIST_OF(built) done;
    sinew_indices folded; // the gates of the cells that the folds stand for
} builder;

static uint32_t add_gate(builder *work, gate added) {
    SINEW_APPEND(work->scratch, work->circuit->gates, added);
    return (uint32_t)work->circuit->gates.count - 1;
}

static uint32_t gate_of_cell(builder *work, uint32_t cell) {
    sinew_circuit *circuit = work->circuit;
    const size_t fold = (size_t)cell - circuit->model->cell_count; // which wraps round for a cell of the model
    if (fold < work->folded.count) return work->folded.items[fold];
    if (circuit->gate_of[cell]) return circuit->gate_of[cell];
    circuit->gate_of[cell] = add_gate(work, (gate){0});
    SINEW_APPEND(work->scratch, circuit->cells, cell);
    SINEW_APPEND(work->scratch, circuit->leaves, circuit->gate_of[cell]);
    return circuit->gate_of[cell];
}

static uint32_t gate_at(built column, size_t element) {
    return column.term ? column.gates[column.term->uniform ? 0 : element] : 0;
}

static built build(builder *work, const sinew_term *term, size_t count) {
    if (!term) return (built){0};
    for (size_t k = 0; k < work->done.count; k++)
        if (work->done.items[k].term == term) return work->done.items[k];
    built from[3] = {{0}};
    for (size_t k = 0; term->kind == SINEW_OPERATION && k < 3; k++) from[k] = build(work, term->operands[k], count);
    if (term->uniform) count = 1;
    uint32_t *gates = SINEW_NEW(work->scratch, uint32_t, count);
    for (size_t k = 0; k < count; k++) {
        const gate operation = {.value = sinew_is_constant(term) ? sinew_constant_at(term, k) : 0,
                                .opcode = term->opcode,
                                .operands = {gate_at(from[0], k), gate_at(from[1], k), gate_at(from[2], k)}};
        gates[k] = term->kind == SINEW_LOAD ? gate_of_cell(work, term->cells[k]) : add_gate(work, operation);
    }
    SINEW_APPEND(work->scratch, work->done, (built){term, gates});
    return (built){term, gates};
}

static uint32_t build_tree(builder *work, sinew_opcode opcode, built column, size_t first, size_t end) {
    if (end - first < 2) return end > first ? gate_at(column, first) : add_gate(work, (gate){0});
    const size_t middle = first + (end - first) / 2;
    const uint32_t left = build_tree(work, opcode, column, first, middle);
    const uint32_t right = build_tree(work, opcode, column, middle, end);
    return add_gate(work, (gate){.opcode = opcode, .operands = {left, right}});
}

static void add_expression(builder *work, const sinew_syntax *syntax) {
    sinew_circuit *circuit = work->circuit;
    sinew_folds folds = {0};
    sinew_binder binder = sinew_binder_at(circuit->model, &circuit->model->root, 0, "linearize");
    binder.mode = SINEW_FOR_WIRE;
    binder.observing = true;
    binder.folds = &folds;
    const sinew_selected selected = sinew_bind_selected(&binder, syntax);
    work->done.count = work->folded.count = 0;
    for (size_t k = 0; k < folds.list.count; k++) {
        const sinew_fold *fold = &folds.list.items[k];
        const built column = build(work, fold->term, fold->starts[fold->groups]);
        for (size_t group = 0; group < fold->groups; group++) {
            const uint32_t top = build_tree(work, fold->opcode, column, fold->starts[group], fold->starts[group + 1]);
            SINEW_APPEND(work->scratch, work->folded, top);
        }
    }
    const size_t width = selected.terms.width, count = selected.terms.unknown ? 0 : selected.inner->count;
    for (size_t k = 0; k < count * width; k++) {
        const uint32_t source = gate_at(build(work, selected.terms.at[k % width], count), k / width);
        const uint32_t copy = add_gate(
            work,
            (gate){.opcode = SINEW_OP_COPY, .operands = {source}, .result = (uint32_t)circuit->results.count + 1});
        SINEW_APPEND(work->scratch, circuit->results, copy);
    }
}

static void find_readers(sinew_circuit *circuit, sinew_arena *scratch) {
    const size_t count = circuit->gates.count;
    uint32_t *starts = circuit->reader_starts = SINEW_NEW(scratch, uint32_t, count + 2);
    circuit->readers = SINEW_NEW(scratch, uint32_t, 3 * count);
    for (size_t k = 0; k < 3 * count; k++) starts[circuit->gates.items[k / 3].operands[k % 3] + 2]++;
    for (size_t k = 0; k < count; k++) starts[k + 2] += starts[k + 1];
    for (size_t k = 0; k < 3 * count; k++)
        circuit->readers[starts[circuit->gates.items[k / 3].operands[k % 3] + 1]++] = (uint32_t)(k / 3);
}

sinew_circuit sinew_make_circuit(sinew_model *model, const sinew_syntax *const *expressions, size_t count) {
    sinew_arena *scratch = &model->scratch;
    sinew_circuit circuit = {.model = model, .gate_of = SINEW_NEW(scratch, uint32_t, count ? model->cell_count : 0)};
    builder work = {.circuit = &circuit, .scratch = scratch};
    add_gate(&work, (gate){0});
    for (size_t k = 0; k < count; k++) add_expression(&work, expressions[k]);
    find_readers(&circuit, scratch);
    circuit.reached.items = SINEW_NEW(scratch, uint32_t, circuit.gates.count);
    return circuit;
}

// ---- Running ----

static void operate(gate *gates, gate *own) {
    const uint32_t *from = own->operands;
    if (from[0])
        own->value =
            sinew_operations[own->opcode].scalar(gates[from[0]].value, gates[from[1]].value, gates[from[2]].value);
}

void sinew_run_circuit(sinew_circuit *circuit, double *results) {
    gate *gates = circuit->gates.items;
    for (size_t k = 0; k < circuit->cells.count; k++)
        gates[circuit->leaves.items[k]].value = circuit->model->cells[circuit->cells.items[k]];
    for (size_t k = 0; k < circuit->gates.count; k++) operate(gates, &gates[k]);
    for (size_t k = 0; k < circuit->results.count; k++) results[k] = gates[circuit->results.items[k]].value;
}

static void reach(sinew_circuit *circuit, uint32_t index) {
    gate *own = &circuit->gates.items[index];
    if (own->reached) return;
    own->reached = true;
    own->kept = own->value;
    for (size_t k = circuit->reader_starts[index]; k < circuit->reader_starts[index + 1]; k++)
        reach(circuit, circuit->readers[k]);
    circuit->reached.items[circuit->reached.count++] = index;
}

void sinew_vary_circuit(sinew_circuit *circuit, const uint32_t *places, size_t count, const double *values,
                        sinew_result_taker *take, void *context) {
    gate *gates = circuit->gates.items;
    circuit->reached.count = 0;
    for (size_t k = 0; k < count; k++) {
        reach(circuit, circuit->leaves.items[places[k]]);
        gates[circuit->leaves.items[places[k]]].value = values[places[k]];
    }
    for (size_t k = circuit->reached.count; k-- > 0;) {
        gate *own = &gates[circuit->reached.items[k]];
        operate(gates, own);
        if (own->result) take(context, own->result - 1, own->value);
    }
    for (size_t k = 0; k < circuit->reached.count; k++) {
        gate *own = &gates[circuit->reached.items[k]];
        own->value = own->kept;
        own->reached = false;
    }
}
