// Each case has the inputs u and w, and one output y.
#include "host.h"

typedef struct flow {
    const char *modules, *output;
    const char *between_steps, *at_start; // the inputs that it depends on
} flow;

#define BODY "b: {type: Body, m: 1}, push: {type: Force, body: b, f: u}"

static const flow flows[] = {
    {BODY, "b.a", "u", "u"},
    {BODY, "b.s", "", ""},
    {BODY, "b.kinetic + w", "w", "w"},
    {BODY ", a: {type: Body, s: 1}, sp: {type: Spring, b0: a, b1: b, k: w}", "sp.f", "w", "w"},
    {BODY ", a: {type: Body, s: 1}, sp: {type: Spring, b0: a, b1: b, k: w}", "b.a", "uw", "uw"},
    {"b: {type: Body, m: 1, s: w}", "b.s", "", "w"},
    {"b: {type: Body, count: 3, m: 1}, push: {type: Force, body: 'b[1]', f: u}", "sum(b[*].a)", "u", "u"},
    {"b: {type: Body, count: 3, m: 1}, push: {type: Force, body: 'b[1]', f: u}", "b[0].a", "", ""},
    {"lag: {type: Delay, u: u, delay: 1}", "lag.y", "", ""},
    {"lag: {type: Delay, u: u, delay: p}", "lag.y", "u", "u"},
    {"c: {type: PID, error: u, kp: 1, every: 0.1}", "c.y", "u", "u"},
    {"e: {type: Equations, every: 0.1, vars: {x: w}}", "e.x", "w", "w"},
    {BODY ", kick: {type: Event, when: w > 2, set: {b.v: 1}}", "b.v", "w", "w"},
    {BODY ", hit: {type: Event, when: b.s < -1, set: {b.v: -0.5*b.v}}", "b.v", "", ""},
    {"e: {type: Equations, vars: {x: 'if(p > 0, 0, u)'}}", "e.x", "uw", "uw"},
    {"e: {type: Equations, vars: {x: 'if(t > p, 0, u)'}}", "e.x", "u", "u"},
    {BODY, "if(p > 0, b.s, u)", "uw", "uw"},
    {BODY, "if(p > 0, 0, u)", "uw", "uw"},
    {"b: {type: Body, count: 2, m: 1}, push: {type: Force, body: 'b[p]', f: u}", "b[0].a", "uw", "uw"},
};

static const char *expected(const fmu *self, const char *inputs, bool initial) {
    const char *list = format("%u", reference_of(self, "time") + (self->version == 2));
    for (const char *name = format("%s%s", inputs, initial || self->version == 3 ? "p" : ""); *name; name++)
        list = format("%s %u", list, reference_of(self, format("%c", *name)) + (self->version == 2));
    if (self->version == 3)
        return format("<%s valueReference=\"%u\" dependencies=\"%s\"/>", initial ? "InitialUnknown" : "Output",
                      reference_of(self, "y"), list);
    return format("<%s>\n      <Unknown index=\"%u\" dependencies=\"%s\"/>", initial ? "InitialUnknowns" : "Outputs",
                  reference_of(self, "y") + 1, list);
}

Test(dependencies, are_the_time_the_parameters_and_the_inputs_that_reach_an_output_at_once) {
    for (size_t k = 0; k < sizeof flows / sizeof *flows; k++) {
        const flow *each = &flows[k];
        const char *name = format("case%zu", k);
        export_as(name, format("params: {u: 1, w: 1, p: 1}\nrun: {end: 1}\nmodules: {%s}\n", each->modules),
                  format("--input u --input w --output 'y=%s' --fmi %zu", each->output, 2 + k % 2));
        fmu *self = instantiate(name);
        for (int initial = 0; initial < 2; initial++)
            cr_expect(
                strstr(self->description, expected(self, initial ? each->at_start : each->between_steps, initial)),
                "%s of %s:\n%s", each->output, each->modules, strstr(self->description, "<ModelStructure>"));
        release(self);
    }
}
