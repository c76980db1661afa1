// Finding an FMU's variables: the inputs and outputs that were asked for, and the params.
#include "export.h"

// NOLINTBEGIN(bugprone-macro-parentheses): uthash's hooks, which see the `work` of the function that adds
#define uthash_malloc(size) fmu_take(work->scope, 1, size)
#define uthash_free(block, size) (void)0
// NOLINTEND(bugprone-macro-parentheses)
#include <uthash.h>

typedef struct taken_name {
    UT_hash_handle hh;
    sinew_causality causality;
    size_t variable; // of an output
} taken_name;

typedef struct chooser {
    fmu_scope *scope;
    sinew_sim *sim;
    sinew_recipe *recipe;
    taken_name *names;
    bool tracked; // the outputs are the Trackers'
} chooser;

static void insist(const chooser *work, sinew_status status) {
    fmu_insist(work->scope, work->sim, status);
}

// NOLINTBEGIN(readability-function-cognitive-complexity,readability-function-size): uthash's macros
static const taken_name *find_name(const chooser *work, const char *name) {
    taken_name *found = NULL;
    HASH_FIND_STR(work->names, name, found);
    return found;
}

static taken_name *take_name(chooser *work, const char *name) {
    taken_name *taken = FMU_NEW(work->scope, taken_name, 1);
    HASH_ADD_KEYPTR(hh, work->names, name, strlen(name), taken);
    return taken;
}
// NOLINTEND(readability-function-cognitive-complexity,readability-function-size)

static taken_name *add_variable(chooser *work, sinew_fmu_variable variable, const double *starts) {
    static const char *const kinds[] = {"the time", "a param", "a param", "an input", "an output"};
    sinew_recipe *recipe = work->recipe;
    const taken_name *other = find_name(work, variable.name);
    if (other && other->causality == variable.causality && !work->tracked)
        fmu_refuse(work->scope, "'%s' is asked for twice", variable.name);
    if (other)
        fmu_refuse(work->scope, "'%s' would name both %s and %s; use --output NAME=EXPR with another name",
                   variable.name, kinds[other->causality], kinds[variable.causality]);
    variable.first = (uint32_t)recipe->starts.count;
    FMU_APPEND(work->scope, recipe->variables, variable);
    for (uint32_t k = 0; k < variable.width; k++) FMU_APPEND(work->scope, recipe->starts, starts ? starts[k] : 0);
    taken_name *taken = take_name(work, variable.name);
    taken->causality = variable.causality;
    return taken;
}

static void add_time(chooser *work) {
    const sinew_param_info *params = NULL;
    size_t count = 0;
    insist(work, sinew_list_params(work->sim, &params, &count));
    const char *name = "time";
    for (size_t k = 0; k < count; k++)
        if (strcmp(params[k].name, "time") == 0) name = "t";
    add_variable(work, (sinew_fmu_variable){.name = name, .width = 1, .unit = "s"}, NULL);
}

static void add_inputs(chooser *work, const char *const *paths) {
    sinew_recipe *recipe = work->recipe;
    for (; paths && *paths; paths++) FMU_APPEND(work->scope, recipe->inputs, (sinew_input_port){.path = *paths});
    insist(work, sinew_find_inputs(work->sim, recipe->inputs.items, recipe->inputs.count));
    for (size_t k = 0; k < recipe->inputs.count; k++) {
        const sinew_input_port *port = &recipe->inputs.items[k];
        sinew_fmu_variable input = {.causality = SINEW_FMU_INPUT, .width = 1, .unit = port->unit, .doc = port->doc};
        for (size_t item = 0; item < port->width; item++) {
            input.name = port->labels[item];
            add_variable(work, input, &port->starts[item]);
        }
    }
}

// A host passes every start value back, which would cut a calculated param off from those that it follows. And a
// description cannot give NaN for a start.
static void add_params(chooser *work) {
    const sinew_param_info *params = NULL;
    size_t count = 0;
    insist(work, sinew_list_params(work->sim, &params, &count));
    for (size_t k = 0; k < count; k++) {
        const sinew_param_info *param = &params[k];
        const sinew_fmu_variable variable = {.name = param->name,
                                             .causality =
                                                 param->calculated ? SINEW_FMU_CALCULATED : SINEW_FMU_PARAMETER,
                                             .width = (uint32_t)param->width,
                                             .unit = param->unit};
        bool shown = true;
        for (size_t item = 0; item < param->width; item++) shown &= param->calculated || !isnan(param->values[item]);
        if (shown) add_variable(work, variable, param->values);
    }
}

// ---- Outputs ----

// NAME=EXPR, unless the sign is part of a comparison.
static sinew_output_port parse_output(fmu_scope *scope, const char *text) {
    const char *sign = strchr(text, '=');
    if (!sign || sign == text || sign[1] == '=' || strchr("<>!", sign[-1])) return (sinew_output_port){"", text};
    int length = (int)(sign - text);
    while (length > 0 && text[length - 1] == ' ') length--;
    return (sinew_output_port){fmu_print(scope, "%.*s", length, text), sign + 1};
}

static void list_outputs(chooser *work, const char *const *texts) {
    const sinew_output_port *tracked = NULL;
    size_t count = 0;
    work->tracked = !texts;
    if (work->tracked) insist(work, sinew_list_tracked(work->sim, &tracked, &count));
    for (size_t k = 0; k < count; k++) FMU_APPEND(work->scope, work->recipe->outputs, tracked[k]);
    for (; texts && *texts; texts++) FMU_APPEND(work->scope, work->recipe->outputs, parse_output(work->scope, *texts));
}

// Trackers may repeat each other, and what they track may have become an input.
static bool is_repeat(const chooser *work, const sinew_output_info *output) {
    const taken_name *other = find_name(work, output->label);
    return work->tracked && other &&
           (other->causality == SINEW_FMU_INPUT ||
            (other->causality == SINEW_FMU_OUTPUT && other->variable == output->variable));
}

static void add_outputs(chooser *work) {
    sinew_recipe *recipe = work->recipe;
    const sinew_output_info *outputs = NULL;
    const sinew_feed_through *inputs = NULL;
    size_t count = 0;
    insist(work, sinew_list_outputs(work->sim, &outputs, &count));
    insist(work, sinew_find_feed_through(work->sim, &inputs));
    recipe->output_count = (uint32_t)count;
    recipe->labels = sinew_digest_labels(outputs, count);
    for (uint32_t k = 0; k < count; k++) {
        const sinew_output_port *port = &recipe->outputs.items[outputs[k].port];
        const sinew_fmu_variable output = {.name = outputs[k].label,
                                           .causality = SINEW_FMU_OUTPUT,
                                           .width = 1,
                                           .source = k,
                                           .unit = outputs[k].unit,
                                           .doc = *port->name ? port->expression : NULL,
                                           .inputs = inputs[k]};
        recipe->indirect_outputs += inputs[k].indirect;
        if (!is_repeat(work, &outputs[k])) add_variable(work, output, NULL)->variable = outputs[k].variable;
    }
}

void sinew_choose_ports(fmu_scope *scope, sinew_sim *sim, sinew_recipe *recipe, const char *const *inputs,
                        const char *const *outputs) {
    chooser work = {.scope = scope, .sim = sim, .recipe = recipe};
    add_time(&work);
    add_inputs(&work, inputs);
    list_outputs(&work, outputs);
    insist(&work,
           sinew_couple(sim, recipe->inputs.items, recipe->inputs.count, recipe->outputs.items, recipe->outputs.count));
    insist(&work, sinew_get_settings(sim, &recipe->run));
    insist(&work, sinew_find_unsaved_type(sim, &recipe->unsaved));
    add_params(&work);
    add_outputs(&work);
}
