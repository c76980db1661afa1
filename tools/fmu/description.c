// modelDescription.xml, for either version of FMI.
#include "export.h"

#include <iconv.h>

typedef struct writer {
    fmu_scope *scope;
    const sinew_recipe *recipe;
    bool is_third; // FMI 3.0, in which a list is one variable
    FMU_LIST_OF(char) text;
} writer;

static void put(writer *out, const char *text) {
    for (; *text; text++) FMU_APPEND(out->scope, out->text, *text);
}

__attribute__((format(printf, 2, 3))) static void print(writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put(out, fmu_print_list(out->scope, format, arguments));
    va_end(arguments);
}

// Left out if there is no text.
static void put_attribute(writer *out, const char *name, const char *text) {
    if (!text || !*text) return;
    print(out, " %s=\"", name);
    for (; *text; text++)
        if (strchr("&<>\"", *text))
            print(out, "&#%d;", *text);
        else
            FMU_APPEND(out->scope, out->text, (unsigned char)*text < ' ' ? ' ' : *text);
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
    const char *state = out->is_third ? "State" : "state", *can = out->recipe->unsaved ? "false" : "true";
    print(out, " canGetAndSetFMU%s=\"%s\" canSerializeFMU%s=\"%s\"", state, can, state, can);
    put(out, out->is_third ? " mightReturnEarlyFromDoStep=\"true\"" : " canNotUseMemoryManagementFunctions=\"true\"");
    if (out->recipe->indirect_outputs == 0)
        put(out, out->is_third ? " providesDirectionalDerivatives=\"true\" providesAdjointDerivatives=\"true\""
                               : " providesDirectionalDerivative=\"true\"");
    if (out->is_third && fixed_step > 0) put_numbers(out, "fixedInternalStepSize", &fixed_step, 1);
    put(out, "/>\n");
}

// Modules also write "1" for a signal of any kind, which a host must be free to connect to volts or metres.
static const char *unit_of(const sinew_fmu_variable *variable) {
    const char *unit = variable->unit;
    return unit && *unit && strcmp(unit, "any") != 0 && strcmp(unit, "1") != 0 ? unit : NULL;
}

// There is always one, for the time.
static void put_units(writer *out) {
    FMU_LIST_OF(const char *) seen = {0};
    put(out, "  <UnitDefinitions>\n");
    for (size_t k = 0; k < out->recipe->variables.count; k++) {
        const char *unit = unit_of(&out->recipe->variables.items[k]);
        for (size_t other = 0; unit && other < seen.count; other++)
            if (strcmp(seen.items[other], unit) == 0) unit = NULL;
        if (!unit) continue;
        FMU_APPEND(out->scope, seen, unit);
        const char *base = sinew_base_unit(out->scope, unit);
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
    const double step = fixed_step > 0 ? fixed_step : (recipe->run.end - recipe->run.start) / 1000;
    put(out, "  <DefaultExperiment");
    put_numbers(out, "startTime", &recipe->run.start, 1);
    if (isfinite(recipe->run.end)) put_numbers(out, "stopTime", &recipe->run.end, 1);
    if (recipe->run.controlled) put_numbers(out, "tolerance", &recipe->run.rtol, 1);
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
                  is_list && !out->is_third ? fmu_print(out->scope, "%s[%u]", variable->name, item) : variable->name);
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
    char text[SINEW_NUMBER_SIZE + 1];
    *sinew_print_number(text, reference + !out->is_third) = '\0';
    put(out, is_first ? "" : " ");
    put(out, text);
}

// The states are hidden, so any output may move with the time. Any parameter may count too, and only between the steps
// of FMI 2.0 is it no known. The references ascend, as that version demands.
static void put_dependencies(writer *out, const sinew_fmu_variable *unknown, bool initial) {
    put(out, " dependencies=\"");
    if (unknown->causality == SINEW_FMU_OUTPUT) put_reference(out, 0);
    const sinew_input_list list = initial ? unknown->inputs.at_start : unknown->inputs.running;
    for (size_t k = 0; k < list.count; k++) put_reference(out, SINEW_FMU_FIRST_INPUT + (uint32_t)list.inputs[k]);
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
    char *text = out->text.items, *copy = FMU_NEW(out->scope, char, room);
    iconv_t decoder = iconv_open("UTF-8", "UTF-8");
    if ((intptr_t)decoder == -1) fmu_raise(out->scope, SINEW_FAILED, "out of memory");
    iconv(decoder, &text, &left, &copy, &room);
    iconv_close(decoder);
    if (left > 0) fmu_refuse(out->scope, "the name, unit or description of a variable is not UTF-8");
}

const char *sinew_describe_fmu(fmu_scope *scope, const sinew_recipe *recipe, const char *identifier) {
    writer out = {.scope = scope, .recipe = recipe, .is_third = recipe->fmi == 3};
    const double fixed_step = recipe->run.controlled ? 0 : recipe->run.dt;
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
    FMU_APPEND(out.scope, out.text, '\0');
    return out.text.items;
}
