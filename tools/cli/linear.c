// `sinew steady` and `sinew linearize`.
#include "../viewer/viewer.h"
#include "interrupt.h"
#include "progress.h"
#include "request.h"

#include <ctype.h>
#include <math.h>
#include <sinew/linear.h>
#include <sinew/services.h>
#include <stdio.h>

enum { MOST_MODES_SHOWN = 10 };

static sinew_steady_request search_of(const request *asked) {
    return (sinew_steady_request){.nearest = option_value(asked, OPTION_NEAREST) != NULL,
                                  .trim = asked->options[OPTION_TRIM].items,
                                  .targets = asked->options[OPTION_TARGET].items};
}

// With all their digits, so that --set can take them.
static void print_trimmed(sinew_sim *sim, const request *asked) {
    const words paths = asked->options[OPTION_TRIM];
    for (size_t k = 0; k < paths.count; k++) {
        char text[SINEW_NUMBER_SIZE + 1] = "";
        double value = NAN;
        sinew_get(sim, paths.items[k], &value, 1);
        sinew_print_number(text, value);
        printf("%s = %s\n", paths.items[k], text);
    }
}

sinew_status find_steady_state(sinew_sim *sim, const request *asked) {
    progress_bar bar = begin_progress();
    const sinew_steady_request search = search_of(asked);
    sinew_status status = open_model(sim, asked);
    if (status != SINEW_OK) return status;
    sinew_set_progress_callback(sim, show_progress_of, &bar);
    catch_interrupts(sim);
    status = sinew_find_equilibrium(sim, &search);
    end_progress(&bar);
    if (reported(sim, status) == SINEW_OK) {
        const char *work = solver_work(sim, (sinew_statistics){0}), *files = files_written(sim, NULL);
        print_trimmed(sim, asked);
        printf("found the equilibrium at t = %.10g in %s%s, wrote %s\n", sinew_get_progress(sim).time,
               describe_duration(seconds_now() - bar.started).text, work, files);
    }
    release_interrupts();
    return status;
}

static void print_modes(const sinew_linear_model *linear) {
    if (linear->mode_count > 0) printf("%14s %14s\n", "frequency, Hz", "damping ratio");
    for (size_t k = 0; k < linear->mode_count && k < MOST_MODES_SHOWN; k++)
        printf("%14.6g %14.6f\n", linear->modes[k].frequency, round(linear->modes[k].damping_ratio * 1e6) / 1e6 + 0.0);
    if (linear->mode_count > MOST_MODES_SHOWN) printf("and %zu more\n", linear->mode_count - MOST_MODES_SHOWN);
}

static const char *describe_margin(const char *kind, double margin, const char *unit, double frequency) {
    if (isinf(margin)) return text_of("%s margin: no limit", kind);
    return text_of("%s margin: %.6g%s at %.6g Hz", kind, margin, unit, frequency);
}

static words notes_on(const sinew_linear_request *wanted, const sinew_linear_model *linear) {
    words notes = {0};
    if (linear->why_no_modes)
        append(&notes, linear->has_delays ? "no matrices or modes: the model has a delay"
                                          : text_of("no modes: %s", linear->why_no_modes));
    const sinew_margins *margins = &linear->margins;
    if (wanted->loop) {
        const char *decibels = text_of(" (%.3g dB)", 20 * log10(margins->gain));
        append(&notes, describe_margin("gain", margins->gain, decibels, margins->gain_frequency));
        append(&notes, describe_margin("phase", margins->phase, " degrees", margins->phase_frequency));
    }
    if (linear->unsteady)
        append(&notes, text_of("note: the start is not an equilibrium: %s changes at a rate of %.3g; try --steady",
                               linear->unsteady, linear->residual));
    return notes;
}

static sinew_status show_linear_model(sinew_sim *sim, const request *asked, const sinew_linear_request *wanted,
                                      const sinew_linear_model *linear) {
    const char *page = option_value(asked, OPTION_HTML);
    const words notes = notes_on(wanted, linear);
    words files = {0}, sentences = {0};
    print_trimmed(sim, asked);
    print_modes(linear);
    for (size_t k = 0; k < notes.count; k++) {
        puts(notes.items[k]);
        append(&sentences, text_of("%c%s.", toupper(*notes.items[k]), notes.items[k] + 1));
    }
    for (size_t k = 0; k < linear->files.count; k++) append(&files, linear->files.names[k]);
    const sinew_status status =
        page ? write_linear_page(sim, page, asked->operands.items[0], linear, wanted->loop, sentences) : SINEW_OK;
    if (page && status == SINEW_OK) append(&files, page);
    printf("linearised about %s: %s, %s and %s, wrote %s\n", wanted->steady ? "the equilibrium" : "the start",
           counted(linear->a.rows.count, "state", "s"), counted(linear->d.columns.count, "input", "s"),
           counted(linear->d.rows.count, "output", "s"), joined(files, ", "));
    return status;
}

sinew_status linearize_model(sinew_sim *sim, const request *asked) {
    progress_bar bar = begin_progress();
    uint64_t modes = 0;
    sinew_status status = read_count(option_value(asked, OPTION_MODES), "--modes", &modes);
    const sinew_linear_request wanted = {.inputs = asked->options[OPTION_INPUT].items,
                                         .outputs = asked->options[OPTION_OUTPUT].items,
                                         .steady = option_value(asked, OPTION_STEADY) ||
                                                   option_value(asked, OPTION_NEAREST) ||
                                                   option_value(asked, OPTION_TRIM),
                                         .write_files = true,
                                         .modes = modes,
                                         .frequencies = option_value(asked, OPTION_FREQUENCIES),
                                         .loop = option_value(asked, OPTION_LOOP),
                                         .for_plots = option_value(asked, OPTION_HTML) != NULL,
                                         .search = search_of(asked)};
    if (asked->options[OPTION_LOOP].count > 1) return complain(SINEW_INVALID, "--loop opens one loop at a time");
    if (status == SINEW_OK) status = open_model(sim, asked);
    if (status == SINEW_OK) status = check_study_page(sim, asked);
    if (status != SINEW_OK) return status;
    sinew_linear_model linear;
    sinew_set_progress_callback(sim, show_progress_of, &bar);
    catch_interrupts(sim);
    status = sinew_linearize(sim, &wanted, &linear);
    end_progress(&bar);
    if (reported(sim, status) == SINEW_OK) status = show_linear_model(sim, asked, &wanted, &linear);
    release_interrupts();
    return status;
}
