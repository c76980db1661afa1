// Writing the pages that stand alone: a recorded run, or a sweep.
#include "pack.h"
#include "plots.h"
#include "report.h"

#include <math.h>
#include <stdlib.h>

sinew_status check_page(sinew_sim *sim, const char *path) {
    return reported(sim, sinew_check_file(sim, path));
}

sinew_status write_page(sinew_sim *sim, json page, const char *path) {
    const sinew_status status = path ? reported(sim, sinew_write_file(sim, path, page.bytes, page.size)) : SINEW_OK;
    free(page.bytes);
    return status;
}

// ---- A run ----

sinew_status begin_recording(sinew_sim *sim, recording **made) {
    const sinew_status status = reported(sim, start_recording(sim, made));
    if (status == SINEW_OK) sinew_spectate(sim, spectator_for(*made));
    return status;
}

sinew_status finish_recording(sinew_sim *sim, recording *record, const char *path, const char *title,
                              const char *failure) {
    sinew_spectate(sim, (sinew_spectator){0});
    return write_page(sim, page_of_recording(record, title, failure), path);
}

// ---- A sweep ----

// Each row is a case's number, inputs and measures. The failed ones come last.
static void describe_cases(json *page, const sinew_sweep_result *result, failed_cases failed) {
    const size_t columns = 1 + result->column_count, given = 1 + result->input_count,
                 rows = result->kept + failed.count;
    double *numbers = zeroed(rows * columns, sizeof *numbers), *number = numbers;
    for (size_t row = 0; row < result->kept; row++) {
        *number++ = (double)result->kept_cases[row];
        for (size_t k = 0; k < result->column_count; k++) *number++ = result->columns[k].kept[row];
    }
    for (size_t row = 0; row < failed.count; row++)
        for (size_t k = 0; k < columns; k++) *number++ = k < given ? failed.numbers[row * given + k] : NAN;
    describe_numbers(page, numbers, rows, columns, EXACT);
    free(numbers);
}

static void describe_inputs(json *page, const sinew_sweep_result *result) {
    json_open(page, "inputs", '[');
    for (size_t k = 0; k < result->input_count; k++) {
        const sinew_value *values = result->columns[k].values;
        json_open(page, NULL, '[');
        for (size_t place = 0; values && place < values->count; place++)
            json_text(page, NULL, values->items[place].text);
        json_close(page, ']');
    }
    json_close(page, ']');
}

sinew_status write_sweep_page(sinew_sim *sim, const char *path, const char *title, const sinew_sweep_result *result,
                              failed_cases failed) {
    json page = {0};
    begin_page(&page);
    json_open(&page, "tables", '[');
    json_open(&page, NULL, '{');
    json_text(&page, "name", title);
    json_open(&page, "labels", '[');
    json_text(&page, NULL, "case");
    for (size_t k = 0; k < result->column_count; k++) json_text(&page, NULL, result->columns[k].name);
    json_close(&page, ']');
    json_count(&page, "seen", result->done);
    describe_cases(&page, result, failed);
    json_open(&page, "sweep", '{');
    describe_inputs(&page, result);
    json_count(&page, "firstFailed", result->kept);
    json_count(&page, "failed", result->failed);
    json_close(&page, '}');
    json_close(&page, '}');
    json_close(&page, ']');
    end_page(&page, title);
    return write_page(sim, page, path);
}
