#include "session.h"

#include "../cli/text.h"
#include <math.h>
#include <sinew/pack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLOT_BYTES = 200000, STATE_ROWS = 2000 };

bool succeeded(session *live, const sinew_sim *sim, sinew_status status) {
    if (status != SINEW_OK) snprintf(live->error, sizeof live->error, "%s", sinew_error(sim));
    return status == SINEW_OK;
}

// ---- The model's files ----

static void watch(session *live, const char *path) {
    size_t size = strlen(path) + 1;
    live->files = resized(live->files, ++live->file_count * sizeof *live->files);
    watched *added = &live->files[live->file_count - 1];
    *added = (watched){.path = memcpy(zeroed(size, 1), path, size)};
    stat(path, &added->status);
}

static void forget_files(session *live) {
    while (live->file_count > 0) free(live->files[--live->file_count].path);
}

// An editor may remove a file for a moment as it saves.
static bool was_saved(const watched *file) {
    struct stat now;
    return stat(file->path, &now) == 0 && (now.st_ino != file->status.st_ino || now.st_size != file->status.st_size ||
                                           memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim) != 0);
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

static sinew_status make_change(sinew_sim *sim, const change *wanted) {
    if (wanted->kind == NEW_PARAM) return sinew_set_number(sim, wanted->path, wanted->value);
    if (wanted->kind == SWITCHED) return sinew_switch(sim, wanted->path, wanted->value != 0);
    const sinew_scene *scene = NULL;
    sinew_status status = sinew_inspect(sim, &scene);
    if (status != SINEW_OK) return status;
    size_t knob = 0;
    while (knob < scene->knob_count && strcmp(scene->knobs[knob].path, wanted->path) != 0) knob++;
    return sinew_turn_knob(sim, knob, wanted->value);
}

static sinew_status make_changes(const session *live, sinew_sim *sim, change_kind kind) {
    sinew_status status = SINEW_OK;
    for (size_t k = 0; status == SINEW_OK && k < live->change_count; k++)
        if (live->changes[k].kind == kind) status = make_change(sim, &live->changes[k]);
    return status;
}

// `from` is the run to go on from, or NULL.
static sinew_sim *build(session *live, sinew_sim *from) {
    sinew_sim *sim = sinew_create();
    if (!sim) return NULL;
    const bool unwatched = live->file_count == 0;
    if (unwatched) watch(live, live->source.path);
    const sinew_scene *scene = NULL;
    sinew_status status = live->source.open(sim, live->source.context);
    bool opened = status == SINEW_OK;
    if (status == SINEW_OK) status = make_changes(live, sim, NEW_PARAM);
    if (status == SINEW_OK && from && live->endless)
        status = sinew_set_number(sim, "run.end", sinew_get_progress(from).end);
    if (status == SINEW_OK && from) status = sinew_take_over(sim, from);
    if (status == SINEW_OK) status = make_changes(live, sim, SWITCHED);
    if (status == SINEW_OK) status = make_changes(live, sim, NEW_INPUT);
    if (status == SINEW_OK) status = sinew_inspect(sim, &scene);
    for (size_t k = 0; unwatched && sinew_input_at(sim, k); k++) watch(live, sinew_input_at(sim, k));
    if (succeeded(live, sim, status)) return sim;
    if (opened && !live->sim) reported(sim, status);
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
    live->endless = false;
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
    if (!going_on) start_again(live);
    return adopt_scene(live);
}

// ---- Changes ----

static void forget_changes(session *live) {
    while (live->change_count > 0) free(live->changes[--live->change_count].path);
}

void reload_if_saved(session *live) {
    size_t file = 0;
    while (file < live->file_count && !was_saved(&live->files[file])) file++;
    if (file == live->file_count) return;
    forget_files(live);
    bool was_over = !live->sim || sinew_get_progress(live->sim).finished;
    size_t changes = live->change_count;
    live->change_count = 0;
    bool rebuilt = rebuild(live, false);
    live->change_count = changes;
    if (rebuilt) forget_changes(live);
    live->playing |= rebuilt && was_over;
}

void apply_change(session *live, change_kind kind, const char *path, double value) {
    size_t index = 0, size = strlen(path) + 1;
    while (index < live->change_count &&
           (live->changes[index].kind != kind || strcmp(live->changes[index].path, path) != 0))
        index++;
    bool is_new = index == live->change_count;
    if (is_new) {
        live->changes = resized(live->changes, ++live->change_count * sizeof *live->changes);
        live->changes[index] = (change){kind, memcpy(zeroed(size, 1), path, size), value};
    }
    double before = live->changes[index].value;
    live->changes[index].value = value;
    *live->error = '\0';
    bool made = kind == NEW_PARAM ? rebuild(live, true)
                                  : succeeded(live, live->sim, make_change(live->sim, &live->changes[index]));
    if (!made) live->changes[index].value = before;
    if (!made && is_new) free(live->changes[--live->change_count].path);
    if (live->sim) adopt_scene(live); // even after a refusal, so that the slider goes back
}

void end_session(session *live) {
    forget_changes(live);
    free(live->changes);
    forget_files(live);
    free(live->files);
    sinew_destroy(live->sim);
    free_plots(live->plots);
}

// ---- Dragging ----

static bool grip_vector(session *live, const char *path, const double *numbers) {
    int dimensions = live->layout.scene->dimensions;
    for (int axis = 0; axis < dimensions; axis++) {
        char component[1024];
        snprintf(component, sizeof component, dimensions > 1 ? "%s.%c" : "%s", path, "xyz"[axis]);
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
    live->grip.count = 0;
    if (!grip_vector(live, position, numbers) ||
        (velocity && !grip_vector(live, velocity, keep_velocity ? NULL : rest)) || !restore_grip(live))
        live->grip.count = 0;
    // Without a velocity it may be a constant, which frames do not carry. Otherwise the page's scene still serves.
    if (adopt_scene(live) && velocity) live->version--;
}
