// Switches whose functions jump, since other switches feed them.
#include "../support.h"

#include <math.h>

static const char *const methods[] = {"auto", "dopri5", "bdf"};

Test(nested, a_window_in_a_sawtooth_opens_in_every_period) {
    for (size_t m = 0; m < 3; m++) {
        sinew_sim *sim = run(format("run: {end: 1000, integrator: %s}\nmodules:\n"
                                    "  e: {type: Equations, states: {x: 0, y: 0, z: 0},\n"
                                    "      der: {x: 1, y: x %% 10 > 5 and x %% 10 < 6,\n"
                                    "            z: sign(x %% 10 - 5) - sign(x %% 10 - 5.2)}}\n",
                                    methods[m]));
        NEAR(get(sim, "e.y"), 100, 1e-3);
        NEAR(get(sim, "e.z"), 40, 2e-3);
    }
}

enum { SHAPES = 6 };
static const char *const shapes[SHAPES] = {"floor(a*x + b)/3",   "(x + b) % a",          "sin(a*sign(x - b))",
                                           "x*(abs(x - 2) < b)", "sin(3*((x + b) % a))", "((x + b) % a) % 0.4"};

static double level_at(int shape, double x, double a, double b) {
    const double levels[SHAPES] = {floor(a * x + b) / 3,  fmod(x + b, a),          sin(a * copysign(1, x - b)),
                                   x * (fabs(x - 2) < b), sin(3 * fmod(x + b, a)), fmod(fmod(x + b, a), 0.4)};
    return levels[shape];
}

// The integral of a state that moves towards the level at a limited rate, by many small steps.
static double area_of_pursuit(int shape, double a, double b, double delay) {
    enum { STEPS = 40000 };
    const double step = 4.0 / STEPS;
    double y = 0, area = 0;
    for (int k = 1; k <= STEPS; k++) {
        const double x = k * step - delay, gap = (x < 0 ? 0 : level_at(shape, x, a, b)) - y;
        area += step * (y += fmax(-5 * step, fmin(5 * step, gap)));
    }
    return area;
}

// The level is in the relay's own expression, in a wire of its own, or behind a Delay.
Test(nested, a_relay_that_slides_follows_the_jumps_of_its_level) {
    uint64_t seed = 1;
    for (int round = 0; round < 9 * SHAPES; round++) {
        const int shape = round % SHAPES, place = round / SHAPES % 3;
        const double a = 0.5 + 2 * next_random(&seed), b = 0.2 + next_random(&seed);
        const char *const levels[] = {shapes[shape], "u", "late.y"};
        const char *yaml = format("params: {a: %.17g, b: %.17g}\nrun: {end: 4, integrator: %s}\nmodules:\n"
                                  "  e: {type: Equations, states: {x: 0, y: 0, area: 0}, vars: {u: '%s'},\n"
                                  "      der: {x: 1, y: '-5*sign(y - (%s))', area: y}}\n%s",
                                  a, b, methods[round / (3 * SHAPES)], shapes[shape], levels[place],
                                  place == 2 ? "  late: {type: Delay, u: e.u, delay: 0.3}\n" : "");
        const double got = get(run(yaml), "e.area"), expected = area_of_pursuit(shape, a, b, place == 2 ? 0.3 : 0);
        cr_expect(fabs(got - expected) < 2e-3, "%.6f, not %.6f, in\n%s", got, expected, yaml);
    }
}

// Small fixed steps know nothing of switches, and chatter their way to the same result.
static void expect_as_with_small_steps(const char *modules) {
    const double got = get(run(format("run: {end: 10}\nmodules:\n%s", modules)), "b.s");
    NEAR(got, get(run(format("run: {end: 10, integrator: euler, dt: 2e-4}\nmodules:\n%s", modules)), "b.s"), 5e-3);
}

Test(nested, a_block_stays_stuck_as_a_belt_that_rubs_it_turns_round) {
    expect_as_with_small_steps("  b: {type: Body, m: 0.583, v: 0.79}\n"
                               "  drive: {type: Force, body: b, f: 3.854*sin(1.335*t) - 0.3*b.v - 1.41*b.s}\n"
                               "  belt: {type: Force, body: b, f: -1.123*sign(b.v - sin(t)/2)}\n"
                               "  floor: {type: Force, body: b, f: -2.697*sign(b.v)}\n");
}

Test(nested, a_friction_that_is_off_follows_the_switch_that_starts_its_body) {
    expect_as_with_small_steps(
        "  cam: {type: Equations, states: {x: 0.013}, der: {x: 0.9}}\n"
        "  b: {type: Body, m: 2.627, v: 0.642}\n"
        "  drive: {type: Force, body: b, f: -2.577*(cam.x % 2.739 < 0.6) - 0.3*b.v - 0.494*b.s}\n"
        "  wall: {type: Event, when: b.s < -0.117, set: {b.v: 0}}\n"
        "  brake: {type: Force, body: b, f: 'if(b.v > 0, -0.36, 1.149)*(cam.x % 4 > 1.464)'}\n");
}

// The sum has coarser digits than the time, so the sawtooth falls a few roundings from a point of the grid.
Test(nested, a_sawtooth_that_falls_on_the_grid_fires_once_in_each_period) {
    const struct {
        const char *sawtooth;
        double firings;
    } cases[] = {{"(t + 100) % 0.3 > 0.24", 67}, {"(t + 50) % 0.7 > 0.56", 29}, {"(t + 10) % 0.1 > 0.08", 200}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        sinew_sim *sim = run(format("run: {end: 20, dt: 0.01}\nmodules:\n  e: {type: Equations, vars: {on: %s}}\n"
                                    "  high: {type: Event, when: e.on}\n",
                                    cases[k].sawtooth));
        NEAR(get(sim, "high.fired"), cases[k].firings, 0);
    }
}

// The sawtooth wraps from 0 to 3.1 once in each of the ten periods.
Test(nested, a_condition_that_a_wrap_makes_true_fires_once) {
    uint64_t seed = 1;
    for (int round = 0; round < 40; round++) {
        sinew_sim *sim = run(format("run: {end: 20*pi}\nmodules:\n"
                                    "  e: {type: Equations, states: {p: 1, q: 0}, der: {p: q, q: -p},\n"
                                    "      vars: {u: 'fmod(p + %.17g, 3.1)'}}\n"
                                    "  high: {type: Event, when: e.u > 2}\n",
                                    49.6 + 0.05 * next_random(&seed)));
        NEAR(get(sim, "high.fired"), 10, 0);
    }
}
