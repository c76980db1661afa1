#include "native/transcribe.h"

// ---- Updates ----

// Some instances, each with its own columns, as a `one` kernel takes them.
typedef struct instances {
    sinew_script *script;
    const sinew_table *table;
    sinew_batch batch;
} instances;

static void find_homes(const instances *some, uint32_t slot, double **homes) {
    for (size_t k = 0; k < some->batch.count; k++)
        homes[k] = slot ? some->batch.columns[k * some->table->type->slot_count + slot] : (double *)some->batch.time;
}

static uint32_t fetch_slot(void *context, const sinew_field *field, uint32_t slot) {
    const instances *some = context;
    double *homes[SINEW_LANES];
    (void)field;
    find_homes(some, slot, homes);
    return sinew_fetch(some->script, homes, some->batch.count);
}

// Assigns the outputs, and leaves the additions to the caller.
static const uint32_t *run_update(instances some, bool full) {
    const uint32_t *results = sinew_apply_law(some.script, some.table, full, fetch_slot, &some);
    SINEW_EACH_NAMED(sinew_variable, variable, some.table->variable_names) {
        const uint32_t first = variable->field.slot;
        if (variable->field.role != SINEW_OUTPUT || !first || !(full || variable->is_derivative)) continue;
        for (uint32_t slot = first; slot < first + variable->width; slot++) {
            double *homes[SINEW_LANES] = {NULL};
            find_homes(&some, slot, homes);
            if (sinew_is_cell(some.script->model, *homes))
                sinew_assign(some.script, homes, some.batch.count, results[slot]);
        }
    }
    return results;
}

// ---- Calls ----

// NULL unless the call runs single rows of an inlinable law.
static const sinew_table *table_run_by(const sinew_model *model, sinew_call call, bool *full) {
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        if (!sinew_is_inlinable(table)) continue;
        sinew_kernel *const *kernels = table->type->update->one[model->dimensions - 1];
        *full = call.run == kernels[true];
        if ((*full || call.run == kernels[false]) && ((const sinew_batch *)call.data)->type == table->type)
            return table;
    }
    return NULL;
}

size_t sinew_weight_of(const sinew_model *model, sinew_call call) {
    if (call.run == sinew_run_scalar_program) return 2 * ((const sinew_scalar_program *)call.data)->count;
    bool full = false;
    const sinew_table *table = table_run_by(model, call, &full);
    return table ? ((const sinew_batch *)call.data)->count * table->law->graph.nodes.count : 0;
}

static uint32_t fetch_one(sinew_script *script, const double *home) {
    return sinew_fetch(script, (double *const *)&home, 1);
}

static void run_instance(instances one, bool full) {
    const sinew_type *type = one.table->type;
    const uint32_t *results = run_update(one, full);
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        for (uint32_t k = 0; field->role == SINEW_ADD && k < sinew_slots_of(field, one.table->law->dimensions); k++) {
            double *sum = one.batch.columns[field->slot + k];
            sinew_add_to_sum(one.script, sum, (sinew_spot){results[field->slot + k], 0});
            fetch_one(one.script, sum);
        }
}

void sinew_transcribe_call(sinew_script *script, sinew_call call) {
    bool full = false;
    const sinew_table *table = table_run_by(script->model, call, &full);
    const sinew_scalar_program *program = call.data;
    const sinew_batch *batch = call.data;
    for (size_t k = 0; !table && k < program->count; k++) {
        const sinew_instruction *at = &program->instructions[k];
        uint32_t operands[3] = {fetch_one(script, at->a)};
        operands[1] = fetch_one(script, at->b);
        operands[2] = fetch_one(script, at->c);
        sinew_assign(script, &at->out, 1, sinew_add_operation(script, at->opcode, operands));
    }
    for (size_t k = 0; table && k < batch->count; k++)
        run_instance(
            (instances){script,
                        table,
                        {batch->columns + k * table->type->slot_count, NULL, 1, batch->time, false, table->type, NULL}},
            full);
}

// ---- Packs ----

// Elements of a pass that share the lanes of a vector, or one alone.
typedef struct pack {
    sinew_script *script;
    uint32_t count, elements[SINEW_LANES];
} pack;

typedef SINEW_LIST_OF(pack) packs;

typedef struct scribe {
    sinew_model *model;
    sinew_emitter emitter;
    sinew_rates rates;
    uint32_t width, group_size;
    size_t most_nodes;
} scribe;

static uint32_t case_of(const sinew_model *model, const sinew_node *node, uint32_t element) {
    return node->table ? element % model->cases : node->elements[element] / (node->array->count / model->cases);
}

// The first element of each case, then the second of each, and so on. NULL unless all have as many.
static const uint32_t *by_case(sinew_model *model, const sinew_pass *pass) {
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, pass->count);
    uint32_t *counts = SINEW_NEW(&model->scratch, uint32_t, model->cases);
    for (size_t k = 0; k < pass->count; k++) {
        const uint32_t element = sinew_pass_element(pass, k), own = case_of(model, pass->node, element);
        if (counts[own] == pass->count / model->cases) return NULL;
        elements[counts[own]++ * model->cases + own] = element;
    }
    return elements;
}

// Less than a block would wait longer for its lanes to be moved than it gains by them. None if the pass does not suit.
static packs pack_up(const scribe *work, sinew_pass pass) {
    sinew_model *model = work->model;
    packs all = {0};
    const uint32_t width = pass.count < SINEW_LANES ? 1 : work->width;
    if (pass.count > work->most_nodes * width * work->rates.count) return all;
    if (model->cases && !(pass.elements = by_case(model, &pass))) return all;
    for (size_t first = 0; first < pass.count; first += width) {
        pack next = {.script = &work->rates.scripts[model->cases ? first % model->cases / work->group_size : 0]};
        for (; next.count < width && first + next.count < pass.count; next.count++)
            next.elements[next.count] = sinew_pass_element(&pass, first + next.count);
        SINEW_APPEND(&model->scratch, all, next);
    }
    return all;
}

static bool has_room(const scribe *work) {
    return work->rates.scripts->graph.nodes.count <= work->most_nodes;
}

// ---- All the rates ----

static void run_wire(const sinew_node *wire, const pack *some) {
    sinew_script *script = some->script;
    double *cells = script->model->state.cells, *homes[SINEW_LANES];
    uint32_t *nodes = SINEW_NEW(script->graph.arena, uint32_t, wire->terms.count);
    for (size_t k = 0; k < wire->terms.count; k++) {
        sinew_term *term = wire->terms.items[k];
        uint32_t operands[3] = {0};
        for (int j = 0; term->kind == SINEW_OPERATION && j < sinew_operations[term->opcode].arity; j++)
            operands[j] = nodes[term->operands[j]->position - 1];
        for (size_t lane = 0; term->kind != SINEW_OPERATION && lane < some->count; lane++)
            homes[lane] = term->kind == SINEW_NUMBER ? &term->number
                          : term->kind == SINEW_DATA ? (double *)&term->data[some->elements[lane]]
                                                     : &cells[sinew_cell_loaded(term, some->elements[lane])];
        nodes[k] = term->kind == SINEW_OPERATION ? sinew_add_operation(script, term->opcode, operands)
                                                 : sinew_fetch(script, homes, some->count);
    }
    for (size_t component = 0; component < wire->width; component++) {
        for (size_t lane = 0; lane < some->count; lane++)
            homes[lane] = &cells[wire->targets[some->elements[lane]] + component * wire->stride];
        sinew_assign(script, homes, some->count, nodes[wire->results[component]->position - 1]);
    }
}

// The laws run pack by pack, but each sum gets its additions in the order in which the plan makes them.
static void run_rows(scribe *work, const sinew_pass *pass, packs all) {
    typedef struct outcome {
        sinew_script *script;
        const uint32_t *results;
        uint32_t lane;
    } outcome;
    const sinew_table *table = pass->node->table;
    outcome *by_row = SINEW_NEW(&work->model->scratch, outcome, table->rows);
    for (const pack *some = all.items; some < all.items + all.count; some++) {
        sinew_block rows[SINEW_LANES] = {{0}};
        sinew_call calls[2];
        if (!has_room(work)) return;
        for (size_t lane = 0; lane < some->count; lane++) rows[lane].row = some->elements[lane];
        sinew_emit_rows(&work->emitter, pass->node, rows, some->count, calls);
        const uint32_t *results =
            run_update((instances){some->script, table, *(const sinew_batch *)calls->data}, pass->full);
        for (uint32_t lane = 0; lane < some->count; lane++)
            by_row[some->elements[lane]] = (outcome){some->script, results, lane};
    }
    const sinew_additions additions = sinew_list_additions(&work->emitter, pass);
    for (size_t k = 0; k < additions.count; k++) {
        const sinew_addition *each = &additions.items[k];
        const outcome *own = &by_row[each->row];
        const uint32_t node = sinew_add_operation(own->script, each->negated ? SINEW_OP_NEGATE : SINEW_OP_COPY,
                                                  (uint32_t[3]){own->results[each->slot]});
        sinew_add_to_sum(own->script, each->sum, (sinew_spot){node, own->lane});
    }
}

static bool run_pass(scribe *work, const sinew_pass *pass) {
    const sinew_node *node = pass->node;
    if (!pass->needed || node->kind == SINEW_ORDER_NODE || pass->count == 0) return true;
    if (node->kind != SINEW_WIRE_NODE && node->kind != SINEW_UPDATE_NODE) return false;
    if (node->table && pass->count >= SINEW_LANES && !sinew_is_inlinable(node->table)) return false;
    const packs all = pack_up(work, *pass);
    if (node->table && all.count > 0) run_rows(work, pass, all);
    for (size_t k = 0; !node->table && k < all.count && has_room(work); k++) run_wire(node, &all.items[k]);
    return all.count > 0 && has_room(work);
}

// Declares the states; or at the end, fetches their rates.
static bool visit_states(const scribe *work, sinew_table *table, size_t *visited, bool at_end) {
    const packs all = pack_up(work, (sinew_pass){.node = table->finishing, .count = table->rows});
    SINEW_EACH_NAMED(sinew_variable, state, table->variable_names)
        for (size_t k = 0; state->field.role == SINEW_STATE && k < state->width * all.count; k++) {
            const pack *some = &all.items[k % all.count];
            sinew_script *script = some->script;
            double *homes[SINEW_LANES];
            for (size_t lane = 0; lane < some->count; lane++)
                homes[lane] = &work->model->state.cells[sinew_cell_of(at_end ? state->derivative : state,
                                                                      (uint32_t)(k / all.count), some->elements[lane])];
            const uint32_t rate = at_end ? sinew_fetch(script, homes, some->count) : 0;
            if (script->stepping && !at_end) sinew_declare_state(script, homes, some->count);
            if (script->stepping && at_end) script->states.items[visited[script - work->rates.scripts]++].since = rate;
        }
    return all.count > 0 && has_room(work);
}

static bool visit_all_states(const scribe *work, bool at_end) {
    size_t *visited = SINEW_NEW(&work->model->scratch, size_t, work->rates.count);
    for (size_t k = 0; k < work->model->graph->tables.count; k++) {
        sinew_table *table = work->model->graph->tables.items[k];
        if (table->finishing && !visit_states(work, table, visited, at_end)) return false;
    }
    return true;
}

// In a sweep, with groups of that many cases.
static sinew_rates transcribe(sinew_plan *plan, const sinew_script *like, uint32_t group_size, size_t most_nodes) {
    sinew_model *model = plan->model;
    scribe work = {.model = model,
                   .emitter = {.model = model, .arena = &model->scratch, .isa = plan->isa},
                   .width = sinew_width_for(plan->isa),
                   .group_size = group_size,
                   .most_nodes = most_nodes};
    work.rates.count = model->cases ? model->cases / group_size : 1;
    work.rates.scripts = SINEW_NEW(&model->scratch, sinew_script, work.rates.count);
    for (size_t k = 0; k < work.rates.count; k++) {
        sinew_script *script = &work.rates.scripts[k];
        *script = sinew_make_script(model);
        script->of_rates = true, script->stepping = like->stepping, script->folding = like->folding;
    }
    bool suits = visit_all_states(&work, false);
    for (size_t k = 0; suits && k < plan->passes.count; k++) suits = run_pass(&work, &plan->passes.items[k]);
    suits = suits && visit_all_states(&work, true);
    for (size_t k = 1; suits && k < work.rates.count; k++)
        suits = sinew_are_alike(work.rates.scripts, &work.rates.scripts[k]);
    return suits ? work.rates : (sinew_rates){0};
}

// A library's function is cheaper over a long column than vector by vector, and the rest may not make up for that.
static bool lives_in_library(const sinew_plan *plan, sinew_rates rates) {
    enum { SHORT_COLUMN = 64, NODES_TO_REPAY_CALL = 24 };
    const sinew_graph *graph = &rates.scripts->graph;
    size_t calls = 0, longest = 0;
    for (size_t k = 0; k < plan->passes.count; k++)
        if (plan->passes.items[k].count > longest) longest = plan->passes.items[k].count;
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        calls += graph->nodes.items[node].kind == SINEW_GRAPH_OPERATION && sinew_is_wide(rates.scripts, node) &&
                 !sinew_operations[graph->nodes.items[node].opcode].law;
    return longest > SHORT_COLUMN && calls * NODES_TO_REPAY_CALL > graph->nodes.count;
}

// Up to some dozens of vectors a script gains by its registers. Past that, it spills them all and is slower than loops.
static bool has_long_column(const sinew_model *model, sinew_isa isa) {
    const uint32_t most = isa == SINEW_AVX512 ? 256 : 128;
    for (size_t k = 0; k < model->graph->tables.count; k++)
        if (model->graph->tables.items[k]->links.count == 0 && model->graph->tables.items[k]->rows > most) return true;
    return false;
}

// A group of a sweep's cases has as many vectors as there is room for, so that one fills the waits of another.
sinew_rates sinew_transcribe_rates(sinew_plan *plan, const sinew_script *like, size_t most_nodes) {
    enum { MOST_VECTORS = 4 };
    const sinew_model *model = plan->model;
    const uint32_t width = sinew_width_for(plan->isa);
    sinew_rates rates = {0};
    if (model->graph->tile_count > 1 || model->graph->states_end == SINEW_FIRST_STATE) return rates;
    if (!model->cases && has_long_column(model, plan->isa)) return rates;
    for (uint32_t vectors = model->cases ? MOST_VECTORS : 1; vectors > 0 && rates.count == 0; vectors /= 2)
        if (model->cases % (vectors * width) == 0)
            rates = transcribe(plan, like, vectors * width, most_nodes / vectors);
    return rates.count > 0 && lives_in_library(plan, rates) ? (sinew_rates){0} : rates;
}
