// The simulation inside an instance.
#include "instance.h"

static bool went_well(sinew_fmu *fmu, sinew_status status) {
    if (status == SINEW_OK) return true;
    fmu_keep_error(&fmu->scope, fmu->sim, status);
    sinew_fmu_drop_sim(fmu);
    return false;
}

void sinew_fmu_check(sinew_fmu *fmu, sinew_status status) {
    if (!went_well(fmu, status)) fmu_raise_again(&fmu->scope);
}

void sinew_fmu_drop_sim(sinew_fmu *fmu) {
    sinew_destroy(fmu->sim);
    fmu->sim = NULL;
    fmu->known = SINEW_FMU_NOTHING;
}

// ---- Building ----

static void load_model(sinew_fmu *fmu) {
    static const sinew_source option = {.name = "--set", .text = ""};
    sinew_sim *sim = fmu->sim;
    const sinew_recipe *recipe = &fmu->recipe;
    sinew_fmu_check(fmu, sinew_set_threads(sim, recipe->run.threads));
    sinew_fmu_check(fmu, sinew_mute(sim, SINEW_SKIP_WRITERS));
    for (size_t k = 0; k < fmu->plugins.count; k++) sinew_fmu_check(fmu, sinew_load_plugin(sim, fmu->plugins.items[k]));
    for (size_t k = 0; k < recipe->files.count; k++) {
        const char *path = fmu_print(&fmu->scope, "%s/%s", fmu->resources, recipe->files.items[k].text);
        sinew_fmu_check(fmu, sinew_substitute_file(sim, recipe->files.items[k].key, path));
    }
    sinew_fmu_check(fmu, sinew_load_file(sim, recipe->model));
    for (size_t k = 0; k < recipe->sets.count; k++) {
        const sinew_keyed_text set = recipe->sets.items[k];
        const sinew_value entry = {
            .key = set.key, .text = set.text, .place.source = &option, .key_place.source = &option};
        sinew_fmu_check(fmu, sinew_set_entry(sim, &entry));
    }
}

// A value that reads back as exactly these numbers.
static sinew_value value_of(fmu_scope *scope, const char *key, const double *numbers, uint32_t count) {
    if (count == 1) {
        char *text = FMU_NEW(scope, char, SINEW_NUMBER_SIZE + 1);
        sinew_print_number(text, *numbers);
        return (sinew_value){.key = key, .text = text};
    }
    sinew_value *items = FMU_NEW(scope, sinew_value, count);
    for (uint32_t k = 0; k < count; k++) items[k] = value_of(scope, NULL, &numbers[k], 1);
    return (sinew_value){.key = key, .kind = SINEW_LIST, .count = count, .items = items};
}

// What the host has left alone stays as the model wrote it.
static void apply_settings(sinew_fmu *fmu) {
    sinew_sim *sim = fmu->sim;
    const sinew_recipe *recipe = &fmu->recipe;
    sinew_fmu_check(fmu, sinew_set_number(sim, "run.start", fmu->experiment.start));
    sinew_fmu_check(fmu, sinew_set_number(sim, "run.end", fmu->experiment.end));
    if (fmu->experiment.rtol != recipe->run.rtol)
        sinew_fmu_check(fmu, sinew_set_number(sim, "run.rtol", fmu->experiment.rtol));
    for (const sinew_fmu_variable *param = recipe->variables.items; param < fmu->first_output; param++) {
        const double *numbers = &fmu->origins[param->first];
        if (param->causality != SINEW_FMU_PARAMETER ||
            memcmp(numbers, &recipe->starts.items[param->first], param->width * sizeof *numbers) == 0)
            continue;
        const sinew_value value = value_of(&fmu->scope, param->name, numbers, param->width);
        sinew_fmu_check(fmu, sinew_set_entry(sim, &value));
    }
}

static _Noreturn void refuse_parameters(sinew_fmu *fmu, const char *change, const char *name) {
    fmu_refuse(&fmu->scope, "these parameters change %s%s, which an FMU cannot; export it again with --set", change,
               name);
}

static void check_outputs(sinew_fmu *fmu) {
    const sinew_output_info *outputs = NULL;
    size_t count = 0;
    sinew_fmu_check(fmu, sinew_list_outputs(fmu->sim, &outputs, &count));
    if (count != fmu->recipe.output_count || sinew_digest_labels(outputs, count) != fmu->recipe.labels)
        refuse_parameters(fmu, "which outputs there are", "");
}

// The variables are in the order of the params.
static void read_calculated(sinew_fmu *fmu) {
    const sinew_param_info *params = NULL;
    size_t count = 0, k = 0;
    for (const sinew_fmu_variable *variable = fmu->recipe.variables.items; variable < fmu->first_output; variable++) {
        if (variable->causality != SINEW_FMU_CALCULATED) continue;
        if (!params) sinew_fmu_check(fmu, sinew_list_params(fmu->sim, &params, &count));
        while (k < count && strcmp(params[k].name, variable->name) != 0) k++;
        if (k == count || params[k].width != variable->width) refuse_parameters(fmu, "the length of ", variable->name);
        memcpy(&fmu->numbers[variable->first], params[k].values, variable->width * sizeof(double));
    }
}

static void build(void *context) {
    sinew_fmu *fmu = context;
    const sinew_recipe *recipe = &fmu->recipe;
    load_model(fmu);
    apply_settings(fmu);
    sinew_fmu_check(fmu, sinew_couple(fmu->sim, recipe->inputs.items, recipe->inputs.count, recipe->outputs.items,
                                      recipe->outputs.count));
    check_outputs(fmu);
    read_calculated(fmu);
}

void sinew_fmu_build(sinew_fmu *fmu) {
    sinew_fmu_drop_sim(fmu);
    fmu->sim = sinew_create();
    if (!fmu->sim) fmu_raise(&fmu->scope, SINEW_FAILED, "out of memory");
    if (fmu_try(&fmu->scope, build, fmu) == SINEW_OK) return;
    sinew_fmu_drop_sim(fmu);
    fmu_raise_again(&fmu->scope);
}

// ---- Running ----

void sinew_fmu_start(sinew_fmu *fmu) {
    if (fmu->sim) return;
    memcpy(fmu->origins, fmu->numbers, fmu->recipe.starts.count * sizeof(double));
    sinew_fmu_build(fmu);
    sinew_fmu_check(fmu,
                    sinew_advance(fmu->sim, NULL, fmu->time, 0, &(bool){false})); // a stop holds until the next step
}

// The solvers weigh their choices by how much of the run is left, so they get an end that recedes to the stop.
static sinew_status reach(sinew_fmu *fmu, double slack, bool *stopped) {
    const double *inputs = &fmu->numbers[SINEW_FMU_FIRST_INPUT];
    sinew_fmu_experiment *run = &fmu->experiment;
    while (run->end < fmu->time - slack && run->end != run->stop) {
        sinew_status status = sinew_advance(fmu->sim, inputs, run->end, 0, stopped);
        if (status != SINEW_OK || *stopped) return status;
        run->end = run->end > run->start ? fmin(run->end + (run->end - run->start), run->stop) : INFINITY;
        if ((status = sinew_set_number(fmu->sim, "run.end", run->end)) != SINEW_OK) return status;
    }
    return sinew_advance(fmu->sim, inputs, fmu->time, slack, stopped);
}

bool sinew_fmu_advance(sinew_fmu *fmu, double slack) {
    bool stopped = false;
    fmu->known = SINEW_FMU_NOTHING;
    if (!went_well(fmu, reach(fmu, slack, &stopped))) return false;
    if (!stopped) return true;
    fmu->phase = SINEW_FMU_STOPPED;
    fmu->time = sinew_get_progress(fmu->sim).time;
    return true;
}

// After a failure, the latest that were found stand.
bool sinew_fmu_find_outputs(sinew_fmu *fmu) {
    if (fmu->known >= SINEW_FMU_OUTPUTS || !fmu->sim) return true;
    if (!went_well(fmu, sinew_read_outputs(fmu->sim, &fmu->numbers[SINEW_FMU_FIRST_INPUT], fmu->outputs))) return false;
    const sinew_fmu_variable *end = fmu->recipe.variables.items + fmu->recipe.variables.count;
    for (const sinew_fmu_variable *output = fmu->first_output; output < end; output++)
        fmu->numbers[output->first] = fmu->outputs[output->source];
    fmu->known = SINEW_FMU_OUTPUTS;
    return true;
}
