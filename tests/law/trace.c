// What the framework reads from a law, and what it does with one that it cannot read.
#include "../support.h"
#include "api/sim.h"

#include <math.h>
#include <sinew/linear.h>

extern const sinew_type sinew_type_Wing, sinew_type_Strut, sinew_type_Limiter, sinew_type_Lead, sinew_type_Slit,
    sinew_type_Comb, sinew_type_Halver, sinew_type_Lookup, sinew_type_Rounder, sinew_type_Twofaced, sinew_type_Anchor,
    sinew_type_Pawl, sinew_type_Rubber, sinew_type_Tether, sinew_type_Sieve, sinew_type_Marathon;

static sinew_sim *with_laws(const char *settings, const char *modules) {
    static const sinew_type *const types[] = {&sinew_type_Wing,
                                              &sinew_type_Strut,
                                              &sinew_type_Limiter,
                                              &sinew_type_Lead,
                                              &sinew_type_Slit,
                                              &sinew_type_Comb,
                                              &sinew_type_Halver,
                                              &sinew_type_Lookup,
                                              &sinew_type_Rounder,
                                              &sinew_type_Twofaced,
                                              &sinew_type_Anchor,
                                              &sinew_type_Pawl,
                                              &sinew_type_Rubber,
                                              &sinew_type_Tether,
                                              &sinew_type_Sieve,
                                              &sinew_type_Marathon,
                                              NULL};
    sinew_sim *sim = load(format("run: {%s}\nmodules: {%s}\n", settings, modules));
    for (const sinew_type *const *type = types; *type; type++) OK(sim, sinew_register(sim, *type));
    return sim;
}

static const char *why_opaque(sinew_sim *sim, const sinew_type *type) {
    const char *reason = NULL;
    OK(sim, sinew_why_opaque(sim, type, &reason));
    return reason ? reason : "";
}

static double first_entry(const char *modules) {
    sinew_sim *sim = with_laws("end: 1", modules);
    sinew_linear_model linear;
    OK(sim, sinew_linearize(sim, NULL, &linear));
    return linear.a.entries[0].value;
}

// ---- Which laws are traced ----

Test(trace, the_built_in_laws_are_traced_unless_they_need_data_or_a_group) {
    sinew_sim *sim = new_sim();
    const char *opaque = "", *differenced = "";
    const sinew_type *type = NULL;
    for (size_t k = 0; (type = sinew_type_at(sim, k)); k++)
        if (*why_opaque(sim, type)) {
            opaque = format("%s %s", opaque, type->name);
            if (!sinew_tangent_of(type)) differenced = format("%s %s", differenced, type->name);
        }
    cr_assert_str_eq(opaque, " Collide Collide Table Table Map Delay Stats ThrustCurve");
    cr_assert_str_eq(differenced, "", "these give no derivatives:%s", differenced);
}

Test(trace, an_opaque_law_has_its_reason_and_still_runs) {
    sinew_sim *sim = with_laws("end: 1", "a: {type: Halver, u: 12}, b: {type: Twofaced, u: 1}");
    CONTAINS(why_opaque(sim, &sinew_type_Halver), "has a loop");
    CONTAINS(why_opaque(sim, &sinew_type_Lookup), "into an integer");
    CONTAINS(why_opaque(sim, &sinew_type_Rounder), "into another type");
    CONTAINS(why_opaque(sim, &sinew_type_Twofaced), "other results");
    NEAR(get(sim, "a.y"), 0.75, 0);
    NEAR(get(sim, "b.y"), sizeof(int), 0);
    const char *text = NULL;
    OK(sim, sinew_describe(sim, &text));
    CONTAINS(text, "the law of Halver is opaque: it has a loop");
    cr_assert_null(strstr(text, "Lookup"));
}

Test(trace, the_graph_grows_as_the_branches_and_not_as_the_paths) {
    sinew_sim *sim = with_laws("end: 1", "a: {type: Comb}");
    OK(sim, sinew_prepare(sim));
    const sinew_law *law = sim->model.graph->tables.items[sim->model.graph->tables.count - 1]->law;
    cr_assert(sinew_is_traced(law) && law->type == &sinew_type_Comb);
    cr_assert_lt(law->graph.nodes.count, 100);
}

// The limits of docs/limits.md.
Test(trace, a_law_past_a_limit_is_opaque_and_still_right) {
    sinew_sim *sim = with_laws("end: 1", "a: {type: Sieve, u: 7.5}");
    CONTAINS(why_opaque(sim, &sinew_type_Sieve), "too many paths");
    CONTAINS(why_opaque(sim, &sinew_type_Marathon), "too long");
    NEAR(get(sim, "a.y"), 7 * 7.5, 0);
    NEAR(first_entry("e: {type: Equations, states: {x: 7.5}, der: {x: a.y}}, a: {type: Sieve, u: e.x}"), 7, 1e-12);
}

// ---- Dependencies ----

Test(trace, a_wrong_from_is_ignored) {
    sinew_sim *sim = with_laws("dt: 0.1, end: 1", "a: {type: Limiter, u: 5, top: 1 + t},"
                                                  "total: {type: Equations, states: {x: 0}, der: {x: a.y}}");
    NEAR(get(run_to_end(sim), "total.x"), 1.5, 1e-12);
}

// The force does not wait for the acceleration, nor the reach for the stiffness. The energy is v^2/2 + s^2/2 + 3 s^4/4.
Test(trace, there_is_no_cycle_where_the_law_has_none) {
    sinew_sim *sim =
        run_to_end(with_laws("end: 2", "b: {type: Body, m: 1, s: 1}, a: {type: Strut, body: b, k: 1 + 3*a.reach^2}"));
    NEAR(get(sim, "b.v^2/2 + b.s^2/2 + 3*b.s^4/4"), 1.25, 1e-6);
    NEAR(get(sim, "a.sum - b.v"), 0, 1e-12);
    cr_assert_lt(get(sim, "b.s"), 0);
}

Test(trace, a_true_cycle_is_solved) {
    sinew_sim *sim = with_laws("end: 2", "b: {type: Body, m: 1, s: 1}, a: {type: Strut, body: b, k: 3 + 2*a.felt}");
    NEAR(get(sim, "a.k"), 1, 1e-15);
}

Test(trace, an_initial_value_may_feed_what_its_hook_does_not_read) {
    sinew_sim *sim = with_laws("end: 1", "a: {type: Anchor, u: 3, gain: 2*a.first}");
    NEAR(get(sim, "a.y"), 18, 0);
    sim = with_laws("end: 1", "a: {type: Anchor, u: 2*a.first, gain: 3}");
    cr_assert_eq(sinew_prepare(sim), SINEW_INVALID);
    CONTAINS(sinew_error(sim), "a.u");
}

Test(trace, a_constraint_is_skipped_while_an_input_makes_it_idle) {
    sinew_sim *sim = with_laws("end: 1", "a: {type: Pawl, x: 2}");
    OK(sim, sinew_prepare(sim));
    cr_assert_eq(sim->plan.constraints.count, 0);
    write_number(sim, "a.stop", 1.5);
    NEAR(get(run_to_end(sim), "a.x"), 1.5, 0);
}

Test(trace, an_optional_vector_may_be_written_at_any_time) {
    for (int count = 1; count < 100; count *= 20) {
        sinew_sim *sim = load(format("run: {dt: 1e-3, end: 2}\nmodules:\n  b: {type: Body, count: %d, m: 1, v: 1}\n"
                                     "  air: {type: Drag, linear: 1}\n",
                                     count));
        OK(sim, sinew_step(sim, 1000));
        write_number(sim, "air.wind", 3);
        NEAR(get(run_to_end(sim), "b[0].v"), 3 + (exp(-1) - 3) * exp(-1), 1e-12);
    }
}

Test(trace, an_instance_whose_constants_rule_an_input_out_breaks_a_cycle) {
    sinew_sim *sim = with_laws("end: 1", "a: {type: Lead, x: 1, u: -a.y}, b: {type: Lead, gain: 2, u: a.y}");
    NEAR(get(run_to_end(sim), "b.y"), 1 - exp(-1) + 2 * exp(-1), 1e-7);
    write_number(sim, "a.gain", 1);
    NEAR(get(sim, "a.y"), exp(-1) / 2, 1e-7);
}

// ---- Derivatives ----

Test(trace, derivatives_are_exact_beside_a_large_term) {
    const double x = 0.2, lift = sin(x) * exp(-x * x), slope = (cos(x) - 2 * x * sin(x)) * exp(-x * x);
    NEAR(first_entry("a: {type: Wing, x: 0.2}"), slope * pow(1 + x, 2.5) + 2.5 * lift * pow(1 + x, 1.5), 1e-14);
    NEAR(first_entry("a: {type: Wing, x: 0.44}"), 0.3 * 2.5 * 1.728, 1e-14);
}

Test(trace, those_of_an_opaque_law_are_exact_along_the_path_that_it_takes) {
    NEAR(first_entry("a: {type: Lookup, x: 1.1}"), 11, 1e-14);
}

Test(trace, a_jump_in_an_opaque_law_has_no_linear_model) {
    sinew_sim *sim = with_laws("end: 1", "a: {type: Lookup, x: 2}");
    cr_assert_eq(sinew_linearize(sim, NULL, &(sinew_linear_model){0}), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "jumps");
}

// ---- Switches ----

Test(trace, a_switch_that_constants_rule_out_is_not_watched_until_they_change) {
    sinew_sim *sim =
        load("run: {end: 1000}\nmodules:\n  e: {type: Equations, states: {x: 0, y: 0}, der: {x: 1, y: pid.y}}\n"
             "  pid: {type: PID, error: 1e-4 - (e.x - 500)^2, kp: 1}\n");
    OK(sim, sinew_prepare(sim));
    SINEW_EACH_NAMED(sinew_named_type, type, sim->spec.types)
        for (size_t k = 0; type->table && type->table->law && k < type->table->special_law->graph.nodes.count; k++)
            cr_assert_neq(type->table->special_law->graph.nodes.items[k].opcode, SINEW_OP_C_LESS);
    write_number(sim, "pid.min", 0);
    NEAR(get(run_to_end(sim), "e.y"), 4e-6 / 3, 1e-11);
}

Test(trace, a_narrow_window_is_found_in_a_state_and_in_the_time) {
    static const char *const cases[][2] = {{"", "car.s"}, {"", "t"}, {"dt: 0.7, ", "t"}};
    for (size_t k = 0; k < 3; k++) {
        sinew_sim *sim =
            with_laws(format("%send: 1000", cases[k][0]),
                      format("car: {type: Body, v: 1}, slit: {type: Slit, count: 3, u: %s, at: 512.3 + 40*i},"
                             "e: {type: Equations, states: {q: 0}, der: {q: 'sum(slit[*].y)'}}",
                             cases[k][1]));
        NEAR(get(run_to_end(sim), "e.q"), 0.03, 1e-6);
    }
}

// The cart's 1 kg m/s is shared among 4 kg. Then 3 N accelerate both, of which the box needs a quarter.
Test(trace, friction_in_c_sticks_and_shows_what_it_carries) {
    sinew_sim *sim = run_to_end(with_laws("end: 10", "cart: {type: Body, m: 3, v: 1/3}, box: {type: Body, m: 1},"
                                                     "rub: {type: Rubber, b0: cart, b1: box, limit: 1},"
                                                     "push: {type: Force, body: cart, f: 3*(t > 8)}"));
    NEAR(get(sim, "box.v"), 0.25 + 2 * 0.75, 1e-9);
    NEAR(get(sim, "rub.f"), 0.75, 1e-12);
    cr_assert_lt(sinew_get_statistics(sim).steps, 50);
}

Test(trace, a_law_in_c_and_in_yaml_fires_the_same_events) {
    const char *const laws[] = {
        "rope: {type: Tether, body: b, k: k.y}",
        "rope: {type: Equations, vars: {pull: 'if(abs(b.s) > 1, max(k.y*(abs(b.s) - 1) + b.v*sign(b.s), 0), 0)'}},"
        "pull: {type: Force, body: b, f: -rope.pull*sign(b.s)}"};
    uint64_t seed = 15;
    for (int trial = 0; trial < 8; trial++) {
        const double stiffness = 50 * pow(100, next_random(&seed)), speed = 1 + 4 * next_random(&seed);
        sinew_sim *sims[2];
        for (size_t k = 0; k < 2; k++)
            sims[k] = run_to_end(
                with_laws("end: 20", format("k: {type: Equations, vars: {y: %.17g}}, b: {type: Body, m: 1, v: %.17g},"
                                            "taut: {type: Event, when: rope.pull > 0}, %s",
                                            stiffness, speed, laws[k])));
        cr_assert_geq(get(sims[0], "taut.fired"), 3);
        cr_assert_eq(get(sims[0], "taut.fired"), get(sims[1], "taut.fired"));
        NEAR(get(sims[0], "taut.time"), get(sims[1], "taut.time"), 1e-5);
        NEAR((double)sinew_get_statistics(sims[0]).steps / (double)sinew_get_statistics(sims[1]).steps, 1, 0.5);
    }
}
