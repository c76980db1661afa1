// Each thread has a share of a phase's tasks, and when that is done takes from the far end of the others'. There is no
// barrier and no lock: a phase ends when its tasks do, whether or not every worker has noticed it.
#include "base/pool.h"

#include "base/pace.h"
#include "base/thread.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { APART = 128, SPIN_NANOSECONDS = 100000, SPINS_PER_LOOK = 32, MOST_THREADS = 1024 };

// One thread's place in the pool, on cache lines of its own. The caller has the first.
typedef struct worker {
    _Alignas(APART) _Atomic uint64_t share; // the unclaimed indices: the first in the low half, the end in the high
    sinew_task *task;                       // read only after a claim, which keeps the phase from ending
    void *context;
    atomic_bool asleep;
    sem_t wakeup; // unlike a condition variable, it never blocks the thread that posts it
    sinew_pool *pool;
    pthread_t thread;
} worker;

struct sinew_pool {
    _Alignas(APART) _Atomic uint64_t finished; // tasks that workers have run
    _Alignas(APART) uint64_t handed_over;      // and have claimed, in all phases so far
    int64_t round_began;
    sinew_pace pace;
    _Alignas(APART) atomic_bool closing;
    size_t threads;
    pid_t process; // the child of a fork() has no workers, and the caller does all
    worker workers[];
};

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

// ---- Waiting ----

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void wake(worker *sleeper) {
    if (atomic_load(&sleeper->asleep) && atomic_exchange(&sleeper->asleep, false)) sem_post(&sleeper->wakeup);
}

// Whoever makes `ready` true calls wake() afterwards. A post that is left over costs one more turn of the loop.
static inline void wait_until(bool ready(worker *), worker *self) {
    int64_t deadline = 0;
    for (unsigned spins = 1; !ready(self); spins++) {
        relax();
        if (spins % SPINS_PER_LOOK != 0) continue;
        if (deadline == 0) deadline = now() + SPIN_NANOSECONDS;
        if (now() < deadline) continue;
        atomic_store(&self->asleep, true);
        if (!ready(self)) sem_wait(&self->wakeup);
        atomic_store(&self->asleep, false);
        deadline = 0;
    }
}

static bool is_empty(uint64_t share) {
    return (uint32_t)share == share >> 32;
}

static bool is_called(worker *self) {
    return !is_empty(atomic_load(&self->share)) || atomic_load(&self->pool->closing);
}

static bool is_phase_over(worker *self) {
    return atomic_load(&self->pool->finished) == self->pool->handed_over;
}

// ---- Working ----

// Runs what is left of the share `distance` workers on from a thread's own, and returns how many tasks that was.
static size_t drain(sinew_pool *pool, size_t own, size_t distance) {
    worker *from = &pool->workers[own + distance - (own + distance < pool->threads ? 0 : pool->threads)];
    size_t done = 0;
    for (uint64_t share = atomic_load(&from->share); !is_empty(share); share = atomic_load(&from->share)) {
        uint64_t rest = distance == 0 ? share + 1 : share - (UINT64_C(1) << 32);
        if (!atomic_compare_exchange_weak(&from->share, &share, rest)) continue;
        from->task(from->context, distance == 0 ? (uint32_t)share : (size_t)(rest >> 32));
        done++;
    }
    return done;
}

static void *work(void *argument) {
    worker *self = argument;
    sinew_pool *pool = self->pool;
    for (wait_until(is_called, self); !atomic_load(&pool->closing); wait_until(is_called, self)) {
        // A new share of its own comes before helping, or it would take over a neighbour's in the next phase.
        for (size_t distance = 0; distance == 0 || (!is_called(self) && distance < pool->threads); distance++) {
            size_t done = drain(pool, (size_t)(self - pool->workers), distance);
            if (done == 0) continue;
            atomic_fetch_add(&pool->finished, done);
            wake(&pool->workers[0]);
        }
    }
    return NULL;
}

void sinew_pool_run(sinew_pool *pool, size_t count, sinew_task *task, void *context) {
    if (!pool || pool->pace.alone || count < 2 || count > UINT32_MAX) {
        for (size_t index = 0; index < count; index++) task(context, index);
        return;
    }
    uint64_t sharers = count < pool->threads ? count : pool->threads;
    for (uint64_t k = sharers; k-- > 0;) {
        worker *to = &pool->workers[k];
        to->task = task;
        to->context = context;
        atomic_store(&to->share, (count * (k + 1) / sharers) << 32 | count * k / sharers);
        wake(to);
    }
    pool->handed_over += count;
    for (size_t distance = 0; distance < sharers; distance++) pool->handed_over -= drain(pool, 0, distance);
    wait_until(is_phase_over, &pool->workers[0]);
}

void sinew_pool_begin_round(sinew_pool *pool) {
    if (pool) pool->round_began = now();
}

void sinew_pool_end_round(sinew_pool *pool) {
    if (pool) sinew_pace_round(&pool->pace, pool->round_began, now());
}

// ---- Starting and stopping ----

static bool add_worker(sinew_pool *pool) {
    worker *added = &pool->workers[pool->threads];
    added->pool = pool;
    if (sem_init(&added->wakeup, 0, 0) != 0) return false;
    if (pool->threads > 0 && sinew_start_thread(&added->thread, work, added) != 0) {
        sem_destroy(&added->wakeup);
        return false;
    }
    pool->threads++;
    return true;
}

sinew_pool *sinew_pool_create(int threads) {
    if (threads < 2) return NULL;
    size_t wanted = threads < MOST_THREADS ? (size_t)threads : MOST_THREADS;
    size_t size = sizeof(sinew_pool) + wanted * sizeof(worker);
    sinew_pool *pool = aligned_alloc(APART, size);
    if (!pool) return NULL;
    memset(pool, 0, size);
    pool->process = getpid();
    while (pool->threads < wanted && add_worker(pool)) continue;
    if (pool->threads > 1) return pool;
    sinew_pool_destroy(pool);
    return NULL;
}

void sinew_pool_destroy(sinew_pool *pool) {
    if (!pool) return;
    atomic_store(&pool->closing, true);
    for (size_t k = 1; k < pool->threads; k++) wake(&pool->workers[k]);
    for (size_t k = 1; k < pool->threads && pool->process == getpid(); k++) pthread_join(pool->workers[k].thread, NULL);
    for (size_t k = 0; k < pool->threads; k++) sem_destroy(&pool->workers[k].wakeup);
    free(pool);
}
