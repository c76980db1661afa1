// The example models do what their comments say.
#include "../../support.h"

#include <math.h>

static sinew_sim *example(const char *name, const char *path, const char *value) {
    sinew_sim *sim = load(read_file(source_path(format("models/%s.yaml", name))));
    if (path) OK(sim, sinew_set(sim, path, value));
    return run_to_end(sim);
}

static double travel(const char *name, const char *path, const char *value) {
    return get(example(name, path, value), "progress.travel");
}

// `medium` is the param without which it has nothing to push against.
static void check_travels(const char *name, const char *medium) {
    const char *dt = strstr(read_file(source_path(format("models/%s.yaml", name))), "{dt: ") + strlen("{dt: ");
    const double far = travel(name, NULL, NULL);
    cr_assert_geq(far, 3);
    NEAR(travel(name, "run.dt", format("%.*s/2", (int)strcspn(dt, ","), dt)), far, 0.05 * far);
    NEAR(travel(name, medium, "0"), 0, 1e-6);
}

Test(creatures, crawler) {
    check_travels("crawler", "friction");
    cr_assert_leq(travel("crawler", "lag", "-1.1"), -3);
}

Test(creatures, swimmer) {
    check_travels("swimmer", "water");
    cr_assert_leq(travel("swimmer", "lag", "-0.9"), -3);
}

Test(creatures, walker) {
    check_travels("walker", "friction");
    cr_assert_geq(get(example("walker", NULL, NULL), "min(trunk.body[*].s.z)"), 0.1, "it has fallen");
}

Test(creatures, hopper) {
    check_travels("hopper", "friction");
    example("hopper", NULL, NULL);
    const table hop = read_table("hop.csv");
    size_t flying = 0;
    for (long row = 0; row < (long)hop.rows; row++) {
        flying += cell(hop, row, "clearance") > 0.01;
        cr_assert_geq(cell(hop, row, "frog.body[2].s.y"), 0.25, "it has fallen");
    }
    cr_assert_geq(flying, hop.rows / 4);
}

Test(particles, slow_down_in_their_box) {
    sinew_sim *sim = example("particles", NULL, NULL);
    const table swarm = read_table("swarm.csv");
    NEAR(cell(swarm, -1, "energy") / cell(swarm, 0, "energy") / exp(-10), 1, 0.1);
    cr_assert_leq(get(sim, "max(max(abs(particle[*].s.x), abs(particle[*].s.y)))"), 1.001);
}

Test(triangle, lands_in_its_own_shape) {
    sinew_sim *sim = example("triangle", NULL, NULL);
    NEAR(get(sim, "max(abs(triangle.spring[*].strain))"), 0, 0.005);
    NEAR(get(sim, "sum(triangle.body[*].s.y < 0.02)"), 2, 0);
    NEAR(get(sim, "sum(triangle.body[*].kinetic)"), 0, 1e-6);
}
