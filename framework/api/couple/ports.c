// Wiring a host's inputs and outputs into the model.
#include "api/couple/coupling.h"

#include "model/declare/value.h"

#include <sinew/module.h>

SINEW_MODULE(CoupledOutputs, "Holds the probes of a host's outputs",
             SETTING(list, "expressions, each named by its key unless that is empty"))

SINEW_CONNECT(CoupledOutputs) {
    const sinew_value *list = sinew_setting(module, "list");
    for (size_t k = 0; k < list->count; k++)
        sinew_add_probe(module, &list->items[k], *list->items[k].key ? list->items[k].key : NULL);
}

typedef struct wiring {
    sinew_sim *sim;
    const sinew_input_port *inputs;
    const sinew_output_port *outputs;
    size_t input_count, output_count;
} wiring;

static sinew_value entry_of(const char *key, const char *text, const sinew_source *origin) {
    const sinew_place place = {.source = origin};
    return (sinew_value){.key = key, .text = text, .place = place, .key_place = place};
}

static void add_module(sinew_sim *sim, const char *name, const char *type, const char *key, const sinew_value *items,
                       size_t count) {
    const sinew_value keys[] = {{.key = "type", .text = type},
                                {.key = key, .kind = SINEW_MAP, .count = (uint32_t)count, .items = items}};
    sinew_pass_on(sim,
                  sinew_module_entry(sim, &(sinew_value){.key = name, .kind = SINEW_MAP, .count = 2, .items = keys}));
}

// ---- Inputs ----

static void set_path(sinew_sim *sim, const char *path, const char *text) {
    static const sinew_source origin = {.name = "an input", .text = ""};
    const sinew_value entry = entry_of(path, text, &origin);
    sinew_pass_on(sim, sinew_set_entry(sim, &entry));
}

const char *sinew_adder_of(const char *sum) {
    return sinew_same_text(sum, "f") ? "Force" : sinew_same_text(sum, "torque") ? "Torque" : NULL;
}

// A sum cannot be given a value, so a module of its own adds the input to it. Returns the path to wire instead.
static const char *add_adder(sinew_sim *sim, const sinew_input_port *port, size_t index) {
    sinew_arena *scratch = &sim->model.scratch;
    const char *name = sinew_print(scratch, "_coupled_adder%zu", index), *rest = NULL;
    for (const char *dot = port->path; (dot = strchr(dot, '.')); dot++)
        if (strncmp(dot + 1, port->sum, strlen(port->sum)) == 0) rest = dot;
    if (!rest || !sinew_adder_of(port->sum))
        sinew_refuse(&sim->model.fault, NULL, "%s is not a body's f or torque", port->path);
    sinew_pass_on(sim, sinew_add(sim, name, sinew_adder_of(port->sum)));
    set_path(sim, sinew_print(scratch, "%s.body", name),
             sinew_copy_text(scratch, port->path, (size_t)(rest - port->path)));
    set_path(sim, sinew_print(scratch, "%s.%s", name, port->sum), "0");
    return sinew_print(scratch, "%s%s", name, rest);
}

static const char *wire_from(sinew_arena *scratch, size_t first, size_t width) {
    char *wire = SINEW_NEW(scratch, char, width *(sizeof(SINEW_INPUTS ".u, ") + SINEW_NUMBER_SIZE) + 1), *end = wire;
    for (size_t k = 0; k < width; k++)
        end = stpcpy(end, sinew_print(scratch, "%s" SINEW_INPUTS ".u%zu", k > 0 ? ", " : "", first + k));
    return width > 1 ? sinew_print(scratch, "[%s]", wire) : wire;
}

// Every input is a constant of one module, and reaches its place as a wire. So writing it never changes the plan.
static size_t add_inputs(const wiring *job) {
    sinew_sim *sim = job->sim;
    sinew_arena *scratch = &sim->model.scratch;
    SINEW_LIST_OF(sinew_value) held = {0};
    for (size_t k = 0; k < job->input_count; k++) {
        const sinew_input_port *port = &job->inputs[k];
        if (!port->path || !port->starts)
            sinew_refuse(&sim->model.fault, NULL, "input port %zu is not filled in; use sinew_find_inputs()", k);
        for (size_t item = 0; item < port->width; item++) {
            char *text = SINEW_NEW(scratch, char, SINEW_NUMBER_SIZE + 1);
            sinew_print_number(text, port->starts[item]);
            SINEW_APPEND(scratch, held, (sinew_value){.key = sinew_print(scratch, "u%zu", held.count), .text = text});
        }
    }
    if (held.count == 0) return 0;
    add_module(sim, SINEW_INPUTS, "Equations", "vars", held.items, held.count);
    sim->spec.wired_params = true;
    for (size_t k = 0, first = 0; k < job->input_count; first += job->inputs[k++].width) {
        const sinew_input_port *port = &job->inputs[k];
        set_path(sim, port->sum ? add_adder(sim, port, k) : port->path, wire_from(scratch, first, port->width));
    }
    return held.count;
}

const uint32_t *sinew_find_input_cells(sinew_sim *sim, sinew_arena *arena) {
    uint32_t *input_cells = SINEW_NEW(arena, uint32_t, sim->coupling->input_count);
    for (size_t k = 0; k < sim->coupling->input_count; k++) {
        const uint32_t *cells = NULL;
        sinew_find_cells(sim, sinew_print(arena, SINEW_INPUTS ".u%zu", k), &cells, &(size_t){0});
        input_cells[k] = *cells;
    }
    return input_cells;
}

// ---- Outputs ----

static void check_output(sinew_model *model, const char *name, const char *expression) {
    const char *objection = *name ? sinew_objection_to_label(name) : NULL;
    if (objection) sinew_refuse(&model->fault, NULL, "the name '%s' %s", name, objection);
    const sinew_value value = {.text = expression, .top_level = true};
    const sinew_syntax **steps = NULL;
    if (!*name &&
        sinew_path_steps(&model->scratch, sinew_before_conversion(sinew_parse(&model->scratch, &value)), &steps) == 0)
        sinew_refuse(&model->fault, NULL, "an output that is an expression needs a name, as in 'y=%s'", expression);
}

static const sinew_declaration *add_outputs(const wiring *job) {
    static const sinew_source origin = {.name = "an output", .text = ""};
    static const char name[] = "_coupled_outputs";
    sinew_sim *sim = job->sim;
    sinew_value *items = SINEW_NEW(&sim->model.scratch, sinew_value, job->output_count);
    for (size_t k = 0; k < job->output_count; k++) {
        const sinew_output_port *port = &job->outputs[k];
        items[k] = entry_of(port->name ? port->name : "", port->expression ? port->expression : "", &origin);
        check_output(&sim->model, items[k].key, items[k].text);
    }
    sinew_pass_on(sim, sinew_register(sim, &sinew_type_CoupledOutputs));
    add_module(sim, name, sinew_type_CoupledOutputs.name, "list", items, job->output_count);
    return sinew_names_find(sim->spec.declarations, name);
}

// ---- The whole ----

static void couple(void *context) {
    const wiring *job = context;
    sinew_sim *sim = job->sim;
    sinew_model *model = &sim->model;
    if (sim->coupling || model->running)
        sinew_refuse(&model->fault, NULL, "a model can be coupled only once, and before its run begins");
    sinew_coupling *coupling = SINEW_NEW(&model->arena, sinew_coupling, 1);
    coupling->input_count = add_inputs(job);
    coupling->outputs = add_outputs(job);
    sinew_make_ready(sim);
    coupling->ahead = (sinew_lookahead){.sim = sim, .revisable = coupling->input_count > 0};
    coupling->handles = SINEW_NEW(&model->arena, sinew_handle, coupling->input_count);
    coupling->applied = SINEW_NEW(&model->arena, double, coupling->input_count);
    for (size_t k = 0; k < coupling->input_count; k++)
        sinew_pass_on(sim,
                      sinew_find(sim, sinew_print(&model->scratch, SINEW_INPUTS ".u%zu", k), &coupling->handles[k]));
    sim->coupling = coupling;
}

sinew_status sinew_couple(sinew_sim *sim, const sinew_input_port *inputs, size_t input_count,
                          const sinew_output_port *outputs, size_t output_count) {
    return sinew_guard(sim, couple, &(wiring){sim, inputs, outputs, input_count, output_count});
}

sinew_coupling *sinew_coupling_of(sinew_sim *sim) {
    if (!sim->coupling) sinew_refuse(&sim->model.fault, NULL, "the model has no ports yet; call sinew_couple() first");
    return sim->coupling;
}

size_t sinew_count_outputs(const sinew_coupling *coupling) {
    size_t count = 0;
    for (size_t k = 0; k < coupling->outputs->watches.count; k++)
        count += sinew_numbers_in(coupling->outputs->watches.items[k]);
    return count;
}

typedef struct listing {
    sinew_sim *sim;
    sinew_output_info *outputs;
    size_t count;
} listing;

static void list_outputs(void *context) {
    listing *job = context;
    sinew_model *model = &job->sim->model;
    const sinew_coupling *coupling = sinew_coupling_of(job->sim);
    sinew_make_ready(job->sim);
    job->outputs = SINEW_NEW(&model->arena, sinew_output_info, sinew_count_outputs(coupling));
    for (size_t port = 0; port < coupling->outputs->watches.count; port++) {
        const sinew_watch *watch = coupling->outputs->watches.items[port];
        const char *unit = sinew_print(&model->arena, "%s", watch->probe.unit ? watch->probe.unit : "");
        for (size_t index = 0; index < sinew_numbers_in(watch); index++) {
            const sinew_arena mark = model->scratch;
            const char *label =
                sinew_probe_label(&(sinew_module){.model = model, .array = watch->array}, &watch->probe, index);
            job->outputs[job->count++] = (sinew_output_info){sinew_copy_text(&model->arena, label, strlen(label)), unit,
                                                             port, watch->cells[index]};
            sinew_rewind(&model->scratch, mark);
        }
    }
}

sinew_status sinew_list_outputs(sinew_sim *sim, const sinew_output_info **outputs, size_t *count) {
    listing job = {.sim = sim};
    const sinew_status status = sinew_guard(sim, list_outputs, &job);
    *outputs = job.outputs;
    *count = job.count;
    return status;
}
