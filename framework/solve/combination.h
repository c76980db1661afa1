// Linear combinations of slopes, as sinks for the methods that keep several: they store the newest, and combine it with
// the others while the tile is in the cache.
#ifndef SINEW_SOLVE_COMBINATION_H
#define SINEW_SOLVE_COMBINATION_H

#include "solve/tableau.h"

// What the combinations of one solver share.
typedef struct sinew_slopes {
    const double *states;
    double *before; // the states at the start of the step
    double *at[SINEW_MOST_STAGES];
    const double *floors; // of the tolerances
    double length, rtol;
} sinew_slopes;

// What a norm measures: its two combinations; the gap between the last two slopes; and that gap again, but scaled down
// by as much as it is less than the state's own motion.
enum { SINEW_FIRST_SUM, SINEW_SECOND_SUM, SINEW_GAP, SINEW_BARE_GAP, SINEW_READINGS };

typedef struct sinew_combination {
    sinew_sink sink;
    const sinew_slopes *slopes;
    int count;                            // of older slopes; the newest follows them in these lists
    uint8_t which[SINEW_MOST_STAGES];     // in slopes->at
    double weights[2][SINEW_MOST_STAGES]; // only a norm has the second set
    int64_t largest[SINEW_READINGS];      // a norm's readings, as the bits of doubles
} sinew_combination;

typedef enum sinew_combination_aim {
    SINEW_MOVING,
    SINEW_STARTING, // first saves the states in `before`; for up to three older slopes
    SINEW_ENDING,   // notes whether the states are finite; likewise
    SINEW_MEASURING,
} sinew_combination_aim;

// Both take weights for the slopes up to `newest`, and store the rates as that one.
// This sets the states to before + length*combination.
void sinew_make_update(sinew_combination *combination, const sinew_solver *solver, const sinew_slopes *slopes,
                       int newest, const double *weights, sinew_combination_aim aim);
// Whether an ending update has left a state that is not finite, since this was last asked.
bool sinew_blew_up(sinew_combination *update);
// This finds the largest of each reading among the states, each measured in its own tolerance. The largest, unlike
// a mean, does not depend on the order of the tiles, nor lose one moving state among many quiet ones.
void sinew_make_norm(sinew_combination *combination, const sinew_solver *solver, const sinew_slopes *slopes, int newest,
                     const double *first, const double *second);
// Takes the readings and clears them. They are not finite if a state or a slope was not.
void sinew_read_norm(sinew_combination *norm, double readings[SINEW_READINGS]);
// Runs a norm whose newest slope is stored, and takes its readings but the last for each part of the states by itself.
void sinew_read_norm_by_part(const sinew_combination *norm, const sinew_solver *solver, const uint32_t *parts,
                             size_t part_count, double (*readings)[SINEW_READINGS]);
// The state with the largest first reading. This is slow.
size_t sinew_worst_state(sinew_combination *norm, const sinew_solver *solver);
// Runs a combination whose newest slope is already stored.
void sinew_apply_combination(sinew_solver *solver, sinew_combination *combination);

#endif
