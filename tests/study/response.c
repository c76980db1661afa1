// Frequency responses and margins, against closed forms.
#include "linear.h"

#include <complex.h>

static void check_gain(const sinew_response *response, size_t index, double complex expected) {
    const double complex found = response->magnitudes[index] * cexp(I * response->phases[index] * M_PI / 180);
    NEAR(cabs(found / expected - 1), 0, 1e-10);
}

// A plant under proportional control, with a delay before it.
static const char *loop_of(double gain, double delay, const char *num, const char *den) {
    return format("modules:\n  goal: {type: Equations, vars: {y: 0}}\n"
                  "  pid: {type: PID, error: goal.y - plant.y, kp: %.17g}\n  lag: {type: Delay, u: pid.y, delay: %g}\n"
                  "  plant: {type: TransferFunction, u: lag.y, num: %s, den: %s}",
                  gain, delay, num, den);
}

Test(response, has_a_row_for_each_frequency_input_and_output) {
    const sinew_linear_model linear = linearized(
        "modules:\n  w: {type: Body}\n  a: {type: Body, m: 2, s: 1}\n  s: {type: Spring, b0: w, b1: a, k: 50, c: 3}\n"
        "  idle: {type: Body, m: 1}",
        (sinew_linear_request){.inputs = LIST("a.f", "s.l0"),
                               .outputs = LIST("a.s", "x,y=a.a + a.s"),
                               .frequencies = "linspace(0, 2, 5)",
                               .write_files = true});
    for (size_t k = 0; k < 20; k++) {
        const size_t step = k / 4;
        const double complex s = I * M_PI * (double)step;
        check_gain(&linear.response, k, (k / 2 % 2 ? 50 : 1) * (k % 2 ? s * s + 1 : 1) / (2 * s * s + 3 * s + 50));
    }
    CONTAINS(read_file(scratch_path("response.csv")),
             "frequency,input,output,magnitude,phase\n0,a.f,a.s,0.02,0\n0,a.f,\"x,y\",0.02");
}

// At its own frequency the absorber alone is singular, and the main mass stands still.
Test(response, an_undamped_absorber_is_right_at_its_tuning) {
    const sinew_linear_model linear =
        linearized("modules:\n  e: {type: Equations, states: {y: 0, w: 0, x: 0, v: 0},\n"
                   "      der: {y: w, w: (2*pi)^2*(x - y), x: v, v: u - x + y - x}, vars: {u: 0}}",
                   (sinew_linear_request){.inputs = LIST("e.u"), .outputs = LIST("e.x", "e.y"), .frequencies = "1"});
    NEAR(linear.response.magnitudes[0], 0, 1e-14);
    check_gain(&linear.response, 1, -1);
}

Test(response, a_delay_is_exact_and_there_are_then_no_matrices) {
    const sinew_linear_model linear =
        linearized(loop_of(2, 0.3, "[1]", "[1, 1]"), (sinew_linear_request){.inputs = LIST("goal.y"),
                                                                            .outputs = LIST("plant.y", "lag.y"),
                                                                            .frequencies = "geomspace(0.1, 1000, 5)",
                                                                            .write_files = true});
    for (size_t k = 0; k < 5; k++) {
        const double complex s = 2 * M_PI * I * linear.response.frequencies[k], open = 2 * cexp(-0.3 * s) / (s + 1);
        check_gain(&linear.response, 2 * k, open / (1 + open));
        check_gain(&linear.response, 2 * k + 1, (s + 1) * open / (1 + open));
    }
    cr_assert(linear.has_delays && linear.files.count == 1 && linear.mode_count == 0);
}

Test(response, a_run_goes_on_with_its_delay_as_it_was) {
    const char *yaml = "run: {end: 3, rtol: 1e-10}\nmodules:\n  lag: {type: Delay, u: e.x, delay: 1, initial: 1}\n"
                       "  e: {type: Equations, states: {x: 1}, der: {x: -lag.y}}";
    for (int begun = 0; begun < 2; begun++) {
        sinew_sim *sim = load(yaml);
        if (begun) OK(sim, sinew_run_until(sim, 1.5));
        OK(sim, sinew_linearize(sim, &(sinew_linear_request){.loop = "lag.y"}, &(sinew_linear_model){0}));
        NEAR(get(run_to_end(sim), "e.x"), -1.0 / 6, 1e-8); // by the method of steps
    }
}

Test(response, a_long_chain_answers_as_a_transmission_line) {
    const sinew_linear_model linear = linearized(
        "modules:\n  c: {type: Chain, bodies: 3001, from: 0, to: 3000, pin: i == 0, body: {m: 1}, spring: {k: 1}}",
        (sinew_linear_request){.inputs = LIST("c.body[-1].f"), .outputs = LIST("c.body[1].s"), .frequencies = "0.1"});
    const double angle = 2 * asin(0.1 * M_PI);
    check_gain(&linear.response, 0, sin(angle) / (sin(3001 * angle) - sin(3000 * angle)));
}

static sinew_margins margins_of(const char *model, const char *path) {
    return linearized(model, (sinew_linear_request){.loop = path}).margins;
}

Test(margins, are_the_same_wherever_the_loop_is_opened) {
    for (const char *const *path = LIST("pid.y", "pid.error", "lag.u", "lag.y", "plant.y"); *path; path++) {
        const sinew_margins margins = margins_of(loop_of(2, 0.25, "[1]", "[1, 0]"), *path);
        NEAR(margins.gain, M_PI, 1e-10);
        NEAR(margins.gain_frequency, 1, 1e-10);
        NEAR(margins.phase, 90 - 0.5 * 180 / M_PI, 1e-9);
        NEAR(margins.phase_frequency, 1 / M_PI, 1e-10);
    }
}

Test(margins, hold_at_any_scale_of_time_and_leave_the_matrices_closed) {
    for (int power = -9; power <= 9; power += 9) {
        const double unit = pow(10, power), crossover = sqrt(cbrt(16) - 1);
        const char *den = format("[1e%d, 3e%d, 3e%d, 1]", 3 * power, 2 * power, power);
        const sinew_linear_model linear =
            linearized(loop_of(4, 0, "[1]", den), (sinew_linear_request){.loop = "pid.y"});
        NEAR(linear.margins.gain, 2, 1e-10);
        NEAR(linear.margins.gain_frequency * unit * 2 * M_PI, sqrt(3), 1e-10);
        NEAR(linear.margins.phase, 180 - 3 * atan(crossover) * 180 / M_PI, 1e-9);
        if (!linear.why_no_modes) NEAR(linear.modes[linear.mode_count - 1].real * unit, -1 - cbrt(4), 1e-10);
    }
}

Test(margins, may_have_no_limit_or_lie_below_one) {
    linearized(loop_of(0.5, 0, "[1]", "[1, 1]"), (sinew_linear_request){.loop = "pid.y", .write_files = true});
    CONTAINS(read_file(scratch_path("margins.csv")), "phase_margin_frequency\ninf,inf,,\n");
    const sinew_margins unstable = margins_of(loop_of(4, 0, "[1]", "[1, -1]"), "pid.y");
    NEAR(unstable.gain, 0.25, 1e-12);
    NEAR(unstable.gain_frequency, 0, 0);
    cr_assert(isinf(margins_of(loop_of(1, 0, "[1, 1]", "[1, 0, 0]"), "pid.y").gain));
}

// L = 0.1/s - 1e-4 s/(s^2 + 2e-6 * 77 s + 77^2). The second term shows only within some millionths of 77 rad/s.
Test(margins, a_faint_and_narrow_resonance_is_not_stepped_over) {
    const sinew_margins margins =
        margins_of("modules:\n  e: {type: Equations, states: {p: 0, x: 0, v: 0}, vars: {u: 1e-4*v - 0.1*p},\n"
                   "      der: {p: u, x: v, v: u - 2e-6*77*v - 77^2*x}}",
                   "e.u");
    NEAR(margins.gain, 1.54, 1e-4);
    NEAR(margins.gain_frequency * 2 * M_PI, 77, 1e-5);
}

Test(margins, a_fast_pole_does_not_prolong_the_search_behind_a_delay) {
    const sinew_margins margins = margins_of(loop_of(1, 1, "[1]", "[1e-9, 1, 0]"), "pid.y");
    NEAR(margins.gain, M_PI / 2, 1e-8);
    cr_assert_lt(margins.loop.count, 2000);
}

Test(response, refuses_what_has_none) {
    const char *model = loop_of(1, 1, "[1]", "[1, 0]");
    const struct {
        sinew_linear_request request;
        const char *message;
    } cases[] = {{{.frequencies = "1"}, "needs an --input"},
                 {{.inputs = LIST("goal.y"), .outputs = LIST("plant.y"), .frequencies = "[1, -2]"}, "-2 is not"},
                 {{.inputs = LIST("goal.y"), .outputs = LIST("plant.y"), .frequencies = "1, 2"}, "in brackets"},
                 {{.inputs = LIST("goal.y"), .outputs = LIST("plant.y"), .frequencies = "[low]"}, "list of numbers"},
                 {{.loop = "pid.kp"}, "is a constant"},
                 {{.loop = "pid.y + 1"}, "at one number"},
                 {{.loop = "pid.y", .modes = 1}, "has no list of modes"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        CONTAINS(refusal_of(model, cases[k].request, SINEW_INVALID), cases[k].message);
    const char *body = "modules:\n  a: {type: Body, m: 1}";
    CONTAINS(refusal_of(body, (sinew_linear_request){.loop = "a.f"}, SINEW_INVALID), "no loop passes through a.f");
    CONTAINS(refusal_of(body, (sinew_linear_request){.inputs = LIST("a.f"), .outputs = LIST("a.s"), .frequencies = "0"},
                        SINEW_FAILED),
             "pole at 0 Hz");
}
