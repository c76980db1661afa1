// A thread's simulation of an experiment's model, for one case at a time or for several side by side. It has a state of
// its own, and shares with the original all that its case leaves as it is: see model/prototype.h.
#ifndef SINEW_STUDY_REPLICA_H
#define SINEW_STUDY_REPLICA_H

#include "study/experiment.h"

typedef struct sinew_replica {
    const sinew_experiment *experiment;
    sinew_sim *sim; // its error says why a case failed
    size_t input_count;
    uint32_t lanes; // 0 for one case at a time
    struct sinew_setter *setters;
    sinew_declaration *measures;
} sinew_replica;

// Makes one that sets the first `input_count` inputs. Unlike the next, it raises the original's fault.
void sinew_open_replica(sinew_replica *replica, const sinew_experiment *experiment, size_t input_count, uint32_t lanes);
// With a `folder`, the modules write their files there, and the replica serves for one case. On failure `sim` may be
// NULL, for lack of memory.
sinew_status sinew_make_replica(sinew_replica *replica, const sinew_experiment *experiment, size_t input_count,
                                uint32_t lanes, const char *folder);
void sinew_close_replica(sinew_replica *replica);
// These raise its error as the original's. The second runs `work` as a call on the replica.
_Noreturn void sinew_raise_from_replica(const sinew_replica *replica, sinew_status status);
void sinew_call_in_replica(sinew_replica *replica, void (*work)(void *), void *context);

// The text that sets an input to a case's number.
const char *sinew_input_text(const sinew_input *input, double number, char buffer[SINEW_NUMBER_SIZE + 1]);
// Goes back to before the first build, with the inputs of `count` rows that lie `stride` numbers apart.
void sinew_set_cases(sinew_replica *replica, const double *rows, size_t count, size_t stride);
// Also prepares the model. Several cases are refused if they could affect each other, even by rounding.
sinew_status sinew_stage_cases(sinew_replica *replica, const double *rows, size_t count, size_t stride);
// Fills in the measures of the staged rows.
sinew_status sinew_read_measures(sinew_replica *replica, double *rows, size_t count);

// These ask about the staged model.
bool sinew_suits_lanes(const sinew_replica *replica);
// The name of one number of a measure, or NULL past its last. It lasts until the next call.
const char *sinew_measure_label(sinew_replica *replica, size_t measure, size_t index);
// Of the model's text, its input files and the measures.
uint64_t sinew_replica_fingerprint(const sinew_replica *replica);

#endif
