// Reading a file of measurements, as a Table does, but with its rows in any order and with gaps.
#ifndef SINEW_MEASUREMENTS_H
#define SINEW_MEASUREMENTS_H

#include <sinew/descriptor.h>

// Returns the number of rows, and gives `columns` the first column and then those that the `count` names choose. A
// cell that is empty, or says NA or NaN, is NaN. They last as long as what sinew_allocate() gives.
SINEW_API size_t sinew_read_measurements(sinew_module *module, const sinew_value *file, const sinew_value *names,
                                         size_t count, const double **columns);

#endif
