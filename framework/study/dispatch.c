#include "study/dispatch.h"

#include "base/machine.h"

#include <math.h>

enum {
    MOST_IN_CHUNK = 256,
    NUMBERS_IN_CHUNK = 1 << 15,
    CHUNKS_FOR_THREAD = 2, // one to run and one to follow at once
    SLOTS_FOR_THREAD = 32, // how far the others may get ahead of a slow case
    MOST_SLOTS = 32000,    // MPI promises this many tags
};
static const double seconds_for_chunk = 0.02, seconds_between_reports = 0.1;

typedef struct scheduler {
    const sinew_dispatch *dispatch;
    sinew_work_item *slots; // a ring
    int *holders;           // by slot: the rank that has it, or -1 once it is back
    int *loads;             // by rank: the chunks that it has
    size_t slot_count, threads;
    uint64_t sent, delivered; // chunks
    uint64_t next;            // case
    double seconds_for_case;  // lately; 0 until it is known
} scheduler;

sinew_cluster sinew_lone_cluster(const sinew_experiment *experiment) {
    const int threads = sinew_threads_allowed(experiment, sinew_machine_cpus());
    return (sinew_cluster){.ranks = 1, .threads = sinew_duplicate(experiment->arena, &threads, 1, sizeof threads)};
}

static size_t chunk_capacity(const sinew_experiment *experiment) {
    const size_t fitting = NUMBERS_IN_CHUNK / sinew_row_length(experiment);
    return fitting < SINEW_LANES ? SINEW_LANES : fitting > MOST_IN_CHUNK ? MOST_IN_CHUNK : fitting;
}

static sinew_case_chunk *new_chunk(const sinew_experiment *experiment) {
    return sinew_take(experiment->arena, 1, sinew_chunk_size(experiment, chunk_capacity(experiment)));
}

// Long enough to be worth sending, and short enough to leave every thread something.
static size_t chunk_size(const scheduler *work) {
    const sinew_dispatch *dispatch = work->dispatch;
    const double left = (double)(dispatch->end - work->next), lanes = dispatch->experiment->lanes,
                 threads = (double)work->threads;
    double size = work->seconds_for_case > 0 ? fmin(seconds_for_chunk / work->seconds_for_case, left / threads / 2) : 1;
    if (lanes > 0) {
        const double share = SINEW_LANES * ceil((double)(dispatch->end - dispatch->first) / threads / SINEW_LANES);
        size = fmin(share, lanes * fmax(1, floor(size / lanes)));
    }
    return (size_t)fmax(1, fmin(fmin(size, left), (double)chunk_capacity(dispatch->experiment)));
}

// The rank with the least to do for each of its threads, or -1 if all have enough. Near the end no chunk waits in a
// queue, since another rank may come free first.
static int freest_rank(const scheduler *work, size_t size) {
    const sinew_cluster *cluster = work->dispatch->cluster;
    const bool ending = cluster->ranks > 1 && work->dispatch->end - work->next < 2 * size * work->threads;
    double least = ending ? 1 : CHUNKS_FOR_THREAD;
    int freest = -1;
    for (int rank = 0; rank < cluster->ranks; rank++) {
        const double load = (double)work->loads[rank] / cluster->threads[rank];
        if (load >= least) continue;
        least = load;
        freest = rank;
    }
    return freest;
}

static void hand_out(scheduler *work) {
    const sinew_dispatch *dispatch = work->dispatch;
    while (work->next < dispatch->end && work->sent - work->delivered < work->slot_count) {
        const size_t size = chunk_size(work), slot = work->sent % work->slot_count;
        const int rank = freest_rank(work, size);
        if (rank < 0) return;
        if (!work->slots[slot].chunk) work->slots[slot].chunk = new_chunk(dispatch->experiment);
        sinew_case_chunk *chunk = work->slots[slot].chunk;
        chunk->first = work->next;
        chunk->count = size;
        for (size_t k = 0; k < size; k++)
            dispatch->fill(dispatch->context, work->next++, chunk->rows + k * sinew_row_length(dispatch->experiment));
        work->holders[slot] = rank;
        work->loads[rank]++;
        work->sent++;
        if (rank == 0)
            sinew_give_work_item(dispatch->workers, &work->slots[slot]);
        else
            sinew_send_chunk(dispatch->cluster, rank, slot);
    }
}

static void collect(scheduler *work) {
    const sinew_dispatch *dispatch = work->dispatch;
    const bool shared = dispatch->cluster->ranks > 1;
    const sinew_work_item *done = sinew_take_work_item(dispatch->workers, 0);
    if (!done && shared) done = sinew_receive_chunk(dispatch->cluster);
    if (!done) done = sinew_take_work_item(dispatch->workers, shared ? 5e-4 : seconds_between_reports / 2);
    if (!done) return;
    int *holder = &work->holders[done - work->slots];
    work->loads[*holder]--;
    *holder = -1;
    // A case that fails at once says little of the next.
    work->seconds_for_case = fmax(done->chunk->seconds / (double)done->chunk->count, work->seconds_for_case / 2);
    for (; work->delivered < work->sent && work->holders[work->delivered % work->slot_count] < 0; work->delivered++)
        dispatch->deliver(dispatch->context, work->slots[work->delivered % work->slot_count].chunk);
}

bool sinew_dispatch_cases(const sinew_dispatch *dispatch) {
    sinew_arena *arena = dispatch->experiment->arena;
    sinew_cluster *cluster = dispatch->cluster;
    scheduler work = {.dispatch = dispatch, .next = dispatch->first};
    for (int rank = 0; rank < cluster->ranks; rank++) work.threads += (size_t)cluster->threads[rank];
    work.slot_count = work.threads * SLOTS_FOR_THREAD < MOST_SLOTS ? work.threads * SLOTS_FOR_THREAD : MOST_SLOTS;
    work.slots = SINEW_NEW(arena, sinew_work_item, work.slot_count);
    work.holders = SINEW_NEW(arena, int, work.slot_count);
    work.loads = SINEW_NEW(arena, int, (size_t)cluster->ranks);
    if (cluster->ranks > 1) sinew_open_slots(cluster, work.slots, work.slot_count);

    for (double reported = sinew_seconds(); work.next < dispatch->end || work.delivered < work.sent;) {
        if (sinew_take_stop(dispatch->experiment)) return false;
        hand_out(&work);
        collect(&work);
        if (sinew_seconds() < reported + seconds_between_reports) continue;
        reported = sinew_seconds();
        dispatch->report(dispatch->context);
    }
    return true;
}

void sinew_serve_cases(const sinew_dispatch *dispatch) {
    const size_t count = CHUNKS_FOR_THREAD * (size_t)dispatch->cluster->threads[dispatch->cluster->rank];
    sinew_work_item *items = SINEW_NEW(dispatch->experiment->arena, sinew_work_item, count);
    for (size_t k = 0; k < count; k++) items[k].chunk = new_chunk(dispatch->experiment);
    sinew_serve_cluster(dispatch->cluster, dispatch->workers, items, count);
}
