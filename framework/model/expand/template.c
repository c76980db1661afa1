#include "model/expand/template.h"

#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/declare/type.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/expand/expand.h"
#include "model/hooks/hook.h"
#include "model/prototype.h"
#include "model/table.h"

// ---- The services of a BUILD hook ----

static sinew_arena *arena_of(const sinew_children *children) {
    return &children->array->declaration->expansion;
}

static size_t count_being_built(const sinew_children *children) {
    return sinew_first_child(children->array, children->building + 1) -
           sinew_first_child(children->array, children->building);
}

static sinew_array *new_template_array(sinew_model *model, sinew_array *parent, const char *name) {
    const sinew_field *field = sinew_field_named(parent->table->type, name);
    if (!field || !field->child_type)
        sinew_refuse(&model->fault, NULL, "sinew_add_children: %s has no TEMPLATE named '%s'", parent->table->name,
                     name);
    sinew_arena *arena = &parent->declaration->expansion;
    const sinew_value *written = sinew_shared_setting(model, parent, name);
    sinew_expect_map(&model->fault, written, "{m: 1}");
    if (!written) {
        sinew_value blank = {
            .key = name, .kind = SINEW_MAP, .place = *sinew_place_of(parent), .key_place = *sinew_place_of(parent)};
        written = sinew_duplicate(arena, &blank, 1, sizeof blank);
    }
    sinew_array *array = sinew_new_child(parent, name, written);
    array->counted = true;
    array->template = SINEW_NEW(arena, sinew_children, 1);
    *array->template =
        (sinew_children){.model = model, .array = array, .type = field->child_type, .numbers.fault = &model->fault};
    if (field->insists_on)
        SINEW_APPEND(arena, array->template->rules, (sinew_template_rule){field->insists_on, NULL, NULL});
    if (parent->count != 1) array->starts = SINEW_NEW(arena, uint32_t, parent->count + 1);
    return array;
}

sinew_children *sinew_add_children(sinew_module *module, const char *name, size_t count) {
    sinew_expect_moment(module, SINEW_ON_BUILD, __func__);
    sinew_array *array = sinew_child_named(module->model, module->array, name);
    if (!array) array = new_template_array(module->model, module->array, name);
    array->template->building = module->element;
    if (array->template->dropped) return array->template;
    sinew_reserve_instances(module->model, array, (double)count, sinew_place_of(module->array));
    array->count += (uint32_t)count;
    if (array->starts) array->starts[module->element + 1] = array->count;
    return array->template;
}

static sinew_local_name *local_named(const sinew_children *children, const char *name) {
    for (size_t k = 0; k < children->locals.count; k++)
        if (sinew_same_text(children->locals.items[k].name, name)) return &children->locals.items[k];
    return NULL;
}

static double *add_local(sinew_children *children, const char *name, size_t width, bool shared) {
    sinew_arena *arena = arena_of(children);
    if (!local_named(children, name))
        SINEW_APPEND(arena, children->locals,
                     (sinew_local_name){.name = name,
                                        .width = (uint32_t)width,
                                        .shared = shared,
                                        .data = SINEW_NEW(arena, double *, children->array->parent->count)});
    return local_named(children, name)->data[children->building] =
               SINEW_NEW(&children->numbers, double, shared ? 1 : width *count_being_built(children));
}

double *sinew_local(sinew_children *children, const char *name, size_t width) {
    return add_local(children, name, width, false);
}

void sinew_local_constant(sinew_children *children, const char *name, double number) {
    *add_local(children, name, 1, true) = number;
}

const sinew_template_link *sinew_template_link_named(const sinew_array *array, const char *link) {
    for (size_t k = 0; array->template && k < array->template->links.count; k++)
        if (sinew_same_text(array->template->links.items[k].link, link)) return &array->template->links.items[k];
    return NULL;
}

uint32_t *sinew_join(sinew_children *children, const char *link, const sinew_children *targets) {
    sinew_arena *arena = arena_of(children);
    if (!sinew_template_link_named(children->array, link))
        SINEW_APPEND(
            arena, children->links,
            (sinew_template_link){link, targets->array, SINEW_NEW(arena, uint32_t *, children->array->parent->count)});
    return sinew_template_link_named(children->array, link)->indices[children->building] =
               SINEW_NEW(&children->numbers, uint32_t, count_being_built(children));
}

void sinew_join_parent(sinew_children *children, const char *link) {
    if (!sinew_template_link_named(children->array, link))
        SINEW_APPEND(arena_of(children), children->links, (sinew_template_link){link, children->array->parent, NULL});
}

void sinew_borrow(sinew_children *children, const char *name, const char *link, const char *theirs) {
    const sinew_template_link *given_link = sinew_template_link_named(children->array, link);
    const sinew_local_name *lent =
        given_link && given_link->indices ? local_named(given_link->target->template, theirs) : NULL;
    if (!lent || lent->link)
        sinew_refuse(&children->model->fault, NULL, "sinew_borrow: no local '%s' lies behind '%s'", theirs, link);
    if (!local_named(children, name))
        SINEW_APPEND(arena_of(children), children->locals,
                     (sinew_local_name){.name = name, .width = lent->width, .link = link, .theirs = theirs});
}

static void add_rule(sinew_children *children, sinew_template_rule rule) {
    if (children->building == 0 && !children->dropped) SINEW_APPEND(arena_of(children), children->rules, rule);
}

void sinew_default(sinew_children *children, const char *variable, const char *expression) {
    add_rule(children, (sinew_template_rule){variable, expression, NULL});
}

void sinew_overrule(sinew_children *children, const char *variable, const char *expression, const char *condition) {
    add_rule(children, (sinew_template_rule){variable, expression, condition});
}

// ---- In place of the hook ----

static void share_template(sinew_model *model, sinew_array *parent, const sinew_array *theirs) {
    sinew_array *array = sinew_new_child(parent, theirs->name, theirs->written);
    sinew_reserve_instances(model, array, theirs->count, sinew_place_of(parent));
    array->counted = true;
    array->count = theirs->count;
    array->starts = theirs->starts;
    array->template = sinew_duplicate(&parent->declaration->expansion, theirs->template, 1, sizeof *array->template);
    array->template->model = model;
    array->template->array = array;
    array->template->numbers = (sinew_arena){.fault = &model->fault};
}

static void redirect_links(sinew_children *children, const sinew_array *their_parent) {
    const sinew_array *parent = children->array->parent;
    sinew_template_link *links = children->links.items =
        sinew_duplicate(arena_of(children), children->links.items, children->links.count, sizeof *links);
    for (sinew_template_link *given_link = links; given_link < links + children->links.count; given_link++)
        given_link->target =
            given_link->target == their_parent ? parent : sinew_names_find(parent->children, given_link->target->name);
}

// Private data are state, so a hook that may have made some runs for each model.
bool sinew_share_templates(sinew_model *model, sinew_array *array) {
    const sinew_array *theirs = sinew_counterpart_of(model, array);
    if (!theirs || !theirs->type->type || !theirs->children || theirs->data) return false;
    if (((const sinew_array *)theirs->children)->template->dropped) return false;
    SINEW_EACH_NAMED(const sinew_array, child, theirs->children) share_template(model, array, child);
    SINEW_EACH_NAMED(sinew_array, child, array->children) redirect_links(child->template, theirs);
    array->units = theirs->units;
    array->inputs_hash = theirs->inputs_hash;
    return true;
}

// ---- Dropping the numbers ----

// Settings and params cannot change once the run has begun, but files can, and a user's hook may do anything.
static bool builds_alike_again(const sinew_array *array) {
    return array->type->built_in && !array->data && !array->inputs_hash;
}

void sinew_drop_templates(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count && !model->prototype; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        if (!array->template || !builds_alike_again(array->parent)) continue;
        sinew_clear(&array->template->numbers);
        array->template->dropped = true;
    }
}

static void restore_numbers(const sinew_children *children) {
    if (!children->dropped) return;
    sinew_array *parent = children->array->parent;
    sinew_call_hook_for_each(children->model, parent, SINEW_ON_BUILD);
    SINEW_EACH_NAMED(sinew_array, child, parent->children) child->template->dropped = false;
}

void sinew_free_templates(sinew_array *array) {
    if (array->template) sinew_clear(&array->template->numbers);
    SINEW_EACH_NAMED(sinew_array, child, array->children) sinew_free_templates(child);
}

// ---- Definitions ----

const sinew_value *sinew_implied_value(sinew_arena *arena, const sinew_array *array, const char *key,
                                       const char *text) {
    sinew_value value = {
        .key = key, .text = text, .place = *sinew_place_of(array), .key_place = *sinew_place_of(array)};
    return sinew_duplicate(arena, &value, 1, sizeof value);
}

static void define_by_rule(sinew_model *model, sinew_array *array, const sinew_template_rule *rule,
                           const uint32_t *elements, size_t count) {
    sinew_definition definition = {.key = rule->variable,
                                   .elements = elements,
                                   .element_count = count,
                                   .component = -1,
                                   .overrules = elements != NULL,
                                   .value =
                                       sinew_implied_value(&model->build, array, rule->variable, rule->expression)};
    sinew_add_definition(model, array, definition, sinew_place_of(array), NULL);
}

void sinew_define_template_defaults(sinew_model *model, sinew_array *array) {
    for (size_t k = 0; array->template && k < array->template->rules.count; k++) {
        const sinew_template_rule *rule = &array->template->rules.items[k];
        const sinew_variable *variable = sinew_variable_named(array->table, rule->variable);
        if (variable && sinew_is_settable(variable) && rule->expression && !rule->condition)
            define_by_rule(model, array, rule, NULL, 0);
    }
}

// Whether it asks outright for some elements, as `i == 3` does. A pattern, such as `i % 7 == 3`, does not.
static bool names_elements(const sinew_syntax *syntax, bool adjustable) {
    if (syntax->kind != SINEW_SYNTAX_OPERATION) return false;
    if (syntax->opcode == SINEW_OP_OR || (syntax->opcode == SINEW_OP_AND && !adjustable))
        return names_elements(syntax->items[0], adjustable) && names_elements(syntax->items[1], adjustable);
    const bool range = syntax->opcode >= SINEW_OP_LESS && syntax->opcode < SINEW_OP_EQUAL;
    return (syntax->opcode == SINEW_OP_EQUAL || (range && !adjustable)) && syntax->items[0]->kind <= SINEW_SYNTAX_FIELD;
}

// Params may well switch a condition off or empty a range. But an equality names an element that should be there.
static void check_vain_condition(sinew_model *model, const sinew_array *array, const sinew_value *condition) {
    bool adjustable = model->spec->params != NULL;
    for (const sinew_array *above = array->parent; above->parent; above = above->parent)
        adjustable |= above->type->component != NULL;
    if (!names_elements(sinew_parse(&model->scratch, condition), adjustable)) return;
    sinew_refuse(&model->fault, &condition->place,
                 "'%s' holds for no element of %s; indices count from 0, and == on a position must match it exactly",
                 condition->key, sinew_array_path(&model->scratch, array));
}

static void overrule(sinew_model *model, sinew_array *array, const sinew_template_rule *rule,
                     const sinew_value *condition) {
    sinew_arena mark = model->scratch;
    sinew_binder binder = sinew_binder_for(model, array, rule->condition);
    uint32_t *chosen = SINEW_NEW(&model->scratch, uint32_t, array->count);
    size_t count = 0;
    bool varied = false;
    binder.varied = &varied;
    for (size_t first = 0; first < array->count; first += SINEW_CHUNK) {
        sinew_arena chunk_mark = model->scratch;
        sinew_binder chunk = sinew_chunk_of(&binder, first, SINEW_CHUNK);
        const sinew_term *holds = sinew_bind_constant(&chunk, condition, 1, NULL).at[0];
        for (size_t k = 0; k < chunk.count; k++) {
            double truth = sinew_constant_at(holds, k);
            if (truth != 0 && truth != 1)
                sinew_refuse(&model->fault, &condition->place, "'%s' is a condition, such as i == 3, but this gives %g",
                             rule->condition, truth);
            if (truth == 1) chosen[count++] = chunk.elements[k];
        }
        sinew_rewind(&model->scratch, chunk_mark);
    }
    if (count == 0 && varied) check_vain_condition(model, array, condition);
    if (count > 0 && !sinew_variable_named(array->table, rule->variable))
        sinew_refuse(&model->fault, &condition->key_place, "'%s' sets '%s', which %s does not have", rule->condition,
                     rule->variable, array->table->name);
    if (count > 0)
        define_by_rule(model, array, rule, sinew_duplicate(&model->build, chosen, count, sizeof *chosen), count);
    sinew_rewind(&model->scratch, mark);
}

void sinew_define_overruled(sinew_model *model, sinew_array *array) {
    for (size_t k = 0; array->template && k < array->template->rules.count; k++) {
        const sinew_template_rule *rule = &array->template->rules.items[k];
        const sinew_variable *variable = sinew_variable_named(array->table, rule->variable);
        if (!rule->expression && variable && !array->values[variable->index])
            sinew_refuse(&model->fault, sinew_place_of(array), "%s needs '%s' in its '%s', as in %s: {%s: 1}",
                         sinew_array_path(&model->scratch, array->parent), rule->variable, array->name, array->name,
                         rule->variable);
    }
    for (size_t k = 0; array->template && k < array->template->rules.count; k++) {
        const sinew_template_rule *rule = &array->template->rules.items[k];
        const sinew_value *condition =
            rule->condition ? sinew_shared_setting(model, array->parent, rule->condition) : NULL;
        if (condition) overrule(model, array, rule, condition);
    }
}

// ---- Names ----

sinew_ref sinew_template_target(const sinew_template_link *given_link, const sinew_array *array, uint32_t element) {
    uint32_t parent = sinew_parent_element(array, element);
    if (!given_link->indices) return (sinew_ref){given_link->target->id, parent};
    restore_numbers(array->template);
    uint32_t index = given_link->indices[parent][sinew_index_of(array, element)];
    uint32_t first = sinew_first_child(given_link->target, parent);
    if (index >= sinew_first_child(given_link->target, parent + 1) - first)
        sinew_refuse(&array->template->model->fault, sinew_place_of(array), "sinew_join: the index %u is out of range",
                     index);
    return (sinew_ref){given_link->target->id, first + index};
}

bool sinew_has_local(const sinew_array *array, const char *name) {
    return array->template && (sinew_same_text(name, "last") || local_named(array->template, name));
}

void sinew_consider_locals(const sinew_array *array, sinew_suggestion *suggestion) {
    if (!array->template) return;
    sinew_consider(suggestion, "last");
    for (size_t k = 0; k < array->template->locals.count; k++)
        sinew_consider(suggestion, array->template->locals.items[k].name);
}

sinew_terms sinew_bind_local(const sinew_binder *binder, const char *name) {
    const sinew_array *array = binder->array->is_members ? binder->array->parent : binder->array;
    const sinew_local_name *local = local_named(array->template, name);
    const sinew_template_link *given_link = local && local->link ? sinew_template_link_named(array, local->link) : NULL;
    if (given_link) local = local_named(given_link->target->template, local->theirs);
    sinew_note_varied(binder);
    restore_numbers(array->template);

    sinew_terms terms = sinew_new_terms(binder, local ? local->width : 1);
    double *data = SINEW_NEW(&binder->model->scratch, double, terms.width * binder->count);
    for (size_t k = 0; k < binder->count; k++) {
        uint32_t element =
            array == binder->array ? binder->elements[k] : sinew_parent_element(binder->array, binder->elements[k]);
        uint32_t parent = sinew_parent_element(array, element), first = sinew_first_child(array, parent);
        if (!local) { // `last`
            data[k] = sinew_first_child(array, parent + 1) - first - 1;
            continue;
        }
        size_t index =
            given_link ? sinew_index_of(given_link->target, sinew_template_target(given_link, array, element).element)
                       : element - first;
        const double *numbers = local->data[parent] + (local->shared ? 0 : index * terms.width);
        for (size_t component = 0; component < terms.width; component++)
            data[component * binder->count + k] = numbers[component];
    }
    for (size_t component = 0; component < terms.width; component++)
        terms.at[component] = sinew_data_term(binder, data + component * binder->count);
    return terms;
}
