// Unknowns, as the model declares them: inputs that no wire gives, each with a variable that it holds at zero.
#ifndef SINEW_MODEL_NODES_UNKNOWN_H
#define SINEW_MODEL_NODES_UNKNOWN_H

#include "model/table.h"

// Whether what the model gives it is only a first guess.
static inline bool sinew_takes_guess(const sinew_field *field) {
    return field->zero && !field->unless_given && !field->only_with;
}

static inline sinew_variable *sinew_residual_variable(const sinew_variable *unknown) {
    return sinew_variable_named(unknown->table, unknown->field.zero);
}

// The hidden variable that keeps the latest root, in checkpoints too.
static inline sinew_variable *sinew_guess_of(const sinew_variable *unknown) {
    return unknown->table->variables.items[unknown->guess];
}

// Once all values are given. The cells of an unknown then count as wired.
void sinew_mark_unknowns(sinew_model *model);

#endif
