// A triangle of constant strain in plane stress, of a St Venant-Kirchhoff material.
//
// With g the dot products of its two sides, and G those at rest, the strain is E = (g - G)/2, and the stress is
// S = lambda tr(G^-1 E) G^-1 + 2 mu G^-1 E G^-1. The end of side i is pulled by -volume S_ij side_j.
#include <sinew/matrix.h>
#include <sinew/module.h>

// clang-format off
SINEW_MODULE(Membrane, "A thin elastic triangle between three bodies",
    INPUT(real, modulus, "Pa", "Young's modulus", REQUIRED, POSITIVE),
    INPUT(real, poisson, "1", "Poisson's ratio", DEFAULT(0.3)),
    INPUT(real, thickness, "m", "thickness", REQUIRED, POSITIVE),
    INPUT(vec, rest0, "m", "the first corner at rest", REQUIRED),
    INPUT(vec, rest1, "m", "the second", REQUIRED),
    INPUT(vec, rest2, "m", "the third", REQUIRED),
    HELD(matrix(2, 2), dual, "1/m^2", "the inverse of G"),
    HELD(real, area, "m^2", "area at rest"),
    OUTPUT(real, energy, "J", "energy of the strain"),
    LINK(b0, READ(vec, s), ADD(vec, f)),
    LINK(b1, READ(vec, s), ADD(vec, f)),
    LINK(b2, READ(vec, s), ADD(vec, f)))
// clang-format on

SINEW_INIT(Membrane) {
    const vec a = sub(self->rest1, self->rest0), b = sub(self->rest2, self->rest0);
    real G[2][2] = {{dot(a, a), dot(a, b)}, {dot(a, b), dot(b, b)}}, unit[2][2] = {{1, 0}, {0, 1}};
    self->area = norm(moment(a, b)) / 2;
    solve(MATRIX(self->dual), MATRIX(G), MATRIX(unit));
}

SINEW_UPDATE(Membrane) {
    const vec a = sub(self->b1.s, self->b0.s), b = sub(self->b2.s, self->b0.s);
    const real g[2][2] = {{dot(a, a), dot(a, b)}, {dot(a, b), dot(b, b)}}, nu = self->poisson;
    const real mu = self->modulus / (2 + 2 * nu), lambda = 2 * mu * nu / (1 - nu),
               volume = self->area * self->thickness;
    real E[2][2] = {{-0.5, 0}, {0, -0.5}}, S[2][2]; // E holds G^-1 E
    add_product(MATRIX(E), 0.5, MATRIX(self->dual), MATRIX(g));
    const real trace = E[0][0] + E[1][1];
    const real T[2][2] = {{lambda * trace + 2 * mu * E[0][0], 2 * mu * E[0][1]},
                          {2 * mu * E[1][0], lambda * trace + 2 * mu * E[1][1]}};
    multiply(MATRIX(S), MATRIX(T), MATRIX(self->dual));
    self->energy = volume * (T[0][0] * E[0][0] + T[0][1] * E[1][0] + T[1][0] * E[0][1] + T[1][1] * E[1][1]) / 2;
    self->b1.f = scale(-volume, add(scale(S[0][0], a), scale(S[0][1], b)));
    self->b2.f = scale(-volume, add(scale(S[1][0], a), scale(S[1][1], b)));
    self->b0.f = scale(-1, add(self->b1.f, self->b2.f));
}
