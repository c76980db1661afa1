// Makes a module's file, unchanged, into its trace: an update that records its operations. Compile this as C++ with
// the flags in sinew.pc's `trace_flags`, and link it beside the module:
//
//     #include <sinew/trace.h>
//     namespace {
//     #include "tether.c"
//     }
//
// Here `double` is a class of the same size, whose operators call the recorder. A number that depends on the inputs is
// a NaN with a node of the graph as its payload. The namespace lets the compiler drop all that the update does not use,
// and hooks become templates that are never instantiated. With SINEW_TRACE_HOOKS defined, SINEW_INIT and
// SINEW_CONSTRAIN are traced too; they must then call no service.
#ifndef SINEW_TRACE_H
#define SINEW_TRACE_H
#ifdef SINEW_TRACING // which is among the flags

// These must see the real `double`.
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <sinew/descriptor.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#undef isnan
#undef isinf
#undef isfinite
#undef signbit

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
// clang-format off
namespace {

thread_local sinew_recorder *sinew_recording; // NULL while statics get their values

inline double sinew_record(const char *name, int arity, double a, double b = 0, double c = 0) {
    return sinew_recording ? sinew_recording->operate(sinew_recording, name, arity, a, b, c) : (double)NAN;
}

inline bool sinew_decide(double condition) {
    return sinew_recording && sinew_recording->decide(sinew_recording, condition);
}

struct sinew_traced {
    double bits;
    sinew_traced() = default;
    constexpr sinew_traced(double number) : bits(number) {}
    // Explicit, or `test ? x : 0` would be ambiguous.
    explicit operator bool() const { return bits == bits ? bits != 0 : !sinew_decide(sinew_record("equal", 2, bits)); }
    template <typename Plain> explicit operator Plain() const {
        return bits == bits ? (Plain)bits : (Plain)sinew_recording->reveal(sinew_recording, bits, (Plain)0.5 == 0);
    }
};

#define SINEW_TRACE_ARITHMETIC(sign) \
    constexpr sinew_traced operator sign(sinew_traced a, sinew_traced b) { \
        return a.bits == a.bits && b.bits == b.bits ? a.bits sign b.bits : sinew_record(#sign, 2, a.bits, b.bits); \
    } \
    inline sinew_traced &operator sign##=(sinew_traced &a, sinew_traced b) { return a = a sign b; }
SINEW_TRACE_ARITHMETIC(+) SINEW_TRACE_ARITHMETIC(-) SINEW_TRACE_ARITHMETIC(*) SINEW_TRACE_ARITHMETIC(/)

constexpr sinew_traced operator+(sinew_traced a) { return a; }
constexpr sinew_traced operator-(sinew_traced a) { return a.bits == a.bits ? -a.bits : sinew_record("-", 1, a.bits); }
inline sinew_traced &operator++(sinew_traced &a) { return a += 1; }
inline sinew_traced &operator--(sinew_traced &a) { return a -= 1; }
inline sinew_traced operator++(sinew_traced &a, int) { const sinew_traced before = a; return a += 1, before; }
inline sinew_traced operator--(sinew_traced &a, int) { const sinew_traced before = a; return a -= 1, before; }

#define SINEW_TRACE_COMPARISON(sign, name) \
    constexpr bool operator sign(sinew_traced a, sinew_traced b) { \
        return a.bits == a.bits && b.bits == b.bits ? a.bits sign b.bits \
                                                    : sinew_decide(sinew_record(name, 2, a.bits, b.bits)); \
    }
SINEW_TRACE_COMPARISON(<, "less") SINEW_TRACE_COMPARISON(<=, "less_equal") SINEW_TRACE_COMPARISON(==, "equal")

constexpr bool operator>(sinew_traced a, sinew_traced b) { return b < a; }
constexpr bool operator>=(sinew_traced a, sinew_traced b) { return b <= a; }
constexpr bool operator!=(sinew_traced a, sinew_traced b) { return !(a == b); }

// Stands for an int, a bool or a choice, in the room of a double. One with few `values` is a branch for each of them.
// Any other stays in the graph as long as it only meets reals and comparisons.
template <int values> struct sinew_traced_whole {
    sinew_traced number;
    sinew_traced_whole() = default;
    sinew_traced_whole(int whole) : number(whole) {}
    operator sinew_traced() const { return number; }
    operator int() const {
        for (int k = 0; k < values - 1; k++)
            if (number == sinew_traced(k)) return k;
        return values ? values - 1 : (int)number;
    }
    sinew_traced_whole &operator+=(int more) { return number += more, *this; }
    sinew_traced_whole &operator-=(int less) { return number -= less, *this; }
    sinew_traced_whole &operator++() { return *this += 1; }
    sinew_traced_whole &operator--() { return *this -= 1; }
    sinew_traced_whole operator++(int) { const sinew_traced_whole before = *this; return ++*this, before; }
    sinew_traced_whole operator--(int) { const sinew_traced_whole before = *this; return --*this, before; }
};

struct sinew_traced_bool : sinew_traced_whole<2> {
    sinew_traced_bool() = default;
    template <typename Any> sinew_traced_bool(Any value) : sinew_traced_whole<2>((bool)value) {}
};

template <typename Plain, int values> struct sinew_trace_of { typedef sinew_traced_whole<values> type; };
template <> struct sinew_trace_of<bool, 2> { typedef sinew_traced_bool type; };
template <typename Plain, typename Result> struct sinew_if_int {};
template <typename Result> struct sinew_if_int<int, Result> { typedef Result type; };
template <typename Plain, typename Result> struct sinew_if_double {};
template <typename Result> struct sinew_if_double<double, Result> { typedef Result type; };

#define SINEW_TRACE_WHOLE(sign, only, Result) \
    template <typename Plain> typename only<Plain, Result>::type operator sign(sinew_traced_whole<0> a, Plain b) { \
        return a.number sign sinew_traced(b); \
    } \
    template <typename Plain> typename only<Plain, Result>::type operator sign(Plain a, sinew_traced_whole<0> b) { \
        return sinew_traced(a) sign b.number; \
    }
SINEW_TRACE_WHOLE(+, sinew_if_double, sinew_traced) SINEW_TRACE_WHOLE(-, sinew_if_double, sinew_traced)
SINEW_TRACE_WHOLE(*, sinew_if_double, sinew_traced) SINEW_TRACE_WHOLE(/, sinew_if_double, sinew_traced)
SINEW_TRACE_WHOLE(<, sinew_if_int, bool) SINEW_TRACE_WHOLE(<=, sinew_if_int, bool) SINEW_TRACE_WHOLE(==, sinew_if_int, bool)
SINEW_TRACE_WHOLE(>, sinew_if_int, bool) SINEW_TRACE_WHOLE(>=, sinew_if_int, bool) SINEW_TRACE_WHOLE(!=, sinew_if_int, bool)

// Stands for the pointer to private data.
template <typename Data> struct sinew_private {
    Data *address;
    operator Data *() const { return sinew_recording->read_data(sinew_recording), address; }
    Data *operator->() const { return *this; }
};

}

// Outside the namespace, so that they overload libm's and do not hide them.
#define SINEW_TRACE_AS(function, name) static inline sinew_traced function(sinew_traced a) { return sinew_record(name, 1, a.bits); }
#define SINEW_TRACE_1(name) SINEW_TRACE_AS(name, #name)
#define SINEW_TRACE_2_AS(function, name) \
    static inline sinew_traced function(sinew_traced a, sinew_traced b) { return sinew_record(name, 2, a.bits, b.bits); }
#define SINEW_TRACE_2(name) SINEW_TRACE_2_AS(name, #name)
#define SINEW_TRACE_TEST(name) static inline bool name(sinew_traced a) { return sinew_decide(sinew_record(#name, 1, a.bits)); }

SINEW_TRACE_1(sqrt) SINEW_TRACE_1(cbrt) SINEW_TRACE_2(pow) SINEW_TRACE_2(hypot) SINEW_TRACE_1(fabs)
SINEW_TRACE_1(sin) SINEW_TRACE_1(cos) SINEW_TRACE_1(tan) SINEW_TRACE_1(asin) SINEW_TRACE_1(acos) SINEW_TRACE_1(atan)
SINEW_TRACE_1(sinh) SINEW_TRACE_1(cosh) SINEW_TRACE_1(tanh) SINEW_TRACE_1(asinh) SINEW_TRACE_1(acosh)
SINEW_TRACE_1(atanh) SINEW_TRACE_2(atan2) SINEW_TRACE_1(exp) SINEW_TRACE_1(exp2) SINEW_TRACE_1(expm1)
SINEW_TRACE_1(log) SINEW_TRACE_1(log2) SINEW_TRACE_1(log10) SINEW_TRACE_1(log1p) SINEW_TRACE_1(logb)
SINEW_TRACE_1(erf) SINEW_TRACE_1(erfc) SINEW_TRACE_1(tgamma) SINEW_TRACE_1(lgamma) SINEW_TRACE_2(ldexp)
SINEW_TRACE_1(floor) SINEW_TRACE_1(ceil) SINEW_TRACE_1(trunc) SINEW_TRACE_1(round) SINEW_TRACE_1(rint)
SINEW_TRACE_1(nearbyint) SINEW_TRACE_2(fmod) SINEW_TRACE_2(remainder) SINEW_TRACE_2(fdim) SINEW_TRACE_2(nextafter)
SINEW_TRACE_2(copysign) SINEW_TRACE_2(fmin) SINEW_TRACE_2(fmax)
SINEW_TRACE_TEST(isnan) SINEW_TRACE_TEST(isinf) SINEW_TRACE_TEST(isfinite)
SINEW_TRACE_2(larger) SINEW_TRACE_2(smaller) SINEW_TRACE_1(inverse) SINEW_TRACE_1(sine) SINEW_TRACE_1(cosine)
SINEW_TRACE_1(sine_of_turns) SINEW_TRACE_1(exponential)
SINEW_TRACE_AS(sinew_inverse_of_square, "inverse_of_square") SINEW_TRACE_AS(sinew_rough_inverse_root, "rough_inverse_root")
SINEW_TRACE_AS(sinew_logarithm, "(log)") SINEW_TRACE_AS(sinew_log1p, "(log1p)") SINEW_TRACE_AS(sinew_expm1, "(expm1)")
SINEW_TRACE_AS(sinew_tanh, "(tanh)") SINEW_TRACE_AS(sinew_asinh, "(asinh)") SINEW_TRACE_AS(sinew_atan, "(atan)")
SINEW_TRACE_AS(sinew_cbrt, "(cbrt)") SINEW_TRACE_2_AS(sinew_pow, "(pow)") SINEW_TRACE_2_AS(sinew_atan2, "(atan2)")
SINEW_TRACE_2_AS(sinew_hypot, "(hypot)") SINEW_TRACE_2_AS(sinew_fmin, "fmin") SINEW_TRACE_2_AS(sinew_fmax, "fmax")

static inline bool signbit(sinew_traced a) { return copysign(1, a) < 0; }
static inline sinew_traced fma(sinew_traced a, sinew_traced b, sinew_traced c) {
    return sinew_record("fma", 3, a.bits, b.bits, c.bits);
}

// ---- The module's file sees these ----

#undef SINEW_API
#define SINEW_API static // so that they cannot be linked. clang refuses others that take the recording number
#define double sinew_traced
#define restrict __restrict
#define _Noreturn __attribute__((noreturn))
#define _Static_assert static_assert

#include <sinew/module.h>

#undef SINEW_MEMBER_PRIVATE
#undef SINEW_DEFINE_TYPE
#undef SINEW_DEFINE_UPDATE
#undef SINEW_DEFINE_HOOK
#undef SINEW_DEFINE_FOR_GROUP
#undef SINEW_DEFINE_TANGENT
#undef SINEW_SWITCH_AT_ZERO
#undef SINEW_DRAW
#undef SINEW_NOT_THREAD_SAFE
#undef SINEW_WHOLE_TYPE

#define SINEW_MEMBER_PRIVATE(qualifier, type) const sinew_private<qualifier type> data __attribute__((aligned(8)));
#define SINEW_DEFINE_TYPE(T, name, dimensions, key, doc, ...) SINEW_DEFINE_STRUCTS(T, __VA_ARGS__)
#define SINEW_DEFINE_HOOK(T, moment, Self) template <typename sinew_self, typename sinew_handle_type> void T##_##moment(sinew_self *self, sinew_handle_type *module)
#define SINEW_DEFINE_FOR_GROUP(T, name, Result, pass_on) template <typename sinew_self, typename sinew_handle_type> Result T##_##name(sinew_self *self, sinew_handle_type *group)
#define SINEW_SWITCH_AT_ZERO(...)
#define SINEW_DEFINE_TANGENT(T, Self) template <typename sinew_self, typename sinew_handle_type> void T##_tangent(sinew_self *self, sinew_self *d, sinew_handle_type *group)
#define SINEW_DRAW(...)
#define SINEW_NOT_THREAD_SAFE(...)
#define SINEW_WHOLE_TYPE(Plain, values) sinew_trace_of<Plain, (values)>::type

// The update is defined inside the namespace, which is left for a moment to export its trace.
#define SINEW_DEFINE_UPDATE(T, idle) \
    static void T##_update(T *self); \
    } \
    extern "C" __attribute__((visibility("hidden"))) void sinew_trace_##T(void *self, sinew_recorder *recorder) { \
        sinew_recording = recorder; \
        T##_update((struct T *)self); \
    } \
    namespace { \
    static void T##_update(T *self)

#ifdef SINEW_TRACE_HOOKS
#undef SINEW_INIT
#undef SINEW_CONSTRAIN
#define SINEW_INIT(T) SINEW_TRACE_HOOK(T, init)
#define SINEW_CONSTRAIN(T) SINEW_TRACE_HOOK(T, constrain)
#define SINEW_TRACE_HOOK(T, moment) \
    static void T##_##moment(T##_writable *self, sinew_module *module); \
    } \
    extern "C" __attribute__((visibility("hidden"))) void sinew_##moment##_trace_##T(void *self, sinew_recorder *recorder) { \
        sinew_recording = recorder; \
        T##_##moment((T##_writable *)self, NULL); \
    } \
    namespace { \
    static void T##_##moment(T##_writable *self, sinew_module *module)
#endif

// clang-format on
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)

#endif
#endif
