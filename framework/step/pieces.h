// A graph written in smooth pieces, and the switching functions that part them.
//
// All that is not smooth comes down to operations that are constant between jumps: abs(x) is if(x < 0, -x, x), and
// x % m is x - m*floor(x/m). Giving those nodes fixed values holds the whole graph on one piece.
#ifndef SINEW_STEP_PIECES_H
#define SINEW_STEP_PIECES_H

#include "expr/derivative.h"

typedef enum sinew_switch_kind {
    // These change sides as their function crosses a level.
    SINEW_JUMP,
    SINEW_KINK,   // what it switches is continuous
    SINEW_LEVELS, // the levels are a module's list
    // These are smooth, but can make a narrow pulse. The logarithm of its height is:
    SINEW_PEAK,  // the function, as for exp()
    SINEW_EDGE,  // minus its magnitude, as for the slope of tanh()
    SINEW_POWER, // `exponent` times the logarithm of that
    SINEW_WAVE,  // This is the angle of a wave, which must be read several times in each period.
} sinew_switch_kind;

// In the logarithm of a pulse's height: how far a peak must rise and fall, how far below it its flank begins, and what
// counts as nothing.
#define SINEW_PROMINENCE 2.0
#define SINEW_SHOULDER 0.5
#define SINEW_NEGLIGIBLE (-40.0)

typedef struct sinew_graph_switch {
    sinew_switch_kind kind;
    sinew_opcode side; // gives the side from the function and zero
    uint32_t node;     // whose value is the side, or that makes the pulse
    uint32_t function;
    uint32_t taken; // a condition: the branches around it are taken. Its first operand is that for the outer ones.
    // For a power whose exponent is no number: the same, and that is high or negative. A constant one makes no pulse
    // otherwise.
    uint32_t taken_high;
    double exponent;
    double least; // the logarithm of a height that counts as nothing
    bool holdable;
    // It holds at single points, or error control feels it from afar. So it counts only in the time, or where another
    // switching function reads it.
    bool faint;
} sinew_graph_switch;

static inline bool sinew_is_pulse(const sinew_graph_switch *own) {
    return own->kind >= SINEW_PEAK && own->kind <= SINEW_POWER;
}

// Its levels are whole numbers, or halfway between, and not zero alone.
static inline bool sinew_has_stairs(const sinew_graph_switch *own) {
    double (*side)(double, double, double) = sinew_operations[own->side].scalar;
    return side(2, 0, 0) != side(1, 0, 0);
}

typedef SINEW_LIST_OF(sinew_graph_switch) sinew_switch_list;

typedef struct sinew_pieces {
    sinew_graph graph;
    uint32_t *results;
    sinew_switch_list switches; // inner ones first
    size_t own_nodes;           // those after them serve only the switches
    uint32_t *switch_of;        // by own node that is constant between jumps, from 1
} sinew_pieces;

// Whether an operation may give a graph a switch.
bool sinew_may_switch(sinew_opcode opcode);

// An exponent that is not a number of the graph counts as infinite.
static inline double sinew_exponent_of(const sinew_graph *graph, uint32_t node) {
    const sinew_graph_node *exponent = &graph->nodes.items[graph->nodes.items[node].operands[1]];
    return exponent->kind == SINEW_GRAPH_NUMBER ? exponent->number : INFINITY;
}

sinew_pieces sinew_cut_into_pieces(sinew_rules *rules, const sinew_graph *whole, const uint32_t *results, size_t count,
                                   sinew_arena *arena);

#endif
