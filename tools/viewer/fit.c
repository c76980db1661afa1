// The page of a fit: for each matched column, the data with the model's curve, and the residuals.
#include "report.h"
#include "viewer.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 8, MOST_RECORDS = 6, MOST_POINTS = 5000 };

typedef struct fit_page {
    json page;
    const sinew_fit_request *request;
    const sinew_fit_result *found;
    size_t records, columns;
    double *x, *y; // room for any curve
    bool thinned;
} fit_page;

static void add_points(fit_page *work, size_t record, size_t column, bool of_residuals) {
    const sinew_fit_result *found = work->found;
    size_t count = 0;
    for (const sinew_residual *each = found->residuals; each < found->residuals + found->residual_count; each++) {
        if (each->record != record || each->column != column) continue;
        work->x[count] = each->time;
        work->y[count++] = each->measured - (of_residuals ? each->model : 0);
    }
    const size_t skip = count / MOST_POINTS + 1;
    work->thinned |= skip > 1;
    count = (count + skip - 1) / skip;
    for (size_t k = 0; k < count; k++) work->x[k] = work->x[k * skip], work->y[k] = work->y[k * skip];
    add_curve(&work->page, work->request->data[record].file, work->x, work->y, count, true);
}

static void add_model(fit_page *work, size_t record, size_t column) {
    const size_t count = work->request->curve_points, width = work->columns + 1;
    const double *rows = work->found->curves + record * count * width;
    for (size_t k = 0; k < count; k++) work->x[k] = rows[k * width], work->y[k] = rows[k * width + 1 + column];
    add_curve(&work->page, work->records > 1 ? text_of("fit to %s", work->request->data[record].file) : "fit", work->x,
              work->y, count, false);
}

static void plot_column(fit_page *work, size_t column, bool of_residuals) {
    const sinew_named_text match = work->request->match[column];
    const size_t records = work->records < MOST_RECORDS ? work->records : MOST_RECORDS;
    open_plot(&work->page, of_residuals ? text_of("Residuals of %s", match.name) : match.name, "t (s)",
              of_residuals ? "measured - model" : match.text, false);
    for (size_t k = 0; k < records; k++) add_points(work, k, column, of_residuals);
    for (size_t k = 0; !of_residuals && k < records; k++) add_model(work, k, column);
    close_plot(&work->page);
}

sinew_status write_fit_page(sinew_sim *sim, const char *path, const char *title, const sinew_fit_request *request,
                            const sinew_fit_result *found) {
    const size_t room = found->residual_count + request->curve_points;
    fit_page work = {.request = request, .found = found, .x = zeroed(2 * room, sizeof(double))};
    work.y = work.x + room;
    while (request->data[work.records].file) work.records++;
    while (request->match[work.columns].text) work.columns++;
    begin_page(&work.page);
    json_open(&work.page, "plots", '[');
    for (size_t k = 0; k < work.columns && k < MOST_COLUMNS; k++)
        for (int of_residuals = 0; of_residuals < 2; of_residuals++) plot_column(&work, k, of_residuals);
    json_close(&work.page, ']');
    free(work.x);
    words notes = {0};
    for (const sinew_estimate *each = found->estimates; each < found->estimates + found->count; each++)
        append(&notes, text_of("%s = %.8g%s%s.", each->name, each->value,
                               isnan(each->std_error) ? "" : text_of(" ± %.3g", each->std_error),
                               each->at_bound ? ", at a bound" : ""));
    if (work.thinned || work.columns > MOST_COLUMNS || work.records > MOST_RECORDS)
        append(&notes, "Not all the data are plotted; residuals.csv has them all.");
    json_texts(&work.page, "notes", notes.items, notes.count);
    end_page(&work.page, title);
    return write_page(sim, work.page, path);
}
