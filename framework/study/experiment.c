#include "study/experiment.h"

#include "base/folder.h"
#include "base/hash.h"
#include "model/bind/bind.h"
#include "model/bind/units.h"
#include "model/declare/value.h"
#include "study/replica.h"

#include <limits.h>
#include <stdio.h>

enum {
    MOST_THREADS = 1024,
    MOST_LANES = 128,
    MOST_INPUTS_DESCRIBED = 20,
    CELLS_IN_CACHE = 6144, // of all the lanes together
};

typedef struct taken_name {
    sinew_name entry;
    size_t column;
} taken_name;

// The name is for the next column.
static void take_name(sinew_experiment *experiment, const char *name, const sinew_place *place) {
    if (sinew_names_find(experiment->taken, name))
        sinew_refuse(experiment->arena->fault, place, "two columns would be named '%s'", name);
    taken_name *taken = SINEW_NEW(experiment->arena, taken_name, 1);
    taken->column = experiment->columns.count;
    sinew_names_add(experiment->arena, &experiment->taken, &taken->entry, name);
}

void sinew_begin_experiment(sinew_experiment *experiment, sinew_sim *sim, const char *const *reserved) {
    sinew_clear(&sim->findings);
    *experiment = (sinew_experiment){.sim = sim, .arena = &sim->findings, .threads_for_case = 1};
    sinew_make_ready(sim);
    sinew_free_names(experiment, reserved);
}

void sinew_free_names(sinew_experiment *experiment, const char *const *reserved) {
    experiment->taken = NULL;
    for (; *reserved; reserved++) take_name(experiment, *reserved, NULL);
}

sinew_value sinew_option_value(sinew_experiment *experiment, const char *option, sinew_named_text given) {
    sinew_source *source = SINEW_NEW(experiment->arena, sinew_source, 1);
    *source = (sinew_source){.name = option, .text = ""};
    return (sinew_value){.key = given.name ? sinew_print(experiment->arena, "%s", given.name) : NULL,
                         .text = given.text,
                         .place = {.source = source},
                         .key_place = {.source = source},
                         .top_level = true};
}

const char *sinew_without_section(const char *path) {
    return strncmp(path, "params.", strlen("params.")) == 0 ? path + strlen("params.") : path;
}

sinew_input *sinew_add_input(sinew_experiment *experiment, const char *option, sinew_named_text given) {
    const sinew_value value = sinew_option_value(experiment, option, given);
    if (!value.key) sinew_refuse(experiment->arena->fault, &value.place, "'%s' needs a path to set", value.text);
    take_name(experiment, sinew_without_section(value.key), &value.place);
    SINEW_APPEND(experiment->arena, experiment->columns, value.key);
    SINEW_APPEND(experiment->arena, experiment->inputs, (sinew_input){.given = value});
    return &experiment->inputs.items[experiment->inputs.count - 1];
}

size_t sinew_add_element_inputs(sinew_experiment *experiment, const char *option, sinew_named_text given) {
    const sinew_value value = sinew_option_value(experiment, option, given);
    const sinew_selection selection =
        value.key ? sinew_take_apart(&experiment->sim->model, experiment->arena, &value) : (sinew_selection){0};
    if (selection.paths.count == 0) {
        sinew_add_input(experiment, option, given);
        return 1;
    }
    SINEW_APPEND(experiment->arena, experiment->selections, selection);
    for (size_t k = 0; k < selection.paths.count; k++)
        sinew_add_input(experiment, option, (sinew_named_text){selection.paths.items[k], given.text})->is_element =
            true;
    return selection.paths.count;
}

sinew_terms sinew_bind_input(sinew_model *model, sinew_input *input, const sinew_syntax *syntax) {
    const sinew_value *whole = &input->given;
    const sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, whole->key);
    const sinew_terms terms = sinew_bind(&binder, syntax);
    if (terms.unknown || !sinew_all_constant(terms))
        sinew_refuse(&model->fault, &whole->place,
                     "the values of '%s' may use params, but not t or a module's variable", whole->key);
    for (size_t k = 0; k < terms.width; k++) {
        const sinew_dimension unit = terms.at[k]->unit;
        sinew_check_unit(&binder, input->unit, terms.at[k], whole);
        if (unit.certainty != SINEW_STATED || input->unit.text || !unit.text) continue;
        input->unit = unit;
        input->unit.text = sinew_print(&model->arena, "%s", unit.text);
    }
    return terms;
}

double sinew_input_number(sinew_model *model, sinew_input *input, const sinew_syntax *syntax) {
    const sinew_terms terms = sinew_bind_input(model, input, syntax);
    if (terms.width != 1)
        sinew_refuse(&model->fault, &input->given.place,
                     "'%s' needs one number here, not %u; set a vector's parts one by one", input->given.key,
                     terms.width);
    return sinew_constant_at(terms.at[0], 0);
}

// Over one number these would give its final value, where the user meant the whole run.
static void check_reductions(sinew_model *model, const sinew_syntax *syntax) {
    if (!syntax) return;
    for (size_t k = 0; k < syntax->count; k++) check_reductions(model, syntax->items[k]);
    if (syntax->kind != SINEW_SYNTAX_CALL || syntax->count != 1) return;
    const char *name = syntax->name;
    if (!sinew_same_text(name, "min") && !sinew_same_text(name, "max") && !sinew_same_text(name, "mean")) return;
    sinew_binder binder = sinew_binder_at(model, &model->graph->root, 0, syntax->value->key);
    binder.mode = SINEW_FOR_SHAPE;
    const sinew_selected selected = sinew_bind_selected(&binder, syntax->items[0]);
    if (!selected.starts && !selected.terms.unknown && selected.terms.width == 1)
        sinew_refuse_at(model, syntax,
                        "%s() of one number is only its final value; for the %s over the run, add a Stats module "
                        "and read its '%s'",
                        name, name, name);
}

void sinew_add_measure(sinew_experiment *experiment, const char *option, sinew_named_text given) {
    const sinew_value value = sinew_option_value(experiment, option, given);
    check_reductions(&experiment->sim->model, sinew_parse(experiment->arena, &value));
    SINEW_APPEND(experiment->arena, experiment->measures, value);
}

// ---- The dry run ----

typedef struct dry_run {
    sinew_experiment *experiment;
    const double *samples;
    size_t count;
    sinew_replica alone, together;
} dry_run;

// Returns the first sample that the model takes, with the input `changed` at `number` unless that is NULL.
static const double *find_valid(dry_run *trial, const sinew_input *changed, double number) {
    sinew_experiment *experiment = trial->experiment;
    const size_t inputs = experiment->inputs.count;
    double *row = SINEW_NEW(experiment->arena, double, inputs);
    sinew_fault *fault = experiment->arena->fault;
    for (size_t k = 0; k < trial->count; k++) {
        memcpy(row, trial->samples + k * inputs, inputs * sizeof *row);
        if (changed) row[changed - experiment->inputs.items] = number;
        const sinew_status status = sinew_stage_cases(&trial->alone, row, 1, 0);
        if (status == SINEW_OK) {
            experiment->fingerprint = sinew_mix(experiment->fingerprint, sinew_replica_fingerprint(&trial->alone));
            return row;
        }
        if (k > 0) continue;
        fault->status = status;
        snprintf(fault->message, sizeof fault->message, "%s", sinew_error(trial->alone.sim));
    }
    sinew_raise_again(fault);
}

// The user did not name an element's input, so it gives way to a measure of the same element.
static void free_name(sinew_experiment *experiment, const char *name, const sinew_place *place) {
    taken_name *taken = sinew_names_find(experiment->taken, name);
    if (!taken || taken->column >= experiment->inputs.count) return;
    const sinew_input *input = &experiment->inputs.items[taken->column];
    if (!input->is_element || !sinew_same_text(input->given.key, name)) return;
    sinew_names_remove(&experiment->taken, &taken->entry);
    experiment->columns.items[taken->column] = sinew_print(experiment->arena, "initial(%s)", name);
    take_name(experiment, experiment->columns.items[taken->column], place);
}

static void name_measures(dry_run *trial) {
    sinew_experiment *experiment = trial->experiment;
    for (size_t k = 0; k < experiment->measures.count; k++) {
        const sinew_value *measure = &experiment->measures.items[k];
        const char *label = NULL;
        size_t index = 0;
        for (; (label = sinew_measure_label(&trial->alone, k, index)); index++) {
            label = sinew_print(experiment->arena, "%s", label);
            free_name(experiment, label, &measure->place);
            take_name(experiment, label, &measure->place);
            SINEW_APPEND(experiment->arena, experiment->columns, label);
        }
        if (index == 0) sinew_refuse(experiment->arena->fault, &measure->place, "'%s' selects nothing", measure->text);
    }
}

// Lanes are tried with valid cases from all over the sample, so that a sweep of run.dt, say, is seen to need none.
static uint32_t choose_lanes(dry_run *trial) {
    sinew_experiment *experiment = trial->experiment;
    const size_t inputs = experiment->inputs.count, cells = trial->alone.sim->model.graph->cell_count;
    if (experiment->track || !sinew_suits_lanes(&trial->alone)) return 0;
    for (size_t k = 0; k < inputs; k++)
        if (experiment->inputs.items[k].texts) return 0;
    double *rows = SINEW_NEW(experiment->arena, double, inputs *SINEW_LANES);
    size_t count = 0;
    for (size_t k = 0; k < trial->count && count < SINEW_LANES; k++)
        if (sinew_stage_cases(&trial->alone, trial->samples + k * inputs, 1, 0) == SINEW_OK)
            memcpy(rows + count++ * inputs, trial->samples + k * inputs, inputs * sizeof *rows);
    sinew_open_replica(&trial->together, experiment, inputs, MOST_LANES);
    if (count == 0 || sinew_stage_cases(&trial->together, rows, count, inputs) != SINEW_OK) return 0;
    uint32_t lanes = MOST_LANES;
    while (lanes > 4 * SINEW_LANES && lanes * cells > CELLS_IN_CACHE) lanes /= 2;
    return lanes;
}

static void try_samples(void *context) {
    dry_run *trial = context;
    sinew_experiment *experiment = trial->experiment;
    sinew_open_replica(&trial->alone, experiment, experiment->inputs.count, 0);
    for (size_t k = 0; k < experiment->inputs.count; k++) {
        const sinew_input *input = &experiment->inputs.items[k];
        for (uint32_t place = 0; input->texts && place < input->texts->count; place++) find_valid(trial, input, place);
    }
    find_valid(trial, NULL, 0);
    name_measures(trial);
    experiment->lanes = choose_lanes(trial);
}

void sinew_dry_run_experiment(sinew_experiment *experiment, const double *samples, size_t count) {
    dry_run trial = {.experiment = experiment, .samples = samples, .count = count};
    const sinew_status status = sinew_try(experiment->arena->fault, try_samples, &trial);
    sinew_close_replica(&trial.alone);
    sinew_close_replica(&trial.together);
    if (status != SINEW_OK) sinew_raise_again(experiment->arena->fault);
}

// ---- What the studies share ----

int sinew_threads_allowed(const sinew_experiment *experiment, int cpus) {
    const int wanted = sinew_threads_wanted(experiment->sim), threads = wanted > 0 ? wanted : cpus;
    return threads < 1 ? 1 : threads > MOST_THREADS ? MOST_THREADS : threads;
}

const char *sinew_findings_path(const sinew_experiment *experiment, const char *name) {
    sinew_files *files = experiment->sim->spec.files;
    if (!sinew_files_have_folder(files)) return NULL;
    const char *folder = sinew_files_folder(files), *path = sinew_print(experiment->arena, "%s%s", folder, name);
    struct stat status;
    const char *cause = strlen(path) >= PATH_MAX            ? "its path is too long"
                        : sinew_files_is_input(files, path) ? "it is an input of this model"
                                                            : sinew_folder_foresee(path, strlen(folder), &status).cause;
    if (cause) sinew_refuse(experiment->arena->fault, NULL, "cannot write '%s': %s", path, cause);
    return path;
}

bool sinew_take_stop(const sinew_experiment *experiment) {
    return __atomic_exchange_n(&experiment->sim->model.state.stop_requested, false, __ATOMIC_RELAXED);
}

const char *sinew_csv_field(sinew_arena *arena, const char *text) {
    char *field = SINEW_NEW(arena, char, 2 * strlen(text) + 3);
    *sinew_print_label(field, text) = '\0';
    for (char *at = field; (at = strpbrk(at, "\r\n"));) *at = ' '; // a case keeps to one line
    return field;
}

const char *sinew_describe_case(const sinew_experiment *experiment, const double *row) {
    const char *text = "";
    for (size_t k = 0; k < experiment->inputs.count; k++) {
        if (k == MOST_INPUTS_DESCRIBED) return sinew_print(experiment->arena, "%s, ...", text);
        char number[SINEW_NUMBER_SIZE + 1];
        const sinew_input *input = &experiment->inputs.items[k];
        text = sinew_print(experiment->arena, "%s%s%s=%s", text, k ? ", " : "", input->given.key,
                           sinew_input_text(input, row[k], number));
    }
    return text;
}

void sinew_quote_error(const sinew_experiment *experiment, const char *before, const char *message) {
    sinew_raise(experiment->arena->fault, SINEW_FAILED, NULL, "%s:\n%s", before, message);
}
