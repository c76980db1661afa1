// The weights of one element whose law is opaque or may iterate, or is at a place where the chain rule fails.
#include "derive/local.h"
#include "law/difference.h"
#include "plan/group.h"

#include <float.h>

typedef struct element {
    sinew_linearized *graph;
    const sinew_local_function *local;
    sinew_arena *scratch;
    double *inputs, *values, *weights;
    const uint32_t *cells; // by input
    bool is_flat;          // at its jumps
    bool may_iterate;
    bool *smooth; // if so, by result
} element;

// ---- Running it ----

static void run_graph(void *context, double *results) {
    const element *work = context;
    sinew_graph own = work->local->graph;
    own.nodes.count = work->local->own_nodes;
    sinew_evaluate_graph(&own, 0, work->inputs, work->values);
    for (size_t k = 0; k < work->local->result_count; k++) results[k] = work->values[work->local->results[k]];
}

static void run_update(void *context, double *results) {
    const element *work = context;
    const sinew_law *law = work->local->pass->node->table->law;
    sinew_run_update(law->type, law->dimensions, work->inputs);
    for (size_t k = 0; k < work->local->result_count; k++) results[k] = work->inputs[work->local->results[k]];
}

static void run_group(void *context, double *results) {
    const element *work = context;
    const sinew_local_function *local = work->local;
    double *cells = work->graph->plan->model->state.cells;
    for (size_t k = 0; k < local->result_count; k++) {
        work->values[k] = cells[local->targets[k]];
        cells[local->targets[k]] = 0;
    }
    sinew_run_calls(&local->group, 1);
    for (size_t k = 0; k < local->result_count; k++) {
        results[k] = cells[local->targets[k]];
        cells[local->targets[k]] = work->values[k];
    }
}

// ---- An opaque law that gives its tangents ----

static void find_tangent(const element *work, const double *self, uint32_t input, double *results) {
    const sinew_law *law = work->local->pass->node->table->law;
    const sinew_type *type = law->type;
    double *change = SINEW_NEW(work->scratch, double, type->slot_count);
    change[input] = 1;
    sinew_complete_struct(type, law->dimensions, change);
    sinew_tangent_of(type)(self, change, NULL);
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        for (uint32_t k = 0; field->opposes && k < sinew_slots_of(field, law->dimensions); k++)
            change[field->slot + k] = -change[field->opposes + k];
    for (size_t k = 0; k < work->local->result_count; k++) results[k] = change[work->local->results[k]];
}

static void find_group_tangent(const element *work, uint32_t input, double *results) {
    const sinew_local_function *local = work->local;
    double *changes = work->graph->changes;
    const sinew_arena mark = *work->scratch;
    changes[work->cells[input]] = 1;
    sinew_run_group_tangent(local->group, (sinew_group_changes){changes, 1});
    changes[work->cells[input]] = 0;
    sinew_rewind(work->scratch, mark);
    for (size_t k = 0; k < local->result_count; k++) {
        results[k] = changes[local->targets[k]];
        changes[local->targets[k]] = 0;
    }
}

// Returns whether that settles the weights.
static bool take_tangents(const element *work) {
    const sinew_local_function *local = work->local;
    const sinew_table *table = local->pass->node->table;
    double *self = sinew_duplicate(work->scratch, work->inputs, local->input_count, sizeof *self);
    if (table) {
        sinew_run_update(table->type, table->law->dimensions, self);
        sinew_complete_struct(table->type, table->law->dimensions, self);
    }
    const size_t ranks = local->partials.count / local->result_count;
    double nan_check = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const uint32_t input = local->partials.items[rank].input;
        if (table)
            find_tangent(work, self, input, work->values);
        else
            find_group_tangent(work, input, work->values);
        for (size_t k = 0; k < local->result_count; k++)
            nan_check += 0 * (work->weights[k * ranks + rank] = work->values[k]);
    }
    return nan_check == 0;
}

// ---- An opaque law, along the path that these inputs take ----

// Returns whether that settles the weights.
static bool differentiate_path(const element *work) {
    const sinew_local_function *local = work->local;
    sinew_law path = sinew_trace_path(local->pass->node->table->law, work->inputs, work->scratch);
    if (path.opaque) return false;
    uint32_t *results = SINEW_NEW(work->scratch, uint32_t, local->result_count);
    for (size_t k = 0; k < local->result_count; k++) results[k] = path.results[local->results[k]];
    sinew_rules *rules = &work->graph->rules;
    const uint32_t boundary = sinew_on_boundary(rules, &path.graph, path.graph.nodes.count, local->dependent);
    const sinew_partials found =
        sinew_differentiate(rules, &path.graph, results, local->result_count, local->dependent);
    double *values = SINEW_NEW(work->scratch, double, path.graph.nodes.count);
    sinew_evaluate_graph(&path.graph, 0, work->inputs, values);
    double nan_check = values[boundary];
    for (size_t k = 0; k < local->partials.count; k++) {
        const sinew_partial *wanted = &local->partials.items[k];
        work->weights[k] = 0;
        for (const sinew_partial *each = found.items; each < found.items + found.count; each++)
            if (each->result == wanted->result && each->input == wanted->input) work->weights[k] = values[each->node];
        nan_check += 0 * work->weights[k];
    }
    for (size_t k = 0; nan_check != 0 && work->may_iterate && k < local->partials.count; k++) work->weights[k] = NAN;
    return nan_check == 0;
}

// ---- Differences ----

static bool contradicts(const element *work, uint32_t result, double slope, double exact) {
    if (work->may_iterate) return work->smooth[result] && fabs(slope - exact) > 1e-3 * fabs(exact);
    if (work->is_flat && isnan(slope)) return false;
    return work->graph->closely && !(fabs(slope - exact) <= 1e-6 * fabs(exact));
}

// An exact weight stands unless a difference contradicts it.
static void take_slopes(const element *work, uint32_t input, size_t rank, const double *slopes) {
    const sinew_local_function *local = work->local;
    const bool dense = local->own_nodes == 0; // so that `rank`, the input's place among the dependent ones, finds it
    const size_t step = dense ? local->partials.count / local->result_count : 1;
    for (size_t k = dense ? rank : 0; k < local->partials.count; k += step) {
        if (local->partials.items[k].input != input) continue;
        const uint32_t result = local->partials.items[k].result;
        const double slope = slopes[result], exact = work->weights[k];
        if (!isfinite(exact) || contradicts(work, result, slope, exact)) work->weights[k] = slope;
    }
}

static void difference(element *work, double least) {
    const sinew_local_function *local = work->local;
    const bool closely = work->graph->closely;
    void (*run)(void *, double *) = local->own_nodes > 0 ? run_graph : local->group.run ? run_group : run_update;
    sinew_black_box box = sinew_open_black_box(run, work, local->result_count, work->scratch);
    if (run == run_update) box.precision = 4 * FLT_EPSILON; // nothing says that it works in doubles
    double *slopes = SINEW_NEW(work->scratch, double, local->result_count);
    work->smooth = SINEW_NEW(work->scratch, bool, local->result_count);
    for (int round = 0; round <= closely; round++)
        for (uint32_t input = 0, rank = 0; input < local->input_count; rank += local->dependent[input++]) {
            if (!(work->graph->traits[work->cells[input]] & (closely ? SINEW_MOVING : SINEW_DEPENDENT))) continue;
            double *place = local->group.run ? sinew_address_of(work->graph, work->cells[input]) : &work->inputs[input];
            if (round == 0)
                sinew_difference_quickly(&box, place, least, slopes);
            else if (work->may_iterate)
                sinew_difference_broadly(&box, place, least, slopes, work->smooth);
            else
                sinew_difference_closely(&box, place, slopes);
            if (round == closely) take_slopes(work, input, rank, slopes);
        }
}

// Of the inputs that move, in no simple ratio.
static double *choose_steps(const element *work, double share, double least) {
    double *steps = SINEW_NEW(work->scratch, double, work->local->input_count);
    for (size_t k = 0; k < work->local->input_count; k++)
        if (work->graph->traits[work->cells[k]] & SINEW_MOVING)
            steps[k] = share * (1 + sin((double)k) / 2) * (work->inputs[k] != 0 ? fabs(work->inputs[k]) : least);
    return steps;
}

// Moves the inputs from `first` up to `end`.
static void run_both_sides(const element *work, const double *steps, size_t first, size_t end, double *above,
                           double *below) {
    element moved = *work;
    moved.inputs = sinew_duplicate(work->scratch, work->inputs, work->local->input_count, sizeof *work->inputs);
    for (int side = -1; side <= 1; side += 2) {
        for (size_t k = first; k < end; k++) moved.inputs[k] = work->inputs[k] + side * steps[k];
        run_graph(&moved, side > 0 ? above : below);
    }
}

// By result: the slope along all those steps at once, less the slopes along each. It is 0 if that is slight.
static const double *find_excess(const element *work, double share, double least) {
    const size_t count = work->local->result_count, inputs = work->local->input_count;
    const double *steps = choose_steps(work, share, least);
    double *excess = SINEW_NEW(work->scratch, double, 4 * count), *noise = excess + count;
    double *above = noise + count, *below = above + count;
    for (size_t input = 0; input <= inputs; input++) {
        const bool all = input == inputs;
        if (!all && steps[input] == 0) continue;
        run_both_sides(work, steps, all ? 0 : input, all ? inputs : input + 1, above, below);
        for (size_t k = 0; k < count; k++) {
            excess[k] += (all ? 1 : -1) * (above[k] - below[k]);
            noise[k] += 1e-3 * fabs(above[k] - below[k]) + 1e-13 * fabs(above[k]);
        }
    }
    for (size_t k = 0; k < count; k++) excess[k] = fabs(excess[k]) > noise[k] ? excess[k] / share : 0;
    return excess;
}

// A damper between points that coincide has no slope by either position or velocity alone, but acts when both move.
// Terms of a higher order do so too, but they fade with the step.
static void check_additive(const element *work, double least) {
    const double *far = find_excess(work, 1e-5, least), *near = find_excess(work, 1e-6, least);
    for (size_t k = 0; k < work->local->partials.count; k++) {
        const sinew_partial *partial = &work->local->partials.items[k];
        if (work->graph->traits[work->cells[partial->input]] & SINEW_MOVING &&
            fabs(near[partial->result] - far[partial->result]) < 1e-2 * fabs(far[partial->result]))
            work->weights[k] = NAN;
    }
}

// A corner may last, and lie in inputs that do not move. Then one difference along all that do bears the weights out.
static bool confirm_weights(const element *work, double least) {
    const sinew_local_function *local = work->local;
    const size_t count = local->result_count;
    const double *steps = choose_steps(work, 1e-6, least);
    double *above = SINEW_NEW(work->scratch, double, 4 * count);
    double *below = above + count, *expected = below + count, *sizes = expected + count;
    run_both_sides(work, steps, 0, local->input_count, above, below);
    for (size_t k = 0; k < local->partials.count; k++) {
        const sinew_partial *partial = &local->partials.items[k];
        const double rise = steps[partial->input] != 0 ? 2 * steps[partial->input] * work->weights[k] : 0;
        expected[partial->result] += rise, sizes[partial->result] += fabs(rise);
    }
    for (size_t k = 0; k < count; k++)
        if (!(fabs(above[k] - below[k] - expected[k]) < 1e-5 * sizes[k] + 1e-15 * fabs(above[k]) + DBL_MIN))
            return false;
    return true;
}

void sinew_difference_element(sinew_linearized *graph, const sinew_local_function *local, size_t index, double least) {
    if (local->partials.count == 0) return;
    sinew_arena *scratch = &graph->plan->model->scratch, mark = *scratch;
    const sinew_node *node = local->pass->node;
    const sinew_table *table = node->table;
    const bool has_tangent = local->own_nodes == 0 && sinew_tangent_of((table ? table : node->member->table)->type);
    element work = {.graph = graph,
                    .local = local,
                    .scratch = scratch,
                    .inputs = SINEW_NEW(scratch, double, local->input_count),
                    .values = SINEW_NEW(scratch, double, local->own_nodes + local->result_count),
                    .weights = SINEW_NEW(scratch, double, local->partials.count),
                    .cells = local->cells + index * local->input_count,
                    .may_iterate = table && table->law->may_iterate && !has_tangent};
    for (size_t k = 0; graph->flat && k < graph->flat->count; k++) work.is_flat |= graph->flat->items[k] == node;
    for (size_t k = 0; k < local->input_count; k++) work.inputs[k] = *sinew_input_of(graph, local, index, k);
    for (size_t k = 0; k < local->partials.count; k++)
        work.weights[k] = local->own_nodes > 0 ? *sinew_weight_at(local, index, k) : NAN;
    const bool has_path = graph->closely && table && local->own_nodes == 0 && table->law->has_paths;
    const bool settled =
        has_tangent ? take_tangents(&work) : has_path && differentiate_path(&work) && !work.may_iterate;
    if (!settled && !(graph->for_steps && local->own_nodes > 0 && confirm_weights(&work, least)))
        difference(&work, least);
    if (graph->strictly && local->own_nodes > 0) check_additive(&work, least);
    for (size_t k = 0; k < local->partials.count; k++)
        if (isnan(*sinew_weight_at(local, index, k) = work.weights[k]) && (!graph->slopeless || local->own_nodes == 0))
            graph->slopeless = node;
    sinew_rewind(scratch, mark);
}
