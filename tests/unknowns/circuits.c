#include "support.h"

#include <math.h>

static const char *circuit(const char *settings, const char *parts) {
    return format("run: {%s}\nmodules: {earth: {type: Node, v: 0}, a: {type: Node}, b: {type: Node}, %s}\n", settings,
                  parts);
}

Test(circuits, a_series_resonance) {
    sinew_sim *sim = run(
        circuit("end: 2", "c: {type: Capacitor, p: a, n: earth, C: 0.2, v: 1}, r: {type: Resistor, p: a, n: b, R: 2},"
                          "l: {type: Inductor, p: b, n: earth, L: 1}"));
    NEAR(get(sim, "l.i"), exp(-2) * sin(4) / 2, 1e-8);
    NEAR(get(sim, "c.i + r.i"), 0, 1e-15);
}

Test(circuits, a_capacitor_across_a_source_and_inductors_in_series) {
    sinew_sim *sim = run(
        circuit("end: 1",
                "s: {type: VoltageSource, p: a, n: earth, v: 1 + sin(3*t)}, c: {type: Capacitor, p: a, n: earth, C: 2},"
                "l: {type: Inductor, p: a, n: b, L: 1}, k: {type: Inductor, p: b, n: earth, L: 0.5}"));
    NEAR(get(sim, "c.i"), 6 * cos(3), 1e-12);
    NEAR(get(sim, "k.i"), (1 + (1 - cos(3)) / 3) / 1.5, 1e-7);
    NEAR(get(sim, "b.v"), (1 + sin(3)) / 3, 1e-8);
}

// Matching alone would find nothing amiss in these two.
Test(circuits, stores_that_depend_on_each_other_away_from_earth) {
    sinew_sim *sim = run(
        circuit("end: 3", "s: {type: VoltageSource, p: a, n: earth, v: 1}, r: {type: Resistor, p: b, n: earth, R: 1},"
                          "c: {type: Capacitor, count: 2, p: a, n: b, C: i + 1}"));
    NEAR(get(sim, "c[1].i"), 2 * exp(-1) / 3, 1e-8);
    sim = run(circuit(
        "end: 3",
        "top: {type: Node, v: 1}, l: {type: Inductor, p: top, n: a, L: 1}, r: {type: Resistor, p: a, n: b, R: 1},"
        "k: {type: Inductor, p: b, n: earth, L: 2}"));
    NEAR(get(sim, "k.i"), 1 - exp(-1), 1e-8);
    NEAR(get(sim, "b.v"), 2 * exp(-1) / 3, 1e-8);
}

Test(circuits, a_write_shares_charge) {
    sinew_sim *sim = run(
        circuit("end: 1",
                "r: {type: Resistor, p: b, n: earth, R: 1}, c: {type: Capacitor, count: 2, p: a, n: earth, C: 2*i + 1},"
                "fill: {type: Event, at: 0.5, set: {\"c[0].v\": 8}}"));
    NEAR(get(sim, "a.v"), 2, 1e-12);
}

// The drop is V + Is R - Vt W(Is R/Vt exp((V + Is R)/Vt)), here from SciPy's lambertw.
Test(circuits, a_diode_behind_a_resistor_from_a_cold_start) {
    sinew_sim *sim = run(circuit(
        "end: 1",
        "s: {type: VoltageSource, p: a, n: earth, v: \"if(t < 0.5, -50, 5)\"}, r: {type: Resistor, p: a, n: b, R: 100},"
        "d: {type: Diode, p: b, n: earth, Is: 1e-12, Vt: 0.026}"));
    NEAR(get(sim, "b.v"), 0.6369744337805558, 1e-13);
}

// With a light load, the capacitor nears the peak less two drops, whichever way the source points.
static const char *floating_bridge(const char *settings, double resistance, double capacitance) {
    return circuit(
        settings,
        format("c: {type: Node}, out: {type: Node}, s: {type: VoltageSource, p: a, n: c, v: 10*sin(100*pi*t)},"
               "r: {type: Resistor, p: c, n: b, R: 1}, load: {type: Resistor, p: out, n: earth, R: %g},"
               "d0: {type: Diode, p: a, n: out, Is: 1e-12, Vt: 0.026}, d1: {type: Diode, p: b, n: out, Is: 1e-12, Vt: "
               "0.026},"
               "d2: {type: Diode, p: earth, n: a, Is: 1e-12, Vt: 0.026},"
               "d3: {type: Diode, p: earth, n: b, Is: 1e-12, Vt: 0.026},"
               "store: {type: Capacitor, p: out, n: earth, C: %g}",
               resistance, capacitance));
}

// Between the peaks every diode blocks.
Test(circuits, a_floating_bridge_passes_many_zero_crossings) {
    sinew_sim *sim = run(floating_bridge("end: 0.205, rtol: 1e-4", 100, 1e-3));
    const double current = -get(sim, "r.i");
    cr_assert(current > 0.05);
    NEAR(get(sim, "out.v"), 10 - current - 2 * 0.026 * log1p(current / 1e-12), 1e-8);
}

Test(circuits, a_floating_bridge) {
    sinew_sim *sim = run(floating_bridge("end: 0.015", 99, 1e-4));
    const double current = get(sim, "r.i");
    cr_assert(current > 0.05);
    NEAR(get(sim, "out.v"), 10 - current - 2 * 0.026 * log1p(current / 1e-12), 1e-8);
}

Test(circuits, an_amplifier_inverts_and_a_switch_cuts) {
    const char *parts =
        "in: {type: Node, v: 2}, c: {type: Node}, s: {type: Switch, p: in, n: c, closed: t < 1, R_on: 0, G_off: 0},"
        "r: {type: Resistor, p: c, n: a, R: 1e3}, f: {type: Capacitor, p: a, n: b, C: 1e-3}, amp: {type: OpAmp, p: "
        "earth, n: a, out: b}";
    NEAR(get(run(circuit("end: 3", parts)), "b.v"), -2, 1e-12);
}

Test(circuits, a_long_ladder_of_resistors_divides_evenly) {
    sinew_sim *sim = run("run: {end: 1, dt: 1}\nset: {\"n[0].v\": 0, \"n[3000].v\": 3000}\n"
                         "modules: {n: {type: Node, count: 3001}, r: {type: Resistor, count: 3000, p: \"n[i]\", n: "
                         "\"n[i + 1]\", R: 5}}\n");
    NEAR(get(sim, "n[1234].v"), 1234, 1e-6);
    NEAR(get(sim, "n[0].i"), 0.2, 1e-10);
}

Test(circuits, mistakes_are_named) {
    const char *floating =
        refusal(circuit("end: 1", "s: {type: VoltageSource, p: a, n: b, v: 1}, r: {type: Resistor, p: a, n: b, R: 1}"));
    CONTAINS(floating, "a.v and b.v");
    CONTAINS(floating, "floats");
    const char *parallel = refusal(circuit(
        "end: 1", "s: {type: VoltageSource, count: 2, p: a, n: earth, v: 1}, r: {type: Resistor, p: a, n: b, R: 1}"));
    CONTAINS(parallel, "s[0].i and s[1].i");
    CONTAINS(parallel, "parallel");
    CONTAINS(refusal(circuit("end: 1", "r: {type: Resistor, p: a, n: earth, R: 1}")), "b.v");
    CONTAINS(refusal(circuit(
                 "end: 1",
                 "s: {type: VoltageSource, p: a, n: earth, v: 5}, c: {type: Capacitor, p: a, n: earth, C: 1, v: 1},"
                 "r: {type: Resistor, p: a, n: b, R: 1}")),
             "c.v is given as 1, where the nearest that fits is 5");
}

// The diode's rate cancels between its two nodes only to rounding. No current leaves the loop, so `coil` has the
// voltage of `drive` alone, and `tip` that of `lift`.
Test(circuits, sources_that_hang_from_inductors_are_not_singular) {
    sinew_sim *sim = run("run: {end: 1}\nmodules:\n"
                         "  earth: {type: Node, v: 0}\n"
                         "  drive: {type: VoltageSource, v: 0.05*sin(7*t), p: top, n: middle}\n"
                         "  coil: {type: Inductor, L: 0.5, i: 0.2, p: top, n: middle}\n"
                         "  top: {type: Node}\n"
                         "  lift: {type: VoltageSource, v: 0.3*sin(6*t), p: tip, n: bottom}\n"
                         "  bottom: {type: Node}\n  middle: {type: Node}\n  tip: {type: Node}\n"
                         "  upper: {type: Inductor, L: 1.2, p: middle, n: bottom}\n"
                         "  lower: {type: Inductor, L: 1.5, p: bottom, n: earth}\n"
                         "  diode: {type: Diode, Is: 0.01, Vt: 0.3, p: middle, n: top}\n");
    NEAR(get(sim, "coil.i"), 0.2 + 0.1 * (1 - cos(7)) / 7, 1e-7);
    NEAR(get(sim, "tip.v"), 0.3 * sin(6), 1e-9);
}

Test(circuits, a_current_that_a_diode_cannot_carry_is_blamed_on_its_node) {
    sinew_sim *sim = load("run: {end: 1}\nmodules:\n  earth: {type: Node, v: 0}\n  a: {type: Node}\n  b: {type: Node}\n"
                          "  first: {type: Inductor, L: 1, i: 1, p: a, n: b}\n"
                          "  second: {type: Inductor, L: 1, i: 1, p: b, n: earth}\n"
                          "  diode: {type: CurrentSource, i: 0.01*expm1(a.v/0.3), p: a, n: earth}\n");
    cr_assert_eq(sinew_prepare(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "no root could be found for a.v");
}

// After so short a step, the currents that start at zero are no larger than the rounding of the one that does not.
Test(circuits, the_rounding_of_a_large_current_is_no_conflict_among_small_ones) {
    sinew_sim *sim = run("run: {end: 5e-15, dt: 1e-15}\nmodules:\n"
                         "  n: {type: Node, count: 4}\n  earth: {type: Node, v: 0}\n"
                         "  first: {type: Inductor, L: 0.559, p: 'n[0]', n: earth}\n"
                         "  second: {type: Inductor, L: 1.305, p: 'n[1]', n: 'n[0]'}\n"
                         "  back: {type: Inductor, L: 1.584, p: 'n[2]', n: earth}\n"
                         "  side: {type: Inductor, L: 0.563, p: 'n[3]', n: 'n[1]'}\n"
                         "  coil: {type: Inductor, L: 0.588, i: -0.429, p: 'n[2]', n: 'n[1]'}\n"
                         "  shunt: {type: Switch, closed: false, G_off: 0.3, p: 'n[2]', n: 'n[1]'}\n"
                         "  leak: {type: Switch, closed: false, G_off: 0.3, p: 'n[3]', n: 'n[2]'}\n");
    NEAR(get(sim, "side.i") / 5e-15, 0.429 / 0.3 / 0.563, 0.1);
}

// What the supply gives and the parts do not spend is stored.
Test(circuits, a_boost_converter_doubles_its_supply) {
    sinew_sim *sim =
        run(circuit("end: 2e-3, rtol: 1e-6",
                    "supply: {type: Node, v: 12}, l: {type: Inductor, p: supply, n: a, L: 1e-4},"
                    "q: {type: Switch, p: a, n: earth, closed: t % 20e-6 < 10e-6, R_on: 0.05},"
                    "d: {type: Diode, p: a, n: b, Is: 1e-9, Vt: 0.026},"
                    "c: {type: Capacitor, p: b, n: earth, C: 47e-6}, r: {type: Resistor, p: b, n: earth, R: 24},"
                    "lost: {type: Equations, states: {x: 0}, der: {x: 12*l.i - q.v*q.i - d.v*d.i - r.v*r.i}}"));
    cr_assert(get(sim, "b.v") > 20);
    NEAR(get(sim, "lost.x/(1e-4*l.i^2/2 + 47e-6*c.v^2/2)"), 1, 1e-4);
}

// At the old voltage of its cathode, the diode's current would overflow.
Test(circuits, a_source_may_jump_far_across_a_diode) {
    sinew_sim *sim = run(circuit("end: 2", "s: {type: VoltageSource, p: a, n: earth, v: 400*(t > 1)},"
                                           "d: {type: Diode, p: a, n: b, Is: 1e-9, Vt: 0.026},"
                                           "r: {type: Resistor, p: b, n: earth, R: 10}"));
    const double current = get(sim, "r.i");
    NEAR(10 * current + 0.026 * log1p(current / 1e-9), 400, 1e-9);
}

// What Newton's method leaves is all that the meter sees.
Test(circuits, a_meter_of_currents_that_cancel_does_not_shorten_the_steps) {
    sinew_sim *sim =
        run(circuit("end: 0.6, integrator: bdf",
                    "s: {type: VoltageSource, v: -0.446*sin(11.4*t), p: a, n: earth},"
                    "r: {type: Resistor, R: 1.126, p: b, n: a}, open: {type: Node},"
                    "idle: {type: VoltageSource, v: 0.463*sin(9.8*t), p: open, n: b},"
                    "c: {type: Capacitor, C: 0.867, p: earth, n: a},"
                    "d: {type: Diode, Is: 0.01, Vt: 0.3, p: a, n: b}, q: {type: Resistor, R: 1.462, p: a, n: b},"
                    "meter: {type: Equations, states: {x: 0}, der: {x: idle.i - r.i + d.i + q.i}}"));
    NEAR(get(sim, "meter.x"), 0, 1e-14);
    cr_assert_lt(sinew_get_statistics(sim).steps, 1000);
}

static sinew_sim *bridge(double volts, double ohms, double saturation, double end, const char *leak) {
    return run(
        circuit(format("end: %g", end),
                format("inner: {type: Node}, out: {type: Node}, winding: {type: Resistor, p: inner, n: b, R: %g},"
                       "mains: {type: VoltageSource, p: a, n: inner, v: %g*sin(100*pi*t)}, %s"
                       "up: {type: Diode, count: 2, p: 'if(i == 0, a, b)', n: out, Is: %g, Vt: 0.026},"
                       "down: {type: Diode, count: 2, p: earth, n: 'if(i == 0, a, b)', Is: %g, Vt: 0.026},"
                       "c: {type: Capacitor, p: out, n: earth, C: 1e-3}, r: {type: Resistor, p: out, n: earth, R: 100},"
                       "log: {type: Tracker, every: 1e-4, track: [mains.i]}",
                       ohms, volts, leak, saturation, saturation)));
}

// While all four diodes block, only their trace of slope says where the source floats. A leak moves little else.
Test(circuits, a_bridge_may_float) {
    static const double cases[][4] = {{12, 1, 1e-9, 0.02},
                                      {5000, 1, 1e-14, 0.003},
                                      {20000, 1, 1e-9, 0.002},
                                      {325, 1e-3, 1e-9, 0.0125},
                                      {325, 1e-3, 1e-14, 1e-4}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const double *its = cases[k];
        const double tied =
            get(bridge(its[0], its[1], its[2], its[3], "leak: {type: Resistor, p: b, n: earth, R: 1e8},"), "c.v");
        NEAR(get(bridge(its[0], its[1], its[2], its[3], ""), "c.v") / tied, 1, 1e-6);
        cr_assert_null(strstr(read_file(scratch_path("log.csv")), "nan"));
    }
}

// The tolerance is a hundred times the diode's Vt.
Test(circuits, a_loose_tolerance_does_not_slow_a_diode) {
    const char *parts = "s: {type: Node, v: 300*sin(100*pi*t)}, d: {type: Diode, p: s, n: a, Is: 1e-12, Vt: 0.026},"
                        "c: {type: Capacitor, p: a, n: earth, C: 1e-5}, r: {type: Resistor, p: a, n: b, R: 500},"
                        "q: {type: Resistor, p: b, n: earth, R: 500}";
    sinew_sim *sim = run(circuit("end: 0.1, rtol: 1e-2", parts));
    cr_assert_lt(sinew_get_statistics(sim).steps, 1000);
    // An ideal diode lets go where the current of the capacitor cancels that of the load. This one drops 0.7 V.
    const double angle = M_PI - atan(M_PI);
    NEAR(get(sim, "c.v"), (300 * sin(angle) - 0.65) * exp(-(2 * M_PI - angle) / M_PI), 0.1);
}

// While all four block, rounding leaves the diodes' voltages uncertain by a tenth, which is no pulse.
Test(circuits, noise_behind_a_blocking_bridge_is_not_searched) {
    sinew_sim *sim =
        run(circuit("end: 0.05, rtol: 1e-3",
                    "end: {type: Node, count: 2},"
                    "s: {type: VoltageSource, p: 'end[0]', n: a, v: 12*sin(100*pi*t)},"
                    "winding: {type: Resistor, p: a, n: 'end[1]', R: 1e-3},"
                    "leak: {type: Resistor, p: 'end[1]', n: earth, R: 1e8},"
                    "upper: {type: Diode, count: 2, p: 'end[i]', n: b, Is: 1e-14, Vt: 0.026},"
                    "lower: {type: Diode, count: 2, p: earth, n: 'end[i]', Is: 1e-14, Vt: 0.026},"
                    "c: {type: Capacitor, p: b, n: earth, C: 1e-3}, r: {type: Resistor, p: b, n: earth, R: 100}"));
    cr_assert_lt(sinew_get_statistics(sim).evaluations, 20000);
}

// ---- Diodes that block ----

static const char *const diode = "type: Diode, Is: 1e-12, Vt: 0.026";

static double largest_between(table rows, const char *column, double from, double to) {
    double largest = 0;
    for (long k = 0; k < (long)rows.rows; k++)
        if (cell(rows, k, "t") > from && cell(rows, k, "t") < to) largest = fmax(largest, fabs(cell(rows, k, column)));
    return largest;
}

// The currents are SciPy's, half a period after the coil starts from rest. While it rests, the coil has no voltage.
Test(blocking, a_half_wave_rectifier_lets_go_of_its_coil) {
    static const struct {
        const char *settings;
        double volts, current, tolerance;
    } cases[] = {{"", 1, 0.004641643263, 1e-7},
                 {"", 5, 0.156911555246, 1e-7},
                 {"", 325, 12.800578465838, 1e-7},
                 {", rtol: 1e-6, atol: 1e-9", 325, 12.800578465838, 1e-5},
                 {", integrator: bdf", 5, 0.156911555246, 1e-6}};
    const bool has_bdf = sinew_prepare(load("run: {end: 1, integrator: bdf}")) == SINEW_OK;
    for (size_t k = 0; k < sizeof cases / sizeof *cases - !has_bdf; k++) {
        sinew_sim *sim =
            run(circuit(format("end: 0.03%s", cases[k].settings),
                        format("s: {type: Node, v: %g*sin(100*pi*t)}, d: {%s, p: s, n: a},"
                               "l: {type: Inductor, p: a, n: b, L: 0.1}, r: {type: Resistor, p: b, n: earth, R: 10},"
                               "log: {type: Tracker, track: [l.v]}",
                               cases[k].volts, diode)));
        NEAR(get(sim, "l.i") / cases[k].current, 1, cases[k].tolerance);
        NEAR(largest_between(read_table("log.csv"), "l.v", 0.015, 0.0195) / cases[k].volts, 0, 1e-4);
        cr_assert_lt(sinew_get_statistics(sim).evaluations, 60000);
    }
}

// From SciPy.
Test(blocking, a_coil_charges_a_capacitor_to_nearly_twice_the_supply) {
    sinew_sim *sim = run(circuit(
        "end: 0.01", format("s: {type: Node, v: 5}, d: {%s, p: s, n: a},"
                            "l: {type: Inductor, p: a, n: b, L: 1e-3}, c: {type: Capacitor, p: b, n: earth, C: 1e-4}",
                            diode)));
    NEAR(get(sim, "c.v"), 8.563385133, 1e-7);
    NEAR(get(sim, "d.v"), 5 - 8.563385133, 1e-5);
    NEAR(get(sim, "d.i") / 1e-12, -1, 1e-6);
}

// The current stops in most of the ten periods. The voltages are SciPy's, with each phase solved apart.
Test(blocking, converters_conduct_discontinuously) {
    static const struct {
        const char *transistor, *diode, *coil, *more;
        double farads, ohms, volts;
    } cases[] = {{"p: s, n: a", "p: earth, n: a", "p: a, n: b", "", 1e-5, 50, 8.520789053},
                 {"p: a, n: earth", "p: a, n: b", "p: s, n: a", "", 1e-5, 100, 31.38645841},
                 {"p: a, n: earth", "p: tap, n: b", "p: s, n: a",
                  "tap: {type: Node}, secondary: {type: VoltageSource, p: tap, n: earth, v: -2*l.v},"
                  "primary: {type: CurrentSource, p: s, n: a, i: 2*secondary.i},",
                  1e-6, 200, 32.39786415}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        sinew_sim *sim = run(
            circuit("end: 2e-4, rtol: 1e-6",
                    format("s: {type: Node, v: 12}, q: {type: Switch, %s, closed: t %% 2e-5 < 6e-6, R_on: 0.05},"
                           "d: {%s, %s}, l: {type: Inductor, %s, L: 2e-5}, %s"
                           "c: {type: Capacitor, p: b, n: earth, C: %g}, r: {type: Resistor, p: b, n: earth, R: %g}",
                           cases[k].transistor, diode, cases[k].diode, cases[k].coil, cases[k].more, cases[k].farads,
                           cases[k].ohms)));
        NEAR(get(sim, "c.v") / cases[k].volts, 1, 1e-5);
    }
}

// From ngspice. At the end all four diodes block, and the source is at zero, halfway between the rails.
Test(blocking, a_bridge_feeds_a_choke) {
    sinew_sim *sim = run(circuit(
        "end: 0.06, rtol: 1e-6",
        format(
            "top: {type: Node}, out: {type: Node}, s: {type: VoltageSource, p: a, n: b, v: 12*sin(100*pi*t)},"
            "up: {%s, count: 2, p: 'if(i == 0, a, b)', n: top}, down: {%s, count: 2, p: earth, n: 'if(i == 0, a, b)'},"
            "l: {type: Inductor, p: top, n: out, L: 1e-2}, c: {type: Capacitor, p: out, n: earth, C: 1e-3},"
            "r: {type: Resistor, p: out, n: earth, R: 100}",
            diode, diode)));
    NEAR(get(sim, "c.v"), 9.6723789, 1e-5);
    NEAR(get(sim, "a.v"), 9.6723789 / 2, 1e-4);
}

// The source gives what the parts spend and store.
Test(blocking, a_doubler_behind_a_coil_keeps_its_energy) {
    sinew_sim *sim = run(circuit(
        "end: 0.025, rtol: 1e-6",
        format("s: {type: Node, v: 12*sin(100*pi*t)}, out: {type: Node}, l: {type: Inductor, p: s, n: a, L: 1e-2},"
               "pump: {type: Capacitor, p: a, n: b, C: 1e-4}, low: {%s, p: earth, n: b}, high: {%s, p: b, n: out},"
               "c: {type: Capacitor, p: out, n: earth, C: 1e-4},"
               "kept: {type: Equations, states: {x: 0}, der: {x: s.v*l.i - low.v*low.i - high.v*high.i}}",
               diode, diode)));
    cr_assert_gt(get(sim, "c.v"), 12);
    NEAR(get(sim, "kept.x/(1e-2*l.i^2/2 + 1e-4*(c.v^2 + pump.v^2)/2)"), 1, 1e-4);
}

Test(blocking, like_diodes_share_a_voltage_at_any_scale) {
    for (int power = -24; power < 0; power += 6) {
        sinew_sim *sim = run(circuit(
            "end: 0.015",
            format("s: {type: Node, v: 5*sin(100*pi*t)}, r: {type: Resistor, p: b, n: earth, R: 1e%d},"
                   "d: {type: Diode, count: 2, p: 'if(i == 0, s, a)', n: 'if(i == 0, a, b)', Is: 1e%d, Vt: 0.026}",
                   -9 - power, power)));
        NEAR(get(sim, "d[0].v"), -2.5, 1e-6);
    }
}

static void keep_line(void *kept, const char *line) {
    *(const char **)kept = format("%s", line);
}

Test(blocking, a_floating_source_stays_halfway_between_the_rails) {
    NEAR(get(run(floating_bridge("end: 0.01", 100, 1e-3)), "a.v/out.v"), 0.5, 1e-6);
}

// Ideal diodes in series, which both block.
Test(blocking, a_potential_that_nothing_sets_is_reported) {
    const char *line = "";
    sinew_sim *sim = load("run: {end: 1}\nmodules:\n  e: {type: Equations, unknowns: {a: 0},\n"
                          "      zero: {a: 'max(-5*t - a - 1, 0) - max(a - 1, 0)'}}\n");
    sinew_set_logger(sim, keep_line, &line);
    run_to_end(sim);
    CONTAINS(line, "e.a are singular to rounding");
}

// As the half-wave rectifier above, with the resistor next to the diode.
Test(blocking, a_resistor_may_lie_between_a_diode_and_a_coil) {
    sinew_sim *sim = run(circuit(
        "end: 0.03", format("s: {type: Node, v: 5*sin(100*pi*t)}, d: {%s, p: s, n: a},"
                            "r: {type: Resistor, p: a, n: b, R: 10}, l: {type: Inductor, p: b, n: earth, L: 0.1}",
                            diode)));
    NEAR(get(sim, "l.i"), 0.156911555246, 1e-8);
}
