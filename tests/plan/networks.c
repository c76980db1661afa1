// Random networks against a plain loop over their edges. The sizes reach every path of the plan: single rows, blocks,
// shuffles, renumbering, hubs, subdomains and fused stages.
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum shape { SHEET, SHUFFLED_SHEET, STAR, TANGLE } shape;

typedef struct network {
    size_t bodies, springs;
    double (*points)[3], *rest;
    size_t (*ends)[2];
} network;

enum { STEPS = 3 };
static const double dt = 1e-3;

static void join(network *net, size_t a, size_t b) {
    if (a == b) return;
    const double *p = net->points[a], *q = net->points[b];
    net->rest[net->springs] = hypot(hypot(p[0] - q[0], p[1] - q[1]), p[2] - q[2]);
    net->ends[net->springs][0] = a;
    net->ends[net->springs++][1] = b;
}

static network make_network(shape kind, size_t side, uint64_t seed) {
    size_t count = side * side, *number = calloc(count, sizeof *number);
    network net = {count, 0, calloc(count, sizeof *net.points), calloc(4 * count, sizeof(double)),
                   calloc(4 * count, sizeof *net.ends)};
    for (size_t k = 0; k < count; k++) {
        size_t other = kind == SHEET ? k : (size_t)(next_random(&seed) * (double)(k + 1));
        number[k] = number[other];
        number[other] = k;
    }
    for (size_t k = 0; k < count; k++) {
        double *point = net.points[number[k]];
        point[0] = (double)(k % side);
        point[1] = floor((double)k / (double)side);
        point[2] = next_random(&seed);
    }
    for (size_t k = 0; k < count; k++) {
        if (k % side + 1 < side) join(&net, number[k], number[k + 1]);
        if (k + side < count) join(&net, number[k + side], number[k]);
        if (kind == SHUFFLED_SHEET && k + side + 1 < count && next_random(&seed) < 0.5)
            join(&net, number[k], number[k + side + 1]);
        if (kind == STAR) join(&net, number[k % 2 * (count / 2)], number[k]);
        if (kind == TANGLE) join(&net, number[k], (size_t)(next_random(&seed) * (double)count));
    }
    free(number);
    return net;
}

static void free_network(network net) {
    free(net.points);
    free(net.rest);
    free(net.ends);
}

static double mass_of(size_t body) {
    return body % 7 == 3 ? 0 : (double)(1 + body % 3);
}

// The same laws as the model below, over positions and then velocities.
static void derive(const network *net, double t, const double *y, double *slope) {
    const double *v = y + 3 * net->bodies;
    double *a = slope + 3 * net->bodies;
    for (size_t k = 0; k < 3 * net->bodies; k++) {
        slope[k] = v[k];
        a[k] = (k % 3 == 2 ? -9.81 * mass_of(k / 3) : 0) - 0.1 * v[k];
    }
    for (size_t k = 0; k < net->springs; k++) {
        size_t p = 3 * net->ends[k][0], q = 3 * net->ends[k][1];
        double gap[3] = {y[q] - y[p], y[q + 1] - y[p + 1], y[q + 2] - y[p + 2]},
               length = hypot(hypot(gap[0], gap[1]), gap[2]), closing = 0;
        for (size_t j = 0; j < 3; j++) closing += (v[p + j] - v[q + j]) * gap[j] / length;
        double strain = length / net->rest[k] - 1;
        double force = (20 + (double)(k % 5)) * (1 + strain * strain) * (net->rest[k] - length) +
                       0.01 * (2 + sin(300 * t)) * closing;
        for (size_t j = 0; j < 3; j++) {
            a[p + j] -= force * gap[j] / length;
            a[q + j] += force * gap[j] / length;
        }
    }
    for (size_t k = 0; k < 3 * net->bodies; k++) a[k] = mass_of(k / 3) > 0 ? a[k] / mass_of(k / 3) : 0;
}

// Returns the final velocities.
static double *integrate(const network *net) {
    size_t count = 6 * net->bodies;
    double *y = calloc(4 * count, sizeof *y), *trial = y + count, *slope = trial + count, *sum = slope + count;
    for (size_t k = 0; k < count / 2; k++) {
        y[k] = net->points[k / 3][k % 3];
        y[count / 2 + k] = sin(floor((double)k / 3) + (double)(k % 3));
    }
    const double nodes[] = {0, 0.5, 0.5, 1}, weights[] = {1, 2, 2, 1};
    for (int step = 0; step < STEPS; step++) {
        for (int stage = 0; stage < 4; stage++) {
            for (size_t k = 0; k < count; k++) trial[k] = y[k] + nodes[stage] * dt * slope[k];
            derive(net, (step + nodes[stage]) * dt, trial, slope);
            for (size_t k = 0; k < count; k++) sum[k] = (stage ? sum[k] : 0) + weights[stage] * slope[k];
        }
        for (size_t k = 0; k < count; k++) y[k] += dt / 6 * sum[k];
    }
    return memmove(y, y + count / 2, count / 2 * sizeof *y);
}

static void write_mesh(const network *net) {
    FILE *file = fopen(scratch_path("net.obj"), "w");
    cr_assert(file);
    for (size_t k = 0; k < net->bodies; k++)
        fprintf(file, "v %.17g %.17g %.17g\n", net->points[k][0], net->points[k][1], net->points[k][2]);
    for (size_t k = 0; k < net->springs; k++) fprintf(file, "l %zu %zu\n", net->ends[k][0] + 1, net->ends[k][1] + 1);
    fclose(file);
}

// Mesh keeps one spring for each pair of bodies, in order of first appearance.
static void drop_repeats(network *net) {
    size_t kept = 0, *latest = calloc(net->bodies + net->springs, sizeof *latest), *earlier = latest + net->bodies;
    for (size_t k = 0; k < net->springs; k++) {
        size_t a = net->ends[k][0], b = net->ends[k][1], key = (a * 31 + b * 31 + a * b) % net->bodies,
               other = latest[key];
        while (other && !(net->ends[other - 1][0] + net->ends[other - 1][1] == a + b &&
                          net->ends[other - 1][0] * net->ends[other - 1][1] == a * b))
            other = earlier[other - 1];
        if (other) continue;
        net->ends[kept][0] = a;
        net->ends[kept][1] = b;
        net->rest[kept] = net->rest[k];
        earlier[kept] = latest[key];
        latest[key] = ++kept;
    }
    net->springs = kept;
    free(latest);
}

static double *simulate(const network *net, int threads, const char *more) {
    sinew_sim *sim = load(
        format("dimensions: 3\nrun: {dt: %g, end: %g}\nmodules:\n"
               "  gravity: {type: Gravity}\n"
               "  air: {type: Drag, linear: 0.1}\n"
               "  net:\n    type: Mesh\n    file: net.obj\n"
               "    body: {m: (i %% 7 != 3)*(1 + i %% 3), v: [sin(i), sin(i + 1), sin(i + 2)]}\n"
               "    spring:\n      k: (20 + i %% 5)*(1 + net.spring[i].strain^2)\n      c: 0.01*(2 + sin(300*t))\n%s",
               dt, STEPS * dt, more));
    double *velocities = calloc(3 * net->bodies, sizeof *velocities);
    OK(sim, sinew_set_threads(sim, threads));
    OK(sim, sinew_run(sim));
    OK(sim, sinew_get(sim, "net.body[*].v", velocities, 3 * net->bodies));
    return velocities;
}

static void expect_same_bits(const network *net, const double *expected, int threads, const char *more) {
    double *got = simulate(net, threads, more);
    cr_assert_arr_eq(got, expected, 3 * net->bodies * sizeof *got, "%zu bodies, %d threads, %s", net->bodies, threads,
                     more);
    free(got);
}

static void check_shape(shape kind) {
    static const size_t sides[] = {2, 3, 5, 9, 23, 70};
    for (size_t k = 0; k < sizeof sides / sizeof *sides; k++) {
        network net = make_network(kind, sides[k], k + 1);
        drop_repeats(&net);
        write_mesh(&net);
        unsetenv("SINEW_ISA");
        double *expected = integrate(&net), *got = simulate(&net, 1, "");
        for (size_t j = 0; j < 3 * net.bodies; j++)
            if (!(fabs(got[j] - expected[j]) < 1e-11)) NEAR(got[j], expected[j], 1e-11);

        expect_same_bits(&net, got, 3, "");
        expect_same_bits(&net, got, 2,
                         "  out: {type: Tracker, every: 0.0005, track: [{e: \"sum(net.spring[*].potential)\"}, {l: "
                         "\"initial(net.spring[0].length)\"}]}\n");
        setenv("SINEW_ISA", k % 2 ? "baseline" : "avx2", 1);
        expect_same_bits(&net, got, 1, "");
        free(expected);
        free(got);
        free_network(net);
    }
}

Test(networks, a_regular_sheet) {
    check_shape(SHEET);
}

Test(networks, a_shuffled_sheet) {
    check_shape(SHUFFLED_SHEET);
}

Test(networks, a_sheet_with_two_hubs) {
    check_shape(STAR);
}

Test(networks, a_sheet_with_random_shortcuts) {
    check_shape(TANGLE);
}

// x' = mean(x) - x leaves the mean alone, and RK4 shrinks each deviation by its own polynomial of the step.
Test(networks, a_global_sum_holds_back_every_stage) {
    for (int threads = 1; threads <= 2; threads++) {
        sinew_sim *sim =
            load("run: {dt: 0.1, end: 0.5}\nmodules:\n"
                 "  cell: {type: Equations, count: 30001, states: {x: i}, der: {x: \"mean(cell[*].x) - x\"}}\n");
        OK(sim, sinew_set_threads(sim, threads));
        OK(sim, sinew_run(sim));
        double shrink = pow(1 - 0.1 + 0.01 / 2 - 0.001 / 6 + 0.0001 / 24, 5);
        NEAR(get(sim, "cell[0].x"), 15000 * (1 - shrink), 1e-8);
        NEAR(get(sim, "cell[-1].x"), 15000 * (1 + shrink), 1e-8);
    }
}

// Past this size the plan prefetches too. Each mode of a chain between walls is a plain oscillation.
Test(networks, a_chain_larger_than_the_cache_rings_in_its_mode) {
    sinew_sim *sim = run("params: {n: 210000, mode: 50000}\nrun: {dt: 0.001, end: 0.01}\nmodules:\n"
                         "  c: {type: Chain, bodies: n + 1, from: 0, to: n, pin: i == 0 or i == last,\n"
                         "      body: {m: 1, v: sin(pi*mode*i/n)}, spring: {k: 100}}\n");
    double rate = 2 * 10 * sin(M_PI * 50000 / 210000 / 2);
    for (int body = 1; body < 210000; body += 9973)
        NEAR(get(sim, format("c.body[%d].v", body)), sin(M_PI * 50000 * body / 210000) * cos(rate * 0.01), 1e-9);
}
