// What is known of the unit of a value, and what the table of operations makes of that.
#ifndef SINEW_EXPR_DIMENSION_H
#define SINEW_EXPR_DIMENSION_H

#include "base/arena.h"
#include "expr/operation.h"

#include <sinew/units.h>

typedef enum sinew_certainty {
    SINEW_ANY_UNIT, // a bare number, or a product with one
    SINEW_FACTOR,   // pi or an index: a pure number in a product, and a bare one elsewhere
    SINEW_DECLARED, // it follows from what modules declare, and two such may disagree
    SINEW_STATED,   // it follows from a unit that the model states
} sinew_certainty;

// What the powers do not show, though confusing it gives a wrong number. A product forgets it.
typedef enum sinew_unit_kind {
    SINEW_PLAIN_UNIT,
    SINEW_OF_ANGLES,
    SINEW_OF_CYCLES,
    SINEW_WITH_OFFSET,
    SINEW_DIFFERENCE,  // of two temperatures; a bare factor keeps this
    SINEW_UNCONVERTED, // the value is held in a unit that is not SI
} sinew_unit_kind;

enum { SINEW_DIMENSION_COUNT = SINEW_BASE_UNITS - 1 }; // a radian is a pure number

// All zero is a bare number.
typedef struct sinew_dimension {
    int8_t sixths[SINEW_DIMENSION_COUNT]; // of each power, so that square and cube roots are exact
    uint8_t certainty : 2, kind : 3;
    bool insists : 1; // it is not SI, and clashes with another scale of its quantity even where nothing is stated
    const char *text; // the unit as it was written, or NULL
} sinew_dimension;

extern const sinew_dimension sinew_pure_dimension;

sinew_dimension sinew_dimension_from(const sinew_conversion *unit, const char *text, sinew_certainty certainty);
// Of a variable's unit, which may be NULL or not understood.
sinew_dimension sinew_declared_dimension(const char *unit);

static inline bool sinew_has_dimension(sinew_dimension a) {
    return a.certainty >= SINEW_DECLARED;
}

bool sinew_same_dimension(sinew_dimension a, sinew_dimension b);

// Two units that must agree and do not.
typedef struct sinew_clash {
    bool found;
    sinew_dimension wanted, given;
} sinew_clash;

// The unit of a value that must be in both. They clash only if one of them is stated.
sinew_dimension sinew_meet(sinew_dimension wanted, sinew_dimension given, sinew_clash *clash);
// `exponent` is the value of the second operand, or NaN if that changes.
sinew_dimension sinew_dimension_of_result(sinew_opcode opcode, const sinew_dimension operands[3], double exponent,
                                          sinew_clash *clash);

// The SI unit of that kind: "N/m" for kN/mm.
const char *sinew_spell_dimension(sinew_arena *arena, sinew_dimension dimension);
// "in mm", or "a pure number".
const char *sinew_describe_dimension(sinew_arena *arena, sinew_dimension dimension);
// "'+' cannot combine mm with s".
const char *sinew_describe_clash(sinew_arena *arena, sinew_opcode opcode, const sinew_clash *clash);

#endif
