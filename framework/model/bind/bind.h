// Binding: from the syntax of an expression to its terms, for many elements at once.
#ifndef SINEW_MODEL_BIND_BIND_H
#define SINEW_MODEL_BIND_BIND_H

#include "model/bind/path.h"

sinew_terms sinew_bind(const sinew_binder *binder, const sinew_syntax *syntax);
// Parses too.
sinew_terms sinew_bind_value(const sinew_binder *binder, const sinew_value *value);
// Also refuses a value that is not `width` constant numbers in that kind of unit, which is NULL for any.
sinew_terms sinew_bind_constant(const sinew_binder *binder, const sinew_value *value, uint32_t width, const char *unit);
// Refuses a value of another width, and widens a lone 0.
sinew_terms sinew_fit_width(const sinew_binder *binder, sinew_terms terms, uint32_t width, const sinew_value *value);
sinew_terms sinew_repeat(const sinew_binder *binder, sinew_term *term, uint32_t width);

// A binder for every element of an array, which wants shapes and constants.
sinew_binder sinew_binder_for(sinew_model *model, sinew_array *array, const char *key);
// One for a single element.
sinew_binder sinew_binder_at(sinew_model *model, sinew_array *array, uint32_t element, const char *key);
// A constant, evaluated at the top level of the model.
double sinew_model_number(sinew_model *model, const sinew_value *value, const char *unit);

// ---- Between the files that bind ----

// The inside of sum() and its kin, which has an element for each selected instance.
typedef struct sinew_spread {
    const sinew_binder *outer;
    bool discovering; // a first pass, which only finds the selections
    SINEW_LIST_OF(const sinew_syntax *) selections;
    const uint32_t *starts; // by element of `outer`
} sinew_spread;

// An expression bound over its selections, if it has any.
typedef struct sinew_selected {
    sinew_terms terms;
    const sinew_binder *inner; // what the terms are bound for
    const uint32_t *starts;    // by group; NULL if there is no selection
    bool uniform;              // there is one group for all elements
} sinew_selected;

sinew_selected sinew_bind_selected(const sinew_binder *binder, const sinew_syntax *syntax);
// Whether an expression, or what it selects, differs between the binder's elements.
bool sinew_varies(const sinew_binder *binder, const sinew_syntax *syntax);
// For the elements of `spread->outer`, whose selections have been discovered: the sums, of `width` components each, and
// how many terms they have. Returns false if the pairs must be spelled out.
bool sinew_bind_pairs(const sinew_spread *spread, const sinew_syntax *syntax, uint32_t width, sinew_selected *sums);
// NULL unless that part of the formula has been bound apart.
const sinew_terms *sinew_stand_ins_for(const struct sinew_pairing *work, const sinew_syntax *syntax);
sinew_terms sinew_bind_reduction(const sinew_binder *binder, const sinew_syntax *call);
sinew_terms sinew_bind_call(const sinew_binder *binder, const sinew_syntax *call);
sinew_terms sinew_bind_path(const sinew_binder *binder, const sinew_syntax **steps, size_t count);
// Follows a path to the instances whose variable it names, leaving that name as the next step.
sinew_path_walk sinew_walk_to_variable(const sinew_binder *binder, const sinew_syntax **steps, size_t count);
// The targets of a link may differ in type. Gives the array's variable of that name, which must be as wide as `other`.
sinew_variable *sinew_variable_like(sinew_model *model, const sinew_array *array, sinew_variable *other,
                                    const sinew_syntax *name);
// Whether a variable of a module with a one-to-many link has one value, as gravity.g does, or one for each member.
bool sinew_shared_by_members(sinew_model *model, const sinew_array *array, const char *name);
// A list of numbers, or a matrix if its items are lists.
sinew_terms sinew_bind_list(const sinew_binder *binder, const sinew_syntax *list);
// Applies .x, [2] or [1:3] to a vector or list, or picks rows of a matrix.
sinew_terms sinew_bind_postfix(const sinew_binder *binder, sinew_terms terms, const sinew_syntax *step);
// The item or row at an index that changes. Out of range it is NaN, from the operation "(no item)".
sinew_terms sinew_pick_as_it_runs(const sinew_binder *binder, sinew_terms list, const sinew_subscript *subscript);
// Applies an operation component by component.
sinew_terms sinew_bind_operation(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode,
                                 const sinew_terms *operands);
// The columns of that operation's result. Refuses matrices that it cannot combine.
uint32_t sinew_shared_columns(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode,
                              const sinew_terms *operands);
// Either side may be a list: on the left it stands for a row, and on the right for a column.
sinew_terms sinew_multiply_matrices(const sinew_binder *binder, const sinew_syntax *call, sinew_terms a, sinew_terms b);
sinew_terms sinew_bind_transpose(const sinew_binder *binder, const sinew_syntax *call);
// The diagonal of a symmetric 3 by 3 matrix, or else its entries yz, zx and xy. Anything else counts as a diagonal.
sinew_terms sinew_part_of_tensor(const sinew_binder *binder, sinew_terms terms, bool diagonal,
                                 const sinew_value *value);
// "a number", "3 numbers" or "a 2 by 3 matrix".
const char *sinew_describe_shape(sinew_model *model, uint32_t width, uint32_t columns);

#endif
