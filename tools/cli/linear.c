// `sinew steady` and `sinew linearize`.
#include "interrupt.h"
#include "progress.h"
#include "request.h"

#include <math.h>
#include <sinew/linear.h>
#include <stdio.h>

enum { MOST_MODES_SHOWN = 10 };

sinew_status find_steady_state(sinew_sim *sim, const request *asked) {
    const double started = seconds_now();
    sinew_status status = open_model(sim, asked);
    if (status == SINEW_OK) status = reported(sim, sinew_steady(sim));
    if (status != SINEW_OK) return status;
    printf("found the equilibrium at t = %.10g in %s%s, wrote %s\n", sinew_get_progress(sim).time,
           describe_duration(seconds_now() - started).text, solver_work(sim, (sinew_statistics){0}),
           files_written(sim, NULL));
    return SINEW_OK;
}

static void print_modes(const sinew_linear_model *linear) {
    if (linear->why_no_modes) printf("no modes: %s\n", linear->why_no_modes);
    if (linear->mode_count > 0) printf("%14s %14s\n", "frequency, Hz", "damping ratio");
    for (size_t k = 0; k < linear->mode_count && k < MOST_MODES_SHOWN; k++)
        printf("%14.6g %14.6f\n", linear->modes[k].frequency, round(linear->modes[k].damping_ratio * 1e6) / 1e6 + 0.0);
    if (linear->mode_count > MOST_MODES_SHOWN) printf("and %zu more\n", linear->mode_count - MOST_MODES_SHOWN);
}

static void print_margin(const char *kind, double margin, const char *unit, double frequency) {
    if (isinf(margin))
        printf("%s margin: no limit\n", kind);
    else
        printf("%s margin: %.6g%s at %.6g Hz\n", kind, margin, unit, frequency);
}

static void print_linear_model(const sinew_linear_request *wanted, const sinew_linear_model *linear) {
    if (linear->has_delays)
        puts("no matrices or modes: the model has a delay");
    else
        print_modes(linear);
    const sinew_margins *margins = &linear->margins;
    if (wanted->loop) {
        print_margin("gain", margins->gain, text_of(" (%.3g dB)", 20 * log10(margins->gain)), margins->gain_frequency);
        print_margin("phase", margins->phase, " degrees", margins->phase_frequency);
    }
    if (linear->unsteady)
        printf("note: the start is not an equilibrium: %s changes at a rate of %.3g. --steady works about one\n",
               linear->unsteady, linear->residual);
    words files = {0};
    for (size_t k = 0; k < linear->files.count; k++) append(&files, linear->files.names[k]);
    printf("linearised about %s: %s, %s and %s, wrote %s\n", wanted->steady ? "the equilibrium" : "the start",
           counted(linear->a.rows.count, "state", "s"), counted(linear->d.columns.count, "input", "s"),
           counted(linear->d.rows.count, "output", "s"), joined(files, ", "));
}

sinew_status linearize_model(sinew_sim *sim, const request *asked) {
    progress_bar bar = begin_progress();
    uint64_t modes = 0;
    sinew_status status = read_count(option_value(asked, OPTION_MODES), "--modes", &modes);
    const sinew_linear_request wanted = {.inputs = asked->options[OPTION_INPUT].items,
                                         .outputs = asked->options[OPTION_OUTPUT].items,
                                         .steady = option_value(asked, OPTION_STEADY) != NULL,
                                         .write_files = true,
                                         .modes = modes,
                                         .frequencies = option_value(asked, OPTION_FREQUENCIES),
                                         .loop = option_value(asked, OPTION_LOOP)};
    if (asked->options[OPTION_LOOP].count > 1) return complain(SINEW_INVALID, "--loop opens one loop at a time");
    if (status == SINEW_OK) status = open_model(sim, asked);
    if (status != SINEW_OK) return status;
    sinew_linear_model linear;
    sinew_set_progress_callback(sim, show_progress_of, &bar);
    catch_interrupts(sim);
    status = sinew_linearize(sim, &wanted, &linear);
    end_progress(&bar);
    if (reported(sim, status) == SINEW_OK) print_linear_model(&wanted, &linear);
    release_interrupts();
    return status;
}
