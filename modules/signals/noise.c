#include <sinew/module.h>

SINEW_MODULE(Noise, "Gaussian noise, drawn at each tick and held",
             INPUT(real, sigma, "any", "standard deviation", REQUIRED, NOT_NEGATIVE), INPUT(real, mean, "any", "mean"),
             EVERY(every, "a period, or a Table at whose rows to draw", REQUIRED),
             HELD(real, y, "any", "the latest draw", FROM(mean, sigma)),
             HELD(real, draws, "1", "how many there have been", FROM(t)))

static real next_draw(const Noise_writable *self, sinew_module *module) {
    return self->mean + self->sigma * sinew_draw_normal(module, (uint64_t)self->draws);
}

// So that initial values can read the first draw.
SINEW_INIT(Noise) {
    self->y = next_draw(self, module);
}

SINEW_TICK(Noise) {
    self->y = next_draw(self, module);
    self->draws++;
}
