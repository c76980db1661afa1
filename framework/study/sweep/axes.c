#include "study/sweep/axes.h"

#include "base/hash.h"
#include "load/items.h"
#include "model/bind/bind.h"
#include "model/build.h"
#include "model/declare/value.h"

#include <math.h>

static const double most_cases = 1e8;

typedef struct sinew_axis {
    double count;
    const double *listed; // or else a range
    double first, last;
    bool geometric;
} sinew_axis;

// A draw is an expression of the params as the inputs before it leave them, so it has a model of its own.
typedef struct sinew_draw {
    sinew_replica replica;
    size_t first, count; // its inputs: one, or one for each element
    const sinew_syntax *syntax;
    uint64_t index; // of the case
    double *row;
} sinew_draw;

// ---- Lists and ranges ----

static sinew_axis read_range(sinew_model *model, const sinew_syntax *call, sinew_input *input) {
    const sinew_value *given = &input->given;
    if (call->count != 3)
        sinew_refuse(&model->fault, &given->place, "%s() takes the first value, the last, and how many", call->name);
    const sinew_axis axis = {.first = sinew_input_number(model, input, call->items[0]),
                             .last = sinew_input_number(model, input, call->items[1]),
                             .count = sinew_input_number(
                                 model, &(sinew_input){.given = *given, .unit = sinew_pure_dimension}, call->items[2]),
                             .geometric = sinew_same_text(call->name, "geomspace")};
    if (!(axis.count >= 1 && axis.count == floor(axis.count)))
        sinew_refuse(&model->fault, &given->place,
                     "the range of '%s' needs a whole number of values, 1 or more, not %g", given->key, axis.count);
    if (!isfinite(axis.last - axis.first))
        sinew_refuse(&model->fault, &given->place, "the range of '%s' needs finite ends", given->key);
    if (axis.geometric && !(isnormal(axis.last / axis.first) && axis.last / axis.first > 0))
        sinew_refuse(&model->fault, &given->place, "geomspace() needs ends of one sign, and neither may be 0");
    return axis;
}

typedef struct listing {
    sinew_experiment *experiment;
    sinew_input *input;
    const sinew_value *items;
    sinew_axis axis;
} listing;

static void read_numbers(void *context) {
    listing *list = context;
    sinew_model *model = &list->experiment->sim->model;
    const sinew_terms terms = sinew_bind_input(model, list->input, sinew_parse(&model->scratch, &list->input->given));
    double *numbers = SINEW_NEW(list->experiment->arena, double, terms.width);
    for (size_t k = 0; k < terms.width; k++) numbers[k] = sinew_constant_at(terms.at[k], 0);
    list->axis = (sinew_axis){.count = terms.width, .listed = numbers};
}

// A list of other things than numbers, such as vectors or integrators, is left for the model to judge.
static sinew_axis read_list(sinew_experiment *experiment, sinew_input *input, bool bracketed) {
    sinew_fault *fault = experiment->arena->fault;
    listing list = {.experiment = experiment, .input = input, .items = sinew_as_list(experiment->arena, &input->given)};
    if (list.items->count == 0)
        sinew_refuse(fault, &input->given.place, "the list for '%s' is empty", input->given.key);
    for (size_t k = 0; bracketed && k < list.items->count; k++)
        if (list.items->items[k].text && sinew_reads_as_two_items(list.items->items[k].text))
            sinew_refuse(fault, &input->given.place, SINEW_TWO_ITEMS_ADVICE);
    const sinew_status status = sinew_try(fault, read_numbers, &list);
    if (status == SINEW_OK && (!bracketed || list.axis.count == list.items->count)) {
        for (size_t k = 0; k < (size_t)list.axis.count; k++)
            if (isnan(list.axis.listed[k]))
                sinew_refuse(fault, &input->given.place, "a value of '%s' is not a number", input->given.key);
        return list.axis;
    }
    if (!bracketed) sinew_raise_again(fault);
    for (size_t k = 0; k < list.items->count; k++) sinew_expect_text(fault, &list.items->items[k]);
    input->texts = list.items;
    return (sinew_axis){.count = list.items->count, .last = list.items->count - 1};
}

static const char *first_item(sinew_model *model, const sinew_value *given) {
    const sinew_value *list = sinew_as_list(&model->scratch, given);
    return list->count > 0 && list->items->text ? list->items->text : "";
}

static void check_brackets(sinew_model *model, const sinew_value *given) {
    sinew_value wrapped = *given;
    wrapped.text = sinew_print(&model->scratch, "[%s]", given->text);
    const sinew_value *list = sinew_as_list(&model->scratch, &wrapped);
    if (list->count < 2) return;
    const char *items = "";
    for (size_t k = 0; k < list->count; k++)
        items = sinew_print(&model->scratch, "%s%s%s", items, k ? ", " : "",
                            list->items[k].text ? list->items[k].text : "");
    sinew_refuse(&model->fault, &given->place, "write a list in brackets, as '%s=[%s]'", given->key, items);
}

static sinew_axis read_axis(sinew_experiment *experiment, sinew_input *input) {
    sinew_model *model = &experiment->sim->model;
    const sinew_value *given = &input->given;
    const char *text = given->text + strspn(given->text, " ");
    if (*text == '[') return read_list(experiment, input, !sinew_same_text(first_item(model, given), given->text));
    if (strchr(text, ':') && !strchr(text, '['))
        sinew_refuse(&model->fault, &given->place, "write a range as %s=linspace(FIRST, LAST, COUNT)", given->key);
    check_brackets(model, given);
    const sinew_syntax *syntax = sinew_parse(&model->scratch, given);
    const char *function = syntax->kind == SINEW_SYNTAX_CALL ? syntax->name : "";
    if (sinew_same_text(function, "linspace") || sinew_same_text(function, "geomspace"))
        return read_range(model, syntax, input);
    if (sinew_same_text(function, "normal") || sinew_same_text(function, "uniform"))
        sinew_refuse(&model->fault, &given->place, "this would be drawn only once; use --draw with --samples");
    return read_list(experiment, input, false);
}

static double value_at(const sinew_axis *axis, uint64_t place) {
    if (axis->listed) return axis->listed[place];
    const double steps = axis->count - 1, taken = (double)place;
    if (place == 0 || taken == steps) return place == 0 ? axis->first : axis->last;
    if (axis->geometric) return axis->first * pow(10, log10(axis->last / axis->first) * taken / steps);
    return axis->first + (axis->last - axis->first) * taken / steps;
}

const double *sinew_list_numbers(sinew_sim *sim, const sinew_value *given, size_t most, size_t *count) {
    sinew_arena *scratch = &sim->model.scratch;
    sinew_input input = {.given = *given};
    const sinew_axis axis = read_axis(&(sinew_experiment){.sim = sim, .arena = scratch}, &input);
    if (input.texts) sinew_refuse(scratch->fault, &given->place, "%s takes a list of numbers", given->key);
    if (axis.count > (double)most)
        sinew_refuse(scratch->fault, &given->place, "%s takes at most %zu numbers", given->key, most);
    double *numbers = SINEW_NEW(scratch, double, *count = (size_t)axis.count);
    for (size_t k = 0; k < *count; k++) numbers[k] = value_at(&axis, k);
    return numbers;
}

// ---- Draws ----

// Threads share the inputs, so it works on a copy.
static double draw_number(sinew_model *model, const sinew_draw *draw, size_t index) {
    sinew_input input = draw->replica.experiment->inputs.items[index];
    return sinew_input_number(model, &input, draw->syntax);
}

// Params may be draws themselves, so they are settled under the model's own seed, before the case's takes its place.
// The path salts a draw, so each element gets its own.
static void draw_numbers(void *context) {
    sinew_draw *draw = context;
    sinew_model *model = &draw->replica.sim->model;
    const sinew_experiment *experiment = draw->replica.experiment;
    if (!model->graph->arrays.count || draw->replica.input_count > 0) {
        sinew_set_cases(&draw->replica, draw->row, 1, 0);
        sinew_build_root(model);
        draw_number(model, draw, draw->first);
    }
    model->run.seed = sinew_mix(sinew_mix_text(experiment->sim->model.run.seed, "case"), draw->index);
    for (size_t k = draw->first; k < draw->first + draw->count; k++) draw->row[k] = draw_number(model, draw, k);
}

static void open_draw(sinew_experiment *experiment, sinew_draw *draw) {
    sinew_input *input = &experiment->inputs.items[draw->first];
    draw->syntax = sinew_parse(experiment->arena, &input->given);
    sinew_input_number(&experiment->sim->model, input,
                       draw->syntax); // so that a wrong one is refused, and fails no case
    sinew_open_replica(&draw->replica, experiment, sinew_mentions_name(draw->syntax) ? draw->first : 0, 0);
}

// ---- Cases ----

static void count_cases(sinew_axes *axes, const sinew_sweep_request *request, bool drawing) {
    sinew_fault *fault = axes->experiment->arena->fault;
    if (axes->experiment->inputs.count == 0 && request->samples == 0)
        sinew_refuse(fault, NULL, "a sweep needs --vary 'k=[1, 2, 5]', or --draw 'm=normal(1, 0.1)' with --samples N");
    if (drawing && request->samples == 0) sinew_refuse(fault, NULL, "--draw needs --samples N: how many cases to draw");
    if (!drawing && request->samples > 0)
        sinew_refuse(fault, NULL,
                     "--samples needs --draw, or its cases would all be the same; to renew the model's own noise and "
                     "draws, use --vary 'run.seed=linspace(1, N, N)'");
    axes->samples = drawing ? request->samples : 1;
    double cases = (double)axes->samples;
    for (size_t k = 0; k < axes->varied.count; k++) cases *= axes->varied.items[k].count;
    if (cases > most_cases)
        sinew_refuse(fault, NULL, "that makes %.15g cases, and the limit is %.0f", cases, most_cases);
    axes->cases = (uint64_t)cases;
}

void sinew_open_axes(sinew_axes *axes, sinew_experiment *experiment, const sinew_sweep_request *request) {
    axes->experiment = experiment;
    for (const sinew_named_text *given = request->vary; given && given->text; given++) {
        const sinew_axis axis = read_axis(experiment, sinew_add_input(experiment, "--vary", *given));
        SINEW_APPEND(experiment->arena, axes->varied, axis);
    }
    for (const sinew_named_text *given = request->draw; given && given->text; given++) {
        sinew_draw draw = {.first = experiment->inputs.count};
        draw.count = sinew_add_element_inputs(experiment, "--draw", *given);
        SINEW_APPEND(experiment->arena, axes->drawn, draw);
    }
    count_cases(axes, request, experiment->inputs.count > axes->varied.count);
    for (size_t k = 0; k < axes->drawn.count; k++) open_draw(experiment, &axes->drawn.items[k]);
    for (size_t k = 0; k < experiment->inputs.count; k++)
        experiment->fingerprint = sinew_mix_text(sinew_mix_text(experiment->fingerprint, experiment->columns.items[k]),
                                                 experiment->inputs.items[k].given.text);
    experiment->fingerprint = sinew_mix(sinew_mix(experiment->fingerprint, axes->samples), axes->varied.count);
}

void sinew_close_axes(sinew_axes *axes) {
    for (size_t k = 0; k < axes->drawn.count; k++) sinew_close_replica(&axes->drawn.items[k].replica);
}

void sinew_case_inputs(sinew_axes *axes, uint64_t index, double *row) {
    uint64_t rest = index / axes->samples;
    for (size_t k = axes->varied.count; k-- > 0;) {
        const uint64_t count = (uint64_t)axes->varied.items[k].count;
        row[k] = value_at(&axes->varied.items[k], rest % count);
        rest /= count;
    }
    for (size_t k = 0; k < axes->drawn.count; k++) {
        sinew_draw *draw = &axes->drawn.items[k];
        draw->index = index;
        draw->row = row;
        if (sinew_guard(draw->replica.sim, draw_numbers, draw) == SINEW_OK) continue;
        for (size_t column = draw->first; column < draw->first + draw->count; column++) row[column] = NAN;
    }
}
