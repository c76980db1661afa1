// Statistics of a sweep's columns, in bounded memory.
#ifndef SINEW_STUDY_SWEEP_SUMMARY_H
#define SINEW_STUDY_SWEEP_SUMMARY_H

#include "study/experiment.h"

typedef struct sinew_summary {
    sinew_sweep_column *columns; // until the end, `deviation` holds the sum of squares
    size_t column_count;
    double *kept; // column by column
    size_t capacity;
    uint64_t rows;
    uint64_t *cases; // by kept row
} sinew_summary;

void sinew_begin_summary(sinew_summary *summary, const sinew_experiment *experiment, uint64_t cases);
void sinew_summarise_row(sinew_summary *summary, uint64_t index, const double *row);
void sinew_end_summary(sinew_summary *summary, sinew_arena *arena, sinew_sweep_result *result);

#endif
