#include "model/hooks/instants.h"

#include "model/bind/path.h"
#include "model/declare/value.h"
#include "model/hooks/breaks.h"
#include "model/hooks/hook.h"
#include "model/table.h"

#include <math.h>
#include <sinew/services.h>

void sinew_offer_instants(sinew_module *module, const double *times, size_t count) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    size_t k = sinew_first_out_of_order(module, times, count);
    if (k == count && count > 0) k = isinf(times[0]) ? 0 : count - (isinf(times[count - 1]) != 0);
    if (k < count) sinew_fail(module, NULL, "its instants must ascend, but number %zu is %g", k + 1, times[k]);
    sinew_array *array = module->array;
    if (!array->instants) array->instants = SINEW_NEW(&array->declaration->expansion, sinew_instants, array->count);
    array->instants[module->element] = (sinew_instants){times, count, NULL};
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written later
void sinew_offer_rows(sinew_module *module, size_t *row) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    sinew_instants *offered = module->array->instants ? &module->array->instants[module->element] : NULL;
    if (!offered || !offered->times) sinew_fail(module, NULL, "it must offer instants before it offers their rows");
    offered->row = row;
}

void sinew_count_every_row(sinew_module *module) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    module->array->counts_rows = true;
}

static bool names_module(const sinew_binder *binder, const sinew_value *value) {
    sinew_arena *scratch = &binder->model->scratch;
    const sinew_syntax **steps = NULL;
    size_t count = value->kind == SINEW_TEXT ? sinew_path_steps(scratch, sinew_parse(scratch, value), &steps) : 0;
    sinew_path_walk walk;
    if (count == 0 || !sinew_begin_path(binder, steps, count, SINEW_TO_VARIABLE, &walk)) return false;
    sinew_follow_path(binder, &walk, SINEW_TO_VARIABLE);
    return walk.step_count == 0 && !walk.unknown;
}

const sinew_ref *sinew_bind_instants(const sinew_binder *binder, const sinew_value *value) {
    if (binder->count == 0 || !names_module(binder, value)) return NULL;
    sinew_path_walk walk = sinew_find_modules(binder, value);
    if (walk.starts)
        sinew_refuse(&binder->model->fault, &value->place, "'%s' takes one module, not a selection", value->key);
    sinew_spread_path(binder, &walk);
    return walk.refs;
}

sinew_instants sinew_instants_of(sinew_model *model, sinew_ref source, const sinew_value *value) {
    const sinew_array *array = model->graph->arrays.items[source.array];
    if (!array->instants || !array->instants[source.element].times)
        sinew_refuse(&model->fault, &value->place,
                     "'%s' takes a period, or a module that lists instants, as a Table over time does; %s lists none",
                     value->key, sinew_instance_path(&model->scratch, array, source.element));
    return array->instants[source.element];
}
