// Where the code of plans is compiled, in the foreground or the background, and kept loaded. The copies that a study
// makes of a model share this record with the original, on any threads.
#ifndef SINEW_NATIVE_JIT_H
#define SINEW_NATIVE_JIT_H

#include "base/arena.h"

#include <pthread.h>
#include <stdatomic.h>

// A model that keeps changing its shape is not compiled again and again.
enum { SINEW_MOST_SHAPES = 8 };

// Start one as `{.lock = PTHREAD_MUTEX_INITIALIZER}`.
typedef struct sinew_jit {
    pthread_mutex_t lock;
    struct {
        uint64_t hash;
        void *library;
    } shapes[SINEW_MOST_SHAPES];
    atomic_size_t shape_count;
    struct sinew_compilation *compilation; // the latest in the background, until its thread is joined
    atomic_bool busy;                      // with that
    atomic_bool dismissed;                 // it is to end now; a signal handler may set this
    atomic_bool failed;                    // there is no compiler that works
    atomic_size_t missing;                 // the size of the code that the cache lacked when last asked, or 0
} sinew_jit;

// What to do about code that is neither loaded nor in the cache. Only the first raises the compiler's faults.
typedef enum sinew_urgency { SINEW_COMPILE_NOW, SINEW_COMPILE_IN_BACKGROUND, SINEW_DO_WITHOUT } sinew_urgency;

typedef struct sinew_delivery {
    void *library; // or NULL
    bool final;    // asking again would give the same
} sinew_delivery;

sinew_delivery sinew_ask_jit(sinew_jit *jit, sinew_arena *scratch, const char *code, sinew_urgency urgency);
// Kills a compiler that runs in the background, and returns once its processes and files are gone.
void sinew_dismiss_compiler(sinew_jit *jit);
void sinew_close_jit(sinew_jit *jit);

#endif
