#include "random_model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// A part is a few modules, one on each line. In its texts these marks are filled in:
//   @       the part's name            ~       its size
//   #(a b)  a number between the two   &(a b)  a vector of them
//   ?(a|b)  one of the choices         $       a signal of an earlier part
//   !       a body of an earlier part  `       a place far from other parts
typedef struct part {
    const char *modules;
    const char *numbers, *vectors; // its results, parted by spaces
    const char *body, *signal;     // what it offers to later parts
    int least_dimensions, most_dimensions;
    bool large; // it is cheap enough to have thousands of elements
} part;

#define ELASTIC "k: \"?(#(5 40)|stiffness|#(5 20)*(2 + sin($)))\"?(|, c: #(0 0.5))"
#define TEMPLATES                                                                                                      \
    "?(|pin: i == 0, |pin: i % 7 == 1, )body: {m: \"?(1|uniform(0.5, 2))\", v: \"&(-1 1)*sin(i)\"}, spring: {" ELASTIC \
    "?(||, l0: 0.9*layout|, type: Muscle, amplitude: 0.1, frequency: 2, phase: i)}"
#define PERIOD "?(0.01|0.025|0.0337|0.1)"

static const part parts[] = {
    {"@: {type: Body, m: #(0.5 2), s: \"`\", ?(v: \"&(-1 1)\"|v: up|along: \"&(0.5 1)\")}\n"
     "@_tie: {type: Spring, b0: \"!\", b1: @, " ELASTIC "}",
     "@_tie.f", "@.s @.v @.a", "@", "@_tie.?(strain|length*0.01)", 1, 3, false},
    {"@: {type: Body, m: \"1 + 0.1*sin($)\", s: \"`\"}\n"
     "@_tie: {type: ?(Damper, c: #(0 2)|Muscle, k: 9, amplitude: 0.001, frequency: 3|Fin, c_normal: 0.001), b0: @, "
     "b1: \"!\"}\n"
     "@_push: {type: Force, body: @, f: \"&(-1 1)*$ - @.v\"}",
     "@.kinetic", "@.s @.v", "@", "@.kinetic", 1, 3, false},
    {"@: {type: Body, count: ~ + 1, m: 1 + i % 3, s: \"` + &(0.5 1)*i\", v: \"&(-1 1)*cos(i)\"}\n"
     "@_tie: {type: Spring, count: ~, b0: \"@[?(i|i|0|floor(i/2)|(i*7919) % (i + 1))]\", b1: \"@[i + 1]\", "
     "k: \"?(0.5|0.5 + 0.1*sin($)|0.5*(1 + @_tie[i].strain^2))\"}",
     "@_tie[*].f", "@[*].s @[*].v", "@[-1]", "mean(@[*].kinetic)", 1, 3, true},
    {"@: {type: Chain, bodies: ~ + 1, from: \"&(-1 0)\", to: \"&(1 2)*~\", " TEMPLATES "}\n"
     "@_air: {type: Drag, body: \"@.body[?(*|1:)]\", linear: #(0 1), quadratic: 0.1, wind: \"&(-1 1)*$\"}",
     "@.spring[*].f", "@.body[*].s @.body[*].v", "@.body[1]", "?(max|mean)(@.spring[*].strain)", 1, 3, true},
    {"@: {type: Grid, cols: ceil(sqrt(~)) + 1, rows: ceil(sqrt(~)), spacing: 0.5, origin: \"`\", "
     "diagonals: ?(true|false), " TEMPLATES "}",
     "@.spring[*].length", "@.body[*].s @.body[*].v", "@.body[-1]", "mean(@.spring[*].potential)", 2, 3, true},
    {"@: {type: Grid, cols: 3, rows: 2, layers: ceil(~/6), spacing: 0.5, origin: \"`\", " TEMPLATES "}", "",
     "@.body[*].s @.body[*].f", "@.body[0]", NULL, 3, 3, true},
    {"@: {type: Mesh, points: [\"&(0 1)\", \"&(2 3)\", \"&(4 5)\", \"&(6 7)\"], edges: [[0, 1], [1, 2], [3, 1]], "
     "origin: \"`\", " TEMPLATES "}",
     "@.spring[*].f", "@.body[*].s", "@.body[2]", "@.spring[1].strain", 1, 3, false},
    {"@: {type: Pair, count: ~, top: \"!\", k: \"?(#(0.01 0.1)|0.05*(2 + cos($)))\"}", "@[*].work @[*].inner.lag.x",
     "@[*].inner.bob.s", "@[0].inner.bob", "@[0].work", 1, 3, false},
    {"@: {type: RigidBody, m: 2, inertia: 0.5, s: \"`\", omega: #(-3 3)}\n"
     "@_spot: {type: Point, body: @, offset: \"&(-0.5 0.5)\"}\n"
     "@_tie: {type: Spring, b0: @_spot, b1: \"!\", " ELASTIC "}",
     "@.angle @.omega", "@.s @_spot.v", "@_spot", "@.omega", 2, 2, false},
    {"@: {type: RigidBody, count: ~, m: 2, inertia: [1, 2, 2.5], s: \"` + &(1 2)*i\", omega: \"&(-3 3)\"}\n"
     "@_spot: {type: Point, count: ~, body: \"@[i]\", offset: \"&(-0.5 0.5)\"}\n"
     "@_tie: {type: Spring, b0: \"@_spot[0]\", b1: \"!\", " ELASTIC "}",
     "@[*].q.w @[*].q.z", "@[*].s @[*].omega", "@_spot[-1]", "@[0].q.x", 3, 3, false},
    {"@: {type: Point, s: \"` + up*sin(t)\", v: up*cos(t)}\n@_tie: {type: Spring, b0: @, b1: \"!\", k: 3}", "", "@.f",
     "@", NULL, 1, 3, false},
    {"@: {type: Body, count: ~, m: 1, radius: 0.1, s: \"up*(0.09 + 0.002*i)\", v: \"&(-1 1)\"}\n"
     "@_floor: {type: Ground, body: \"@[*]\", k: 300?(|, c: 2)?(|, friction: 0.4)}",
     "", "@[*].s @[*].v", NULL, "@[0].kinetic", 1, 3, false},
    {"@: {type: Body, count: ~ + 1, m: 1, radius: 0.3, s: \"` + 0.59*up*i\", v: \"&(-0.3 0.3)*sin(i*i)\"}\n"
     "@_hit: {type: Collide, body: \"@[*]\", k: 100?(|, c: 0.5)}",
     "", "@[*].s @[*].v", "@[0]", "mean(@[*].kinetic)", 1, 3, false},
    {"@: {type: Equations, states: {x: #(-1 1), y: 0}, vars: {u: \"sin($)\", w: u*x}, "
     "der: {x: y, y: \"u - #(1 30)*x - ?(0|y|abs(y)*y|initial(x)|if(t < 0.1234, w, 1)|(t % 0.1 < 0.03))\"}}",
     "@.x @.y @.w", "", NULL, "@.?(x|w)", 1, 3, false},
    {"@: {type: Equations, count: ~, states: {x: \"normal(0, 1)\"}, "
     "der: {x: \"#(1 20)*(if(i == 0, $, @[i - 1].x) - x)?(| + 0.1*mean(@[*].x)| - tanh(x))\"}}",
     "@[*].x", "", NULL, "?(@[-1].x|mean(@[*].x))", 1, 3, true},
    {"@: {type: Equations, count: ~, vars: {u: \"if(i == 0, $, 0.5*@[i - 1].u) + x\"}, states: {x: 0}, "
     "der: {x: cos(u)}}",
     "@[*].u", "", NULL, "@[-1].u", 1, 3, false},
    {"@: {type: Equations, every: " PERIOD ", vars: {u: \"sin($)\", w: u - x}, states: {x: 0}, der: {x: w}}", "@.x @.w",
     "", NULL, "@.w", 1, 3, false},
    {"@: {type: PID, error: \"$ - @_plant.y\", kp: 2, ki: #(0 5)?(|, min: -0.5, max: 0.5)"
     "?(|, kd: 0.1, filter_time: 0.1|, every: " PERIOD ")}\n"
     "@_plant: {type: TransferFunction, u: @.y, num: [?(1|1, 2)], den: [1, #(1 4), 3]}",
     "@.y @.integral @_plant.y", "", NULL, "@?(|_plant).y", 1, 3, false},
    {"@: {type: Delay, u: \"$\", delay: ?(0.05|0.0713|0.002|0.06 + 0.01*sin(t)), initial: #(0 1)}", "@.y", "", NULL,
     "@.y", 1, 3, false},
    {"@: {type: Noise, count: ~, sigma: 0.3, every: " PERIOD "}", "@[*].y", "", NULL, "@[0].y", 1, 3, false},
    {"@: {type: Stats, u: \"$\"?(|, every: " PERIOD ")}", "@.min @.max @.mean @.integral", "", NULL, "@.integral", 1, 3,
     false},
    {"@: {type: Table, file: wave.csv?(|, u: \"0.1 + 0.1*sin($)\")}", "@.y", "", NULL, "@.y", 1, 3, false},
    {"@: {type: Equations, count: \"min(~, 20)\", states: {h: \"uniform(0.01, 0.1)\", v: 0}, der: {h: v, v: -9}}\n"
     "@_hit: {type: Event, count: \"min(~, 20)\", when: \"@[i].h < 0\", set: {\"@[i].v\": \"-?(0.8|0.2)*@[i].v\"}}",
     "@[*].h @[*].v", "", NULL, "@[0].h", 1, 3, false},
    {"@: {type: Equations, vars: {gain: 1}, states: {x: 0}, der: {x: \"gain + 0.1*sin($)\"}}\n"
     "@_flip: {type: Event, ?(at: [0.05, 0.1717]|every: " PERIOD "|when: @.x > 0.0813|when: t > 0.15), "
     "set: {@.gain: -#(0.5 1)*@.gain?(|, @.x: 0.01)}}",
     "@.x @.gain @_flip.fired", "", NULL, "@.?(x|gain)", 1, 3, false},
    {"@: {type: Body, m: #(500 2000) g, s: \"`\"}\n@_rod: {type: Rod, b0: \"!\", b1: @}\n"
     "@_push: {type: Force, body: @, f: \"&(-1 1)*$\"}",
     "@_rod.f", "@.s @.v", "@", "?(@.kinetic|0.01*@_rod.f)", 1, 3, false},
    {"@_base: {type: Body, s: \"`\"}\n"
     "@: {type: RigidBody, count: \"min(~, 9)\", m: 1, inertia: 0.2, s: \"@_base.s + [i + 0.5, 0]\"}\n"
     "@_top: {type: Hinge, b0: @_base, b1: \"@[0]\", at: initial(@_base.s), "
     "?(torque: \"sin($)\"|drive: 20 deg * sin(3*t)^2|torque: 1, max: 1 deg, k_stop: 50)}\n"
     "@_pin: {type: Hinge, count: \"min(~, 9) - 1\", b0: \"@[i]\", b1: \"@[i + 1]\", "
     "at: \"initial(@_base.s) + [i + 1, 0]\"?(|, k: 2, c: 0.1)}",
     "@[*].angle @_top.torque", "@[*].s @_top.f", "@[-1]", "@_top.angle", 2, 2, false},
    {"@: {type: RigidBody, m: 2, inertia: [1, 2, 2.5], s: \"`\"}\n@_base: {type: Body?(|, m: 3)}\n"
     "@_joint: {b0: @_base, b1: @, type: ?(Weld|BallJoint, at: \"&(1 2)\"|Slider, axis: \"&(0.5 1)\", k: 3|"
     "Hinge, at: \"&(1 2)\", axis: \"&(0.5 1)\", torque: \"$\")}\n@_push: {type: Force, body: @, f: \"&(-2 2)\"}",
     "@.q.w @.q.x", "@.s @.omega @_joint.f", "@", "@.q.x", 3, 3, false},
    {"@_earth: {type: Node, v: 0}\n@_supply: {type: Node, v: \"sin($)\"}\n@: {type: Node, count: ~}\n"
     "@_feed: {type: Resistor, p: @_supply, n: \"@[0]\", R: 1 kOhm}\n"
     "@_rung: {count: ~ - 1, p: \"@[i]\", n: \"@[i + 1]\", type: ?(Resistor, R: 2 kOhm|Inductor, L: 500 H|"
     "Capacitor, C: 20 uF)}\n"
     "@_store: {type: Capacitor, count: ~, p: \"@[i]\", n: @_earth, C: #(50 200) uF}\n"
     "@_load: {p: \"@[-1]\", n: @_earth, type: ?(Resistor, R: 1e3|Diode, Is: 1 uA, Vt: 0.2|"
     "Switch, closed: t % 0.1 > 0.0437, R_on: 1e3)}",
     "@[*].v @_feed.i", "", NULL, "@[0].v", 1, 3, false},
    {"@: {type: Equations, count: ~, states: {x: 0.1*i}, unknowns: {u: 0}, der: {x: u - x}, "
     "zero: {u: \"u + ?(u^3|0.5*sin(u)|0.5*@[(i + 1) % ~].u|mean(@[*].u)) + x - sin($)\"}}",
     "@[*].x @[*].u", "", NULL, "@[0].u", 1, 3, false},
    {"@: {type: StateSpace, A: [[0, 1], [-#(2 9), -0.4]], B: [0, 1], C: [1, 0], D: ?(0|0.5), "
     "u: \"sin($) - ?(0|@.y[0])\"}",
     "@.x[0] @.y[0]", "", NULL, "@.y[0]", 1, 3, false},
    {"@: {type: Map, file: map.csv, u: \"sin($)\", v: t / 100 ms}", "@.y", "", NULL, "@.y", 1, 3, false},
};

static const char components[] = "components:\n"
                                 "  Hanger:\n"
                                 "    params: {k: 1}\n"
                                 "    links: [top]\n"
                                 "    modules:\n"
                                 "      bob: {type: Body, m: 1, s: initial(top.s) - up, v: up}\n"
                                 "      spring: {type: Spring, b0: top, b1: bob, k: k}\n"
                                 "      lag: {type: Equations, states: {x: 0}, der: {x: spring.strain - x}}\n"
                                 "  Pair:\n"
                                 "    params: {k: 1}\n"
                                 "    links: [top]\n"
                                 "    states: {work: 0}\n"
                                 "    der: {work: inner.spring.f}\n"
                                 "    modules: {inner: {type: Hanger, top: top, k: 2*k}}\n";

typedef struct maker {
    uint64_t random;
    int dimensions;
    char initial;       // of the parts' names
    size_t index, size; // of the part
    lines bodies, signals;
} maker;

size_t below(uint64_t *random, size_t count) {
    return (size_t)(next_random(random) * (double)count);
}

void add_line(lines *list, const char *line) {
    cr_assert_lt(list->count, MOST_RANDOM_LINES);
    list->items[list->count++] = line;
}

// ---- Filling in the marks ----

// The next `|` or `)` that is outside any further parentheses.
static const char *end_of_choice(const char *text) {
    for (int depth = 0; depth > 0 || (*text != '|' && *text != ')'); text++) depth += (*text == '(') - (*text == ')');
    return text;
}

static const char *numbers(maker *self, const char *range, int count, double shift) {
    char *rest = NULL;
    const double low = strtod(range, &rest) + shift, high = strtod(rest, NULL) + shift;
    const char *list = "";
    for (int k = 0; k < count; k++)
        list = format("%s%s%.3f", list, k ? ", " : "", low + (high - low) * next_random(&self->random));
    return count > 1 ? format("[%s]", list) : list;
}

static const char *fill(maker *self, const char *text);

// Leaves `*text` at the last character of the mark.
static const char *fill_mark(maker *self, const char **text) { // NOLINT(misc-no-recursion)
    const char mark = **text;
    if (mark == '@') return format("%c%zu", self->initial, self->index);
    if (mark == '~') return format("%zu", self->size);
    if (mark == '$') return self->signals.items[below(&self->random, self->signals.count)];
    if (mark == '!') return self->bodies.items[below(&self->random, self->bodies.count)];
    if (mark == '`') return numbers(self, "3 4", self->dimensions, 3 * (double)self->index);
    lines choices = {0};
    for (++*text; choices.count == 0 || **text != ')';) {
        const char *first = *text + 1;
        *text = end_of_choice(first);
        add_line(&choices, format("%.*s", (int)(*text - first), first));
    }
    if (mark == '?') return fill(self, choices.items[below(&self->random, choices.count)]);
    return numbers(self, choices.items[0], mark == '&' ? self->dimensions : 1, 0);
}

static const char *fill(maker *self, const char *text) { // NOLINT(misc-no-recursion)
    const char *filled = "";
    for (size_t plain; text[plain = strcspn(text, "@~#&?$!`")]; text++) {
        filled = format("%s%.*s", filled, (int)plain, text);
        text += plain;
        filled = format("%s%s", filled, fill_mark(self, &text));
    }
    return format("%s%s", filled, text);
}

// ---- The model ----

static void add_each(lines *list, const char *text, const char *separator, const char *ending) {
    for (size_t length; (length = strcspn(text, separator)); text += length + (text[length] != '\0'))
        add_line(list, format("%.*s%s", (int)length, text, ending));
}

// Around the sizes of a vector, a block and a tile. Error control would take long over the largest.
static size_t choose_size(maker *self, bool large) {
    static const size_t sizes[] = {1, 2, 3, 7, 8, 9, 17, 40, 127, 257, 600, 3000, 9000, 20000};
    return sizes[below(&self->random, sizeof sizes / sizeof *sizes - (large ? 0 : 4))];
}

static void add_part(maker *self, random_model *model, bool large) {
    const part *chosen = NULL;
    while (!chosen || self->dimensions < chosen->least_dimensions || self->dimensions > chosen->most_dimensions)
        chosen = &parts[below(&self->random, sizeof parts / sizeof *parts)];
    self->size = choose_size(self, large && chosen->large);
    add_each(&model->modules, fill(self, chosen->modules), "\n", "");
    add_each(&model->results, fill(self, chosen->numbers), " ", "");
    for (int axis = 0; axis < self->dimensions; axis++)
        add_each(&model->results, fill(self, chosen->vectors), " ", format(".%c", "xyz"[axis]));
    if (chosen->body) add_line(&self->bodies, fill(self, chosen->body));
    if (chosen->signal) add_line(&self->signals, fill(self, chosen->signal));
}

static maker new_maker(uint64_t seed, char initial, const char *wall) {
    return (maker){
        .random = seed * 0x9E3779B97F4A7C15U, .initial = initial, .bodies = {{wall}, 1}, .signals = {{"sin(5*t)"}, 1}};
}

random_model make_random_model(uint64_t seed) {
    static const char *const ups[] = {"1", "[0, 1]", "[0, 0, 1]"};
    maker self = new_maker(seed, 'p', "wall");
    self.dimensions = 1 + (int)below(&self.random, 3);
    const char *method = fill(&self, "?(?(rk4|rk4|euler|heun|midpoint|rk3|semi_implicit|verlet|abm4), dt: 0.005|"
                                     "?(rk4, dt: 0.004|dopri5|dop853|bdf|auto))");
    random_model model = {.seed = seed, .dimensions = self.dimensions, .fixed_step = strstr(method, "dt:") != NULL};
    model.head =
        format("dimensions: %d\nrun: {end: 0.26, seed: %d, integrator: %s}\nparams: {stiffness: 20, up: %s}\n%s",
               self.dimensions, (int)(seed % 1000), method, ups[self.dimensions - 1], components);
    add_line(&model.modules, "wall: {type: Body, s: -2*up}");
    if (below(&self.random, 2)) add_line(&model.modules, "gravity: {type: Gravity, g: 2}");
    for (const size_t count = 1 + below(&self.random, 8); self.index < count; self.index++)
        add_part(&self, &model, model.fixed_step || seed % 8 == 0);
    write_file("wave.csv", "t,y\n0,0\n0.04,1\n0.11,-0.5\n0.19,0.3\n1,0\n");
    write_file("map.csv", "u\\v,0,1,3\n-1,0,1,0\n0.2,1,-1,0.5\n1,0.5,0,1\n");
    return model;
}

random_model make_random_neighbour(const random_model *first, random_model *both) {
    maker self = new_maker(~first->seed, 'q', "post");
    self.dimensions = first->dimensions;
    random_model model = *first;
    model.modules.count = model.results.count = 0;
    add_line(&model.modules, "post: {type: Body, s: -3*up}");
    for (const size_t count = 1 + below(&self.random, 8); self.index < count; self.index++)
        add_part(&self, &model, false);
    *both = *first;
    for (size_t k = 0; k < model.modules.count; k++) add_line(&both->modules, model.modules.items[k]);
    for (size_t k = 0; k < model.results.count; k++) add_line(&both->results, model.results.items[k]);
    if (strstr(first->modules.items[1], "Gravity")) add_line(&model.modules, first->modules.items[1]);
    return model;
}

const char *random_model_text(const random_model *model, uint64_t order, const char *tracker) {
    lines modules = model->modules;
    const char *text = "";
    for (size_t k = 0; tracker && k < model->results.count; k++)
        text = format("%s%s\"%s\"", text, k ? ", " : "", model->results.items[k]);
    if (tracker)
        add_line(&modules, format("out: {type: Tracker, track: [%s]%s%s}", text, *tracker ? ", " : "", tracker));
    text = format("%smodules:\n", model->head);
    for (size_t k = 0; k < modules.count; k++) {
        const size_t next = k + (order ? below(&order, modules.count - k) : 0);
        text = format("%s  %s\n", text, modules.items[next]);
        modules.items[next] = modules.items[k];
    }
    return text;
}

void expect_same_results(const char *change, const random_model *model, sinew_sim *a, sinew_sim *b, double tolerance) {
    for (size_t k = 0; k < model->results.count; k++) {
        const char *result = model->results.items[k];
        const size_t count = strstr(result, "[*]") ? (size_t)get(a, format("sum(1 + 0*%s)", result)) : 1;
        double *first = calloc(2 * count, sizeof *first), *second = first + count;
        OK(a, sinew_get(a, result, first, count));
        OK(b, sinew_get(b, result, second, count));
        size_t at = 0;
        while (at + 1 < count && fabs(first[at] - second[at]) <= tolerance * fmax(1, fabs(first[at]))) at++;
        cr_assert(fabs(first[at] - second[at]) <= tolerance * fmax(1, fabs(first[at])),
                  "seed %d, %s: number %zu of %s is %.17g and %.17g in\n%s", (int)model->seed, change, at, result,
                  first[at], second[at], random_model_text(model, 0, NULL));
        free(first);
    }
}

static void free_seeds(struct criterion_test_params *seeds) {
    cr_free(seeds->params);
}

struct criterion_test_params random_seeds(const char *usual) {
    const char *range = getenv("SINEW_SEEDS");
    char *colon = NULL;
    const uint64_t first = strtoull(range ? range : usual, &colon, 10), count = strtoull(colon + 1, NULL, 10) - first;
    uint64_t *list = cr_malloc(count * sizeof *list);
    for (uint64_t k = 0; k < count; k++) list[k] = first + k;
    return cr_make_param_array(uint64_t, list, count, free_seeds);
}
