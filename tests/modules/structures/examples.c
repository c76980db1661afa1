// The example models do what their comments say.
#include "layout.h"

static sinew_sim *example(const char *name, double until) {
    sinew_sim *sim = load_example(name);
    OK(sim, sinew_run_until(sim, until));
    return sim;
}

Test(examples, grid_loses_energy_and_keeps_its_centre_of_mass) {
    sinew_sim *sim = example("grid", 10);
    NEAR(get(sim, "mean(net.body[*].s.y)"), 1 + 0.5 / 9, 1e-12);
    table rows = read_table("grid.csv");
    cr_assert_lt(cell(rows, -1, "energy"), cell(rows, 0, "energy") / 10);
}

Test(examples, wave_carries_the_impulse_before_it_reaches_the_far_side) {
    sinew_sim *sim = example("wave", 0.1);
    NEAR(get(sim, "sum(net.body[*].v.x)"), 5 * 10 * (0.05 - 0.1 / M_PI), 1e-4);
    cr_assert_gt(get(sim, "net.body[10].v.x"), 1000 * get(sim, "net.body[13].v.x"));
}

Test(examples, cloth_blows_downwind) {
    sinew_sim *sim = example("cloth", 1);
    cr_assert_gt(get(sim, "cloth.body[0].s.y"), 0.1);
}

Test(examples, cloth_falls_freely_far_from_its_corners) {
    sinew_sim *sim = example("cloth_corners", 0.1);
    NEAR(get(sim, "cloth.body[0].s.z"), -9.81 * (0.1 - 1 + exp(-0.1)), 1e-4);
    NEAR(get(sim, "cloth.body[-1].s.z"), 0, 0);
}

Test(examples, beam_stretches_on_top_and_shortens_below) {
    sinew_sim *sim = example("beam", 0.1);
    cr_assert_gt(get(sim, "beam.spring[72].strain"), 1e-3);
    cr_assert_lt(get(sim, "beam.spring[0].strain"), -1e-3);
}

Test(examples, hanging_chain_shares_its_weight) {
    sinew_sim *sim = example("hanging_chain", 15);
    NEAR(cell(read_table("loads.csv"), -1, "left.y"), -19 * 0.981 / 2, 1e-2);
    NEAR(get(sim, "max(chain.spring[*].strain)"), get(sim, "chain.spring[0].strain"), 1e-6);
}

Test(examples, curved_chain_ends_in_tension) {
    sinew_sim *sim = example("curved_chain", 12);
    NEAR(get(sim, "chain.body[0].f.y + chain.body[-1].f.y"), -39 * 0.05 * 9.81, 0.05);
    cr_assert_gt(get(sim, "min(chain.spring[*].strain)"), 0);
}

Test(examples, swinging_chains_part_but_keep_their_energy) {
    example("swinging_chain", 15);
    table rows = read_table("swing.csv");
    NEAR(cell(rows, 0, "apart"), 1e-6, 1e-12);
    cr_assert_gt(cell(rows, -1, "apart"), 1e-3);
    NEAR(cell(rows, -1, "energy"), 0, 1e-3);
}

Test(examples, mast_leans_under_its_load_and_comes_back) {
    example("mast", 4);
    table rows = read_table("sway.csv");
    cr_assert_gt(cell(rows, 399, "tip.x"), 5 * fabs(cell(rows, -1, "tip.x")));
}

Test(examples, pendulums_come_back_into_line) {
    NEAR(get(example("pendulums", 20), "min(pendulum[*].swing)/deg"), 5, 0.1);
}
