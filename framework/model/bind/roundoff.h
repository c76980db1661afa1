// Roundoff: how far rounding may have moved a value that depends on the time alone, as a term that is computed beside
// it.
#ifndef SINEW_MODEL_BIND_ROUNDOFF_H
#define SINEW_MODEL_BIND_ROUNDOFF_H

#include "model/bind/term.h"

typedef enum sinew_motion {
    SINEW_STILL,    // constants and held values
    SINEW_SAMPLED,  // it depends on the time of an earlier tick
    SINEW_RUNNING,  // on the present time
    SINEW_TOO_DEEP, // on the time, through more operations in a row than are followed
    SINEW_UNTIMELY, // on a state, a module's output, a reduction or itself
} sinew_motion;

enum { SINEW_DEEPEST_ROUNDOFF = 3000 }; // since the passes over the term that results are recursive

typedef struct sinew_rounded {
    sinew_motion motion;
    sinew_term *value;
    sinew_term *roundoff; // NULL if there is none
} sinew_rounded;

// Looks through wires, so they must all be bound.
sinew_rounded sinew_find_roundoff(const sinew_binder *binder, sinew_term *term);
// Either may be NULL.
sinew_term *sinew_add_roundoffs(const sinew_binder *binder, sinew_term *a, sinew_term *b);

#endif
