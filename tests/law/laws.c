// Types for the tests of tracing. This file is compiled twice, as a program's own types would be.
#include <sinew/module.h>

static double stall(double angle) {
    return angle > 0.3 ? 0.3 : sin(angle) * exp(-angle * angle);
}

SINEW_MODULE(Wing, "Doubles, a helper, a branch and libm", STATE(real, x, rate, "1", "angle"),
             OUTPUT(real, rate, "1/s", "its rate"))

SINEW_UPDATE(Wing) {
    double lift = stall(self->x);
    self->rate = 1e6 + lift * pow(1 + self->x, 2.5);
}

SINEW_MODULE(Strut, "A spring to the origin, which also shows the acceleration", INPUT(real, k, "N/m", "stiffness"),
             OUTPUT(real, reach, "m", "distance"), STATE(real, sum, felt, "m/s", "of the acceleration"),
             OUTPUT(real, felt, "m/s^2", "acceleration"), LINK(body, READ(vec, s), READ(vec, a), ADD(vec, f)))

SINEW_UPDATE(Strut) {
    self->reach = norm(self->body.s);
    self->felt = self->body.a.x;
    push(&self->body.f, -self->k, self->body.s);
}

SINEW_MODULE(Limiter, "Its FROM leaves out an input", INPUT(real, u, "1", "value"), INPUT(real, top, "1", "limit"),
             OUTPUT(real, y, "1", "result", FROM(u)))

SINEW_UPDATE(Limiter) {
    self->y = smaller(self->u, self->top);
}

SINEW_MODULE(Lead, "Feeds through unless its gain is 0", INPUT(real, u, "1", "value"), INPUT(real, gain, "1", "direct"),
             STATE(real, x, u, "1", "integral"), OUTPUT(real, y, "1", "result"))

SINEW_UPDATE(Lead) {
    self->y = self->x;
    if (self->gain != 0) self->y += self->gain * self->u;
}

SINEW_MODULE(Slit, "Is open for a hundredth", INPUT(real, u, "m", "position"), INPUT(real, at, "m", "where it opens"),
             OUTPUT(real, y, "1", "1 while open"))

SINEW_UPDATE(Slit) {
    if (self->u >= self->at && self->u < self->at + 0.01) self->y = 1;
}

SINEW_MODULE(Comb, "Has a thousand paths", INPUT(real, u, "1", "value"), OUTPUT(real, y, "1", "result"))

SINEW_UPDATE(Comb) {
    for (int k = 0; k < 10; k++)
        if (sine(k * self->u) > 0) self->y += k * self->u;
}

SINEW_MODULE(Sieve, "Has 2^40 paths", INPUT(real, u, "1", "value"), OUTPUT(real, y, "1", "result"))

SINEW_UPDATE(Sieve) {
    for (int k = 1; k <= 40; k++)
        if (self->u > k) self->y += self->u;
}

SINEW_MODULE(Marathon, "Has one path, of over two million operations", INPUT(real, u, "1", "value"),
             OUTPUT(real, y, "1", "result"))

SINEW_UPDATE(Marathon) {
    for (int k = 0; k < 2200000; k++) self->y = self->u + self->u;
}

SINEW_MODULE(Halver, "Has no last path", INPUT(real, u, "1", "value"), OUTPUT(real, y, "1", "result"))

SINEW_UPDATE(Halver) {
    self->y = self->u;
    while (self->y > 1) self->y /= 2;
}

SINEW_MODULE(Lookup, "Goes through an integer", STATE(real, x, rate, "1", "level"), OUTPUT(real, rate, "1/s", "rate"))

SINEW_UPDATE(Lookup) {
    static const double gains[] = {3, 5, 7};
    self->rate = 1e6 + gains[(unsigned)fabs(self->x) % 3] * self->x * self->x;
}

SINEW_MODULE(Rounder, "Goes through a float", STATE(real, x, rate, "1", "level"), OUTPUT(real, rate, "1/s", "rate"))

SINEW_UPDATE(Rounder) {
    self->rate = -(double)(float)self->x;
}

SINEW_MODULE(Twofaced, "Means something else in C++", INPUT(real, u, "1", "value"), OUTPUT(real, y, "1", "result"))

SINEW_UPDATE(Twofaced) {
    self->y = (int)sizeof(self->u < 0) * self->u; // NOLINT(bugprone-sizeof-expression): an int, or a bool
}

SINEW_MODULE(Anchor, "Remembers its first input", INPUT(real, u, "1", "value"), INPUT(real, gain, "1", "factor"),
             HELD(real, first, "1", "u at the start"), OUTPUT(real, y, "1", "result"))

SINEW_INIT(Anchor) {
    self->first = self->u;
}

SINEW_UPDATE(Anchor) {
    self->y = self->gain * self->first;
}

SINEW_MODULE(Pawl, "Holds its state at a stop, unless that is 0", INPUT(real, stop, "1", "where"),
             INPUT(real, rate, "1/s", "of x"), STATE(real, x, rate, "1", "level"))

SINEW_CONSTRAIN(Pawl) {
    if (self->stop != 0) self->x = self->stop;
}

SINEW_MODULE(Tie, "A spring of no length, which stiffens by the decade", INPUT(real, k, "N/m", "stiffness"),
             LINK(b0, READ(vec, s), REACT(vec, f, b1)), LINK(b1, READ(vec, s), ADD(vec, f)))

static real decade_of(real k) {
    return (float)ceil(log10(k));
}

SINEW_UPDATE(Tie) {
    self->b1.f = scale(decade_of(self->k) * self->k, sub(self->b0.s, self->b1.s));
}

SINEW_TANGENT(Tie) {
    push(&d->b1.f, decade_of(self->k) * self->k, sub(d->b0.s, d->b1.s));
    push(&d->b1.f, decade_of(self->k) * d->k, sub(self->b0.s, self->b1.s));
}

SINEW_MODULE(Rubber, "Dry friction between two bodies", INPUT(real, limit, "N", "the most that it holds"),
             OUTPUT(real, f, "N", "force on b1"), LINK(b0, READ(vec, v), REACT(vec, f, b1)),
             LINK(b1, READ(vec, v), ADD(vec, f)))

SINEW_UPDATE(Rubber) {
    const double slip = self->b0.v.x - self->b1.v.x;
    if (slip > 0)
        self->f = self->limit;
    else if (slip < 0)
        self->f = -self->limit;
    self->b1.f.x = self->f;
}

SINEW_MODULE(Tether, "Pulls a body back to within 1 of the origin", INPUT(real, k, "N/m", "stiffness"),
             OUTPUT(real, pull, "N", "tension"), LINK(body, READ(vec, s), READ(vec, v), ADD(vec, f)))

SINEW_UPDATE(Tether) {
    const double length = norm(self->body.s);
    if (length <= 1) return;
    self->pull = fmax(self->k * (length - 1) + dot(self->body.s, self->body.v) / length, 0);
    push(&self->body.f, -self->pull / length, self->body.s);
}
