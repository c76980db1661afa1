// Loops: compiled code in place of a kernel for blocks, and perhaps of what follows it. A loop is the same for every
// batch, and so for a model of any size, and it leaves the schedule as it is.
#ifndef SINEW_NATIVE_LOOP_H
#define SINEW_NATIVE_LOOP_H

#include "native/script.h"

typedef enum sinew_loop_kind {
    // Consecutive rows that are finished just after their update, as bodies are, go through the stage of a Runge-Kutta
    // step while their rates are in registers.
    SINEW_STAGING,
    SINEW_ADDING,    // rows whose targets run on consecutively add straight to their sums, with no buffer between
    SINEW_PIPELINED, // for any other rows, the roots and divisions of one vector run while the one before is finished
} sinew_loop_kind;

// What a loop does, in scratch memory.
typedef struct sinew_loop {
    sinew_kernel *kernel; // that it replaces
    const sinew_table *table;
    bool full, uniform;
    sinew_loop_kind kind;
    sinew_script script; // whose leaves are the batch's columns
    // By slot: a result, a state's rate or a sum's zero; and which sweep over the rows uses that, or 0 for none.
    uint32_t *nodes, *sweeps;
    sinew_role *roles;
    // By slot: a later one that adds to the same sums one row on, as a spring's second end does in a chain; or 0.
    const uint32_t *followers;
    // By node, if it is pipelined: it is done a vector ahead; it waits for a root or a division.
    bool *ahead, *waiting;
    void *code;
    sinew_premises premises; // the script's, once it is installed
} sinew_loop;

typedef SINEW_LIST_OF(sinew_loop) sinew_loops;

// Those that the plan's evaluations can use, of up to `most_nodes` in all.
sinew_loops sinew_find_loops(sinew_plan *plan, bool folding, size_t most_nodes);
// Marks, by node, what a sweep needs.
bool *sinew_needed_in_sweep(const sinew_loop *loop, uint32_t sweep);
// Once they have their code.
void sinew_install_loops(sinew_plan *plan, sinew_loops loops);

#endif
