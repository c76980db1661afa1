// What the library passes to a compiled plan. The code has a local variable for each number that it uses, called a
// slot, and knows no address or value. So it serves every model of the same shape.
#ifndef SINEW_NATIVE_BINDING_H
#define SINEW_NATIVE_BINDING_H

#include "expr/operation.h"
#include "solve/burst.h"

enum { SINEW_CASES_AT_ONCE = 2 * SINEW_LANES }; // two vectors, so that one fills the other's waits

typedef struct sinew_binding {
    double *const *homes; // where the slots live: [group][slot][case in the group]
    size_t groups;
    sinew_kernel *const *kernels; // of the updates that it calls
    const sinew_operation *operations;
} sinew_binding;

typedef enum sinew_burst_outcome {
    SINEW_STEPPED,
    SINEW_BLEW_UP,  // the states that did so are as they were
    SINEW_OUTDATED, // a constant that the code counts on has changed, and nothing was done
} sinew_burst_outcome;

typedef sinew_burst_outcome sinew_compiled_steps(const sinew_binding *binding, const sinew_burst *burst);

#endif
