// Threads that take items from a queue, each with a runner of its own, while the caller is free to hand out more.
#ifndef SINEW_STUDY_WORKERS_H
#define SINEW_STUDY_WORKERS_H

#include "study/runner.h"

typedef struct sinew_workers sinew_workers;

typedef struct sinew_work_item {
    struct sinew_work_item *next;
    void (*perform)(struct sinew_work_item *item, sinew_runner *runner); // or NULL, to run the chunk
    sinew_case_chunk *chunk;
} sinew_work_item;

// Lives in the experiment's arena. Raises a fault if not one thread can be started.
sinew_workers *sinew_start_workers(const sinew_experiment *experiment, int threads);
// Cuts short what is under way, and waits for the threads. `workers` may be NULL.
void sinew_end_workers(sinew_workers *workers);
void sinew_give_work_item(sinew_workers *workers, sinew_work_item *item);
// One that is done, or NULL if there is none within the time.
sinew_work_item *sinew_take_work_item(sinew_workers *workers, double seconds);
// Waits for `count` items, and reports some times a second. Returns false if a stop came first.
bool sinew_await_work_items(sinew_workers *workers, size_t count, void (*report)(void *), void *context);

#endif
