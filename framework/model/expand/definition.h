// Definitions: which value each key of each element gets, from its type, its entry, a template and `set`.
#ifndef SINEW_MODEL_EXPAND_DEFINITION_H
#define SINEW_MODEL_EXPAND_DEFINITION_H

#include "model/bind/path.h"

// Makes all the array's definitions. It runs the DECLARE hook once the settings are known.
void sinew_define(sinew_model *model, sinew_array *array);
// Adds a newer definition to the array. A refusal blames `place`, or if that is NULL, the step of a path.
void sinew_add_definition(sinew_model *model, sinew_array *array, sinew_definition definition, const sinew_place *place,
                          const sinew_syntax *step);
bool sinew_is_setting(const sinew_array *array, const char *key);
_Noreturn void sinew_refuse_missing(sinew_model *model, const sinew_array *array, const sinew_field *field);
_Noreturn void sinew_refuse_key(sinew_model *model, const sinew_array *array, const char *key,
                                const sinew_place *place);

// The first definition of `key` in a list, or NULL.
const sinew_definition *sinew_first_with_key(const sinew_definition *list, const char *key);
// The first that also covers an element.
const sinew_definition *sinew_definition_at(sinew_model *model, sinew_array *array, const sinew_definition *list,
                                            const char *key, uint32_t element);
// The value of a setting that all elements must share, or NULL.
const sinew_value *sinew_shared_setting(sinew_model *model, const sinew_array *array, const char *key);

// The binder has the elements for which this definition is the newest.
typedef void sinew_piece_visitor(void *context, const sinew_definition *definition, sinew_binder *binder);
// Visits the pieces of one key, or with `component` >= 0, of one component. Returns by element whether it was in one.
const bool *sinew_each_piece(sinew_model *model, sinew_array *array, const sinew_definition *list, const char *key,
                             int component, sinew_piece_visitor *visit, void *context);

// Large arrays are bound this many elements at a time, which keeps the intermediate results small.
enum { SINEW_CHUNK = 2048 };
sinew_binder sinew_chunk_of(const sinew_binder *binder, size_t first, size_t most);
// Finds the component of each definition that sets one entry of a matrix.
void sinew_place_entries(sinew_model *model, const sinew_variable *variable, sinew_definition *list);

// A type's DEFAULT of one number is for every entry of an array or a matrix, whatever its size.
static inline bool sinew_fills_array(const sinew_variable *variable, const sinew_definition *given, sinew_terms terms) {
    return terms.width == 1 && sinew_is_array(variable->field.shape) && variable->field.fallback &&
           given->value->text == variable->field.fallback;
}

#endif
