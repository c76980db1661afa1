// The sections of a model, and the verb.
#include "schema.h"

#include "step/problem.h"

// clang-format off
static const char *scalar(const char *description, const char *constraints) {
    return text_of(JSON({"description": %s, "type": ["string", "number", "boolean"] %s %s}), quoted(description),
                   *constraints ? "," : "", constraints);
}

static const char *map_of(const char *description, const char *definition) {
    return text_of(JSON({"description": %s, "type": "object", "additionalProperties": {"$ref": %s}}), quoted(description),
                   quoted(text_of("#/definitions/%s", definition)));
}

static const char *run_section(void) {
    _Static_assert(SINEW_RUN_KEY_COUNT == 7, "describe each key of run below");
    words integrators = {0};
    for (size_t k = 0; sinew_integrator_at(k); k++) append(&integrators, sinew_integrator_at(k)->name);
    return text_of(JSON({
        "description": "The span of time, and how to step through it", "type": "object", "additionalProperties": false,
        "properties": {"end": %s, "start": %s, "dt": %s, "rtol": %s, "atol": %s, "seed": %s,
                       "integrator": {"description": "The method: rk4 if dt is given, and otherwise auto", "enum": %s}}}),
        scalar("when the run ends [s]; required", ""),
        scalar("when the run begins [s]", JSON("default": 0)),
        scalar("the step [s]; with error control, the longest step", JSON("exclusiveMinimum": 0)),
        scalar("relative error allowed in a step; not for fixed steps", JSON("exclusiveMinimum": 0, "default": 1e-8)),
        scalar("absolute error allowed in a step; not for fixed steps", JSON("exclusiveMinimum": 0, "default": 1e-10)),
        scalar("the seed of uniform(), normal() and Noise", JSON("default": 0)),
        list_of_quoted(integrators));
}

static const char *component(void) {
    return text_of(JSON({
        "type": "object", "additionalProperties": false,
        "properties": {"params": %s, "modules": %s, "states": %s, "der": %s, "vars": %s,
                       "unknowns": %s, "zero": %s,
                       "links": {"description": "The names of its links to modules outside",
                                 "allOf": [{"$ref": "#/definitions/value"}]}}}),
        map_of("Its inputs, with their defaults; an instance may give a constant or a wire", "value"),
        map_of("Its parts, by name", "module"),
        map_of("Its own states, with their initial values", "value"),
        map_of("The derivative of each state", "value"),
        map_of("Its own constants and wires", "value"),
        map_of("Its own unknowns, with their first guesses", "value"),
        map_of("For each unknown, what is held at zero", "value"));
}

static const char *sections(void) {
    return text_of(JSON(
        "run": %s, "modules": %s, "params": %s, "components": %s, "dimensions": %s,
        "set": {"description": "Paths and their new values, applied after modules from the top down", "type": "object"},
        "include": {"description": "Files to take components from", "type": ["string", "array"], "items": {"type": "string"}}),
        run_section(),
        map_of("The instances, by name", "module"),
        map_of("Named constants: numbers or lists", "value"),
        map_of("New types made of modules", "component"),
        scalar("the length of each vector: 1, 2 or 3; the last axis points up",
               JSON("default": 1, "if": {"type": "number"}, "then": {"enum": [1, 2, 3]})));
}

sinew_status print_schema(sinew_sim *sim, const request *asked) {
    sinew_status status = asked->operands.count ? reported(sim, sinew_load_file(sim, asked->operands.items[0])) : SINEW_OK;
    if (status != SINEW_OK) return status;
    catalogue types = list_types(sim);
    print_indented(text_of(JSON({
        "$schema": %s, "title": "A sinew model", "type": "object", "additionalProperties": false,
        "properties": {%s},
        "allOf": [%s],
        "definitions": {
            "value": {"type": ["string", "number", "boolean", "array"], "items": {"$ref": "#/definitions/value"}},
            "component": %s,
            %s}}),
        quoted("http://json-schema.org/draft-07/schema#"), sections(), make_demands(types), component(), define_keys(types)));
    return SINEW_OK;
}
// clang-format on
