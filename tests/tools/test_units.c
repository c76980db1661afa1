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

Test(units, the_built_in_laws_fit_theirs) {
    cr_assert_null(strstr(shell(0, "for m in rocket discs swimmer crawler skyhook; do\n"
                                   "  sinew check \"$SINEW_SOURCE/models/$m.yaml\"\ndone"),
                          "fit its units"));
}
