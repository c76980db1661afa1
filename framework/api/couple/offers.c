// What a model offers to a host: its params, what could be an input, and what it tracks.
#include "api/couple/coupling.h"

#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/declare/value.h"
#include "model/keep/records.h"
#include "model/table.h"

// ---- Params ----

// A random draw reads the seed.
static bool reads_param(sinew_model *model, const sinew_syntax *syntax) {
    if (!syntax) return false;
    if (syntax->kind == SINEW_SYNTAX_NAME) return sinew_variable_named(model->graph->root.table, syntax->name) != NULL;
    const sinew_value *seed = model->spec->run_values[SINEW_RUN_SEED];
    const bool draws = syntax->kind == SINEW_SYNTAX_CALL &&
                       (sinew_same_text(syntax->name, "uniform") || sinew_same_text(syntax->name, "normal"));
    if (draws && seed && syntax->value != seed && reads_param(model, sinew_parse(&model->scratch, seed))) return true;
    for (size_t k = 0; k < syntax->count; k++)
        if (reads_param(model, syntax->items[k])) return true;
    return false;
}

// A host that passes every start value back would otherwise cut such a param off from those that it follows.
static bool is_calculated(sinew_model *model, const sinew_variable *param) {
    for (const sinew_definition *given = model->graph->root.values[param->index]; given; given = given->older) {
        if (reads_param(model, sinew_parse(&model->scratch, given->value))) return true;
        if (given->component < 0) break;
    }
    return false;
}

typedef struct param_list {
    sinew_sim *sim;
    SINEW_LIST_OF(sinew_param_info) params;
} param_list;

static void list_params(void *context) {
    param_list *job = context;
    sinew_model *model = &job->sim->model;
    sinew_make_ready(job->sim);
    SINEW_EACH_NAMED(sinew_variable, param, model->graph->root.table->variable_names) {
        if (!param->constant || param->width == 0) continue;
        const sinew_param_info info = {sinew_print(&model->arena, "%s", param->field.name),
                                       sinew_duplicate(&model->arena, param->constant, param->width, sizeof(double)),
                                       param->width, is_calculated(model, param),
                                       sinew_print(&model->arena, "%s", param->field.unit)};
        SINEW_APPEND(&model->arena, job->params, info);
    }
}

sinew_status sinew_list_params(sinew_sim *sim, const sinew_param_info **params, size_t *count) {
    param_list job = {.sim = sim};
    const sinew_status status = sinew_guard(sim, list_params, &job);
    *params = job.params.items;
    *count = job.params.count;
    return status;
}

// ---- Inputs ----

typedef struct input_search {
    sinew_sim *sim;
    sinew_input_port *ports;
    size_t count;
    const sinew_input_port **driven; // by cell
} input_search;

static void check_input(sinew_model *model, const sinew_variable *variable, const char *path) {
    const sinew_role role = variable->field.role;
    if (role == SINEW_STATE)
        sinew_refuse(&model->fault, NULL,
                     "%s is a state, and cannot be an input: choose what drives it, such as a force", path);
    if (role == SINEW_OUTPUT || role == SINEW_HELD)
        sinew_refuse(&model->fault, NULL, "%s is computed by its module, and cannot be an input: choose what reads it",
                     path);
    if (role == SINEW_SUM && !sinew_adder_of(variable->field.name))
        sinew_refuse(&model->fault, NULL, "%s is a sum: make an input of a variable of a module that adds to it", path);
}

// What the model gives it at the start.
static double start_of(sinew_model *model, sinew_selected selected, uint32_t component, const char *path) {
    const double start = sinew_constant_at(selected.terms.at[component], 0);
    if (isnan(start)) sinew_refuse(&model->fault, NULL, "%s is not a number at the start", path);
    for (size_t k = 1; k < selected.inner->count; k++)
        if (sinew_constant_at(selected.terms.at[component], k) != start)
            sinew_refuse(&model->fault, NULL,
                         "the values of %s differ, and one input would make them alike: make them from a param, and "
                         "an input of that",
                         path);
    return start;
}

// The later of two inputs would leave the other with no effect.
static void claim_cells(const input_search *job, sinew_selected selected, const sinew_input_port *port) {
    sinew_fault *fault = &job->sim->model.fault;
    for (uint32_t component = 0; component < selected.terms.width; component++) {
        const sinew_term *term = selected.terms.at[component];
        for (size_t k = 0; term->cells && k < (term->uniform ? 1 : selected.inner->count); k++) {
            const sinew_input_port *other = job->driven[term->cells[k]];
            job->driven[term->cells[k]] = port;
            if (!other || other == port) continue;
            if (sinew_same_text(other->path, port->path))
                sinew_refuse(fault, NULL, "'%s' is asked for twice", port->path);
            sinew_refuse(fault, NULL, "the inputs %s and %s overlap", other->path, port->path);
        }
    }
}

static const char *keep(sinew_model *model, const char *text) {
    return sinew_print(&model->arena, "%s", text ? text : "");
}

static void find_input(const input_search *job, sinew_input_port *port) {
    static const sinew_source origin = {.name = "an input", .text = ""};
    sinew_model *model = &job->sim->model;
    const char *path = keep(model, port->path);
    const sinew_value value = {.text = path, .top_level = true, .place = {.source = &origin}};
    const sinew_syntax **steps = NULL, *syntax = sinew_parse(&model->scratch, &value);
    const size_t step_count = sinew_path_steps(&model->scratch, syntax, &steps);
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "export");
    binder.mode = SINEW_FOR_NOW;
    const sinew_selected selected = sinew_bind_selected(&binder, syntax);
    if (step_count == 0 || selected.terms.unknown || selected.inner->count == 0 ||
        !sinew_begin_path(&binder, steps, step_count, SINEW_TO_VARIABLE, &(sinew_path_walk){0}))
        sinew_refuse(&model->fault, NULL, "an input is the path of a variable or a param, and '%s' is not", path);
    const sinew_path_walk walk = sinew_walk_to_variable(&binder, steps, step_count);
    const sinew_variable *variable = sinew_variable_named(walk.array->table, walk.steps[0]->name);
    check_input(model, variable, path);

    const bool is_sum = variable->field.role == SINEW_SUM;
    const uint32_t width = selected.terms.width;
    double *starts = SINEW_NEW(&model->arena, double, width);
    const char **labels = SINEW_NEW(&model->arena, const char *, width);
    for (uint32_t k = 0; k < width; k++) {
        starts[k] = is_sum ? 0 : start_of(model, selected, k, path);
        labels[k] = sinew_print(&model->arena, "%s%s", path, sinew_component_suffix(model, selected.terms, k));
    }
    *port = (sinew_input_port){.path = path,
                               .sum = is_sum ? keep(model, variable->field.name) : NULL,
                               .width = width,
                               .starts = starts,
                               .labels = labels,
                               .unit = keep(model, sinew_unit_of(walk.array, variable)),
                               .doc = keep(model, is_sum ? "added to what the model sums" : variable->field.doc)};
    if (!is_sum) claim_cells(job, selected, port);
}

static void find_inputs(void *context) {
    input_search *job = context;
    sinew_make_ready(job->sim);
    sinew_evaluate(&job->sim->plan);
    job->driven = SINEW_NEW(&job->sim->model.scratch, const sinew_input_port *, job->sim->model.graph->cell_count);
    for (size_t k = 0; k < job->count; k++) find_input(job, &job->ports[k]);
}

sinew_status sinew_find_inputs(sinew_sim *sim, sinew_input_port *ports, size_t count) {
    return sinew_guard(sim, find_inputs, &(input_search){.sim = sim, .ports = ports, .count = count});
}

// ---- What it tracks ----

static const char *text_of_value(sinew_arena *arena, const sinew_value *value) {
    if (value->kind == SINEW_TEXT) return sinew_print(arena, "%s", value->text);
    const char *items = "";
    for (size_t k = 0; k < value->count; k++)
        items = sinew_print(arena, "%s%s%s", items, k > 0 ? ", " : "", text_of_value(arena, &value->items[k]));
    return sinew_print(arena, "[%s]", items);
}

typedef struct tracked_list {
    sinew_sim *sim;
    SINEW_LIST_OF(sinew_output_port) ports;
} tracked_list;

// Only at the top level do names mean the same to an output.
static void list_tracked(void *context) {
    tracked_list *job = context;
    sinew_model *model = &job->sim->model;
    sinew_make_ready(job->sim);
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        for (size_t k = 0; k < declaration->watches.count; k++) {
            const sinew_watch *watch = declaration->watches.items[k];
            if (watch->array != &declaration->array || watch->array->counted ||
                !sinew_hook_of(watch->array->type->type, SINEW_ON_FLUSH))
                continue;
            const sinew_output_port port = {keep(model, watch->named ? watch->probe.name : ""),
                                            text_of_value(&model->arena, watch->value)};
            SINEW_APPEND(&model->arena, job->ports, port);
        }
}

sinew_status sinew_list_tracked(sinew_sim *sim, const sinew_output_port **ports, size_t *count) {
    tracked_list job = {.sim = sim};
    const sinew_status status = sinew_guard(sim, list_tracked, &job);
    *ports = job.ports.items;
    *count = job.ports.count;
    return status;
}

// ---- Private data ----

// A hook may first ask for private data in the middle of a run, so all that can be told is whether its plugin ever
// does.
static bool may_ask_for_data(sinew_sim *sim, const sinew_type *type) {
    static const char service[] = "sinew_data";
    const sinew_plugins *plugins = sinew_sim_plugins(sim);
    for (size_t k = 0; k < plugins->count; k++) {
        const sinew_loaded_plugin *plugin = &plugins->items[k];
        for (const sinew_type *const *own = plugin->types->first; own < plugin->types->end; own++)
            if (*own == type) return memmem(plugin->object->text, plugin->object->size, service, sizeof service);
    }
    return false;
}

static const sinew_type *first_unsaved_type(sinew_sim *sim) {
    for (size_t id = 1; id < sim->model.graph->arrays.count; id++) {
        const sinew_array *array = sim->model.graph->arrays.items[id];
        const sinew_type *type = array->table->type;
        if (sinew_would_lose_data(type) && (array->data || may_ask_for_data(sim, type))) return type;
    }
    return NULL;
}

sinew_status sinew_find_unsaved_type(sinew_sim *sim, const sinew_type **type) {
    const sinew_status status = sinew_prepare(sim);
    *type = status == SINEW_OK ? first_unsaved_type(sim) : NULL;
    return status;
}
