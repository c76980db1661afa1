// Compiled code for unknowns.
#include "../support.h"
#include "api/sim.h"
#include "unknowns/compile.h"

#include <stdlib.h>
#include <sys/stat.h>

static void use_own_cache(void) {
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
}

TestSuite(compiled_unknowns, .init = use_own_cache);

static sinew_sim *load_with(const char *yaml, bool native, sinew_isa widest) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_load_text(sim, scratch_path("model.yaml"), yaml));
    OK(sim, sinew_set_native(sim, native));
    if (sim->plan.isa > widest) sim->plan.isa = widest;
    return sim;
}

// Returns the elimination of the first stage.
static sinew_used_elimination expect_same_bits(const char *yaml, sinew_isa widest) {
    sinew_sim *usual = run_to_end(load_with(yaml, false, SINEW_AVX512)),
              *native = run_to_end(load_with(yaml, true, widest));
    cr_assert_arr_eq(usual->solver.states, native->solver.states, usual->solver.count * sizeof(double));
    cr_assert(sinew_routines_of(&native->plan, true).items[0]->code);
    const sinew_used_elimination first = sinew_list_eliminations(&native->plan, true).items[0];
    cr_assert_eq(first.program->code.lanes, first.lanes);
    return first;
}

static const char *flat_chains(int chains, int links) {
    return format("dimensions: 2\nrun: {dt: 0.01, end: 0.2}\n"
                  "components:\n"
                  "  Arm:\n"
                  "    params: {n: %d, mass: 1}\n"
                  "    modules:\n"
                  "      wall: {type: Body}\n"
                  "      link: {type: RigidBody, count: n, m: mass, inertia: 0.1, s: [i + 0.5, 0], omega: 0}\n"
                  "      root: {type: Hinge, b0: wall, b1: 'link[0]', at: [0, 0]}\n"
                  "      pin: {type: Hinge, count: n - 1, b0: 'link[i]', b1: 'link[i + 1]', at: [i + 1, 0]}\n"
                  "modules:\n"
                  "  gravity: {type: Gravity}\n"
                  "  arm: {type: Arm, count: %d, mass: 1 + i}\n",
                  links, chains);
}

// Its 15,000 products could not all be written out.
Test(compiled_unknowns, a_long_chain_repeats_a_few_fragments) {
    cr_assert_gt(expect_same_bits(flat_chains(1, 500), SINEW_AVX512).program->width, 1);
}

Test(compiled_unknowns, separate_linkages_stay_in_lanes) {
    cr_assert_eq(expect_same_bits(flat_chains(9, 2), SINEW_AVX2).lanes, SINEW_LANES);
}

static const char clipper[] = "run: {dt: 1e-3, end: 0.05}\n"
                              "modules:\n"
                              "  earth: {type: Node, v: 0}\n"
                              "  mains: {type: Node, v: 5*sin(200*t)}\n"
                              "  middle: {type: Node}\n"
                              "  out: {type: Node}\n"
                              "  wire: {type: Resistor, p: mains, n: middle, R: 100}\n"
                              "  diode: {type: Diode, p: middle, n: out, Is: 1e-12, Vt: 0.026}\n"
                              "  store: {type: Capacitor, p: out, n: earth, C: 1e-3}\n";

Test(compiled_unknowns, newtons_method_takes_the_same_way) {
    expect_same_bits(clipper, SINEW_BASELINE);
}

Test(compiled_unknowns, a_faulty_fragment_is_found_out) {
    const char *script =
        format("#!/bin/sh\nfor word; do case $word in */plan.c) sed -i 's|^PLAN_ADD_TILES|PLAN_SCALE|' "
               "\"$word\";; esac; done\nexec %s \"$@\"\n",
               getenv("CC") ? getenv("CC") : "cc");
    chmod(write_file("faulty-cc", script), 0700);
    setenv("CC", scratch_path("faulty-cc"), 1);
    sinew_sim *sim = load_with(clipper, true, SINEW_AVX512);
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "other results than its kernels");
}
