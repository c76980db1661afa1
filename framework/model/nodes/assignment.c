// Binding a map from paths to values, such as an Event's `set`.
#include "base/sort.h"
#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/nodes/trigger.h"
#include "model/table.h"

typedef struct assigning {
    const sinew_binder *binder;
    SINEW_LIST_OF(sinew_target) targets;
    SINEW_LIST_OF(sinew_keyed) owners; // the element of the array that assigns each
} assigning;

typedef struct assignment {
    const sinew_value *entry;
    sinew_selected places, values;
    sinew_formula *formula;
} assignment;

// The part of a bound expression that belongs to the binder's element `index`.
static sinew_range group_of(const sinew_selected *selected, size_t index) {
    if (!selected->starts) return (sinew_range){(uint32_t)index, (uint32_t)index + 1};
    size_t group = selected->uniform ? 0 : index;
    return (sinew_range){selected->starts[group], selected->starts[group + 1]};
}

_Noreturn static void refuse_target(sinew_model *model, const sinew_value *entry, const char *name, const char *what) {
    sinew_refuse(&model->fault, &entry->key_place,
                 "%s is %s, so it cannot be set; only a state, a constant input or a constant in 'vars' can", name,
                 what);
}

static sinew_variable *writable_at(sinew_model *model, uint32_t cell, const sinew_value *entry) {
    if (cell < SINEW_FIRST_STATE) refuse_target(model, entry, entry->key, "not a variable");
    sinew_variable *variable = sinew_variable_at(model, cell);
    if (cell >= model->graph->variables_end) refuse_target(model, entry, entry->key, "not a variable");
    if (sinew_is_writable(model, variable, cell)) return variable;
    sinew_role role = variable->field.role;
    refuse_target(model, entry, sinew_cell_name(model, cell, NULL),
                  role == SINEW_PARAM   ? "a param"
                  : role == SINEW_INPUT ? "a wire"
                                        : "computed");
}

static void add_target(assigning *work, uint32_t owner, sinew_target target) {
    sinew_arena *scratch = &work->binder->model->scratch;
    SINEW_APPEND(scratch, work->owners, (sinew_keyed){owner, (uint32_t)work->targets.count});
    SINEW_APPEND(scratch, work->targets, target);
}

// A path such as gravity.g reaches the first member of a link to many, but stands for them all.
static void add_cell(assigning *work, const assignment *own, uint32_t owner, sinew_target target) {
    sinew_model *model = work->binder->model;
    sinew_variable *variable = writable_at(model, target.cell, own->entry);
    target.variable = variable;
    uint32_t row = sinew_row_of_cell(variable, target.cell), column = target.cell - row;
    sinew_ref ref = sinew_ref_at(variable->table, row);
    const sinew_array *array = model->graph->arrays.items[ref.array];
    bool shared = array->is_members && array != work->binder->array && !array->single &&
                  sinew_shared_by_members(model, array->parent, variable->field.name);
    uint32_t end = shared ? sinew_first_child(array, sinew_parent_element(array, ref.element) + 1) : ref.element + 1;
    for (uint32_t element = ref.element; element < end; element++) {
        target.cell = column + sinew_row_of(array, element);
        sinew_note_tick_write(model, variable, target.cell, SINEW_ASSIGNED);
        add_target(work, owner, target);
    }
}

// A selection takes one value for all, or one for each from a selection of its own size.
static void add_element(assigning *work, const assignment *own, size_t index) {
    sinew_model *model = work->binder->model;
    sinew_range places = group_of(&own->places, index), values = group_of(&own->values, index);
    if (own->values.starts && values.end - values.first != places.end - places.first)
        sinew_refuse(&model->fault, &own->entry->place, "this selects %u values, but %s takes %u",
                     values.end - values.first, own->entry->key, places.end - places.first);
    for (uint32_t place = places.first; place < places.end; place++)
        for (uint32_t component = 0; component < own->places.terms.width; component++) {
            const sinew_term *term = own->places.terms.at[component];
            uint32_t source = values.first + (own->values.starts ? place - places.first : 0);
            add_cell(work, own, work->binder->elements[index],
                     (sinew_target){term->cells[term->uniform ? 0 : place], source, component, NULL, own->formula});
        }
}

static sinew_selected bind_places(sinew_binder binder, const sinew_value *entry, bool top_level) {
    sinew_model *model = binder.model;
    const sinew_value path = {.text = entry->key, .place = entry->key_place, .top_level = top_level};
    const sinew_syntax **steps = NULL,
                       *syntax = sinew_parse(&model->scratch, sinew_duplicate(&model->scratch, &path, 1, sizeof path));
    if (sinew_path_steps(&model->scratch, syntax, &steps) == 0)
        sinew_refuse(&model->fault, &entry->key_place, "'%s' is not a path such as ball.v", entry->key);
    binder.observing = true;
    sinew_selected places = sinew_bind_selected(&binder, syntax);
    for (uint32_t k = 0; !places.terms.unknown && places.inner->count > 0 && k < places.terms.width; k++)
        if (places.terms.at[k]->kind != SINEW_LOAD)
            refuse_target(model, entry, entry->key,
                          sinew_is_constant(places.terms.at[k]) ? "a param or a constant" : "not one variable");
    return places;
}

static void bind_entry(assigning *work, const sinew_value *entry, bool top_level) {
    sinew_nodes nodes = {0};
    sinew_binder binder = *work->binder;
    binder.mode = SINEW_FOR_WIRE;
    binder.once = true; // it is no part of the plan, and steps need not land on its comparisons
    binder.nodes = &nodes;
    binder.key = entry->key;
    assignment own = {.entry = entry, .places = bind_places(binder, entry, top_level)};
    if (own.places.terms.unknown || own.places.inner->count == 0) return;
    if (own.places.starts && own.places.uniform)
        sinew_check_size(binder.model, (double)own.places.inner->count * (double)binder.count, &entry->key_place);
    binder.choices = own.places.terms.choices;
    own.values = sinew_bind_selected(&binder, sinew_parse(&binder.model->scratch, entry));
    sinew_terms terms = sinew_fit_width(&binder, own.values.terms, own.places.terms.width, entry);
    for (size_t k = 0; k < terms.width; k++)
        sinew_check_unit(&binder, own.places.terms.at[k]->unit, terms.at[k], entry);
    own.formula = sinew_add_formula(own.values.inner, terms, entry);
    for (size_t k = 0; k < binder.count; k++) add_element(work, &own, k);
}

void sinew_bind_assignments(sinew_binder binder, const sinew_value *value, sinew_act *acts) {
    sinew_model *model = binder.model;
    assigning work = {.binder = &binder};
    const sinew_value *maps = sinew_as_list(&model->build, value);
    for (const sinew_value *map = maps->items; maps->count > 0 && map < maps->items + maps->count; map++) {
        if (map->kind != SINEW_MAP)
            sinew_refuse(&model->fault, &map->place, "'%s' maps paths to values, as in {ball.v: -ball.v}", binder.key);
        for (size_t k = 0; k < map->count; k++) bind_entry(&work, &map->items[k], value->top_level);
    }
    sinew_sort(&model->scratch, work.owners.items, work.owners.count);
    sinew_target *targets = SINEW_NEW(&model->build, sinew_target, work.targets.count);
    for (size_t k = 0; k < work.owners.count; k++) {
        sinew_act *act = &acts[work.owners.items[k].key];
        targets[k] = work.targets.items[work.owners.items[k].value];
        if (act->target_count++ == 0) act->targets = &targets[k];
    }
}
