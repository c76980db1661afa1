// The input is a table: CSV and its kin, or a RASP thrust curve. Its size chooses how the model asks for it.
#include "harness.h"

#include <math.h>

static const struct {
    const char *file, *type, *column;
} uses[] = {
    {"table.csv", "Table", NULL}, {"table.csv", "Table", "3"},        {"table.csv", "Table", "height"},
    {"motor.eng", "Table", NULL}, {"motor.eng", "ThrustCurve", NULL},
};

void set_up(void) {}

void try_input(char *input, size_t size) {
    const size_t use = size % (sizeof uses / sizeof *uses);
    sinew_sim *sim = new_simulation();
    offer_file(uses[use].file, input, size);
    sinew_set(sim, "run.end", "1");
    sinew_add(sim, "curve", uses[use].type);
    sinew_set(sim, "curve.file", uses[use].file);
    if (uses[use].column) sinew_set(sim, "curve.column", uses[use].column);
    double value = 0;
    const char *output = uses[use].type[1] == 'a' ? "curve.y" : "curve.thrust";
    if (accepted(sim, sinew_step(sim, 2)) && accepted(sim, sinew_get(sim, output, &value, 1)))
        insist(isfinite(value), "a table of finite numbers gave one that is not");
    sinew_destroy(sim);
}
