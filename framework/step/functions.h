// The switching functions that depend on the states and drive them, as one vector that is computed in columns.
#ifndef SINEW_STEP_FUNCTIONS_H
#define SINEW_STEP_FUNCTIONS_H

#include "step/switches.h"

// A source, kept for the run.
typedef struct sinew_kept_source {
    sinew_switched source;
    const double **addresses; // [input][element], for the inputs that its graph reads
    double *values;           // by node, for one element; the numbers among them stay
    size_t first_column, column_count;
    // To compute the functions of `chunk` elements at a time.
    size_t chunk;
    bool *in_a_row;         // [input][chunk]
    const double **columns; // by node
    double *room;           // for those of the schedule
    SINEW_LIST_OF(uint32_t) schedule;
    // Of its columns' functions; made when one may first slide.
    sinew_partials partials;
    size_t *first_partials; // by column, and one more
} sinew_kept_source;

// One switch of a source, for each of its elements.
typedef struct sinew_switch_column {
    sinew_graph_switch own;
    sinew_kept_source *kept;
    bool stairs;
    size_t first;
    size_t first_taken; // where the vector says whether its branch is taken, or 0 if it always is
} sinew_switch_column;

typedef struct sinew_functions {
    sinew_plan *plan;
    SINEW_LIST_OF(sinew_kept_source *) sources;
    SINEW_LIST_OF(sinew_switch_column) columns;
    size_t count;
    size_t length;       // of the vector
    uint32_t *column_of; // by function
    bool *drives;        // by cell: a derivative, a module's input or a condition depends on it
    bool needs_evaluation, has_jumps;
} sinew_functions;

// In the model's build. `all` may be NULL. The vector has room for that many guards, right after the functions.
sinew_functions sinew_keep_functions(sinew_plan *plan, sinew_switches *all, size_t guard_count);

// At the plan's states and time.
void sinew_compute_functions(const sinew_functions *functions, double *values);

static inline const sinew_switch_column *sinew_column_of(const sinew_functions *functions, size_t index) {
    return &functions->columns.items[functions->column_of[index]];
}

static inline const double *sinew_kept_input(const sinew_kept_source *kept, size_t input, size_t element) {
    return kept->addresses[input * kept->source.count + element];
}

// It never falls as the value rises.
double sinew_side_of_value(const sinew_switch_column *column, double value);

static inline bool sinew_changes_sides(const sinew_switch_column *column, double a, double b) {
    return islessgreater(sinew_side_of_value(column, a), sinew_side_of_value(column, b));
}

// The first level on the way from one value to another.
double sinew_level_towards(const sinew_switch_column *column, double from, double to);

// Of a jump or a kink: the nearest place at which there may be one.
static inline double sinew_level_near(const sinew_switch_column *column, double value) {
    return column->stairs ? rint(2 * value) / 2 : 0;
}

#endif
