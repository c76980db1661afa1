// Expressions as trees, before any name has a meaning.
#ifndef SINEW_EXPR_SYNTAX_H
#define SINEW_EXPR_SYNTAX_H

#include "base/arena.h"
#include "expr/operation.h"

#include <sinew/units.h>

typedef enum sinew_syntax_kind {
    SINEW_SYNTAX_NUMBER,    // number, in SI; never negative, unless it is below absolute zero
    SINEW_SYNTAX_NAME,      // name
    SINEW_SYNTAX_FIELD,     // items[0].name
    SINEW_SYNTAX_INDEX,     // items[0][items[1]]
    SINEW_SYNTAX_SLICE,     // items[0][items[1]:items[2]]; a bound left out is NULL, and [*] leaves out both
    SINEW_SYNTAX_CALL,      // name(items...); or with a unit, items[0] in unit
    SINEW_SYNTAX_OPERATION, // opcode over one or two items
    SINEW_SYNTAX_LIST,      // [items...]
} sinew_syntax_kind;

typedef struct sinew_syntax {
    sinew_syntax_kind kind;
    sinew_opcode opcode;
    uint32_t count;   // of items
    uint32_t ordinal; // of a call, among the calls to the same function in the whole value, from 0
    uint32_t height;  // the levels below it
    uint32_t weight;  // the nodes that a walk visits below it
    double number;
    const char *name;
    const sinew_conversion *unit; // or NULL
    const char *unit_text;
    const struct sinew_syntax **items;
    const sinew_value *value; // the text that it came from, and the byte in it to blame: for sinew_place_within()
    size_t offset;
} sinew_syntax;

// Parses text, or a list of such values as a SINEW_SYNTAX_LIST. Raises an error for a map or bad syntax, and for a tree
// too high to walk by recursion. `a < b < c` becomes `a < b and b < c`.
const sinew_syntax *sinew_parse(sinew_arena *arena, const sinew_value *value);

static inline bool sinew_is_conversion(const sinew_syntax *syntax) {
    return syntax->kind == SINEW_SYNTAX_CALL && syntax->unit;
}

static inline const sinew_syntax *sinew_before_conversion(const sinew_syntax *syntax) {
    return sinew_is_conversion(syntax) ? syntax->items[0] : syntax;
}

// Whether it is a number with no unit, with or without a minus.
static inline bool sinew_is_plain_number(const sinew_syntax *syntax) {
    const bool negated = syntax->kind == SINEW_SYNTAX_OPERATION && syntax->opcode == SINEW_OP_NEGATE;
    const sinew_syntax *number = negated ? syntax->items[0] : syntax;
    return number->kind == SINEW_SYNTAX_NUMBER && !number->unit;
}

// `syntax` may be NULL.
bool sinew_mentions_name(const sinew_syntax *syntax);

// Whether an expression could spell this as one name.
bool sinew_is_name(const char *text);

// The value as a SINEW_LIST: text wholly inside brackets is split at its outermost commas, and other text or a map
// becomes a list of one. Among split items, `path: expression` becomes a map with that one entry.
const sinew_value *sinew_as_list(sinew_arena *arena, const sinew_value *value);

#endif
