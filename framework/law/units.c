#include "law/units.h"

#include <string.h>

typedef struct found {
    sinew_dimension unit;
    const char *clash; // the first on the way here, or NULL
} found;

// Whole numbers up to 12 and their inverses, alone or times a power of pi.
static bool is_round(double number) {
    for (int power = -2; power <= 2; power++) {
        const double rest = fabs(number) * pow(M_PI, power), whole = fmax(rest, 1 / rest);
        if (whole < 12.5 && fabs(whole - round(whole)) < 1e-12) return true;
    }
    return false;
}

// A law may scale by what it likes, so only the powers count. Many declare "1" where they mean any unit.
static sinew_dimension dimension_of(const char *unit) {
    sinew_dimension dimension = sinew_declared_dimension(unit);
    if (sinew_has_dimension(dimension)) dimension.certainty = strcmp(unit, "1") == 0 ? SINEW_FACTOR : SINEW_STATED;
    dimension.kind = SINEW_PLAIN_UNIT;
    return dimension;
}

// Tracing joins paths, and so may choose between operands that never meet in the C. With `warily`, such a choice is
// no clash.
static found *follow_graph(const sinew_graph *graph, const sinew_dimension *slots, bool warily, sinew_arena *arena) {
    found *all = SINEW_NEW(arena, found, graph->nodes.count);
    for (size_t k = 0; k < graph->nodes.count; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k], *second = &graph->nodes.items[node->operands[1]];
        if (node->kind == SINEW_GRAPH_INPUT) all[k].unit = slots[node->input];
        if (node->kind == SINEW_GRAPH_NUMBER && is_round(node->number)) all[k].unit.certainty = SINEW_FACTOR;
        if (node->kind != SINEW_GRAPH_OPERATION) continue;
        sinew_dimension operands[3];
        for (int j = 0; j < 3; j++) {
            operands[j] = all[node->operands[j]].unit;
            if (!all[k].clash) all[k].clash = all[node->operands[j]].clash;
        }
        sinew_clash clash = {0};
        all[k].unit = sinew_dimension_of_result(node->opcode, operands,
                                                second->kind == SINEW_GRAPH_NUMBER ? second->number : NAN, &clash);
        if (warily && node->opcode == SINEW_OP_IF) {
            for (int j = 1; j < 3; j++)
                if (!sinew_has_dimension(operands[j]) &&
                    graph->nodes.items[node->operands[j]].kind != SINEW_GRAPH_NUMBER)
                    all[k].unit = (sinew_dimension){0};
        } else if (clash.found && !all[k].clash) {
            all[k].clash = sinew_describe_clash(arena, node->opcode, &clash);
        }
    }
    return all;
}

static const char *check_result(const char *name, sinew_dimension declared, found result, sinew_arena *arena) {
    if (result.clash) return sinew_print(arena, "on the way to '%s', %s", name, result.clash);
    sinew_clash clash = {0};
    sinew_meet(declared, result.unit, &clash);
    return clash.found
               ? sinew_print(arena, "'%s' must be %s, but the law's value is %s", name,
                             sinew_describe_dimension(arena, declared), sinew_describe_dimension(arena, result.unit))
               : NULL;
}

static void check_derivatives(const sinew_type *type, sinew_unit_faults *findings, sinew_arena *arena) {
    const sinew_field *end = type->fields + type->field_count;
    for (const sinew_field *state = type->fields; state < end; state++)
        for (const sinew_field *rate = type->fields; rate < end && state->role == SINEW_STATE; rate++) {
            if (rate->role > SINEW_HELD || strcmp(rate->name, state->derivative) != 0) continue;
            if (!sinew_has_dimension(dimension_of(state->unit))) continue;
            sinew_clash clash = {0};
            const sinew_dimension sides[3] = {dimension_of(state->unit), dimension_of("s")};
            sinew_meet(sinew_dimension_of_result(SINEW_OP_DIVIDE, sides, NAN, &clash), dimension_of(rate->unit),
                       &clash);
            if (clash.found)
                SINEW_APPEND(arena, *findings,
                             sinew_print(arena, "'%s' is the derivative of '%s', so it must be %s, but it is %s",
                                         rate->name, state->name, sinew_describe_dimension(arena, clash.wanted),
                                         sinew_describe_dimension(arena, clash.given)));
        }
}

// By slot, as `read` understands the declared units.
static sinew_dimension *units_of_slots(const sinew_law *law, const char *const *port_units,
                                       sinew_dimension (*read)(const char *), sinew_arena *arena) {
    const sinew_type *type = law->type;
    sinew_dimension *slots = SINEW_NEW(arena, sinew_dimension, type->slot_count);
    slots[0] = read("s");
    for (size_t k = 0; k < type->field_count; k++) {
        const sinew_field *field = &type->fields[k];
        const sinew_dimension unit = read(field->role > SINEW_LINK ? port_units[k] : field->unit);
        for (uint32_t j = 0; j < sinew_slots_of(field, law->dimensions); j++) slots[field->slot + j] = unit;
    }
    return slots;
}

static void check_results(const sinew_law *law, const sinew_dimension *slots, bool warily, sinew_unit_faults *findings,
                          sinew_arena *arena) {
    const sinew_type *type = law->type;
    const found *all = follow_graph(&law->graph, slots, warily, arena);
    const char *link = "";
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->role == SINEW_LINK) link = sinew_print(arena, "%s.", field->name);
        if (!sinew_law_gives(law, field) || field->opposes) continue;
        const char *name = sinew_print(arena, "%s%s", field->role == SINEW_ADD ? link : "", field->name), *line = NULL;
        for (uint32_t j = 0; j < sinew_slots_of(field, law->dimensions) && !line; j++)
            line = check_result(name, slots[field->slot + j], all[law->results[field->slot + j]], arena);
        if (line) SINEW_APPEND(arena, *findings, line);
    }
}

sinew_unit_faults sinew_check_law_units(const sinew_law *law, const char *const *port_units, sinew_arena *arena) {
    sinew_unit_faults findings = {0};
    check_derivatives(law->type, &findings, arena);
    if (sinew_is_traced(law))
        check_results(law, units_of_slots(law, port_units, dimension_of, arena), false, &findings, arena);
    return findings;
}

static sinew_dimension scaled_dimension_of(const char *unit) {
    return unit && strcmp(unit, "1") == 0 ? (sinew_dimension){0} : sinew_declared_dimension(unit);
}

const char *sinew_find_unit_clash(const sinew_law *law, const char *const *port_units, const sinew_dimension *given,
                                  sinew_arena *arena) {
    if (!sinew_is_traced(law)) return NULL;
    sinew_dimension *slots = units_of_slots(law, port_units, scaled_dimension_of, arena);
    for (size_t k = 0; k < law->type->slot_count; k++)
        if (sinew_has_dimension(given[k])) slots[k] = given[k];
    sinew_unit_faults findings = {0};
    check_results(law, slots, true, &findings, arena);
    return findings.count > 0 ? findings.items[0] : NULL;
}
