// Makes a scalar program quicker without changing a bit of its results. What it computes twice is computed once, and
// like operations that do not wait for each other are put side by side, where they need no dispatch.
#include "base/hash.h"
#include "base/sort.h"
#include "plan/plan.h"

enum { WINDOW = 2048 }; // instructions that may be reordered among themselves, so that their numbers stay in the cache

// How a value is known, besides by the opcode that makes it.
enum { BY_ADDRESS = -1, BY_BITS = -2, AS_SQUARED_GAP = -3 };

typedef struct key {
    int64_t kind;
    uint64_t parts[3];
} key;

typedef struct value {
    const double *at;
    uint32_t depth;  // in operations
    uint32_t gap[2]; // the values whose difference it is, or zeros
} value;

typedef struct slot {
    key key;
    uint32_t value; // or 0
} slot;

typedef struct tightener {
    const sinew_plan *plan;
    value *values;
    uint32_t value_count;
    slot *slots;
    uint32_t *table; // of indices in `slots`, by hash
    size_t slot_count, mask;
    sinew_instruction *kept;
    sinew_keyed *order;
    uint32_t kept_count;
} tightener;

static uint32_t *value_for(tightener *work, key wanted) {
    for (uint64_t hash = sinew_mix_bytes(0, &wanted, sizeof wanted);; hash++) {
        uint32_t *index = &work->table[hash & work->mask];
        if (*index == 0) work->slots[ *index = (uint32_t)++work->slot_count].key = wanted;
        if (memcmp(&work->slots[*index].key, &wanted, sizeof wanted) == 0) return &work->slots[*index].value;
    }
}

static uint32_t *value_at(tightener *work, const double *address) {
    return value_for(work, (key){BY_ADDRESS, {(uintptr_t)address}});
}

static uint32_t add_value(tightener *work, value made) {
    work->values[++work->value_count] = made;
    return work->value_count;
}

// A subdomain's time stands in for the time cell.
static bool is_cell(const tightener *work, const double *address) {
    const sinew_plan *plan = work->plan;
    return sinew_is_cell(plan->model, address) ||
           (uintptr_t)address - (uintptr_t)plan->subdomains < plan->subdomain_count * sizeof *plan->subdomains;
}

// What is no cell, and was not computed, is a constant.
static uint32_t read_operand(tightener *work, const double *address) {
    uint32_t *known = value_at(work, address), *same = known;
    if (!*known && !is_cell(work, address)) {
        key constant = {BY_BITS, {0}};
        memcpy(constant.parts, address, sizeof *address);
        same = value_for(work, constant);
    }
    if (!*same) *same = add_value(work, (value){.at = address});
    return *known = *same;
}

static key unordered(int64_t kind, uint32_t a, uint32_t b) {
    return (key){kind, {a < b ? a : b, a < b ? b : a}};
}

static key key_of(const tightener *work, sinew_opcode opcode, const uint32_t *operands) {
    const uint32_t *gap = work->values[operands[0]].gap;
    if (opcode == SINEW_OP_MULTIPLY && operands[0] == operands[1] && gap[0])
        return unordered(AS_SQUARED_GAP, gap[0], gap[1]);
    if (opcode == SINEW_OP_MULTIPLY || opcode == SINEW_OP_ADD) return unordered(opcode, operands[0], operands[1]);
    return (key){opcode, {operands[0], operands[1], operands[2]}};
}

// Returns its depth.
static uint32_t keep(tightener *work, sinew_opcode opcode, double *out, const uint32_t *operands) {
    const value *a = &work->values[operands[0]], *b = &work->values[operands[1]], *c = &work->values[operands[2]];
    const uint32_t deeper = a->depth > b->depth ? a->depth : b->depth,
                   depth = 1 + (deeper > c->depth ? deeper : c->depth);
    const uint32_t index = work->kept_count++;
    work->kept[index] = (sinew_instruction){.opcode = opcode, .a = a->at, .b = b->at, .c = c->at};
    work->kept[index].out = out;
    work->order[index] = (sinew_keyed){(uint64_t)(index / WINDOW) << 40 | (uint64_t)depth << 8 | opcode, index};
    return depth;
}

// False if it overwrites something that the program has used, which would make the order matter.
static bool take(tightener *work, const sinew_instruction *given) {
    const uint32_t operands[] = {read_operand(work, given->a), read_operand(work, given->b),
                                 read_operand(work, given->c)};
    uint32_t *out = value_at(work, given->out);
    if (*out) return false;
    uint32_t copied = operands[0],
             *same = given->opcode == SINEW_OP_COPY ? &copied : value_for(work, key_of(work, given->opcode, operands));
    if (!*same) {
        value made = {.at = given->out, .depth = keep(work, given->opcode, given->out, operands)};
        if (given->opcode == SINEW_OP_SUBTRACT) memcpy(made.gap, operands, sizeof made.gap);
        *same = add_value(work, made);
    } else if (is_cell(work, given->out)) {
        keep(work, SINEW_OP_COPY, given->out, (uint32_t[]){*same, *same, *same});
    }
    *out = *same;
    return true;
}

static void tighten(const sinew_plan *plan, sinew_scalar_program *program) {
    sinew_arena *scratch = &plan->model->scratch;
    const size_t count = program->count, most_keys = 8 * count; // two for each operand, and two for the result
    tightener work = {.plan = plan, .mask = 15};
    while (work.mask < most_keys) work.mask = 2 * work.mask + 1;
    work.table = SINEW_NEW(scratch, uint32_t, work.mask + 1);
    work.slots = SINEW_NEW(scratch, slot, most_keys + 1);
    work.values = SINEW_NEW(scratch, value, 4 * count + 1);
    work.kept = SINEW_NEW(scratch, sinew_instruction, count);
    work.order = SINEW_NEW(scratch, sinew_keyed, count);
    for (size_t k = 0; k < count; k++)
        if (!take(&work, &program->instructions[k])) return;
    sinew_sort(scratch, work.order, work.kept_count);
    program->count = work.kept_count;
    for (size_t k = 0; k < program->count; k++)
        ((sinew_instruction *)program->instructions)[k] = work.kept[work.order[k].value];
}

void sinew_tighten(const sinew_plan *plan, sinew_program *program) {
    sinew_model *model = plan->model;
    for (size_t k = 0; k < program->count; k++) {
        const sinew_call *call = &program->items[k];
        sinew_arena mark = model->scratch;
        if (call->run == sinew_run_scalar_program) tighten(plan, (sinew_scalar_program *)call->data);
        sinew_rewind(&model->scratch, mark);
    }
}
