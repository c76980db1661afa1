// `sinew sweep` and `sinew optimize`.
#include "../viewer/viewer.h"
#include "interrupt.h"
#include "progress.h"
#include "request.h"
#include "study/mpi/launcher.h"

#include <inttypes.h>
#include <math.h>
#include <sinew/sweep.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MEASURES_SHOWN = 40 };

// ---- Sweeps ----

static void print_statistics(const sinew_sweep_result *result) {
    const sinew_sweep_column *measures = result->columns + result->input_count;
    const size_t count = result->column_count - result->input_count,
                 shown = count < MOST_MEASURES_SHOWN ? count : MOST_MEASURES_SHOWN;
    const uint64_t good = result->done - result->failed;
    if (count == 0 || good == 0) return;
    int width = 0;
    for (size_t k = 0; k < shown; k++)
        if ((int)strlen(measures[k].name) > width) width = (int)strlen(measures[k].name);
    printf("%*s %12s %12s %12s %12s %12s %12s %12s\n", width, "", "mean", "std dev", "min", "5%", "median", "95%",
           "max");
    for (const sinew_sweep_column *each = measures; each < measures + shown; each++) {
        const double figures[] = {each->mean, each->deviation, each->min, each->p5, each->median, each->p95, each->max};
        printf("%-*s", width, each->name);
        for (size_t k = 0; k < LENGTH(figures); k++)
            printf(" %12s", isnan(figures[k]) ? "-" : text_of("%.6g", figures[k]));
        puts(each->count < good ? text_of("  (without %" PRIu64 " that are not finite)", good - each->count) : "");
    }
    if (shown < count) printf("and %zu more measures\n", count - shown);
    if (result->kept < good) printf("percentiles are from a random sample of %zu cases\n", result->kept);
}

static void print_sweep(const sinew_sweep_result *result, double seconds, const char *page) {
    words notes = {0};
    if (result->failed) append(&notes, text_of("%" PRIu64 " failed", result->failed));
    if (result->resumed) append(&notes, text_of("%" PRIu64 " resumed", result->resumed));
    if (result->ranks > 1) append(&notes, text_of("%d ranks", result->ranks));
    append(&notes, text_of("%s%s", counted((uint64_t)result->threads, "thread", "s"),
                           result->lanes > 1 ? " with vector lanes" : ""));
    print_statistics(result);
    printf("%s%s in %s (%s), wrote %s%s%s\n",
           result->done < result->cases ? text_of("interrupted: %" PRIu64 " of ", result->done) : "",
           counted(result->cases, "case", "s"), describe_duration(seconds).text, joined(notes, ", "), result->path,
           page ? ", " : "", page ? page : "");
}

static sinew_status check_plot(sinew_sim *sim, const request *asked, const char *page) {
    if (page && (strcmp(basename(page), "sweep.csv") == 0 || strcmp(basename(page), "sweep.unfinished") == 0))
        return complain(SINEW_INVALID, "--html cannot be '%s', which is the name of the sweep's own file", page);
    return check_html(sim, asked);
}

typedef struct sweeping {
    progress_bar bar;
    sinew_sweep_result result;
    failed_cases failed;
} sweeping;

static void show_sweep(void *job, double fraction) {
    show_progress(&((sweeping *)job)->bar, fraction);
}

static void note_failure(void *context, uint64_t index, const double *numbers, bool ok) {
    sweeping *job = context;
    const size_t length = 1 + job->result.input_count;
    if (ok || job->failed.count == MOST_FAILED_CASES) return;
    if (!job->failed.numbers) job->failed.numbers = lasting(MOST_FAILED_CASES * length * sizeof(double));
    double *row = job->failed.numbers + job->failed.count++ * length;
    *row = (double)index;
    memcpy(row + 1, numbers, (length - 1) * sizeof *row);
}

sinew_status sweep_model(sinew_sim *sim, const request *asked) {
    sweeping job = {.bar = begin_progress()};
    sinew_sweep_request sweep = {.track = option_value(asked, OPTION_TRACK) != NULL,
                                 .mpi = sinew_launched_with_others(),
                                 .context = &job,
                                 .on_progress = show_sweep,
                                 .on_case = option_value(asked, OPTION_HTML) ? note_failure : NULL};
    sinew_status status =
        split_entries(asked->options[OPTION_VARY], "--vary", "PATH=VALUES, such as 'k=[1, 2, 5]'", &sweep.vary);
    if (status == SINEW_OK)
        status =
            split_entries(asked->options[OPTION_DRAW], "--draw", "PATH=EXPR, such as 'm=normal(1, 0.1)'", &sweep.draw);
    if (status == SINEW_OK) status = split_entries(asked->options[OPTION_MEASURE], "--measure", NULL, &sweep.measure);
    if (status == SINEW_OK) status = read_count(option_value(asked, OPTION_SAMPLES), "--samples", &sweep.samples);
    if (status == SINEW_OK) status = open_model(sim, asked);
    const char *page = option_value(asked, OPTION_HTML);
    if (status == SINEW_OK) status = check_plot(sim, asked, page);
    if (status == SINEW_OK && !sweep.mpi)
        status = reserve_option(sim, asked, OPTION_HTML); // ranks would bar each other
    if (status != SINEW_OK) return status;

    const char *threads = option_value(asked, OPTION_THREADS);
    sinew_unbind_rank(threads ? (int)strtol(threads, NULL, 10) : 0);
    const sinew_sweep_result *result = &job.result;
    catch_interrupts(sim);
    status = sinew_run_sweep(sim, &sweep, &job.result);
    end_progress(&job.bar);
    reported(sim, status);
    if (page && result->kept == 0 && access(page, F_OK) == 0) page = NULL; // it has more to show
    if (result->path && page && write_sweep_page(sim, page, asked->operands.items[0], result, job.failed) != SINEW_OK) {
        status = SINEW_FAILED;
        page = NULL;
    }
    if (result->path) print_sweep(result, seconds_now() - job.bar.started, page);
    release_interrupts();
    return status;
}

// ---- Optimising ----

static void print_optimum(const sinew_optimum *optimum, double seconds) {
    for (const sinew_fitted *each = optimum->fitted; each < optimum->fitted + optimum->count; each++) {
        const double margin = 1e-6 * (each->high - each->low);
        const bool at_end =
            each->value >= each->high - margin || each->value <= each->low + fmin(margin, 1e-3 * fabs(each->low));
        printf("%s = %.8g%s\n", each->name, each->value,
               each->idle ? " (it makes no difference here)"
               : at_end   ? " (at an end of its range)"
                          : "");
    }
    printf("objective = %.8g\nconverged after %" PRIu64 " runs%s in %s, wrote %s\n", optimum->objective, optimum->runs,
           optimum->failed_runs ? text_of(" (%" PRIu64 " gave no objective)", optimum->failed_runs) : "",
           describe_duration(seconds).text, optimum->path);
}

sinew_status optimize_model(sinew_sim *sim, const request *asked) {
    progress_bar bar = begin_progress();
    const bool maximize = asked->options[OPTION_MAXIMIZE].count > 0;
    sinew_optimize_request search = {.objective = option_value(asked, maximize ? OPTION_MAXIMIZE : OPTION_MINIMIZE),
                                     .maximize = maximize,
                                     .context = &bar,
                                     .on_progress = show_progress_of};
    if (asked->options[OPTION_MINIMIZE].count + asked->options[OPTION_MAXIMIZE].count > 1)
        return complain(SINEW_INVALID, "give one objective, with --minimize or with --maximize");
    sinew_status status =
        split_entries(asked->options[OPTION_FIT], "--fit", "NAME=LOW:HIGH, such as k=10:150", &search.fit);
    if (status == SINEW_OK) status = read_count(option_value(asked, OPTION_SAMPLES), "--samples", &search.samples);
    if (status == SINEW_OK) status = read_count(option_value(asked, OPTION_MAX_RUNS), "--max-runs", &search.most_runs);
    if (status == SINEW_OK) status = open_model(sim, asked);
    if (status != SINEW_OK) return status;

    sinew_optimum optimum;
    catch_interrupts(sim);
    status = sinew_optimize(sim, &search, &optimum);
    end_progress(&bar);
    if (reported(sim, status) == SINEW_OK) print_optimum(&optimum, seconds_now() - bar.started);
    release_interrupts();
    return status;
}
