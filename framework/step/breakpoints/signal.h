// Signals: the values of a model that depend on nothing but the time and on numbers that hold still during a step.
//
// They form one graph of single numbers, in which equal expressions are one signal. Each switch is a detector, which
// keeps its value until its operand next crosses a level, so in between every signal is smooth.
#ifndef SINEW_STEP_BREAKPOINTS_SIGNAL_H
#define SINEW_STEP_BREAKPOINTS_SIGNAL_H

#include "expr/interval.h"
#include "step/switches.h"

typedef enum sinew_signal_kind {
    SINEW_NUMBER_SIGNAL,
    SINEW_CELL_SIGNAL, // a constant input or a held value
    SINEW_TIME_SIGNAL,
    SINEW_OPERATION_SIGNAL,
    // The rest are detectors. These wait for their operand to cross:
    SINEW_ZERO_DETECTOR,
    SINEW_WHOLE_DETECTOR,  // any whole number
    SINEW_HALF_DETECTOR,   // the middle between two
    SINEW_LISTED_DETECTOR, // a value that a module lists
    SINEW_CALLED_DETECTOR, // This one asks a module, whose own values make up the operand.
    SINEW_PEAK_DETECTOR,   // This one waits for a peak of its operand, which is the logarithm of some pulse's height.
} sinew_signal_kind;

// Signals are known by their indices, and come after their operands. These are always there.
enum { SINEW_ZERO_SIGNAL = SINEW_GRAPH_ZERO, SINEW_ALWAYS = SINEW_GRAPH_ONE, SINEW_NO_NUMBER, SINEW_THE_TIME };

typedef struct sinew_signal {
    uint8_t kind;
    bool moving, linear; // between the crossings of its detectors
    uint16_t opcode;     // a detector's value is this operation on its operand and zero
    uint32_t operands[3];
    double value;    // of one that does not move
    uint32_t detail; // a cell, or the index of a detector
    uint32_t stamp, slot;
} sinew_signal;

// Where a detector comes from, for messages.
typedef struct sinew_provenance {
    const struct sinew_node *wire; // or NULL
    uint32_t element;
} sinew_provenance;

typedef struct sinew_detector {
    uint32_t signal;
    sinew_provenance source;
    const sinew_breaks *breaks;
    struct sinew_caller *caller;
    double span; // that the latest search ended with
} sinew_detector;

typedef struct sinew_signals {
    sinew_model *model;
    SINEW_LIST_OF(sinew_signal) all;
    SINEW_LIST_OF(sinew_detector) detectors;
    uint32_t stamp; // marks the signals that one walk has met

    // While signals are added; in scratch memory.
    sinew_graph graph; // with a node for each
    sinew_provenance source;
} sinew_signals;

static inline size_t sinew_operand_count(const sinew_signal *signal) {
    return signal->kind == SINEW_OPERATION_SIGNAL ? 3 : signal->kind >= SINEW_ZERO_DETECTOR;
}

// The struct that a module gets when it is asked for its next break, and the signals that fill it.
typedef struct sinew_caller {
    double *self;
    SINEW_LIST_OF(uint32_t) slots, signals;
} sinew_caller;

// Makes a detector for each jump in the time; for a controlled run, for each kink and pulse too. They are in the
// model's build.
void sinew_expand_switches(sinew_signals *signals, sinew_switches *all);

// ---- For that ----

void sinew_begin_signals(sinew_signals *signals, sinew_model *model);
uint32_t sinew_number_signal(sinew_signals *signals, double number);
uint32_t sinew_cell_signal(sinew_signals *signals, uint32_t cell);
// It must be smooth, or its operands hold still.
uint32_t sinew_operation_signal(sinew_signals *signals, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t c);
// The side of the switch, whose detector rests while the signal `taken` is 0.
uint32_t sinew_detect(sinew_signals *signals, const sinew_graph_switch *own, uint32_t function, uint32_t taken);
sinew_detector *sinew_add_break_detector(sinew_signals *signals, const sinew_breaks *breaks, uint32_t operand);

#endif
