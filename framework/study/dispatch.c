#include "study/dispatch.h"

#include "base/machine.h"

#include <math.h>

enum {
    MOST_IN_LOT = 256,
    NUMBERS_IN_LOT = 1 << 15,
    LOTS_FOR_THREAD = 2,   // one to run and one to follow at once
    SLOTS_FOR_THREAD = 32, // how far the others may get ahead of a slow case
    MOST_SLOTS = 32000,    // MPI promises this many tags
};
static const double seconds_for_lot = 0.02, seconds_between_reports = 0.1;

typedef struct office {
    const sinew_dispatch *dispatch;
    sinew_errand *slots; // a ring
    int *holders;        // by slot: the rank that has it, or -1 once it is back
    int *loads;          // by rank: the lots that it has
    size_t slot_count, threads;
    uint64_t sent, delivered; // lots
    uint64_t next;            // case
    double seconds_for_case;  // lately; 0 until it is known
} office;

sinew_cluster sinew_lone_cluster(const sinew_experiment *experiment) {
    const int threads = sinew_threads_allowed(experiment, sinew_machine_cpus());
    return (sinew_cluster){.ranks = 1, .threads = sinew_duplicate(experiment->arena, &threads, 1, sizeof threads)};
}

static size_t lot_capacity(const sinew_experiment *experiment) {
    const size_t fitting = NUMBERS_IN_LOT / sinew_row_length(experiment);
    return fitting < SINEW_LANES ? SINEW_LANES : fitting > MOST_IN_LOT ? MOST_IN_LOT : fitting;
}

static sinew_lot *new_lot(const sinew_experiment *experiment) {
    return sinew_take(experiment->arena, 1, sinew_lot_size(experiment, lot_capacity(experiment)));
}

// Long enough to be worth sending, and short enough to leave every thread something.
static size_t lot_size(const office *work) {
    const sinew_dispatch *dispatch = work->dispatch;
    const double left = (double)(dispatch->end - work->next), lanes = dispatch->experiment->lanes,
                 threads = (double)work->threads;
    double size = work->seconds_for_case > 0 ? fmin(seconds_for_lot / work->seconds_for_case, left / threads / 2) : 1;
    if (lanes > 0) {
        const double share = SINEW_LANES * ceil((double)(dispatch->end - dispatch->first) / threads / SINEW_LANES);
        size = fmin(share, lanes * fmax(1, floor(size / lanes)));
    }
    return (size_t)fmax(1, fmin(fmin(size, left), (double)lot_capacity(dispatch->experiment)));
}

// The rank with the least to do for each of its threads, or -1 if all have enough. Near the end no lot waits in a
// queue, since another rank may come free first.
static int freest_rank(const office *work, size_t size) {
    const sinew_cluster *cluster = work->dispatch->cluster;
    const bool ending = cluster->ranks > 1 && work->dispatch->end - work->next < 2 * size * work->threads;
    double least = ending ? 1 : LOTS_FOR_THREAD;
    int freest = -1;
    for (int rank = 0; rank < cluster->ranks; rank++) {
        const double load = (double)work->loads[rank] / cluster->threads[rank];
        if (load >= least) continue;
        least = load;
        freest = rank;
    }
    return freest;
}

static void hand_out(office *work) {
    const sinew_dispatch *dispatch = work->dispatch;
    while (work->next < dispatch->end && work->sent - work->delivered < work->slot_count) {
        const size_t size = lot_size(work), slot = work->sent % work->slot_count;
        const int rank = freest_rank(work, size);
        if (rank < 0) return;
        if (!work->slots[slot].lot) work->slots[slot].lot = new_lot(dispatch->experiment);
        sinew_lot *lot = work->slots[slot].lot;
        lot->first = work->next;
        lot->count = size;
        for (size_t k = 0; k < size; k++)
            dispatch->fill(dispatch->context, work->next++, lot->rows + k * sinew_row_length(dispatch->experiment));
        work->holders[slot] = rank;
        work->loads[rank]++;
        work->sent++;
        if (rank == 0)
            sinew_give_errand(dispatch->crew, &work->slots[slot]);
        else
            sinew_send_lot(dispatch->cluster, rank, slot);
    }
}

static void collect(office *work) {
    const sinew_dispatch *dispatch = work->dispatch;
    const bool shared = dispatch->cluster->ranks > 1;
    const sinew_errand *done = sinew_take_errand(dispatch->crew, 0);
    if (!done && shared) done = sinew_receive_lot(dispatch->cluster);
    if (!done) done = sinew_take_errand(dispatch->crew, shared ? 5e-4 : seconds_between_reports / 2);
    if (!done) return;
    int *holder = &work->holders[done - work->slots];
    work->loads[*holder]--;
    *holder = -1;
    // A case that fails at once says little of the next.
    work->seconds_for_case = fmax(done->lot->seconds / (double)done->lot->count, work->seconds_for_case / 2);
    for (; work->delivered < work->sent && work->holders[work->delivered % work->slot_count] < 0; work->delivered++)
        dispatch->deliver(dispatch->context, work->slots[work->delivered % work->slot_count].lot);
}

bool sinew_dispatch_cases(const sinew_dispatch *dispatch) {
    sinew_arena *arena = dispatch->experiment->arena;
    sinew_cluster *cluster = dispatch->cluster;
    office work = {.dispatch = dispatch, .next = dispatch->first};
    for (int rank = 0; rank < cluster->ranks; rank++) work.threads += (size_t)cluster->threads[rank];
    work.slot_count = work.threads * SLOTS_FOR_THREAD < MOST_SLOTS ? work.threads * SLOTS_FOR_THREAD : MOST_SLOTS;
    work.slots = SINEW_NEW(arena, sinew_errand, work.slot_count);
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
    const size_t count = LOTS_FOR_THREAD * (size_t)dispatch->cluster->threads[dispatch->cluster->rank];
    sinew_errand *errands = SINEW_NEW(dispatch->experiment->arena, sinew_errand, count);
    for (size_t k = 0; k < count; k++) errands[k].lot = new_lot(dispatch->experiment);
    sinew_serve_cluster(dispatch->cluster, dispatch->crew, errands, count);
}
