// modelDescription.xml, for either version of FMI.
#include "export.h"

#include <iconv.h>

typedef struct writer {
    sinew_arena *arena, *scratch;
    const sinew_recipe *recipe;
    bool is_third; // FMI 3.0, in which a list is one variable
    SINEW_LIST_OF(char) text;
} writer;

static void put(writer *out, const char *text) {
    for (; *text; text++) SINEW_APPEND(out->arena, out->text, *text);
}

__attribute__((format(printf, 2, 3))) static void print(writer *out, const char *format, ...) {
    const sinew_arena mark = *out->scratch;
    va_list arguments;
    va_start(arguments, format);
    put(out, sinew_print_list(out->scratch, format, arguments));
    va_end(arguments);
    sinew_rewind(out->scratch, mark);
}

// Left out if there is no text.
static void put_attribute(writer *out, const char *name, const char *text) {
    if (!text || !*text) return;
    print(out, " %s=\"", name);
    for (; *text; text++)
        if (strchr("&<>\"", *text))
            print(out, "&#%d;", *text);
        else
            SINEW_APPEND(out->arena, out->text, (unsigned char)*text < ' ' ? ' ' : *text);
    put(out, "\"");
}

static void put_numbers(writer *out, const char *name, const double *numbers, size_t count) {
    print(out, " %s=\"", name);
    for (size_t k = 0; k < count; k++) {
        char text[SINEW_NUMBER_SIZE + 1];
        *sinew_print_number(text, sinew_shown_start(numbers[k])) = '\0';
        put(out, k > 0 ? " " : "");
        put(out, text);
    }
    put(out, "\"");
}

// ---- The model as a whole ----

static void put_capabilities(writer *out, const char *identifier, double fixed_step) {
    print(out, "  <CoSimulation modelIdentifier=\"%s\" canHandleVariableCommunicationStepSize=\"true\"", identifier);
    const char *state = out->is_third ? "State" : "state", *can = out->recipe->offers_states ? "true" : "false";
    print(out, " canGetAndSetFMU%s=\"%s\" canSerializeFMU%s=\"%s\"", state, can, state, can);
    put(out, out->is_third ? " mightReturnEarlyFromDoStep=\"true\"" : " canNotUseMemoryManagementFunctions=\"true\"");
    if (out->is_third && fixed_step > 0) put_numbers(out, "fixedInternalStepSize", &fixed_step, 1);
    put(out, "/>\n");
}

// Modules also write "1" for a signal of any kind, which a host must be free to connect to volts or metres.
static const char *unit_of(const sinew_fmu_variable *variable) {
    const char *unit = variable->unit;
    return unit && *unit && !sinew_same_text(unit, "any") && !sinew_same_text(unit, "1") ? unit : NULL;
}

// There is always one, for the time.
static void put_units(writer *out) {
    sinew_name *seen = NULL;
    put(out, "  <UnitDefinitions>\n");
    for (size_t k = 0; k < out->recipe->variables.count; k++) {
        const char *unit = unit_of(&out->recipe->variables.items[k]);
        if (!unit || sinew_names_find(seen, unit)) continue;
        sinew_names_add(out->arena, &seen, SINEW_NEW(out->arena, sinew_name, 1), unit);
        const char *base = sinew_base_unit(out->arena, unit);
        put(out, "    <Unit");
        put_attribute(out, "name", unit);
        if (base) print(out, "><BaseUnit%s/></Unit", base);
        put(out, base ? ">\n" : "/>\n");
    }
    put(out, "  </UnitDefinitions>\n");
}

// The step is that of a Tracker's rows.
static void put_experiment(writer *out, double fixed_step) {
    const sinew_recipe *recipe = out->recipe;
    const double step = fixed_step > 0 ? fixed_step : (recipe->end - recipe->start) / 1000;
    put(out, "  <DefaultExperiment");
    put_numbers(out, "startTime", &recipe->start, 1);
    if (isfinite(recipe->end)) put_numbers(out, "stopTime", &recipe->end, 1);
    if (recipe->controlled) put_numbers(out, "tolerance", &recipe->rtol, 1);
    if (step > 0 && isfinite(step)) put_numbers(out, "stepSize", &step, 1);
    put(out, "/>\n");
}

// ---- Variables ----

static const struct {
    const char *attributes;
    bool has_start;
} causalities[] = {
    [SINEW_FMU_TIME] = {"causality=\"independent\" variability=\"continuous\"", false},
    [SINEW_FMU_PARAMETER] = {"causality=\"parameter\" variability=\"fixed\" initial=\"exact\"", true},
    [SINEW_FMU_CALCULATED] = {"causality=\"calculatedParameter\" variability=\"fixed\" initial=\"calculated\"", false},
    [SINEW_FMU_INPUT] = {"causality=\"input\" variability=\"continuous\"", true},
    [SINEW_FMU_OUTPUT] = {"causality=\"output\" variability=\"continuous\" initial=\"calculated\"", false},
};

// The variable as a whole, or in FMI 2.0 one number of it.
static void put_variable(writer *out, const sinew_fmu_variable *variable, uint32_t item) {
    const bool is_list = variable->width > 1;
    put(out, out->is_third ? "    <Float64" : "    <ScalarVariable");
    put_attribute(out, "name",
                  is_list && !out->is_third ? sinew_print(out->scratch, "%s[%u]", variable->name, item)
                                            : variable->name);
    print(out, " valueReference=\"%u\" %s", variable->first + item, causalities[variable->causality].attributes);
    put_attribute(out, "description", variable->doc);
    put(out, out->is_third ? "" : "><Real");
    put_attribute(out, "unit", unit_of(variable));
    if (causalities[variable->causality].has_start)
        put_numbers(out, "start", &out->recipe->starts.items[variable->first + item],
                    out->is_third ? variable->width : 1);
    if (out->is_third && is_list)
        print(out, "><Dimension start=\"%u\"/></Float64>\n", variable->width);
    else
        put(out, out->is_third ? "/>\n" : "/></ScalarVariable>\n");
}

static uint32_t entries_of(const writer *out, const sinew_fmu_variable *variable) {
    return out->is_third ? 1 : variable->width;
}

// FMI 2.0 counts the variables from 1.
static void put_reference(writer *out, uint32_t reference) {
    const bool is_first = out->text.items[out->text.count - 1] == '"';
    print(out, "%s%u", is_first ? "" : " ", reference + !out->is_third);
}

// The states are hidden, so any output may move with the time. Any parameter may count too, and only between the steps
// of FMI 2.0 is it no known. The references ascend, as that version demands.
static void put_dependencies(writer *out, const sinew_fmu_variable *unknown, bool initial) {
    put(out, " dependencies=\"");
    if (unknown->causality == SINEW_FMU_OUTPUT) put_reference(out, 0);
    for (size_t k = 0; k < unknown->inputs[initial].count; k++) put_reference(out, unknown->inputs[initial].items[k]);
    for (size_t k = 0; (initial || out->is_third) && k < out->recipe->variables.count; k++) {
        const sinew_fmu_variable *known = &out->recipe->variables.items[k];
        if (known->causality == SINEW_FMU_OUTPUT) break; // they come last
        for (uint32_t item = 0; known->causality == SINEW_FMU_PARAMETER && item < entries_of(out, known); item++)
            put_reference(out, known->first + item);
    }
    put(out, "\"");
}

static void put_unknowns(writer *out, const char *element, bool initial) {
    bool any = false;
    for (size_t k = 0; k < out->recipe->variables.count; k++) {
        const sinew_fmu_variable *variable = &out->recipe->variables.items[k];
        if (variable->causality != SINEW_FMU_OUTPUT && !(initial && variable->causality == SINEW_FMU_CALCULATED))
            continue;
        if (!out->is_third && !any) print(out, "    <%ss>\n", element);
        for (uint32_t item = 0; item < entries_of(out, variable); item++) {
            if (out->is_third)
                print(out, "    <%s valueReference=\"%u\"", element, variable->first);
            else
                print(out, "      <Unknown index=\"%u\"", variable->first + item + 1);
            put_dependencies(out, variable, initial);
            put(out, "/>\n");
        }
        any = true;
    }
    if (!out->is_third && any) print(out, "    </%ss>\n", element);
}

static void put_variables(writer *out) {
    put(out, "  <ModelVariables>\n");
    for (size_t k = 0; k < out->recipe->variables.count; k++)
        for (uint32_t item = 0; item < entries_of(out, &out->recipe->variables.items[k]); item++)
            put_variable(out, &out->recipe->variables.items[k], item);
    put(out, "  </ModelVariables>\n  <ModelStructure>\n");
    put_unknowns(out, "Output", false);
    put_unknowns(out, "InitialUnknown", true);
    put(out, "  </ModelStructure>\n");
}

static void check_encoding(const writer *out) {
    size_t left = out->text.count, room = left;
    char *text = out->text.items, *copy = SINEW_NEW(out->scratch, char, room);
    iconv_t decoder = iconv_open("UTF-8", "UTF-8");
    if ((intptr_t)decoder == -1) sinew_out_of_memory(out->arena->fault);
    iconv(decoder, &text, &left, &copy, &room);
    iconv_close(decoder);
    if (left > 0) sinew_refuse(out->arena->fault, NULL, "the name, unit or description of a variable is not UTF-8");
}

const char *sinew_describe_fmu(sinew_sim *sim, const sinew_recipe *recipe, const char *identifier) {
    writer out = {
        .arena = &sim->model.arena, .scratch = &sim->model.scratch, .recipe = recipe, .is_third = recipe->fmi == 3};
    const double fixed_step = recipe->controlled ? 0 : sim->model.run.dt;
    print(&out,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<fmiModelDescription fmiVersion=\"%u.0\" modelName=\"%s\" "
          "%s=\"%s\" generationTool=\"sinew %s\" variableNamingConvention=\"flat\">\n",
          recipe->fmi, identifier, out.is_third ? "instantiationToken" : "guid", recipe->token, recipe->version);
    put_capabilities(&out, identifier, fixed_step);
    put_units(&out);
    put(&out, "  <LogCategories>\n    <Category name=\"logStatusError\"/>\n    <Category name=\"logEvents\"/>\n"
              "  </LogCategories>\n");
    put_experiment(&out, fixed_step);
    put_variables(&out);
    put(&out, "</fmiModelDescription>\n");
    check_encoding(&out);
    SINEW_APPEND(out.arena, out.text, '\0');
    return out.text.items;
}
