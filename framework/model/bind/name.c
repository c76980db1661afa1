// Binding names and paths: the time, indices, a template's names, params and variables.
#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cases.h"
#include "model/declare/type.h"
#include "model/declare/value.h"
#include "model/expand/settle.h"
#include "model/expand/template.h"
#include "model/table.h"

#include <math.h>

static sinew_terms apply_rest(const sinew_binder *binder, sinew_terms terms, const sinew_syntax **steps, size_t count) {
    for (size_t k = 0; k < count; k++) terms = sinew_bind_postfix(binder, terms, steps[k]);
    return terms;
}

static bool mentions_member(const sinew_syntax *syntax, const char *link) {
    if (!syntax) return false;
    if (syntax->kind == SINEW_SYNTAX_NAME) return sinew_same_text(syntax->name, link);
    if (syntax->kind == SINEW_SYNTAX_CALL &&
        (sinew_same_text(syntax->name, "uniform") || sinew_same_text(syntax->name, "normal")))
        return true;
    for (size_t k = 0; k < syntax->count; k++)
        if (mentions_member(syntax->items[k], link)) return true;
    return false;
}

bool sinew_shared_by_members(sinew_model *model, const sinew_array *array, const char *name) {

    const sinew_variable *variable = sinew_variable_named(array->table, name);
    if (variable->field.role != SINEW_INPUT || variable->field.inferred) return false;
    for (const sinew_definition *given = array->values[variable->index]; given; given = given->older)
        if (mentions_member(sinew_parse(&model->scratch, given->value), sinew_member_link(array->table)->field.name))
            return false;
    return true;
}

// A state or an output if it has one, since those are what people read.
static const char *example_variable(const sinew_table *table) {
    const char *first = NULL;
    for (size_t k = 0; table && k < table->variables.count; k++) {
        const sinew_variable *variable = table->variables.items[k];
        if (variable->field.role == SINEW_STATE || variable->field.role == SINEW_OUTPUT) return variable->field.name;
        if (!first && !variable->hidden) first = variable->field.name;
    }
    return first ? first : "s";
}

static void enter_store(const sinew_binder *binder, sinew_path_walk *walk) {
    sinew_model *model = binder->model;
    if (walk->step_count == 0) {
        const char *path = walk->array ? sinew_array_path(&model->scratch, walk->array) : "this";
        const sinew_table *table = walk->array ? walk->array->table : NULL;
        sinew_refuse_at(model, walk->steps[-1], "%s is a module, not a value: name one of its variables, as in .%s",
                        path, example_variable(table));
    }
    if (!walk->array->members) return;
    bool shared = walk->array->members->single || sinew_shared_by_members(model, walk->array, walk->steps[0]->name);
    sinew_enter_members(binder, walk, !shared);
    for (size_t k = 0; shared && !binder->active && k < walk->ref_count; k++)
        if (!walk->refs[k].array)
            sinew_refuse_at(model, walk->steps[0], "%s acts on no module, so its '%s' has no value",
                            sinew_array_path(&model->scratch, walk->array), walk->steps[0]->name);
}

static void finish_walk(const sinew_binder *binder, sinew_path_walk *walk) {
    sinew_follow_path(binder, walk, SINEW_TO_VARIABLE);
    if (!walk->unknown) enter_store(binder, walk);
}

sinew_path_walk sinew_walk_to_variable(const sinew_binder *binder, const sinew_syntax **steps, size_t count) {
    sinew_path_walk walk;
    if (!sinew_begin_path(binder, steps, count, SINEW_TO_VARIABLE, &walk))
        sinew_refuse_unknown_name(binder, steps[0], SINEW_TO_VARIABLE);
    finish_walk(binder, &walk);
    return walk;
}

// ---- Variables ----

static sinew_term *constant_term(const sinew_binder *binder, const sinew_path_walk *walk,
                                 const sinew_variable *variable, uint32_t component, const sinew_subscript *subscript) {
    const size_t count = variable->table->rows, first = walk->array->first;
    const bool common = !walk->array->parent && !variable->varies && walk->ref_count > 0;
    if (variable->varies && binder->array == walk->array && binder->count == 1 && !binder->active)
        sinew_refuse_lanes(binder->model);
    if ((walk->uniform || common) && (!subscript || subscript->uniform)) {
        if (subscript) component = sinew_pick(binder, subscript, 0, variable->width, sinew_any_active(binder)).first;
        return sinew_number_term(
            binder, walk->refs[0].array ? variable->constant[component * count + first + walk->refs[0].element] : 0);
    }
    double *data = SINEW_NEW(&binder->model->scratch, double, binder->count);
    for (size_t k = 0; k < binder->count; k++) {
        sinew_ref ref = walk->refs[walk->uniform ? 0 : k];
        if (subscript) component = sinew_pick(binder, subscript, k, variable->width, sinew_is_active(binder, k)).first;
        if (ref.array) data[k] = variable->constant[component * count + first + ref.element];
    }
    return sinew_data_term(binder, data);
}

static sinew_terms whole_constant(const sinew_binder *binder, const sinew_path_walk *walk, sinew_variable *variable) {
    sinew_terms terms = sinew_new_terms(binder, variable->width);
    for (uint32_t k = 0; k < variable->width; k++) terms.at[k] = constant_term(binder, walk, variable, k, NULL);
    terms.columns = variable->columns;
    return sinew_label_terms(binder, terms, walk->array, variable);
}

static sinew_terms bind_constant_param(const sinew_binder *binder, const sinew_path_walk *walk,
                                       sinew_variable *variable) {
    binder->model->tuned_reads += variable->tuned;
    // A long list must not cost its length at each use.
    if (walk->step_count == 2 && walk->steps[1]->kind == SINEW_SYNTAX_INDEX && !variable->columns &&
        !variable->dimension_count) {
        sinew_subscript subscript = sinew_bind_list_subscript(binder, walk->steps[1]);
        if (subscript.unknown) return sinew_placeholder(binder, 1, true);
        if (!subscript.running)
            return sinew_label_terms(binder, sinew_scalar(binder, constant_term(binder, walk, variable, 0, &subscript)),
                                     walk->array, variable);
        return sinew_pick_as_it_runs(binder, whole_constant(binder, walk, variable), &subscript);
    }
    return apply_rest(binder, whole_constant(binder, walk, variable), walk->steps + 1, walk->step_count - 1);
}

sinew_variable *sinew_variable_like(sinew_model *model, const sinew_array *array, sinew_variable *other,
                                    const sinew_syntax *name) {
    sinew_variable *own = array->table == other->table ? other : sinew_variable_named(array->table, name->name);
    if (!own || array->members) sinew_refuse_unknown_member(model, array, name);
    if (own->width != other->width)
        sinew_refuse_at(model, name, "'%s' has different lengths in these modules", name->name);
    return own;
}

static sinew_terms load_variable(const sinew_binder *binder, const sinew_path_walk *walk, sinew_variable *variable) {
    sinew_model *model = binder->model;
    const sinew_syntax *name = walk->steps[0];
    uint32_t width = variable->width;
    size_t count = walk->ref_count;
    uint32_t *cells = SINEW_NEW(&model->scratch, uint32_t, width * count);
    for (size_t k = 0; k < count; k++) {
        sinew_array *array = model->graph->arrays.items[walk->refs[k].array];
        if (!array) continue;
        variable = sinew_variable_like(model, array, variable, name);
        variable->read |= binder->mode == SINEW_FOR_WIRE && (!binder->observing || binder->once);
        uint32_t row = sinew_row_of(array, walk->refs[k].element);
        for (uint32_t component = 0; component < width; component++)
            cells[component * count + k] = sinew_cell_of(variable, component, row);
    }
    sinew_terms terms = sinew_new_terms(binder, width);
    for (uint32_t component = 0; component < width; component++)
        terms.at[component] = sinew_load_term(binder, cells + component * count, walk->uniform);
    return terms;
}

static bool all_in_one_array(const sinew_path_walk *walk) {
    for (size_t k = 0; k < walk->ref_count; k++)
        if (walk->refs[k].array && walk->refs[k].array != walk->array->id) return false;
    return true;
}

static sinew_terms bind_variable(const sinew_binder *binder, const sinew_path_walk *walk, bool shape_only) {
    if (walk->unknown) return sinew_unreachable_value(binder, 1);
    sinew_variable *variable = sinew_variable_named(walk->array->table, walk->steps[0]->name);
    sinew_terms terms;
    if (!sinew_await_settling(binder, variable, walk->steps[0]))
        terms = sinew_placeholder(binder, 1, true);
    else if (variable->constant && !shape_only && all_in_one_array(walk) &&
             !(variable->tuned && binder->mode == SINEW_FOR_WIRE))
        return bind_constant_param(binder, walk, variable);
    else if (binder->mode == SINEW_FOR_SHAPE || shape_only)
        terms = sinew_placeholder(binder, variable->width, variable->provisional);
    else
        terms = load_variable(binder, walk, variable);
    terms.columns = terms.unknown && terms.width != variable->width ? 0 : variable->columns;
    if (variable->settling == SINEW_SETTLED) terms = sinew_label_terms(binder, terms, walk->array, variable);
    terms.quaternion = variable->field.shape == SINEW_QUAT;
    terms.listed = sinew_is_array(variable->field.shape);
    terms.choices = variable->field.choices;
    return apply_rest(binder, terms, walk->steps + 1, walk->step_count - 1);
}

// ---- Selections ----

static bool is_listed(const sinew_spread *spread, const sinew_syntax *last_step) {
    for (size_t k = 0; spread && !spread->discovering && k < spread->selections.count; k++)
        if (spread->selections.items[k] == last_step) return true;
    return false;
}

// Inside sum() each selected instance is an element of its own.
static sinew_terms bind_selection(const sinew_binder *binder, const sinew_syntax **steps, size_t count) {
    const sinew_spread *spread = binder->spread;
    const sinew_binder *outer = spread->outer;
    sinew_path_walk walk = sinew_walk_to_variable(outer, steps, count);
    if (walk.unknown) return sinew_unreachable_value(binder, 1);
    sinew_ref *refs = SINEW_NEW(&binder->model->scratch, sinew_ref, binder->count);
    for (size_t k = 0; k < outer->count; k++) {
        if (!sinew_is_active(outer, k)) continue;
        size_t group = walk.uniform ? 0 : k, first = sinew_group_start(&walk, group);
        size_t size = sinew_group_start(&walk, group + 1) - first, wanted = spread->starts[k + 1] - spread->starts[k];
        if (size != wanted)
            sinew_refuse_at(binder->model, steps[0],
                            "this selects %zu elements, but another in the same expression selects %zu", size, wanted);
        memcpy(refs + spread->starts[k], walk.refs + first, size * sizeof *refs);
    }
    walk.refs = refs;
    walk.ref_count = binder->count;
    walk.starts = NULL;
    walk.uniform = false;
    return bind_variable(binder, &walk, false);
}

static sinew_terms bind_found(const sinew_binder *binder, sinew_path_walk *walk, const sinew_syntax *path) {
    finish_walk(binder, walk);
    if (walk->starts && !walk->unknown) {
        if (!binder->spread || !binder->spread->discovering)
            sinew_refuse_at(binder->model, path,
                            "this selects several values where one is needed: use sum(), mean(), min() or max()");
        SINEW_APPEND(&binder->model->scratch, binder->spread->selections, path);
    }
    return bind_variable(binder, walk, walk->starts != NULL);
}

// ---- Plain names ----

static sinew_terms in_unit(const sinew_binder *binder, sinew_term *term, sinew_dimension unit) {
    term->unit = unit;
    return sinew_scalar(binder, term);
}

static const sinew_dimension factor = {.certainty = SINEW_FACTOR},
                             seconds = {.sixths = {0, 0, 6}, .certainty = SINEW_DECLARED, .text = "s"};

static sinew_terms bind_index(const sinew_binder *binder, const sinew_array *counted, const sinew_syntax **steps) {
    sinew_path_walk hidden;
    if (sinew_begin_path(binder, steps, 1, SINEW_TO_VARIABLE, &hidden))
        sinew_refuse_at(binder->model, steps[0], "'i' is the index here, so nothing else in scope may have that name");
    sinew_note_varied(binder);
    double *indices = SINEW_NEW(&binder->model->scratch, double, binder->count);
    for (size_t k = 0; k < binder->count; k++) {
        uint32_t element = binder->elements[k];
        indices[k] =
            sinew_index_of(counted, counted == binder->array ? element : sinew_parent_element(binder->array, element));
    }
    return in_unit(binder, sinew_data_term(binder, indices), factor);
}

static const char *choices_of(const sinew_binder *binder) {
    return binder->choices || !binder->defining ? binder->choices : binder->defining->field.choices;
}

static sinew_terms bind_known_constant(const sinew_binder *binder, const sinew_syntax *name) {
    static const struct {
        const char *name;
        double number;
    } constants[] = {{"pi", M_PI}, {"deg", M_PI / 180}, {"inf", INFINITY}, {"true", 1}, {"false", 0},
                     {"True", 1},  {"False", 0},        {"TRUE", 1},       {"FALSE", 0}};
    for (size_t k = 0; k < sizeof constants / sizeof *constants; k++)
        if (sinew_same_text(name->name, constants[k].name))
            return in_unit(binder, sinew_number_term(binder, constants[k].number), factor);
    if (choices_of(binder))
        sinew_refuse_at(binder->model, name, "'%s' is not among the choices %s, nor a name in the model", name->name,
                        choices_of(binder));
    sinew_refuse_unknown_name(binder, name, SINEW_TO_VARIABLE);
}

sinew_terms sinew_bind_path(const sinew_binder *binder, const sinew_syntax **steps, size_t count) {
    if (is_listed(binder->spread, steps[count - 1])) return bind_selection(binder, steps, count);

    const char *name = steps[0]->name;
    const int choice = count == 1 && choices_of(binder) ? sinew_choice_named(choices_of(binder), name) : -1;
    if (choice >= 0) return sinew_scalar(binder, sinew_number_term(binder, choice));
    const sinew_array *own = binder->array->is_members ? binder->array->parent : binder->array;
    const sinew_variable *inner = binder->inside ? sinew_variable_named(own->table, name) : NULL;
    bool shadowed = (inner && inner != binder->defining) ||
                    (binder->inside && !steps[0]->value->top_level && own->type && own->type->component);
    sinew_path_walk walk;
    sinew_terms terms;
    if (sinew_same_text(name, "t"))
        terms = in_unit(binder, sinew_time_term(binder, SINEW_TIME_CELL), seconds);
    else if (own->counted && sinew_same_text(name, "i"))
        terms = bind_index(binder, own, steps);
    else if (!shadowed && sinew_has_local(own, name))
        terms = sinew_bind_local(binder, name);
    else if (sinew_begin_path(binder, steps, count, SINEW_TO_VARIABLE, &walk))
        return bind_found(binder, &walk, steps[count - 1]);
    else
        terms = bind_known_constant(binder, steps[0]);
    return apply_rest(binder, terms, steps + 1, count - 1);
}
