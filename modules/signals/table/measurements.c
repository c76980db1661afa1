#include "sheet.h"

#include <sinew/measurements.h>

static sinew_measured_column measured(const sinew_sheet_column *column) {
    return (sinew_measured_column){column->values, column->converted_from};
}

size_t sinew_read_measurements(sinew_module *module, const sinew_value *file, const sinew_value *names, size_t count,
                               sinew_measured_column *columns) {
    const sinew_sheet *sheet = sinew_open_sheet_with_gaps(module, file);
    columns[0] = measured(&sheet->columns[sinew_choose_column(module, sheet, file, NULL, 0)]);
    for (size_t k = 0; k < count; k++) {
        const size_t index = sinew_choose_column(module, sheet, file, &names[k], 0);
        if (index == 0)
            sinew_fail(module, &names[k].place, "'%s' is the first column of '%s', which is the time", names[k].text,
                       file->text);
        columns[k + 1] = measured(&sheet->columns[index]);
    }
    return sheet->rows;
}
