// Tables: the variables and links of a type, and the names of what they store.
#ifndef SINEW_MODEL_TABLE_H
#define SINEW_MODEL_TABLE_H

#include "model/bind/term.h"

// Gives the array its table: its type's, or one of its own if the model names its variables.
void sinew_assign_table(sinew_model *model, sinew_array *array);
// Makes the array's elements rows of its table.
void sinew_add_rows(sinew_model *model, sinew_array *array);
// Declares a variable whose width comes from its value.
sinew_variable *sinew_add_named_variable(sinew_model *model, sinew_array *array, sinew_role role,
                                         const sinew_value *entry);
void sinew_add_equations(sinew_model *model, sinew_array *array, const sinew_value *states,
                         const sinew_value *derivatives, const sinew_value *variables);

void sinew_add_unknowns(sinew_model *model, sinew_array *array, const sinew_value *unknowns, const sinew_value *zeros);

#define SINEW_PAIR_SLOTS "(memory of pairs)"
// Of the hidden variable that goes with an EVERY, AT or WHEN.
const char *sinew_memory_name(sinew_arena *arena, const sinew_field *trigger);
sinew_variable *sinew_variable_named(const sinew_table *table, const char *name);
sinew_link_slot *sinew_link_named(const sinew_table *table, const char *name);
// The table's one-to-many link, or NULL.
sinew_link_slot *sinew_member_link(const sinew_table *table);
// The variables of `target` that the link's ports match, until the next call for this link. NULL if one has no match.
sinew_variable *const *sinew_fit_ports(sinew_link_slot *link, const sinew_table *target);
// The array that the name means inside `parent`, or NULL.
sinew_array *sinew_child_named(sinew_model *model, const sinew_array *parent, const char *name);

// Which of the table's arrays holds an instance.
size_t sinew_place_in_table(const sinew_table *table, uint32_t instance);
// The instance in a row.
sinew_ref sinew_ref_at(const sinew_table *table, uint32_t row);
sinew_ref sinew_target_of(const sinew_model *model, const sinew_array *array, const sinew_link_slot *link,
                          uint32_t element);
// "rack[2].spring". The root's is empty.
const char *sinew_instance_path(sinew_arena *arena, const sinew_array *array, uint32_t element);
// The same in scratch memory.
const char *sinew_ref_path(sinew_model *model, sinew_ref ref);
// That of the instance on which a row of a table with a link to many acts.
const char *sinew_member_path(sinew_model *model, const sinew_table *table, uint32_t row);
// "rack.spring", for the array as a whole.
const char *sinew_array_path(sinew_arena *arena, const sinew_array *array);
// "rack[2].spring.k".
const char *sinew_variable_path(sinew_arena *arena, const sinew_array *array, uint32_t element, const char *name);
// "", ".y", "[4]" or "[1][2]".
const char *sinew_component_suffix(sinew_model *model, sinew_terms shape, uint32_t component);
// The component that "x" and the like name, or -1.
int sinew_axis_named(const char *name, bool quaternion);

#endif
