#include "model/expand/override.h"

#include "base/suggest.h"
#include "model/bind/bind.h"
#include "model/declare/declare.h"
#include "model/declare/type.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/table.h"

static void queue(sinew_model *model, sinew_array *array, const sinew_override *override, sinew_path_walk walk) {
    sinew_pending *pending = SINEW_NEW(&model->build, sinew_pending, 1);
    *pending = (sinew_pending){.override = override, .walk = walk};
    *(array->pending ? &array->last_pending->next : &array->pending) = pending;
    array->last_pending = pending;
}

// The steps are a variable of the array, and what follows it.
static int axis_of(const sinew_array *array, const sinew_syntax **steps) {
    if (steps[1]->kind != SINEW_SYNTAX_FIELD) return -1;
    return sinew_axis_named(steps[1]->name,
                            sinew_variable_named(array->table, steps[0]->name)->field.shape == SINEW_QUAT);
}

// Whether the steps are a variable of the array, or one component of it.
static bool names_variable(const sinew_array *array, const sinew_syntax **steps, size_t count) {
    return sinew_variable_named(array->table, steps[0]->name) &&
           (count == 1 || (count == 2 && (steps[1]->kind == SINEW_SYNTAX_INDEX || axis_of(array, steps) >= 0)) ||
            (count == 3 && steps[1]->kind == SINEW_SYNTAX_INDEX && steps[2]->kind == SINEW_SYNTAX_INDEX));
}

_Noreturn static void refuse_head(sinew_model *model, const sinew_syntax *head) {
    sinew_suggestion suggestion = {.wanted = head->name};
    SINEW_EACH_NAMED(sinew_param_slot, param, model->spec->params) sinew_consider(&suggestion, param->value->key);
    sinew_consider_modules(model, &suggestion);
    sinew_refuse_at(model, head, "there is no param or module named '%s'%s", head->name, sinew_advice(&suggestion));
}

void sinew_route_overrides(sinew_model *model, sinew_declaration *declaration) {
    if (!declaration->overrides) return;
    const uint32_t cases = model->graph->root.count, all[2] = {0, cases};
    sinew_ref *root = SINEW_NEW(&model->build, sinew_ref, cases);
    for (uint32_t k = 0; k < cases; k++) root[k] = (sinew_ref){model->graph->root.id, k};
    uint32_t *starts = cases > 1 ? sinew_duplicate(&model->build, all, 2, sizeof *all) : NULL;
    for (const sinew_override *override = declaration->overrides; override; override = override->next) {
        bool param = names_variable(&model->graph->root, override->steps, override->step_count);
        if (!param && !declaration->written) refuse_head(model, override->steps[0]);
        sinew_path_walk walk = {.steps = override->steps,
                                .step_count = override->step_count,
                                .array = &model->graph->root,
                                .refs = root,
                                .ref_count = cases,
                                .starts = starts,
                                .uniform = true};
        queue(model, param ? &model->graph->root : &declaration->array, override, walk);
    }
}

void sinew_route_to_children(sinew_model *model, sinew_array *array) {
    for (const sinew_pending *pending = array->pending; pending; pending = pending->next) {
        if (pending->done || array->count == 0) continue;
        const sinew_syntax *step = pending->walk.steps[0];
        sinew_array *child = sinew_child_named(model, array, step->name);
        if (child) {
            queue(model, child, pending->override, pending->walk);
        } else if (sinew_variable_named(array->table, step->name) ||
                   sinew_field_named(array->table->type, step->name)) {
            sinew_refuse_at(model, pending->walk.steps[1], "'%s' has no such part to set", step->name);
        } else {
            sinew_place place = sinew_place_within(step->value, step->offset);
            sinew_refuse_key(model, array, step->name, &place);
        }
    }
}

static bool is_fresh(const sinew_array *array, const sinew_override *override) {
    return override->fresh && (!array->declaration || array->declaration->running);
}

const sinew_value *sinew_early_value(sinew_model *model, sinew_array *array, const char *key) {
    const sinew_value *value = sinew_entry_of(array->written, key);
    for (sinew_pending *pending = array->pending; pending; pending = pending->next) {
        const sinew_path_walk *walk = &pending->walk;
        const sinew_syntax *last = walk->steps[walk->step_count - 1];
        bool indexed = walk->step_count == 3 && walk->steps[1]->kind != SINEW_SYNTAX_FIELD;
        if (walk->step_count != 2U + indexed || last->kind != SINEW_SYNTAX_FIELD || !sinew_same_text(last->name, key))
            continue;
        if (indexed || walk->ref_count != array->parent->count)
            sinew_refuse_at(model, last, "'%s' belongs to the whole array, so its path takes no index", key);
        if (is_fresh(array, pending->override))
            sinew_refuse_at(model, last, "'%s' cannot change once the run has begun", key);
        value = pending->override->value;
        pending->done = true;
    }
    return value;
}

static bool is_literal(const sinew_syntax *bound) {
    return !bound || sinew_is_plain_number(bound);
}

// A slice may come out empty for some values of the params. One that no param can fill is a slip.
static void check_empty_slice(sinew_model *model, const sinew_array *array, const sinew_syntax *slice) {
    const sinew_syntax *from = slice->items[1], *to = slice->items[2];
    if (!(from || to) || !is_literal(from) || !is_literal(to)) return;
    const sinew_value *count = sinew_entry_of(array->written, "count");
    const bool reversed = from && to && from->kind == SINEW_SYNTAX_NUMBER && to->kind == SINEW_SYNTAX_NUMBER &&
                          from->number >= to->number;
    if (reversed || !model->spec->params || (count && sinew_is_plain_number(sinew_parse(&model->scratch, count))))
        sinew_refuse_at(model, slice,
                        "this slice picks no element of %s, so it would set nothing; indices count from 0, and the "
                        "second bound is left out",
                        sinew_array_path(&model->scratch, array));
}

// Takes the step of the path that names this array.
static void arrive(sinew_model *model, sinew_pending *pending) {
    sinew_arena mark = model->scratch;
    sinew_path_walk *walk = &pending->walk;
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "set");
    const size_t before = walk->step_count, parents = walk->ref_count;
    sinew_enter_child(&binder, walk, SINEW_TO_MODULES);
    pending->indexed = before - walk->step_count == 2;
    if (walk->step_count == 0 || walk->steps[0]->kind != SINEW_SYNTAX_FIELD)
        sinew_refuse_at(model, walk->steps[-1], "this names a module; go on to the variable to set, as in %s.m",
                        pending->override->value->key);
    if (parents > 0 && walk->ref_count == 0 && walk->steps[-1]->kind == SINEW_SYNTAX_SLICE)
        check_empty_slice(model, walk->array, walk->steps[-1]);
    walk->refs = sinew_duplicate(&model->build, walk->refs, walk->ref_count, sizeof *walk->refs);
    if (walk->starts) walk->starts = sinew_duplicate(&model->build, walk->starts, 2, sizeof *walk->starts);
    sinew_rewind(&model->scratch, mark);
}

static void apply(sinew_model *model, sinew_array *array, sinew_pending *pending, const char *key, int component) {
    const sinew_path_walk *walk = &pending->walk;
    sinew_variable *tuned = pending->override->tunes ? sinew_variable_named(array->table, key) : NULL;
    if (tuned && tuned->field.role == SINEW_PARAM) tuned->tuned = true;
    if ((pending->done = pending->override->idle)) return;
    sinew_definition definition = {.key = key,
                                   .value = pending->override->value,
                                   .component = component,
                                   .inside = sinew_hook_of(array->table->type, SINEW_ON_DECLARE) != NULL,
                                   .fresh = is_fresh(array, pending->override),
                                   .overrules = array->template && pending->indexed};
    if (walk->ref_count != array->count) {
        uint32_t *elements = SINEW_NEW(&model->build, uint32_t, walk->ref_count);
        for (size_t k = 0; k < walk->ref_count; k++) elements[k] = walk->refs[k].element;
        definition.elements = elements;
        definition.element_count = walk->ref_count;
    }
    sinew_add_definition(model, array, definition, NULL, walk->steps[0]);
    pending->done = true;
}

static bool names_map_entry(const sinew_array *array, const sinew_path_walk *walk) {
    return walk->step_count == 2 && walk->steps[1]->kind == SINEW_SYNTAX_FIELD &&
           sinew_hook_of(array->table->type, SINEW_ON_DECLARE) && sinew_is_setting(array, walk->steps[0]->name);
}

// A setting's map, as `set` adds to it.
typedef struct extension {
    sinew_name entry;
    const sinew_value *source; // the setting's value now
    sinew_value *map;          // the same once it has grown, and until then NULL
    SINEW_LIST_OF(sinew_value) items;
    sinew_name *keys;
} extension;

static void extend(sinew_model *model, extension *growing, sinew_value item) {
    SINEW_APPEND(&model->build, growing->items, item);
    sinew_names_add(&model->build, &growing->keys, SINEW_NEW(&model->build, sinew_name, 1), item.key);
}

static extension *extension_of(sinew_model *model, sinew_array *array, sinew_name **extensions, const char *setting) {
    const sinew_value *now = sinew_shared_setting(model, array, setting);
    extension *found = sinew_names_find(*extensions, setting);
    if (found && found->source == now) return found;
    if (found) sinew_names_remove(extensions, &found->entry);
    sinew_expect_map(&model->fault, now, "{x: 1}");
    found = SINEW_NEW(&model->build, extension, 1);
    found->source = now;
    for (size_t k = 0; now && k < now->count; k++) extend(model, found, now->items[k]);
    sinew_names_add(&model->build, extensions, &found->entry, setting);
    return found;
}

// Setting plant.states.x declares x if the map lacks it.
static void extend_map(sinew_model *model, sinew_array *array, const sinew_pending *pending, sinew_name **extensions) {
    const char *setting = pending->walk.steps[0]->name;
    sinew_value item = *pending->override->value;
    item.key = pending->walk.steps[1]->name;
    extension *growing = extension_of(model, array, extensions, setting);
    if (sinew_names_find(growing->keys, item.key)) return;
    if (pending->walk.ref_count != array->count)
        sinew_refuse_at(model, pending->walk.steps[1], "'%s' is not in '%s'", item.key, setting);

    extend(model, growing, item);
    sinew_definition definition = {.key = setting, .component = -1, .fresh = is_fresh(array, pending->override)};
    if (!growing->map || definition.fresh) {
        definition.value = growing->source = growing->map = SINEW_NEW(&model->build, sinew_value, 1);
        sinew_add_definition(model, array, definition, &item.key_place, NULL);
    }
    *growing->map = (sinew_value){.key = setting,
                                  .kind = SINEW_MAP,
                                  .count = (uint32_t)growing->items.count,
                                  .items = growing->items.items,
                                  .place = item.place};
}

static void apply_to_setting(sinew_model *model, sinew_array *array, sinew_pending *pending, sinew_name **extensions) {
    const sinew_path_walk *walk = &pending->walk;
    if (walk->step_count == 1 && sinew_is_setting(array, walk->steps[0]->name))
        apply(model, array, pending, walk->steps[0]->name, -1);
    if (names_map_entry(array, walk)) extend_map(model, array, pending, extensions);
}

static int component_of(sinew_model *model, const sinew_array *array, const sinew_syntax **steps) {
    const sinew_syntax *step = steps[1];
    if (step->kind == SINEW_SYNTAX_FIELD) return axis_of(array, steps);
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "set");
    sinew_subscript subscript = sinew_bind_subscript(&binder, step);
    if (subscript.from_end[0]) sinew_refuse_at(model, step, "to set one item of a list, count from its start");
    return (int)sinew_pick(&binder, &subscript, 0, INT32_MAX, true).first;
}

static void apply_to_variable(sinew_model *model, sinew_array *array, sinew_pending *pending) {
    const sinew_syntax **steps = pending->walk.steps;
    size_t count = pending->walk.step_count;
    if (count == 2 && steps[1]->kind == SINEW_SYNTAX_FIELD) {
        const char *dotted = sinew_print(&model->build, "%s.%s", steps[0]->name, steps[1]->name); // as in der.x
        if (sinew_variable_named(array->table, dotted))
            apply(model, array, pending, dotted, -1);
        else if (names_map_entry(array, &pending->walk))
            apply(model, array, pending, steps[1]->name, -1);
    }
    if (pending->done || (count > 1 && !names_variable(array, steps, count))) return;
    const int component = count == 1 ? -1 : component_of(model, array, steps);
    apply(model, array, pending, steps[0]->name, component);
    if (count < 3) return;
    const uint32_t entry[2] = {(uint32_t)component, (uint32_t)component_of(model, array, steps + 1)};
    array->values[sinew_variable_named(array->table, steps[0]->name)->index]->entry =
        sinew_duplicate(&model->build, entry, 2, sizeof *entry);
}

void sinew_override_settings(sinew_model *model, sinew_array *array) {
    sinew_name *extensions = NULL;
    for (sinew_pending *pending = array->pending; pending && array->parent; pending = pending->next) {
        if (pending->done) continue;
        arrive(model, pending);
        apply_to_setting(model, array, pending, &extensions);
    }
}

void sinew_override_variables(sinew_model *model, sinew_array *array, bool late) {
    for (sinew_pending *pending = array->pending; pending; pending = pending->next)
        if (!pending->done && (array->template && pending->indexed) == late) apply_to_variable(model, array, pending);
}
