// Sums over pairs, which a large model does not spell out.
#include "../support.h"
#include "api/sim.h"

#include <math.h>
#include <sinew/linear.h>
#include <stdio.h>

static const char softened[] = "sum(star[*].m*(star[*].s - star[i].s)/(norm(star[*].s - star[i].s)^2 + 0.01)^1.5%s)";
static const char guarded[] =
    "sum(if(norm(star[*].s - star[i].s) > 0, (star[*].s - star[i].s)/norm(star[*].s - star[i].s)^3, 0)%s)";
static const char sliced[] = "sum((star[:i].s - star[i].s)*(1 + i/9)/(1 + sin(t)^2)%s) + mean(star[i:].v*star[i:].m)";

// A draw, even of zero, has the pairs spelled out.
static sinew_sim *stars(int count, const char *settings, const char *sum, bool spelled_out, const char *more) {
    char force[256];
    snprintf(force, sizeof force, sum, spelled_out ? "*(1 + uniform(0, 0))" : "");
    sinew_sim *sim =
        load(format("dimensions: 3\nrun: {%s}\nmodules:\n"
                    "  star: {type: Body, count: %d, m: 1 + i %% 3, s: '[sin(i), cos(2*i), i/50]', v: [0, 0.1, 0]}\n"
                    "  pull: {type: Force, count: %d, body: 'star[i]', f: '%s'}\n%s",
                    settings, count, count, force, more));
    OK(sim, sinew_prepare(sim));
    return sim;
}

static size_t cells_for(int count, const char *settings, const char *sum) {
    return stars(count, settings, sum, false, "")->model.graph->cell_count;
}

Test(pairs, the_force_is_that_of_a_plain_loop) {
    enum { COUNT = 300, OWN = 17 };
    double force = 0;
    for (int k = 0; k < COUNT; k++) {
        const double x = sin(k) - sin(OWN), y = cos(2 * k) - cos(2 * OWN), z = (k - OWN) / 50.0;
        force += (1 + k % 3) * y / pow(x * x + y * y + z * z + 0.01, 1.5);
    }
    NEAR(get(stars(COUNT, "end: 1", softened, false, ""), "star[17].f.y"), force, 1e-11);
}

Test(pairs, memory_grows_as_the_bodies) {
    cr_assert_lt(cells_for(1000, "end: 1", softened), 50 * 1000);
    cr_assert_lt(cells_for(1000, "end: 1", sliced), 50 * 1000);
    cr_assert_lt(cells_for(1000, "end: 1, dt: 0.1", guarded), 50 * 1000);
}

Test(pairs, they_have_the_bits_of_those_spelled_out_on_any_threads) {
    const char *const sums[] = {softened, guarded, sliced};
    for (size_t k = 0; k < 3; k++) {
        sinew_sim *plain = stars(k ? 131 : 402, "dt: 1e-3, end: 0.003", sums[k], true, "");
        sinew_sim *kept = stars(k ? 131 : 402, "dt: 1e-3, end: 0.003", sums[k], false, "");
        OK(kept, sinew_set_threads(kept, 2));
        cr_assert_lt(4 * kept->model.graph->cell_count, plain->model.graph->cell_count);
        run_to_end(plain), run_to_end(kept);
        cr_assert_arr_eq(kept->solver.states, plain->solver.states, plain->solver.count * sizeof(double));
    }
}

Test(pairs, beside_other_parts_they_give_the_same) {
    const char *other = "  e: {type: Equations, states: {x: 1, y: 0}, der: {x: -x, y: 'star[3].f.x'}}\n"
                        "  far: {type: Equations, states: {x: 1}, der: {x: -9*x}}\n";
    sinew_sim *plain = run_to_end(stars(130, "end: 0.01", softened, true, "")),
              *kept = run_to_end(stars(130, "end: 0.01", softened, false, other));
    NEAR(get(kept, "star[3].v.x"), get(plain, "star[3].v.x"), 1e-7);
    NEAR(get(kept, "e.y"), get(plain, "star[3].m*star[3].v.x"), 1e-7);
}

// Each gate is open for a thousandth, and only to the probe that passes it.
Test(pairs, error_control_still_finds_the_switches_of_each) {
    sinew_sim *sim = run("run: {end: 1}\nmodules:\n  gate: {type: Body, count: 130, s: 10*i + 0.5}\n"
                         "  probe: {type: Equations, count: 130, states: {x: 10*i, y: 0},\n"
                         "          der: {x: 1, y: 'sum(abs(x - gate[*].s) < 0.0005)'}}\n");
    NEAR(get(sim, "sum(probe[*].y)"), 0.13, 1e-8);
}

Test(pairs, fixed_steps_still_land_on_a_jump_in_the_time) {
    sinew_sim *sim =
        run("run: {dt: 0.5, end: 1}\nmodules:\n  gate: {type: Body, count: 130, m: (i + 0.5)/130}\n"
            "  probe: {type: Equations, count: 130, states: {y: 0}, der: {y: 'sum(i*(t > gate[*].m))'}}\n");
    NEAR(get(sim, "probe[2].y"), 130, 1e-9);
}

Test(pairs, their_jacobian_is_exact) {
    sinew_sim *sim =
        load("run: {end: 1}\nmodules:\n"
             "  e: {type: Equations, count: 130, states: {x: 1 + i/100}, der: {x: 'sum(i*x*e[:i].x^2)'}}\n");
    sinew_linear_model linear;
    OK(sim, sinew_linearize(sim, NULL, &linear));
    cr_assert_lt(sim->model.graph->cell_count, 130 * 50);
    cr_assert_eq(linear.a.entry_count, 130 * 131 / 2 - 1);
    for (size_t k = 0; k < linear.a.entry_count; k++) {
        const double row = (double)linear.a.entries[k].row, column = (double)linear.a.entries[k].column;
        double slope = row == column ? 0 : 2 * row * (1 + row / 100) * (1 + column / 100);
        for (int j = 0; row == column && j < row; j++) slope += row * pow(1 + j / 100.0, 2);
        NEAR(linear.a.entries[k].value, slope, 1e-13 * slope);
    }
}
