// Checking units while binding. Each term carries what is known of its own, so a run pays nothing.
#ifndef SINEW_MODEL_BIND_UNITS_H
#define SINEW_MODEL_BIND_UNITS_H

#include "model/bind/term.h"

// What SINEW_BUILD has said of the unit of a variable in one array.
typedef struct sinew_array_unit {
    struct sinew_array_unit *next;
    const char *variable, *unit;
    sinew_dimension dimension;
} sinew_array_unit;

// The unit that the variable's numbers are in, or "".
const char *sinew_unit_of(const sinew_array *array, const sinew_variable *variable);
// Gives the variable's units to new terms for all its components, and returns them.
sinew_terms sinew_label_terms(const sinew_binder *binder, sinew_terms terms, const sinew_array *array,
                              sinew_variable *variable);
// A variable that the model names takes the units of its value.
void sinew_adopt_units(sinew_model *model, sinew_variable *variable, sinew_terms terms);
void sinew_derive_units(sinew_model *model, const sinew_variable *state);
// What all the components agree on.
sinew_dimension sinew_common_dimension(sinew_terms terms);

// Gives its unit to the new `result` of an operation, and refuses operands that clash. Returns the result.
sinew_term *sinew_check_operation(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode,
                                  sinew_term *const operands[3], sinew_term *result);
// sinew_operate(), and then that.
sinew_term *sinew_operate_checked(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode,
                                  sinew_term *a, sinew_term *b);
// Refuses a value that is not in the unit wanted.
void sinew_check_unit(const sinew_binder *binder, sinew_dimension wanted, const sinew_term *given,
                      const sinew_value *value);
void sinew_check_units(const sinew_binder *binder, const char *unit, sinew_terms terms, const sinew_value *value);
// The same for a variable's components, from `first` on.
void sinew_check_given_units(const sinew_binder *binder, sinew_variable *variable, uint32_t first, sinew_terms terms,
                             const sinew_value *value);

// Keeps the unit of a value for all the elements, if its variable takes any.
void sinew_note_given_unit(const sinew_binder *binder, const sinew_variable *variable, sinew_terms terms);
// Refuses a module whose law combines those where they do not fit.
void sinew_check_units_in_laws(sinew_model *model);
// By field, in scratch memory: the unit of what a port reaches from the first row, or NULL.
const char **sinew_units_of_ports(sinew_model *model, const sinew_table *table);

sinew_terms sinew_bind_number(const sinew_binder *binder, const sinew_syntax *number);
// `value in unit`.
sinew_terms sinew_bind_conversion(const sinew_binder *binder, const sinew_syntax *conversion);

#endif
