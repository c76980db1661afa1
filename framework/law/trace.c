// Recording a trace, and joining its paths into one graph.
#include "base/hash.h"
#include "law/law.h"

#include <sinew/elementary.h>
#include <sinew/machinery.h>

// A loop whose end depends on the inputs has no last path.
enum { MOST_DECISIONS = 64, MOST_PATHS = 4096, MOST_OPERATIONS = 1 << 21, DEEPEST_JOIN = 500, TRIALS = 8 };

// A NaN that no arithmetic makes, with a node in its lower half.
static const uint64_t TAG = UINT64_C(0x7FFD5157) << 32;

typedef struct decision {
    uint32_t condition;
    bool holds;
} decision;

typedef struct tracer {
    sinew_recorder recorder; // first, so that the callbacks can get from it to the rest
    sinew_law law;
    jmp_buf escape;
    double *self;
    size_t paths, operations;
    decision path[MOST_DECISIONS];
    size_t depth, prescribed;     // the first decisions are made as before
    sinew_indices joined;         // by an `if` node: what stands in for it, or 0
    const double *slots;          // if they choose the one path; else NULL
    SINEW_LIST_OF(double) values; // then, by node
} tracer;

static _Noreturn void give_up(tracer *work, const char *reason) {
    work->law.opaque = reason;
    longjmp(work->escape, 1);
}

// ---- The recorder ----

static uint32_t node_of(tracer *work, double number) {
    const uint64_t bits = sinew_bits_of(number);
    const bool tagged = (bits ^ TAG) < work->law.graph.nodes.count;
    return tagged ? (uint32_t)bits : sinew_graph_number(&work->law.graph, number);
}

static double number_of(const tracer *work, uint32_t index) {
    const sinew_graph_node *node = &work->law.graph.nodes.items[index];
    return node->kind == SINEW_GRAPH_NUMBER ? node->number : sinew_from_bits(TAG | index);
}

static double value_of(tracer *work, uint32_t node) {
    const sinew_graph *graph = &work->law.graph;
    const size_t known = work->values.count;
    while (work->values.count < graph->nodes.count) SINEW_APPEND(graph->arena, work->values, 0);
    sinew_evaluate_graph(graph, known, work->slots, work->values.items);
    return work->values.items[node];
}

static double operate(sinew_recorder *recorder, const char *name, int arity, double a, double b, double c) {
    tracer *work = (tracer *)recorder;
    const size_t opcode = sinew_find_operation(name, arity);
    if (opcode == sinew_operation_count) give_up(work, "uses an operation that this version lacks");
    if (++work->operations > MOST_OPERATIONS) give_up(work, "is too long");
    work->law.calls_libm |= !sinew_operations[opcode].law;
    const uint32_t x = node_of(work, a), y = node_of(work, b), z = node_of(work, c);
    return number_of(work, sinew_graph_operate(&work->law.graph, (sinew_opcode)opcode, x, y, z));
}

// Whether two comparisons differ only in which results of the same operations they compare.
static bool are_alike(const sinew_graph *graph, uint32_t first, uint32_t second) {
    const sinew_graph_node *nodes = graph->nodes.items;
    bool computed = false;
    for (size_t k = 0; k < 2; k++) {
        const sinew_graph_node *a = &nodes[nodes[first].operands[k]], *b = &nodes[nodes[second].operands[k]];
        if (a != b && (a->kind != SINEW_GRAPH_OPERATION || b->kind != a->kind || b->opcode != a->opcode)) return false;
        computed |= a != b;
    }
    return computed && nodes[first].opcode == nodes[second].opcode;
}

static bool decide(sinew_recorder *recorder, double number) {
    tracer *work = (tracer *)recorder;
    if (!isnan(number)) return number != 0;
    const uint32_t condition = node_of(work, number);
    if (work->slots) return value_of(work, condition) != 0;
    size_t alike = 0;
    for (size_t k = 0; k < work->depth; k++) {
        if (work->path[k].condition == condition) return work->path[k].holds;
        alike += are_alike(&work->law.graph, work->path[k].condition, condition);
    }
    work->law.may_iterate |= alike >= 3 || work->depth == MOST_DECISIONS || work->paths == MOST_PATHS;
    if (work->depth == MOST_DECISIONS) give_up(work, "has a loop, or a run of branches, that is too long to follow");
    if (work->depth >= work->prescribed) work->path[work->depth] = (decision){condition, true};
    return work->path[work->depth++].holds;
}

// A whole number jumps, which the graph must show. A float would hide that it moves.
static double reveal(sinew_recorder *recorder, double number, bool whole) {
    tracer *work = (tracer *)recorder;
    work->law.has_paths = whole;
    if (!whole) give_up(work, "turns a real into another type");
    if (!work->slots) give_up(work, "turns a real into an integer");
    return value_of(work, node_of(work, operate(recorder, "trunc", 1, number, 0, 0)));
}

static void read_data(sinew_recorder *recorder) {
    tracer *work = (tracer *)recorder;
    if (!work->slots) give_up(work, "reads private data");
}

// ---- One path ----

// As a kernel would load it.
static void fill_field(tracer *work, const sinew_field *field) {
    const int64_t width = sinew_slots_of(field, work->law.dimensions);
    double *slots = &work->self[field->slot];
    if (field->shape == SINEW_VEC || field->shape == SINEW_AXIAL) {
        slots[1] = slots[2] = field->role == SINEW_ADD ? -0.0 : 0;
        memcpy(&slots[3], &width, sizeof width);
    }
    const bool loaded = work->law.subject != SINEW_OF_UPDATE || !sinew_is_result(field);
    for (uint32_t k = 0; k < width; k++)
        slots[k] = loaded                     ? number_of(work, sinew_graph_input(&work->law.graph, field->slot + k))
                   : field->role == SINEW_ADD ? -0.0
                                              : 0;
    if (sinew_is_whole(field->shape)) work->self[field->member] = *slots; // which is a recording number here
    if (field->role == SINEW_PRIVATE && work->slots)
        *slots = sinew_from_bits(sinew_bits_of(work->slots[field->slot]) & ~SINEW_ADDRESS_MARK);
}

static sinew_trace *trace_of(const sinew_law *law) {
    if (law->subject == SINEW_OF_UPDATE) return law->type->update->trace;
    return law->subject == SINEW_OF_INIT ? law->type->init_trace : law->type->constrain_trace;
}

static uint32_t *run_path(tracer *work) {
    sinew_graph *graph = &work->law.graph;
    const sinew_type *type = work->law.type;
    const sinew_field *end = type->fields + type->field_count;
    if (++work->paths > MOST_PATHS) give_up(work, "has too many paths through its branches");
    work->self[0] = number_of(work, sinew_graph_input(graph, 0));
    for (const sinew_field *field = type->fields; field < end; field++) {
        if (field->slot) fill_field(work, field);
        if (field->member && !sinew_is_whole(field->shape)) sinew_fill_member(field, work->self);
    }
    work->depth = 0;
    trace_of (&work->law)(work->self, &work->recorder);
    uint32_t *results = SINEW_NEW(graph->arena, uint32_t, type->slot_count);
    for (const sinew_field *field = type->fields; field < end; field++)
        for (uint32_t k = 0; sinew_law_gives(&work->law, field) && k < sinew_slots_of(field, work->law.dimensions);
             k++) {
            const uint32_t opposes = work->law.subject == SINEW_OF_UPDATE ? field->opposes : 0;
            const uint32_t first = opposes ? opposes : sinew_is_whole(field->shape) ? field->member : field->slot;
            const uint32_t node = node_of(work, work->self[first + k]);
            results[field->slot + k] = opposes ? sinew_graph_operate(graph, SINEW_OP_NEGATE, node, 0, 0) : node;
        }
    return results;
}

// ---- All paths ----

static bool is_operand(uint32_t node, const sinew_graph_node *of) {
    return of->operands[0] == node || of->operands[1] == node || of->operands[2] == node;
}

// Two paths repeat what follows a branch. Moving the choice back to where they differ keeps the graph as small as the
// source, where it would otherwise double with each branch.
static uint32_t join(tracer *work, uint32_t condition, uint32_t yes, uint32_t no, int depth) {
    sinew_graph *graph = &work->law.graph;
    if (yes == no) return yes;
    if (++work->operations > MOST_OPERATIONS) give_up(work, "is too long");
    const uint32_t choice = sinew_graph_operate(graph, SINEW_OP_IF, condition, yes, no);
    const sinew_graph_node a = graph->nodes.items[yes], b = graph->nodes.items[no];
    if (a.kind != SINEW_GRAPH_OPERATION || b.kind != a.kind || b.opcode != a.opcode || is_operand(no, &a) ||
        is_operand(yes, &b) || depth == DEEPEST_JOIN)
        return choice;
    while (work->joined.count <= choice) SINEW_APPEND(graph->arena, work->joined, 0);
    if (work->joined.items[choice]) return work->joined.items[choice];
    uint32_t at[3];
    for (size_t k = 0; k < 3; k++) at[k] = join(work, condition, a.operands[k], b.operands[k], depth + 1);
    return work->joined.items[choice] = sinew_graph_operate(graph, a.opcode, at[0], at[1], at[2]);
}

static uint32_t *run_paths(tracer *work, size_t prescribed) {
    work->prescribed = prescribed;
    uint32_t *results = run_path(work);
    for (size_t k = work->depth; k-- > prescribed;) {
        work->path[k].holds = false;
        const uint32_t *others = run_paths(work, k + 1);
        for (size_t slot = 0; slot < work->law.type->slot_count; slot++)
            results[slot] = join(work, work->path[k].condition, results[slot], others[slot], 0);
    }
    return results;
}

static void record(tracer *work) {
    if (setjmp(work->escape) == 0) work->law.results = run_paths(work, 0);
}

static sinew_law trace(const sinew_law *of, const double *slots, sinew_arena *arena) {
    tracer work = {.recorder = {operate, decide, reveal, read_data},
                   .law = {of->type, of->subject, of->dimensions, .has_paths = true, .graph = sinew_make_graph(arena)},
                   .self = SINEW_NEW(arena, double, of->type->slot_count),
                   .slots = slots};
    record(&work);
    return work.law;
}

// ---- Checking ----

// From 0.05 to 20 in size. Odd trials have negative numbers too, and later ones some zeros.
static double sample(uint64_t trial, uint64_t slot) {
    const uint64_t bits = sinew_mix(sinew_mix(0, trial), slot);
    if (trial >= TRIALS / 2 && bits % 4 == 0) return 0;
    return (trial % 2 && bits & 4 ? -1 : 1) * exponential((double)(bits >> 11) * 0x1p-53 * 6 - 3);
}

static double whole_sample(const sinew_field *field, double number) {
    if (field->shape != SINEW_INT) return fmod(floor(fabs(64 * number)), sinew_count_choices(field));
    return field->bound == SINEW_POSITIVE ? 1 + floor(fabs(number))
           : field->bound                 ? floor(fabs(number))
                                          : floor(number);
}

// C++ does not mean all that C does. A law that was traced to its end is safe to run on any numbers.
static bool passes_trials(const sinew_law *law, sinew_arena *scratch) {
    double *slots = SINEW_NEW(scratch, double, law->type->slot_count);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        for (size_t slot = 0; slot < law->type->slot_count; slot++) slots[slot] = sample(trial, slot);
        for (const sinew_field *field = law->type->fields; field < law->type->fields + law->type->field_count; field++)
            if (sinew_is_whole(field->shape)) slots[field->slot] = whole_sample(field, slots[field->slot]);
        if (!sinew_law_agrees(law, slots, scratch)) return false;
    }
    return true;
}

static const char disagrees[] = "gives other results when compiled as C++";

sinew_law sinew_trace_law(const sinew_type *type, sinew_subject subject, int dimensions, sinew_arena *arena,
                          sinew_arena *scratch) {
    sinew_law law = {type, subject, dimensions, .opaque = "was built without its trace"};
    if (!trace_of(&law)) return law;
    const sinew_arena mark = *scratch;
    law = trace(&law, NULL, scratch);
    if (!law.opaque) {
        law.results = sinew_duplicate(arena, law.results, type->slot_count, sizeof *law.results);
        law.graph = sinew_extract_graph(&law.graph, law.results, type->slot_count, arena);
        if (!passes_trials(&law, scratch)) law.opaque = disagrees;
    }
    sinew_rewind(scratch, mark);
    if (law.opaque) law.graph = (sinew_graph){0};
    return law;
}

sinew_law sinew_trace_path(const sinew_law *whole, const double *slots, sinew_arena *arena) {
    sinew_law law = trace(whole, slots, arena);
    if (!law.opaque && !sinew_law_agrees(&law, slots, arena)) law.opaque = disagrees;
    return law;
}
