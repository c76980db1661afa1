#include "model/hooks/breaks.h"

#include "model/declare/type.h"
#include "model/hooks/hook.h"

#include <math.h>

enum { SHORT_LIST = 256 };

static void keep(sinew_module *module, sinew_breaks breaks) {
    sinew_declaration *declaration = module->array->declaration;
    if (module->array->members || module->array->is_members)
        sinew_fail(module, NULL, "a type with a link to many cannot announce breaks");
    breaks.array = module->array;
    breaks.element = module->element;
    SINEW_APPEND(&declaration->expansion, declaration->breaks,
                 sinew_duplicate(&declaration->expansion, &breaks, 1, sizeof breaks));
}

// Many modules may share one long list, which is checked once.
size_t sinew_first_out_of_order(sinew_module *module, const double *values, size_t count) {
    sinew_model *model = module->model;
    const char *key = count > SHORT_LIST ? sinew_format(module, "%p %zu", (const void *)values, count) : NULL;
    if (key && sinew_names_find(model->ascending_lists, key)) return count;
    for (size_t k = 0; k < count; k++)
        if (isnan(values[k]) || (k > 0 && values[k] < values[k - 1])) return k;
    if (key) sinew_names_make(&model->build, &model->ascending_lists, key, sizeof(sinew_name));
    return count;
}

void sinew_break_at_values(sinew_module *module, sinew_break_kind kind, const char *input, const double *values,
                           size_t count) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    const sinew_type *type = module->array->type->type;
    const sinew_field *field = input ? sinew_field_named(type, input) : NULL;
    if (input && (!field || field->role != SINEW_INPUT || field->shape != SINEW_REAL))
        sinew_fail(module, NULL, "%s has no real INPUT '%s'", type->name, input);
    size_t k = sinew_first_out_of_order(module, values, count);
    if (k < count)
        sinew_fail(module, NULL, "the values of its breaks must ascend, but number %zu is %g", k + 1, values[k]);
    if (count > 0)
        keep(module,
             (sinew_breaks){.kind = kind, .input = field ? field->name : NULL, .values = values, .count = count});
}

void sinew_break_at_times(sinew_module *module, sinew_break_kind kind, sinew_next_break *next, void *data) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    keep(module, (sinew_breaks){.kind = kind, .next = next, .data = data});
}

void sinew_break_at_zero(sinew_module *module, const char *expression) {
    sinew_expect_moment(module, SINEW_ON_CONNECT, __func__);
    sinew_arena *lasting = &module->array->declaration->expansion;
    keep(module, (sinew_breaks){.gap = sinew_copy_text(lasting, expression, strlen(expression))});
}
