// Symmetric 3 by 3 matrices, such as that of inertia.
#ifndef SINEW_MECHANICS_TENSOR_H
#define SINEW_MECHANICS_TENSOR_H

#include <sinew/module.h>

typedef struct tensor {
    vec diagonal, products; // the second holds yz, zx and xy
} tensor;

SINEW_INLINE bool is_diagonal(tensor a) {
    return fabs(a.products.x) + fabs(a.products.y) + fabs(a.products.z) == 0;
}

SINEW_INLINE vec tensor_times(tensor a, vec b) {
    const vec d = a.diagonal, p = a.products;
    const vec own = vec_like(b, d.x * b.x, d.y * b.y, d.z * b.z);
    const vec whole = add(own, vec_like(b, p.z * b.y + p.y * b.z, p.z * b.x + p.x * b.z, p.y * b.x + p.x * b.y));
    return is_diagonal(a) ? own : whole;
}

SINEW_INLINE tensor cofactors_of(tensor a) {
    const vec d = a.diagonal, p = a.products;
    return (tensor){vec_like(d, d.y * d.z - p.x * p.x, d.z * d.x - p.y * p.y, d.x * d.y - p.z * p.z),
                    vec_like(d, p.y * p.z - d.x * p.x, p.z * p.x - d.y * p.y, p.x * p.y - d.z * p.z)};
}

SINEW_INLINE real determinant_of(tensor a) {
    const tensor c = cofactors_of(a);
    return a.diagonal.x * c.diagonal.x + a.products.z * c.products.z + a.products.y * c.products.y;
}

// By elimination, which needs no pivoting in a positive matrix, and cannot overflow as its determinant might.
SINEW_INLINE vec tensor_solve(tensor a, vec b) {
    const vec d = a.diagonal, p = a.products;
    if (is_diagonal(a)) return vec_like(b, b.x / d.x, b.y / d.y, b.z / d.z);
    const real yx = p.z / d.x, zx = p.y / d.x, yy = d.y - yx * p.z, yz = p.x - yx * p.y, zy = yz / yy;
    const real by = b.y - yx * b.x, z = (b.z - zx * b.x - zy * by) / (d.z - zx * p.y - zy * yz), y = by / yy - zy * z;
    return vec_like(b, b.x / d.x - yx * y - zx * z, y, z);
}

// No more than the least eigenvalue, and at least a third of it. It is exact for a diagonal matrix.
SINEW_INLINE real least_moment_of(tensor a) {
    const vec d = a.diagonal, c = cofactors_of(a).diagonal;
    const real least = smaller(d.x, smaller(d.y, d.z)), bound = determinant_of(a) / (c.x + c.y + c.z);
    return is_diagonal(a) ? least : bound;
}

#endif
