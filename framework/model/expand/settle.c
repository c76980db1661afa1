#include "model/expand/settle.h"

#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cases.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/expand/size.h"
#include "model/nodes/unknown.h"

enum { MOST_PASSES = 100 };

typedef struct attempt {
    sinew_variable *variable;
    sinew_variables needs;
    bool unknown;
    double *constant; // NULL once a value turns out to change
    uint32_t component;
} attempt;

static sinew_array *array_of(const sinew_variable *variable) {
    return variable->table->arrays.items[0];
}

static bool starts_as_number(const sinew_value *value) {
    while (value->kind == SINEW_LIST && value->count > 0) value = value->items;
    return value->kind == SINEW_TEXT && *value->text && strchr("0123456789.-", *value->text);
}

// A default with a unit lends it to whatever replaces it. Otherwise a value for all the elements gives the unit.
static void find_units(const sinew_binder *binder, const sinew_definition *newest, sinew_terms terms,
                       sinew_variable *variable) {
    const sinew_value *first = variable->value;
    sinew_terms units = newest->elements ? sinew_placeholder(binder, 1, true) : terms;
    if (first && newest->value != first && starts_as_number(first)) {
        const sinew_syntax *syntax = sinew_parse(&binder->model->scratch, first);
        const sinew_terms stated = sinew_mentions_name(syntax) ? units : sinew_bind(binder, syntax);
        if (sinew_common_dimension(stated).certainty == SINEW_STATED) units = stated;
    }
    sinew_adopt_units(binder->model, variable, units);
}

// The newest value decides, unless it is a lone 0, which fits any width.
sinew_terms sinew_shape_written(sinew_model *model, sinew_variable *variable, sinew_variables *needs) {
    static const bool inactive[1] = {false};
    sinew_array *array = array_of(variable);
    bool unknown = false;
    bool is_newest = true;
    for (const sinew_definition *given = array->values[variable->index]; given; given = given->older) {
        if (given->component >= 0) continue;
        sinew_binder binder =
            sinew_binder_at(model, array, given->elements && given->element_count ? given->elements[0] : 0, given->key);
        binder.count = array->count > 0;
        binder.active = inactive;
        binder.inside = given->inside;
        binder.defining = variable;
        binder.unsettled = needs;
        sinew_terms terms = sinew_bind_value(&binder, given->value);
        if (is_newest && !variable->field.doc) find_units(&binder, given, terms, variable);
        is_newest = false;
        terms.unknown = unknown |= terms.unknown;
        if (!sinew_is_zero(terms)) return terms;
    }
    return (sinew_terms){.unknown = unknown};
}

static uint32_t find_width(sinew_model *model, attempt *trial) {
    if (trial->variable->field.sizes[0]) {
        trial->unknown = sinew_find_sizes(model, trial->variable, &trial->needs);
        return sinew_width_of(&trial->variable->field, model->dimensions);
    }
    const sinew_terms written = sinew_shape_written(model, trial->variable, &trial->needs);
    const uint32_t width = written.width;
    trial->unknown |= written.unknown;
    trial->variable->columns = written.columns;
    sinew_variable *derivative =
        trial->variable->field.zero ? sinew_residual_variable(trial->variable) : trial->variable->derivative;
    if (width > 0 || !derivative) return width > 0 ? width : 1;
    if (derivative->settling == SINEW_UNSETTLED) SINEW_APPEND(&model->build, trial->needs, derivative);
    trial->unknown |= derivative->settling != SINEW_SETTLED || derivative->provisional;
    trial->variable->columns = derivative->columns;
    return derivative->width > 0 ? derivative->width : 1;
}

static void fold_piece(void *context, const sinew_definition *definition, sinew_binder *binder) {
    attempt *trial = context;
    binder->unsettled = &trial->needs;
    sinew_terms terms = sinew_bind_value(binder, definition->value);
    trial->unknown |= terms.unknown;
    if (!terms.unknown)
        sinew_check_given_units(binder, trial->variable,
                                definition->component < 0 ? 0 : (uint32_t)definition->component, terms,
                                definition->value);
    if (!sinew_all_constant(terms)) trial->constant = NULL;
    if (!trial->constant) return;

    // One pass stores every component, and later passes put single components right.
    uint32_t width = trial->variable->width;
    bool whole = definition->component < 0;
    if (whole && trial->component != UINT32_MAX) return;
    terms = sinew_fit_width(binder, terms, whole ? width : 1, definition->value);
    for (size_t component = 0; component < terms.width; component++)
        for (size_t k = 0; k < binder->count; k++)
            trial->constant[(whole ? component : trial->component) * binder->array->count + binder->elements[k]] =
                sinew_constant_at(terms.at[component], k);
}

static void fold_param(sinew_model *model, attempt *trial) {
    const sinew_variable *variable = trial->variable;
    sinew_array *array = array_of(variable);
    const sinew_definition *list = array->values[variable->index];
    trial->constant = SINEW_NEW(&model->build, double, (size_t)variable->width * array->count);
    trial->component = UINT32_MAX;
    if (!trial->unknown) sinew_place_entries(model, variable, array->values[variable->index]);
    const size_t tuned_reads = model->tuned_reads;
    sinew_each_piece(model, array, list, variable->field.name, -1, fold_piece, trial);
    bool *folded = SINEW_NEW(&model->scratch, bool, variable->width);
    for (const sinew_definition *given = list; given; given = given->older) {
        trial->component = (uint32_t)given->component;
        if (trial->component >= variable->width || folded[trial->component]) continue;
        folded[trial->component] = true;
        sinew_each_piece(model, array, list, variable->field.name, given->component, fold_piece, trial);
    }
    trial->variable->tuned |= model->tuned_reads > tuned_reads;
}

// Binds the variable's values. If they read unsettled variables, returns those instead.
static sinew_variables try_to_settle(sinew_model *model, sinew_variable *variable) {
    sinew_arena mark = model->scratch;
    attempt trial = {.variable = variable};
    variable->settling = SINEW_SETTLING;
    variable->width = find_width(model, &trial);
    if (trial.needs.count == 0 && variable->field.role == SINEW_PARAM) fold_param(model, &trial);
    sinew_rewind(&model->scratch, mark);
    if (trial.needs.count > 0) return trial.needs;

    if (!trial.constant && array_of(variable) == &model->graph->root && !model->spec->wired_params)
        sinew_refuse(&model->fault, &model->graph->root.values[variable->index]->value->place,
                     "the param '%s' must be constant; for a value that changes, use the vars of an Equations module",
                     variable->field.name);
    variable->settling = SINEW_SETTLED;
    variable->provisional = trial.unknown;
    variable->constant = trial.constant;
    if (model->cases && array_of(variable) == &model->graph->root) sinew_settle_cases(model, variable);
    return trial.needs;
}

// A list in place of recursion, since a chain of definitions can be as long as the model.
static void settle(sinew_model *model, sinew_variable *wanted) {
    sinew_variables waiting = {0};
    SINEW_APPEND(&model->build, waiting, wanted);
    while (waiting.count > 0) {
        sinew_variable *variable = waiting.items[waiting.count - 1];
        sinew_variables needs =
            variable->settling == SINEW_SETTLED ? (sinew_variables){0} : try_to_settle(model, variable);
        if (needs.count == 0) waiting.count--;
        for (size_t k = 0; k < needs.count; k++) SINEW_APPEND(&model->build, waiting, needs.items[k]);
    }
}

bool sinew_await_settling(const sinew_binder *binder, sinew_variable *variable, const sinew_syntax *name) {
    if (variable->settling == SINEW_SETTLED) return true;
    if (!binder->unsettled) {
        settle(binder->model, variable);
        return true;
    }
    if (variable->settling == SINEW_UNSETTLED)
        SINEW_APPEND(&binder->model->build, *binder->unsettled, variable);
    else if (variable->field.role == SINEW_PARAM && binder->defining->field.role == SINEW_PARAM &&
             name->kind == SINEW_SYNTAX_NAME && binder->defining->table == variable->table)
        sinew_refuse_at(binder->model, name, "the params '%s' and '%s' depend on each other", binder->key, name->name);
    return false;
}

// Returns a variable that has changed, or NULL. A unit that the model does not state refuses nothing.
static const sinew_variable *settle_again(sinew_model *model, const sinew_variables *guessed, bool backwards,
                                          bool last) {
    const sinew_variable *changed = NULL;
    for (size_t k = 0; k < guessed->count; k++) {
        sinew_variable *variable = guessed->items[backwards ? guessed->count - 1 - k : k];
        const uint32_t before = variable->width;
        const sinew_dimension unit = variable->dimension;
        variable->settling = SINEW_UNSETTLED;
        settle(model, variable);
        const bool unit_counts = !last || variable->dimension.certainty == SINEW_STATED;
        if (variable->width != before || (unit_counts && !sinew_same_dimension(variable->dimension, unit)))
            changed = variable;
    }
    return changed;
}

// Widths and units that were guessed inside a cycle improve with each pass. The passes go to and fro, so that a ring
// takes a few, whichever way it is written.
static void settle_guesses(sinew_model *model, const sinew_variables *guessed) {
    for (int pass = 1;; pass++) {
        const sinew_variable *changed = settle_again(model, guessed, pass % 2 == 0, pass == MOST_PASSES);
        if (!changed) return;
        if (pass == MOST_PASSES)
            sinew_refuse(&model->fault, changed->value ? &changed->value->place : sinew_place_of(array_of(changed)),
                         "'%s' is in a loop of values whose sizes or units have not settled after %d passes; write "
                         "them in the order in which they read each other",
                         changed->field.name, MOST_PASSES);
    }
}

void sinew_settle_tables(sinew_model *model, size_t first) {
    sinew_variables guessed = {0};
    for (size_t k = first; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names) {
            if (variable->settling != SINEW_SETTLED) settle(model, variable);
            if (variable->provisional) SINEW_APPEND(&model->build, guessed, variable);
        }
    settle_guesses(model, &guessed);
    for (size_t k = 0; k < guessed.count; k++) guessed.items[k]->provisional = false;

    for (size_t k = first; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, state, model->graph->tables.items[k]->variable_names) {
            if (state->field.zero) sinew_residual_variable(state)->width = sinew_guess_of(state)->width = state->width;
            if (!state->derivative) continue;
            state->derivative->width = state->width;
            state->derivative->columns = state->columns;
            if (state->value) sinew_derive_units(model, state);
        }
}
