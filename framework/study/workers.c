#include "study/workers.h"

#include "base/thread.h"

#include <math.h>

typedef struct queue {
    sinew_work_item *first, *last;
    pthread_cond_t filled;
} queue;

struct sinew_workers {
    const sinew_experiment *experiment;
    pthread_mutex_t lock;
    queue waiting, done;
    atomic_bool cancelled;
    int count;
    pthread_t threads[];
};

static void push(sinew_workers *workers, queue *line, sinew_work_item *item) {
    pthread_mutex_lock(&workers->lock);
    item->next = NULL;
    *(line->first ? &line->last->next : &line->first) = item;
    line->last = item;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&line->filled);
}

static sinew_work_item *pop(sinew_workers *workers, queue *line, const struct timespec *deadline) {
    pthread_mutex_lock(&workers->lock);
    for (int late = 0; !line->first && !workers->cancelled && !late;)
        late = deadline ? pthread_cond_timedwait(&line->filled, &workers->lock, deadline)
                        : pthread_cond_wait(&line->filled, &workers->lock);
    sinew_work_item *item = workers->cancelled ? NULL : line->first;
    if (item) line->first = item->next;
    pthread_mutex_unlock(&workers->lock);
    return item;
}

static void *work(void *context) {
    sinew_workers *workers = context;
    sinew_runner runner = {.experiment = workers->experiment, .cancelled = &workers->cancelled};
    for (sinew_work_item *item; (item = pop(workers, &workers->waiting, NULL));) {
        if (item->perform)
            item->perform(item, &runner);
        else
            sinew_run_chunk(&runner, item->chunk);
        push(workers, &workers->done, item);
    }
    sinew_close_runner(&runner);
    return NULL;
}

sinew_workers *sinew_start_workers(const sinew_experiment *experiment, int threads) {
    sinew_workers *workers = sinew_take(experiment->arena, 1, sizeof *workers + (size_t)threads * sizeof(pthread_t));
    workers->experiment = experiment;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->waiting.filled, NULL);
    pthread_cond_init(&workers->done.filled, &monotonic);
    pthread_condattr_destroy(&monotonic);

    int error = 0;
    while (workers->count < threads && !(error = sinew_start_thread(&workers->threads[workers->count], work, workers)))
        workers->count++;
    if (workers->count > 0) return workers;
    sinew_end_workers(workers);
    sinew_raise(experiment->arena->fault, SINEW_FAILED, NULL, "cannot start a thread: %s", strerror(error));
}

void sinew_end_workers(sinew_workers *workers) {
    if (!workers) return;
    pthread_mutex_lock(&workers->lock);
    workers->cancelled = true;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->waiting.filled);
    for (int k = 0; k < workers->count; k++) pthread_join(workers->threads[k], NULL);
    pthread_cond_destroy(&workers->waiting.filled);
    pthread_cond_destroy(&workers->done.filled);
    pthread_mutex_destroy(&workers->lock);
}

void sinew_give_work_item(sinew_workers *workers, sinew_work_item *item) {
    push(workers, &workers->waiting, item);
}

sinew_work_item *sinew_take_work_item(sinew_workers *workers, double seconds) {
    const double until = sinew_seconds() + seconds;
    return pop(workers, &workers->done, &(struct timespec){(time_t)until, (long)((until - floor(until)) * 1e9)});
}

bool sinew_await_work_items(sinew_workers *workers, size_t count, void (*report)(void *), void *context) {
    while (count > 0) {
        if (sinew_take_stop(workers->experiment)) return false;
        count -= sinew_take_work_item(workers, 0.1) != NULL;
        sinew_check_memory(workers->experiment->arena->fault);
        report(context);
    }
    return true;
}
