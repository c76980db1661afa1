#include "native/write.h"

#include "model/cells.h"

#include <ctype.h>
#include <inttypes.h>
#include <sinew/elementary.h>
#include <stdio.h>

enum {
    MOST_UNROLLED = 250, // nodes; up to here each stage is written out
    SHORT_LOOP = 60,     // up to here a loop's own counting costs time
};

static void put(sinew_writing *work, char letter) {
    SINEW_APPEND(&work->model->scratch, work->text, letter);
}

__attribute__((format(printf, 2, 3))) static void say(sinew_writing *work, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (const char *at = line; *at; at++) put(work, *at);
}

sinew_writing sinew_begin_code(const sinew_plan *plan) {
    sinew_writing work = {.model = plan->model, .width = sinew_width_for(plan->isa)};
    say(&work, "#define PLAN_ISA %d\n#define PLAN_WIDTH %u\n#include \"native/prelude.h\"\n\n", plan->isa, work.width);
    return work;
}

const char *sinew_finish_code(sinew_writing *work) {
    put(work, '\0');
    return work->text.items;
}

// ---- Nodes ----

// What compilers make good vector code of without being asked to look at a loop. The others go lane by lane.
static const char *const wide_laws[SINEW_OP_FIRST_FUNCTION] = {
    [SINEW_OP_NEGATE] = "-a",
    [SINEW_OP_ADD] = "a + b",
    [SINEW_OP_SUBTRACT] = "a - b",
    [SINEW_OP_MULTIPLY] = "a * b",
    [SINEW_OP_DIVIDE] = "a / b",
    [SINEW_OP_SMALLER] = "plan_select(b < a, b, a)",
    [SINEW_OP_LARGER] = "plan_select(a < b, b, a)",
    [SINEW_OP_INVERSE] = "plan_unless(a == 0, 1 / a)",
    [SINEW_OP_INVERSE_SQUARE] = "plan_unless(a < DBL_MIN, 1 / a)",
    [SINEW_OP_SQRT] = "plan_sqrt(a)",
    [SINEW_OP_ABS] = "plan_abs(a)",
};

static const char *const conditions[SINEW_OP_FIRST_FUNCTION] = {
    [SINEW_OP_C_LESS] = "a < b", [SINEW_OP_C_LESS_EQUAL] = "a <= b", [SINEW_OP_C_EQUAL] = "a == b"};

static const char *text_in(const char *const *table, const sinew_graph_node *node) {
    return node->kind == SINEW_GRAPH_OPERATION && node->opcode < SINEW_OP_FIRST_FUNCTION ? table[node->opcode] : NULL;
}

static const char *type_of(bool wide) {
    return wide ? "plan_lanes" : "double";
}

// As a vector if `wide`.
static void write_name(sinew_writing *work, const sinew_script *script, uint32_t node, bool wide) {
    say(work, wide && !sinew_is_wide(script, node) ? "plan_wide(n%u)" : "n%u", node);
}

// With the node's operands for a, b and c.
static void write_text(sinew_writing *work, const sinew_script *script, const char *text, const sinew_graph_node *node,
                       bool wide) {
    bool in_word = false;
    for (const char *at = text; *at; at++) {
        if (!in_word && *at >= 'a' && *at <= 'c' && !isalnum((unsigned char)at[1]) && at[1] != '_')
            write_name(work, script, node->operands[*at - 'a'], wide);
        else
            put(work, *at);
        in_word = isalnum((unsigned char)*at) || *at == '_';
    }
}

static void write_operation(sinew_writing *work, const sinew_script *script, const sinew_graph_node *node, bool wide) {
    const char *law = sinew_operations[node->opcode].law;
    const sinew_graph_node *test = &script->graph.nodes.items[*node->operands];
    if (node->opcode == SINEW_OP_IF && text_in(conditions, test)) {
        const bool by_lane = sinew_is_wide(script, *node->operands) || (wide && work->branchless);
        const bool masks = by_lane && node->operands[1] == SINEW_GRAPH_ZERO;
        say(work, masks ? "plan_unless(" : by_lane ? "plan_select(" : "(");
        write_text(work, script, text_in(conditions, test), test, by_lane);
        write_text(work, script, masks ? ", c)" : by_lane ? ", b, c)" : " ? b : c)", node, wide);
    } else if (wide ? text_in(wide_laws, node) : law) {
        write_text(work, script, wide ? text_in(wide_laws, node) : law, node, wide);
    } else {
        write_text(work, script,
                   law    ? "PLAN_BY_LANE(a, b, c, "
                   : wide ? "PLAN_CALL_WIDE(a, b, c, "
                          : "PLAN_CALL(a, b, c, ",
                   node, wide);
        say(work, "%s)", law ? law : sinew_print(script->graph.arena, "%d", node->opcode));
    }
}

// Each further source is shuffled into the lanes that are known so far.
static void write_pick(sinew_writing *work, const sinew_script *script, const sinew_leaf *leaf) {
    const uint32_t *sources = &script->sources.items[leaf->first];
    uint32_t distinct[SINEW_LANES] = {*sources}, rank[SINEW_LANES] = {0}, count = 1;
    for (size_t lane = 1; lane < leaf->count; lane++) {
        while (rank[lane] < count && distinct[rank[lane]] != sources[lane]) rank[lane]++;
        if (rank[lane] == count) distinct[count++] = sources[lane];
    }
    if (count == 1) distinct[count++] = *sources;
    for (size_t k = 1; k < count; k++) say(work, "PLAN_SHUFFLE(");
    write_name(work, script, *sources, true);
    for (size_t k = 1; k < count; k++) {
        say(work, ", ");
        write_name(work, script, distinct[k], true);
        for (uint32_t lane = 0; lane < work->width; lane++)
            say(work, ", %u",
                lane >= leaf->count         ? lane
                : rank[lane] == k           ? work->width + leaf->lanes[lane]
                : rank[lane] == 0 && k == 1 ? leaf->lanes[lane]
                                            : lane);
        say(work, ")");
    }
}

static void write_load(sinew_writing *work, const sinew_dock *dock) {
    if (dock->count == 1)
        say(work, "*homes[%u]", dock->first);
    else if (dock->consecutive && dock->count == work->width)
        say(work, "PLAN_AT(homes[%u])", dock->first);
    else
        say(work, "plan_gather(homes + %u, %u)", dock->first, dock->count);
}

static void write_leaf(sinew_writing *work, const sinew_script *script, const sinew_leaf *leaf) {
    switch (leaf->kind) {
    case SINEW_LOADED: write_load(work, &script->loads.items[leaf->index]); break;
    case SINEW_STEPPING: say(work, "state%u", leaf->index); break;
    case SINEW_TIME: say(work, "sinew_time_in_burst(burst, step, stage, %u)", leaf->index); break;
    case SINEW_RETURNED: say(work, "n%u[%u]", script->sources.items[leaf->first], leaf->index); break;
    case SINEW_IN_COLUMN: say(work, "PLAN_AT(column%u + PLAN_ROW(%u))", leaf->index, leaf->port); break;
    case SINEW_OF_ALL_ROWS: say(work, leaf->index ? "*column%u" : "*rows->batch.time", leaf->index); break;
    case SINEW_IN_REGISTER: say(work, "PLAN_REGISTER(%u)", leaf->index); break;
    default:
        if (leaf->count == 1)
            say(work, "n%u[%u]", script->sources.items[leaf->first], *leaf->lanes);
        else
            write_pick(work, script, leaf);
    }
}

// The slots of a call are an array. What does not `move` is put there once; the kernel changes only its results.
static void declare_call(sinew_writing *work, const sinew_script *script, uint32_t node, const bool *moves) {
    const sinew_leaf *leaf = sinew_leaf_of(script, node);
    const uint32_t *sources = &script->sources.items[leaf->first];
    say(work, "double n%u[] = {", node);
    for (size_t slot = 0; slot < leaf->count; slot++)
        say(work, "n%u, ", moves && moves[sources[slot]] ? 0 : sources[slot]);
    say(work, "};\nPLAN_BATCH(%u", node);
    for (size_t slot = 0; slot < leaf->count; slot++) say(work, ", n%u + %zu", node, slot);
    say(work, ")\n");
}

static void repeat_call(sinew_writing *work, const sinew_script *script, uint32_t node, const bool *moves) {
    const sinew_leaf *leaf = sinew_leaf_of(script, node);
    for (size_t slot = 0; slot < leaf->count; slot++) {
        const uint32_t source = script->sources.items[leaf->first + slot];
        const sinew_graph_node *own = &script->graph.nodes.items[source];
        if (moves[source] || (own->kind == SINEW_GRAPH_NUMBER && sinew_bits_of(own->number) == sinew_bits_of(-0.0)))
            say(work, "n%u[%zu] = n%u;\n", node, slot, source);
    }
    say(work, "PLAN_CALL_KERNEL(%u, %u)\n", leaf->index, node);
}

static bool is_call(const sinew_script *script, uint32_t node) {
    return sinew_leaf_of(script, node) && sinew_leaf_of(script, node)->kind == SINEW_CALLED;
}

// The node 7 becomes the constant `n7`.
static void write_node(sinew_writing *work, const sinew_script *script, uint32_t node) {
    const sinew_graph_node *own = &script->graph.nodes.items[node];
    const sinew_leaf *leaf = sinew_leaf_of(script, node);
    if (leaf && leaf->kind == SINEW_CALLED) {
        declare_call(work, script, node, NULL);
        say(work, "PLAN_CALL_KERNEL(%u, %u)\n", leaf->index, node);
        return;
    }
    say(work, "const %s n%u = ", type_of(sinew_is_wide(script, node)), node);
    if (leaf)
        write_leaf(work, script, leaf);
    else if (own->kind == SINEW_GRAPH_NUMBER)
        say(work, "sinew_from_bits(%#" PRIx64 "u)", sinew_bits_of(own->number));
    else
        write_operation(work, script, own, sinew_is_wide(script, node));
    say(work, ";\n");
}

// ---- Functions ----

// Of the variable that `name` and `index` make, at a `distance` in bytes from the homes.
static void write_store(sinew_writing *work, const sinew_dock *dock, const char *name, uint32_t index, bool wide,
                        const char *distance) {
    const char *widen = wide ? "" : "plan_wide";
    if (dock->count == 1)
        say(work, "*PLAN_BEYOND(homes[%u], %s) = %s%u;\n", dock->first, distance, name, index);
    else if (dock->consecutive && dock->count == work->width)
        say(work, "PLAN_AT(PLAN_BEYOND(homes[%u], %s)) = %s(%s%u);\n", dock->first, distance, widen, name, index);
    else
        say(work, "plan_scatter(homes + %u, %u, %s(%s%u), %s);\n", dock->first, dock->count, widen, name, index,
            distance);
}

static bool *find_needed(const sinew_script *script, const sinew_docks *stores) {
    bool *needed = SINEW_NEW(script->graph.arena, bool, script->graph.nodes.count);
    needed[SINEW_GRAPH_ZERO] = true; // it stands for missing operands
    for (size_t k = 0; k < stores->count; k++) needed[stores->items[k].node] = true;
    for (size_t k = 0; k < script->states.count; k++) needed[script->states.items[k].since] = true;
    sinew_mark_sources(script, needed);
    return needed;
}

// Loads and stores keep their places, so that few numbers are live at once.
void sinew_write_piece(sinew_writing *work, const sinew_script *script, size_t number) {
    const bool *needed = find_needed(script, &script->stores);
    say(work, "PLAN_PIECE(%zu) {\nPLAN_BEGIN_PIECE\n", number);
    for (uint32_t node = 0, stored = 0; node < script->graph.nodes.count; node++) {
        if (needed[node]) write_node(work, script, node);
        for (; stored < script->stores.count && script->stores.items[stored].since == node + 1; stored++) {
            const sinew_dock *store = &script->stores.items[stored];
            write_store(work, store, "n", store->node, sinew_is_wide(script, store->node), "0");
        }
    }
    say(work, "}\n\n");
}

// What is kept of the last evaluation: the wires with bounds, since those are checked after a step.
static sinew_docks find_kept(const sinew_script *rates) {
    sinew_docks kept = {0};
    for (size_t k = 0; !rates->model->cases && k < rates->stores.count; k++) {
        const sinew_dock *store = &rates->stores.items[k];
        const uint32_t cell = (uint32_t)(rates->homes.items[store->first] - rates->model->state.cells);
        const sinew_variable *variable = sinew_variable_at(rates->model, cell);
        if (variable && variable->wired && variable->field.bound != SINEW_ANY)
            SINEW_APPEND(rates->graph.arena, kept, *store);
    }
    return kept;
}

static void write_for_states(sinew_writing *work, const sinew_script *rates, const char *macro) {
    for (uint32_t k = 0; k < rates->states.count; k++) {
        const sinew_dock *state = &rates->states.items[k];
        say(work, "%s(%u, ", macro, k);
        write_name(work, rates, state->since, state->count > 1);
        say(work, ", %u)\n", state->count);
    }
}

void sinew_write_steps(sinew_writing *work, const sinew_script *rates, uint32_t stages) {
    const uint32_t count = (uint32_t)rates->graph.nodes.count;
    const sinew_docks kept = find_kept(rates);
    const bool *needed = find_needed(rates, &kept);
    bool *moves = SINEW_NEW(rates->graph.arena, bool, count);
    for (uint32_t node = 0; node < count; node++) {
        const sinew_leaf *leaf = sinew_leaf_of(rates, node);
        moves[node] = leaf && (leaf->kind == SINEW_STEPPING || leaf->kind == SINEW_TIME);
    }
    sinew_mark_users(rates, moves);

    say(work, "PLAN_STEPS {\nplan_lanes zeros = {0};\nPLAN_EACH_GROUP(%zu) {\n", rates->homes.count);
    for (uint32_t node = 0; node < count; node++)
        if (needed[node] && !moves[node]) write_node(work, rates, node);
    for (uint32_t node = 0; node < count; node++)
        if (needed[node] && moves[node] && is_call(rates, node)) declare_call(work, rates, node, moves);
    for (uint32_t k = 0; k < rates->states.count; k++) {
        say(work, "%s before%u, change%u, state%u = ", type_of(rates->states.items[k].count > 1), k, k, k);
        write_load(work, &rates->states.items[k]);
        say(work, ";\n");
    }
    say(work, "PLAN_EACH_STEP {\n");
    write_for_states(work, rates, "PLAN_BEGIN_STEP");
    say(work, "PLAN_EACH_STAGE(%u, %u) {\n", stages, count <= MOST_UNROLLED ? stages : 1);
    for (uint32_t node = 0; node < count; node++)
        if (needed[node] && moves[node] && is_call(rates, node))
            repeat_call(work, rates, node, moves);
        else if (needed[node] && moves[node])
            write_node(work, rates, node);
    for (size_t k = 0; k < kept.count; k++)
        write_store(work, &kept.items[k], "n", kept.items[k].node, sinew_is_wide(rates, kept.items[k].node), "0");
    write_for_states(work, rates, "PLAN_ADVANCE");
    say(work, "}\n");
    write_for_states(work, rates, "PLAN_END_STEP");
    say(work, "} PLAN_UNTIL_LAST_STEP\n");
    write_for_states(work, rates, "PLAN_CHECK_FINITE");
    say(work, "PLAN_UNLESS_BROKEN\n");
    for (uint32_t k = 0; k < rates->states.count; k++) {
        write_store(work, &rates->states.items[k], "state", k, true, "0");
        write_store(work, &rates->states.items[k], "before", k, true, "PLAN_TO_BEFORE");
    }
    say(work, "}\nreturn true;\n}\n\n");
}

// ---- Loops ----

static bool is_follower(const sinew_loop *loop, uint32_t slot) {
    for (uint32_t other = 0; loop->followers && other < slot; other++)
        if (loop->followers[other] == slot) return true;
    return false;
}

// The vectors that are `chosen`, unless they are among the others; with a macro, only their numbers.
static void write_vectors(sinew_writing *work, const sinew_loop *loop, const bool *chosen, const bool *others,
                          const char *macro) {
    for (uint32_t node = 0; node < loop->script.graph.nodes.count; node++) {
        if (!chosen[node] || (others && others[node]) || !sinew_is_wide(&loop->script, node)) continue;
        if (macro)
            say(work, "%s(%u)\n", macro, node);
        else
            write_node(work, &loop->script, node);
    }
}

// Up to the closing brace. `ending` is that of the macros that add.
static void write_sweep(sinew_writing *work, const sinew_loop *loop, uint32_t sweep, const char *ending) {
    write_vectors(work, loop, sinew_needed_in_sweep(loop, sweep), loop->ahead, NULL);
    for (uint32_t slot = 0; slot < loop->table->type->slot_count; slot++) {
        const bool adds = loop->roles[slot] == SINEW_ADD;
        if (loop->sweeps[slot] != sweep || is_follower(loop, slot)) continue;
        const uint32_t follower = loop->followers ? loop->followers[slot] : 0;
        if (adds)
            say(work, "PLAN_ADD%s%s(%u, ", follower ? "_PAIR" : "", ending, slot);
        else
            say(work, "PLAN_%s(%u, ", loop->roles[slot] == SINEW_STATE ? "ADVANCE_SLOT" : "STORE", slot);
        write_name(work, &loop->script, loop->nodes[slot], true);
        if (follower) say(work, ", "), write_name(work, &loop->script, loop->nodes[follower], true);
        say(work, ")\n");
    }
    say(work, "}\n");
}

// The next vector's roots start last, when their operands are ready, and so hold up nothing in the processor's queue.
static void write_pipeline(sinew_writing *work, const sinew_loop *loop) {
    bool *first = SINEW_NEW(&work->model->scratch, bool, loop->script.graph.nodes.count);
    for (size_t node = 0; node < loop->script.graph.nodes.count; node++)
        first[node] = loop->ahead[node] && !loop->waiting[node];
    write_vectors(work, loop, loop->ahead, NULL, "PLAN_CARRY");
    say(work, "{\nPLAN_FIRST_VECTOR\n");
    write_vectors(work, loop, loop->ahead, NULL, NULL);
    write_vectors(work, loop, loop->ahead, NULL, "PLAN_HAND_ON");
    say(work, "}\nPLAN_EACH_IN_BLOCKS {\nPLAN_NEXT_VECTOR\n");
    write_vectors(work, loop, first, NULL, NULL);
    say(work, "{\nPLAN_OWN_VECTOR\n");
    write_vectors(work, loop, loop->ahead, NULL, "PLAN_TAKE_OVER");
    write_sweep(work, loop, 1, "_LATER");
    write_vectors(work, loop, loop->ahead, first, NULL);
    write_vectors(work, loop, loop->ahead, NULL, "PLAN_HAND_ON");
    say(work, "}\n");
}

static void write_sweeps(sinew_writing *work, const sinew_loop *loop) {
    const uint32_t slots = loop->table->type->slot_count;
    bool *written = SINEW_NEW(&work->model->scratch, bool, slots);
    for (uint32_t slot = 0; slot < slots; written[loop->sweeps[slot++]] = true) {
        if (!loop->sweeps[slot] || written[loop->sweeps[slot]]) continue;
        say(work, "PLAN_EACH_VECTOR(%d) {\n", loop->script.graph.nodes.count <= SHORT_LOOP ? 4 : 1);
        write_sweep(work, loop, loop->sweeps[slot], "");
    }
    if (loop->kind != SINEW_ADDING) return;
    say(work, "PLAN_LAST_VECTOR {\n");
    write_sweep(work, loop, 1, "_LAST");
}

void sinew_write_loop(sinew_writing *work, const sinew_loop *loop, size_t number, uint32_t stages) {
    static const char *const kinds[] = {"STAGING", "ADDING", "PIPELINED"};
    say(work, "PLAN_%s(%zu, %zu)\n", kinds[loop->kind], number, loop->table->links.count + 1);
    for (uint32_t slot = 1; slot < loop->table->type->slot_count; slot++)
        say(work, "PLAN_%s(%u)\n", loop->roles[slot] == SINEW_ADD && loop->kind == SINEW_ADDING ? "SUM" : "COLUMN",
            slot);
    for (uint32_t node = 0; node < loop->script.graph.nodes.count; node++)
        if (!sinew_is_wide(&loop->script, node)) write_node(work, &loop->script, node);
    work->branchless = loop->kind != SINEW_ADDING;
    (loop->kind == SINEW_PIPELINED ? write_pipeline : write_sweeps)(work, loop);
    work->branchless = false;
    if (loop->kind == SINEW_STAGING)
        say(work, "PLAN_END_STAGING(%zu, %u)\n\n", number, stages);
    else
        say(work, "return false;\n}\n\n");
}

// ---- Unknowns ----

void sinew_write_routine(sinew_writing *work, const sinew_script *script, size_t number, bool wide) {
    const bool *needed = find_needed(script, &script->stores);
    say(work, "PLAN_ROUTINE(%zu, %s)\n", number, type_of(wide));
    for (uint32_t node = 0; node < script->graph.nodes.count; node++)
        if (needed[node]) write_node(work, script, node);
    for (size_t k = 0; k < script->stores.count; k++) {
        say(work, "PLAN_REGISTER(%u) = ", script->stores.items[k].first);
        write_name(work, script, script->stores.items[k].node, wide);
        say(work, ";\n");
    }
    say(work, "}\n}\n\n");
}

void sinew_write_fragment(sinew_writing *work, const sinew_fragment *fragment) {
    static const char *const words[] = {
        [SINEW_LOAD_SLOT] = "LOAD_SLOT",      [SINEW_LOAD_TILE] = "LOAD_TILE",   [SINEW_CONSTANT_SLOT] = "FIXED_SLOT",
        [SINEW_CONSTANT_TILE] = "FIXED_TILE", [SINEW_TAKE_LANE] = "TAKE_LANE",   [SINEW_SCALE_TILE] = "SCALE",
        [SINEW_ADD_TILES] = "ADD_TILES",      [SINEW_INVERT_SLOT] = "INVERT",    [SINEW_KEEP_LANES] = "KEEP",
        [SINEW_STORE_SLOT] = "STORE_SLOT",    [SINEW_STORE_TILE] = "STORE_TILE",
    };
    say(work, "PLAN_FRAGMENT(%u, plan_numbers_%u, plan_numbers_%u)\n", fragment->number, fragment->lanes,
        fragment->lanes * fragment->width);
    for (uint32_t k = 0; k < fragment->count; k++) {
        const sinew_fragment_step step = fragment->steps[k];
        say(work, "PLAN_%s(%u, %u, %u)\n", words[step.opcode], k, step.a, step.b);
    }
    say(work, "}\n\n");
}
