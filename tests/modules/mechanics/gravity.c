#include "../../support.h"

static sinew_sim *fall(int count, const char *gravity, const char *more) {
    return run(format("dimensions: 2\nrun: {dt: 0.125, end: 2}\nmodules:\n"
                      "  b: {type: Body, count: %d, m: 1 + i}\n  g: {type: Gravity, g: 10%s}\n%s",
                      count, gravity, more));
}

Test(gravity, pulls_along_its_direction) {
    for (int count = 1; count < 30; count += 19) {
        sinew_sim *sim = fall(count, "", "");
        NEAR(get(sim, "norm(b[-1].s - [0, -20])"), 0, 1e-13);
        sim = fall(count, ", direction: [3, -4]", "");
        NEAR(get(sim, "norm(b[-1].s - [12, -16])"), 0, 1e-13);
        sim = fall(count, "", "  tilt: {type: Event, at: 1, set: {g.direction: [2, 0]}}\n");
        NEAR(get(sim, "norm(b[-1].s - [5, -15])"), 0, 1e-13);
        sim = fall(count, ", direction: 'if(t < 1, 0, [2, 0])'", "");
        NEAR(get(sim, "norm(b[-1].s - [5, -15])"), 0, 1e-13);
    }
}
