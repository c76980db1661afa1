#include "session.h"

#include "../cli/progress.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PLOT_BYTES = 200000, STATE_ROWS = 2000 };

bool succeeded(session *live, const sinew_sim *sim, sinew_status status) {
    if (status != SINEW_OK) snprintf(live->error, sizeof live->error, "%s", sinew_error(sim));
    return status == SINEW_OK;
}

// ---- Building ----

static double take_states(void *context, double time) {
    session *live = context;
    const double *numbers = sinew_look(live->sim);
    if (numbers) add_states(live->plots, time, numbers);
    double period = live->duration / STATE_ROWS, step = live->layout.scene->step;
    return time + (step > 0 ? step * ceil(period / step) : period);
}

static void take_row(void *context, size_t log, const double *row) {
    add_row(((session *)context)->plots, log, row);
}

static sinew_status open_model(const session *live, sinew_sim *sim, bool from_copies) {
    const live_source *source = &live->source;
    const sinew_status status = from_copies            ? offer_copies(&live->files, sim)
                                : source->load_plugins ? source->load_plugins(sim, source->context)
                                                       : SINEW_OK;
    return status == SINEW_OK ? source->open(sim, source->context) : status;
}

// `from` is the run to go on from, or NULL.
static sinew_sim *build(session *live, sinew_sim *from) {
    sinew_sim *sim = sinew_create();
    if (!sim) return NULL;
    const sinew_scene *scene = NULL;
    sinew_status status = open_model(live, sim, *live->file_error);
    if (status == SINEW_OK) status = give_params(&live->changes, sim);
    if (status == SINEW_OK && from && live->endless)
        status = sinew_set_number(sim, "run.end", sinew_get_progress(from).end);
    if (status == SINEW_OK) status = from ? sinew_take_over(sim, from) : sinew_prepare(sim);
    if (status == SINEW_OK) give_inputs(&live->changes, sim, from);
    if (status == SINEW_OK) status = sinew_inspect(sim, &scene);
    if (succeeded(live, sim, status)) return sim;
    sinew_destroy(sim);
    return NULL;
}

bool adopt_scene(session *live) {
    const sinew_scene *scene = NULL;
    if (!succeeded(live, live->sim, sinew_inspect(live->sim, &scene))) {
        sinew_destroy(live->sim);
        live->sim = NULL;
        return false;
    }
    live->layout = lay_out_frame(scene, true);
    if (!live->plots || !refit_plots(live->plots, scene)) {
        free_plots(live->plots);
        live->plots = make_plots(scene, PLOT_BYTES);
    }
    sinew_spectate(live->sim, (sinew_spectator){scene->log_count ? NULL : take_states, take_row, live, true});
    live->version++;
    return true;
}

static void start_again(session *live) {
    sinew_progress at = sinew_get_progress(live->sim);
    live->duration = at.end > at.start && isfinite(at.end) ? at.end - at.start : 10;
    free_plots(live->plots);
    live->plots = NULL;
    live->endless = live->stopped = false;
    live->time_owed = live->steps_owed = live->reach = 0;
    live->runs++;
}

bool rebuild(session *live, bool going_on) {
    going_on &= live->sim && sinew_get_progress(live->sim).steps > 0;
    sinew_sim *sim = going_on ? build(live, live->sim) : NULL;
    going_on = sim != NULL;
    if (!sim) sim = build(live, NULL);
    if (!sim) return false;
    sinew_destroy(live->sim);
    live->sim = sim;
    live->grip.count = 0;
    *live->error = '\0';
    drop_lost(&live->changes, live->notice, sizeof live->notice);
    if (!going_on) start_again(live);
    return adopt_scene(live);
}

// ---- Loading ----

// The model as the files give it, to learn what they say.
static bool try_files(session *live) {
    sinew_sim *sim = sinew_create();
    if (!sim) return false;
    const sinew_scene *scene = NULL;
    watch_model(&live->files, live->source.path);
    sinew_status status = open_model(live, sim, false);
    if (status == SINEW_OK) status = reported(sim, sinew_inspect(sim, &scene));
    watch_inputs(&live->files, sim);
    snprintf(live->file_error, sizeof live->file_error, "%s", status == SINEW_OK ? "" : sinew_error(sim));
    if (status == SINEW_OK) {
        keep_copies(&live->files, sim);
        compare_with_file(&live->changes, sim);
        if (!live->paced) live->speed = first_speed(sim);
    }
    sinew_destroy(sim);
    return status == SINEW_OK;
}

bool load_model(session *live) {
    if (!try_files(live)) return false;
    *live->notice = '\0';
    drop_lost(&live->changes, live->notice, sizeof live->notice);
    if (rebuild(live, false)) return true;
    for (size_t k = 0; k < live->changes.count; k++) // the file alone is right, so the params are to blame
        live->changes.items[k].lost = live->changes.items[k].kind == NEW_PARAM;
    drop_lost(&live->changes, live->notice, sizeof live->notice);
    return rebuild(live, false);
}

void reload_if_saved(session *live) {
    if (!was_any_saved(&live->files)) return;
    const bool was_over = !live->sim || live->stopped || sinew_get_progress(live->sim).finished;
    if (load_model(live)) live->playing |= was_over;
}

void end_session(session *live) {
    release_changes(&live->changes);
    sinew_destroy(live->sim);
    release_sources(&live->files);
    free_plots(live->plots);
}

// ---- Changes ----

void apply_change(session *live, change_kind kind, const char *path, double value) {
    change *known = find_change(&live->changes, kind, path),
           *wanted = known ? known : add_change(&live->changes, live->sim, kind, path);
    const double before = wanted->value;
    wanted->value = value;
    *live->error = *live->notice = '\0';
    const bool made =
        kind == NEW_PARAM ? rebuild(live, true) : succeeded(live, live->sim, make_change(live->sim, wanted, value));
    if (!made && live->sim) wanted->value = before;
    if (!made && live->sim && !known) remove_change(&live->changes, wanted);
    if (live->sim) adopt_scene(live); // even after a refusal, so that the slider goes back
}

// A new build takes states and what Events set from the run, and all else from the file.
void undo_change(session *live, const char *path) {
    for (size_t k = live->changes.count; k-- > 0;) {
        change *each = &live->changes.items[k];
        if (path && strcmp(each->path, path) != 0) continue;
        if (each->kind == NEW_INPUT) make_change(live->sim, each, each->original);
        remove_change(&live->changes, each);
    }
    *live->notice = '\0';
    if (!rebuild(live, true) && live->sim) adopt_scene(live);
}

// ---- Dragging ----

enum { PATH_SIZE = 1024 };

static void name_component(char *name, const char *path, int axis, int dimensions) {
    snprintf(name, PATH_SIZE, dimensions > 1 ? "%s.%c" : "%s", path, "xyz"[axis]);
}

void move_anchor(session *live, const char *position, const double *numbers) {
    for (int axis = 0, dimensions = live->layout.scene->dimensions; live->sim && axis < dimensions; axis++) {
        char component[PATH_SIZE];
        name_component(component, position, axis, dimensions);
        apply_change(live, NEW_INPUT, component, numbers[axis]);
    }
}

static bool grip_vector(session *live, const char *path, const double *numbers) {
    int dimensions = live->layout.scene->dimensions;
    for (int axis = 0; axis < dimensions; axis++) {
        char component[PATH_SIZE];
        name_component(component, path, axis, dimensions);
        sinew_handle *handle = &live->grip.handles[live->grip.count];
        double *number = &live->grip.numbers[live->grip.count++];
        if (numbers) *number = numbers[axis];
        sinew_status status = sinew_find(live->sim, component, handle);
        if (status == SINEW_OK && !numbers) status = sinew_read(live->sim, *handle, number);
        if (!succeeded(live, live->sim, status)) return false;
    }
    return true;
}

bool restore_grip(session *live) {
    for (size_t k = 0; k < live->grip.count; k++)
        if (!succeeded(live, live->sim, sinew_write(live->sim, live->grip.handles[k], live->grip.numbers[k])))
            return false;
    return true;
}

void hold(session *live, const char *position, const double *numbers, const char *velocity, bool keep_velocity) {
    static const double rest[SINEW_MAX_DIMENSIONS];
    live->grip = (grip){.renewed = seconds_now()};
    if (!grip_vector(live, position, numbers) ||
        (velocity && !grip_vector(live, velocity, keep_velocity ? NULL : rest)) || !restore_grip(live))
        live->grip.count = 0;
    if (adopt_scene(live)) live->version--; // the page's scene still serves, since frames carry states
}
