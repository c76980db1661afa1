// The one list of switching functions: those of the wires, of traced laws, of min() and max() over many, and those that
// opaque laws announce. Each is a node of a graph, for each element of its source.
//
// Those that depend on the time alone are found ahead, as breakpoints. The rest are located after each step.
#ifndef SINEW_STEP_SWITCHES_H
#define SINEW_STEP_SWITCHES_H

#include "model/hooks/breaks.h"
#include "plan/plan.h"
#include "step/pieces.h"

typedef enum sinew_dependence { SINEW_ON_CONSTANTS, SINEW_ON_TIME, SINEW_ON_STATES } sinew_dependence;

// What a value comes from. A module's output counts as a state, as does time that cannot be followed.
typedef struct sinew_ancestry {
    uint8_t dependence;
    bool steep;     // a high power or a narrow well went into it
    bool square;    // it is a sum of squares, with some factors
    uint16_t depth; // in operations from the time
} sinew_ancestry;

// What an input of a source's graph reads: a term of a wire, or a slot of a module. With neither, the time.
typedef struct sinew_source_input {
    const sinew_term *term;
    const sinew_use *use;
    uint32_t component;
} sinew_source_input;

// Something that has switches, over `count` elements.
typedef struct sinew_switched {
    const sinew_node *node;
    const uint32_t *elements; // of the node, by own element; NULL if they are the same
    size_t count;
    sinew_pieces pieces; // its results are the wire's components, or by slot
    size_t result_count;
    bool *wanted; // by result: more than observers read it
    sinew_source_input *inputs;
    size_t input_count;
    const sinew_breaks *levels; // for SINEW_LEVELS
} sinew_switched;

typedef struct sinew_switches {
    sinew_plan *plan;
    bool controlled;
    bool locates_kinks; // those in the time too: they are so many that it is quicker to land only on some
    sinew_rules rules;
    SINEW_LIST_OF(sinew_switched) sources;
    sinew_ancestry *ancestry; // by cell
} sinew_switches;

// NULL if nothing switches and no module announces a break. It is in scratch memory, but for what sources point to.
sinew_switches *sinew_list_switches(sinew_plan *plan, bool controlled);

// For any wire, with switches or not.
sinew_switched sinew_source_of_wire(sinew_switches *all, const sinew_node *wire);

// The zero cell for a number that differs by element, which sinew_input_address() gives.
uint32_t sinew_input_cell(sinew_model *model, const sinew_switched *source, size_t input, size_t element);
const double *sinew_input_address(sinew_model *model, const sinew_switched *source, size_t input, size_t element);

// By node of the source's graph, in scratch memory: the ancestry over some of its elements.
sinew_ancestry *sinew_find_ancestry(const sinew_switches *all, const sinew_switched *source, size_t first,
                                    size_t count);
// By node: whether a wanted result needs it.
bool *sinew_find_wanted_nodes(const sinew_switched *source, sinew_arena *arena);

// How many of a module's listed levels are at the value or below. One that is listed twice, for a jump, counts twice.
static inline size_t sinew_levels_up_to(const sinew_breaks *levels, double value) {
    size_t low = 0;
    for (size_t high = levels->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (levels->values[middle] <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline uint32_t sinew_node_element(const sinew_switched *source, size_t element) {
    return source->elements ? source->elements[element] : (uint32_t)element;
}

// ---- Between the files of this folder ----

void sinew_trace_ancestry(sinew_switches *all);

#endif
