// `sinew gradient` and `sinew fit`.
#include "../viewer/viewer.h"
#include "interrupt.h"
#include "request.h"

#include <inttypes.h>
#include <math.h>
#include <sinew/fit.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ROWS_SHOWN = 40, MOST_COLUMNS_SHOWN = 6, CURVE_POINTS = 1000 };

static void note_method(bool left_fixed_steps) {
    if (left_fixed_steps)
        puts("the model jumps with its states, so it ran under error control, with run.dt as its longest step");
}

// ---- Gradients ----

static void print_row(const char *name, int width, const double *numbers, size_t count) {
    printf("%-*s", width, name);
    for (size_t k = 0; k < count && k < MOST_COLUMNS_SHOWN; k++)
        printf(" %15s", isnan(numbers[k]) ? "-" : text_of("%.8g", numbers[k] + 0.0));
}

static void print_gradient(const sinew_derivatives *found, double seconds) {
    const size_t rows = found->by_count < MOST_ROWS_SHOWN ? found->by_count : MOST_ROWS_SHOWN;
    int width = (int)strlen("value");
    for (size_t k = 0; k < rows; k++) width = (int)fmax(width, (double)strlen(found->by[k]) + 3);
    printf("%*s", width, "");
    for (size_t k = 0; k < found->measure_count && k < MOST_COLUMNS_SHOWN; k++) printf(" %15s", found->measures[k]);
    puts(found->measure_count > MOST_COLUMNS_SHOWN ? "  ..." : "");
    print_row("value", width, found->values, found->measure_count);
    for (size_t k = 0; k < rows; k++) {
        putchar('\n');
        print_row(text_of("by %s", found->by[k]), width, found->derivatives + k * found->measure_count,
                  found->measure_count);
    }
    puts(rows < found->by_count ? "\n..." : "");
    note_method(found->left_fixed_steps);
    printf("differentiated %s by %s in %s, wrote %s\n", counted(found->measure_count, "measure", "s"),
           counted(found->by_count, "value", "s"), describe_duration(seconds).text, found->path);
}

sinew_status differentiate_model(sinew_sim *sim, const request *asked) {
    progress_bar bar = begin_progress();
    sinew_gradient_request wanted = {
        .by = asked->options[OPTION_BY].items, .context = &bar, .on_progress = show_progress_of};
    sinew_status status = split_entries(asked->options[OPTION_MEASURE], "--measure", NULL, &wanted.measure);
    if (status == SINEW_OK) status = open_model(sim, asked);
    if (status != SINEW_OK) return status;

    sinew_derivatives found;
    catch_interrupts(sim);
    status = sinew_gradient(sim, &wanted, &found);
    end_progress(&bar);
    if (reported(sim, status) == SINEW_OK) print_gradient(&found, seconds_now() - bar.started);
    release_interrupts();
    return status;
}

// ---- Fitting ----

// Each --with belongs to the --data before it.
static sinew_status list_records(const request *asked, const sinew_fit_record **list) {
    const words files = asked->options[OPTION_DATA];
    sinew_fit_record *records = lasting((files.count + 1) * sizeof *records);
    words *settings = lasting((files.count + 1) * sizeof *settings);
    size_t count = 0, with = 0;
    for (size_t k = 0; k < asked->order.count; k++) {
        count += asked->order.items[k] == options[OPTION_DATA].name;
        if (asked->order.items[k] == options[OPTION_WITH].name)
            append(&settings[count], asked->options[OPTION_WITH].items[with++]);
    }
    if (settings->count > 0)
        return complain(SINEW_INVALID,
                        "--with holds for the --data before it, and '%s' has none; for every record, use --set",
                        *settings->items);
    sinew_status status = SINEW_OK;
    for (size_t k = 0; status == SINEW_OK && k < count; k++) {
        records[k].file = files.items[k];
        status = split_entries(settings[k + 1], "--with", "PATH=VALUE, such as body.v=-3", &records[k].with);
    }
    *list = records;
    return status;
}

static sinew_status read_fit(const request *asked, sinew_fit_request *wanted) {
    sinew_status status = list_records(asked, &wanted->data);
    if (status == SINEW_OK)
        status =
            split_entries(asked->options[OPTION_MATCH], "--match", "COLUMN=EXPR, such as x=body.s", &wanted->match);
    if (status == SINEW_OK)
        status = split_entries(asked->options[OPTION_SIGMA], "--sigma", "COLUMN=VALUE, such as x=0.1", &wanted->sigma);
    if (status == SINEW_OK) status = split_entries(asked->options[OPTION_FIT], "--fit", NULL, &wanted->fit);
    for (sinew_named_text *each = (sinew_named_text *)wanted->fit; status == SINEW_OK && each->text; each++)
        if (!each->name) *each = (sinew_named_text){each->text, ""};
    return status == SINEW_OK ? read_count(option_value(asked, OPTION_STARTS), "--starts", &wanted->starts) : status;
}

static void print_fit(const sinew_fit_result *found, double seconds, const char *page) {
    int width = 0;
    for (size_t k = 0; k < found->count; k++) width = (int)fmax(width, (double)strlen(found->estimates[k].name));
    printf("%*s %15s %15s %15s %15s\n", width, "", "value", "std error", "95% from", "to");
    for (const sinew_estimate *each = found->estimates; each < found->estimates + found->count; each++) {
        print_row(each->name, width, (double[]){each->value, each->std_error, each->low, each->high}, 4);
        puts(each->at_bound ? "  (at a bound)" : "");
    }
    printf("sum of squares %.8g, from %s\n", found->sum_of_squares, counted(found->residual_count, "measurement", "s"));
    if (found->starts > 1)
        printf("%" PRIu64 " of %" PRIu64 " starts came to this fit\n", found->starts_agreeing, found->starts);
    note_method(found->left_fixed_steps);
    printf("converged after %s%s in %s, wrote %s, %s, %s%s%s\n", counted(found->runs, "run", "s"),
           found->failed_runs ? text_of(" (%" PRIu64 " failed)", found->failed_runs) : "",
           describe_duration(seconds).text, found->path, found->residuals_path, found->correlations_path,
           page ? ", " : "", page ? page : "");
}

sinew_status fit_model(sinew_sim *sim, const request *asked) {
    progress_bar bar = begin_progress();
    const char *page = option_value(asked, OPTION_HTML);
    sinew_fit_request wanted = {
        .curve_points = page ? CURVE_POINTS : 0, .context = &bar, .on_progress = show_progress_of};
    sinew_status status = read_fit(asked, &wanted);
    if (status == SINEW_OK) status = open_model(sim, asked);
    if (status == SINEW_OK) status = check_study_page(sim, asked);
    if (status != SINEW_OK) return status;

    sinew_fit_result found;
    catch_interrupts(sim);
    status = sinew_fit(sim, &wanted, &found);
    end_progress(&bar);
    const double seconds = seconds_now() - bar.started;
    if (reported(sim, status) == SINEW_OK) {
        if (page) status = write_fit_page(sim, page, asked->operands.items[0], &wanted, &found);
        print_fit(&found, seconds, status == SINEW_OK ? page : NULL);
    }
    release_interrupts();
    return status;
}
