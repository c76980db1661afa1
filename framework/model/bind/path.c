#include "model/bind/path.h"

#include "base/suggest.h"
#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/declare/declare.h"
#include "model/declare/value.h"
#include "model/expand/template.h"
#include "model/table.h"

typedef enum member_kind { NO_MEMBER, VARIABLE, CHILD, LINK } member_kind;

// An array whose names an expression sees.
typedef struct level {
    sinew_array *array;
    bool modules; // besides its variables
} level;

enum { MOST_LEVELS = 3 };

// Innermost first: the array itself, the component that it is written in, and the model.
static size_t levels_of(const sinew_binder *binder, const sinew_syntax *name, level levels[MOST_LEVELS]) {
    sinew_array *root = &binder->model->graph->root, *outer = binder->array;
    size_t count = 0;
    if (binder->inside && outer != root) levels[count++] = (level){outer, true};
    if (binder->model->whole) return count; // an island binds only what modules announce of themselves
    if (name->value->top_level || outer == root) {
        outer = root;
    } else if (!(binder->inside && outer->type->component)) {
        do outer = outer->parent;
        while (outer != root && !(outer->type->component));
    }
    if (outer != root && outer != binder->array) levels[count++] = (level){outer, true};
    levels[count++] = (level){root, outer == root};
    return count;
}

static member_kind kind_in(const sinew_binder *binder, level scope, const sinew_path_walk *walk, sinew_path_goal goal,
                           const sinew_variable *hidden) {
    const char *name = walk->steps[0]->name;
    const sinew_variable *variable = goal == SINEW_TO_VARIABLE ? sinew_variable_named(scope.array->table, name) : NULL;
    if (variable == hidden) variable = NULL;
    // A param and a module may share a name: `mass` is then the param, and `mass.s` the module's.
    bool dotted = false;
    for (size_t k = 1; k < walk->step_count; k++) dotted |= walk->steps[k]->kind == SINEW_SYNTAX_FIELD;
    if (variable && !dotted) return VARIABLE;
    if (scope.modules && sinew_child_named(binder->model, scope.array, name)) return CHILD;
    if (scope.modules && sinew_link_named(scope.array->table, name)) return LINK;
    return variable ? VARIABLE : NO_MEMBER;
}

static void start_from(const sinew_binder *binder, sinew_array *holder, sinew_path_walk *walk) {
    walk->array = holder;
    walk->uniform = holder->count == 1;
    walk->ref_count = walk->uniform ? 1 : binder->count;
    walk->refs = SINEW_NEW(&binder->model->scratch, sinew_ref, walk->ref_count);
    if (!walk->uniform) sinew_note_varied(binder);
    for (size_t k = 0; k < walk->ref_count; k++) {
        uint32_t element = walk->uniform ? 0 : binder->elements[k];
        for (const sinew_array *array = binder->array; !walk->uniform && array != holder; array = array->parent)
            element = sinew_parent_element(array, element);
        walk->refs[k] = (sinew_ref){holder->id, element};
    }
}

static void take_steps(sinew_path_walk *walk, size_t count) {
    walk->steps += count;
    walk->step_count -= count;
}

static const sinew_link_slot *link_of(sinew_model *model, const sinew_array *array, const sinew_syntax *name) {
    const sinew_link_slot *link = sinew_link_named(array->table, name->name);
    if (!link || array->members) sinew_refuse_unknown_member(model, array, name);
    return link;
}

static void enter_link(const sinew_binder *binder, sinew_path_walk *walk) {
    sinew_model *model = binder->model;
    if (walk->array->members) sinew_enter_members(binder, walk, !walk->array->members->single);
    const sinew_array *last = NULL;
    const sinew_link_slot *link = NULL;
    const sinew_syntax *name = walk->steps[0];
    const sinew_array *sample = walk->array;
    sinew_ref example =
        sample->count ? sinew_target_of(model, sample, link_of(model, sample, name), 0) : (sinew_ref){0, 0};
    for (size_t k = 0; k < walk->ref_count; k++) {
        sinew_array *array = model->graph->arrays.items[walk->refs[k].array];
        if (!array) continue;
        if (array != last) link = link_of(model, array, name);
        walk->refs[k] = sinew_target_of(model, array, link, walk->refs[k].element);
        if (!last) example = walk->refs[k];
        last = array;
    }
    walk->array = model->graph->arrays.items[example.array];
    take_steps(walk, 1);
}

static void take_step(const sinew_binder *binder, sinew_path_walk *walk, member_kind kind, sinew_path_goal goal) {
    // Until the model is linked only its params have values.
    if (goal == SINEW_TO_VARIABLE && !binder->model->linked)
        walk->unknown = true;
    else if (kind == CHILD)
        sinew_enter_child(binder, walk, goal);
    else
        enter_link(binder, walk);
}

bool sinew_begin_path(const sinew_binder *binder, const sinew_syntax **steps, size_t count, sinew_path_goal goal,
                      sinew_path_walk *walk) {
    *walk = (sinew_path_walk){.steps = steps, .step_count = count};
    sinew_array *own = binder->array;
    if (own->is_members && sinew_same_text(steps[0]->name, sinew_member_link(own->table)->field.name)) {
        start_from(binder, own, walk);
        take_step(binder, walk, LINK, goal);
        return true;
    }
    level levels[MOST_LEVELS];
    for (size_t k = 0, level_count = levels_of(binder, steps[0], levels); k < level_count; k++) {
        member_kind kind = kind_in(binder, levels[k], walk, goal, binder->defining);
        if (kind == NO_MEMBER) continue;
        start_from(binder, levels[k].array, walk);
        if (kind != VARIABLE) take_step(binder, walk, kind, goal);
        return true;
    }
    return false;
}

void sinew_follow_path(const sinew_binder *binder, sinew_path_walk *walk, sinew_path_goal goal) {
    while (!walk->unknown && walk->step_count > 0 && walk->steps[0]->kind != SINEW_SYNTAX_NAME) {
        const sinew_syntax *step = walk->steps[0];
        if (!walk->array) {
            walk->unknown = true;
            return;
        }
        if (step->kind != SINEW_SYNTAX_FIELD)
            sinew_refuse_at(binder->model, step, "%s takes no index here: only a module with 'count' is an array",
                            sinew_array_path(&binder->model->scratch, walk->array));
        member_kind kind = kind_in(binder, (level){walk->array, true}, walk, goal, NULL);
        if (kind == VARIABLE) return;
        if (kind == LINK && !binder->model->linked)
            sinew_refuse_at(binder->model, step, "a link cannot go through another module's link; name its target");
        if (kind == NO_MEMBER && goal == SINEW_TO_MODULES && sinew_variable_named(walk->array->table, step->name))
            sinew_refuse_at(binder->model, step, "a module is needed here, and '%s' is a variable", step->name);
        if (kind == NO_MEMBER && goal == SINEW_TO_MODULES && !walk->array->children)
            sinew_refuse_at(binder->model, step, "%s has no part '%s'; a link names the module itself, with no port",
                            sinew_array_path(&binder->model->scratch, walk->array), step->name);
        if (kind == NO_MEMBER) sinew_refuse_unknown_member(binder->model, walk->array, step);
        take_step(binder, walk, kind, goal);
    }
}

void sinew_spread_path(const sinew_binder *binder, sinew_path_walk *walk) {
    if (!walk->uniform) return;
    sinew_arena *scratch = &binder->model->scratch;
    size_t each = walk->ref_count;
    sinew_check_size(binder->model, (double)each * (double)binder->count, sinew_place_of(binder->array));
    sinew_ref *refs = SINEW_NEW(scratch, sinew_ref, each * binder->count);
    for (size_t k = 0; k < binder->count; k++) memcpy(refs + k * each, walk->refs, each * sizeof *refs);
    if (walk->starts) {
        walk->starts = SINEW_NEW(scratch, uint32_t, binder->count + 1);
        for (size_t k = 0; k <= binder->count; k++) walk->starts[k] = (uint32_t)(k * each);
    }
    walk->refs = refs;
    walk->ref_count = each * binder->count;
    walk->uniform = false;
}

// One step down from each instance of a walk, to elements of one of its children.
typedef struct descent {
    const sinew_binder *binder;
    const sinew_syntax *name;         // of the child; NULL for the members
    const sinew_subscript *subscript; // or NULL for every element
    bool selecting;
    sinew_array *parent, *child; // the latest looked up
} descent;

static sinew_array *child_of(descent *down, sinew_array *parent) {
    if (parent == down->parent) return down->child;
    sinew_model *model = down->binder->model;
    sinew_array *child = down->name ? sinew_child_named(model, parent, down->name->name) : parent->members;
    if (!child && !down->name)
        sinew_refuse(&model->fault, sinew_place_of(down->binder->array),
                     "the targets of a link differ too much in type to be read together");
    if (!child) sinew_refuse_unknown_member(model, parent, down->name);
    if (down->name && child->counted && !down->subscript && !down->selecting)
        sinew_refuse_at(model, down->name, "'%s' is an array: pick an element, as in %s[0], or all with %s[*]",
                        child->name, child->name, child->name);
    if (down->subscript && !child->counted)
        sinew_refuse_at(model, down->subscript->step, "'%s' takes no index: only a module with 'count' is an array",
                        child->name);
    down->parent = parent;
    return down->child = child;
}

// Stores the instances below one group if `out` is not NULL, and returns how many there are.
static size_t descend_group(descent *down, const sinew_path_walk *walk, size_t group, bool strict, sinew_ref *out) {
    size_t count = 0;
    for (size_t k = sinew_group_start(walk, group); k < sinew_group_start(walk, group + 1); k++) {
        sinew_ref ref = walk->refs[k];
        sinew_range range = {0, 0};
        uint32_t first = 0;
        if (ref.array) {
            const sinew_array *child = child_of(down, down->binder->model->graph->arrays.items[ref.array]);
            first = sinew_first_child(child, ref.element);
            range.end = sinew_first_child(child, ref.element + 1) - first;
            if (down->subscript) range = sinew_pick(down->binder, down->subscript, group, range.end, strict);
        }
        size_t size = down->selecting ? range.end - range.first : 1;
        for (uint32_t j = 0; out && j < size; j++)
            out[count + j] =
                range.end > range.first ? (sinew_ref){down->child->id, first + range.first + j} : (sinew_ref){0, 0};
        count += size;
    }
    return count;
}

static void descend(descent *down, sinew_path_walk *walk) {
    const sinew_binder *binder = down->binder;
    sinew_arena *scratch = &binder->model->scratch;
    size_t groups = walk->uniform ? 1 : binder->count, total = walk->ref_count;
    bool any_active = sinew_any_active(binder);
    if (down->selecting) {
        total = 0;
        for (size_t group = 0; group < groups; group++) total += descend_group(down, walk, group, false, NULL);
        sinew_check_size(binder->model, (double)total, sinew_place_of(binder->array));
    }
    sinew_ref *refs = SINEW_NEW(scratch, sinew_ref, total);
    uint32_t *starts = down->selecting || walk->starts ? SINEW_NEW(scratch, uint32_t, groups + 1) : NULL;
    for (size_t group = 0, done = 0; group < groups; group++) {
        done +=
            descend_group(down, walk, group, walk->uniform ? any_active : sinew_is_active(binder, group), refs + done);
        if (starts) starts[group + 1] = (uint32_t)done;
    }
    walk->array = child_of(down, walk->array);
    walk->refs = refs;
    walk->ref_count = total;
    walk->starts = starts;
}

static void note_use(const sinew_binder *binder, sinew_declaration *used) {
    sinew_declaration *user = binder->array->declaration;
    if (!user || user == used || (used->users.count && used->users.items[used->users.count - 1] == user)) return;
    SINEW_APPEND(&binder->model->build, used->users, user);
}

void sinew_enter_child(const sinew_binder *binder, sinew_path_walk *walk, sinew_path_goal goal) {
    descent down = {.binder = binder, .name = walk->steps[0]};
    const sinew_array *child = sinew_child_named(binder->model, walk->array, down.name->name);
    if (walk->array == &binder->model->graph->root) note_use(binder, child->declaration);
    down.selecting = child->counted && goal == SINEW_TO_MODULES;
    sinew_subscript subscript;
    if (walk->step_count > 1 && walk->steps[1]->kind != SINEW_SYNTAX_FIELD) {
        subscript = sinew_bind_subscript(binder, walk->steps[1]);
        walk->unknown = subscript.unknown;
        if (subscript.unknown) return;
        if (!subscript.uniform) sinew_spread_path(binder, walk);
        down.subscript = &subscript;
        down.selecting = walk->steps[1]->kind == SINEW_SYNTAX_SLICE;
    }
    descend(&down, walk);
    take_steps(walk, down.subscript ? 2 : 1);
}

void sinew_enter_members(const sinew_binder *binder, sinew_path_walk *walk, bool all) {
    descend(&(descent){.binder = binder, .selecting = all}, walk);
}

static sinew_path_walk find_modules(const sinew_binder *binder, const sinew_syntax *syntax);

// With a constant condition, each element links to one module or the other.
static sinew_path_walk choose_modules(const sinew_binder *binder, const sinew_syntax *call) {
    sinew_terms condition = sinew_bind(binder, call->items[0]);
    if (condition.width != 1 || !sinew_all_constant(condition))
        sinew_refuse_at(binder->model, call->items[0], "the condition of a link must be one constant number");
    for (size_t k = 0; k < binder->count; k++)
        if (sinew_is_active(binder, k) && isnan(sinew_constant_at(condition.at[0], k)))
            sinew_refuse_at(binder->model, call->items[0], "the condition of a link is NaN");
    sinew_path_walk walks[2];
    for (int branch = 0; branch < 2; branch++) {
        sinew_binder taken = sinew_branch_of(binder, condition, branch == 0);
        walks[branch] = find_modules(&taken, call->items[1 + branch]);
        if (walks[branch].starts)
            sinew_refuse_at(binder->model, call->items[1 + branch], "each branch must name one module");
        sinew_spread_path(binder, &walks[branch]);
    }
    for (size_t k = 0; k < binder->count; k++)
        if (sinew_constant_at(condition.at[0], k) == 0) walks[0].refs[k] = walks[1].refs[k];
    return walks[0];
}

sinew_path_walk sinew_find_modules(const sinew_binder *binder, const sinew_value *value) {
    return find_modules(binder, sinew_parse(&binder->model->scratch, value));
}

static sinew_path_walk find_modules(const sinew_binder *binder, const sinew_syntax *syntax) {
    if (syntax->kind == SINEW_SYNTAX_CALL && sinew_same_text(syntax->name, "if") && syntax->count == 3)
        return choose_modules(binder, syntax);
    sinew_model *model = binder->model;
    const sinew_syntax **steps = NULL;
    size_t count = sinew_path_steps(&model->scratch, syntax, &steps);
    if (count == 0)
        sinew_refuse_at(model, syntax, "'%s' takes the name of a module, such as body or body[i]", binder->key);
    sinew_path_walk walk;
    if (!sinew_begin_path(binder, steps, count, SINEW_TO_MODULES, &walk))
        sinew_refuse_unknown_name(binder, steps[0], SINEW_TO_MODULES);
    sinew_follow_path(binder, &walk, SINEW_TO_MODULES);
    return walk;
}

// ---- Names that are not there ----

static void consider_members(sinew_model *model, sinew_suggestion *suggestion, level scope, bool variables) {
    const sinew_table *table = scope.array->table;
    for (size_t k = 0; variables && k < table->variables.count; k++) {
        const char *name = table->variables.items[k]->field.name;
        if (!strchr(name, '.') && !table->variables.items[k]->hidden)
            sinew_consider_described(suggestion, name, table->variables.items[k]->field.doc);
    }
    if (!scope.modules) return;
    for (size_t k = 0; k < table->links.count; k++) sinew_consider(suggestion, table->links.items[k].field.name);
    SINEW_EACH_NAMED(sinew_array, child, scope.array->children) sinew_consider(suggestion, child->name);
    if (scope.array == &model->graph->root) sinew_consider_modules(model, suggestion);
}

// The last module in that scope with such a variable, or NULL.
static const sinew_array *find_owner(const sinew_binder *binder, level scope, const char *name) {
    const sinew_array *found = NULL;
    for (size_t id = 1; scope.modules && id < binder->model->graph->arrays.count; id++) {
        const sinew_array *array = binder->model->graph->arrays.items[id];
        if (array->parent == scope.array && array != binder->array && array->table &&
            sinew_variable_named(array->table, name))
            found = array;
    }
    return found;
}

void sinew_refuse_unknown_name(const sinew_binder *binder, const sinew_syntax *name, sinew_path_goal goal) {
    sinew_model *model = binder->model;
    const char *text = name->name;
    bool value = goal == SINEW_TO_VARIABLE;
    if (sinew_child_named(model, &model->graph->root, text))
        sinew_refuse_at(model, name, "a component sees the model's '%s' only through one of its links", text);
    if (value && sinew_same_text(text, "i"))
        sinew_refuse_at(model, name, "'i' is known only in a module that has 'count'");
    if (value && binder->defining && sinew_same_text(text, binder->defining->field.name))
        sinew_refuse_at(model, name, "'%s' cannot be defined by itself, and there is no param of that name", text);

    sinew_suggestion suggestion = {.wanted = text, .topic = value ? SINEW_AS_NAME : SINEW_AS_MODULE};
    level levels[MOST_LEVELS];
    for (size_t k = 0, count = levels_of(binder, name, levels); k < count; k++) {
        const sinew_array *owner = value ? find_owner(binder, levels[k], text) : NULL;
        if (owner)
            sinew_refuse_at(model, name, "unknown name '%s'; a module's variable goes by its path, as in %s%s.%s", text,
                            owner->name, owner->counted ? "[0]" : "", text);
        consider_members(model, &suggestion, levels[k], value);
    }
    if (value) {
        sinew_consider(&suggestion, "t");
        sinew_consider(&suggestion, "pi");
        sinew_consider_locals(binder->array, &suggestion);
    }
    sinew_refuse_at(model, name, "unknown %s '%s'%s", value ? "name" : "module", text, sinew_advice(&suggestion));
}

void sinew_refuse_unknown_member(sinew_model *model, const sinew_array *array, const sinew_syntax *name) {
    sinew_suggestion suggestion = {.wanted = name->name, .topic = SINEW_AS_VARIABLE};
    consider_members(model, &suggestion, (level){model->graph->arrays.items[array->id], true}, true);
    sinew_refuse_at(model, name, "%s, of type %s, has no variable '%s'%s", sinew_array_path(&model->scratch, array),
                    array->table->name, name->name, sinew_advice(&suggestion));
}
