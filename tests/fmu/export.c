#include "host.h"

#include <float.h>
#include <unistd.h>

// Its type calls a service, and a function of `header`.
static void write_plugin(const char *name, const char *header, const char *unit) {
    write_file(name,
               format("#include <sinew/module.h>\n%s\n"
                      "SINEW_MODULE(Source, \"A number\", HELD(real, y, \"%s\", \"the <number> & no more\", FROM(t)))\n"
                      "SINEW_INIT(Source) { self->y = number() + (sinew_path(module)[0] != 's'); }\n",
                      header, unit));
}

static const char source_model[] = "run: {end: 1}\nmodules: {source: {type: Source}}\n";

Test(export, files_go_inside_and_nothing_is_written) {
    shell(0, "mkdir parts data empty");
    write_file("data/é.csv", "0,1\n2,5\n");
    write_file("other.csv", "0,7\n2,7\n");
    write_file("bar.obj", "v 0 0 0\nv 3 4 0\nl 1 2\n");
    write_file("parts/ramp.yaml", "components: {Ramp: {modules: {table: {type: Table, file: ../data/é.csv}}}}\n");
    write_file("parts/both.yaml", "include: ../parts/ramp.yaml\n");
    export_as("model",
              "include: [parts/ramp.yaml, parts/both.yaml]\ndimensions: 3\nrun: {end: 1}\nmodules:\n"
              "  ramp: {type: Ramp}\n  flat: {type: Table, file: missing.csv}\n"
              "  mesh: {type: Mesh, file: bar.obj, body: {m: 1}, spring: {k: 1}}\n"
              "  log: {type: Tracker, track: [ramp.table.y, flat.y, {both: [flat.y, 2]}]}\n"
              "  more: {type: Tracker, track: [flat.y, 'mesh.spring[0].length']}\n",
              "--set flat.file=other.csv");
    shell(0, "rm -r parts data other.csv bar.obj model.yaml; test ! -e log.csv");
    cr_assert_eq(chdir(scratch_path("empty")), 0);
    fmu *self = instantiate("model");
    cr_assert_eq(initialize(self, 0, 1), FINE, "%s", self->log);
    advance(self, 2, 0.5);
    NEAR(value(self, "ramp.table.y"), 3, 1e-14);
    NEAR(value(self, "flat.y"), 7, 0);
    NEAR(value(self, "both[1]"), 2, 0);
    NEAR(value(self, "mesh.spring[0].length"), 5, 1e-14);
    release(self);
    shell(0, "rmdir empty; test -z \"$(find . -name 'log.csv')\"");
}

Test(export, params_and_outputs_carry_their_units) {
    export_as("model", "params: {warm: 20 degC}\nrun: {end: 1}\nmodules: {}\n", "--output 'shown=warm in degF'");
    fmu *self = instantiate("model");
    NEAR(value(self, "warm"), 293.15, 1e-12);
    NEAR(value(self, "shown"), 68, 1e-12);
    CONTAINS(self->description, "<Unit name=\"K\"><BaseUnit K=\"1\"/>");
    CONTAINS(self->description, "<Unit name=\"degF\"><BaseUnit K=\"1\" factor=\"0.5555555555555556\" offset=\"255.372");
    release(self);
}

Test(export, a_step_fails_if_an_update_writes_a_static) {
    write_file("fuse.c",
               "#include <sinew/module.h>\n"
               "SINEW_MODULE(Fuse, \"\", INPUT(real, u, \"1\", \"\", DEFAULT(t)), OUTPUT(real, y, \"1\", \"\"))\n"
               "SINEW_UPDATE(Fuse) { static int blown; if (self->u > 1) blown = 1; self->y = !blown; }\n");
    fmu *self = start("run: {dt: 0.1, end: 2}\nmodules:\n  fuse: {type: Fuse}\n"
                      "  e: {type: Equations, states: {q: 0}, der: {q: fuse.y}}\n",
                      "--plugin fuse.c --output e.q");
    advance(self, 1, 0.5);
    cr_assert_eq(try_step(self, 1), FAILED);
    CONTAINS(self->log, "it writes the static variable 'blown'");
    release(self);
}

Test(export, two_fmus_keep_their_own_plugins_of_one_name) {
    write_plugin("source.c", "static double number(void) { return 3; }", "kN m/(A s^2)");
    export_as("first", source_model, "--plugin source.c --output source.y");
    write_file("helper.c", "double number(void) { return 4; }\n");
    write_plugin("source.c", "double number(void);", "J/kg K");
    shell(0, "cc -shared -fPIC helper.c -o libhelper.so -Wl,-soname,libhelper.so\n"
             "cc -shared -fPIC -I\"$SINEW_SOURCE/framework/include\" source.c -o source.so -L. -lhelper "
             "-Wl,-rpath,\"$PWD\"");
    export_as("second", source_model, "--plugin source.so --output source.y --fmi 2");
    shell(0, "rm -r cache source.* libhelper.so");
    fmu *first = instantiate("first"), *second = instantiate("second");
    NEAR(value(first, "source.y"), 3, 0);
    CONTAINS(first->description, "<BaseUnit kg=\"1\" m=\"2\" s=\"-4\" A=\"-1\" factor=\"1000\"/>");
    release(first);
    NEAR(value(second, "source.y"), 4, 0);
    CONTAINS(second->description, "<Unit name=\"J/kg K\"/>");
    release(second);
}

// The folders that the run paths name come to hold other libraries of the same names.
Test(export, a_plugin_gets_the_packed_libraries_however_it_was_linked) {
    static const char *const tags[] = {"enable", "disable"};
    write_file("inner.c", "double inner(void) { return NUMBER; }\n");
    write_file("outer.c", "double inner(void);\ndouble number(void) { return 2 * inner(); }\n");
    write_plugin("source.c", "double number(void);", "m");
    for (size_t k = 0; k < 2; k++) {
        shell(0, format("mkdir -p libs; link=\"cc -shared -fPIC -Llibs -Wl,-rpath,$PWD/libs,--%s-new-dtags\"\n"
                        "$link -DNUMBER=3 inner.c -o libs/libinner.so; $link outer.c -o libs/libouter.so -linner\n"
                        "$link -I\"$SINEW_SOURCE/framework/include\" source.c -o source.so -louter",
                        tags[k]));
        export_as(tags[k], source_model, "--plugin source.so --output source.y");
        shell(0, "rm libs/*; cc -shared -fPIC -DNUMBER=5 inner.c -o libs/libinner.so");
        fmu *self = instantiate(tags[k]);
        NEAR(value(self, "source.y"), 6, 0);
        release(self);
    }
}

Test(export, states_are_declared_only_if_private_data_can_be_saved) {
    static const char model[] = "params: {u: 1}\nrun: {dt: 0.1, end: 1}\n"
                                "modules: {tally: {type: Tally}, noise: {type: Noise, sigma: u, every: 0.1}}\n";
    static const char ports[] = "--plugin tally.c --input u --output tally.n";
    write_file("tally.c",
               "#include <sinew/module.h>\nSINEW_MODULE(Tally, \"Counts\", HELD(real, n, \"1\", \"steps\"))\n"
               "SINEW_STEP(Tally) { self->n = ++*(int *)sinew_data(module, sizeof(int)); }\n");
    export_as("without", model, ports);
    CONTAINS(shell(0, format("sinew export model.yaml --fmu m.fmu %s", ports)), "SINEW_ARCHIVE(Tally)");
    fmu *self = instantiate("without");
    CONTAINS(self->description, "canGetAndSetFMUState=\"false\" canSerializeFMUState=\"false\"");
    cr_assert_eq(initialize(self, 0, 1), FINE, "%s", self->log);
    advance(self, 2, 0.1);
    set(self, "u", 2);
    advance(self, 3, 0.1);
    NEAR(value(self, "tally.n"), 5, 0);
    release(self);
    shell(
        0,
        "echo 'SINEW_ARCHIVE(Tally) { sinew_keep(module, sinew_data(module, sizeof(int)), sizeof(int)); }' >>tally.c");
    export_as("with", model, format("%s --fmi 2", ports));
    self = instantiate("with");
    CONTAINS(self->description, "canGetAndSetFMUstate=\"true\" canSerializeFMUstate=\"true\"");
    release(self);
}

Test(export, an_installed_command_makes_fmus_that_outlive_it) {
    copy_example();
    shell(0, "meson install -C \"$SINEW_BUILT\" --no-rebuild --destdir \"$PWD/staged\"\n"
             "$(find staged -path '*/bin/sinew') export model.yaml --fmu 'ü 1.fmu' --out made\n"
             "python3 -m zipfile -e made/*.fmu 'é %41 model'; rm -r staged");
    shell(1, "nm -D --defined-only é*/binaries/*/model_*.so | grep -v ' fmi[23]'");
    shell(1, "ldd é*/binaries/*/model_*.so | grep -Ev '/é |vdso|ld-linux|lib(c|m|dl|pthread|gcc_s|stdc..|.*san)[.]so'");
    sinew_sim *sim = run(read_file(scratch_path("model.yaml")));
    fmu *self = instantiate("model");
    initialize(self, 0, 1.5);
    advance(self, 3, 0.5);
    NEAR(value(self, "body1.s"), get(sim, "body1.s"), 0);
    release(self);
}

Test(export, the_glibc_that_it_names_is_what_its_binaries_ask_for) {
    write_plugin("source.c", "static double number(void) { return 3; }", "m");
    write_file("model.yaml", source_model);
    const char *said = shell(0, "sinew export model.yaml --plugin source.c --output source.y --fmu model.fmu");
    const char *latest =
        shell(0, "python3 -m zipfile -e model.fmu unpacked\n"
                 "find unpacked/binaries -type f | xargs readelf --version-info |\n"
                 "    sed -n 's/.*Name: GLIBC_\\([0-9.]*\\) .*/\\1/p' | sort -V | tail -n 1 | tr -d '\\n'");
    CONTAINS(said, format("glibc %s or later", latest));
    CONTAINS(read_file(scratch_path("unpacked/documentation/externalDependencies.txt")),
             format("(glibc) %s or later", latest));
}

Test(export, what_cannot_be_a_port_is_refused) {
    static const char *const cases[][2] = {
        {"", "needs the file to write"},
        {"--fmu model.yaml", "ends in .fmu"},
        {"--fmu m.fmu --fmi 1", "takes 3.0 or 2.0"},
        {"--fmu m.fmu --input 'ball[0].s'", "is a state"},
        {"--fmu m.fmu --input 'ball[0].a'", "is computed"},
        {"--fmu m.fmu --input 'ball[*].m'", "differ"},
        {"--fmu m.fmu --input 'bal[0].m'", "did you mean 'ball'"},
        {"--fmu m.fmu --input 2*n", "path of a variable"},
        {"--fmu m.fmu --input t", "path of a variable"},
        {"--fmu m.fmu --input n", "constant"},
        {"--fmu m.fmu --input 'ball[0].m' --input 'ball[0].m'", "twice"},
        {"--fmu m.fmu --input 'ball[1].m' --input 'ball[-1].m'", "overlap"},
        {"--fmu m.fmu --output 2*n", "needs a name"},
        {"--fmu m.fmu --output 'n!=1'", "needs a name"},
        {"--fmu m.fmu --output n=1", "both a param and an output"},
        {"--fmu m.fmu --output \"$(printf 'a\\377=1')\"", "not UTF-8"},
    };
    write_file("model.yaml", "params: {n: 2}\nrun: {end: 1}\nmodules: {ball: {type: Body, count: n, m: i + 1}}\n");
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *message = shell(2, format("sinew export model.yaml %s", cases[k][0]));
        CONTAINS(message, cases[k][1]);
    }
    cr_assert(!exists("m.fmu"));
}

Test(export, resources_are_found_by_any_spelling_of_their_place) {
    char machine[256] = "";
    cr_assert_eq(gethostname(machine, sizeof machine - 1), 0);
    const char *const prefixes[] = {
        "", "file:", "file://", "file://localhost", "FILE://LocalHost", format("file://%s", machine)};
    for (int version = 2; version <= 3; version++) {
        const char *name = format("v%d", version);
        export_as(name, "run: {end: 1}\nmodules: {ball: {type: Body, s: 3}}\n",
                  format("--output ball.s --fmi %d", version));
        for (size_t k = 0; k < sizeof prefixes / sizeof *prefixes; k++) {
            fmu *self = instantiate_from(name, prefixes[k]);
            NEAR(value(self, "ball.s"), 3, 0);
            release(self);
        }
    }
}

Test(export, the_largest_double_stands_for_an_infinite_start) {
    for (int version = 2; version <= 3; version++) {
        const char *name = format("v%d", version);
        export_as(name, "params: {most: inf, least: -inf, unset: 0/0}\nrun: {end: 1}\nmodules: {ball: {type: Body}}\n",
                  format("--input least --output 'y=(most == inf) + (least == -inf)' --fmi %d", version));
        fmu *self = instantiate(name);
        cr_assert(!strstr(self->description, "INF") && !strstr(self->description, "unset"));
        CONTAINS(self->description, "start=\"-1.7976931348623157e+308\"");
        NEAR(value(self, "most"), DBL_MAX, 0);
        NEAR(value(self, "y"), 2, 0);
        set(self, "most", 5);
        set(self, "least", 5);
        NEAR(value(self, "y"), 0, 0);
        set(self, "most", DBL_MAX);
        set(self, "least", -DBL_MAX);
        NEAR(value(self, "y"), 2, 0);
        release(self);
    }
}

Test(export, the_licences_of_the_libraries_go_along) {
    export_as("model", "run: {end: 1}\nmodules: {ball: {type: Body}}\n", "--output ball.s");
    fmu *self = instantiate("model");
    CONTAINS(read_file(format("%s/documentation/licenses/license.txt", self->folder)), "== libyaml.so ==");
    release(self);
}

Test(export, a_link_does_not_lead_it_to_another_file) {
    copy_example();
    shell(0, "echo precious >other; ln -s other soft.fmu; ln other hard.fmu");
    CONTAINS(shell(2, "sinew export model.yaml --fmu \"$PWD/soft.fmu\""), "symbolic link");
    shell(0, "sinew export model.yaml --fmu hard.fmu; python3 -m zipfile -t hard.fmu");
    cr_assert_str_eq(shell(0, "cat other"), "precious\n");
}

Test(export, a_failed_write_leaves_the_earlier_fmu_whole) {
    copy_example();
    shell(0, "mkdir out; sinew export model.yaml --fmu out/m.fmu; cp out/m.fmu earlier");
    CONTAINS(shell(1, "trap '' XFSZ; ulimit -f 16; sinew export model.yaml --fmu out/m.fmu --fmi 2"), "too large");
    cr_assert_str_eq(shell(0, "cmp earlier out/m.fmu; ls out"), "m.fmu\n");
}
