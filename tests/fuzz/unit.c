// The input is a unit. What one reader understands must come back unchanged through a model and through a header.
#include "harness.h"

#include "expr/unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 200 };

void set_up(void) {}

static bool agree(double a, double b) {
    return fabs(a - b) <= 1e-9 * fabs(b);
}

static void try_in_expression(const char *unit) {
    const sinew_unit_reading reading = sinew_scan_unit(unit, false);
    if (reading.trouble || *reading.end) return;
    char value[LONGEST + 16], shown[LONGEST + 16];
    snprintf(value, sizeof value, "3 %s", unit);
    snprintf(shown, sizeof shown, "a in %s", unit);
    sinew_sim *sim = simulation_of("run: {end: 1}");
    double number = 0;
    if (accepted(sim, sinew_param(sim, "a", value)) && accepted(sim, sinew_get(sim, shown, &number, 1)))
        insist(agree(number, 3), "a value did not come back in its own unit");
    sinew_destroy(sim);
}

static void try_in_header(const char *unit, const sinew_conversion *understood) {
    char file[LONGEST + 32];
    sinew_sim *sim = simulation_of("run: {end: 1}\nmodules: {curve: {type: Table, file: table.csv}}");
    offer_file("table.csv", file, (size_t)snprintf(file, sizeof file, "t\ty [%s]\n0\t3\n1\t3\n", unit));
    double number = 0;
    if (accepted(sim, sinew_get(sim, "curve.y", &number, 1)) && understood)
        insist(number == 3 || agree(number, sinew_to_si(understood, 3)),
               "a column was converted by another unit than its own");
    sinew_destroy(sim);
}

void try_input(char *input, size_t size) {
    sinew_conversion unit;
    const bool understood = sinew_read_unit(input, &unit);
    for (int k = 0; understood && k < SINEW_BASE_UNITS; k++) insist(isfinite(unit.powers[k]), "a power is not finite");
    if (size > LONGEST || input[strcspn(input, "[]\t\r\n\"")]) return;
    try_in_expression(input);
    try_in_header(input, understood ? &unit : NULL);
}
