// The fields and the law that Spring and Muscle share. They are macros because each type has a struct of its own.
#ifndef SINEW_MECHANICS_ELASTIC_H
#define SINEW_MECHANICS_ELASTIC_H

#include <sinew/module.h>

#define ELASTIC_INPUTS                                                                                                 \
    INPUT(real, k, "N/m", "stiffness", REQUIRED), INPUT(real, c, "N s/m", "damping coefficient"),                      \
        INPUT(real, l0, "m", "rest length; the initial distance if left out", INFERRED, FROM(b0.s, b1.s))

// The arguments are the inputs that the present rest length depends on.
#define ELASTIC_RESULTS(...)                                                                                           \
    OUTPUT(real, f, "N", "force, positive pushing apart"),                                                             \
        OUTPUT(real, length, "m", "present length", FROM(b0.s, b1.s, side)),                                           \
        OUTPUT(real, strain, "1", "stretch over the present rest length, or 0 if that is 0",                           \
               FROM(b0.s, b1.s, side, __VA_ARGS__)),                                                                   \
        OUTPUT(real, potential, "J", "stored energy", FROM(b0.s, b1.s, side, k, __VA_ARGS__)),                         \
        HELD(real, side, "1", "in one dimension, the sign of the initial separation", FROM(b0.s, b1.s)),               \
        LINK(b0, READ(vec, s), READ(vec, v), REACT(vec, f, b1)), LINK(b1, READ(vec, s), READ(vec, v), ADD(vec, f))

#define ELASTIC_LAW(Type, rest_length)                                                                                 \
    SINEW_INIT(Type) {                                                                                                 \
        self->side = side_of(self->b0.s, self->b1.s);                                                                  \
        self->l0 = norm(sub(self->b1.s, self->b0.s));                                                                  \
    }                                                                                                                  \
                                                                                                                       \
    SINEW_UPDATE(Type) {                                                                                               \
        span line = span_between(self->b0.s, self->b1.s, self->side);                                                  \
        real rest = (rest_length), stretch = line.length - rest;                                                       \
        real damping = self->c * part_along(line, sub(self->b0.v, self->b1.v));                                        \
        self->f = (self->c != 0 ? damping : 0) - self->k * stretch; /* so that a compiled plan can drop it */          \
        self->length = line.length;                                                                                    \
        self->strain = stretch * inverse(rest);                                                                        \
        self->potential = self->k * stretch * stretch / 2;                                                             \
        push_along(&self->b1.f, self->f, line);                                                                        \
    }

#endif
