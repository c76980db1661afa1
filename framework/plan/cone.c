#include "plan/cone.h"

#include "plan/job.h"

// Finishing reads the states and the sums that it overwrites.
static bool is_input(const sinew_touch *touch) {
    const sinew_variable *variable = touch->variable;
    return touch->kind == SINEW_READS || (touch->kind == SINEW_WRITES && variable &&
                                          (variable->field.role == SINEW_STATE || variable->field.role == SINEW_SUM));
}

static bool is_output(const sinew_touch *touch) {
    return touch->kind != SINEW_READS;
}

// If a marked patch is on one side of the job, marks those on the other and returns true.
static inline bool spread(const sinew_job *job, bool *patches, bool (*from)(const sinew_touch *),
                          bool (*to)(const sinew_touch *)) {
    const sinew_touch *touch = job->touches, *end = touch + job->touch_count;
    while (touch < end && !(patches[touch->patch] && from(touch))) touch++;
    if (touch == end) return false;
    for (touch = job->touches; touch < end; touch++) patches[touch->patch] |= to(touch);
    return true;
}

// A state is finished after all its readers have run. So each pass over the jobs goes as far as one evaluation does.
static const bool *choose_jobs(const sinew_plan *plan, uint32_t cell, int evaluations) {
    const sinew_jobs *jobs = plan->jobs;
    bool *patches = SINEW_NEW(&plan->model->scratch, bool, jobs->patch_count),
         *chosen = SINEW_NEW(&plan->model->scratch, bool, jobs->list.count);
    patches[sinew_touch_of(plan, cell, SINEW_READS).patch] = true;
    for (size_t k = 0; k < jobs->list.count; k++) spread(&jobs->list.items[k], patches, is_input, is_output);
    for (int pass = 0; pass <= evaluations; pass++)
        for (size_t k = jobs->list.count; k-- > 0;)
            chosen[k] = chosen[k] || spread(&jobs->list.items[k], patches, is_output, is_input);
    return chosen;
}

typedef struct recorder {
    sinew_sink sink;
    sinew_arena *arena;
    SINEW_LIST_OF(sinew_segment) segments;
} recorder;

static void record(sinew_sink *sink, const sinew_segment *segments, size_t count) {
    recorder *own = (recorder *)sink;
    for (size_t k = 0; k < count; k++) SINEW_APPEND(own->arena, own->segments, segments[k]);
}

sinew_cone sinew_find_cone(sinew_plan *plan, uint32_t cell, int evaluations) {
    sinew_model *model = plan->model;
    const bool narrows = plan->jobs && !plan->restraint && !plan->amendment; // those two may reach any cell
    sinew_cone cone = {.jobs = narrows ? choose_jobs(plan, cell, evaluations) : NULL};
    const sinew_segment all = {model->state.cells + SINEW_FIRST_STATE, NULL,
                               model->graph->states_end - SINEW_FIRST_STATE};
    recorder found = {{record}, .arena = &model->scratch};
    if (narrows)
        sinew_derive_cone(plan, &cone, &found.sink);
    else
        record(&found.sink, &all, 1);
    cone.segments = found.segments.items, cone.count = found.segments.count;
    return cone;
}

void sinew_derive_cone(sinew_plan *plan, const sinew_cone *cone, sinew_sink *sink) {
    plan->evaluated = false;
    if (cone->jobs)
        sinew_run_jobs(plan, cone->jobs, sink);
    else
        sinew_derive(plan, sink);
}
