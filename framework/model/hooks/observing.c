// The services that set up an observer and its files.

#include "model/bind/bind.h"
#include "model/build.h"
#include "model/declare/value.h"
#include "model/hooks/hook.h"
#include "model/hooks/instants.h"
#include "model/nodes/watch.h"

#include <math.h>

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
    sinew_observer *observer = SINEW_NEW(&module->array->declaration->expansion, sinew_observer, 1);
    *observer = (sinew_observer){.array = module->array, .element = module->element, .latest = NAN};
    sinew_binder binder = sinew_binder_at(module->model, module->array, module->element, "every");
    if (period && sinew_bind_instants(&binder, period)) {
        observer->naming = sinew_copy_value(&module->array->declaration->expansion, period, period->top_level);
    } else if (period) {
        sinew_expect_unit(module, period, "s");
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
    return sinew_files_claim(module->model->spec->files, name, place ? place : sinew_place_of(module->array),
                             sinew_path(module), module->array->declaration);
}

int sinew_examine_output(sinew_module *module, sinew_output *output) {
    sinew_expect_moment(module, SINEW_ON_ARCHIVE, __func__);
    return sinew_files_examine(module->model->spec->files, output);
}

int sinew_open_output(sinew_module *module, sinew_output *output) {
    return sinew_files_open(module->model->spec->files, output);
}
