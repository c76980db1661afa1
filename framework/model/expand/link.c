#include "model/expand/link.h"

#include "base/sort.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/expand/expand.h"
#include "model/expand/template.h"
#include "model/prototype.h"
#include "model/table.h"

static uint64_t key_of(sinew_ref ref) {
    return (uint64_t)ref.array << 32 | ref.element;
}

static bool fits(sinew_link_slot *link, const sinew_array *target) {
    return link->port_count == 0 || (!target->members && !target->is_members && sinew_fit_ports(link, target->table));
}

// Why a target does not fit.
static const char *misfit_of(sinew_model *model, sinew_link_slot *link, const sinew_array *target) {
    uint32_t missing = 0;
    while (!target->members && !fits(link, target) && missing + 1 < link->port_count && link->fitted[missing])
        missing++;
    const sinew_field *port = &link->ports[missing];
    return sinew_print(&model->scratch, "its type, %s, has no %s '%s'%s%s", target->table->name,
                       port->role == SINEW_ADD ? "sum" : "variable", port->name, link->field.doc ? "; it needs " : "",
                       link->field.doc ? link->field.doc : "");
}

static void check_fit(sinew_model *model, const sinew_array *array, sinew_link_slot *link, sinew_ref ref,
                      const sinew_place *place) {
    const sinew_array *target = model->graph->arrays.items[ref.array];
    if (fits(link, target)) return;
    sinew_refuse(&model->fault, place, "%s cannot be the '%s' of a %s: %s%s", sinew_ref_path(model, ref),
                 link->field.name, array->table->name, misfit_of(model, link, target),
                 target->children ? "; link to one of the modules inside it" : "");
}

// ---- Links to one ----

typedef struct linking {
    sinew_link_slot *link;
    sinew_ref *targets;
} linking;

static void link_piece(void *context, const sinew_definition *definition, sinew_binder *binder) {
    const linking *work = context;
    sinew_model *model = binder->model;
    binder->inside = false;
    sinew_path_walk walk = sinew_find_modules(binder, definition->value);
    if (walk.starts)
        sinew_refuse(&model->fault, &definition->value->place,
                     "'%s' links to one module, but this is an array or a selection; pick an element, as in %s[0]",
                     definition->key, walk.array->name);
    for (size_t k = 0; k < binder->count; k++) {
        sinew_ref target = work->targets[binder->elements[k]] = walk.refs[walk.uniform ? 0 : k];
        check_fit(model, binder->array, work->link, target, &definition->value->place);
    }
}

static sinew_ref *link_to_one(sinew_model *model, sinew_array *array, sinew_link_slot *link) {
    const char *name = link->field.name;
    linking work = {link, SINEW_NEW(array->table->type ? &model->linking : &model->build, sinew_ref, array->count)};
    const sinew_template_link *given_link = sinew_template_link_named(array, name);
    const bool *given = sinew_each_piece(model, array, array->definitions, name, -1, link_piece, &work);
    for (uint32_t element = 0; element < array->count; element++) {
        if (given[element]) continue;
        if (!given_link) sinew_refuse_missing(model, array, &link->field);
        work.targets[element] = sinew_template_target(given_link, array, element);
        check_fit(model, array, link, work.targets[element], sinew_place_of(array));
    }
    return work.targets;
}

static bool pushes_alike(const sinew_link_slot *a, const sinew_link_slot *b) {
    bool pushes = false;
    if (a->field.reach != SINEW_ONE || b->field.reach != SINEW_ONE || a->port_count != b->port_count) return false;
    for (uint32_t k = 0; k < a->port_count; k++) {
        if (!sinew_same_text(a->ports[k].name, b->ports[k].name)) return false;
        pushes |= a->ports[k].role == SINEW_ADD;
    }
    return pushes;
}

// One name at both ends is a slip. One element may not be: a ring of one or a generated network can have such a loop.
static void check_ends(sinew_model *model, const sinew_array *array) {
    const sinew_link_slot *links = array->table->links.items;
    for (size_t second = 1; array->count > 0 && second < array->table->links.count; second++)
        for (size_t first = 0; first < second; first++) {
            if (memcmp(array->targets[first], array->targets[second], array->count * sizeof(sinew_ref)) != 0) continue;
            const sinew_value *a = sinew_entry_of(array->written, links[first].field.name),
                              *b = sinew_entry_of(array->written, links[second].field.name);
            if (a && b && a->kind == SINEW_TEXT && b->kind == SINEW_TEXT && sinew_same_text(a->text, b->text) &&
                !strchr(a->text, '[') && pushes_alike(&links[first], &links[second]))
                sinew_refuse(&model->fault, &b->place, "'%s' and '%s' are both %s, but a %s acts between two modules",
                             a->key, b->key, b->text, array->table->name);
        }
}

static void check_template_links(sinew_model *model, const sinew_array *array) {
    for (size_t k = 0; array->template && k < array->template->links.count; k++) {
        const char *name = array->template->links.items[k].link;
        const sinew_link_slot *link = sinew_link_named(array->table, name);
        const sinew_value *given = sinew_entry_of(array->written, name);
        if (given)
            sinew_refuse(&model->fault, &given->key_place,
                         "%s links '%s' itself; to link one element elsewhere, use 'set'", array->parent->table->name,
                         name);
        if (!link || link->field.reach != SINEW_ONE)
            sinew_refuse(&model->fault, sinew_place_of(array),
                         "the type of '%s' must have a link '%s', and %s has none", array->name, name,
                         array->table->name);
    }
}

// ---- Links to many ----

typedef struct membership {
    sinew_model *model;
    sinew_arena arena; // apart from the scratch arena, which each piece rewinds
    sinew_array *array;
    sinew_link_slot *link;
    SINEW_LIST_OF(sinew_ref) targets;
    SINEW_LIST_OF(sinew_keyed) owners; // each member's element, and its place in `targets`
    const sinew_array *nearest;        // of the arrays that a link to all has met, the one that lacks the fewest ports
    uint32_t fewest_missing;
} membership;

static void add_member(membership *group, uint32_t owner, sinew_ref target) {
    SINEW_APPEND(&group->arena, group->owners, (sinew_keyed){owner, (uint32_t)group->targets.count});
    SINEW_APPEND(&group->arena, group->targets, target);
}

static void add_listed_members(void *context, const sinew_definition *definition, sinew_binder *binder) {
    membership *group = context;
    const sinew_value *list = sinew_as_list(&group->model->scratch, definition->value);
    for (size_t item = 0; item < list->count; item++) {
        sinew_value value = list->items[item];
        sinew_path_walk walk = sinew_find_modules(binder, &value);
        sinew_reserve_instances(group->model, group->array->members,
                                (double)walk.ref_count * (walk.uniform ? (double)binder->count : 1), &value.place);
        for (size_t k = 0; k < binder->count; k++) {
            size_t at = walk.uniform ? 0 : k;
            for (size_t j = sinew_group_start(&walk, at); j < sinew_group_start(&walk, at + 1); j++) {
                check_fit(group->model, group->array, group->link, walk.refs[j], &value.place);
                add_member(group, binder->elements[k], walk.refs[j]);
            }
        }
    }
}

static sinew_range below(const sinew_array *child, sinew_range parents) {
    return (sinew_range){sinew_first_child(child, parents.first), sinew_first_child(child, parents.end)};
}

// A body is whatever has a sum for others to add to.
static bool is_body(const sinew_array *array) {
    for (size_t k = 0; !array->members && !array->is_members && k < array->table->variables.count; k++)
        if (array->table->variables.items[k]->field.role == SINEW_SUM) return true;
    return false;
}

// Returns whether it fits.
static bool try_on(membership *group, const sinew_array *array) {
    const sinew_link_slot *link = group->link;
    const bool fitting = fits(group->link, array);
    if (!fitting && !is_body(array)) return false;
    uint32_t missing = 0;
    for (uint32_t k = 0; k < link->port_count; k++) missing += !link->fitted[k];
    if ((missing <= 1 || missing < link->port_count) && (!group->nearest || missing < group->fewest_missing))
        group->nearest = array, group->fewest_missing = missing;
    return fitting;
}

// Acting on nothing beside bodies that nearly fit is most often a misspelt port.
static void check_near_miss(membership *group) {
    sinew_model *model = group->model;
    if (!group->nearest || group->fewest_missing == 0 || group->array->type->built_in || model->running) return;
    sinew_refuse(&model->fault, sinew_place_of(group->array),
                 "%s would act on nothing: %s does not fit, since %s; if that is meant, give '%s: []'",
                 sinew_array_path(&model->scratch, group->array), sinew_array_path(&model->scratch, group->nearest),
                 misfit_of(model, group->link, group->nearest), group->link->field.name);
}

static void add_all_that_fit(membership *group, uint32_t owner, sinew_array *array, sinew_range range) {
    sinew_model *model = group->model;
    if (array != group->array && array->parent && try_on(group, array)) {
        sinew_reserve_instances(model, group->array->members, range.end - range.first, sinew_place_of(group->array));
        for (uint32_t element = range.first; element < range.end; element++)
            add_member(group, owner, (sinew_ref){array->id, element});
    }
    SINEW_EACH_NAMED(sinew_array, child, array->children) add_all_that_fit(group, owner, child, below(child, range));
    if (array->parent) return;
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        if (declaration->written)
            add_all_that_fit(group, owner, &declaration->array, below(&declaration->array, range));
}

// Equal keys, or NULL.
static const sinew_keyed *find_pair(sinew_model *model, sinew_keyed *items, size_t count) {
    sinew_sort(&model->scratch, items, count);
    for (size_t k = 1; k < count; k++)
        if (items[k - 1].key == items[k].key) return &items[k - 1];
    return NULL;
}

static void check_distinct(sinew_model *model, const sinew_array *array, const sinew_ref *targets, size_t count) {
    sinew_arena mark = model->scratch;
    sinew_keyed *items = SINEW_NEW(&model->scratch, sinew_keyed, count);
    for (uint32_t k = 0; k < count; k++) items[k] = (sinew_keyed){key_of(targets[k]), k};
    const sinew_keyed *pair = find_pair(model, items, count);
    if (pair)
        sinew_refuse(&model->fault, sinew_place_of(array), "%s is listed twice",
                     sinew_ref_path(model, targets[pair->value]));
    sinew_rewind(&model->scratch, mark);
}

static void gather_members(void *context) {
    membership *group = context;
    sinew_model *model = group->model;
    sinew_array *array = group->array, *members = array->members;
    const bool *given =
        sinew_each_piece(model, array, array->definitions, group->link->field.name, -1, add_listed_members, group);
    for (uint32_t owner = 0; owner < array->count; owner++) {
        if (given[owner]) continue;
        if (group->link->field.required) sinew_refuse_missing(model, array, &group->link->field);
        uint32_t level = sinew_parent_element(array, owner);
        add_all_that_fit(group, owner, array->parent, (sinew_range){level, level + 1});
    }
    check_near_miss(group);
    sinew_sort(&model->scratch, group->owners.items, group->owners.count);

    members->count = (uint32_t)group->owners.count;
    members->starts = SINEW_NEW(&model->build, uint32_t, array->count + 1);
    members->single = members->count == array->count;
    sinew_ref *targets = members->targets[group->link - array->table->links.items] =
        SINEW_NEW(&model->build, sinew_ref, members->count);
    for (uint32_t owner = 0, next = 0; owner < array->count; owner++) {
        for (; next < members->count && group->owners.items[next].key == owner; next++)
            targets[next] = group->targets.items[group->owners.items[next].value];
        members->starts[owner + 1] = next;
        members->single &= next == owner + 1;
        if (given[owner]) check_distinct(model, array, targets + members->starts[owner], next - members->starts[owner]);
    }
}

// The same definitions, for the members of the elements that they cover.
static sinew_definition *for_members(sinew_model *model, const sinew_array *members, const sinew_definition *list) {
    sinew_definition *first = NULL, **next = &first;
    for (; list; list = list->older, next = &(*next)->older) {
        *next = sinew_duplicate(&model->build, list, 1, sizeof *list);
        if (!list->elements) continue;
        sinew_indices covered = {.items = SINEW_NEW(&model->build, uint32_t, 1), .capacity = 1};
        for (size_t k = 0; k < list->element_count; k++)
            for (uint32_t member = members->starts[list->elements[k]]; member < members->starts[list->elements[k] + 1];
                 member++)
                SINEW_APPEND(&model->build, covered, member);
        (*next)->elements = covered.items;
        (*next)->element_count = covered.count;
    }
    return first;
}

static void find_members(sinew_model *model, sinew_array *array) {
    sinew_array *members = array->members;
    members->targets = SINEW_NEW(&model->build, sinew_ref *, array->table->links.count);
    members->count = 0;
    membership group = {
        .model = model, .arena = {.fault = &model->fault}, .array = array, .link = sinew_member_link(array->table)};
    sinew_status status = sinew_try(&model->fault, gather_members, &group);
    sinew_clear(&group.arena);
    if (status != SINEW_OK) sinew_raise_again(&model->fault);
    sinew_index_parents(&model->build, members);
}

static void define_members(sinew_model *model, sinew_array *array) {
    sinew_array *members = array->members;
    sinew_add_rows(model, members);
    members->definitions = for_members(model, members, array->definitions);
    members->values = SINEW_NEW(&model->build, sinew_definition *, array->table->variables.count);
    for (size_t k = 0; k < array->table->variables.count; k++)
        members->values[k] = for_members(model, members, array->values[k]);
}

static void check_found_once(sinew_model *model, const sinew_table *table) {
    const sinew_link_slot *link = sinew_member_link(table);
    if (!link || link->field.reach != SINEW_ALL_ONCE ||
        (table->arrays.count == 1 && table->arrays.items[0]->parent->count == 1))
        return;
    sinew_keyed *found = SINEW_NEW(&model->scratch, sinew_keyed, table->rows);
    size_t count = 0;
    for (size_t k = 0; k < table->arrays.count; k++) {
        sinew_array *members = table->arrays.items[k];
        for (uint32_t member = 0; member < members->count; member++)
            if (!sinew_definition_at(model, members, members->definitions, link->field.name, member))
                found[count++] =
                    (sinew_keyed){key_of(members->targets[link - table->links.items][member]), members->first + member};
    }
    const sinew_keyed *pair = find_pair(model, found, count);
    if (!pair) return;
    sinew_ref first = sinew_ref_at(table, pair[0].value), second = sinew_ref_at(table, pair[1].value);
    sinew_refuse(&model->fault, sinew_place_of(model->graph->arrays.items[second.array]),
                 "%s and %s would both act on %s; remove one %s, or give each its '%s'", sinew_ref_path(model, first),
                 sinew_ref_path(model, second),
                 sinew_ref_path(model, (sinew_ref){(uint32_t)(pair->key >> 32), (uint32_t)pair->key}), table->name,
                 link->field.name);
}

static void link_array(sinew_model *model, sinew_array *array) {
    const sinew_table *table = array->table;
    if (array->members) find_members(model, array);
    if (array->members) define_members(model, array);
    if (!array->targets) array->targets = SINEW_NEW(&model->build, sinew_ref *, table->links.count);
    check_template_links(model, array);
    for (size_t k = 0; !array->members && k < table->links.count; k++)
        if (table->links.items[k].field.reach == SINEW_ONE)
            array->targets[k] = link_to_one(model, array, &table->links.items[k]);
    if (!array->members) check_ends(model, array);
}

static void share_links(sinew_model *model, sinew_array *array, const sinew_array *theirs) {
    array->targets = theirs->targets;
    if (!array->is_members) return;
    array->count = theirs->count;
    array->starts = theirs->starts;
    array->parents = theirs->parents;
    array->single = theirs->single;
    define_members(model, array->parent);
}

// Parents come before their children, whose links may go through theirs.
void sinew_link_arrays(sinew_model *model, size_t first) {
    for (size_t id = first; id < model->graph->arrays.count; id++) {
        const sinew_arena mark = model->scratch;
        sinew_array *array = model->graph->arrays.items[id];
        const sinew_array *theirs = sinew_counterpart_of(model, array);
        if (theirs)
            share_links(model, array, theirs);
        else
            link_array(model, array);
        sinew_rewind(&model->scratch, mark);
    }
    model->linked = true;
}

void sinew_link_all(sinew_model *model) {
    sinew_link_arrays(model, 1);
    for (size_t k = 0; k < model->graph->tables.count && !model->sharing; k++)
        check_found_once(model, model->graph->tables.items[k]);
}

static void check_widths(sinew_model *model, const sinew_array *array, sinew_link_slot *link, sinew_ref target) {
    sinew_variable *const *variables = sinew_fit_ports(link, model->graph->arrays.items[target.array]->table);
    for (size_t k = 0; k < link->port_count; k++) {
        uint32_t width = sinew_width_of(&link->ports[k], model->dimensions);
        variables[k]->read |= link->ports[k].role == SINEW_READ;
        if (variables[k]->width != width && !variables[k]->absent)
            sinew_refuse(&model->fault, sinew_place_of(array),
                         "a %s needs %u number%s in the '%s' of its '%s', but %s has %u", array->table->name, width,
                         width == 1 ? "" : "s", link->ports[k].name, link->field.name, sinew_ref_path(model, target),
                         variables[k]->width);
    }
}

void sinew_check_link_widths(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        for (size_t k = 0; !array->members && k < array->table->links.count; k++) {
            sinew_link_slot *link = &array->table->links.items[k];
            for (uint32_t element = 0, checked = 0; element < array->count; element++) {
                const sinew_ref target = sinew_target_of(model, array, link, element);
                if (target.array != checked) check_widths(model, array, link, target);
                checked = target.array;
            }
        }
    }
}
