// The services for units.
#include "model/bind/units.h"
#include "expr/unit.h"
#include "model/hooks/hook.h"
#include "model/table.h"

const char *sinew_advice_on_unit(sinew_module *module, const char *text) {
    const sinew_unit_reading reading = sinew_scan_unit(text, true);
    if (!reading.unknown)
        return reading.trouble && reading.end > text ? sinew_format(module, "; %s", reading.trouble) : "";
    return sinew_advise_unit(sinew_scratch(module, SINEW_UNIT_ADVICE_SIZE, 1), reading.end, reading.unknown);
}

const char *sinew_si_unit(sinew_module *module, const char *text) {
    sinew_conversion unit;
    if (!sinew_read_unit(text, &unit)) sinew_fail(module, NULL, "'%s' is no unit", text);
    return sinew_spell_dimension(&module->model->scratch, sinew_dimension_from(&unit, text, SINEW_DECLARED));
}

void sinew_declare_unit(sinew_module *module, const char *variable, const char *unit, bool stated) {
    sinew_expect_moment(module, SINEW_ON_BUILD, __func__);
    sinew_array *array = module->array;
    sinew_arena *arena = &array->declaration->expansion;
    if (!sinew_variable_named(array->table, variable))
        sinew_fail(module, NULL, "%s has no variable '%s'", array->table->name, variable);
    for (sinew_array_unit *known = array->units; known; known = known->next) {
        if (!sinew_same_text(known->variable, variable)) continue;
        if (!unit || (known->unit && !sinew_same_text(known->unit, unit))) known->unit = NULL;
        return;
    }
    if (module->element > 0 || !unit) return;
    unit = sinew_print(arena, "%s", unit);
    sinew_array_unit own = {array->units, sinew_print(arena, "%s", variable), unit, sinew_declared_dimension(unit)};
    own.dimension.insists = stated && own.dimension.kind == SINEW_UNCONVERTED;
    if (stated && !own.dimension.insists && sinew_has_dimension(own.dimension)) own.dimension.certainty = SINEW_STATED;
    array->units = sinew_duplicate(arena, &own, 1, sizeof own);
}
