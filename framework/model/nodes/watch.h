// What observers watch: probes, and the clocks that tell them when.
#ifndef SINEW_MODEL_NODES_WATCH_H
#define SINEW_MODEL_NODES_WATCH_H

#include "model/nodes/node.h"

typedef struct sinew_watch {
    sinew_probe probe; // first, so that the services can get back from it
    sinew_array *array;
    uint32_t element;
    const sinew_value *value;
    bool named;
    bool gave_nan;      // and the user has been told
    sinew_terms shape;  // of an element, with no terms
    bool is_difference; // of two temperatures
    bool converted;     // it ends in `in` and a unit

    // Per build.
    const uint32_t *cells; // in the order of the probe's numbers
    sinew_nodes nodes;     // to run, in order, before the cells are read
    bool needs_evaluation; // it reads more than states and constants
    bool computed;         // since a spectator last cleared this
    const sinew_ref *refs; // by element, for labels; NULL if the name serves
    const char *tail;      // of each label, after the instance's path
    struct sinew_program *program;
} sinew_watch;

static inline size_t sinew_numbers_in(const sinew_watch *watch) {
    return watch->probe.elements * watch->probe.width;
}

typedef struct sinew_observer {
    sinew_array *array;
    uint32_t element;
    double period;             // or 0 for the run's step
    double latest;             // the time of the latest observation; NaN before the first
    bool closing;              // that one was off the period
    const sinew_value *naming; // of a module whose instants replace the period, or NULL
} sinew_observer;

// Whether the nodes read more than states, constants and their own results.
bool sinew_reads_computed(const sinew_model *model, const sinew_nodes *nodes);
// Binds the probes of running modules again, and runs the CONNECT hooks of new ones.
void sinew_connect_all(sinew_model *model);

#endif
