// The input is the data of a fit. The model is a line through the origin, whose best slope has a closed form.
#include "harness.h"

#include <math.h>
#include <sinew/fit.h>

void set_up(void) {}

static void check_slope(const sinew_fit_result *found) {
    double along = 0, square = 0, size = 0;
    for (const sinew_residual *each = found->residuals; each < found->residuals + found->residual_count; each++) {
        const double time = each->time / each->sigma, measured = each->measured / each->sigma;
        along += time * measured, square += time * time, size += measured * measured;
    }
    if (!isnormal(square) || !isnormal(size)) return;
    // It starts from 1, and so knows the slope no better than to the tolerance of that.
    insist(fabs(found->estimates->value - along / square) <= 1e-4 * (sqrt(size) / sqrt(square) + 1),
           "a fit converged to the wrong slope");
}

void try_input(char *input, size_t size) {
    sinew_sim *sim = simulation_of("params: {slope: 1}\nrun: {dt: 50, end: 100}");
    offer_file("data.csv", input, size);
    const sinew_fit_request request = {.data = (sinew_fit_record[]){{.file = "data.csv"}, {0}},
                                       .match = (sinew_named_text[]){{"y", "slope*t"}, {0}},
                                       .fit = (sinew_named_text[]){{"slope", ""}, {0}},
                                       .sigma = size % 2 ? (sinew_named_text[]){{"y", "error"}, {0}} : NULL};
    sinew_fit_result found;
    if (accepted(sim, sinew_fit(sim, &request, &found))) check_slope(&found);
    sinew_destroy(sim);
}
