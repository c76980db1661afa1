// Showing a run to a spectator: frames, and the rows that modules write to files.
#include "api/inspection.h"
#include "model/table.h"

static bool writes_files(const sinew_observer *observer) {
    return sinew_hook_of(observer->array->type->type, SINEW_ON_FLUSH) != NULL;
}

static sinew_log label_log(sinew_model *model, const sinew_observer *observer, const sinew_log_tap *tap) {
    sinew_arena *arena = &model->build;
    sinew_module module = {
        .model = model, .array = observer->array, .element = observer->element, .moment = SINEW_ON_OBSERVE};
    sinew_log log = {.path = sinew_instance_path(arena, observer->array, observer->element), .columns = 1};
    for (size_t k = 0; k < tap->watches.count; k++) log.columns += sinew_numbers_in(tap->watches.items[k]);
    log.labels = SINEW_NEW(arena, const char *, log.columns);
    log.units = SINEW_NEW(arena, const char *, log.columns);
    log.labels[0] = "t";
    log.units[0] = "s";
    for (size_t k = 0, column = 1; k < tap->watches.count; k++) {
        const sinew_probe *probe = &tap->watches.items[k]->probe;
        for (size_t index = 0; index < sinew_numbers_in(tap->watches.items[k]); index++, column++) {
            const char *label = sinew_probe_label(&module, probe, index);
            log.labels[column] = sinew_copy_text(arena, label, strlen(label));
            log.units[column] = probe->unit;
        }
    }
    return log;
}

// A module's watches stand together in its declaration's list, and in the order of the observers.
static void find_watches(sinew_model *model, const sinew_observer *observer, sinew_log_tap *tap, size_t *next) {
    const sinew_declaration *declaration = observer->array->declaration;
    for (size_t k = *next; k < declaration->watches.count; k++) {
        sinew_watch *watch = declaration->watches.items[k];
        bool own = watch->array == observer->array && watch->element == observer->element;
        if (!own && tap->watches.count > 0) return;
        if (!own) continue;
        SINEW_APPEND(&model->build, tap->watches, watch);
        *next = k + 1;
    }
}

// They are found when first needed in each build, whether or not anyone has asked for the scene.
static const sinew_logs *logs_of(sinew_sim *sim) {
    if (sim->timeline.logs) return sim->timeline.logs;
    sinew_model *model = &sim->model;
    const sinew_timed_observer *observers = sim->timeline.observers.items;
    size_t count = sim->timeline.observers.count, next_watch = 0;
    sinew_logs *logs = SINEW_NEW(&model->build, sinew_logs, 1);
    logs->items = SINEW_NEW(&model->build, sinew_log, count);
    logs->taps = SINEW_NEW(&model->build, sinew_log_tap, count);
    for (size_t k = 0; k < count; k++) {
        const sinew_observer *observer = observers[k].observer;
        sinew_log_tap *tap = &logs->taps[k];
        if (k > 0 && observer->array->declaration != observers[k - 1].observer->array->declaration) next_watch = 0;
        if (writes_files(observer)) find_watches(model, observer, tap, &next_watch);
        if (tap->watches.count == 0) continue;
        tap->log = logs->count++;
        logs->items[tap->log] = label_log(model, observer, tap);
        tap->row = SINEW_NEW(&model->build, double, logs->items[tap->log].columns);
    }
    return sim->timeline.logs = logs;
}

void sinew_inspect_logs(sinew_sim *sim, sinew_scene *scene) {
    scene->logs = logs_of(sim)->items;
    scene->log_count = logs_of(sim)->count;
}

static void list_logs(void *sim) {
    sinew_make_ready(sim);
    logs_of(sim);
}

sinew_status sinew_list_logs(sinew_sim *sim, const sinew_log **logs, size_t *count) {
    const sinew_status status = sinew_guard(sim, list_logs, sim);
    *logs = status == SINEW_OK ? sim->timeline.logs->items : NULL;
    *count = status == SINEW_OK ? sim->timeline.logs->count : 0;
    return status;
}

void sinew_observe_with_spectator(sinew_sim *sim, size_t index, double time) {
    const sinew_observer *observer = sim->timeline.observers.items[index].observer;
    const sinew_log_tap *tap = sim->spectator.row ? &logs_of(sim)->taps[index] : NULL;
    size_t count = tap ? tap->watches.count : 0;
    for (size_t k = 0; k < count; k++) tap->watches.items[k]->computed = false;
    if (!sim->spectator.instead_of_files || !writes_files(observer))
        sinew_call_hook(&sim->model, observer->array, observer->element, SINEW_ON_OBSERVE, NULL);
    if (count == 0) return;

    double *number = tap->row;
    *number++ = time;
    for (size_t k = 0; k < count; k++) {
        sinew_watch *watch = tap->watches.items[k];
        if (!watch->computed) sinew_compute_watch(sim, watch);
        sinew_copy_watch(&sim->model, watch, number);
        number += sinew_numbers_in(watch);
    }
    sim->spectator.row(sim->spectator.context, tap->log, tap->row);
}

// A frame within rounding of a row waits for it, so that the row keeps its own time.
double sinew_show_frame(sinew_sim *sim, double time, bool closing, double next) {
    if (closing || !sinew_precedes(sim, time, sim->next_frame)) {
        double wanted = sim->spectator.frame(sim->spectator.context, time);
        sim->next_frame = sinew_precedes(sim, time, wanted) ? wanted : INFINITY;
    }
    return isinf(next) || sinew_precedes(sim, sim->next_frame, next) ? fmin(sim->next_frame, next) : next;
}

void sinew_spectate(sinew_sim *sim, sinew_spectator spectator) {
    sim->spectator = spectator;
    sim->next_frame = -INFINITY;
    if (spectator.frame) sim->timeline.next_observation = fmin(sim->timeline.next_observation, sim->time);
}
