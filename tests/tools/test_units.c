// Units through the command: in its options, in what it writes, and in the laws of plugins.
#include "shell.h"

#include <stdlib.h>

static void write_model(void) {
    write_file("model.yaml", "params: {gap: 5 mm}\nrun: {dt: 1 ms, end: 1 s}\nmodules:\n"
                             "  b: {type: Body, m: 1 kg, s: gap, v: 1 mm/s}\n");
}

Test(units, options_take_them_and_check_them) {
    write_model();
    shell(0, "sinew sweep model.yaml --vary 'gap=linspace(1 cm, 1 in, 2)' --measure 'x=b.s in mm'");
    const char *row = strstr(read_file(scratch_path("sweep.csv")), "\n1,0.0254,");
    cr_assert_not_null(row);
    NEAR(strtod(row + strlen("\n1,0.0254,"), NULL), 26.4, 1e-9);
    CONTAINS(shell(2, "sinew sweep model.yaml --vary 'b.m=[1 s, 2 s]' --measure b.s"), "'m' must be in kg");
    CONTAINS(shell(2, "sinew sweep model.yaml --vary 'gap=[1 mm, 2 s]' --measure b.s"), "must be in mm");
    CONTAINS(shell(2, "sinew sweep model.yaml --draw 'gap=normal(1 s, 2 ms)' --samples 2 --measure b.s"),
             "must be in mm");
    CONTAINS(shell(2, "sinew run model.yaml --set 'gap=2 kg'"), "must be in mm");
}

Test(units, check_compares_a_law_with_its_declarations) {
    write_file(
        "tether.c",
        "#include <sinew/module.h>\n"
        "SINEW_MODULE(Tether, \"\", INPUT(real, k, \"N/m\", \"\"), OUTPUT(real, energy, \"J\", \"\"),\n"
        "  OUTPUT(real, weight, \"N\", \"\"), OUTPUT(real, sum, \"m\", \"\"), STATE(real, work, energy, \"J\", \"\"),\n"
        "  LINK(body, READ(real, m), READ(vec, s), READ(vec, v), ADD(vec, f)))\n"
        "SINEW_UPDATE(Tether) {\n"
        "  self->energy = self->k * norm(self->body.s) / 2;\n"
        "  self->weight = 9.81 * self->body.m;\n"
        "  self->sum = self->body.s.x + self->t;\n"
        "  self->body.f = scale(-self->k, self->body.v);\n"
        "}\n");
    write_file("model.yaml", "run: {end: 1}\nmodules: {b: {type: Body, m: 1}, tether: {type: Tether, body: b}}\n");
    const char *said = shell(0, "sinew check model.yaml --plugin tether.c");
    CONTAINS(said, "'energy' must be in J, but the law's value is in N\n");
    CONTAINS(said, "on the way to 'sum', '+' cannot combine m with s\n");
    CONTAINS(said, "'body.f' must be in N, but the law's value is in kg m/s^3\n");
    CONTAINS(said, "'energy' is the derivative of 'work', so it must be in W, but it is in J\n");
    cr_assert_null(strstr(said, "weight"));
}

Test(units, a_field_that_is_not_in_si_meets_no_other_scale_unawares) {
    write_file("valve.c",
               "#include <sinew/module.h>\n"
               "SINEW_MODULE(Tank, \"\", INPUT(real, p, \"Pa\", \"\"), INPUT(real, rating, \"psi\", \"\"))\n"
               "SINEW_MODULE(Valve, \"\", INPUT(real, limit, \"bar\", \"\"), OUTPUT(real, open, \"1\", \"\"),\n"
               "  LINK(tank, READ(real, p)))\n"
               "SINEW_UPDATE(Valve) { self->open = self->tank.p > 1e5 * self->limit; }\n"
               "SINEW_MODULE(Slip, \"\", INPUT(real, limit, \"bar\", \"\"), OUTPUT(real, open, \"1\", \"\"),\n"
               "  LINK(tank, READ(real, p)))\n"
               "SINEW_UPDATE(Slip) { self->open = self->tank.p > self->limit; }\n");
    static const char *const cases[][2] = {
        {"Valve, limit: tank.p/1e5}, log: {type: Tracker, track: [x: v.limit > tank.p / 1 bar]", NULL},
        {"Valve, limit: tank.p", "'limit' must be in bar, but this is in Pa"},
        {"Valve, limit: tank.rating", "'limit' must be in bar, but this is in psi"},
        {"Valve}, burst: {type: Event, when: tank.p > v.limit", "cannot combine Pa with bar"},
        {"Slip", "the units do not fit the law of Slip"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        write_file(
            "model.yaml",
            format("run: {end: 1}\nmodules: {tank: {type: Tank, p: 2e5}, v: {tank: tank, type: %s}}\n", cases[k][0]));
        const char *said = shell(cases[k][1] ? 2 : 0, "sinew check model.yaml --plugin valve.c");
        if (cases[k][1]) CONTAINS(said, cases[k][1]);
    }
}

Test(units, the_built_in_laws_fit_theirs) {
    cr_assert_null(strstr(shell(0, "for m in rocket discs swimmer crawler skyhook; do\n"
                                   "  sinew check \"$SINEW_SOURCE/models/$m.yaml\"\ndone"),
                          "fit its units"));
}
