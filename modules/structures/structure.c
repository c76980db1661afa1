#include "structure.h"

sinew_structure sinew_begin_bodies(sinew_module *module, size_t bodies) {
    sinew_structure structure = {.module = module, .dimensions = sinew_dimensions(module)};
    structure.bodies = sinew_add_children(module, "body", bodies);
    structure.positions = sinew_local(structure.bodies, "layout", (size_t)structure.dimensions);
    sinew_default(structure.bodies, "s", "layout");
    sinew_overrule(structure.bodies, "m", "0", "pin");
    sinew_overrule(structure.bodies, "v", "0", "pin");
    return structure;
}

sinew_structure sinew_begin_structure(sinew_module *module, double bodies, double springs, const sinew_place *place) {
    if (bodies > INT32_MAX || springs > INT32_MAX)
        sinew_fail(module, place, "%.15g bodies and %.15g springs are too many: the limit is %d of each", bodies,
                   springs, INT32_MAX);
    sinew_structure structure = sinew_begin_bodies(module, (size_t)bodies);
    structure.springs = sinew_add_children(module, "spring", (size_t)springs);
    structure.lengths = sinew_local(structure.springs, "layout", 1);
    structure.b0 = sinew_join(structure.springs, "b0", structure.bodies);
    structure.b1 = sinew_join(structure.springs, "b1", structure.bodies);
    sinew_borrow(structure.springs, "layout0", "b0", "layout");
    sinew_borrow(structure.springs, "layout1", "b1", "layout");
    sinew_default(structure.springs, "l0", "layout");
    return structure;
}

void sinew_place_body(sinew_structure *structure, vec position) {
    // Springs square their ends' separation, so the square has to be finite too.
    if (!isfinite(4 * dot(position, position)))
        sinew_fail(structure->module, NULL, "body[%zu] lies too far out to compute with", structure->placed);
    double *numbers = structure->positions + structure->placed++ * (size_t)structure->dimensions;
    numbers[0] = position.x;
    if (structure->dimensions > 1) numbers[1] = position.y;
    if (structure->dimensions > 2) numbers[2] = position.z;
}

static vec vector_of(const double *numbers, int dimensions) {
    return (vec){numbers[0], dimensions > 1 ? numbers[1] : 0, dimensions > 2 ? numbers[2] : 0, dimensions};
}

vec sinew_position_of(const sinew_structure *structure, size_t body) {
    return vector_of(structure->positions + body * (size_t)structure->dimensions, structure->dimensions);
}

void sinew_join_bodies(sinew_structure *structure, size_t b0, size_t b1) {
    size_t spring = structure->joined++;
    structure->b0[spring] = (uint32_t)b0;
    structure->b1[spring] = (uint32_t)b1;
    // The same arithmetic as Spring's, so that a spring whose bodies have not moved is exactly at rest.
    structure->lengths[spring] = norm(sub(sinew_position_of(structure, b1), sinew_position_of(structure, b0)));
}

vec sinew_read_vector(sinew_module *module, const sinew_value *value) {
    int dimensions = sinew_dimensions(module);
    double numbers[3] = {0};
    if (value) sinew_expect_unit(module, value, "m");
    if (value) sinew_numbers(module, value, numbers, (size_t)dimensions);
    return vector_of(numbers, dimensions);
}

void sinew_read_factors(sinew_module *module, const sinew_value *value, double factors[3]) {
    bool single = sinew_count_numbers(module, value) == 1;
    factors[0] = factors[1] = factors[2] = single ? sinew_number(module, value) : 1;
    if (!single) sinew_numbers(module, value, factors, (size_t)sinew_dimensions(module));
}

vec sinew_transform(vec origin, const double factors[3], const double point[3]) {
    return add(origin, vec_like(origin, factors[0] * point[0], factors[1] * point[1], factors[2] * point[2]));
}

bool sinew_has_single_form(sinew_module *module, const char *single, const char *first, const char *second) {
    const sinew_value *alone = sinew_setting(module, single);
    const sinew_value *one = sinew_setting(module, first), *other = sinew_setting(module, second);
    const sinew_value *either = one ? one : other;
    if (!alone && !either)
        sinew_fail(module, NULL, "%s needs '%s' and '%s', or '%s'", sinew_path(module), first, second, single);
    if (alone && either)
        sinew_fail(module, &either->place, "give '%s' and '%s', or '%s', but not both", first, second, single);
    if (either && !(one && other))
        sinew_fail(module, &either->place, "'%s' needs '%s' as well", one ? first : second, one ? second : first);
    return alone != NULL;
}
