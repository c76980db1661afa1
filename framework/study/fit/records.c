#include "study/fit/records.h"

#include "base/sort.h"
#include "expr/syntax.h"
#include "model/cells.h"
#include "study/gradient/sensitivity.h"

#include <sinew/measurements.h>
#include <sinew/services.h>

enum { MOST_ENTRIES = 200000000 }; // of the Jacobian

static const double ROUNDED = 2e-3; // how far a conversion that is written by hand may be off

// ---- The files ----

typedef struct reading {
    sinew_replica *plain;
    size_t count;       // of the matched columns
    sinew_value *names; // of those, and then of the columns that hold sigmas
    size_t name_count;
    sinew_value *sigmas;   // by matched column; with no text if it has none
    double *numbers;       // likewise: its sigma, unless that is a column
    bool *in_si;           // likewise: its sigma states a unit
    size_t *sigma_columns; // likewise: the place of that among the names, or 0
    sinew_value file;
    sinew_measured_column *columns; // the times, and then by name
    size_t rows;
} reading;

static sinew_module reader_in(const sinew_replica *plain) {
    return (sinew_module){.model = &plain->sim->model, .array = &plain->measures->array, .moment = SINEW_ON_CONNECT};
}

typedef struct question {
    sinew_module *module;
    const sinew_value *value;
} question;

static void expect_bare_number(void *context) {
    const question *asked = context;
    sinew_expect_unit(asked->module, asked->value, "1");
}

static void read_sigmas(void *context) {
    reading *job = context;
    sinew_module module = reader_in(job->plain);
    for (size_t k = 0; k < job->count; k++) {
        const sinew_value *sigma = &job->sigmas[k];
        const bool is_column = sigma->text && !sinew_is_number(&module, sigma);
        job->numbers[k] = sigma->text && !is_column ? sinew_number(&module, sigma) : 1;
        job->in_si[k] = sigma->text && !is_column &&
                        !sinew_succeeds(&module.model->fault, expect_bare_number, &(question){&module, sigma});
        if (is_column) job->names[job->sigma_columns[k] = job->name_count++] = *sigma;
        if (!(job->numbers[k] > 0))
            sinew_fail(&module, &sigma->place, "the sigma of '%s' must be positive, not %g", sigma->key,
                       job->numbers[k]);
    }
}

static void read_file(void *context) {
    reading *job = context;
    sinew_module module = reader_in(job->plain);
    job->rows = sinew_read_measurements(&module, &job->file, job->names, job->name_count, job->columns);
}

static size_t column_named(const reading *job, const sinew_value *name, sinew_fault *fault) {
    for (size_t k = 0; k < job->count; k++)
        if (sinew_same_text(job->names[k].text, name->key)) return k;
    sinew_refuse(fault, &name->place, "no --match names the column '%s'", name->key);
}

static reading begin_reading(sinew_experiment *experiment, sinew_replica *plain, const sinew_fit_request *request) {
    sinew_arena *arena = experiment->arena;
    reading job = {.plain = plain};
    while (request->match && request->match[job.count].text) job.count++;
    if (job.count == 0) sinew_refuse(arena->fault, NULL, "nothing says what the data measure; add --match COLUMN=EXPR");
    job.names = SINEW_NEW(arena, sinew_value, 2 * job.count);
    job.sigmas = SINEW_NEW(arena, sinew_value, job.count);
    job.numbers = SINEW_NEW(arena, double, job.count);
    job.in_si = SINEW_NEW(arena, bool, job.count);
    job.sigma_columns = SINEW_NEW(arena, size_t, job.count);
    job.columns = SINEW_NEW(arena, sinew_measured_column, 2 * job.count + 1);
    for (; job.name_count < job.count; job.name_count++) {
        const char *column = request->match[job.name_count].name;
        if (!column)
            sinew_refuse(arena->fault, NULL, "'%s' needs a column to match", request->match[job.name_count].text);
        job.names[job.name_count] = sinew_option_value(experiment, "--match", (sinew_named_text){column, column});
    }
    for (const sinew_named_text *given = request->sigma; given && given->text; given++) {
        const sinew_value sigma = sinew_option_value(experiment, "--sigma", *given);
        if (!sigma.key) sinew_refuse(arena->fault, &sigma.place, "'%s' needs a column", sigma.text);
        job.sigmas[column_named(&job, &sigma, arena->fault)] = sigma;
    }
    sinew_call_in_replica(plain, read_sigmas, &job);
    return job;
}

// ---- Their units ----

// Those that are not given or not understood may be of any kind.
static bool are_of_one_kind(const char *first, const char *second) {
    const sinew_dimension a = sinew_declared_dimension(first), b = sinew_declared_dimension(second);
    return !sinew_has_dimension(a) || !sinew_has_dimension(b) || memcmp(a.sixths, b.sixths, sizeof a.sixths) == 0;
}

static bool is_rescaled(const char *unit) {
    return sinew_declared_dimension(unit).kind == SINEW_UNCONVERTED;
}

// Returns what the conversion has added to a column of sigmas, which are differences.
static double check_sigma_unit(const reading *job, size_t column, sinew_fault *fault) {
    if (!job->sigma_columns[column]) return 0;
    const char *unit = job->columns[column + 1].unit, *spread = job->columns[job->sigma_columns[column] + 1].unit;
    if (spread ? !are_of_one_kind(unit, spread) : is_rescaled(unit))
        sinew_refuse(fault, &job->sigmas[column].place,
                     "in '%s', '%s' is in %s, so the header of '%s' needs a unit of that kind, in brackets",
                     job->file.text, job->names[column].text, unit, job->sigmas[column].text);
    sinew_conversion conversion;
    return spread && sinew_read_unit(spread, &conversion) ? conversion.offset : 0;
}

// The value of an expression of bare numbers, or NaN.
static double bare_value(const sinew_syntax *syntax) {
    if (syntax->kind == SINEW_SYNTAX_NUMBER) return syntax->unit ? NAN : syntax->number;
    if (syntax->kind == SINEW_SYNTAX_NAME) return sinew_same_text(syntax->name, "pi") ? M_PI : NAN;
    if (syntax->kind != SINEW_SYNTAX_OPERATION) return NAN;
    const double first = bare_value(syntax->items[0]),
                 second = syntax->count > 1 ? bare_value(syntax->items[1]) : first;
    return isnan(first + second) ? NAN : sinew_operations[syntax->opcode].scalar(first, second, first);
}

// The product of the bare numbers among its factors.
static double coefficient_of(const sinew_syntax *syntax) {
    if (syntax->kind == SINEW_SYNTAX_OPERATION && syntax->opcode == SINEW_OP_NEGATE)
        return -coefficient_of(syntax->items[0]);
    if (syntax->kind == SINEW_SYNTAX_OPERATION &&
        (syntax->opcode == SINEW_OP_MULTIPLY || syntax->opcode == SINEW_OP_DIVIDE))
        return sinew_operations[syntax->opcode].scalar(coefficient_of(syntax->items[0]),
                                                       coefficient_of(syntax->items[1]), 0);
    const double value = bare_value(syntax);
    return isnan(value) ? 1 : value;
}

// Whether a term of this sum, which has that sign, undoes the unit's factor or its offset, as 57.3*angle or T - 273
// does.
static bool converts_by_hand(const sinew_syntax *syntax, double sign, const sinew_conversion *unit) {
    if (syntax->kind == SINEW_SYNTAX_OPERATION &&
        (syntax->opcode == SINEW_OP_ADD || syntax->opcode == SINEW_OP_SUBTRACT))
        return converts_by_hand(syntax->items[0], sign, unit) ||
               converts_by_hand(syntax->items[1], syntax->opcode == SINEW_OP_ADD ? sign : -sign, unit);
    const double value = bare_value(syntax), factor = unit->denominator / unit->numerator;
    if (!isnan(value)) return fabs(sign * value / unit->offset + 1) < ROUNDED;
    return fabs(factor - 1) > 2 * ROUNDED && fabs(fabs(coefficient_of(syntax)) / factor - 1) < ROUNDED;
}

static void check_converted_once(const sinew_data_record *record, const char *unit, const sinew_watch *watch,
                                 sinew_model *model) {
    sinew_conversion conversion;
    if (!unit || !sinew_read_unit(unit, &conversion)) return;
    if (conversion.offset != 0 && watch->is_difference)
        sinew_refuse(&model->fault, &watch->value->place,
                     "the column in '%s' is in %s, which is read as a temperature, but '%s' is a difference; give the "
                     "header the unit K, or degR",
                     record->file, unit, watch->value->text);
    if (converts_by_hand(sinew_before_conversion(sinew_parse(&model->scratch, watch->value)), 1, &conversion))
        sinew_refuse(&model->fault, &watch->value->place,
                     "'%s' seems to convert to %s, but the column in '%s' is converted from that unit already; leave "
                     "the conversion out, or if the number is something else, make it a param",
                     watch->value->text, unit, record->file);
}

// What has a unit is in SI by now, and must follow a measure that is not, such as `x in mm`.
static void suit_measure_unit(sinew_fit_data *data, const sinew_data_record *record, const reading *job, size_t column,
                              const sinew_watch *watch, sinew_fault *fault) {
    const char *unit = record->units[column], *measured = watch->probe.unit;
    if (!are_of_one_kind(unit, measured))
        sinew_refuse(fault, &watch->value->place, "the column in '%s' is in %s, but '%s' is in %s", record->file, unit,
                     watch->value->text, measured);
    sinew_conversion to;
    if (!measured || !sinew_read_unit(measured, &to) || sinew_is_si(&to)) return;
    const size_t spread = job->sigma_columns[column];
    const bool sigma_in_si = spread ? job->columns[spread + 1].unit != NULL : job->in_si[column];
    for (sinew_residual *each = data->residuals.items + record->first; each < data->residuals.items + record->end;
         each++) {
        if (each->column != column) continue;
        if (unit) each->measured = (each->measured - to.offset) * to.denominator / to.numerator;
        if (sigma_in_si) each->sigma = each->sigma * to.denominator / to.numerator;
    }
}

static const char **keep_units(const reading *job, sinew_arena *arena) {
    if (!are_of_one_kind(job->columns[0].unit, "s"))
        sinew_refuse(arena->fault, &job->file.place, "the first column of '%s' is the time, but %s is no unit of time",
                     job->file.text, job->columns[0].unit);
    const char **units = SINEW_NEW(arena, const char *, job->count);
    for (size_t k = 0; k < job->count; k++)
        if (job->columns[k + 1].unit) units[k] = sinew_print(arena, "%s", job->columns[k + 1].unit);
    return units;
}

// ---- Their numbers ----

static void add_residuals(sinew_fit_data *data, const reading *job, sinew_arena *arena) {
    double *offsets = SINEW_NEW(arena, double, job->count);
    for (size_t k = 0; k < job->count; k++) offsets[k] = check_sigma_unit(job, k, arena->fault);
    for (size_t k = 1; k < job->count; k++)
        for (size_t j = 0; j < k; j++)
            if (job->columns[k + 1].values == job->columns[j + 1].values)
                sinew_refuse(arena->fault, &job->names[k].place, "the column '%s' is matched twice",
                             job->names[k].text);
    for (size_t row = 0; row < job->rows; row++)
        for (size_t k = 0; k < job->count; k++) {
            const size_t spread = job->sigma_columns[k];
            const double sigma = spread ? job->columns[spread + 1].values[row] - offsets[k] : job->numbers[k];
            const sinew_residual residual = {
                data->records.count, k, job->columns[0].values[row], job->columns[k + 1].values[row], NAN, sigma};
            if (isnan(residual.measured)) continue;
            if (!(sigma > 0))
                sinew_refuse(arena->fault, &job->sigmas[k].place,
                             "in '%s', '%s' has no positive sigma at the time %.15g", job->file.text,
                             job->names[k].text, residual.time);
            SINEW_APPEND(arena, data->residuals, residual);
            SINEW_APPEND(arena, data->places, 0);
        }
}

static void list_times(sinew_fit_data *data, sinew_data_record *record, sinew_arena *arena) {
    const size_t count = record->end - record->first;
    const sinew_residual *residuals = data->residuals.items + record->first;
    sinew_keyed *order = SINEW_NEW(arena, sinew_keyed, count);
    double *times = SINEW_NEW(arena, double, count);
    for (uint32_t k = 0; k < count; k++) order[k] = (sinew_keyed){sinew_key_of_number(residuals[k].time), k};
    sinew_sort(arena, order, count);
    for (size_t k = 0; k < count; k++) {
        const sinew_residual *residual = &residuals[order[k].value];
        if (k == 0 || residual->time != times[record->time_count - 1]) times[record->time_count++] = residual->time;
        data->places.items[record->first + order[k].value] =
            (record->time_count - 1) * data->column_count + residual->column;
    }
    record->times = times;
}

// ---- Their experiments ----

static void define(sinew_experiment *experiment, const sinew_experiment *fitted, const sinew_fit_request *request,
                   const sinew_fit_record *given) {
    *experiment = (sinew_experiment){.sim = fitted->sim, .arena = fitted->arena, .threads_for_case = 1};
    for (size_t k = 0; k < fitted->inputs.count; k++) {
        sinew_input *input =
            sinew_add_input(experiment, "--fit", (sinew_named_text){fitted->inputs.items[k].given.key, ""});
        input->tuned = true, input->unit = fitted->inputs.items[k].unit;
    }
    for (const sinew_named_text *with = given->with; with && with->text; with++) {
        if (with->name && sinew_names_find(experiment->taken, with->name))
            sinew_refuse(experiment->arena->fault, NULL, "--with sets '%s' for '%s', but it is fitted, or set already",
                         with->name, given->file);
        sinew_input *input = sinew_add_input(experiment, "--with", *with);
        const sinew_value list = {.kind = SINEW_LIST,
                                  .count = 1,
                                  .items = sinew_duplicate(experiment->arena, &input->given, 1, sizeof input->given)};
        input->texts = sinew_duplicate(experiment->arena, &list, 1, sizeof list);
    }
    sinew_free_names(experiment, (const char *[]){NULL});
    for (const sinew_named_text *match = request->match; match->text; match++) {
        sinew_add_measure(experiment, "--match", *match);
        SINEW_APPEND(experiment->arena, experiment->columns, match->name);
    }
}

typedef struct checking {
    sinew_replica replica;
    sinew_fit_data *data;
    const sinew_data_record *record;
    const reading *reading;
    const double *inputs;
} checking;

static void check_record(void *context) {
    checking *job = context;
    const sinew_data_record *record = job->record;
    sinew_sim *sim = job->replica.sim;
    const sinew_run_settings *run = &sim->model.run;
    sinew_set_cases(&job->replica, job->inputs, 1, 0);
    sinew_make_ready(sim);
    for (size_t k = 0; k < record->experiment.measures.count; k++) {
        const sinew_watch *watch = job->replica.measures->watches.items[k];
        check_converted_once(record, record->units[k], watch, &sim->model);
        suit_measure_unit(job->data, record, job->reading, k, watch, &sim->model.fault);
        if (sinew_numbers_in(watch) != 1)
            sinew_refuse(&sim->model.fault, &watch->value->place, "a column is one number, but '%s' gives %zu",
                         watch->value->text, sinew_numbers_in(watch));
    }
    const double first = record->times[0], last = record->times[record->time_count - 1];
    const bool early = sinew_precedes(sim, first, run->start);
    if (early || sinew_precedes(sim, run->end, last))
        sinew_refuse(&sim->model.fault, NULL,
                     "'%s' has data at t = %.15g, outside the run, which is from %.15g to %.15g; change run.%s",
                     record->file, early ? first : last, run->start, run->end, early ? "start" : "end");
    job->data->rtol = fmax(job->data->rtol, run->rtol);
}

static void check_in_replica(void *context) {
    checking *job = context;
    sinew_open_replica(&job->replica, &job->record->experiment, job->record->experiment.inputs.count, 0);
    sinew_call_in_replica(&job->replica, check_record, job);
}

static void check(sinew_fit_data *data, const sinew_data_record *record, const reading *read, const double *start) {
    sinew_arena *arena = record->experiment.arena;
    double *inputs = SINEW_NEW(arena, double, record->experiment.inputs.count);
    checking job = {.data = data,
                    .record = record,
                    .reading = read,
                    .inputs = memcpy(inputs, start, data->value_count * sizeof *start)};
    const sinew_status status = sinew_try(arena->fault, check_in_replica, &job);
    sinew_close_replica(&job.replica);
    if (status != SINEW_OK) sinew_raise_again(arena->fault);
}

// So that no file of the fit's replaces it.
static void note_as_input(const sinew_experiment *experiment, const sinew_value *file) {
    sinew_arena *scratch = &experiment->sim->model.scratch, mark = *scratch;
    sinew_files_read(experiment->sim->spec.files, scratch, file->text, &file->place, (size_t)4 << 30);
    sinew_rewind(scratch, mark);
}

static void check_columns_used(const sinew_fit_data *data, const reading *job, sinew_arena *arena) {
    bool *used = SINEW_NEW(arena, bool, job->count);
    for (size_t k = 0; k < data->residuals.count; k++) used[data->residuals.items[k].column] = true;
    for (size_t k = 0; k < job->count; k++)
        if (!used[k])
            sinew_refuse(arena->fault, &job->names[k].place, "the column '%s' has no numbers", job->names[k].text);
}

sinew_fit_data sinew_read_fit_data(const sinew_experiment *fitted, sinew_replica *plain,
                                   const sinew_fit_request *request, const double *start) {
    sinew_arena *arena = fitted->arena;
    sinew_experiment options = {.arena = arena};
    if (!request->data || !request->data->file) sinew_refuse(arena->fault, NULL, "there are no data; add --data FILE");
    reading job = begin_reading(&options, plain, request);
    sinew_fit_data data = {.value_count = fitted->inputs.count, .column_count = job.count, .all_weighted = true};
    for (size_t k = 0; k < job.count; k++) data.all_weighted &= job.sigmas[k].text != NULL;
    for (const sinew_fit_record *given = request->data; given->file; given++) {
        sinew_data_record record = {.file = given->file, .first = data.residuals.count};
        job.file = sinew_option_value(&options, "--data", (sinew_named_text){"file", given->file});
        note_as_input(fitted, &job.file);
        sinew_call_in_replica(plain, read_file, &job);
        record.units = keep_units(&job, arena);
        add_residuals(&data, &job, arena);
        if ((record.end = data.residuals.count) == record.first)
            sinew_refuse(arena->fault, &job.file.place, "'%s' has no numbers in the columns that are matched",
                         given->file);
        list_times(&data, &record, arena);
        define(&record.experiment, fitted, request, given);
        check(&data, &record, &job, start);
        SINEW_APPEND(arena, data.records, record);
    }
    check_columns_used(&data, &job, arena);
    if (data.residuals.count < data.value_count)
        sinew_refuse(arena->fault, NULL, "there are more values to fit, %zu, than measurements, %zu", data.value_count,
                     data.residuals.count);
    if (data.residuals.count * (data.value_count + 1) > MOST_ENTRIES)
        sinew_refuse(arena->fault, NULL, "the measurements times the fitted values may be at most %d", MOST_ENTRIES);
    const double count = (double)data.residuals.count;
    sinew_check_beside(&fitted->sim->model, count * (double)data.value_count * sizeof(double), count, "measurements",
                       &job.file.place);
    return data;
}

// ---- The misfit ----

void sinew_open_misfit(sinew_misfit *misfit, sinew_arena *arena) {
    const sinew_fit_data *data = misfit->data;
    size_t inputs = 0, numbers = 0;
    misfit->replicas = SINEW_NEW(arena, sinew_replica, data->records.count);
    for (size_t k = 0; k < data->records.count; k++) {
        const sinew_data_record *record = &data->records.items[k];
        if (record->experiment.inputs.count > inputs) inputs = record->experiment.inputs.count;
        if (record->time_count * data->column_count > numbers) numbers = record->time_count * data->column_count;
        if (sinew_make_replica(&misfit->replicas[k], &record->experiment, record->experiment.inputs.count, 0, NULL) !=
            SINEW_OK)
            sinew_out_of_memory(arena->fault); // the same has been made before
    }
    misfit->inputs = SINEW_NEW(arena, double, inputs);
    misfit->values = SINEW_NEW(arena, double, numbers);
    misfit->slopes = SINEW_NEW(arena, double, numbers * data->value_count);
}

void sinew_close_misfit(sinew_misfit *misfit) {
    for (size_t k = 0; misfit->replicas && k < misfit->data->records.count; k++)
        sinew_close_replica(&misfit->replicas[k]);
    misfit->replicas = NULL;
}

static bool run_record(sinew_misfit *misfit, size_t record, const double *values, sinew_sensitivity_request run) {
    run.replica = &misfit->replicas[record];
    run.lanes = misfit->data->value_count;
    run.inputs = memcpy(misfit->inputs, values, run.lanes * sizeof *values);
    run.cancelled = misfit->cancelled;
    const bool done = sinew_find_sensitivities(&run) == SINEW_OK;
    misfit->left_fixed_steps |= run.left_fixed_steps;
    if (!done) misfit->failed = record;
    ++*misfit->runs;
    *misfit->failed_runs += !done;
    return done;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the run writes them
bool sinew_sample_record(sinew_misfit *misfit, size_t record, const double *values, const double *times, size_t count,
                         double *measures) {
    return run_record(misfit, record, values,
                      (sinew_sensitivity_request){.times = times, .time_count = count, .values = measures});
}

sinew_evaluation sinew_evaluate_misfit(void *context, const double *values, double *residuals, double *jacobian) {
    sinew_misfit *misfit = context;
    const sinew_fit_data *data = misfit->data;
    const size_t lanes = data->value_count;
    misfit->failed = SIZE_MAX;
    for (size_t index = 0; index < data->records.count; index++) {
        const sinew_data_record *record = &data->records.items[index];
        const sinew_sensitivity_request run = {.times = record->times,
                                               .time_count = record->time_count,
                                               .values = misfit->values,
                                               .slopes = jacobian ? misfit->slopes : NULL};
        if (!run_record(misfit, index, values, run))
            return *misfit->cancelled || misfit->replicas[index].sim->model.fault.exhausted ? SINEW_CALLED_OFF
                                                                                            : SINEW_UNUSABLE;
        for (size_t k = record->first; k < record->end; k++) {
            const sinew_residual *residual = &data->residuals.items[k];
            const size_t place = data->places.items[k];
            residuals[k] = (misfit->values[place] - residual->measured) / residual->sigma;
            for (size_t lane = 0; jacobian && lane < lanes; lane++)
                jacobian[lane * data->residuals.count + k] = misfit->slopes[place * lanes + lane] / residual->sigma;
        }
    }
    return SINEW_EVALUATED;
}
