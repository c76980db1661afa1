// The services of services.h that need only the model. Those for children and probes stand beside what they make.
#include "base/hash.h"
#include "model/bind/bind.h"
#include "model/build.h"
#include "model/cases.h"
#include "model/cells.h"
#include "model/declare/declare.h"
#include "model/declare/registry.h"
#include "model/expand/definition.h"
#include "model/expand/template.h"
#include "model/hooks/hook.h"
#include "model/hooks/instants.h"
#include "model/nodes/watch.h"
#include "model/random.h"
#include "model/table.h"

#include <math.h>

void sinew_fail(sinew_module *module, const sinew_place *place, const char *format, ...) {
    sinew_model *model = module->model;
    va_list arguments;
    va_start(arguments, format);
    const char *cause = sinew_print_list(&model->scratch, format, arguments);
    va_end(arguments);
    bool resuming = module->moment == SINEW_ON_ARCHIVE && sinew_restoring(module);
    if (module->moment >= SINEW_ON_STEP && !resuming)
        sinew_raise(&model->fault, SINEW_FAILED, place, "%s: %s", sinew_path(module), cause);
    if (place && place->source) sinew_refuse(&model->fault, place, "%s", cause);
    sinew_refuse(&model->fault, sinew_place_of(module->array), "%s: %s", sinew_path(module), cause);
}

void sinew_fail_for_memory(sinew_module *module) {
    sinew_out_of_memory(&module->model->fault);
}

void *sinew_allocate(sinew_module *module, size_t count, size_t size) {
    return sinew_take(module->lasting ? module->lasting : &module->array->declaration->expansion, count, size);
}

void *sinew_scratch(sinew_module *module, size_t count, size_t size) {
    return sinew_take(&module->model->scratch, count, size);
}

void sinew_check_room(sinew_module *module, size_t count, size_t size, const char *things, const sinew_place *place) {
    sinew_check_beside(module->model, (double)count * (double)size, (double)count, things,
                       place ? place : sinew_place_of(module->array));
}

const char *sinew_format(sinew_module *module, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = sinew_print_list(&module->model->scratch, format, arguments);
    va_end(arguments);
    return text;
}

void *sinew_data(sinew_module *module, size_t size) {
    sinew_array *array = module->array;
    if (array->is_members || array->members || module->moment == SINEW_ON_DECLARE)
        sinew_fail(module, NULL, "there is no private data in SINEW_DECLARE, or for a type with a link to many");
    if (!array->data) array->data = sinew_allocate(module, array->count, sizeof *array->data);
    if (!array->data[module->element]) array->data[module->element] = sinew_allocate(module, 1, size);
    return array->data[module->element];
}

const char *sinew_path(sinew_module *module) {
    sinew_arena *scratch = &module->model->scratch;
    if (module->moment == SINEW_ON_DECLARE) return sinew_array_path(scratch, module->array);
    return sinew_instance_path(scratch, module->array, module->element);
}

int sinew_dimensions(const sinew_module *module) {
    return module->model->dimensions;
}

double sinew_time(const sinew_module *module) {
    return module->model->cells ? module->model->cells[SINEW_TIME_CELL] : module->model->run.start;
}

static const sinew_variable *own_variable(sinew_module *module, const char *name) {
    const sinew_variable *variable = sinew_variable_named(module->array->table, name);
    if (!variable) sinew_fail(module, NULL, "%s has no variable '%s'", module->array->table->name, name);
    return variable;
}

static void expect_cells(sinew_module *module, const char *service) {
    if (module->moment < SINEW_ON_INIT || module->moment == SINEW_ON_RELEASE)
        sinew_expect_moment(module, SINEW_ON_INIT, service);
}

const sinew_value *sinew_given(sinew_module *module, const char *name) {
    if (module->moment == SINEW_ON_DECLARE) sinew_expect_moment(module, SINEW_ON_BUILD, __func__);
    const sinew_variable *variable = own_variable(module, name);
    const sinew_definition *given = sinew_definition_at(module->model, module->array,
                                                        module->array->values[variable->index], name, module->element);
    bool is_default = given && variable->field.fallback && given->value->text == variable->field.fallback;
    return given && !is_default ? given->value : NULL;
}

bool sinew_is_wired(sinew_module *module, const char *name) {
    expect_cells(module, __func__);
    const sinew_variable *variable = own_variable(module, name);
    const uint32_t row = sinew_row_of(module->array, module->element);
    for (uint32_t component = 0; component < variable->width; component++)
        if (module->model->origins[sinew_cell_of(variable, component, row)] == SINEW_WIRED) return true;
    return false;
}

// From the path, which alone is the same after a new build or in a resumed run.
double sinew_identify_target(sinew_module *module, const char *link) {
    expect_cells(module, __func__);
    sinew_model *model = module->model;
    const sinew_table *table = module->array->table;
    const sinew_link_slot *slot = sinew_link_named(table, link);
    if (!slot) sinew_fail(module, NULL, "%s has no link '%s'", table->name, link);
    const sinew_ref target = module->array->links[slot - table->links.items][module->element];
    const char *path = sinew_instance_path(&model->scratch, model->arrays.items[target.array], target.element);
    return (double)((sinew_mix_text(0, path) >> 11) + 1);
}

double sinew_draw_normal(const sinew_module *module, uint64_t index) {
    sinew_array *array = module->array;
    if (!array->streams) array->streams = SINEW_NEW(&module->model->build, uint64_t, array->count);
    uint64_t *stream = &array->streams[module->element];
    if (!*stream) *stream = sinew_mix_path(sinew_mix(0, module->model->run.seed), array, module->element);
    return sinew_normal_from(sinew_mix(*stream, index));
}

void sinew_need_steps(sinew_module *module, bool needed) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    *(needed ? &module->array->needs_steps : &module->array->waives_steps) = true;
}

bool sinew_is_read(sinew_module *module, const char *variable) {
    return own_variable(module, variable)->read;
}

bool sinew_is_assigned(sinew_module *module, const char *variable) {
    return own_variable(module, variable)->assigned;
}

void sinew_request_stop(sinew_module *module) {
    __atomic_store_n(&module->model->stop_requested, true, __ATOMIC_RELAXED);
}

// ---- Settings ----

const sinew_value *sinew_setting(sinew_module *module, const char *name) {
    sinew_array *array = module->array;
    const sinew_field *field = sinew_field_named(array->type->type, name);
    if (!field || field->role != SINEW_SETTING)
        sinew_fail(module, NULL, "%s has no SETTING '%s'", array->type->name, name);
    const sinew_definition *given =
        sinew_definition_at(module->model, module->array, array->definitions, name, module->element);
    const sinew_value *value = module->moment == SINEW_ON_DECLARE ? sinew_shared_setting(module->model, array, name)
                               : given                            ? given->value
                                                                  : NULL;
    if (!value && field->required) sinew_refuse_missing(module->model, array, field);
    return value || !field->fallback ? value
                                     : sinew_implied_value(&module->model->build, array, field->name, field->fallback);
}

static sinew_binder binder_for_setting(sinew_module *module, const sinew_value *value) {
    sinew_binder binder =
        sinew_binder_at(module->model, module->array, module->element, value->key ? value->key : "this item");
    binder.count = module->array->count > 0;
    return binder;
}

size_t sinew_count_numbers(sinew_module *module, const sinew_value *value) {
    sinew_binder binder = binder_for_setting(module, value);
    return sinew_bind_value(&binder, value).width;
}

void sinew_numbers(sinew_module *module, const sinew_value *value, double *numbers, size_t count) {
    sinew_model *model = module->model;
    sinew_arena mark = model->scratch;
    sinew_binder binder = binder_for_setting(module, value);
    sinew_terms terms = sinew_bind_constant(&binder, value, (uint32_t)count);
    for (size_t k = 0; k < count; k++) {
        if (model->cases && module->moment == SINEW_ON_DECLARE && !terms.at[k]->uniform) sinew_part_cases(model);
        numbers[k] = terms.at[k]->uniform || binder.count > 0 ? sinew_constant_at(terms.at[k], 0) : 0;
        if (!isfinite(numbers[k])) sinew_fail(module, &value->place, "'%s' must be a finite number", binder.key);
    }
    sinew_rewind(&model->scratch, mark);
}

double sinew_number(sinew_module *module, const sinew_value *value) {
    double number = 0;
    sinew_numbers(module, value, &number, 1);
    return number;
}

typedef struct trial {
    sinew_module *module;
    const sinew_value *value;
} trial;

static void try_number(void *context) {
    const trial *job = context;
    sinew_number(job->module, job->value);
}

bool sinew_is_number(sinew_module *module, const sinew_value *value) {
    sinew_fault before = module->model->fault;
    bool is_number = sinew_try(&module->model->fault, try_number, &(trial){module, value}) == SINEW_OK;
    sinew_check_memory(&module->model->fault);
    module->model->fault = before;
    return is_number;
}

size_t sinew_length(sinew_module *module, const sinew_value *value) {
    sinew_binder binder = sinew_binder_at(module->model, module->array, module->element, value->key);
    binder.count = module->array->count > 0;
    return sinew_bind_value(&binder, value).width;
}

size_t sinew_whole_number(sinew_module *module, const sinew_value *value, size_t least) {
    double number = sinew_number(module, value), whole = round(number);
    const char *key = value->key ? value->key : "this item";
    if (whole < (double)least || fabs(number - whole) > whole * SINEW_ROUNDING)
        sinew_fail(module, &value->place, "'%s' must be a whole number, %zu or more, not %.15g", key, least, number);
    if (whole > 0x1p53) sinew_fail(module, &value->place, "'%s' is too large: %g", key, number);
    return (size_t)whole;
}

const char *sinew_text(sinew_module *module, const sinew_value *value) {
    return sinew_expect_text(&module->model->fault, value);
}

const sinew_value *sinew_list(sinew_module *module, const sinew_value *value) {
    return sinew_list_of(&module->model->scratch, value);
}

// A map that the hook made up, which has no key, is copied and placed at the module.
static const sinew_value *lasting(sinew_module *module, const sinew_value *map) {
    if (!map || map->kind != SINEW_MAP || map->key) return map;
    sinew_value *copy = sinew_copy_value(&module->model->build, map, false);
    for (sinew_value *item = (sinew_value *)copy->items; item < copy->items + copy->count; item++)
        item->place = item->key_place = *sinew_place_of(module->array);
    return copy;
}

void sinew_declare_equations(sinew_module *module, const sinew_value *states, const sinew_value *derivatives,
                             const sinew_value *variables) {
    sinew_expect_moment(module, SINEW_ON_DECLARE, __func__);
    sinew_add_equations(module->model, module->array, lasting(module, states), lasting(module, derivatives),
                        lasting(module, variables));
}

sinew_module *sinew_instance_at(sinew_module *module, size_t index) {
    sinew_expect_moment(module, SINEW_ON_DECLARE, __func__);
    sinew_module instance = {module->model, module->array, (uint32_t)index, SINEW_ON_BUILD, NULL};
    return index < module->array->count ? sinew_duplicate(&module->model->scratch, &instance, 1, sizeof instance)
                                        : NULL;
}

double *sinew_declare_constant(sinew_module *module, const char *name) {
    sinew_expect_moment(module, SINEW_ON_DECLARE, __func__);
    sinew_model *model = module->model;
    sinew_value entry = {.key = sinew_print(&model->build, "%s", name), .key_place = *sinew_place_of(module->array)};
    sinew_variable *variable = sinew_add_named_variable(model, module->array, SINEW_PARAM, &entry);
    double *numbers = SINEW_NEW(&model->build, double, module->array->count);
    variable->value = NULL;
    variable->width = 1;
    variable->settling = SINEW_SETTLED;
    variable->hidden = true;
    variable->constant = numbers;
    return numbers;
}

// ---- Observing ----

// No disk holds more, so the period is a slip.
static void check_row_count(sinew_module *module, double period, const sinew_value *value) {
    static const double most_rows = 1e12;
    const sinew_run_settings *run = &module->model->run;
    double rows = (run->end - run->start) / period;
    if (isfinite(run->end) && round(rows) > most_rows)
        sinew_fail(module, &value->place,
                   "this makes %.3g rows, and the limit is %g; give a longer '%s', or 'end: inf' if something else "
                   "stops the run",
                   rows, most_rows, value->key);
}

void sinew_observe_every(sinew_module *module, const sinew_value *period) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    sinew_observer *observer = sinew_allocate(module, 1, sizeof *observer);
    *observer = (sinew_observer){.array = module->array, .element = module->element, .latest = NAN};
    sinew_binder binder = sinew_binder_at(module->model, module->array, module->element, "every");
    if (period && sinew_bind_instants(&binder, period)) {
        observer->naming = sinew_copy_value(&module->array->declaration->expansion, period, period->top_level);
    } else if (period) {
        observer->period = sinew_number(module, period);
        sinew_check_period(module->model, observer->period, period);
        check_row_count(module, observer->period, period);
    }
    sinew_declaration *declaration = module->array->declaration;
    SINEW_APPEND(&declaration->expansion, declaration->observers, observer);
}

bool sinew_is_closing(const sinew_module *module) {
    return module->moment == SINEW_ON_OBSERVE && module->model->closing;
}

sinew_output *sinew_claim_output(sinew_module *module, const char *name, const sinew_place *place) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    return sinew_files_claim(module->model->files, name, place ? place : sinew_place_of(module->array),
                             sinew_path(module), module->array->declaration);
}

int sinew_examine_output(sinew_module *module, sinew_output *output) {
    sinew_expect_moment(module, SINEW_ON_ARCHIVE, __func__);
    return sinew_files_examine(module->model->files, output);
}

int sinew_open_output(sinew_module *module, sinew_output *output) {
    return sinew_files_open(module->model->files, output);
}
