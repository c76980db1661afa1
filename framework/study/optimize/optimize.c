// Optimising from end to end: the request, the search and optimum.csv.
#include "base/replace.h"
#include "model/bind/bind.h"
#include "study/optimize/quest.h"

#include <math.h>

enum { CASES_REHEARSED = 64, MOST_FITTED = 100, MOST_SAMPLES = 10000000 };

typedef struct optimiser {
    sinew_sim *sim;
    sinew_quest quest;
    sinew_optimum *optimum;
    sinew_lock lock;
} optimiser;

static sinew_fitted read_range(sinew_experiment *experiment, sinew_input *input) {
    const sinew_value *given = &input->given;
    sinew_model *model = &experiment->sim->model;
    const char *colon = strchr(given->text, ':');
    if (!colon || colon == given->text || !colon[1] || strchr(colon + 1, ':'))
        sinew_refuse(&model->fault, &given->place, "'%s' needs a range LOW:HIGH, such as 10:150, not '%s'", given->key,
                     given->text);
    sinew_value low = *given, high = *given;
    low.text = sinew_copy_text(&model->scratch, given->text, (size_t)(colon - given->text));
    high.text = colon + 1;
    const sinew_fitted range = {.name = given->key,
                                .low = sinew_input_number(model, input, sinew_parse(&model->scratch, &low)),
                                .high = sinew_input_number(model, input, sinew_parse(&model->scratch, &high))};
    if (!(range.low < range.high))
        sinew_refuse(&model->fault, &given->place, "the range of '%s' is empty: %g is not below %g", given->key,
                     range.low, range.high);
    if (!isfinite(range.high - range.low))
        sinew_refuse(&model->fault, &given->place, "the range of '%s' needs finite ends", given->key);
    return range;
}

static void define(sinew_quest *quest, sinew_sim *sim) {
    sinew_experiment *experiment = &quest->experiment;
    const sinew_optimize_request *request = quest->request;
    sinew_fault *fault = &sim->model.fault;
    sinew_begin_experiment(experiment, sim, (const char *[]){NULL});
    for (const sinew_named_text *given = request->fit; given && given->text; given++)
        sinew_add_input(experiment, "--fit", *given);
    const size_t count = experiment->inputs.count;
    if (count == 0) sinew_refuse(fault, NULL, "there is nothing to fit; add --fit NAME=LOW:HIGH");
    if (count > MOST_FITTED) sinew_refuse(fault, NULL, "at most %d values can be fitted at once", MOST_FITTED);
    if (!request->objective) sinew_refuse(fault, NULL, "there is no objective; add --minimize EXPR or --maximize EXPR");
    if (request->samples > MOST_SAMPLES) sinew_refuse(fault, NULL, "a survey takes at most %d samples", MOST_SAMPLES);
    quest->fitted = SINEW_NEW(experiment->arena, sinew_fitted, count);
    for (size_t k = 0; k < count; k++) quest->fitted[k] = read_range(experiment, &experiment->inputs.items[k]);
    sinew_add_measure(experiment, request->maximize ? "--maximize" : "--minimize",
                      (sinew_named_text){"objective", request->objective});

    double *samples = SINEW_NEW(experiment->arena, double, CASES_REHEARSED *count);
    for (size_t k = 0; k < CASES_REHEARSED; k++) sinew_spread_inputs(quest, k, samples + k * count);
    sinew_rehearse(experiment, samples, CASES_REHEARSED);
    if (experiment->columns.count != count + 1)
        sinew_refuse(fault, &experiment->measures.items->place, "the objective must be one number, but '%s' gives %zu",
                     request->objective, experiment->columns.count - count);
}

static void write_optimum(sinew_arena *arena, const sinew_optimum *optimum) {
    const char *names = "", *values = "";
    for (size_t k = 0; k <= optimum->count; k++) {
        const bool last = k == optimum->count;
        char number[SINEW_NUMBER_SIZE + 1];
        *sinew_print_number(number, last ? optimum->objective : optimum->fitted[k].value) = '\0';
        names = sinew_print(arena, "%s%s%s", names,
                            last ? "objective" : sinew_csv_field(arena, optimum->fitted[k].name), last ? "\n" : ",");
        values = sinew_print(arena, "%s%s%s", values, number, last ? "\n" : ",");
    }
    const char *text = sinew_print(arena, "%s%s", names, values);
    const int error = sinew_replace_file(optimum->path, text, strlen(text));
    if (error) sinew_raise(arena->fault, SINEW_FAILED, NULL, "cannot write '%s': %s", optimum->path, strerror(error));
}

static void run(void *context) {
    optimiser *job = context;
    sinew_quest *quest = &job->quest;
    sinew_experiment *experiment = &quest->experiment;
    define(quest, job->sim);
    quest->nlopt = sinew_load_nlopt(experiment->arena);
    sinew_optimum found = {.path = sinew_findings_path(experiment, "optimum.csv"),
                           .fitted = quest->fitted,
                           .count = experiment->inputs.count};
    if (found.path) sinew_files_lock_path(job->sim->spec.files, found.path, &job->lock);

    quest->cluster = sinew_lone_cluster(experiment);
    quest->crew = sinew_start_crew(experiment, *quest->cluster.threads);
    found.objective = sinew_find_optimum(quest);
    found.runs = quest->runs;
    found.failed_runs = quest->failed_runs;
    sinew_check_memory(experiment->arena->fault); // a run that lacked it has misled the search
    if (found.path) write_optimum(experiment->arena, &found);
    *job->optimum = found;
}

sinew_status sinew_optimize(sinew_sim *sim, const sinew_optimize_request *request, sinew_optimum *optimum) {
    optimiser job = {.sim = sim, .quest = {.request = request}, .optimum = optimum};
    *optimum = (sinew_optimum){0};
    const sinew_status status = sinew_guard(sim, run, &job);
    sinew_end_crew(job.quest.crew);
    sinew_drop_lock(&job.lock);
    return status;
}
