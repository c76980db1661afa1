// From a list of quantities to calls. Each is computed as late as its readers allow, so that the results of one element
// tend to come together and share their work. Elements that then have the same to do make one call.
#include "base/sort.h"
#include "unknowns/routine.h"
#include "unknowns/system.h"

// ---- Sums ----

typedef struct sum {
    double *value;
    uint32_t count;
    bool subtracts, of_sizes;
} sum;

typedef struct sums {
    SINEW_LIST_OF(sum) list;
    SINEW_LIST_OF(const double *) terms;
} sums;

static void run_sums(const void *data) {
    const sums *all = data;
    const double *const *terms = all->terms.items;
    for (const sum *own = all->list.items; own < all->list.items + all->list.count; terms += own++->count) {
        double total = 0;
        if (own->of_sizes)
            for (uint32_t k = 0; k < own->count; k++) total += fabs(*terms[k]);
        else if (own->subtracts)
            total = *terms[0] - *terms[1];
        else
            for (uint32_t k = 0; k < own->count; k++) total += *terms[k];
        *own->value = total;
    }
}

static sinew_call emit_sums(const sinew_unknowns *system, const sinew_keyed *first, const sinew_keyed *end,
                            sinew_arena *arena) {
    sums *all = SINEW_NEW(arena, sums, 1);
    for (const sinew_keyed *each = first; each < end; each++) {
        const sinew_quantity *own = sinew_quantity_at(system, each->value);
        const uint32_t count = system->starts.items[each->value + 1] - system->starts.items[each->value];
        SINEW_APPEND(arena, all->list, (sum){own->value, count, own->subtracts, own->form >= SINEW_ORDERS});
        SINEW_EACH_EDGE(edge, system, each->value)
        SINEW_APPEND(arena, all->terms, sinew_quantity_at(system, system->inputs.items[edge])->value);
    }
    return (sinew_call){run_sums, all};
}

// ---- Results ----

// Where an output goes: to `address`, or else to a column of its call, which `home` is told of.
typedef struct target {
    double *address, **home;
} target;

typedef struct batch {
    sinew_name entry;
    sinew_routine routine;
    // Of the call that is being gathered.
    size_t count;
    SINEW_LIST_OF(double *) sources;
    SINEW_LIST_OF(target) targets;
} batch;

typedef struct planning {
    sinew_unknowns *system;
    sinew_arena *scratch, *arena;
    double **partial_homes;
    sinew_evaluation calls;
    SINEW_LIST_OF(batch *) open;
    // Of one element.
    sinew_quantities nodes;
    SINEW_LIST_OF(target) targets;
    double **sources; // by index of a form
} planning;

static void add_output(planning *work, uint32_t node, target to) {
    SINEW_APPEND(work->scratch, work->nodes, node);
    SINEW_APPEND(work->scratch, work->targets, to);
}

static void list_outputs(planning *work, uint32_t quantity) {
    const sinew_unknowns *system = work->system;
    sinew_quantity *own = sinew_quantity_at(system, quantity);
    const uint32_t first = system->starts.items[quantity];
    add_output(work, own->result->node, (target){own->planned ? own->value : NULL, &own->value});
    own->planned = true;
    SINEW_EACH_EDGE(edge, system, quantity) {
        work->sources[own->result->inputs[edge - first]] = sinew_quantity_at(system, system->inputs.items[edge])->value;
        if (!system->wanted_edges[edge]) continue;
        add_output(work, own->result->partials[edge - first],
                   work->partial_homes ? (target){NULL, &work->partial_homes[edge]}
                                       : (target){&system->partials[edge], NULL});
    }
}

static batch *batch_for(const planning *work, sinew_variant *variant) {
    sinew_arena *arena = work->system->arena;
    const size_t size = work->nodes.count * sizeof *work->nodes.items;
    batch *found = sinew_names_make_bytes(arena, &variant->routines, work->nodes.items, size, sizeof *found);
    if (found->routine.outputs) return found;
    found->routine = sinew_make_routine(&variant->graph, work->nodes.items, (uint32_t)work->nodes.count, work->scratch);
    SINEW_APPEND(arena, work->system->routines, &found->routine);
    return found;
}

static void add_element(planning *work, const sinew_keyed *first, const sinew_keyed *end) {
    sinew_variant *variant = sinew_quantity_at(work->system, first->value)->variant;
    work->nodes.count = work->targets.count = 0;
    for (const sinew_keyed *each = first; each < end; each++)
        if (variant->opaque)
            SINEW_APPEND(work->arena, work->calls, sinew_emit_opaque(work->system, each->value, work->arena));
        else
            list_outputs(work, each->value);
    if (variant->opaque) return;
    batch *own = batch_for(work, variant);
    if (own->count++ == 0) SINEW_APPEND(work->scratch, work->open, own);
    for (size_t k = 0; k < own->routine.inputs.count; k++)
        SINEW_APPEND(work->scratch, own->sources, work->sources[own->routine.inputs.items[k]]);
    for (size_t k = 0; k < work->targets.count; k++) SINEW_APPEND(work->scratch, own->targets, work->targets.items[k]);
}

// In columns, the outputs are stored and later loaded as whole vectors.
static double *const *place_targets(const planning *work, const batch *own) {
    const size_t outputs = own->routine.output_count;
    double **addresses = SINEW_NEW(work->scratch, double *, own->targets.count);
    size_t unplaced = 0;
    for (size_t k = 0; k < own->targets.count; k++) unplaced += !own->targets.items[k].address;
    double *next = SINEW_NEW(work->system->arena, double, unplaced);
    for (size_t output = 0; output < outputs; output++)
        for (size_t k = output; k < own->targets.count; k += outputs) {
            const target each = own->targets.items[k];
            addresses[k] = each.address ? each.address : (*each.home = next++);
        }
    return addresses;
}

static void close_batches(planning *work) {
    sinew_unknowns *system = work->system;
    for (size_t k = 0; k < work->open.count; k++) {
        batch *own = work->open.items[k];
        const sinew_routine_call call = {
            &own->routine,
            own->count,
            sinew_group_addresses(own->sources.items, own->count, own->routine.inputs.count, work->arena),
            sinew_group_addresses(place_targets(work, own), own->count, own->routine.output_count, work->arena),
            &system->registers,
            system->plan->isa};
        SINEW_APPEND(work->arena, work->calls,
                     (sinew_call){sinew_run_routine, sinew_duplicate(work->arena, &call, 1, sizeof call)});
        if (own->count > 1 && !own->routine.shared) own->routine.shared = true, own->routine.code = NULL;
        if (!own->routine.code) sinew_request_compilation(system->plan);
        *own = (batch){.entry = own->entry, .routine = own->routine};
        if (own->routine.register_count <= system->register_count) continue;
        system->register_count = 2 * (size_t)own->routine.register_count;
        system->registers =
            sinew_take_aligned(system->arena, system->register_count * SINEW_WIDEST_ROUTINE, sizeof(double));
    }
    work->open.count = 0;
}

// ---- The order ----

// By how long before the end each is needed, then by element. Within one, like elements have them in like order.
static sinew_keyed *sort_by_need(const sinew_unknowns *system, sinew_quantities list) {
    sinew_arena *scratch = &system->model->scratch;
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, list.count);
    uint32_t *heights = system->places;
    for (size_t k = 0; k < list.count; k++) heights[list.items[k]] = 1;
    for (size_t k = list.count; k-- > 0;) {
        const uint32_t index = list.items[k];
        const sinew_result *result = sinew_quantity_at(system, index)->result;
        order[k] = (sinew_keyed){result ? result->node : index, index};
        SINEW_EACH_EDGE(edge, system, index) {
            uint32_t *height = &heights[system->inputs.items[edge]];
            if (*height && *height <= heights[index]) *height = heights[index] + 1;
        }
    }
    sinew_sort(scratch, order, list.count);
    for (size_t k = 0; k < list.count; k++) {
        order[k].key = (uint64_t)~heights[order[k].value] << 32 | sinew_quantity_at(system, order[k].value)->item;
        heights[order[k].value] = 0;
    }
    sinew_sort(scratch, order, list.count);
    return order;
}

sinew_evaluation sinew_plan_evaluation(sinew_unknowns *system, sinew_quantities list, double **partial_homes,
                                       sinew_arena *arena) {
    sinew_arena *scratch = &system->model->scratch, mark = *scratch;
    size_t slots = 0;
    for (size_t k = 0; k < list.count; k++) {
        const sinew_variant *variant = sinew_quantity_at(system, list.items[k])->variant;
        if (variant && variant->slot_count > slots) slots = variant->slot_count;
    }
    planning work = {system, scratch, arena, partial_homes,
                     .sources = SINEW_NEW(scratch, double *, SINEW_FORMS *slots)};
    const sinew_keyed *order = sort_by_need(system, list), *last = order + list.count;
    for (const sinew_keyed *first = order, *end = order; first < last; first = end) {
        while (end < last && end->key == first->key) end++;
        if ((uint32_t)first->key == 0)
            SINEW_APPEND(arena, work.calls, emit_sums(system, first, end, arena));
        else
            add_element(&work, first, end);
        if (end == last || end->key >> 32 != first->key >> 32) close_batches(&work);
    }
    for (size_t k = 0; k < list.count; k++)
        SINEW_EACH_EDGE(edge, system, list.items[k]) system->wanted_edges[edge] = false;
    sinew_rewind(scratch, mark);
    return work.calls;
}
