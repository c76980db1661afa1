// Random circuits keep Kirchhoff's laws, their charge and their energy. A tree of parts joins the nodes, and further
// parts close loops. Voltage sources are in the tree and current sources are not, so every circuit has one answer.
#include "properties.h"

#include <math.h>

enum { MOST_NODES = 7, MOST_PARTS = 20 };
typedef enum kind { VOLTAGE_SOURCE, RESISTOR, CAPACITOR, INDUCTOR, CURRENT_SOURCE, DIODE, SWITCH, KIND_COUNT } kind;

typedef struct part {
    const char *name;
    kind kind;
    size_t p, n;
    double size;
} part;

typedef struct circuit {
    random_model model;
    const units *units; // of voltage, current and time
    uint64_t random;
    char initial;
    size_t node_count, part_count;
    part parts[MOST_PARTS];
} circuit;

static const char *node(const circuit *self, size_t index) {
    return format("%c_node%zu", self->initial, index);
}

static const char *number(const circuit *self, double value, int voltage, int current, int time) {
    return format("%.17g%s", value, unit_of(self->units, voltage, current, time));
}

static const char *wave(circuit *self) {
    return format("sin(%s * t)", number(self, between(&self->random, 3, 12), 0, 0, -1));
}

// Only those that the rest leave free get a start: capacitors in the tree, and inductors outside it.
static const char *keys_of(circuit *self, const part *own, bool in_tree) {
    const double start = between(&self->random, -0.5, 0.5);
    switch (own->kind) {
    case VOLTAGE_SOURCE: return format("VoltageSource, v: %s * %s", number(self, start, 1, 0, 0), wave(self));
    case CURRENT_SOURCE: return format("CurrentSource, i: %s * %s", number(self, start, 0, 1, 0), wave(self));
    case RESISTOR: return format("Resistor, R: %s", number(self, own->size, 1, -1, 0));
    case CAPACITOR:
        return format("Capacitor, C: %s%s", number(self, own->size, -1, 1, 1),
                      in_tree ? format(", v: %s", number(self, start, 1, 0, 0)) : "");
    case INDUCTOR:
        return format("Inductor, L: %s%s", number(self, own->size, 1, -1, 1),
                      in_tree ? "" : format(", i: %s", number(self, start, 0, 1, 0)));
    case DIODE: return format("Diode, Is: %s, Vt: %s", number(self, 0.01, 0, 1, 0), number(self, 0.3, 1, 0, 0));
    default:
        return format("Switch, R_on: %s, G_off: %s, closed: t > %s", number(self, own->size, 1, -1, 0),
                      number(self, 0.3, -1, 1, 0), number(self, 0.3 + start / 2, 0, 0, 1));
    }
}

static void add_part(circuit *self, kind chosen, size_t p, size_t n, bool in_tree) {
    part *own = &self->parts[self->part_count];
    *own = (part){format("%c%zu", self->initial, self->part_count++), chosen, .p = p, .n = n};
    own->size = between(&self->random, 0.5, 2);
    add_line(&self->model.modules, format("%s: {type: %s, p: %s, n: %s}", own->name, keys_of(self, own, in_tree),
                                          node(self, p), node(self, n)));
    add_line(&self->model.results, shown_in(format("%s.i", own->name), unit_of(self->units, 0, 1, 0)));
}

static int way_into(const part *own, size_t index) {
    return (own->n == index) - (own->p == index);
}

// They add up the energy that leaves the capacitors and inductors, and the charge that other parts bring to each node.
static void add_meters(circuit *self) {
    const char *power = "0";
    for (const part *each = self->parts; each < self->parts + self->part_count; each++)
        if (each->kind != CAPACITOR && each->kind != INDUCTOR)
            power = format("%s + %s.v*%s.i", power, each->name, each->name);
    add_line(&self->model.modules,
             format("%c_spent: {type: Equations, states: {x: 0}, der: {x: %s}}", self->initial, power));
    for (size_t k = 0; k < self->node_count; k++) {
        const char *current = "0";
        for (const part *each = self->parts; each < self->parts + self->part_count; each++)
            if (each->kind != CAPACITOR && way_into(each, k))
                current = format("%s + %d*%s.i", current, way_into(each, k), each->name);
        add_line(&self->model.modules,
                 format("%s_charge: {type: Equations, states: {x: 0}, der: {x: %s}}", node(self, k), current));
    }
}

static circuit make_circuit(uint64_t seed, char initial, const units *base) {
    circuit self = {.model = {.seed = seed}, .units = base, .random = seed * 0x9E3779B97F4A7C15U, .initial = initial};
    static const char *const methods[] = {"auto", "dopri5", "bdf", "rk4"};
    const size_t method = below(&self.random, 4);
    self.model.fixed_step = method == 3;
    self.model.head = format("run: {end: %s, integrator: %s%s}\n", number(&self, 0.6, 0, 0, 1), methods[method],
                             method == 3 ? format(", dt: %s", number(&self, 0.002, 0, 0, 1)) : "");
    self.node_count = 2 + below(&self.random, MOST_NODES - 1);
    for (size_t k = 0; k < self.node_count; k++) {
        add_line(&self.model.modules, format("%s: {type: Node%s}", node(&self, k), k ? "" : ", v: 0"));
        add_line(&self.model.results, shown_in(format("%s.v", node(&self, k)), unit_of(base, 1, 0, 0)));
        if (k > 0) {
            const kind chosen = below(&self.random, CURRENT_SOURCE);
            add_part(&self, chosen, k, below(&self.random, k), true);
        }
    }
    for (size_t loops = 1 + below(&self.random, self.node_count); loops > 0; loops--) {
        const size_t p = below(&self.random, self.node_count),
                     n = (p + 1 + below(&self.random, self.node_count - 1)) % self.node_count;
        const kind chosen = RESISTOR + below(&self.random, KIND_COUNT - 1);
        add_part(&self, chosen, p, n, false);
        if (chosen == DIODE) add_part(&self, RESISTOR, p, n, false); // or inductors might force a current back
    }
    add_meters(&self);
    return self;
}

// ---- What is kept ----

static double of(sinew_sim *sim, const char *module, const char *variable) {
    return get(sim, format("%s.%s", module, variable));
}

static double energy_of(const circuit *self, sinew_sim *sim) {
    double energy = get(sim, format("%c_spent.x", self->initial));
    for (const part *each = self->parts; each < self->parts + self->part_count; each++)
        if (each->kind == CAPACITOR || each->kind == INDUCTOR)
            energy += each->size / 2 * pow(of(sim, each->name, each->kind == CAPACITOR ? "v" : "i"), 2);
    return energy;
}

static double charge_at(const circuit *self, sinew_sim *sim, size_t index) {
    double charge = get(sim, format("%s_charge.x", node(self, index)));
    for (const part *each = self->parts; each < self->parts + self->part_count; each++)
        if (each->kind == CAPACITOR) charge += way_into(each, index) * each->size * of(sim, each->name, "v");
    return charge;
}

static void check_kirchhoff(const circuit *self, sinew_sim *sim) {
    double currents[MOST_NODES] = {0};
    for (const part *each = self->parts; each < self->parts + self->part_count; each++) {
        const double across = of(sim, node(self, each->p), "v") - of(sim, node(self, each->n), "v");
        expect_kept(&self->model, format("%s.v", each->name), of(sim, each->name, "v") - across, 1e-7);
        currents[each->p] -= of(sim, each->name, "i"), currents[each->n] += of(sim, each->name, "i");
    }
    for (size_t k = 0; k < self->node_count; k++) expect_kept(&self->model, node(self, k), currents[k], 1e-7);
}

ParameterizedTestParameters(properties, a_circuit_keeps_charge_and_energy_in_any_units_and_any_company) {
    return random_seeds("0:12");
}

ParameterizedTest(const uint64_t *seed, properties, a_circuit_keeps_charge_and_energy_in_any_units_and_any_company) {
    static const units others[] = {{{"V", "mA", "ns"}}, {{"uV", "pA", "ms"}}, {{"kV", "kA", "h"}}, {{"kV", "pA", "s"}}};
    const circuit self = make_circuit(*seed, 'a', NULL), neighbour = make_circuit(~*seed, 'b', NULL),
                  restated = make_circuit(*seed, 'a', &others[*seed % 4]);
    sinew_sim *start = prepare(&self.model, 0, NULL, 1, ""), *end = prepare(&self.model, 0, NULL, 1, "");
    finish(&self.model, end);
    check_kirchhoff(&self, start);
    check_kirchhoff(&self, end);
    expect_kept(&self.model, "the energy", energy_of(&self, end) - energy_of(&self, start), 1e-5);
    for (size_t k = 0; k < self.node_count; k++)
        expect_kept(&self.model, "a charge", charge_at(&self, end, k) - charge_at(&self, start, k), 1e-5);
    check_other_units(&self.model, end, &restated.model);
    check_beside(&self.model, end, &neighbour.model);
    check_what_must_not_matter(&self.model);
}
