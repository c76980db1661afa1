#include "model/declare/declare.h"

#include "base/suggest.h"
#include "model/declare/value.h"
#include "model/expand/template.h"

static const char *const run_keys[SINEW_RUN_KEY_COUNT] = {"start", "end", "dt", "integrator", "rtol", "atol", "seed"};

static void refuse_if_running(sinew_model *model, const sinew_value *entry) {
    if (model->running)
        sinew_refuse(&model->fault, &entry->key_place, "'%s' cannot change once the run has begun", entry->key);
}

static void add_param(sinew_model *model, const sinew_value *lasting) {
    sinew_param_slot *param = SINEW_NEW(&model->arena, sinew_param_slot, 1);
    param->value = lasting;
    sinew_names_add(&model->arena, &model->spec->params, &param->entry, lasting->key);
}

void sinew_declare_param(sinew_model *model, const sinew_value *entry) {
    sinew_check_name(&model->fault, entry->key, &entry->key_place);
    if (sinew_names_find(model->spec->params, entry->key))
        sinew_refuse(&model->fault, &entry->key_place, "there is already a param named '%s'", entry->key);
    add_param(model, sinew_copy_value(&model->arena, entry, true));
}

// It counts as removed until it is in the table, so that it is freed even if memory runs out in between.
static void enlist(sinew_model *model, sinew_declaration *declaration) {
    declaration->next_removed = model->spec->removed;
    model->spec->removed = declaration;
    sinew_names_add(&model->arena, &model->spec->declarations, &declaration->entry, declaration->name);
    model->spec->removed = declaration->next_removed;
}

// `set` may name a module before it is added, so the first mention of a name makes its declaration.
static sinew_declaration *mention(sinew_model *model, const char *name) {
    sinew_declaration *declaration = sinew_names_find(model->spec->declarations, name);
    if (declaration) return declaration;
    sinew_arena arena = {.fault = &model->fault};
    size_t size = strlen(name) + 1;
    declaration = sinew_take(&arena, 1, sizeof *declaration + size);
    declaration->arena = arena;
    declaration->expansion.fault = &model->fault;
    declaration->name = memcpy(declaration + 1, name, size);
    enlist(model, declaration);
    return declaration;
}

void sinew_declare_module(sinew_model *model, const sinew_value *entry) {
    sinew_check_name(&model->fault, entry->key, &entry->key_place);
    sinew_expect_map(&model->fault, entry, "{type: Body, m: 1}");
    sinew_declaration *declaration = mention(model, entry->key);
    if (declaration->written)
        sinew_refuse(&model->fault, &entry->key_place, "there is already a module named '%s'", entry->key);
    declaration->written = sinew_copy_value(&declaration->arena, entry, false);
    declaration->generation = ++model->spec->generations;
    if (declaration->entry.hh.next) { // keep the modules in the order they were added
        sinew_names_remove(&model->spec->declarations, &declaration->entry);
        enlist(model, declaration);
    }
}

static bool is_alone(const sinew_override *override) {
    return override->arena.chunks != NULL;
}

static void loosen(sinew_spec *spec, sinew_override *override) {
    if (!is_alone(override)) return;
    override->next = spec->loose;
    spec->loose = override;
}

// Once a model has been built, a program may go on setting for ever, so each entry gets an arena that can be freed. It
// is loose until it joins a declaration, so that it is freed even if it is refused.
static sinew_override *copy_override(sinew_model *model, const sinew_value *entry, sinew_arena *shared) {
    sinew_arena own = {.fault = &model->fault};
    sinew_override *override = SINEW_NEW(model->graph->arrays.count > 0 ? &own : shared, sinew_override, 1);
    override->arena = own;
    loosen(model->spec, override);
    override->value = sinew_copy_value(is_alone(override) ? &override->arena : shared, entry, true);
    return override;
}

static void set_run_value(sinew_model *model, const char *key, const sinew_value *entry) {
    sinew_suggestion suggestion = {.wanted = key, .topic = SINEW_AS_RUN_KEY};
    for (int k = 0; k < SINEW_RUN_KEY_COUNT; k++) {
        sinew_consider(&suggestion, run_keys[k]);
        if (!sinew_same_text(key, run_keys[k])) continue;
        if (k == SINEW_RUN_START || k == SINEW_RUN_SEED) refuse_if_running(model, entry);
        sinew_value renamed = *entry;
        renamed.key = run_keys[k];
        const sinew_value *copy = copy_override(model, &renamed, &model->arena)->value;
        model->spec->latest_set = (sinew_latest_set){
            .is_running = true, .run_slot = &model->spec->run_values[k], .run_value = model->spec->run_values[k]};
        model->spec->run_values[k] = copy;
        return;
    }
    sinew_refuse(&model->fault, &entry->key_place, "run has no '%s'%s", key, sinew_advice(&suggestion));
}

void sinew_declare_run(sinew_model *model, const sinew_value *entry) {
    set_run_value(model, entry->key, entry);
}

static size_t parse_path(sinew_arena *arena, const sinew_value *entry, const sinew_syntax ***steps) {
    sinew_value *path = SINEW_NEW(arena, sinew_value, 1);
    *path = (sinew_value){.text = entry->key, .place = entry->key_place, .top_level = true};
    size_t count = sinew_path_steps(arena, sinew_parse(arena, path), steps);
    if (count == 0) sinew_refuse(arena->fault, &entry->key_place, "'%s' is not a path such as spring.k", entry->key);
    return count;
}

static bool starts_with(const sinew_model *model, const sinew_syntax **steps, size_t count, const char *section) {
    const sinew_declaration *module = sinew_names_find(model->spec->declarations, section);
    return count > 1 && steps[1]->kind == SINEW_SYNTAX_FIELD && sinew_same_text(steps[0]->name, section) &&
           !(module && module->written);
}

static void link_override(sinew_declaration *declaration, sinew_override *override) {
    *(declaration->overrides ? &declaration->last_override->next : &declaration->overrides) = override;
    declaration->last_override = override;
}

static void append_override(sinew_model *model, const sinew_value *entry, const char *head, size_t skipped) {
    sinew_declaration *declaration = mention(model, head);
    sinew_override *override = copy_override(model, entry, &declaration->arena);
    sinew_arena *arena = is_alone(override) ? &override->arena : &declaration->arena;
    override->step_count = parse_path(arena, override->value, &override->steps) - skipped;
    override->steps += skipped;
    override->fresh = model->running;
    bool is_running = declaration->running || (!declaration->written && sinew_names_find(model->spec->params, head));
    model->spec->latest_set = (sinew_latest_set){
        .is_running = is_running, .declaration = declaration, .previous = declaration->last_override};
    if (is_alone(override)) model->spec->loose = override->next;
    override->next = NULL;
    link_override(declaration, override);
}

void sinew_declare_override(sinew_model *model, const sinew_value *entry) {
    const sinew_syntax **steps = NULL;
    size_t count = parse_path(&model->scratch, entry, &steps);
    if (count == 1 && sinew_same_text(steps[0]->name, "dimensions")) {
        refuse_if_running(model, entry);
        model->spec->dimensions_value = sinew_copy_value(&model->arena, entry, true);
    } else if (count == 2 && starts_with(model, steps, count, "run")) {
        set_run_value(model, steps[1]->name, entry);
    } else {
        size_t skipped = starts_with(model, steps, count, "params");
        append_override(model, entry, steps[skipped]->name, skipped);
    }
}

void sinew_withdraw_overrides(sinew_model *model, const sinew_value *entry) {
    const sinew_syntax **steps = NULL;
    size_t count = parse_path(&model->scratch, entry, &steps);
    sinew_declaration *declaration =
        sinew_names_find(model->spec->declarations, steps[starts_with(model, steps, count, "params")]->name);
    if (model->running && declaration &&
        (declaration->running || sinew_names_find(model->spec->params, declaration->name)))
        refuse_if_running(model, entry);
    sinew_override **next = declaration ? &declaration->overrides : &(sinew_override *){NULL}, *last = NULL;
    bool found = false;
    for (sinew_override *each; (each = *next);) {
        bool matches = sinew_same_text(each->value->key, entry->key);
        found |= matches;
        if (matches)
            *next = each->next, loosen(model->spec, each);
        else
            last = each, next = &last->next;
    }
    if (!found) sinew_refuse(&model->fault, NULL, "'%s' was never set", entry->key);
    declaration->last_override = last;
}

void sinew_retract_override(sinew_model *model) {
    sinew_latest_set latest = model->spec->latest_set;
    if (latest.run_slot) {
        *latest.run_slot = latest.run_value;
        return;
    }
    *(latest.previous ? &latest.previous->next : &latest.declaration->overrides) = NULL;
    loosen(model->spec, latest.declaration->last_override);
    latest.declaration->last_override = latest.previous;
}

static void free_override(sinew_override *override) {
    sinew_arena arena = override->arena;
    sinew_clear(&arena);
}

void sinew_free_overrides(sinew_override *first) {
    for (sinew_override *next; first; first = next) {
        next = first->next;
        free_override(first);
    }
}

// The first entry for a path stays, since it may declare a variable. A fresh one may yet be taken back.
static void drop_superseded(sinew_model *model, sinew_declaration *declaration) {
    typedef struct path {
        sinew_name entry;
        const sinew_override *first, *last;
    } path;
    const sinew_arena mark = model->scratch;
    sinew_name *paths = NULL;
    for (const sinew_override *each = declaration->overrides; each; each = each->next) {
        if (each->fresh || !is_alone(each)) continue;
        path *known = sinew_names_make(&model->scratch, &paths, each->value->key, sizeof *known);
        if (!known->first) known->first = each;
        known->last = each;
    }
    for (sinew_override **next = &declaration->overrides, *each; paths && (each = *next);) {
        const path *known = each->fresh || !is_alone(each) ? NULL : sinew_names_find(paths, each->value->key);
        if (known && each != known->first && each != known->last)
            *next = each->next, free_override(each);
        else
            next = &each->next;
    }
    sinew_rewind(&model->scratch, mark);
}

void sinew_drop_spent_overrides(sinew_model *model) {
    sinew_spec *spec = model->spec;
    SINEW_EACH_NAMED(sinew_declaration, declaration, spec->declarations) drop_superseded(model, declaration);
    for (sinew_override **next = &spec->loose, *each; (each = *next);) {
        bool needed = each->value == spec->latest_set.run_value;
        for (int k = 0; k < SINEW_RUN_KEY_COUNT; k++) needed |= each->value == spec->run_values[k];
        if (needed)
            next = &each->next;
        else
            *next = each->next, free_override(each);
    }
}

static const sinew_value *copy_path(sinew_model *model, const char *text) {
    const sinew_syntax **steps = NULL;
    parse_path(&model->scratch, &(sinew_value){.key = text}, &steps);
    return sinew_copy_value(&model->arena, &(sinew_value){.key = steps[0]->name, .text = text}, true);
}

void sinew_declare_ordering(sinew_model *model, const char *first, const char *second) {
    sinew_ordering ordering = {copy_path(model, first), copy_path(model, second)};
    SINEW_APPEND(&model->arena, model->spec->orderings, ordering);
}

void sinew_share_declarations(sinew_model *model, const sinew_spec *shared) {
    sinew_spec *spec = model->spec;
    SINEW_EACH_NAMED(sinew_param_slot, param, shared->params) add_param(model, param->value);
    SINEW_EACH_NAMED(sinew_declaration, theirs, shared->declarations) {
        if (!theirs->written) continue;
        sinew_declaration *own = mention(model, theirs->name);
        own->written = theirs->written;
        own->generation = ++spec->generations;
    }
    SINEW_EACH_NAMED(sinew_declaration, theirs, shared->declarations)
        for (const sinew_override *given = theirs->overrides; given; given = given->next) {
            sinew_declaration *own = mention(model, theirs->name);
            const sinew_override override = {
                .value = given->value, .steps = given->steps, .step_count = given->step_count};
            link_override(own, sinew_duplicate(&own->arena, &override, 1, sizeof override));
        }
    for (size_t k = 0; k < shared->orderings.count; k++)
        SINEW_APPEND(&model->arena, spec->orderings, shared->orderings.items[k]);
    memcpy((void *)spec->run_values, (const void *)shared->run_values, sizeof spec->run_values);
    spec->dimensions_value = shared->dimensions_value;
    spec->origin = shared->origin;
}

void sinew_consider_modules(const sinew_model *model, sinew_suggestion *suggestion) {
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        if (declaration->written) sinew_consider(suggestion, declaration->name);
}

sinew_declaration *sinew_find_declaration(sinew_model *model, const char *name, const sinew_place *place) {
    sinew_declaration *found = sinew_names_find(model->spec->declarations, name);
    if (found && (found->written || !place)) return found;
    if (strpbrk(name, ".["))
        sinew_refuse(&model->fault, place, "'%s' is a part of a module, and only a whole one will do", name);
    sinew_suggestion suggestion = {.wanted = name};
    sinew_consider_modules(model, &suggestion);
    sinew_refuse(&model->fault, place, "there is no module named '%s'%s", name, sinew_advice(&suggestion));
}

void sinew_undeclare(sinew_model *model, sinew_declaration *declaration) {
    sinew_names_remove(&model->spec->declarations, &declaration->entry);
    declaration->removed = true;
    declaration->next_removed = model->spec->removed;
    model->spec->removed = declaration;

    size_t kept = 0;
    for (size_t k = 0; k < model->spec->orderings.count; k++) {
        sinew_ordering ordering = model->spec->orderings.items[k];
        if (!sinew_same_text(ordering.first->key, declaration->name) &&
            !sinew_same_text(ordering.second->key, declaration->name))
            model->spec->orderings.items[kept++] = ordering;
    }
    model->spec->orderings.count = kept;
}

void sinew_free_declaration(sinew_declaration *declaration) {
    sinew_arena arena = declaration->arena;
    sinew_free_overrides(declaration->overrides);
    sinew_free_templates(&declaration->array);
    sinew_clear(&declaration->expansion);
    sinew_clear(&arena);
}
