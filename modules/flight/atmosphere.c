// The US Standard Atmosphere 1976: a perfect gas at rest, in layers whose temperature is linear in geopotential height.
#include <sinew/module.h>

enum { LAYERS = 8 };

static const double earth_radius = 6356766, gravity = 9.80665, gas_constant = 8314.32 / 28.9644, heat_ratio = 1.4;
static const double sea_level_temperature = 288.15, sea_level_pressure = 101325;
// The standard's layers end at 86 km. The last one here goes on from there at a constant temperature.
static const double base_heights[LAYERS] = {0, 11000, 20000, 32000, 47000, 51000, 71000, 84852};
static const double gradients[LAYERS] = {-0.0065, 0, 0.001, 0.0028, 0, -0.0028, -0.002, 0};

typedef struct air {
    double temperature, pressure;
} air;

typedef struct layers {
    air base[LAYERS];
    double altitudes[LAYERS];
} layers;

SINEW_MODULE(Atmosphere, "The US Standard Atmosphere 1976, from -5 to 86 km, decaying smoothly above",
             INPUT(real, altitude, "m", "geometric height above sea level", REQUIRED),
             OUTPUT(real, temperature, "K", "temperature"), OUTPUT(real, pressure, "Pa", "pressure"),
             OUTPUT(real, density, "kg/m^3", "density"), OUTPUT(real, sound_speed, "m/s", "speed of sound"),
             DATA(layers))

static air within_layer(const layers *all, int layer, double height) {
    air base = all->base[layer];
    double rise = height - base_heights[layer], gradient = gradients[layer];
    double temperature = base.temperature + gradient * rise;
    double rise_over_temperature = gradient == 0 ? rise / temperature : log(temperature / base.temperature) / gradient;
    return (air){temperature, base.pressure * exp(-gravity / gas_constant * rise_over_temperature)};
}

static __attribute__((noinline)) air air_at(const layers *all, double altitude) {
    int layer = 0;
    while (layer + 1 < LAYERS && altitude >= all->altitudes[layer + 1]) layer++;
    return within_layer(all, layer, earth_radius * altitude / (earth_radius + altitude));
}

SINEW_CONNECT(Atmosphere) {
    layers *all = sinew_data(module, sizeof *all);
    all->base[0] = (air){sea_level_temperature, sea_level_pressure};
    for (int layer = 1; layer < LAYERS; layer++) {
        all->base[layer] = within_layer(all, layer - 1, base_heights[layer]);
        all->altitudes[layer] = earth_radius * base_heights[layer] / (earth_radius - base_heights[layer]);
    }
    sinew_break_at_values(module, SINEW_KINKS, "altitude", all->altitudes + 1, LAYERS - 1);
    sinew_break_at_values(module, SINEW_LANDMARKS, "altitude", all->altitudes + 1, LAYERS - 1);
}

SINEW_UPDATE(Atmosphere) {
    air here = air_at(self->data, self->altitude);
    self->temperature = here.temperature;
    self->pressure = here.pressure;
    self->density = here.pressure / (gas_constant * here.temperature);
    self->sound_speed = sqrt(heat_ratio * gas_constant * here.temperature);
}
