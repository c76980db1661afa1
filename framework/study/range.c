#include "study/range.h"

#include "model/bind/bind.h"

#include <math.h>

static const double widest_linear_range = 1000; // as the ratio of its ends

sinew_fitted sinew_read_range(sinew_model *model, sinew_input *input, bool open) {
    const sinew_value *given = &input->given;
    sinew_fitted range = {.name = given->key, .low = -INFINITY, .high = INFINITY};
    if (open && !*given->text) return range;
    const char *colon = strchr(given->text, ':');
    if (!colon || (!open && (colon == given->text || !colon[1])) || strchr(colon + 1, ':'))
        sinew_refuse(&model->fault, &given->place, "'%s' needs a range LOW:HIGH, such as 10:150, not '%s'", given->key,
                     given->text);
    sinew_value low = *given, high = *given;
    low.text = sinew_copy_text(&model->scratch, given->text, (size_t)(colon - given->text));
    high.text = colon + 1;
    if (*low.text) range.low = sinew_input_number(model, input, sinew_parse(&model->scratch, &low));
    if (*high.text) range.high = sinew_input_number(model, input, sinew_parse(&model->scratch, &high));
    if (!(range.low < range.high))
        sinew_refuse(&model->fault, &given->place, "the range of '%s' is empty: %g is not below %g", given->key,
                     range.low, range.high);
    if (!open && !isfinite(range.high - range.low))
        sinew_refuse(&model->fault, &given->place, "the range of '%s' needs finite ends", given->key);
    return range;
}

static bool is_wide(const sinew_fitted *range) {
    return range->low > 0 && range->high >= widest_linear_range * range->low;
}

double sinew_value_in_range(const sinew_fitted *range, double part) {
    if (part <= 0 || part >= 1) return part <= 0 ? range->low : range->high;
    const double value = is_wide(range) ? range->low * exp(part * (log(range->high) - log(range->low)))
                                        : range->low + part * (range->high - range->low);
    return fmin(fmax(value, range->low), range->high);
}

double sinew_slope_in_range(const sinew_fitted *range, double part) {
    return is_wide(range) ? sinew_value_in_range(range, part) * (log(range->high) - log(range->low))
                          : range->high - range->low;
}

// By steps whose lengths along the axes have no common measure: the powers of a root of x^(n + 1) = x + 1.
void sinew_spread_point(uint64_t index, size_t count, double *point) {
    double root = 2, step = 1;
    for (int k = 0; k < 24; k++) root = pow(1 + root, 1 / (double)(count + 1));
    for (size_t k = 0; k < count; k++) {
        step /= root;
        point[k] = fmod(0.5 + step * (double)index, 1);
    }
}
