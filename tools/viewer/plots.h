// The rows of a run's logs, thinned as they come.
#ifndef SINEW_VIEWER_PLOTS_H
#define SINEW_VIEWER_PLOTS_H

#include "../cli/json.h"
#include <sinew/inspect.h>

typedef struct plots plots;

// It keeps about `budget` bytes for the page. A scene without logs gets one, of its first states.
plots *make_plots(const sinew_scene *scene, size_t budget);
void free_plots(plots *all);
// Whether it has the columns that this scene, another build of the model, would give it. If so, it adopts the scene.
bool refit_plots(plots *all, const sinew_scene *scene);
void add_row(plots *all, size_t log, const double *row);
// For a scene without logs.
void add_states(plots *all, double time, const double *numbers);
// Writes the member "tables".
void describe_plots(json *out, const plots *all);
// Writes the members "precision" and "data" of a table, from numbers that stand row after row.
void describe_numbers(json *out, const double *numbers, size_t rows, size_t columns, size_t precision);

#endif
