// The operators and functions that act on plain numbers, singly and over columns.
#ifndef SINEW_EXPR_OPERATION_H
#define SINEW_EXPR_OPERATION_H

#include <math.h>
#include <sinew/descriptor.h>

typedef enum sinew_opcode {
    SINEW_OP_COPY,
    SINEW_OP_NEGATE,
    SINEW_OP_ADD,
    SINEW_OP_SUBTRACT,
    SINEW_OP_MULTIPLY,
    SINEW_OP_DIVIDE,
    SINEW_OP_MODULO,
    SINEW_OP_POWER,
    SINEW_OP_LESS,
    SINEW_OP_LESS_EQUAL,
    SINEW_OP_GREATER,
    SINEW_OP_GREATER_EQUAL,
    SINEW_OP_EQUAL,
    SINEW_OP_NOT_EQUAL,
    SINEW_OP_AND,
    SINEW_OP_OR,
    SINEW_OP_NOT,
    SINEW_OP_IF,
    SINEW_OP_MIN,
    SINEW_OP_MAX,
    // Only laws in C and derivatives use these. In C, a comparison with NaN is false.
    SINEW_OP_C_LESS,
    SINEW_OP_C_LESS_EQUAL,
    SINEW_OP_C_EQUAL,
    SINEW_OP_SMALLER,
    SINEW_OP_LARGER,
    SINEW_OP_INVERSE,
    SINEW_OP_INVERSE_SQUARE,
    SINEW_OP_ROUGH_INVERSE_ROOT,
    SINEW_OP_SINE,
    SINEW_OP_COSINE,
    SINEW_OP_SINE_OF_TURNS,
    SINEW_OP_EXPONENTIAL,
    SINEW_OP_DIGAMMA,
    // Models call these by name.
    SINEW_OP_SQRT,
    SINEW_OP_ABS,
    SINEW_OP_FIRST_FUNCTION, // the rest are known by name alone
} sinew_opcode;

// Operands past the operation's arity are ignored, but must point somewhere. `out` may be one of the operands.
typedef void sinew_column_function(size_t count, double *out, const double *a, const double *b, const double *c);

// How an operation's result can leap while its operands do not.
typedef enum sinew_jump_kind {
    SINEW_NO_JUMP,
    SINEW_COMPARISON,
    SINEW_STAIRS,   // at whole numbers, or halfway between
    SINEW_SAWTOOTH, // where the second operand divides the first
    SINEW_OTHER_JUMP,
} sinew_jump_kind;

// How a smooth operation can make a narrow pulse, or its edge, out of something broad.
typedef enum sinew_pulse_kind {
    SINEW_NO_PULSE,
    SINEW_PULSE_OF_EXPONENTIAL,
    SINEW_PULSE_OF_EDGE, // it turns where its operand is small
    SINEW_PULSE_OF_POWER,
    SINEW_PULSE_OF_QUOTIENT,
    SINEW_PULSE_OF_WAVE, // none, but readings a period apart would not show it
} sinew_pulse_kind;

// The rule of interval.c that bounds an operation.
typedef enum sinew_enclosure {
    SINEW_NO_ENCLOSURE,
    SINEW_ENCLOSE_NEGATION,
    SINEW_ENCLOSE_SUM,
    SINEW_ENCLOSE_DIFFERENCE,
    SINEW_ENCLOSE_PRODUCT,
    SINEW_ENCLOSE_QUOTIENT,
    SINEW_ENCLOSE_POWER, // the exponent must hold still
    SINEW_ENCLOSE_MAGNITUDE,
    SINEW_ENCLOSE_SINE,
    SINEW_ENCLOSE_COSINE,
    SINEW_ENCLOSE_TANGENT,
    SINEW_ENCLOSE_ANGLE,
    SINEW_ENCLOSE_MONOTONE, // within its domain it is, as is its slope, on either side of zero
} sinew_enclosure;

typedef struct sinew_interval {
    double low, high;
} sinew_interval;

// A unit, as powers of two free ones. A power of NaN stands for the value of the second operand.
typedef struct sinew_unit_powers {
    double of_first, of_second;
} sinew_unit_powers;

typedef struct sinew_operation {
    const char *name; // "+", "atan2"
    int arity;
    double (*scalar)(double a, double b, double c);
    sinew_column_function *columns[SINEW_ISA_COUNT]; // the same bits as `scalar`
    const char *law; // in C, of a, b and c; NULL if it calls a library, whose result the compiler might round otherwise
    const char *partials[3];                       // expressions of a, b, c and the result y
    double (*slope)(double a, double b, double c); // the first of those, compiled
    const char *boundary;                          // such an expression, which is zero at a jump or a kink; or NULL
    const char *pieces;         // itself, in comparisons, stairs and operations that have an enclosure; or NULL
    sinew_unit_powers units[4]; // of the result, and then of a, b and c
    sinew_jump_kind jump;
    sinew_pulse_kind pulse;
    sinew_enclosure enclosure;
    sinew_interval domain; // for SINEW_ENCLOSE_MONOTONE
} sinew_operation;

extern const sinew_operation sinew_operations[]; // indexed by opcode
extern const size_t sinew_operation_count;

static inline bool sinew_is_comparison(sinew_opcode opcode) {
    return opcode >= SINEW_OP_LESS && opcode <= SINEW_OP_NOT_EQUAL;
}

// Unlike fmin and fmax, these let a NaN through, so that it is reported instead of hidden.
static inline double sinew_minimum(double a, double b) {
    return isnan(b) ? b : b < a ? b : a;
}

static inline double sinew_maximum(double a, double b) {
    return isnan(b) ? b : a < b ? b : a;
}

// A comparison with NaN is neither true nor false.
static inline double sinew_verdict(bool holds, double a, double b) {
    const double truth = holds ? 1.0 : 0.0;
    return isunordered(a, b) ? (double)NAN : truth;
}

static inline double sinew_choice(double condition, double yes, double no) {
    const double chosen = condition != 0 ? yes : no;
    return isnan(condition) ? (double)NAN : chosen;
}

// Its opcode, or else the count of operations. An arity of 0 is any.
size_t sinew_find_operation(const char *name, int arity);

// It must exist.
static inline sinew_opcode sinew_function_named(const char *name) {
    return (sinew_opcode)sinew_find_operation(name, 0);
}

static inline sinew_jump_kind sinew_jump_of(sinew_opcode opcode) {
    return sinew_operations[opcode].jump;
}

enum { SINEW_HIGH_POWER = 4 };

static inline bool sinew_is_high_power(sinew_opcode opcode, double exponent) {
    return sinew_operations[opcode].pulse == SINEW_PULSE_OF_POWER && fabs(exponent) >= SINEW_HIGH_POWER;
}

// One operation on single numbers.
typedef struct sinew_instruction {
    sinew_opcode opcode;
    double *out;
    const double *a, *b, *c;
} sinew_instruction;

typedef struct sinew_scalar_program {
    const sinew_instruction *instructions;
    size_t count;
} sinew_scalar_program;

void sinew_run_scalar_program(const void *program);

#endif
