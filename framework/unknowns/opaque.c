// A result of an opaque law, or a derivative of one. A law that can be traced along the path that its inputs take gives
// them exactly. Any other is differenced.
#include "law/difference.h"
#include "unknowns/system.h"

// A difference moves a number in proportion to at least this.
static const double least_move = 1e-2;

typedef struct opaque_call {
    const sinew_unknowns *system;
    uint32_t quantity;
    const bool *wanted; // by input: its partial
} opaque_call;

typedef struct trial {
    const sinew_variant *variant;
    const sinew_law *law;
    sinew_arena *scratch;
    uint32_t slot, order;
    bool of_size;
    double *inputs; // by index of a form
    double *slots;
} trial;

static bool follow_path(const opaque_call *call, const trial *work) {
    const sinew_quantity *own = sinew_quantity_at(call->system, call->quantity);
    const uint32_t slots = own->variant->slot_count, *inputs = own->result->inputs;
    const sinew_law path = work->law->has_paths ? sinew_trace_path(work->law, work->inputs, work->scratch) : *work->law;
    if (path.opaque) return false;
    uint8_t *traits = SINEW_NEW(work->scratch, uint8_t, slots);
    for (uint32_t k = 0; k < slots; k++) traits[k] = own->variant->traits[k] == SINEW_MOVES ? SINEW_MOVES : SINEW_STAYS;
    sinew_rules rules = sinew_make_rules(work->scratch);
    sinew_variant variant = sinew_make_variant(&rules, &path.graph, path.results, traits, slots, NULL);
    const uint32_t node = sinew_result_of(&variant, own->result->node)->node;
    bool *moves = SINEW_NEW(work->scratch, bool, (size_t)SINEW_ORDERS *slots);
    for (uint32_t k = 0; k < own->result->count; k++) moves[inputs[k]] = call->wanted[k];
    const sinew_partials partials = sinew_differentiate(&rules, &variant.graph, &node, 1, moves);
    double *values = SINEW_NEW(work->scratch, double, variant.graph.nodes.count),
           *slopes = SINEW_NEW(work->scratch, double, (size_t)SINEW_ORDERS *slots);
    sinew_evaluate_graph(&variant.graph, 0, work->inputs, values);
    for (size_t k = 0; k < partials.count; k++) slopes[partials.items[k].input] = values[partials.items[k].node];
    *own->value = values[node];
    for (uint32_t k = 0; k < own->result->count; k++)
        if (call->wanted[k]) call->system->partials[call->system->starts.items[call->quantity] + k] = slopes[inputs[k]];
    return true;
}

// ---- Differences ----

// Along the line that the rates of the inputs give.
static double value_at(const trial *work, double time) {
    const size_t count = work->variant->slot_count;
    for (size_t k = 0; k < count; k++) {
        const double change = time * work->inputs[count + k];
        work->slots[k] = change != 0 ? work->inputs[k] + change : work->inputs[k];
    }
    sinew_run_update(work->law->type, work->law->dimensions, work->slots);
    return work->slots[work->slot];
}

static void run_law(void *context, double *result) {
    *result = value_at(context, 0);
}

// Five-point differences over ever shorter times, of which the two that agree best count.
static double find_bend(const trial *work) {
    enum { LEVELS = 8 };
    const uint32_t slots = work->variant->slot_count;
    double reach = least_move, speed = 0, best = 0, doubt = INFINITY, previous = NAN;
    for (uint32_t k = 1; k < slots; k++)
        if (work->inputs[slots + k] != 0)
            reach = fmax(reach, fabs(work->inputs[k])), speed = fmax(speed, fabs(work->inputs[slots + k]));
    double time = 0.1 * fmin(reach / speed, fmax(fabs(*work->inputs), 1));
    for (int level = 0; level < LEVELS && doubt > 0; level++) {
        const double near = value_at(work, time) + value_at(work, -time),
                     far = value_at(work, 2 * time) + value_at(work, -2 * time);
        const double bend = (16 * near - far - 30 * value_at(work, 0)) / (12 * time * time);
        if (fabs(bend - previous) < doubt) doubt = fabs(bend - previous), best = bend;
        previous = bend;
        time /= 4;
    }
    return best;
}

static double slope_of(void (*run)(void *, double *), trial *work, double *input, bool closely) {
    const sinew_black_box box = sinew_open_black_box(run, work, 1, work->scratch);
    double quick = 0, close = NAN;
    sinew_difference_quickly(&box, input, least_move, &quick);
    if (closely) sinew_difference_closely(&box, input, &close);
    return isnan(close) ? quick : close;
}

// Term by term, so that it is exactly linear in the highest derivatives.
static void run_derivative(void *context, double *result) {
    trial *work = context;
    const uint32_t slots = work->variant->slot_count;
    *result = work->order == 0 ? value_at(work, 0) : work->order == 2 ? find_bend(work) : 0;
    if (work->of_size) *result = fabs(*result);
    for (uint32_t k = 0; (work->order > 0 || work->of_size) && k < slots; k++) {
        const double change = work->variant->traits[k] == SINEW_MOVES ? work->inputs[work->order * slots + k] : 0;
        const double term = change != 0 ? change * slope_of(run_law, work, &work->inputs[k], !work->of_size) : 0;
        *result += work->of_size ? fabs(term) : term;
    }
}

// The highest derivative of an input has the partial that the value has by that input.
static void difference(const opaque_call *call, trial *work) {
    const sinew_quantity *own = sinew_quantity_at(call->system, call->quantity);
    const uint32_t slots = own->variant->slot_count;
    run_derivative(work, own->value);
    for (uint32_t k = 0; k < own->result->count; k++) {
        const uint32_t input = own->result->inputs[k];
        const bool highest = input / slots == work->order;
        if (call->wanted[k])
            call->system->partials[call->system->starts.items[call->quantity] + k] = slope_of(
                highest ? run_law : run_derivative, work, &work->inputs[highest ? input % slots : input], highest);
    }
}

static void run_opaque(const void *data) {
    const opaque_call *call = data;
    const sinew_unknowns *system = call->system;
    const sinew_quantity *own = sinew_quantity_at(system, call->quantity);
    const uint32_t slots = own->variant->slot_count, first = system->starts.items[call->quantity];
    sinew_arena *scratch = &system->model->scratch, mark = *scratch;
    trial work = {.variant = own->variant,
                  .law = own->variant->opaque,
                  .scratch = scratch,
                  .slot = own->result->node % slots,
                  .order = own->form % SINEW_ORDERS,
                  .of_size = own->form >= SINEW_ORDERS,
                  .inputs = SINEW_NEW(scratch, double, (size_t)SINEW_FORMS *slots),
                  .slots = SINEW_NEW(scratch, double, slots)};
    SINEW_EACH_EDGE(edge, system, call->quantity)
    work.inputs[own->result->inputs[edge - first]] = *sinew_quantity_at(system, system->inputs.items[edge])->value;
    memcpy(work.inputs + (size_t)SINEW_ORDERS * slots, work.inputs, (size_t)SINEW_ORDERS * slots * sizeof(double));
    if (!follow_path(call, &work)) difference(call, &work);
    sinew_rewind(scratch, mark);
}

sinew_call sinew_emit_opaque(const sinew_unknowns *system, uint32_t quantity, sinew_arena *arena) {
    const uint32_t first = system->starts.items[quantity], count = system->starts.items[quantity + 1] - first;
    const opaque_call call = {system, quantity,
                              sinew_duplicate(arena, system->wanted_edges + first, count, sizeof(bool))};
    return (sinew_call){run_opaque, sinew_duplicate(arena, &call, 1, sizeof call)};
}
