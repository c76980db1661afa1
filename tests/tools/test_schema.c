// `sinew schema`, judged by python3-jsonschema, and against `sinew check`.
#include "shell.h"

#define VALIDATE "/usr/bin/python3 \"$SINEW_SOURCE/tests/tools/validate.py\" schema.json "
#define RUN "run: {end: 1}\n"
#define MODULES(more) RUN "modules: {a: {type: Body}, b: {type: Body, m: 1, s: 1}, " more "}\n"
#define CHAIN(more) MODULES("c: {type: Chain, bodies: 3, from: 0, to: 1, " more "}")
#define HANGER "components: {Hanger: {params: {k: 3}, links: [top], modules: {bob: {type: Body, m: k}}}}\n"

Test(schema, accepts_the_examples_and_the_manual) {
    const char *script =
        "sinew schema >schema.json; cd \"$SINEW_SOURCE\"; set -- \"$PWD\"/models/*.yaml "
        "\"$PWD\"/models/parts/*.yaml \"$PWD\"/README.md $(grep -L '<sinew/module.h>' \"$PWD\"/docs/*.md)\n"
        "cd - >/dev/null;" VALIDATE "\"$@\"";
    cr_assert_str_empty(shell(0, script), "%s", read_file(scratch_path("stdout")));
}

typedef struct verdict {
    const char *model, *objection; // NULL for a valid model
} verdict;

static void expect_verdicts(const char *options, const char *model, const verdict *cases, size_t count) {
    for (size_t k = 0; k < count; k++) {
        write_file(format("case%zu.yaml", k), cases[k].model);
        shell(cases[k].objection ? 2 : 0, format("cat case%zu.yaml; sinew check %s case%zu.yaml", k, options, k));
    }
    const char *rejected = shell(0, format("sinew schema %s %s >schema.json;" VALIDATE "case*.yaml", options, model));
    for (size_t k = 0; k < count; k++) {
        const char *line = strstr(rejected, format("case%zu.yaml:", k));
        line = line ? format("%.*s", (int)strcspn(line, "\n"), line) : "accepted";
        cr_expect(strstr(line, cases[k].objection ? cases[k].objection : "accepted"), "%s%s", cases[k].model, line);
    }
}

Test(schema, agrees_with_the_command) {
    static const verdict cases[] = {
        {RUN "modlues: {}", "'modlues'"},
        {"modules: {}", "'run'"},
        {"run: {dt: 1}", "'end'"},
        {"run: {end: 1, step: 1}", "'step'"},
        {"run: {end: 1, integrator: rk5}", "'rk5'"},
        {"run: {start: 0, end: 1, dt: 1, integrator: dop853, rtol: 1e-6, atol: 1e-9, seed: 4}", NULL},
        {"set: {run.end: 1}", NULL},
        {RUN "dimensions: 4", "dimensions"},
        {RUN "params: {n: 2}\ndimensions: n", NULL},
        {MODULES("c: {m: 1}"), "'type'"},
        {MODULES("c: {type: Bdy}"), "'Bdy'"},
        {MODULES("c: {type: Body, mass: 1}"), "'mass'"},
        {MODULES("c: {type: Body, kinetic: 1}"), "'kinetic'"},
        {MODULES("c: {type: Body, m: -1}"), "minimum"},
        {MODULES("c: {type: Body, m: [1, 2]}"), "c.m"},
        {MODULES("c: {type: Body, count: 2, run_before: [a]}"), NULL},
        {MODULES("c: {type: Body, count: 2.5}"), "2.5"},
        {MODULES("c: {type: Body, count: 2.0}"), NULL},
        {MODULES("c: {type: Tracker, track: [a.s], every: 0}"), "minimum"},
        {MODULES("c: {type: Noise, sigma: 1, every: 0}"), "minimum"},
        {MODULES("c: {type: Chain, bodies: 0, from: 0, to: 1, body: {m: 1}, spring: {k: 1}}"), "minimum"},
        {MODULES("c: {type: Spring, b0: a, b1: b}"), "'k'"},
        {MODULES("c: {type: Spring, b0: a, k: 1}"), "'b1'"},
        {MODULES("c: {type: Spring, b0: a, b1: b}") "set: {c.k: 1}", NULL},
        {MODULES("c: {type: Spring, b0: a, b1: b}") "set: {c.c: 1}", "'k'"},
        {MODULES("c: {type: Spring, b0: a, b1: b, c: 1}") "set: {c.type: Damper}", NULL},
        {MODULES("c: {type: Force, body: [a, b]}") "set: {c.f: 1}", NULL},
        {MODULES("c: {type: Equations, states: {x: 1}, ders: {x: 1}}"), "'ders'"},
        {MODULES("c: {type: Point, offset: 1}"), "'body'"},
        {RUN "dimensions: 2\nmodules: {c: {type: RigidBody, m: 1}}", "'inertia'"},
        {RUN "dimensions: 2\nmodules: {c: {type: RigidBody, circles: [[0, 0, 1]], density: 1}}", NULL},
        {RUN "dimensions: 2\nmodules: {c: {type: RigidBody, circles: [[0, 0, 1]], m: 1, circle: {r: 1}}}", "'r'"},
        {CHAIN("body: {m: 1}, spring: {k: 1}"), NULL},
        {CHAIN("body: {m: 1}"), "'spring'"},
        {CHAIN("body: {m: 1}") "set: {c.spring.k: 1}", NULL},
        {CHAIN("body: {v: 1}, spring: {k: 1}"), "'m'"},
        {CHAIN("body: {m: 1, count: 2}, spring: {k: 1}"), "count"},
        {CHAIN("body: {m: 1}, spring: {k: 1, amplitude: 1}"), "'amplitude'"},
        {CHAIN("body: {m: 1}, spring: {type: Muscle, k: 1, amplitude: 1}"), "'frequency'"},
        {CHAIN("body: {m: 1}, spring: {type: Mussel, k: 1}"), "'Mussel'"},
        {CHAIN("body: {m: 1}, spring: {type: Damper, c: 1}"), NULL},
        {HANGER MODULES("c: {type: Hanger, top: a, k: 1}"), NULL},
        {RUN "components: {Part: {parameters: {k: 1}}}", "'parameters'"},
        {MODULES("c: {type: Part}") "components: {Part: {modules: {x: {type: Body, mas: 1}}}}", "'mas'"},
        {MODULES("c: {type: Part}") "components: {Part: {modules: {x: {type: Delay, u: 1}}}}", "'delay'"},
    };
    expect_verdicts("", "", cases, sizeof cases / sizeof *cases);
}

Test(schema, knows_plugins_and_the_components_of_a_model) {
    static const verdict cases[] = {
        {HANGER MODULES("c: {type: Hanger, top: a, k: 1}, d: {type: Leash, body: a, k: 1}"), NULL},
        {HANGER MODULES("c: {type: Hanger, top: a, kk: 1}"), "'kk'"},
        {HANGER MODULES("c: {type: Hanger}"), "'top'"},
        {MODULES("d: {type: Leash, body: a}"), "'k'"},
    };
    shell(0, "cp \"$SINEW_SOURCE/tests/tools/bilingual.c\" .");
    expect_verdicts("--plugin bilingual.c", "case0.yaml", cases, sizeof cases / sizeof *cases);
    CONTAINS(read_file(scratch_path("schema.json")), "stiffness; positive [N/m]; required");
}
