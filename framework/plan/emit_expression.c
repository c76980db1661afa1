// Calls for wires and reductions. A few elements make a scalar program; more make one over columns.
#include "plan/program.h"

#include <math.h>
#include <sinew/elementary.h>

enum { MOST_SCALAR_ELEMENTS = 3 };

double *sinew_workspace(sinew_emitter *emitter, size_t size) {
    if (size > emitter->workspace_size) {
        emitter->workspace_size = size > 2 * emitter->workspace_size ? size : 2 * emitter->workspace_size;
        emitter->workspace = sinew_take_aligned(emitter->arena, emitter->workspace_size, sizeof(double));
    }
    return emitter->workspace;
}

// The component that an operation may write straight into its target, or -1.
static int result_of(const sinew_node *node, const sinew_term *term) {
    for (uint32_t component = 0; component < node->width && node->width <= SINEW_LANES; component++)
        if (node->results[component] == term) return (int)component;
    return -1;
}

// Past the operation's arity, the first again.
__attribute__((returns_nonnull)) static sinew_term *operand_of(const sinew_term *term, size_t index) {
    return term->operands[index < (size_t)sinew_operations[term->opcode].arity ? index : 0];
}

// ---- Scalar programs ----

typedef struct scalar_call {
    sinew_scalar_program program; // first: the call's data
    SINEW_LIST_OF(sinew_instruction) instructions;
} scalar_call;

static void add_instruction(sinew_arena *arena, scalar_call *call, sinew_instruction instruction) {
    SINEW_APPEND(arena, call->instructions, instruction);
    call->program = (sinew_scalar_program){call->instructions.items, call->instructions.count};
}

static void emit_element(sinew_emitter *emitter, scalar_call *call, const sinew_node *node, uint32_t element,
                         const double **values) {
    double *cells = emitter->model->state.cells, *target = cells + node->targets[element];
    for (size_t k = 0; k < node->terms.count; k++) {
        const sinew_term *term = node->terms.items[k];
        if (term->kind == SINEW_NUMBER) values[k] = sinew_duplicate(emitter->arena, &term->number, 1, sizeof(double));
        if (term->kind == SINEW_DATA) values[k] = &term->data[element];
        if (term->kind == SINEW_LOAD)
            values[k] = sinew_address_to_read(emitter, term->cells[term->uniform ? 0 : element]);
        if (term->kind != SINEW_OPERATION) continue;
        const double *operands[3];
        for (size_t j = 0; j < 3; j++) operands[j] = values[operand_of(term, j)->position - 1];
        int component = result_of(node, term);
        double *out = component < 0 ? SINEW_NEW(emitter->arena, double, 1) : target + (size_t)component * node->stride;
        add_instruction(emitter->arena, call,
                        (sinew_instruction){term->opcode, out, operands[0], operands[1], operands[2]});
        values[k] = out;
    }
    for (size_t component = 0; component < node->width; component++) {
        const double *value = values[node->results[component]->position - 1];
        double *out = target + component * node->stride;
        if (value != out)
            add_instruction(emitter->arena, call, (sinew_instruction){SINEW_OP_COPY, out, value, value, value});
    }
}

void sinew_run_program(const void *program) {
    sinew_run_calls(((const sinew_program *)program)->items, ((const sinew_program *)program)->count);
}

void sinew_append_call(sinew_arena *arena, sinew_program *program, size_t first_joinable, sinew_call call) {
    if (call.run == sinew_run_program) {
        const sinew_program *steps = call.data;
        for (size_t k = 0; k < steps->count; k++) SINEW_APPEND(arena, *program, steps->items[k]);
        return;
    }
    sinew_call *last = program->count > first_joinable ? &program->items[program->count - 1] : NULL;
    if (call.run != sinew_run_scalar_program) {
        SINEW_APPEND(arena, *program, call);
        return;
    }
    // The joined call is this program's own, since the given one may stand in others too.
    if (!last || last->run != call.run)
        SINEW_APPEND(arena, *program, (sinew_call){call.run, SINEW_NEW(arena, scalar_call, 1)});
    const sinew_scalar_program *more = call.data;
    for (size_t k = 0; k < more->count; k++)
        add_instruction(arena, (scalar_call *)program->items[program->count - 1].data, more->instructions[k]);
}

// ---- Programs over columns ----

typedef struct column_step {
    sinew_column_function *function;
    size_t count;
    double *out;
    const double *a, *b, *c;
} column_step;

typedef SINEW_LIST_OF(column_step) column_call;

static void run_column_steps(const void *data) {
    const column_call *call = data;
    for (const column_step *step = call->items; step < call->items + call->count; step++)
        step->function(step->count, step->out, step->a, step->b, step->c);
}

// These three move numbers, in the guise of operations. `cells` holds indices.
static void gather(size_t count, double *out, const double *base, const double *cells, const double *unused) {
    (void)unused;
    for (size_t k = 0; k < count; k++) out[k] = base[((const uint32_t *)cells)[k]];
}

static void scatter(size_t count, double *base, const double *values, const double *cells, const double *unused) {
    (void)unused;
    for (size_t k = 0; k < count; k++) base[((const uint32_t *)cells)[k]] = values[k];
}

static void fill(size_t count, double *out, const double *value, const double *unused, const double *also_unused) {
    (void)unused, (void)also_unused;
    const double number = *value;
    for (size_t k = 0; k < count; k++) out[k] = number;
}

typedef struct column {
    const double *single; // of a uniform term
    const double *values; // for the whole chunk, once something needs them
    uint32_t last_reader;
    bool borrowed; // from the workspace
} column;

typedef struct chunk {
    sinew_emitter *emitter;
    const sinew_node *node;
    const uint32_t *elements;
    size_t count;
    column_call *call;
    column *columns;
    double *unused_space;
    SINEW_LIST_OF(double *) returned;
} chunk;

static void add_step(chunk *work, column_step step) {
    SINEW_APPEND(work->emitter->arena, *work->call, step);
}

static size_t column_size(size_t count) {
    return count + -count % SINEW_LANES;
}

static double *borrow(chunk *work, column *user) {
    user->borrowed = true;
    if (work->returned.count > 0) return work->returned.items[--work->returned.count];
    work->unused_space += column_size(work->count);
    return work->unused_space - column_size(work->count);
}

static bool is_run(const chunk *work, const uint32_t *cells) {
    for (size_t k = 0; k < work->count; k++)
        if ((cells ? cells[work->elements[k]] - cells[work->elements[0]] : work->elements[k] - work->elements[0]) != k)
            return false;
    return true;
}

static const double *picked_cells(const chunk *work, const uint32_t *cells) {
    uint32_t *picked = SINEW_NEW(work->emitter->arena, uint32_t, work->count);
    for (size_t k = 0; k < work->count; k++) picked[k] = cells[work->elements[k]];
    return (const double *)picked;
}

typedef struct repeated_number {
    sinew_name entry;
    uint64_t key[2]; // its bits, and the length of the column
    double *column;
} repeated_number;

// One column serves all the chunks.
static const double *number_column(const chunk *work, double number) {
    sinew_emitter *emitter = work->emitter;
    const size_t count = work->node->count < SINEW_WIRE_CHUNK ? work->node->count : SINEW_WIRE_CHUNK;
    const repeated_number wanted = {.key = {sinew_bits_of(number), count}};
    repeated_number *known = sinew_names_find_bytes(emitter->numbers, wanted.key, sizeof wanted.key);
    if (known) return known->column;
    known = sinew_duplicate(emitter->arena, &wanted, 1, sizeof wanted);
    known->column = sinew_take_aligned(emitter->arena, count, sizeof(double));
    for (size_t k = 0; k < count; k++) known->column[k] = number;
    sinew_names_add_bytes(emitter->arena, &emitter->numbers, &known->entry, known->key, sizeof known->key);
    return known->column;
}

static const double *data_column(const chunk *work, const double *data) {
    if (is_run(work, NULL)) return &data[work->elements[0]];
    double *values = sinew_take_aligned(work->emitter->arena, work->count, sizeof(double));
    for (size_t k = 0; k < work->count; k++) values[k] = data[work->elements[k]];
    return values;
}

static const double *values_of(chunk *work, sinew_term *term) {
    column *held = &work->columns[term->position - 1];
    double *cells = work->emitter->model->state.cells;
    if (held->values) return held->values;
    if (term->kind == SINEW_NUMBER) return held->values = number_column(work, term->number);
    if (term->kind == SINEW_DATA) return held->values = data_column(work, term->data);
    if (!term->uniform && is_run(work, term->cells)) return held->values = &cells[term->cells[work->elements[0]]];
    double *out = borrow(work, held);
    if (term->uniform)
        add_step(work, (column_step){fill, work->count, out, held->single, NULL, NULL});
    else
        add_step(work, (column_step){gather, work->count, out, cells, picked_cells(work, term->cells), NULL});
    return held->values = out;
}

// What is the same for every element, such as sin(t), is computed once for the chunk.
static void emit_operation(chunk *work, const sinew_term *term, bool targets_run) {
    const sinew_node *node = work->node;
    column *own = &work->columns[term->position - 1];
    const double *operands[3];
    for (size_t k = 0; k < 3; k++) {
        sinew_term *operand = operand_of(term, k);
        operands[k] = term->uniform ? work->columns[operand->position - 1].single : values_of(work, operand);
    }
    int component = targets_run ? result_of(node, term) : -1;
    double *out =
        term->uniform ? SINEW_NEW(work->emitter->arena, double, 1)
        : component < 0
            ? borrow(work, own)
            : &work->emitter->model->state.cells[node->targets[work->elements[0]] + (size_t)component * node->stride];
    add_step(work, (column_step){sinew_operations[term->opcode].columns[work->emitter->isa],
                                 term->uniform ? 1 : work->count, out, operands[0], operands[1], operands[2]});
    *(term->uniform ? &own->single : &own->values) = out;

    for (size_t k = 0; k < 3 && term->operands[k]; k++) {
        column *operand = &work->columns[term->operands[k]->position - 1];
        if (!operand->borrowed || operand->last_reader != term->position) continue;
        SINEW_APPEND(&work->emitter->model->scratch, work->returned, (double *)operand->values);
        operand->borrowed = false;
    }
}

static sinew_call emit_columns(sinew_emitter *emitter, const sinew_node *node, const uint32_t *elements, size_t count) {
    double *cells = emitter->model->state.cells;
    chunk work = {.emitter = emitter,
                  .node = node,
                  .elements = elements,
                  .count = count,
                  .call = SINEW_NEW(emitter->arena, column_call, 1),
                  .columns = SINEW_NEW(&emitter->model->scratch, column, node->terms.count),
                  .unused_space = sinew_workspace(emitter, node->terms.count * column_size(count))};
    for (size_t k = 0; k < node->terms.count; k++) {
        const sinew_term *term = node->terms.items[k];
        if (term->uniform && term->kind != SINEW_OPERATION)
            work.columns[k].single =
                term->kind == SINEW_LOAD ? sinew_address_to_read(emitter, *term->cells) : &term->number;
        for (size_t j = 0; j < 3 && term->operands[j]; j++)
            work.columns[term->operands[j]->position - 1].last_reader = term->position;
    }
    for (size_t component = 0; component < node->width; component++)
        work.columns[node->results[component]->position - 1].last_reader = 0;

    bool targets_run = is_run(&work, node->targets);
    for (size_t k = 0; k < node->terms.count; k++)
        if (node->terms.items[k]->kind == SINEW_OPERATION) emit_operation(&work, node->terms.items[k], targets_run);
    for (size_t component = 0; component < node->width; component++) {
        const double *values = values_of(&work, node->results[component]);
        double *base = cells + component * node->stride, *out = base + node->targets[elements[0]];
        if (!targets_run)
            add_step(&work, (column_step){scatter, count, base, values, picked_cells(&work, node->targets), NULL});
        else if (values != out)
            add_step(&work, (column_step){sinew_operations[SINEW_OP_COPY].columns[emitter->isa], count, out, values,
                                          values, values});
    }
    return (sinew_call){run_column_steps, work.call};
}

// ---- Reductions ----

typedef struct reduction {
    const sinew_node *node;
    double *cells;
    const uint32_t *elements;
    size_t count;
} reduction;

// Four partial sums, so that each addition need not wait for the one before.
static double sum_of(const double *cells, const uint32_t *sources, size_t count) {
    double parts[4] = {0};
    size_t k = 0;
    for (; k + 4 <= count; k += 4)
        for (size_t j = 0; j < 4; j++) parts[j] += cells[sources[k + j]];
    for (; k < count; k++) parts[0] += cells[sources[k]];
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

static double extreme_of(const double *cells, const uint32_t *sources, size_t count, double sign) {
    double largest = -INFINITY;
    for (size_t k = 0; k < count; k++) {
        double number = sign * cells[sources[k]];
        if (isnan(number)) return number;
        if (number > largest) largest = number;
    }
    return sign * largest;
}

static void run_reduction(const void *data) {
    const reduction *work = data;
    const sinew_node *node = work->node;
    for (size_t k = 0; k < work->count; k++) {
        uint32_t element = work->elements[k];
        const uint32_t *sources = node->sources + node->starts[element];
        size_t count = node->starts[element + 1] - node->starts[element];
        work->cells[node->targets[element]] =
            node->opcode == SINEW_OP_ADD
                ? sum_of(work->cells, sources, count)
                : extreme_of(work->cells, sources, count, node->opcode == SINEW_OP_MIN ? -1 : 1);
    }
}

sinew_call sinew_emit_expression(sinew_emitter *emitter, const sinew_node *node, const uint32_t *elements,
                                 size_t count) {
    if (node->pairs) return sinew_emit_pairs(emitter, node, elements, count);
    if (node->kind == SINEW_REDUCE_NODE) {
        reduction work = {node, emitter->model->state.cells,
                          sinew_duplicate(emitter->arena, elements, count, sizeof *elements), count};
        return (sinew_call){run_reduction, sinew_duplicate(emitter->arena, &work, 1, sizeof work)};
    }
    if (count > MOST_SCALAR_ELEMENTS) return emit_columns(emitter, node, elements, count);
    scalar_call *call = SINEW_NEW(emitter->arena, scalar_call, 1);
    const double **values = SINEW_NEW(&emitter->model->scratch, const double *, node->terms.count);
    for (size_t k = 0; k < count; k++) emit_element(emitter, call, node, elements[k], values);
    return (sinew_call){sinew_run_scalar_program, call};
}

void sinew_emit_all(sinew_emitter *emitter, sinew_program *program, const sinew_node *node, const uint32_t *elements,
                    size_t count) {
    for (size_t first = 0; first < count; first += SINEW_WIRE_CHUNK) {
        sinew_arena mark = emitter->model->scratch;
        uint32_t part[SINEW_WIRE_CHUNK];
        size_t size = count - first < SINEW_WIRE_CHUNK ? count - first : SINEW_WIRE_CHUNK;
        for (size_t k = 0; k < size; k++) part[k] = elements ? elements[first + k] : (uint32_t)(first + k);
        sinew_append_call(emitter->arena, program, 0, sinew_emit_expression(emitter, node, part, size));
        sinew_rewind(&emitter->model->scratch, mark);
    }
}

sinew_program *sinew_emit_nodes(sinew_emitter *emitter, const sinew_nodes *nodes) {
    sinew_program *program = SINEW_NEW(emitter->arena, sinew_program, 1);
    for (size_t k = 0; k < nodes->count; k++)
        sinew_emit_all(emitter, program, nodes->items[k], NULL, nodes->items[k]->count);
    return program;
}
