// The page of a study: plots of lines and points, and notes. For a build with the viewer alone.
#ifndef SINEW_VIEWER_REPORT_H
#define SINEW_VIEWER_REPORT_H

#include "recording.h"

// It frees the page, and with no path does only that.
sinew_status write_page(sinew_sim *sim, json page, const char *path);

// A report is a page with the list "plots", and the list of texts "notes".
void open_plot(json *page, const char *title, const char *x_label, const char *y_label, bool logarithmic_x);
// A line, or else points. What is not finite is left out. With no label it is not in the legend.
void add_curve(json *page, const char *label, const double *x, const double *y, size_t count, bool points);
void close_plot(json *page);

#endif
