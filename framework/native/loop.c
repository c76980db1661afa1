#include "native/loop.h"

#include "native/binding.h"
#include "plan/finish.h"
#include "plan/move.h"
#include "solve/stage.h"

// ---- The script ----

static uint32_t read_column(void *context, const sinew_field *field, uint32_t slot) {
    sinew_loop *loop = context;
    const bool once = !field || (loop->uniform && sinew_is_shared_if_uniform(field));
    const sinew_variable *variable = field && once ? sinew_names_find(loop->table->variable_names, field->name) : NULL;
    double *home = variable ? &loop->script.model->state.cells[sinew_cell_of(variable, slot - field->slot, 0)] : NULL;
    uint32_t number = 0;
    if (variable && variable->alike && sinew_fold_constant(&loop->script, &home, 1, &number)) return number;
    sinew_leaf leaf = {.kind = once ? SINEW_OF_ALL_ROWS : SINEW_IN_COLUMN, .index = slot};
    for (const sinew_field *each = loop->table->type->fields; field && field->role == SINEW_READ && each < field;
         each++)
        leaf.port += each->role == SINEW_LINK;
    return sinew_add_leaf(&loop->script, leaf, NULL, !once);
}

// A stage stores only the rates that the model reads.
static void add_stage(sinew_loop *loop) {
    SINEW_EACH_NAMED(sinew_variable, variable, loop->table->variable_names) {
        const sinew_variable *rate = variable->derivative;
        const sinew_role role = variable->field.role;
        for (uint32_t k = 0; (role == SINEW_STATE || role == SINEW_SUM) && k < variable->width; k++) {
            const uint32_t slot = variable->field.slot + k, from = role == SINEW_STATE ? rate->field.slot + k : 0;
            const bool computed = from && rate->field.role == SINEW_OUTPUT;
            loop->sweeps[slot] = 1;
            loop->nodes[slot] = computed ? loop->nodes[from]
                                : from   ? read_column(loop, &rate->field, from)
                                         : SINEW_GRAPH_ZERO;
            if (computed && !rate->read) loop->sweeps[from] = 0;
        }
    }
}

bool *sinew_needed_in_sweep(const sinew_loop *loop, uint32_t sweep) {
    bool *needed = SINEW_NEW(loop->script.graph.arena, bool, loop->script.graph.nodes.count);
    for (size_t slot = 0; slot < loop->table->type->slot_count; slot++)
        needed[loop->nodes[slot]] |= loop->sweeps[slot] == sweep;
    sinew_mark_sources(&loop->script, needed);
    return needed;
}

// Columns that have nothing to do with each other, as a body's axes, go through the stage one after another. All at
// once, they would compete for the same sets of the cache.
static void part_sweeps(sinew_loop *loop) {
    const uint32_t slots = loop->table->type->slot_count;
    uint32_t *sweeps = loop->sweeps;
    for (uint32_t slot = 0; slot < slots; slot++) sweeps[slot] *= slot;
    for (uint32_t slot = 0; slot < slots; slot++) {
        const bool *needed = sweeps[slot] ? sinew_needed_in_sweep(loop, sweeps[slot]) : NULL;
        for (uint32_t node = 0; needed && node < loop->script.graph.nodes.count; node++) {
            const sinew_leaf *leaf = sinew_leaf_of(&loop->script, node);
            const uint32_t joined = needed[node] && leaf ? sweeps[leaf->index] : 0;
            for (size_t other = 0; joined && other < slots; other++)
                if (sweeps[other] == joined) sweeps[other] = sweeps[slot];
        }
    }
}

// A long law would have too much to carry from one vector to the next. With AVX-512 there are half as many
// instructions between two roots, and the processor overlaps them better by itself.
static void find_pipeline(sinew_loop *loop, sinew_isa isa) {
    enum { MOST_NODES = 100 };
    const sinew_script *script = &loop->script;
    const size_t count = script->graph.nodes.count;
    bool *slow = sinew_needed_in_sweep(loop, 1);
    for (uint32_t node = 0; node < count; node++) {
        const sinew_graph_node *own = &script->graph.nodes.items[node];
        slow[node] &= own->kind == SINEW_GRAPH_OPERATION && sinew_is_wide(script, node) &&
                      (own->opcode == SINEW_OP_SQRT || own->opcode == SINEW_OP_DIVIDE ||
                       own->opcode == SINEW_OP_INVERSE || own->opcode == SINEW_OP_INVERSE_SQUARE);
    }
    if (count > MOST_NODES || !memchr(slow, true, count)) return;
    if (isa == SINEW_AVX512) memset(slow, false, count);
    sinew_mark_sources(script, loop->ahead = sinew_duplicate(script->graph.arena, slow, count, sizeof *slow));
    sinew_mark_users(script, loop->waiting = slow);
}

static void make_script(const sinew_plan *plan, sinew_loop *loop, bool folding) {
    sinew_model *model = plan->model;
    const sinew_type *type = loop->table->type;
    const bool *given = sinew_results_of(model, loop->table, loop->full);
    loop->script = sinew_make_script(model);
    loop->script.folding = folding;
    loop->roles = SINEW_NEW(&model->scratch, sinew_role, type->slot_count);
    loop->sweeps = SINEW_NEW(&model->scratch, uint32_t, type->slot_count);
    loop->nodes = sinew_apply_law(&loop->script, loop->table, loop->full, read_column, loop);
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        for (uint32_t slot = field->slot; slot < field->slot + sinew_slots_of(field, model->dimensions); slot++) {
            loop->roles[slot] = field->role;
            loop->sweeps[slot] = given[slot] && !(field->opposes && loop->kind == SINEW_PIPELINED);
        }
    if (loop->kind == SINEW_STAGING) add_stage(loop), part_sweeps(loop);
    if (loop->kind == SINEW_PIPELINED) find_pipeline(loop, plan->isa);
}

// ---- Choosing ----

static bool takes_part_in_stage(const sinew_variable *variable) {
    return variable->field.role == SINEW_STATE || variable->field.role == SINEW_SUM || variable->is_derivative;
}

static bool can_stage(const sinew_plan *plan, const sinew_table *table) {
    bool moves = false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        if (takes_part_in_stage(variable) && !variable->field.slot) return false;
        moves |= variable->field.role == SINEW_STATE;
    }
    return moves && plan->fused_stages > 0 && table->links.count == 0;
}

// Blocks that are idle are cheaper as they are.
static sinew_loops list_candidates(sinew_plan *plan) {
    sinew_model *model = plan->model;
    sinew_loops loops = {0};
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        if (table->rows < SINEW_LANES || !sinew_is_inlinable(table) || table->type->update->idle) continue;
        sinew_kernel *const *many = table->type->update->many[plan->isa][model->dimensions - 1];
        sinew_kernel *uniform = table->type->update->uniform[plan->isa][model->dimensions - 1];
        for (sinew_loop_kind kind = SINEW_STAGING; kind <= SINEW_PIPELINED; kind++) {
            if (kind == SINEW_STAGING ? !can_stage(plan, table) : table->links.count == 0) continue;
            SINEW_APPEND(&model->scratch, loops, (sinew_loop){uniform, table, .uniform = true, .kind = kind});
            SINEW_APPEND(&model->scratch, loops, (sinew_loop){many[false], table, .kind = kind});
            SINEW_APPEND(&model->scratch, loops, (sinew_loop){many[true], table, .full = true, .kind = kind});
        }
    }
    return loops;
}

// NULL if the sums of two slots overlap in any other way.
static const uint32_t *find_followers(sinew_model *model, const sinew_table *table, const sinew_block_batch *batch) {
    const uint32_t slots = table->type->slot_count;
    uint32_t *followers = SINEW_NEW(&model->scratch, uint32_t, slots);
    for (uint32_t early = 0; early < slots; early++)
        for (uint32_t late = early + 1; batch->sums[early] && late < slots; late++) {
            const ptrdiff_t distance = batch->sums[late] ? batch->sums[late] - batch->sums[early] : PTRDIFF_MAX;
            if (distance == 1 && !followers[early])
                followers[early] = late;
            else if (distance > -(ptrdiff_t)batch->rows && distance < (ptrdiff_t)batch->rows)
                return NULL;
        }
    return followers;
}

// Whether it may take the place of the first of some calls, which runs its kernel, and of what follows. The first batch
// to use a loop decides on its followers.
static bool suits(sinew_plan *plan, sinew_loop *loop, const sinew_call *calls, size_t count) {
    const sinew_block_batch *batch = calls->data;
    if (loop->kind == SINEW_PIPELINED) return true;
    if (loop->kind == SINEW_STAGING) return batch->rows > 0 && count > 1 && sinew_is_finishing(plan, calls[1]);
    const sinew_arena mark = plan->model->scratch;
    const uint32_t *followers = batch->sums ? find_followers(plan->model, loop->table, batch) : NULL;
    if (followers && !loop->followers) return (loop->followers = followers) != NULL;
    const bool alike =
        followers && memcmp(followers, loop->followers, loop->table->type->slot_count * sizeof *followers) == 0;
    sinew_rewind(&plan->model->scratch, mark);
    return alike;
}

static sinew_loop *loop_for(sinew_plan *plan, sinew_loops loops, const sinew_call *calls, size_t count) {
    for (size_t k = 0; k < loops.count; k++)
        if (loops.items[k].kernel == calls->run && suits(plan, &loops.items[k], calls, count)) return &loops.items[k];
    return NULL;
}

sinew_loops sinew_find_loops(sinew_plan *plan, bool folding, size_t most_nodes) {
    const sinew_loops candidates = list_candidates(plan);
    const sinew_program *minimal = &plan->minimal.calls;
    for (size_t at = 0; candidates.count > 0 && at < minimal->count; at++) {
        sinew_loop *loop = loop_for(plan, candidates, minimal->items + at, minimal->count - at);
        if (loop && !loop->nodes) make_script(plan, loop, folding);
    }
    sinew_loops loops = {0};
    for (size_t k = 0; k < candidates.count; k++) {
        const sinew_loop *loop = &candidates.items[k];
        const size_t nodes = loop->script.graph.nodes.count;
        if (nodes == 0 || nodes > most_nodes || (loop->kind == SINEW_PIPELINED && !loop->ahead)) continue;
        most_nodes -= nodes;
        SINEW_APPEND(&plan->model->scratch, loops, *loop);
    }
    return loops;
}

// ---- Installing ----

typedef struct loop_call {
    sinew_compiled_loop *code;
    sinew_rows rows;
    sinew_premises premises;
    sinew_program usual; // the calls that it replaces, for when it cannot
    // For a stage.
    sinew_sink *const *sink;
    sinew_sink stage;     // what a stage's sink looks like
    sinew_call others[2]; // for the rows that it leaves
} loop_call;

static void run_loop(const void *data) {
    const loop_call *call = data;
    if (!sinew_premises_hold(&call->premises) || (call->sink && (*call->sink)->take != call->stage.take)) {
        sinew_run_program(&call->usual);
    } else if (!call->sink) {
        call->code(&call->rows, NULL);
    } else {
        sinew_stage *stage = (sinew_stage *)*call->sink;
        for (size_t k = 0; k < 2; k++)
            if (call->others[k].run) call->others[k].run(call->others[k].data);
        if (call->code(&call->rows, &stage->advance)) __atomic_store_n(&stage->blown_up, true, __ATOMIC_RELAXED);
    }
}

// The batch's first row, or else UINT32_MAX if a state, a rate or a sum is not in its own column, as in an early run.
static uint32_t first_row_of(const sinew_model *model, const sinew_table *table, const sinew_batch *batch) {
    uint32_t row = UINT32_MAX;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
        const double *column = batch->columns[variable->field.slot];
        if (takes_part_in_stage(variable) && !sinew_is_cell(model, column)) return UINT32_MAX;
        if (variable->field.role == SINEW_STATE) row = (uint32_t)(column - model->state.cells) - variable->cell;
    }
    return row;
}

// Two blocks that overlap are left to the kernel. False if the rows are not finished by the second call.
static bool bind_stage(sinew_plan *plan, const sinew_table *table, const sinew_call calls[2], loop_call *own) {
    const sinew_batch *batch = calls->data;
    const uint32_t row = first_row_of(plan->model, table, batch);
    const size_t blocks = batch->count - (own->rows.count % SINEW_LANES ? 2 : 0);
    const sinew_batch left = {
        batch->columns, batch->offsets + blocks, batch->count - blocks, batch->time, batch->bare, batch->type, NULL};
    if (left.count > 0) own->others[0] = (sinew_call){calls->run, sinew_duplicate(&plan->arena, &left, 1, sizeof left)};
    own->rows.count = blocks * SINEW_LANES;
    own->sink = sinew_sink_of_finishing(calls[1]);
    own->stage = sinew_stage_sink(plan->isa);
    return row != UINT32_MAX && blocks > 0 &&
           sinew_finish_others(plan, calls[1], table, row, (uint32_t)own->rows.count, &own->others[1]);
}

// Every stage of a step makes the same call, and so finds its data in the cache.
typedef struct bound_loop {
    sinew_name entry;
    const void *key[2]; // the batch, and what finishes it
    sinew_call call;
    size_t count; // of the calls that it replaces
} bound_loop;

static void make_call(sinew_plan *plan, const sinew_loop *loop, const sinew_call *calls, bound_loop *bound) {
    const sinew_block_batch *whole = calls->data;
    const size_t count = loop->kind == SINEW_STAGING ? 2 : loop->kind == SINEW_ADDING ? 1 + whole->adders : 1;
    loop_call own = {.rows = {whole->batch, whole->sums, whole->rows}, .premises = loop->premises};
    if (loop->kind == SINEW_STAGING && !bind_stage(plan, loop->table, calls, &own)) return;
    own.usual = (sinew_program){sinew_duplicate(&plan->arena, calls, count, sizeof *calls), count, count};
    *(void **)&own.code = loop->code;
    bound->call = (sinew_call){run_loop, sinew_duplicate(&plan->arena, &own, 1, sizeof own)};
    bound->count = count;
}

static bound_loop bind_loop(sinew_plan *plan, const sinew_loop *loop, const sinew_call *calls, sinew_name **known) {
    sinew_arena *scratch = &plan->model->scratch;
    const bound_loop unbound = {
        .key = {calls->data, loop && loop->kind == SINEW_STAGING ? calls[1].data : NULL}, .call = *calls, .count = 1};
    if (!loop) return unbound;
    bound_loop *bound = sinew_names_find_bytes(*known, unbound.key, sizeof unbound.key);
    if (bound) return *bound;
    bound = sinew_duplicate(scratch, &unbound, 1, sizeof unbound);
    sinew_names_add_bytes(scratch, known, &bound->entry, bound->key, sizeof bound->key);
    make_call(plan, loop, calls, bound);
    return *bound;
}

static void install_in(sinew_plan *plan, sinew_loops loops, sinew_phased_program *program, sinew_name **known) {
    sinew_call *calls = program->calls.items;
    size_t kept = 0;
    for (size_t task = 0, at = 0; task < program->task_ends.count; program->task_ends.items[task++] = kept)
        for (const size_t end = program->task_ends.items[task]; at < end;) {
            const bound_loop bound = bind_loop(plan, loop_for(plan, loops, calls + at, end - at), calls + at, known);
            at += bound.count;
            calls[kept++] = bound.call;
        }
    program->calls.count = kept;
}

void sinew_install_loops(sinew_plan *plan, sinew_loops loops) {
    if (loops.count == 0) return;
    for (size_t k = 0; k < loops.count; k++)
        loops.items[k].premises = sinew_keep_premises(&plan->arena, &loops.items[k].script, 1);
    sinew_name *known = NULL;
    install_in(plan, loops, &plan->minimal, &known);
    install_in(plan, loops, &plan->fused, &known);
}
