// A sweep walks dozens of columns at once, which is more than the processor follows by itself. But the plan knows what
// each call will touch, and can ask for it some calls ahead. That saves a quarter of a step on a large mesh.
#include "plan/job.h"

enum {
    LINE = 64,              // bytes
    FEWEST_STATES = 400000, // with their columns and a solver's vectors, about 20 MB
    FORGOTTEN_AFTER = 1000, // turns since a patch was touched
    NEAREST = 4,
    FARTHEST = 24, // turns between a prefetch and its use
    LONGEST_CALL_DATA = 8192,
};

typedef struct wish {
    const char *address;
    uint32_t due; // the turn that needs it
    uint16_t lines;
    uint16_t companion; // 0 for the address itself; else the same place in that vector of the solver's, from 1
} wish;

struct sinew_prefetcher {
    sinew_plan *plan;
    SINEW_LIST_OF(wish) wishes;
    size_t next, share; // `share` is in lines for each turn
};

typedef struct prefetch_call {
    const sinew_plan *plan;
    size_t count;
    wish wishes[];
} prefetch_call;

static void prefetch(const void *data) {
    const prefetch_call *call = data;
    const sinew_plan *plan = call->plan;
    const char *states = (const char *)(plan->model->state.cells + SINEW_FIRST_STATE);
    for (const wish *next = call->wishes; next < call->wishes + call->count; next++) {
        const char *address = next->address;
        if (next->companion && !plan->companions[next->companion - 1]) continue;
        if (next->companion) address = (const char *)plan->companions[next->companion - 1] + (address - states);
        for (size_t line = 0; line < next->lines; line++) __builtin_prefetch(address + line * LINE, 0, 2);
    }
}

static void add_wish(sinew_prefetcher *prefetcher, const void *address, size_t bytes, uint32_t due, int companion) {
    wish wanted = {address, due, (uint16_t)((bytes + LINE - 1) / LINE), (uint16_t)companion};
    SINEW_APPEND(&prefetcher->plan->model->scratch, prefetcher->wishes, wanted);
    prefetcher->share += wanted.lines;
}

static void wish_for_patch(sinew_prefetcher *prefetcher, const sinew_touch *touch, uint32_t due) {
    const sinew_variable *variable = touch->variable;
    for (int companion = 0; companion <= (variable && variable->field.role == SINEW_STATE ? SINEW_COMPANIONS : 0);
         companion++)
        for (size_t component = 0; component < (variable ? variable->width : 1); component++)
            add_wish(prefetcher,
                     &prefetcher->plan->model->state
                          .cells[touch->cell + (variable ? component * variable->table->stride : 0)],
                     SINEW_PATCH_ROWS * sizeof(double), due, companion);
}

sinew_prefetcher *sinew_make_prefetcher(sinew_plan *plan, const sinew_turn *turns, size_t count) {
    sinew_arena *scratch = &plan->model->scratch;
    if (plan->model->graph->states_end < FEWEST_STATES || count == 0) return NULL;
    sinew_prefetcher *prefetcher = SINEW_NEW(scratch, sinew_prefetcher, 1);
    prefetcher->plan = plan;
    uint32_t *touched = SINEW_NEW(scratch, uint32_t, plan->jobs->patch_count); // the latest turn, from 1
    for (uint32_t turn = 0; turn < count; turn++) {
        const sinew_job *job = turns[turn].job;
        uintptr_t size = (uintptr_t)job->data_end - (uintptr_t)job->data;
        if (turns[turn].stage == 0 && size < LONGEST_CALL_DATA) add_wish(prefetcher, job->data, size, turn, 0);
        for (const sinew_touch *touch = job->touches; touch < job->touches + job->touch_count; touch++) {
            if (!touched[touch->patch] || turn + 1 - touched[touch->patch] > FORGOTTEN_AFTER)
                wish_for_patch(prefetcher, touch, turn);
            touched[touch->patch] = turn + 1;
        }
    }
    prefetcher->share /= count;
    return prefetcher;
}

// Each turn gets an even share of the wishes, so that the memory works while the kernels do.
sinew_call sinew_prefetch_before(sinew_prefetcher *prefetcher, size_t turn, size_t task_end) {
    const wish *wishes = prefetcher->wishes.items;
    size_t first = prefetcher->next, end = first;
    for (size_t lines = 0; end < prefetcher->wishes.count && wishes[end].due < task_end &&
                           wishes[end].due <= turn + (lines <= prefetcher->share ? FARTHEST : NEAREST);
         end++)
        lines += wishes[end].lines;
    if (end == first) return (sinew_call){0};
    prefetcher->next = end;
    prefetch_call *call = sinew_take(&prefetcher->plan->arena, 1, sizeof *call + (end - first) * sizeof *wishes);
    *call = (prefetch_call){prefetcher->plan, end - first};
    memcpy(call->wishes, wishes + first, (end - first) * sizeof *wishes);
    return (sinew_call){prefetch, call};
}
