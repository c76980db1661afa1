// Telling when events will never let the run finish.
#include "event/events.h"
#include "model/table.h"

enum { WINDOW = 2000, DOUBLINGS = 5 };

void sinew_blame_event(sinew_events *events, sinew_instance instance, const char *deed, const char *problem) {
    sinew_model *model = events->model;
    const sinew_act *act = sinew_act_of(instance);
    sinew_raise(&model->fault, SINEW_FAILED, &instance.condition->formula->wire->value->place, "%s %s at t = %.9g: %s",
                sinew_instance_path(&model->scratch, act->array, act->element), deed,
                model->state.cells[SINEW_TIME_CELL], problem);
}

void sinew_blame_firing(sinew_events *events, sinew_instance instance, const char *problem) {
    sinew_blame_event(events, instance, "fires without end", problem);
}

_Noreturn static void blame_pace(sinew_events *events, sinew_instance instance, double interval) {
    sinew_blame_firing(events, instance,
                       sinew_print(&events->model->scratch,
                                   "events come every %.2g s; give a switch some hysteresis (on and off at different "
                                   "levels) or a period, and have a bounce set the velocity",
                                   interval));
}

// One event that keeps firing in a run of instants which the time can barely tell apart.
static void check_streak(sinew_events *events, sinew_instance instance, double time) {
    sinew_chatter *own = &events->chatter;
    double interval = time - own->latest;
    own->latest = time;
    if (!own->suspect.condition || interval > 1e-12 * fabs(time)) {
        own->suspect = instance;
        own->repeats = 0;
    } else if (interval > 0 && instance.condition == own->suspect.condition &&
               instance.element == own->suspect.element && ++own->repeats > 2) {
        blame_pace(events, instance, interval);
    }
}

// Firings that come so fast, or have gathered pace for so long, that the run would never get through them.
static void check_window(sinew_events *events, sinew_instance instance, double time) {
    sinew_chatter *own = &events->chatter;
    if (++own->count < WINDOW + 10 * events->triggers->guard_count) return;
    double interval = (time - own->since) / (double)own->count;
    double elapsed = time - own->origin, left = events->model->run.end - time;
    own->count = 0;
    own->since = time;
    if (interval < own->pace / 2 || interval > own->pace * 2) {
        own->doublings = interval < own->pace ? own->doublings + 1 : 0;
        own->pace = interval;
    }
    if (interval < 1e-10 * elapsed || interval < 1e-12 * fmin(left, 1e3) ||
        (!events->solver->integrator->controlled && interval < 1e-4 * events->solver->longest_step) ||
        (own->doublings > DOUBLINGS && interval < 1e-6 * fmin(10 * elapsed, left)))
        blame_pace(events, instance, interval);
}

void sinew_check_chatter(sinew_events *events, const sinew_firing *firing, double time) {
    if (firing->dying) return;
    check_streak(events, firing->instance, time);
    if (firing->located) check_window(events, firing->instance, time);
}
