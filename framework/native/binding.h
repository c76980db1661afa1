// What the library passes to a compiled plan. The code knows no address or value, and so serves every model of the same
// shape.
#ifndef SINEW_NATIVE_BINDING_H
#define SINEW_NATIVE_BINDING_H

#include "expr/operation.h"
#include "solve/advance.h"
#include "solve/burst.h"

typedef struct sinew_called_kernel {
    sinew_kernel *run;
    const sinew_type *type;
} sinew_called_kernel;

typedef struct sinew_binding {
    double *const *homes; // those of each group's script, one group after another
    size_t groups;
    const sinew_called_kernel *kernels; // of the updates that it calls
    const sinew_operation *operations;
} sinew_binding;

// Returns false if a state is no longer finite. Those of its group are then as they were.
typedef bool sinew_compiled_steps(const sinew_binding *binding, const sinew_burst *burst);

// The work of a loop. Only a pipelined one goes by the batch's blocks; the others take `count` consecutive rows.
typedef struct sinew_rows {
    sinew_batch batch;
    double *const *sums; // by slot
    size_t count;
} sinew_rows;

// Only one that takes a stage has an `advance`, and returns whether a state is no longer finite.
typedef bool sinew_compiled_loop(const sinew_rows *rows, const sinew_advance *advance);

#endif
