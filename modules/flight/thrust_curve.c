#include "../signals/table/sheet.h"

#include <sinew/module.h>
#include <string.h>

typedef struct burn {
    const sinew_sheet *sheet;
    const double *times, *thrusts;
    double *impulses; // delivered by each row
    double total, ends[2];
} burn;

SINEW_MODULE(ThrustCurve, "A rocket motor's thrust from a file, and the propellant that is left",
             SETTING(file, "a RASP file, or any that Table reads, in seconds and newtons", REQUIRED),
             SETTING(by, "the column of times; the first if left out"),
             SETTING(column, "the column of thrusts, by name or by number from 1; the first other one if left out"),
             SETTING(convert, SINEW_CONVERT_DOC), INPUT(real, u, "s", "time since ignition", DEFAULT(t)),
             INPUT(real, propellant, "kg", "mass of all the propellant; a RASP header gives it", NOT_NEGATIVE, INFERRED,
                   FROM(t)),
             FIXED(real, impulse, "N s", "total impulse"),
             OUTPUT(real, thrust, "N", "thrust; 0 before and after the curve"),
             OUTPUT(real, mass, "kg", "propellant left, which goes in step with the impulse"),
             OUTPUT(real, flow, "kg/s", "rate at which it burns"), DATA(burn))

static void check_unit(sinew_module *module, const sinew_sheet_column *column, const char *what, const char *unit) {
    const sinew_value *file = sinew_setting(module, "file");
    if (column->rescaled && strcmp(column->unit, unit) != 0)
        sinew_fail(module, &file->place, "the %s in '%s' must be in a unit like %s, but its header gives one like %s",
                   what, file->text, unit, column->unit);
}

SINEW_CONNECT(ThrustCurve) {
    const sinew_value *file = sinew_setting(module, "file");
    const sinew_sheet_curve curve = sinew_open_curve(module, NULL);
    check_unit(module, curve.sheet->columns, "time", "s");
    check_unit(module, curve.column, "thrust", "N");
    sinew_announce_curve(module, curve, "u");
    const sinew_sheet *sheet = curve.sheet;
    const double *times = curve.x, *thrusts = curve.y;
    double *impulses = sinew_allocate(module, sheet->rows, sizeof *impulses);
    size_t last = sheet->rows - 1;
    for (size_t row = 0; row < last; row++)
        impulses[row + 1] = impulses[row] + (times[row + 1] - times[row]) * (thrusts[row] + thrusts[row + 1]) / 2;
    if (!(impulses[last] > 0)) sinew_fail(module, &file->place, "the thrust in '%s' adds up to no impulse", file->text);
    if (!(sheet->propellant > 0) && !sinew_given(module, "propellant"))
        sinew_fail(module, NULL, "'%s' does not say how much propellant burns; give 'propellant', in kg", file->text);

    burn *data = sinew_data(module, sizeof *data);
    *data = (burn){sheet, times, thrusts, impulses, impulses[last], {times[0], times[last]}};
    *sinew_own(module, "impulse", 0) = data->total;
    if (thrusts[0] != 0 || thrusts[last] != 0) sinew_break_at_values(module, SINEW_JUMPS, "u", data->ends, 2);
}

SINEW_INIT(ThrustCurve) {
    self->propellant = self->data->sheet->propellant;
}

// Returns the impulse that has been delivered.
static __attribute__((noinline)) double look_up(const burn *data, double time, double *thrust) {
    if (isnan(time)) return *thrust = time;
    size_t above = sinew_count_up_to(&data->sheet->index, data->times, time), below = above - 1;
    *thrust = 0;
    if (above == 0) return 0;
    if (above == data->sheet->rows) return data->total;
    double since = time - data->times[below], first = data->thrusts[below];
    *thrust = first + (data->thrusts[above] - first) * since / (data->times[above] - data->times[below]);
    return data->impulses[below] + since * (first + *thrust) / 2;
}

SINEW_UPDATE(ThrustCurve) {
    double thrust, delivered = look_up(self->data, self->u, &thrust);
    self->thrust = thrust;
    self->mass = self->propellant * (1 - delivered / self->data->total);
    self->flow = self->propellant * thrust / self->data->total;
}

static double slope_at(const burn *data, double time) {
    const size_t above = sinew_count_up_to(&data->sheet->index, data->times, time), below = above - 1;
    if (sinew_is_listed(&data->sheet->index, data->times, time)) return NAN;
    if (above == 0 || above == data->sheet->rows) return 0;
    return (data->thrusts[above] - data->thrusts[below]) / (data->times[above] - data->times[below]);
}

SINEW_TANGENT(ThrustCurve) {
    const burn *data = self->data;
    double thrust, delivered = look_up(data, self->u, &thrust);
    d->thrust = d->u == 0 ? 0 : slope_at(data, self->u) * d->u;
    d->mass = d->propellant * (1 - delivered / data->total) - self->flow * d->u;
    d->flow = (d->propellant * thrust + self->propellant * d->thrust) / data->total;
}
