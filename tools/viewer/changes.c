#include "changes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const sinew_knob *knob_at(const sinew_scene *scene, const char *path) {
    for (size_t k = 0; k < scene->knob_count; k++)
        if (strcmp(scene->knobs[k].path, path) == 0) return &scene->knobs[k];
    return NULL;
}

// NaN if the simulation has no such thing.
static double value_in(sinew_sim *sim, change *wanted) {
    const sinew_scene *scene = NULL;
    if (wanted->kind == SWITCHED) return 1;
    if (sinew_inspect(sim, &scene) != SINEW_OK) return NAN;
    const sinew_knob *knob = knob_at(scene, wanted->path);
    wanted->uneven = knob && knob->uneven;
    if (knob) return knob->is_param == (wanted->kind == NEW_PARAM) ? knob->value : NAN;
    if (wanted->kind == NEW_PARAM) return strcmp(wanted->path, "run.dt") == 0 && scene->step > 0 ? scene->step : NAN;
    double number = NAN;
    return sinew_get(sim, wanted->path, &number, 1) == SINEW_OK ? number : NAN;
}

// ---- The list ----

change *find_change(const changes *list, change_kind kind, const char *path) {
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k].kind == kind && strcmp(list->items[k].path, path) == 0) return &list->items[k];
    return NULL;
}

change *add_change(changes *list, sinew_sim *sim, change_kind kind, const char *path) {
    list->items = resized(list->items, ++list->count * sizeof *list->items);
    change *added = &list->items[list->count - 1];
    *added = (change){.kind = kind, .path = copy_of(path)};
    added->value = added->original = value_in(sim, added);
    return added;
}

void remove_change(changes *list, change *gone) {
    free(gone->path);
    memmove(gone, gone + 1, (size_t)(list->items + --list->count - gone) * sizeof *gone);
}

void release_changes(changes *list) {
    while (list->count > 0) free(list->items[--list->count].path);
    free(list->items);
    list->items = NULL;
}

// ---- Making them ----

sinew_status make_change(sinew_sim *sim, const change *wanted, double value) {
    if (wanted->kind == NEW_PARAM) return sinew_set_number(sim, wanted->path, value);
    if (wanted->kind == SWITCHED) return sinew_switch(sim, wanted->path, value != 0);
    const sinew_scene *scene = NULL;
    sinew_handle handle;
    sinew_status status = sinew_inspect(sim, &scene);
    const sinew_knob *knob = status == SINEW_OK ? knob_at(scene, wanted->path) : NULL;
    if (knob) return sinew_turn_knob(sim, (size_t)(knob - scene->knobs), value);
    if (status == SINEW_OK) status = sinew_find(sim, wanted->path, &handle);
    return status == SINEW_OK ? sinew_write(sim, handle, value) : status;
}

sinew_status give_params(const changes *list, sinew_sim *sim) {
    sinew_status status = SINEW_OK;
    for (size_t k = 0; status == SINEW_OK && k < list->count; k++)
        if (list->items[k].kind == NEW_PARAM) status = make_change(sim, &list->items[k], list->items[k].value);
    return status;
}

// What is worked out at the start, such as the arms of a joint, must follow the value, as it does under --set.
static sinew_status change_start(sinew_sim *sim, const change *wanted) {
    const sinew_scene *scene = NULL;
    const sinew_knob *knob =
        wanted->kind == NEW_INPUT && sinew_inspect(sim, &scene) == SINEW_OK ? knob_at(scene, wanted->path) : NULL;
    return knob && !knob->uneven ? sinew_set_number(sim, wanted->path, wanted->value)
                                 : make_change(sim, wanted, wanted->value);
}

void give_inputs(const changes *list, sinew_sim *sim, sinew_sim *from) {
    for (size_t k = 0; k < list->count; k++) {
        change *each = &list->items[k];
        if (each->kind == NEW_PARAM) continue;
        if (!from) each->original = value_in(sim, each);
        const double value = from && each->kind == NEW_INPUT ? value_in(from, each) : each->value;
        each->lost = (from ? make_change(sim, each, value) : change_start(sim, each)) != SINEW_OK;
    }
}

void compare_with_file(changes *list, sinew_sim *unchanged) {
    for (size_t k = list->count; k-- > 0;) {
        change *each = &list->items[k];
        each->original = value_in(unchanged, each);
        each->lost = each->kind == NEW_PARAM && isnan(each->original);
        if (each->value == each->original) remove_change(list, each);
    }
}

void drop_lost(changes *list, char *notice, size_t size) {
    for (size_t k = list->count; k-- > 0;) {
        if (!list->items[k].lost) continue;
        const size_t length = strlen(notice);
        snprintf(notice + length, size - length,
                 "Your change of %s to %.15g no longer fits the model, and is dropped. ", list->items[k].path,
                 list->items[k].value);
        remove_change(list, &list->items[k]);
    }
}

void describe_changes(json *out, const changes *list) {
    json_open(out, "changes", '[');
    for (size_t k = 0; k < list->count; k++) {
        const change *each = &list->items[k];
        if (each->value == each->original) continue;
        json_open(out, NULL, '{');
        json_text(out, "path", each->path);
        json_number(out, "value", each->value);
        json_number(out, "original", each->original);
        json_flag(out, "isSwitch", each->kind == SWITCHED);
        json_flag(out, "uneven", each->uneven);
        json_close(out, '}');
    }
    json_close(out, ']');
}
