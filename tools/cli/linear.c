// `sinew steady` and `sinew linearize`.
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

sinew_status linearize_model(sinew_sim *sim, const request *asked) {
    const sinew_linear_request wanted = {.inputs = asked->options[OPTION_INPUT].items,
                                         .outputs = asked->options[OPTION_OUTPUT].items,
                                         .steady = option_value(asked, OPTION_STEADY) != NULL,
                                         .write_files = true};
    sinew_linear_model linear;
    sinew_status status = open_model(sim, asked);
    if (status == SINEW_OK) status = reported(sim, sinew_linearize(sim, &wanted, &linear));
    if (status != SINEW_OK) return status;
    print_modes(&linear);
    words files = {0};
    for (size_t k = 0; k < linear.files.count; k++) append(&files, linear.files.names[k]);
    printf("linearised about %s: %s, %s and %s, wrote %s\n", wanted.steady ? "the equilibrium" : "the start",
           counted(linear.a.rows.count, "state", "s"), counted(linear.d.columns.count, "input", "s"),
           counted(linear.d.rows.count, "output", "s"), joined(files, ", "));
    return SINEW_OK;
}
