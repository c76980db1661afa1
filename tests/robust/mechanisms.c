// Random mechanisms keep their joints, their energy and, if they float, their momentum. A tree of joints holds the
// bodies, and further joints close loops, which may leave them rigid many times over.
#include "properties.h"

#include <math.h>

enum { MOST_BODIES = 6, MOST_JOINTS = 8 };
typedef enum kind { HINGE, SLIDER, BALL_JOINT, WELD, ROD } kind;

typedef struct triple {
    double at[3];
} triple;

// In a plane, the third axis is the one that things turn about.
typedef struct body {
    const char *name;
    double mass, angle;
    triple s, inertia, axis; // it starts turned by `angle` about the last
} body;

typedef struct joint {
    const char *name;
    kind kind;
    size_t ends[2];
    triple at, axis;
} joint;

typedef struct mechanism {
    random_model model;
    const units *units; // of mass, length and time
    uint64_t random;
    char initial;
    bool floats;                // else the first body is a wall
    const char *stored, *power; // in springs and heights; and what drives and dampers take out
    size_t body_count, joint_count;
    body bodies[MOST_BODIES];
    joint joints[MOST_JOINTS];
} mechanism;

// ---- Geometry, apart from the library's ----

static triple plus(triple a, double factor, triple b) {
    return (triple){{a.at[0] + factor * b.at[0], a.at[1] + factor * b.at[1], a.at[2] + factor * b.at[2]}};
}

static triple crossed(triple a, triple b) {
    return (triple){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                     a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static double length_of(triple a) {
    return hypot(hypot(a.at[0], a.at[1]), a.at[2]);
}

// By the unit quaternion with these parts.
static triple turned(triple a, double w, triple xyz) {
    return plus(a, 2, crossed(xyz, plus(crossed(xyz, a), w, a)));
}

// ---- Making one ----

static const char *number(const mechanism *self, double value, int mass, int length, int time) {
    return format("%.17g%s", value, unit_of(self->units, mass, length, time));
}

static const char *vector(const mechanism *self, triple a, int mass, int length) {
    const char *text = number(self, a.at[0], mass, length, 0);
    for (int k = 1; k < self->model.dimensions; k++)
        text = format("%s, %s", text, number(self, a.at[k], mass, length, 0));
    return format("[%s]", text);
}

static triple draw(mechanism *self, int count, double low, double high) {
    triple a = {0};
    for (int k = 0; k < count; k++) a.at[k] = between(&self->random, low, high);
    return a;
}

static triple draw_direction(mechanism *self) {
    const triple a = draw(self, self->model.dimensions, -1, 1);
    return plus((triple){0}, 1 / length_of(a), a);
}

static void add_body(mechanism *self) {
    const bool solid = self->model.dimensions == 3, wall = self->body_count == 0 && !self->floats;
    body *own = &self->bodies[self->body_count];
    own->name = format("%c%zu", self->initial, self->body_count++);
    own->s = draw(self, self->model.dimensions, -2, 2);
    if (wall) {
        add_line(&self->model.modules, format("%s: {type: Body, s: %s}", own->name, vector(self, own->s, 0, 1)));
        return;
    }
    own->mass = between(&self->random, 0.5, 3), own->angle = between(&self->random, -3, 3);
    own->inertia = draw(self, 3, 0.3, 0.6);
    own->axis = solid ? draw_direction(self) : (triple){{0, 0, 1}};
    const char *attitude = solid ? format("q: [%.17g, %s", cos(own->angle / 2),
                                          vector(self, plus((triple){0}, sin(own->angle / 2), own->axis), 0, 0) + 1)
                                 : format("angle: %.17g", own->angle);
    add_line(&self->model.modules,
             format("%s: {type: RigidBody, m: %s, s: %s, inertia: %s, %s}", own->name, number(self, own->mass, 1, 0, 0),
                    vector(self, own->s, 0, 1),
                    solid ? vector(self, own->inertia, 1, 2) : number(self, own->inertia.at[2], 1, 2, 0), attitude));
    add_line(&self->model.modules, format("%s_weight: {type: Gravity, body: %s, g: %s}", own->name, own->name,
                                          number(self, self->floats ? 0 : 3, 0, 1, -2)));
    if (!self->floats) self->stored = format("%s + 3*%s.m*%s.s[-1]", self->stored, own->name, own->name);
    for (int k = 0; k < self->model.dimensions; k++)
        add_line(&self->model.results, shown_in(format("%s.s[%d]", own->name, k), unit_of(self->units, 0, 1, 0)));
    add_line(&self->model.results, format("%s.%s", own->name, solid ? "q.x" : "angle"));
}

// A spring, a damper or a drive along what a Hinge or a Slider leaves free.
static const char *travel_keys(mechanism *self, const joint *own, bool may_drive) {
    const bool slides = own->kind == SLIDER;
    const char *travel = format("%s.%s", own->name, slides ? "position" : "angle"),
               *rate = format("%s.%s", own->name, slides ? "speed" : "omega"),
               *load = format("%s.%s", own->name, slides ? "force" : "torque");
    const char *damping = number(self, 0.5, 1, slides ? 0 : 2, -1);
    switch (below(&self->random, 3 + may_drive)) {
    case 0: return "";
    case 1:
        self->stored = format("%s + %s^2", self->stored, travel);
        return format(", k: %s", number(self, 2, 1, slides ? 0 : 2, -2));
    case 2: self->power = format("%s + %s * %s^2", self->power, damping, rate); return format(", c: %s", damping);
    default:
        self->power = format("%s - %s*%s", self->power, load, rate);
        return format(", drive: %s * sin(%s * t)", number(self, 0.4, 0, slides, 0), number(self, 3, 0, 0, -1));
    }
}

static void add_joint(mechanism *self, size_t first, size_t second, bool may_drive) {
    static const char *const types[] = {"Hinge", "Slider", "BallJoint", "Weld", "Rod"};
    static const kind kinds[] = {HINGE, HINGE, HINGE, SLIDER, BALL_JOINT, BALL_JOINT, WELD, ROD, ROD};
    joint *own = &self->joints[self->joint_count];
    *own = (joint){format("%c_joint%zu", self->initial, self->joint_count++),
                   kinds[below(&self->random, sizeof kinds / sizeof *kinds)], .ends = {first, second}};
    own->at = draw(self, self->model.dimensions, -2, 2);
    const bool flat_hinge = own->kind == HINGE && self->model.dimensions == 2;
    own->axis = flat_hinge ? (triple){{0, 0, 1}} : draw_direction(self);
    const char *keys = own->kind <= SLIDER ? travel_keys(self, own, may_drive) : "";
    if (own->kind == HINGE || own->kind == BALL_JOINT) keys = format("%s, at: %s", keys, vector(self, own->at, 0, 1));
    if (own->kind <= SLIDER && !flat_hinge) keys = format("%s, axis: %s", keys, vector(self, own->axis, 0, 0));
    add_line(&self->model.modules, format("%s: {type: %s, b0: %s, b1: %s%s}", own->name, types[own->kind],
                                          self->bodies[first].name, self->bodies[second].name, keys));
}

static size_t another_body(mechanism *self, size_t than) {
    return (than + 1 + below(&self->random, self->body_count - 1)) % self->body_count;
}

static void add_spring(mechanism *self, size_t end) {
    const char *name = format("%s_spring", self->bodies[end].name);
    const size_t other = another_body(self, end);
    const double length = length_of(plus(self->bodies[end].s, -1, self->bodies[other].s));
    add_line(&self->model.modules,
             format("%s: {type: Spring, b0: %s, b1: %s, k: %s, l0: %s}", name, self->bodies[end].name,
                    self->bodies[other].name, number(self, 2, 1, 0, -2), number(self, length + 0.7, 0, 1, 0)));
    self->stored = format("%s + %s.potential", self->stored, name);
}

static mechanism make_mechanism(uint64_t seed, char initial, const units *base) {
    static const char *const methods[] = {"auto", "dop853", "bdf", "rk4"};
    mechanism self = {.model = {.seed = seed, .dimensions = 2 + (int)(seed % 2)},
                      .units = base,
                      .random = seed * 0x9E3779B97F4A7C15U,
                      .initial = initial,
                      .stored = "0",
                      .power = "0"};
    const size_t method = below(&self.random, 4), count = 2 + below(&self.random, MOST_BODIES - 1),
                 loops = below(&self.random, 3);
    self.floats = below(&self.random, 3) == 0;
    self.model.fixed_step = method == 3;
    self.model.head =
        format("dimensions: %d\nrun: {end: %s, integrator: %s%s}\n", self.model.dimensions, number(&self, 0.5, 0, 0, 1),
               methods[method], method == 3 ? format(", dt: %s", number(&self, 0.004, 0, 0, 1)) : "");
    while (self.body_count < count) add_body(&self);
    for (size_t k = 1; k < count; k++) add_joint(&self, below(&self.random, k), k, loops == 0);
    for (size_t k = 0; k < loops; k++) add_joint(&self, count - 1 - k, another_body(&self, count - 1 - k), false);
    for (size_t k = 0; k < count; k += 2) add_spring(&self, k);
    add_line(&self.model.modules,
             format("%c_spent: {type: Equations, states: {x: 0}, der: {x: %s}}", initial, self.power));
    return self;
}

// ---- What is kept ----

static triple read_triple(const mechanism *self, sinew_sim *sim, const body *own, const char *variable) {
    triple a = {0};
    OK(sim, sinew_get(sim, format("%s.%s", own->name, variable), a.at, (size_t)self->model.dimensions));
    return a;
}

static triple from_body_axes(const mechanism *self, sinew_sim *sim, const body *own, triple a) {
    double q[4] = {0};
    if (self->model.dimensions == 3) {
        OK(sim, sinew_get(sim, format("%s.q", own->name), q, 4));
    } else {
        const double angle = get(sim, format("%s.angle", own->name));
        q[0] = cos(angle / 2), q[3] = sin(angle / 2);
    }
    return turned(a, q[0], (triple){{q[1], q[2], q[3]}});
}

// Where a body has taken what was at this place at the start.
static triple carried(const mechanism *self, sinew_sim *sim, size_t index, triple place) {
    const body *own = &self->bodies[index];
    if (own->mass == 0) return place;
    const triple arm =
        turned(plus(place, -1, own->s), cos(own->angle / 2), plus((triple){0}, -sin(own->angle / 2), own->axis));
    return plus(read_triple(self, sim, own, "s"), 1, from_body_axes(self, sim, own, arm));
}

static triple parting(const mechanism *self, sinew_sim *sim, const joint *own, triple place) {
    return plus(carried(self, sim, own->ends[1], place), -1, carried(self, sim, own->ends[0], place));
}

static double gap_of(const mechanism *self, sinew_sim *sim, const joint *own) {
    const triple first = self->bodies[own->ends[0]].s, second = self->bodies[own->ends[1]].s;
    if (own->kind == ROD)
        return length_of(plus(carried(self, sim, own->ends[0], first), -1, carried(self, sim, own->ends[1], second))) -
               length_of(plus(first, -1, second));
    const triple apart = parting(self, sim, own, own->at), ahead = plus(own->at, 1, own->axis);
    if (own->kind == BALL_JOINT) return length_of(apart);
    if (own->kind == HINGE) return length_of(apart) + length_of(parting(self, sim, own, ahead));
    const double twist = length_of(plus(parting(self, sim, own, first), -1, apart)) +
                         length_of(plus(parting(self, sim, own, second), -1, apart));
    const triple rail = plus(carried(self, sim, own->ends[0], ahead), -1, carried(self, sim, own->ends[0], own->at));
    return twist + length_of(own->kind == WELD ? apart : crossed(apart, rail));
}

typedef struct totals {
    double energy;
    triple momentum, moment;
} totals;

static totals totals_of(const mechanism *self, sinew_sim *sim) {
    totals sum = {.energy = get(sim, format("%s + %c_spent.x", self->stored, self->initial))};
    for (const body *each = self->bodies + !self->floats; each < self->bodies + self->body_count; each++) {
        const triple v = read_triple(self, sim, each, "v");
        triple spin = self->model.dimensions == 3 ? read_triple(self, sim, each, "omega")
                                                  : (triple){{0, 0, get(sim, format("%s.omega", each->name))}};
        sum.energy += each->mass * pow(length_of(v), 2) / 2;
        for (int k = 0; k < 3; k++) {
            sum.energy += each->inertia.at[k] * spin.at[k] * spin.at[k] / 2;
            spin.at[k] *= each->inertia.at[k];
        }
        sum.momentum = plus(sum.momentum, each->mass, v);
        sum.moment = plus(plus(sum.moment, 1, from_body_axes(self, sim, each, spin)), each->mass,
                          crossed(read_triple(self, sim, each, "s"), v));
    }
    return sum;
}

ParameterizedTestParameters(properties, a_mechanism_keeps_its_joints_and_energy_in_any_units_and_any_company) {
    return random_seeds("0:12");
}

ParameterizedTest(const uint64_t *seed, properties,
                  a_mechanism_keeps_its_joints_and_energy_in_any_units_and_any_company) {
    static const units others[] = {{{"g", "mm", "ms"}}, {{"ng", "um", "us"}}, {{"t", "km", "h"}}, {{"lb", "in", "s"}}};
    const mechanism self = make_mechanism(*seed, 'a', NULL), neighbour = make_mechanism(*seed + 1000000, 'b', NULL),
                    restated = make_mechanism(*seed, 'a', &others[*seed / 2 % 4]);
    sinew_sim *sim = prepare(&self.model, 0, NULL, 1, "");
    const totals start = totals_of(&self, sim), end = totals_of(&self, finish(&self.model, sim));
    for (const joint *each = self.joints; each < self.joints + self.joint_count; each++)
        expect_kept(&self.model, each->name, gap_of(&self, sim, each), 1e-7);
    expect_kept(&self.model, "the energy", end.energy - start.energy, 1e-5);
    if (self.floats) {
        expect_kept(&self.model, "the momentum", length_of(end.momentum), 1e-6);
        expect_kept(&self.model, "the angular momentum", length_of(end.moment), 1e-5);
    }
    check_other_units(&self.model, sim, &restated.model);
    check_beside(&self.model, sim, &neighbour.model);
    check_what_must_not_matter(&self.model);
}
