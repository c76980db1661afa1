// What Chain, Grid and Mesh share. Each only says where its bodies are and which of them its springs join.
#ifndef SINEW_STRUCTURES_STRUCTURE_H
#define SINEW_STRUCTURES_STRUCTURE_H

#include <sinew/module.h>
#include <sinew/units.h>

#define SINEW_STRUCTURE_SETTINGS SINEW_STRUCTURE_SETTINGS_WITH(SUPPLIES(b0, b1, l0))
#define SINEW_STRUCTURE_SETTINGS_WITH(...)                                                                             \
    TEMPLATE(body, Body, "the values of each body, `m` among them; sees i, last and layout", INSISTS_ON(m),            \
             SUPPLIES(s)),                                                                                             \
        TEMPLATE(spring, Spring, "the values of each spring; sees i, last, layout, layout0 and layout1", __VA_ARGS__), \
        SETTING(pin, "a condition on the names that `body` sees; where it holds, m and v are 0")

typedef struct sinew_structure {
    sinew_module *module;
    sinew_children *bodies, *springs;
    int dimensions;
    size_t placed, joined;
    double *positions, *lengths;
    uint32_t *b0, *b1;
} sinew_structure;

// The counts are doubles so that products of counts cannot wrap. Ones that are too large are reported at `place`.
sinew_structure sinew_begin_structure(sinew_module *module, double bodies, double springs, const sinew_place *place);
// The same with no array of springs.
sinew_structure sinew_begin_bodies(sinew_module *module, size_t bodies);
// These lay out the next body and the next spring. A spring's bodies must have been placed.
void sinew_place_body(sinew_structure *structure, vec position);
void sinew_join_bodies(sinew_structure *structure, size_t b0, size_t b1);

// Of a body that has been placed.
vec sinew_position_of(const sinew_structure *structure, size_t body);

// Zero if `value` is NULL.
vec sinew_read_vector(sinew_module *module, const sinew_value *value);
// One number for all axes, or a list with one for each.
void sinew_read_factors(sinew_module *module, const sinew_value *value, double factors[3]);
// origin + factors*point, axis by axis.
vec sinew_transform(vec origin, const double factors[3], const double point[3]);
// Fails unless the module gives either the setting `single`, or both `first` and `second`. True for the former.
bool sinew_has_single_form(sinew_module *module, const char *single, const char *first, const char *second);

#endif
