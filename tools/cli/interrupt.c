#include "interrupt.h"

#include "progress.h"
#include "text.h"
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
static _Atomic(sinew_sim *) running;
static atomic_int caught;
static atomic_long caught_at_second;

static void die_of(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

// A later signal ends a step that hangs. One that follows at once does not: `timeout` sends each of its own twice.
static void on_signal(int number) {
    sinew_sim *sim = running;
    long second = (long)seconds_now();
    if (!caught) caught_at_second = second;
    caught = number;
    if (sim && second < caught_at_second + 2)
        sinew_stop(sim);
    else
        die_of(number);
}

static sigset_t interrupt_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t k = 0; k < LENGTH(signals); k++) sigaddset(&set, signals[k]);
    return set;
}

void catch_interrupts(sinew_sim *sim) {
    running = sim;
    struct sigaction action = {.sa_handler = on_signal, .sa_mask = interrupt_signals(), .sa_flags = SA_RESTART}, before;
    // What the caller ignores, as nohup does, stays ignored.
    for (size_t k = 0; k < LENGTH(signals); k++)
        if (sigaction(signals[k], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[k], &action, NULL);
}

bool was_interrupted(void) {
    return caught != 0;
}

void release_interrupts(void) {
    sinew_set_auto_native(running, false); // a signal that is not caught would leave a compiler behind
    running = NULL;
    if (!caught) return;
    fflush(stdout);
    die_of(caught);
}
