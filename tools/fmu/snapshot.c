// FMU states. One is kept in its serialized form: a heading, the instance's own numbers, and a snapshot of its
// simulation.
#include "instance.h"

#include <stdlib.h>

struct sinew_snapshot {
    size_t size;
    char bytes[];
};

// It holds no padding, so it can be kept as it is.
typedef struct heading {
    uint64_t digest; // of all that follows
    uint64_t token;  // a digest of the FMU's
    sinew_fmu_experiment experiment;
    double time;
    uint64_t phase;
} heading;

typedef struct transfer {
    sinew_fmu *fmu;
    const char *bytes; // to restore
    size_t size;
    sinew_snapshot **made;
} transfer;

static fmi_status perform(const char *action, void (*work)(void *), transfer job) {
    return sinew_fmu_perform(job.fmu, action, SINEW_FMU_ANY_PHASE, work, &job);
}

static size_t size_of_numbers(const sinew_fmu *fmu) {
    return fmu->recipe.starts.count * sizeof(double);
}

static uint64_t token_of(const sinew_fmu *fmu) {
    return sinew_fmu_digest(0, fmu->recipe.token, strlen(fmu->recipe.token));
}

static uint64_t digest_of(const char *bytes, size_t size) {
    return sinew_fmu_digest(0, bytes + sizeof(uint64_t), size - sizeof(uint64_t));
}

// ---- Saving ----

static void save(void *context) {
    const transfer *job = context;
    sinew_fmu *fmu = job->fmu;
    if (!job->made) fmu_refuse(&fmu->scope, "there is no place for the state");
    void *inner = NULL;
    size_t inner_size = 0;
    if (fmu->sim && !(fmu->phase & SINEW_FMU_UNSTARTED))
        sinew_fmu_check(fmu, sinew_take_snapshot(fmu->sim, &inner, &inner_size));
    heading head = {.token = token_of(fmu), .experiment = fmu->experiment, .time = fmu->time, .phase = fmu->phase};
    const size_t numbers = size_of_numbers(fmu), size = sizeof head + 2 * numbers + inner_size;
    sinew_snapshot *snapshot = malloc(sizeof *snapshot + size);
    if (!snapshot) {
        free(inner);
        fmu_raise(&fmu->scope, SINEW_FAILED, "out of memory");
    }
    snapshot->size = size;
    char *end = mempcpy(snapshot->bytes, &head, sizeof head);
    end = mempcpy(mempcpy(end, fmu->origins, numbers), fmu->numbers, numbers);
    if (inner) memcpy(end, inner, inner_size);
    free(inner);
    head.digest = digest_of(snapshot->bytes, size);
    memcpy(snapshot->bytes, &head, sizeof head);
    free(*job->made);
    *job->made = snapshot;
}

fmi_status sinew_fmu_save(sinew_fmu *fmu, sinew_snapshot **snapshot) {
    return perform("give its state", save, (transfer){.fmu = fmu, .made = snapshot});
}

// ---- Restoring ----

static heading open_bytes(const transfer *job) {
    fmu_scope *scope = &job->fmu->scope;
    heading head = {0};
    if (!job->bytes) fmu_refuse(scope, "the state is missing");
    if (job->size >= sizeof head) memcpy(&head, job->bytes, sizeof head);
    if (job->size < sizeof head || head.digest != digest_of(job->bytes, job->size))
        fmu_refuse(scope, "the state is cut short or damaged");
    if (head.token != token_of(job->fmu) || job->size < sizeof head + 2 * size_of_numbers(job->fmu))
        fmu_refuse(scope, "the state is of another FMU");
    return head;
}

static bool same_bytes(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

// The simulation is kept if it was built from the same numbers.
static void restore(void *context) {
    const transfer *job = context;
    sinew_fmu *fmu = job->fmu;
    const heading head = open_bytes(job);
    const size_t size = size_of_numbers(fmu), inner = sizeof head + 2 * size;
    const char *origins = job->bytes + sizeof head;
    const bool alike = same_bytes(origins, fmu->origins, size) &&
                       same_bytes(&fmu->experiment, &head.experiment, sizeof fmu->experiment);
    memcpy(fmu->origins, origins, size);
    memcpy(fmu->numbers, origins + size, size);
    fmu->experiment = head.experiment;
    fmu->time = head.time;
    fmu->phase = (sinew_fmu_phase)head.phase;
    fmu->known = SINEW_FMU_NOTHING;
    if (!alike || job->size == inner) sinew_fmu_drop_sim(fmu);
    if (job->size == inner) return;
    if (!fmu->sim) sinew_fmu_build(fmu);
    sinew_fmu_check(fmu, sinew_restore_snapshot(fmu->sim, job->bytes + inner, job->size - inner));
}

fmi_status sinew_fmu_restore(sinew_fmu *fmu, const sinew_snapshot *snapshot) {
    return perform(
        "take a state", restore,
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
    const transfer *job = context;
    open_bytes(job);
    if (!job->made) fmu_refuse(&job->fmu->scope, "there is no place for the state");
    sinew_snapshot *snapshot = malloc(sizeof *snapshot + job->size);
    if (!snapshot) fmu_raise(&job->fmu->scope, SINEW_FAILED, "out of memory");
    snapshot->size = job->size;
    memcpy(snapshot->bytes, job->bytes, job->size);
    *job->made = snapshot;
}

fmi_status sinew_fmu_deserialize(sinew_fmu *fmu, const void *bytes, size_t size, sinew_snapshot **snapshot) {
    return perform("read a state", deserialize, (transfer){.fmu = fmu, .bytes = bytes, .size = size, .made = snapshot});
}
