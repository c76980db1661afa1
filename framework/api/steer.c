// Changing a run from outside, by knobs and switches.
#include "api/inspection.h"
#include "model/nodes/give.h"
#include "model/table.h"

// ---- Knobs ----

static uint32_t cell_at(sinew_knob_site site, uint32_t element) {
    return sinew_cell_of(site.variable, site.component, sinew_row_of(site.array, element));
}

static void read_knob(const sinew_model *model, sinew_knob_site site, sinew_knob *knob) {
    knob->value = 0;
    knob->uneven = false;
    for (uint32_t element = 0; element < site.array->count; element++) {
        double number = knob->is_param ? site.variable->constant[site.array->first + element]
                                       : model->state.cells[cell_at(site, element)];
        knob->uneven |= element > 0 && number != knob->value;
        if (fabs(number) > fabs(knob->value)) knob->value = number;
    }
}

void sinew_read_knobs(const sinew_model *model, sinew_inspection *inspection) {
    for (size_t k = 0; k < inspection->knobs.count; k++)
        read_knob(model, inspection->knob_sites.items[k], &inspection->knobs.items[k]);
}

static void add_knob(sinew_model *model, sinew_inspection *inspection, sinew_knob_site site) {
    const sinew_variable *variable = site.variable;
    sinew_knob knob = {.unit = variable->field.unit ? variable->field.unit : "",
                       .is_param = variable->constant,
                       .varies = variable->assigned};
    for (uint32_t element = 0; !knob.is_param && element < site.array->count; element++)
        if (!sinew_is_writable(model, variable, cell_at(site, element))) return;
    read_knob(model, site, &knob);
    if (!isfinite(knob.value) || (knob.is_param && (knob.uneven || variable->width > 1))) return;
    const char *owner = site.array->parent ? sinew_array_path(&model->scratch, site.array) : "";
    knob.path = sinew_print(&model->build, "%s%s%s%s", owner, *owner ? "." : "", variable->field.name,
                            sinew_component_suffix(model, sinew_shape_of(variable), site.component));
    SINEW_APPEND(&model->build, inspection->knobs, knob);
    SINEW_APPEND(&model->build, inspection->knob_sites, site);
}

void sinew_inspect_knobs(sinew_model *model, sinew_inspection *inspection) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        if (array->members || array->count == 0) continue;
        SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names) {
            if (!sinew_is_settable(variable)) continue;
            bool is_input = variable->field.role == SINEW_INPUT && !variable->is_derivative;
            for (uint32_t component = 0; (is_input || variable->constant) && component < variable->width; component++)
                add_knob(model, inspection, (sinew_knob_site){array, variable, component});
        }
    }
    inspection->scene.knobs = inspection->knobs.items;
    inspection->scene.knob_count = inspection->knobs.count;
}

typedef struct steering {
    sinew_sim *sim;
    size_t knob;
    double value;
    const char *path;
} steering;

static void turn_knob(void *context) {
    const steering *asked = context;
    sinew_sim *sim = asked->sim;
    sinew_model *model = &sim->model;
    sinew_inspection *inspection = sim->changed ? NULL : sim->timeline.inspection;
    if (!inspection || asked->knob >= inspection->knobs.count)
        sinew_refuse(&model->fault, NULL, "the knob is not one of the present scene");
    sinew_knob *knob = &inspection->knobs.items[asked->knob];
    sinew_knob_site site = inspection->knob_sites.items[asked->knob];
    read_knob(model, site, knob);
    const char *objection = knob->is_param ? "is a param, which cannot change once the run has begun"
                            : knob->uneven && asked->value == 0
                                ? "differs between elements, and 0 would lose their ratios"
                                : sinew_objection_to(site.variable, asked->value);
    if (objection) sinew_refuse(&model->fault, NULL, "%s %s", knob->path, objection);
    for (uint32_t element = 0; element < site.array->count; element++) {
        double *number = &model->state.cells[cell_at(site, element)];
        *number = knob->uneven ? *number / knob->value * asked->value : asked->value;
        sinew_note_new_value(sim, site.variable, cell_at(site, element),
                             site.array->count == site.variable->table->rows);
    }
    knob->value = asked->value;
    sinew_note_write(sim);
}

sinew_status sinew_turn_knob(sinew_sim *sim, size_t knob, double value) {
    return sinew_guard(sim, turn_knob, &(steering){.sim = sim, .knob = knob, .value = value});
}

// ---- Switches ----

bool sinew_is_switchable(const sinew_array *array) {
    const sinew_type *type = array->table->type;
    for (size_t k = 0; type && k < type->field_count; k++)
        if (type->fields[k].role == SINEW_ADD) return true;
    return false;
}

static void flip(void *context) {
    const steering *asked = context;
    sinew_sim *sim = asked->sim;
    sinew_model *model = &sim->model;
    sinew_make_ready(sim);
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (!sinew_is_switchable(array) || !sinew_same_text(sinew_array_path(&model->scratch, array), asked->path))
            continue;
        sinew_commit(sim); // or the next build would make the array anew
        array->off = asked->value == 0;
        sim->changed = true;
        return;
    }
    sinew_refuse(&model->fault, NULL, "there is no module '%s' that acts on others, to switch", asked->path);
}

sinew_status sinew_switch(sinew_sim *sim, const char *path, bool on) {
    return sinew_guard(sim, flip, &(steering){.sim = sim, .path = path, .value = on});
}
