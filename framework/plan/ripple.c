#include "plan/ripple.h"

#include "model/hooks/hook.h"

typedef struct sinew_rippled {
    const sinew_node *node;
    const sinew_frame *frame; // of an update
    uint32_t element;
    bool waiting;
    int64_t mark;
} rippled;

typedef struct places {
    sinew_name entry;
    const sinew_node *node;
    uint32_t *by_element;
} places;

typedef struct sinew_reading_link {
    uint32_t element, next;
} reading_link;

static uint32_t *places_of(sinew_ripple *ripple, const sinew_node *node) {
    places *found = sinew_names_find_bytes(ripple->nodes, &node, sizeof(void *));
    if (found) return found->by_element;
    found = SINEW_NEW(ripple->arena, places, 1);
    *found = (places){.node = node, .by_element = SINEW_NEW(ripple->arena, uint32_t, node->count)};
    sinew_names_add_bytes(ripple->arena, &ripple->nodes, &found->entry, &found->node, sizeof(void *));
    return found->by_element;
}

static void add_pass(sinew_ripple *ripple, const sinew_pass *pass) {
    sinew_arena *arena = ripple->arena;
    sinew_frame *frame = pass->node->table ? SINEW_NEW(arena, sinew_frame, 1) : NULL;
    if (frame) *frame = sinew_lasting_frame(ripple->model, pass->node, arena);
    sinew_accesses accesses = {0};
    uint32_t *by_element = places_of(ripple, pass->node);
    for (size_t k = 0; k < pass->count; k++) {
        accesses.count = 0;
        sinew_list_accesses(ripple->model, pass->node, sinew_pass_element(pass, k), false, arena, &accesses);
        for (size_t j = 0; j < accesses.count; j++) {
            if (accesses.items[j].kind != SINEW_READS) continue;
            uint32_t *first = &ripple->first_link[accesses.items[j].cell];
            SINEW_APPEND(arena, ripple->links, (reading_link){(uint32_t)ripple->elements.count, *first});
            *first = (uint32_t)ripple->links.count;
        }
        by_element[sinew_pass_element(pass, k)] = (uint32_t)ripple->elements.count;
        SINEW_APPEND(arena, ripple->elements,
                     (rippled){pass->node, frame, sinew_pass_element(pass, k), false, SINEW_UNMARKED});
    }
}

sinew_ripple *sinew_make_ripple(const sinew_plan *plan, sinew_arena *arena) {
    const size_t count = plan->model->graph->cell_count;
    sinew_ripple *ripple = SINEW_NEW(arena, sinew_ripple, 1);
    *ripple = (sinew_ripple){.model = plan->model,
                             .arena = arena,
                             .first_link = SINEW_NEW(arena, uint32_t, count),
                             .before = SINEW_NEW(arena, double, count),
                             .is_reached = SINEW_NEW(arena, bool, count)};
    for (const sinew_pass *pass = plan->passes.items; pass < plan->passes.items + plan->passes.count; pass++)
        if (pass->node->kind != SINEW_ORDER_NODE && pass->node->kind != SINEW_FINISH_NODE) add_pass(ripple, pass);
    return ripple;
}

void sinew_mark_element(sinew_ripple *ripple, const sinew_node *node, uint32_t element, int64_t mark) {
    ripple->elements.items[places_of(ripple, node)[element]].mark = mark;
}

void sinew_list_readers(const sinew_ripple *ripple, uint32_t cell, sinew_arena *arena, sinew_accesses *list) {
    for (uint32_t link = ripple->first_link[cell]; link; link = ripple->links.items[link - 1].next) {
        const rippled *reader = &ripple->elements.items[ripple->links.items[link - 1].element];
        if (reader->node->kind == SINEW_REDUCE_NODE) // whose other items may be many
            SINEW_APPEND(arena, *list, (sinew_access){reader->node->targets[reader->element], SINEW_WRITES});
        else
            sinew_list_accesses(ripple->model, reader->node, reader->element, false, arena, list);
    }
}

// ---- The elements that wait ----

static void enqueue(sinew_ripple *ripple, uint32_t index) {
    ripple->elements.items[index].waiting = true;
    SINEW_APPEND(ripple->arena, ripple->waiting, index);
    uint32_t *heap = ripple->waiting.items;
    size_t at = ripple->waiting.count - 1;
    for (; at > 0 && heap[(at - 1) / 2] > index; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = index;
}

static rippled *dequeue(sinew_ripple *ripple) {
    uint32_t *heap = ripple->waiting.items;
    const size_t count = --ripple->waiting.count;
    rippled *first = &ripple->elements.items[*heap];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[count] <= heap[child]) break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    first->waiting = false;
    return first;
}

// ---- Changes ----

void sinew_recompute(sinew_ripple *ripple, const sinew_node *node, uint32_t element) {
    const uint32_t index = places_of(ripple, node)[element];
    if (!ripple->elements.items[index].waiting) enqueue(ripple, index);
}

static void change_term(sinew_ripple *ripple, uint32_t sum, double from, double to) {
    const double total = ripple->model->state.cells[sum];
    sinew_change_cell(ripple, sum, from == to ? total : total - from + to);
}

void sinew_change_cell(sinew_ripple *ripple, uint32_t cell, double value) {
    const double previous = ripple->model->state.cells[cell];
    ripple->model->state.cells[cell] = value;
    if (!ripple->is_reached[cell]) {
        ripple->is_reached[cell] = true;
        ripple->before[cell] = previous;
        SINEW_APPEND(ripple->arena, ripple->reached, cell);
    }
    for (uint32_t link = ripple->first_link[cell]; link; link = ripple->links.items[link - 1].next) {
        const uint32_t index = ripple->links.items[link - 1].element;
        const rippled *reader = &ripple->elements.items[index];
        if (reader->node->kind == SINEW_REDUCE_NODE && reader->node->opcode == SINEW_OP_ADD)
            change_term(ripple, reader->node->targets[reader->element], previous, value);
        else if (!reader->waiting)
            enqueue(ripple, index);
    }
}

// Leaves the results in the frame's slots. Returns whether it adds through a link.
static bool run_update(const sinew_ripple *ripple, const rippled *own, bool as_before) {
    sinew_model *model = ripple->model;
    const sinew_node *node = own->node;
    bool adds = false;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        uint32_t row = own->element;
        const bool read = use->kind == SINEW_READS || use->kind == SINEW_HIDDEN;
        const sinew_variable *variable = read ? sinew_reach_of(model, use, &row) : NULL;
        for (uint32_t k = 0; k < use->width; k++) {
            const uint32_t cell = read ? sinew_cell_of(variable, k, row) : SINEW_ZERO_CELL;
            own->frame->slots[use->slot + k] = as_before ? sinew_value_before(ripple, cell) : model->state.cells[cell];
        }
        adds |= use->kind == SINEW_ADDS;
    }
    node->table->type->update->one[model->dimensions - 1][true](
        &(sinew_batch){own->frame->columns, NULL, 1, &model->state.cells[SINEW_TIME_CELL], false});
    if (own->mark != SINEW_UNMARKED) ripple->amend(ripple->context, own->mark, as_before, own->frame->slots);
    return adds;
}

static void update(sinew_ripple *ripple, const rippled *own) {
    const sinew_node *node = own->node;
    const sinew_frame *frame = own->frame;
    const bool adds = run_update(ripple, own, false);
    const double *now = memcpy(frame->loaded, frame->slots, node->table->type->slot_count * sizeof(double));
    if (adds) run_update(ripple, own, true);
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        if (use->kind != SINEW_WRITES && use->kind != SINEW_ADDS) continue;
        uint32_t row = own->element;
        const sinew_variable *variable = sinew_reach_of(ripple->model, use, &row);
        for (uint32_t k = 0; k < use->width && !variable->absent; k++)
            if (use->kind == SINEW_WRITES)
                sinew_change_cell(ripple, sinew_cell_of(variable, k, row), now[use->slot + k]);
            else
                change_term(ripple, sinew_cell_of(variable, k, row), frame->slots[use->slot + k], now[use->slot + k]);
    }
}

static double reduce(const sinew_model *model, const sinew_node *node, uint32_t element) {
    double result = model->state.cells[node->sources[node->starts[element]]];
    for (uint32_t k = node->starts[element] + 1; k < node->starts[element + 1]; k++)
        result = sinew_operations[node->opcode].scalar(result, model->state.cells[node->sources[k]], 0);
    return result;
}

static void compute_wire(sinew_ripple *ripple, const rippled *own) {
    sinew_model *model = ripple->model;
    const sinew_node *wire = own->node;
    const sinew_arena mark = model->scratch;
    const double *terms = sinew_evaluate_terms(model, wire, own->element);
    double *results = SINEW_NEW(&model->scratch, double, wire->width);
    for (uint32_t k = 0; k < wire->width; k++) results[k] = terms[wire->results[k]->position];
    if (own->mark != SINEW_UNMARKED) ripple->amend(ripple->context, own->mark, false, results);
    for (uint32_t k = 0; k < wire->width; k++)
        sinew_change_cell(ripple, wire->targets[own->element] + k * wire->stride, results[k]);
    sinew_rewind(&model->scratch, mark);
}

bool sinew_spread_ripple(sinew_ripple *ripple) {
    sinew_model *model = ripple->model;
    bool whole = true;
    while (ripple->waiting.count > 0) {
        const rippled *own = dequeue(ripple);
        const sinew_node *node = own->node;
        whole &= !node->member && !node->pairs;
        if (node->table) update(ripple, own);
        if (node->kind == SINEW_WIRE_NODE) compute_wire(ripple, own);
        if (node->kind == SINEW_REDUCE_NODE)
            sinew_change_cell(ripple, node->targets[own->element], reduce(model, node, own->element));
    }
    return whole;
}

void sinew_end_ripple(sinew_ripple *ripple) {
    for (size_t k = 0; k < ripple->reached.count; k++) ripple->is_reached[ripple->reached.items[k]] = false;
    ripple->reached.count = 0;
}

// ---- The other way ----

bool *sinew_mark_upstream(const sinew_plan *plan, bool *cells) {
    sinew_model *model = plan->model;
    bool *passes = SINEW_NEW(&model->scratch, bool, plan->passes.count);
    sinew_accesses accesses = {0};
    for (size_t index = plan->passes.count; index-- > 0;) {
        const sinew_pass *pass = &plan->passes.items[index];
        for (size_t k = 0; pass->node->kind != SINEW_ORDER_NODE && k < pass->count; k++) {
            accesses.count = 0;
            sinew_list_accesses(model, pass->node, sinew_pass_element(pass, k), false, &model->scratch, &accesses);
            bool needed = false;
            for (size_t j = 0; j < accesses.count; j++)
                needed |= accesses.items[j].kind != SINEW_READS && cells[accesses.items[j].cell];
            for (size_t j = 0; needed && j < accesses.count; j++)
                cells[accesses.items[j].cell] |= accesses.items[j].kind == SINEW_READS;
            passes[index] |= needed;
        }
    }
    return passes;
}
