#include "study/sweep/summary.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS_KEPT = 100000, FEWEST_ROWS_KEPT = 1000, MOST_NUMBERS_KEPT = 4000000 };

void sinew_begin_summary(sinew_summary *summary, const sinew_experiment *experiment, uint64_t cases) {
    const size_t count = experiment->columns.count;
    const double room = fmax(FEWEST_ROWS_KEPT, fmin(MOST_ROWS_KEPT, MOST_NUMBERS_KEPT / (double)count));
    *summary = (sinew_summary){.columns = SINEW_NEW(experiment->arena, sinew_sweep_column, count),
                               .column_count = count,
                               .capacity = (size_t)fmin(room, (double)cases)};
    summary->cases = SINEW_NEW(experiment->arena, uint64_t, summary->capacity);
    summary->kept = SINEW_NEW(experiment->arena, double, count * summary->capacity);
    for (size_t k = 0; k < count; k++)
        summary->columns[k] = (sinew_sweep_column){.name = experiment->columns.items[k],
                                                   .min = NAN,
                                                   .max = NAN,
                                                   .kept = summary->kept + k * summary->capacity};
    for (size_t k = 0; k < experiment->inputs.count; k++)
        summary->columns[k].values = experiment->inputs.items[k].texts;
}

// Welford's running moments, and a reservoir in which every row so far is equally likely.
void sinew_summarise_row(sinew_summary *summary, uint64_t index, const double *row) {
    const uint64_t seen = summary->rows++, place = seen < summary->capacity ? seen : sinew_mix(0, seen) % (seen + 1);
    if (place < summary->capacity) summary->cases[place] = index;
    for (size_t k = 0; k < summary->column_count; k++) {
        sinew_sweep_column *column = &summary->columns[k];
        if (place < summary->capacity) summary->kept[k * summary->capacity + place] = row[k];
        if (!isfinite(row[k])) continue;
        const double offset = row[k] - column->mean;
        column->mean += offset / (double)++column->count;
        column->deviation += offset * (row[k] - column->mean);
        column->min = fmin(column->min, row[k]);
        column->max = fmax(column->max, row[k]);
    }
}

static int compare_numbers(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

// Linear between the two nearest values.
static double quantile(const double *sorted, size_t count, double part) {
    if (count == 0) return NAN;
    const double place = part * (double)(count - 1), below = sorted[(size_t)place];
    return below + (place - floor(place)) * (sorted[(size_t)ceil(place)] - below);
}

void sinew_end_summary(sinew_summary *summary, sinew_arena *arena, sinew_sweep_result *result) {
    const size_t kept = summary->rows < summary->capacity ? summary->rows : summary->capacity;
    double *sorted = SINEW_NEW(arena, double, kept);
    for (sinew_sweep_column *column = summary->columns; column < summary->columns + summary->column_count; column++) {
        size_t count = 0;
        for (size_t k = 0; k < kept; k++)
            if (isfinite(column->kept[k])) sorted[count++] = column->kept[k];
        qsort(sorted, count, sizeof *sorted, compare_numbers);
        column->p5 = quantile(sorted, count, 0.05);
        column->median = quantile(sorted, count, 0.5);
        column->p95 = quantile(sorted, count, 0.95);
        column->deviation = column->count > 1 ? sqrt(column->deviation / (double)(column->count - 1)) : NAN;
        if (column->count == 0) column->mean = NAN;
    }
    result->columns = summary->columns;
    result->column_count = summary->column_count;
    result->kept = kept;
    result->kept_cases = summary->cases;
}
