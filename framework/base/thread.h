// Starting one of the library's threads.
#ifndef SINEW_BASE_THREAD_H
#define SINEW_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

// As pthread_create(). The thread inherits a mask that leaves all signals to the program's own threads.
static inline int sinew_start_thread(pthread_t *thread, void *(*run)(void *), void *context) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

#endif
