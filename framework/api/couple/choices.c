// Where a host's parameters could change the flow of data. A model is bound for the present values of its params, so a
// branch of an `if` that they rule out leaves no trace in it, nor does another index, count or link.
#include "api/couple/coupling.h"

#include "model/nodes/trigger.h"
#include "model/table.h"

typedef struct search {
    sinew_model *model;
    sinew_name *params; // of the model and of its components
    sinew_choices found;
} search;

static bool names_param(const search *work, const sinew_syntax *syntax) {
    if (!syntax) return false;
    const bool is_named = syntax->kind == SINEW_SYNTAX_NAME || syntax->kind == SINEW_SYNTAX_FIELD;
    if (is_named && sinew_names_find(work->params, syntax->name)) return true;
    for (size_t k = 0; k < syntax->count; k++)
        if (names_param(work, syntax->items[k])) return true;
    return syntax->kind == SINEW_SYNTAX_CALL && work->model->spec->run_values[SINEW_RUN_SEED] &&
           (sinew_same_text(syntax->name, "uniform") || sinew_same_text(syntax->name, "normal"));
}

// It reads the time or a module's variable, and so keeps both branches of an `if`.
static bool surely_moves(const search *work, const sinew_syntax *syntax) {
    if (syntax->kind == SINEW_SYNTAX_NAME) return sinew_same_text(syntax->name, "t");
    if (syntax->kind == SINEW_SYNTAX_FIELD && syntax->items[0]->kind == SINEW_SYNTAX_NAME) {
        const sinew_declaration *module = sinew_names_find(work->model->spec->declarations, syntax->items[0]->name);
        const sinew_variable *variable = module ? sinew_variable_named(module->array.table, syntax->name) : NULL;
        return variable && variable->field.role != SINEW_INPUT && !sinew_names_find(work->params, syntax->name);
    }
    for (size_t k = 0; syntax->kind == SINEW_SYNTAX_OPERATION && k < syntax->count; k++)
        if (surely_moves(work, syntax->items[k])) return true;
    return false;
}

static bool has_choice(const search *work, const sinew_syntax *syntax) {
    if (!syntax) return false;
    if (syntax->kind == SINEW_SYNTAX_CALL && sinew_same_text(syntax->name, "if") &&
        names_param(work, syntax->items[0]) && !surely_moves(work, syntax->items[0]))
        return true;
    const bool selects = syntax->kind == SINEW_SYNTAX_INDEX || syntax->kind == SINEW_SYNTAX_SLICE;
    for (size_t k = 0; k < syntax->count; k++)
        if ((selects && k > 0 && names_param(work, syntax->items[k])) || has_choice(work, syntax->items[k]))
            return true;
    return false;
}

typedef struct parsing {
    sinew_arena *arena;
    const sinew_value *value;
    const sinew_syntax *syntax;
} parsing;

static void parse(void *context) {
    parsing *job = context;
    job->syntax = sinew_parse(job->arena, job->value);
}

// Settings may be maps, or text that is no expression.
static bool holds(const search *work, const sinew_value *value, bool (*test)(const search *, const sinew_syntax *)) {
    if (!value) return false;
    if (value->kind != SINEW_TEXT) {
        for (size_t k = 0; k < value->count; k++)
            if (holds(work, &value->items[k], test)) return true;
        return false;
    }
    parsing job = {.arena = &work->model->scratch, .value = value};
    return sinew_succeeds(&work->model->fault, parse, &job) && test(work, job.syntax);
}

static void doubt(search *work, uint32_t cell) {
    SINEW_APPEND(&work->model->scratch, work->found.cells, cell);
}

static void doubt_variable(search *work, const sinew_array *array, const sinew_variable *variable) {
    for (uint32_t element = 0; element < array->count; element++)
        for (uint32_t k = 0; k < variable->width; k++)
            doubt(work, sinew_cell_of(variable, k, sinew_row_of(array, element)));
}

static void let_all_through(const sinew_array *array) {
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names)
        for (uint32_t element = 0; variable->withheld && element < array->count; element++)
            variable->withheld[sinew_row_of(array, element)] = false;
}

static bool builds_children(const sinew_array *array) {
    return sinew_hook_of(array->table->type, SINEW_ON_BUILD) && array->children;
}

// Its values are met again as those of the children.
static bool is_template(const sinew_array *array, const char *key) {
    const sinew_type *type = array->table->type;
    for (size_t k = 0; k < type->field_count; k++)
        if (type->fields[k].child_type && sinew_same_text(type->fields[k].name, key)) return true;
    return false;
}

static void search_array(search *work, const sinew_array *array) {
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names) {
        bool chosen = holds(work, variable->value, has_choice);
        for (const sinew_definition *given = array->values[variable->index]; given; given = given->older) {
            chosen |= holds(work, given->value, has_choice);
            if (array->table->withholds && !variable->withheld && holds(work, given->value, names_param))
                let_all_through(array);
        }
        if (chosen && !variable->constant) doubt_variable(work, array, variable);
    }
    for (const sinew_definition *given = array->definitions; given; given = given->older)
        if (sinew_same_text(given->key, "count") || sinew_link_named(array->table, given->key))
            work->found.shape |= holds(work, given->value, names_param);
        else if (builds_children(array))
            work->found.shape |= !is_template(array, given->key) && holds(work, given->value, names_param);
}

static void search_wire(search *work, const sinew_node *wire) {
    bool chooses = false;
    for (size_t element = 0; element < wire->count; element++) {
        if (element == 0 || wire->parts) chooses = holds(work, sinew_part_of(wire, element)->value, has_choice);
        for (uint32_t k = 0; chooses && k < wire->width; k++) doubt(work, sinew_result_cell(wire, element, k));
    }
}

static void list_params(search *work) {
    const sinew_model *model = work->model;
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            if (variable->constant)
                sinew_names_make(&work->model->scratch, &work->params, variable->field.name, sizeof(sinew_name));
}

sinew_choices sinew_find_choices(sinew_sim *sim) {
    sinew_model *model = &sim->model;
    const sinew_declaration *outputs = sim->coupling->outputs;
    bool *chosen = SINEW_NEW(&model->scratch, bool, sinew_count_outputs(sim->coupling));
    search work = {.model = model, .found.outputs = chosen};
    bool has_params = false;
    SINEW_EACH_NAMED(sinew_variable, param, model->graph->root.table->variable_names)
        has_params |= param->constant != NULL;
    if (!has_params) return work.found;
    list_params(&work);
    for (size_t id = 1; id < model->graph->arrays.count; id++) search_array(&work, model->graph->arrays.items[id]);
    for (size_t k = 0; model->graph->triggers && k < model->graph->triggers->formulas.count; k++)
        search_wire(&work, model->graph->triggers->formulas.items[k]->wire);
    for (size_t k = 0; k < outputs->watches.count; k++) {
        const sinew_watch *watch = outputs->watches.items[k];
        memset(chosen, holds(&work, watch->value, has_choice), sinew_numbers_in(watch));
        chosen += sinew_numbers_in(watch);
    }
    for (uint32_t cell = SINEW_FIRST_STATE; work.found.shape && cell < model->graph->cell_count; cell++)
        doubt(&work, cell);
    return work.found;
}
