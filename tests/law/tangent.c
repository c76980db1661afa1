// The derivatives that opaque laws give. Each result drives a state, as does a formula for it beside it, and so the two
// rows of the Jacobian must agree far more closely than differences could.
#include "../support.h"
#include "api/sim.h"
#include "solve/stiff/jacobian.h"

#include <math.h>

extern const sinew_type sinew_type_Tie;

enum { SEEDS = 12, MOST_STATES = 256 };

static size_t state_named(sinew_sim *sim, const char *path) {
    const uint32_t *cells = NULL;
    size_t count = 0;
    sinew_find_cells(sim, path, &cells, &count);
    return *cells - SINEW_FIRST_STATE;
}

typedef struct pair {
    const char *result, *formula;
} pair;

// The modules may read the states e.p and e.q, which lie between 0 and 1.
static void expect_same_rows(uint64_t seed, const char *modules, const pair *pairs, double tolerance) {
    const char *states = "", *rates = "";
    for (size_t k = 0; pairs[k].result; k++) {
        states = format("%s, a%zu: 0, b%zu: 0", states, k, k);
        rates = format("%s, a%zu: '%s', b%zu: '%s'", rates, k, pairs[k].result, k, pairs[k].formula);
    }
    const double p = next_random(&seed), q = next_random(&seed);
    sinew_sim *sim = load(format("dimensions: 3\nrun: {end: 2}\nmodules:\n%s"
                                 "  e: {type: Equations, states: {p: %.17g, q: %.17g%s}, der: {p: 0, q: 0%s}}\n",
                                 modules, p, q, states, rates));
    OK(sim, sinew_register(sim, &sinew_type_Tie));
    OK(sim, strstr(modules, "Delay") || strstr(modules, "Stats") ? sinew_run(sim) : sinew_prepare(sim));
    sinew_solver *solver = &sim->solver;
    cr_assert_leq(solver->count, MOST_STATES);
    sinew_jacobian jacobian = sinew_make_jacobian(solver, SIZE_MAX);
    double *at = memcpy(sinew_new_vector(solver), solver->states, solver->count * sizeof *at);
    double *slopes = sinew_new_vector(solver);
    sinew_find_slopes(solver, sim->time, slopes);
    sinew_find_jacobian(&jacobian, &(sinew_point){sim->time, at, slopes});
    for (size_t k = 0; pairs[k].result; k++) {
        const size_t given = state_named(sim, format("e.a%zu", k)), known = state_named(sim, format("e.b%zu", k));
        double rows[2][MOST_STATES] = {{0}}, size = 0;
        for (size_t column = 0; column < solver->count; column++) {
            for (size_t j = jacobian.pattern.starts[column]; j < jacobian.pattern.starts[column + 1]; j++)
                if (jacobian.pattern.rows[j] == given || jacobian.pattern.rows[j] == known)
                    rows[jacobian.pattern.rows[j] == known][column] = jacobian.values[j];
            size = fmax(size, fabs(rows[1][column]));
        }
        cr_assert_gt(size, 0, "%s is flat", pairs[k].formula);
        for (size_t column = 0; column < solver->count; column++)
            cr_assert(fabs(rows[0][column] - rows[1][column]) <= tolerance * size, "%s by state %zu: %.17g, not %.17g",
                      pairs[k].result, column, rows[0][column], rows[1][column]);
    }
}

static void expect_exact(const char *modules, const pair *pairs) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) expect_same_rows(seed, modules, pairs, 1e-13);
}

Test(tangent, of_a_table) {
    write_file("curve.csv", "u,y\n0,1000\n0.4,1003\n1,1001\n");
    expect_exact("  table: {type: Table, file: curve.csv, u: e.p*e.q^0.1}\n",
                 (pair[]){{"table.y", "if(table.u < 0.4, 7.5*table.u, -table.u/0.3)"}, {0}});
}

Test(tangent, of_a_thrust_curve) {
    write_file("curve.csv", "t,y\n0,0\n0.5,4\n1,0\n");
    expect_exact("  motor: {type: ThrustCurve, file: curve.csv, u: e.p, propellant: 1 + e.q}\n",
                 (pair[]){{"motor.thrust", "8*min(p, 1 - p)"},
                          {"motor.flow", "(1 + q)*4*min(p, 1 - p)"},
                          {"motor.mass", "(1 + q)*if(p < 0.5, 1 - 2*p^2, 2*(1 - p)^2)"},
                          {0}});
}

Test(tangent, of_statistics) {
    expect_exact("  stats: {type: Stats, u: e.p + t}\n",
                 (pair[]){{"stats.square", "(p + t)^2"},
                          {"stats.mean", "stats.integral/max(t, 1)"},
                          {"stats.rms", "sqrt(1e-99 + stats.square_integral/max(t, 1))"},
                          {0}});
}

// The past is known only to the solver's tolerance.
Test(tangent, of_a_delay) {
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        expect_same_rows(seed,
                         "  late: {type: Delay, u: exp(t), delay: 0.5 + e.p}\n"
                         "  never: {type: Delay, u: t, delay: 5, initial: e.q^2}\n"
                         "  now: {type: Delay, u: e.q^3, delay: 0}\n",
                         (pair[]){{"late.y", "exp(t - 0.5 - p)"}, {"never.y", "q^2"}, {"now.y", "q^3"}, {0}}, 1e-5);
}

Test(tangent, of_a_collision) {
    expect_exact(
        "  ball: {type: Body, count: 3, m: 1, radius: 1 + i*e.p/9, s: '[i^3, e.q*i, 0.3*i]',\n"
        "         v: '[0.1*i, -0.2*i, e.p*i]'}\n"
        "  hit: {type: Collide, k: 50 + e.q + 10*body.radius, c: 1 + body.radius}\n"
        "  by_hand:\n    type: Equations\n    vars:\n"
        "      gap: ball[1].s - ball[0].s\n      u: gap/norm(gap)\n"
        "      k: '2/(1/(50 + e.q + 10*ball[0].radius) + 1/(50 + e.q + 10*ball[1].radius))'\n"
        "      c: '2/(1/(1 + ball[0].radius) + 1/(1 + ball[1].radius))'\n"
        "      f: 'u*(k*(ball[0].radius + ball[1].radius - norm(gap)) - c*dot(ball[1].v - ball[0].v, u))'\n",
        (pair[]){{"ball[1].f.x", "by_hand.f.x"}, {"ball[1].f.z", "by_hand.f.z"}, {"ball[0].f.y", "-by_hand.f.y"}, {0}});
}

// Before its first step a contact has no stretch, so only the damper rubs, or else the slider.
Test(tangent, of_a_collision_with_friction) {
    for (int slides = 0; slides < 2; slides++)
        expect_exact(format("  ball: {type: Body, count: 2, m: 1, radius: 1 + i*e.p/9, s: '[i, e.q*i, 0.3*i]',\n"
                            "         v: '[0.1*i, -0.2*i, (1 + e.p)*i]'}\n"
                            "  hit: {type: Collide, k: 50, c: 1 + e.q, friction: %g*(1 + e.p)}\n"
                            "  by_hand:\n    type: Equations\n    vars:\n"
                            "      gap: ball[1].s - ball[0].s\n      u: gap/norm(gap)\n      v: ball[1].v - ball[0].v\n"
                            "      push: '50*(ball[0].radius + ball[1].radius - norm(gap)) - (1 + e.q)*dot(v, u)'\n"
                            "      slip: 'v - u*dot(v, u)'\n"
                            "      f: 'u*push - slip*min((1 + e.q)/2, %g*(1 + e.p)*push/norm(slip))'\n",
                            slides ? 0.001 : 1, slides ? 0.001 : 1),
                     (pair[]){{"ball[1].f.x", "by_hand.f.x"}, {"ball[0].f.z", "-by_hand.f.z"}, {0}});
}

Test(tangent, of_a_users_type_with_vectors_and_a_reaction) {
    expect_exact("  ball: {type: Body, count: 2, m: 1, s: '[i, e.q*i, 0.3*i]'}\n"
                 "  tie: {type: Tie, b0: 'ball[0]', b1: 'ball[1]', k: 200 + e.p}\n",
                 (pair[]){{"ball[0].f.y", "3*(200 + p)*(ball[1].s.y - ball[0].s.y)"},
                          {"ball[1].f.z", "3*(200 + p)*(ball[0].s.z - ball[1].s.z)"},
                          {0}});
}
