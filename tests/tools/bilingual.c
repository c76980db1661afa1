// A plugin that is both C and C++, and uses each kind of field, option and definition.
#include <sinew/module.h>

typedef struct gain {
    double factor;
} gain;

SINEW_MODULE(Leash, "Pulls a body home", INPUT(real, k, "N/m", "stiffness", REQUIRED, POSITIVE),
             INPUT(vec, home, "m", "the point"), INPUT(vec, drift, "m/s", "its velocity", RATE_OF(home)),
             INPUT(real, start, "m", "first distance", INFERRED), STATE(real, work, power, "J", "work done"),
             OUTPUT(real, power, "W", "rate of work", FROM(k, body)),
             HELD(real, ticks, "1", "how many there have been"), SETTING(factor, "multiplies k", DEFAULT(2)),
             EVERY(every, "time between ticks", DEFAULT(0.25)), DATA(gain),
             LINK(body, NEEDS("a body"), READ(vec, s), READ(vec, v), MAY_READ(real, radius), ADD(vec, f)))

SINEW_DRAW(Leash, DRAW_ROD(home, body.s, COLOURED_BY(power)), DRAW_SUPPORT(home))

SINEW_SWITCH_AT_ZERO(Leash, "start - body.s")

SINEW_CONNECT(Leash) {
    ((gain *)sinew_data(module, sizeof(gain)))->factor = sinew_number(module, sinew_setting(module, "factor"));
}

SINEW_INIT(Leash) {
    self->start = norm(self->body.s);
}

SINEW_TICK(Leash) {
    self->ticks++;
}

SINEW_UPDATE(Leash) {
    push(&self->body.f, self->k * self->data->factor, sub(self->home, self->body.s));
    self->power = -self->k * dot(self->body.s, self->body.v);
}

SINEW_FORM(FlatCrowd, "Crowd", 1, NULL, "Counts bodies", OUTPUT(real, total, "1", "how many there are"),
           LINK_ALL(body, READ(real, m)))

SINEW_UPDATE_GROUP(FlatCrowd) {
    for (size_t member = 0; member < group->count; member++) self->total[member] = (real)group->count;
}
