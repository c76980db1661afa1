#include "study/linear/ports.h"

#include "model/bind/bind.h"
#include "model/declare/value.h"
#include "model/table.h"

static const sinew_syntax *parse(sinew_model *model, const char *text, const sinew_source *option) {
    sinew_value *value = SINEW_NEW(&model->scratch, sinew_value, 1);
    *value = (sinew_value){.text = text, .top_level = true, .place = {.source = option}};
    return sinew_parse(&model->scratch, value);
}

// The binder must outlive the result.
static sinew_selected bind_now(sinew_binder *binder, sinew_model *model, const sinew_syntax *syntax) {
    *binder = sinew_binder_at(model, &model->graph->root, 0, "linearize");
    binder->mode = SINEW_FOR_NOW;
    return sinew_bind_selected(binder, syntax);
}

static size_t elements_of(sinew_selected selected) {
    return selected.terms.unknown ? 0 : selected.inner->count;
}

static void add_name(sinew_model *model, sinew_texts *names, const char *name, sinew_name **seen,
                     sinew_arena *lasting) {
    const char *objection = sinew_objection_to_label(name);
    if (objection) sinew_refuse(&model->fault, NULL, "the name '%s' %s", name, objection);
    if (sinew_names_find(*seen, name)) sinew_refuse(&model->fault, NULL, "'%s' is asked for twice", name);
    SINEW_APPEND(lasting, *names, sinew_copy_text(lasting, name, strlen(name)));
    sinew_names_add(&model->scratch, seen, SINEW_NEW(&model->scratch, sinew_name, 1), names->items[names->count - 1]);
}

// ---- Inputs ----

static void check_input(sinew_model *model, const sinew_disturbance *input, const char *path) {
    const sinew_variable *variable = input->variable;
    if (variable->field.role == SINEW_STATE)
        sinew_refuse(&model->fault, NULL,
                     "%s is a state, and cannot be an input: disturb what drives it, such as a force", path);
    if (variable->field.role == SINEW_PARAM && !variable->wired)
        sinew_refuse(&model->fault, NULL,
                     "%s is a param, whose value is worked into others before the run: make an input of a variable "
                     "that it gives a value to, or move it to the 'vars' of a module",
                     path);
}

static void add_input(sinew_ports *ports, const char *path, sinew_name **seen, sinew_arena *lasting) {
    static const sinew_source option = {.name = "--input", .text = ""};
    sinew_model *model = &ports->sim->model;
    const sinew_syntax **steps = NULL, *syntax = parse(model, path, &option);
    sinew_binder binder;
    const sinew_selected selected = bind_now(&binder, model, syntax);
    if (sinew_path_steps(&model->scratch, syntax, &steps) == 0 || selected.starts || selected.terms.unknown)
        sinew_refuse(&model->fault, NULL, "an input is the path of one variable, such as body.f, and '%s' is not",
                     path);
    for (uint32_t k = 0; k < selected.terms.width; k++) {
        const char *suffix = sinew_component_suffix(model, selected.terms, k);
        const char *name = sinew_print(&model->scratch, "%s%s", path, suffix);
        sinew_disturbance input;
        input.variable = sinew_find_cells(ports->sim, name, &input.cells, &input.count);
        check_input(model, &input, path);
        SINEW_APPEND(&model->scratch, ports->inputs, input);
        add_name(model, &ports->input_names, name, seen, lasting);
    }
}

// ---- Outputs ----

// "chain.body[3].s" for an element of "chain.body[*].s".
static const char *element_name(const sinew_binder *binder, const sinew_path_walk *walk, size_t element) {
    sinew_model *model = binder->model;
    const sinew_ref ref = walk->refs[element];
    const char *name =
        sinew_variable_path(&model->scratch, model->graph->arrays.items[ref.array], ref.element, walk->steps[0]->name);
    for (size_t k = 1; k < walk->step_count; k++)
        name = walk->steps[k]->name ? sinew_print(&model->scratch, "%s.%s", name, walk->steps[k]->name) : name;
    return name;
}

static void add_output_cells(sinew_ports *ports, const sinew_syntax *syntax) {
    sinew_model *model = &ports->sim->model;
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, "linearize");
    binder.mode = SINEW_FOR_WIRE;
    binder.observing = true;
    binder.nodes = &ports->nodes;
    binder.spare_cells = &ports->spare_cells;
    const sinew_selected selected = sinew_bind_selected(&binder, syntax);
    const size_t width = selected.terms.width, count = elements_of(selected);
    const uint32_t **cells = SINEW_NEW(&model->scratch, const uint32_t *, width);
    for (size_t k = 0; count > 0 && k < width; k++)
        cells[k] = sinew_cells_holding(selected.inner, selected.terms.at[k], syntax->value);
    for (size_t k = 0; k < count * width; k++)
        SINEW_APPEND(&model->scratch, ports->outputs, cells[k % width][k / width]);
}

static void add_output(sinew_ports *ports, const char *text, sinew_name **seen, sinew_arena *lasting) {
    static const sinew_source option = {.name = "--output", .text = ""};
    sinew_model *model = &ports->sim->model;
    const char *equals = sinew_find_assignment(text);
    size_t length = equals ? (size_t)(equals - text) : strlen(text);
    while (length > 0 && text[length - 1] == ' ') length--;
    const char *name = sinew_copy_text(&model->scratch, text, length);
    const sinew_syntax **steps = NULL, *syntax = parse(model, equals ? equals + 1 : text, &option);
    const size_t step_count = sinew_path_steps(&model->scratch, syntax, &steps);
    if (!equals && step_count == 0)
        sinew_refuse(&model->fault, NULL, "an output that is an expression needs a name, as in 'y=%s'", text);
    sinew_binder binder;
    const sinew_selected selected = bind_now(&binder, model, syntax);
    const bool by_path = selected.starts && !equals;
    const sinew_path_walk walk = by_path ? sinew_walk_to_variable(&binder, steps, step_count) : (sinew_path_walk){0};
    add_output_cells(ports, syntax);
    for (size_t element = 0; element < elements_of(selected); element++) {
        const char *stem = by_path           ? element_name(&binder, &walk, element)
                           : selected.starts ? sinew_print(&model->scratch, "%s[%zu]", name, element)
                                             : name;
        for (uint32_t k = 0; k < selected.terms.width; k++) {
            const char *suffix = sinew_component_suffix(model, selected.terms, k);
            add_name(model, &ports->output_names, sinew_print(&model->scratch, "%s%s", stem, suffix), seen, lasting);
        }
    }
}

// ---- A loop ----

static uint32_t find_loop(sinew_sim *sim, const char *path) {
    static const sinew_source option = {.name = "--loop", .text = ""};
    sinew_model *model = &sim->model;
    const sinew_syntax **steps = NULL, *syntax = parse(model, path, &option);
    sinew_binder binder;
    const sinew_selected selected = bind_now(&binder, model, syntax);
    const uint32_t *cells = NULL;
    size_t count = 0;
    const sinew_variable *variable = NULL;
    if (sinew_path_steps(&model->scratch, syntax, &steps) > 0 && !selected.starts && selected.terms.width == 1)
        variable = sinew_find_cells(sim, path, &cells, &count);
    if (count != 1)
        sinew_refuse(&model->fault, NULL, "a loop is opened at one number, such as pid.y or push.f.x, and '%s' is not",
                     path);
    if (!sinew_is_computed(variable))
        sinew_refuse(&model->fault, NULL, "a loop is opened at a wire, an output or a sum, and %s is %s", path,
                     variable->field.role == SINEW_STATE ? "a state" : "a constant");
    return *cells;
}

sinew_ports sinew_open_ports(sinew_sim *sim, const sinew_linear_request *request, sinew_arena *lasting) {
    sinew_ports ports = {.sim = sim};
    sinew_name *seen_inputs = NULL, *seen_outputs = NULL;
    sinew_evaluate(&sim->plan);
    for (const char *const *each = request->inputs; each && *each; each++)
        add_input(&ports, *each, &seen_inputs, lasting);
    for (const char *const *each = request->outputs; each && *each; each++)
        add_output(&ports, *each, &seen_outputs, lasting);
    if (request->loop) ports.loop = find_loop(sim, request->loop);
    return ports;
}
