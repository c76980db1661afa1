#include "model/bind/units.h"

#include "expr/letter.h"
#include "law/units.h"
#include "model/bind/bind.h"
#include "model/declare/value.h"
#include "model/table.h"

// ---- Variables ----

static const sinew_array_unit *own_unit(const sinew_array *array, const sinew_variable *variable) {
    const sinew_array_unit *own = array->units;
    while (own && !sinew_same_text(own->variable, variable->field.name)) own = own->next;
    return own && own->unit ? own : NULL;
}

const char *sinew_unit_of(const sinew_array *array, const sinew_variable *variable) {
    const sinew_array_unit *own = own_unit(array, variable);
    return own ? own->unit : variable->field.unit ? variable->field.unit : "";
}

static sinew_dimension dimension_at(const sinew_array *array, sinew_variable *variable, uint32_t component) {
    const sinew_array_unit *own = own_unit(array, variable);
    if (own) return own->dimension;
    if (!variable->has_dimension) variable->dimension = sinew_declared_dimension(variable->field.unit);
    variable->has_dimension = true;
    return component < variable->dimension_count ? variable->dimensions[component] : variable->dimension;
}

sinew_terms sinew_label_terms(const sinew_binder *binder, sinew_terms terms, const sinew_array *array,
                              sinew_variable *variable) {
    for (uint32_t k = 0; k < terms.width; k++) {
        if (variable->dimension_count) // since placeholders share one term
            terms.at[k] = sinew_duplicate(&binder->model->scratch, terms.at[k], 1, sizeof **terms.at);
        terms.at[k]->unit = dimension_at(array, variable, k);
    }
    return terms;
}

sinew_dimension sinew_common_dimension(sinew_terms terms) {
    sinew_dimension common = terms.at[0]->unit;
    for (size_t k = 1; k < terms.width; k++) {
        const sinew_dimension next = terms.at[k]->unit;
        const bool both = sinew_has_dimension(common) && sinew_has_dimension(next);
        common = sinew_meet(common, next, &(sinew_clash){0});
        if (both && !sinew_has_dimension(common)) break;
    }
    return common;
}

static sinew_dimension kept(sinew_model *model, sinew_dimension dimension) {
    if (dimension.text) dimension.text = sinew_print(&model->build, "%s", dimension.text);
    return dimension;
}

void sinew_adopt_units(sinew_model *model, sinew_variable *variable, sinew_terms terms) {
    const sinew_dimension common = sinew_common_dimension(terms);
    bool alike = true;
    for (size_t k = 0; k < terms.width; k++) alike &= sinew_same_dimension(terms.at[k]->unit, common);
    variable->has_dimension = true;
    variable->dimension = kept(model, common);
    variable->dimension_count = alike ? 0 : terms.width;
    variable->dimensions = alike ? NULL : SINEW_NEW(&model->build, sinew_dimension, terms.width);
    for (size_t k = 0; !alike && k < terms.width; k++) variable->dimensions[k] = kept(model, terms.at[k]->unit);
    variable->field.unit = common.certainty == SINEW_STATED ? sinew_spell_dimension(&model->build, common) : "";
}

static sinew_dimension rate_of(sinew_dimension state) {
    if (!sinew_has_dimension(state)) return (sinew_dimension){0};
    sinew_dimension rate = sinew_dimension_of_result(
        SINEW_OP_DIVIDE, (sinew_dimension[3]){state, sinew_declared_dimension("s")}, NAN, &(sinew_clash){0});
    if (state.kind == SINEW_OF_ANGLES) rate.kind = SINEW_OF_ANGLES;
    return rate;
}

void sinew_derive_units(sinew_model *model, const sinew_variable *state) {
    sinew_variable *rate = state->derivative;
    rate->dimension = rate_of(state->dimension);
    rate->dimension_count = state->dimension_count;
    rate->dimensions = SINEW_NEW(&model->build, sinew_dimension, state->dimension_count);
    for (size_t k = 0; k < state->dimension_count; k++) rate->dimensions[k] = rate_of(state->dimensions[k]);
}

// ---- Refusing ----

// A unit runs on through '*' and '/', and so may have taken in a name of the model's.
static const char *advice_on_names(const sinew_binder *binder, const char *unit) {
    sinew_arena *scratch = &binder->model->scratch;
    for (const char *mark = unit ? strpbrk(unit, "*/") : NULL; mark; mark = strpbrk(mark + 1, "*/")) {
        const char *name = sinew_copy_text(scratch, mark + 1, sinew_word_length(mark + 1));
        if (sinew_same_text(name, "t") || sinew_names_find(binder->model->spec->params, name))
            return sinew_print(scratch,
                               "; in %s, '%s' is a unit, so put spaces around the '%c' if you mean the model's", unit,
                               name, *mark);
    }
    return "";
}

static const char *advice_on(const sinew_binder *binder, const sinew_clash *clash) {
    const sinew_dimension sides[2] = {clash->given, clash->wanted};
    const bool alike = memcmp(sides[0].sixths, sides[1].sixths, sizeof sides->sixths) == 0;
    for (int k = 0; k < 2; k++) {
        if (alike && sides[k].kind == SINEW_UNCONVERTED)
            return sinew_print(
                &binder->model->scratch,
                "; the variable in %s is not held in SI, so it goes only with bare numbers, such as x / 1 %s%s",
                sides[k].text, sides[k].text,
                sides[k].insists ? "" : "; a Table converts its file with 'convert: true'");
        if (alike && sides[k].kind == SINEW_OF_CYCLES)
            return "; Hz counts cycles, and a turn is 2*pi radians, so convert with that factor or write rev/s";
        const char *advice = sides[k].certainty == SINEW_STATED ? advice_on_names(binder, sides[k].text) : "";
        if (*advice) return advice;
        if (sides[k].text && (sinew_same_text(sides[k].text, "C") || sinew_same_text(sides[k].text, "F")) &&
            memcmp(sides[!k].sixths, sinew_declared_dimension("K").sixths, sizeof sides->sixths) == 0)
            return "; degrees are written degC or degF";
    }
    return "";
}

static bool is_temperature_literal(const sinew_syntax *syntax) {
    return syntax->kind == SINEW_SYNTAX_NUMBER && syntax->unit && syntax->unit->offset != 0;
}

static bool is_in_kelvins(sinew_dimension unit) {
    static const int8_t kelvin[SINEW_DIMENSION_COUNT] = {[4] = 6};
    return sinew_has_dimension(unit) && unit.kind == SINEW_PLAIN_UNIT &&
           memcmp(unit.sixths, kelvin, sizeof kelvin) == 0;
}

// Kelvins serve for both. They count as a difference if they are taken from degrees, or are written out, as in T - 5 K.
static bool gives_difference(const sinew_syntax *syntax, sinew_opcode opcode, const sinew_dimension units[3]) {
    if (opcode == SINEW_OP_MULTIPLY || opcode == SINEW_OP_DIVIDE)
        return (units[0].kind == SINEW_DIFFERENCE && !sinew_has_dimension(units[1])) ||
               (units[1].kind == SINEW_DIFFERENCE && !sinew_has_dimension(units[0]) && opcode == SINEW_OP_MULTIPLY);
    if (opcode != SINEW_OP_SUBTRACT) return false;
    const bool is_written = syntax->kind == SINEW_SYNTAX_OPERATION && syntax->items[1]->kind == SINEW_SYNTAX_NUMBER;
    return units[1].kind == SINEW_WITH_OFFSET || (is_in_kelvins(units[0]) && is_in_kelvins(units[1]) && !is_written);
}

sinew_term *sinew_check_operation(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode,
                                  sinew_term *const operands[3], sinew_term *result) {
    sinew_dimension units[3] = {0};
    bool is_new = true;
    for (int k = 0; k < sinew_operations[opcode].arity && operands[k]; k++) {
        units[k] = operands[k]->unit;
        is_new &= result != operands[k];
    }
    sinew_clash clash = {0};
    const double exponent = operands[1] && operands[1]->kind == SINEW_NUMBER ? operands[1]->number : NAN;
    sinew_dimension unit = sinew_dimension_of_result(opcode, units, exponent, &clash);
    if (clash.found)
        sinew_refuse_at(binder->model, syntax, "%s%s", sinew_describe_clash(&binder->model->scratch, opcode, &clash),
                        advice_on(binder, &clash));
    const bool temperatures = units[0].kind == SINEW_WITH_OFFSET && units[1].kind == SINEW_WITH_OFFSET;
    if (temperatures && syntax->kind == SINEW_SYNTAX_OPERATION && opcode == SINEW_OP_ADD &&
        (is_temperature_literal(syntax->items[0]) || is_temperature_literal(syntax->items[1])))
        sinew_refuse_at(binder->model, syntax,
                        "this adds two temperatures; write a difference in K, as in 20 degC + 5 K");
    if (gives_difference(syntax, opcode, units))
        unit.kind = SINEW_DIFFERENCE, unit.text = NULL;
    else if (unit.kind == SINEW_DIFFERENCE && (opcode == SINEW_OP_ADD || opcode == SINEW_OP_SUBTRACT))
        unit.kind = units[units[0].kind == SINEW_DIFFERENCE].kind;
    if (is_new) result->unit = unit;
    return result;
}

sinew_term *sinew_operate_checked(const sinew_binder *binder, const sinew_syntax *syntax, sinew_opcode opcode,
                                  sinew_term *a, sinew_term *b) {
    return sinew_check_operation(binder, syntax, opcode, (sinew_term *[3]){a, b},
                                 sinew_operate(binder, opcode, a, b, NULL));
}

void sinew_check_unit(const sinew_binder *binder, sinew_dimension wanted, const sinew_term *given,
                      const sinew_value *value) {
    sinew_arena *scratch = &binder->model->scratch;
    sinew_clash clash = {0};
    sinew_meet(wanted, given->unit, &clash);
    if (clash.found)
        sinew_refuse(&binder->model->fault, &value->place, "'%s' must be %s, but this is %s%s", binder->key,
                     sinew_describe_dimension(scratch, wanted), sinew_describe_dimension(scratch, given->unit),
                     advice_on(binder, &clash));
}

void sinew_check_units(const sinew_binder *binder, const char *unit, sinew_terms terms, const sinew_value *value) {
    for (size_t k = 0; k < terms.width; k++)
        if (terms.at[k]->unit.certainty == SINEW_STATED)
            sinew_check_unit(binder, sinew_declared_dimension(unit), terms.at[k], value);
}

void sinew_check_given_units(const sinew_binder *binder, sinew_variable *variable, uint32_t first, sinew_terms terms,
                             const sinew_value *value) {
    for (uint32_t k = 0; k < terms.width; k++)
        if (sinew_has_dimension(terms.at[k]->unit))
            sinew_check_unit(binder, dimension_at(binder->array, variable, first + k), terms.at[k], value);
}

// ---- Laws ----

// What the model has given to a variable that takes any unit, for all the elements of an array.
typedef struct sinew_given_unit {
    struct sinew_given_unit *next;
    const sinew_variable *variable;
    sinew_dimension dimension;
} given_unit;

void sinew_note_given_unit(const sinew_binder *binder, const sinew_variable *variable, sinew_terms terms) {
    const sinew_field *field = &variable->field;
    if (!field->slot || field->shape != SINEW_REAL || !sinew_same_text(field->unit ? field->unit : "", "any") ||
        !sinew_has_dimension(terms.at[0]->unit))
        return;
    const given_unit own = {binder->array->given_units, variable, kept(binder->model, terms.at[0]->unit)};
    binder->array->given_units = sinew_duplicate(&binder->model->build, &own, 1, sizeof own);
}

const char **sinew_units_of_ports(sinew_model *model, const sinew_table *table) {
    const char **units = SINEW_NEW(&model->scratch, const char *, table->type->field_count);
    const sinew_link_slot *link = NULL;
    for (size_t k = 0; k < table->type->field_count; k++) {
        const sinew_field *field = &table->type->fields[k];
        if (field->role == SINEW_LINK) link = sinew_link_named(table, field->name);
        if (field->role <= SINEW_LINK || !link) continue;
        const sinew_variable *reached =
            sinew_variable_named(model->graph->tables.items[link->targets[0].table], field->name);
        units[k] = reached ? reached->field.unit : NULL;
    }
    return units;
}

static void check_laws(sinew_model *model, const sinew_array *array, const given_unit *given) {
    const sinew_arena mark = model->scratch;
    const sinew_table *table = array->table;
    const char **ports = sinew_units_of_ports(model, table), *values = "";
    sinew_dimension *slots = SINEW_NEW(&model->scratch, sinew_dimension, table->type->slot_count);
    for (; given; given = given->next) {
        slots[given->variable->field.slot] = given->dimension;
        values = sinew_print(&model->scratch, "; '%s' is %s%s", given->variable->field.name,
                             sinew_describe_dimension(&model->scratch, given->dimension), values);
    }
    const char *clash = sinew_find_unit_clash(table->law, ports, slots, &model->scratch);
    if (!clash) clash = sinew_find_unit_clash(table->init_law, ports, slots, &model->scratch);
    if (clash)
        sinew_refuse(&model->fault, sinew_place_of(array), "the units do not fit the law of %s: %s%s", table->name,
                     clash, values);
    sinew_rewind(&model->scratch, mark);
}

static bool states_unit(const given_unit *given) {
    while (given && given->dimension.certainty != SINEW_STATED && !given->dimension.insists) given = given->next;
    return given != NULL;
}

void sinew_check_units_in_laws(sinew_model *model) {
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        if (!table->law) continue;
        for (size_t j = 0; j < table->arrays.count; j++)
            if (states_unit(table->arrays.items[j]->given_units))
                check_laws(model, table->arrays.items[j], table->arrays.items[j]->given_units);
    }
}

// ---- Binding ----

sinew_terms sinew_bind_number(const sinew_binder *binder, const sinew_syntax *number) {
    sinew_term *term = sinew_number_term(binder, number->number);
    if (number->unit) term->unit = sinew_dimension_from(number->unit, number->unit_text, SINEW_STATED);
    return sinew_scalar(binder, term);
}

sinew_terms sinew_bind_conversion(const sinew_binder *binder, const sinew_syntax *conversion) {
    sinew_model *model = binder->model;
    if (!binder->observing)
        sinew_refuse_at(model, conversion,
                        "'in' converts only what is tracked, measured or printed; for a pure number here, divide by a "
                        "unit, as in x / 1 mm");
    const sinew_conversion *unit = conversion->unit;
    const sinew_dimension wanted = sinew_dimension_from(unit, conversion->unit_text, SINEW_STATED);
    sinew_terms terms = sinew_bind(binder, conversion->items[0]);
    terms.at = sinew_duplicate(&model->scratch, (const void *)terms.at, terms.width, sizeof(sinew_term *));
    for (size_t k = 0; k < terms.width && !terms.unknown; k++) {
        sinew_term *term = terms.at[k];
        sinew_clash clash = {0};
        sinew_meet(wanted, term->unit, &clash);
        if (clash.found)
            sinew_refuse_at(model, conversion, "this is %s, so it cannot be shown in %s%s",
                            sinew_describe_dimension(&model->scratch, term->unit), conversion->unit_text,
                            advice_on(binder, &clash));
        if (unit->offset != 0 && term->unit.kind == SINEW_DIFFERENCE)
            sinew_refuse_at(
                model, conversion,
                "this is a difference of temperatures, and %s would show it as a temperature; show it in K, "
                "or in degR for degrees Fahrenheit",
                conversion->unit_text);
        if (sinew_is_si(unit)) continue;
        term = sinew_operate(binder, SINEW_OP_SUBTRACT, term, sinew_number_term(binder, unit->offset), NULL);
        term = sinew_operate(binder, SINEW_OP_MULTIPLY, term, sinew_number_term(binder, unit->denominator), NULL);
        terms.at[k] = sinew_operate(binder, SINEW_OP_DIVIDE, term, sinew_number_term(binder, unit->numerator), NULL);
    }
    return terms;
}
