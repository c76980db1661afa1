// Reading a file of measurements, as a Table does, but with its rows in any order and with gaps.
#ifndef SINEW_MEASUREMENTS_H
#define SINEW_MEASUREMENTS_H

#include <sinew/descriptor.h>

typedef struct sinew_measured_column {
    const double *values;
    const char *unit; // in the header, from which they were converted to SI; or NULL
} sinew_measured_column;

// Returns the number of rows, and gives `columns` the first column and then those that the `count` names choose. A
// cell that is empty, or says NA or NaN, is NaN. They last as long as what sinew_allocate() gives.
SINEW_API size_t sinew_read_measurements(sinew_module *module, const sinew_value *file, const sinew_value *names,
                                         size_t count, sinew_measured_column *columns);

#endif
