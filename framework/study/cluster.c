// A message's tag is the slot of its chunk, plus one.
#include "study/cluster.h"

#include "base/machine.h"
#include "study/mpi/launcher.h"

enum { FAREWELL_TAG };
static const double seconds_between_polls = 5e-4; // MPI would wait by spinning, on a CPU that the cases need

typedef struct introduction {
    uint64_t fingerprint, threads;
} introduction;

static int own_cpus(const sinew_cluster *cluster) {
    const sinew_transport *via = cluster->transport;
    const sinew_cpu_mask own = sinew_cpus_of(0), *all = via->gather(cluster->mpi, SINEW_MACHINE, &own, sizeof own);
    const size_t ranks = (size_t)via->ranks(cluster->mpi, SINEW_MACHINE);
    int *shares = SINEW_NEW(cluster->experiment->arena, int, ranks);
    sinew_share_cpus(all, ranks, sinew_group_cpus(""), shares);
    return shares[via->rank(cluster->mpi, SINEW_MACHINE)];
}

void sinew_join_cluster(sinew_cluster *cluster, const sinew_experiment *experiment) {
    sinew_arena *arena = experiment->arena;
    const sinew_transport *via = cluster->transport = sinew_choose_transport(arena->fault);
    cluster->experiment = experiment;
    cluster->mpi = via->join(arena);
    cluster->rank = via->rank(cluster->mpi, SINEW_WORLD);
    cluster->ranks = via->ranks(cluster->mpi, SINEW_WORLD);
    sinew_check_launch(arena->fault, via, cluster->ranks);
    const introduction own = {experiment->fingerprint, (uint64_t)sinew_threads_allowed(experiment, own_cpus(cluster))},
                       *all = via->gather(cluster->mpi, SINEW_WORLD, &own, sizeof own);
    cluster->threads = SINEW_NEW(arena, int, (size_t)cluster->ranks);
    for (int rank = 0; rank < cluster->ranks; rank++) {
        cluster->threads[rank] = (int)all[rank].threads;
        if (all[rank].fingerprint != all[0].fingerprint)
            sinew_refuse(arena->fault, NULL, "rank %d has another model, input file or sweep than rank 0", rank);
    }
}

static sinew_envelope envelope_for(const sinew_cluster *cluster, const sinew_case_chunk *chunk, int rank, int tag) {
    return (sinew_envelope){rank, tag, (int)sinew_chunk_size(cluster->experiment, chunk->count)};
}

// ---- Rank 0 ----

void sinew_open_slots(sinew_cluster *cluster, sinew_work_item *slots, size_t count) {
    cluster->slots = slots;
    cluster->transport->open_tags(cluster->mpi, count + 1);
}

// Without waiting, since the other rank may be sending too.
void sinew_send_chunk(sinew_cluster *cluster, int rank, size_t slot) {
    const sinew_case_chunk *chunk = cluster->slots[slot].chunk;
    cluster->transport->begin_send(cluster->mpi, envelope_for(cluster, chunk, rank, (int)slot + 1), chunk);
}

static sinew_work_item *take_back(const sinew_cluster *cluster, sinew_envelope mail) {
    sinew_work_item *slot = &cluster->slots[mail.tag - 1];
    cluster->transport->end_send(cluster->mpi, mail.tag);
    cluster->transport->receive(cluster->mpi, mail, slot->chunk);
    return slot;
}

sinew_work_item *sinew_receive_chunk(sinew_cluster *cluster) {
    sinew_envelope mail;
    return cluster->transport->probe(cluster->mpi, &mail) && mail.tag != FAREWELL_TAG ? take_back(cluster, mail) : NULL;
}

// ---- The other ranks ----

// Chunks go back in the order that they finish, so each item has its tag kept.
void sinew_serve_cluster(sinew_cluster *cluster, sinew_workers *workers, sinew_work_item *items, size_t count) {
    const sinew_transport *via = cluster->transport;
    int *tags = SINEW_NEW(cluster->experiment->arena, int, count);
    for (size_t k = 1; k < count; k++) items[k - 1].next = &items[k];
    sinew_work_item *spare = items;
    for (sinew_envelope mail;;) {
        while (via->probe(cluster->mpi, &mail)) {
            if (mail.tag == FAREWELL_TAG) return;
            if (!spare) break;
            sinew_work_item *item = spare;
            spare = item->next;
            tags[item - items] = mail.tag;
            via->receive(cluster->mpi, mail, item->chunk);
            sinew_give_work_item(workers, item);
        }
        sinew_work_item *done = sinew_take_work_item(workers, seconds_between_polls);
        if (!done) continue;
        via->send(cluster->mpi, envelope_for(cluster, done->chunk, 0, tags[done - items]), done->chunk);
        done->next = spare;
        spare = done;
    }
}

// ---- Leaving ----

static void bid_farewell(const sinew_cluster *cluster, int rank) {
    cluster->transport->send(cluster->mpi, (sinew_envelope){rank, FAREWELL_TAG, 0}, NULL);
}

// Rank 0 bids each of the others farewell, and each answers once it has nothing more to send.
void sinew_leave_cluster(sinew_cluster *cluster) {
    const sinew_transport *via = cluster->transport;
    if (!cluster->mpi) return;
    for (int rank = 1; cluster->rank == 0 && rank < cluster->ranks; rank++) bid_farewell(cluster, rank);
    sinew_envelope mail;
    for (int awaited = cluster->rank == 0 ? cluster->ranks - 1 : 1; awaited > 0;) {
        if (!via->probe(cluster->mpi, &mail)) continue;
        if (mail.tag == FAREWELL_TAG) {
            via->receive(cluster->mpi, mail, NULL);
            awaited--;
        } else if (cluster->rank == 0) {
            take_back(cluster, mail);
        } else { // it could not serve, and only its end can tell the others
            sinew_raise_again(cluster->experiment->arena->fault);
        }
    }
    if (cluster->rank > 0) bid_farewell(cluster, 0);
    via->leave(cluster->mpi);
}
