// The lowest modes, and their shapes.
#include "linear.h"

static const char *chain(int bodies, const char *pin, const char *spring) {
    return format("modules:\n  c: {type: Chain, bodies: %d, from: 0, to: 1, pin: %s, body: {m: 2}, spring: {%s}}",
                  bodies, pin, spring);
}

Test(modes, a_chain_of_any_length_has_the_modes_and_shapes_of_the_closed_form) {
    for (int links = 40; links <= 4000; links *= 10) {
        const sinew_linear_model linear =
            linearized(chain(links + 1, "i == 0 or i == last", "k: 1e8, c: 10"), (sinew_linear_request){.modes = 4});
        cr_assert_eq(linear.mode_count, 4);
        cr_assert_eq(linear.shapes.columns.count, (size_t)links - 1);
        for (int k = 0; k < 4; k++) {
            const double rate = 2 * sqrt(5e7) * sin((k + 1) * M_PI / (2 * links));
            NEAR(linear.modes[k].frequency * 2 * M_PI / rate, 1, 1e-8);
            NEAR(linear.modes[k].damping_ratio, 1e-7 * rate / 2, 1e-9);
            for (int body = 1; k != 2 && body < links; body += links / 13) {
                NEAR(linear.shapes.real[k * (links - 1) + body - 1], sin((k + 1) * M_PI * body / links), 1e-7);
                NEAR(linear.shapes.imaginary[k * (links - 1) + body - 1], 0, 1e-7);
            }
        }
    }
}

Test(modes, a_free_chain_has_a_double_zero_below_the_rest) {
    const sinew_linear_model linear = linearized(chain(1500, "0", "k: 1e8"), (sinew_linear_request){.modes = 6});
    for (int k = 0; k < 6; k++)
        NEAR(linear.modes[k].frequency * 2 * M_PI, k < 2 ? 0 : 2 * sqrt(5e7) * sin((k - 1) * M_PI / 3000), 1e-6);
}

// Like arms on one hub: all but one of their combinations leave it still, and so ring as an arm on a wall does.
Test(modes, equal_modes_are_all_found) {
    const sinew_linear_model linear =
        linearized("modules:\n  hub: {type: Body, m: 1}\n  wall: {type: Body, s: -1}\n"
                   "  mount: {type: Spring, b0: wall, b1: hub, k: 1000}\n"
                   "  arm: {type: Chain, count: 9, bodies: 30, from: 1, to: 30, body: {m: 1}, spring: {k: 1}}\n"
                   "  root: {type: Spring, count: 9, b0: hub, b1: 'arm[i].body[0]', k: 1}",
                   (sinew_linear_request){.modes = 12});
    cr_assert_lt(linear.modes[0].imaginary, 2 * sin(M_PI / 122) - 1e-6);
    for (int k = 1; k < 9; k++) NEAR(linear.modes[k].imaginary, 2 * sin(M_PI / 122), 1e-10);
    NEAR(linear.modes[10].imaginary, 2 * sin(3 * M_PI / 122), 1e-10);
}

// Heat in a rod, in units that differ from cell to cell, beside a state that is a billion times as fast.
Test(modes, slow_decays_are_found_at_any_scale) {
    const sinew_linear_model linear = linearized(
        "modules:\n  e: {type: Equations, count: 500, vars: {u: 1e6^(i % 3 - 1), T: x/u}, states: {x: 0},\n"
        "      der: {x: 'u*(if(i > 0, e[max(i - 1, 0)].T, 0) - 2*T + if(i < 499, e[min(i + 1, 499)].T, 0))'}}\n"
        "  f: {type: Equations, states: {z: 0}, der: {z: '1e9*(e[250].T - z)'}}",
        (sinew_linear_request){.modes = 5});
    for (int k = 0; k < 5; k++) NEAR(linear.modes[k].real / pow(2 * sin((k + 1) * M_PI / 1002), 2), -1, 1e-8);
}

// More than a fifth of the modes are searched densely.
Test(modes, the_sparse_search_agrees_with_the_dense_one_under_constraints) {
    const char *model =
        "dimensions: 3\nmodules:\n"
        "  b: {type: RigidBody, count: 14, m: 1 + i/9, inertia: [2, 3, 4], q: [1, 2, i, 4], s: [i, 0, 0]}\n"
        "  p: {type: Point, count: 14*8, body: 'b[floor(i/8)]', offset: [sin(i), cos(3*i), sin(7*i)]}\n"
        "  w: {type: Body, count: 14*8, s: [i/8, 3*cos(i), 3*sin(i)]}\n"
        "  tie: {type: Spring, count: 14*8, b0: 'w[i]', b1: 'p[i]', k: 50, c: 0.3}\n"
        "  link: {type: Spring, count: 13, b0: 'b[i]', b1: 'b[i + 1]', k: 20}";
    const sinew_linear_model all = linearized(model, (sinew_linear_request){.modes = 1000});
    const sinew_linear_model few = linearized(model, (sinew_linear_request){.modes = 5});
    cr_assert_eq(all.mode_count, 6 * 14);
    for (size_t k = 0; k < 5; k++) NEAR(few.modes[k].imaginary, all.modes[k].imaginary, 1e-8);
    for (size_t k = 0; k < 5 * few.shapes.columns.count; k++) NEAR(few.shapes.real[k], all.shapes.real[k], 1e-6);
}

// The slow root of each lies just beyond -k/c.
Test(modes, a_crowd_of_overdamped_modes_is_found) {
    const sinew_linear_model linear =
        linearized(chain(400, "i == 0", "k: 1, c: 1e4"), (sinew_linear_request){.modes = 2});
    NEAR(linear.modes[1].real, -1e-4, 1e-9);
}

Test(modes, a_shape_is_in_the_outputs_and_a_node_stays_zero) {
    const char *model = chain(5, "i == 0 or i == last", "k: 1");
    linearized(model, (sinew_linear_request){.modes = 2, .outputs = LIST("mid=c.body[2].s"), .write_files = true});
    cr_assert_str_eq(read_file(scratch_path("shapes.csv")), "mid\n1\n0\n");
    cr_assert_eq(read_table("modes.csv").rows, 2);
}

Test(modes, too_many_are_refused) {
    CONTAINS(refusal_of(chain(1100, "0", "k: 1"), (sinew_linear_request){.modes = 401}, SINEW_INVALID), "at most 400");
}

static void stop_at_once(void *sim, double fraction) {
    cr_assert(fraction >= 0 && fraction < 1);
    sinew_stop(sim);
}

Test(modes, a_stop_leaves_no_file_and_the_next_call_works) {
    sinew_sim *sim = load(format("run: {end: 1}\n%s", chain(600, "i == 0", "k: 1")));
    sinew_linear_request request = {.modes = 2, .write_files = true};
    sinew_set_progress_callback(sim, stop_at_once, sim);
    sinew_linear_model linear;
    cr_assert_eq(sinew_linearize(sim, &request, &linear), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "was stopped");
    cr_assert_null(read_file(scratch_path("A.csv")));
    sinew_set_progress_callback(sim, NULL, NULL);
    OK(sim, sinew_linearize(sim, &request, &linear));
}

static const char *flow(int count) {
    return format(
        "modules:\n  e: {type: Equations, count: %d, states: {x: 0}, der: {x: 'if(i > 0, 10*e[i - 1].x, 0) - 8*x + "
        "if(i < %d, e[i + 1].x, 0)'}}",
        count, count - 1);
}

// The matrix is tridiagonal and Toeplitz, and its lowest mode rises along the flow as 10^(k/2) sin(k pi/(n + 1)).
Test(modes, of_a_flow_are_found_though_it_is_far_from_normal) {
    for (size_t wanted = 3; wanted <= 80; wanted += 77) {
        const int count = wanted == 3 ? 152 : 80;
        const sinew_linear_model linear = linearized(flow(count), (sinew_linear_request){.modes = wanted});
        cr_assert_eq(linear.mode_count, wanted);
        for (size_t k = 0; k < linear.mode_count; k++)
            NEAR(linear.modes[k].real, 2 * sqrt(10) * cos((double)(k + 1) * M_PI / (count + 1)) - 8, 1e-10);
        NEAR(linear.shapes.real[count - 2], 2 * cos(M_PI / (count + 1)) / sqrt(10), 1e-9);
    }
}

Test(modes, that_rounding_decides_are_not_listed) {
    const char *filter = "modules: {f: {type: TransferFunction, u: 0, num: [1], den: [%s]}}";
    const char *twelvefold = format(filter, "1, 12, 66, 220, 495, 792, 924, 792, 495, 220, 66, 12, 1");
    const sinew_linear_model linear = linearized(twelvefold, (sinew_linear_request){0});
    if (strstr(linear.why_no_modes, "LAPACK")) cr_skip_test("%s", linear.why_no_modes);
    CONTAINS(linear.why_no_modes, "rounding decides");
    CONTAINS(refusal_of(twelvefold, (sinew_linear_request){.modes = 1}, SINEW_FAILED), "rounding decides");
    NEAR(linearized(format(filter, "1, 3, 3, 1"), (sinew_linear_request){.modes = 1}).modes->real, -1, 1e-4);
}
