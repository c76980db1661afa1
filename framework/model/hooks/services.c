// The services that any hook may call, and those of SINEW_DECLARE.
#include "base/hash.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/hooks/hook.h"
#include "model/random.h"
#include "model/table.h"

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

void sinew_write_log(sinew_spec *spec, const char *line) {
    if (!spec->log.write) return;
    pthread_mutex_lock(&spec->log.lock);
    spec->log.write(spec->log.context, line);
    pthread_mutex_unlock(&spec->log.lock);
}

void sinew_log_message(sinew_module *module, const char *format, ...) {
    sinew_spec *spec = module->model->spec;
    sinew_arena *scratch = &module->model->scratch;
    if (!spec->log.write) return;
    va_list arguments;
    va_start(arguments, format);
    const char *text = sinew_print_list(scratch, format, arguments);
    va_end(arguments);
    const char *line =
        sinew_print(scratch, "%s%s: %s",
                    module->moment < SINEW_ON_INIT ? "" : sinew_print(scratch, "t = %.12g: ", sinew_time(module)),
                    sinew_path(module), text);
    sinew_write_log(spec, line);
}

void sinew_fail_for_memory(sinew_module *module) {
    sinew_out_of_memory(&module->model->fault);
}

sinew_holdings *sinew_open_holdings(const sinew_module *module) {
    sinew_array *array = module->array;
    const bool before_run = module->moment >= SINEW_ON_BUILD && module->moment <= SINEW_ON_CHECK;
    if (!module->model->spec->muted || !before_run || module->lasting || array->whole) return NULL;
    if (!array->holdings) array->holdings = SINEW_NEW(&array->declaration->expansion, sinew_holdings, array->count);
    return &array->holdings[module->element];
}

void *sinew_allocate(sinew_module *module, size_t count, size_t size) {
    sinew_arena *arena = module->lasting ? module->lasting : &module->array->declaration->expansion;
    void *bytes = sinew_take(arena, count, size);
    sinew_holdings *holdings = sinew_open_holdings(module);
    if (holdings) SINEW_APPEND(arena, holdings->allocations, (sinew_allocation){bytes, count * size});
    return bytes;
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

void *sinew_data(sinew_module *given, size_t size) {
    sinew_module in_whole = sinew_in_whole(given), *module = &in_whole;
    sinew_array *array = module->array;
    if (array->is_members || array->members || module->moment == SINEW_ON_DECLARE)
        sinew_fail(module, NULL, "there is no private data in SINEW_DECLARE, or for a type with a link to many");
    if (!array->data) array->data = SINEW_NEW(&array->declaration->expansion, void *, array->count);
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
    return module->model->state.cells ? module->model->state.cells[SINEW_TIME_CELL] : module->model->run.start;
}

static const sinew_variable *own_variable(sinew_module *module, const char *name) {
    const sinew_variable *variable = sinew_variable_named(module->array->table, name);
    if (!variable) sinew_fail(module, NULL, "%s has no variable '%s'", module->array->table->name, name);
    return variable;
}

static void expect_from(sinew_module *module, sinew_moment first, const char *service) {
    if (module->moment < first || module->moment == SINEW_ON_RELEASE) sinew_expect_moment(module, first, service);
}

const sinew_value *sinew_given(sinew_module *asking, const char *name) {
    sinew_module in_whole = sinew_in_whole(asking), *module = &in_whole;
    if (module->moment == SINEW_ON_DECLARE) sinew_expect_moment(module, SINEW_ON_BUILD, __func__);
    const sinew_variable *variable = own_variable(module, name);
    const sinew_definition *given = sinew_definition_at(module->model, module->array,
                                                        module->array->values[variable->index], name, module->element);
    bool is_default = given && variable->field.fallback && given->value->text == variable->field.fallback;
    return given && !is_default ? given->value : NULL;
}

bool sinew_is_wired(sinew_module *module, const char *name) {
    expect_from(module, SINEW_ON_INIT, __func__);
    const sinew_variable *variable = own_variable(module, name);
    const uint32_t row = sinew_row_of(module->array, module->element);
    for (uint32_t component = 0; component < variable->width; component++)
        if (module->model->graph->origins[sinew_cell_of(variable, component, row)] == SINEW_WIRED) return true;
    return false;
}

bool sinew_is_current(sinew_module *module, const char *input) {
    expect_from(module, SINEW_ON_CHECK, __func__);
    const sinew_variable *variable = own_variable(module, input);
    const uint32_t row = sinew_row_of(module->array, module->element);
    return !variable->withheld || !variable->withheld[row] || (variable->current && variable->current[row]);
}

double *sinew_own(sinew_module *module, const char *name, size_t component) {
    const sinew_variable *variable = own_variable(module, name);
    if (!variable->field.fixed && variable->field.role != SINEW_STATE)
        sinew_fail(module, NULL, "sinew_own() gives a FIXED variable or a state, and '%s' is neither", name);
    if (variable->field.fixed) sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    if (!variable->field.fixed && module->moment != SINEW_ON_STEP)
        sinew_expect_moment(module, SINEW_ON_ARCHIVE, __func__);
    if (component >= variable->width) sinew_fail(module, NULL, "'%s' has no component %zu", name, component);
    return &module->model->state
                .cells[sinew_cell_of(variable, (uint32_t)component, sinew_row_of(module->array, module->element))];
}

// From the path, which alone is the same after a new build or in a resumed run.
double sinew_identify_target(sinew_module *module, const char *link) {
    expect_from(module, SINEW_ON_CONNECT, __func__);
    const sinew_table *table = module->array->table;
    const sinew_link_slot *slot = sinew_link_named(table, link);
    if (!slot) sinew_fail(module, NULL, "%s has no link '%s'", table->name, link);
    const sinew_ref target = sinew_target_of(module->model, module->array, slot, module->element);
    return (double)((sinew_mix_text(0, sinew_ref_path(module->model, target)) >> 11) + 1);
}

double sinew_draw_normal(const sinew_module *module, uint64_t index) {
    sinew_array *array = module->array;
    if (!array->streams) array->streams = SINEW_NEW(&module->model->build, uint64_t, array->count);
    uint64_t *stream = &array->streams[module->element];
    if (!*stream) *stream = sinew_mix_path(sinew_mix(0, sinew_seed_of(module->model)), array, module->element);
    return sinew_normal_from(sinew_mix(*stream, index));
}

void sinew_need_steps(sinew_module *module, bool needed) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    *(needed ? &module->array->needs_steps : &module->array->waives_steps) = true;
}

void sinew_allow_copies(sinew_module *module, size_t size) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    module->array->allows_copies = true;
    module->array->copied_size = size;
}

bool sinew_is_read(sinew_module *module, const char *variable) {
    return own_variable(module, variable)->read;
}

bool sinew_is_assigned(sinew_module *module, const char *variable) {
    return own_variable(module, variable)->assigned;
}

void sinew_request_stop(sinew_module *module) {
    __atomic_store_n(&module->model->state.stop_requested, true, __ATOMIC_RELAXED);
}

// ---- Variables that the model names ----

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

void sinew_declare_unknowns(sinew_module *module, const sinew_value *unknowns, const sinew_value *zeros) {
    sinew_expect_moment(module, SINEW_ON_DECLARE, __func__);
    sinew_add_unknowns(module->model, module->array, lasting(module, unknowns), lasting(module, zeros));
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
