#include "report.h"

void open_plot(json *page, const char *title, const char *x_label, const char *y_label, bool logarithmic_x) {
    json_open(page, NULL, '{');
    json_text(page, "title", title);
    json_text(page, "xLabel", x_label);
    json_text(page, "yLabel", y_label);
    json_flag(page, "logarithmic", logarithmic_x);
    json_open(page, "curves", '[');
}

void add_curve(json *page, const char *label, const double *x, const double *y, size_t count, bool points) {
    json_open(page, NULL, '{');
    json_text(page, "label", label);
    json_bytes(page, "x", x, count * sizeof *x);
    json_bytes(page, "y", y, count * sizeof *y);
    json_flag(page, "points", points);
    json_close(page, '}');
}

void close_plot(json *page) {
    json_close(page, ']');
    json_close(page, '}');
}
