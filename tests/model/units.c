// Numbers with units, and the checks that follow from them.
#include "../support.h"

#include <math.h>

#define MODULES                                                                                                        \
    "params: {gap: 5 mm, g: 9.81, m: 3, beat: 50 Hz, warm: 20 degC, mixed: [1 m, 2 m/s], sizes: [1 mm, 2 mm]}\n"       \
    "run: {end: 1}\nmodules:\n  a: {type: Body}\n  b: {type: Body, m: 1, s: 1, v: 2}\n"

static const char *with_value(const char *text) {
    return format(MODULES "  e: {type: Equations, vars: {y: \"%s\"}}\n", text);
}

// By their definitions, as NIST's Special Publication 811 gives them to seven figures.
Test(units, have_their_sizes) {
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"2 kN/m", 2000},
        {"60 rpm", 2 * M_PI},
        {"500 g", 0.5},
        {"8.3 J/(mol*K)", 8.3},
        {"2 in", 0.0508},
        {"0.05 min", 3},
        {"1 ft^3", 2.831685e-2},
        {"1 lbf", 4.448222},
        {"1 psi", 6894.757},
        {"1 lbf*ft", 1.355818},
        {"1 hp", 745.6999},
        {"1 slug", 14.59390},
        {"1 gal/min", 6.309020e-5},
        {"1 knot", 0.5144444},
        {"1 mph", 0.44704},
        {"1 kWh", 3.6e6},
        {"1 Btu/(lb*degF)", 4186.8},
        {"1 Torr", 133.3224},
        {"1 oz", 2.834952e-2},
        {"3 mL", 3e-6},
        {"20 degC", 293.15},
        {"-40 degC", 233.15},
        {"-40 degF", 233.15},
        {"300 K - 20 degC", 6.85},
        {"4 W/degC", 4},
        {"5 µm", 5e-6},
        {"2 kΩ", 2000},
        {"90 °", M_PI / 2},
        {"3 cm**2", 3e-4},
        {"2 min^-1", 1.0 / 30},
        {"4 kHz^(1/2)", 126.4911},
        {"9 N.m", 9},
        {"7 L/(100*km)", 7e-8},
        {"2 kg * g", 19.62},
        {"2 m * m", 6},
        {"(2 mm)^2", 4e-6},
        {"1 / 4 ms", 250},
        {"2 m+3 cm", 2.03},
        {"1 m > 3 ft and 2 or 0", 1},
        {"max(1 m, 4 ft)", 1.2192},
    };
    sinew_sim *sim = load(MODULES);
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        cr_assert(fabs(get(sim, cases[k].text) / cases[k].value - 1) < 5e-7, "%s is %.9g", cases[k].text,
                  get(sim, cases[k].text));
    NEAR(get(sim, "20 mm"), 0.02, 0);
    NEAR(get(sim, "36 km/h"), 10, 0);
    NEAR(get(sim, "b.v in km/h"), 7.2, 1e-15);
    NEAR(get(sim, "b.s*2 in mm"), 2000, 0);
    NEAR(get(sim, "2 in in mm"), 50.8, 1e-13);
    NEAR(get(sim, "0.0508 in in"), 2, 1e-15);
    NEAR(get(sim, "warm in degF"), 68, 1e-12);
}

Test(units, that_do_not_fit_are_refused) {
    const char *const cases[][2] = {
        {"gap + 2 s", "'+' cannot combine mm with s"},
        {"gap + b.v", "cannot combine mm with m/s"},
        {"gap < t", "cannot combine mm with s"},
        {"if(t > 1, gap, 2 kg)", "cannot combine mm with kg"},
        {"sin(gap)", "'sin' needs a pure number, but this is in mm"},
        {"2^gap", "needs a pure number"},
        {"gap^2*pi/t - b.v", "cannot combine m^2/s with m/s"},
        {"sqrt(gap/b.a) + gap", "cannot combine s with mm"},
        {"norm([gap, 1 N])", "cannot combine"},
        {"mixed[1] + gap", "cannot combine m/s with mm"},
        {"sizes[floor(t)] + 1 s", "cannot combine mm with s"},
        {"sizes[gap]", "an index must be a pure number"},
        {"uniform(1 mm, 2 s)", "cannot combine mm with s"},
        {"initial(b.v) - gap", "cannot combine m/s with mm"},
        {"beat + 100 rpm", "Hz counts cycles"},
        {"warm + 5 degC", "write a difference in K"},
        {"warm - 5 C", "degrees are written degC"},
        {"2 kg*g + b.f", "put spaces around the '*'"},
        {"2 kg*gap", "unknown unit 'gap'; a unit runs on to the next space"},
        {"2 gap", "write '*' before it"},
        {"5 KN", "did you mean 'kN'"},
        {"5 millimeters", "did you mean 'mm'"},
        {"5 kph", "did you mean 'km/h'"},
        {"5mm", "put a space before a unit"},
        {"5 N m", "a unit holds no spaces"},
        {"5 J/(kg K)", "a unit holds no spaces"},
        {"5 1/s", "s^-1"},
        {"5 m^x", "plain number"},
        {"5 m/0", "out of range"},
        {"1e300 Ym", "out of range"},
        {"gap in mm", "'in' converts only what is tracked"},
        {"(gap in mm)*2", "only at the end"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) CONTAINS(refusal(with_value(cases[k][0])), cases[k][1]);
}

Test(units, are_not_asked_of_bare_numbers) {
    const char *const cases[] = {
        "b.s + b.v + t",  "gap + 3",     "100*gap + b.f",  "gap*m + b.v", "sin(t) * gap + b.s",
        "floor(t) + 1 s", "gap/b.v + t", "mixed[1] + b.v", "warm + 5 K",  "2*pi*beat + 1 rad/s"};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) load(with_value(cases[k]));
    load(MODULES "  pid: {type: PID, error: gap - b.s, kp: 2 N/mm, max: 5 N}\n  f: {type: Force, body: b, f: pid.y}\n");
}

Test(units, a_temperature_with_a_difference_added_is_a_temperature) {
    sinew_sim *sim = load(MODULES);
    NEAR(get(sim, "warm - 0 degC in K"), 20, 1e-12);
    NEAR(get(sim, "(warm - 0 degC)/2 + warm in degC"), 30, 1e-12);
    NEAR(get(sim, "(warm - 0 degC) + 273.15 K in degC"), 20, 1e-12);
    NEAR(get(sim, "warm - (warm - 5 degC) - 1 K in degC"), 4, 1e-12);
}

Test(units, are_checked_wherever_a_value_goes) {
    const char *const cases[][2] = {
        {"  s: {type: Spring, b0: a, b1: b, k: 5 mm}", "'k' must be in N/m, but this is in mm"},
        {"  s: {type: Spring, b0: a, b1: b, k: 1}\nset: {s.k: gap*b.v}", "'k' must be in N/m"},
        {"  e: {type: Equations, states: {x: 0 m}, der: {x: x}}", "must be in m/s, but this is in m"},
        {"  e: {type: Equations, states: {x: 0 m}, vars: {z: y, y: x*x}, der: {x: z}}", "but this is in m^2"},
        {"  e: {type: Equations, states: {x: mixed}, der: {x: \"[x[1], x[1]]\"}}", "must be in m/s^2"},
        {"  e: {type: Event, at: 0.5, set: {b.v: gap}}", "'b.v' must be in m/s"},
        {"  e: {type: Event, at: gap}", "'at' must be in s"},
        {"  e: {type: Event, every: beat}", "'every' must be in s, but this is in Hz"},
        {"  e: {type: Body, count: 2 kg}", "must be a pure number"},
        {"  c: {type: Chain, bodies: 3, from: 0, to: 1 s, body: {m: 1}, spring: {k: 1}}", "'to' must be in m"},
        {"  c: {type: Body, count: 3, m: 1}\n  e: {type: Equations, count: 3,\n"
         "    vars: {y: \"sum(c[*].m*(c[*].s - c[i].s)) + gap\"}}",
         "cannot combine kg m with mm"},
        {"  o: {type: Tracker, track: [d: warm - 0 degC in degC]}", "a difference of temperatures"},
        {"  o: {type: Tracker, track: [d: abs(300 K - warm)/2 in degF]}", "a difference of temperatures"},
        {"  e: {type: Equations, states: {p: 300 K, q: 290 K}, vars: {d: p - q}, der: {p: 0, q: 0}}\n"
         "  o: {type: Tracker, track: [e.d in degC]}",
         "a difference of temperatures"},
        {"  o: {type: Tracker, track: [b.s in s]}", "this is in m, so it cannot be shown in s"},
        {"  o: {type: Tracker, track: [b.s], every: 1 m}", "'every' must be in s"},
        {"set: {run.end: 2 km}", "'end' must be in s"},
        {"set: {gap: 2 s}", "'gap' must be in mm, but this is in s"},
        {"  s: {type: Spring, b0: a, b1: b, k: gap}\nset: {gap: 0.007}", "'k' must be in N/m"},
        {"  p: {type: Part, size: 1 kg}\ncomponents: {Part: {params: {size: 1 cm}}}", "'size' must be in cm"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        CONTAINS(refusal(format(MODULES "%s\n", cases[k][0])), cases[k][1]);
}

Test(units, label_and_convert_columns) {
    run(MODULES "  o: {type: Tracker, every: 1 s, track: [b.v in km/h, far: b.s - gap in cm]}\n");
    const table rows = read_table("o.csv");
    cr_assert_str_eq(rows.header, "t,b.v [km/h],far");
    NEAR(cell(rows, -1, "b.v [km/h]"), 7.2, 1e-12);
    NEAR(cell(rows, -1, "far"), 299.5, 1e-9);
}

Test(units, that_a_block_combines_must_fit) {
    static const char *const blocks[][3] = {{"Backlash, lag: 1 ms, u: b.s, width: %s", "2 mm", "2 s"},
                                            {"DeadBand, u: gap, high: %s", "1 in", "1 deg"},
                                            {"RateLimit, lag: 1 ms, u: b.s, rise: %s", "2 mm/s", "2 mm"},
                                            {"Hysteresis, u: b.v, high: %s", "2 km/h", "2 km"},
                                            {"PID, error: gap, kp: 2 N/m, ki: 1 N/m/s, max: %s", "2 kN", "2 V"}};
    for (size_t k = 0; k < sizeof blocks / sizeof *blocks; k++) {
        const char *model = format(MODULES "  block: {type: %s}\n", blocks[k][0]);
        run(format(model, blocks[k][1]));
        run(format(model, "2"));
        CONTAINS(refusal(format(model, blocks[k][2])), "the units do not fit the law of");
    }
}
