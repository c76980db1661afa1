#include "study/crew.h"

#include "base/thread.h"

#include <math.h>

typedef struct queue {
    sinew_errand *first, *last;
    pthread_cond_t filled;
} queue;

struct sinew_crew {
    const sinew_experiment *experiment;
    pthread_mutex_t lock;
    queue waiting, done;
    atomic_bool cancelled;
    int count;
    pthread_t threads[];
};

static void push(sinew_crew *crew, queue *line, sinew_errand *errand) {
    pthread_mutex_lock(&crew->lock);
    errand->next = NULL;
    *(line->first ? &line->last->next : &line->first) = errand;
    line->last = errand;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_signal(&line->filled);
}

static sinew_errand *pop(sinew_crew *crew, queue *line, const struct timespec *deadline) {
    pthread_mutex_lock(&crew->lock);
    for (int late = 0; !line->first && !crew->cancelled && !late;)
        late = deadline ? pthread_cond_timedwait(&line->filled, &crew->lock, deadline)
                        : pthread_cond_wait(&line->filled, &crew->lock);
    sinew_errand *errand = crew->cancelled ? NULL : line->first;
    if (errand) line->first = errand->next;
    pthread_mutex_unlock(&crew->lock);
    return errand;
}

static void *work(void *context) {
    sinew_crew *crew = context;
    sinew_runner runner = {.experiment = crew->experiment, .cancelled = &crew->cancelled};
    for (sinew_errand *errand; (errand = pop(crew, &crew->waiting, NULL));) {
        if (errand->perform)
            errand->perform(errand, &runner);
        else
            sinew_run_lot(&runner, errand->lot);
        push(crew, &crew->done, errand);
    }
    sinew_close_runner(&runner);
    return NULL;
}

sinew_crew *sinew_start_crew(const sinew_experiment *experiment, int threads) {
    sinew_crew *crew = sinew_take(experiment->arena, 1, sizeof *crew + (size_t)threads * sizeof(pthread_t));
    crew->experiment = experiment;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->waiting.filled, NULL);
    pthread_cond_init(&crew->done.filled, &monotonic);
    pthread_condattr_destroy(&monotonic);

    int error = 0;
    while (crew->count < threads && !(error = sinew_start_thread(&crew->threads[crew->count], work, crew)))
        crew->count++;
    if (crew->count > 0) return crew;
    sinew_end_crew(crew);
    sinew_raise(experiment->arena->fault, SINEW_FAILED, NULL, "cannot start a thread: %s", strerror(error));
}

void sinew_end_crew(sinew_crew *crew) {
    if (!crew) return;
    pthread_mutex_lock(&crew->lock);
    crew->cancelled = true;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->waiting.filled);
    for (int k = 0; k < crew->count; k++) pthread_join(crew->threads[k], NULL);
    pthread_cond_destroy(&crew->waiting.filled);
    pthread_cond_destroy(&crew->done.filled);
    pthread_mutex_destroy(&crew->lock);
}

void sinew_give_errand(sinew_crew *crew, sinew_errand *errand) {
    push(crew, &crew->waiting, errand);
}

sinew_errand *sinew_take_errand(sinew_crew *crew, double seconds) {
    const double until = sinew_seconds() + seconds;
    return pop(crew, &crew->done, &(struct timespec){(time_t)until, (long)((until - floor(until)) * 1e9)});
}

bool sinew_await_errands(sinew_crew *crew, size_t count, void (*report)(void *), void *context) {
    while (count > 0) {
        if (sinew_take_stop(crew->experiment)) return false;
        count -= sinew_take_errand(crew, 0.1) != NULL;
        sinew_check_memory(crew->experiment->arena->fault);
        report(context);
    }
    return true;
}
