// Expressions as gates on single numbers, in which a sum over a selection is a balanced tree. A change in a few cells
// then reaches the results through a few gates, however many cells they read.
#ifndef SINEW_STUDY_LINEAR_CIRCUIT_H
#define SINEW_STUDY_LINEAR_CIRCUIT_H

#include "model/bind/bind.h"

typedef SINEW_LIST_OF(uint32_t) sinew_indices;

typedef struct sinew_circuit {
    sinew_model *model;
    SINEW_LIST_OF(struct sinew_gate) gates; // operands before their operations
    sinew_indices cells, leaves;            // what it reads, and the gates that hold those
    sinew_indices results;                  // gates, each of which serves one result
    uint32_t *gate_of;                      // by cell, or 0
    uint32_t *reader_starts, *readers;
    sinew_indices reached; // by the latest change, readers first
} sinew_circuit;

// Takes the number of a result, and its value.
typedef void sinew_result_taker(void *context, uint32_t result, double value);

// All in scratch memory. Each number of each expression is a result.
sinew_circuit sinew_make_circuit(sinew_model *model, const sinew_syntax *const *expressions, size_t count);
// Reads the model's cells.
void sinew_run_circuit(sinew_circuit *circuit, double *results);
// Gives `take` the results that depend on some of `cells`, always in the same order, as they would be if just those had
// the `values` in the same places. The rest are as in the latest run.
void sinew_vary_circuit(sinew_circuit *circuit, const uint32_t *places, size_t count, const double *values,
                        sinew_result_taker *take, void *context);

#endif
