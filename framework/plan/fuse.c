// Several evaluations in one sweep. When each stage of a step overwrites the states for the next, the next need not
// wait for the whole of it: it can follow a few tiles behind, and finds everything still in the cache. The jobs of all
// the stages are placed as early as the patches that they touch allow.
#include "base/sort.h"
#include "plan/job.h"
#include "plan/stamp.h"

typedef struct history {
    sinew_stamp written, read, added;
    uint32_t round; // of the additions in `added`: those of one stage and phase may come in any order
} history;

static sinew_stamp place(const sinew_plan *plan, history *patches, const sinew_job *job, uint32_t round) {
    const uint32_t *subdomain_of = plan->subdomain_of;
    const sinew_touch *end = job->touches + job->touch_count;
    sinew_stamp when = {job->phase, job->tile, false};
    for (const sinew_touch *touch = job->touches; touch < end; touch++) {
        history *patch = &patches[touch->patch];
        if (touch->kind != SINEW_ADDS || patch->round != round)
            sinew_note_stamp(subdomain_of, &patch->written, patch->added);
        sinew_wait_for(subdomain_of, &when, job->tile, patch->written);
        if (touch->kind != SINEW_READS) sinew_wait_for(subdomain_of, &when, job->tile, patch->read);
    }
    // Even and odd phases keep their meanings for additions.
    if (job->adds && (when.phase ^ job->phase) & 1) when = (sinew_stamp){when.phase + 1, job->tile, false};
    for (const sinew_touch *touch = job->touches; touch < end; touch++) {
        history *patch = &patches[touch->patch];
        sinew_note_stamp(subdomain_of,
                         touch->kind == SINEW_READS  ? &patch->read
                         : touch->kind == SINEW_ADDS ? &patch->added
                                                     : &patch->written,
                         when);
        if (touch->kind == SINEW_ADDS) patch->round = round;
    }
    return when;
}

void sinew_fuse_stages(sinew_plan *plan, uint32_t stages) {
    plan->fused_stages = stages;
    if (!plan->jobs || stages < 2) return;
    sinew_arena *scratch = &plan->model->scratch, mark = *scratch;
    const sinew_job *jobs = plan->jobs->list.items;
    size_t each = plan->jobs->list.count, count = stages * each;
    history *patches = SINEW_NEW(scratch, history, plan->jobs->patch_count);
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, count);
    for (uint32_t k = 0, round = 0; k < count; k++) {
        const sinew_job *job = &jobs[k % each];
        round += job == jobs || job->phase != job[-1].phase;
        sinew_stamp when = place(plan, patches, job, round);
        order[k] = (sinew_keyed){(uint64_t)when.phase << 32 | when.tile, k};
    }
    sinew_sort(scratch, order, count);
    sinew_turn *turns = SINEW_NEW(scratch, sinew_turn, count);
    for (size_t k = 0; k < count; k++)
        turns[k] = (sinew_turn){&jobs[order[k].value % each], (uint32_t)(order[k].value / each),
                                (uint32_t)(order[k].key >> 32)};
    plan->fused = sinew_program_of_turns(plan, turns, count);
    sinew_rewind(scratch, mark);
}

// ---- From turns to calls ----

typedef struct stage_change {
    const sinew_plan *plan;
    sinew_subdomain *subdomain;
    uint32_t stage;
} stage_change;

static void change_stage(const void *data) {
    const stage_change *change = data;
    change->subdomain->time = change->plan->stage_times[change->stage];
    change->subdomain->sink = change->plan->stage_sinks[change->stage];
}

static bool in_one_task(const sinew_plan *plan, const sinew_turn *a, const sinew_turn *b) {
    return a->phase == b->phase && plan->subdomain_of[a->job->tile] == plan->subdomain_of[b->job->tile];
}

// With a change of stage and a prefetch for each. Room that stays unused costs nothing, unlike a list that has grown.
static size_t most_calls(const sinew_turn *turns, size_t count) {
    size_t most = 2 * count;
    for (const sinew_turn *turn = turns; turn < turns + count; turn++)
        most += turn->job->call.run == sinew_run_program ? ((const sinew_program *)turn->job->call.data)->count : 1;
    return most;
}

sinew_phased_program sinew_program_of_turns(sinew_plan *plan, const sinew_turn *turns, size_t count) {
    sinew_phased_program program = {.calls.capacity = most_calls(turns, count)};
    program.calls.items = SINEW_NEW(&plan->arena, sinew_call, program.calls.capacity);
    sinew_prefetcher *prefetcher = sinew_make_prefetcher(plan, turns, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && in_one_task(plan, &turns[first], &turns[end])) end++;
        for (size_t k = first; k < end; k++) {
            stage_change change = {plan, &plan->subdomains[plan->subdomain_of[turns[k].job->tile]], turns[k].stage};
            if (k == first || turns[k].stage != turns[k - 1].stage)
                sinew_append_to_task(
                    plan, &program,
                    (sinew_call){change_stage, sinew_duplicate(&plan->arena, &change, 1, sizeof change)});
            sinew_call prefetch = prefetcher ? sinew_prefetch_before(prefetcher, k, end) : (sinew_call){0};
            if (prefetch.run) sinew_append_to_task(plan, &program, prefetch);
            sinew_append_to_task(plan, &program, turns[k].job->call);
        }
        sinew_end_task(plan, &program, end == count || turns[end].phase != turns[first].phase);
    }
    sinew_tighten(plan, &program.calls);
    return program;
}
