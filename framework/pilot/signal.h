// Signals: the values of a model that depend on nothing but the time and on numbers that hold still during a step.
// A survey (pilot.h) has a graph of its own, in which the states move too.
//
// They form one graph of single numbers, in which equal expressions are one signal. All that is not smooth is written
// with lookouts: x % m is x - m*floor(x/m), and abs(x) is if(x < 0, -x, x). A lookout keeps its value until its operand
// next crosses a level, so in between every signal is smooth.
#ifndef SINEW_PILOT_SIGNAL_H
#define SINEW_PILOT_SIGNAL_H

#include "expr/interval.h"
#include "model/hooks/breaks.h"

typedef enum sinew_signal_kind {
    SINEW_NUMBER_SIGNAL,
    SINEW_CELL_SIGNAL, // a constant input or a held value; for a survey, also a state or what cannot be traced
    SINEW_TIME_SIGNAL,
    SINEW_OPERATION_SIGNAL,
    // The rest are lookouts. These wait for their operand to cross:
    SINEW_ZERO_LOOKOUT,
    SINEW_WHOLE_LOOKOUT,  // any whole number
    SINEW_HALF_LOOKOUT,   // the middle between two
    SINEW_LISTED_LOOKOUT, // a value that a module lists
    SINEW_CALLED_LOOKOUT, // This one asks a module, whose own values make up the operand.
    SINEW_PEAK_LOOKOUT,   // This one waits for a peak of its operand, which is the logarithm of some pulse's height.
} sinew_signal_kind;

// In the logarithm of a pulse's height: how far a peak must rise and fall, how far below it its flank begins, and what
// counts as nothing.
#define SINEW_PROMINENCE 2.0
#define SINEW_SHOULDER 0.5
#define SINEW_NEGLIGIBLE (-40.0)

// Signals are known by their indices, and come after their operands. These are always there.
enum { SINEW_ALWAYS, SINEW_ZERO_SIGNAL, SINEW_NO_NUMBER, SINEW_THE_TIME };

typedef struct sinew_signal {
    uint8_t kind;
    bool moving, linear; // between the crossings of its lookouts
    uint16_t opcode;     // a lookout's value is this operation on its operand and zero
    uint32_t operands[3];
    double value;    // of one that does not move
    uint32_t detail; // a cell, or the index of a lookout
    uint32_t stamp, slot;
} sinew_signal;

// Where a lookout comes from, for messages.
typedef struct sinew_provenance {
    const struct sinew_node *wire; // or NULL
    uint32_t element;
} sinew_provenance;

typedef struct sinew_lookout {
    uint32_t signal;
    bool kink; // what it switches is continuous
    sinew_provenance source;
    const sinew_breaks *breaks;
    struct sinew_caller *caller;
    size_t latest_level; // of the listed ones: where the next look-up starts
    double span;         // that the latest search ended with
} sinew_lookout;

// What an operation does to a signal that moves.
typedef enum sinew_effect {
    SINEW_SMOOTH,
    SINEW_UNKNOWN_EFFECT,
    SINEW_JUMP,
    SINEW_KINK,
    SINEW_PULSE, // it can make a narrow pulse, or its edge, out of something broad
} sinew_effect;

typedef struct sinew_signals {
    sinew_model *model;
    SINEW_LIST_OF(sinew_signal) all;
    SINEW_LIST_OF(sinew_lookout) lookouts;
    uint32_t stamp; // marks the signals that one walk has met

    // While signals are added; in scratch memory.
    const struct sinew_signal_recipe **recipes; // by opcode
    uint32_t *table;
    size_t table_size;
    sinew_provenance source;
} sinew_signals;

static inline size_t sinew_operand_count(const sinew_signal *signal) {
    return signal->kind == SINEW_OPERATION_SIGNAL ? 3 : signal->kind >= SINEW_ZERO_LOOKOUT;
}

void sinew_begin_signals(sinew_signals *signals, sinew_model *model);
sinew_effect sinew_effect_of(const sinew_signals *signals, sinew_opcode opcode);

uint32_t sinew_number_signal(sinew_signals *signals, double number);
uint32_t sinew_cell_signal(sinew_signals *signals, uint32_t cell, bool moving);
// The effect must be known, or the operands hold still. Its lookouts rest while the signal `guard` is 0.
uint32_t sinew_operation_signal(sinew_signals *signals, sinew_opcode opcode, const uint32_t operands[3],
                                uint32_t guard);
// Looks out for the pulses of an operation with that effect.
void sinew_add_peak_lookout(sinew_signals *signals, sinew_opcode opcode, const uint32_t operands[3], uint32_t guard);
sinew_lookout *sinew_add_break_lookout(sinew_signals *signals, const sinew_breaks *breaks, uint32_t operand);

#endif
