// The services that read a module's settings.

#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/cases.h"
#include "model/declare/type.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/expand/template.h"
#include "model/hooks/hook.h"
#include "model/table.h"

#include <math.h>

const sinew_value *sinew_setting(sinew_module *asking, const char *name) {
    sinew_module in_whole = sinew_in_whole(asking), *module = &in_whole;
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
    const sinew_module at = sinew_in_whole(module);
    sinew_binder binder = sinew_binder_at(at.model, at.array, at.element, value->key ? value->key : "this item");
    binder.count = module->array->count > 0;
    return binder;
}

size_t sinew_count_numbers(sinew_module *module, const sinew_value *value) {
    sinew_binder binder = binder_for_setting(module, value);
    return sinew_bind_value(&binder, value).width;
}

void sinew_numbers(sinew_module *module, const sinew_value *value, double *numbers, size_t count) {
    sinew_model *model = sinew_in_whole(module).model;
    sinew_arena mark = model->scratch;
    sinew_binder binder = binder_for_setting(module, value);
    sinew_terms terms = sinew_bind_constant(&binder, value, (uint32_t)count, NULL);
    sinew_holdings *holdings = sinew_open_holdings(module);
    for (size_t k = 0; k < count; k++) {
        if (model->cases && module->moment == SINEW_ON_DECLARE && !terms.at[k]->uniform) sinew_refuse_lanes(model);
        numbers[k] = terms.at[k]->uniform || binder.count > 0 ? sinew_constant_at(terms.at[k], 0) : 0;
        if (!isfinite(numbers[k])) sinew_fail(module, &value->place, "'%s' must be a finite number", binder.key);
        if (holdings) SINEW_APPEND(&module->array->declaration->expansion, holdings->settings, numbers[k]);
    }
    sinew_rewind(&model->scratch, mark);
}

void sinew_expect_unit(sinew_module *module, const sinew_value *value, const char *unit) {
    sinew_model *model = sinew_in_whole(module).model;
    sinew_arena mark = model->scratch;
    const sinew_binder binder = binder_for_setting(module, value);
    sinew_check_units(&binder, unit, sinew_bind_value(&binder, value), value);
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
    sinew_module at = sinew_in_whole(module);
    return sinew_succeeds(&at.model->fault, try_number, &(trial){&at, value});
}

size_t sinew_whole_number(sinew_module *module, const sinew_value *value, size_t least) {
    sinew_expect_unit(module, value, "1");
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
    return sinew_as_list(&module->model->scratch, value);
}
