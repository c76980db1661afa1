// What a live page may ask for. page/live.ts is the other side.
#include "../cli/progress.h"
#include "session.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct query {
    parameter_reader *parameter;
    void *request;
} query;

static const char *text_in(query asked, const char *name) {
    return asked.parameter(asked.request, name);
}

// NaN unless it is there and finite.
static double number_in(query asked, const char *name) {
    const char *text = text_in(asked, name);
    char *end = NULL;
    double number = text ? strtod(text, &end) : NAN;
    return isfinite(number) && end != text && !*end ? number : NAN;
}

// ---- Reading ----

static void describe_thing(json *out, const sinew_scene *scene, const double *numbers, double index, double row) {
    if (!(index >= 0 && index < (double)scene->kind_count)) return;
    const sinew_kind *kind = &scene->kinds[(size_t)index];
    if (!(row >= 0 && row < (double)kind->rows)) return;
    json_open(out, "thing", '[');
    for (const sinew_column *column = kind->columns; column < kind->columns + kind->column_count; column++) {
        json_open(out, NULL, '[');
        for (size_t axis = 0; axis < column->width; axis++)
            json_number(out, NULL, numbers[column->first + axis * column->stride + (size_t)row]);
        json_close(out, ']');
    }
    json_close(out, ']');
}

// Inspecting again brings the knobs up to date, at a cost that only Events make necessary.
static void refresh_knobs(session *live) {
    const sinew_scene *scene = live->layout.scene;
    bool any_varies = false;
    for (size_t k = 0; k < scene->knob_count; k++) any_varies |= scene->knobs[k].varies;
    if (any_varies && sinew_inspect(live->sim, &scene) == SINEW_OK && scene != live->layout.scene) adopt_scene(live);
}

static void describe_state(session *live, query asked, json *out) {
    if (live->sim) refresh_knobs(live);
    const double *numbers = live->sim ? sinew_look(live->sim) : NULL;
    live->attended = seconds_now();
    if (number_in(asked, "holding") == 1) live->grip.renewed = live->attended;
    live->steps_owed = live->steps_per_frame;
    json_text(out, "title", live->source.path);
    json_text(out, "fileError", live->file_error);
    json_text(out, "error", live->error);
    json_text(out, "notice", live->notice);
    describe_changes(out, &live->changes);
    json_flag(out, "stopped", live->stopped);
    json_flag(out, "playing", live->playing);
    json_number(out, "speed", live->speed);
    json_number(out, "stepsPerFrame", live->steps_per_frame);
    json_count(out, "version", live->version);
    json_count(out, "runs", live->runs);
    if (!numbers) return;
    if (number_in(asked, "version") != (double)live->version) describe_scene(out, &live->layout, numbers);
    describe_knob_values(out, live->layout.scene);
    unsigned char *frame = zeroed(live->layout.size, 1);
    pack_frame(&live->layout, frame, sinew_get_progress(live->sim).time, numbers);
    json_bytes(out, "frame", frame, live->layout.size);
    free(frame);
    describe_thing(out, live->layout.scene, numbers, number_in(asked, "kind"), number_in(asked, "row"));
}

// ---- Changing ----

static bool turn(session *live, const char *path, double value) {
    const sinew_knob *knob = knob_at(live->layout.scene, path);
    if (!knob && strcmp(path, "run.dt") != 0) return false;
    const change_kind kind = !knob || knob->is_param ? NEW_PARAM : NEW_INPUT;
    apply_change(live, kind, path, value);
    // A slider cannot know that its param is a count.
    if (*live->error && kind == NEW_PARAM && value > 1 && value != round(value) && live->sim)
        apply_change(live, kind, path, round(value));
    return true;
}

static bool drag(session *live, query asked, const char *path) {
    const double at[] = {number_in(asked, "x"), number_in(asked, "y"), number_in(asked, "z")};
    if (isnan(at[0] + at[1] + at[2])) return false;
    if (number_in(asked, "fixed") == 1)
        move_anchor(live, path, at);
    else
        hold(live, path, at, text_in(asked, "velocity"), number_in(asked, "keep") == 1);
    return true;
}

static bool perform(session *live, const char *action, query asked) {
    const char *path = text_in(asked, "path");
    double value = number_in(asked, "value");
    if (strcmp(action, "/reset") == 0)
        rebuild(live, false);
    else if (strcmp(action, "/pause") == 0)
        live->playing = false;
    else if (strcmp(action, "/play") == 0)
        play(live);
    else if (strcmp(action, "/speed") == 0 && value > 0 && value <= 1e12)
        live->speed = value, live->paced = true;
    else if (strcmp(action, "/steps") == 0 && value >= 0 && value <= 1e9)
        live->steps_per_frame = ceil(value);
    else if (strcmp(action, "/release") == 0)
        live->grip.count = 0;
    else if (strcmp(action, "/step") == 0 && live->sim)
        step_once(live);
    else if (strcmp(action, "/undo") == 0 && live->sim)
        undo_change(live, path);
    else if (strcmp(action, "/switch") == 0 && live->sim && path && !isnan(value))
        apply_change(live, SWITCHED, path, value);
    else if (strcmp(action, "/turn") == 0 && live->sim && path && !isnan(value))
        return turn(live, path, value);
    else
        return strcmp(action, "/drag") == 0 && live->sim && path && drag(live, asked, path);
    return true;
}

bool answer(session *live, bool posted, const char *resource, parameter_reader *parameter, void *request, json *out) {
    query asked = {parameter, request};
    json_open(out, NULL, '{');
    if (posted) {
        reload_if_saved(live); // or a new build might read files that were never tried
        if (!perform(live, resource, asked)) return false;
    } else if (strcmp(resource, "/state") == 0) {
        describe_state(live, asked, out);
    } else if (strcmp(resource, "/tables") == 0) {
        if (live->sim) describe_plots(out, live->plots);
    } else {
        return false;
    }
    json_close(out, '}');
    return true;
}
