// What machinery.h must spell differently in C and in C++17. Authors of modules need not read this.
//
// C has designators in any order, and tentative definitions, which are zero unless a later one gives a value. C++ has
// neither. There a designator is an object that is applied at compile time, and the later value is assigned as the
// program or plugin loads.
#ifndef SINEW_DIALECT_H
#define SINEW_DIALECT_H

#include <sinew/descriptor.h>

// NOLINTBEGIN(bugprone-macro-parentheses): arguments are types and member names
// clang-format off
#ifndef __cplusplus

// SINEW_COMPOSE(T, SINEW_DOT(member) = value, ...) initialises a T, and SINEW_LITERAL is the same as an expression.
#define SINEW_DOT(member) .member
#define SINEW_COMPOSE(T, ...) {__VA_ARGS__}
#define SINEW_LITERAL(T, ...) (T){__VA_ARGS__}
// A static that is zero unless SINEW_FULFIL follows.
#define SINEW_PROMISE(T) static T const
#define SINEW_FULFIL(T, name, ...) static T const name = __VA_ARGS__;
#define SINEW_C_LINKAGE
#define SINEW_ASSERT _Static_assert

#else

#define SINEW_DOT(member) sinew_designate([](auto &whole) -> auto & { return whole.member; })
#define SINEW_COMPOSE(T, ...) sinew_composed<T>{__VA_ARGS__}.whole
#define SINEW_LITERAL SINEW_COMPOSE
#define SINEW_PROMISE(T) static T
#define SINEW_FULFIL(T, name, ...) [[maybe_unused]] static const bool name##_fulfilled = (name = __VA_ARGS__, true);
#define SINEW_C_LINKAGE extern "C"
#define SINEW_ASSERT static_assert

// A C program's headers are often included inside extern "C".
extern "C++" {
template <typename Find> struct sinew_designator {
    Find find;
    template <typename Value> constexpr auto operator=(Value value) const {
        return [member = find, value](auto &whole) { member(whole) = value; };
    }
};

template <typename Find> constexpr sinew_designator<Find> sinew_designate(Find find) { return {find}; }

template <typename Whole> struct sinew_composed {
    Whole whole{};
    template <typename... Parts> constexpr sinew_composed(Parts... parts) { (take(parts), ...); }
    template <typename Part> constexpr void take(Part assign) { assign(whole); }
    constexpr void take(const char *doc) { whole.doc = doc; } // the one part that comes by position
};
}

#endif
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#endif
