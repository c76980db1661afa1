#include "sheet.h"

#include <sinew/measurements.h>

size_t sinew_read_measurements(sinew_module *module, const sinew_value *file, const sinew_value *names, size_t count,
                               const double **columns) {
    const sinew_sheet *sheet = sinew_open_sheet_with_gaps(module, file);
    columns[0] = sheet->columns[0].values;
    for (size_t k = 0; k < count; k++) {
        const size_t index = sinew_choose_column(module, sheet, file, &names[k], 0);
        if (index == 0)
            sinew_fail(module, &names[k].place, "'%s' is the first column of '%s', which is the time", names[k].text,
                       file->text);
        columns[k + 1] = sheet->columns[index].values;
    }
    return sheet->rows;
}
