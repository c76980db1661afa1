#include "study/gradient/values.h"

#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/declare/value.h"
#include "model/table.h"

typedef struct reading {
    sinew_sim *sim;
    sinew_value entry; // its key is the path
    uint32_t width;
    double *numbers;
    const char **suffixes;
    sinew_dimension *units; // where the model states them
} reading;

static const char *objection_to(const sinew_model *model, const sinew_variable *variable, const sinew_term *term) {
    if (!sinew_is_settable(variable)) return "is computed";
    const bool wired = term->cells && (model->graph->origins[*term->cells] == SINEW_WIRED ||
                                       sinew_tick_write_of(model, *term->cells) == SINEW_SAMPLE);
    return wired ? "is a wire" : NULL;
}

static sinew_terms read_element(const reading *job, const char *path) {
    sinew_model *model = &job->sim->model;
    sinew_value *value = sinew_duplicate(&model->scratch, &job->entry, 1, sizeof *value);
    value->text = path;
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, path);
    binder.mode = SINEW_FOR_NOW;
    const sinew_syntax **steps = NULL, *syntax = sinew_parse(&model->scratch, value);
    const size_t count = sinew_path_steps(&model->scratch, syntax, &steps);
    if (count == 0)
        sinew_refuse(&model->fault, &value->place, "'%s' is not the path of a param, a constant or a start value",
                     path);
    const sinew_path_walk walk = sinew_walk_to_variable(&binder, steps, count);
    const sinew_selected selected = sinew_bind_selected(&binder, syntax);
    if (walk.unknown || selected.terms.unknown || selected.inner->count != 1)
        sinew_refuse(&model->fault, &value->place, "'%s' names no single value", path);
    const sinew_variable *variable = sinew_variable_named(walk.array->table, walk.steps[0]->name);
    for (size_t k = 0; k < selected.terms.width; k++) {
        const char *objection = objection_to(model, variable, selected.terms.at[k]);
        if (objection)
            sinew_refuse(&model->fault, &value->place, "%s %s; name a param, a constant or a start value", path,
                         objection);
        if (!isfinite(sinew_constant_at(selected.terms.at[k], 0)))
            sinew_refuse(&model->fault, &value->place, "%s is not finite; give it a value with --set", path);
    }
    return selected.terms;
}

static void read_path(void *context) {
    reading *job = context;
    sinew_model *model = &job->sim->model;
    sinew_make_ready(job->sim);
    const sinew_selection selection = sinew_take_apart(model, &model->scratch, &job->entry);
    const sinew_terms first = read_element(job, selection.paths.count > 0 ? *selection.paths.items : job->entry.key);
    job->width = first.width;
    job->numbers = SINEW_NEW(&model->arena, double, first.width);
    job->suffixes = SINEW_NEW(&model->arena, const char *, first.width);
    job->units = SINEW_NEW(&model->arena, sinew_dimension, first.width);
    for (uint32_t k = 0; k < first.width; k++) {
        if (first.at[k]->unit.certainty == SINEW_STATED && first.at[k]->unit.text) {
            job->units[k] = first.at[k]->unit;
            job->units[k].text = sinew_print(&model->arena, "%s", job->units[k].text);
        }
        job->numbers[k] = sinew_constant_at(first.at[k], 0);
        job->suffixes[k] = sinew_print(&model->arena, "%s", sinew_component_suffix(model, first, k));
    }
    for (size_t element = 1; element < selection.paths.count; element++) {
        const sinew_arena mark = model->scratch;
        const sinew_terms other = read_element(job, selection.paths.items[element]);
        for (uint32_t k = 0; k < first.width; k++)
            if (sinew_constant_at(other.at[k], 0) != job->numbers[k])
                sinew_refuse(&model->fault, &job->entry.place,
                             "'%s' stands for one value, but %s differs from %s; name each, or a param that they read",
                             job->entry.key, selection.paths.items[element], *selection.paths.items);
        sinew_rewind(&model->scratch, mark);
    }
}

void sinew_add_tuned_inputs(sinew_experiment *experiment, sinew_replica *plain, const char *option,
                            sinew_named_text given, sinew_tuned_values *values) {
    sinew_fault *fault = experiment->arena->fault;
    reading job = {
        .sim = plain->sim,
        .entry = sinew_option_value(experiment, option, (sinew_named_text){sinew_without_section(given.name), ""})};
    sinew_call_in_replica(plain, read_path, &job);
    if (experiment->inputs.count + job.width > SINEW_MOST_TUNED)
        sinew_refuse(fault, &job.entry.place, "there can be at most %d values", SINEW_MOST_TUNED);
    for (uint32_t k = 0; k < job.width; k++) {
        const char *path = sinew_print(experiment->arena, "%s%s", job.entry.key, job.suffixes[k]);
        if (sinew_names_find(experiment->taken, path))
            sinew_refuse(fault, &job.entry.place, "'%s' is named twice", path);
        sinew_input *input = sinew_add_input(experiment, option, (sinew_named_text){path, given.text});
        input->tuned = true, input->unit = job.units[k];
        if (input->unit.text) input->unit.text = sinew_print(experiment->arena, "%s", input->unit.text);
        SINEW_APPEND(experiment->arena, *values, job.numbers[k]);
    }
}
