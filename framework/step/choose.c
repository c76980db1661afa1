// The list of methods, and the choice among them.
#include "step/problem.h"

#include "base/suggest.h"
#include "model/declare/value.h"

#include <math.h>

static const sinew_integrator *const integrators[] = {
    &sinew_euler,  &sinew_heun,          &sinew_midpoint, &sinew_rk3,  &sinew_rk4, &sinew_dopri5,
    &sinew_dop853, &sinew_semi_implicit, &sinew_verlet,   &sinew_abm4, &sinew_bdf, &sinew_auto,
};

const sinew_integrator *sinew_integrator_at(size_t index) {
    return index < sizeof integrators / sizeof(const sinew_integrator *) ? integrators[index] : NULL;
}

static const sinew_integrator *integrator_named(sinew_model *model, const sinew_value *given) {
    const char *name = sinew_expect_text(&model->fault, given);
    sinew_suggestion suggestion = {.wanted = name, .topic = SINEW_AS_INTEGRATOR};
    for (size_t k = 0; sinew_integrator_at(k); k++) {
        if (sinew_same_text(integrators[k]->name, name)) return integrators[k];
        sinew_consider(&suggestion, integrators[k]->name);
    }
    sinew_refuse(&model->fault, &given->place, "unknown integrator '%s'%s", name, sinew_advice(&suggestion));
}

static void check_tolerances(sinew_model *model) {
    const sinew_run_settings *run = &model->run;
    if (!(run->rtol >= 1e-15 && run->rtol < 1))
        sinew_refuse(&model->fault, &model->spec->run_values[SINEW_RUN_RTOL]->place,
                     "'rtol' must be below 1, and at least 1e-15 since doubles hold no more; it is %g", run->rtol);
    if (!(run->atol > 0 && isfinite(run->atol)))
        sinew_refuse(
            &model->fault, &model->spec->run_values[SINEW_RUN_ATOL]->place,
            "'atol' must be positive and finite, since it is the error allowed in a state that is zero; it is %g",
            run->atol);
}

static const sinew_integrator *integrator_of(sinew_model *model) {
    const sinew_value *const *values = model->spec->run_values;
    if (values[SINEW_RUN_INTEGRATOR]) return integrator_named(model, values[SINEW_RUN_INTEGRATOR]);
    return values[SINEW_RUN_DT] ? &sinew_rk4 : &sinew_auto;
}

bool sinew_asks_for_error_control(sinew_model *model) {
    return integrator_of(model)->controlled;
}

const sinew_integrator *sinew_choose_integrator(sinew_model *model) {
    const sinew_value *given = model->run.integrator, *const *values = model->spec->run_values;
    const sinew_integrator *integrator = integrator_of(model);
    if (given && !integrator->step)
        sinew_refuse(
            &model->fault, &given->place,
            "bdf needs SUNDIALS CVODE and SuiteSparse AMD, and this sinew was built without them. Install them "
            "(libsundials-dev and libsuitesparse-dev on Debian) and build with -Dsundials=enabled, or use auto");
    if (integrator->controlled) {
        check_tolerances(model);
        return integrator;
    }
    if (!values[SINEW_RUN_DT])
        sinew_refuse(&model->fault, given ? &given->place : &model->spec->origin,
                     "%s takes fixed steps, so the model needs run.dt", integrator->name);
    const sinew_value *tolerance = values[SINEW_RUN_RTOL] ? values[SINEW_RUN_RTOL] : values[SINEW_RUN_ATOL];
    if (tolerance)
        sinew_refuse(&model->fault, &tolerance->key_place, "'%s' means nothing to %s, which takes fixed steps",
                     tolerance->key, integrator->name);
    return integrator;
}
