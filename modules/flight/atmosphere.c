// The US Standard Atmosphere 1976: a perfect gas at rest, in layers whose temperature is linear in geopotential height.
#include <sinew/module.h>

static const double earth_radius = 6356766, gravity = 9.80665, gas_constant = 8314.32 / 28.9644, heat_ratio = 1.4;

typedef struct layer {
    double height, gradient, temperature, pressure; // at its base
} layer;

// Each begins with what the law below gives at the top of the one before. The standard's layers end at 86 km. The last
// one here goes on from there at a constant temperature.
static const layer layers[] = {
    {0, -0.0065, 288.15, 101325.0},
    {11000, 0, 216.65, 22632.063973462926},
    {20000, 0.001, 216.65, 5474.888669677778},
    {32000, 0.0028, 228.65, 868.018684755229},
    {47000, 0, 270.65, 110.9063055549663},
    {51000, -0.0028, 270.65, 66.93887311868751},
    {71000, -0.002, 214.65, 3.95642042804074},
    {84852, 0, 186.946, 0.3733835899762163},
};

SINEW_MODULE(Atmosphere, "The US Standard Atmosphere 1976, from -5 to 86 km, decaying smoothly above",
             INPUT(real, altitude, "m", "geometric height above sea level", REQUIRED),
             OUTPUT(real, temperature, "K", "temperature"), OUTPUT(real, pressure, "Pa", "pressure"),
             OUTPUT(real, density, "kg/m^3", "density"), OUTPUT(real, sound_speed, "m/s", "speed of sound"))

typedef struct air {
    double temperature, pressure;
} air;

// Not inlined, since each of the many kernels would hold a copy.
static __attribute__((noinline)) air air_at(double altitude) {
    const layer *base = layers, *last = layers + sizeof layers / sizeof *layers - 1;
    while (base < last && altitude >= earth_radius * base[1].height / (earth_radius - base[1].height)) base++;
    double rise = earth_radius * altitude / (earth_radius + altitude) - base->height;
    double temperature = base->temperature + base->gradient * rise;
    double rise_over_temperature =
        base->gradient == 0 ? rise / temperature : log(temperature / base->temperature) / base->gradient;
    return (air){temperature, base->pressure * exp(-gravity / gas_constant * rise_over_temperature)};
}

SINEW_UPDATE(Atmosphere) {
    air here = air_at(self->altitude);
    self->temperature = here.temperature;
    self->pressure = here.pressure;
    self->density = here.pressure / (gas_constant * here.temperature);
    self->sound_speed = sqrt(heat_ratio * gas_constant * here.temperature);
}
