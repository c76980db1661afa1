#include "model/cases.h"

void sinew_refuse_lanes(sinew_model *model) {
    sinew_refuse(&model->fault, NULL, "these cases cannot run side by side");
}

void sinew_settle_cases(sinew_model *model, sinew_variable *param) {
    const sinew_param_slot *slot = sinew_names_find(model->spec->params, param->field.name);
    if (slot->by_case) param->constant = slot->by_case;
    param->varies = false;
    for (size_t component = 0; component < param->width; component++) {
        const double *numbers = param->constant + component * model->cases;
        param->varies |= memcmp(numbers, numbers + 1, (model->cases - 1) * sizeof *numbers) != 0;
    }
}

static uint32_t case_of(const sinew_array *array, uint32_t element) {
    for (; array->parent; array = array->parent) element = sinew_parent_element(array, element);
    return element;
}

void sinew_arrange_cases(sinew_model *model, sinew_table *table) {
    const uint32_t cases = model->cases;
    table->tile_of = SINEW_NEW(&model->build, uint32_t, table->rows);
    table->row_of = SINEW_NEW(&model->build, uint32_t, table->rows);
    table->instance_of = SINEW_NEW(&model->build, uint32_t, table->rows);
    for (size_t k = 0; k < table->arrays.count; k++) {
        const sinew_array *array = table->arrays.items[k];
        const uint32_t each = array->count / cases;
        for (uint32_t element = 0; element < array->count; element++) {
            if (each == 0 || case_of(array, element) != element / each) sinew_refuse_lanes(model);
            const uint32_t row = array->first + element % each * cases + element / each;
            table->row_of[array->first + element] = row;
            table->instance_of[row] = array->first + element;
        }
    }
}
