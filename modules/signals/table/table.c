// Table has two forms: one that holds its ends, and one that repeats.
#include "sheet.h"

#include <sinew/module.h>
#include <sinew/units.h>
#include <string.h>

// What a look-up needs, in one place.
typedef struct curve {
    const double *x, *y;
    size_t rows;
    sinew_index index;
    bool smooth, closed; // `closed`: the last row leads on to the second
    sinew_sheet_curve source;
    size_t shown; // the row to give, from 1, among several of one time; or 0
} curve;

typedef struct reading {
    double y, slope, curvature;
} reading;

#define TABLE_FIELDS                                                                                                   \
    SETTING(file, "a CSV or similar file, or a RASP thrust curve", REQUIRED),                                          \
        SETTING(by, "the column to look up by, which only rises or only falls; the first if left out"),                \
        SETTING(column, "the column to give, by name or by number from 1; the first other one if left out"),           \
        SETTING(smooth, "whether to follow a monotone cubic in place of straight lines", DEFAULT(false)),              \
        SETTING(convert, SINEW_CONVERT_DOC),                                                                           \
        INPUT(real, u, "any", "the place in the column to look up by", DEFAULT(t)),                                    \
        OUTPUT(real, y, "any", "the column's value at u"), OUTPUT(real, slope, "any", "dy/du"), DATA(curve)

static curve *open_table(sinew_module *module, const sinew_value *period) {
    const sinew_sheet_curve chosen = sinew_open_curve(module, period);
    const size_t rows = chosen.sheet->rows;
    curve *data = (curve *)sinew_data(module, sizeof *data);
    *data = (curve){chosen.x,
                    chosen.y,
                    rows,
                    chosen.sheet->index,
                    sinew_number(module, sinew_setting(module, "smooth")) != 0,
                    period && chosen.y[0] == chosen.y[rows - 1],
                    chosen,
                    0};
    sinew_declare_unit(module, "u", chosen.sheet->columns->unit, chosen.sheet->columns->rescaled);
    sinew_declare_unit(module, "y", chosen.column->unit, chosen.column->rescaled);
    return data;
}

// ---- Looking up ----

typedef struct secant {
    double width, slope; // both 0 beyond an end, and at a step
} secant;

// From that row to the next. The row before the first is SIZE_MAX.
static secant secant_from(const curve *data, size_t row) {
    const size_t last = data->rows - 1;
    if (data->closed && row >= last) row = row == last ? 0 : last - 1;
    const double width = row < last ? data->x[row + 1] - data->x[row] : 0;
    return (secant){width, width > 0 ? (data->y[row + 1] - data->y[row]) / width : 0};
}

static bool run_alike(double a, double b) {
    return (a > 0 && b > 0) || (a < 0 && b < 0);
}

// Fritsch and Butland's slope at the row between `own` and `next`. With no `next`, it is that of a parabola through
// `own` and the secant `behind` it, cut so that the cubic stays monotone.
static double slope_at_row(secant behind, secant own, secant next) {
    if (next.width > 0) {
        const double near = own.width + 2 * next.width, far = 2 * own.width + next.width;
        return run_alike(own.slope, next.slope) ? (near + far) / (near / own.slope + far / next.slope) : 0;
    }
    if (behind.width == 0) return own.slope;
    const double slope = own.slope + (own.slope - behind.slope) * own.width / (own.width + behind.width);
    if (!run_alike(slope, own.slope)) return 0;
    return fabs(slope) > 3 * fabs(own.slope) ? 3 * own.slope : slope;
}

static reading follow_cubic(const curve *data, size_t row, double since) {
    const secant before = secant_from(data, row - 1), own = secant_from(data, row), after = secant_from(data, row + 1);
    const double first = slope_at_row(after, own, before), last = slope_at_row(before, own, after);
    const double share = since / own.width, square = 3 * own.slope - 2 * first - last,
                 cube = first + last - 2 * own.slope;
    return (reading){data->y[row] + since * (first + share * (square + share * cube)),
                     first + share * (2 * square + 3 * share * cube), (2 * square + 6 * share * cube) / own.width};
}

// Not inlined, since each of the many kernels would hold a copy.
static __attribute__((noinline)) reading interpolate(const curve *data, double u) {
    if (isnan(u)) return (reading){u, u, u};
    if (data->shown) return (reading){data->y[data->shown - 1], 0, 0};
    size_t above = sinew_count_up_to(&data->index, data->x, u), below = above - 1;
    if (above == 0 || above == data->rows) return (reading){data->y[above == 0 ? 0 : below], 0, 0};
    if (data->smooth) return follow_cubic(data, below, u - data->x[below]);
    const double slope = (data->y[above] - data->y[below]) / (data->x[above] - data->x[below]);
    return (reading){data->y[below] + slope * (u - data->x[below]), slope, 0};
}

#define TABLE_LAWS(Form, input)                                                                                        \
    SINEW_UPDATE(Form) {                                                                                               \
        const reading found = interpolate(self->data, self->input);                                                    \
        self->y = found.y;                                                                                             \
        self->slope = found.slope;                                                                                     \
    }                                                                                                                  \
    SINEW_TANGENT(Form) {                                                                                              \
        const bool at_row = sinew_is_listed(&self->data->index, self->data->x, self->input);                           \
        d->y = at_row ? (real)NAN : self->slope * d->input;                                                            \
        d->slope = at_row ? (real)NAN : interpolate(self->data, self->input).curvature * d->input;                     \
    }

// ---- The forms ----

SINEW_MODULE(Table, "Interpolates in a file of numbers, and holds the end values beyond it", TABLE_FIELDS)

SINEW_BUILD(Table) {
    open_table(module, NULL);
}

SINEW_CONNECT(Table) {
    curve *data = sinew_data(module, sizeof *data);
    sinew_announce_curve(module, data->source, "u");
    const sinew_value *u = sinew_given(module, "u");
    if (u && !(u->text && strcmp(u->text, "t") == 0)) return;
    sinew_offer_instants(module, data->x, data->rows);
    sinew_offer_rows(module, &data->shown);
}

TABLE_LAWS(Table, u)

SINEW_FORM(PeriodicTable, "Table", 0, "period", "Interpolates in a file of numbers, which repeat", TABLE_FIELDS,
           SETTING(period, "how far u goes before the values repeat; no less than the file spans", REQUIRED, POSITIVE),
           FIXED(real, first, "any", "the lowest u of the file"), FIXED(real, span, "any", "the period"),
           INPUT(real, phase, "any", "u, brought within the file", DEFAULT(first + (u - first) % span)))

SINEW_BUILD(PeriodicTable) {
    open_table(module, sinew_setting(module, "period"));
}

SINEW_CONNECT(PeriodicTable) {
    const curve *data = sinew_data(module, sizeof *data);
    *sinew_own(module, "first", 0) = data->x[0];
    *sinew_own(module, "span", 0) = sinew_number(module, sinew_setting(module, "period"));
    sinew_announce_curve(module, data->source, "phase");
}

TABLE_LAWS(PeriodicTable, phase)
