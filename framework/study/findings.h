// The small CSV files of a study, each of which is locked while the study runs and then replaced whole.
#ifndef SINEW_STUDY_FINDINGS_H
#define SINEW_STUDY_FINDINGS_H

#include "study/experiment.h"

typedef struct sinew_findings {
    sinew_arena *arena;
    const char *path; // or NULL, if the simulation has no folder
    sinew_lock lock;  // whoever opened it drops this, even after a fault
    SINEW_LIST_OF(char) text;
} sinew_findings;

// Refuses a file that is an input, cannot be written, or is being written by another run.
void sinew_open_findings(sinew_findings *file, const sinew_experiment *experiment, const char *name);
// NaN leaves the cell empty.
void sinew_put_number(sinew_findings *file, double number);
// These end the row, after a first cell unless that is NULL.
void sinew_end_with_labels(sinew_findings *file, const char *first, const char *const *labels, size_t count);
void sinew_end_with_numbers(sinew_findings *file, const char *first, const double *numbers, size_t count);
void sinew_write_findings(const sinew_findings *file);

#endif
