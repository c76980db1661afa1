// The simulation inside an instance.
#include "instance.h"

#include "model/table.h"

#include <stdio.h>

void sinew_fmu_check(sinew_fmu *fmu, sinew_status status) {
    if (status == SINEW_OK) return;
    fmu->fault.status = status;
    snprintf(fmu->fault.message, sizeof fmu->fault.message, "%s", sinew_error(fmu->sim));
    sinew_fmu_drop_sim(fmu);
    sinew_raise_again(&fmu->fault);
}

static void in_sim(sinew_fmu *fmu, void (*work)(void *)) {
    sinew_fmu_check(fmu, sinew_guard(fmu->sim, work, fmu));
}

void sinew_fmu_drop_sim(sinew_fmu *fmu) {
    sinew_forget_unticked(&fmu->ahead);
    sinew_destroy(fmu->sim);
    fmu->sim = NULL;
    fmu->outputs_known = false;
}

// ---- Building ----

static void load_model(const sinew_fmu *fmu) {
    static const sinew_source option = {.name = "--set", .text = ""};
    sinew_sim *sim = fmu->sim;
    const sinew_recipe *recipe = &fmu->recipe;
    sim->threads = (int)recipe->threads;
    sim->model.muted = true;
    sinew_files_mute(sim->model.files);
    for (size_t k = 0; k < fmu->plugins.count; k++) sinew_insist(sim, sinew_load_plugin(sim, fmu->plugins.items[k]));
    for (size_t k = 0; k < recipe->files.count; k++)
        sinew_files_substitute(sim->model.files, recipe->files.items[k].key,
                               sinew_print(&sim->model.scratch, "%s/%s", fmu->resources, recipe->files.items[k].text));
    sinew_insist(sim, sinew_load_file(sim, recipe->model));
    sinew_apply_pairs(sim, &recipe->sets, &option);
}

// What the host has left alone stays as the model wrote it.
static void apply_settings(const sinew_fmu *fmu) {
    sinew_sim *sim = fmu->sim;
    const sinew_recipe *recipe = &fmu->recipe;
    sinew_insist(sim, sinew_set_number(sim, "run.start", fmu->experiment.start));
    sinew_insist(sim, sinew_set_number(sim, "run.end", fmu->experiment.end));
    if (fmu->experiment.rtol != recipe->rtol)
        sinew_insist(sim, sinew_set_number(sim, "run.rtol", fmu->experiment.rtol));
    for (size_t k = 0; k < recipe->variables.count; k++) {
        const sinew_fmu_variable *param = &recipe->variables.items[k];
        const double *numbers = &fmu->origins[param->first];
        if (param->causality != SINEW_FMU_PARAMETER ||
            memcmp(numbers, &recipe->starts.items[param->first], param->width * sizeof *numbers) == 0)
            continue;
        const sinew_value value = sinew_value_of(sim, param->name, numbers, param->width);
        sinew_insist(sim, sinew_set_entry(sim, &value));
    }
}

static void read_calculated(const sinew_fmu *fmu) {
    sinew_model *model = &fmu->sim->model;
    for (size_t k = 0; k < fmu->recipe.variables.count; k++) {
        const sinew_fmu_variable *variable = &fmu->recipe.variables.items[k];
        if (variable->causality != SINEW_FMU_CALCULATED) continue;
        const sinew_variable *param = sinew_variable_named(model->root.table, variable->name);
        if (!param->constant || param->width != variable->width)
            sinew_refuse(&model->fault, NULL, "these parameters change the length of %s, which an FMU cannot",
                         variable->name);
        memcpy(&fmu->numbers[variable->first], param->constant, param->width * sizeof(double));
    }
}

static void build(void *context) {
    sinew_fmu *fmu = context;
    sinew_sim *sim = fmu->sim;
    load_model(fmu);
    apply_settings(fmu);
    sinew_add_ports(sim, &fmu->recipe, fmu->origins);
    if (sinew_digest_labels(sim) != fmu->recipe.labels)
        sinew_refuse(
            &sim->model.fault, NULL,
            "these parameters change which outputs there are, which an FMU cannot; export it again with --set");
    read_calculated(fmu);
    fmu->outputs = sinew_outputs_module(sim);
    for (size_t k = 0; k < fmu->inputs.count; k++) {
        sinew_fmu_input *input = &fmu->inputs.items[k];
        sinew_insist(sim,
                     sinew_find(sim, sinew_print(&sim->model.scratch, SINEW_FMU_INPUTS ".u%zu", k), &input->handle));
        input->applied = fmu->origins[input->number];
    }
}

void sinew_fmu_build(sinew_fmu *fmu) {
    sinew_fmu_drop_sim(fmu);
    fmu->sim = sinew_create();
    if (!fmu->sim) sinew_out_of_memory(&fmu->fault);
    fmu->ahead = (sinew_lookahead){.sim = fmu->sim, .revisable = fmu->inputs.count > 0};
    in_sim(fmu, build);
}

// ---- Running ----

static void settle(void *context) {
    sinew_fmu *fmu = context;
    sinew_advance_to(&fmu->ahead, fmu->time, 0);
}

void sinew_fmu_start(sinew_fmu *fmu) {
    if (fmu->sim) return;
    memcpy(fmu->origins, fmu->numbers, fmu->recipe.starts.count * sizeof(double));
    sinew_fmu_build(fmu);
    in_sim(fmu, settle);
}

static bool has_new_input(const sinew_fmu *fmu) {
    for (size_t k = 0; k < fmu->inputs.count; k++)
        if (fmu->numbers[fmu->inputs.items[k].number] != fmu->inputs.items[k].applied) return true;
    return false;
}

// Setting an input to what it was changes no step. A new value holds from its instant on, so the ticks there run again.
static void apply_inputs(sinew_fmu *fmu) {
    if (!has_new_input(fmu)) return;
    const bool unticked = sinew_untick(&fmu->ahead);
    for (size_t k = 0; k < fmu->inputs.count; k++) {
        sinew_fmu_input *input = &fmu->inputs.items[k];
        if (!unticked && fmu->numbers[input->number] == input->applied) continue;
        sinew_end_open_step(&fmu->ahead);
        input->applied = fmu->numbers[input->number];
        sinew_insist(fmu->sim, sinew_write(fmu->sim, input->handle, input->applied));
        fmu->sim->timeline.jumped = fmu->ahead.expects_change = true;
    }
    if (!unticked) return;
    sinew_make_ready(fmu->sim);
    sinew_settle_instant(fmu->sim);
}

// The solvers weigh their choices by how much of the run is left, so they get an end that recedes to the stop.
static bool reach(sinew_fmu *fmu) {
    sinew_fmu_experiment *run = &fmu->experiment;
    while (run->end != run->stop && sinew_precedes(fmu->sim, run->end, fmu->time - fmu->slack)) {
        if (!sinew_advance_to(&fmu->ahead, run->end, 0)) return false;
        run->end = run->end > run->start ? fmin(run->end + (run->end - run->start), run->stop) : INFINITY;
        sinew_insist(fmu->sim, sinew_set_number(fmu->sim, "run.end", run->end));
    }
    return sinew_advance_to(&fmu->ahead, fmu->time, fmu->slack);
}

static void advance(void *context) {
    sinew_fmu *fmu = context;
    apply_inputs(fmu);
    if (reach(fmu)) return;
    fmu->phase = SINEW_FMU_STOPPED;
    fmu->time = fmu->sim->time;
}

void sinew_fmu_advance(sinew_fmu *fmu) {
    fmu->outputs_known = false;
    in_sim(fmu, advance);
}

static void find_outputs(void *context) {
    sinew_fmu *fmu = context;
    sinew_sim *sim = fmu->sim;
    apply_inputs(fmu);
    if (!fmu->ahead.open) sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    const uint32_t *number = fmu->output_numbers, *end = number + fmu->source_count;
    for (size_t k = 0; k < fmu->outputs->watches.count; k++) {
        sinew_watch *watch = fmu->outputs->watches.items[k];
        sinew_compute_watch(sim, watch);
        for (size_t index = 0; index < sinew_numbers_in(watch) && number < end; index++)
            fmu->numbers[*number++] = sim->model.cells[watch->cells[index]];
    }
}

// After a failure, the latest that were found stand.
void sinew_fmu_find_outputs(sinew_fmu *fmu) {
    if (fmu->phase & SINEW_FMU_UNSTARTED) sinew_fmu_start(fmu);
    if (fmu->outputs_known || !fmu->sim) return;
    in_sim(fmu, find_outputs);
    fmu->outputs_known = true;
}
