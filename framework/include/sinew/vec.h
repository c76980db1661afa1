// Vectors and small helpers for updates. All of them inline and vectorise.
#ifndef SINEW_VEC_H
#define SINEW_VEC_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define SINEW_INLINE static inline __attribute__((always_inline, unused))

typedef double real;

// A trace records each of these as one operation.
#ifndef SINEW_TRACING

// In place of fmax and fmin, which stop the vectoriser.
SINEW_INLINE real larger(real a, real b) {
    return a < b ? b : a;
}

SINEW_INLINE real smaller(real a, real b) {
    return b < a ? b : a;
}

// 1/x, or 0 when x is 0.
SINEW_INLINE real inverse(real x) {
    return x == 0 ? 0 : 1 / x;
}

// The same for a square, which may have underflowed.
SINEW_INLINE real sinew_inverse_of_square(real square) {
    return square < DBL_MIN ? 0 : 1 / square;
}

#endif

// `n` is the number of dimensions. It is a constant in each kernel, so unused components cost nothing. They hold zero.
typedef struct vec {
    real x, y, z;
    int64_t n;
} vec;

// A vector written as {x, y, z} has no `n`. It counts as three-dimensional, and takes the length of one that it meets.
SINEW_INLINE bool has_axis(vec a, int axis) {
    return a.n == 0 || a.n > axis;
}

// A vector with as many dimensions as `like`.
SINEW_INLINE vec vec_like(vec like, real x, real y, real z) {
    vec result = {x, has_axis(like, 1) ? y : 0, has_axis(like, 2) ? z : 0, like.n};
    return result;
}

SINEW_INLINE vec add(vec a, vec b) {
    return vec_like(a.n ? a : b, a.x + b.x, a.y + b.y, a.z + b.z);
}

SINEW_INLINE vec sub(vec a, vec b) {
    return vec_like(a.n ? a : b, a.x - b.x, a.y - b.y, a.z - b.z);
}

SINEW_INLINE vec scale(real factor, vec a) {
    return vec_like(a, factor * a.x, factor * a.y, factor * a.z);
}

SINEW_INLINE real dot(vec a, vec b) {
    real sum = a.x * b.x;
    if (has_axis(a, 1)) sum += a.y * b.y;
    if (has_axis(a, 2)) sum += a.z * b.z;
    return sum;
}

SINEW_INLINE real norm(vec a) {
    return a.n == 1 ? fabs(a.x) : sqrt(dot(a, a));
}

// 1/norm(a), or 0. The root and the division do not wait for each other.
SINEW_INLINE real inverse_norm(vec a) {
    real square = dot(a, a);
    return sqrt(square) * sinew_inverse_of_square(square);
}

// The unit vector along `a`, or zero.
SINEW_INLINE vec direction(vec a) {
    return a.n == 1 ? vec_like(a, a.x == 0 ? 0 : copysign(1, a.x), 0, 0) : scale(inverse_norm(a), a);
}

// A vector of this height along the last axis.
SINEW_INLINE vec upward(vec like, real height) {
    return vec_like(like, like.n == 1 ? height : 0, like.n == 2 ? height : 0, height);
}

// Adds `amount * along` to a sum.
SINEW_INLINE void push(vec *sum, real amount, vec along) {
    *sum = add(*sum, scale(amount, along));
}

// The line from one point to another: its unit vector and length.
typedef struct span {
    vec u;
    real length;
    vec gap; // u is this times `shrink`
    real shrink;
} span;

// In one dimension a line cannot turn, so it keeps the `side` that it started with and its length may turn negative.
SINEW_INLINE real side_of(vec from, vec to) {
    return from.n == 1 && to.x < from.x ? -1 : 1;
}

SINEW_INLINE span span_between(vec from, vec to, real side) {
    const vec gap = sub(to, from), course = gap.n == 1 ? vec_like(gap, side, 0, 0) : gap;
    const real shrink = gap.n == 1 ? 1 : inverse_norm(gap);
    span line = {scale(shrink, course), gap.n == 1 ? side * gap.x : norm(gap), course, shrink};
    return line;
}

// These equal dot(a, line.u) and push(sum, amount, line.u), but leave less work until after the root.
SINEW_INLINE real part_along(span line, vec a) {
    return dot(a, line.gap) * line.shrink;
}

SINEW_INLINE void push_along(vec *sum, real amount, span line) {
    push(sum, amount * line.shrink, line.gap);
}

#endif
