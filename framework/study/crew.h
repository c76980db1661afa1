// Threads that take errands from a queue, each with a runner of its own, while the caller is free to hand out more.
#ifndef SINEW_STUDY_CREW_H
#define SINEW_STUDY_CREW_H

#include "study/runner.h"

typedef struct sinew_crew sinew_crew;

typedef struct sinew_errand {
    struct sinew_errand *next;
    void (*perform)(struct sinew_errand *errand, sinew_runner *runner); // or NULL, to run the lot
    sinew_lot *lot;
} sinew_errand;

// Lives in the experiment's arena. Raises a fault if not one thread can be started.
sinew_crew *sinew_start_crew(const sinew_experiment *experiment, int threads);
// Cuts short what is under way, and waits for the threads. `crew` may be NULL.
void sinew_end_crew(sinew_crew *crew);
void sinew_give_errand(sinew_crew *crew, sinew_errand *errand);
// One that is done, or NULL if there is none within the time.
sinew_errand *sinew_take_errand(sinew_crew *crew, double seconds);
// Waits for `count` errands, and reports some times a second. Returns false if a stop came first.
bool sinew_await_errands(sinew_crew *crew, size_t count, void (*report)(void *), void *context);

#endif
