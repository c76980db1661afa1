// What the files of the locator share.
#ifndef SINEW_STEP_CROSSINGS_H
#define SINEW_STEP_CROSSINGS_H

#include "step/bands.h"
#include "step/locator.h"
#include "step/panel.h"
#include "step/quadrature.h"
#include "step/sliding.h"

// A function, and two times with its values, between which it changes sides.
typedef struct sinew_crossing {
    uint32_t index;
    double times[2], values[2];
} sinew_crossing;

// In the logarithm of a pulse's height.
typedef struct sinew_climb {
    double valley, crest, summit; // the last is a time
} sinew_climb;

typedef struct sinew_forecast {
    double aim;   // where the next step should end, or minus infinity
    bool at_kink; // of a table, and not beyond a held switch
    double reach; // how far ahead to look
    int alert;    // steps for which it goes on looking
    int misses;   // aimed steps since the latest landing
    // The present trial of the run's pace, with the forecast or without.
    bool unaided;
    uint64_t attempts;
    double since, aided_pace;
    int landings, wait, patience;
} sinew_forecast;

struct sinew_locator {
    sinew_solver *solver;
    sinew_functions functions;
    sinew_conditions *conditions; // or NULL
    double widest_panel;          // for those
    double likely_width; // of the panel in which one last turned true, since they tend to come at a steady pace
    sinew_holds holds;
    sinew_panel panel;
    sinew_reading start, spare[2];
    double *bands;              // by function: how far the tolerances of the states move it
    double *end_bands[2];       // the same at the ends of the step
    double *rounding, *spreads; // likewise, how far rounding and the step do
    double *floors;             // likewise: what has proved to be rounding in the present step
    sinew_shaker shaker;
    sinew_climb *climbs;
    sinew_quadrature quadrature;
    double stop; // where a step that was taken back should end; a method may need several to get there
    // Of the present step.
    uint64_t rejections, stiff_steps; // the counts before it
    double landing;                   // the time of a held switch's crossing, or infinity
    double horizon;                   // that it may not pass
    bool banded, ends_banded;         // the bands belong to it
    double rounded_at;                // the time that `rounding` belongs to
    bool restarted;                   // something other than a switch jumped at its start
    sinew_cells landed, began;        // the functions that cross at its landing, and at its start
    bool watching;                    // there are conditions, and their search goes on
    size_t marked;                    // of the crossings
    bool quiet_beyond;                // the landing
    bool in_doubt;                    // it met the flank of a pulse, or a listed kink
    bool hovering;                    // a jump was crossed by no more than the tolerances
    sinew_cells active;               // the functions that are not clear of their levels in the panel
    SINEW_LIST_OF(sinew_crossing) crossings;
    sinew_forecast forecast;
    sinew_cells expected; // functions that the next step may cross
    // Crossings are numbered through the run, and each marks the cells that it reaches.
    uint64_t *marks, first_mark;
    sinew_accesses reached;
    struct {
        uint64_t count;
        double since, slowest, latest;
    } landings; // in the present window; and how long the slowest and the latest window took
};

// As the locator sees them: a held function has its offset, and one that slides is above its level while it does.
void sinew_read_functions(void *context, sinew_reading *reading, double time);

// Of the latest panel: lists the functions that are `active`. After the first, the next keeps their spreads.
void sinew_list_active(sinew_locator *locator);
void sinew_note_spreads(sinew_locator *locator);
// The index of one whose readings may hide something, or else the count. The panel may end on a `jump`.
size_t sinew_find_unresolved(sinew_locator *locator, const sinew_crossing *jump);
bool sinew_grazes_within_error(sinew_locator *locator, size_t index);
// Whether the function moves by no more than the tolerances in this step; and whether it is not held either.
bool sinew_is_noise(sinew_locator *locator, size_t index);
bool sinew_is_still(sinew_locator *locator, size_t index);
bool sinew_is_leaving(sinew_locator *locator, const sinew_crossing *crossing);
// The logarithm of a pulse's height, from its function.
double sinew_height_of(const sinew_graph_switch *pulse, double value);

// Fills `crossings` in their order, up to the landing. Returns early with a verdict that does not stand. The conditions
// go no further than `end`.
sinew_step_verdict sinew_scan_step(sinew_locator *locator, double end);
// Of a step that has passed that: the same verdict, or that it is to be taken again.
sinew_step_verdict sinew_judge_crossings(sinew_locator *locator, sinew_step_verdict verdict);
// Whether a second estimate of the error passes the step up to `end`.
bool sinew_is_accurate(sinew_locator *locator, double end);
// Closes its two times in on the first change of sides.
void sinew_narrow_crossing(sinew_locator *locator, sinew_crossing *crossing);
// An earlier crossing that reaches a cell which the latest does too, so that the two may make a pulse; or NULL.
const sinew_crossing *sinew_find_partner(sinew_locator *locator);
// For a step that stands up to `time`: fills `expected`, and aims the next.
void sinew_forecast_crossings(sinew_locator *locator, double time);
// Holds the switches that have crossed, and returns false if none was left to hold.
bool sinew_hold_crossings(sinew_locator *locator);
_Noreturn void sinew_blame_switch(const sinew_locator *locator, size_t index, double time, const char *deed,
                                  const char *problem);

// Where to end a step that is taken again, for a crossing before `time` to be well inside it.
static inline double sinew_time_past(const sinew_stride *stride, double time) {
    return fmin(time + (time - stride->from) / 16, stride->to);
}

static inline bool sinew_was_implicit(const sinew_locator *locator) {
    return locator->solver->statistics->stiff_steps != locator->stiff_steps;
}

// A step may pass any number of a table's rows, as long as the second estimate of its error agrees.
static inline bool sinew_has_listed_kinks(const sinew_switch_column *column) {
    return column->own.kind == SINEW_LEVELS && column->kept->source.levels->kind == SINEW_KINKS;
}

static inline bool sinew_is_taken(const sinew_switch_column *column, size_t index, const sinew_reading *reading) {
    return !column->first_taken || reading->values[column->first_taken + index - column->first] != 0;
}

#endif
