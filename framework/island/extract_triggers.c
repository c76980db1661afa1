// The triggers, breaks and followers of an island's rows.
#include "island/extract.h"
#include "model/cells.h"
#include "model/hooks/breaks.h"
#include "model/hooks/following.h"
#include "model/hooks/hook.h"

// Of the whole's element of an expression.
static uint32_t vertex_of(const sinew_extractor *job, const sinew_node *node, uint32_t element) {
    return sinew_vertex_writing(job->work, node->targets[element]);
}

// ---- Formulas ----

// In the island a wire computes those.
static bool loads_followed(const sinew_extractor *job, const uint32_t *cells, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (cells[k] >= job->island->graph->variables_end && sinew_is_state(job->whole, job->origins.items[cells[k]]))
            return true;
    return false;
}

static bool reads_followed(const sinew_extractor *job, const sinew_node *node) {
    for (size_t k = 0; k < node->terms.count; k++)
        if (loads_followed(job, node->terms.items[k]->cells, sinew_load_count(node, node->terms.items[k]))) return true;
    return node->starts && loads_followed(job, node->sources, node->starts[node->count]);
}

// NULL if the island has none of its elements.
static sinew_node *own_node(const sinew_extractor *job, const sinew_node *from) {
    const uint32_t index = sinew_node_at(job->work, vertex_of(job, from, 0));
    size_t low = 0, high = job->vertices.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (job->vertices.items[middle].key < job->work->node_firsts[index])
            low = middle + 1;
        else
            high = middle;
    }
    return low < job->vertices.count && job->vertices.items[low].key < job->work->node_firsts[index + 1]
               ? job->nodes[index]
               : NULL;
}

static sinew_formula *own_formula(const sinew_extractor *job, const sinew_formula *from) {
    sinew_arena *build = &job->island->build;
    const uint32_t index = sinew_node_at(job->work, vertex_of(job, from->wire, 0));
    if (job->formulas[index]) return job->formulas[index];
    sinew_formula *formula = job->formulas[index] = SINEW_NEW(build, sinew_formula, 1);
    *formula = (sinew_formula){.wire = job->nodes[index], .needs_evaluation = from->needs_evaluation};
    for (size_t k = 0; k < from->nodes.count; k++) {
        sinew_node *node = own_node(job, from->nodes.items[k]);
        if (!node) continue;
        SINEW_APPEND(build, formula->nodes, node);
        formula->needs_evaluation |= reads_followed(job, node);
    }
    SINEW_APPEND(build, job->island->graph->triggers->formulas, formula);
    return formula;
}

// ---- Acts ----

// `acts` has those of each of the island's arrays, by element. A sample has an act of its own.
static sinew_act *own_act(const sinew_extractor *job, sinew_act **acts, const sinew_act *from) {
    sinew_model *island = job->island;
    const sinew_ref ref = sinew_extracted_ref(job, from->array, from->element);
    sinew_array *array = island->graph->arrays.items[ref.array];
    sinew_table *table = array->table;
    if (!from->is_sample && !acts[ref.array]) acts[ref.array] = SINEW_NEW(&island->build, sinew_act, array->count);
    sinew_act *act = from->is_sample ? SINEW_NEW(&island->build, sinew_act, 1) : &acts[ref.array][ref.element];
    if (act->array) return act;
    if (from->hook && !table->tick) table->tick = sinew_table_node(island, table, SINEW_HOOK_NODE, NULL);
    sinew_target *targets = SINEW_NEW(&island->build, sinew_target, from->target_count);
    for (size_t k = 0; k < from->target_count; k++) {
        const sinew_target *target = &from->targets[k];
        const uint32_t cell = job->cells[target->cell];
        targets[k] =
            (sinew_target){cell, job->places[vertex_of(job, target->formula->wire, target->element)], target->component,
                           sinew_variable_at(island, cell), own_formula(job, target->formula)};
    }
    *act = *from;
    act->array = array, act->element = ref.element, act->targets = targets, act->causes = 0;
    act->hook = from->hook ? table->tick : NULL;
    act->is_ghost = sinew_is_ghost(job, sinew_vertex_of(job->work, from->array, from->element));
    act->tally = job->cells[from->tally];
    if (act->is_sample) SINEW_APPEND(&island->build, island->graph->triggers->samples, act);
    return act;
}

static sinew_cue own_cue(const sinew_extractor *job, sinew_act **acts, sinew_cue cue) {
    cue.act = own_act(job, acts, cue.act);
    cue.memory = job->cells[cue.memory];
    if (cue.naming)
        cue.source = sinew_extracted_ref(job, job->whole->graph->arrays.items[cue.source.array], cue.source.element);
    return cue;
}

// Its wire must name the island's elements, since the acts are found by them.
static void add_condition(const sinew_extractor *job, sinew_act **acts, const sinew_condition *from) {
    sinew_model *island = job->island;
    sinew_condition condition = *from;
    condition.formula = own_formula(job, from->formula);
    sinew_node *wire = (sinew_node *)condition.formula->wire;
    const uint32_t first = vertex_of(job, from->formula->wire, 0);
    uint32_t *elements = (uint32_t *)wire->elements, *memory = SINEW_NEW(&island->build, uint32_t, wire->count);
    for (size_t k = 0; k < wire->count; k++) {
        const uint32_t element = sinew_vertex_writing(job->work, job->origins.items[wire->targets[k]]) - first;
        const sinew_act *act = own_act(job, acts, &from->acts[elements[k]]);
        memory[k] = job->cells[from->memory[element]];
        elements[k] = act->element;
        wire->array = act->array;
    }
    condition.count = wire->count, condition.first = island->graph->triggers->guard_count;
    condition.acts = acts[wire->array->id];
    condition.memory = memory, condition.memory_stride = wire->array->table->stride;
    island->graph->triggers->guard_count += condition.guards.count * condition.count;
    SINEW_APPEND(&island->build, island->graph->triggers->conditions, condition);
}

// ---- All that is attached to the rows ----

static void add_breaks(const sinew_extractor *job, sinew_breaks breaks) {
    sinew_model *island = job->island;
    const sinew_ref ref = sinew_extracted_ref(job, breaks.array, breaks.element);
    breaks.array = island->graph->arrays.items[ref.array], breaks.element = ref.element;
    SINEW_APPEND(&island->build, island->graph->breaks, sinew_duplicate(&island->build, &breaks, 1, sizeof breaks));
}

static void add_following(const sinew_extractor *job, sinew_following following) {
    sinew_model *island = job->island;
    sinew_module *module = &following.module;
    const sinew_ref ref = sinew_extracted_ref(job, module->array, module->element);
    if (sinew_is_ghost(job, sinew_vertex_of(job->work, module->array, module->element)))
        following.data = sinew_ghost_data(job, module->array, module->element);
    module->model = island, module->array = island->graph->arrays.items[ref.array], module->element = ref.element;
    SINEW_APPEND(&island->build, island->graph->followings,
                 sinew_duplicate(&island->build, &following, 1, sizeof following));
}

static void add_attached(const sinew_extractor *job, sinew_act **acts, sinew_attachment_kind kind, uint32_t index) {
    const sinew_model *whole = job->whole;
    sinew_arena *build = &job->island->build;
    if (kind == SINEW_HAS_BREAKS) add_breaks(job, *whole->graph->breaks.items[index]);
    if (kind == SINEW_HAS_FOLLOWING) add_following(job, *whole->graph->followings.items[index]);
    if (kind > SINEW_HAS_CONDITION) return;
    sinew_triggers *triggers = sinew_triggers_of(job->island);
    if (kind == SINEW_HAS_TICK)
        SINEW_APPEND(build, triggers->ticks, own_cue(job, acts, whole->graph->triggers->ticks.items[index]));
    if (kind == SINEW_HAS_ALARM)
        SINEW_APPEND(build, triggers->alarms, own_cue(job, acts, whole->graph->triggers->alarms.items[index]));
    if (kind == SINEW_HAS_CONDITION) add_condition(job, acts, &whole->graph->triggers->conditions.items[index]);
}

void sinew_extract_triggers(sinew_extractor *job) {
    const sinew_work *work = job->work;
    sinew_arena *scratch = &job->whole->scratch;
    SINEW_LIST_OF(sinew_keyed) found = {0};
    for (size_t k = 0; k < job->vertices.count && job->vertices.items[k].key < work->row_count; k++) {
        const uint32_t row = (uint32_t)job->vertices.items[k].key;
        for (uint32_t next = sinew_is_boundary(job, row) ? 0 : work->first_attachment[row]; next;) {
            const sinew_attachment *each = &work->attachments.items[next - 1];
            if (each->kind > SINEW_SETS)
                SINEW_APPEND(scratch, found, (sinew_keyed){(uint64_t)each->kind << 32 | each->index, 0});
            next = each->next;
        }
    }
    sinew_sort(scratch, found.items, found.count);
    sinew_act **acts = SINEW_NEW(scratch, sinew_act *, job->island->graph->arrays.count);
    for (size_t k = 0; k < found.count; k++)
        if (k == 0 || found.items[k].key != found.items[k - 1].key)
            add_attached(job, acts, (sinew_attachment_kind)(found.items[k].key >> 32), (uint32_t)found.items[k].key);
}
