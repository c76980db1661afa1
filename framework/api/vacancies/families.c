#include "api/vacancies/families.h"

#include "base/hash.h"
#include "base/sets.h"
#include "base/sort.h"
#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/declare/type.h"
#include "model/expand/definition.h"
#include "model/expand/merge.h"
#include "model/table.h"

#include <sinew/elementary.h>

enum { FEW_USERS = 8 }; // a module with more, such as a nozzle, belongs with none of them

// ---- Families ----

// Those that have been removed since the build count too. NULL unless the array is the whole of a module.
static sinew_declaration *declared_at(const sinew_model *model, size_t id) {
    const sinew_array *array = model->graph->arrays.items[id];
    return array->parent == &model->graph->root ? array->declaration : NULL;
}

static sinew_families find_families(const sinew_family_index *index) {
    sinew_model *model = index->model;
    sinew_families families = {0};
    uint32_t *sets = sinew_new_sets(&model->scratch, index->array_count);
    for (size_t id = 1; id < index->array_count; id++) {
        sinew_declaration *used = declared_at(model, id);
        for (size_t k = 0; used && used->users.count <= FEW_USERS && k < used->users.count; k++)
            if (used->users.items[k]->added_at == used->added_at)
                sinew_join_sets(sets, used->array.id, used->users.items[k]->array.id);
    }
    for (size_t id = 1; id < index->array_count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (!array->declaration) continue;
        sinew_declaration *first =
            model->graph->arrays.items[sinew_set_of(sets, array->declaration->array.id)]->declaration;
        if (!first->family)
            SINEW_APPEND(&model->scratch, families, first->family = SINEW_NEW(&model->build, sinew_family, 1));
        sinew_family *family = array->declaration->family = first->family;
        index->places[id] = (uint32_t)family->arrays.count;
        SINEW_APPEND(&model->build, family->arrays, array);
    }
    for (size_t id = 1; id < index->array_count; id++) {
        const sinew_declaration *used = declared_at(model, id);
        for (size_t k = 0; used && k < used->users.count; k++)
            used->family->bound |= used->users.items[k]->family != used->family;
    }
    return families;
}

static sinew_family *family_of(const sinew_model *model, sinew_ref ref) {
    const sinew_declaration *declaration = model->graph->arrays.items[ref.array]->declaration;
    return declaration ? declaration->family : NULL;
}

static sinew_ref owner_of(const sinew_variable *variable, uint32_t cell) {
    return sinew_ref_at(variable->table, sinew_row_of_cell(variable, cell));
}

const sinew_family *sinew_family_at(const sinew_model *model, uint32_t cell) {
    const sinew_variable *variable = sinew_variable_at(model, cell);
    return variable ? family_of(model, owner_of(variable, cell)) : NULL;
}

// An instance of the family counts by its place there, and any other as itself.
static uint64_t mix_instance(const sinew_family_index *index, const sinew_family *family, uint64_t hash,
                             sinew_ref ref) {
    const bool inside = family_of(index->model, ref) == family;
    const uint32_t place = ref.array < index->array_count ? index->places[ref.array] : ref.array - index->array_count;
    return sinew_mix(sinew_mix(sinew_mix(hash, inside), inside ? place : ref.array), ref.element);
}

// ---- Arrays ----

static bool has_only_plain_hooks(const sinew_type *type) {
    for (sinew_moment moment = 0; moment < SINEW_MOMENT_COUNT; moment++)
        if (sinew_hook_of(type, moment) && moment != SINEW_ON_CHECK && moment != SINEW_ON_CONSTRAIN) return false;
    // A limit on the step is that of some member, so a copy of a member leaves it as it is.
    if (sinew_has_group_hooks(type) && *type->group_check) return false;
    return !sinew_has_group_update(type) && !sinew_is_thread_bound(type) && !sinew_has_sizes(type);
}

// Its rows keep all that they have in their cells, and the plan treats them all alike.
static bool is_plain(const sinew_array *array) {
    const sinew_table *table = array->table;
    if ((table->type && !has_only_plain_hooks(table->type)) || table->ordered || table->withholds || array->off ||
        sinew_first_with_key(array->definitions, "run_before"))
        return false;
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->hidden || variable->solved || variable->tuned) return false;
    return true;
}

bool sinew_finds_members(const sinew_array *array) {
    if (!array || !array->is_members) return false;
    const sinew_field *link = &sinew_member_link(array->table)->field;
    const sinew_definition *given = sinew_first_with_key(array->definitions, link->name);
    return link->reach >= SINEW_ALL && (!given || given->elements);
}

static bool reaches_whole_model(const sinew_array *array) {
    return sinew_finds_members(array) && array->parent == &array->declaration->array;
}

static void describe_link(const sinew_family_index *index, sinew_family *family, const sinew_array *array,
                          const sinew_link_slot *link) {
    bool adds = false;
    for (uint32_t k = 0; k < link->port_count; k++) adds |= link->ports[k].role == SINEW_ADD;
    for (uint32_t element = 0; element < array->count; element++) {
        const sinew_ref target = sinew_target_of(index->model, array, link, element);
        family->bound |= adds && family_of(index->model, target) != family;
        family->shape =
            mix_instance(index, family, sinew_mix(family->shape, sinew_parent_element(array, element)), target);
    }
}

// A component's own links only lend names to what is inside it.
void sinew_describe_arrays(const sinew_family_index *index, sinew_family *family) {
    for (size_t k = 0; k < family->arrays.count && !family->bound; k++) {
        const sinew_array *array = family->arrays.items[k];
        const sinew_table *table = array->table;
        family->bound = array->count == 0 || !is_plain(array) || reaches_whole_model(array);
        family->shape = sinew_mix(sinew_mix(family->shape, (uintptr_t)array->type), array->count);
        family->shape = sinew_mix(family->shape, table->type ? sinew_finds_members(array) : sinew_hash_table(table));
        for (size_t j = 0; table->type && !array->members && !family->bound && j < table->links.count; j++)
            describe_link(index, family, array, &table->links.items[j]);
    }
}

// ---- Wires ----

static uint64_t mix_cell(const sinew_family_index *index, sinew_family *family, uint64_t hash, uint32_t cell) {
    if (cell < SINEW_FIRST_STATE) return sinew_mix(hash, cell);
    const sinew_variable *variable = sinew_variable_at(index->model, cell);
    family->bound |= !variable || variable->constant; // an island has its own copy of a param
    if (!variable) return hash;
    hash = sinew_mix(sinew_mix(hash, variable->index), (cell - variable->cell) / variable->table->stride);
    return mix_instance(index, family, hash, owner_of(variable, cell));
}

void sinew_describe_wire(const sinew_family_index *index, sinew_family *family, const sinew_node *wire) {
    family->bound |= wire->kind != SINEW_WIRE_NODE || !wire->variable;
    for (uint32_t element = 0; !wire->once && !family->bound && element < wire->count; element++) {
        uint64_t hash = mix_cell(index, family, wire->width, wire->targets[element]);
        for (size_t k = 0; k < wire->terms.count; k++) {
            const sinew_term *term = wire->terms.items[k];
            if (sinew_is_constant(term))
                hash = sinew_mix(sinew_mix(hash, SINEW_NUMBER), sinew_bits_of(sinew_constant_at(term, element)));
            else if (term->kind == SINEW_LOAD)
                hash = mix_cell(index, family, sinew_mix(hash, SINEW_LOAD), sinew_cell_loaded(term, element));
            else
                hash = sinew_mix(sinew_mix(hash, SINEW_OPERATION), term->opcode);
            for (size_t j = 0; j < 3 && term->operands[j]; j++) hash = sinew_mix(hash, term->operands[j]->position);
        }
        for (uint32_t k = 0; k < wire->width; k++) hash = sinew_mix(hash, wire->results[k]->position);
        family->wiring += hash; // in any order
    }
}

static void describe_wires(const sinew_family_index *index) {
    const sinew_nodes *nodes = &index->model->graph->nodes;
    for (size_t k = 0; k < nodes->count; k++) {
        const sinew_node *node = nodes->items[k];
        for (size_t element = 0; node->array && element < node->count;) {
            const sinew_node *part = sinew_part_of(node, element);
            if (part->array->declaration) sinew_describe_wire(index, part->array->declaration->family, part);
            element += part->count;
        }
    }
}

// ---- Links to all ----

// As k: 1e5*body.m is. A wire that holds a number for each member has drawn it by the member's name.
static bool is_one_formula(const sinew_model *model, const sinew_array *members, const sinew_variable *input) {
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        const sinew_node *wire = model->graph->nodes.items[k];
        if (wire->array != members || wire->variable != input) continue;
        for (size_t j = 0; j < wire->terms.count; j++) {
            const sinew_term *term = wire->terms.items[j];
            if (term->kind == SINEW_DATA || (term->kind == SINEW_LOAD && *term->cells >= model->graph->variables_end))
                return false;
        }
        return !wire->once && wire->count == members->count && wire->width == input->width;
    }
    return false;
}

// Like Gravity: it treats all alike, starts each from zero, and passes on nothing that it learns from one.
static bool acts_on_each_alone(sinew_model *model, const sinew_array *members) {
    if (!is_plain(members) || members->table->links.count > 1 || members->declaration->users.count > 0) return false;
    SINEW_EACH_NAMED(sinew_variable, variable, members->table->variable_names)
        if (variable->field.role == SINEW_INPUT
                ? !sinew_shared_by_members(model, members->parent, variable->field.name) &&
                      !is_one_formula(model, members, variable)
                : members->values[variable->index] != NULL)
            return false;
    return true;
}

static void list_members(sinew_model *model, const sinew_array *members) {
    const bool alone = acts_on_each_alone(model, members);
    const sinew_link_slot *link = sinew_member_link(members->table);
    for (uint32_t element = 0; element < members->count; element++) {
        const sinew_ref target = sinew_target_of(model, members, link, element);
        sinew_family *family = family_of(model, target);
        family->bound |= !alone || !model->graph->arrays.items[target.array]->table->type;
        if (family->bound) continue;
        SINEW_APPEND(&model->build, family->members,
                     (sinew_row_ref){members->table->id, sinew_row_of(members, element)});
    }
}

// ---- Kinds ----

// One family alone has no twin.
static void find_kinds(sinew_family_index *index, sinew_families families) {
    sinew_model *model = index->model;
    sinew_keyed *order = SINEW_NEW(&model->scratch, sinew_keyed, families.count);
    size_t count = 0;
    for (uint32_t k = 0; k < families.count; k++)
        if (!families.items[k]->bound)
            order[count++] = (sinew_keyed){sinew_mix(families.items[k]->shape, families.items[k]->wiring), k};
    sinew_sort(&model->scratch, order, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && order[end].key == order[first].key) end++;
        if (end - first < 2) continue;
        sinew_family_kind *kind = SINEW_NEW(&model->build, sinew_family_kind, 1);
        SINEW_APPEND(&model->build, index->kinds, kind);
        for (size_t k = first; k < end; k++) {
            families.items[order[k].value]->kind = kind;
            SINEW_APPEND(&model->build, kind->all, families.items[order[k].value]);
        }
    }
}

sinew_family_index *sinew_index_families(sinew_model *model) {
    const uint32_t count = (uint32_t)model->graph->arrays.count;
    sinew_family_index *index = SINEW_NEW(&model->build, sinew_family_index, 1);
    *index =
        (sinew_family_index){.model = model, .array_count = count, .places = SINEW_NEW(&model->build, uint32_t, count)};
    const sinew_families families = find_families(index);
    for (size_t k = 0; k < families.count; k++) sinew_describe_arrays(index, families.items[k]);
    describe_wires(index);
    for (size_t id = 1; id < count; id++)
        if (reaches_whole_model(model->graph->arrays.items[id])) list_members(model, model->graph->arrays.items[id]);
    find_kinds(index, families);
    return index;
}
