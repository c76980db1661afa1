#include "sheet.h"

#include <sinew/module.h>
#include <string.h>

// What a look-up needs, in one place.
typedef struct curve {
    const double *x, *y;
    size_t rows;
    sinew_index index;
} curve;

SINEW_MODULE(Table, "Interpolates linearly in a file of numbers, and holds the end values beyond it",
             SETTING(file, "a CSV or similar file, or a RASP thrust curve", REQUIRED),
             SETTING(by, "the column to look up by, which only rises or only falls; the first if left out"),
             SETTING(column, "the column to give, by name or by number from 1; the first other one if left out"),
             INPUT(real, u, "any", "the place in the column to look up by", DEFAULT(t)),
             OUTPUT(real, y, "any", "the column's value at u"), OUTPUT(real, slope, "any", "dy/du"), DATA(curve))

SINEW_CONNECT(Table) {
    const sinew_sheet_curve chosen = sinew_open_curve(module);
    curve *data = sinew_data(module, sizeof *data);
    *data = (curve){chosen.x, chosen.y, chosen.sheet->rows, chosen.sheet->index};
    const sinew_value *u = sinew_given(module, "u");
    if (!u || (u->text && strcmp(u->text, "t") == 0)) sinew_offer_instants(module, data->x, data->rows);
}

// Not inlined, since each of the many kernels would hold a copy.
static __attribute__((noinline)) double interpolate(const curve *data, double u, double *slope) {
    if (isnan(u)) return *slope = u;
    size_t above = sinew_count_up_to(&data->index, data->x, u), below = above - 1;
    *slope = 0;
    if (above == 0) return data->y[0];
    if (above == data->rows) return data->y[below];
    *slope = (data->y[above] - data->y[below]) / (data->x[above] - data->x[below]);
    return data->y[below] + *slope * (u - data->x[below]);
}

SINEW_UPDATE(Table) {
    double slope;
    self->y = interpolate(self->data, self->u, &slope);
    self->slope = slope;
}

SINEW_TANGENT(Table) {
    const bool smooth = !sinew_is_listed(&self->data->index, self->data->x, self->u);
    d->y = smooth ? self->slope * d->u : (real)NAN;
    d->slope = smooth ? 0 : (real)NAN;
}
