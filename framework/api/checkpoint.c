// Saving a run, and resuming it.
#include "api/islands/islands.h"
#include "base/hash.h"
#include "base/input.h"
#include "base/machine.h"
#include "base/replace.h"
#include "model/keep/records.h"

#include <stdlib.h>

typedef struct checkpoint {
    sinew_sim *sim;
    sinew_archive archive;
    const char *path; // or NULL, in memory
    const void *bytes;
    size_t size;
    bool restored_some; // a failure now leaves the simulation neither here nor there
} checkpoint;

static checkpoint new_checkpoint(sinew_sim *sim, const char *path, const void *bytes, size_t size) {
    return (checkpoint){sim, {.arena = {.fault = &sim->model.fault}}, path, bytes, size, false};
}

static sinew_status perform(void (*work)(void *), checkpoint job) {
    sinew_status status = sinew_guard(job.sim, work, &job);
    sinew_free_archive(&job.archive);
    return status;
}

// ---- Both ways ----

static double transfer_time(sinew_archive *archive, double time) {
    sinew_expect_record(archive, "run", "time");
    sinew_transfer(archive, &time, sizeof time);
    return time;
}

static void transfer_statistics(sinew_sim *sim, sinew_archive *archive) {
    sinew_statistics *own = &sim->statistics;
    uint64_t *const counts[] = {&own->steps,       &own->rejected_steps, &sim->plan.evaluations,
                                &own->stiff_steps, &own->jacobians,      &own->linear_iterations,
                                &own->events};
    sinew_expect_record(archive, "run", "statistics");
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) *counts[k] = sinew_transfer_whole(archive, *counts[k]);
}

static void transfer_solver(sinew_sim *sim, sinew_archive *archive) {
    const sinew_solver *solver = &sim->solver;
    if (!solver->memory) return;
    sinew_expect_record(archive, "run", "solver");
    sinew_transfer(archive, solver->memory, SINEW_LANES * sizeof *solver->memory);
    sinew_inventory inventory = sinew_take_inventory(&sim->model);
    for (size_t k = 0; sinew_remembered_vector(solver, k) < solver->memory + solver->memory_size; k++)
        sinew_archive_like_states(&inventory, archive, sinew_print(&archive->arena, "solver%zu", k),
                                  sinew_remembered_vector(solver, k));
}

static bool is_in_use(const sinew_model *model, const sinew_type *type) {
    for (size_t k = 0; k < model->graph->tables.count; k++)
        if (model->graph->tables.items[k]->type == type) return true;
    return false;
}

// A plugin is known by its compiled bytes, under the name of each type that the model takes from it. Those of another
// API version cannot be the same, and are not compared.
static void compare_plugin(sinew_sim *sim, sinew_archive *archive, const sinew_loaded_plugin *plugin) {
    const uint64_t digest = sinew_mix_bytes(0, plugin->object->text, plugin->object->size);
    for (const sinew_type *const *each = plugin->types->first; each < plugin->types->end; each++) {
        const sinew_type *type = *each;
        const char *form = sinew_print(&archive->arena, "%s %d %s (API %d)", type->name, type->dimensions,
                                       type->key ? type->key : "", SINEW_API_VERSION);
        if (!is_in_use(&sim->model, type) || !sinew_open_record(archive, "code", form)) continue;
        if (sinew_transfer_whole(archive, digest) != digest && !sim->accepts_new_code)
            sinew_refuse(&sim->model.fault, NULL,
                         "the plugin that defines %s has been changed or compiled differently since %s was saved; "
                         "to go on with the new code, give --new-code, or from C call sinew_accept_new_code()",
                         type->name, archive->name);
    }
}

static void compare_model(sinew_sim *sim, const sinew_inventory *inventory, sinew_archive *archive) {
    sinew_archive_fingerprints(inventory, archive, sim->solver.integrator->name);
    for (size_t k = 0; k < sim->plugins.count; k++)
        if (sim->plugins.items[k].types) compare_plugin(sim, archive, &sim->plugins.items[k]);
}

// ---- Saving ----

static void pack(void *context) {
    checkpoint *job = context;
    sinew_sim *sim = job->sim;
    sinew_archive *archive = &job->archive;
    sinew_make_ready(sim);
    sinew_check_archivable(&sim->model);
    sinew_gather_memory(sim);
    sinew_pass_on(sim, sinew_flush(sim));
    sinew_inventory inventory = sinew_take_inventory(&sim->model);
    sinew_begin_saving(archive);
    compare_model(sim, &inventory, archive);
    transfer_time(archive, sim->time);
    sinew_archive_values(&inventory, archive);
    sinew_archive_modules(&inventory, archive);
    transfer_solver(sim, archive);
    transfer_statistics(sim, archive);
    sinew_finish_saving(archive);
}

sinew_status sinew_save_to_memory(sinew_sim *sim, void **bytes, size_t *size) {
    checkpoint job = new_checkpoint(sim, NULL, NULL, 0);
    sinew_status status = sinew_guard(sim, pack, &job);
    *bytes = status == SINEW_OK ? job.archive.written : NULL;
    *size = status == SINEW_OK ? job.archive.position : 0;
    if (status == SINEW_OK) job.archive.written = NULL;
    if (status == SINEW_OK) sinew_files_unlock(sim->spec.files); // for a simulation that resumes from here
    sinew_free_archive(&job.archive);
    return status;
}

static const char *checked_destination(const checkpoint *job) {
    sinew_model *model = &job->sim->model;
    if (!job->path || !*job->path) sinew_refuse(&model->fault, NULL, "the checkpoint's file name is empty");
    sinew_make_ready(job->sim);
    const char *path = sinew_resolve_path(&model->scratch, job->path);
    const char *obstacle = job->path[strlen(job->path) - 1] == '/'
                               ? "it names a folder"
                               : sinew_files_use_of(model->spec->files, &model->scratch, path);
    if (!obstacle) obstacle = sinew_obstacle_to_replacing(&model->scratch, path);
    if (obstacle) sinew_refuse(&model->fault, NULL, "cannot save to '%s': %s", job->path, obstacle);
    return path;
}

static void check_save(void *context) {
    const checkpoint *job = context;
    checked_destination(job);
    sinew_check_archivable(&job->sim->model);
}

sinew_status sinew_check_save(sinew_sim *sim, const char *path) {
    return perform(check_save, new_checkpoint(sim, path, NULL, 0));
}

static void replace(const checkpoint *job, const char *path, const void *bytes, size_t size) {
    int error = sinew_replace_file(path, bytes, size);
    if (error)
        sinew_raise(&job->sim->model.fault, SINEW_FAILED, NULL, "cannot save to '%s': %s", job->path, strerror(error));
}

static void check_file(void *context) {
    checked_destination(context);
}

sinew_status sinew_check_file(sinew_sim *sim, const char *path) {
    return perform(check_file, new_checkpoint(sim, path, NULL, 0));
}

static void write_file(void *context) {
    const checkpoint *job = context;
    replace(job, checked_destination(job), job->bytes, job->size);
}

sinew_status sinew_write_file(sinew_sim *sim, const char *path, const void *bytes, size_t size) {
    return perform(write_file, new_checkpoint(sim, path, bytes, size));
}

static void save(void *context) {
    checkpoint *job = context;
    sinew_model *model = &job->sim->model;
    const char *path = checked_destination(job);
    pack(job);
    sinew_files_sync(model->spec->files); // or a power cut could leave a checkpoint without the rows that it counts on
    replace(job, path, job->archive.written, job->archive.position);
    sinew_files_unlock(model->spec->files); // for a simulation that resumes from here
}

sinew_status sinew_save(sinew_sim *sim, const char *path) {
    return perform(save, new_checkpoint(sim, path, NULL, 0));
}

uint64_t sinew_whole_steps_left(const sinew_sim *sim) {
    const sinew_run_settings *run = &sim->model.run;
    if (!sim->built || sim->solver.integrator->controlled || isinf(run->end)) return UINT64_MAX;
    sinew_clock last = sinew_make_clock(run->start, sim->timeline.step, run->end),
                next = sinew_make_clock(run->start, sim->timeline.step, sim->time);
    if (last.time == run->end) return UINT64_MAX;
    return (uint64_t)fmax(last.tick - next.tick - !sinew_earlier(sim->time, next.time, run->start), 0);
}

// ---- Resuming ----

static double checked_time(sinew_sim *sim, sinew_archive *archive) {
    sinew_model *model = &sim->model;
    double time = transfer_time(archive, 0);
    if (!isfinite(time) || time < model->run.start) sinew_refuse_as_damaged(archive);
    if (sinew_earlier(model->run.end, time, model->run.start))
        sinew_refuse(&model->fault, &model->spec->run_values[SINEW_RUN_END]->place,
                     "%s is at t = %.15g, past run.end; give a later end", archive->name, time);
    return time;
}

// The values go into the cells, and a new build carries them over as it does after any change. So whatever is derived
// from them or from the time follows.
static void unpack(void *context) {
    checkpoint *job = context;
    sinew_sim *sim = job->sim;
    sinew_archive *archive = &job->archive;
    sinew_make_ready(sim);
    sinew_begin_restoring(archive, job->path ? sinew_print(&archive->arena, "'%s'", job->path) : "the checkpoint",
                          job->bytes, job->size);
    sinew_inventory inventory = sinew_take_inventory(&sim->model);
    compare_model(sim, &inventory, archive);
    sim->time = checked_time(sim, archive);

    sinew_drop_islands(sim);
    job->restored_some = sim->changed = true;
    sinew_set_plan_time(&sim->plan, sim->time, sim->time);
    sinew_archive_values(&inventory, archive);
    sinew_archive_modules(&inventory, archive);
    sinew_commit(sim);
    sinew_make_ready(sim);
    transfer_solver(sim, archive);
    transfer_statistics(sim, archive);
    sim->stopped = false;
}

// A module may refuse when others have been restored. A run that was under way then goes back to a copy of itself.
static void resume(void *context) {
    checkpoint *job = context;
    sinew_sim *sim = job->sim;
    sinew_fault *fault = &sim->model.fault;
    void *backup = NULL;
    size_t size = 0;
    const bool sound = sim->model.running && !(sim->islands && sim->islands->torn);
    if (sound && sinew_save_to_memory(sim, &backup, &size) != SINEW_OK) sinew_raise_again(fault);
    sinew_status status = sinew_try(fault, unpack, job);
    if (status != SINEW_OK && job->restored_some && !fault->exhausted) {
        sinew_fault failure = *fault;
        sim->changed = false;
        if (!backup || perform(unpack, new_checkpoint(sim, NULL, backup, size)) != SINEW_OK) sinew_start_afresh(sim);
        if (!fault->exhausted) *fault = failure; // running out of memory is final
    }
    free(backup);
    if (status != SINEW_OK) sinew_raise_again(fault);
}

void sinew_accept_new_code(sinew_sim *sim) {
    sim->accepts_new_code = true;
}

sinew_status sinew_resume_from_memory(sinew_sim *sim, const void *bytes, size_t size) {
    return perform(resume, new_checkpoint(sim, NULL, bytes, bytes ? size : 0));
}

static void read_and_resume(void *context) {
    checkpoint *job = context;
    struct stat status;
    const sinew_source *file = sinew_read_whole(&job->archive.arena, job->path ? job->path : "", NULL,
                                                (size_t)sinew_machine_memory(), &status);
    job->bytes = file->text;
    job->size = file->size;
    resume(job);
}

sinew_status sinew_resume(sinew_sim *sim, const char *path) {
    return perform(read_and_resume, new_checkpoint(sim, path, NULL, 0));
}
