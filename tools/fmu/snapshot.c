// FMU states. One is kept in its serialized form: the instance's own numbers, and a checkpoint of its simulation.
#include "instance.h"

#include <stdlib.h>

struct sinew_snapshot {
    size_t size;
    unsigned char bytes[];
};

// It holds no padding, so it can be kept as it is.
typedef struct heading {
    sinew_fmu_experiment experiment;
    double time, slack;
    uint64_t phase, checkpoint_size;
    uint64_t behind;                // the checkpoint is from the start of the fixed step, or from before the ticks
    uint64_t brief, expects_change; // as in sinew_lookahead
    uint64_t stopping;              // a module has asked for a stop
} heading;

typedef struct transfer {
    sinew_fmu *fmu;
    sinew_archive archive;
    heading head;
    const void *bytes; // to restore
    size_t size;
    void *checkpoint; // from malloc
    sinew_snapshot **made;
} transfer;

static fmi_status perform(const char *action, unsigned phases, void (*work)(void *), transfer job) {
    if (!job.fmu) return FMI_ERROR;
    job.archive.arena.fault = &job.fmu->fault;
    const fmi_status status = sinew_fmu_perform(job.fmu, action, phases, work, &job);
    free(job.checkpoint);
    sinew_free_archive(&job.archive);
    return status;
}

static void transfer_heading(transfer *job) {
    const char *token = job->fmu->recipe.token;
    sinew_expect_record(&job->archive, "fmu", "state");
    if (!sinew_same_text(sinew_transfer_text(&job->archive, token), token))
        sinew_refuse(&job->fmu->fault, NULL, "the state is of another FMU");
    sinew_transfer(&job->archive, &job->head, sizeof job->head);
}

static size_t size_of_numbers(const sinew_fmu *fmu) {
    return fmu->recipe.starts.count * sizeof(double);
}

static sinew_snapshot *new_snapshot(sinew_fmu *fmu, const void *bytes, size_t size) {
    sinew_snapshot *snapshot = malloc(sizeof *snapshot + size);
    if (!snapshot) sinew_out_of_memory(&fmu->fault);
    snapshot->size = size;
    memcpy(snapshot->bytes, bytes, size);
    return snapshot;
}

static void catch_up(void *context) {
    const transfer *job = context;
    sinew_lookahead *ahead = &job->fmu->ahead;
    ahead->expects_change = job->head.brief;
    if (job->head.behind) sinew_advance_to(ahead, job->head.time, job->head.slack);
    ahead->expects_change = job->head.expects_change;
}

static void leave_step(void *context) {
    const transfer *job = context;
    sinew_leave_open_step(&job->fmu->ahead);
}

// ---- Saving ----

static void *take_checkpoint(transfer *job) {
    sinew_fmu *fmu = job->fmu;
    sinew_sim *sim = fmu->sim;
    size_t size = 0;
    job->head.behind = fmu->ahead.open && !fmu->recipe.controlled;
    job->head.brief = fmu->ahead.brief;
    job->head.expects_change = fmu->ahead.expects_change;
    job->head.stopping = sim->model.stop_requested;
    if (sinew_can_untick(&fmu->ahead)) {
        job->head.behind = true;
        job->head.checkpoint_size = fmu->ahead.unticked_size;
        return fmu->ahead.unticked;
    }
    sinew_fmu_check(fmu, sinew_guard(sim, leave_step, job));
    sinew_fmu_check(fmu, sinew_save_to_memory(sim, &job->checkpoint, &size));
    job->head.checkpoint_size = size;
    job->head.stopping = sim->model.stop_requested;
    sinew_fmu_check(fmu, sinew_guard(sim, catch_up, job));
    return job->checkpoint;
}

static void save(void *context) {
    transfer *job = context;
    sinew_fmu *fmu = job->fmu;
    sinew_archive *archive = &job->archive;
    if (!job->made) sinew_refuse(&fmu->fault, NULL, "there is no place for the state");
    job->head = (heading){.experiment = fmu->experiment, .time = fmu->time, .slack = fmu->slack, .phase = fmu->phase};
    void *checkpoint = fmu->sim && !(fmu->phase & SINEW_FMU_UNSTARTED) ? take_checkpoint(job) : NULL;
    sinew_begin_saving(archive);
    transfer_heading(job);
    sinew_transfer(archive, fmu->origins, size_of_numbers(fmu));
    sinew_transfer(archive, fmu->numbers, size_of_numbers(fmu));
    if (checkpoint) sinew_transfer(archive, checkpoint, job->head.checkpoint_size);
    sinew_finish_saving(archive);
    sinew_snapshot *snapshot = new_snapshot(fmu, archive->written, archive->position);
    free(*job->made);
    *job->made = snapshot;
}

fmi_status sinew_fmu_save(sinew_fmu *fmu, sinew_snapshot **snapshot) {
    return perform("give its state", SINEW_FMU_ANY_PHASE, save, (transfer){.fmu = fmu, .made = snapshot});
}

// ---- Restoring ----

static void open_bytes(transfer *job) {
    if (!job->bytes) sinew_refuse(&job->fmu->fault, NULL, "the state is missing");
    sinew_begin_restoring(&job->archive, "the state", job->bytes, job->size);
    transfer_heading(job);
}

static bool same_bytes(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

// The simulation is kept if it was built from the same numbers.
static void resume(transfer *job, bool alike) {
    sinew_fmu *fmu = job->fmu;
    const sinew_archive *archive = &job->archive;
    if (!alike || !fmu->sim) sinew_fmu_build(fmu);
    sinew_sim *sim = fmu->sim;
    sinew_fmu_check(fmu, sinew_guard(sim, leave_step, job));
    sinew_forget_unticked(&fmu->ahead);
    sinew_fmu_check(
        fmu, sinew_resume_from_memory(sim, archive->bytes + archive->position, archive->end - archive->position));
    sim->model.stop_requested = job->head.stopping;
    for (sinew_fmu_input *input = fmu->inputs.items; input && input < fmu->inputs.items + fmu->inputs.count; input++)
        sinew_fmu_check(fmu, sinew_read(sim, input->handle, &input->applied));
    sinew_fmu_check(fmu, sinew_guard(sim, catch_up, job));
}

static void restore(void *context) {
    transfer *job = context;
    sinew_fmu *fmu = job->fmu;
    open_bytes(job);
    const size_t size = size_of_numbers(fmu);
    const void *origins = sinew_duplicate(&job->archive.arena, fmu->origins, size, 1);
    sinew_transfer(&job->archive, fmu->origins, size);
    sinew_transfer(&job->archive, fmu->numbers, size);
    const bool alike = same_bytes(origins, fmu->origins, size) &&
                       same_bytes(&fmu->experiment, &job->head.experiment, sizeof fmu->experiment);
    fmu->experiment = job->head.experiment;
    fmu->time = job->head.time;
    fmu->slack = job->head.slack;
    fmu->phase = (sinew_fmu_phase)job->head.phase;
    fmu->outputs_known = false;
    if (job->head.checkpoint_size > 0)
        resume(job, alike);
    else
        sinew_fmu_drop_sim(fmu);
}

fmi_status sinew_fmu_restore(sinew_fmu *fmu, const sinew_snapshot *snapshot) {
    return perform(
        "take a state", SINEW_FMU_ANY_PHASE, restore,
        (transfer){.fmu = fmu, .bytes = snapshot ? snapshot->bytes : NULL, .size = snapshot ? snapshot->size : 0});
}

fmi_status sinew_fmu_discard(sinew_snapshot **snapshot) {
    if (!snapshot) return FMI_OK;
    free(*snapshot);
    *snapshot = NULL;
    return FMI_OK;
}

// ---- As bytes ----

fmi_status sinew_fmu_measure(sinew_fmu *fmu, const sinew_snapshot *snapshot, size_t *size) {
    if (!snapshot || !size) return sinew_fmu_decline(fmu, "the size of a state that is missing");
    *size = snapshot->size;
    return FMI_OK;
}

fmi_status sinew_fmu_serialize(sinew_fmu *fmu, const sinew_snapshot *snapshot, void *bytes, size_t size) {
    if (!snapshot || !bytes || size < snapshot->size)
        return sinew_fmu_decline(fmu, "to serialize a state that is missing, or into too little room");
    memcpy(bytes, snapshot->bytes, snapshot->size);
    return FMI_OK;
}

static void deserialize(void *context) {
    transfer *job = context;
    open_bytes(job);
    if (!job->made) sinew_refuse(&job->fmu->fault, NULL, "there is no place for the state");
    *job->made = new_snapshot(job->fmu, job->bytes, job->size);
}

fmi_status sinew_fmu_deserialize(sinew_fmu *fmu, const void *bytes, size_t size, sinew_snapshot **snapshot) {
    return perform("read a state", SINEW_FMU_ANY_PHASE, deserialize,
                   (transfer){.fmu = fmu, .bytes = bytes, .size = size, .made = snapshot});
}
