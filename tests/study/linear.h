// What the tests of linear models share.
#ifndef SINEW_TESTS_STUDY_LINEAR_H
#define SINEW_TESTS_STUDY_LINEAR_H

#include "../support.h"

#include <math.h>
#include <sinew/linear.h>

#define LIST(...) ((const char *[]){__VA_ARGS__, NULL})

static inline sinew_linear_model linearized(const char *modules, sinew_linear_request request) {
    sinew_sim *sim = load(format("run: {end: 1}\n%s", modules));
    sinew_linear_model linear;
    const sinew_status status = sinew_linearize(sim, &request, &linear);
    if (status != SINEW_OK && strstr(sinew_error(sim), "without LAPACK")) cr_skip_test("%s", sinew_error(sim));
    OK(sim, status);
    return linear;
}

static inline const char *refusal_of(const char *modules, sinew_linear_request request, sinew_status expected) {
    sinew_sim *sim = load(format("run: {end: 1}\n%s", modules));
    request.write_files = true;
    cr_assert_eq(sinew_linearize(sim, &request, &(sinew_linear_model){0}), expected, "%s", sinew_error(sim));
    cr_assert_null(read_file(scratch_path("A.csv")));
    return sinew_error(sim);
}

#endif
