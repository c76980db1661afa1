// Cuts the text of an expression into tokens.
#ifndef SINEW_EXPR_TOKEN_H
#define SINEW_EXPR_TOKEN_H

#include "base/fault.h"
#include "expr/operation.h"

// Each of ( ) [ ] , : . is a kind too, as its own character.
enum { SINEW_TOKEN_END, SINEW_TOKEN_NUMBER, SINEW_TOKEN_NAME, SINEW_TOKEN_OPERATOR };

typedef struct sinew_token {
    int kind;
    sinew_opcode opcode; // of an operator; SINEW_OP_COPY for the other kinds
    size_t offset, length;
    double number;
    bool has_unit; // the parser has added that to its length
} sinew_token;

typedef struct sinew_scanner {
    sinew_fault *fault;
    const sinew_value *value;
    size_t size; // of the value's text
    sinew_token previous, token;
} sinew_scanner;

// Starts on the first token of a text value.
void sinew_scan_start(sinew_scanner *scanner, const sinew_value *value);
// Moves to the next token. Raises an error for what cannot be one.
void sinew_scan(sinew_scanner *scanner);

bool sinew_is_word(const sinew_scanner *scanner, sinew_token token, const char *word);

_Noreturn __attribute__((format(printf, 3, 4))) void sinew_refuse_text(const sinew_scanner *scanner, size_t offset,
                                                                       const char *format, ...);

#endif
