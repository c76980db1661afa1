#include "plan/propagation.h"

#include "model/hooks/hook.h"

typedef struct sinew_dependent_element {
    const sinew_node *node;
    const sinew_frame *frame; // of an update
    uint32_t element;
    bool waiting;
    int64_t mark;
} dependent;

typedef struct places {
    sinew_name entry;
    const sinew_node *node;
    uint32_t *by_element;
} places;

typedef struct sinew_reading_link {
    uint32_t element, next;
} reading_link;

static uint32_t *places_of(sinew_propagation *propagation, const sinew_node *node) {
    places *found = sinew_names_find_bytes(propagation->nodes, &node, sizeof(void *));
    if (found) return found->by_element;
    found = SINEW_NEW(propagation->arena, places, 1);
    *found = (places){.node = node, .by_element = SINEW_NEW(propagation->arena, uint32_t, node->count)};
    sinew_names_add_bytes(propagation->arena, &propagation->nodes, &found->entry, &found->node, sizeof(void *));
    return found->by_element;
}

static void list_copies(sinew_propagation *propagation, const sinew_solving *solving) {
    propagation->copies = SINEW_NEW(propagation->arena, uint32_t, propagation->model->graph->sums_end);
    propagation->first_solving = (uint32_t)propagation->elements.count;
    for (uint32_t k = 0; k < solving->copy_count; k++) propagation->copies[solving->sums[k]] = solving->first_copy + k;
}

static uint32_t copy_of(const sinew_propagation *propagation, uint32_t cell) {
    return propagation->copies && cell < propagation->model->graph->sums_end ? propagation->copies[cell] : 0;
}

static void add_pass(sinew_propagation *propagation, const sinew_pass *pass) {
    sinew_arena *arena = propagation->arena;
    sinew_frame *frame = pass->node->table ? SINEW_NEW(arena, sinew_frame, 1) : NULL;
    if (frame) *frame = sinew_lasting_frame(propagation->model, pass->node, arena);
    if (pass->node->solving) list_copies(propagation, pass->node->solving);
    sinew_accesses accesses = {0};
    uint32_t *by_element = places_of(propagation, pass->node);
    for (size_t k = 0; k < pass->count; k++) {
        accesses.count = 0;
        sinew_list_accesses(propagation->model, pass->node, sinew_pass_element(pass, k), false, arena, &accesses);
        for (size_t j = 0; j < accesses.count; j++) {
            if (accesses.items[j].kind != SINEW_READS) continue;
            const uint32_t cell = accesses.items[j].cell, copy = pass->node->solving ? copy_of(propagation, cell) : 0;
            uint32_t *first = &propagation->first_link[copy ? copy : cell];
            SINEW_APPEND(arena, propagation->links, (reading_link){(uint32_t)propagation->elements.count, *first});
            *first = (uint32_t)propagation->links.count;
        }
        by_element[sinew_pass_element(pass, k)] = (uint32_t)propagation->elements.count;
        SINEW_APPEND(arena, propagation->elements,
                     (dependent){pass->node, frame, sinew_pass_element(pass, k), false, SINEW_UNMARKED});
    }
}

sinew_propagation *sinew_make_propagation(const sinew_plan *plan, sinew_arena *arena) {
    const size_t count = plan->model->graph->cell_count;
    sinew_propagation *propagation = SINEW_NEW(arena, sinew_propagation, 1);
    *propagation = (sinew_propagation){.model = plan->model,
                                       .arena = arena,
                                       .first_link = SINEW_NEW(arena, uint32_t, count),
                                       .before = SINEW_NEW(arena, double, count),
                                       .is_reached = SINEW_NEW(arena, bool, count)};
    for (const sinew_pass *pass = plan->passes.items; pass < plan->passes.items + plan->passes.count; pass++)
        if (pass->node->kind != SINEW_ORDER_NODE && pass->node->kind != SINEW_FINISH_NODE) add_pass(propagation, pass);
    return propagation;
}

void sinew_mark_element(sinew_propagation *propagation, const sinew_node *node, uint32_t element, int64_t mark) {
    propagation->elements.items[places_of(propagation, node)[element]].mark = mark;
}

int64_t sinew_mark_of(sinew_propagation *propagation, const sinew_node *node, uint32_t element) {
    const dependent *found = &propagation->elements.items[places_of(propagation, node)[element]];
    return found->node == node && found->element == element ? found->mark : SINEW_UNMARKED;
}

void sinew_list_readers(const sinew_propagation *propagation, uint32_t cell, sinew_arena *arena, sinew_accesses *list) {
    for (uint32_t link = propagation->first_link[cell]; link; link = propagation->links.items[link - 1].next) {
        const dependent *reader = &propagation->elements.items[propagation->links.items[link - 1].element];
        if (reader->node->kind == SINEW_REDUCE_NODE) // whose other items may be many
            SINEW_APPEND(arena, *list, (sinew_access){reader->node->targets[reader->element], SINEW_WRITES});
        else
            sinew_list_accesses(propagation->model, reader->node, reader->element, false, arena, list);
    }
}

// ---- The elements that wait ----

static void enqueue(sinew_propagation *propagation, uint32_t index) {
    propagation->elements.items[index].waiting = true;
    sinew_push_heap(propagation->arena, &propagation->waiting, index);
}

static dependent *dequeue(sinew_propagation *propagation) {
    dependent *first = &propagation->elements.items[sinew_pop_heap(&propagation->waiting)];
    first->waiting = false;
    return first;
}

// ---- Changes ----

void sinew_recompute(sinew_propagation *propagation, const sinew_node *node, uint32_t element) {
    const uint32_t index = places_of(propagation, node)[element];
    if (!propagation->elements.items[index].waiting) enqueue(propagation, index);
}

static void change_term(sinew_propagation *propagation, uint32_t sum, double from, double to) {
    const double total = propagation->model->state.cells[sum];
    sinew_change_cell(propagation, sum, from == to ? total : total - from + to);
}

void sinew_change_cell(sinew_propagation *propagation, uint32_t cell, double value) {
    if (propagation->pinned && propagation->pinned[cell]) return;
    const double previous = propagation->model->state.cells[cell];
    propagation->model->state.cells[cell] = value;
    if (!propagation->is_reached[cell]) {
        propagation->is_reached[cell] = true;
        propagation->before[cell] = previous;
        SINEW_APPEND(propagation->arena, propagation->reached, cell);
    }
    for (uint32_t link = propagation->first_link[cell]; link; link = propagation->links.items[link - 1].next) {
        const uint32_t index = propagation->links.items[link - 1].element;
        const dependent *reader = &propagation->elements.items[index];
        if (reader->node->kind == SINEW_REDUCE_NODE && reader->node->opcode == SINEW_OP_ADD)
            change_term(propagation, reader->node->targets[reader->element], previous, value);
        else if (!reader->waiting)
            enqueue(propagation, index);
    }
}

// Leaves the results in the frame's slots. Returns whether it adds through a link.
static bool run_update(const sinew_propagation *propagation, const dependent *own, bool as_before) {
    sinew_model *model = propagation->model;
    const sinew_node *node = own->node;
    bool adds = false;
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        uint32_t row = own->element;
        const bool read = use->kind == SINEW_READS || use->kind == SINEW_HIDDEN;
        const sinew_variable *variable = read ? sinew_reach_of(model, use, &row) : NULL;
        for (uint32_t k = 0; k < use->width; k++) {
            const uint32_t cell = read ? sinew_cell_of(variable, k, row) : SINEW_ZERO_CELL;
            own->frame->slots[use->slot + k] =
                as_before ? sinew_value_before(propagation, cell) : model->state.cells[cell];
        }
        adds |= use->kind == SINEW_ADDS;
    }
    own->frame->slots[0] = model->state.cells[SINEW_TIME_CELL];
    sinew_update_frame(own->frame);
    if (own->mark != SINEW_UNMARKED) propagation->amend(propagation->context, own->mark, as_before, own->frame->slots);
    return adds;
}

static void update(sinew_propagation *propagation, const dependent *own) {
    const sinew_node *node = own->node;
    const sinew_frame *frame = own->frame;
    const bool adds = run_update(propagation, own, false),
               early = own < propagation->elements.items + propagation->first_solving;
    const double *now = memcpy(frame->loaded, frame->slots, node->table->type->slot_count * sizeof(double));
    if (adds) run_update(propagation, own, true);
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        if (use->kind != SINEW_WRITES && use->kind != SINEW_ADDS) continue;
        uint32_t row = own->element;
        const sinew_variable *variable = sinew_reach_of(propagation->model, use, &row);
        for (uint32_t k = 0; k < use->width && !variable->absent; k++) {
            const uint32_t cell = sinew_cell_of(variable, k, row), copy = early ? copy_of(propagation, cell) : 0;
            if (use->kind == SINEW_WRITES)
                sinew_change_cell(propagation, cell, now[use->slot + k]);
            else
                change_term(propagation, cell, frame->slots[use->slot + k], now[use->slot + k]);
            if (copy) change_term(propagation, copy, frame->slots[use->slot + k], now[use->slot + k]);
        }
    }
}

static double reduce(const sinew_model *model, const sinew_node *node, uint32_t element) {
    double result = model->state.cells[node->sources[node->starts[element]]];
    for (uint32_t k = node->starts[element] + 1; k < node->starts[element + 1]; k++)
        result = sinew_operations[node->opcode].scalar(result, model->state.cells[node->sources[k]], 0);
    return result;
}

static void compute_wire(sinew_propagation *propagation, const dependent *own) {
    sinew_model *model = propagation->model;
    const sinew_node *wire = own->node;
    const sinew_arena mark = model->scratch;
    const double *terms = sinew_evaluate_terms(model, wire, own->element);
    double *results = SINEW_NEW(&model->scratch, double, wire->width);
    for (uint32_t k = 0; k < wire->width; k++) results[k] = terms[wire->results[k]->position];
    if (own->mark != SINEW_UNMARKED) propagation->amend(propagation->context, own->mark, false, results);
    for (uint32_t k = 0; k < wire->width; k++)
        sinew_change_cell(propagation, wire->targets[own->element] + k * wire->stride, results[k]);
    sinew_rewind(&model->scratch, mark);
}

// One call serves all of its elements that wait.
static void solve(sinew_propagation *propagation, const dependent *own) {
    sinew_model *model = propagation->model;
    const sinew_solving *solving = own->node->solving;
    const sinew_arena mark = model->scratch;
    SINEW_LIST_OF(struct change {
        uint32_t cell;
        double number;
    })
    changes = {0};
    for (; own;
         own = propagation->waiting.count > 0 && propagation->elements.items[*propagation->waiting.items].node->solving
                   ? dequeue(propagation)
                   : NULL)
        for (uint32_t k = solving->starts[own->element]; k < solving->starts[own->element + 1]; k++)
            if (solving->accesses[k].kind == SINEW_WRITES)
                SINEW_APPEND(&model->scratch, changes,
                             (struct change){solving->accesses[k].cell, model->state.cells[solving->accesses[k].cell]});
    solving->solve(solving->system);
    for (size_t k = 0; k < changes.count; k++) {
        const double found = model->state.cells[changes.items[k].cell];
        model->state.cells[changes.items[k].cell] = changes.items[k].number;
        sinew_change_cell(propagation, changes.items[k].cell, found);
    }
    sinew_rewind(&model->scratch, mark);
}

bool sinew_propagate(sinew_propagation *propagation) {
    sinew_model *model = propagation->model;
    bool whole = true;
    while (propagation->waiting.count > 0) {
        const dependent *own = dequeue(propagation);
        const sinew_node *node = own->node;
        whole &= !node->member && !node->pairs;
        if (node->table) update(propagation, own);
        if (node->solving) solve(propagation, own);
        if (node->kind == SINEW_WIRE_NODE) compute_wire(propagation, own);
        if (node->kind == SINEW_REDUCE_NODE)
            sinew_change_cell(propagation, node->targets[own->element], reduce(model, node, own->element));
    }
    return whole;
}

void sinew_end_propagation(sinew_propagation *propagation) {
    for (size_t k = 0; k < propagation->reached.count; k++)
        propagation->is_reached[propagation->reached.items[k]] = false;
    propagation->reached.count = 0;
}

// ---- The other way ----

// A copy that reads only what its special law does.
static const sinew_node *specialized(sinew_model *model, const sinew_node *node) {
    if (node->kind != SINEW_UPDATE_NODE || node->table->special_law == node->table->law) return node;
    sinew_node *copy = sinew_duplicate(&model->scratch, node, 1, sizeof *node);
    copy->uses.items = sinew_duplicate(&model->scratch, node->uses.items, node->uses.count, sizeof(sinew_use));
    sinew_hide_unread(model, copy, node->table->special_law);
    return copy;
}

static bool *mark_upstream(const sinew_plan *plan, bool *cells, bool by_special_laws) {
    sinew_model *model = plan->model;
    bool *passes = SINEW_NEW(&model->scratch, bool, plan->passes.count);
    sinew_accesses accesses = {0};
    for (size_t index = plan->passes.count; index-- > 0;) {
        const sinew_pass *pass = &plan->passes.items[index];
        const sinew_node *node = by_special_laws ? specialized(model, pass->node) : pass->node;
        for (size_t k = 0; node->kind != SINEW_ORDER_NODE && k < pass->count; k++) {
            accesses.count = 0;
            sinew_list_accesses(model, node, sinew_pass_element(pass, k), false, &model->scratch, &accesses);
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

bool *sinew_mark_upstream(const sinew_plan *plan, bool *cells) {
    return mark_upstream(plan, cells, false);
}

void sinew_mark_influences(const sinew_plan *plan, bool *cells) {
    mark_upstream(plan, cells, true);
}
