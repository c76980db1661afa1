// The ranges of values that a study searches, and points spread over them.
#ifndef SINEW_STUDY_RANGE_H
#define SINEW_STUDY_RANGE_H

#include "study/experiment.h"

// From "LOW:HIGH". If it may be `open`, an end that is left out is infinite, and so are both for an empty text.
sinew_fitted sinew_read_range(sinew_model *model, sinew_input *input, bool open);
// At a part of the range, from 0 to 1. A range of many decades goes by the logarithm.
double sinew_value_in_range(const sinew_fitted *range, double part);
// The derivative of that by the part.
double sinew_slope_in_range(const sinew_fitted *range, double part);
// One of a sequence of points that fill the unit cube evenly, from its centre on.
void sinew_spread_point(uint64_t index, size_t count, double *point);

#endif
