// The agenda: which ticks and timed events come next.
#ifndef SINEW_EVENT_AGENDA_H
#define SINEW_EVENT_AGENDA_H

#include "base/sort.h"
#include "model/nodes/trigger.h"
#include "step/clock.h"

// One clock serves every tick of its period.
typedef struct sinew_ticker {
    sinew_clock clock;
    const sinew_keyed *cues;
    size_t count;
} sinew_ticker;

// Indices into the triggers' ticks or alarms, keyed by rank.
typedef SINEW_LIST_OF(sinew_keyed) sinew_cue_list;

typedef struct sinew_agenda {
    sinew_model *model;
    sinew_ticker *heap; // the earliest first
    size_t ticker_count;
    const sinew_keyed *alarms, *alarms_end; // those to come, by time
    sinew_cue_list due_ticks, due_alarms;
    double next; // the time of the next, or infinity
} sinew_agenda;

// It holds all that is at `time` or later.
sinew_agenda sinew_make_agenda(sinew_model *model, double time);
// Lists what is due at `time` and has not yet come, and moves past it.
void sinew_take_due(sinew_agenda *agenda, double time);

// Gives the ticks their ranks, from what each reads of what the others write.
void sinew_rank_ticks(sinew_model *model);

#endif
