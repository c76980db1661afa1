// Finding an FMU's variables: the inputs and outputs that were asked for, and the params.
#include "export.h"

#include "model/bind/bind.h"
#include "model/declare/value.h"
#include "model/nodes/watch.h"
#include "model/table.h"
#include "plan/plan.h"

typedef struct taken_name {
    sinew_name entry;
    sinew_causality causality;
    uint32_t cell; // of an output
} taken_name;

typedef struct chooser {
    sinew_sim *sim;
    sinew_model *model;
    sinew_arena *arena;
    sinew_recipe *recipe;
    sinew_name *names;
    uint32_t input_count;
    const char **driven; // by cell: the input that it gets
    bool tracked;        // the outputs are the Trackers'
} chooser;

static void add_variable(chooser *work, sinew_fmu_variable variable, const double *starts) {
    static const char *const kinds[] = {"the time", "a param", "a param", "an input", "an output"};
    sinew_recipe *recipe = work->recipe;
    const taken_name *other = sinew_names_find(work->names, variable.name);
    if (other && other->causality == variable.causality && !work->tracked)
        sinew_refuse(&work->model->fault, NULL, "'%s' is asked for twice", variable.name);
    if (other)
        sinew_refuse(&work->model->fault, NULL,
                     "'%s' would name both %s and %s; use --output NAME=EXPR with another name", variable.name,
                     kinds[other->causality], kinds[variable.causality]);
    variable.name = sinew_print(work->arena, "%s", variable.name);
    variable.first = (uint32_t)recipe->starts.count;
    taken_name *taken = SINEW_NEW(work->arena, taken_name, 1);
    *taken = (taken_name){.causality = variable.causality, .cell = variable.cell};
    sinew_names_add(work->arena, &work->names, &taken->entry, variable.name);
    SINEW_APPEND(work->arena, recipe->variables, variable);
    for (uint32_t k = 0; k < variable.width; k++) SINEW_APPEND(work->arena, recipe->starts, starts ? starts[k] : 0);
}

// ---- Inputs ----

// A sum cannot be given a value, so a module of its own adds the input to it. Returns the path to wire instead.
static const char *add_helper(chooser *work, const char *path, const sinew_syntax *step) {
    static const sinew_pair adders[] = {{"f", "Force"}, {"torque", "Torque"}};
    sinew_recipe *recipe = work->recipe;
    const char *name = sinew_print(work->arena, "_fmu_adder%zu", recipe->helpers.count), *rest = path;
    for (const char *dot = path; (dot = strchr(dot, '.')); dot++)
        if (strncmp(dot + 1, step->name, strlen(step->name)) == 0) rest = dot;
    for (size_t k = 0; k < sizeof adders / sizeof *adders; k++) {
        if (!sinew_same_text(step->name, adders[k].key) || rest == path) continue;
        const sinew_pair link = {sinew_print(work->arena, "%s.body", name),
                                 sinew_copy_text(work->arena, path, (size_t)(rest - path))};
        SINEW_APPEND(work->arena, recipe->helpers, (sinew_pair){name, adders[k].text});
        SINEW_APPEND(work->arena, recipe->wirings, link);
        SINEW_APPEND(work->arena, recipe->wirings,
                     (sinew_pair){sinew_print(work->arena, "%s.%s", name, step->name), "0"});
        return sinew_print(work->arena, "%s%s", name, rest);
    }
    sinew_refuse(&work->model->fault, NULL, "%s is a sum: make an input of a variable of a module that adds to it",
                 path);
}

static void check_input(sinew_model *model, const sinew_variable *variable, const char *path) {
    const sinew_role role = variable->field.role;
    if (role == SINEW_STATE)
        sinew_refuse(&model->fault, NULL,
                     "%s is a state, and cannot be an input: choose what drives it, such as a force", path);
    if (role == SINEW_OUTPUT || role == SINEW_HELD)
        sinew_refuse(&model->fault, NULL, "%s is computed by its module, and cannot be an input: choose what reads it",
                     path);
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
static void claim_cells(chooser *work, sinew_selected selected, const char *path) {
    sinew_model *model = work->model;
    if (!work->driven) work->driven = SINEW_NEW(&model->scratch, const char *, model->cell_count);
    for (uint32_t component = 0; component < selected.terms.width; component++) {
        const sinew_term *term = selected.terms.at[component];
        for (size_t k = 0; term->cells && k < (term->uniform ? 1 : selected.inner->count); k++) {
            const char **driver = &work->driven[term->cells[k]];
            if (*driver && *driver != path)
                sinew_refuse(&model->fault, NULL, "the inputs %s and %s overlap", *driver, path);
            *driver = path;
        }
    }
}

static void add_input(chooser *work, const char *path) {
    static const sinew_source option = {.name = "--input", .text = ""};
    sinew_model *model = work->model;
    const sinew_value value = {.text = path, .top_level = true, .place = {.source = &option}};
    const sinew_syntax **steps = NULL, *syntax = sinew_parse(&model->scratch, &value);
    const size_t step_count = sinew_path_steps(&model->scratch, syntax, &steps);
    sinew_binder binder = sinew_binder_at(model, &model->root, 0, "export");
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
    char *wire = SINEW_NEW(work->arena, char, width * sizeof(SINEW_FMU_INPUTS ".u4294967295, ") + 2), *end = wire;
    for (uint32_t k = 0; k < width; k++) {
        const double start = is_sum ? 0 : start_of(model, selected, k, path);
        const char *suffix = sinew_component_suffix(model, width, selected.terms.quaternion, k);
        const sinew_fmu_variable input = {.name = sinew_print(&model->scratch, "%s%s", path, suffix),
                                          .causality = SINEW_FMU_INPUT,
                                          .width = 1,
                                          .source = work->input_count++,
                                          .unit = variable->field.unit,
                                          .doc = is_sum ? "added to what the model sums" : variable->field.doc};
        add_variable(work, input, &start);
        end = stpcpy(end, sinew_print(&model->scratch, "%s" SINEW_FMU_INPUTS ".u%u", k > 0 ? ", " : "", input.source));
    }
    if (!is_sum) claim_cells(work, selected, path);
    const sinew_pair wiring = {is_sum ? add_helper(work, path, walk.steps[0]) : path,
                               width > 1 ? sinew_print(work->arena, "[%s]", wire) : wire};
    SINEW_APPEND(work->arena, work->recipe->wirings, wiring);
}

// ---- Params ----

// A random draw reads the seed.
static bool reads_param(sinew_model *model, const sinew_syntax *syntax) {
    if (!syntax) return false;
    if (syntax->kind == SINEW_SYNTAX_NAME) return sinew_variable_named(model->root.table, syntax->name) != NULL;
    const sinew_value *seed = model->run_values[SINEW_RUN_SEED];
    const bool draws = syntax->kind == SINEW_SYNTAX_CALL &&
                       (sinew_same_text(syntax->name, "uniform") || sinew_same_text(syntax->name, "normal"));
    if (draws && seed && syntax->value != seed && reads_param(model, sinew_parse(&model->scratch, seed))) return true;
    for (size_t k = 0; k < syntax->count; k++)
        if (reads_param(model, syntax->items[k])) return true;
    return false;
}

// A host that passes every start value back would otherwise cut such a param off from those that it follows.
static bool is_calculated(sinew_model *model, const sinew_variable *param) {
    for (const sinew_definition *given = model->root.values[param->index]; given; given = given->older) {
        if (reads_param(model, sinew_parse(&model->scratch, given->value))) return true;
        if (given->component < 0) break;
    }
    return false;
}

// Those that follow an input are constant no more, and a description cannot give NaN for a start.
static void add_params(chooser *work) {
    SINEW_EACH_NAMED(sinew_variable, param, work->model->root.table->variable_names) {
        const sinew_fmu_variable variable = {.name = param->field.name,
                                             .causality = is_calculated(work->model, param) ? SINEW_FMU_CALCULATED
                                                                                            : SINEW_FMU_PARAMETER,
                                             .width = param->width};
        bool shown = param->constant && param->width > 0;
        for (uint32_t k = 0; shown && k < param->width; k++)
            shown = variable.causality == SINEW_FMU_CALCULATED || !isnan(param->constant[k]);
        if (shown) add_variable(work, variable, param->constant);
    }
}

// ---- Outputs ----

static sinew_pair parse_output(chooser *work, const char *text) {
    const char *equals = sinew_find_assignment(text);
    const sinew_value value = {.text = text, .top_level = true};
    const sinew_syntax **steps = NULL;
    if (!equals && sinew_path_steps(work->arena, sinew_parse(work->arena, &value), &steps) == 0)
        sinew_refuse(&work->model->fault, NULL, "an output that is an expression needs a name, as in 'y=%s'", text);
    if (!equals) return (sinew_pair){"", text};
    size_t length = (size_t)(equals - text);
    while (length > 0 && text[length - 1] == ' ') length--;
    const char *name = sinew_copy_text(work->arena, text, length), *objection = sinew_objection_to_label(name);
    if (objection) sinew_refuse(&work->model->fault, NULL, "the name '%s' %s", name, objection);
    return (sinew_pair){name, equals + 1};
}

static const char *text_of_value(sinew_arena *arena, const sinew_value *value) {
    if (value->kind == SINEW_TEXT) return sinew_print(arena, "%s", value->text);
    const char *items = "";
    for (size_t k = 0; k < value->count; k++)
        items = sinew_print(arena, "%s%s%s", items, k > 0 ? ", " : "", text_of_value(arena, &value->items[k]));
    return sinew_print(arena, "[%s]", items);
}

// Of the modules that write files, those at the top level, whose names mean the same to the outputs.
static void list_tracked(chooser *work) {
    SINEW_EACH_NAMED(sinew_declaration, declaration, work->model->declarations)
        for (size_t k = 0; k < declaration->watches.count; k++) {
            const sinew_watch *watch = declaration->watches.items[k];
            if (watch->array != &declaration->array || watch->array->counted ||
                !sinew_hook_of(watch->array->type->type, SINEW_ON_FLUSH))
                continue;
            const sinew_pair output = {sinew_print(work->arena, "%s", watch->named ? watch->probe.name : ""),
                                       text_of_value(work->arena, watch->value)};
            SINEW_APPEND(work->arena, work->recipe->outputs, output);
        }
}

// Trackers may repeat each other, and what they track may have become an input.
static bool is_repeat(const chooser *work, const char *label, uint32_t cell) {
    const taken_name *other = sinew_names_find(work->names, label);
    return work->tracked && other && (other->causality == SINEW_FMU_INPUT || other->cell == cell);
}

static void add_outputs(chooser *work) {
    const sinew_declaration *outputs = sinew_outputs_module(work->sim);
    uint32_t source = 0;
    for (size_t k = 0; k < outputs->watches.count; k++) {
        sinew_watch *watch = outputs->watches.items[k];
        for (size_t index = 0; index < sinew_numbers_in(watch); index++, source++) {
            const uint32_t cell = watch->cells[index];
            const sinew_fmu_variable output = {.name = sinew_output_label(work->sim, watch, index),
                                               .causality = SINEW_FMU_OUTPUT,
                                               .width = 1,
                                               .source = source,
                                               .unit = watch->probe.unit,
                                               .doc = watch->named ? work->recipe->outputs.items[k].text : NULL,
                                               .cell = cell};
            if (!is_repeat(work, output.name, cell)) add_variable(work, output, NULL);
        }
    }
}

void sinew_choose_ports(sinew_sim *sim, sinew_recipe *recipe, const char *const *inputs, const char *const *outputs) {
    sinew_model *model = &sim->model;
    chooser work = {.sim = sim, .model = model, .arena = &model->arena, .recipe = recipe};
    const char *time = sinew_names_find(model->params, "time") ? "t" : "time";
    add_variable(&work, (sinew_fmu_variable){.name = time, .width = 1, .unit = "s"}, &model->run.start);
    sinew_evaluate(&sim->plan);
    for (; inputs && *inputs; inputs++) add_input(&work, *inputs);
    work.tracked = !outputs;
    if (work.tracked) list_tracked(&work);
    for (; outputs && *outputs; outputs++) SINEW_APPEND(work.arena, recipe->outputs, parse_output(&work, *outputs));
    sinew_add_ports(sim, recipe, recipe->starts.items);
    add_params(&work);
    add_outputs(&work);

    recipe->labels = sinew_digest_labels(sim);
    recipe->controlled = sim->solver.integrator->controlled;
    recipe->start = model->run.start;
    recipe->end = model->run.end;
    recipe->rtol = model->run.rtol;
}
