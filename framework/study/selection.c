#include "study/selection.h"

#include "model/bind/bind.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/random.h"
#include "model/table.h"

// Follows the path as `set` does, down to its last module. `root` is a case's element of the root.
static sinew_path_walk follow(sinew_model *model, const sinew_selection *selection, sinew_ref *root) {
    const sinew_binder binder = sinew_binder_at(model, &model->graph->root, root->element, "set");
    sinew_path_walk walk = {.steps = selection->steps,
                            .step_count = selection->step_count,
                            .array = &model->graph->root,
                            .refs = root,
                            .ref_count = 1,
                            .uniform = true};
    while (walk.step_count > 1 && walk.ref_count > 0 && !walk.unknown && walk.steps[0]->name &&
           sinew_child_named(model, walk.array, walk.steps[0]->name))
        sinew_enter_child(&binder, &walk, SINEW_TO_MODULES);
    return walk;
}

// With no index, a path adds to a structure's template, and so passes over what is pinned or set by its index. Returns
// the definitions that may do so, without those that the study itself has made.
static const sinew_definition *rivals_of(const sinew_selection *selection, const sinew_path_walk *walk) {
    const sinew_variable *variable = sinew_variable_named(walk->array->table, walk->steps[0]->name);
    const sinew_definition *list = variable && walk->steps[-1]->name ? walk->array->values[variable->index] : NULL;
    const char *option = selection->steps[0]->value->place.source->name;
    while (list && list->value->place.source && list->value->place.source->name == option) list = list->older;
    return list;
}

static bool reaches(sinew_model *model, sinew_array *array, const sinew_definition *rivals, uint32_t element) {
    const sinew_definition *newest = rivals ? sinew_definition_at(model, array, rivals, rivals->key, element) : NULL;
    return !newest || !newest->overrules;
}

// `count` and the settings belong to a whole array, unless an index says otherwise.
static bool is_of_elements(const sinew_path_walk *walk) {
    if (walk->ref_count < 2 || walk->step_count == 0 || walk->steps[0]->kind != SINEW_SYNTAX_FIELD) return false;
    const char *key = walk->steps[0]->name;
    if (sinew_same_text(key, "count")) return false;
    return walk->step_count > 1 || !walk->steps[-1]->name || !sinew_is_setting(walk->array, key);
}

static uint64_t digest_of(sinew_model *model, const sinew_selection *selection, const sinew_path_walk *walk) {
    if (!is_of_elements(walk)) return 0;
    const sinew_definition *rivals = rivals_of(selection, walk);
    uint64_t digest = 0;
    for (size_t k = 0; k < walk->ref_count; k++)
        if (reaches(model, walk->array, rivals, walk->refs[k].element))
            digest = sinew_mix_path(digest, walk->array, walk->refs[k].element);
    return digest;
}

sinew_selection sinew_take_apart(sinew_model *model, sinew_arena *arena, const sinew_value *entry) {
    sinew_value *path = SINEW_NEW(arena, sinew_value, 1);
    *path = (sinew_value){.text = entry->key, .place = entry->key_place, .top_level = true};
    sinew_selection selection = {0};
    selection.step_count = sinew_path_steps(arena, sinew_parse(arena, path), &selection.steps);
    sinew_ref root = {model->graph->root.id, 0};
    const sinew_path_walk walk = follow(model, &selection, &root);
    if (!is_of_elements(&walk)) return selection;
    const sinew_definition *rivals = rivals_of(&selection, &walk);
    for (const sinew_ref *ref = walk.refs; ref < walk.refs + walk.ref_count; ref++)
        if (reaches(model, walk.array, rivals, ref->element))
            SINEW_APPEND(arena, selection.paths,
                         sinew_print(arena, "%s.%s", sinew_instance_path(&model->scratch, walk.array, ref->element),
                                     entry->key + walk.steps[0]->offset));
    selection.digest = digest_of(model, &selection, &walk);
    return selection;
}

void sinew_check_selection(sinew_model *model, const sinew_selection *selection) {
    for (sinew_ref root = {model->graph->root.id, 0}; root.element < model->graph->root.count; root.element++) {
        const sinew_path_walk walk = follow(model, selection, &root);
        if (digest_of(model, selection, &walk) != selection->digest)
            sinew_refuse_at(model, selection->steps[0],
                            "this case has other elements here than those that were drawn; give what changes them with "
                            "--set, in a sweep of its own");
    }
}
