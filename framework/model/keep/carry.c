#include "model/keep/carry.h"

#include "base/hash.h"
#include "base/sort.h"
#include "model/bind/bind.h"
#include "model/keep/pair_memory.h"
#include "model/table.h"

// What an element is across builds. The members of a link to many come and go, so they are known by their targets.
typedef struct identity {
    uint64_t owner, target_array, target_element;
} identity;

typedef struct sinew_saved_column {
    const identity *identities;
    size_t count;
    uint32_t width;
    double *numbers;  // [component][element]
    uint8_t *origins; // likewise; NULL for an initial()
} saved_column;

typedef struct sinew_saved {
    saved_column *variables;
    sinew_initial *initials;
} sinew_saved;

const sinew_ref *sinew_member_targets(const sinew_array *array) {
    return array->is_members ? array->targets[sinew_member_link(array->table) - array->table->links.items] : NULL;
}

static identity *identify(sinew_model *model, const sinew_array *array, const uint32_t *elements, size_t count) {
    identity *identities = SINEW_NEW(&model->carried, identity, count);
    const sinew_ref *targets = sinew_member_targets(array);
    for (uint32_t k = 0; k < count; k++) {
        uint32_t element = elements ? elements[k] : k;
        identities[k].owner = targets ? sinew_parent_element(array, element) : element;
        if (!targets) continue;
        identities[k].target_array = model->graph->arrays.items[targets[element].array]->serial;
        identities[k].target_element = targets[element].element;
    }
    return identities;
}

static int compare(const identity *a, const identity *b) {
    if (a->owner != b->owner) return a->owner < b->owner ? -1 : 1;
    if (a->target_array != b->target_array) return a->target_array < b->target_array ? -1 : 1;
    return (a->target_element > b->target_element) - (a->target_element < b->target_element);
}

// A stable sort by each part in turn, the least significant first.
static const sinew_keyed *ascending(sinew_arena *scratch, const identity *identities, size_t count) {
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, count);
    for (uint32_t k = 0; k < count; k++) order[k] = (sinew_keyed){identities[k].target_element, k};
    sinew_sort(scratch, order, count);
    for (size_t k = 0; k < count; k++) order[k].key = identities[order[k].value].target_array;
    sinew_sort(scratch, order, count);
    for (size_t k = 0; k < count; k++) order[k].key = identities[order[k].value].owner;
    sinew_sort(scratch, order, count);
    return order;
}

// Where each element was saved, or UINT32_MAX.
static const uint32_t *match(sinew_model *model, const saved_column *saved, const identity *now, size_t count) {
    uint32_t *places = SINEW_NEW(&model->scratch, uint32_t, count);
    const sinew_keyed *old = ascending(&model->scratch, saved->identities, saved->count), *end = old + saved->count;
    const sinew_keyed *order = ascending(&model->scratch, now, count);
    for (size_t k = 0; k < count; k++) {
        const identity *wanted = &now[order[k].value];
        while (old < end && compare(&saved->identities[old->value], wanted) < 0) old++;
        const bool found = old < end && compare(&saved->identities[old->value], wanted) == 0;
        places[order[k].value] = found ? old++->value : UINT32_MAX;
    }
    return places;
}

bool sinew_is_carried(const sinew_variable *variable) {
    return (variable->field.role == SINEW_STATE && !sinew_is_pair_slot(variable)) ||
           variable->field.role == SINEW_HELD || variable->field.role == SINEW_INPUT;
}

static saved_column save_variable(sinew_model *model, const sinew_array *array, const sinew_variable *variable,
                                  const identity *identities) {
    size_t size = (size_t)variable->width * array->count;
    saved_column saved = {identities, array->count, variable->width, SINEW_NEW(&model->carried, double, size),
                          SINEW_NEW(&model->carried, uint8_t, size)};
    for (uint32_t component = 0, k = 0; component < variable->width; component++)
        for (uint32_t element = 0; element < array->count; element++, k++) {
            uint32_t cell = sinew_cell_of(variable, component, sinew_row_of(array, element));
            saved.numbers[k] = model->state.cells[cell];
            saved.origins[k] = model->graph->origins[cell];
        }
    return saved;
}

static sinew_saved *save_array(sinew_model *model, const sinew_array *array) {
    sinew_saved *saved = SINEW_NEW(&model->carried, sinew_saved, 1);
    const identity *identities = identify(model, array, NULL, array->count);
    saved->variables = SINEW_NEW(&model->carried, saved_column, array->table->variables.count);
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
        if (sinew_is_carried(variable))
            saved->variables[variable->index] = save_variable(model, array, variable, identities);

    for (const sinew_initial *initial = array->initials; initial; initial = initial->next) {
        const sinew_node *node = initial->node;
        saved_column column = {identify(model, array, node->elements, node->count), node->count, node->width,
                               sinew_duplicate(&model->carried, &model->state.cells[node->targets[0]],
                                               node->width * node->count, sizeof(double)),
                               NULL};
        sinew_initial copy = {.next = saved->initials,
                              .identity = initial->identity,
                              .saved = sinew_duplicate(&model->carried, &column, 1, sizeof column)};
        saved->initials = sinew_duplicate(&model->carried, &copy, 1, sizeof copy);
    }
    return saved;
}

void sinew_save_values(sinew_model *model) {
    sinew_update_pair_memories(model);
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (array->declaration && array->declaration->running && !array->declaration->removed && !array->members)
            array->saved = save_array(model, array);
    }
}

static void restore_variable(sinew_model *model, const sinew_array *array, const sinew_variable *variable,
                             const uint32_t *places) {
    const saved_column *saved = &array->saved->variables[variable->index];
    if (saved->width != variable->width)
        sinew_refuse(&model->fault, sinew_place_of(array), "the length of '%s' cannot change once the run has begun",
                     variable->field.name);
    for (uint32_t component = 0; component < variable->width; component++)
        for (uint32_t element = 0; element < array->count; element++) {
            size_t from = component * saved->count + places[element];
            if (places[element] == UINT32_MAX || saved->origins[from] == SINEW_WIRED) continue;
            uint32_t cell = sinew_cell_of(variable, component, sinew_row_of(array, element));
            model->state.cells[cell] = saved->numbers[from];
            model->graph->origins[cell] = SINEW_CONSTANT;
        }
}

// A value that all members share passes to those that join, as it now stands.
static const uint32_t *match_owners(sinew_model *model, const saved_column *saved, const sinew_array *members) {
    uint32_t *places = SINEW_NEW(&model->scratch, uint32_t, members->count);
    for (uint32_t k = 0, old = 0; k < members->count; k++) {
        uint32_t owner = sinew_parent_element(members, k);
        while (old < saved->count && saved->identities[old].owner < owner) old++;
        places[k] = old < saved->count && saved->identities[old].owner == owner ? old : UINT32_MAX;
    }
    return places;
}

void sinew_restore_values(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        if (!array->saved) continue;
        sinew_arena mark = model->scratch;
        const uint32_t *places = NULL;
        SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names) {
            if (!sinew_is_carried(variable)) continue;
            if (!places)
                places = match(model, &array->saved->variables[variable->index],
                               identify(model, array, NULL, array->count), array->count);
            bool shared = array->is_members && sinew_shared_by_members(model, array->parent, variable->field.name);
            restore_variable(model, array, variable,
                             shared ? match_owners(model, &array->saved->variables[variable->index], array) : places);
        }
        sinew_rewind(&model->scratch, mark);
    }
}

void sinew_drop_saved_values(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) model->graph->arrays.items[id]->saved = NULL;
    sinew_clear(&model->carried);
}

// Has the wire choose the saved number wherever there is one.
static void reuse(const sinew_binder *binder, sinew_node *node, const saved_column *saved) {
    sinew_model *model = binder->model;
    const uint32_t *places =
        match(model, saved, identify(model, binder->array, binder->elements, binder->count), binder->count);
    for (uint32_t component = 0; component < node->width; component++) {
        double *known = SINEW_NEW(&model->build, double, node->count),
               *numbers = SINEW_NEW(&model->build, double, node->count);
        for (size_t k = 0; k < node->count; k++) {
            known[k] = places[k] != UINT32_MAX;
            if (places[k] != UINT32_MAX) numbers[k] = saved->numbers[component * saved->count + places[k]];
        }
        sinew_term *terms = SINEW_NEW(&model->build, sinew_term, 3);
        terms[0] = (sinew_term){.kind = SINEW_DATA, .data = known};
        terms[1] = (sinew_term){.kind = SINEW_DATA, .data = numbers};
        terms[2] = (sinew_term){.kind = SINEW_OPERATION,
                                .opcode = SINEW_OP_IF,
                                .operands = {&terms[0], &terms[1], node->results[component]}};
        for (size_t k = 0; k < 3; k++) {
            SINEW_APPEND(&model->build, node->terms, &terms[k]);
            terms[k].position = (uint32_t)node->terms.count;
        }
        node->results[component] = &terms[2];
    }
}

void sinew_keep_initial(const sinew_binder *binder, const sinew_syntax *call, sinew_node *node) {
    sinew_array *array = binder->array;
    if (node->count == 0) return;
    // Not by the text's address, since some values are made anew in each build.
    uint64_t hash = sinew_mix_text(sinew_mix(call->value->top_level, call->ordinal), call->value->text);
    sinew_initial initial = {.next = array->initials,
                             .identity = sinew_mix_text(hash, binder->key ? binder->key : ""),
                             .ordinal = call->ordinal,
                             .node = node};
    array->initials = sinew_duplicate(&binder->model->build, &initial, 1, sizeof initial);
    for (const sinew_initial *old = array->saved && !binder->fresh ? array->saved->initials : NULL; old;
         old = old->next)
        if (old->identity == initial.identity && old->saved->width == node->width) reuse(binder, node, old->saved);
}
